"""Fits how far a label carries, by rehearsing labels on pages of sites that a starter has not seen."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from weir_stream.address import host_of, site_of
from weir_stream.ensemble.centroids import patterns, profile, traits
from weir_stream.features.bag import Floats
from weir_stream.features.features import SMALL, Features, Featuriser
from weir_stream.features.lexicon import Lexicon
from weir_stream.features.options import TextOptions
from weir_stream.features.table import TokenTable, unit
from weir_stream.models.term_model import Scores
from weir_stream.starter.build import fitting, pairs
from weir_stream.starter.build.harm_sources import part_of
from weir_stream.starter.build.sources import Lesson, examples
from weir_stream.starter.build.training import train_starter
from weir_stream.starter.fitted import Fitted, Signs
from weir_stream.starter.starter import POINT_DIMENSIONS, Starter
from weir_stream.verdict import HARMS

# The parts, of the ten that sites are split into, on which labels are rehearsed. None is ever scored.
FOLDS = ((0, 1, 2), (3, 4, 5))
# For each fold, one starter is trained whole and one without each of these, which are then wholly new to it.
LEFT_OUT = (
    ("food", "games", "news", "technology"),
    ("arts", "sports", "shopping", "society"),
    ("business", "entertainment", "health", "travel"),
)
# The share of other pages that a new category may take in its worst case: of inner pages, and of front pages.
_TAKEN = (0.009, 0.0115)
# A bar rests on at least this many pages above it.
_FEWEST_TAKEN = 10
# Each kind of page is made a new category this often from each number of labels.
_DRAWS = {1: 12, 3: 6, 8: 2}
# A source counts if it has this many kinds of page, each with more pages than the most labels.
_KINDS, _PAGES_A_SOURCE, _FEWEST_PAGES = 8, 600, 1000
# Pages of another source than the labels' weigh less, since sources draw their lines differently.
_OTHER_SOURCE_WEIGHT = 0.2
_PENALTY, _STEPS, _DAMPING = 1.0, 40, 1e-3

type Seen = tuple[Lesson, Features]


class Episode(NamedTuple):
    """A new category, and the pages of one source that it was not made from."""

    wholly_new: bool
    own_source: bool
    traits: Scores
    signs: Floats
    """A row for each page."""
    members: NDArray[np.bool]


def starter_without(
    pages: Sequence[Lesson],
    table: TokenTable,
    options: TextOptions,
    parts: tuple[int, ...],
    left_out: tuple[str, ...],
) -> Starter:
    """Built as the whole one is, but from no site of these parts and no page of these categories."""
    real, written = (
        [each for each in some if not set(each.categories) & set(left_out)]
        for some in ([each for each in pages if part(each) not in parts], examples())
    )
    return train_starter(real, written, table, options)


def part(lesson: Lesson) -> int:
    return part_of(site_of(host_of(lesson.url)))


def fit(
    pages: Sequence[Lesson],
    table: TokenTable,
    train: Callable[[tuple[int, ...], tuple[str, ...]], Starter],
    shipped: Fitted,
) -> Fitted | None:
    """None if the pages are too few. `train` gives a starter without some parts and categories."""
    folds = [_sources([each for each in pages if part(each) in parts]) for parts in FOLDS]
    if not all(folds) or sum(len(some) for sources in folds for some in sources) < _FEWEST_PAGES:
        return None
    episodes, compared, chance = list[Episode](), [], random.Random(0)
    for parts, sources in zip(FOLDS, folds, strict=True):
        whole = train(parts, ())
        featurise = Featuriser(table, whole.card.options, Lexicon(whole.card.options, whole.card.derived))
        read = [[(each, featurise(each.page)) for each in lessons] for lessons in sources]
        read = [[each for each in seen if each[1].substance >= SMALL] for seen in read]
        compared.append(pairs.compare(whole, [each for seen in read for each in seen]))
        for left_out in ((), *LEFT_OUT):
            starter = train(parts, left_out) if left_out else whole
            episodes += _episodes(
                starter, [each for seen in read for each in seen[:_PAGES_A_SOURCE]], left_out, chance
            )
    lift, alike, on_host = pairs.bars(compared, shipped.alike_on_host)
    return Fitted(new_category=_slopes(episodes), lift=lift, alike=alike, alike_on_host=on_host)


def _sources(pages: Sequence[Lesson]) -> list[list[Lesson]]:
    sources = defaultdict(list)
    for lesson in pages:
        if lesson.categories[0] not in HARMS:
            sources[lesson.source].append(lesson)
    return [lessons for lessons in sources.values() if len(_kinds(lessons, ())) >= _KINDS]


def _kinds(lessons: Sequence[Lesson], left_out: tuple[str, ...]) -> dict[tuple[str, str], list[int]]:
    """The places of the pages of each category that is left out, or else of each of the source's labels."""
    kinds = defaultdict(list)
    for at, lesson in enumerate(lessons):
        if not left_out or lesson.categories[0] in left_out:
            kinds[lesson.source, lesson.categories[0] if left_out else lesson.label].append(at)
    return {kind: places for kind, places in kinds.items() if len(places) > max(_DRAWS)}


