"""Bounds on the risk itself: a bound on the excess plus a bound on the reference's risk."""

from dataclasses import asdict, replace

import numpy as np

from pacnb import checks
from pacnb.certificate import Certificate
from pacnb.excess.formulas import RECORDS
from pacnb.excess.formulas.repaired import reference_repaired
from pacnb.excess.statistics import ExcessStatistics
from pacnb.excess.terms import FIXED_ONLY, ExcessBound
from pacnb.record import NameOrFunction, OwnFunction, certificate_of, find
from pacnb.typing import ArrayLike, Real

#: What a user's own function may ask for.
ARGUMENTS = ("u_plus", "u_minus", "second_moment", "ref_risk", "emp_risk", "kl_div", "n", "delta")


def risk_bound(
    stats: ExcessStatistics,
    bound: NameOrFunction = "repaired",
    *,
    kl_div: ArrayLike,
    delta: ArrayLike = 0.05,
    horizon: int | None = None,
) -> Real:
    r"""A bound on the Gibbs risk by way of a reference, as a plain number. Arrays broadcast.

    .. math:: L(\rho) = \big(L(\rho) - L^*\big) + L^*

    One bound on the excess risk and one on the reference's risk L* each get δ/2. The latter is
    `reference_repaired`, `reference_kl` or Hoeffding's.

    ==================================  =======================  =========  ================
    Name                                Excess risk              Reference  In the book
    ==================================  =======================  =========  ================
    ``repaired``                        φ on a grid of η         repaired   Theorem 13.3
    ``unexpected_bernstein``            unexpected Bernstein     repaired   Corollary 13.1
    ``vector_kl``                       φ                        kl         Theorem 12.2
    ``vector_kl_sqrt``                  φ's square-root form     Hoeffding  Proposition 12.4
    ``split_kl``                        split-kl                 kl         Theorem 11.1
    ``unexpected_bernstein_published``  the paper's, as printed  kl         Theorem 11.2
    ==================================  =======================  =========  ================

    The first two are proven **even if the reference learns** from the earlier rows. The others are
    proven **only for a fixed reference**.

    Parameters
    ----------
    stats
    bound : str or callable
        A name from the table, or **a function of your own**. The function gets plain numbers, and
        asks for them by name: any of ``u_plus``, ``u_minus``, ``second_moment``, ``ref_risk``,
        ``emp_risk``, ``kl_div``, ``n`` and ``delta``. If it asks for ``ref_risk`` or ``emp_risk``,
        it gets the whole δ and returns a bound on the **risk**. If not, it gets δ/2 and returns a
        bound on the **excess risk**, to which `reference_repaired` is added.
    kl_div, delta, horizon

    Returns
    -------
    float or array
        An upper bound on the Gibbs risk L(ρ), in [0, 1].

    Notes
    -----
    The loss lies in [0, 1], and the rows are i.i.d. The prior and the choice of the bound are fixed
    before they are seen. In Biggs and Guedj (2023), ``vector_kl`` is Theorem 8 and
    ``vector_kl_sqrt`` is equation 4. ``unexpected_bernstein`` is their Theorem 9, corrected; as
    printed, it counts the reference's mean loss twice.

    Examples
    --------
    >>> from pacnb.excess import ExcessStatistics, risk_bound, split_kl
    >>> stats = ExcessStatistics(u_plus=0.03, u_minus=0.02, ref_risk=0.2, n=10_000)
    >>> risk_bound(stats, kl_div=[50, 500]).tolist()
    [0.2501..., 0.3187...]
    >>> def mine(u_plus, u_minus, kl_div, n, delta):
    ...     return split_kl(u_plus, u_minus, kl_div, n, delta)
    >>> risk_bound(stats, mine, kl_div=50)
    0.2587...
    """
    excess, reference = _terms(stats, bound, kl_div, delta, horizon)
    return checks.result(np.clip(excess + reference, 0, 1))


