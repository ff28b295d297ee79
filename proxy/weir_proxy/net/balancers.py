"""Who the client is, when another machine has taken its connection: a balancer, or a Squid."""

import asyncio
import socket
from collections.abc import Iterable
from ipaddress import ip_network

from proxyprotocol import ProxyProtocolChecksumError, ProxyProtocolSyntaxError
from proxyprotocol.detect import ProxyProtocolDetect
from proxyprotocol.reader import ProxyProtocolReader

from weir_proxy.policy.client import plain_address
from weir_stream import limits

FORWARDED_FOR = b"x-forwarded-for"
# A client whose address was not stated. It gets the profile of a new device, and is not this machine.
UNKNOWN = "0.0.0.0"
# The longest header of the PROXY protocol's version 1.
LINE_BYTES = 107

_PROXY_PROTOCOL = ProxyProtocolReader(ProxyProtocolDetect())


class Addresses:
    """Addresses and networks from a setting."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._networks = [ip_network(entry, strict=False) for entry in entries]
        if any(network.version == 6 and network.is_loopback for network in self._networks):
            self._networks.append(ip_network(plain_address("::1")))

    def __contains__(self, address: str) -> bool:
        return any(plain_address(address) in network for network in self._networks)

    @property
    def only_loopback(self) -> bool:
        return all(network.is_loopback for network in self._networks)

    def wide(self) -> str:
        """The first network that is large enough to hold more than proxies, if any is."""
        return next(
            (str(each) for each in self._networks if each.num_addresses > 16 and not each.is_loopback), ""
        )


def stated_client(peer: str, stated: str) -> str:
    """The address that `peer` gives for its client. Another machine's loopback is that machine.

    >>> [stated_client("10.0.0.2", text) for text in (" 10.1.1.7", "[fd00::7]:443", "::1", "unknown")]
    ['10.1.1.7', 'fd00::7', '10.0.0.2', '0.0.0.0']
    """
    stated = stated.strip()
    if stated.count(":") == 1 or "]:" in stated:
        stated = stated.rpartition(":")[0]
    try:
        address = plain_address(stated.strip("[]"))
    except ValueError:
        return UNKNOWN
    return peer if address.is_loopback and not plain_address(peer).is_loopback else str(address)


def forwarded_for(peer: str, header: str, balancers: Addresses) -> str:
    """Each balancer appends to the header. What stands before the last stranger is that stranger's word.

    >>> forwarded_for("10.0.0.2", "10.9.9.9, 10.1.1.7, 10.0.0.3", Addresses(["10.0.0.0/29"]))
    '10.1.1.7'
    """
    for stated in reversed(header.split(",")):
        if (peer := stated_client(peer, stated)) not in balancers:
            break
    return peer


async def proxied_for(peer: str, connection: socket.socket) -> str | None:
    """Takes the PROXY protocol's header, of version 1 or 2, off a connection. None if there is none."""
    try:
        async with asyncio.timeout(limits.PROXY_HEADER_SECONDS):
            source = (await _PROXY_PROTOCOL.read(_Header(connection))).peername
    except (ProxyProtocolSyntaxError, ProxyProtocolChecksumError, ValueError, EOFError, OSError):
        return None
    return stated_client(peer, source[0]) if isinstance(source, tuple) else UNKNOWN


class _Header:
    """Reads no byte beyond those asked for, since the rest are the proxy's."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    async def readexactly(self, n: int) -> bytes:
        data = b""
        while len(data) < n:
            if not (more := await asyncio.get_running_loop().sock_recv(self._connection, n - len(data))):
                raise EOFError
            data += more
        return data

    async def readline(self) -> bytes:
        line = b""
        while not line.endswith(b"\n") and len(line) < LINE_BYTES:
            line += await self.readexactly(1)
        # The library would ask for the rest of the line for ever.
        if not line.endswith(b"\r\n"):
            raise EOFError
        return line
