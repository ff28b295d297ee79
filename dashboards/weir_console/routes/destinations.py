"""Where alerts and digests are sent."""

import asyncio
from collections import Counter
from typing import Annotated

import msgspec
from msgspec import Meta

from weir_console.console import Console
from weir_console.messages.outbox import Attempt, Destination, Topic
from weir_console.web.routing import Call, Form, Routes

Topics = Annotated[tuple[Topic, ...], Meta(min_length=1, max_length=3)]

routes = Routes()

# A worker may put an urgent alert into the outbox at any moment.
LONGEST_PAUSE_SECONDS = 2


class NewDestination(Form, frozen=True):
    url: Annotated[str, Meta(max_length=2000)]
    """In Apprise's form. It is never given back."""
    topics: Topics = ("urgent", "alerts")
    """`urgent` is for urgent alerts, and `alerts` for the others."""
    words: bool = False
    """Whether an alert's message also has the words of the search."""


class DestinationChange(Form, frozen=True):
    topics: Topics | None = None
    words: bool | None = None


class ShownDestination(msgspec.Struct):
    id: str
    service: str
    address: str
    """Without its secrets."""
    topics: tuple[Topic, ...]
    words: bool
    waiting: int
    """Messages that it has not taken yet."""
    tried: float
    error: str
    """Of the latest attempt."""


class Destinations(msgspec.Struct):
    destinations: list[ShownDestination]


async def background_task(console: Console) -> None:
    async def drain(id: str) -> None:
        while await asyncio.to_thread(console.outbox.send_next, id):
            pass

    await asyncio.gather(*map(drain, await asyncio.to_thread(console.outbox.due)))


@routes.get("/api/v1/destinations")
def listed(call: Call) -> Destinations:
    """Lists where messages are sent, and how that last went."""
    outbox, shown = call.console.outbox, []
    attempts, waiting = (
        outbox.attempts.all(),
        Counter(each.destination for each in outbox.messages.all().values()),
    )
    for id, each in sorted(outbox.destinations.all().items(), key=lambda item: item[1].shown):
        last = attempts.get(id, Attempt())
        shown.append(
            ShownDestination(
                id, each.service, each.shown, each.topics, each.words, waiting[id], last.at, last.error
            )
        )
    return Destinations(shown)


def _audit(call: Call, *old_and_new: Destination | None) -> None:
    """Without the address, since even the part that is shown may hold a secret path."""
    old, new = (
        one and {"service": one.service, "topics": one.topics, "words": one.words} for one in old_and_new
    )
    call.audit.changed("destination", old, new)


@routes.post("/api/v1/destinations")
def add(call: Call, body: NewDestination) -> ShownDestination:
    """Adds an e-mail address or a chat to send messages to."""
    id = call.console.outbox.add_destination(body.url.strip(), body.topics, body.words)
    call.audit.note(id=id)
    _audit(call, None, call.console.outbox.destination(id))
    return next(each for each in listed(call).destinations if each.id == id)


@routes.patch("/api/v1/destinations/{id}")
def change(call: Call, id: str, body: DestinationChange) -> None:
    """Changes what a destination gets."""
    outbox = call.console.outbox
    stated = {key: value for key, value in msgspec.structs.asdict(body).items() if value is not None}
    old = outbox.destination(id)
    outbox.destinations.put(id, new := msgspec.structs.replace(old, **stated))
    _audit(call, old, new)


@routes.delete("/api/v1/destinations/{id}")
def remove(call: Call, id: str) -> None:
    """Removes a destination, with the messages that wait for it."""
    old = call.console.outbox.destination(id)
    call.console.outbox.remove_destination(id)
    _audit(call, old, None)


@routes.post("/api/v1/destinations/{id}/test")
def send_test(call: Call, id: str) -> None:
    """Sends a test message to a destination."""
    call.console.outbox.test(id)
