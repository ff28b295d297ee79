"""Puts a worker's models and policy together: decides on visits and pages, and records what it decided."""

import time
from functools import lru_cache

from cachetools import LRUCache

from weir_proxy.filtering import headers
from weir_proxy.filtering.alerting import TELLING, Alerting
from weir_proxy.filtering.caller import Caller, console_origin
from weir_proxy.filtering.page_assets import is_asset_of_open_page
from weir_proxy.filtering.visit import Visit
from weir_proxy.hotkey.opener import Opener, opener
from weir_proxy.metrics import instruments
from weir_proxy.notices import render
from weir_proxy.notices.render import Notice
from weir_proxy.policy.client import Client
from weir_proxy.policy.decide import SIGN_IN
from weir_proxy.policy.decision import Decision
from weir_proxy.policy.mirrors import originals
from weir_proxy.policy.model import SEVERITY, Organisation
from weir_proxy.policy_store.live_policy import LivePolicy
from weir_proxy.settings import Settings
from weir_proxy.worker.decision_log import DecisionLog
from weir_proxy.worker.recent_pages import RecentPages
from weir_proxy.worker.recorder import Recorder
from weir_stream import limits
from weir_stream.address import page_key, site_of
from weir_stream.page.page import Page
from weir_stream.store.activity import Activity
from weir_stream.store.alerts import AlertLog
from weir_stream.store.follower import Follower
from weir_stream.store.store import Store
from weir_stream.verdict import Verdict

UNREAD = Decision("allow", "unread", "", "", "Not decrypted, and nothing is known against the site.")


