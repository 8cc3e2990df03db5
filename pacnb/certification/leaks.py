"""Refuse a hold-out set that the model can be shown to have seen.

It is the easiest mistake to make, and it certifies a forest as nearly perfect. We catch it where we
are given the training rows, or where the model keeps a trace of them. Other leaks pass unseen.
"""

import warnings
from dataclasses import replace
from typing import Any, NoReturn

import narwhals as nw
import numpy as np
from scipy import sparse
from scipy.stats import hypergeom
from sklearn.ensemble._forest import BaseForest

from pacnb import checks
from pacnb.certification import traces
from pacnb.keys import NUMBERS, as_cells, row_keys, without_serials
from pacnb.rows import Rows, count_rows, group_keys
from pacnb.typing import NDArray


def held_out(models: tuple[Any, ...], rows: Rows, X_train: Any) -> Rows:
    """The `rows`, each with the number of its copies that the `models` are known to have seen."""
    seen, part = rows.seen, len(rows) * (1 - 1 / len(models))
    folded = len(models) > 2 and all(abs(traces.rows_fitted(m) - part) < 1 for m in models)
    if folded and X_train is None:
        _refuse("each model has counted as many rows as a cross-validation of them would give it")
    if X_train is not None:
        X_train = _in_the_order_of(rows.X, checks.unmasked("X_train", X_train))
        seen = _copies_in(rows.cells, as_cells(X_train), "X_train")
    for model in models:
        with warnings.catch_warnings(action="ignore"):  # of names that an inner estimator lacks
            if X_train is not None:
                _check_record(model, X_train)
            seen = np.maximum(seen, _check_traces(model, rows, seen, X_train is not None))
    return replace(rows, seen=seen)


def check_groups(groups: Any, groups_train: Any) -> None:
    """Refuse a hold-out set that shares a group with the training rows."""
    if groups is None and groups_train is None:
        return
    if groups is None or groups_train is None:
        raise ValueError(
            "groups and groups_train go together, so that we can check that no group is both "
            "trained on and scored. If the model saw no rows of this source, pass groups_train=[]."
        )
    groups_train = list(groups_train) if isinstance(groups_train, set | frozenset) else groups_train
    here, there = group_keys("groups", groups), set(group_keys("groups_train", groups_train))
    if there and not {type(key) for key in here} & {type(key) for key in there}:
        raise ValueError(
            "groups and groups_train must name groups in the same way; "
            f"got {here[0]!s} in one and {there.pop()!s} in the other"
        )
    if shared := [key for key in here if key in there]:
        raise ValueError(
            f"{len(shared):,} of the {len(here):,} hold-out rows belong to groups that are also in "
            f"groups_train, such as {shared[0]!s}. Split by group before you train, as "
            "scikit-learn's GroupShuffleSplit does."
        )


def fingerprints(rows: Rows) -> NDArray[np.int64]:
    """Keys by which a predictor that has learnt from these rows can know them again."""
    return row_keys(_shortened(rows.cells, np.float32))


def _check_traces(model: Any, rows: Rows, seen: NDArray[Any], told: bool) -> NDArray[Any]:
    """Refuse rows that have left their mark on the model. Count the copies that it stores."""
    if (learnt := getattr(model, "_learnt_from", None)) is not None:
        seen = np.maximum(seen, _count(fingerprints(rows), np.ravel(learnt), "its training rows"))
    found = list(traces.parts(model, rows.X))
    for part, X in found:
        if (stored := traces.stored_rows(part)) is None:
            continue
        cells, n = as_cells(X), len(rows)
        cases, values = len(set(row_keys(cells))), cells.data if sparse.issparse(cells) else cells
        # Of rows with few values, which recur by chance, one copy may be the only support vector.
        if not (hasattr(part, "support_") and cases < n and len(np.unique(values)) < n / 2):
            copies = _copies_in(cells, as_cells(stored), "the rows that the model stores")
            faithful = not told and cases > 0.9 * len(set(rows.keys))  # no step has merged cases
            seen = np.maximum(seen, copies) if X is rows.X or faithful else seen
    if not told and any(len(fold) == len(rows) for _, fold in traces.given_folds(model)):
        _refuse("they are as many as the search was validated on, and no X_train tells them apart")
    trees, bagged = traces.trees_in(found), traces.parts(model, rows.X, in_bag=True)
    if traces.fills_every_leaf(trees) or traces.matches_every_leaf(traces.trees_in(list(bagged))):
        _refuse("they fill every leaf of its trees as the training rows did")
    fresh = np.intersect1d(np.unique(rows.keys, return_index=True)[1], np.flatnonzero(seen == 0))
    if traces.made_the_thresholds([(tree, X[fresh]) for tree, X in trees]):
        _refuse("the thresholds of its trees lie exactly midway between them")
    return seen


