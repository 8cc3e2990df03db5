"""Out-of-bag certificates: the number, what we assume of scikit-learn, and every refusal."""

import math
import re
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import rel_entr
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.fixes import parse_version

import pacnb
from pacnb.certification import certified_predictor

ROWS = 900
TAKES_NAN = parse_version(sklearn.__version__).release >= (1, 9)
ALL_X, ALL_Y = make_classification(
    3000, 6, n_informative=4, n_redundant=0, class_sep=3, weights=[0.7], random_state=1
)
X, y, NEW_X, NEW_Y = ALL_X[:ROWS], ALL_Y[:ROWS], ALL_X[ROWS:], ALL_Y[ROWS:]


def forest(size=6, **settings):
    return RandomForestClassifier(size, **{"random_state": 0, **settings})


def bagging(member=None, **settings):
    return BaggingClassifier(member, 6, random_state=0, **settings)


ACCEPTED = {
    "forest": forest(),
    "unseeded": forest(random_state=None),
    "small bags": forest(max_samples=0.4, max_depth=3, criterion="entropy"),
    "pruned": forest(ccp_alpha=0.01, min_weight_fraction_leaf=0.01, max_leaf_nodes=20),
    "balanced_subsample": forest(class_weight="balanced_subsample", min_samples_leaf=5),
    "extra trees": ExtraTreesClassifier(6, bootstrap=True, random_state=0),
    "bagging": bagging(),
    "pasting": bagging(bootstrap=False, max_samples=0.5),
    "patches": bagging(max_features=4, bootstrap_features=True),
    "neighbours": bagging(KNeighborsClassifier(3), max_features=5),
    "wrapped SVC": bagging(make_pipeline(StandardScaler(), SVC()), max_samples=0.3),
    "wrapped tree": bagging(make_pipeline(DecisionTreeClassifier(class_weight="balanced"))),
}


@cache
def accepted(name):
    return clone(ACCEPTED[name]).fit(X, y)


def member_predictions(model, rows):
    columns = getattr(model, "estimators_features_", [slice(None)] * len(model.estimators_))
    pairs = zip(model.estimators_, columns, strict=True)
    return np.array([member.predict(rows[:, c]) for member, c in pairs]).astype(int)


def tandem_by_hand(model, delta):
    wrong = member_predictions(model, X) != y
    unseen = [set(range(ROWS)) - set(bag) for bag in model.estimators_samples_]
    shares, least = [], ROWS
    for h, first in enumerate(unseen):
        for g, second in enumerate(unseen):
            shared = list(first & second)
            shares.append((wrong[h, shared] & wrong[g, shared]).mean())
            least = min(least, len(shared))
    q, budget = np.mean(shares), math.log(2 * math.sqrt(least) / delta) / least
    return 4 * brentq(lambda p: rel_entr(q, p) + rel_entr(1 - q, 1 - p) - budget, q, 1 - 1e-9)


@pytest.mark.parametrize("name", ACCEPTED)
def test_the_value_is_the_tandem_bound_and_the_predictor_is_the_hard_vote(name):
    model = accepted(name)
    vote = certified_predictor(model, X, y, 0.1)
    assert vote.certificate.value == pytest.approx(min(tandem_by_hand(model, 0.1), 1), abs=1e-9)
    assert np.array_equal(vote.predict(NEW_X), member_predictions(model, NEW_X).sum(axis=0) > 3)


SEEDED = [name for name in ACCEPTED if name != "unseeded"]
WITH_GAPS = [name for name in SEEDED if TAKES_NAN and name not in ("neighbours", "wrapped SVC")]


@pytest.mark.parametrize(("name", "gaps"), [*product(SEEDED, [False]), *product(WITH_GAPS, [True])])
def test_a_member_does_not_depend_on_its_out_of_bag_rows(name, gaps):
    """The theorem's assumption, tried on scikit-learn itself."""
    model = clone(ACCEPTED[name]).set_params(n_estimators=1)
    before = clone(model).fit(X, y)
    unseen = np.setdiff1d(np.arange(ROWS), before.estimators_samples_[0])
    other_X, other_y, probe = X.copy(), y.copy(), NEW_X[:500].copy()
    other_X[unseen], other_y[unseen] = 50 * NEW_X[: len(unseen)], 1
    if gaps:
        other_X[unseen[::3], :3], other_y[unseen[0]], probe[::4, :3] = np.nan, 2, np.nan
    after = clone(model).fit(other_X, other_y)
    assert np.array_equal(before.estimators_samples_, after.estimators_samples_)
    assert np.array_equal(member_predictions(before, probe), member_predictions(after, probe))


