"""Adding, renaming, merging and removing categories."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import asdict

from weir_console.labelling.new_label import lesson_of, teach
from weir_console.labelling.page_lookup import Which, find
from weir_console.web.routing import Access, Call, Form, Routes
from weir_proxy.policy.categories import losses, recategorised
from weir_proxy.policy.check import checked_category
from weir_proxy.policy.model import Action
from weir_proxy.policy_store.category_editor import CategoryEditor
from weir_proxy.policy_store.category_history import CategoryHistory
from weir_proxy.policy_store.editor import Change
from weir_proxy.policy_store.label_editor import LabelEditor, Taught
from weir_stream import limits
from weir_stream.errors import Conflict, NotFound, WeirError
from weir_stream.features.words import words_of
from weir_stream.page.fields import page_of
from weir_stream.starter.host_model import load_host_model
from weir_stream.store.labels import Lesson, category_name

routes = Routes()


class NewCategory(Form, frozen=True, kw_only=True):
    name: str
    words: str = ""
    """That describe it."""
    pages: Annotated[list[str], Meta(max_length=limits.EXAMPLE_PAGES)] = []  # noqa: RUF012
    """The addresses of examples."""


class Renaming(Form, frozen=True):
    name: str
    to: str
    merge: bool | None = None
    """Whether `to` is meant to exist. A merge cannot be taken back, so a console says which it means."""


class Removal(Form, frozen=True):
    name: str


class Category(msgspec.Struct):
    name: str
    labels: int
    actions: dict[str, Action]
    """Of the profiles that limit it."""
    removal: list[str]
    """What would go with it."""
    harm: bool
    """Whether it is scored apart from a page's topic, and in searches and feeds."""
    by_host_name: bool
    """Whether Weir can tell it from a site's name alone."""


class Categories(msgspec.Struct):
    categories: list[Category]


class AddedCategory(Taught, frozen=True, kw_only=True, omit_defaults=False):
    name: str
    existed: bool


class Renamed(Change, frozen=True, kw_only=True):
    name: str


def _names(call: Call) -> list[str]:
    return sorted(CategoryHistory.read(call.store).names)


def _existing(call: Call, text: str) -> str:
    if (name := category_name(text)) not in _names(call):
        raise NotFound(f"there is no category {name!r}")
    return name


@routes.get("/api/v1/categories", Access.STAFF)
def categories(call: Call) -> Categories:
    """Lists the categories."""
    with call.store.log.current() as ledger:
        counts = ledger.overrides.categories.copy()
    policy = call.live_policy.compiled.policy

    history = CategoryHistory.read(call.store)
    harms = history.harms
    by_host_name = {history.now(harm) for harm in load_host_model(call.console.settings.models).card.harms}

    def described(name: str) -> Category:
        actions = {profile: each.actions.get(name, "allow") for profile, each in policy.profiles.items()}
        limited: dict[str, Action] = {
            profile: action for profile, action in actions.items() if action != "allow"
        }
        removal = list(losses(policy, recategorised(policy, name, None)))
        return Category(name, counts[name], limited, removal, name in harms, name in by_host_name)

    return Categories([described(name) for name in sorted(history.names)])


def _described(name: str, text: str) -> Lesson:
    """A description is learned as a page would be that says the same in its title, summary and body."""
    if not words_of(page_of(url="", body=text)).body:
        raise WeirError("describe the category in words")
    text = f"{name} {text}"
    return Lesson(words_of(page_of(url="", title=text, headings=text, meta=text, body=text)), name)


@routes.post("/api/v1/categories")
def add(call: Call, body: NewCategory) -> AddedCategory:
    """Adds a category, or examples to one that exists.

    If a page cannot be had, nothing is stored.
    """
    name = checked_category(body.name)
    call.audit.note(category=name)
    answer = partial(AddedCategory, name=name, existed=name in _names(call))
    described = [_described(name, body.words)] if body.words.strip() else []
    if not body.pages:
        if not described:
            raise WeirError("a category needs a few words that describe it, or a page")
        return answer(**asdict(teach(call, described[0], "description")))

    def example(url: str) -> Lesson:
        address = url.strip() if "://" in url else f"https://{url.strip()}"
        return lesson_of(find(call, Which(url=address, fetch=True)), name)

    call.console.labelling.take()
    with ThreadPoolExecutor(8) as pool:
        lessons = [*described, *pool.map(example, body.pages)]
    taught = LabelEditor(call.store).import_labels(lessons, f"examples of {name}")
    return answer(**asdict(taught if isinstance(taught, Taught) else Taught(taught.batch)))


# A name may be anything, such as "..", so it travels in the body and not in the path.


@routes.post("/api/v1/categories/rename")
def rename(call: Call, body: Renaming) -> Renamed:
    """Renames a category, or merges it into `to` if that exists."""
    old, new = _existing(call, body.name), checked_category(body.to)
    call.audit.note(category=old)
    if body.merge:
        _existing(call, new)
    elif body.merge is False and old != new and new in _names(call):
        raise Conflict("that category exists. To join the two, choose Merge")
    change = CategoryEditor(call.store).rename_category(old, new) if old != new else Change()
    return Renamed(name=new, **asdict(change))


@routes.post("/api/v1/categories/remove")
def remove(call: Call, body: Removal) -> Change:
    """Removes a category, with its labels and what the policy says of it."""
    call.audit.note(category=body.name)
    return CategoryEditor(call.store).remove_category(_existing(call, body.name))
