"""Decides whether a tunnel is decrypted, passed unread or refused."""

import asyncio
import re
from functools import partial

from mitmproxy import http, tls
from mitmproxy.connection import Client, Connection
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy import layer, layers, mode_specs
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers.http import HTTPMode

from weir_proxy.addons.connections import REFUSED, ClientConnection, Connections
from weir_proxy.addons.exchange import answer
from weir_proxy.addons.outbound import Outbound
from weir_proxy.filtering import headers
from weir_proxy.filtering.caller import CONSOLE_NAME
from weir_proxy.filtering.filter import ContentFilter
from weir_proxy.filtering.visit import Visit, url_of
from weir_proxy.metrics import instruments
from weir_proxy.mitm_patches.connect import Connect, ordinary_connect
from weir_proxy.mitm_patches.handler import handler_of
from weir_proxy.mitm_patches.origin_pool import OriginPool
from weir_proxy.mitm_patches.origin_tls import OriginTls
from weir_proxy.net.egress import Egress
from weir_proxy.policy.safe_search import safe_hosts
from weir_stream import limits
from weir_stream.address import canonical_host

REQUEST_LINE = re.compile(rb"[A-Z_-]{1,24}(?: |\Z)")
# As IRC's "NICK ann" is: a whole line that only begins like a request.
OTHER_LINE = re.compile(rb"(?!.* HTTP/).*\n")
TLS_HANDSHAKE = b"\x16"


def _end_handshake(client: Client, origin: Connection) -> None:
    if handler := handler_of(client):
        handler.end_handshake(origin)


def _http(context: Context, mode: HTTPMode) -> OriginPool:
    # No upstream proxy knows the console, or may see what is sent to it.
    return OriginPool(context, mode, direct=CONSOLE_NAME)


