r"""The betting bound: a test-set bound for any loss in [0, 1] (Waudby-Smith and Ramdas 2024).

Theorem 18.1 of the book. For i.i.d. losses :math:`\ell_i`, a bet λ and a candidate risk p, let

.. math:: W_\lambda(p) = \prod_i \Big(1 - \lambda + \lambda\,\frac{1 - \ell_i}{1 - p}\Big)

This rises with p, and has mean 1 at the true risk, as has its average over a fixed grid of bets. So
by Markov's inequality, with probability at least 1 − δ, the risk is at most the least p at which
that average reaches 1/δ. W is the wealth of a gambler who stakes a share λ on every example.
"""

import numpy as np

from pacnb import checks
from pacnb.bounds.budgets import for_each_design
from pacnb.typing import Array, ArrayLike, Real

_ROUNDING = 1e-13  # added to ln(1/δ) for each row; covers the rounding errors of the wealth
_OUTWARDS = 4 * np.finfo(float).eps
_CERTAIN = 40.0  # 1 − e^−40 is 1 in floating point


def betting(losses: ArrayLike, delta: ArrayLike = 0.05, *, counts: ArrayLike = 1) -> Real:
    r"""A test-set bound for any loss in [0, 1], which gains from losses that vary little.

    .. math:: \inf\Big\{p : \frac1K \sum_\lambda \prod_{i=1}^n
              \Big(1 - \lambda + \lambda\,\frac{1 - \ell_i}{1 - p}\Big) \ge \frac1\delta\Big\}

    where λ runs over the K bets of `betting_grid`.

    Parameters
    ----------
    losses : array
        The loss :math:`\ell_i` of each of the n examples, in [0, 1], along the last axis, in any
        order.
    delta
    counts : int or array
        How often each of the `losses` occurs.

    Returns
    -------
    float or array
        An upper bound on the risk, rounded upwards.

    Notes
    -----
    This is Theorem 18.1 of the book, after Waudby-Smith and Ramdas (2024). The n examples are
    i.i.d., and the hypothesis is fixed before they are seen. It gains on `chernoff` when the losses
    vary less than coin flips. For the 0-1 loss use `clopper_pearson`.

    Examples
    --------
    >>> from pacnb import bounds
    >>> bounds.betting([0.0, 0.5, 1.0], counts=[20, 940, 40])
    0.5226...
    >>> bounds.chernoff(0.51, n=1000)
    0.5485...
    """
    losses, counts = checks.counted(checks.probability("losses", losses), counts)
    n = checks.count("the sum of counts", counts.sum(axis=-1))
    return for_each_design(lambda n, delta: _least_risk(1 - losses, counts, n, delta), n, delta)


def betting_grid(n: int) -> Array:
    r"""The bets over which `betting` averages.

    They are 1, 0.85, and then :math:`2^{-1/2}, 2^{-1}, 2^{-3/2}, \dots`, down to about 1/(4√n).

    Parameters
    ----------
    n : int
        The number of examples.

    Returns
    -------
    array
        The bets λ, largest first.

    Notes
    -----
    They depend on n alone, as Theorem 18.1 of the book requires.

    Examples
    --------
    >>> from pacnb.bounds import betting_grid
    >>> betting_grid(1).round(2).tolist()
    [1.0, 0.85, 0.71, 0.5, 0.35, 0.25]
    """
    steps = np.floor(np.log2(16 * checks.one("n", checks.count("n", n))))
    return np.r_[1, 0.85, 2 ** (-np.arange(1, steps + 1) / 2)]


def _least_risk(gains: Array, counts: Array, n: int, delta: float) -> Array:
    """Solve ln(average wealth) = ln(1/δ) for t = −ln(1 − m).

    The left side is convex and rising in t. So every step of Newton's method ends at or beyond the
    root, which is the safe side.
    """
    bets = betting_grid(n).reshape(-1, *[1] * gains.ndim)
    blocks = np.array_split(bets, 1 + min(gains.size // 1000, len(bets) - 1))  # to spare memory
    goal = np.log(len(bets)) - np.log(delta) + _ROUNDING * (n + 10)
    with np.errstate(divide="ignore", over="ignore"):
        t = np.sqrt(goal / n) - np.log(np.average(gains, axis=-1, weights=counts))
        t = np.minimum(t, _CERTAIN)
        for _ in range(100):
            payoffs = gains * np.exp(t)[..., None]
            logs, slopes = np.hstack([_log_wealth(payoffs, counts, block) for block in blocks])
            total = np.logaddexp.reduce(logs, axis=0)
            slope = (np.exp(logs - total) * slopes).sum(axis=0)
            last, t = t, np.minimum(t - (total - goal) / slope, _CERTAIN)
            if (np.abs(t - last) <= 1e-9 * t).all():
                break
    return np.minimum(-np.expm1(-t) * (1 + _OUTWARDS), 1)


def _log_wealth(payoffs: Array, counts: Array, bet: Array) -> Array:
    """The logarithm of each bet's wealth, and its derivative in t."""
    factors = np.where(counts > 0, 1 - bet + bet * payoffs, 1)  # a factor of 0 is ruin
    slopes = counts * bet * payoffs / np.where(factors > 0, factors, 1)
    return np.array([(counts * np.log(factors)).sum(axis=-1), slopes.sum(axis=-1)])
