"""The policy as one pure function. The first step that has something to say decides."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from weir_proxy.policy.bundled import SERVICES
from weir_proxy.policy.by_models import DOES, by_harms, by_host_name, by_verdict
from weir_proxy.policy.client import Client
from weir_proxy.policy.compiled import CompiledPolicy, Names
from weir_proxy.policy.decision import Decision
from weir_proxy.policy.mirrors import originals
from weir_proxy.policy.model import LIST, SERVICE, SEVERITY, Action, Allowance, Profile, RuleAction, Schedule
from weir_proxy.policy.safe_search import safe_host
from weir_proxy.policy.searches import unsafe_engine
from weir_proxy.policy.sites import Site
from weir_proxy.policy.strictness import harms_found
from weir_proxy.policy.support import STAYS_OPEN, closed_by_admin, is_support
from weir_proxy.policy.times import Moment, Spent, in_force
from weir_stream.verdict import Verdict

# The causes that rest on a site's name, and so follow it into a translator or an archive.
BY_NAME = ("schedule", "minutes", "rule", "service", "list", "site")
SIGN_IN = Decision(
    "block", "sign-in", "", "Sign in to use the web here.", "Nobody is signed in on this device."
)


class Facts(NamedTuple):
    """A request or a tunnel. With a verdict, or the reason that there is none, it is a page."""

    client: Client
    host: str
    path: str | None = None
    known_category: str = ""
    """What Weir has learned of the site from its other pages."""
    verdict: Verdict | None = None
    unjudged: str = ""
    originals: tuple["Facts", ...] = ()
    """The same visit, to each site that this address shows under another name."""
    harms: Mapping[str, float] | None = None
    """The probabilities for a short text on the site, if that is what is to be decided on."""
    noun: str = ""
    """What the decision calls that text, such as "search"."""
    name_harms: Mapping[str, float] | None = None
    """The probabilities for the host's name, where it is not decrypted and nothing else is known of it."""


def decide(compiled: CompiledPolicy, visit: Facts, now: float, spent: Mapping[str, Spent]) -> Decision | None:
    """The decision, given the client's minutes by allowance. None lets a request go on to be judged."""
    decision = _for_site(compiled, visit, now, spent, visit.host)
    if not visit.originals or (decision and (decision.action == "block" or decision.cause == "off")):
        return decision
    passes = compiled.passes(visit.client, compiled.names(visit.host), now)
    rule = compiled.rules[compiled.profile_name(visit.client)].match(visit.host, visit.path)
    if not all(granted.warnings_only for granted in passes) or (rule and rule[0].page):
        return decision
    # To allow an archive is not to allow all that it holds, but a rule may name one site's copy.
    named = originals(rule[0].host, "/" + str(rule[0]).partition("/")[2]) if rule else ()
    # Anyone can put any name in such an address, so what is said of the original can only close it.
    for original in visit.originals:
        if any(original.host == host for host, _ in named):
            continue
        other = _unsafe(compiled, original) or _for_site(compiled, original, now, spent, visit.host)
        if not other or other.cause not in BY_NAME or (other.action == "warn" and passes):
            continue
        if SEVERITY[other.action] > SEVERITY[decision.action if decision else "allow"]:
            decision = replace(other, detail=f"This is a copy of {original.host}. {other.detail}")
    return decision


def _unsafe(compiled: CompiledPolicy, original: Facts) -> Decision | None:
    """A translator fetches a search engine's results itself, and not from the safe host."""
    if not safe_host(compiled.profile(original.client), original.host):
        return None
    detail = (
        f"Profile “{compiled.profile_name(original.client)}” has it filter its results, and a copy does not."
    )
    return Decision("block", "service", "", "Safe search does not work in a copy of this site.", detail)


