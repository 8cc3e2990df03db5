"""The one door through which rows enter: every route checks its data by making a `Rows`."""

import re
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from pacnb import checks, keys
from pacnb.typing import NDArray

OTHERWISE = (
    "For inputs or models of other kinds, predict the labels yourself and pass them to "
    "pacnb.certification.certify_predictions."
)
_SUBJECTS = (
    "subject|subj|patient|participant|person|individual|respondent|user|customer|client|speaker|"
    "writer|author|student|employee|player|driver|donor|animal|mouse|household|device|session"
)
_ID = "(?:id|no|nr|nbr|num|number|code|name|key|[gu]uid|identifier)"
_SUBJECT_NAME = re.compile(
    rf"(id)?({_SUBJECTS})s?{_ID}?|(account|member|family|child|pt){_ID}|[psu]?id|usubjid|mrn"
)


@dataclass(frozen=True, eq=False)
class Rows:
    """Checked rows, with all that the guards need to know of them. `Rows.of` makes them."""

    #: The inputs, as the user gave them, and as rows × columns.
    X: Any
    cells: Any
    y: NDArray[Any]
    #: The class of each row, numbered from 0. It is 0 throughout if `y` holds no labels.
    classes: NDArray[np.intp]
    #: The group of each row, numbered from 0 in the order of their first rows, or None.
    groups: NDArray[np.intp] | None
    #: A number that rows share if they are equal, label included.
    keys: NDArray[np.intp]
    #: How many copies of each row are among the *other* rows that the model was fitted on.
    seen: NDArray[np.intp]
    #: The user's word that the rows are i.i.d.
    independent: bool

    @classmethod
    def of(
        cls, X: Any, y: Any, groups: Any = None, *, independent: bool = False, labelled: bool = True
    ) -> Self:
        """Check `X`, `y` and `groups` together. Unless `labelled`, `y` may hold any outcomes."""
        checks.instance("independent", independent, bool | np.bool_, "be True or False")
        X = np.asarray(X) if hasattr(X, "__array__") and not hasattr(X, "shape") else X
        n = count_rows(checks.unmasked("X", X))
        check_indexes(X=X, y=y, groups=groups)
        y = outcomes("y", y, labelled)
        if n != len(y) or n == 0:
            several = f". {OTHERWISE}" if isinstance(X, list | tuple | dict) else ""
            raise ValueError(f"X has {n:,} rows, but y has {len(y):,} labels{several}")
        groups = None if groups is None else group_codes(groups, n)
        cells, seen, same = keys.as_cells(X), np.zeros(n, np.intp), np.arange(n)
        if not independent:
            same = keys.codes(keys.row_keys(keys.without_serials(cells)), *y.reshape(n, -1).T)
        for name, column in () if independent or groups is not None else _named_columns(X, cells):
            if names_subjects(name, column):
                raise ValueError(
                    f"values repeat in {name!r}, and rows of one subject are not independent. "
                    "Pass it as groups to pacnb.cross_certify, or hold out whole subjects and "
                    "certify with holdout=True, groups and groups_train. If that column names no "
                    "subjects, pass independent=True."
                )
        classes = keys.codes(y) if labelled else np.zeros(n, np.intp)
        return cls(X, cells, y, classes, groups, same, seen, bool(independent))

    def __len__(self) -> int:
        return len(self.y)

    def take(self, at: Any, fitted_on: Any = slice(0)) -> Self:
        """The rows `at`, to be scored against a model that was fitted on the rows `fitted_on`."""
        copies = np.bincount(self.keys[fitted_on], minlength=self.keys.max() + 1)
        each = {name: getattr(self, name)[at] for name in ("cells", "y", "classes", "keys")}
        groups = None if self.groups is None else self.groups[at]
        seen = self.seen[at] + copies[self.keys[at]]
        return replace(self, X=take(self.X, at), groups=groups, seen=seen, **each)


def take(X: Any, at: Any) -> Any:
    """Rows of an array, a list, a sparse matrix or a data frame."""
    X = X.tocsr() if sparse.issparse(X) else X
    return X[at] if isinstance(X, np.ndarray) else _safe_indexing(X, at)  # which is far slower


def count_rows(X: Any) -> int:
    try:
        return int(X.shape[0]) if hasattr(X, "shape") else len(X)
    except (TypeError, IndexError):
        raise ValueError(
            f"X must hold one row for each label; got a {type(X).__name__}. {OTHERWISE}"
        ) from None


