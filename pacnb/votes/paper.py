"""The optimisers of Wu et al. (2021, appendix D), with a record of every pass.

They alternate between closed-form updates of λ, γ and μ and a descent in ρ, on the λ-relaxations of
the certificates. The descent is iRProp+ on the logits of ρ, which keeps ρ on the simplex.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from pacnb import bounds, checks
from pacnb.certificate import Certificate
from pacnb.record import NameOrFunction
from pacnb.typing import Array, ArrayLike
from pacnb.votes.bound import summariser_for, vote_bound
from pacnb.votes.counts import PairCounts
from pacnb.votes.formulas import ccpbb, cctnd
from pacnb.votes.summary import Parameters, Summariser

_TOLERANCE, _MOST_PASSES = 1e-9, 200
# The settings of iRProp+ (Igel and Hüsken 2003).
_FIRST_STEP, _LARGEST_STEP, _GROW, _SHRINK = 0.1, 50.0, 1.2, 0.5
_PATIENCE, _LEAST_GAIN, _MOST_STEPS = 10, 1e-12, 1000


@dataclass(frozen=True, eq=False)
class Step:
    """The state at the top of one pass of an alternating minimisation of Chapter 9.

    Attributes
    ----------
    objective : float
        The relaxed bound that the algorithm minimises. It is not the certificate.
    rho : array
        The weights.
    lam : float
        The λ of the tandem or variance step, or of the Gibbs risk for ``fo``.
    gamma : float or None
        The γ of the Gibbs step in the paper's Algorithm 1, and of the Bennett step in its
        Algorithm 2.
    mu : float or None
        The vertex of the parabola, in those two algorithms.

    Examples
    --------
    >>> from pacnb.votes import PairCounts, paper_trace
    >>> counts = PairCounts.from_errors([[1] * 10 + [0] * 90, [1] * 30 + [0] * 70])
    >>> paper_trace(counts, "cctnd").steps[0].rho.tolist()  # the prior
    [0.5, 0.5]
    """

    objective: float
    rho: Array
    lam: float
    gamma: float | None = None
    mu: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """A run of `paper_trace`: one of the alternating minimisations of Chapter 9.

    Attributes
    ----------
    certificate : Certificate
        The least `vote_bound` over the weights of the passes, with μ, λ and γ tuned afresh.
    steps : tuple of Step
        Every pass, in order, starting at the prior. For the paper's Algorithm 2, the passes at the
        μ that it chose.
    search : tuple of Step
        For Algorithm 2, the last pass at each μ that the binary search tried, in order.

    Examples
    --------
    >>> from pacnb.votes import PairCounts, paper_trace
    >>> paper_trace(PairCounts.from_errors([[1] * 10 + [0] * 90]), "fo")
    Trace(fo, 2 passes)
    """

    certificate: Certificate
    steps: tuple[Step, ...]
    search: tuple[Step, ...] = ()

    def __repr__(self) -> str:
        return f"Trace({self.certificate.bound}, {len(self.steps)} passes)"


def paper_trace(
    counts: PairCounts,
    bound: NameOrFunction,
    delta: float = 0.05,
    *,
    prior: ArrayLike | None = None,
) -> Trace:
    """Optimise the weights as Wu et al. (2021) do, and keep every pass.

    Each algorithm minimises the PAC-Bayes-λ relaxation of a certificate. It alternates between the
    parameters λ, γ and μ, which have closed forms, and the weights ρ.

    Parameters
    ----------
    counts
    bound : {"fo", "tnd", "cctnd", "ccpbb_published"}
        ``fo`` alternates two closed forms (Thiemann et al. 2017), ``tnd`` alternates λ with
        `irprop_plus` (Masegosa et al. 2020), ``cctnd`` is the paper's Algorithm 1, and
        ``ccpbb_published`` its Algorithm 2.
    delta, prior

    Returns
    -------
    Trace
        The certificate at the best pass, and all the passes.

    Notes
    -----
    These are Algorithm 9.1, Algorithm 9.2 and Algorithm 9.3 of the book. The assumptions are those
    of `vote_bound`.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.votes import PairCounts, paper_trace
    >>> errors = np.arange(2000) % 10 < np.array([[1], [2], [5]])
    >>> [step.objective for step in paper_trace(PairCounts.from_errors(errors), "fo").steps]
    [0.6305..., 0.2678..., 0.2678...]
    """
    summariser = summariser_for(counts, bound, delta, prior)
    alternations = {"fo": first_order, "tnd": second_order, "cctnd": algorithm_1}
    checks.choice("for the paper's method, bound", bound, [*alternations, "ccpbb_published"])
    if bound == "ccpbb_published":
        steps, search = algorithm_2(summariser, delta)
    else:
        steps, search = _until_converged(alternations[str(bound)](summariser, delta)), []
    # The last pass need not be the best: Algorithm 1 can send μ across 0 and overshoot.
    certificates = (vote_bound(counts, bound, step.rho, delta, prior=prior) for step in steps)
    return Trace(min(certificates, key=float), tuple(steps), tuple(search))


def first_order(summariser: Summariser, delta: float) -> Iterator[Step]:
    """Algorithm 9.1 of the book: the best λ for ρ, and then the Gibbs posterior for that λ."""
    rho = summariser.prior
    while True:
        s = summariser(rho)
        lam, gibbs = _upper(s.gibbs, s.kl_div, s.n, delta)
        yield Step(2 * gibbs, rho, lam)
        rho = bounds.gibbs_posterior(summariser.risks, lam * s.n, summariser.prior)


def second_order(summariser: Summariser, delta: float) -> Iterator[Step]:
    """The same for the tandem bound, where the best ρ has no closed form."""
    rho = summariser.prior
    while True:
        s = summariser(rho)
        lam, tandem = _upper(s.tandem, 2 * s.kl_div, s.m, delta)
        yield Step(4 * tandem, rho, lam)
        rho = _descend(summariser, rho, {"tandem": 1, "kl_div": 2 / (lam * s.m)})


def algorithm_1(summariser: Summariser, delta: float) -> Iterator[Step]:
    """Algorithm 9.2 of the book, for CCTND: λ and γ, then μ, in closed form, and then ρ."""
    rho, mu = summariser.prior, 0.0
    while True:
        s = summariser(rho)
        lam, tandem = _upper(s.tandem, 2 * s.kl_div, s.m, delta / 2)
        lower = _lower(s.gibbs, s.kl_div, s.n, delta / 2)
        upper = _upper(s.gibbs, s.kl_div, s.n, delta / 2)
        gamma, gibbs = lower if mu >= 0 else upper
        yield Step((tandem - 2 * mu * gibbs + mu**2) / (0.5 - mu) ** 2, rho, lam, gamma, mu)

        mu = float(cctnd.vertex(gibbs, tandem))
        gamma, _ = lower if mu >= 0 else upper  # γ changes its meaning if μ has changed its sign
        a = 1 / (1 - lam / 2)
        b = mu * (1 - gamma / 2) if mu >= 0 else mu / (1 - gamma / 2)
        c = a / (lam * s.m) + (mu if mu >= 0 else -b) / (gamma * s.n)
        rho = _descend(summariser, rho, {"tandem": a, "gibbs": -2 * b, "kl_div": 2 * c})


def algorithm_2(summariser: Summariser, delta: float) -> tuple[list[Step], list[Step]]:
    """Algorithm 9.3 of the book, for CCPBB: a binary search over μ, with an alternation at each."""

    def passes(mu: float) -> Iterator[Step]:
        rho = summariser.prior
        while True:
            s = summariser(rho)
            value, tuned = ccpbb.as_published(s, delta, mu, pay=False)  # k = 1
            yield Step(float(value), rho, float(tuned["lam"]), float(tuned["gamma"]), mu)
            rho = _descend(summariser, rho, ccpbb.slopes(s, delta, tuned))

    def rising(here: int) -> bool:
        for at in (here, here + 1):
            runs[at] = runs.get(at) or _until_converged(passes(float(ccpbb.MU_GRID[at])))
        return runs[here][-1].objective <= runs[here + 1][-1].objective

    runs: dict[int, list[Step]] = {}
    least = bisect_left(range(len(ccpbb.MU_GRID) - 1), True, key=rising)
    return runs[least], [steps[-1] for steps in runs.values()]


def _until_converged(passes: Iterator[Step]) -> list[Step]:
    steps = [next(passes), next(passes)]
    while steps[-2].objective - steps[-1].objective > _TOLERANCE and len(steps) < _MOST_PASSES:
        steps.append(next(passes))
    return steps


def _upper(risk: float, kl_div: float, n: int, delta: float) -> tuple[float, float]:
    """The best λ, and PAC-Bayes-λ at it, not capped at 1."""
    lam = bounds.optimal_lambda(risk, kl_div, n, delta)
    return lam, float(risk + bounds.maurer_budget(kl_div, n, delta) / lam) / (1 - lam / 2)


def _lower(risk: float, kl_div: float, n: int, delta: float) -> tuple[float, float]:
    """The best γ up to 2, beyond which the bound would reward errors, and the lower bound at it."""
    gamma = min(bounds.optimal_gamma(risk, kl_div, n, delta), 2.0)
    return gamma, float((1 - gamma / 2) * risk - bounds.maurer_budget(kl_div, n, delta) / gamma)


def _descend(summariser: Summariser, rho: Array, coefficients: Parameters) -> Array:
    """Minimise a fixed combination of the fields of the `Summary` by iRProp+, from `rho`."""
    support = summariser.prior > 0

    def weights(logits: Array) -> Array:
        return softmax(np.where(support, logits, -np.inf))

    def objective(logits: Array) -> tuple[float, Array]:
        rho = weights(logits)
        s, gradient = summariser(rho), summariser.gradient(rho, coefficients)
        value = sum(factor * getattr(s, name) for name, factor in coefficients.items())
        return value, rho * (gradient - gradient @ rho)

    return weights(irprop_plus(objective, np.log(np.maximum(rho, 1e-300)))[0])


def irprop_plus(
    objective: Callable[[Array], tuple[float, Array]], start: Array
) -> tuple[Array, list[float]]:
    """Minimise a function by iRProp+, a gradient descent that reads only the gradient's signs.

    Each coordinate has a step of its own, which grows while its slope keeps its sign and shrinks
    when the sign flips. A flip that also raised the value is taken back.

    Parameters
    ----------
    objective : callable
        Maps a point to the function's value and its gradient.
    start : array
        The first point.

    Returns
    -------
    best : array
        The best point that was visited.
    values : list of float
        The value at every point that was visited.

    Notes
    -----
    The method is from Igel and Hüsken (2003), and Chapter 9 uses it. The search ends when ten steps
    in a row have brought no improvement, as in Wu et al. (2021, D.1).

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.votes import irprop_plus
    >>> x, values = irprop_plus(lambda x: (((x - 3) ** 2).sum(), 2 * (x - 3)), np.zeros(2))
    >>> x.round(3).tolist()
    [3.0, 3.0]
    """
    x = best = np.array(start, dtype=float)
    step = np.full(x.shape, _FIRST_STEP)
    move, signs = np.zeros(x.shape), np.zeros(x.shape)
    values: list[float] = []
    record, idle = np.inf, 0
    while idle < _PATIENCE and len(values) < _MOST_STEPS:
        value, gradient = objective(x)
        idle += 1
        if value < record - _LEAST_GAIN:
            best, record, idle = x, value, 0
        turn = signs * np.sign(gradient)
        step = np.minimum(step * np.where(turn > 0, _GROW, 1), _LARGEST_STEP)
        step = np.where(turn < 0, _SHRINK * step, step)
        worse = bool(values) and value > values[-1]
        signs = np.where(turn < 0, 0, np.sign(gradient))
        move = np.where(turn < 0, -move * worse, -signs * step)
        x = x + move
        values.append(float(value))
    return best, values
