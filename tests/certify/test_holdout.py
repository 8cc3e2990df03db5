"""Certificates from a hold-out set, for models and for their predictions."""

import pickle
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_moons
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    OneHotEncoder,
    StandardScaler,
    minmax_scale,
    scale,
)
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import pacnb
from pacnb.certification import certified_predictor, certify_predictions

ALL_X, ALL_Y = make_moons(1200, noise=0.25, random_state=0)
X_TRAIN, Y_TRAIN, X, y = ALL_X[:400], ALL_Y[:400], ALL_X[400:], ALL_Y[400:]
MODELS = [
    model.fit(X_TRAIN, Y_TRAIN)
    for model in (
        make_pipeline(StandardScaler(), LogisticRegression()),
        KNeighborsClassifier(),
        RandomForestClassifier(5, random_state=0),
    )
]
PREDICTIONS = np.array([model.predict(X) for model in MODELS])


def exact(wrong, delta=0.05):
    test = binomtest(int(np.sum(wrong)), len(wrong), alternative="less")
    return pytest.approx(test.proportion_ci(1 - delta).high, rel=1e-8)


@pytest.mark.parametrize("h", range(3))
def test_one_model_gets_clopper_pearson(h):
    found = pacnb.certify(MODELS[h], X, y, 0.01, holdout=True, X_train=X_TRAIN)
    assert found.value == exact(PREDICTIONS[h] != y, 0.01)
    assert found.risk_of == "predictor"
    assert certify_predictions(PREDICTIONS[h], y, 0.01).value == found.value


def test_a_list_votes_with_equal_weights():
    vote = certified_predictor(MODELS, X, y, holdout=True)
    majority = PREDICTIONS.sum(axis=0) >= 2
    assert vote.certificate.value == exact(majority != y)
    assert vote.certificate.risk_of == "vote"
    assert np.array_equal(vote.predict(X), majority)


def test_tuned_weights_get_a_pac_bayes_bound_and_can_be_certified_again():
    vote = certified_predictor(MODELS, X[:400], y[:400], holdout=True, optimize=True, bound="tnd")
    counts = pacnb.PairCounts.from_errors((y != PREDICTIONS)[:, :400])
    assert vote.certificate.value == pacnb.optimize_vote(counts, "tnd").value
    words = np.array(["a", "b"])
    same = certify_predictions(
        words[PREDICTIONS[:, :400]], words[y[:400]], optimize=True, bound="tnd"
    )
    assert same.value == vote.certificate.value
    wrong = (vote.certificate.rho @ PREDICTIONS[:, 400:] > 0.5) != y[400:]
    assert pacnb.certify(vote, X[400:], y[400:], holdout=True).value == exact(wrong)
    with pytest.raises(ValueError, match="fitted on, not a hold-out"):
        pacnb.certify(vote, X[399::-1], y[399::-1], holdout=True)


def test_an_out_of_bag_vote_knows_its_rows():
    vote = certified_predictor(MODELS[2], X_TRAIN, Y_TRAIN)
    with pytest.raises(ValueError, match="fitted on, not a hold-out"):
        pacnb.certify(vote, X_TRAIN, Y_TRAIN, holdout=True)


def test_a_saved_vote_knows_even_a_part_of_its_rows():
    vote = pickle.loads(
        pickle.dumps(certified_predictor(MODELS, X, y, holdout=True, optimize=True))
    )
    with pytest.raises(ValueError, match="100 of the 100 hold-out rows"):
        pacnb.certify(vote, X[:100], y[:100], holdout=True)


def test_tuning_the_weights_costs_little():
    tuned = certify_predictions(PREDICTIONS, y, optimize=True)
    assert tuned.bound == "dirichlet" and tuned == certify_predictions(
        PREDICTIONS, y, optimize=True
    )
    assert tuned.value < 1.5 * certify_predictions(PREDICTIONS, y).value


def test_pipelines_that_read_text_and_frames():
    texts = [f"{'good' if label else 'bad'} film {i}" for i, label in enumerate(ALL_Y)]
    frame = pd.DataFrame({"word": [text[:3] for text in texts], "x": ALL_X[:, 0]})
    for rows, step in [(texts, CountVectorizer()), (frame, OneHotEncoder(handle_unknown="ignore"))]:
        model = make_pipeline(step, MultinomialNB()).fit(rows[:400], Y_TRAIN)
        found = pacnb.certify(model, rows[400:], y, holdout=True, X_train=rows[:400])
        assert found.value == pytest.approx(1 - 0.05 ** (1 / 800))


