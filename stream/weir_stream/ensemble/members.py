"""The members of the ensemble: what each thinks of a page, and how each learns from it."""

import msgspec
import numpy as np

from weir_stream import packing
from weir_stream.ensemble.centroids import Meaning
from weir_stream.ensemble.extra_models import ExtraModel
from weir_stream.ensemble.precedents import Precedent, Precedents
from weir_stream.ensemble.prior import Guess, Names, Prior
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.features.bag import Floats
from weir_stream.features.features import TERMS, Features
from weir_stream.features.table import unit
from weir_stream.models.knn import DynamicKNNClassifier
from weir_stream.models.naive_bayes import NaiveBayes
from weir_stream.models.perceptron import Perceptron
from weir_stream.models.term_model import Scores, Values
from weir_stream.starter.fitted import Signs
from weir_stream.starter.starter import Starter

# The weights of members that are equally accurate. The perceptron stands on the starter's batch models.
_PRIORS = {"perceptron": 0.76, "naive_bayes": 0.16, "knn": 0.08}
_GUEST_PRIOR = 0.1
# The other members are often certain and wrong, so none may speak against a category by more than this.
_MOST_AGAINST = 4.0
# They start from nothing, so they follow the perceptron on each category: at this many pages, by half.
_FOLLOWING_PAGES = 30.0
# Words are far from independent, so naive Bayes's evidence grows only as the root of their number.
_BAYES_SAY = 0.5
# Naive Bayes tells the perceptron which terms to heed, as in NBSVM (Wang and Manning, 2012): a term's weight
# grows by this much for each nat that it tells of the category. The second is `information`'s doubt.
_HEED, _DOUBT = 15.0, 5.0
# The share of a full step that a label takes at the least: to one of the starter's categories, and to a new
# one. A step raises the weights of common words too, and with them every page.
_LEAST_STEP, _LEAST_NEW_STEP = 0.015, 0.25


class Predictions(msgspec.Struct, frozen=True):
    opinions: Scores
    """For each member, a row of logits."""
    taught: Scores
    """The part of the perceptron's logits that labels have made."""
    guess: Guess
    neighbours: list[tuple[Precedent, float]]
    """Each with its cosine similarity, nearest first."""
    stopped_by: str