@pytest.mark.parametrize("model", [forest(), bagging()])
def test_labels_and_containers_do_not_change_the_number(model):
    fitted = clone(model).fit(X, y)
    expected = pacnb.certify(fitted, X, y).value
    assert expected < 1
    frame, words = pd.DataFrame(X, columns=list("abcdef")), np.array(["no", "yes"])[y]
    for rows, labels in [
        (X, y + 1),
        (X, 2.0 * y - 1),
        (X, y == 1),
        (X.tolist(), words.tolist()),
        (frame, pd.Series(words, dtype="category")),
        (frame, pd.Series(words, dtype=object)),
    ]:
        vote = certified_predictor(clone(model).fit(rows, labels), rows, labels)
        assert vote.certificate.value == expected
        assert np.mean(vote.predict(rows) == np.asarray(labels)) > 0.9
    for container in (sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix):
        assert pacnb.certify(fitted, container(X), y).value == expected


def test_missing_values_and_a_class_that_most_bags_lack():
    rows, labels = X.copy(), y + 1
    rows[::7, 0], labels[5] = np.nan if TAKES_NAN else -9, 0
    for model in (forest(), bagging(make_pipeline(DecisionTreeClassifier()))):
        vote = certified_predictor(model.fit(rows, labels), rows, labels)
        assert np.mean(vote.predict(NEW_X) != NEW_Y + 1) < vote.certificate.value < 1


@pytest.mark.parametrize("name", ["forest", "extra trees", "bagging"])
def test_missing_values_are_refused_where_trees_can_read_them(name, monkeypatch):
    rows = X.copy()
    rows[::7, 0] = np.nan
    model = clone(ACCEPTED[name]).fit(rows, y)
    monkeypatch.setattr(sklearn, "__version__", "1.8.0")
    with pytest.raises(ValueError, match=r"missing values.*Upgrade"):
        pacnb.certify(model, rows, y)


def test_optimised_weights_are_the_ones_that_vote():
    model = forest(max_depth=2).fit(X, y)
    vote = certified_predictor(model, X, y, bound="fo", optimize=True)
    assert vote.certificate.value < pacnb.certify(model, X, y, bound="fo").value
    expected = vote.certificate.rho @ member_predictions(model, NEW_X) > 0.5
    model.fit(X, 1 - y)  # the predictor keeps its own copy
    assert np.array_equal(vote.predict(NEW_X), expected)


def grown(model, changes, rows=X):
    model.set_params(warm_start=True).fit(X, y)
    return model.set_params(n_estimators=9, **changes).fit(rows, y)


def test_a_warm_start_that_changes_nothing_is_accepted():
    assert pacnb.certify(grown(forest(), {}), X, y) == pacnb.certify(forest(9).fit(X, y), X, y)


def picked(model):
    model.estimators_ = model.estimators_[1:]
    return model.set_params(n_estimators=5)


class Resampling(RandomForestClassifier):
    """Stands for the forests of imbalanced-learn."""


class Homemade(KNeighborsClassifier):
    """It could read anything."""


