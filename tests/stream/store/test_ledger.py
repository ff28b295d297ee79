from collections import Counter
from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from weir_stream.store.ledger import Label, Ledger, Remove, Rename, Undo


def label(id, page, category, **more):
    return Label(id=id, at=0, category=category, page=page, digest=page, **more)


def fold(*entries):
    ledger = Ledger()
    ledger.extend(entries)
    return ledger


def overriding(ledger):
    return {page: each.category for page, each in ledger.overrides.pages.items()}


def test_relabelling_counts_once():
    thrice = fold(label("1", "p", "a"), label("2", "p", "b"), label("3", "p", "b"))
    assert thrice.chain == fold(label("9", "p", "b")).chain != fold(label("9", "p", "a")).chain


def test_undoing_a_relabel_brings_back_the_earlier_label():
    assert overriding(fold(label("1", "p", "a"), label("2", "p", "b"), Undo("2", 0))) == {"p": "a"}


def test_an_import_is_undone_whole():
    ledger = fold(
        label("1", "p", "a", batch="x"), label("2", "q", "a"), label("3", "r", "a", batch="x"), Undo("x", 0)
    )
    assert [step.id for step in ledger.steps] == ["2"]


def test_labels_follow_their_category_and_a_freed_name_starts_afresh():
    entries = [label("1", "p", "a"), Rename("a", "b", 0), label("2", "q", "a"), label("3", "r", "b")]
    assert overriding(fold(*entries)) == {"p": "b", "q": "a", "r": "b"}
    assert overriding(fold(*entries, Remove("b", 0), label("4", "s", "b"))) == {"q": "a", "s": "b"}


def test_a_site_label_covers_the_hosts_below_it():
    overrides = fold(
        label("1", "p", "a", site="example.com"), label("2", "q", "b", site="shop.example.com")
    ).overrides
    assert overrides.for_site("www.example.com").category == "a"
    assert overrides.for_site("eu.shop.example.com").category == "b"
    assert overrides.for_site("notexample.com") is None


def test_a_site_label_that_an_earlier_release_replaced_stays_replaced():
    site = label("1", "p", "a", site="example.com")
    assert fold(site, label("2", "p", "b", keeps_site=True)).stands(site)
    assert not fold(site, label("2", "p", "b"), label("3", "p", "b", keeps_site=True)).stands(site)


names = st.sampled_from("abc")
entries = st.lists(
    st.tuples(st.sampled_from("pqrs"), names)
    | st.builds(Undo, st.integers(0, 12).map(str), st.just(0))
    | st.builds(Rename, names, names, st.just(0))
    | st.builds(Remove, names, st.just(0)),
    max_size=14,
)


def runs(steps):
    """The categories of each run of labels, and each run of changes."""
    return [
        [step.category if labels else step for step in run]
        for labels, run in groupby(steps, lambda step: isinstance(step, Label))
    ]


@given(entries)
def test_folding_entry_by_entry_equals_folding_at_once(drawn):
    log = [label(str(n), *each) if isinstance(each, tuple) else each for n, each in enumerate(drawn)]
    log = [each for n, each in enumerate(log) if not isinstance(each, Undo) or int(each.target) < n]
    stepwise = Ledger()
    for entry in log:
        stepwise.extend([entry])
    whole = fold(*log, Undo("nothing", 0))
    assert (stepwise.steps, stepwise.chain, overriding(stepwise)) == (
        whole.steps,
        whole.chain,
        overriding(whole),
    )
    assert stepwise.overrides.categories == Counter(overriding(whole).values())
    assert runs(stepwise.outline) == [
        list(dict.fromkeys(run)) if isinstance(run[0], str) else run for run in runs(whole.steps)
    ]


def test_a_users_own_category_leaves_without_the_harm_that_has_since_taken_its_name():
    earlier = [label("1", "p", "drugs"), Rename("drugs", "medicine", 0), Remove("violence", 0)]
    ledger = fold(*earlier, label("2", "q", "drugs"), Rename("drugs", "narcotics", 0, harm=True))
    assert overriding(ledger) == {"p": "medicine", "q": "narcotics"}
    taught, renamed, removed, *later = ledger.steps
    assert taught.category == renamed.old != "drugs" and removed.category != "violence"
    assert (later[0].category, later[1].old) == ("drugs", "drugs")