def _episodes(
    starter: Starter, seen: Sequence[Seen], left_out: tuple[str, ...], chance: random.Random
) -> Iterator[Episode]:
    views = [(features, starter.view(features)) for _, features in seen]
    profiles = np.array([profile(starter, *each) for each in views])
    familiarities = np.array([starter.familiarity(*each) for each in views])
    sources = np.array([lesson.source for lesson, _ in seen])
    for (source, kind), places in _kinds([lesson for lesson, _ in seen], left_out).items():
        topics = {kind} if left_out else {name for at in places for name in seen[at][0].categories}
        possible = np.array([not topics.isdisjoint(lesson.categories) for lesson, _ in seen])
        members = np.isin(np.arange(len(seen)), places)
        if left_out:
            members |= [lesson.categories == (kind,) for lesson, _ in seen]
        # Only its own source's labels tell a kind from the rest of its topic.
        certain = members | ~possible | ((sources == source) & (not left_out))
        for drawn in (
            chance.sample(places, labels) for labels, draws in _DRAWS.items() for _ in range(draws)
        ):
            mean = profiles[drawn].mean(0)
            signs = profiles.dot(patterns(starter, unit(mean[:POINT_DIMENSIONS]), mean).T)
            its = traits(mean, familiarities[drawn].mean(), len(drawn))
            for own in (True, False):
                if len(rest := np.setdiff1d((certain & ((sources == source) == own)).nonzero()[0], drawn)):
                    yield Episode(bool(left_out), own, its, signs[rest], members[rest])


def _slopes(episodes: Sequence[Episode]) -> Signs:
    """A logistic regression, whose biases are then set so that a category takes `_TAKEN` of the others."""
    # Where no page is known to be a member, there is only a bar to set.
    telling = [each for each in episodes if each.members.any()]
    signs = np.vstack([np.kron(each.signs, each.traits.astype(np.float32)) for each in telling])
    members = np.concatenate([each.members for each in telling])
    says = np.concatenate([np.full(len(each.members), _say(each), np.float32) for each in telling])
    # The signs are much alike, which would slow the search.
    signs -= signs.mean(0)
    variances, axes = np.linalg.eigh(signs.T.dot(signs) / len(signs))
    axes /= np.sqrt(variances + _DAMPING)
    loss = fitting.logistic_loss(members[:, None], says[:, None])
    weights = fitting.linear(sparse.csr_array(signs.dot(axes)), 1, loss, _PENALTY, _STEPS)[0]
    slopes = axes.dot(weights).astype(np.float64).reshape(len(Signs.__struct_fields__), -1)
    slopes[-2:, :-1] -= _bars(episodes, slopes)
    return Signs(**dict(zip(Signs.__struct_fields__, map(tuple, slopes.round(2).tolist()), strict=True)))


def _say(episode: Episode) -> float:
    """The weight of each of its pages, so that the size of a source does not count."""
    return 100 * (1 if episode.own_source else _OTHER_SOURCE_WEIGHT) / len(episode.members)


def _bars(episodes: Sequence[Episode], slopes: Scores) -> Scores:
    """The logit that `_TAKEN` of the other pages exceed, as slopes of the last two signs: front, and bias."""
    others = defaultdict(list)
    for each in episodes:
        logits, labels = (
            each.signs.dot(slopes.dot(each.traits)),
            tuple(np.kron([1, each.traits[2]], [1, round(each.traits[1])])),
        )
        for front in (0, 1):
            others[front, labels, each.wholly_new, each.own_source].append(
                logits[~each.members & (each.signs[:, -2] == front)]
            )
    bars: dict[tuple[float, ...], float] = {}
    for (front, labels, *_), some in others.items():
        if len(logits := np.concatenate(some)) * _TAKEN[front] >= _FEWEST_TAKEN:
            case = tuple(np.kron([front, 1], labels))
            bars[case] = max(bars.get(case, -np.inf), float(np.quantile(logits, 1 - _TAKEN[front])))
    return np.asarray(np.linalg.lstsq(list(bars), list(bars.values()))[0].reshape(2, -1))
