"""The models after a given number of steps, so that a start or an undo need not replay them all."""

import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from weir_stream.store import codec, keys
from weir_stream.store.link import Link

# A start replays fewer steps than NEAR, and the undo of a recent label fewer than twice as many.
NEAR = 256
FAR = 2048
# A replay of this many steps takes a second or two, so a start or a new label waits for it.
SHORT_REPLAY = 3 * NEAR
# Those of settings or a release that nobody runs any more go by themselves.
UNUSED_SECONDS = 60 * 86400


def marks(steps: int) -> set[int]:
    """The step counts that are worth a snapshot.

    >>> sorted(marks(5000)), sorted(marks(300))
    ([4096, 4608, 4864], [256])
    """
    last = steps - steps % NEAR
    return {mark for mark in (last, last - NEAR, (last - 2 * NEAR) // FAR * FAR) if mark > 0}


def name(count: int, chain: Sequence[bytes]) -> str:
    return f"{count}:{chain[count].hex()}"


def _fitting(names: Iterable[str], chain: Sequence[bytes]) -> dict[str, int]:
    """Those that are of a start of `chain`, each with its step count."""
    counts = {each: int(each.partition(":")[0]) for each in names}
    return {each: n for each, n in counts.items() if n < len(chain) and each == name(n, chain)}


def drop_outdated(link: Link, chain: Sequence[bytes]) -> None:
    """Under any fingerprint, since a snapshot holds the addresses of the labels that it has learned."""
    with link() as client:
        for key in client.scan_iter(keys.snapshots("*"), count=1000):
            names = {each.decode() for each in client.hkeys(key)}
            if outdated := names.difference(_fitting(names, chain)):
                client.hdel(key, *outdated)


class Snapshots:
    """A snapshot is named by the digest of its steps, so one that an undo has outdated is never used."""

    def __init__(self, link: Link, fingerprint: str) -> None:
        self._link = link
        self._key = keys.snapshots(fingerprint)

    def counts(self, chain: Sequence[bytes]) -> list[int]:
        """The step counts at which `chain` has a snapshot, the highest first."""
        return sorted(_fitting(self._names(), chain).values(), reverse=True)

    def usable(self, chain: Sequence[bytes]) -> Iterator[tuple[int, bytes]]:
        """Each whole snapshot of a start of `chain`, with its step count, the longest first."""
        for count in self.counts(chain):
            with self._link() as client:
                data = client.hget(self._key, name(count, chain))
                if data and zlib.crc32(data[:-4]).to_bytes(4) == data[-4:]:
                    yield count, codec.decode(data[:-4], bytes)
                else:
                    client.hdel(self._key, name(count, chain))

    def keep(self, wanted: Collection[str], new: Mapping[str, bytes]) -> None:
        """Stores those of `new` that are wanted and missing, and deletes those that are not wanted."""
        stored = self._names()
        with self._link() as client:
            if unwanted := stored.difference(wanted):
                client.hdel(self._key, *unwanted)
            for each in (new.keys() & wanted) - stored:
                data = codec.encode(new[each])
                client.hsetnx(self._key, each, data + zlib.crc32(data).to_bytes(4))
            client.expire(self._key, UNUSED_SECONDS)

    def _names(self) -> set[str]:
        with self._link() as client:
            return {each.decode() for each in client.hkeys(self._key)}
