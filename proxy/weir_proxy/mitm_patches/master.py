"""mitmproxy with only the parts that Weir needs, on sockets that the supervisor holds."""

import asyncio
import logging
import socket
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mitmproxy import master, options, platform
from mitmproxy.addons import proxyserver
from mitmproxy.proxy import mode_servers, mode_specs
from mitmproxy.utils import asyncio_utils

from weir_proxy.mitm_patches import (
    direct_hooks,
    fast_paths,
    frames,
    internals,
    relay,
    short_way,
)
from weir_proxy.mitm_patches.channel import Channel
from weir_proxy.mitm_patches.handler import Handler

log = logging.getLogger(__name__)

ACCEPT_RETRY_SECONDS = 0.5


async def run(
    addons: Sequence[object],
    listeners: Sequence[tuple[str, socket.socket]],
    *,
    trusted: Path,
    make_room: Callable[[], None],
    serve: Callable[[], Awaitable[None]],
) -> None:
    """Filters connections until `serve` returns. No option of mitmproxy's comes from the user.

    Each listener has its mode. `make_room` is called when no descriptor is left to accept a connection with.
    """
    proxy = master.Master(options.Options())
    proxy._legacy_log_events.uninstall()
    servers = proxyserver.Proxyserver()
    proxy.addons.add(servers, *addons)
    proxy.options.update(
        server=False,
        connection_strategy="lazy",
        ssl_verify_upstream_trusted_ca=str(trusted),
    )
    with asyncio_utils.set_eager_task_factory():
        await proxy.running()
        with internals.checked_patches():
            fast_paths.install(proxy.options)
            frames.install()
            short_way.install()
            direct_hooks.install(addons)
            if sys.platform == "linux":
                relay.install()
        with ExitStack() as stack:
            for mode, listener in listeners:
                server: mode_servers.ServerInstance[Any] = mode_servers.ServerInstance.make(mode, servers)
                stack.callback(_Listener(proxy, server, listener, make_room).close)
            await serve()
        await proxy.done()


class _Listener:
    """Accepts one connection in a pass of the loop. Workers share the socket, and one must not take all."""

    def __init__(
        self,
        proxy: master.Master,
        server: mode_servers.ServerInstance[Any],
        listener: socket.socket,
        make_room: Callable[[], None],
    ) -> None:
        self._proxy, self._server, self._socket, self._make_room = proxy, server, listener, make_room
        self._loop = asyncio.get_running_loop()
        self._retry: asyncio.TimerHandle | None = None
        listener.setblocking(False)
        self._start()

    def _start(self) -> None:
        self._loop.add_reader(self._socket.fileno(), self._accept)

    def close(self) -> None:
        self._loop.remove_reader(self._socket.fileno())
        if self._retry:
            self._retry.cancel()

    def _accept(self) -> None:
        try:
            connection, _ = self._socket.accept()
        except (BlockingIOError, ConnectionAbortedError):
            return
        except OSError as error:
            log.warning("Cannot accept a connection: %s", error)
            self._make_room()
            self.close()
            self._retry = self._loop.call_later(ACCEPT_RETRY_SECONDS, self._start)
            return
        try:
            handler = self._handler(connection)
        except OSError:
            connection.close()
        else:
            asyncio_utils.create_task(handler.handle_client(), name="client", keep_ref=True)

    def _handler(self, connection: socket.socket) -> Handler:
        handler = Handler(self._proxy, None, Channel(connection), self._proxy.options, self._server.mode)
        context = handler.layer.context
        if isinstance(self._server.mode, mode_specs.TransparentMode):
            assert platform.original_addr
            try:
                context.client.sockname = context.server.address = platform.original_addr(connection)
            except (OSError, RuntimeError) as error:
                log.error("Cannot tell where a redirected connection was going: %r", error)
                raise OSError from error
        handler.layer = self._server.make_top_layer(context)
        return handler
