"""What has become of each category's name.

The label log records every rename, merge and removal. Whatever was written earlier, or ships with Weir,
keeps the name that it had then, and is read through this history.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from weir_proxy.policy.categories import recategorised
from weir_proxy.policy.model import DEFAULT, Policy, Profile
from weir_proxy.worker.rpc import worker_states
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.starter.files import load_starter
from weir_stream.store.ledger import OWN, Label, Step, old_and_new
from weir_stream.store.store import Store
from weir_stream.verdict import HARMS


class CategoryHistory:
    def __init__(self, steps: Iterable[Step], loaded: Callable[[], list[str]] = list) -> None:
        """`loaded` asks for the categories that running models have."""
        self._loaded = loaded
        self.changes: list[tuple[float, str, str]] = []
        """When each came, and the old and the new name."""
        # The categories that labels name before the first change, and after each one.
        self._labelled: list[set[str]] = [set()]
        for step in steps:
            if isinstance(step, Label):
                self._labelled[-1].add(step.category)
            else:
                self.changes.append((step.at, *old_and_new(step)))
                self._labelled.append(set())
        alive = self._names_from(old for _, old, _ in self.changes)
        gone = ((at, old) for at, old, _ in self.changes if old not in alive and not old.endswith(OWN))
        self.retired = {old: self.now(old, at) for at, old in gone}
        """The names that no category has any more, each with the present name of the one that had it."""

    @classmethod
    def read(cls, store: Store) -> "CategoryHistory":
        def loaded() -> list[str]:
            return next((state.categories for state in worker_states(store).values() if state.categories), [])

        with store.log.current() as ledger:
            return cls(ledger.outline, loaded)

    def _names_from(self, starter: Iterable[str]) -> set[str]:
        names = {*starter, *self._labelled[0]}
        for (_, old, new), labelled in zip(self.changes, self._labelled[1:], strict=True):
            names = {new if name == old else name for name in names} | labelled
        return names - {""}

    @cached_property
    def names(self) -> set[str]:
        """The models' categories. Workers may have another starter, or may be behind with the labels."""
        if loaded := self._loaded():
            return {*loaded, *self._names_from([])} - {*self.retired}
        return self._names_from([*HARMS, *load_starter(ModelSettings()).card.categories])

    @property
    def harms(self) -> list[str]:
        """Those of the categories that are harms, in the order in which Weir ships them."""
        return [name for name in dict.fromkeys(map(self.now, HARMS)) if name in self.names]

    def _since(self, at: float) -> Iterator[tuple[str, str]]:
        """The changes from then on. What ships with Weir has time 0, and never means a user's category."""
        for when, old, new in self.changes:
            if when >= at and (at or not old.endswith(OWN)):
                yield old.removesuffix(OWN), new.removesuffix(OWN)

    def now(self, name: str, at: float = 0.0) -> str:
        """The present name of what was called `name` at that time. Empty if it has been removed."""
        for old, new in self._since(at):
            if old == name:
                name = new
        return name

    def origins(self, name: str) -> list[str]:
        """The first names of the categories that are now `name`."""
        return sorted(old for old in {name, *(old for _, old, _ in self.changes)} if self.now(old) == name)

    def since(self, policy: Policy, at: float) -> Policy:
        """The policy as it would be now, had it been in force since that time."""
        for old, new in self._since(at):
            policy = recategorised(policy, old, new)
        return policy

    def adapted(self, preset: Profile, policy: Policy) -> Profile:
        """The preset as it would be now, had it been in the policy from the first day."""
        return self.since(replace(policy, profiles={DEFAULT: preset}), 0.0).profiles[DEFAULT]