class ContentFilter:
    """A `decide` method only answers. A `record` method notes the answer in the activity and the metrics.

    All work on copies in memory, which another thread keeps in step with the store, so none waits for it.
    """

    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings = settings
        self.models = Follower(store, settings.models)
        self.live_policy = LivePolicy(
            store, labelled=self.models.known_category, harms_of_host=self.models.harms_of_host
        )
        self.recent = RecentPages()
        self.recorder = Recorder(
            Activity(store.link), DecisionLog(settings) if settings.decision_log else None
        )
        self.alerting = Alerting(self.live_policy, self.recorder, AlertLog(store.link))
        self._console = lru_cache(maxsize=1024)(lambda caller: console_origin(settings, caller))
        # The category of the page that a client last opened on a host, which its scripts and media share.
        self._tabs = LRUCache[tuple[str, str], str](limits.RECENT_PAGES)
        # Loads the public suffix list, for which the first thin page and all behind it would otherwise wait.
        site_of("example.com")

    def identify(self, caller: Caller) -> Client:
        return self.live_policy.identify(caller.address, caller.user, caller.transparent, caller.groups)

    def decide_request(self, visit: Visit) -> Decision | None:
        """The decision, if a request or a tunnel is blocked whatever the origin would say."""
        for host in visit.hosts:
            decision = self._decide_for(visit, host)
            blocked = decision and decision.action == "block"
            if decision and blocked and not is_asset_of_open_page(self.live_policy, visit, decision):
                return decision
        return None

    def record_request(self, visit: Visit, blocked: Decision | None) -> None:
        """Of a request or a tunnel that is `blocked`, or else begins."""
        if not blocked:
            self.saw_traffic(visit)
            if not visit.reads and self.live_policy.profile(visit.client).mode != "off":
                self.recorder.add_once(visit, self._decide_for(visit, visit.host) or UNREAD)
        elif not visit.is_poll:
            instruments.refused(visit.client.profile, blocked)
            record = self.recorder.add if headers.wants_document(visit.headers) else self.recorder.add_once
            record(visit, blocked)

    def _decide_for(self, visit: Visit, host: str) -> Decision | None:
        return self.live_policy.decide_request(visit.client, host, visit.path, self._known(visit, host))

    def saw_traffic(self, visit: Visit) -> None:
        self.live_policy.saw_traffic(visit.client, visit.host, self._known(visit, visit.host), visit.path)

    def _known(self, visit: Visit, host: str) -> str:
        known = visit.category or self.models.known_category(host)
        if known or not headers.is_part_of_page(visit.headers):
            return known
        return self._tabs.get((visit.client.id, host), "")

    def decide_page(
        self, visit: Visit, page: Page | None, unjudged: str = ""
    ) -> tuple[Verdict | None, Decision]:
        """Decides on a page or, given the reason that there is none, on what could not be read."""
        started = time.perf_counter()
        verdict = self.models.verdict(page, visit.url) if page else None
        judged = time.perf_counter()
        known = self.models.known_category(visit.host)
        decision = self.live_policy.decide_page(
            visit.client, visit.host, visit.path, verdict, unjudged, known
        )
        if page and verdict and not verdict.label:
            # A label on the original follows it into a translator or an archive, but only to close it.
            for host, path in originals(visit.host, visit.path):
                if (original := self.models.verdict(page, f"https://{host}{path}")).label:
                    followed = self.live_policy.decide_page(
                        visit.client, visit.host, visit.path, original, "", known
                    )
                    if SEVERITY[followed.action] > SEVERITY[decision.action]:
                        verdict, decision = original, followed
        if visit.unproven_at:
            unlabelled = self.models.verdict(page, "") if page else None
            unnamed = self.live_policy.decide_page(
                visit.client, visit.unproven_at, visit.path, unlabelled, unjudged
            )
            decision = max(decision, unnamed, key=lambda each: SEVERITY[each.action])
        instruments.stage("judge", judged - started)
        instruments.stage("decide", time.perf_counter() - judged)
        return verdict, decision

    def record_page(
        self, visit: Visit, decision: Decision, page: Page | None, verdict: Verdict | None, private: bool
    ) -> None:
        key = page_key(visit.url)
        if page:
            self.remember(visit, key, page, verdict)
        self.recorder.add(visit, decision, key, page, verdict, private)
        if verdict and not verdict.unsure and decision.action == "allow":
            visit.category = verdict.category
            self.saw_traffic(visit)
        if headers.wants_document(visit.headers):
            self._tabs[visit.client.id, visit.host] = visit.category

    def remember(self, visit: Visit, key: str, page: Page, verdict: Verdict | None = None) -> None:
        """Keeps a page in memory, so that it can be labelled."""
        opened = not (headers.is_part_of_page(visit.headers) or visit.unproven_at)
        self.recent.add(visit.client.id, key, page, opened, verdict)

    def opener(self, visit: Visit) -> Opener | None:
        """The hotkey script, if the client's profile has it."""
        profile = self.live_policy.profile(visit.client)
        if not profile.hotkeys:
            return None
        return opener(
            self._console(visit.caller), profile.chords.label, profile.chords.confirm, profile.chords.undo
        )

    def sign_in_notice(self, caller: Caller, host: str, reloadable: bool = True) -> Notice:
        return render.sign_in(host, self._console(caller), reloadable=reloadable)

    def notice(self, visit: Visit, decision: Decision) -> Notice:
        """The page that stands in for one that is not allowed."""
        links = self.opener(visit), self._console(visit.caller)
        reloadable = visit.method == b"GET"
        if self.alerting.self_harm in visit.harms:
            action = "allow" if decision.cause == TELLING else decision.action
            local = f"{links[1]}/contacts" if self.live_policy.compiled.policy.contacts else ""
            return render.help_page(action, links[1], reloadable=reloadable, tells=visit.tells, banner=local)
        if decision.cause == SIGN_IN.cause:
            return self.sign_in_notice(visit.caller, visit.host, reloadable)
        if decision.cause == TELLING:
            return render.alert(visit.tells, decision.category, reloadable=reloadable)
        branded = self.live_policy.compiled.policy.organisation != Organisation()
        banner = f"{links[1]}/organisation" if branded else ""
        if decision.cause == "unjudged" and decision.action == "block":
            return render.cannot_judge(
                visit.host, decision.reason, *links, reloadable=reloadable, banner=banner
            )
        show = render.warning if decision.action == "warn" else render.blocked
        return show(
            visit.host,
            decision.category,
            decision.reason,
            *links,
            reloadable=reloadable,
            tells=visit.tells,
            banner=banner,
        )
