"""The entries of the label log, and which of them stand. Nothing here touches Redis."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec

from weir_stream.address import with_parents

# Weir once knew only two harms. A category that had one of these names then was the user's own.
LATER_HARMS = frozenset({"drugs", "weapons", "hate", "violence", "self-harm"})
# Ends the name of such a category in `Ledger.steps`, until it is renamed or removed. No typed name ends so.
OWN = " "


class Label(msgspec.Struct, frozen=True, kw_only=True, tag="label", omit_defaults=True, gc=False):
    """What a person said of a page. Its words are stored beside the log, under its id."""

    id: str
    at: float
    category: str
    page: str
    """The key of the page's address, or the digest of its words if it has none."""
    digest: str
    """Of the words."""
    url: str = ""
    site: str = ""
    """If set, the label also covers this domain and all below it."""
    batch: str = ""
    """The id of the import that it came with."""
    source: str = ""
    """Where it came from: an import's file name, or a word such as `hotkey`."""
    was: str = ""
    """The leading category before the label."""
    keeps_site: bool = False
    """Whether a site label that was given on the same page goes on covering its site."""
    harm: bool = False
    """Whether `category` is one of the `LATER_HARMS`, and not a user's category of that name."""

    @property
    def own(self) -> bool:
        return self.category in LATER_HARMS and not self.harm

    def erased(self) -> "Label":
        """What is kept once it is undone: nothing that names the page, or tests a guess at it."""
        return msgspec.structs.replace(self, page="", digest="", url="", site="")


class Undo(msgspec.Struct, frozen=True, tag="undo"):
    target: str
    """The id of a label or of an import."""
    at: float


class Rename(msgspec.Struct, frozen=True, tag="rename"):
    """Merges the two categories if `new` exists."""

    old: str
    new: str
    at: float
    harm: bool = False
    """Whether `old` is one of the `LATER_HARMS`, and not a user's category of that name."""


class Remove(msgspec.Struct, frozen=True, tag="remove"):
    category: str
    at: float
    harm: bool = False
    """As in `Rename`."""


Step = Label | Rename | Remove
Entry = Step | Undo


def ends_later_harm(step: Rename | Remove) -> bool:
    """Whether it takes away a name that is now a harm's."""
    return old_and_new(step)[0] in LATER_HARMS


def old_and_new(step: Rename | Remove) -> tuple[str, str]:
    """A category that is removed has the empty name."""
    return (step.old, step.new) if isinstance(step, Rename) else (step.category, "")


def _apart_from_harms(newest_first: Iterable[Step]) -> Iterator[Step]:
    """A user who once renamed or removed their own `drugs` did not mean to rename or remove the harm."""
    own: set[str] = set()
    for step in newest_first:
        if not isinstance(step, Label) and ends_later_harm(step) and not step.harm:
            own.add(old_and_new(step)[0])
        fields = ("old", "new") if isinstance(step, Rename) else ("category",)
        marked = {field: name + OWN for field in fields if (name := getattr(step, field)) in own}
        yield msgspec.structs.replace(step, **marked) if marked else step


class Overrides:
    """The labels that settle a page's or a site's category, under the category's present name."""

    def __init__(self) -> None:
        self.pages: dict[str, Label] = {}
        self.sites: dict[str, Label] = {}
        self.categories = Counter[str]()
        """How many of `pages` each category has."""

    def __bool__(self) -> bool:
        return bool(self.pages or self.sites)

    def add(self, label: Label, *, site_only: bool = False) -> None:
        if not site_only:
            self.pages[label.page] = label
            self.categories[label.category] += 1
        if label.site:
            self.sites[label.site] = label

    def for_site(self, host: str) -> Label | None:
        if not self.sites:
            return None
        return next((self.sites[name] for name in with_parents(host) if name in self.sites), None)


