"""Building a starter and a token table."""

import json
import random
import zlib
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from tests.support import pages
from weir_stream import packing
from weir_stream.ensemble.classifier import Classifier
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.errors import WeirError
from weir_stream.features.bag import Bag
from weir_stream.features.features import TERMS
from weir_stream.features.options import TextOptions
from weir_stream.features.table import TokenTable
from weir_stream.features.words import words_of
from weir_stream.models.knn import DynamicKNNClassifier
from weir_stream.models.naive_bayes import NaiveBayes
from weir_stream.page.page import Page
from weir_stream.starter.build import training
from weir_stream.starter.build.combinations import combinations
from weir_stream.starter.build.concepts import read_concepts
from weir_stream.starter.build.harm_calibration import fit_offsets
from weir_stream.starter.build.harm_sources import HarmLesson, from_pages, harm_examples
from weir_stream.starter.build.pipeline import build
from weir_stream.starter.build.sources import Lesson, examples, read_lessons
from weir_stream.starter.build.token_table import build_table
from weir_stream.starter.files import FITTED_FILE, STARTER_FILE, files_of, load_starter, load_table
from weir_stream.starter.harm_model import LENGTHS
from weir_stream.verdict import HARMS


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_a_starter_from_ones_own_pages_follows_the_options_and_still_blocks(tmp_path):
    corpus = write(
        tmp_path / "mine.jsonl", [{"label": "Pottery", "html": pages.pottery(n)} for n in range(20)]
    )
    options = TextOptions(stemming="porter")
    assert build(corpus, tmp_path / "built", options, with_table=False)[0] == 20
    settings = ModelSettings(starter=str(tmp_path / "built"), text=options)
    classifier = Classifier.starter(settings)
    for url in ("https://a.test/", "https://a.test/an/inner/page"):
        assert (
            classifier.verdict(Page(url=url, body="Glazed clay bowls and mugs, fresh from the kiln")).category
            == "pottery"
        )
    casino = classifier.verdict(Page(body="Casino slots, roulette and poker. Bet now for a bonus."))
    assert (casino.category, casino.unsure) == ("gambling", False)
    assert Classifier.fingerprint(settings) != Classifier.fingerprint(ModelSettings())
    # It goes on working when an upgrade changes the shipped table.
    assert files_of(settings)[1].parent == tmp_path / "built"


def in_format_2(built):
    """With a naive Bayes and a k-NN in place of their sums."""
    topics, arrays = built.card.categories, dict(built.arrays)
    bayes, knn = NaiveBayes(n_features=TERMS, dtype="float32"), DynamicKNNClassifier(dtype="float32")
    bayes.add_classes(topics)
    usual = arrays.pop("usual")
    bayes.learn_rows(np.arange(len(usual)), usual * 1e9, topics[0])
    # The first topic had too few pages for a cluster.
    for topic, centre in list(zip(topics, arrays.pop("topic_centres"), strict=True))[:0:-1]:
        knn.learn_vector(np.pad(centre, (0, len(topics))), topic, lasting=True)
    return arrays | packing.within("bayes", bayes.to_arrays()) | packing.within("knn", knn.to_arrays())


def test_a_starter_of_format_2_opens_and_learns_as_the_shipped_one_does(tmp_path):
    shipped = load_starter(ModelSettings())
    card = msgspec.structs.replace(shipped.card, version=2)
    (tmp_path / STARTER_FILE).write_bytes(packing.pack(card, in_format_2(shipped)))
    (tmp_path / FITTED_FILE).write_text('{"version": 1, "new_category": {"density": -4.75}, "alike": 0.736}')
    settings = ModelSettings(starter=str(tmp_path))
    opened = load_starter(settings).arrays
    assert opened["usual"] == pytest.approx(shipped.arrays["usual"], rel=0.01)
    assert opened["topic_centres"][1:] == pytest.approx(shipped.arrays["topic_centres"][1:], abs=1e-5)
    classifier = Classifier.starter(settings)
    classifier.learn(words_of(Page(body="knitting yarn wool needles crochet")), "crafts")
    assert classifier.verdict(Page(body="How to knit a scarf from soft merino wool")).category == "crafts"


