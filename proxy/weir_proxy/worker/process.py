"""One process of the proxy."""

import asyncio
import gc
import socket
from collections.abc import Sequence
from contextlib import AsyncExitStack

from weir_proxy.addons.certificates import Certificates
from weir_proxy.addons.setup import open_addons
from weir_proxy.addons.spare_tunnels import SpareTunnels
from weir_proxy.filtering.filter import ContentFilter
from weir_proxy.icap.server import IcapServer
from weir_proxy.mitm_patches import master
from weir_proxy.net.authority import Authority, origin_trust
from weir_proxy.net.egress import Egress
from weir_proxy.net.leaves import Leaves
from weir_proxy.settings import Settings
from weir_proxy.worker.liveness import present
from weir_stream import limits
from weir_stream.store.store import Store


async def serve(
    settings: Settings, store: Store, slot: int, listeners: Sequence[socket.socket], stop: asyncio.Event
) -> None:
    """`listeners` are those of `settings.listeners`, and then the one for ICAP if that is on."""

    async def until_stopped() -> None:
        # What is loaded by now stays for good, so the collector need never look at it again.
        gc.freeze()
        gc.set_threshold(*limits.COLLECT_THRESHOLDS)
        async with AsyncExitStack() as stack:
            if settings.icap:
                icap = IcapServer(content_filter, egress, addons.connections.quotas)
                await stack.enter_async_context(icap.serving(listeners[-1]))
            stack.enter_context(present(settings.data_dir, slot))
            await stop.wait()

    content_filter, egress = ContentFilter(settings, store), Egress(settings)
    with open_addons(content_filter, egress, store, str(slot)) as addons:
        await master.run(
            [*addons, SpareTunnels(), Certificates(Leaves(Authority(settings.data_dir)))],
            [(mode, listener) for (mode, _), listener in zip(settings.listeners, listeners, strict=False)],
            trusted=origin_trust(settings),
            make_room=addons.connections.quotas.make_room,
            serve=until_stopped,
        )
