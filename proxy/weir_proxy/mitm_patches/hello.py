"""Takes from a ClientHello only what a worker's addons ask for. It is here for speed.

mitmproxy's parser makes an object of every cipher suite and extension, so it is given a hello with fewer.
"""

from mitmproxy import tls
from mitmproxy.proxy.layers import tls as layers

# RFC 8446, section 4.1.2: the version and the random bytes, and then three lists with their lengths in front.
_FIXED_BYTES, _LENGTH_BYTES = 34, (1, 2, 1)
# server_name (RFC 6066), and application_layer_protocol_negotiation (RFC 7301).
_WANTED = (b"\x00\x00", b"\x00\x10")


def shortened(hello: bytes) -> bytes:
    """With its lists empty, and only the wanted extensions. It is left whole if its lengths do not add up."""
    at, kept = _FIXED_BYTES, b""
    for size in _LENGTH_BYTES:
        at += size + int.from_bytes(hello[at : at + size])
    at += 2
    if at + int.from_bytes(hello[at - 2 : at]) != len(hello):
        return hello
    while at < len(hello):
        end = at + 4 + int.from_bytes(hello[at + 2 : at + 4])
        if hello.startswith(_WANTED, at):
            kept += hello[at:end]
        at = end
    if at != len(hello):
        return hello
    return hello[:_FIXED_BYTES] + bytes(sum(_LENGTH_BYTES)) + len(kept).to_bytes(2) + kept


def install() -> None:
    vars(layers)["ClientHello"] = lambda hello, dtls=False: tls.ClientHello(shortened(hello))