class Members:
    def __init__(
        self, settings: ModelSettings, starter: Starter | None, meaning: Meaning, signs: Signs
    ) -> None:
        self.prior = Prior(starter, meaning, signs)
        self._perceptron = Perceptron(margin=2.0, n_features=TERMS, dtype="float32")
        self._bayes = NaiveBayes(
            alpha=0.01, background=20_000, class_prior=False, n_features=TERMS, dtype="float32"
        )
        self._usual = starter.arrays["usual"] if starter else np.zeros(0, np.float32)
        self.precedents = Precedents()
        rule = msgspec.structs.asdict(settings.knn)
        self._knn = DynamicKNNClassifier(
            rule.pop("k"), settings.window, **rule, exact_wins=False, dtype="float32"
        )
        self._guests = [ExtraModel(guest) for guest in settings.guests]
        self.priors = _PRIORS.copy()
        for guest in settings.guests:
            name = guest.river.rpartition(".")[2]
            self.priors[f"{name}_{len(self.priors)}" if name in self.priors else name] = _GUEST_PRIOR
        self._perceptron.add_classes(self.categories)
        self._bayes.add_classes(self.categories)

    @property
    def categories(self) -> list[str]:
        return self.prior.categories

    @property
    def taught(self) -> bool:
        """Until then, every member says what the starter says."""
        return bool(np.count_nonzero(self._bayes.examples))

    def hear(self, features: Features, alone: bool = False) -> Predictions:
        """`alone`: each member says what it has itself learnt, however little that is."""
        guess = self.prior.guess(features)
        opinions = np.empty((len(self.priors), len(guess.scores)))
        if not self.taught:
            opinions[:] = guess.scores
            return Predictions(opinions, np.zeros(len(guess.scores)), guess, [], "")
        taught = self._perceptron.scores(features.terms, self._heeded(features))
        answer = self._knn.query(guess.point)
        opinions[0] = guess.scores + taught
        opinions[1] = self._bayes.scores(features.terms, features.counts)
        opinions[1] *= _BAYES_SAY / (1 + float(features.counts.sum())) ** 0.5
        opinions[2] = np.log([answer.probabilities.get(category, 0) + 1e-9 for category in self.categories])
        for row, guest in enumerate(self._guests, len(_PRIORS)):
            opinions[row] = guest.scores(features, guess.point, self.categories)
        opinions -= opinions.max(1, keepdims=True)
        others = np.maximum(opinions[1:], -_MOST_AGAINST, out=opinions[1:])
        if not alone:
            others += (opinions[0] - others) * (_FOLLOWING_PAGES / (_FOLLOWING_PAGES + self._bayes.examples))
        near = [(self.precedents.pages[tag], 1 - distance**2 / 2) for _, distance, tag in answer.neighbours]
        if not guess.point.any():
            opinions[2], near = opinions[0], []
        return Predictions(opinions, taught, guess, near, answer.stopped_by)

    def add(self, category: str) -> None:
        self.prior.add(category)
        self._perceptron.add_classes([category])
        self._bayes.add_classes([category])

    def learn(
        self, features: Features, predictions: Predictions, category: str, url: str, boldness: float
    ) -> None:
        """`boldness`, from 0 to 1, sizes the perceptron's step."""
        guess, scores = predictions.guess, predictions.opinions[0]
        point, new = guess.point, category not in self.prior.heirs
        if point.any() and new:
            # The perceptron learns only what the category's mean leaves wrong: nothing, while pages are few.
            self.prior.learn(features, guess.view, category, url)
            guess = self.prior.guess(features, guess.view)
            scores = guess.scores + predictions.taught
        least = _LEAST_NEW_STEP if new else _LEAST_STEP
        # With no starter, or in a language that the table lacks, the terms are all that can be learnt.
        step = least + (1 - least) * boldness if features.readable and self.prior.heirs else 1.0
        self._perceptron.correct(features.terms, self._heeded(features), category, scores, step)
        self._bayes.learn_rows(features.terms, features.counts, category)
        if point.any():
            page = Precedent.of(
                features, self._usual, category, url, guess.gap(category), len(self.precedents.pages)
            )
            self._knn.learn_vector(point, category, self.precedents.add(page, self._knn.window_size))
        for guest in self._guests:
            guest.learn(features, point, category)

    def pulls(self, features: Features, category: str) -> Values:
        """How far each of the page's terms speaks for the category."""
        weights = self._perceptron.weights(features.terms)[:, self.categories.index(category)]
        return weights * self._heeded(features) + self.prior.pulls(features, category)

    def _heeded(self, features: Features) -> Floats:
        """The weights of the page's terms, as the perceptron reads them.

        Naive Bayes has a say as far as labels go to new categories: the starter knows what tells of its own.
        """
        examples = self._bayes.examples
        if not (new := examples.take(self.prior.novel).sum()):
            return features.weights
        heed = _HEED * new / examples.sum() * self._bayes.information(features.terms, _DOUBT)
        return unit(np.asarray(features.weights * (1 + heed), np.float32))

    def rename(self, old: str, new: str | None) -> None:
        """Merges the two if `new` exists. None removes the category."""
        for model in (self._perceptron, self._bayes, self._knn):
            if new is None:
                model.remove(old)
            else:
                model.rename(old, new)
        self.prior.rename(old, new)
        self.precedents.rename(old, new)
        for guest in self._guests:
            guest.rename(old, new)

    def to_arrays(self) -> packing.Arrays | None:
        """None if there are guests: River stores its models only by pickling."""
        if self._guests:
            return None
        return {
            **packing.within("perceptron", self._perceptron.to_arrays()),
            **packing.within("bayes", self._bayes.to_arrays()),
            **packing.within("knn", self._knn.to_arrays()),
            **packing.within("prior", self.prior.centroids.to_arrays()),
            "precedents": np.frombuffer(msgspec.msgpack.encode(self.precedents), np.uint8),
        }

    def load_arrays(self, arrays: packing.Arrays, names: Names) -> None:
        self._perceptron.load_arrays(packing.part("perceptron", arrays), names.categories)
        self._bayes.load_arrays(packing.part("bayes", arrays), names.categories)
        self._knn.load_arrays(packing.part("knn", arrays))
        self.prior.load_arrays(packing.part("prior", arrays), names)
        self.precedents = msgspec.msgpack.decode(arrays["precedents"].tobytes(), type=Precedents)