def test_labels_that_the_model_never_gives_are_errors():
    found = certify_predictions(["a"] * 50, ["a"] * 45 + ["z"] * 5)
    assert found.inputs["errors"] == 5
    assert "['z']" in repr(found)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_matrix])
@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(3, class_weight="balanced", random_state=0),
        ExtraTreesClassifier(3, random_state=0),
        BaggingClassifier(n_estimators=3, max_features=1, random_state=0),
        GradientBoostingClassifier(n_estimators=5, random_state=0),
        make_pipeline(MaxAbsScaler(), None, RandomForestClassifier(3, random_state=0)),
        GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [20]}, cv=2),
        KNeighborsClassifier(1),
        SVC(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_model_recognises_its_training_rows_and_no_others(model, container):
    model = clone(model).fit(container(X_TRAIN), Y_TRAIN)
    with pytest.raises(ValueError, match="fitted on, not a hold-out"):
        pacnb.certify(model, container(X_TRAIN), Y_TRAIN, holdout=True)
    as_many = container(X[:400])
    found = pacnb.certify(model, as_many, y[:400], holdout=True)
    assert found.value == exact(model.predict(as_many) != y[:400])


def test_a_holdout_that_overlaps_the_training_rows():
    with pytest.raises(ValueError, match="400 of the 1,200 hold-out rows are also in X_train"):
        pacnb.certify(MODELS[1], ALL_X, ALL_Y, holdout=True, X_train=X_TRAIN)
    found = pacnb.certify(MODELS[1], ALL_X[398:], ALL_Y[398:], holdout=True, X_train=X_TRAIN)
    assert found.value >= exact(MODELS[1].predict(X) != y).expected
    assert found.inputs["repeated_share"] == 2 / 802


def test_rows_that_repeat_by_chance_are_not_refused():
    model, rows = KNeighborsClassifier().fit(X_TRAIN.round(1), Y_TRAIN), X.round(1)
    plain = pacnb.certify(model, rows, y, holdout=True, independent=True)
    assert plain.value == exact(model.predict(rows) != y)
    assert pacnb.certify(model, rows, y, holdout=True, X_train=X_TRAIN.round(1)).value > plain.value


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model": []}, "empty list"),
        ({"model": PREDICTIONS}, "certify_predictions"),
        ({"model": LinearRegression().fit(X, y)}, "must be a classifier"),
        ({"X": [X, X]}, "2 rows, but y has 800 labels.*certify_predictions"),
        ({"X": {"left": X, "right": X}}, "certify_predictions"),
        ({"X": object()}, "got a object.*certify_predictions"),
        ({"X_train": []}, "X_train must hold"),
        ({"X_train": 400}, "X_train must hold"),
        ({"y": y[1:]}, "800 rows, but y has 799"),
        ({"y": y.astype(str)}, "model's own labels"),
        ({"y": np.where(y, np.nan, 0)}, "missing values"),
        ({"y": ["a"] * 799 + [float("nan")]}, "missing values"),
        ({"y": np.c_[y, y]}, "one class label a row"),
        ({"delta": 0}, "delta"),
        ({"delta": [0.1, 0.2]}, "one number"),
        ({"holdout": (X, y)}, "True or False"),
        ({"holdout": False, "X_train": X}, "X_train is for holdout=True"),
        ({"optimize": True}, "are for a list of models"),
        ({"model": MODELS, "bound": "clopper_pearson", "optimize": True}, "tuned on the scored"),
        ({"model": MODELS, "bound": "tandem"}, "bound must be one of"),
    ],
)
def test_bad_arguments(changes, cause):
    with pytest.raises(ValueError, match=cause):
        pacnb.certify(**{"model": MODELS[0], "X": X, "y": y, "holdout": True, **changes})


@pytest.mark.parametrize(
    ("predictions", "cause"),
    [(PREDICTIONS.T, "must have shape"), (PREDICTIONS / 3, "not scores"), ([], "must have shape")],
)
def test_bad_predictions(predictions, cause):
    with pytest.raises(ValueError, match=cause):
        certify_predictions(predictions, y)


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(3, random_state=0),
        KNeighborsClassifier(),
        make_pipeline(StandardScaler(), SVC()),
        GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [20]}, cv=2),
    ],
)
def test_the_whole_table_is_no_hold_out_set(model):
    with pytest.raises(ValueError, match="fitted on, not a hold-out"):
        pacnb.certify(clone(model).fit(X_TRAIN, Y_TRAIN), ALL_X, ALL_Y, holdout=True)


