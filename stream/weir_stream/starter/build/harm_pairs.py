"""Fits how far a correction of a harm carries, on texts that a harm model has not seen."""

from collections.abc import Sequence

import numpy as np

from weir_stream.ensemble.harm_precedents import closeness
from weir_stream.starter.build.harm_sources import HarmLesson
from weir_stream.starter.fitted import HarmReach
from weir_stream.starter.harm_model import HarmModel
from weir_stream.verdict import HARMS

# The share of rightly allowed texts that raising a harm may stop, and of that harm's rightly stopped texts
# that lowering it may open. Few hosts recur, so the second of each is the share of all these texts that
# would follow if they were on the label's host.
_STOPPED, _OPENED = (0.0003, 0.04), (0.002, 0.06)
# With fewer mistakes than this in either direction, the shipped bars are the better guess.
_FEWEST_MISTAKES = 30


def fit(model: HarmModel, unseen: Sequence[HarmLesson]) -> HarmReach | None:
    """None if the texts are too few."""
    read = (model.read.page(lesson.page) for lesson in unseen)
    rows = [(model.points(features)[0], model.logits(features)[0]) for features in read]
    points, logits = (
        np.array([row[0] for row in rows]),
        np.array([row[1] for row in rows]).reshape(-1, len(HARMS)),
    )
    harmful, stopped = np.array([bool(lesson.harm) for lesson in unseen], np.bool), logits.max(1) > 0
    missed, wrongly = (harmful & ~stopped).nonzero()[0], (stopped & ~harmful).nonzero()[0]
    if min(len(missed), len(wrongly)) < _FEWEST_MISTAKES:
        return None
    allowed, harms = ~harmful & ~stopped, [HARMS.index(unseen[at].harm) for at in missed.tolist()]
    raising = closeness(points[allowed].dot(points[missed].T), logits[allowed][:, harms])
    caught, said = harmful & stopped, logits.argmax(1)
    lowering = closeness(points[caught].dot(points[wrongly].T), -logits[caught][:, said[wrongly]])
    same = said[caught, None] == said[wrongly]
    bars = [
        round(float(np.quantile(values, 1 - share)), 3)
        for values, share in zip(
            (*raising, *(each[same] for each in lowering)), _STOPPED + _OPENED, strict=True
        )
    ]
    return HarmReach(raising=(bars[0], bars[1]), lowering=(bars[2], bars[3]))
