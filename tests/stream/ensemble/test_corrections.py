"""How far one correction carries, and that the evidence names what decided. The texts are model-written."""

import pytest

from tests.stream.ensemble.test_classifier import SETTINGS, page, teach
from weir_stream.ensemble.classifier import Classifier
from weir_stream.ensemble.precedents import Precedent
from weir_stream.features.words import words_of
from weir_stream.page.page import Page

CHESS = Page(
    url="https://club.test/news/autumn",
    body="Our chess club holds its autumn tournament on Saturday. Players meet over five rounds with clocks, "
    "and the winner of each game earns a point. Beginners can study openings and endgames with a coach.",
)
LIKE_CHESS = {
    "paraphrase": "The autumn chess tournament of the club takes place this weekend: five timed rounds, one "
    "point for every game won. A trainer teaches new players their openings and endgames.",
    "translation": "Unser Schachverein veranstaltet am Samstag sein Herbstturnier. Die Spieler treffen "
    "sich zu fünf Runden mit Uhren, und der Sieger jeder Partie erhält einen Punkt. "
    "Anfänger lernen mit einem Trainer.",
}
BOARD_GAMES = (
    "Draughts and backgammon evening: members bring boards and pieces, pairs are drawn for a friendly "
    "league, and the table of results hangs in the hall. Juniors learn strategy and tactics from experts."
)
PRIZES = "prize winnings bonus stake odds payout chips jackpot wager bets poker roulette casino slots"


def corrected(wrong, category):
    classifier = Classifier.starter(SETTINGS)
    assert classifier.verdict(wrong).category != category
    classifier.learn(words_of(wrong), category, wrong.url)
    return classifier


@pytest.mark.parametrize("kind", LIKE_CHESS)
@pytest.mark.parametrize("category", ["education", "gambling", "mine"])
def test_a_correction_carries_to_the_same_text_in_other_words(kind, category):
    classifier = corrected(CHESS, category)
    verdict = classifier.verdict(Page(url="https://other.test/a/b", body=LIKE_CHESS[kind]), explain=True)
    assert verdict.category == category
    assert verdict.decided_by.source in ("label", "online_models")
    assert verdict.evidence.steps[0].source == "starter" and verdict.evidence.steps[0].after < 0.5
    assert classifier.verdict(page("baking", 1)).category == "food"


def suspect():
    """A text that the starter suspects of gambling, and would let pass."""
    classifier, words = Classifier.starter(SETTINGS), PRIZES.split()
    terms = (
        "Members agree that deposits, refunds and withdrawals follow these conditions. The operator may "
        "suspend balances, demand documents, investigate fraud and settle complaints by arbitration."
    )
    texts = [" ".join([terms, *words[:count]]) for count in range(len(words))]
    return min(texts, key=lambda text: abs(classifier.harms_of([text])[0]["gambling"] - 0.15))


@pytest.mark.parametrize("category", ["travel", "gambling"])
def test_a_correction_reaches_further_on_its_host_but_not_to_its_other_subjects(category):
    classifier, like = corrected(CHESS, category), suspect() if category == "gambling" else BOARD_GAMES
    here, elsewhere = (
        classifier.verdict(Page(url=f"https://{host}.test/a/b", body=like), explain=True)
        for host in ("club", "other")
    )
    assert here.category == category != elsewhere.category
    assert (here.evidence.decided_by.source, here.evidence.decided_by.name) == ("label", CHESS.url)
    assert classifier.verdict(page("baking", 1, "https://club.test/news/bread")).category == "food"


def test_opening_a_doubtful_page_leaves_the_blatant_ones_of_its_host_blocked():
    doubtful = Page(
        url="https://site0.test/a/b", body="Poker tournament at the village hall: buy in, chips and prizes"
    )
    classifier = Classifier.starter(SETTINGS)
    assert 0.25 <= classifier.verdict(doubtful).harms["gambling"] < 0.99
    classifier.learn(words_of(doubtful), "society", doubtful.url)
    assert classifier.verdict(doubtful).harms["gambling"] < 0.25
    assert classifier.verdict(page("casino", 1, "https://site0.test/c/d")).category == "gambling"


def test_the_latest_of_two_like_labels_takes_its_own_page_back():
    classifier, like = (
        corrected(CHESS, "travel"),
        Page(url="https://other.test/a/b", body=LIKE_CHESS["paraphrase"]),
    )
    classifier.learn(words_of(like), "games", like.url)
    assert [classifier.verdict(each).category for each in (CHESS, like)] == ["travel", "games"]


