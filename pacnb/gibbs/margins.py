"""A certificate for a linear classifier itself, from its margins on the rows that trained it."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from pacnb import checks
from pacnb.bounds import pac_bayes_kl
from pacnb.certificate import Certificate
from pacnb.typing import Array, ArrayLike, Real

#: The margins that are asked of a draw, in standard deviations. They share δ.
GAMMAS = np.arange(13) / 4
_HALVINGS = 5
_LARGEST = 1e100  # squares must neither overflow nor underflow


def linear_margins(weights: ArrayLike, X: Any, y: ArrayLike) -> Array:
    r"""The normalised margins of a linear classifier: by how much the right class leads each other.

    .. math:: \frac{(w_y - w_c) \cdot x}{\sqrt2\,\|w\|\,\|x\|}

    Here x is a row, y its class, c another class, and :math:`w_c` the weights of c, less their mean
    over the classes. For one vector w and y = ±1, it is :math:`y\,w \cdot x / (\|w\| \|x\|)`.

    Parameters
    ----------
    weights : array
        One vector, for two classes; or a matrix of classes × features.
    X : array or sparse matrix
        The features. For an intercept, add a column of ones.
    y

    Returns
    -------
    array
        Rows × (classes − 1), within [−1, 1]. A row of zeros is always lost, and gets −∞.

    Notes
    -----
    These are the margins of Theorem 22.2 of the book.

    Examples
    --------
    >>> from pacnb.gibbs import linear_margins
    >>> linear_margins([1, 0], [[3, 4], [3, 4]], [1, -1]).round(4).tolist()
    [[0.6], [-0.6]]
    """
    X = sparse.csr_array(X, dtype=float) if sparse.issparse(X) else checks.rows(X)
    checks.in_range("X", X.data if sparse.issparse(X) else X, -_LARGEST, _LARGEST)
    weights, (n, d) = checks.finite("weights", weights), X.shape
    if weights.shape == (d,):
        weights = np.array([-weights, weights])
    elif weights.shape[1:] != (d,) or len(weights) < 2:
        raise ValueError(
            f"weights must have shape ({d},), or (classes, {d}) with at least 2 classes; "
            f"got shape {weights.shape}"
        )
    weights = weights / (np.abs(weights).max() or 1)
    weights = weights - weights.mean(axis=0)
    scores = X @ weights.T / (np.sqrt(2) * np.linalg.norm(weights) or 1)
    own = np.arange(len(weights)) == checks.class_indices(y, n, len(weights))[:, None]
    leads = scores[own][:, None] - scores[~own].reshape(n, -1)
    sizes = np.sqrt((X * X).sum(axis=1))[:, None]
    return np.divide(leads, sizes, out=np.full(leads.shape, -np.inf), where=sizes > 1 / _LARGEST)


def gaussian_margin_bound(
    margins: ArrayLike, length: ArrayLike, gamma: ArrayLike, delta: float = 0.05
) -> Real:
    r"""Bound the risk of a linear classifier w by its margins, for a fixed γ.

    .. math:: L(w) \le \frac{1}{\Phi(\gamma)}\,\mathrm{kl}^+\Big(\hat L_\gamma,\
        \frac{t^2/2 + \ln(2\sqrt n/\delta)}{n}\Big)

    The posterior is N(t w/‖w‖, I), and the prior N(0, I). Φ is the normal distribution function,
    and kl⁺ is `pacnb.kl_inv_upper`. :math:`\hat L_\gamma` is the mean over the n rows of
    :math:`1 - \prod_c \Phi(t\,m_c - \gamma)`: the chance that a draw leads by less than γ, or with
    more than two classes an upper bound on it.

    Parameters
    ----------
    margins : array
        The :math:`m_c` of each row, from `linear_margins`.
    length : float or array
        t, the length of the posterior's mean. It may be tuned on the rows.
    gamma : float or array
        γ ≥ 0, the margin that is asked of a draw, in standard deviations. It is fixed in advance.
    delta

    Returns
    -------
    float or array
        The bound, which can exceed 1. Arrays of `length` and `gamma` broadcast.

    Notes
    -----
    This is Theorem 22.2 of the book, for i.i.d. rows.

    Examples
    --------
    >>> from pacnb.gibbs import gaussian_margin_bound
    >>> gaussian_margin_bound([[0.5]] * 900 + [[-0.5]] * 100, length=8, gamma=1.5)
    0.22...
    """
    margins = checks.in_range("margins", margins, -np.inf, 1 + 1e-9)
    checks.shaped("margins", margins, (None, None), "have shape rows × (classes − 1)")
    length = checks.positive("length", length)
    gamma = checks.in_range("gamma", gamma, 0, np.inf, "[)")

    def emp_risk(length: float, gamma: float) -> float:
        return 1 - ndtr(length * margins - gamma).prod(axis=1).mean()

    risks = np.vectorize(emp_risk, otypes=[float])(length, gamma)
    gibbs = pac_bayes_kl(risks, length**2 / 2, len(margins), delta)
    return checks.result(gibbs / ndtr(gamma))


def best_length(margins: Array, gammas: Array, delta: float = 0.05) -> Array:
    """For each γ, a length that makes the bound low, by ever smaller steps up and down."""
    ratio = (2 * len(margins)) ** (1 / 4)  # at a length of √(2n), the KL is a nat a row
    lengths = np.full(len(gammas), ratio)
    for _ in range(_HALVINGS):
        ratio = np.sqrt(ratio)
        tried = np.outer([1, 1 / ratio, ratio], lengths)
        lengths = gaussian_margin_bound(margins, tried, gammas, delta).argmin(axis=0).choose(tried)
    return lengths


def margin_certificate(
    weights: ArrayLike, X: Any, y: ArrayLike, delta: float = 0.05
) -> Certificate:
    """Certify the linear classifier with these very weights, on the rows that it learnt from.

    It is the least `gaussian_margin_bound` over the length, and over 13 values of γ from 0 to 3,
    which share `delta`. The number of features plays no part.

    Parameters
    ----------
    weights : array
        One vector, for two classes; or a matrix of classes × features.
    X : array or sparse matrix
        The features. For an intercept, add a column of ones.
    y, delta

    Returns
    -------
    Certificate
        For the deterministic classifier.

    Notes
    -----
    This is Theorem 22.2 of the book. The rows are i.i.d., and the weights may come from any
    algorithm. The features and the list of classes are fixed before the rows are seen.

    Examples
    --------
    >>> from pacnb import margin_certificate
    >>> margin_certificate([1.0], [[1.0], [-1.0]] * 500, [1, -1] * 450 + [-1, 1] * 50).value < 0.2
    True
    """
    margins, delta = linear_margins(weights, X, y), checks.one_confidence(delta)
    share = delta / len(GAMMAS)
    lengths = best_length(margins, GAMMAS, share)
    values = gaussian_margin_bound(margins, lengths, GAMMAS, share)
    value, length, gamma = min(zip(values, lengths, GAMMAS, strict=True))
    inputs = {"emp_risk": (margins.min(axis=1) <= 0).mean(), "n": len(margins)}
    tuned = {"gamma": gamma, "length": length, "kl_div": length**2 / 2}
    return Certificate(min(value, 1), delta, "margin", "predictor", inputs=inputs, parameters=tuned)