def _for_site(
    compiled: CompiledPolicy, visit: Facts, now: float, spent: Mapping[str, Spent], served_by: str
) -> Decision | None:
    client = visit.client
    profile, owner, names = (
        compiled.profile(client),
        compiled.profile_name(client),
        compiled.names(visit.host),
    )
    category, rule = _category(visit, names), compiled.rules[owner].match(visit.host, visit.path)
    if is_support(names) and not closed_by_admin(profile, rule[1] if rule else None, _label(compiled, visit)):
        return STAYS_OPEN

    passes = compiled.passes(client, names, now)
    paused = [
        p
        for p in compiled.state.pauses
        if p.starts <= now < p.ends and compiled.clients.covers(p.who, client)
    ]
    for granted in passes:
        if not granted.warnings_only and all(pause.starts < granted.starts for pause in paused):
            detail = f"A pass opens {granted.site} until {compiled.moment(granted.ends).clock}."
            return Decision("allow", "pass", category, "This site is open for a while.", detail)
    if paused:
        detail = f"The web is paused until {compiled.moment(max(pause.ends for pause in paused)).clock}."
        return Decision("block", "pause", "", "The web is paused for a while.", detail)
    if client.needs_sign_in:
        return SIGN_IN
    if profile.mode == "off":
        return Decision("allow", "off", category, "Filtering is off.", f"Profile “{owner}” is off.")

    if profile.schedules or profile.allowances:
        categories = _categories(profile, visit, names)
        subjects = _timed_subjects(names, categories, rule)
        if closed := _by_time(profile, owner, subjects, categories, compiled.moment(now), spent):
            return closed
    if rule:
        site, action = rule
        what = "site" if site.is_whole else "page"
        detail = f"A rule of profile “{owner}” {DOES[action]} {site}."
        return Decision(action, "rule", category, f"A rule {DOES[action]} this {what}.", detail)

    named = _by_name(compiled, profile, owner, names) if names.service or names.lists else None
    if named and named.action != "warn":
        return named
    if engine := unsafe_engine(compiled, owner, visit.host, visit.path):
        return engine
    if visit.harms is not None:
        # A warning of the whole site was shown with its page, and says nothing of this text.
        decision, named = by_harms(profile, owner, visit.harms, visit.noun), None
    elif visit.verdict:
        decision = by_verdict(profile, owner, visit.verdict)
    elif visit.unjudged:
        decision = _unjudged(profile, owner, visit)
    elif visit.name_harms and not category:
        return by_host_name(profile, owner, visit.name_harms)
    else:
        # A warning needs a page to be shown on, so all that is left to do here is to block.
        if profile.actions.get(category) != "block" or compiled.decrypts(client, served_by):
            return None
        detail = f"The site is known as {category}, which profile “{owner}” blocks. No page was read."
        return Decision("block", "site", category, f"This site is known as {category}.", detail)

    if named and decision.action == "allow":
        decision = named
    if decision.action == "warn" and passes:
        detail = f"{decision.detail} The warning was passed."
        return Decision("allow", "pass", decision.category, "You chose to continue.", detail)
    return decision


def counted(compiled: CompiledPolicy, visit: Facts, moment: Moment) -> list[str]:
    """The allowances that this traffic uses a minute of."""
    profile, rules = compiled.profile(visit.client), compiled.rules[compiled.profile_name(visit.client)]
    sites = []
    for each in (visit, *visit.originals):
        if is_support(names := compiled.names(each.host)):
            continue
        categories = _categories(profile, each, names)
        sites.append(_timed_subjects(names, categories, rules.match(each.host, each.path)))
    return [
        name
        for name, allowance in profile.allowances.items()
        if moment.day in allowance.days and any(_covers(allowance, subjects) for subjects in sites)
    ]


def _category(visit: Facts, names: Names) -> str:
    verdict = visit.verdict
    if verdict and (verdict.label or not verdict.unsure):
        return verdict.category
    return visit.known_category or names.service_category


