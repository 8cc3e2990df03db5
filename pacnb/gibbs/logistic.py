r"""Regularised logistic regression by Newton's method, on one sample or on its growing prefixes.

The objective is that of Biggs and Guedj (2023, section 5), on `n` rows with labels −1 and 1:

.. math:: \frac1n \sum_i \ln(1 + e^{-y_i\, w \cdot x_i}) + \frac{\lambda}{2} \sum_{j < d} w_j^2

The last column of `X` is the constant 1, and its weight, the intercept, is not penalised. This is
scikit-learn's ``LogisticRegression(C=1 / (penalty * n))``.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit

from pacnb import checks
from pacnb.typing import Array, ArrayLike, Real

# Both are for the Newton decrement per row, twice the distance to the least objective. One more
# step is taken after it is reached.
_EXACT = 1e-14
_CLOSE = 1e-8


def with_intercept(X: ArrayLike) -> Array:
    """Append the constant feature 1 to every row, so that the last weight is an intercept.

    Parameters
    ----------
    X : array
        The features, as rows × columns.

    Returns
    -------
    array
        `X` with one more column.

    Notes
    -----
    The linear classifiers of Chapter 6 of the book take their rows in this form.

    Examples
    --------
    >>> from pacnb.gibbs import with_intercept
    >>> with_intercept([[2.0], [3.0]]).tolist()
    [[2.0, 1.0], [3.0, 1.0]]
    """
    X = checks.finite("X", X)
    if X.ndim != 2:
        raise ValueError(f"X must be a matrix of rows × features; got shape {X.shape}")
    return np.column_stack([X, np.ones(len(X))])


def signed_rows(X: ArrayLike, y: ArrayLike) -> Array:
    """The rows times their labels as ±1: `w` is right on a row when its product with `w` > 0."""
    X = checks.rows(X)
    if (X[:, -1] != 1).any():
        raise ValueError("the last column of X must be the constant 1; use with_intercept(X)")
    return X * (2 * checks.class_indices(y, len(X), 2) - 1)[:, None]


def fit_logistic(X: ArrayLike, y: ArrayLike, penalty: float = 0.01) -> Array:
    r"""Fit regularised logistic regression for two classes, as Biggs and Guedj (2023) do.

    .. math:: \min_w \frac1n \sum_i \ln(1 + e^{-y_i\, w \cdot x_i})
        + \frac{\lambda}{2} \sum_{j < d} w_j^2

    The n rows are :math:`x_i`, with labels :math:`y_i` = ±1. The last of the d weights is the
    intercept, and is not penalised.

    Parameters
    ----------
    X : array
        The features. The last column is the constant 1; see `with_intercept`.
    y
    penalty : float
        λ.

    Returns
    -------
    array
        w. If all labels are the same there is no minimum, and w is the constant predictor.

    Notes
    -----
    It is the posterior's mean in Chapter 6 of the book, and the reference in Chapter 13.

    Examples
    --------
    >>> from pacnb.gibbs import fit_logistic, with_intercept
    >>> fit_logistic(with_intercept([[-1], [0], [1], [2]]), [-1, -1, 1, 1]).round(2).tolist()
    [3.7, -1.85]
    """
    return next(logistic_path(X, y, [np.size(y)], penalty))


def logistic_path(
    X: ArrayLike, y: ArrayLike, sizes: Iterable[int], penalty: float = 0.01
) -> Iterator[Array]:
    """Yield `fit_logistic` on the first `size` rows, for each of the increasing `sizes`.

    A few more rows move the optimum little. So each fit starts from the one before, and reuses its
    Hessian with the new rows added; only when that converges slowly is the Hessian recomputed.
    No fit reads a row beyond its own prefix.

    >>> from pacnb.gibbs.logistic import logistic_path, with_intercept
    >>> X = with_intercept([[-1], [1], [0], [2]])
    >>> [w.round(2).tolist() for w in logistic_path(X, [-1, 1, -1, 1], [2, 4])]
    [[3.36, 0.0], [3.7, -1.85]]
    """
    rows, penalty = signed_rows(X, y), checks.one("penalty", checks.positive("penalty", penalty))
    ridge = np.append(np.full(rows.shape[1] - 1, penalty), 0)
    weights, hessian, seen = np.zeros(rows.shape[1]), None, 0
    for size in sizes:
        size = int(checks.in_range("size", checks.count("size", size), seen, len(rows), "(]"))
        prefix, new, seen = rows[:size], rows[seen:size], size
        if abs(prefix[:, -1].sum()) == size:
            yield np.append(np.zeros(len(ridge) - 1), prefix[0, -1])
            continue
        weights, hessian = _update(prefix, new, weights, ridge, hessian)
        yield weights


def _objective(rows: Array, weights: Array, ridge: Array) -> float:
    """This and its two derivatives are sums over the rows, not means, so that prefixes add up."""
    return np.logaddexp(0, -rows @ weights).sum() + len(rows) * ridge @ weights**2 / 2


def _gradient(rows: Array, weights: Array, ridge: Array) -> Array:
    return len(rows) * ridge * weights - expit(-(rows @ weights)) @ rows


def _hessian(rows: Array, weights: Array, ridge: Array) -> Array:
    margins = rows @ weights
    weighted = rows * np.sqrt(expit(margins) * expit(-margins))[:, None]
    return weighted.T @ weighted + np.diag(len(rows) * ridge)


def _factor(hessian: Array) -> tuple[Array, bool]:
    """A little extra on the diagonal keeps huge, collinear features from breaking Cholesky."""
    return cho_factor(hessian + np.diag(1e-12 * np.diag(hessian) + 1e-12))


def _newton(rows: Array, weights: Array, ridge: Array) -> tuple[Array, Array]:
    """Newton's method with step halving. Returns the optimum and the Hessian there."""
    value = _objective(rows, weights, ridge)
    for _ in range(100):
        gradient, hessian = _gradient(rows, weights, ridge), _hessian(rows, weights, ridge)
        step = cho_solve(_factor(hessian), gradient)
        if gradient @ step <= _EXACT * len(rows):
            return weights - step, hessian
        while (lower := _objective(rows, weights - step, ridge)) > value:
            step = step / 2
        weights, value = weights - step, lower
    return weights, hessian


def _update(rows: Array, new: Array, start: Array, ridge: Array, old: Real) -> tuple[Array, Array]:
    """A few steps with the `old` Hessian, if there is one; or else, or if they fail, `_newton`."""
    if old is not None:
        factor = _factor(hessian := old + _hessian(new, start, ridge))
        # The gradient of the old rows is 0 at their optimum, so the first step needs the new only.
        weights = start - cho_solve(factor, _gradient(new, start, ridge))
        for _ in range(3):
            gradient = _gradient(rows, weights, ridge)
            step = cho_solve(factor, gradient)
            weights = weights - step
            if gradient @ step <= _CLOSE * len(rows):
                return weights, hessian
    return _newton(rows, start, ridge)
