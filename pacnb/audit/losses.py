"""The audit of certificates from held-out losses: a hold-out set, folds, and the best candidate.

Most worlds have two or three kinds of row, or of group, so every sample can be listed and handed to
the very function that a user calls.
"""

from functools import partial
from itertools import product
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.special import comb, perm
from scipy.stats import binom
from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeClassifier

from pacnb import bounds, certification, certify, certify_losses, certify_predictions
from pacnb.audit.enumeration import RISKS, chances, coin_tosses, every_sample, tallies, worst
from pacnb.audit.finding import Rates
from pacnb.certification import ClippedError, certify_best, cross_certify
from pacnb.certification.given_folds import stratification_cost
from pacnb.typing import Array


def _column(at: int) -> Any:
    """A model whose prediction is one column of its input."""
    return SimpleNamespace(predict=lambda X: X[:, at])


def _held_out(y: Any, delta: float, **options: Any) -> float:
    """The certificate of a model that always says 0."""
    X = np.zeros((len(y), 1), dtype=int)
    return certify(_column(0), X, y, delta, holdout=True, independent=True, **options).value


def _laws(kinds: int) -> Array:
    """Distributions under which the last kind has every probability from rare to common."""
    rares, rest = np.geomspace(0.002, 0.9, 60), tallies(10, kinds - 1) / 10
    return np.array([[*(1 - rare) * others, rare] for rare, others in product(rares, rest)])


def predictions(delta: float, n: int = 100) -> Rates:
    """Exact. One predictor on a hold-out set, with every number of errors."""
    X, model = np.linspace(0, 1, n)[:, None], DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    risks, said = np.arange(1, 100)[:, None] / 100, model.predict(X)
    routes = {
        "certify_predictions": partial(certify_predictions, said),
        "certify(holdout)": partial(certify, model, X, holdout=True, independent=True),
    }
    for name, route in routes.items():
        false = [route(said ^ (np.arange(n) < k), delta).value for k in range(n + 1)] < risks
        yield name, "coins", "", worst(coin_tosses(n, risks), false)


def rare_losses(delta: float) -> Rates:
    """Exact. Most losses are small, and a few are a hundred times as large."""
    world, values, laws = "rare large losses", np.array([0, 0.01, 1]), _laws(3)
    counts = tallies(100, 3)
    false = bounds.betting(values, delta, counts=counts) < laws @ values[:, None]
    for flaw, size in {"": 1, "best of many": 1e9}.items():
        yield "betting", world, flaw, worst(chances(counts, laws), false, size)

    amounts, laws = np.array([-4.0, 95.0]), _laws(2)

    def of_losses(kinds: Any, peeks: bool) -> float:
        top = amounts[kinds].max() if peeks else 95
        return certify_losses(amounts[kinds], (-5, top), delta=delta).value

    def of_function(kinds: Any, peeks: bool) -> float:
        top = amounts[kinds].max() if peeks else 95
        return _held_out(amounts[kinds], delta, loss=np.subtract, loss_range=(-5, top))

    def of_costs(kinds: Any, transposed: bool) -> float:
        costs = ((-4, 95), (1, -5)) if transposed else ((-4, 1), (95, -5))
        return certify_predictions(0 * kinds, kinds, delta, loss=costs).value

    setting, peeking = (world, 30, laws, laws @ amounts), "range read off the sample"
    yield from every_sample("certify_losses", *setting, of_losses, peeking)
    yield from every_sample("certify(loss)", *setting, of_function, peeking)
    yield from every_sample("certify_predictions(costs)", *setting, of_costs, "costs transposed")


def rare_class(delta: float) -> Rates:
    """Exact. A row is of the common class, or of the rare one and found, or of it and missed."""
    said, truth, laws = np.array([0, 1, 0]), np.array([0, 1, 1]), _laws(3)

    def route(kinds: Any, overall: bool) -> float:
        if not (1 in truth[kinds] and (said == truth)[kinds].any()):
            return 1  # these samples are refused
        loss = None if overall else certification.ErrorOn(1)
        return certify_predictions(said[kinds], truth[kinds], delta, loss=loss).value

    missed, flaw = laws[:, 2] / laws[:, 1:].sum(axis=1), "overall error taken for the class's"
    return every_sample("certify_predictions(ErrorOn)", "rare class", 24, laws, missed, route, flaw)


def unequal_groups(delta: float) -> Rates:
    """Exact. The model is right on all 20 rows of a group, or on one of 2, or on none of 1."""
    wrong, laws = [[0] * 20, [0, 1], [1]], _laws(3)

    def route(kinds: Any, ignored: bool) -> float:
        y = np.concatenate([wrong[kind] for kind in kinds])
        groups = np.repeat(range(len(kinds)), [len(wrong[kind]) for kind in kinds])
        options = {} if ignored else {"groups": groups, "groups_train": []}
        return _held_out(y, delta, **options) if 0 in y else 1

    risks, flaw = laws @ [0, 0.5, 1], "groups ignored"
    return every_sample("certify(groups)", "unequal groups", 10, laws, risks, route, flaw)


