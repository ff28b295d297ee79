"""Weighs the topic models against the model of harm, which knows only harm and no harm."""

import numpy as np
from numpy.typing import NDArray

from weir_stream.features.bag import Floats
from weir_stream.features.features import ADDRESS, BY_NAME, Features
from weir_stream.models.term_model import Scores

# At this much substance, the evidence of harm counts for 70%: a few words can mislead.
_FEW = 30.0
# The score is lowered by up to this, as far as the evidence does not count.
_BREVITY = 1.5
# The score is even at this value, and rises this steeply.
_EVEN, _SLOPE = -2.75, 3.0
# No one word may carry the score from its usual value to even.
_MOST_FROM_A_WORD = 1.0
# Words do not tell a page of harm from one about harm, so together they raise the score no higher than this.
_HIGHEST = -1.2
# The topic models' log-odds of harm add this much to the score.
_TOPICS_SAY = 0.4
# Pages of these kinds write about sex and betting without offering them. Surely being one lowers the score.
_ABOUT = {"news": 2.2, "health": 1.6, "shopping": 1, "social": 1, "education": 0.7, "society": 0.5}
# When the topic models alone see harm, their log-odds are lowered: by this much on a long page.
_BENEFIT_OF_DOUBT = 2.4
# A small page with fewer grounds than this keeps these log-odds at most: "sexyhair" may sell shampoo.
ENOUGH_GROUNDS, _GROUNDLESS = 2, -0.8


def harm_weight(features: Features) -> float:
    return features.sufficiency(_FEW)


class Harm:
    def __init__(self, categories: list[str], harms: int, bias: float, grounds: NDArray[np.uint8]) -> None:
        self._harms, self._bias, self._grounds = harms, bias, grounds
        self._about = np.array([_ABOUT.get(name, 0) for name in categories[harms:]])

    def shift(self, features: Features, pulls: Floats, scores: Scores) -> float:
        """What to add to the topic models' `scores` of the harms, given each term's pull towards harm.

        The topic models know a blatant page in few words, and the model of harm a discreet one in many.
        """
        harms, others = scores[: self._harms], scores[self._harms :]
        rest = np.logaddexp.reduce(others)
        odds = float(np.logaddexp.reduce(harms) - rest)
        about = float(np.exp(3 * (others - rest)).dot(self._about))
        weight = harm_weight(features)
        harm = min(float(np.minimum(pulls * weight, _MOST_FROM_A_WORD).sum()) + self._bias, _HIGHEST)
        score = harm + _TOPICS_SAY * odds - about - _BREVITY * (1 - weight)
        weighed = max(odds - _BENEFIT_OF_DOUBT * weight**2, _SLOPE * (score - _EVEN))
        if weighed > _GROUNDLESS and features.substance < BY_NAME and not self._has_grounds(features):
            weighed = _GROUNDLESS
        return weighed - odds

    def _has_grounds(self, features: Features) -> bool:
        """Any telling word of the page itself is enough. Its address needs a blatant one, or two others."""
        said = np.delete(features.bag.counts, ADDRESS, 0).any(0).take(features.places)
        in_page, in_all = (
            self._grounds.take(np.unique(terms), mode="clip")
            for terms in (features.terms[said], features.terms)
        )
        return bool(in_page.any() or in_all.sum() >= ENOUGH_GROUNDS)
