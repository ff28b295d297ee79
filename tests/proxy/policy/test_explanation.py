"""What decided, as the policy tells it."""

from weir_proxy.policy.decision import Decision
from weir_proxy.policy.explanation import in_words, with_list
from weir_stream.verdict import Evidence, Step, Verdict

STARTER = Step("starter", "games", 0.0, 0.75)
VERDICT = Verdict(
    category="games",
    confidence=0.75,
    scores={"games": 0.75, "gambling": 0.25},
    evidence=Evidence(decided_by=STARTER, steps=[STARTER]),
)


def test_a_list_that_decided_ends_the_evidence():
    evidence = with_list(VERDICT, Decision("block", "list", "gambling", "", "", "casinos")).evidence
    assert evidence.steps == [STARTER, evidence.decided_by]
    assert evidence.decided_by == Step("list", "gambling", 0.25, 1.0, "casinos")
    assert in_words(evidence.decided_by) == "a list (casinos)"


def test_another_decision_leaves_the_evidence_alone():
    assert with_list(VERDICT, Decision("allow", "category", "games", "", "")) == VERDICT
