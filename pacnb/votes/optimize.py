"""Choose the weights that make a certificate least."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from pacnb import checks
from pacnb.bounds import gibbs_posterior, pac_bayes_kl
from pacnb.certificate import Certificate
from pacnb.divergences import kl_discrete
from pacnb.record import NameOrFunction
from pacnb.typing import Array, ArrayLike
from pacnb.votes.bound import summariser_for, vote_bound
from pacnb.votes.counts import PairCounts
from pacnb.votes.formulas import fo, record_for
from pacnb.votes.paper import paper_trace
from pacnb.votes.summary import Parameters, Summariser, Summary, VoteBound


def optimize_vote(
    counts: PairCounts,
    bound: NameOrFunction = "tnd",
    delta: float = 0.05,
    *,
    prior: ArrayLike | None = None,
    method: str = "fast",
) -> Certificate:
    r"""Choose the weights of a vote by minimising its certificate.

    .. math:: \rho^* \approx \arg\min_\rho U(\rho)

    where U is `vote_bound`. A PAC-Bayes bound holds for all weights at once, so the search costs no
    δ, and a search that stops early costs only tightness.

    Parameters
    ----------
    counts
    bound : str or callable
        As in `vote_bound`. The gradient of your own function is taken by finite differences, so it
        should be smooth: do not round its value.
    delta, prior
    method : {"fast", "paper"}
        ``"fast"`` runs L-BFGS on the certificate itself, with exact gradients, from the prior and
        from warm starts. ``"paper"`` runs `paper_trace`.

    Returns
    -------
    Certificate
        That of `vote_bound` at the best weights found, which are its ``rho``. It is never worse
        than at the prior.

    Notes
    -----
    Chapter 9 explains both methods. **Fix the bound, δ and the prior before seeing the data.**

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb import PairCounts, optimize_vote
    >>> errors = np.arange(2000) % 10 < np.array([[1], [2], [5]])  # risks 0.1, 0.2 and 0.5
    >>> optimize_vote(PairCounts.from_errors(errors), "fo").rho.round(3).tolist()
    [1.0, 0.0, 0.0]
    """
    checks.choice("method", method, ("fast", "paper"))
    if method == "paper":
        return paper_trace(counts, bound, delta, prior=prior).certificate
    summariser = summariser_for(counts, bound, delta, prior)
    record, candidates = record_for(bound), [summariser.prior]
    for part, share in record.parts or [(record, 1.0)]:
        for start in _starts(summariser, part, share * delta):
            candidates.append(_descend(summariser, part, share * delta, start))
    certificates = (vote_bound(counts, bound, rho, delta, prior=prior) for rho in candidates)
    return min(certificates, key=float)  # the prior comes first, so it wins if all are vacuous


def value_and_gradient(
    summariser: Summariser, record: VoteBound, delta: float, rho: Array
) -> tuple[float, Array]:
    """A certificate before it is capped at 1, and its gradient in the weights."""
    s = summariser(rho)
    value, tuned = record.function(s, delta)
    exact = record.slopes
    slopes = exact(s, delta, tuned) if exact else _differences(record, s, delta, value)
    return float(value), summariser.gradient(rho, slopes)


def _differences(record: VoteBound, s: Summary, delta: float, value: float) -> Parameters:
    """For a bound that has no exact slopes. A step never takes a share out of [0, 1]."""
    slopes = {}
    for name in ("kl_div", *(name for name in record.statistics if name not in ("n", "m"))):
        here = getattr(s, name)
        step = 1e-7 * max(abs(here), 1.0 if name == "kl_div" else 1e-3)
        if name != "kl_div" and here > 1e-6:  # downwards, since T + D may be 1 already
            step = -step
        elif name in ("tandem", "disagreement") and s.tandem + s.disagreement + step > 1:
            continue
        slopes[name] = (record.function(replace(s, **{name: here + step}), delta)[0] - value) / step
    return slopes


def _descend(summariser: Summariser, record: VoteBound, delta: float, start: Array) -> Array:
    """Minimise the bound's logarithm over x, where ρ = x²/|x|².

    Unlike a softmax, this reaches a weight of 0 at a finite x, and the KL curves about equally in
    all directions. A weight that starts at 0, as outside the prior's support, stays there.
    """

    def objective(x: Array) -> tuple[float, Array]:
        norm = x @ x
        rho = x**2 / norm
        value, gradient = value_and_gradient(summariser, record, delta, rho)
        if value <= 0:  # only a user's function gets here, and no weights do better
            return np.log(np.finfo(float).tiny), np.zeros_like(x)
        return np.log(value), 2 * x * (gradient - gradient @ rho) / (norm * value)

    options = {"ftol": 1e-9, "gtol": 1e-7, "maxiter": 500}
    x = minimize(objective, np.sqrt(start), jac=True, method="L-BFGS-B", options=options).x
    return x**2 / (x @ x)


def _starts(summariser: Summariser, record: VoteBound, delta: float) -> Iterator[Array]:
    prior, risks, n = summariser.prior, summariser.risks, summariser.n
    # For each value of the KL, a Gibbs posterior has the least Gibbs risk: fo's minimum is one.
    path = gibbs_posterior(risks, n * np.geomspace(1e-4, 30, 100), prior)
    scores = pac_bayes_kl(np.minimum(path @ risks, 1), kl_discrete(path, prior), n, delta)
    warm = path[scores.argmin()]
    if record is fo.RECORD:
        yield warm
        return
    yield prior
    yield 0.9 * warm + 0.1 * prior
    if record.corners:
        with np.errstate(divide="ignore"):
            alone = pac_bayes_kl(risks, -np.log(prior), n, delta)
        for voter in np.argsort(alone)[:3]:
            if prior[voter] > 0:
                yield 0.999 * (np.arange(len(prior)) == voter) + 0.001 * prior
