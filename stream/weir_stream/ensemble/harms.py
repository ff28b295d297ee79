"""The harms of a text: the starter's harm models, corrected by what labels have taught."""

import hashlib

import msgspec
import numpy as np
from numpy.typing import NDArray

from weir_stream import limits, packing
from weir_stream.ensemble.precedents import strength
from weir_stream.features.bag import Floats
from weir_stream.features.features import TERMS
from weir_stream.features.harm_features import HarmFeatures, Terms
from weir_stream.models.perceptron import Perceptron
from weir_stream.models.term_model import Scores
from weir_stream.starter.harm_model import TERMS_SAY, HarmModel
from weir_stream.verdict import HARMS, Evidence, Neighbour, Vote

# A page was taken for a harm if any strictness level would have stopped it.
_TAKEN = 0.25
# The most logits by which the perceptron moves a label's own page. Lowering is the more careful.
_MOST_RAISED, _MOST_LOWERED = 9.0, 4.0
# A labelled page decides by half a text that is this similar to it: anywhere, and on its own host. To lower
# a harm it must be nearer, and the starter no surer of the text than of the page, give or take these logits.
_ALIKE_TO_RAISE, _ALIKE_TO_LOWER, _SURER = (0.58, 0.3), (0.66, 0.45), 3.0
# This far below the lowest bar that it could have, a labelled page would have under 0.0001 of the say.
_OUT_OF_REACH = 0.2
_EVIDENCE_WORDS, _EVIDENCE_NEIGHBOURS = 8, 5
_UNCHANGED = list(HARMS)


class Taught(msgspec.Struct):
    """What labels have taught, beside the arrays."""

    names: list[str | None] = msgspec.field(default_factory=lambda: list(HARMS))
    """What each of `HARMS` is now called, or None if it was removed."""
    hosts: dict[str, list[int]] = {}
    """For each harm, a host's labels that raised it less those that lowered it."""
    urls: list[str] = []
    """Of the labelled pages that are kept as precedents."""
    perceptrons: list[int] = []


