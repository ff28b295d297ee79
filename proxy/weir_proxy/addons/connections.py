"""The clients' open connections: who is on each, where it leads, and whether it may go on."""

import asyncio
import logging
import socket
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import msgspec
from mitmproxy import flow, http
from mitmproxy.connection import Client
from mitmproxy.proxy import mode_specs

from weir_proxy.addons.proxy_auth import ProxyAuth
from weir_proxy.filtering.caller import Caller
from weir_proxy.filtering.filter import ContentFilter
from weir_proxy.filtering.headers import Index
from weir_proxy.filtering.visit import Visit
from weir_proxy.metrics import instruments
from weir_proxy.mitm_patches.handler import Handler, handler_of
from weir_proxy.net.balancers import FORWARDED_FOR, Addresses, forwarded_for, proxied_for
from weir_proxy.net.egress import Address, Egress, is_own
from weir_proxy.net.resolver import asking_client
from weir_proxy.policy.client import plain_address
from weir_proxy.settings import REDIRECTED, Endpoint
from weir_proxy.worker.quotas import Quota, Quotas
from weir_stream.address import canonical_host

log = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0
# With no connection here, only what ICAP's connections have freed is left to tidy.
IDLE_SECONDS = 5.0
# mitmproxy lets a flow pass when a hook raises. So a hook that decides sets this first, and lifts it last.
REFUSED = flow.Error(flow.Error.KILLED_MESSAGE)


@dataclass(slots=True)
class ClientConnection:
    """One connection of a client."""

    caller: Caller
    handler: Handler
    to: Endpoint | None = None
    """Where its tunnel was asked to go. None while it speaks to us as a proxy."""
    balancer: str = ""
    """The address that it comes from, if that names the client of each request in X-Forwarded-For."""
    console: bool = False
    tls: Visit | None = None
    """Its TLS session, whose name is the only one that requests in it may ask for."""
    unread: Visit | None = None
    """Its tunnel, if that passes unread."""
    open: list[tuple[http.HTTPFlow, Visit]] = field(default_factory=list)


