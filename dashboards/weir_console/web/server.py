"""The console's process."""

import asyncio
import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import ModuleType

from aiohttp import web
from aiohttp.http import HttpProcessingError

from weir_console.console import Console
from weir_console.web.accounts import following_renames
from weir_console.web.listener import Listener
from weir_console.web.middleware import answer_for, errors_and_headers
from weir_console.web.routing import all_routes, route_modules
from weir_proxy.settings import Settings
from weir_stream.errors import Unavailable
from weir_stream.store.store import Store

# Nearly all that a route does is to wait for Redis or a worker.
THREADS = 32
# Between two runs of a background task. The pause doubles for as long as nobody changes anything here.
PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 2, 16

log = logging.getLogger(__name__)


def _our_fault(record: logging.LogRecord) -> bool:
    """A malformed request gets its 400, and is no reason to fill the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


log.addFilter(_our_fault)


async def _repeat(module: ModuleType, console: Console, changed: asyncio.Event) -> None:
    pause, longest = PAUSE_SECONDS, getattr(module, "LONGEST_PAUSE_SECONDS", LONGEST_PAUSE_SECONDS)
    while True:
        changed.clear()
        try:
            await module.background_task(console)
        except Unavailable:
            pass  # The workers report an outage, and the next turn tries again.
        except Exception:
            log.exception("%s failed", module.__name__)
        await asyncio.sleep(PAUSE_SECONDS)
        if pause > PAUSE_SECONDS:
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), pause - PAUSE_SECONDS)
        pause = PAUSE_SECONDS if changed.is_set() else min(2 * pause, longest)


async def serve(settings: Settings, store: Store, sock: socket.socket, stop: asyncio.Event) -> None:
    """Answers on a socket that is already listening, until `stop` is set."""

    async def note_change(request: web.Request, _: web.StreamResponse) -> None:
        if request.method not in ("GET", "HEAD"):
            for event in changed.values():
                event.set()

    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
    console = Console(settings, following_renames(store))
    application = web.Application(middlewares=[errors_and_headers])
    changed = {module: asyncio.Event() for module in route_modules() if hasattr(module, "background_task")}
    application.on_response_prepare.append(note_change)
    for route in all_routes():
        application.add_routes([web.route(route.method, route.path, answer_for(console, route))])
    runner = web.AppRunner(
        application,
        logger=log,
        access_log=None,
        shutdown_timeout=2,
        keepalive_timeout=75,
        auto_decompress=False,
    )
    await runner.setup()
    assert runner.server
    try:
        async with asyncio.TaskGroup() as group:
            listener = Listener(runner.server, console.authority, console.names)
            background_tasks = [_repeat(module, console, event) for module, event in changed.items()]
            tasks = [group.create_task(work) for work in (listener.accept(sock), *background_tasks)]
            await stop.wait()
            for task in tasks:
                task.cancel()
    finally:
        console.webhook.close()
        await runner.cleanup()
