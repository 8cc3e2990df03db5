r"""Establish that the folds of a user's own cross-validation are test sets, or refuse.

Stratified folds are not quite test sets: a model's training rows tell it how many rows of each
class its fold has. With many rare classes a plain limit is then false. Proposition 24.1 of the book
repairs it. Of n rows let m be in the fold, and let class c have :math:`m_c` rows in the fold and
:math:`t_c` outside it. Let C classes have :math:`t_c > 0`; count all others as one more class, on
whose rows the model always errs. With probability at least 1 − δ,

.. math:: L(h) \le \mathrm{kl}^+\Big(\hat L(h), \frac{\ln(\Gamma/\delta)}{m}\Big), \qquad
          \Gamma = 3^C \frac{n!}{(n-m)!} \prod_c \frac{t_c!}{(t_c + m_c)!} (m_c/m)^{m_c}

The 3 is the number of values that :math:`m_c` can have, given :math:`t_c`: with K folds,
:math:`(K-1) m_c - t_c` lies strictly between −K and K. If D rows are copies and are left out, the
ends move to −K − (K − 1)D and K + D. Then :math:`m_c` can have 3 + 2D values, and m can have 1 + D.
"""

import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
from scipy.special import gammaln, xlogy
from sklearn.metrics import check_scoring, get_scorer_names
from sklearn.metrics.cluster import contingency_matrix
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from pacnb.certification.scoring import Scores
from pacnb.divergences import kl_inv_upper
from pacnb.guards import neighbours_are_alike
from pacnb.rows import Rows, count_rows, take
from pacnb.typing import Indices, Mask

_AT_RANDOM = "Use cv=GroupKFold(3, shuffle=True), which deals whole groups at random"


def unpack(result: dict[str, Any], X: Any) -> tuple[tuple[Any, ...], Indices]:
    """The models, and the fold of each row."""
    if not {"estimator", "indices"} <= set(result):
        _refuse("call cross_validate with return_estimator=True and return_indices=True")
    trains, tests = result["indices"]["train"], result["indices"]["test"]
    tested, n = np.sort(np.concatenate(tests)), count_rows(X)
    if not np.array_equal(tested, np.arange(n)):
        _refuse(
            f"each of the {n:,} rows of X must be in one test fold, but the folds have "
            f"{len(tested):,}. Pass the same X, and use KFold or StratifiedKFold, not shuffle "
            "splits, repeats or splits of a time series"
        )
    for k, (train, test) in enumerate(zip(trains, tests, strict=True)):
        if not np.array_equal(np.sort(train), np.setdiff1d(tested, test)):
            _refuse(f"model {k} must be trained on all rows outside its test fold, and on no other")
    return tuple(result["estimator"]), _fold_of(tests)


def look_stratified(result: dict[str, Any], fold: Indices, rows: Rows) -> bool:
    """Whether the folds look stratified. Those that are neither that nor random are refused."""
    scorers = [None, *(name for name in get_scorer_names() if "mutual" not in name)]  # too slow
    if not any(_reproduces(result, rows, scorer) for scorer in scorers):
        _refuse(
            "X and y do not give the test scores that it holds. Pass the very rows that were given "
            "to cross_validate, in that order. We cannot repeat a scorer of your own, so add a "
            "named one, such as 'accuracy', to its scoring"
        )
    if rows.groups is not None:
        _check_groups(fold, rows.groups, rows.classes)
        return False
    if np.ptp(np.bincount(fold)) > 1:
        _refuse("its folds differ in size, so they are not random. If they are groups, pass groups")
    stratified = rows.classes.any() and _spread(fold, rows.classes) <= 1
    order = rows if stratified else replace(rows, classes=0 * fold)
    columns = fold[:, None], rows.y.reshape(len(rows), -1), rows.cells
    in_runs, *ordered = (neighbours_are_alike(replace(order, cells=each)) for each in columns)
    if in_runs and any(ordered):
        _refuse(
            "neighbouring rows are alike, and share their folds, which are therefore not random. "
            "If the rows were merely sorted, use cv=KFold(3, shuffle=True); or else pass groups"
        )
    return bool(stratified)


