"""Calls a worker's hooks directly. It is here for speed, and only where no addon can be loaded later.

mitmproxy searches every addon for each hook, and suspends the layer that asks, which then takes a second pass
through all the layers to resume. Here a hook that nobody awaits runs while its layer is still at work.
"""

import asyncio
import inspect
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from mitmproxy import addonmanager, hooks, http
from mitmproxy.proxy import commands, mode_servers
from mitmproxy.proxy.layers import http as http_layer

from weir_proxy.mitm_patches.handler import Handler

log = logging.getLogger(__name__)

# There is no stream 0, so the layer above swallows this at once.
_NOTHING = http_layer.DropStream(0)


@dataclass
class Awaited(commands.StartHook):
    """A hook that has begun to run already."""

    task: asyncio.Task[None]


def install(addons: Iterable[object]) -> None:
    """Tasks must start eagerly, or a layer would go on before its hook has run."""

    async def handle_hook(handler: mode_servers.ProxyConnectionHandler, hook: commands.StartHook) -> None:
        if isinstance(hook, Awaited):
            with addonmanager.safecall():
                await hook.task
        for listener in listeners[hook.name]:
            try:
                if (awaitable := listener(*hook.args())) is not None:
                    await awaitable
            except Exception:
                log.exception("Addon error")

    def start_hook(handler: Handler, hook: commands.StartHook, plain: Any = Handler.start_hook) -> None:
        if type(hook).blocking:
            plain(handler, hook)
            return
        for listener in listeners[hook.name]:
            try:
                listener(*hook.args())
            except Exception:
                log.exception("Addon error")

    def request_headers(flow: http.HTTPFlow) -> commands.Command:
        """This one is awaited, but nearly always ends without having waited."""
        task = asyncio.Task(on_request(flow), loop=loop, eager_start=True)
        return _NOTHING if task.done() and not task.exception() else Awaited(task)

    loop, addons = asyncio.get_running_loop(), list(addonmanager.traverse(addons))
    listeners = {
        name: [listener for addon in addons if (listener := getattr(addon, name, None))]
        for name in hooks.all_hooks
    }
    for name, hook in hooks.all_hooks.items():
        if issubclass(hook, commands.StartHook) and hook is not Awaited:
            hook.blocking = any(map(inspect.iscoroutinefunction, listeners[name]))
    mode_servers.ProxyConnectionHandler.handle_hook = handle_hook  # type: ignore[method-assign, assignment]
    Handler.start_hook = start_hook  # type: ignore[method-assign, assignment]
    # The originals inspect the hook's dataclass each time.
    commands.StartHook.__new__ = lambda kind, *_, **__: object.__new__(kind)  # type: ignore[method-assign]
    hooks.Hook.args = lambda hook: [getattr(hook, name) for name in hook.__match_args__]  # type: ignore
    (on_request,) = listeners[http_layer.HttpRequestHeadersHook.name]
    for hook in (http_layer.HttpRequestHook, http_layer.HttpResponseHeadersHook, http_layer.HttpResponseHook):
        if not listeners[hook.name]:
            vars(http_layer)[hook.__name__] = lambda _: _NOTHING
    vars(http_layer)["HttpRequestHeadersHook"] = request_headers