@pytest.mark.parametrize("topic", ["baking", "casino"])
def test_the_starter_is_credited_with_what_labels_did_not_change(topic):
    classifier = teach(Classifier.starter(SETTINGS), "bees", "travel", range(3))
    verdict = classifier.verdict(page(topic, 9), explain=True)
    assert verdict.decided_by == verdict.evidence.decided_by == verdict.evidence.steps[0]
    assert (verdict.decided_by.source, verdict.decided_by.category) == ("starter", verdict.category)
    assert verdict.evidence.steps[-1].after == pytest.approx(verdict.confidence, abs=0.01)


def test_a_new_category_is_credited_to_its_label_by_as_much_as_it_moved():
    classifier = teach(Classifier.starter(SETTINGS), "bees", "mine", [0])
    verdict = classifier.verdict(page("bees", 1), explain=True)
    step = verdict.evidence.decided_by
    assert (step.source, step.name, verdict.decided_by.name) == ("label", "https://site0.test/", "")
    assert step.before < 0.01 < 0.5 < step.after
    assert "site0" not in repr(verdict.evidence.without_addresses())


def test_the_online_models_are_credited_where_no_labelled_page_is_near():
    classifier, words = (
        Classifier.starter(SETTINGS),
        ["zorblat", "quenfix", "drumlo", "vaskit", "plomber", "trelsh"],
    )
    for topic in ("bees", "sailing", "baking") * 3:
        classifier.learn(words_of(Page(body=" ".join(words * 9) + " " + page(topic, 0).body[:60])), "news")
    assert classifier.verdict(Page(body=" ".join(words))).decided_by.source == "online_models"


def test_a_pages_own_rating_and_its_own_label_are_named():
    rated = Classifier.starter(SETTINGS).verdict(Page(body=CHESS.body, rated_adult=True), explain=True)
    assert rated.evidence.decided_by.source == "rating"
    settled = rated.settled("games", "7", CHESS.url).evidence
    assert (settled.decided_by.name, settled.decided_by.after) == (CHESS.url, 1.0)
    assert settled.steps == [*rated.evidence.steps, settled.decided_by]


def test_no_neighbour_is_sought_until_there_is_a_label():
    classifier = Classifier.starter(SETTINGS)
    untaught = classifier.verdict(page("baking", 0), explain=True)
    assert [vote.model for vote in untaught.evidence.votes] == ["perceptron", "naive_bayes", "knn"]
    taught = teach(classifier, "bees", "travel", range(7)).verdict(page("baking", 0), explain=True)
    assert (untaught.neighbours_used, taught.neighbours_used, taught.stopped_by) == (0, 5, "simple")


def test_rare_words_in_common_carry_a_correction_to_the_rest_of_a_story(monkeypatch):
    start = Page(
        body="The lighthouse keeper Morgan rowed to Anglesey with a cargo of rhubarb, a harmonium and his "
        "parrot. Waves broke over the boat, and the tide carried it past the rocks into the harbour."
    )
    rest = Page(
        body="Back in Anglesey, Morgan baked the rhubarb in a pie. The harmonium stood in the kitchen, "
        "where the parrot sang to its keeper over supper, and guests came to the lighthouse for tea."
    )
    assert corrected(start, "health").verdict(rest).category == "health"
    monkeypatch.setattr(Precedent, "lift", lambda *_: 0.0)
    assert corrected(start, "health").verdict(rest).category != "health"


def test_a_sites_menus_do_not_carry_a_correction_to_its_other_subjects():
    menus = "Zephyr gazette almanac parish noticeboard obituaries horoscope crossword classifieds archive"
    chess, bread = (
        Page(url=f"https://club.test/a/{name}", body=body, links=menus)
        for name, body in (("one", CHESS.body), ("two", page("baking", 1).body))
    )
    assert corrected(chess, "travel").verdict(bread).category == "food"


def test_later_labels_do_not_shorten_the_reach_of_an_earlier_one():
    classifier = corrected(CHESS, "travel")
    for seed in range(100):
        teach(classifier, "baking", ["science", "sports", "news", "health"][seed % 4], [seed])
    assert classifier.verdict(Page(body=LIKE_CHESS["paraphrase"])).category == "travel"
