"""Fetches the intermediate certificates that an origin leaves out but names, as browsers do ("AIA")."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

from cachetools import TTLCache
from cryptography import x509
from cryptography.hazmat.primitives.serialization import pkcs7
from yarl import URL

from weir_proxy.mitm_patches.certificate_checks import MALFORMED
from weir_proxy.mitm_patches.heads import read_response_head
from weir_proxy.net.authority import certificates_in
from weir_stream import limits

type Certificates = list[x509.Certificate]
type _Key = tuple[str, bool]
type Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
type Send = Callable[[URL], Awaitable[Streams]]
"""Sends a GET of HTTP/1.0, under the address guards. Raises OSError if it cannot."""

_REDIRECTS = (301, 302, 303, 307, 308)


class Issuers:
    """What is fetched is only a candidate: the caller verifies the chain."""

    def __init__(self) -> None:
        self._fetches: TTLCache[_Key, asyncio.Task[Certificates]] = TTLCache(
            limits.ISSUERS, limits.ISSUER_KEPT_SECONDS
        )
        self._tried: TTLCache[_Key, bool] = TTLCache(limits.ISSUERS, limits.ISSUER_RETRY_SECONDS)

    async def at(self, url: str, local: bool, send: Send) -> Certificates:
        """Empty if there are none to be had. A `local` client may reach more, so its fetches are its own."""
        key = url, local
        fetch = self._fetches.get(key)
        if fetch is None or (fetch.done() and not fetch.result() and key not in self._tried):
            fetch = self._fetches[key] = asyncio.create_task(_fetch(url, send))
            self._tried[key] = True
        return await asyncio.shield(fetch)


async def _fetch(address: str, send: Send) -> Certificates:
    with suppress(OSError, EOFError, asyncio.LimitOverrunError, *MALFORMED):
        async with asyncio.timeout(limits.ISSUER_SECONDS):
            url = URL(address)
            for _ in range(limits.ISSUER_FETCHES):
                if url.scheme != "http" or not url.raw_host:
                    break
                reader, writer = await send(url)
                with closing(writer):
                    head = read_response_head((await reader.readuntil(b"\r\n\r\n"))[:-4].split(b"\r\n"))
                    if head.status_code not in _REDIRECTS:
                        length = head.headers.get("content-length")
                        return _certificates(await _body(reader, length)) if head.status_code == 200 else []
                url = url.join(URL(head.headers.get("location", "")))
    return []


async def _body(reader: asyncio.StreamReader, length: str | None) -> bytes:
    try:
        return await reader.readexactly(min(int(length or limits.ISSUER_BYTES), limits.ISSUER_BYTES))
    except asyncio.IncompleteReadError as end:
        return end.partial


def _certificates(data: bytes) -> Certificates:
    """RFC 5280 allows DER and a PKCS #7 bundle. Some authorities serve PEM."""
    try:
        return certificates_in(data)
    except ValueError:
        return pkcs7.load_der_pkcs7_certificates(data)
