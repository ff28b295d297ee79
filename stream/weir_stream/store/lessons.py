"""From what a person says of a page to an entry of the label log. Nothing here touches Redis."""

import hashlib
import secrets
import time
import unicodedata
from collections.abc import Iterable

import msgspec

from weir_stream import limits
from weir_stream.address import canonical_host, page_key, storable
from weir_stream.errors import BadValue
from weir_stream.features.words import Words
from weir_stream.store.ledger import LATER_HARMS, Label, Ledger


class Lesson(msgspec.Struct, frozen=True):
    """A label that is not stored yet."""

    words: Words
    category: str
    url: str = ""
    """In full: its query tells pages apart, and is not stored."""
    site: str = ""
    was: str = ""
    page: str = ""
    """The page's key, where that is all that is left of its query."""

    @property
    def digest(self) -> str:
        return hashlib.blake2b(msgspec.msgpack.encode(self.words), digest_size=12).hexdigest()

    @property
    def key(self) -> str:
        """Tells its page from others: by the address or, with none, by the words."""
        return self.page or (page_key(self.url) if self.url else self.digest)


def category_name(text: str) -> str:
    """A category's name in its one spelling.

    >>> category_name("  Board   Games ")
    'board games'
    """
    name = " ".join(unicodedata.normalize("NFC", text).lower().split())
    if not name:
        raise BadValue("a category needs a name")
    if len(name) > limits.CATEGORY_NAME_CHARS:
        raise BadValue(
            f"a category's name has {limits.CATEGORY_NAME_CHARS} characters at most: {name[:30]!r}..."
        )
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise BadValue(f"a category's name cannot hold control characters: {name!r}")
    return name


def label_of(lesson: Lesson, source: str = "", batch: str = "", id: str = "") -> Label:
    return Label(
        id=id or secrets.token_hex(8),
        at=time.time(),
        category=category_name(lesson.category),
        page=lesson.key,
        digest=lesson.digest,
        url=storable(lesson.url),
        site=canonical_host(lesson.site),
        batch=batch,
        source=source,
        was=lesson.was,
        keeps_site=not lesson.site,
        harm=category_name(lesson.category) in LATER_HARMS,
    )


def same_label(ledger: Ledger, label: Label) -> Label | None:
    """The standing label that this one only repeats."""
    old = ledger.overrides.pages.get(label.page)
    if not old or (old.category, old.digest, old.site) != (label.category, label.digest, label.site):
        return None
    overruled = label.site and ledger.overrides.sites[label.site].category != label.category
    return None if overruled else old


def check_categories(ledger: Ledger, labels: Iterable[Label]) -> None:
    categories = {*ledger.overrides.categories, *(label.category for label in labels)}
    if len(categories) > limits.CATEGORIES:
        raise BadValue(
            f"labels can name {limits.CATEGORIES} categories at most, and this makes {len(categories)}"
        )
