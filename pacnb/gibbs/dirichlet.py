"""Tune the weights of a vote, and certify its own error, by one draw from a Dirichlet posterior.

Weights are handled as logarithms. With a parameter of 0.001 about half of the drawn weights are too
small for a float, and their density would be infinite.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import betainc, digamma, gammaln, log_softmax, logsumexp, polygamma

from pacnb import checks
from pacnb.certificate import Certificate, amend
from pacnb.gibbs.classical import classical_slopes
from pacnb.gibbs.single_draw import single_draw_certificate
from pacnb.streams import stream
from pacnb.typing import Array, ArrayLike, NDArray
from pacnb.votes import weighted_vote

#: The prior is an even mixture of Dirichlet(c, …, c) for these c: from a few voters to all alike.
CONCENTRATIONS = (0.03, 0.3, 3.0)
#: The range of a parameter. Within it, a log density loses under 1e-8 a voter to rounding.
LEAST, MOST = 1e-3, 1e5
_STEPS, _NUDGE = 60, 1e-6


def draw_log_weights(alpha: Array, rng: np.random.Generator) -> Array:
    """The logarithms of one draw from Dirichlet(`alpha`), which is a normalised row of gammas."""
    # Gamma(α) is Gamma(α + 1) times U^(1/α), and only the second factor can underflow.
    log_gammas = np.log(rng.gamma(alpha + 1)) - rng.standard_exponential(alpha.shape) / alpha
    return log_softmax(log_gammas, axis=-1)


def log_density(log_weights: Array, alpha: Array) -> Array:
    """The logarithm of the density of Dirichlet(`alpha`). Voters lie along the last axis."""
    return gammaln(alpha.sum(axis=-1)) + ((alpha - 1) * log_weights - gammaln(alpha)).sum(axis=-1)


def dirichlet_kl(alpha: Array, prior: Array) -> float:
    """The KL of Dirichlet(`alpha`) from Dirichlet(`prior`)."""
    typical = digamma(alpha) - digamma(alpha.sum())  # the mean log weights; the rest is linear
    return max(float(log_density(typical, alpha) - log_density(typical, prior)), 0.0)


def expected_error(predictions: Any, y: Any) -> Callable[[Array], tuple[float, Array]]:
    """From `alpha` to the mean error of the votes that it draws, and its gradient.

    A wrong label with parameters that sum to b beats the right one, whose sum is a, with
    probability I_½(a, b). That is exact for two classes. With more, the wrong labels are treated
    as if they won independently, which overstates the error a little. It only steers the learning.
    """
    voters, n = predictions.shape
    codes = np.unique(predictions, return_inverse=True)[1].reshape(voters, n) + 1
    kinds, counts = np.unique(np.where(predictions == y, 0, codes).T, axis=0, return_counts=True)
    hopeless = kinds.all(axis=1)
    lost, kinds, shares = counts[hopeless].sum() / n, kinds[~hopeless], counts[~hopeless] / n
    # A camp is the set of voters who give one wrong label to one kind of row.
    rows, members = np.nonzero(kinds)
    keys, camps = np.unique(rows * (codes.max() + 1) + kinds[rows, members], return_inverse=True)
    row_of = keys // (codes.max() + 1)
    wrong = sparse.csr_array((np.ones(len(camps)), (camps, members)), shape=(len(keys), voters))
    right = (kinds == 0).astype(float)

    def error(alpha: Array) -> tuple[float, Array]:
        a, b = (right @ alpha)[row_of], wrong @ alpha
        nudged = betainc([b, b, b + _NUDGE * b], [a, a + _NUDGE * a, a], 0.5)
        holds, more_a, more_b = np.log(np.maximum(nudged, 1e-300))
        by_a, by_b = (more_a - holds) / (_NUDGE * a), (more_b - holds) / (_NUDGE * b)
        won = shares * np.exp(np.bincount(row_of, holds, len(kinds)))
        slope = (won * np.bincount(row_of, by_a, len(kinds))) @ right
        slope += (won[row_of] * by_b) @ wrong
        return float(np.clip(lost + (shares - won).sum(), 0, 1)), -slope

    return error


def learn_dirichlet(predictions: NDArray[Any], y: NDArray[Any], delta: float) -> Array:
    """The parameters of a Dirichlet posterior whose votes have a low PAC-Bayes-kl bound.

    It descends from each part of the prior, and keeps the best result. It draws nothing.
    """
    (voters, n), error = predictions.shape, expected_error(predictions, y)

    def objective(log_alpha: Array, prior: Array) -> tuple[float, Array]:
        alpha = np.exp(log_alpha)
        (emp_risk, slope), moved = error(alpha), alpha - prior
        kl_slope = moved * polygamma(1, alpha) - moved.sum() * polygamma(1, alpha.sum())
        value, by_risk, by_kl = classical_slopes(emp_risk, dirichlet_kl(alpha, prior), n, delta)
        return n * value, n * alpha * (by_risk * slope + by_kl * kl_slope)

    options, limits = {"maxfun": _STEPS, "ftol": 1e-4}, [np.log([LEAST, MOST])] * voters
    found = [
        minimize(objective, np.log(prior), (prior,), jac=True, bounds=limits, options=options)
        for prior in np.outer(CONCENTRATIONS, np.ones(voters))
    ]
    return np.exp(min(found, key=lambda result: result.fun).x)


def log_ratio(log_weights: Array, alpha: Array) -> float:
    """The logarithm of the density of Dirichlet(`alpha`) over that of the prior, at one draw."""
    parts = log_density(log_weights, np.outer(CONCENTRATIONS, np.ones(len(alpha))))
    return float(log_density(log_weights, alpha) - logsumexp(parts, b=1 / len(parts)))


def dirichlet_certificate(
    predictions: ArrayLike,
    y: ArrayLike,
    delta: float = 0.05,
    *,
    tries: int = 20,
    random_state: Any = None,
) -> Certificate:
    """Tune the weights of a vote on a hold-out set, and certify its own error on the same rows.

    It learns a Dirichlet posterior over the weights (Zantedeschi et al. 2021), draws from it, and
    applies `single_draw_certificate` (Bastian et al. 2026). There is no factor of 2 or 4.

    Parameters
    ----------
    predictions : array
        Labels, in the shape voters × rows. **No voter has seen these rows.**
    y : array
        The true label of each row.
    delta
    tries : int
        The number of draws, of which the best is kept. It costs ln(`tries`) nats.
    random_state

    Returns
    -------
    Certificate
        For ``pacnb.votes.weighted_vote(new_predictions, certificate.rho)``.

    Notes
    -----
    This is Algorithm 22.1 of the book, for i.i.d. rows. To call again with another seed and keep
    the lower certificate is a choice that has not been paid for.

    Examples
    --------
    >>> from pacnb.gibbs import dirichlet_certificate
    >>> found = dirichlet_certificate([[1] * 1000, [0] * 1000], [1] * 1000, random_state=0)
    >>> found.risk_of, found.value < 0.02, bool(found.rho[0] > found.rho[1])
    ('vote', True, True)
    """
    predictions = np.asarray(checks.unmasked("predictions", predictions))
    y, delta = np.asarray(checks.unmasked("y", y)), checks.one_confidence(delta)
    checks.shaped("predictions", predictions, (None, None), "have shape voters × rows")
    checks.shaped("y", y, predictions.shape[1:], "hold one label for each row")
    if (predictions != predictions).any() or (y != y).any():
        raise ValueError("predictions and y must hold labels; got nan")
    tries, rng = checks.one_count("tries", tries), stream(random_state, "weights of a vote")
    alpha = learn_dirichlet(predictions, y, delta)

    def drawn() -> Certificate:
        log_weights = draw_log_weights(alpha, rng)
        rho = np.exp(log_weights)
        emp_risk = (weighted_vote(predictions, rho) != y).mean()
        ratio = log_ratio(log_weights, alpha)
        found = single_draw_certificate(emp_risk, ratio, len(y), delta, tries=tries)
        return amend(found, bound="dirichlet", risk_of="vote", rho=rho)

    return amend(min((drawn() for _ in range(tries)), key=float), parameters={"alpha": alpha})
