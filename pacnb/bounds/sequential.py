r"""A test-set bound that holds after every row at once, so that an evaluation may be watched.

Theorem 24.3 of the book. For i.i.d. losses :math:`\ell_i`, a bet η and a candidate risk p, let

.. math:: W_n(p) = \prod_{i=1}^n \frac{1 - \eta\,\ell_i}{1 - \eta\,p}

This rises with p. At the true risk it is a non-negative martingale in n, as is its average over
bets that do not depend on n. So by Ville's inequality, the chance that the average *ever* reaches
1/δ there is at most δ. It is the wealth of `pacnb.bounds.bets`, with λ = η(1 − p)/(1 − ηp); in this
form the losses enter only through one running sum for each bet.
"""

import numpy as np

from pacnb import checks
from pacnb.typing import Array, ArrayLike

#: The bets η = 1 − e^−c, for c = 4, 2, 1, ½, …, 1/512. The last is best at about ten million rows.
BETS = -np.expm1(-4 / 2.0 ** np.arange(12))


def anytime(
    losses: ArrayLike,
    delta: ArrayLike = 0.05,
    *,
    loss_range: tuple[float, float] = (0, 1),
    counts: ArrayLike = 1,
) -> Array:
    r"""An upper bound on the risk after each row. They all hold at once, so you may stop at will.

    .. math:: U_n = \inf\Big\{p : \frac1{12} \sum_\eta \prod_{i=1}^n
              \frac{1 - \eta\,\ell_i}{1 - \eta\,p} \ge \frac1\delta\Big\}

    or 1, if that is less. The losses :math:`\ell_i` are rescaled to [0, 1], and η runs over the
    twelve bets :math:`1 - e^{-c}` with c = 4, 2, 1, 1/2, …, 1/512.

    Parameters
    ----------
    losses : array
        The loss of each example, along the last axis, in the order in which they were seen.
    delta, loss_range
    counts : int or array
        How many times in a row each of the `losses` occurs. After k errors in n rows, the bound is
        ``anytime([1, 0], counts=[k, n - k])[-1]``.

    Returns
    -------
    array
        For each of the `losses`, an upper bound from it and those before it, rounded upwards. With
        probability at least 1 − δ, the risk is below every one. Later losses never change them.

    Notes
    -----
    This is Theorem 24.3 of the book, a one-sided confidence sequence, after Waudby-Smith and Ramdas
    (2024). The examples are i.i.d., and the hypothesis is fixed before they are seen. Their number
    may depend on the losses in any way. If it is fixed in advance, `clopper_pearson` has about half
    the slack for the 0-1 loss.

    Each bound depends on the losses so far, but not on their order. The least so far,
    ``np.minimum.accumulate(limits)``, is valid too, but not for rows that have been sorted.

    Examples
    --------
    >>> from pacnb import bounds
    >>> limits = bounds.anytime(([0] * 9 + [1]) * 100)  # one error in every ten rows
    >>> limits[[99, 999]].tolist()
    [0.2207..., 0.1335...]
    >>> bounds.clopper_pearson(100, n=1000)  # if 1,000 rows had been fixed in advance
    0.1169...
    """
    low, high = checks.interval("loss_range", loss_range)
    losses, counts = checks.counted(checks.in_range("losses", losses, low, high), counts)
    losses, counts = losses[..., None], counts[..., None]
    gains = counts * np.log1p(-BETS * ((losses - low) / (high - low)))
    # The last axis is now for the bets. The goal is for the sum of their wealths.
    goal = np.log(len(BETS)) - np.log(checks.confidence(delta))[..., None, None] + 1e-12
    n, sums = counts.cumsum(axis=-2), gains.cumsum(axis=-2) - goal
    with np.errstate(divide="ignore"):  # where no row has been counted yet
        # Start where the best bet reaches the goal alone. The logarithm of the wealth is convex and
        # rising in p, so every step of Newton's method ends at or beyond the root: the safe side.
        p = (-np.expm1(sums / n) / BETS).min(axis=-1, keepdims=True, initial=1)
        for _ in range(7):  # a fixed number, so that later rows change no earlier bound
            logs = sums - n * np.log1p(-BETS * p)
            excess = np.logaddexp.reduce(logs, axis=-1, keepdims=True)
            slope = n * (np.exp(logs - excess) * BETS / (1 - BETS * p)).sum(axis=-1, keepdims=True)
            p = np.minimum(p - excess / slope, 1)
    # A running sum can gain a rounding error with each term.
    outwards = 1 + np.finfo(float).eps * (1000 + np.arange(losses.shape[-2]))
    return np.minimum(np.nextafter(low + (high - low) * (p[..., 0] * outwards), np.inf), high)
