"""The audit of `pacnb.bounds`: bounds on one predictor, or on a posterior over a finite class."""

import inspect
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit, logit

from pacnb import bounds, excess, kl_discrete
from pacnb.audit.enumeration import KL_FLAWS, RISKS, SIZES, chances, coin_tosses, tallies, worst
from pacnb.audit.finding import DELTAS, Finding, Findings, Rates
from pacnb.typing import Array, Real

#: For one predictor, fixed in advance. Clopper-Pearson needs the 0-1 loss.
BINOMIAL = ["clopper_pearson", "clopper_pearson_lower"]
TEST_SET = ["hoeffding", "chernoff", "reference_kl", "reference_repaired"]
#: For one predictor, chosen on the sample.
OCCAM = ["occam", "compression_bound", "vc_bound", "rademacher_bound", "margin_bound"]
#: For any posterior, grouped by the way in which a sample must mislead to make them false.
KL = ["pac_bayes_kl", "mcallester", "fast_rate", "pac_bayes_lambda", "catoni", "catoni_on_grid"]
BENNETT = ["pac_bayes_bennett", "pac_bayes_bennett_on_grid", "empirical_bennett"]
UPPER = ["pac_bayes_linear", *KL, *BENNETT, "pac_bayes_bernstein", "pac_bayes_bernstein_on_grid"]
LOWER = ["pac_bayes_kl_lower", "pac_bayes_lambda_lower"]
VARIANCE = ["variance_bound", "variance_bound_on_grid"]


def is_false(name: str, measured: Real, truth: Real, kl_div: Real, n: int, delta: float) -> Real:
    """Whether a bound is false on each sample. It is given what it asks for by name.

    `measured` and `truth` are each a mean and a variance of a loss in [0, 1]. They broadcast.
    """
    bound = getattr(bounds, name, None) or getattr(excess, name)
    asked = inspect.signature(bound).parameters
    # A bound that takes a range is given the loss 3ℓ − 1, so that a wrong power of it would show.
    low, width = (-1, 3) if "loss_range" in asked else (0, 1)
    mean, risk = low + width * measured[0], low + width * truth[0]
    given = {"emp_risk": mean, "ref_risk": mean, "errors": np.rint(mean * n)}
    given |= {"emp_variance": width**2 * measured[1], "variance": width**2 * truth[1]}
    given |= {"kl_div": kl_div, "n": n, "delta": delta, "loss_range": (low, low + width)}
    # What is known of a class of M predictors, where the KL is ln M. The Rademacher complexity is
    # by Massart's lemma. If each is a coordinate of a row of length 1, its margin is up to 1/√M.
    bits, margin = kl_div / np.log(2), np.exp(-kl_div / 2)
    given |= {"prior_weight": margin**2, "bits": bits, "vc_dim": np.floor(bits)}
    given |= {"complexity": np.sqrt(kl_div / 2 / n), "gamma": margin if name in OCCAM else 0.2}
    # Parameters that have no default, as Bennett's γ above, are fixed in advance.
    given |= {"lam": 0.4 if name in VARIANCE else 0.5, "c": 0.5}
    needed = given.keys() & {key for key in asked if asked[key].default is not None}
    value = bound(**{key: given[key] for key in needed})
    if name in VARIANCE:
        return value < given["variance"]
    return value > risk if name.endswith("_lower") else value < risk


def coins(delta: float) -> Rates:
    """Exact. Predictors err independently, all with one risk; the worst of 99 risks counts."""
    laws = tallies(100, 2)[1:-1] / 100
    return _listed("coins", np.array([1.0, 0.0]), laws, [20, 200], BINOMIAL + TEST_SET, delta)


def dice(delta: float) -> Rates:
    """Exact. As `coins`, for the losses 0, ½ and 1, so that the mean does not fix the variance."""
    return _listed("dice", np.array([1.0, 0.5, 0.0]), tallies(5, 3) / 5, [80], TEST_SET, delta)


