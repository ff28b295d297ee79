"""The hooks on the origin's side of a connection: fetching its issuer, and going through another proxy."""

import asyncio
from functools import partial

from mitmproxy import connection, ctx
from mitmproxy.addons.upstream_auth import parse_upstream_auth
from mitmproxy.proxy.mode_specs import UpstreamMode
from mitmproxy.proxy.server_hooks import ServerConnectionHookData
from yarl import URL

from weir_proxy.addons.connections import Connections
from weir_proxy.filtering.caller import CONSOLE_NAME
from weir_proxy.mitm_patches.failures import failure
from weir_proxy.mitm_patches.origin_tls import Issuer
from weir_proxy.net.egress import Egress, Refused
from weir_proxy.net.issuers import Issuers, Streams
from weir_proxy.net.upstream import UPSTREAM_NAME
from weir_stream.address import canonical_host


class Outbound:
    def __init__(self, egress: Egress, connections: Connections) -> None:
        self._egress, self._connections, self._issuers = egress, connections, Issuers()

    async def check_destination(self, data: ServerConnectionHookData) -> None:
        assert data.server.address
        try:
            await self._check(data.client, *data.server.address)
        except OSError as error:
            data.server.error = failure(error)
        else:
            data.server.error = None

    async def _check(self, client: connection.Client, host: str, port: int) -> None:
        await self._egress.check_for_proxy(host, port, self._connections.of(client).caller.local)

    async def fetch_issuer(self, issuer: Issuer) -> None:
        local = self._connections.of(issuer.client).caller.local
        issuer.certificates = await self._issuers.at(issuer.url, local, partial(self._get, issuer.client))

    async def _get(self, client: connection.Client, url: URL) -> Streams:
        host, port, mode = canonical_host(url.raw_host or ""), url.port or 80, client.proxy_mode
        if host == CONSOLE_NAME:
            raise Refused("That address belongs to Weir itself.")
        target, fields, secure = url.raw_path_qs, f"Host: {url.host_port_subcomponent}\r\n", False
        if isinstance(mode, UpstreamMode):
            await self._check(client, host, port)
            target = f"http://{url.host_port_subcomponent}{target}"
            (host, port), secure = mode.address, mode.scheme == "https"
            if ctx.options.upstream_auth:
                fields += (
                    f"Proxy-Authorization: {parse_upstream_auth(ctx.options.upstream_auth).decode()}\r\n"
                )
        elif upstream := await self._egress.upstream_for(
            host, port, self._connections.of(client).caller.local
        ):
            target, host = f"http://{url.host_port_subcomponent}{target}", UPSTREAM_NAME
            fields += "".join(f"{name.decode()}: {value.decode()}\r\n" for name, value in upstream.fields)
        dialled = await self._connections.dial(client, host, port)
        reader, writer = await asyncio.open_connection(
            sock=dialled, ssl=secure or None, server_hostname=host if secure else None
        )
        writer.write(f"GET {target} HTTP/1.0\r\n{fields}\r\n".encode())
        return reader, writer
