from itertools import islice, product

import numpy as np
import pytest

from weir_stream.ensemble.settings import ModelSettings
from weir_stream.features.bag import Bag, distinct, keys_of, mixed
from weir_stream.features.batch import Batch
from weir_stream.features.concepts import Concepts
from weir_stream.features.harm_features import harm_features
from weir_stream.features.table import TokenTable
from weir_stream.page.page import Page
from weir_stream.starter.files import load_table

TABLE = load_table(ModelSettings())
# A phrase, a word that is in the phrase too, and a beginning.
ENTRIES = [keys_of(["golden", "heron"]), keys_of(["heron"]), mixed(keys_of(["reiher"]))]
PIECES = sorted((key, entry) for entry, keys in enumerate(ENTRIES) for key in keys.tolist())
CONCEPTS = Concepts(
    3,
    {
        "by_row": np.zeros(len(TABLE.rarities), np.uint8),
        "pieces": np.array([key for key, _ in PIECES], np.uint64),
        "entries": np.array([entry for _, entry in PIECES], np.uint16),
        "concepts": np.arange(3, dtype=np.uint8),
        "loose": np.array([True, False, False]),
    },
)


def filler(count):
    return " ".join(map("".join, islice(product("qxz", repeat=6), count)))


AMOUNTS = {
    "The heron is golden": [1, 1, 0],
    "golden": [0, 0, 0],
    "": [0, 0, 0],
    "Reiherkolonie und Reihernest": [0, 0, 1],
    f"golden heron {filler(46)}": [0.25, 1, 0],
    f"golden heron {filler(400)}": [0, 1, 0],
}


def alone(text):
    return harm_features(Batch.of_bag(Bag(Page(body=text))), TABLE, CONCEPTS)


@pytest.mark.parametrize("text", AMOUNTS, ids=range(len(AMOUNTS)))
def test_a_phrase_counts_less_as_its_text_grows_and_an_entry_counts_once(text):
    assert alone(text).amounts.tolist() == [AMOUNTS[text]]


def test_a_text_has_the_same_features_in_a_batch_as_alone():
    together = harm_features(Batch.of_texts(list(AMOUNTS)), TABLE, CONCEPTS)
    for number, its in enumerate(map(alone, AMOUNTS)):
        assert together.dense()[number] == pytest.approx(its.dense()[0], abs=1e-5)
        for terms, own in ((together.words, its.words), (together.grams(), its.grams())):
            kept = together.batch.owners[terms.places] == number
            assert sorted(terms.rows[kept]) == sorted(own.rows)
            assert sorted(terms.weights[kept]) == pytest.approx(sorted(own.weights), abs=1e-5)


def test_two_tables_do_not_share_a_look_up():
    empty = TokenTable(vars(TABLE) | {"entries": np.zeros_like(TABLE.entries)})
    bag = Bag(Page(body="heron"))
    assert (TABLE.meanings(bag).listed.tolist(), empty.meanings(bag).listed.tolist()) == ([True], [False])


@pytest.mark.parametrize("size", [0, 1, 500, 70_000])
def test_distinct_agrees_with_numpy(size):
    keys = mixed(np.random.default_rng(1).integers(0, size // 3 + 1, size, np.uint64))
    for ours, theirs in zip(distinct(keys), np.unique(keys, True, True), strict=True):
        assert ours.tolist() == theirs.tolist()
