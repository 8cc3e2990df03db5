"""A user's own rows on their way into a study: checked once, and drawn afresh for each seed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils import check_X_y

from pacnb import guards, keys
from pacnb.bounds import clopper_pearson
from pacnb.certificate import Certificate
from pacnb.rows import Rows, names_subjects
from pacnb.streams import stream
from pacnb.typing import Indices


def admit(X: Any, y: Any, groups: Any = None, *, independent: bool) -> Rows:
    """Rows of floats, with the classes numbered in sorted order; or a refusal.

    The test of order is made once for all studies and seeds, with a small forest.
    """
    named = [name for name in getattr(X, "columns", ()) if names_subjects(name, np.ravel(X[name]))]
    if groups is None and len(named) == 1 and not independent:
        groups = X[named[0]]
    matrix, labels = check_X_y(X, y, accept_sparse="csr", dtype=np.float64, order="C")
    rows, codes = Rows.of(X, y, groups, independent=independent), keys.codes(labels)
    rows = replace(rows, X=matrix.toarray() if issparse(matrix) else matrix, y=codes)
    at = draw(rows, 0)
    if not rows.y.any() or len(at) < 10:
        got = f"{rows.y.max() + 1} and {len(at)}"
        raise ValueError(f"it must have at least 2 classes, and 10 rows or groups; got {got}")
    if not independent:
        _check_order(rows.take(np.sort(at)), np.argsort(at).argsort())
    return rows


def _check_order(rows: Rows, order: Indices) -> None:
    def errors(train: Indices, test: Indices) -> Any:
        forest = RandomForestClassifier(30, random_state=0).fit(rows.X[train], rows.y[train])
        return forest.predict(rows.X[test]) != rows.y[test]

    test, train = np.split(order, [len(order) // 5])
    value = holdout_bound(wrong := errors(train, test), 0.05, rows.take(test, train))
    found = bare(value, 0.05, inputs={"emp_risk": wrong.mean()})
    split = next(guards.second_splits(rows))  # the rows in their given order
    guards.check_split(rows, found, errors, split, "groups (--group)")


def draw(rows: Rows, seed: int) -> Indices:
    """The rows of one run, in an order that no seed of the user's gives; one row of each group."""
    order = stream(seed, "study").permutation(len(rows))
    if rows.groups is None:
        return order
    return stream(seed, "groups").permutation(order[np.unique(rows.groups[order], True)[1]])


def either_way(rows: Rows | None, delta: float, on: Callable[[Any], float]) -> float:
    """A bound `on` all the rows, or `under_both_readings` of them if they are a user's own."""
    plain = on(slice(None))
    if rows is None or not 0 <= plain < 1:
        return plain
    both = guards.under_both_readings(rows, lambda at: bare(on(at), delta), bare(plain, delta))
    return both.value


def holdout_bound(wrong: Any, delta: float, rows: Rows | None) -> float:
    """Clopper-Pearson from the errors on held-out rows."""
    return either_way(rows, delta, lambda i: clopper_pearson(wrong[i].sum(), len(wrong[i]), delta))


def bare(value: float, delta: float, **fields: Any) -> Certificate:
    """A number in the form that the guards take."""
    return Certificate(value=min(value, 1), delta=delta, bound="", risk_of="predictor", **fields)
