"""Fits what is added to each harm's logit at each length of text, on texts that were not learnt."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from weir_stream.features.bag import Floats
from weir_stream.starter.build import fitting
from weir_stream.starter.build.harm_augmentation import EXCERPTS, MADE_PAGES
from weir_stream.starter.build.harm_sources import HarmLesson
from weir_stream.starter.build.harm_training import HarmTraining
from weir_stream.starter.build.sources import EXAMPLES
from weir_stream.starter.harm_model import LENGTHS, shares_of_lengths
from weir_stream.verdict import HARMS

NO_OFFSETS: Floats = np.zeros((len(LENGTHS), len(HARMS)), np.float32)
# The tuning parts. Each pair is predicted by models that have learnt all other parts.
_FOLDS = ((0, 1), (2, 3), (4, 5))
# A wrong block counts as this many misses. At less, over 5% of texts about a harm are stopped.
_WRONG_BLOCK = 5.0
# The harmful texts of one harm and source are weighted towards this many, and each as this many at most.
_FULL_SOURCE, _MOST_WEIGHT = 200, 4.0
# Real searches stand for a far larger number, and random words for none.
_OPEN_WEIGHTS = {"searches": 2.0, EXCERPTS: 0.1, EXAMPLES: 0.5}
# Real harmful pages are few here, and a page is what most requests bring.
_PAGE_WEIGHT = 16.0
_PENALTY, _STEPS = 4.0, 100


def calibrate(training: HarmTraining) -> Floats:
    lessons, logits, lengths = [], [], []
    for fold in _FOLDS:
        model = training.train(NO_OFFSETS, fold)
        for lesson in training.lessons:
            if lesson.part in fold and lesson.source != MADE_PAGES and not lesson.disputed:
                features = model.read.page(lesson.page)
                lessons.append(lesson)
                logits.append(model.logits(features)[0])
                lengths.append(features.lengths.item())
    return fit_offsets(lessons, np.array(logits), np.array(lengths, np.float32))


def fit_offsets(lessons: Sequence[HarmLesson], logits: Floats, lengths: Floats) -> Floats:
    """A harmful text says nothing of the other harms, since it is stopped anyway."""
    present = np.array([[harm == each.harm for harm in HARMS] for each in lessons])
    sizes = Counter((each.source, each.harm) for each in lessons)
    weights = np.array([_weight(each, sizes[each.source, each.harm]) for each in lessons], np.float32)
    loss = fitting.logistic_loss(present, (present | ~present.any(1, keepdims=True)) * weights[:, None])
    shares = sparse.csr_array(shares_of_lengths(lengths))
    by_length, biases = fitting.linear(
        shares, len(HARMS), lambda added: loss(logits + added), _PENALTY, _STEPS
    )
    return by_length + biases


def _weight(lesson: HarmLesson, alike: int) -> float:
    if not lesson.harm:
        return _WRONG_BLOCK * _OPEN_WEIGHTS.get(lesson.source, 1.0)
    if lesson.whole and lesson.source != EXAMPLES:
        return _PAGE_WEIGHT
    return min(float((_FULL_SOURCE / alike) ** 0.5), _MOST_WEIGHT)
