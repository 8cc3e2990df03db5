"""Argument checks. Each returns floats, or raises with the name, value and allowed range."""

from typing import Any

import numpy as np

from pacnb.typing import Array, ArrayLike, Indices, Real

_SINGLE_PRECISION = 1e-5


def unmasked(name: str, value: Any) -> Any:
    """Refuse masked entries, which NumPy's conversions would count as if they were data."""
    parts = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(part, np.ma.MaskedArray) and np.ma.is_masked(part) for part in parts):
        raise ValueError(f"{name} has masked entries; leave them out, as .compressed() does")
    return value


def in_range(name: str, value: ArrayLike, low: float, high: float, ends: str = "[]") -> Array:
    """Check that every entry lies between `low` and `high`; `ends` is "[]", "()", "[)" or "(]"."""

    def allowed() -> str:  # only when it is needed, since it takes as long as the check
        return f"{ends[0]}{low:g}, {high:g}{ends[1]}"

    unmasked(name, value)
    try:
        if value is None or np.asarray(value).dtype.kind in "USc":
            raise TypeError
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a number in {allowed()}; got {value!r}") from None
    except OverflowError:
        raise ValueError(f"{name} must be in {allowed()}; got a number beyond ±1.8e308") from None
    if array.ndim == 0 and low < float(array) < high:  # the usual case, at a fraction of the cost
        return array
    above = array >= low if ends[0] == "[" else array > low
    below = array <= high if ends[1] == "]" else array < high
    if not (good := above & below).all():
        raise ValueError(f"{name} must be in {allowed()}; got {float(array[~good].flat[0])!r}")
    return array


def probability(name: str, value: ArrayLike) -> Array:
    return in_range(name, value, 0, 1)


def finite(name: str, value: ArrayLike) -> Array:
    return in_range(name, value, -np.inf, np.inf, "()")


def positive(name: str, value: ArrayLike) -> Array:
    return in_range(name, value, 0, np.inf, "()")


def non_negative(name: str, value: ArrayLike) -> Array:
    """Infinity is allowed: it is the KL of a posterior that leaves the prior's support."""
    return in_range(name, value, 0, np.inf)


def divergence(name: str, value: ArrayLike) -> Array:
    """A KL. Summed in single precision, one that is 0 can come out just below; it counts as 0."""
    try:
        return np.asarray(np.maximum(in_range(name, value, -_SINGLE_PRECISION, np.inf), 0))
    except ValueError:
        return non_negative(name, value)  # which raises, and names the usual range


def confidence(delta: ArrayLike) -> Array:
    return in_range("delta", delta, 0, 1, "()")


def one(name: str, checked: Array) -> float:
    """An argument that does not broadcast, after the check of its range."""
    if checked.ndim:
        raise ValueError(f"{name} must be one number; got an array of shape {checked.shape}")
    return float(checked)


def one_confidence(delta: ArrayLike) -> float:
    """The δ of a single certificate."""
    return one("delta", confidence(delta))


def interval(name: str, value: ArrayLike) -> tuple[float, float]:
    """Check a pair of finite numbers, the lower one first."""
    ends = finite(name, value)
    if ends.shape != (2,) or not 0 < float(ends[1]) - float(ends[0]) < np.inf:
        raise ValueError(f"{name} must be a pair (low, high) with low < high; got {value!r}")
    return float(ends[0]), float(ends[1])


def count(name: str, value: ArrayLike, least: int = 1) -> Array:
    array = in_range(name, value, least, np.inf, "[)")
    if broken := array[array != np.floor(array)].tolist():
        raise ValueError(f"{name} must be a whole number in [{least}, inf); got {broken[0]!r}")
    return array


def one_count(name: str, value: ArrayLike, least: int = 1) -> int:
    return int(one(name, count(name, value, least)))


def rounding(*values: ArrayLike, least: float = 0.0) -> float:
    """By how much arguments near 1 may break a relation that binds them, given their precision."""
    types = [np.asarray(value).dtype for value in values]
    return max([least, *(4 * float(np.finfo(kind).eps) for kind in types if kind.kind == "f")])


def between(name: str, value: Real, words: str, low: Real, high: Real, slack: float) -> Array:
    """Check a share whose limits, in `words`, come from other arguments; clip its rounding."""
    value, low, high = np.broadcast_arrays(probability(name, value), low, high)
    if (off := np.maximum(low - value, value - high) > max(slack, 1e-12)).any():
        ends = f"[{low[off][0]:g}, {high[off][0]:g}]"
        raise ValueError(f"{name} must be in {words} = {ends}; got {value[off][0]:g}")
    return np.clip(value, low, high)


