"""A process's live view of the policy: the stored state, the clock, the neighbour table and the minutes."""

import hashlib
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from functools import lru_cache

from weir_proxy.net.arp import ArpTable
from weir_proxy.policy.client import THIS_COMPUTER, Client, plain_address
from weir_proxy.policy.compiled import CACHED, CompiledPolicy
from weir_proxy.policy.decide import Facts, counted, decide
from weir_proxy.policy.decision import Decision
from weir_proxy.policy.domains import DomainSet
from weir_proxy.policy.loosening import settled
from weir_proxy.policy.mirrors import originals
from weir_proxy.policy.model import Profile
from weir_proxy.policy.passwords import verify_password
from weir_proxy.policy.people import NOBODY, People, SignedIn, SignIns
from weir_proxy.policy.safe_search import safe_host
from weir_proxy.policy.searches import decide_search
from weir_proxy.policy.state import DOCUMENT, LISTS, State
from weir_proxy.policy.support import is_support
from weir_proxy.policy.text import name_among
from weir_proxy.policy_store.directory import DirectoryStore
from weir_proxy.policy_store.known_sites import KnownSites
from weir_proxy.policy_store.last_seen import DEVICES, FAILURES, LastSeenLog
from weir_proxy.policy_store.minutes import Minutes
from weir_stream.address import canonical_host
from weir_stream.store.activity import RETENTION, Retention
from weir_stream.store.store import Store
from weir_stream.verdict import Verdict


@lru_cache(CACHED)
def _spelt(address: str) -> str:
    return str(plain_address(address))