class Ledger:
    """A fold of the log.

    A label stands unless it is undone, a later one for its page is not undone, or its category is removed.
    A later label for the page alone takes only the page from a site label, which goes on covering the rest.
    """

    def __init__(self) -> None:
        self.labels: dict[str, Label] = {}
        """All of them, oldest first, whether they stand or not. Those that are undone are `erased`."""
        self.undone: set[str] = set()
        self.steps: list[Step] = []
        """What the models learn, in order."""
        self.chain: list[bytes] = [b""]
        """`chain[n]` is a digest of the first n steps. Equal digests mean equal models."""
        self.outline: list[Step] = []
        """Of the steps, each change of categories, and each category's first label between two changes."""
        self.overrides = Overrides()
        self._written: list[Step] = []
        self._labelled_since_change: set[str] = set()

    def is_undone(self, label: Label) -> bool:
        return label.id in self.undone or label.batch in self.undone

    def stands(self, label: Label) -> bool:
        return self.standing(label) is not None

    def standing(self, label: Label) -> Label | None:
        """The label under its category's present name, if it settles its page or its site."""
        overriding = self.overrides.pages.get(label.page), self.overrides.sites.get(label.site)
        return next((each for each in overriding if each and each.id == label.id), None)

    def extend(self, entries: Iterable[Entry]) -> None:
        appended = True
        for entry in entries:
            if isinstance(entry, Undo):
                self.undone.add(entry.target)
                appended = False
                continue
            self._written.append(entry)
            if isinstance(entry, Label):
                self.labels[entry.id] = entry
                if appended and entry.page not in self.overrides.pages:
                    self._step(entry)
                    self.overrides.add(entry)
                    continue
            appended = False
        if not appended:
            self._refold()

    def _step(self, step: Step) -> None:
        taught = (step.digest, step.category, step.url, step.own) if isinstance(step, Label) else step
        self.steps.append(step)
        self.chain.append(
            hashlib.blake2b(self.chain[-1] + msgspec.msgpack.encode(taught), digest_size=12).digest()
        )
        self._add_to_outline(step)

    def _add_to_outline(self, step: Step) -> None:
        if not isinstance(step, Label):
            self._labelled_since_change.clear()
            self.outline.append(step)
        elif step.category not in self._labelled_since_change:
            self._labelled_since_change.add(step.category)
            self.outline.append(step)

    def _refold(self) -> None:
        # Walking backwards, we know each category's fate and each page's last word when we meet a label.
        fate: dict[str, str | None] = {}
        pages: set[str] = set()
        sites_ended: set[str] = set()
        steps: list[Step] = []
        standing: list[tuple[Label, bool]] = []
        for step in reversed(self._written):
            if isinstance(step, Rename):
                fate[step.old] = fate.get(step.new, step.new)
            elif isinstance(step, Remove):
                fate[step.category] = None
            elif self.is_undone(step):
                if self.labels[step.id].page:
                    self.labels[step.id] = step.erased()
                continue
            else:
                replaced = step.page in pages
                covers_site = step.site and step.page not in sites_ended
                pages.add(step.page)
                if not step.keeps_site:
                    sites_ended.add(step.page)
                now = fate.get(step.category, step.category)
                if now is None or (replaced and not covers_site):
                    continue
                named = step if now == step.category else msgspec.structs.replace(step, category=now)
                standing.append((named, replaced))
                if replaced:
                    continue
            steps.append(step)
        steps = list(_apart_from_harms(steps))[::-1]
        same = next(
            (n for n, pair in enumerate(zip(self.steps, steps, strict=False)) if pair[0] is not pair[1]),
            len(steps),
        )
        same = min(same, len(self.steps))
        del self.steps[same:], self.chain[same + 1 :]
        self.outline, self._labelled_since_change = [], set()
        for step in self.steps:
            self._add_to_outline(step)
        for step in steps[same:]:
            self._step(step)
        overrides = Overrides()
        for label, replaced in reversed(standing):
            overrides.add(label, site_only=replaced)
        self.overrides = overrides
