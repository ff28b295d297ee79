"""The labelled pages that raised or lowered a harm, and the texts that follow them."""

import hashlib
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from weir_stream import packing
from weir_stream.ensemble.precedents import OUT_OF_REACH, crowding, nearest, strength
from weir_stream.features.bag import Floats
from weir_stream.models.term_model import Scores
from weir_stream.starter.fitted import HarmReach
from weir_stream.verdict import Neighbour

# A text loses similarity for each logit, up to a most, by which the starter disagrees with the label. On the
# label's host that counts for more: the site is in question, so the starter's suspicion tells what follows.
_DISAGREEING, _DISAGREEING_ON_HOST, _MOST_LOGITS = 0.03, 0.15, 6.5


def closeness(similarity: Floats, agreement: Floats) -> tuple[Floats, Floats]:
    """What must pass a bar of `HarmReach`: anywhere, and on the label's host.

    `agreement` is the starter's logit for the harm, or against it if the label lowered it.
    """
    against = np.minimum(np.maximum(agreement, -_MOST_LOGITS), 0)
    return similarity + _DISAGREEING * against, similarity + _DISAGREEING_ON_HOST * against


class HarmPrecedents:
    """A row for each harm that a label moved, latest last."""

    def __init__(self, dimensions: int, reach: HarmReach, window: int) -> None:
        self._reach, self._window = reach, window
        self.urls: list[str] = []
        self._rows: dict[str, NDArray[Any]] = {
            "points": np.zeros((0, dimensions), np.float32),
            **{name: np.zeros(0, np.int64) for name in ("harms", "hosts")},
            # A sign is 1 if the label raised the harm, and -1 if it lowered it.
            **{name: np.zeros(0, np.float32) for name in ("signs", "bars", "host_bars")},
        }

    def add(self, point: Floats, harm: int, raised: bool, url: str, host: str) -> None:
        bar, on_host = self._reach.raising if raised else self._reach.lowering
        row = {
            "points": point,
            "harms": harm,
            "hosts": _key(host),
            "signs": 1 if raised else -1,
            "bars": bar + crowding(len(self.urls)),
            "host_bars": on_host,
        }
        for name, rows in self._rows.items():
            self._rows[name] = np.concatenate([rows, np.array([row[name]], rows.dtype)])[-self._window :]
        self.urls = [*self.urls, url][-self._window :]

    def settle(self, chances: Scores, logits: Floats, points: Floats, host: str) -> dict[int, str]:
        """Moves the texts' `chances` in place. `logits` are the starter's.

        Gives, by harm, the address of the labelled page that had most say on the first text.
        """
        rows, urls = self._rows, {}
        similarity = points.dot(rows["points"].T)
        anywhere, on_host = closeness(similarity, logits.take(rows["harms"], 1) * rows["signs"])
        margins = anywhere - rows["bars"]
        if host:
            np.maximum(margins, on_host - rows["host_bars"], out=margins, where=rows["hosts"] == _key(host))
        within = (np.maximum.reduce(margins) > OUT_OF_REACH).nonzero()[0]
        harms = rows["harms"].take(within)
        for harm in dict.fromkeys(harms.tolist()):
            # Of the labels that reach a text the nearest wins, and of equals the latest.
            said = within[harms == harm][::-1]
            best = said.take(
                np.where(margins[:, said] > 0, similarity[:, said], margins[:, said] - 1).argmax(1)
            )
            share = strength(margins[np.arange(len(best)), best])
            chances[:, harm] += share * ((rows["signs"].take(best) > 0) - chances[:, harm])
            urls[harm] = self.urls[best[0]]
        return urls

    def neighbours(self, point: Floats, harm: int, name: str) -> list[Neighbour]:
        """Those that raised the harm, for the evidence."""
        raised = ((self._rows["harms"] == harm) & (self._rows["signs"] > 0)).nonzero()[0].tolist()
        similarity = self._rows["points"].dot(point)
        return nearest(Neighbour(name, similarity.item(at), self.urls[at]) for at in raised)

    def to_arrays(self) -> packing.Arrays:
        return {**self._rows, "urls": np.frombuffer(msgspec.msgpack.encode(self.urls), np.uint8)}

    def load_arrays(self, arrays: packing.Arrays) -> None:
        self._rows = {name: arrays[name].copy() for name in self._rows}
        self.urls = msgspec.msgpack.decode(arrays["urls"].tobytes(), type=list[str])


def _key(host: str) -> int:
    """The same in every process, and too long for a site to choose another's."""
    return int.from_bytes(hashlib.blake2b(host.encode(errors="replace"), digest_size=8).digest(), signed=True)
