"""Which of this machine's workers can take a connection, told without Redis.

A worker holds a lock on a file, which shows that it lives. Its event loop keeps renewing the file's time,
which shows that it is neither stopped nor stuck, and has descriptors left. The file holds its process id,
so that it can be asked to do that at once.
"""

import asyncio
import fcntl
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from weir_proxy.worker.process_resources import can_open
from weir_stream import limits
from weir_stream.locks import held

HEARTBEAT_SECONDS = limits.HEALTH_SECONDS * 0.9
POLL_SECONDS = 0.02
# A process that does not expect this signal ignores it.
BEAT_NOW = signal.SIGURG


@contextmanager
def present(data_dir: Path, slot: int) -> Iterator[None]:
    def beat() -> None:
        # One for the client, and one for the origin.
        now = time.time() if can_open(2) else 0
        with suppress(OSError):
            os.utime(file.fileno(), (now, now))

    async def keep_beating() -> None:
        while True:
            beat()
            await asyncio.sleep(HEARTBEAT_SECONDS)

    (data_dir / "workers").mkdir(exist_ok=True)
    with (data_dir / "workers" / f"{slot}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        # On a full disk, the next regular beat has to do.
        with suppress(OSError):
            os.pwrite(file.fileno(), b"%10d" % os.getpid(), 0)
        asyncio.get_running_loop().add_signal_handler(BEAT_NOW, beat)
        heartbeat = asyncio.create_task(keep_beating())
        try:
            yield
        finally:
            heartbeat.cancel()


def serving(data_dir: Path) -> int:
    return sum(map(_is_recent, _heartbeats(data_dir)))


def is_silent(data_dir: Path, slot: str) -> bool:
    """Whether a worker that has begun to serve has stopped showing that it can."""
    return not all(map(_is_recent, _heartbeats(data_dir, slot)))


async def responds(data_dir: Path) -> bool:
    """Whether a worker shows, from now on, that it could take a connection. An earlier sign does not do."""
    before, deadline = _heartbeats(data_dir), time.monotonic() + limits.HEALTH_SECONDS
    while before and time.monotonic() < deadline:
        for path in _files(data_dir):
            with suppress(OSError, ValueError):
                os.kill(int(path.read_text()), BEAT_NOW)
        await asyncio.sleep(POLL_SECONDS)
        if any(at and at not in before for at in _heartbeats(data_dir)):
            return True
    return False


def _is_recent(heartbeat: float) -> bool:
    return time.time() - heartbeat < limits.SILENT_WORKER_SECONDS


def _heartbeats(data_dir: Path, slot: str = "*") -> list[float]:
    return [path.stat().st_mtime for path in _files(data_dir, slot)]


def _files(data_dir: Path, slot: str = "*") -> list[Path]:
    return [path for path in (data_dir / "workers").glob(f"{slot}.lock") if held(path)]
