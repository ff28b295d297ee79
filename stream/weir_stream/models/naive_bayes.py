"""Multinomial naive Bayes whose predictions cost a page's terms, not the vocabulary."""

import numpy as np
from river.base import tags
from river.base.typing import ClfTarget

from weir_stream.features.bag import Rows
from weir_stream.models.parameters import check_number, check_positive
from weir_stream.models.term_model import Scores, TermModel, Values


class NaiveBayes(TermModel):
    """Multinomial naive Bayes. Terms that it has never seen count for no class.

    Parameters
    ----------
    alpha
        Added to every count, as in River's `MultinomialNB`.
    background
        Each class also gets this many imagined words, spread as the words of all classes are. A class with
        little text is then like the average, where `alpha` alone would make every term as likely in it.
    class_prior
        Whether a class with more examples is likelier.
    n_features, dtype
        Rows to reserve for `learn_rows`, and the type of the counts.

    Examples
    --------
    >>> model = NaiveBayes()
    >>> model.learn_one({"spin": 2, "bonus": 1}, "gambling")
    >>> model.learn_one({"goal": 2, "bonus": 1}, "sports")
    >>> round(model.predict_proba_one({"spin": 1, "unheard": 9})["gambling"], 2)
    0.75
    """

    # The logarithm of a negative count is NaN.
    _lowest = 0.0

    def __init__(
        self,
        alpha: float = 1.0,
        background: float = 0.0,
        class_prior: bool = True,
        n_features: int = 0,
        dtype: str = "float64",
    ) -> None:
        super().__init__(n_features, dtype)
        check_positive(alpha=alpha)
        check_number(0, background=background)
        self.alpha = alpha
        self.background = background
        self.class_prior = class_prior
        self._state = {
            "counts": np.zeros((n_features, 0), dtype),
            "totals": np.zeros(0),
            "examples": np.zeros(0),
        }

    def _more_tags(self) -> set[str]:
        return {tags.POSITIVE_INPUT}

    def learn_rows(self, rows: Rows, values: Values, label: ClfTarget) -> None:
        column = self.column(label)
        np.add.at(self._state["counts"][:, column], rows, values)
        self._state["totals"][column] += values.sum()
        self._state["examples"][column] += 1

    @property
    def examples(self) -> Values:
        """How many it has learnt of each class."""
        return self._state["examples"]

    def term_counts(self) -> Values:
        """Each row's count in all classes."""
        return np.asarray(self._state["counts"].sum(1))

    def information(self, rows: Rows, doubt: float) -> Values:
        """What each row tells of the class: the divergence of its counts from the classes' sizes, in nats.

        Each row also gets `doubt` imagined counts, spread as those sizes are, so a rare one tells little.
        """
        sizes = self._state["totals"] + 1
        shares = (sizes / sizes.sum()).astype(self.dtype)
        counts = self._state["counts"].take(rows, 0) + doubt * shares
        counts /= counts.dot(np.ones_like(shares))[:, None]
        return np.asarray(np.vecdot(counts, np.log(counts / shares)))

    def scores(self, rows: Rows, values: Values) -> Scores:
        counts, totals = self._state["counts"].take(rows, 0), self._state["totals"]
        overall = counts.dot(np.ones(len(totals), counts.dtype))
        values = values * (overall > 0)
        counts += (overall * float(self.background / (totals.sum() or 1)) + self.alpha)[:, None]
        sizes = totals + self.background + self.alpha * max(len(self._rows), self.n_features, 1)
        scores: Scores = np.dot(values, np.log(counts)) - values.sum() * np.log(sizes)
        return scores + np.log(self._state["examples"]) if self.class_prior else scores
