r"""The complexity terms, or budgets, that bounds share, and the union bound over a grid.

Theorem 3.1 of the book, the PAC-Bayes lemma (Wu et al. 2021, Lemma 16). For a prior π and a
function f of a hypothesis and the sample, both fixed in advance, with probability at least 1 − δ,
for all ρ,

.. math:: \mathbb{E}_\rho f \le \mathrm{KL}(\rho \| \pi) + \ln(\xi/\delta)

where ξ is the mean of :math:`e^f` over the prior and the sample. A budget is the right side over n.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from pacnb import checks
from pacnb.typing import Array, ArrayLike, Real


def budget(kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05) -> Real:
    r"""The complexity term of a PAC-Bayes bound whose parameter is fixed in advance.

    .. math:: b = \frac{\mathrm{KL} + \ln(1/\delta)}{n}

    Parameters
    ----------
    kl_div, n, delta

    Returns
    -------
    float or array
        b, in nats per example.

    Notes
    -----
    It is the right side of the PAC-Bayes lemma, Theorem 3.1 of the book, over n, when the
    exponential moment is at most 1. With a KL of 0 it is the complexity term of a test-set bound.

    Examples
    --------
    >>> from pacnb.bounds import budget
    >>> budget(kl_div=5, n=1000, delta=0.05)
    0.00799...
    """
    kl_div, n = checks.divergence("kl_div", kl_div), checks.count("n", n)
    return checks.result((kl_div - np.log(checks.confidence(delta))) / n)


def maurer_budget(kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05) -> Real:
    r"""The complexity term of PAC-Bayes-kl and of its relaxations.

    .. math:: b = \frac{\mathrm{KL} + \ln(2\sqrt n/\delta)}{n}

    Parameters
    ----------
    kl_div, n, delta

    Returns
    -------
    float or array
        b, in nats per example.

    Notes
    -----
    The 2√n bounds the exponential moment of the binary kl: Lemma 4.2 of the book, from Maurer
    (2004).

    Examples
    --------
    >>> from pacnb.bounds import maurer_budget
    >>> maurer_budget(kl_div=5, n=1000, delta=0.05)
    0.0121...
    """
    n = checks.count("n", n)
    return checks.result(budget(kl_div, n, delta) + np.log(2 * np.sqrt(n)) / n)


def best_on_grid(
    bound: Callable[[float, Array], Real], grid: ArrayLike, delta: ArrayLike = 0.05
) -> Real:
    r"""Tune the parameter of a bound on the sample, by a union bound over a grid.

    .. math:: \min_{k = 1, \dots, K} U(\lambda_k, \delta/K)

    Parameters
    ----------
    bound : callable
        U, called as ``bound(parameter, delta)``. It must be a valid bound for each fixed parameter.
    grid : array
        The K parameters :math:`\lambda_k`, fixed before the sample is seen.
    delta

    Returns
    -------
    float or array
        The least of the K bounds, which holds with probability at least 1 − δ.

    Notes
    -----
    This is Proposition 4.2 of the book.

    Examples
    --------
    >>> from pacnb.bounds import best_on_grid, catoni
    >>> best_on_grid(lambda c, share: catoni(0.1, 5, 1000, share, c=c), [0.25, 0.5, 1])
    0.1458...
    """
    grid = checks.finite("grid", grid)
    checks.shaped("grid", grid, (None,), "be a list of at least one value")
    share = checks.confidence(delta) / grid.size
    return checks.result(reduce(np.minimum, (bound(parameter, share) for parameter in grid)))


def geometric_grid(low: float, high: float, ratio: float) -> Array:
    """The fewest values from `low` to `high` whose neighbours differ by at most a factor.

    Parameters
    ----------
    low, high : float
        The first and the last value, both positive.
    ratio : float
        The largest factor between neighbours, above 1.

    Returns
    -------
    array
        The values, equally spaced in their logarithms. Just `high`, if `low` is not below it.

    Notes
    -----
    A grid of K values adds ln K to the KL term (Proposition 4.2 of the book), so a geometric one
    covers a wide range cheaply.

    Examples
    --------
    >>> from pacnb.bounds import geometric_grid
    >>> geometric_grid(1, 4, ratio=2).tolist()
    [1.0, 2.0, 4.0]
    """
    low = checks.one("low", checks.positive("low", low))
    high = checks.one("high", checks.positive("high", high))
    ratio = checks.one("ratio", checks.in_range("ratio", ratio, 1, np.inf, "()"))
    if low >= high:
        return np.array([high])
    return np.geomspace(low, high, int(np.ceil(np.log(high / low) / np.log(ratio))) + 1)


def design(n: ArrayLike, delta: ArrayLike, least: int = 1) -> tuple[float, float]:
    """Check the one `n` and the one `delta` that a grid is built from."""
    return checks.one("n", checks.count("n", n, least)), checks.one_confidence(delta)


def on_grid(
    bound: Callable[..., Real], name: str, n: Real, delta: Real, grid: Real, default: Real
) -> Real:
    """`best_on_grid` for the parameter `name` of ``bound(n, delta)``.

    Without a `grid`, each n and δ has its own: ``default(n, delta)``.
    """

    def best(n: Real, delta: Real) -> Real:
        values = default(n, delta) if grid is None else grid
        return best_on_grid(lambda value, share: bound(n, share, **{name: value}), values, delta)

    return for_each_design(best, n, delta) if grid is None else best(n, delta)


def for_each_design(bound: Callable[[int, float], Real], n: ArrayLike, delta: ArrayLike) -> Real:
    """Broadcast `bound(n, delta)` where each pair has a grid of its own, of its own length."""
    n, delta = np.broadcast_arrays(checks.count("n", n), checks.confidence(delta))
    values = np.zeros(n.shape)
    for one_n, one_delta in set(zip(n.flat, delta.flat, strict=True)):
        here = (n == one_n) & (delta == one_delta)
        values = np.where(here, bound(int(one_n), float(one_delta)), values)
    return checks.result(values)