def two_models(delta: float) -> Rates:
    """Exact. On a row both models are right, or only the first, or only the second."""
    said, laws = np.array([[0, 0], [0, 1], [1, 0]]), _laws(3)
    compare = partial(certification.compare_models, _column(0), _column(1), loss=np.not_equal)

    def route(kinds: Any, unguarded: bool) -> Any:
        copies = 50 if unguarded else 3
        X = np.repeat(np.column_stack([said[kinds], range(len(kinds))]), copies, axis=0)
        found = compare(X, 0 * X[:, 0], delta, independent=unguarded)
        return found.lower, found.upper

    gaps = laws @ [0, -1, 1]
    return every_sample("compare_models", "two models", 8, laws, gaps, route, "copies counted")


def plans(delta: float) -> Rates:
    """Exact. A plan of power 1 − δ fails when a set of that size, or larger, misses its goal."""
    sizes, goals = np.arange(1, 5000), [(0.002, 0.01), (0.03, 0.05), (0.3, 0.4)]
    for flaw in "", "first tooth of the saw":
        rate = 0.0
        for error, goal in goals:
            allowed = binom.ppf(0.05, sizes, goal) - 1  # the most errors that certify the goal
            missed = binom.sf(allowed, sizes, error)
            plan = certification.rows_needed(error, goal, power=1 - delta)
            start = np.argmax(missed <= delta) if flaw else plan - 1
            rate = max(rate, float(missed[start:].max()))
        yield "rows_needed", "plans", flaw, rate


class _Echo(BaseEstimator):
    """It learns nothing, and predicts its input. So we can choose where it errs."""

    classes_ = 0, 1

    def fit(self, X: Any, y: Any) -> Any:
        return self

    def predict(self, X: Any) -> Any:
        return X


def three_folds(delta: float, m: int = 3) -> Rates:
    """Exact. Three models or candidates of equal risk, with every number of errors on `m` rows.

    On a row either two of the models err or none does, which is the worst for their vote.
    """
    y, risks = np.zeros(3 * m, int), RISKS.ravel()
    fold = cross_certify(_Echo(), y, y, independent=True).folds_
    place, world = np.argsort(np.argsort(fold)) % m, ("three of equal risk", 3, coin_tosses(m))

    def folded(errors: Any, loss: Any = None) -> Any:
        said = 1 * (place < errors[fold])
        return cross_certify(_Echo(), said, y, loss=loss, delta=delta, independent=True).certificate

    def vote(errors: Any, flawed: bool) -> Any:
        found = folded(errors)
        return np.mean(found.inputs["limits"]) if flawed else found.value

    def average(errors: Any, flawed: bool) -> Any:
        return errors.mean() / m if flawed else folded(errors, ClippedError(0, 1)).value

    def member(errors: Any, flawed: bool) -> Any:
        return best(errors, True) if flawed else folded(errors, np.not_equal).value

    def best(errors: Any, flawed: bool) -> Any:
        wrong = np.arange(m)[:, None] < errors
        return certify_best(wrong[:, [errors.argmin()]] if flawed else wrong, delta=delta).value

    worst_vote = np.minimum(1.5 * risks, 1)
    yield from every_sample("cross_certify", *world, worst_vote, vote, "mean of the limits")
    yield from every_sample("cross_certify(convex)", *world, risks, average, "mean of the scores")
    yield from every_sample("cross_certify(any loss)", *world, risks, member, "δ not split")
    yield from every_sample("certify_best", *world, risks, best, "best of three unpaid")


def stratified_folds(delta: float, n: int = 10) -> Rates:
    """Exact. One of two stratified folds, and a model that errs on the classes that it never saw.

    There are 2 to 29 equally likely classes. StratifiedKFold numbers them as they first appear,
    sorts the labels, and deals them out in turn. We list every such sorted sample.
    """
    labels = np.cumsum([(0, *steps) for steps in product((0, 1), repeat=n - 1)], axis=1)
    counts, test = (labels[..., None] == np.arange(n)).sum(axis=1), np.arange(n) % 2 == 0
    later, sizes = n - counts.cumsum(axis=1), np.arange(2.0, 30)[:, None]
    orders = np.where(counts > 0, comb(later + counts - 1, counts - 1), 1).prod(axis=1)
    chance = orders * perm(sizes, labels[:, -1] + 1) / sizes**n
    errors = np.array([np.isin(y[test], y[~test], invert=True).sum() for y in labels])
    risks = 1 - np.array([len(set(y[~test])) for y in labels]) / sizes
    cost, m = np.array([stratification_cost(y, test) for y in labels]), test.sum()
    paid = bounds.chernoff(errors / m, m, delta / np.exp(cost))
    unpaid = bounds.clopper_pearson(errors, m, delta)
    for flaw, limits in ("", paid), ("stratification unpaid", unpaid):
        yield "certify(stratified)", "rare classes", flaw, worst(chance, limits < risks)
