"""Naive Bayes and the perceptron as River estimators, with River's own classes as their oracles."""

import random

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy as safetensors
from river import checks, linear_model, naive_bayes

from weir_stream.models.knn import DynamicKNNClassifier
from weir_stream.models.naive_bayes import NaiveBayes
from weir_stream.models.perceptron import Perceptron

ESTIMATORS = [NaiveBayes(), NaiveBayes(background=10), Perceptron(), Perceptron(soft=False, damping=0)]


def stream(classes, size=300):
    chance = random.Random(0)
    for _ in range(size):
        label = chance.randrange(classes)
        yield {f"w{int(chance.gauss(label * 4, 5))}": chance.randint(1, 3) for _ in range(8)}, label


@pytest.mark.parametrize("model", ESTIMATORS[::2], ids=str)
def test_passes_rivers_checks(model):
    checks.check_estimator(model)


def test_naive_bayes_agrees_with_rivers_on_terms_that_it_has_seen():
    ours, theirs = NaiveBayes(alpha=0.5), naive_bayes.MultinomialNB(alpha=0.5)
    for terms, label in stream(4):
        seen = {term: count for term, count in terms.items() if term in theirs.feature_counts}
        assert ours.predict_proba_one(terms) == pytest.approx(theirs.predict_proba_one(seen))
        ours.learn_one(terms, label)
        theirs.learn_one(terms, label)


def test_a_term_tells_more_the_more_often_it_is_in_one_class_alone():
    model = NaiveBayes(n_features=5)
    model.learn_rows(np.array([0, 1, 2]), np.array([50.0, 49.0, 1.0]), "a")
    model.learn_rows(np.array([0, 3]), np.array([50.0, 50.0]), "b")
    common, often, once, _, unseen = model.information(np.arange(5), doubt=5)
    assert (common, unseen) == pytest.approx((0, 0))
    assert 0 < once < often / 10 and often < np.log(2)


def test_the_classic_perceptron_agrees_with_rivers():
    # Two columns that each move by half make one that moves by 1, and a constant feature is the intercept.
    ours, theirs = Perceptron(margin=0, soft=False, rate=0.5, damping=0), linear_model.Perceptron()
    ours.add_classes([False, True])
    for terms, label in stream(2):
        assert ours.predict_proba_one(terms | {"": 1}) == pytest.approx(
            theirs.predict_proba_one(terms), abs=1e-9
        )
        ours.learn_one(terms | {"": 1}, bool(label))
        theirs.learn_one(terms, bool(label))


@pytest.mark.parametrize("model", ESTIMATORS, ids=repr)
def test_unknown_terms_and_empty_pages_favour_no_class(model):
    model = model.clone()
    model.learn_one({"long": 500}, "wordy")
    model.learn_one({"short": 1}, "terse")
    assert model.predict_proba_one({"new": 3}) == model.predict_proba_one({}) == {"wordy": 0.5, "terse": 0.5}


@pytest.mark.parametrize("model", ESTIMATORS, ids=repr)
def test_learns_many_classes(model):
    model, hits = model.clone(), []
    for terms, label in stream(4):
        hits.append(model.predict_one(terms) == label)
        model.learn_one(terms, label)
    assert np.mean(hits[100:]) > 0.5


def test_merging_classes_is_as_if_they_had_been_one():
    merged, one = NaiveBayes(), NaiveBayes()
    for terms, label in stream(3):
        merged.learn_one(terms, label)
        one.learn_one(terms, min(label, 1))
    merged.rename(2, 1)
    assert merged.predict_proba_one(terms) == pytest.approx(one.predict_proba_one(terms))


@pytest.mark.parametrize("model", ESTIMATORS, ids=repr)
def test_arrays_keep_every_feature_and_class(model):
    model, copy = model.clone(), model.clone()
    examples = [(terms | {("an", "n-gram"): label, 7: 1}, np.int64(label)) for terms, label in stream(3)]
    for terms, label in examples[:9]:
        model.learn_one(terms, label)
    copy.load_arrays(safetensors.load(safetensors.save(model.to_arrays())))
    for terms, label in examples[9:]:
        assert copy.predict_proba_one(terms) == model.predict_proba_one(terms)
        copy.learn_one(terms, label)
        model.learn_one(terms, label)


@pytest.mark.parametrize("model", [*ESTIMATORS, DynamicKNNClassifier()], ids=str)
def test_a_batch_is_its_rows(model):
    batched, single = model.clone(), model.clone()
    rows, labels = zip(*stream(3, 40), strict=True)
    frame = pd.DataFrame(rows).fillna(0).astype(pd.SparseDtype(float, 0))
    batched.learn_many(frame, pd.Series(labels))
    for terms, label in zip(rows, labels, strict=True):
        single.learn_one(terms, label)
    assert batched.predict_many(frame).tolist() == [single.predict_one(terms) for terms in rows]
    assert batched.predict_proba_many(frame).iloc[-1].to_dict() == pytest.approx(
        single.predict_proba_one(rows[-1])
    )


@pytest.mark.parametrize("value", [-1, float("nan"), float("inf"), "many", None])
def test_a_count_that_would_give_nan_is_refused_and_changes_nothing(value):
    model = NaiveBayes()
    model.learn_one({"a": 1}, "x")
    before = safetensors.save(model.to_arrays())
    with pytest.raises(ValueError, match="'b' is"):
        model.learn_one({"c": 1, "b": value}, "y")
    with pytest.raises(ValueError, match="'a' is"):
        model.predict_proba_one({"a": value})
    assert safetensors.save(model.to_arrays()) == before


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (NaiveBayes, "alpha", 0),
        (NaiveBayes, "background", -1),
        (NaiveBayes, "dtype", "int8"),
        (Perceptron, "rate", float("nan")),
        (Perceptron, "margin", "1"),
        (Perceptron, "n_features", 1.5),
        (DynamicKNNClassifier, "n_neighbors", 0),
        (DynamicKNNClassifier, "p_maj", "most"),
        (DynamicKNNClassifier, "window_size", None),
    ],
)
def test_a_bad_parameter_is_a_value_error(kind, name, value):
    with pytest.raises(ValueError, match=name):
        kind(**{name: value})
