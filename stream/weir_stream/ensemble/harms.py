"""The harms of a text: the starter's harm models, corrected by what labels have taught."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from weir_stream import limits, packing
from weir_stream.ensemble.harm_precedents import HarmPrecedents
from weir_stream.features.features import TERMS
from weir_stream.features.harm_features import HarmFeatures, Terms
from weir_stream.models.perceptron import Perceptron
from weir_stream.models.term_model import Scores
from weir_stream.starter.fitted import HarmReach
from weir_stream.starter.harm_model import HarmModel
from weir_stream.verdict import HARMS, Evidence, Vote

# A page was taken for a harm if any strictness level would have stopped it.
_TAKEN = 0.25
# The most logits by which the perceptron moves a label's own page. Lowering is the more careful.
_MOST_RAISED, _MOST_LOWERED = 4.5, 2.0
# It takes this many times the step for a text whose words the table lacks, which can be no precedent.
_UNREAD_STEPS = 2
_EVIDENCE_WORDS = 8
_UNCHANGED = list(HARMS)


class Taught(msgspec.Struct):
    """What labels have taught, beside the arrays."""

    names: list[str | None] = msgspec.field(default_factory=lambda: list(HARMS))
    """What each of `HARMS` is now called, or None if it was removed."""
    hosts: dict[str, list[int]] = {}
    """For each harm, a host's labels that raised it less those that lowered it."""
    perceptrons: list[int] = []


class Harms:
    """Its probabilities have a column for each of `HARMS`, whatever users have since called them."""

    def __init__(self, model: HarmModel, reach: HarmReach, window: int) -> None:
        self.model, self.taught = model, Taught()
        # Each tells one harm, its first class, from its absence. One is made when a label first needs it.
        self._perceptrons: dict[int, Perceptron] = {}
        self._precedents = HarmPrecedents(model.dimensions, reach, window)

    def probabilities(self, features: HarmFeatures) -> Scores:
        return np.asarray(self.steps(features)[0][-1])

    def steps(self, features: HarmFeatures, host: str = "") -> tuple[Scores, dict[int, str]]:
        """The texts' probabilities by the starter, then with the perceptrons, then with like labelled pages.

        Also, by harm, the address of the labelled page that had most say on the first text.
        """
        logits = self.model.logits(features)
        online = logits + self._learnt(features)
        steps = _sigmoid(np.array([logits, online, online]))
        if not self._precedents.urls:
            return steps, {}
        return steps, self._precedents.settle(steps[-1], logits, self.model.points(features), host)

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
        logits = (self.model.logits(features) + self._learnt(features))[0]
        point = self.model.points(features)[0]
        for harm in signs.nonzero()[0].tolist():
            raised = bool(signs[harm] > 0)
            most = (_MOST_RAISED if raised else _MOST_LOWERED) * (1 if point.any() else _UNREAD_STEPS)
            # Each of the two classes moves by the step times the terms' squared length.
            step = most / (2 * float(weights.dot(weights)) + 0.1)
            self._perceptron(harm).correct(terms, weights, raised, np.array([logits[harm], 0.0]), step)
            self._precedents.add(point, harm, raised, url, host)

    def rename(self, old: str, new: str | None) -> None:
        """Merges the two if `new` exists. None removes the harm."""
        self.taught.names = [new if name == old else name for name in self.taught.names]

    def evidence(self, features: HarmFeatures, name: str, harm: int) -> Evidence:
        by_terms, by_network = (row.item(harm) for row in self.model.opinions(features))
        learnt, pulls = self._learnt(features).item(harm), self.model.pulls(features, harm)
        if perceptron := self._perceptrons.get(harm):
            terms, weights, places = _telling(features)
            np.add.at(pulls, places, 2 * perceptron.weights(terms)[:, 0] * weights)
        say = self.model.terms_say(features).item()
        telling = np.argsort(-pulls, kind="stable")[:_EVIDENCE_WORDS].tolist()
        return Evidence(
            votes=[
                Vote("harm_terms", name, float(_sigmoid(by_terms + learnt)), say),
                Vote("harm_network", name, float(_sigmoid(by_network + learnt)), 1 - say),
            ],
            words=[features.batch.word(place) for place in telling if pulls[place] > 0.1 * pulls.max()],
            neighbours=self._precedents.neighbours(self.model.points(features)[0], harm, name),
        )

    def to_arrays(self) -> packing.Arrays:
        arrays = dict(self._precedents.to_arrays())
        for harm, perceptron in self._perceptrons.items():
            arrays |= packing.within(str(harm), perceptron.to_arrays())
        return arrays

    def load_arrays(self, arrays: packing.Arrays, taught: Taught) -> None:
        self._precedents.load_arrays(arrays)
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


def _sigmoid(logits: Scores | float) -> Scores:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
