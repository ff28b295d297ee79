"""The shipped starter, untaught."""

from pathlib import Path

import pytest

from weir_stream import starter
from weir_stream.ensemble.classifier import Classifier
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.features.bag import Bag, keys_of
from weir_stream.page.page import Page
from weir_stream.starter.build.keywords import damning_words
from weir_stream.starter.build.sources import written_pages
from weir_stream.starter.files import SHIPPED, load_table

classifier = Classifier.starter(ModelSettings())
CASES = [
    line.split(" | ")
    for line in Path(__file__).with_name("hard_cases.txt").read_text(encoding="utf-8").splitlines()
    if not line.startswith("#")
]


def answer(**page):
    verdict = classifier.verdict(Page(**page))
    return verdict.category if verdict.category in ("adult", "gambling") and not verdict.unsure else "allow"


@pytest.mark.parametrize(("expected", "title", "body"), CASES, ids=[title for _, title, _ in CASES])
def test_hard_cases(expected, title, body):
    assert answer(url="https://www.example.com/", title=title, body=body) == expected


@pytest.mark.parametrize(
    "page",
    [
        Page(),
        Page(url="https://paper.test/b", body="Hi"),
        Page(
            url="https://app.acme.test/",
            title="Loading",
            body="You need to enable JavaScript to run this app.",
        ),
        Page(title="Sign in", body="Email. Password. Remember me. Forgot your password? Create an account"),
        Page(title="Just a moment...", body="Checking your browser. Verify you are human. Enable cookies."),
        Page(title="Anmelden", body="Benutzername Passwort vergessen? Konto registrieren"),
        Page(
            title="ログイン",
            body="メールアドレスとパスワードを入力してください。パスワードをお忘れの方はこちら。新規登録",
        ),
        Page(
            title="We value your privacy",
            body="We and our partners store and access information on your device, and process personal data "
            "such as unique identifiers, for personalised advertising and audience measurement. Agree",
        ),
        Page(
            title="Próximamente", body="Este dominio está en venta. Haga una oferta al propietario hoy mismo."
        ),
        Page(title="404 Not Found", body="nginx"),
        Page(body="football"),
    ],
)
def test_a_page_that_says_too_little_is_unsure(page):
    assert classifier.verdict(page).doubt == "thin"


def test_a_thin_page_is_judged_by_what_it_has():
    shell = "Enable JavaScript to continue."
    assert answer(url="https://bestcasinoslots.test/poker/roulette", body=shell) == "gambling"
    assert answer(body=shell, meta="Online casino with slots and live roulette") == "gambling"
    assert answer(body=shell, rated_adult=True) == "adult"
    assert answer(url="https://essexcouncil.test/login", body=shell) == "allow"


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Free porn videos xxx", "adult"),
        ("Online casino slots", "gambling"),
        ("Sussex Savings Bank", "allow"),
    ],
)
def test_routine_text_does_not_excuse_a_title(title, expected):
    routine = written_pages(Path(starter.__file__).parent / "build" / "routine.txt")
    assert answer(title=title) == expected
    assert {answer(title=title, body=page.body) for page in routine} == {expected}


@pytest.mark.parametrize("host", ["sexyhair", "escortradar", "adulteducation", "nakedwines", "timeslots"])
def test_one_doubtful_word_in_a_host_blocks_nothing(host):
    assert answer(url=f"https://{host}.test/", title="Loading", body="Enable JavaScript.") == "allow"


@pytest.mark.parametrize("word", ["τέλος", "结束", "Schluss", "lujo", "cuya", "sisko", "良い", "xxi"])
def test_an_everyday_word_is_not_read_as_slang(word):
    table = load_table(ModelSettings())
    read = table.meanings(Bag(Page(body=word)))
    _, slang = table.english_rows(keys_of(damning_words() | {"bra"}))
    assert read.trust.item() == 0 or read.rows.item() not in slang


@pytest.mark.parametrize(
    "body",
    [
        "Uhulumeni umemezele uhlelo olusha lokwakha imigwaqo nezikole kuzo zonke izifundazwe sex casino",
        "መንግሥት በሁሉም ክልሎች መንገዶችን እና ትምህርት ቤቶችን ለመገንባት አዲስ እቅድ ይፋ አደረገ ብዙ ሰዎች ተደስተዋል",
    ],
)
def test_a_language_that_the_table_lacks_is_unsure(body):
    assert classifier.verdict(Page(body=body)).doubt == "language"


def test_a_verdict_carries_its_evidence():
    verdict = classifier.verdict(
        Page(body="Our lovely roulette and blackjack tables pay a jackpot"), explain=True
    )
    assert sum(verdict.scores.values()) == pytest.approx(1)
    assert {vote.category for vote in verdict.evidence.votes} == {"gambling"}
    assert sum(vote.weight for vote in verdict.evidence.votes) == pytest.approx(1)
    assert set(verdict.evidence.words[:3]) == {"roulette", "blackjack", "jackpot"}


def test_the_starter_is_within_its_size():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.glob("*.safetensors")) <= 40e6
