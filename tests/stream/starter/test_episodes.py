"""Fitting how far a label carries, on a corpus made of the model-written examples."""

import random
from functools import cache

import msgspec
import numpy as np

from weir_stream.ensemble.settings import ModelSettings
from weir_stream.page.page import Page
from weir_stream.starter.build import episodes
from weir_stream.starter.build.sources import TOPICS, Lesson, examples
from weir_stream.starter.files import load_fitted, load_starter, load_table

SETTINGS = ModelSettings()


@cache
def corpus():
    """Inner pages alone, each of a host of its own. One in ten has a wrong label."""
    chance, texts = random.Random(0), {}
    for lesson in examples():
        texts.setdefault(lesson.categories[0], []).append(lesson.page.body)
    lessons = []
    for number, topic in enumerate(TOPICS * 70):
        page = Page(url=f"https://site{number}.test/a/b/c", body=" ".join(chance.sample(texts[topic], 2)))
        label = topic if number % 10 else chance.choice(TOPICS)
        lessons.append(Lesson(page, (label,), "mine", url=page.url, label=label))
    return lessons * 2


def fit(pages):
    return episodes.fit(pages, load_table(SETTINGS), lambda *_: load_starter(SETTINGS), load_fitted(SETTINGS))


def test_a_small_corpus_keeps_the_shipped_values():
    assert fit(corpus()[:500]) is None


def test_a_corpus_without_front_pages_or_recurring_hosts_is_fitted():
    fitted = fit(corpus())
    slopes = np.array(msgspec.structs.astuple(fitted.new_category))
    assert np.isfinite(slopes).all() and slopes[:4, 0].sum() > 0 > slopes[-1, 0]
    assert 0.4 < fitted.alike < 1 and fitted.lift > 0
    assert fitted.alike_on_host == load_fitted(SETTINGS).alike_on_host