NOISE, COINS = np.random.default_rng(1).normal(size=(600, 8)), np.arange(600) % 2


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(10, random_state=0),
        DecisionTreeClassifier(random_state=0),
        make_pipeline(StandardScaler(), RandomForestClassifier(10, random_state=0)),
        CalibratedClassifierCV(DecisionTreeClassifier(random_state=0), cv=3),
        pacnb.MajorityVoteClassifier(n_estimators=10, random_state=0),
        KNeighborsClassifier(1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_model_that_was_fitted_before_the_split_is_refused_on_every_route(model):
    model, (rows, labels) = clone(model).fit(NOISE, COINS), (NOISE[::-3], COINS[::-3])
    other = DummyClassifier().fit(NOISE, COINS)
    first = certified_predictor(other, -NOISE, COINS, 0.01, holdout=True)
    for route in (
        lambda: pacnb.certify(model, rows, labels, holdout=True),
        lambda: pacnb.compare_models(other, model, rows, labels),
        lambda: pacnb.certified_vote([other, model], rows, labels),
        lambda: pacnb.certify_by_agreement(model, first, rows),
    ):
        with pytest.raises(ValueError, match="fitted on, not a hold-out"):
            route()
    assert pacnb.certify(model, -rows, labels, holdout=True).value > 0.45


def test_shuffled_training_rows_of_few_values_are_recognised():
    bits = (NOISE > 0).astype(int)
    model = RandomForestClassifier(20, random_state=0).fit(bits, COINS)
    with pytest.raises(ValueError, match="fill every leaf"):
        pacnb.certify(model, bits[::-1], COINS[::-1], holdout=True)


def test_a_small_tree_knows_its_rows():
    wide = NOISE.reshape(60, 80)
    with pytest.raises(ValueError, match="fitted on, not a hold-out"):
        model = DecisionTreeClassifier(random_state=0).fit(wide, COINS[:60])
        pacnb.certify(model, wide, COINS[:60], holdout=True)


@pytest.mark.parametrize("given", [None, NOISE[:400]])
def test_a_search_that_was_refitted_on_its_validation_rows_is_refused(given):
    split = PredefinedSplit([-1] * 400 + [0] * 200)
    search = GridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=split).fit(NOISE, COINS)
    with pytest.raises(ValueError, match=r"search was validated|600 rows, against 400"):
        pacnb.certify(search, NOISE[400:], COINS[400:], holdout=True, X_train=given)


FRAME = pd.DataFrame(ALL_X, columns=["u", "v"])
DISGUISES = {
    "float32": lambda rows: rows.astype("float32"),
    "float32 and back": lambda rows: rows.astype("float32").astype(float),
    "float16": lambda rows: rows.astype("float16"),
    "named, reordered": lambda rows: rows[["v", "u"]],
    "unnamed, reordered": lambda rows: rows.to_numpy()[:, ::-1],
    "shuffled": lambda rows: rows[::-1],
    "sparse": lambda rows: sparse.coo_array(rows.to_numpy("float32")),
    "lists": lambda rows: rows.to_numpy().tolist(),
    "polars": lambda rows: pl.DataFrame(rows[["v", "u"]].to_dict("list")),
}


@pytest.mark.parametrize("name", DISGUISES)
def test_training_rows_in_another_form_still_expose_a_leak(name):
    model, given = LogisticRegression().fit(FRAME[:400], Y_TRAIN), DISGUISES[name](FRAME[:400])
    with pytest.raises(ValueError, match="of the 1,200 hold-out rows are also in X_train"):
        pacnb.certify(model, FRAME, ALL_Y, holdout=True, X_train=given)
    found = pacnb.certify(model, FRAME[400:], y, holdout=True, X_train=given)
    assert found.value == exact(model.predict(FRAME[400:]) != y)


def test_a_leak_among_words_and_numbers_is_seen_in_any_precision():
    frame = FRAME.assign(word=np.where(ALL_X[:, 0] > 0, "a", "b"), k=np.arange(1200) % 3)
    model, given = DummyClassifier().fit(frame[:400], Y_TRAIN), frame[:400]
    given = given.astype({"u": "float32", "k": float})[["k", "word", "v", "u"]]
    for rows in (given, given.to_numpy()):
        with pytest.raises(ValueError, match="400 of the 1,200"):
            pacnb.certify(model, frame, ALL_Y, holdout=True, X_train=rows)


