"""Learn a Gaussian posterior, for any number of classes, by minimising a PAC-Bayes bound.

A bound holds for all posteriors at once. So the search costs nothing in δ, and a search that ends
in a local minimum gives a looser certificate, never a false one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import methodcaller
from typing import Self, TypeAlias

import numpy as np
from scipy.optimize import minimize

from pacnb import checks
from pacnb.divergences import standard_kl
from pacnb.gibbs.bounds_by_name import checked_reference, slopes_by_row
from pacnb.gibbs.covariance import Covariance
from pacnb.gibbs.gaussian import Gaussian, by_class, directions
from pacnb.gibbs.quadrature import argmax_slopes
from pacnb.typing import Array, ArrayLike, NDArray, Real

#: From each row's chance of an error and the KL, to a bound and its derivatives by both.
Objective: TypeAlias = Callable[[Array, float], tuple[float, Real, float]]

COVARIANCES = ("isotropic", "diagonal", "full")
_SHARPNESS = 30  # by how much the first σ shrink along the directions that the rows fill
_STEPS = 10  # of L-BFGS in a round
# A round that lowers the bound by a smaller share than this is the last. On its way past a saddle
# point, a search can gain as little as 1e-4.
_GAIN = 2e-5


def learn_posterior(
    X: ArrayLike,
    y: ArrayLike,
    prior: Gaussian | None = None,
    bound: str | Objective = "pac_bayes_kl",
    *,
    covariance: str = "full",
    reference: ArrayLike | None = None,
    delta: float = 0.05,
    start: Gaussian | None = None,
    rounds: int = 40,
    progress: Callable[[float], object] | None = None,
) -> Gaussian:
    r"""Find a Gaussian posterior at a local minimum of a bound, for any number of classes.

    .. math:: \rho = \arg\min_{N(m, \Sigma)} B\big(\hat L(\rho), \mathrm{KL}(\rho \| \pi)\big)

    B is the bound, :math:`\hat L(\rho)` the exact empirical Gibbs risk, and π the prior. The search
    is L-BFGS on all rows, and a step costs O(ndC) for n rows, d weights and C classes.

    Parameters
    ----------
    X, y
    prior : Gaussian, optional
        Fixed before these rows are seen. The default is `Gaussian.standard`.
    bound : str or function
        One of `BOUNDS`; or a function from each row's chance of an error and the KL, to a value and
        its derivatives by both, such as `risk_plus_kl`.
    covariance : str
        ``"isotropic"`` is a multiple of the prior's covariance, except that the weight of a column
        of zeros keeps its prior. ``"diagonal"`` has one σ for each principal axis of the rows, and
        is the quickest. ``"full"`` also learns the axes. The first and the last choose new axes in
        each round, at O(nd² + d³).
    reference
    delta
    start : Gaussian, optional
        A posterior of the same kind to start from. By default the search starts from the prior.
        The bound is not convex. So if the prior's mean is 0, an isotropic or a full posterior is
        also started from probit regression, and the lower end is kept.
    rounds : int
        The most rounds of 10 steps from each start.
    progress : function, optional
        It is called with the bound's value at each step.

    Returns
    -------
    Gaussian
        The posterior, for `gaussian_certificate`. Its mean has the shape of the prior's.

    Notes
    -----
    Theorem 4.1 of the book holds for all posteriors at once, so the search costs nothing in δ.
    Chapter 15 shows what it gains.

    Examples
    --------
    >>> from pacnb.gibbs import Gaussian, learn_posterior
    >>> X, y = [[-1.0, 1.0], [1.0, 1.0]] * 50, [-1, 1] * 50
    >>> posterior = learn_posterior(X, y)
    >>> round(posterior.gibbs_risk(X, y), 3), round(posterior.kl(Gaussian.standard(2, 2)), 1)
    (0.0, 2.6)
    """
    checks.choice("covariance", covariance, COVARIANCES)
    X, rounds = checks.rows(X), checks.one_count("rounds", rounds)
    prior = prior or Gaussian.standard(int(checks.finite("y", y).max(initial=1)) + 1, X.shape[1])
    if callable(bound):
        objectives = [bound]
    else:
        # The other bounds are flat wherever they are vacuous, so they start where this one ends.
        stages: dict[str, Array | None] = {} if start else {"pac_bayes_kl": None}
        stages[bound] = checked_reference(bound, reference, len(X))
        objectives = [partial(slopes_by_row, *stage, delta) for stage in stages.items()]

    search = _Search.at_prior(X, checks.class_indices(y, len(X), prior.classes), prior, covariance)
    starts = [search.moved_to(start) if start else search]
    if not (start or prior.mean.any() or covariance == "diagonal"):
        starts.append(search.sharpened())
    for objective in objectives:
        ends = [replace(each, progress=progress).solve(objective, rounds) for each in starts]
        starts = [min(ends, key=methodcaller("value", objective))]
    return starts[0].posterior()


def _log_loss(errors: Array, kl_div: float) -> tuple[float, Array, float]:
    """Probit regression with a light penalty. Unlike a bound, it cannot give up on hard rows."""
    right, price = 1.001 - errors, 0.01 / len(errors)
    return price * kl_div - np.log(right).mean(), 1 / (len(errors) * right), price


@dataclass
class _Search:
    """The posterior N(mean, diag σ²) and the prior N(centre, I), along the columns of `axes`.

    N(centre, I) does not notice a rotation, so the axes are free. Directions outside them meet no
    row, and stay at the prior; but an isotropic posterior with more weights than rows gives its σ
    to that many `others`.
    """

    prior: Gaussian
    kind: str
    rows: Array
    labels: NDArray[np.intp]
    axes: Array
    others: int
    centre: Array
    mean: Array
    sigmas: Array
    progress: Callable[[float], object] | None = None

    @classmethod
    def at_prior(cls, X: Array, labels: NDArray[np.intp], prior: Gaussian, kind: str) -> Self:
        """Along the principal axes of the rows, in units in which the prior's covariance is I."""
        rows = prior.colour(directions(X, prior.mean.shape[-1]))
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        used = rows.any(axis=0) | (kind == "diagonal")
        seen, axes = rows[:, used], np.zeros((X.shape[1], min(len(rows), used.sum())))
        tall = len(seen) >= seen.shape[1]
        axes[used] = np.linalg.eigh(seen.T @ seen)[1] if tall else np.linalg.svd(seen.T, False)[0]
        rows, centre = rows @ axes, prior.covariance.scale(by_class(prior.mean), -1) @ axes
        sigmas = np.ones(rows.shape[1])
        others = used.sum() - len(sigmas) if kind == "isotropic" else 0
        if kind != "isotropic" and not centre.any():
            sigmas /= np.sqrt(1 + _SHARPNESS * (rows**2).sum(axis=0) / np.sqrt(len(rows)))
        return cls(prior, kind, rows, labels, axes, others, centre, centre, sigmas)

    def sharpened(self) -> Self:
        """A narrow posterior around probit regression, with scores of five σ or more as a rule."""
        fit = replace(self, kind="isotropic", sigmas=np.ones_like(self.sigmas)).solve(_log_loss, 2)
        narrow = np.std(fit.rows @ fit.mean.T) / 5 or 1
        return replace(fit, kind=self.kind, sigmas=np.minimum(fit.sigmas, narrow))

    def moved_to(self, start: Gaussian) -> Self:
        coordinates = self.prior.covariance.scale(self.axes.T, -1)
        mean = by_class(self.prior._like_mean("start", start.mean)) @ coordinates.T
        return replace(self, mean=mean).turned(*np.linalg.svd(start.colour(coordinates), False)[:2])

    def turned(self, turn: Array, sigmas: Array) -> Self:
        new = {name: getattr(self, name) @ turn for name in ("rows", "axes", "centre", "mean")}
        return replace(self, sigmas=sigmas, **new)

    def posterior(self) -> Gaussian:
        """Back in the coordinates of the features."""
        prior, spread = self.prior, Covariance(self.axes, self.sigmas)
        if self.kind == "isotropic":
            unused = np.arange(len(self.axes))[:, None] == np.flatnonzero(~self.axes.any(axis=1))
            spread = Covariance(unused, np.ones(unused.shape[1]), self.sigmas[0])
        move = prior.colour((self.mean - self.centre) @ self.axes.T)
        move = np.sqrt(2) * move[1] if prior.mean.ndim == 1 else move
        return Gaussian(prior.mean + move, spread.stretched(prior.covariance))

    @cached_property
    def squares(self) -> Array:
        return self.rows**2

    def slopes(self, objective: Objective, mean: Array, sigmas: Array) -> tuple[Real, ...]:
        """The bound; and its derivatives by the KL, the mean, and each row's variance."""
        spreads = np.sqrt(self.squares @ sigmas**2)[:, None]
        scores = (mean @ self.rows.T).T / spreads
        errors, by_score = argmax_slopes(scores, self.labels)
        widths = standard_kl(0 * sigmas, sigmas) * (1 + self.others / len(sigmas))
        kl_div = np.sum((mean - self.centre) ** 2) / 2 + (len(mean) - 1) * widths
        value, by_error, by_kl = objective(errors, kl_div)
        by_score *= np.reshape(by_error, (-1, 1)) / spreads
        by_mean = by_score.T @ self.rows + by_kl * (mean - self.centre)
        return value, by_kl, by_mean, -(by_score * scores / spreads).sum(axis=1) / 2

    def value(self, objective: Objective) -> float:
        return self.slopes(objective, self.mean, self.sigmas)[0]

    def solve(self, objective: Objective, rounds: int) -> Self:
        search, value = self, self.value(objective)
        for _ in range(rounds):
            search = search if self.kind == "diagonal" else search.with_new_axes(objective)
            before, value = value, search.descend(objective)
            if not value < before - _GAIN * abs(before):
                break
        return search

    def descend(self, objective: Objective) -> float:
        """A few steps on the mean, the σ, and one factor for both, which leaves the risk as it is.

        Each is in a unit that changes the bound by about the worth of a nat of KL.
        """
        value, nat, _, by_variance = self.slopes(objective, self.mean, self.sigmas)
        if not nat > 0:
            return value
        free, size = len(self.mean) - 1, self.mean.size
        mean_unit, sigma_unit = self.sigmas, (2 * free) ** -0.5
        if self.kind == "isotropic":
            mean_unit = (1 + 2 * np.abs(by_variance) @ self.squares / (nat * free)) ** -0.5
            sigma_unit = 0
        copies = free * (1 + self.others / len(self.sigmas))  # of each σ in the KL
        factor_unit = (1 + 2 * np.sum(self.mean**2) + 2 * copies * np.sum(self.sigmas**2)) ** -0.5

        def unpack(vector: Array) -> tuple[float, Array, Array]:
            factor = np.exp(np.clip(factor_unit * vector[-1], -5, 5))
            mean = self.mean + mean_unit * vector[:size].reshape(self.mean.shape)
            sigmas = self.sigmas * np.exp(np.clip(sigma_unit * vector[size:-1], -5, 5))
            return factor, factor * mean, factor * sigmas

        def nats(vector: Array) -> tuple[float, Array]:
            factor, mean, sigmas = unpack(vector)
            new, by_kl, by_mean, by_variance = self.slopes(objective, mean, sigmas)
            if self.progress:
                self.progress(new)
            by_log = 2 * by_variance @ self.squares * sigmas**2 + by_kl * copies * (sigmas**2 - 1)
            by_factor = np.sum(by_mean * mean) + by_log.sum()
            parts = factor * mean_unit * by_mean, sigma_unit * by_log, factor_unit * by_factor
            return (new - value) / nat, np.concatenate(parts, axis=None) / nat

        # Where new axes are to follow, it does not pay to finish the job along these.
        options = {"maxiter": _STEPS, "maxfun": 2 * _STEPS, "gtol": 1e-4}
        options |= {} if self.kind == "diagonal" else {"ftol": 3e-3}
        start = np.zeros(size + len(self.sigmas) + 1)
        found = minimize(nats, start, jac=True, method="L-BFGS-B", options=options)
        _, self.mean, self.sigmas = unpack(found.x)
        return value + nat * found.fun

    def with_new_axes(self, objective: Objective) -> Self:
        """One step of the natural gradient on the whole covariance.

        An isotropic posterior stays as it is, and only takes the axes of the bound's curvature.
        """
        value, nat, _, by_variance = self.slopes(objective, self.mean, self.sigmas)
        if not nat > 0:
            return self
        if self.kind == "isotropic":
            curvature = (self.rows.T * np.abs(by_variance)) @ self.rows
            return self.turned(np.linalg.eigh(curvature)[1], self.sigmas)
        weights = 2 * by_variance / (nat * (len(self.mean) - 1))
        # At a minimum, this is the inverse of the covariance.
        precision = np.eye(len(self.sigmas)) + (self.rows.T * weights) @ self.rows
        ratios, vectors = np.linalg.eigh(precision * np.outer(self.sigmas, self.sigmas))
        for step in 1, 1 / 4, 1 / 16:
            root = self.sigmas[:, None] * vectors * np.exp(np.clip(step * (1 - ratios) / 2, -1, 1))
            if (search := self.turned(*np.linalg.svd(root)[:2])).value(objective) < value:
                return search
        return self