def distribution(name: str, value: ArrayLike) -> Array:
    """Check weights along the last axis, and remove the rounding error from their sum."""
    array = in_range(name, value, 0, np.inf, "[)")
    if array.ndim == 0:
        raise ValueError(f"{name} must be a vector of weights that sum to 1; got {value!r}")
    total = array.sum(axis=-1, keepdims=True)
    if off := total[np.abs(total - 1) > 1e-6].tolist():
        raise ValueError(f"{name} must sum to 1; got a sum of {off[0]!r}")
    return array / total


def shaped(name: str, array: Any, axes: tuple[Any, ...], must: str) -> Any:
    """Check the length of each axis, or say what the argument `must` do.

    In `axes`, None is any length but 0, and a leading ``...`` is any number of further axes.

    >>> from pacnb.checks import shaped
    >>> shaped("rho", [[0.5, 0.5]], (..., 3), "have 3 weights")
    Traceback (most recent call last):
    ValueError: rho must have 3 weights; got shape (1, 2)
    """
    shape = np.shape(array)
    found, due = (shape[1 - len(axes) :], axes[1:]) if ... in axes else (shape, axes)
    fits = (size > 0 if d is None else size == d for size, d in zip(found, due, strict=True))
    if len(found) != len(due) or not all(fits):
        raise ValueError(f"{name} must {must}; got shape {shape}")
    return array


def instance(name: str, value: object, kind: Any, must: str) -> None:
    """Check the type of an argument, or say what it `must` do."""
    if not isinstance(value, kind):
        raise ValueError(f"{name} must {must}; got a {type(value).__name__}")


def rows(X: ArrayLike) -> Array:
    """Check a matrix with at least one row and one feature."""
    return shaped("X", finite("X", X), (None, None), "be a matrix of rows × features")


def targets(y: ArrayLike, n: int, what: str = "label") -> Array:
    """Check a number for each of `n` rows."""
    return shaped("y", finite("y", y), (n,), f"hold one {what} for each of {n} rows")


def signs(y: ArrayLike, n: int) -> Array:
    """Check a label of −1 or 1 for each of `n` rows."""
    if (np.abs(y := targets(y, n)) != 1).any():
        raise ValueError(f"y must be -1 or 1; got {y[np.abs(y) != 1][0]:g}")
    return y


def class_indices(y: ArrayLike, n: int, classes: int) -> Indices:
    """Check a class from 0 to C − 1 for each of `n` rows. Of two, the first may be called −1.

    >>> from pacnb.checks import class_indices
    >>> class_indices([-1, 1], n=2, classes=2).tolist(), class_indices([0, 2], 2, 3).tolist()
    ([0, 1], [0, 2])
    """
    labels = targets(y, n)
    if classes == 2 and (np.abs(labels) == 1).all():
        labels = np.maximum(labels, 0)
    if (unknown := labels[~np.isin(labels, range(classes))]).size:
        allowed = "0 and 1, or -1 and 1" if classes == 2 else f"0 to {classes - 1}"
        raise ValueError(f"y must hold the labels {allowed}; got {unknown[0]:g}")
    return labels.astype(np.intp)


def counted(losses: Array, counts: ArrayLike) -> tuple[Array, ...]:
    """Check losses along the last axis, with how often each occurs, and give them one shape."""
    shaped("losses", losses, (..., None), "hold one number for each row")
    if (counts := count("counts", counts, 0)).ndim:
        shaped("counts", counts, (..., losses.shape[-1]), "hold one number for each loss")
    return np.broadcast_arrays(losses, counts)


def covariance(name: str, value: ArrayLike, dim: int) -> Array:
    """Check a symmetric, positive definite matrix, and return its lower Cholesky factor."""
    array = shaped(name, finite(name, value), (..., dim, dim), f"be a {dim} × {dim} matrix")
    if np.abs(array - np.swapaxes(array, -1, -2)).max() > 1e-9 * np.abs(array).max():
        raise ValueError(f"{name} must be symmetric; got a matrix that differs from its transpose")
    try:
        return np.linalg.cholesky(array).astype(float)
    except np.linalg.LinAlgError:
        least = np.linalg.eigvalsh(array).min()
        raise ValueError(f"{name} must be positive definite; got eigenvalue {least:g}") from None


def choice(name: str, value: object, options: Any) -> None:
    if value not in options:
        raise ValueError(f"{name} must be one of {list(options)}; got {value!r}")


def one_of(**options: object) -> None:
    """Check that exactly one of some alternative arguments was given."""
    given = [name for name, value in options.items() if value is not None]
    if len(given) != 1:
        got = " and ".join(given) or "neither"
        raise ValueError(f"give exactly one of {' and '.join(options)}; got {got}")


def result(array: ArrayLike) -> Real:
    """Hand back a plain float for a scalar, and the array otherwise."""
    array = np.asarray(array, dtype=float)
    return float(array) if array.ndim == 0 else array
