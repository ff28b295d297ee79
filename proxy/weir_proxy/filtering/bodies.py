"""Ways to hold a response's body back until it has been looked at."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import msgspec

from weir_proxy.filtering import headers
from weir_proxy.filtering.headers import Fields, Index
from weir_proxy.notices.render import Notice
from weir_stream import limits
from weir_stream.page.decompress import Decompressor
from weir_stream.page.unreadable import Unreadable

type Rewrite = Callable[[bytes | None], bytes | Notice | None]
"""Given a decompressed body, or None if it could not be had whole: a new body, a block page, or None."""

# A body's start is sought in this many bytes at a time, or a page would be decompressed twice over.
_START_STEP = 512


class Release(msgspec.Struct, frozen=True):
    """Pass these bytes on. The first release has the headers."""

    data: bytes
    fields: Fields | None = None
    reframed: bool = False
    """The body is no longer of the length that the origin gave."""


class Stop(msgspec.Struct, frozen=True):
    """Show the notice instead, or cut the response if some of it has been passed on."""

    notice: Notice | None


class BodyFilter(ABC):
    """`feed` it the body as sent. `release` when it is `due`, when `patience` runs out, and at the end."""

    size = 0
    """Bytes held."""
    over = False
    """After the next release, the rest of the body passes without this filter."""

    @abstractmethod
    def feed(self, chunk: bytes) -> None: ...

    @abstractmethod
    def release(self, final: bool) -> Release | Stop: ...

    @property
    @abstractmethod
    def due(self) -> bool: ...

    @property
    def patience(self) -> float:
        """Seconds for which what is held may wait for more."""
        return limits.HOLD_SECONDS

    @property
    def is_long(self) -> bool:
        """It could release now, should memory be short."""
        return False

    @property
    def needs_whole(self) -> bool:
        """It was given a range (status 206) of something that can only be judged whole."""
        return False


def decoded(body: bytes, found: Index, limit: int) -> bytes | None:
    """A whole body without its Content-Encoding. None if that cannot be undone, or is over `limit`."""
    try:
        plain = Decompressor(headers.codings(found)).feed(body)
    except Unreadable:
        return None
    return plain if len(plain) <= limit else None


class WholeBody(BodyFilter):
    """Holds a body to its end, for `rewrite`. Unless that changes it, the origin's own bytes pass.

    The response is made uncacheable either way, or a browser could show it again under another policy.
    """

    def __init__(self, fields: Fields, found: Index, limit: int, rewrite: Rewrite) -> None:
        self._fields, self._limit, self._rewrite = headers.uncached(fields, found), limit, rewrite
        self._decompressor = Decompressor(headers.codings(found))
        self._sent: list[bytes] = []
        self._decoded: list[bytes] = []
        self._unreadable = False

    @property
    def due(self) -> bool:
        return self._unreadable or self.size > self._limit

    @property
    def patience(self) -> float:
        return limits.WHOLE_SECONDS

    def feed(self, chunk: bytes) -> None:
        self._sent.append(chunk)
        try:
            self._decoded.append(piece := self._decompressor.feed(chunk))
            self.size += max(len(piece), len(chunk))
        except Unreadable:
            self._unreadable = True

    def release(self, final: bool) -> Release | Stop:
        self.over = True
        changed = self._rewrite(b"".join(self._decoded) if final and not self.due else None)
        if isinstance(changed, Notice):
            return Stop(changed)
        if changed is None:
            return Release(b"".join(self._sent), self._fields)
        return Release(changed, headers.without(self._fields, headers.OF_THE_BYTES), reframed=True)


class FirstBytes(BodyFilter):
    """Has `check` look at the first `count` decompressed bytes, before `then` or the client gets any.

    If the origin stalls sooner, what has come is checked and passed on, and checked again with what follows.
    """

    def __init__(
        self,
        fields: Fields,
        found: Index,
        count: int,
        check: Callable[[bytes], Notice | None],
        then: BodyFilter | None = None,
    ) -> None:
        self._count, self._check, self._then = count, check, then or _Unread(fields)
        self._decompressor = Decompressor(headers.codings(found))
        self._start = b""
        self._checking = True
        self._begun = False
        self._notice: Notice | None = None

    @property
    def due(self) -> bool:
        undecided = self._checking and self.size < limits.STRETCH_BYTES
        return self._notice is not None or (self._then.due and not undecided)

    @property
    def patience(self) -> float:
        return self._then.patience

    @property
    def is_long(self) -> bool:
        return self._then.is_long

    @property
    def needs_whole(self) -> bool:
        return self._then.needs_whole

    def feed(self, chunk: bytes) -> None:
        if self._checking:
            self._gather(chunk)
            if not self._checking:
                self._notice = self._check(self._start)
        self._then.feed(chunk)
        self.size = self._then.size

    def _gather(self, chunk: bytes) -> None:
        for at in range(0, len(chunk), _START_STEP):
            try:
                piece = self._decompressor.feed(chunk[at : at + _START_STEP])
            except Unreadable:
                # A browser saves such a body as it was sent.
                self._start, self._checking = self._start or chunk[: self._count], False
                return
            self._start += piece[: self._count - len(self._start)]
            if len(self._start) == self._count:
                self._checking = False
                return

    def release(self, final: bool) -> Release | Stop:
        first, self._begun = not self._begun, True
        if notice := self._check(self._start) if self._checking else self._notice:
            return Stop(notice if first else None)
        outcome = self._then.release(final)
        self.size, self.over = 0, self._then.over and not self._checking
        return outcome


class _Unread(BodyFilter):
    over = True

    def __init__(self, fields: Fields) -> None:
        self._fields: Fields | None = fields
        self._sent: list[bytes] = []

    @property
    def due(self) -> bool:
        return True

    def feed(self, chunk: bytes) -> None:
        self._sent.append(chunk)
        self.size += len(chunk)

    def release(self, final: bool) -> Release:
        release = Release(b"".join(self._sent), self._fields)
        self._sent, self._fields, self.size = [], None, 0
        return release
