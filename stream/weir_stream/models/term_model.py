"""What naive Bayes and the perceptron share: a row for each feature, and a column for each class."""

import abc
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from river.base.typing import ClfTarget, FeatureName

from weir_stream.errors import BadValue
from weir_stream.features.bag import Rows
from weir_stream.models.batches import BatchClassifier
from weir_stream.models.parameters import FLOATS, check_choice, check_whole

type Values = NDArray[np.floating[Any]]
type Scores = NDArray[np.float64]

_NUMBER = (float, int, np.floating, np.integer, np.bool)
_LARGEST = float(np.finfo(np.float32).max)


def softmax(scores: Scores) -> Scores:
    # On a few values, `max` and `sum` spend most of their time in Python.
    powers: Scores = np.exp(scores - scores.item(scores.argmax()))
    powers /= np.add.reduce(powers, None)
    return powers


class TermModel(BatchClassifier):
    """Takes River's dicts or, from callers that number their own features, arrays of rows and values.

    Every array of `_state` ends in an axis of classes, and is 0 for what was never seen.
    """

    _lowest = -_LARGEST

    def __init__(self, n_features: int, dtype: str) -> None:
        check_whole(0, n_features=n_features)
        check_choice(FLOATS, dtype=dtype)
        self.n_features = n_features
        self.dtype = dtype
        self.classes: list[Any] = []
        self._rows: dict[FeatureName, int] = {}
        self._state: dict[str, Values] = {}

    @abc.abstractmethod
    def learn_rows(self, rows: Rows, values: Values, label: ClfTarget) -> None: ...

    @abc.abstractmethod
    def scores(self, rows: Rows, values: Values) -> Scores:
        """A logit for each of `classes`."""

    def learn_one(self, x: dict[FeatureName, Any], y: ClfTarget) -> None:
        x = self._checked(x)
        # Sorted, so that the order of a dict's keys has no say in how sums round.
        for name in sorted((name for name in x if name not in self._rows), key=repr):
            self._rows[name] = len(self._rows)
        self._make_room()
        self.learn_rows(*self._known(x), y)

    def predict_proba_one(self, x: dict[FeatureName, Any], **kwargs: Any) -> dict[ClfTarget, float]:
        if not self.classes:
            return {}
        return dict(
            zip(self.classes, softmax(self.scores(*self._known(self._checked(x)))).tolist(), strict=True)
        )

    def column(self, label: ClfTarget) -> int:
        """Adds the class if it is new."""
        if label not in self.classes:
            self.add_classes([label])
        return self.classes.index(label)

    def add_classes(self, labels: list[Any]) -> None:
        self.classes += labels
        for name, array in self._state.items():
            wider = self._state[name] = np.zeros((*array.shape[:-1], len(self.classes)), array.dtype)
            wider[..., : array.shape[-1]] = array

    def rename(self, old: ClfTarget, new: ClfTarget) -> None:
        """Merges the two if `new` exists."""
        source = self.classes.index(old)
        if new not in self.classes:
            self.classes[source] = new
        elif new != old:
            for array in self._state.values():
                array[..., self.classes.index(new)] += array[..., source]
            self.remove(old)

    def remove(self, label: ClfTarget) -> None:
        column = self.classes.index(label)
        del self.classes[column]
        self._state = {name: np.delete(array, column, -1) for name, array in self._state.items()}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """All that was learnt, without its zeros. Names must be strings, numbers or tuples of those."""
        arrays: dict[str, NDArray[Any]] = {}
        for name, array in self._state.items():
            filled = (array != 0).ravel()
            arrays[f"{name}.filled"], arrays[name] = np.packbits(filled), array.take(filled.nonzero()[0])
        names = msgspec.msgpack.encode([list(self._rows), self.classes], enc_hook=np.generic.item)
        return arrays | {"names": np.frombuffer(names, np.uint8)}

    def load_arrays(self, arrays: Mapping[str, NDArray[Any]], classes: list[Any] | None = None) -> None:
        """Replaces all that was learnt with what `to_arrays` gave. `classes` names its columns anew."""
        features, stored = (
            msgspec.msgpack.decode(arrays["names"].tobytes()) if "names" in arrays else ([], [])
        )
        self._rows = {_hashable(name): row for row, name in enumerate(features)}
        self.classes = list(map(_hashable, stored) if classes is None else classes)
        for name, old in self._state.items():
            rows = [max(self.n_features, len(self._rows))] if old.ndim == 2 else []
            array = self._state[name] = np.zeros((*rows, len(self.classes)), old.dtype)
            filled = np.unpackbits(arrays[f"{name}.filled"], count=array.size).view(np.bool)
            array.put(filled.nonzero()[0], arrays[name])

    def _make_room(self) -> None:
        """Doubles the rows, so that a new feature costs constant time on average."""
        for name, array in self._state.items():
            if array.ndim == 2 and len(array) < len(self._rows):
                self._state[name] = np.pad(array, ((0, len(self._rows)), (0, 0)))

    def _checked(self, x: dict[FeatureName, Any]) -> dict[FeatureName, float]:
        """Without its zeros, which say no more than a missing feature does."""
        for name, value in x.items():
            if not (isinstance(value, _NUMBER) and self._lowest <= value <= _LARGEST):
                kind = "finite numbers" if self._lowest else "counts or weights from 0 up"
                raise BadValue(f"{type(self).__name__} takes {kind}, and {name!r} is {value!r}")
        return {name: value for name, value in x.items() if value}

    def _known(self, x: dict[FeatureName, Any]) -> tuple[Rows, Values]:
        known = sorted((self._rows[name], value) for name, value in x.items() if name in self._rows)
        return np.array([row for row, _ in known], np.intp), np.array([v for _, v in known], self.dtype)


def _hashable(name: Any) -> Any:
    """MessagePack gives back a tuple, such as an n-gram, as a list."""
    return tuple(map(_hashable, name)) if isinstance(name, list) else name
