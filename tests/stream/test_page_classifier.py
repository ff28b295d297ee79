import doctest
import gzip
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import pages
from weir_stream import PageClassifier, page_classifier
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.errors import NotFound, WeirError
from weir_stream.features.words import words_of
from weir_stream.page.reader import read_markup
from weir_stream.store.follower import Follower
from weir_stream.store.labels import Lesson, add_label, undo

ROOT = Path(__file__).parents[2]
WOOL = "Cast on with soft yarn and knitting needles, then knit and purl the wool."
SCARF = "How to knit a scarf from merino wool yarn, with a pattern for the needles"
PROBES = [SCARF, WOOL, {"html": pages.CASINO}, {"html": pages.NEWS, "url": "https://a.test/x?page=2"}]


def test_the_examples_in_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testfile(str(ROOT / "docs" / "library.md"), module_relative=False)
    assert (failed, tried > 20) == (0, True)


def test_it_loads_only_what_it_needs():
    program = """
import sys, weir_stream
assert not {"numpy", "river"} & sys.modules.keys()
weir_stream.PageClassifier().classify(text="soup")
assert not {"redis", "mitmproxy", "weir_proxy"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_it_gives_the_proxys_verdicts_through_relabelling_and_undo(store):
    model, ids = PageClassifier(), []
    lessons = [
        (f"<p>{WOOL}", "", "Knitting"),
        (pages.NEWS, "https://a.test/x?page=2", "sports"),
        (pages.CASINO, "https://b.test/", "games"),
        (pages.NEWS, "https://a.test/x?page=2", "travel"),
    ]
    for html, url, label in lessons:
        stored = add_label(store, Lesson(words_of(read_markup(html, url)), label, url))
        ids.append((stored.id, model.learn(html=html, url=url, label=label)))
        model.classify(text=SCARF)
    undo(store, ids[2][0])
    model.undo(ids[2][1])
    proxy = Follower(store, ModelSettings())
    proxy.catch_up()
    for html, url in [
        (f"<p>{SCARF}", ""),
        (pages.CASINO, "https://b.test/"),
        (pages.NEWS, "https://c.test/"),
    ]:
        assert model.classify(html=html, url=url) == proxy.verdict(read_markup(html, url), url, explain=True)
    assert model.classify(html=pages.NEWS, url="https://a.test/x?page=2").label == ids[3][1]
    assert model.classify(text=WOOL).label == ids[0][1]
    with pytest.raises(NotFound):
        model.undo(ids[2][1])


@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize(("undone", "learned_again"), [(9, 1), (6, 5), (1, 9)])
def test_an_undo_goes_on_from_a_snapshot_and_is_exact(monkeypatch, blank, undone, learned_again):
    monkeypatch.setattr(page_classifier, "SNAPSHOT_STEPS", 4)
    lessons = [{"text": WOOL, "label": "knitting"}, {"html": pages.CASINO, "label": "games"}] * 5
    lessons = [each | {"url": f"https://s{n}.test/"} for n, each in enumerate(lessons)]
    model, clean = PageClassifier(blank=blank), PageClassifier(blank=blank)
    ids = model.learn_many(lessons)
    model.classify(text=SCARF)
    model.undo(ids[undone])
    clean.learn_many(lessons[:undone] + lessons[undone + 1 :])
    expected = clean.classify_many(PROBES)
    applied, plain = [], page_classifier.apply_step
    monkeypatch.setattr(page_classifier, "apply_step", lambda *given: applied.append(plain(*given)))
    assert model.classify_many(PROBES) == expected
    assert len(applied) == learned_again


def test_a_saved_file_gives_the_same_verdicts_and_keeps_no_sentence_or_query(tmp_path):
    model = PageClassifier()
    first = model.learn(text=WOOL, label="knitting")
    assert model.learn(text=WOOL, label="Knitting") == first
    model.learn(html=pages.NEWS.encode(), url="https://a.test/x?page=2", label="sports")
    model.undo(model.learn(text="zanzibar", url="https://undone.test/", label="travel"))
    model.save(tmp_path / "model")
    assert PageClassifier.load(tmp_path / "model").classify_many(PROBES) == model.classify_many(PROBES)
    saved = gzip.decompress((tmp_path / "model").read_bytes()).decode()
    assert not any(secret in saved for secret in ("soft yarn", "page=2", "zanzibar", "undone"))
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_file_of_the_first_format_opens_with_todays_starter():
    model = PageClassifier.load(ROOT / "tests" / "formats" / "classifier-1.weir")
    assert model.classify(text=SCARF).category == "knitting"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged"),
        (b"\x80\x04N.", "damaged"),
        (gzip.compress(b'{"format": 2}', mtime=0), "upgrade Weir"),
    ],
    ids=range(3),
)
def test_another_file_is_refused(tmp_path, data, cause):
    (tmp_path / "model").write_bytes(data)
    with pytest.raises(WeirError, match=cause):
        PageClassifier.load(tmp_path / "model")


def test_bad_arguments_change_nothing():
    model = PageClassifier(blank=True)
    for bad in ({"text": "b", "label": " "}, {"text": "b"}, {"label": "b"}, {"text": 1, "label": "b"}, 7):
        with pytest.raises(ValueError):
            model.learn_many([{"text": WOOL, "label": "knitting"}, bad])
    with pytest.raises(ValueError, match="list of pages"):
        model.classify_many(WOOL)
    with pytest.raises(ValueError, match="windw"):
        PageClassifier({"windw": 1})
    assert model.categories == []
