"""From an empirical Gibbs risk, a KL and n to a certificate, by any classical bound."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pacnb import bounds, checks
from pacnb.certificate import Certificate
from pacnb.record import Bound, by_name, find
from pacnb.typing import Array, ArrayLike, Real

_READS = ("emp_risk", "n")
#: The classical bounds. Each function takes `emp_risk`, `kl_div`, `n` and `delta`.
RECORDS = by_name(
    Bound("pac_bayes_kl", "PAC-Bayes-kl", bounds.pac_bayes_kl, _READS),
    Bound("catoni", "Catoni", bounds.catoni_on_grid, _READS),
    Bound("mcallester", "McAllester", bounds.mcallester, _READS),
    Bound("fast_rate", "fast-rate relaxation", bounds.fast_rate, _READS),
    Bound("pac_bayes_lambda", "PAC-Bayes-λ", bounds.pac_bayes_lambda, _READS),
)


def classical_bound(
    emp_risk: ArrayLike,
    kl_div: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    *,
    bound: str = "pac_bayes_kl",
) -> Real:
    """The value of `gibbs_certificate`, as a plain number. Arrays broadcast.

    Parameters
    ----------
    emp_risk, kl_div, n, delta
    bound : str
        A name in `RECORDS`, as in `gibbs_certificate`.

    Returns
    -------
    float or array
        An upper bound on the Gibbs risk.

    Notes
    -----
    Chapter 4 of the book derives these bounds, for i.i.d. rows that the prior never saw.

    Examples
    --------
    >>> from pacnb.gibbs import classical_bound
    >>> classical_bound(0.1, kl_div=[5, 50], n=1000, bound="mcallester").tolist()
    [0.177..., 0.269...]
    """
    return find(RECORDS, bound).function(emp_risk, checks.divergence("kl_div", kl_div), n, delta)


def gibbs_certificate(
    emp_risk: float, kl_div: float, n: int, delta: float = 0.05, *, bound: str = "pac_bayes_kl"
) -> Certificate:
    r"""Certify any Gibbs classifier, from its exact empirical risk and its KL.

    By default the bound is PAC-Bayes-kl:

    .. math:: L(\rho) \le \mathrm{kl}^+\Big(\hat L(\rho),\
        \frac{\mathrm{KL}(\rho \| \pi) + \ln(2\sqrt n/\delta)}{n}\Big)

    L(ρ) is the Gibbs risk of the posterior ρ, :math:`\hat L(\rho)` its empirical risk, π the
    prior, and kl⁺ is `pacnb.kl_inv_upper`.

    Parameters
    ----------
    emp_risk, kl_div, n, delta
    bound : str
        ``"pac_bayes_kl"``, or one of its relaxations, which hold on the same event:
        ``"mcallester"``, ``"fast_rate"`` and ``"pac_bayes_lambda"``. Or ``"catoni"``, which is
        `pacnb.bounds.catoni_on_grid`, and has an event of its own.

    Returns
    -------
    Certificate
        For the classifier that draws a fresh hypothesis from ρ for every row.

    Notes
    -----
    This is Theorem 4.1 of the book. The posterior may depend on the rows in any way. The prior must
    not, so `n` counts only rows that it never saw. If `emp_risk` is a Monte Carlo estimate, use
    `sampled_certificate`, which pays for its error.

    Examples
    --------
    >>> from pacnb.gibbs import gibbs_certificate
    >>> gibbs_certificate(0.1, kl_div=5, n=1000).value
    0.153...
    """
    value = classical_bound(emp_risk, kl_div, n, delta, bound=bound)
    if np.ndim(value):
        raise ValueError("the arguments must be single numbers; classical_bound takes arrays")
    inputs = {"emp_risk": float(emp_risk), "kl_div": max(float(kl_div), 0.0), "n": int(n)}
    return Certificate(value, delta, bound, "gibbs", inputs=inputs)


def classical_slopes(
    emp_risk: float, kl_div: float, n: int, delta: float = 0.05, *, bound: str = "pac_bayes_kl"
) -> tuple[float, float, float]:
    """A classical bound with its derivatives: what training on the bound needs.

    Parameters
    ----------
    emp_risk, kl_div, n, delta
    bound : str
        A name in `RECORDS`, as in `gibbs_certificate`.

    Returns
    -------
    value, by_risk, by_kl : float
        The bound, and its derivatives by `emp_risk` and by `kl_div`.

    Notes
    -----
    They are finite differences, so they stay finite at a risk of 0, where the true slope is not.
    Chapter 20 of the book trains a network on them.

    Examples
    --------
    >>> from pacnb.gibbs import classical_slopes
    >>> classical_slopes(0.1, kl_div=5, n=1000, bound="mcallester")
    (0.177..., ..., 0.003...)
    """
    risk = checks.probability("emp_risk", [emp_risk])
    kl_div = checks.one("kl_div", checks.finite("kl_div", checks.divergence("kl_div", kl_div)))
    at = partial(classical_bound, n=n, delta=delta, bound=bound)
    value, (by_risk,), by_kl = differences(at, risk, np.ones(1), kl_div)
    return float(value), float(by_risk), float(by_kl)


def differences(
    bound: Callable[..., Array], shares: Array, limits: Array, kl_div: float
) -> tuple[float, Array, float]:
    """``bound(*shares, kl_div)``, and its slopes by each share and by the KL, in one call.

    Each share lies between 0 and its limit, and steps towards the middle of that range.
    """
    steps = np.append(np.where(shares < limits / 2, 1e-7, -1e-7) * limits, 1e-4)
    point = np.append(np.minimum(shares, limits), kl_div)
    values = bound(*np.vstack([point, point + np.diag(steps)]).T)
    slopes = (values[1:] - values[0]) / np.where(steps == 0, 1, steps)
    return values[0], slopes[:-1], slopes[-1]
