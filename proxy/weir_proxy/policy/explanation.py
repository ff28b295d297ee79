"""What decided, in words and in the evidence."""

from msgspec.structs import replace

from weir_proxy.policy.decision import Decision
from weir_stream.verdict import Source, Step, Verdict

SOURCES: dict[Source, str] = {
    "starter": "the starter",
    "rating": "the page’s own rating",
    "online_models": "the online models",
    "label": "a label",
    "list": "a list",
}


def in_words(step: Step) -> str:
    """
    >>> in_words(Step("starter", "news", 0.0, 0.9)), in_words(Step("label", "news", 0.1, 0.9, "a.test/"))
    ('the starter', 'a label (a.test/), from 10% to 90%')
    """
    source = SOURCES[step.source] + (f" ({step.name})" if step.name else "")
    moved = step.source in ("online_models", "label")
    return f"{source}, from {step.before:.0%} to {step.after:.0%}" if moved else source


def with_list(verdict: Verdict, decision: Decision | None) -> Verdict:
    """Where a list decided what is done with the page, its evidence ends with that list."""
    if not (decision and decision.cause == "list" and verdict.evidence):
        return verdict
    step = Step("list", decision.category, verdict.scores.get(decision.category, 0.0), 1.0, decision.list)
    return replace(verdict, evidence=verdict.evidence.overruled(step))