class LivePolicy:
    """Only `follow`, `refresh`, `tick` and `authenticate` may wait. The rest is for the event loop."""

    def __init__(
        self,
        store: Store,
        clock: Callable[[], float] = time.time,
        labelled: Callable[[str], str] = lambda host: "",
        harms_of_host: Callable[[str], Mapping[str, float]] = lambda host: {},
    ) -> None:
        """`labelled` gives the category that labels give a site, and `harms_of_host` judges its name."""
        self._store, self._clock = store, clock
        self._labelled, self._harms_of_host = labelled, harms_of_host
        self.compiled = CompiledPolicy(State())
        self._lists: dict[str, DomainSet] = {}
        self._people, self._roster_digest, self._sign_ins = NOBODY, "", SignIns()
        self._minutes = Minutes(store)
        self._sites = KnownSites(store)
        self._arp = ArpTable()
        self._devices, self._failures = LastSeenLog(store, DEVICES), LastSeenLog(store, FAILURES)
        self.retention = Retention()
        self._documents: dict[bytes, bytes] | None = None
        self._background = threading.RLock()
        self.used = threading.Event()
        """Set by each decision, for the thread that calls `tick`."""
        self._secret = secrets.token_bytes(32)
        self._verified: dict[str, bytes] = {}

    def follow(self) -> bool:
        """Refreshes if anything has been stored since it last did, and says so."""
        with self._background:
            if (documents := self._store.documents()) == self._documents:
                return False
            self.refresh()
            self._documents = documents
            return True

    def refresh(self) -> None:
        """Builds the stored policy whole, then swaps it in."""
        with self._background:
            stored = self._store.document(DOCUMENT, State)
            self.retention = self._store.document(RETENTION, Retention)
            held, table = self.compiled.state.copies, self._store.table(LISTS, bytes)
            lists = {}
            for name, copy in stored.copies.items():
                if name in self._lists and name in held and held[name].digest == copy.digest:
                    lists[name] = self._lists[name]
                elif copy.digest and (data := table.get(name)):
                    lists[name] = DomainSet(data)
            directory = DirectoryStore(self._store)
            state = directory.state()
            if state.digest != self._roster_digest:
                self._people, self._roster_digest = People(directory.roster()), state.digest
            self._apply(stored, lists)
            self._sign_ins = SignIns(state.signed_in)
            self._exchange()

    def tick(self) -> None:
        """Call it soon after traffic, and every few seconds without. It writes only after traffic."""
        with self._background:
            now = self._clock()
            self._arp.refresh()
            if any(change.due <= now for change in self.compiled.state.waiting):
                self._apply(self.compiled.state, self._lists)
            self._exchange()
            self._devices.flush(now)
            self._failures.flush(now)

    def _apply(self, stored: State, lists: dict[str, DomainSet]) -> None:
        state = settled(stored, self._clock())
        self._lists = {name: domains for name, domains in lists.items() if name in state.copies}
        self.compiled = CompiledPolicy(state, self._lists, self._people)

    def _exchange(self) -> None:
        if any(profile.allowances for profile in self.compiled.policy.profiles.values()):
            self._minutes.exchange(self.compiled.moment(self._clock()))
        self._sites.exchange()

    def _mac(self, address: str) -> str:
        return "" if address == THIS_COMPUTER else self._arp.mac_of(address)

    def identify(
        self, address: str, user: str = "", transparent: bool = False, groups: tuple[str, ...] = ()
    ) -> Client:
        address = _spelt(address)
        if not user and self.compiled.policy.directory.servers and (signed_in := self.signed_in(address)):
            user = signed_in.user
        return self.compiled.identify(address, self._mac(address), user, transparent, groups)

    def signed_in(self, address: str) -> SignedIn | None:
        """The sign-in on the console's page that holds for the device at this address."""
        address = _spelt(address)
        found = self._sign_ins.on(address, self._mac(address), self._clock())
        return found if found and found.user in self.compiled.people.roster.people else None

    def must_sign_in(self, address: str) -> bool:
        """Whether to ask for a proxy user. With a directory, `Client.needs_sign_in` takes its place."""
        compiled = self.compiled
        if not compiled.policy.sign_in or compiled.policy.directory.servers:
            return False
        return compiled.clients.must_sign_in(address, self._mac(_spelt(address)))

    def wants_ticket(self, address: str) -> bool:
        return self.compiled.clients.wants_ticket(address) and self.identify(address).needs_sign_in

    def authenticate(self, user: str, password: str) -> str:
        """The user's name as it is stored, or "". Slow until the password has been right once."""
        users = self.compiled.policy.users
        if not (hashed := users.get(user := name_among(user, users))):
            return ""
        proof = hashlib.blake2b(f"{hashed}:{password}".encode(errors="replace"), key=self._secret).digest()
        if not secrets.compare_digest(self._verified.get(user, b""), proof):
            if not verify_password(password, hashed):
                return ""
            self._verified[user] = proof
        return user

    def profile(self, client: Client) -> Profile:
        return self.compiled.profile(client)

    def decrypts(self, client: Client, host: str) -> bool:
        return self.compiled.decrypts(client, canonical_host(host))

    def safe_host(self, client: Client, host: str) -> str | None:
        return safe_host(self.compiled.profile(client), canonical_host(host))

    def decide_request(
        self, client: Client, host: str, path: str | None, known_category: str = ""
    ) -> Decision | None:
        """For a request, or with no path a tunnel. It never warns, since a warning needs a page."""
        self._devices.note(client)
        return self._decide(self._visit(client, host, path, known_category))

    def decide_page(
        self,
        client: Client,
        host: str,
        path: str | None,
        verdict: Verdict | None,
        unjudged: str = "",
        known_category: str = "",
        visited: bool = True,
    ) -> Decision:
        """For a page, given its verdict or else why there is none.

        Unless it was `visited` just now, the verdict may be out of date, and is not noted for its site.
        """
        unjudged = "" if verdict else unjudged or "there is no verdict"
        host = canonical_host(host)
        noted = visited and path == "/" and self.retention.days
        if noted and verdict and not (verdict.unsure or verdict.label):
            self._sites.note(host, verdict.category, self._clock())
        decision = self._decide(
            self._with_originals(Facts(client, host, path, known_category, verdict, unjudged))
        )
        assert decision is not None
        return decision

    def decide_text(
        self, client: Client, host: str, path: str | None, harms: Mapping[str, float], noun: str
    ) -> Decision:
        """For a search or a feed's item, given its harms. `noun` is what the decision calls it."""
        decision = self._decide(Facts(client, canonical_host(host), path, harms=harms, noun=noun))
        assert decision is not None
        return decision

    def decide_search(
        self, client: Client, host: str, target: str | None, harms: Mapping[str, float]
    ) -> Decision:
        return decide_search(self.compiled, client, host, target, harms, self._clock())

    def _visit(self, client: Client, host: str, path: str | None, category: str) -> Facts:
        host = canonical_host(host)
        return self._with_originals(self._with_known(Facts(client, host, path, category), served_by=host))

    def _with_known(self, visit: Facts, served_by: str) -> Facts:
        """A label outranks the verdict on the site's front page, and that outranks its name."""
        compiled, host = self.compiled, visit.host
        if visit.known_category or is_support(compiled.names(host)):
            return visit
        if category := self._sites.category(host):
            return visit._replace(known_category=category)
        if compiled.decrypts(visit.client, served_by):
            return visit
        return visit._replace(name_harms=self._harms_of_host(host))

    def _with_originals(self, visit: Facts) -> Facts:
        if not (found := originals(visit.host, visit.path)):
            return visit

        def original(host: str, path: str | None) -> Facts:
            shown = visit._replace(host=host, path=path, known_category=self._labelled(host), name_harms=None)
            return self._with_known(shown, served_by=visit.host)

        return visit._replace(originals=tuple(original(host, path) for host, path in found))

    def _decide(self, visit: Facts) -> Decision | None:
        compiled, now = self.compiled, self._clock()
        if not self.used.is_set():
            self.used.set()
        return decide(
            compiled, visit, now, self._minutes.spent(compiled.counters(visit.client), compiled.moment(now))
        )

    def saw_traffic(self, client: Client, host: str, category: str = "", path: str | None = None) -> None:
        """Counts this minute against the allowances that cover the site. Only allowed traffic counts."""
        compiled = self.compiled
        if compiled.profile(client).allowances:
            moment = compiled.moment(self._clock())
            for allowance in counted(compiled, self._visit(client, host, path, category), moment):
                self._minutes.count(compiled.counters(client)[allowance], moment)

    def handshake_failed(self, client: Client, host: str) -> None:
        self._devices.note(client)
        if self.retention.days:
            self._failures.note(client, canonical_host(host))
