"""The few means that every excess-risk bound needs, computed from the losses on each row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pacnb import checks
from pacnb.excess.ball import ROUNDING, parts
from pacnb.typing import Array, ArrayLike, Real


@dataclass(frozen=True, kw_only=True, eq=False)
class ExcessStatistics:
    r"""The means of the excess loss that the bounds need, over the rows and over the posterior.

    .. math:: \Delta_i(h) = \ell_i(h) - \ell^*_i

    is the loss of the hypothesis h on row i, minus that of the reference. Its parts are taken
    *before* averaging over the posterior: a hypothesis that is worse than the reference on a row
    does not cancel another that is better. The fields may be arrays that broadcast.

    Attributes
    ----------
    u_plus : float or array
        The mean of max(Δ, 0): how much worse than the reference the posterior does.
    u_minus : float or array
        The mean of max(−Δ, 0): how much better it does.
    ref_risk : float or array
        The mean loss of the reference, which on each row has seen at most the earlier rows.
    n : int or array
        The number of rows.
    second_moment : float or array
        The mean of Δ². It defaults to ``u_plus + u_minus``, which is exact when both losses are 0
        or 1.

    Notes
    -----
    This is Definition 11.1 of the book. Means that no losses in [0, 1] could give are refused.

    Examples
    --------
    >>> from pacnb.excess import ExcessStatistics
    >>> ExcessStatistics(u_plus=0.125, u_minus=0.0625, ref_risk=0.25, n=1000).emp_risk
    0.3125
    """

    u_plus: Real
    u_minus: Real
    ref_risk: Real
    n: Real
    second_moment: Real = None

    def __post_init__(self) -> None:
        plus, minus = parts(self.u_plus, self.u_minus)
        ref_risk, n = checks.probability("ref_risk", self.ref_risk), checks.count("n", self.n)
        slack = checks.rounding(self.u_plus, self.u_minus, self.ref_risk, least=ROUNDING)
        # Losses lie in [0, 1], so X lies between −ℓ* and 1 − ℓ*.
        checks.in_range("u_plus + ref_risk", plus + ref_risk, 0, 1 + slack)
        checks.between("u_minus", minus, "[0, ref_risk]", 0, ref_risk, slack)
        square = checked_second_moment(self.second_moment, self.u_plus, self.u_minus)
        checked = {"u_plus": plus, "u_minus": minus, "ref_risk": ref_risk, "second_moment": square}
        store = vars(self).update  # the class is frozen
        store({name: checks.result(value.copy()) for name, value in checked.items()})
        store(n=int(n) if n.ndim == 0 else n.copy())

    @property
    def emp_risk(self) -> Real:
        """The posterior's empirical Gibbs risk."""
        return checks.result(np.clip(self.u_plus - self.u_minus + self.ref_risk, 0, 1))

    @classmethod
    def from_losses(
        cls, losses: ArrayLike, ref_losses: ArrayLike, rho: ArrayLike | None = None
    ) -> Self:
        """Compute the means for any loss in [0, 1], and a posterior on finitely many hypotheses.

        Parameters
        ----------
        losses : array
            In the shape hypotheses × rows. The hypotheses must be the posterior's whole support:
            draws from it would add a Monte Carlo error that no bound here pays for.
        ref_losses
        rho : array, optional
            The weight of each hypothesis; uniform by default. Leading axes give one answer for each
            posterior.

        Returns
        -------
        ExcessStatistics
            The means.

        Examples
        --------
        >>> from pacnb.excess import ExcessStatistics
        >>> stats = ExcessStatistics.from_losses([[1.0, 0.5], [0.0, 0.5]], [0.5, 0.5])
        >>> stats.u_plus, stats.u_minus, stats.second_moment
        (0.125, 0.125, 0.125)
        """
        losses = checks.probability("losses", losses)
        size, n = checks.shaped("losses", losses, (None, None), "be predictors × rows").shape
        reference = _reference(ref_losses, n)
        rho = np.full(size, 1 / size) if rho is None else checks.distribution("rho", rho)
        checks.shaped("rho", rho, (..., size), f"have {size} weights, one a predictor")
        excess = losses - reference
        each = np.maximum(excess, 0), np.maximum(-excess, 0), excess**2
        plus, minus, square = (np.minimum(rho @ part.mean(axis=1), 1) for part in each)
        return cls(u_plus=plus, u_minus=minus, ref_risk=reference.mean(), n=n, second_moment=square)

    @classmethod
    def from_error_rates(cls, error_rates: ArrayLike, ref_losses: ArrayLike) -> Self:
        """Compute the means for the 0-1 loss, and any posterior.

        Parameters
        ----------
        error_rates : array
            The chance that a hypothesis drawn from the posterior errs on each row, along the last
            axis. Leading axes give one answer for each posterior.
        ref_losses

        Returns
        -------
        ExcessStatistics
            The means.

        Examples
        --------
        >>> from pacnb.excess import ExcessStatistics
        >>> stats = ExcessStatistics.from_error_rates([0.25, 0.5], [0, 1])
        >>> stats.u_plus, stats.u_minus
        (0.125, 0.25)
        """
        rates = checks.probability("error_rates", error_rates)
        checks.shaped("error_rates", rates, (..., None), "have one entry a row")
        reference = _reference(ref_losses, rates.shape[-1])
        worse, better = rates * (1 - reference), (1 - rates) * reference
        each, n = (worse, better, worse * (1 - reference) + better * reference), reference.size
        plus, minus, square = (part.mean(axis=-1) for part in each)
        return cls(u_plus=plus, u_minus=minus, ref_risk=reference.mean(), n=n, second_moment=square)


def _reference(ref_losses: ArrayLike, n: int) -> Array:
    reference = checks.probability("ref_losses", ref_losses)
    return checks.shaped("ref_losses", reference, (n,), f"have shape ({n},), one a row")


def checked_second_moment(
    second_moment: ArrayLike | None, u_plus: ArrayLike, u_minus: ArrayLike
) -> Array:
    """The mean of X², which lies between the square of the mean of the size of X and that mean."""
    size = np.minimum(np.add(*parts(u_plus, u_minus)), 1)
    if second_moment is None:
        return size
    slack = checks.rounding(second_moment, u_plus, u_minus, least=ROUNDING)
    limits = "[(u_plus + u_minus)², u_plus + u_minus]"
    return checks.between("second_moment", second_moment, limits, size**2, size, slack)