class Tunnels:
    def __init__(self, content_filter: ContentFilter, egress: Egress, connections: Connections) -> None:
        self._filter, self._live_policy, self._egress, self._connections = (
            content_filter,
            content_filter.live_policy,
            egress,
            connections,
        )
        self._search_hosts = frozenset(safe_hosts())
        # mitmproxy runs an addon's own addons after it.
        self.addons = [Outbound(egress, connections)]

    def client_connected(self, client: Client) -> None:
        if not client.error:
            connection = self._connections.of(client)
            connection.handler.server_may_speak_first = partial(self._may_connect, connection)

    def _visit(self, connection: ClientConnection, host: str, port: int) -> Visit:
        client = self._filter.identify(connection.caller)
        return Visit(
            caller=connection.caller,
            client=client,
            host=host,
            url=url_of("https", host, port, "/"),
            reads=self._live_policy.decrypts(client, host),
            safe_host=self._live_policy.safe_host(client, host),
        )

    async def http_connect(self, flow: http.HTTPFlow) -> None:
        if flow.error or flow.response:
            # Another addon has killed or answered it.
            return
        flow.error = REFUSED
        connection, request = self._connections.of(flow.client_conn), flow.request
        if connection.to:
            return
        if await self._connections.signed_in(connection, flow, headers.index(request.headers.fields)):
            visit = self._visit(connection, canonical_host(request.host), request.port)
            # What we will decrypt is decided request by request, so that a browser can be told why.
            read = visit.reads or self._egress.is_console(visit.host, request.port)
            if not read and (decision := self._filter.decide_request(visit)):
                self._filter.record_request(visit, decision)
                flow.response = answer(403, self._filter.notice(visit, decision))
        flow.error = None

    def http_connected(self, flow: http.HTTPFlow) -> None:
        """Only now is it a tunnel: any addon might have refused it."""
        self._connections.set_destination(
            self._connections.of(flow.client_conn), flow.request.host, flow.request.port
        )

    def _unread(self, connection: ClientConnection) -> Visit | None:
        """The visit of a tunnel that may carry any protocol: its profile is off, or its host is exempt."""
        if not connection.to or connection.tls or connection.console:
            return None
        visit = self._visit(connection, *connection.to)
        mode = self._live_policy.profile(visit.client).mode
        return visit if mode == "off" or (mode == "decrypt" and not visit.reads) else None

    def _may_connect(self, connection: ClientConnection) -> bool:
        visit = self._unread(connection)
        return bool(visit and not visit.safe_host and not self._filter.decide_request(visit))

    def _open(self, unread: Visit) -> bool:
        """Whether a tunnel that is not decrypted may begin."""
        decision = self._filter.decide_request(unread)
        self._filter.record_request(unread, decision)
        return decision is None

    def next_layer(self, choice: layer.NextLayer) -> None:
        context, start = choice.context, choice.data_client()
        connection = self._connections.of(context.client)
        if not connection.to:
            upstream = isinstance(context.client.proxy_mode, mode_specs.UpstreamMode)
            if not upstream and (request := ordinary_connect(start)):
                choice.layer = Connect(context, request)
            else:
                choice.layer = _http(context, HTTPMode.upstream if upstream else HTTPMode.regular)
            return
        unread = self._unread(connection)
        if not start and not (unread and choice.data_server()):
            return
        if len(start) < 3 and (start.startswith(TLS_HANDSHAKE) or not unread):
            return
        if starts_like_tls_record(start) and not connection.tls:
            choice.layer = OriginTls(context)
            choice.layer.child_layer = layers.ClientTLSLayer(context)
        elif REQUEST_LINE.match(start) and not (unread and OTHER_LINE.match(start)):
            choice.layer = _http(context, HTTPMode.transparent)
        elif unread and self._open(unread):
            connection.unread = unread
            choice.layer = layers.tcp.TCPLayer(context, ignore=True)
        else:
            choice.layer = _http(context, HTTPMode.transparent)
            connection.handler.hang_up()

    async def tls_clienthello(self, hello: tls.ClientHelloData) -> None:
        connection, server = self._connections.of(hello.context.client), hello.context.server
        assert connection.to
        host = canonical_host(hello.client_hello.sni or connection.to.host)
        visit = connection.tls = self._visit(connection, host, connection.to.port)
        connection.console |= host == CONSOLE_NAME
        if connection.console:
            return
        destination = connection.to.host
        if not visit.reads:
            destination = await self._egress.prove(visit, connection.to)
            visit.reads = any(self._live_policy.decrypts(visit.client, each) for each in visit.hosts)
        elif host in self._search_hosts:
            # A gateway's DNS gives everyone the safe host's address, whatever their profile says.
            destination = await self._egress.prove(visit, connection.to)
        if visit.reads:
            # The origin's certificate proves the name. Greeting it first tells us whether it speaks HTTP/2.
            hello.establish_server_tls_first = not self._filter.decide_request(visit)
        elif not self._open(visit):
            server.error = "blocked"
            connection.handler.hang_up()
        destination, server.sni = visit.safe_host or destination, host
        if not server.connected:
            server.address = destination, connection.to.port
        elif destination != connection.to.host:
            # It was opened while the client was silent, and leads elsewhere than this name may go.
            connection.handler.hang_up()
        if not visit.reads:
            connection.unread, hello.ignore_connection = visit, True

    def tls_start_server(self, start: tls.TlsData) -> None:
        loop = asyncio.get_running_loop()
        loop.call_later(limits.CONNECT_SECONDS, _end_handshake, start.context.client, start.conn)

    def tls_start_client(self, start: tls.TlsData) -> None:
        if not start.conn.connected and self._connections.session(start.context.client):
            # It left before it was shown a certificate, so it has not refused one.
            self._connections.of(start.context.client).tls = None

    def tls_failed_client(self, failure: tls.TlsData) -> None:
        if visit := self._connections.session(failure.context.client):
            instruments.tls_failure("client")
            self._live_policy.handshake_failed(visit.client, visit.host)

    def tls_failed_server(self, failure: tls.TlsData) -> None:
        instruments.tls_failure("origin")

    def certificate_missed(self, client: Client) -> None:
        if visit := self._connections.session(client):
            self._live_policy.handshake_failed(visit.client, visit.host)
