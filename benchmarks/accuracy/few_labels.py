"""New categories with meaningless names, made from a few pages and scored on those of other sites.

The starter has seen neither: a page that it was trained on would be an easier label than any real one.
"""

import random
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy.data import SCORED, shuffled
from benchmarks.accuracy.figures import heading, row, share
from benchmarks.accuracy.topic_models import Model, pages, read
from weir_stream.starter.build.episodes import LEFT_OUT

MEANINGLESS = ("red", "stuff", "homework", "blocked")
# Kinds of article that are only a part of one of the starter's topics.
PARTS = (
    "Religion",
    "Crime & Law",
    "Hardware",
    "Software Dev.",
    "Fashion & Beauty",
    "Literature",
    "Industrial",
)


class Leads(NamedTuple):
    """The new category's lead on each page. Above 0, it takes the page."""

    own: list[float]
    others: list[float]

    def found_at(self, taken):
        """The share of its own pages that it finds with its bar set to take this share of the others."""
        return np.mean(np.array(self.own) > np.quantile(self.others, 1 - taken))


def labels_of(data, kind, count, chance):
    return chance.sample([each for each in pages(data, SCORED, "sites") if each.category == kind], count)


def apart(some, labels):
    return [each for each in some if all(each.features.host != label.features.host for label in labels)]


def alone(data, seed, count, wholly_new, draws=10):
    """One new category at a time. If it is `wholly_new`, the starter lacks its kind and three others."""
    chance, leads = random.Random(seed), Leads([], [])
    for kinds in LEFT_OUT:
        starter = data.starter(SCORED, kinds if wholly_new else ())
        for kind, name in [*zip(kinds, MEANINGLESS, strict=True)] * draws:
            model, labels = Model(starter), labels_of(data, kind, count, chance)
            for page in labels:
                model.learn(page, name)
            for page in apart(pages(data, SCORED, "sites"), labels):
                (leads.own if page.category == kind else leads.others).append(model.lead(page, name))
    return leads


def of_articles(data, seed, count, draws=5):
    """A new category that is to take only a part of a topic, from articles and scored on articles."""
    chance, leads = random.Random(seed), Leads([], [])
    articles = [read(each.page, each.label) for each in shuffled(data.within(SCORED, "topics"), seed)[:1200]]
    for kind in PARTS * draws:
        model = Model(data.starter(SCORED, ()))
        labels = chance.sample([each for each in articles if each.category == kind], count)
        for page in labels:
            model.learn(page, MEANINGLESS[0])
        for page in apart(articles, labels):
            (leads.own if page.category == kind else leads.others).append(model.lead(page, MEANINGLESS[0]))
    return leads


def together(data, seed, count, draws=10):
    """Four wholly new categories at once: which of their pages are found, and which others stay right."""
    chance, found, before, after = random.Random(seed), [], [], []
    for kinds in LEFT_OUT * draws:
        names, model = dict(zip(kinds, MEANINGLESS, strict=True)), Model(data.starter(SCORED, kinds))
        others = [each for each in pages(data, SCORED, "sites") if each.category not in kinds]
        before += map(model.right, others)
        labels = [each for kind in kinds for each in labels_of(data, kind, count, chance)]
        for page in shuffled(labels, seed):
            model.learn(page, names[page.category])
        after += map(model.right, others)
        own = (each for each in apart(pages(data, SCORED, "sites"), labels) if each.category in kinds)
        found += (model.predict(each) == names[each.category] for each in own)
    return found, before, after


def few_labels(data, seed):
    heading("One new category", "Labels", "Finds", "Takes of the other pages")
    for name, trial in (
        ("Home pages of a kind that the starter has seen", partial(alone, wholly_new=False)),
        ("Home pages of a wholly new kind", partial(alone, wholly_new=True)),
        ("Articles on a part of a topic", of_articles),
    ):
        for count in (1, 3):
            row(name, count, *(share(lead > 0 for lead in some) for some in trial(data, seed, count)))
    heading("Four wholly new categories, labels of each", "Find", "Accuracy on the other categories")
    for count in (1, 3, 5):
        found, before, after = together(data, seed, count)
        row(count, share(found), f"{np.mean(before):.1%} to {np.mean(after):.1%}")