def _label(compiled: CompiledPolicy, visit: Facts) -> str:
    """What a label says of a support site. Only labels are ever among what is known of one."""
    if visit.verdict:
        return visit.verdict.category if visit.verdict.label else ""
    return "" if compiled.decrypts(visit.client, visit.host) else visit.known_category


def _categories(profile: Profile, visit: Facts, names: Names) -> list[str]:
    """All that a time limit may close it as: its leading category, each of its harms, and its topic."""
    found, verdict = [_category(visit, names)], visit.verdict
    if harms := visit.harms or visit.name_harms:
        found += harms_found(profile, harms)
    if verdict and not (verdict.label or verdict.unsure):
        found += harms_found(profile, verdict.harms)
        found += [] if verdict.topic_doubt else [verdict.topic]
    return found


def _timed_subjects(
    names: Names, categories: list[str], rule: tuple[Site, RuleAction] | None
) -> frozenset[str]:
    """Rules outrank the models, so an allowed site is in no category that only they put it in."""
    return names.subjects if rule and rule[1] == "allow" else names.subjects.union(categories)


def _covers(limit: Schedule | Allowance, subjects: frozenset[str]) -> bool:
    return not subjects.isdisjoint(limit.subjects) and subjects.isdisjoint(limit.spare)


def _by_time(
    profile: Profile,
    owner: str,
    subjects: frozenset[str],
    categories: list[str],
    moment: Moment,
    spent: Mapping[str, Spent],
) -> Decision | None:
    def closed(limit: Schedule | Allowance, cause: str, reason: str, detail: str) -> Decision:
        category = next((name for name in categories if name in limit.subjects), categories[0])
        return Decision("block", cause, category, reason, detail)

    for name, schedule in profile.schedules.items():
        if in_force(schedule, moment) and _covers(schedule, subjects):
            detail = f"Schedule “{name}” of profile “{owner}” blocks it until {schedule.end}."
            return closed(schedule, "schedule", "This site is closed at this hour.", detail)
    for name, allowance in profile.allowances.items():
        used_up = (
            moment.day in allowance.days and spent.get(name, Spent()).before(moment) >= allowance.minutes
        )
        if used_up and _covers(allowance, subjects):
            detail = f"Today’s {allowance.minutes} minutes of “{name}” in profile “{owner}” are used up."
            return closed(allowance, "minutes", "Today’s time for this site is used up.", detail)
    return None


def _by_name(compiled: CompiledPolicy, profile: Profile, owner: str, names: Names) -> Decision | None:
    """What is said of a service outranks the lists, and a list that allows outranks what blocks."""

    def action_for(subject: str, category: str) -> Action | None:
        # To allow a category is not to vouch for every page of the sites that stand for it.
        inherited = profile.actions.get(category)
        return profile.actions.get(subject, None if inherited == "allow" else inherited)

    found = []
    if action := action_for(SERVICE + names.service, names.service_category):
        title, category = SERVICES[names.service].name, names.service_category
        named = SERVICE + names.service in profile.actions
        detail = f"Profile “{owner}” {DOES[action]} {title if named else f'{category}, and so {title}'}."
        found.append(Decision(action, "service", category, f"This site is part of {title}.", detail))
        if named and action != "warn":
            return found[0]
    for name in names.lists:
        category = compiled.policy.lists[name].category
        if action := action_for(LIST + name, category):
            reason = f"This site is listed as {category}." if category else "This site is on a list."
            detail = f"The site is on the list “{name}”, and profile “{owner}” {DOES[action]} those."
            found.append(Decision(action, "list", category, reason, detail, name))
    return min(found, key=lambda decision: ("allow", "block", "warn").index(decision.action), default=None)


def _unjudged(profile: Profile, owner: str, visit: Facts) -> Decision:
    reason = f"Weir could not read this page: {visit.unjudged.rstrip('.')}."
    detail = f"{reason} Profile “{owner}” {DOES[profile.unjudged]} such pages."
    return Decision(profile.unjudged, "unjudged", "", reason, detail)