WEIGHTS = np.where(y == 1, 5.0, 1.0)
BALANCED_TREE = DecisionTreeClassifier(class_weight="balanced")
REFUSED = {
    "class_weight dict": (lambda: forest(class_weight={0: 1, 1: 9}).fit(X, y), "class_weight"),
    "balanced": (lambda: forest(class_weight="balanced").fit(X, y), "balanced_subsample"),
    "class_weight unset": (
        lambda: forest(class_weight="balanced").fit(X, y).set_params(class_weight=None),
        "weight",
    ),
    "forest weights": (lambda: forest().fit(X, y, sample_weight=WEIGHTS), "sample_weight"),
    "zero weights": (lambda: forest().fit(X, y, sample_weight=X[:, 0] < 4), "sample_weight"),
    "bagging weights": (lambda: bagging().fit(X, y, sample_weight=WEIGHTS), "sample_weight"),
    "bagged SVC": (lambda: bagging(SVC()).fit(X, y), "make_pipeline(SVC"),
    "bagged regression": (lambda: bagging(LogisticRegression()).fit(X, y), "make_pipeline"),
    "bagged balanced tree": (lambda: bagging(BALANCED_TREE).fit(X, y), "class_weight"),
    "bagged stranger": (lambda: bagging(Homemade()).fit(X, y), "Homemade"),
    "frozen member": (
        lambda: bagging(make_pipeline(FrozenEstimator(SVC().fit(X, y)))).fit(X, y),
        "FrozenEstimator",
    ),
    "warm bagging": (lambda: grown(bagging(), {}), "warm_start"),
    "warm_start unset": (lambda: grown(bagging(), {}).set_params(warm_start=False), "warm_start"),
    "warm, new depth": (lambda: grown(forest(), {"max_depth": 2}), "warm starts"),
    "warm, new bags": (lambda: grown(forest(), {"max_samples": 0.5}), "warm starts"),
    "warm, bootstrap": (lambda: grown(forest(bootstrap=False), {"bootstrap": True}), "warm starts"),
    "warm, new rows": (lambda: grown(forest(), {}, NEW_X[:ROWS]), "warm starts"),
    "picked trees": (lambda: picked(forest().fit(X, y)), "chosen after fit"),
    "extra trees": (lambda: ExtraTreesClassifier(3).fit(X, y), "bootstrap=True"),
    "whole bags": (lambda: bagging(bootstrap=False).fit(X, y), "bootstrap=True"),
    "bootstrap set late": (
        lambda: forest(bootstrap=False).fit(X, y).set_params(bootstrap=True),
        "bootstrap=True",
    ),
    "monotonic": (lambda: forest(monotonic_cst=[1, 0, 0, 0, 0, 0]).fit(X, y), "monotonic_cst"),
    "subclass": (lambda: Resampling(3).fit(X, y), "subclass"),
    "pipeline": (lambda: make_pipeline(StandardScaler(), forest()).fit(X, y), "all rows"),
    "search": (lambda: GridSearchCV(forest(2), {"max_depth": [1]}, cv=2).fit(X, y), "all rows"),
    "boosting": (lambda: GradientBoostingClassifier(n_estimators=2).fit(X, y), "no out-of-bag"),
    "own certificate": (lambda: pacnb.GaussianLinearClassifier().fit(X, y), "certificate_"),
    "two outputs": (lambda: forest().fit(X, np.c_[y, y]), "2 outputs"),
    "other rows": (lambda: forest().fit(X[:500], y[:500]), "fitted on 500 rows"),
    "other labels": (lambda: forest().fit(X, y + 1), "labels [1, 2]"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_with_the_cause_and_a_remedy(name):
    make, cause = REFUSED[name]
    model = make()
    with pytest.raises(ValueError, match=re.escape(cause) + ".*holdout=True"):
        pacnb.certify(model, X, y)


@pytest.mark.parametrize("name", ACCEPTED)
def test_rows_in_another_order_are_refused(name):
    model = accepted(name)
    shuffled, within_classes = np.random.default_rng(0).permutation(ROWS), np.arange(ROWS)
    within_classes[y == 0] = np.roll(within_classes[y == 0], 1)  # y itself stays as it was
    for order in (shuffled, within_classes):
        with pytest.raises(ValueError, match="in the same order"):
            pacnb.certify(model, X[order], y[order])


def test_a_pipeline_that_is_routed_the_weights_is_caught_by_its_refit():
    with sklearn.config_context(enable_metadata_routing=True):
        # The scaler asks for the weights, so bagging hands all rows on to the neighbours.
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        member = make_pipeline(scaler, KNeighborsClassifier(1))
        model = bagging(member, max_samples=0.1).fit(X, y)
    with pytest.raises(ValueError, match="does not match"):
        pacnb.certify(model, X, y)


def test_a_member_that_scales_each_batch_is_refused():
    member = make_pipeline(FunctionTransformer(scale), DecisionTreeClassifier(max_depth=3))
    with pytest.raises(ValueError, match="a member depend on the other rows"):
        pacnb.certify(bagging(member).fit(X, y), X, y)


@pytest.mark.skipif(
    "categorical_features" not in forest().get_params(), reason="new in scikit-learn 1.10"
)
def test_categories_that_were_learnt_from_all_rows_are_refused():
    rows, new = np.c_[X[:, 0] > 0, X], np.c_[NEW_X[:, 0] > 0, NEW_X]
    tree = DecisionTreeClassifier(categorical_features=[0])
    for model in (forest(categorical_features=[0]), bagging(tree)):
        with pytest.raises(ValueError, match=r"categorical_features.*holdout=True"):
            pacnb.certify(model.fit(rows, y), rows, y)
        with pytest.raises(ValueError, match="fitted on, not a hold-out"):
            pacnb.certify(model, rows, y, holdout=True)
        assert pacnb.certify(model, new[:ROWS], NEW_Y[:ROWS], holdout=True).value < 0.1
    unset = forest(categorical_features=[0]).fit(rows, y).set_params(categorical_features=None)
    with pytest.raises(ValueError, match="categorical_features"):
        pacnb.certify(unset, rows, y)
    assert pacnb.certify(bagging(make_pipeline(tree)).fit(rows, y), rows, y).value < 1


def test_what_is_no_classifier_is_named():
    with pytest.raises(ValueError, match=r"a classifier; got a RandomForestRegressor.*loss="):
        pacnb.certify(RandomForestRegressor(2).fit(X, y), X, y)
    with pytest.raises(ValueError, match=r"got the class RandomForestClassifier$"):
        pacnb.certify(RandomForestClassifier, X, y)


def test_an_unfitted_model_and_an_unknown_release_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="not fitted"):
        pacnb.certify(forest(), X, y)
    model = forest().fit(X, y)
    monkeypatch.setattr(sklearn, "__version__", "9.1.0")
    with pytest.raises(ValueError, match=r"scikit-learn 9\.1\.0"):
        pacnb.certify(model, X, y)