def test_a_starter_with_harms_among_its_topics_still_opens(tmp_path, monkeypatch):
    """As `weir starter` once wrote them: adult and gambling first, and one more column of term weights."""
    monkeypatch.setattr(training, "HARMS", ())
    monkeypatch.setattr(training, "TOPICS", ("adult", "gambling", *training.TOPICS))
    written = list(examples())[::12]
    real = [Lesson(each.page, each.categories, "mine") for each in written]
    built = training.train_starter(real, written[::5], load_table(ModelSettings()), TextOptions())
    arrays = {
        **in_format_2(built),
        "terms": np.pad(built.arrays["terms"], ((0, 0), (0, 0), (0, 1))),
        "term_biases": np.pad(built.arrays["term_biases"], ((0, 0), (0, 1))),
    }
    (tmp_path / STARTER_FILE).write_bytes(
        packing.pack(msgspec.structs.replace(built.card, harms=2, version=2), arrays)
    )
    settings = ModelSettings(starter=str(tmp_path))
    classifier = Classifier.from_bytes(Classifier.starter(settings).to_bytes(), settings)
    verdict = classifier.verdict(Page(body="Casino slots, roulette and poker. Bet now for a bonus."))
    assert (verdict.category, verdict.topic, len(verdict.harms)) == ("gambling", "games", 7)


def test_every_pattern_and_example_of_the_harms_can_be_read():
    lessons = [*combinations(["the"], random.Random(0)), *harm_examples()]
    assert {each.harm for each in lessons} == {"", *HARMS}


def test_no_listed_word_has_a_digit():
    """Digits are not read, so `m88` would be found in "I'm"."""
    entries = [entry for some in read_concepts().values() for entry in some]
    assert len(entries) > 1000
    assert [entry for entry in entries if any(letter.isdecimal() for letter in entry)] == []


def test_a_harmful_page_is_learnt_without_its_address():
    page = Page(url="https://shop.com/casino", body="slots")
    [lesson] = from_pages([Lesson(page, ("gambling",), "sites", url=page.url)])
    assert (lesson.page, lesson.harm) == (Page(body="slots"), "gambling")


def test_a_calibration_moves_each_length_towards_its_labels():
    """Searches are harmless and pages are gambling, and the model gives both the same logit."""
    lessons = [HarmLesson(Page(), harm, "mine") for harm in ("", "gambling") for _ in range(200)]
    lengths = np.repeat(np.float32([LENGTHS[0], LENGTHS[-1]]), 200)
    offsets = fit_offsets(lessons, np.zeros((400, len(HARMS)), np.float32), lengths)
    assert offsets[0].max() < -1 < 1 < offsets[-1, HARMS.index("gambling")]


def test_a_broken_corpus_writes_nothing(tmp_path):
    corpus = write(tmp_path / "mine.jsonl", [{"label": "a", "text": "clay"}, {"text": "no label"}])
    with pytest.raises(WeirError, match="2"):
        build(corpus, tmp_path / "built", TextOptions(), with_table=False)
    assert not (tmp_path / "built").exists()


def test_a_stand_in_address_teaches_nothing(tmp_path):
    write(tmp_path / "sites.jsonl", [{"url": "http://3fa2.example/", "label": "Adult", "text": "words"}])
    [lesson] = read_lessons(tmp_path)
    assert (lesson.categories, lesson.page.url) == (("adult",), "")


def test_a_word_that_is_common_abroad_cannot_head_the_glossary():
    words = SimpleNamespace(english={"casino": 1e-5}, foreign={"casino": 1e-2}, doubtful=set())
    with pytest.raises(WeirError, match="under casino"):
        build_table(words, lambda words: np.random.default_rng(0).random((len(words), 9), np.float32), None)


def test_the_table_files_a_word_under_the_english_one_nearest_to_it():
    means = {"hund": "dog", "katze": "cat"}

    def embed(words):
        seeds = (zlib.crc32(means.get(word, word).encode()) for word in words)
        return np.array([np.random.default_rng(seed).normal(size=384) for seed in seeds], np.float32)

    english = dict.fromkeys(["dog", "cat", "the"], 1e-4)
    words = SimpleNamespace(
        english=english, foreign={"hund": 1e-4, "katze": 1e-4, "zzqq": 1e-4}, doubtful={"zzqq"}
    )
    table = TokenTable(build_table(words, embed, embed))

    def meaning(word):
        found = table.meanings(Bag(Page(body=word)))
        return found.rows.item() if found.trust.item() > 0.8 else None

    assert [meaning(word) for word in ("dog", "Hund", "Katze", "Katzen", "zzqq")] == [0, 0, 1, 1, None]
    assert meaning("kasyno") == meaning("casino") is not None
