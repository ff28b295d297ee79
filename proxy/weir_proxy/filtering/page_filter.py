"""Holds a response that may be a page, judges it, and says what to pass on. It does no I/O."""

import logging
import time
from collections.abc import Callable

from weir_proxy.filtering import headers
from weir_proxy.filtering.bodies import BodyFilter, Release, Rewrite, Stop
from weir_proxy.filtering.filter import ContentFilter
from weir_proxy.filtering.headers import Fields, Index
from weir_proxy.filtering.visit import Visit
from weir_proxy.hotkey.insertion import admit, insert
from weir_proxy.metrics import instruments
from weir_proxy.notices.render import Notice
from weir_proxy.policy.decision import Decision
from weir_stream import limits
from weir_stream.address import page_key
from weir_stream.page.fields import merged
from weir_stream.page.page import Page
from weir_stream.page.reader import PageReader, Unreadable
from weir_stream.page.sniff import SNIFF_BYTES
from weir_stream.verdict import Verdict

log = logging.getLogger(__name__)

# A menu or a footer can look like anything. A stretch less sure than this is judged with the page's start.
STRETCH_CONFIDENCE = 0.9


def _is_plain(verdict: Verdict | None) -> bool:
    return verdict is not None and not verdict.unsure and verdict.confidence >= STRETCH_CONFIDENCE