class Harms:
    """Its probabilities have a column for each of `HARMS`, whatever users have since called them."""

    def __init__(self, model: HarmModel, window: int) -> None:
        self.model, self._window, self.taught = model, window, Taught()
        # Each tells one harm, its first class, from its absence. One is made when a label first needs it.
        self._perceptrons: dict[int, Perceptron] = {}
        self._points: Floats = np.zeros((0, model.dimensions), np.float32)
        # For each precedent and harm: 1 if its label raised the harm, -1 if it lowered it.
        self._signs: NDArray[np.int8] = np.zeros((0, len(HARMS)), np.int8)
        # The starter's logits for each precedent, and the key of its host.
        self._logits: Floats = np.zeros((0, len(HARMS)), np.float32)
        self._hosts = np.zeros(0, np.int64)

    def probabilities(self, features: HarmFeatures) -> Scores:
        return np.asarray(self.steps(features)[0][-1])

    def steps(self, features: HarmFeatures, host: str = "") -> tuple[Scores, dict[int, str]]:
        """The texts' probabilities by the starter, then with the perceptrons, then with like labelled pages.

        Also, by harm, the address of the labelled page that had most say on the first text.
        """
        logits, urls = self.model.logits(features), {}
        online = logits + self._learnt(features)
        steps = _sigmoid(np.array([logits, online, online]))
        if not len(self._points):
            return steps, {}
        nearness, own = self.model.points(features).dot(self._points.T), self._hosts == _key(host)
        lowest = np.take(_ALIKE_TO_RAISE, own) - _OUT_OF_REACH
        within = (np.maximum.reduce(nearness) > lowest).nonzero()[0]
        signs = self._signs.take(within, 0)
        for harm in np.logical_or.reduce(signs).nonzero()[0].tolist():
            said = within[signs[:, harm] != 0]
            raising, on_host = self._signs[said, harm] > 0, (own[said] & bool(host)).astype(np.intp)
            bars = np.where(raising, np.take(_ALIKE_TO_RAISE, on_host), np.take(_ALIKE_TO_LOWER, on_host))
            near = nearness[:, said] * (raising | (logits[:, harm, None] < self._logits[said, harm] + _SURER))
            # Of the labels that reach a text the nearest wins, and of equals the latest.
            merits = np.where(near > bars, near, near - bars - 1)
            best = len(said) - 1 - merits[:, ::-1].argmax(1)
            margins = near[np.arange(len(best)), best] - bars[best]
            steps[-1, :, harm] += strength(margins) * (raising[best] - steps[-1, :, harm])
            urls[harm] = self.taught.urls[said[best[0]]]
        return steps, urls

    def on_host(self, chances: Scores, host: str, own_say: float) -> Scores:
        """A small page's probabilities, given its host's labels. Its own words count as `own_say` labels."""
        votes = np.clip(self.taught.hosts[host], -limits.LABELS_A_HOST, limits.LABELS_A_HOST)
        return np.asarray((own_say * chances + np.maximum(votes, 0)) / (own_say + np.abs(votes)))

    def named(self, chances: list[float]) -> dict[str, float]:
        """Under the harms' present names."""
        if self.taught.names == _UNCHANGED:
            return dict(zip(HARMS, chances, strict=True))
        named: dict[str, float] = {}
        for name, chance in zip(self.taught.names, chances, strict=True):
            if name is not None:
                named[name] = max(chance, named.get(name, 0.0))
        return named

    def signs(self, category: str, chances: Scores) -> NDArray[np.int8]:
        """What a label says of each harm, given its page's probabilities.

        A harm raises itself. Any other label lowers only the harms that its page was taken for.
        """
        if category not in self.taught.names:
            return -(chances >= _TAKEN).astype(np.int8)
        return (np.arange(len(HARMS)) == self.column(category, chances)).astype(np.int8)

    def column(self, name: str, chances: Scores) -> int:
        """The likeliest of the harms that go by this name."""
        return max((at for at, each in enumerate(self.taught.names) if each == name), key=chances.item)

    def learn_host(self, host: str, signs: NDArray[np.int8]) -> None:
        hosts = self.taught.hosts
        if host and signs.any():
            hosts[host] = (signs + np.array(hosts.pop(host, 0))).tolist()
            if len(hosts) > limits.LABELLED_HOSTS:
                del hosts[next(iter(hosts))]

    def learn_text(self, features: HarmFeatures, signs: NDArray[np.int8], url: str, host: str) -> None:
        if not signs.any():
            return
        terms, weights, _ = _telling(features)
        by_starter = self.model.logits(features)
        logits = (by_starter + self._learnt(features))[0]
        for harm in signs.nonzero()[0].tolist():
            raised = bool(signs[harm] > 0)
            # Each of the two classes moves by the step times the terms' squared length.
            step = (_MOST_RAISED if raised else _MOST_LOWERED) / (2 * float(weights.dot(weights)) + 0.1)
            self._perceptron(harm).correct(terms, weights, raised, np.array([logits[harm], 0.0]), step)
        self._points = np.vstack([self._points, self.model.points(features)])[-self._window :]
        self._signs = np.vstack([self._signs, signs])[-self._window :]
        self._logits = np.vstack([self._logits, by_starter], dtype=np.float32)[-self._window :]
        self._hosts = np.concatenate([self._hosts, [_key(host)]])[-self._window :]
        self.taught.urls = [*self.taught.urls, url][-self._window :]

    def rename(self, old: str, new: str | None) -> None:
        """Merges the two if `new` exists. None removes the harm."""
        self.taught.names = [new if name == old else name for name in self.taught.names]

    def evidence(self, features: HarmFeatures, name: str, harm: int) -> Evidence:
        by_terms, by_network = (row.item(harm) for row in self.model.opinions(features))
        learnt, pulls = self._learnt(features).item(harm), self.model.pulls(features, harm)
        if perceptron := self._perceptrons.get(harm):
            terms, weights, places = _telling(features)
            np.add.at(pulls, places, 2 * perceptron.weights(terms)[:, 0] * weights)
        telling = np.argsort(-pulls, kind="stable")[:_EVIDENCE_WORDS].tolist()
        nearness = self._points.dot(self.model.points(features)[0]) * (self._signs[:, harm] > 0)
        nearest = np.argsort(-nearness, kind="stable")[:_EVIDENCE_NEIGHBOURS].tolist()
        return Evidence(
            votes=[
                Vote("harm_terms", name, float(_sigmoid(by_terms + learnt)), TERMS_SAY),
                Vote("harm_network", name, float(_sigmoid(by_network + learnt)), 1 - TERMS_SAY),
            ],
            words=[features.batch.word(place) for place in telling if pulls[place] > 0.1 * pulls.max()],
            neighbours=[
                Neighbour(name, nearness.item(at), self.taught.urls[at])
                for at in nearest
                if nearness[at] > _ALIKE_TO_RAISE[1]
            ],
        )

    def to_arrays(self) -> packing.Arrays:
        arrays: dict[str, NDArray[np.generic]] = {
            "points": self._points,
            "signs": self._signs,
            "logits": self._logits,
            "hosts": self._hosts,
        }
        for harm, perceptron in self._perceptrons.items():
            arrays |= packing.within(str(harm), perceptron.to_arrays())
        return arrays

    def load_arrays(self, arrays: packing.Arrays, taught: Taught) -> None:
        self._points, self._signs = arrays["points"].copy(), arrays["signs"].copy()
        self._logits, self._hosts = arrays["logits"].copy(), arrays["hosts"].copy()
        for harm in taught.perceptrons:
            self._perceptron(harm).load_arrays(packing.part(str(harm), arrays), [True, False])
        self.taught = taught

    def _perceptron(self, harm: int) -> Perceptron:
        if harm not in self._perceptrons:
            self._perceptrons[harm] = Perceptron(margin=2.0, damping=0, n_features=TERMS, dtype="float32")
            self._perceptrons[harm].add_classes([True, False])
            self.taught.perceptrons.append(harm)
        return self._perceptrons[harm]

    def _learnt(self, features: HarmFeatures) -> Scores:
        """The logits that the perceptrons add."""
        learnt = np.zeros((features.batch.size, len(HARMS)))
        if self._perceptrons:
            terms, weights, places = _telling(features)
            rows = np.concatenate([each.weights(terms) for each in self._perceptrons.values()], 1)
            learnt[:, list(self._perceptrons)] = 2 * features.batch.sums(places, weights, rows[:, ::2])
        return learnt


def _telling(features: HarmFeatures) -> Terms:
    """The terms that labels teach. Common words would move every text alike."""
    terms = features.telling()
    return terms._replace(rows=terms.rows % TERMS)


def _key(host: str) -> int:
    """The same in every process, and too long for a site to choose another's."""
    return int.from_bytes(hashlib.blake2b(host.encode(errors="replace"), digest_size=8).digest(), signed=True)


def _sigmoid(logits: Scores | float) -> Scores:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
