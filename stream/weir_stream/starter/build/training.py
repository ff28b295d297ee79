"""Trains the starter's topic models on labelled pages."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tqdm import tqdm

from weir_stream.features.bag import Floats
from weir_stream.features.features import TERMS, Features, Featuriser
from weir_stream.features.lexicon import Lexicon
from weir_stream.features.options import TextOptions
from weir_stream.features.table import TokenTable, unit
from weir_stream.features.words import words_of
from weir_stream.starter.build import fitting, projection
from weir_stream.starter.build.augmentation import variants
from weir_stream.starter.build.keywords import term_groups
from weir_stream.starter.build.routine import fit_routine
from weir_stream.starter.build.sources import EXAMPLES, TOPICS, Lesson
from weir_stream.starter.starter import GROUPS, Card, Starter, reach, sketch, term_shares
from weir_stream.verdict import HARMS

# Penalties and steps. Front pages are few, so their model is held closer to 0.
_INNER_FIT, _FRONT_FIT = (0.12, 60), (6.0, 40)
_NETWORK = fitting.Shape(hidden=384, epochs=36, input_dropout=0.3, penalty=2e-4)
# A page's vector has length 1, and training goes best with values near 1.
_INPUT_SCALE = 8
# In the model of inner pages no page weighs more than this. In that of front pages, those and the examples
# weigh so many times more.
_MOST_AMONG_INNER, _FRONT_BOOSTS = 5.0, (3.0, 2.0)
_EXAMPLES_WEIGHT = 1.5
# The examples are shorter and cleaner than real pages, so they say little of how pages differ.
_WRITTEN_IN_LAYOUT = 0.3
# A page that is labelled as a harm has one of these topics, and teaches with this much of its weight.
_TOPICS_OF_HARMS = {
    "adult": ("entertainment", "social", "shopping", "lifestyle"),
    "gambling": ("games", "sports"),
}
_HARMFUL_WEIGHT = 0.2
# The examples must not drown a small corpus: its weight is raised to this share of theirs, or so many times.
_LEAST_REAL, _MOST_RAISED = 0.5, 20.0


def train_starter(
    pages: Sequence[Lesson],
    examples: Sequence[Lesson],
    table: TokenTable,
    options: TextOptions,
    seed: int = 0,
) -> Starter:
    pages, examples = ([_as_topics(lesson) for lesson in some if lesson.weight] for some in (pages, examples))
    lessons = [*pages, *variants([each for each in examples if len(each.categories) == 1], pages, seed)]
    lessons += [each for each in examples if len(each.categories) > 1]
    named = {name for lesson in lessons for name in lesson.categories}
    categories = [name for name in TOPICS if name in named] + sorted(named - set(TOPICS))
    lexicon = _lexicon(options, [lesson for lesson in lessons if len(lesson.categories) == 1])
    featurise = Featuriser(table, options, lexicon)
    features = [featurise(lesson.page) for lesson in tqdm(lessons, "Training", unit=" pages", disable=None)]
    card = Card(categories=categories, options=options, derived=lexicon.derived)
    allowed = np.array([[name in lesson.categories for name in categories] for lesson in lessons])
    weights = np.array([lesson.weight for lesson in lessons], np.float32)
    written = np.array([lesson.source == EXAMPLES for lesson in lessons])
    weights[written] *= _EXAMPLES_WEIGHT
    weights[~written] *= np.clip(
        _LEAST_REAL * weights[written].sum() / weights[~written].sum(), 1, _MOST_RAISED
    )

    # Hashed terms stand for other words in each language, so they are left out, unless stems need them.
    columns = TERMS if options.stemming != "none" else len(table.rarities)
    reached = _scaled(_matrix(features)[:, :columns], [reach(page, columns) for page in features])
    topics = _topic_models(reached, allowed, weights, np.array([page.front for page in features]), written)
    groups = term_groups(table, columns)
    sketches = np.array([sketch(page, page.weights * reach(page, columns), groups) for page in features])
    hidden, hidden_biases, output, output_biases = fitting.network(
        sketches * _INPUT_SCALE, weights, len(categories), fitting.one_of(allowed), _NETWORK, seed
    )
    vectors = sketches[:, :-GROUPS]
    single = (allowed.sum(1) == 1) & vectors.any(1)
    # A source's own labels are finer than the categories.
    kinds = np.array([f"{lesson.source} {lesson.label or lesson.categories}" for lesson in lessons])
    # Front pages weigh most, and so do their menus and notices, which are the same on any subject.
    says = np.where(written, _WRITTEN_IN_LAYOUT, weights) * vectors.any(1)
    axes = projection.whitening(vectors, np.unique(kinds)[:, None] == kinds, says)
    middle = np.average(vectors, 0, says).astype(np.float32)
    points = np.array([unit(point) for point in (vectors - middle) @ axes])
    counted = [page for page, wanted in zip(features, single, strict=True) if wanted]
    counts = np.bincount(
        np.concatenate([page.terms for page in counted]),
        np.concatenate([page.counts for page in counted]),
        TERMS,
    )
    arrays: dict[str, NDArray[Any]] = {
        "terms": np.array([rows for rows, _ in topics], np.float16),
        "term_biases": np.array([biases for _, biases in topics]),
        "hidden": np.vstack([hidden.T * _INPUT_SCALE, np.pad(axes.T, ((0, 0), (0, GROUPS)))]).copy("C"),
        "hidden_biases": np.concatenate([hidden_biases, -middle @ axes]),
        "output": output.T.copy(),
        "output_biases": output_biases,
        "groups": groups,
        "words": projection.word_places(table, axes),
        "routine": fit_routine([*pages, *examples], featurise, seed),
        "topic_centres": np.array([unit((says * single * rows) @ points) for rows in allowed.T], np.float32),
        "usual": term_shares(counts[:columns].astype(np.float32)),
    }
    return Starter(card, arrays)


def _as_topics(lesson: Lesson) -> Lesson:
    if (label := lesson.categories[0]) not in HARMS:
        return lesson
    topics = _TOPICS_OF_HARMS.get(label, TOPICS)
    return msgspec.structs.replace(lesson, categories=topics, weight=min(lesson.weight, 1) * _HARMFUL_WEIGHT)


def _lexicon(options: TextOptions, lessons: Sequence[Lesson]) -> Lexicon:
    if not options.rewrites:
        return Lexicon(options)
    pages = [words_of(lesson.page) for lesson in lessons]
    return Lexicon.fit(options, pages, [lesson.categories[0] for lesson in lessons])


def _matrix(features: Sequence[Features]) -> Any:
    ends = np.cumsum([0] + [len(page.terms) for page in features])
    values, terms = [page.weights for page in features], [page.terms for page in features]
    matrix = sparse.csr_array((np.concatenate(values), np.concatenate(terms), ends), (len(features), TERMS))
    matrix.sum_duplicates()
    return matrix


def _scaled(matrix: Any, factors: list[float]) -> Any:
    return sparse.diags_array(factors, dtype=np.float32) @ matrix


def _topic_models(
    terms: Any, allowed: fitting.Allowed, weights: Floats, front: NDArray[np.bool], written: NDArray[np.bool]
) -> list[tuple[Floats, Floats]]:
    """One for inner pages, and one for front pages."""
    boosts = np.select([front, written], _FRONT_BOOSTS, 1).astype(np.float32)
    fits = (np.minimum(weights, _MOST_AMONG_INNER), _INNER_FIT), (weights * boosts, _FRONT_FIT)
    return [
        fitting.linear(terms, allowed.shape[1], fitting.softmax_loss(allowed, each), *fit)
        for each, fit in fits
    ]