class Connections:
    def __init__(self, content_filter: ContentFilter, egress: Egress, quotas: Quotas) -> None:
        self.quotas = quotas
        self._filter, self._live_policy, self._egress = content_filter, content_filter.live_policy, egress
        self._networks = content_filter.settings.client_networks()
        self._sends_proxy_header = Addresses(content_filter.settings.proxy_protocol_from)
        self._sends_forwarded_for = Addresses(content_filter.settings.forwarded_for_from)
        self._connections: dict[str, ClientConnection] = {}
        self._auth = ProxyAuth(content_filter, egress)
        self._opened = asyncio.Event()

    def of(self, client: Client) -> ClientConnection:
        return self._connections[client.id]

    def session(self, client: Client) -> Visit | None:
        """The TLS session of a client that is still there."""
        connection = self._connections.get(client.id)
        return connection.tls if connection else None

    def running(self) -> None:
        self._sweeper = asyncio.create_task(self._sweep())

    def done(self) -> None:
        self._sweeper.cancel()

    def _is_stated(self, address: Address) -> bool:
        return address.is_loopback or any(address in network for network in self._networks)

    async def client_connected(self, client: Client) -> None:
        if client.error:
            return  # Another addon has refused it.
        client.error = "not from a stated network"
        handler = handler_of(client)
        assert handler
        if client.peername[0] in self._sends_proxy_header:
            balancer = str(plain_address(client.peername[0]))
            if not (behind := await proxied_for(balancer, handler.channel.socket)):
                return
            client.peername = behind, client.peername[1]
        address = plain_address(client.peername[0])
        transparent = isinstance(client.proxy_mode, mode_specs.TransparentMode)
        redirected = transparent and not is_own(plain_address(client.sockname[0]), self._egress.own())
        if self._is_stated(address) or (redirected and REDIRECTED in self._filter.settings.networks):
            caller = Caller(str(address), transparent=transparent)
            connection = self._connections[client.id] = ClientConnection(caller, handler)
            self._opened.set()
            if caller.address in self._sends_forwarded_for:
                connection.balancer = caller.address
            handler.quota, handler.dial = (
                Quota(self.quotas, caller.address, handler),
                partial(self.dial, client),
            )
            asking_client.set(caller.address)
            if transparent:
                self.set_destination(connection, *client.sockname[:2])
            client.error = None

    def client_disconnected(self, client: Client) -> None:
        if connection := self._connections.pop(client.id, None):
            # Only the garbage collector frees a connection, and perhaps much later.
            connection.open.clear()

    def set_destination(self, connection: ClientConnection, host: str, port: int) -> None:
        connection.to = Endpoint(canonical_host(host), port)
        connection.console = self._egress.is_console(*connection.to)

    async def dial(self, client: Client, host: str, port: int) -> socket.socket:
        if not (connection := self._connections.get(client.id)):
            raise OSError("the client has gone")
        # The proxy that mitmdump's user names may be on this machine, whoever the client is.
        mode = client.proxy_mode
        upstream = isinstance(mode, mode_specs.UpstreamMode) and (host, port) == mode.address
        return await self._egress.connect(host, port, connection.caller.local or upstream)

    def _follow_balancer(self, connection: ClientConnection, asked: http.HTTPFlow, found: Index) -> bool:
        """Whether the request's client may use the proxy. A balancer sends many down one connection."""
        address = connection.balancer
        if FORWARDED_FOR in found:
            address = forwarded_for(
                address, found[FORWARDED_FOR].decode("latin-1"), self._sends_forwarded_for
            )
            del asked.request.headers[FORWARDED_FOR]
        connection.caller = Caller(address)
        if not (stated := self._is_stated(plain_address(address))):
            asked.response = http.Response.make(403, "This network may not use the proxy.\n")
        return stated

    async def signed_in(self, connection: ClientConnection, asked: http.HTTPFlow, found: Index) -> bool:
        """Whether the caller has signed in or need not. If neither, the request gets a challenge."""
        if connection.balancer and not connection.to and not self._follow_balancer(connection, asked, found):
            return False
        if connection.to or connection.caller.user:
            return True
        credentials = found.get(b"proxy-authorization", b"")
        if credentials and (user := await self._auth.user(connection.caller.address, credentials)):
            connection.caller = msgspec.structs.replace(connection.caller, user=user)
            return True
        if challenge := self._auth.challenge(connection.caller, asked.request, credentials):
            asked.response = challenge
        return not challenge

    async def _sweep(self) -> None:
        """Ends what is open and no longer allowed."""
        while True:
            if not self._connections:
                self._opened.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._opened.wait(), IDLE_SECONDS)
            await asyncio.sleep(SWEEP_SECONDS)
            self.quotas.tidy()
            for connection in list(self._connections.values()):
                try:
                    if not self._still_allowed(connection):
                        connection.handler.hang_up()
                except Exception:
                    log.exception("An open connection could not be checked")

    def _still_allowed(self, connection: ClientConnection) -> bool:
        connection.open = [each for each in connection.open if each[0].live]
        if connection.caller.user and not self._live_policy.compiled.clients.knows(connection.caller.user):
            return False
        client = self._filter.identify(connection.caller)
        if (tls := connection.tls) and not connection.console:
            reads = any(self._live_policy.decrypts(client, host) for host in tls.hosts)
            if (reads, self._live_policy.safe_host(client, tls.host)) != (tls.reads, tls.safe_host):
                return False
        busy = time.time() - connection.handler.last_active < SWEEP_SECONDS
        for visit in [connection.unread] if connection.unread else [visit for _, visit in connection.open]:
            visit.client = client
            if decision := self._filter.decide_request(visit):
                instruments.cut(decision)
                self._filter.recorder.add_once(visit, decision)
                return False
            if busy:
                self._filter.saw_traffic(visit)
        return True