def test_a_leak_is_seen_however_texts_and_gaps_are_spelt():
    model, texts = DummyClassifier().fit(X_TRAIN, Y_TRAIN), np.arange(1200).astype(str)
    gaps = [[f"row {i}", None] for i in range(400)]
    nullable = FRAME.astype("Float64").mask(FRAME > 2)
    for rows, given in [
        (pd.Series(texts), list(texts[:400])),
        (pd.DataFrame({"name": [f"row {i}" for i in range(1200)], "size": np.nan}), gaps),
        (nullable.astype(float), nullable[:400]),
    ]:
        with pytest.raises(ValueError, match="400 of the 1,200"):
            pacnb.certify(model, rows, ALL_Y, holdout=True, X_train=given)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (FRAME[["u"]], r"only one of them has \['v'\]"),
        (FRAME.assign(label=1), r"only one of them has \['label'\]"),
        (X_TRAIN[:, :1], r"the 2 columns of X; got shape \(400, 1\)"),
        (X_TRAIN.T, r"the 2 columns of X; got shape \(2, 400\)"),
        (Y_TRAIN, r"the 2 columns of X; got shape \(400, 1\)"),
        (X_TRAIN.astype(str), "only one of them is all numbers"),
    ],
)
def test_training_rows_that_cannot_be_compared_are_refused(given, cause):
    model = LogisticRegression().fit(FRAME[:400], Y_TRAIN)
    with pytest.raises(ValueError, match=cause):
        pacnb.certify(model, FRAME, ALL_Y, holdout=True, X_train=given)


@pytest.mark.parametrize("given", [X_TRAIN.round(1), scale(X_TRAIN), -X_TRAIN[:50]])
@pytest.mark.parametrize("model", MODELS[1:])
def test_training_rows_that_the_model_does_not_know_are_refused(model, given):
    with pytest.raises(ValueError, match="X_train does not match"):
        pacnb.certify(model, X, y, holdout=True, X_train=given)


class Rule:
    def __init__(self, predict):
        self.predict = predict


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(FunctionTransformer(scale), SVC()).fit(X_TRAIN, Y_TRAIN),
        make_pipeline(FunctionTransformer(minmax_scale), SVC()).fit(X_TRAIN, Y_TRAIN),
        Rule(lambda rows: rows[:, 0] > np.quantile(rows[:, 0], 0.98)),
        Rule(lambda rows: np.roll(rows[:, 0], 1) > 0.5),
        DummyClassifier(strategy="uniform", random_state=0).fit(X_TRAIN, Y_TRAIN),
    ],
)
def test_a_model_that_reads_its_batch_is_refused(model):
    for given in (model, [MODELS[0], model]):
        with pytest.raises(ValueError, match="other rows of the batch"):
            pacnb.certify(given, X, y, holdout=True)


def test_a_batch_is_tried_when_a_single_row_cannot_be():
    def above_the_rest(rows):
        assert len(rows) > 1
        return rows[:, 0] > rows[:, 0].mean()

    with pytest.raises(ValueError, match="other rows of the batch"):
        pacnb.certify(Rule(above_the_rest), X, y, holdout=True)
    found = pacnb.certify(Rule(lambda rows: rows.squeeze()[:, 0] > 0), X, y, holdout=True)
    assert found.value == exact((X[:, 0] > 0) != y)


def test_noise_does_not_hide_a_model_that_reads_its_batch():
    rng = np.random.default_rng(0)
    noisy = Rule(lambda rows: rows[:, 0] + rng.normal(0, 0.02, len(rows)) > rows[:, 0].mean())
    with pytest.raises(ValueError, match="other rows of the batch"):
        pacnb.certify(noisy, X, y, holdout=True)


def test_a_random_model_is_scored_with_a_draw_for_each_row():
    """With one draw for a whole batch, it would be right on all rows or on none."""
    rng, labels = np.random.default_rng(0), (X[:, 0] > 0.5) * 1
    for _ in range(4):
        fair = Rule(lambda rows: (rows[:, 0] > 0.5) ^ (rng.random(len(rows)) < 0.3))
        assert 0.3 < pacnb.certify(fair, X, labels, 0.001, holdout=True).value < 0.42
        with suppress(ValueError):
            shared = Rule(lambda rows: (rows[:, 0] > 0.5) ^ (rng.random() < 0.3))
            assert pacnb.certify(shared, X, labels, 0.001, holdout=True).value > 0.3