def excess_certificate(
    stats: ExcessStatistics,
    bound: NameOrFunction = "repaired",
    *,
    kl_div: float,
    delta: float = 0.05,
    reference_learns: bool = True,
    horizon: int | None = None,
) -> Certificate:
    """`risk_bound` for one posterior, as a certificate that says whether it is proven.

    Parameters
    ----------
    stats
    bound : str or callable
        One of `BOUNDS`, or a function of your own, as in `risk_bound`.
    kl_div, delta
    reference_learns : bool
        Pass False only if one predictor, chosen before any of the rows was seen, gave all of the
        reference's losses. It changes whether the certificate is proven, never its value.
    horizon

    Returns
    -------
    Certificate
        A bound on the risk of the Gibbs classifier, with its two terms in ``parameters``. That of
        your own function is never marked as proven.

    Notes
    -----
    The default is Theorem 13.3 of the book. The assumptions are those of `risk_bound`. No bound
    allows the reference's loss on a row to depend on a later row, as it does after a fit on the
    whole sample.

    Examples
    --------
    >>> from pacnb.excess import ExcessStatistics, excess_certificate
    >>> stats = ExcessStatistics(u_plus=0.03, u_minus=0.02, ref_risk=0.2, n=10_000)
    >>> certificate = excess_certificate(stats, kl_div=50)
    >>> certificate.value, certificate.proven
    (0.2501..., True)
    >>> excess_certificate(stats, "vector_kl", kl_div=50).proven
    False
    """
    checks.instance("reference_learns", reference_learns, bool | np.bool_, "be True or False")
    excess, reference = _terms(stats, bound, kl_div, delta, horizon)
    if np.ndim(excess + reference):
        raise ValueError(
            "stats, kl_div and delta must hold single numbers (risk_bound takes arrays); "
            f"got shape {np.shape(excess + reference)}"
        )
    record = record_for(bound)
    if record.doubt == FIXED_ONLY and not reference_learns:
        record = replace(record, doubt="")
    inputs = {"emp_risk": stats.emp_risk, **asdict(stats), "kl_div": max(float(kl_div), 0.0)}
    terms = {"excess_bound": excess, "reference_bound": reference} if record.reference else {}
    inputs["reference_learns"] = reference_learns
    value = np.clip(excess + reference, 0, 1)
    terms |= {} if horizon is None else {"horizon": horizon}
    return certificate_of(record, value, delta, "gibbs", inputs=inputs, parameters=terms)


def record_for(bound: NameOrFunction) -> ExcessBound:
    """The record of a name, or a new one for a function."""
    return own_record(OwnFunction(bound, ARGUMENTS)) if callable(bound) else find(RECORDS, bound)


def own_record(own: OwnFunction) -> ExcessBound:
    """The record of a user's own function. It is never marked as proven."""
    statistics = tuple(name for name in own.reads if name not in ("kl_div", "delta"))
    whole = "ref_risk" in statistics or "emp_risk" in statistics

    def function(stats: ExcessStatistics, kl_div: Real, delta: Real) -> Real:
        numbers = {name: getattr(stats, name) for name in statistics}
        numbers["kl_div"] = checks.divergence("kl_div", kl_div)
        return own(numbers | {"delta": delta if whole else delta / 2})

    reference = None if whole else reference_repaired
    return ExcessBound(own.name, own.name, function, statistics, own.doubt, reference=reference)


def _terms(
    stats: ExcessStatistics, bound: NameOrFunction, kl_div: Real, delta: Real, horizon: int | None
) -> tuple[Real, Real]:
    checks.instance("stats", stats, ExcessStatistics, "be an ExcessStatistics")
    if horizon is not None and bound != "repaired":
        raise ValueError(f'horizon must be None unless bound is "repaired"; got {horizon!r}')
    options = {} if horizon is None else {"horizon": horizon}
    return record_for(bound).terms(stats, kl_div, checks.confidence(delta), **options)