class PageFilter(BodyFilter):
    """No byte is released before the text in it has been judged. A long or slow page goes in stretches."""

    def __init__(
        self,
        content_filter: ContentFilter,
        visit: Visit,
        status: int,
        fields: Fields,
        response: Index,
        rewrite: Rewrite | None = None,
        rule_for: Callable[[bytes], Decision | None] | None = None,
    ) -> None:
        """`rewrite` may change a page that is allowed. Such a page is given longer to come whole.

        `rule_for` may find in a whole page, which the models would stop, something that a rule allows.
        """
        self._rewrite, self._rule_for = rewrite, rule_for
        self._filter, self._visit, self._fields, self._response = content_filter, visit, fields, response
        self._content_type = headers.text(response, b"content-type")
        self._sniffing = headers.may_be_page(status, visit.headers, response) is None
        self._partial = status == 206
        self._failed_part = headers.is_failed_part(status, visit.headers)
        self._sent: list[bytes] = []
        self._passes_decoded = False
        self._failure: tuple[str, str] | None = None
        self._reading = 0.0
        self._page: Page | None = None
        self.begun = False
        coding = headers.codings(response)
        self._reader = PageReader(visit.url, self._content_type, coding, content_filter.settings.parser)

    @property
    def due(self) -> bool:
        full = self.size >= (limits.STRETCH_BYTES if self.begun else limits.HOLD_BYTES)
        return full or self.over or self._failure is not None

    @property
    def is_long(self) -> bool:
        """Enough has come to be judged, should memory be short."""
        return self.size >= limits.STRETCH_BYTES and (self.begun or not self._rewrite)

    @property
    def needs_whole(self) -> bool:
        return self._partial and not self.over

    @property
    def patience(self) -> float:
        if self.begun:
            return limits.STRETCH_SECONDS
        return limits.WHOLE_SECONDS if self._rewrite else limits.HOLD_SECONDS

    def feed(self, chunk: bytes) -> None:
        started = time.perf_counter()
        self._sent.append(chunk)
        try:
            piece = self._reader.feed(chunk)
        except Exception as error:
            self._fail(error)
            return
        self.size += max(len(piece), len(chunk))
        if self._sniffing:
            start = self._reader.pending()[:SNIFF_BYTES]
            self.over = not headers.may_be_page(200, self._visit.headers, self._response, start)
            self._sniffing = len(start) < SNIFF_BYTES and not self.over
        self._reading += time.perf_counter() - started

    def release(self, final: bool) -> Release | Stop:
        sent, decoded = self._sent, self._reader.pending()
        self._sent, self.size, self._sniffing = [], 0, False
        first, self.begun = not self.begun, True
        if self.over or (first and final and self._failed_part and not any(sent)):
            return Release(b"".join(sent), self._fields)
        decision = self._decide(final, first, decoded)
        if decision and decision.action != "allow":
            return Stop(self._filter.notice(self._visit, decision) if first else None)
        if self._failure:
            self.over = True
            if self._passes_decoded:
                return Stop(None)
        if not first:
            return Release(decoded if self._passes_decoded else b"".join(sent))
        fields = headers.uncached(self._fields, self._response)
        whole = final and not self._failure
        rewritten = self._rewrite(decoded if whole else None) if self._rewrite else None
        if isinstance(rewritten, Notice):
            return Stop(rewritten)
        changed = None
        if not self._failure:
            body = decoded if rewritten is None else rewritten
            changed = self._with_hotkey(body, fields)
            if not changed and (rewritten is not None or self._is_disputed()):
                changed = Release(body, headers.without(fields, headers.OF_THE_BYTES), reframed=True)
        self._passes_decoded = changed is not None
        return changed or Release(b"".join(sent), fields)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, Unreadable):
            self._failure = error.cause, str(error)
        else:
            log.error("A page could not be judged", exc_info=error)
            self._failure = "error", "an error came up in Weir"

    def _decide(self, final: bool, first: bool, decoded: bytes) -> Decision | None:
        """None if no new text has come."""
        content_filter, visit = self._filter, self._visit
        page: Page | None = None
        if self._partial:
            self._failure = "partial", "the site sent only a part of it"
        if not self._failure:
            try:
                started = time.perf_counter()
                page = self._reader.take(final)
                if not visit.is_poll:
                    instruments.stage("read", self._reading + time.perf_counter() - started)
                self._reading = 0.0
                if page is None:
                    return None
                verdict, decision = content_filter.decide_page(visit, page)
                if self._page and decision.action != "allow" and not _is_plain(verdict):
                    page = merged([self._page, page])
                    verdict, decision = content_filter.decide_page(visit, page)
                by_models = decision.action != "allow" and decision.cause in ("category", "unsure")
                if by_models and first and final and self._rule_for:
                    decision = self._rule_for(decoded) or decision
            except Exception as error:
                self._fail(error)
        cause, why = self._failure or ("", "")
        if cause:
            verdict, decision = content_filter.decide_page(visit, None, why)
        decision = content_filter.alerting.page(visit, verdict, decision, can_tell=first)
        if self._failed_part and decision.action == "allow":
            # It is judged, since a script could show it, but nobody has visited it.
            self._page = self._page or page
            return decision
        news = first if decision.action == "allow" else not visit.is_poll
        if news:
            private = (
                visit.method != b"GET"
                or "?" in visit.url
                or headers.is_personal(visit.headers, self._response)
            )
            content_filter.record_page(visit, decision, page, verdict, private)
            if first:
                instruments.page(visit.client.profile, decision, verdict, cause)
            else:
                instruments.cut(decision)
        if page and not (first and final) and decision.action == "allow":
            self._remember(page)
        return decision

    def _remember(self, stretch: Page) -> None:
        """A slow page's first stretch may be an empty shell, from which a label would teach nothing."""
        if self._page is None:
            self._page = stretch
        elif 2 * len(self._page.body) < limits.FIELD_CHARS["body"]:
            self._page = merged([self._page, stretch])
            self._filter.remember(self._visit, page_key(self._visit.url), self._page)

    def _is_disputed(self) -> bool:
        """Where browsers differ on which codings to undo, they get the bytes that were judged."""
        return self._reader.disputed and headers.is_shown(self._visit.headers, self._response)

    def _with_hotkey(self, body: bytes, fields: Fields) -> Release | None:
        if not headers.may_add_script(self._visit.url, self._visit.headers, self._response):
            return None
        if not (opener := self._filter.opener(self._visit)):
            return None
        started = time.perf_counter()
        inserted = insert(
            body,
            opener,
            self._content_type,
            headers.values(fields, headers.POLICY) if headers.POLICY in self._response else (),
            destination=headers.destination_of(self._visit.headers),
        )
        instruments.stage("insert", time.perf_counter() - started)
        if not inserted:
            return None
        policies = [(headers.POLICY, policy) for policy in inserted.policies]
        if headers.POLICY_REPORT in self._response:
            reports = headers.values(fields, headers.POLICY_REPORT)
            policies += [(headers.POLICY_REPORT, admit(policy, opener)) for policy in reports]
        fields = headers.without(fields, headers.OF_THE_BYTES | {headers.POLICY, headers.POLICY_REPORT})
        fields += tuple((name, policy.encode("latin-1")) for name, policy in policies)
        return Release(inserted.body, fields, reframed=True)
