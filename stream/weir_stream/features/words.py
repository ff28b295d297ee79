"""The words of a page: all of it that may reach the disk."""

from collections import Counter
from urllib.parse import unquote

import msgspec

from weir_stream.address import host_of, storable
from weir_stream.features.letters import BREAK, BREAK_MARK, letters_of, text_of
from weir_stream.page.page import Page

FIELDS = ("title", "headings", "body", "links", "meta", "images", "address")
# A longer run of letters is a key or a token, which may be secret.
WORD_LETTERS = 32


class Words(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """How often each word occurs in each field, in alphabetical order, so that no sentence survives.

    They owe nothing to the starter or the settings, so labels replay after either has changed.
    """

    version: int = 1
    title: dict[str, int] = {}
    headings: dict[str, int] = {}
    body: dict[str, int] = {}
    links: dict[str, int] = {}
    meta: dict[str, int] = {}
    images: dict[str, int] = {}
    address: dict[str, int] = {}
    host: str = ""
    rated_adult: bool = False


def texts_of(page: Page) -> list[str]:
    """The text of each of `FIELDS`."""
    address = unquote(storable(page.url).rpartition("://")[2])
    texts = (page.title, page.headings, page.body, page.links, page.meta, page.images, address)
    return [text.replace(BREAK, " ") for text in texts]


def words_of(page: Page) -> Words:
    """
    >>> words = words_of(Page(url="https://example.com/pay?card=secret", body="Pay 4111, then pay again."))
    >>> words.body, words.address
    ({'again': 1, 'pay': 2, 'then': 1}, {'com': 1, 'example': 1, 'pay': 1})
    """
    folded = text_of(letters_of(BREAK.join(texts_of(page))))
    title, headings, body, links, meta, images, address = map(_counts, folded.split(chr(BREAK_MARK)))
    return Words(
        title=title,
        headings=headings,
        body=body,
        links=links,
        meta=meta,
        images=images,
        address=address,
        host=host_of(page.url),
        rated_adult=page.rated_adult,
    )


def _counts(folded: str) -> dict[str, int]:
    if not (words := folded.split()):
        return {}
    counts = Counter(words)
    return {word: counts[word] for word in sorted(counts) if len(word) <= WORD_LETTERS}
