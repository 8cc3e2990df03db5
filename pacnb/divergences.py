"""Kullback-Leibler divergences, and the two inverses of the binary one. All are in nats.

Most bounds of the book have the form kl(empirical risk ‖ risk) ≤ budget. Solving that for the risk
is `kl_inv_upper`, which always rounds to the safe side.

Shared parameters
-----------------
q : float or array
    The observed frequency, or mean loss, in [0, 1].
budget : float or array
    b ≥ 0, the complexity term, in nats per example.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import rel_entr

from pacnb import checks
from pacnb.arguments import describe
from pacnb.typing import Array, ArrayLike, Real

__all__ = ["kl", "kl_discrete", "kl_gaussian", "kl_inv_lower", "kl_inv_upper"]

_TINY = 1e-300
_OUTWARDS = 8 * np.finfo(float).eps  # covers the rounding errors of the last Newton step
_BLOCK = 8192  # entries solved together: few enough to stay in the processor's cache


def kl(q: ArrayLike, p: ArrayLike) -> Real:
    r"""The binary kl: the KL divergence between coins with biases `q` and `p`.

    .. math:: \mathrm{kl}(q \| p) = q \ln\frac{q}{p} + (1-q) \ln\frac{1-q}{1-p}

    Parameters
    ----------
    q
    p : float or array
        A candidate for the true probability, in [0, 1].

    Returns
    -------
    float or array
        The divergence in nats, with 0 ln 0 = 0. It is infinite when `p` rules out an outcome that
        `q` allows.

    Notes
    -----
    It is the rate at which a frequency q becomes unlikely under p: Theorem 1.1 of the book.

    Examples
    --------
    >>> from pacnb import kl
    >>> kl(0.1, 0.5)
    0.3680...
    """
    q, p = checks.probability("q", q), checks.probability("p", p)

    def term(a: Array, b: Array, gap: Array) -> Array:
        """a ln(a/b), from the gap b − a when a and b are close enough to cancel."""
        with np.errstate(all="ignore"):
            return np.where(np.abs(gap) < a / 2, -a * np.log1p(gap / a), rel_entr(a, b))

    return checks.result(np.maximum(term(q, p, p - q) + term(1 - q, 1 - p, q - p), 0))


def kl_inv_upper(q: ArrayLike, budget: ArrayLike) -> Real:
    r"""The upper inverse of the binary kl, which turns a kl inequality into a bound on the risk.

    .. math:: \mathrm{kl}^+(q, b) = \max\{p \in [0, 1] : \mathrm{kl}(q \| p) \le b\}

    Parameters
    ----------
    q, budget

    Returns
    -------
    float or array
        The largest such p, rounded upwards, so that rounding never makes a bound too small.

    Notes
    -----
    Theorem 1.2 and Theorem 4.1 of the book use it. Arrays broadcast.

    Examples
    --------
    >>> from pacnb import kl_inv_upper
    >>> kl_inv_upper(0.1, 0.05)
    0.2200...
    """

    def solve(q: Array, budget: Array) -> Array:
        x = _shrinkage(1 - q, q, budget)
        return np.minimum((q - (1 - q) * np.expm1(-x)) * (1 + _OUTWARDS), 1)

    return _invert(solve, q, budget)


def kl_inv_lower(q: ArrayLike, budget: ArrayLike) -> Real:
    r"""The lower inverse of the binary kl, which gives a lower bound on the risk.

    .. math:: \mathrm{kl}^-(q, b) = \min\{p \in [0, 1] : \mathrm{kl}(q \| p) \le b\}

    Parameters
    ----------
    q, budget

    Returns
    -------
    float or array
        The smallest such p, rounded downwards.

    Notes
    -----
    Theorem 8.3 and Theorem 11.1 of the book use it. Arrays broadcast.

    Examples
    --------
    >>> from pacnb import kl_inv_lower
    >>> kl_inv_lower(0.1, 0.05)
    0.0312...
    """

    def solve(q: Array, budget: Array) -> Array:
        x = _shrinkage(q, 1 - q, budget)
        p = q * np.exp(-x * (1 + _OUTWARDS)) * (1 - _OUTWARDS)
        return np.where(p < _TINY, 0, p)  # near underflow, rounding could go either way

    return _invert(solve, q, budget)


def _shrinkage(loser: Array, gainer: Array, budget: Array) -> Array:
    """Solve kl = budget for x, where one outcome's probability falls from loser to loser·e^−x.

    As a function of x the divergence is convex and soon close to a straight line. So Newton's
    method converges in a few steps, and approaches the root from the outside, the safe side.
    """
    loser, gainer = np.maximum(loser, _TINY), np.maximum(gainer, _TINY)
    with np.errstate(over="ignore"):
        ratio = budget / loser
        # The root for a small budget plus the root for a large one: within a factor 2 always.
        x = np.clip(np.sqrt(2 * ratio * gainer) + ratio, _TINY, 2000)
        low, high = x / 2, x * 2
        for _ in range(5):
            moved = np.maximum(-loser * np.expm1(-x), _TINY)
            excess = loser * x - gainer * np.log1p(moved / gainer) - budget
            x = np.minimum(np.maximum(x - excess * ((gainer + moved) / moved), low), high)
    return x


def _invert(solve: Callable[[Array, Array], Array], q: ArrayLike, budget: ArrayLike) -> Real:
    q, budget = np.broadcast_arrays(
        checks.probability("q", q), checks.non_negative("budget", budget)
    )
    flat_q, flat_budget, p = q.ravel(), budget.ravel(), np.empty(q.size)
    for start in range(0, q.size, _BLOCK):
        block = slice(start, start + _BLOCK)
        p[block] = solve(flat_q[block], flat_budget[block])
    return checks.result(np.where(budget == 0, q, p.reshape(q.shape)))


def kl_discrete(rho: ArrayLike, prior: ArrayLike) -> Real:
    r"""The KL divergence of a posterior from a prior, over finitely many hypotheses h.

    .. math:: \mathrm{KL}(\rho \| \pi) = \sum_h \rho(h) \ln\frac{\rho(h)}{\pi(h)}

    Parameters
    ----------
    rho, prior

    Returns
    -------
    float or array
        The divergence in nats. The weights lie along the last axis, and other axes broadcast. It is
        infinite when `rho` puts weight where `prior` has none.

    Notes
    -----
    This is Definition 3.2 of the book.

    Examples
    --------
    >>> from pacnb import kl_discrete
    >>> kl_discrete([1, 0, 0, 0], [0.25, 0.25, 0.25, 0.25])  # ln 4
    1.3862...
    """
    rho, prior = checks.distribution("rho", rho), checks.distribution("prior", prior)
    checks.shaped("rho", rho, (..., prior.shape[-1]), "have as many weights as prior")
    return checks.result(np.maximum(rel_entr(rho, prior).sum(axis=-1), 0))


def kl_gaussian(
    mean: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    cov: ArrayLike | None = None,
    prior_mean: ArrayLike = 0.0,
    prior_sigma: ArrayLike = 1.0,
    diagonal: bool = True,
) -> Real:
    r"""The KL divergence of a Gaussian posterior from a Gaussian prior with independent weights.

    For the posterior :math:`N(w, \Sigma)` and the prior :math:`N(w_0, \Sigma_0)` over d weights, it
    is

    .. math:: \frac12 \Big( (w - w_0)^\top \Sigma_0^{-1} (w - w_0)
              + \operatorname{tr}(\Sigma_0^{-1}\Sigma) - d
              + \ln\frac{\det\Sigma_0}{\det\Sigma} \Big)

    Parameters
    ----------
    mean : array
        w. The d weights lie along the last axis; other axes give one answer each.
    sigma : float or array, optional
        The posterior's standard deviation: one number, or one for each weight.
    cov : array, optional
        Σ, a d × d matrix. Give either this or `sigma`.
    prior_mean : float or array
        w₀: one number, or one for each weight.
    prior_sigma : float or array
        The prior's standard deviation: one number, or one for each weight. Σ₀ is the diagonal
        matrix of their squares.
    diagonal : bool
        Pass False to try several standard deviations at once. Each entry of `sigma` and
        `prior_sigma` then serves all the weights, and gets its own answer.

    Returns
    -------
    float or array
        The divergence in nats. It is a sum over the weights, never a mean.

    Notes
    -----
    Lemma 6.2 of the book has the case Σ₀ = σ₀²I. The general one follows by measuring each weight
    in units of its prior's standard deviation.

    Examples
    --------
    >>> from pacnb import kl_gaussian
    >>> kl_gaussian([3.0, 4.0], sigma=1.0)
    12.5
    >>> kl_gaussian([3.0, 4.0], sigma=[1.0, 0.1])  # one σ for each weight
    14.3075...
    >>> kl_gaussian([3.0, 4.0], sigma=[1.0, 0.1], diagonal=False).tolist()  # two posteriors
    [12.5, 16.1151...]
    """
    checks.one_of(sigma=sigma, cov=cov)
    mean = np.atleast_1d(checks.finite("mean", mean))
    prior_mean, dim = checks.finite("prior_mean", prior_mean), mean.shape[-1]
    if prior_mean.shape[-1:] not in ((), (1,), (dim,)):
        raise ValueError(f"prior_mean must hold 1 or {dim} values; got shape {prior_mean.shape}")
    unit = sigma_of_weights("prior_sigma", prior_sigma, dim, diagonal)
    shift = (mean - prior_mean) / unit
    if sigma is not None:
        spread = sigma_of_weights("sigma", sigma, dim, diagonal)
        return checks.result(standard_kl(shift, spread / unit))
    root = checks.covariance("cov", cov, dim) / unit[..., None]  # type: ignore[arg-type]
    below = (np.tril(root, -1) ** 2).sum(axis=(-2, -1))
    return checks.result(standard_kl(shift, np.diagonal(root, axis1=-2, axis2=-1)) + below / 2)


def standard_kl(shift: Array, sigmas: Real) -> Real:
    """The KL of N(`shift`, diag(`sigmas`²)) from N(0, I): a sum with one term for each weight."""
    return np.maximum((shift**2 + sigmas**2 - 1 - 2 * np.log(sigmas)).sum(axis=-1) / 2, 0)


def sigma_of_weights(name: str, sigma: ArrayLike, dim: int, diagonal: bool) -> Array:
    """Check standard deviations, and give them a last axis that runs along the `dim` weights."""
    sigma = checks.positive(name, sigma)
    if diagonal and sigma.size != 1 and sigma.shape[-1] != dim:
        raise ValueError(
            f"{name} must hold 1 value, or {dim}: one for each weight; got shape {sigma.shape}. "
            "To try several values, each for all the weights, pass diagonal=False"
        )
    return np.atleast_1d(sigma) if diagonal else sigma[..., None]


describe(globals())
