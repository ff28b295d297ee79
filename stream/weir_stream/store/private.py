"""The private Redis of a data directory: the first process that needs it starts it, the last stops it."""

import fcntl
import hashlib
import logging
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from weir_stream import limits
from weir_stream.errors import Unavailable, WeirError
from weir_stream.locks import held
from weir_stream.store.aof import AppendOnlyFiles
from weir_stream.store.disk import disk_fault

log = logging.getLogger(__name__)

# macOS has the least room for a socket's path.
SOCKET_PATH_BYTES = 100
SETTINGS = {
    "port": "0",
    "unixsocketperm": "600",
    "appendonly": "yes",
    "appendfsync": "always",
    # Redis would cut a torn end by itself, with no copy and no word to the admin.
    "aof-load-truncated": "no",
    # Its dump format has a stream's trimmed entries in it, so expired activity would be written again.
    "aof-use-rdb-preamble": "no",
    "save": "",
    # Its timer is all that an idle Redis costs. An undo waits for a tick, at which Redis ends its rewrite.
    "hz": "4",
    "loglevel": "warning",
    "crash-log-enabled": "no",
    "slowlog-log-slower-than": "-1",
}
# How Redis's log speaks of files that it cannot load.
UNREADABLE = re.compile(r"append.only|\bAOF\b|\bRDB\b|manifest", re.IGNORECASE)
COPY_KEPT = "Weir deletes it at the next undo or wipe, or in a day or two"


class Damaged(Unavailable):
    """Redis cannot load its files, and mending them may lose changes that were acknowledged."""