def _listed(world: str, losses: Array, laws: Array, rows: Any, fixed: Any, delta: float) -> Rates:
    """The adversary reports a predictor whose bound is false, if the class holds one."""
    risk = laws @ losses[:, None]
    truth, tables = (risk, (laws * (losses - risk) ** 2).sum(axis=1, keepdims=True)), []
    for n in rows:
        counts = tallies(n, len(losses))
        mean = counts @ losses / n
        spread = (counts * (losses - mean[:, None]) ** 2).sum(axis=1) / (n - 1)
        tables.append((n, (mean, spread), chances(counts, laws)))
    # For each flaw: the size of the class, and the KL that is paid.
    unsearched: dict[str, Real] = {"": (1, 0), "best of many": (1e9, 0)}
    searched = {flaw: (SIZES, kl_div) for flaw, kl_div in KL_FLAWS.items()}
    for name in fixed + OCCAM + UPPER + LOWER + VARIANCE:
        for flaw, (size, kl_div) in (unsearched if name in fixed else searched).items():
            rate = max(
                worst(chance, is_false(name, measured, truth, kl_div, n, delta), size)
                for n, measured, chance in tables
            )
            yield name, world, flaw, rate


def private_priors(delta: float, n: int = 400) -> Rates:
    """Exact. Prior and posterior are one predictor, which has learnt the rows by heart, privately.

    It errs on each input of a continuum independently, at its true risk. On the inputs of the
    sample, the odds of an error are lower by the factor exp(ε), which is ε-differentially private.
    """
    epsilons = np.array([0, 0.03, 0.1, 0.3, 1, 3])[:, None, None]
    chance, emp_risks = coin_tosses(n, expit(logit(RISKS) - epsilons)), np.arange(n + 1) / n
    for flaw, paid in {"": epsilons, "ε cut to ⅓": epsilons / 3}.items():
        false = bounds.pac_bayes_private(emp_risks, 0, n, delta, epsilon=paid) < RISKS
        yield "pac_bayes_private", "by heart", flaw, worst(chance, false)


def rare_extremes(delta: float) -> Rates:
    """Exact. A loss is 0, but on a small share of the rows it is 100, or in other worlds −100."""
    n, share = 50, np.tile(np.geomspace(1e-6, 0.5, 16), 2)[:, None]
    jump, seen = np.repeat([100, -100], 16)[:, None], np.arange(n + 1) / n
    losses, mean = jump[..., None] * np.tri(n + 1, n, -1), jump * seen
    # For each flaw: the KL that is paid, and the share from which the tails are worked out.
    flaws = {flaw: (kl_div, share) for flaw, kl_div in KL_FLAWS.items()}
    flaws["tails read off the sample"] = (np.log(SIZES), np.clip(seen, 1e-30, 0.5))
    for flaw, (kl_div, p) in flaws.items():
        lam = np.sqrt(2 * bounds.budget(kl_div, n, delta) / share) / 100
        v, c = 1e4 * p * (1 - p), 100 / 3 * (p > 1e-30)  # sub-gamma, by Bennett's lemma
        cases: Any = [
            (bounds.pac_bayes_sub_gamma, (mean, kl_div, n), {"variance_factor": v, "scale": c}),
            (bounds.pac_bayes_chi_square, (mean, np.expm1(kl_div), n), {"variance": v}),
            (bounds.pac_bayes_robust, (losses, kl_div), {"mean_square": 1e4 * p, "lam": lam}),
        ]
        for bound, data, known in cases:
            rate = worst(coin_tosses(n, share), bound(*data, delta, **known) < jump * share, SIZES)
            yield bound.__name__, "rare extremes", flaw, rate


def tilted(draws: int, rng: np.random.Generator) -> Findings:
    """By simulation. An adversary who knows the truth leans towards the luckiest predictors.

    Of all posteriors with a given KL, the one that gathers the most luck is proportional to
    prior × exp(β × luck). A draw fails if the bound is false for any of six values of β.
    """
    n, risks = 100, np.linspace(0.2, 0.5, 200)
    prior, variances = np.full(len(risks), 1 / len(risks)), risks * (1 - risks)
    emp_risks = rng.binomial(n, risks, (draws, len(risks))) / n
    emp_variances = emp_risks * (1 - emp_risks) * n / (n - 1)
    for flaw, names, luck in [
        ("", UPPER, risks - emp_risks),
        ("", LOWER, emp_risks - risks),
        ("", VARIANCE, variances - emp_variances),
        ("prior peeks", ["catoni"], risks - emp_risks),
    ]:
        rho = np.array([bounds.gibbs_posterior(-luck, b) for b in (0, 10, 25, 50, 100, 1000)])
        measured = [np.einsum("bdh,dh->bd", rho, field) for field in (emp_risks, emp_variances)]
        truth, kl_div = (rho @ risks, rho @ variances), 0 if flaw else kl_discrete(rho, prior)
        for name, delta in product(names, DELTAS):
            false = is_false(name, measured, truth, kl_div, n, delta).any(axis=0)
            yield Finding(name, "tilted", delta, float(false.mean()), draws, flaw)