def _check_record(model: Any, X_train: Any) -> None:
    """Refuse an `X_train` that lacks rows which the model was fitted on: they may be in `X`."""
    fitted, given = traces.rows_fitted(model), count_rows(X_train)
    model, lacks = getattr(model, "best_estimator_", model), False
    if isinstance(model, BaseForest) or hasattr(model, "tree_") or hasattr(model, "train_score_"):
        trees = traces.trees_in(list(traces.parts(model, X_train)))
        lacks = any((now < then).any() for then, now in traces.leaf_counts(trees))
    elif (stored := traces.stored_rows(model)) is not None:
        lacks = not np.isin(*_keys(as_cells(stored), as_cells(X_train))).all()
    if lacks or fitted > given:
        counts = f" ({fitted:,} rows, against {given:,})" * (fitted > given)
        raise ValueError(
            f"X_train does not match the model's own record of its training rows{counts}. Pass all "
            "the rows that were given to fit, in that form: not a part, and not before scaling or "
            "oversampling. If the model was refitted on the hold-out rows, you need new ones."
        )


def _refuse(evidence: str) -> NoReturn:
    raise ValueError(
        f"these are rows that the model was fitted on, not a hold-out set: {evidence}. Split the "
        "data before you train and before any oversampling, and pass the training rows as X_train."
        " Or let pacnb.cross_certify(model, X, y) make the split."
    )


def _in_the_order_of(X: Any, X_train: Any) -> Any:
    """`X_train` with its columns as in `X`, if both name them."""
    has_rows = hasattr(X_train, "__getitem__") or sparse.issparse(X_train)
    if np.isscalar(X_train) or not has_rows or not count_rows(X_train):
        raise ValueError(f"X_train must hold the training rows; got {X_train!r}")
    if not all(map(nw.dependencies.is_into_dataframe, (X, X_train))):
        return X_train
    names, train = nw.from_native(X).columns, nw.from_native(X_train)
    if odd := sorted(set(names) ^ set(train.columns), key=str):
        raise ValueError(f"X_train must have the columns of X; only one of them has {odd[:10]}")
    return train[:, [train.columns.index(name) for name in names]].to_native()


def _copies_in(cells: Any, train: Any, where: str) -> NDArray[np.intp]:
    """How often each row occurs in `train`."""
    _count(*_keys(cells, train, any_order=True), where)
    return _count(*_keys(cells, train), where)


def _count(here: NDArray[Any], there: NDArray[Any], where: str) -> NDArray[np.intp]:
    """The same for keys. An overlap beyond chance is refused."""
    known = np.sort(there)
    copies = np.searchsorted(known, here, "right") - np.searchsorted(known, here)
    # The second test is for support vectors, which are few, and says more if no row repeats here.
    n, shared = len(here), np.count_nonzero(copies)
    if _overlaps(here, there) or (len(set(here)) == n and _overlaps(np.unique(there), here)):
        _refuse(f"{shared:,} of the {n:,} hold-out rows are also in {where}")
    return copies


def _overlaps(here: NDArray[Any], there: NDArray[Any]) -> bool:
    """Fisher's test. A fresh row is among `there` about as often as one of those has a twin."""
    shared, sizes = np.isin(here, there).sum(), np.unique(there, return_counts=True)[1]
    rows, both = len(here) + len(there), shared + sizes[sizes > 1].sum()
    return bool(hypergeom.sf(shared - 1, rows, both, len(here)) < traces.FALSE_ALARM)


def _keys(cells: Any, train: Any, any_order: bool = False) -> tuple[Any, Any]:
    """The keys of both sets of rows, in the least precision that either may have had."""
    width = cells.shape[1]
    checks.shaped("X_train", train, (None, width), f"have the {width:,} columns of X")
    blank = [p for p in (cells, train) if not sparse.issparse(p) and (p != p).all(axis=0).any()]
    if (cells.dtype == object) != (train.dtype == object) and not blank:  # which may be of texts
        raise ValueError("X_train must be in the form of X; only one of them is all numbers")
    short = np.float16 if np.float16 in (cells.dtype, train.dtype) else np.float32
    if sparse.issparse(cells) or sparse.issparse(train):
        return row_keys(_shortened(cells, short)), row_keys(_shortened(train, short))
    both = _shortened(np.vstack([cells, train]), short)
    found = row_keys(np.sort(both, axis=1) if any_order else without_serials(both))
    return found[: len(cells)], found[len(cells) :]


def _shortened(cells: Any, short: Any) -> Any:
    with np.errstate(all="ignore"):
        if sparse.issparse(cells):
            data = _shortened(cells.data, short)
            return sparse.csr_matrix((data, cells.indices, cells.indptr), cells.shape)
        if cells.dtype != object:
            return cells.astype(short).astype(np.float32)
        return np.frompyfunc(lambda c: str(short(c) if isinstance(c, NUMBERS) else c), 1, 1)(cells)