class PrivateRedis:
    """A lease on the server. The kernel ends the lease of a process that is killed."""

    def __init__(self, data_dir: Path) -> None:
        self._home = data_dir.resolve() / "redis"
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.files = AppendOnlyFiles(self._home)
        self._socket = _socket_path(self._home)
        self._child: subprocess.Popen[bytes] | None = None
        self.url = f"unix://{quote(str(self._socket))}"
        self._lease = (self._home / "lease.lock").open("a")
        with self._turn():
            fcntl.flock(self._lease, fcntl.LOCK_SH)

    def ensure(self) -> None:
        """Starts the server unless it is running, and then waits until it has loaded its data."""
        with self._turn():
            if self.running() and self._loaded():
                return
            if self.files.ends_whole() and self._started():
                return
            if self._cut_torn_end() and self._started():
                return
            lines = (self._home / "redis.log").read_text(errors="replace").splitlines()
            said = " ".join(line.partition(" # ")[2] or line for line in lines[-2:])
            if cause := self.cause():
                raise Unavailable(f"{cause} (the private Redis did not start)")
            if UNREADABLE.search(said) and not re.search("denied|Read-only", said):
                raise Damaged(
                    f"Redis cannot load {self.files.folder}. `weir restore --replace FILE` goes back to a "
                    f"backup. Without one, move that folder away, and Weir starts empty. Redis says: {said}"
                )
            raise Unavailable(f"the private Redis in {self._home} did not start: {said}")

    def cause(self) -> str:
        """Redis ends when it cannot sync a write, so its clients see only a closed socket."""
        return disk_fault(self._home)

    def repair(self) -> tuple[int, Path] | None:
        """Drops the commands that are damaged. Gives their bytes and the copy, or None if there are none."""
        with self._turn():
            if self.running() or not (damage := self.files.damage()):
                return None
            copy = self.files.keep_copy()
            for each in damage:
                self.files.mend(each)
            return sum(each.lost for each in damage), copy

    def set_aside(self) -> Path:
        """Moves the files that Redis cannot load out of its way, and says where to."""
        with self._turn():
            if self.running():
                raise WeirError(f"the private Redis in {self._home} has started meanwhile: try again")
            return self.files.set_aside()

    def _cut_torn_end(self) -> bool:
        """False if there is none. A write that never reached the disk whole was never acknowledged."""
        if not (found := self.files.damage()):
            return False
        if not (damage := found[0]).at_end:
            raise Damaged(
                f"{damage.file} is damaged before its end. `weir repair` keeps a copy, and drops only the "
                f"{sum(each.lost for each in found):,} bytes that are unreadable, with the changes in them. "
                "`weir restore --replace FILE` goes back to a backup"
            )
        try:
            kept = f"A copy is in {self.files.keep_copy()}. {COPY_KEPT}"
        except OSError as error:
            kept = f"No copy could be kept: {self.cause() or error}"
        self.files.mend(damage)
        log.warning(
            "Cut %s bytes of an unfinished write from the end of %s, as a power cut can leave. %s.",
            f"{damage.lost:,}",
            damage.file,
            kept,
        )
        return True

    def _started(self) -> bool:
        self._start()
        return self._loaded()

    def _loaded(self) -> bool:
        """Waits for that. False if the server ends first."""
        deadline = time.monotonic() + limits.REDIS_SECONDS
        while (answer := self._say("PING")) in (b"", b"-LOAD"):
            if not self.running():
                return False
            if answer:
                deadline = time.monotonic() + limits.REDIS_SECONDS
            elif time.monotonic() > deadline:
                raise Unavailable(f"the private Redis in {self._home} does not answer")
            time.sleep(0.005)
        return True

    def release(self) -> None:
        with self._turn():
            self._lease.close()
            if not held(self._home / "lease.lock", shared=True):
                self._say("SHUTDOWN")
                deadline = time.monotonic() + limits.REDIS_SECONDS
                while self.running() and time.monotonic() < deadline:
                    time.sleep(0.005)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with (self._home / "turn.lock").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def running(self) -> bool:
        if self._child:
            self._child.poll()
        return held(self._home / "server.lock")

    def _start(self) -> None:
        settings = SETTINGS | {"unixsocket": str(self._socket), "dir": str(self._home)}
        arguments = [word for name, value in settings.items() for word in (f"--{name}", value)]
        program = self._program()
        # The server inherits the lock and holds it for life, so two never write the same files.
        with (self._home / "server.lock").open("a") as lock, (self._home / "redis.log").open("w") as out:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.files.drop_unfinished()
            self._child = subprocess.Popen(
                [program, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
                pass_fds=[lock.fileno()],
                start_new_session=True,
                umask=0o077,
            )

    def _program(self) -> str:
        # An installed build comes first: an older server cannot read the files that it wrote.
        prefix = self._home / "server"
        if not (prefix / "whole").exists():
            if found := shutil.which("redis-server") or shutil.which("valkey-server"):
                return found
            _install(prefix)
            (prefix / "whole").touch()
        return str(prefix / "bin" / "redis-server")

    def _say(self, command: str) -> bytes:
        """The first bytes of the server's answer, or none."""
        with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(limits.REDIS_SECONDS)
            connection.connect(str(self._socket))
            connection.sendall(command.encode() + b"\r\n")
            return connection.recv(5)
        return b""


def _socket_path(home: Path) -> Path:
    path = home / "redis.sock"
    if len(bytes(path)) <= SOCKET_PATH_BYTES:
        return path
    short = Path(f"/tmp/weir-{os.getuid()}")
    short.mkdir(mode=0o700, exist_ok=True)
    status = short.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise WeirError(f"{short} is not private: remove it, or choose a data directory with a shorter path")
    return short / f"{hashlib.sha256(bytes(home)).hexdigest()[:16]}.sock"


def _install(prefix: Path) -> None:
    from weir_stream import conda

    if sys.stderr.isatty():
        print("Installing Redis from conda-forge, once.", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        conda.install("redis-server>=7", prefix)
    except Exception as error:
        cause = " ".join(str(error).split())
        raise WeirError(f"redis-server is not on PATH, and installing it failed: {cause}") from error
