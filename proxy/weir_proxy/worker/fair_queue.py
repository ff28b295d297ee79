"""Shares a worker's event loop between clients.

The loop runs whatever is ready, so a client with 32 busy connections would get 32 steps to another's one.
Here a client's steps queue once it has had its time in a pass of the loop. That is not enough where steps
are long: a page takes several passes, and the parser cannot be interrupted and holds the GIL. So while a
light client is active, a heavy one also waits after each step, and leaves the loop free for the other's next.
"""

import asyncio
import math
import time
from typing import ClassVar

from weir_stream import limits

# Load is the share of about this much time for which a client has wanted more than its turn.
LOAD_SECONDS = 1.0
# The longer a step, the more it is worth keeping the loop free for a client that may only come back later.
ACTIVE_STEPS = 100


class FairQueue:
    """One client's. Await `turn` before a step of work, and `charge` it after."""

    _light: ClassVar[dict["FairQueue", float]] = {}
    """The last two that took a step while light, and when. One of them is always another than the asker."""
    _heavy: ClassVar[set["FairQueue"]] = set()

    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._waiting = 0
        self._spent = 0.0
        """In this pass of the loop."""
        self._charged_at = 0.0
        self._load, self._loaded_at = 0.0, 0.0
        self._step, self._step_at = 0.0, 0.0
        """The length and end of the last step for which it may have to wait."""

    @property
    def is_free(self) -> bool:
        return not self._waiting and self._spent < limits.TURN_SECONDS and not self._delay()

    async def turn(self) -> None:
        if self.is_free:
            return
        self._waiting += 1
        try:
            async with self._queue:
                await asyncio.sleep(0)
                if delay := self._delay():
                    await asyncio.sleep(delay)
                    self._add_load(delay)
        finally:
            self._waiting -= 1

    def charge(self, seconds: float) -> None:
        # To learn of the pass's end takes another pass. So short of a whole turn, a pause stands for it.
        now = time.monotonic()
        if self._spent < limits.TURN_SECONDS:
            if now - seconds - self._charged_at > limits.TURN_SECONDS:
                self._spent = 0.0
            if self._spent + seconds >= limits.TURN_SECONDS:
                asyncio.get_running_loop().call_soon(self._next_pass)
        self._spent, self._charged_at = self._spent + seconds, now
        if self._waiting or seconds > limits.STEP_SECONDS:
            self._add_load(seconds if self._waiting else seconds - limits.STEP_SECONDS)
            self._step, self._step_at = self._spent, now
        if not self._is_heavy():
            if self._light.pop(self, None) is None and len(self._light) > 1:
                del self._light[next(iter(self._light))]
            self._light[self] = now

    def _next_pass(self) -> None:
        self._spent = 0.0

    def _delay(self) -> float:
        if self not in self._heavy:
            return 0.0
        since = self._step_at - ACTIVE_STEPS * self._step
        if not any(at > since and each not in self._heavy for each, at in self._light.items()):
            return 0.0
        least, most = limits.HEAVY_WAIT
        factor = min(max(least, self._step / limits.STEP_SECONDS), most)
        # However many are heavy, they get one such share between them.
        rivals = sum(each._is_heavy() for each in list(self._heavy))
        return max(0.0, self._step_at + self._step * factor * rivals - time.monotonic())

    def _load_now(self) -> float:
        return self._load * math.exp((self._loaded_at - time.monotonic()) / LOAD_SECONDS)

    def _add_load(self, seconds: float) -> None:
        self._load, self._loaded_at = self._load_now() + seconds / LOAD_SECONDS, time.monotonic()
        if self._load > limits.HEAVY_LOAD:
            self._heavy.add(self)

    def _is_heavy(self) -> bool:
        if self in self._heavy and not self._waiting and self._load_now() < limits.HEAVY_LOAD:
            self._heavy.remove(self)
        return self in self._heavy
