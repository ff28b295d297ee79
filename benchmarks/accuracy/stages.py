"""What each stage of the topic's verdict is worth: the same measures, with one stage taken out at a time."""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from msgspec.structs import asdict, replace

from benchmarks.accuracy import corrections, few_labels, topic_models
from benchmarks.accuracy.data import SCORED, SETTINGS, part, shuffled
from benchmarks.accuracy.figures import heading, row
from benchmarks.accuracy.topic_models import Model, read
from weir_stream.ensemble import members, precedents
from weir_stream.ensemble.host_labels import HostLabels
from weir_stream.ensemble.prior import Prior
from weir_stream.ensemble.weighting import Ensemble
from weir_stream.models.perceptron import Perceptron
from weir_stream.starter.files import load_fitted
from weir_stream.starter.fitted import Signs

SWAPPED = {"student": "faculty", "faculty": "course", "course": "student", "project": "project"}


def with_fitted(**values):
    changed = replace(load_fitted(SETTINGS), **values)
    return patch.object(topic_models, "load_fitted", lambda _: changed)


def with_slopes(change):
    """`change` gives a sign's slopes, from its name and those that it has."""
    signs = asdict(load_fitted(SETTINGS).new_category)
    return with_fitted(new_category=Signs(**{name: change(name, slopes) for name, slopes in signs.items()}))


def without_signs(*names):
    return with_slopes(lambda name, slopes: (0.0,) * len(slopes) if name in names else slopes)


def removals():
    """Each stage's name, what takes it out, and the measures that it can change."""
    streams, carried = ("browsing", "webkb"), ("half", "paraphrases")
    alone = patch.dict(members._PRIORS, naive_bayes=0.0, knn=0.0)
    return (
        ("Nothing", [], (*streams, "drift", "host", *carried, "run", "few")),
        ("The perceptron's steps", [patch.object(Perceptron, "correct")], streams),
        ("Its caution in a run", [patch.object(Ensemble, "boldness", lambda *_: 1.0)], ("browsing", "run")),
        ("Naive Bayes's weighting of its terms", [patch.object(members, "_HEED", 0)], ("webkb",)),
        ("Naive Bayes's check for shared words", [with_fitted(lift=0.0)], ("browsing", *carried)),
        (
            "The k-NN's labelled pages",
            [patch.object(precedents.Reach, "_elsewhere", lambda *_: ())],
            ("browsing", *carried),
        ),
        ("Their caution as labels mount up", [patch.object(precedents, "_CROWDING", 0)], ("browsing",)),
        ("The host's labels", [patch.object(HostLabels, "learn")], ("browsing", "host")),
        ("The votes of naive Bayes and the k-NN", [alone], streams),
        (
            "Weights that follow accuracy",
            [patch.object(Ensemble, "weights", lambda own: own.priors)],
            (*streams, "drift"),
        ),
        ("New categories' means", [patch.object(Prior, "learn")], ("webkb", "few")),
        ("The words near a mean", [without_signs("words")], ("few",)),
        ("The starter's probabilities as signs", [without_signs("ranking", "topic")], ("few",)),
        ("A page's typicality", [without_signs("typicality")], ("few",)),
        ("The starter's familiarity", [with_slopes(lambda _, slopes: (*slopes[:-1], 0.0))], ("few",)),
    )


def stages(data, seed):
    starter, stream = data.starter(SCORED, ()), corrections.recurring_stream(data, seed)
    webkb = shuffled(
        (read(each.page, each.categories[0]) for each in data.webkb() if part(each.url) in SCORED), seed
    )

    def drift():
        model, half = Model(None), len(webkb) // 2
        model.mistakes(webkb[:half], False)
        return model.mistakes(
            (each._replace(category=SWAPPED[each.category]) for each in webkb[half:]), False
        )

    def few():
        leads = (few_labels.alone(data, seed, 1, wholly_new, draws=3) for wholly_new in (False, True))
        return " / ".join(f"{each.found_at(0.01):.0%}" for each in leads)

    measures = {
        "browsing": (f"Mistakes in {len(stream):,} pages", lambda: Model(starter).mistakes(stream, True)),
        "webkb": (f"WebKB: mistakes in {len(webkb):,}", lambda: Model(None).mistakes(webkb, False)),
        "drift": ("Once its classes change places", drift),
        "host": ("Mended on the host", lambda: f"{np.mean(corrections.on_site(data, seed, 0)[0]):.0%}"),
        "half": ("Other half", lambda: f"{np.mean(corrections.other_half(data, seed)):.0%}"),
        "paraphrases": (
            "Paraphrases / translations",
            lambda: " / ".join(
                f"{np.mean(corrections.reworded(data, seed, texts)):.0%}"
                for texts in (corrections.paraphrases(), corrections.translations(data))
            ),
        ),
        "run": ("Points lost to a run", lambda: f"{100 * corrections.run_of_corrections(data, seed):.1f}"),
        "few": ("One label finds, at 1% taken: seen / new kind", few),
    }
    heading("Taken out", *(title for title, _ in measures.values()))
    for name, patches, changed in removals():
        with ExitStack() as stack:
            for each in patches:
                stack.enter_context(each)
            row(name, *(measure() if key in changed else "" for key, (_, measure) in measures.items()))
