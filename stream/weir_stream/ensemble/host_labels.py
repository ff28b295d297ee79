"""The latest labels of each host. They settle its like pages, and speak for those that say little."""

from typing import NamedTuple

import msgspec
import numpy as np

from weir_stream import limits
from weir_stream.ensemble.abstain import THIN
from weir_stream.ensemble.prior import Guess
from weir_stream.features.bag import Floats
from weir_stream.features.features import Features
from weir_stream.models.term_model import Scores

# A point has length 1, and is kept in single bytes.
_SCALE = 127


def own_say(features: Features) -> float:
    """How many of its host's labels a small page's own words are worth: the fewer, the less it says."""
    return 0.25 + max(0.0, features.substance - THIN) / 4


class HostLabel(NamedTuple):
    category: str
    url: str
    point: bytes
    topic: int
    """The starter's number for the topic that it gave the page."""
    gap: float
    """By how many logits it preferred that to the category."""

    @classmethod
    def of(cls, guess: Guess, category: str, url: str) -> "HostLabel":
        point = np.rint(guess.point * _SCALE).astype(np.int8).tobytes()
        return cls(category, url, point, guess.topic, guess.gap(category))

    def similarity(self, point: Floats) -> float:
        return float(np.frombuffer(self.point, np.int8).dot(point)) / _SCALE


class HostLabels(msgspec.Struct):
    labels: dict[str, list[HostLabel]] = {}
    """Latest first."""

    def learn(self, host: str, label: HostLabel) -> None:
        if host:
            self.labels[host] = [label, *self.labels.pop(host, ())][: limits.LABELS_A_HOST]
            if len(self.labels) > limits.LABELLED_HOSTS:
                del self.labels[next(iter(self.labels))]

    def rename(self, old: str, new: str | None) -> None:
        """None removes the category."""
        self.labels = {
            host: [
                label._replace(category=name)
                for label in labels
                if (name := new if label.category == old else label.category) is not None
            ]
            for host, labels in self.labels.items()
        }


def by_host(shares: Scores, on_host: list[int], own: float) -> tuple[Scores, bool]:
    """A small page's probabilities, given the columns of its host's labels, and whether those outweigh it."""
    counts = np.bincount(on_host, minlength=len(shares))
    # A host of many kinds of page says next to nothing of the next one.
    votes = counts * (counts / counts.sum()) ** 4
    return (own * shares + votes) / (own + votes.sum()), bool(votes.sum() > own)
