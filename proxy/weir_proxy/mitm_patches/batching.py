"""Sends what one read gave rise to in one piece to each connection. It is here for speed.

mitmproxy would encrypt each head and each piece of a body by itself.
"""

from mitmproxy.connection import Connection
from mitmproxy.proxy import commands, layer


def joined_sends(given: layer.CommandGenerator[None]) -> layer.CommandGenerator[None]:
    """With all that goes to a connection as one command, at the end or before a connection is closed."""
    waiting: dict[Connection, list[bytes]] = {}
    for command in given:
        if type(command) is commands.SendData:
            waiting.setdefault(command.connection, []).append(command.data)
            continue
        if isinstance(command, commands.ConnectionCommand) and (
            data := waiting.pop(command.connection, None)
        ):
            yield commands.SendData(command.connection, b"".join(data))
        yield command
    for connection, data in waiting.items():
        yield commands.SendData(connection, b"".join(data))
