"""River classifiers that the settings add to the ensemble."""

import importlib
import inspect
from typing import Any

import numpy as np
from river import base

from weir_stream.ensemble.settings import Guest
from weir_stream.errors import WeirError
from weir_stream.features.bag import Floats
from weir_stream.features.features import Features
from weir_stream.models.term_model import Scores

# Trees and naive Bayes answer 0 and 1, and one such answer would overrule every other member.
_FLOOR = 1e-3
# Enough for bagging, which skips some examples, to have seen each class.
_TRIAL_ROUNDS = 10


class ExtraModel:
    """Knows categories by number, since River's classifiers can neither rename nor forget one."""

    def __init__(self, guest: Guest) -> None:
        self._reads_terms = guest.features == "terms"
        model = _build(guest.river, guest.params)
        if not isinstance(model, base.Classifier):
            raise WeirError(f"{guest.river} in [[models.guests]] is not a classifier")
        if not _handles_many_classes(model):
            from river.multiclass import OneVsRestClassifier

            model = OneVsRestClassifier(model)
        self._model = model
        self._categories: list[str | None] = []
        _try_out(guest.river, model.clone())

    def scores(self, features: Features, point: Floats, categories: list[str]) -> Scores:
        shares = dict.fromkeys(categories, _FLOOR)
        for number, share in _probabilities(self._model, self._flat(features, point)).items():
            if (category := self._categories[number]) is not None:
                shares[category] += share
        return np.log(list(shares.values()))

    def learn(self, features: Features, point: Floats, category: str) -> None:
        if category not in self._categories:
            self._categories.append(category)
        number = self._categories.index(category)
        self._model.learn_one(self._flat(features, point), number)

    def rename(self, old: str, new: str | None) -> None:
        self._categories = [new if category == old else category for category in self._categories]

    def _flat(self, features: Features, point: Floats) -> dict[Any, float]:
        if not self._reads_terms:
            return dict(enumerate(point.tolist()))
        flat: dict[int, float] = {}
        for term, weight in zip(features.terms.tolist(), features.weights.tolist(), strict=True):
            flat[term] = flat.get(term, 0) + weight
        return flat


def _build(name: str, params: dict[str, Any]) -> Any:
    package, _, attribute = name.partition(".")
    try:
        kind: Any = importlib.import_module(f"river.{package}")
        for step in attribute.split("."):
            kind = getattr(kind, step)
    except (ImportError, AttributeError):
        kind = None
    if not (inspect.isclass(kind) and issubclass(kind, base.Base)):
        raise WeirError(f"River has no {name}, which [[models.guests]] names")
    arguments = {key: _built(value) for key, value in params.items()}
    # Every worker must come to the same model.
    if "seed" in inspect.signature(kind).parameters:
        arguments.setdefault("seed", 0)
    try:
        return kind(**arguments)
    except (TypeError, ValueError) as error:
        raise WeirError(f"{name} in [[models.guests]]: {error}") from None


def _built(value: Any) -> Any:
    if isinstance(value, list):
        return [_built(item) for item in value]
    if isinstance(value, dict) and "river" in value:
        return _build(str(value["river"]), value.get("params", {}))
    return value


def _handles_many_classes(model: base.Classifier) -> bool:
    """Found by trying, since River has no public way to ask. A binary one answers only False and True."""
    trial = model.clone()
    try:
        for number in (0, 1, 2) * _TRIAL_ROUNDS:
            trial.learn_one({number: 1.0}, number)
        return 2 in _probabilities(trial, {2: 1.0})
    except Exception:
        # If a third class was not the cause, `_try_out` names it.
        return False


def _probabilities(model: base.Classifier, flat: dict[Any, float]) -> dict[Any, float]:
    try:
        return model.predict_proba_one(flat)
    except NotImplementedError:
        leading = model.predict_one(flat)
        return {} if leading is None else {leading: 1.0}


def _try_out(name: str, model: base.Classifier) -> None:
    """A parameter of the wrong kind fails only in use, and by then a label would be stored."""
    try:
        for number in range(3):
            flat: dict[Any, float] = {0: 0.5, number + 1: 0.5}
            _probabilities(model, flat)
            model.learn_one(flat, number)
    except Exception as error:
        raise WeirError(f"{name} in [[models.guests]] cannot learn from pages: {error!r}") from None