def check_indexes(**arguments: Any) -> None:
    """Refuse pandas objects whose indexes pair the rows in another way than their positions do.

    An index that only counts the rows says nothing, unless the other holds the same numbers.
    """
    indexed = [(name, a.index) for name, a in arguments.items() if hasattr(a, "iloc")]
    for (name, one), (other_name, other) in combinations(indexed, 2):
        counts = list(range(len(one))) in (list(one), list(other)) and set(one) != set(other)
        if len(one) == len(other) and not (one.equals(other) or counts):
            raise ValueError(
                f"{name} and {other_name} have different indexes, so their rows may not belong "
                f"together. Align them, as in {other_name}.loc[{name}.index], or pass "
                f"{other_name}.to_numpy() to pair them by position."
            )


def outcomes(name: str, value: Any, labelled: bool) -> NDArray[Any]:
    """Check an entry for each row: a class label, or else whatever a loss function may take."""
    array = np.asarray(checks.unmasked(name, value))
    if array.dtype.kind == "U" and isinstance(value, list | tuple):
        array = np.asarray(value, dtype=object)  # else a NaN among strings turns into "nan"
    array = array[:, 0] if array.shape[1:] == (1,) else array  # or y − predicted is a square
    axes, entry = (1, "class label") if labelled else (max(array.ndim, 1), "entry")
    checks.shaped(name, array, (None,) * axes, f"hold one {entry} a row")
    distinct = set(array.ravel().tolist())
    if labelled:
        _check_labels(name, distinct)
    elif any(map(keys.is_missing, distinct)):
        raise ValueError(f"{name} must have no missing values")
    elif array.dtype.kind in "ui":  # or y − predicted could wrap around
        return array.astype(np.int64)
    return np.array(array.tolist()) if array.dtype == object else array


def _check_labels(name: str, distinct: set[Any]) -> None:
    for label in distinct:
        whole = isinstance(label, keys.NUMBERS) and float(label).is_integer()
        if not (whole or isinstance(label, str | bytes)):
            raise ValueError(
                f"{name} must hold class labels (strings or whole numbers), not scores or "
                f"missing values; got {label!r}"
            )
    if len({isinstance(label, str | bytes) for label in distinct}) > 1:
        raise ValueError(f"{name} must hold strings or whole numbers; got a mixture of the two")


def places(labels: Any, order: list[Any], complaint: str) -> NDArray[np.intp]:
    """Each label's place in `order`. A `complaint` names that as {0}, and a stranger as {1}."""
    labels, place = np.asarray(labels).tolist(), {label: at for at, label in enumerate(order)}
    if strangers := [label for label in labels if label not in place]:
        raise ValueError(complaint.format(order[:10], repr(strangers[0])))
    return np.array([place[label] for label in labels])


def group_keys(name: str, groups: Any) -> list[Any]:
    """Check the names of some groups, and give each in the form that its spellings share."""
    array = np.asarray(checks.unmasked(name, groups), None if hasattr(groups, "dtype") else object)
    if array.ndim == 0 or array.size != len(array):
        raise ValueError(f"{name} must be a sequence of one group a row; got shape {array.shape}")
    for at, group in enumerate(array.flat):
        if keys.is_missing(group) or not str(group).strip():
            raise ValueError(
                f"{name} must name the group of every row; got {group!r} at position {at}"
            )
    return list(map(keys.group_key, array.flat))


def group_codes(groups: Any, n: int) -> NDArray[np.intp]:
    """Check a group for each of `n` rows, and number the groups from 0."""
    names = group_keys("groups", groups)
    numbers: dict[Any, int] = {}
    if len(names) != n:
        raise ValueError(f"groups must name one group for each of {n:,} rows; got {len(names):,}")
    return np.array([numbers.setdefault(name, len(numbers)) for name in names])


def names_subjects(name: Any, column: NDArray[Any]) -> bool:
    """Whether a column is named like a subject, such as `patient_id`, and its values repeat.

    A column of two values, such as `student` with yes and no, must be named as an ID.
    """
    found = _SUBJECT_NAME.fullmatch(re.sub("[^a-z]", "", str(name).lower()))
    if not found:
        return False
    return (2 if found[0] == found[2] else 1) < keys.codes(column).max() + 1 < len(column)


def _named_columns(X: Any, cells: Any) -> list[tuple[Any, Any]]:
    """The columns of a pyarrow, polars or pandas frame, and the levels of its index."""
    names = getattr(X, "column_names", getattr(X, "columns", ()))
    index = enumerate(X.index.names) if hasattr(X, "iloc") else ()
    levels = [(name, X.index.get_level_values(at).to_numpy()) for at, name in index]
    return [*zip(names, cells.T, strict=False), *levels]
