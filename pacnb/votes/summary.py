"""The few numbers through which a certificate depends on the weights, and its slopes in them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import logit, rel_entr

from pacnb.record import Bound, OwnFunction
from pacnb.typing import Array, Real
from pacnb.votes.counts import PairCounts

#: Numbers by name: the parameters that a bound has tuned, or its slope in each field that it reads.
Parameters: TypeAlias = Mapping[str, Real]

VARIANCES = ("var_both", "var_one", "covariance")
#: What a user's own function may ask for.
ARGUMENTS = ("gibbs", "tandem", "disagreement", "kl_div", "n", "m", "delta", *VARIANCES)
#: Stands in for an infinite KL. Every bound is vacuous long before, and no product is inf × 0.
HUGE_KL = 1e30


@dataclass(frozen=True)
class Summary:
    """Averages over one voter or a pair of voters drawn from ρ. Any field may be an array."""

    kl_div: Real
    n: Real = None
    m: Real = None
    gibbs: Real = None
    tandem: Real = None
    disagreement: Real = None
    #: Unbiased, within a pair's overlap: the (co)variances of "both err" and "one errs".
    var_both: Real = None
    var_one: Real = None
    covariance: Real = None
    #: The share of a pair's rows on which both give the same wrong label.
    same_error: Real = None

    def axes(self, delta: Real) -> list[int]:
        """A shape of ones, with as many axes as a bound on these numbers has."""
        return [1] * max(map(np.ndim, (delta, *vars(self).values())))


class Tuned(NamedTuple):
    """A bound before it is capped at 1, and the values that its free parameters took."""

    value: Real
    parameters: dict[str, Real]


@dataclass(frozen=True, kw_only=True)
class VoteBound(Bound):
    """The record of a vote bound. Its `function` maps a `Summary` and δ to a `Tuned`."""

    #: Its exact derivatives. Without them, the optimiser takes finite differences.
    slopes: Callable[..., Parameters] | None = None
    #: Whether `function` takes a given μ as its third argument.
    takes_mu: bool = False
    #: The fewest rows that two voters must share, at each δ. A variance needs 2 in any case.
    least_overlap: Callable[[float], int] = lambda delta: 1
    #: Whether it may have minima near the corners of the simplex, where one voter has all weight.
    corners: bool = True
    #: If it is the least of other bounds: each of them, and the share of δ at which it is taken.
    parts: tuple[tuple[VoteBound, float], ...] = ()

    @property
    def variances(self) -> bool:
        """Whether it reads a variance, which costs three more matrices."""
        return any(name in VARIANCES for name in self.statistics)


def own_record(own: OwnFunction) -> VoteBound:
    """The record of a user's own function. It is never marked as proven."""
    reads = set(own.reads) - {"kl_div", "delta"}
    if reads & {*VARIANCES}:  # `bound_value` works the variances out from these
        reads |= {"tandem", "disagreement", "m"}

    def function(s: Summary, delta: float) -> Tuned:
        return Tuned(np.minimum(own(vars(s) | {"delta": delta}), 1e30), {})  # no slope is inf − inf

    statistics = tuple(name for name in ARGUMENTS if name in reads)
    return VoteBound(own.name, own.name, function, statistics, own.doubt)


def slopes_of_sum(s: Summary, tuned: Parameters, **factors: float) -> Parameters:
    """The slopes of Σ factor × p, where p is a kl limit on the field q of that name.

    Differentiating kl(q‖p) = budget gives them, for the upper and the lower limit alike.
    """
    slopes = {"kl_div": 0.0}
    for name, factor in factors.items():
        q, p = getattr(s, name), float(tuned[f"{name}_bound"])
        if 0 < p < 1 and p != q:
            per_budget = factor * p * (1 - p) / (p - q)
            q = min(max(q, 1e-300), 1 - 1e-16)  # the slope is infinite at either end
            slopes[name] = per_budget * (logit(p) - logit(q))
            slopes["kl_div"] += per_budget * (1 / s.n if name == "gibbs" else 2 / s.m)
    return slopes


def pair_statistics(both: Real, one: Real, rows: Real, variances: bool) -> dict[str, Real]:
    """The pairwise fields of `Summary`, from the shares of `rows` on which both or one errs."""
    statistics = {"tandem": both, "disagreement": one}
    if variances:
        scale = rows / (rows - 1)
        each = scale * both * (1 - both), scale * one * (1 - one), -scale * both * one
        statistics |= zip(VARIANCES, each, strict=True)
    return statistics


class Summariser:
    """Maps weights to their `Summary`, and carries gradients back by the chain rule."""

    def __init__(self, counts: PairCounts, prior: Array, variances: bool, labels: bool) -> None:
        self.n, self.m, self.risks, self.prior = counts.n, counts.m, counts.risks, prior
        self.matrices: dict[str, Array] = {}
        if counts.m > 0:
            shares = counts.tandem, counts.disagreement
            self.matrices = pair_statistics(*shares, counts.overlap, variances)
            if labels:
                self.matrices["same_error"] = counts.same_error

    def __call__(self, rho: Array) -> Summary:
        averages = {name: float(rho @ matrix @ rho) for name, matrix in self.matrices.items()}
        averages["gibbs"] = float(rho @ self.risks)
        for name in averages.keys() & {"gibbs", "tandem", "disagreement", "same_error"}:
            averages[name] = min(averages[name], 1.0)  # rounding can carry a sum past 1
        if "tandem" in averages:
            averages["disagreement"] = min(averages["disagreement"], 1 - averages["tandem"])
        kl_div = min(max(rel_entr(rho, self.prior).sum(), 0.0), HUGE_KL)
        return Summary(kl_div=kl_div, n=self.n, m=self.m, **averages)

    def gradient(self, rho: Array, slopes: Parameters) -> Array:
        """The gradient in ρ of a function that has these `slopes`; finite where a weight is 0."""
        tiny = np.finfo(float).tiny
        log_ratio = np.log(np.maximum(rho, tiny)) - np.log(np.maximum(self.prior, tiny))
        gradient = slopes["kl_div"] * (1 + log_ratio) + slopes.get("gibbs", 0) * self.risks
        for name, matrix in self.matrices.items():
            if name in slopes:
                gradient += 2 * slopes[name] * (matrix @ rho)
        return gradient