def stratification_cost(classes: Indices, test: Mask, repeats: int = 0) -> float:
    """ln Γ, for distinct rows of some `classes`, of which those in `test` are scored."""
    known = np.unique(classes[~test])
    lumped = np.where(np.isin(classes, known), classes + 1, 0)
    t, m = (np.bincount(lumped, part) for part in (~test, test))
    ways = len(known) * np.log(3 + 2 * repeats) + np.log(1 + repeats)
    each = gammaln(t + 1) - gammaln(t + m + 1) + xlogy(m, m / m.sum())
    return max(ways + gammaln(len(test) + 1) - gammaln(t.sum() + 1) + each.sum(), 0.0)


def stratified_limit(
    scores: Scores, at: Indices, delta: float, in_fold: Mask, copies: bool
) -> float:
    """One model's limit, from the rows `at` of its fold. Equal rows may be read as `copies`."""
    rows, (low, high) = scores.rows, scores.loss_range
    case = rows.keys if copies else np.arange(len(rows))
    first, test = np.unique(case, True)[1], np.bincount(case, ~in_fold) == 0
    cost = stratification_cost(rows.classes[first], test, len(rows) - len(first))
    known = np.isin(rows.classes[at], rows.classes[~in_fold])
    mean = np.where(known, (scores.losses[at] - low) / (high - low), 1).clip(0, 1).mean()
    return min(low + (high - low) * kl_inv_upper(mean, (cost - np.log(delta)) / len(at)), high)


def _reproduces(result: dict[str, Any], rows: Rows, name: str | None) -> bool:
    """Whether a scorer gives, on these rows, one of the lists of test scores in the `result`."""
    left = [scores for key, scores in result.items() if key.startswith("test_")]
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # most suit other tasks
        for k, model in enumerate(result["estimator"]):
            at = result["indices"]["test"][k]
            again = check_scoring(model, name)(model, take(rows.X, at), rows.y[at])
            if not (left := [each for each in left if np.isclose(each[k], again, 1e-6, 0)]):
                return False
        return True
    return False


def _check_groups(fold: Indices, groups: Indices, classes: Indices) -> None:
    """Refuse folds that split a group, or that were balanced by looking at the groups."""
    home = fold[np.unique(groups, True)[1]]
    if (home[groups] != fold).any():
        _refuse(f"some groups have rows in several folds. {_AT_RANDOM}")
    unsorted = np.count_nonzero(np.diff(classes)) > classes.max()
    for splitter, by in ((GroupKFold, 0 * classes), (StratifiedGroupKFold, classes)):
        even = _fold_of([test for _, test in splitter(fold.max() + 1).split(by, by, groups)])
        if not _spread(groups, by) and unsorted and np.array_equal(fold, even):
            return  # groups of one size are simply dealt in turn
        balanced = _spread(groups, by) and _spread(fold, by) <= _spread(even, by)
        if balanced or np.ptp(np.bincount(home)) > 1:
            _refuse(
                "its folds look balanced by the sizes or the labels of the groups, and we know no "
                f"bound for such folds. {_AT_RANDOM}"
            )


def _fold_of(tests: Any) -> Indices:
    return np.repeat(range(len(tests)), list(map(len, tests)))[np.argsort(np.concatenate(tests))]


def _spread(parts: Indices, classes: Indices) -> int:
    """By how many rows of one class two parts differ at most."""
    return int(np.ptp(contingency_matrix(parts, classes), axis=0).max())


def _refuse(fault: str) -> NoReturn:
    raise ValueError(
        f"cannot certify this cross-validation: {fault}. "
        "Or let pacnb.cross_certify(estimator, X, y) make the folds."
    )
