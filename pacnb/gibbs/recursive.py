"""Recursive PAC-Bayes (Wu et al. 2024): each posterior is the next one's prior and reference."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pacnb import checks
from pacnb.bounds import budget, maurer_budget, pac_bayes_kl
from pacnb.certificate import Certificate
from pacnb.divergences import kl_inv_upper
from pacnb.excess import repaired_grid
from pacnb.typing import Array, ArrayLike, Real


def recursive_certificate(
    losses: Sequence[ArrayLike],
    kl_divs: ArrayLike,
    delta: float = 0.05,
    *,
    gamma: ArrayLike = 0.5,
    bound: str = "martingale",
) -> Certificate:
    r"""Certify the last of T posteriors, each of which was the prior of the next.

    .. math:: B_t = E_t + \gamma B_{t-1}

    :math:`B_t` bounds the Gibbs risk of posterior t. :math:`B_1` is PAC-Bayes-kl and :math:`E_t` is
    `recursive_excess_bound`, each at δ/T.

    Parameters
    ----------
    losses : list of arrays
        For each posterior, its **exact** Gibbs loss in [0, 1] on each row that its prior never saw.
        The rows keep their order, so each vector covers an end of the one before. The losses of
        drawn weights have a Monte Carlo error that is not paid for here.
    kl_divs : array
        The KL of each posterior from the one before it, or from the first prior.
    delta
    gamma : float or array
        γ, the share of the last risk that is subtracted, in [0, 1] and fixed in advance. Given
        several values, each step takes its best. In the martingale form they share that step's δ;
        the published form holds for all of them on one event.
    bound : str
        ``"martingale"`` or ``"published"``. Both are proven.

    Returns
    -------
    Certificate
        :math:`B_T`. All the :math:`B_t` hold together, and are in its ``parameters["bounds"]``.

    Notes
    -----
    This is Theorem 21.1 of the book. Before looking at the i.i.d. rows, cut them into T consecutive
    chunks, and fix the first prior. **Posterior t may depend on chunks 1 to t only**, and is scored
    on chunks t to T. Its scores include later rows, so they must not steer it: no early stopping on
    them, and no second try.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb import recursive_certificate
    >>> errors = np.arange(10_000) % 10 == 0  # both posteriors err on every tenth row
    >>> recursive_certificate([errors, errors[-200:]], [20, 1], gamma=0.9).parameters["bounds"]
    (0.12..., 0.15...)
    """
    scored = [checks.probability("losses", each) for each in losses] if np.iterable(losses) else []
    if not scored or any(each.ndim != 1 or each.size == 0 for each in scored):
        raise ValueError(
            "losses must be a list with one vector for each posterior, of its loss on each row; "
            "mean losses are not enough"
        )
    sizes, kl_divs = [each.size for each in scored], checks.divergence("kl_divs", kl_divs)
    if (np.diff(sizes) >= 0).any():
        raise ValueError(
            "each posterior must be scored on fewer rows than the one before: leave out those "
            f"that its prior was learnt from. Got {sizes} rows"
        )
    size = len(scored)
    checks.shaped("kl_divs", kl_divs, (size,), f"hold one number for each of the {size} posteriors")
    delta, gammas = checks.one_confidence(delta), checks.probability("gamma", gamma).reshape(-1)
    checks.shaped("gamma", gammas, (None,), "be a number or a grid of numbers, and no empty grid")
    checks.choice("bound", bound, list(_FORMS))

    share = delta / size
    bounds = [pac_bayes_kl(scored[0].mean(), kl_divs[0], scored[0].size, share)]
    tries = gammas.size if bound == "martingale" else 1
    excesses, chosen = [], []
    for (before, now), kl_div in zip(pairwise(scored), kl_divs[1:], strict=True):
        step = now, before[-now.size :], kl_div, share / tries
        options = np.array([recursive_excess_bound(*step, gamma=g, bound=bound) for g in gammas])
        totals = options + gammas * bounds[-1]
        best = totals.argmin()
        bounds.append(np.clip(totals[best], 0, 1))
        excesses.append(options[best])
        chosen.append(gammas[best])
    inputs = {"emp_risks": [each.mean() for each in scored], "kl_divs": kl_divs, "sizes": sizes}
    steps = {"bounds": bounds, "excess_bounds": excesses, "gammas": chosen}
    name = f"recursive_{bound}"
    return Certificate(bounds[-1], delta, name, "gibbs", inputs=inputs, parameters=steps)


def recursive_excess_bound(
    losses: ArrayLike,
    ref_losses: ArrayLike,
    kl_div: ArrayLike,
    delta: float = 0.05,
    *,
    gamma: float = 0.5,
    bound: str = "martingale",
) -> Real:
    r"""One step of the recursion: a bound on :math:`L(\rho) - \gamma L(\pi)`.

    L is the Gibbs risk, ρ the posterior and π its prior. Their Gibbs losses on row i of n are
    :math:`p_i` and :math:`\ell^*_i`. ``"martingale"`` bets on :math:`\ell - \gamma \ell^*_i`, with
    the K values of η in `pacnb.excess.repaired_grid` and
    :math:`b = (\mathrm{KL} + \ln(K/\delta))/n`:

    .. math:: \min_\eta \frac{1 - e^{g_\eta - b}}{\eta}, \qquad g_\eta = \frac1n \sum_i
        p_i \ln(1 - \eta + \eta\gamma \ell^*_i) + (1 - p_i) \ln(1 + \eta\gamma \ell^*_i)

    ``"published"`` is the fourth theorem of Wu et al. (2024). With h from ρ and h′ from π, the
    difference :math:`\ell(h) - \gamma\ell(h')` climbs from −γ by up to three steps, and
    PAC-Bayes-kl at δ/3 bounds the chance of each. The paper draws one h′ for each row; here it is
    averaged out.

    Parameters
    ----------
    losses, ref_losses : array
        The :math:`p_i` and the :math:`\ell^*_i`, with the rows on the last axis. The other axes
        broadcast with `kl_div`.
    kl_div, delta
    gamma : float
        γ, in [0, 1].
    bound : str
        ``"martingale"`` or ``"published"``.

    Returns
    -------
    float or array
        The bound, which may be negative.

    Notes
    -----
    The rows are i.i.d., and neither π nor γ has seen them. See Chapter 21 of the book.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.gibbs import recursive_excess_bound
    >>> errors = np.arange(1000) % 10 == 0
    >>> [recursive_excess_bound(errors, errors, 5, bound=b) for b in ("martingale", "published")]
    [0.074..., 0.084...]
    """
    p, r = checks.probability("losses", losses), checks.probability("ref_losses", ref_losses)
    if p.ndim == 0 or p.size == 0 or p.shape[-1:] != r.shape[-1:]:
        raise ValueError("losses and ref_losses must hold one loss for each of the same rows")
    gamma = checks.one("gamma", checks.probability("gamma", gamma))
    checks.choice("bound", bound, list(_FORMS))
    value = _FORMS[bound](p, r, kl_div, checks.one_confidence(delta), gamma)
    return checks.result(np.minimum(value, 1))


def _martingale(p: Array, r: Array, kl_div: ArrayLike, delta: float, gamma: float) -> Array:
    n = p.shape[-1]
    grid = repaired_grid(n, delta)
    b = budget(kl_div, n, delta / grid.size)

    def at(eta: float) -> Array:
        growth = p * np.log1p(eta * (gamma * r - 1)) + (1 - p) * np.log1p(eta * gamma * r)
        return -np.expm1(growth.mean(axis=-1) - b) / eta

    return np.min([at(eta) for eta in grid], axis=0)


def _published(p: Array, r: Array, kl_div: ArrayLike, delta: float, gamma: float) -> Array:
    b = maurer_budget(kl_div, p.shape[-1], delta / 3)
    # The height of each step, and the chance that the difference reaches 0, 1 − γ and 1.
    steps = (gamma, 1 - (1 - p) * r), (1 - gamma, p), (gamma, p * (1 - r))
    limits = [height * kl_inv_upper(chance.mean(axis=-1), b) for height, chance in steps]
    return np.asarray(sum(limits)) - gamma


_FORMS = {"martingale": _martingale, "published": _published}
