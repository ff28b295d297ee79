"""Keeps the private Redis, the workers and the console running."""

import logging
import os
import queue
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

import msgspec

from weir import signals
from weir.child import CONSOLE, GRACE_SECONDS
from weir.running import claim
from weir_proxy.settings import Endpoint, Settings
from weir_proxy.worker.liveness import is_silent, serving
from weir_proxy.worker.process_resources import raise_descriptor_limit
from weir_stream import limits
from weir_stream.errors import Unavailable, WeirError
from weir_stream.store.private import PrivateRedis
from weir_stream.store.store import Store, open_store

log = logging.getLogger(__name__)

# A child that lives less than this is failing, and each such death doubles the wait for the next start.
STEADY_SECONDS = 5.0
LONGEST_WAIT = 4.0
# A child's end is told by a signal. Looking anyway finds a stuck worker, or the end of a Redis that another
# command started.
LOOK_SECONDS, RESTART_LOOK_SECONDS = 2.0, 0.1
# With a heap for each thread, glibc would keep what loading the models has freed from serving pages.
ONE_HEAP = {"MALLOC_ARENA_MAX": "1"}


def bind(endpoint: Endpoint) -> socket.socket:
    """The supervisor holds each socket, so connections wait, and are not refused, while a child restarts."""
    family = socket.AF_INET6 if ":" in endpoint.host else socket.AF_INET
    try:
        return socket.create_server(
            endpoint, family=family, backlog=1024, dualstack_ipv6=endpoint.host == "::"
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise WeirError(f"cannot listen on {endpoint}: {cause.lower()}") from error


class Child:
    def __init__(self, role: str, settings: Settings, sockets: Sequence[socket.socket]) -> None:
        self.name = "the console" if role == CONSOLE else f"worker {role}"
        self._role, self._settings = role, settings
        self._descriptors = [each.fileno() for each in sockets]
        self._wait = 0.0
        self._start()

    def _start(self) -> None:
        self._started, self._due = time.monotonic(), 0.0
        self._heard = self._started
        # Ctrl-C reaches the whole process group, and it is for us to stop the children in order.
        with signals.children_deaf_to_ctrl_c():
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "weir.child", self._role, *map(str, self._descriptors)],
                stdin=subprocess.PIPE,
                bufsize=0,
                pass_fds=self._descriptors,
                env=os.environ
                | ONE_HEAP
                | {"PROMETHEUS_MULTIPROC_DIR": str(self._settings.data_dir / "metrics")},
            )
        assert self.process.stdin
        with suppress(BrokenPipeError):
            self.process.stdin.write(msgspec.json.encode(self._settings) + b"\n")

    def revive(self) -> None:
        now = time.monotonic()
        if self.process.poll() is None:
            if not is_silent(self._settings.data_dir, self._role):
                self._heard = now
            elif now - self._heard > limits.STUCK_WORKER_SECONDS:
                log.warning("Ending %s, which has stopped taking connections", self.name)
                self.process.kill()
            return
        if not self._due:
            log.warning("Restarting %s, which ended with status %s", self.name, self.process.returncode)
            failing = now - self._started < STEADY_SECONDS
            self._wait = min(2 * self._wait or 0.1, LONGEST_WAIT) if failing else 0.0
            self._due = now + self._wait
            self.dismiss()
        if now >= self._due:
            self._start()

    def dismiss(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def reap(self) -> None:
        try:
            self.process.wait(GRACE_SECONDS + 1)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def supervise(settings: Settings, announce: Callable[[Store], None]) -> None:
    """Runs until a signal comes. `announce` is called once pages are being filtered."""
    stop = threading.Event()
    # Unlike an event, it is safe to use in a signal's handler while the main thread is using it too.
    signalled: queue.SimpleQueue[None] = queue.SimpleQueue()

    def end(*_: object) -> None:
        stop.set()
        signalled.put(None)

    signal.signal(signal.SIGINT, end)
    signals.on_termination(end)
    signal.signal(signal.SIGCHLD, lambda *_: signalled.put(None))
    raise_descriptor_limit()

    with ExitStack() as stack:
        stack.enter_context(claim(settings))
        listeners = [stack.enter_context(bind(endpoint)) for _, endpoint in settings.listeners]
        listeners += [stack.enter_context(bind(settings.icap_at))] if settings.icap_at else []
        console = stack.enter_context(bind(settings.console_at))
        store = stack.enter_context(open_store(settings.data_dir, settings.redis_url))
        _prepare(settings, store)
        if stop.is_set():
            return
        children = [Child(str(slot), settings, listeners) for slot in range(1, settings.workers + 1)]
        children.append(Child(CONSOLE, settings, [console]))
        for step in (Child.reap, Child.dismiss):
            for child in children:
                stack.callback(step, child)

        while serving(settings.data_dir) < settings.workers:
            if stop.wait(0.02):
                return
            if any((child.process.poll() or 0) > 0 for child in children):
                sys.exit(1)  # The child has logged the cause.
            _tend(children, store.private)
        announce(store)
        while not stop.is_set():
            _tend(children, store.private)
            restarting = any(child.process.returncode is not None for child in children)
            with suppress(queue.Empty):
                signalled.get(timeout=RESTART_LOOK_SECONDS if restarting else LOOK_SECONDS)


def _prepare(settings: Settings, store: Store) -> None:
    """Whatever the children would each make for themselves, or each fail on."""
    from weir_proxy.net.authority import Authority, origin_trust

    for caution in Authority(settings.data_dir).cautions(store):
        log.warning("%s", caution)
    origin_trust(settings)
    shutil.rmtree(settings.data_dir / "metrics", ignore_errors=True)
    (settings.data_dir / "metrics").mkdir()


def _tend(children: Sequence[Child], redis: PrivateRedis | None) -> None:
    if redis and not redis.running():
        log.warning("Restarting Redis")
        try:
            redis.ensure()
        except Unavailable as error:
            log.warning("%s", error)
            time.sleep(1)
    for child in children:
        child.revive()
