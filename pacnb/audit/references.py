"""The audit of `pacnb.excess`, against references that are fixed, that learn, and that cheat."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np

from pacnb import excess, kl_discrete
from pacnb.audit import enumeration
from pacnb.audit.enumeration import KL_FLAWS, RISKS, SIZES, HardRows, chances, tallies, worst
from pacnb.audit.finding import DELTAS, Finding, Findings, Rates
from pacnb.bounds import gibbs_posterior
from pacnb.excess import ExcessStatistics
from pacnb.typing import Array, Real

Named = dict[str, Callable[..., Real]]
#: Bounds on the excess, as functions of u₊, u₋, the KL, n and δ.
_NAMES = "repaired", "unexpected_bernstein", "split_kl", "vector_kl"
ON_THE_EXCESS: Named = {name: getattr(excess, name) for name in _NAMES}
for _form in ("bernstein", "split", "sqrt"):
    ON_THE_EXCESS[f"vector_kl({_form})"] = partial(excess.vector_kl, relaxation=_form)
MAY_LEARN = tuple(name for name, record in excess.RECORDS.items() if record.proven)


def _on_the_risk(names: Sequence[str]) -> Named:
    """Bounds on the risk, as functions of the statistics, the KL and δ."""
    return {f"risk_bound({name})": partial(excess.risk_bound, bound=name) for name in names}


def signs(delta: float, n: int = 60, *, own: Named | None = None) -> Rates:
    """Exact. Each predictor's excess loss is +1, −1 or 0, with a law that they all share.

    Here and below, a user's `own` bound takes the place of ours.
    """
    counts, laws = tallies(n, 3), tallies(10, 3) / 10
    chance, truth = chances(counts, laws), laws[:, :1] - laws[:, 1:2]
    bounds, flaws = (own, [""]) if own else (ON_THE_EXCESS, list(KL_FLAWS))
    for (name, bound), flaw in product(bounds.items(), flaws):
        false = bound(counts[:, 0] / n, counts[:, 1] / n, KL_FLAWS[flaw], n, delta) < truth
        yield name, "signs", flaw, worst(chance, false, SIZES)


def fixed_reference(delta: float, n: int = 36, *, own: Named | None = None) -> Rates:
    """Exact. A fixed reference errs on the hard rows, and on no others."""
    bounds, flaws = (own, [""]) if own else (_on_the_risk(excess.BOUNDS), list(KL_FLAWS))
    worlds = HardRows(n, (0, 0.1, 0.4))
    _, worse, better, both = worlds.counts.T / n
    stats = ExcessStatistics(u_plus=worse, u_minus=better, ref_risk=np.fmin(better + both, 1), n=n)
    for (name, bound), flaw in product(bounds.items(), flaws):
        false = bound(stats, kl_div=KL_FLAWS[flaw], delta=delta) < worlds.risk
        yield name, "fixed reference", flaw, worlds.worst(false)


def extremes(delta: float, n: int = 300, *, own: Named) -> Rates:
    """Exact. All the risk is in one term: the reference never errs, or the predictor copies it."""
    share, chance = np.arange(n + 1) / n, enumeration.coin_tosses(n)
    worlds = {"perfect reference": (share, 0, SIZES), "copied reference": (0, share, SIZES[:1])}
    for world, (u_plus, ref_risk, size) in worlds.items():
        stats = ExcessStatistics(u_plus=u_plus, u_minus=0, ref_risk=ref_risk, n=n)
        for name, bound in own.items():
            false = bound(stats, kl_div=np.log(size), delta=delta) < RISKS
            yield name, world, "", worst(chance, false, size)


def stopping(delta: float, n: int = 60, *, own: Named | None = None) -> Rates:
    """Exact. The reference waits until the bound would be false, and then freezes the excess at 0.

    With a horizon, the adversary may instead stop the sample itself, whenever it likes.
    """
    ups, downs = np.indices((n + 1, n + 1))
    plus, minus = np.transpose([(0.3, 0.0), (0.6, 0.0), (0.3, 0.1), (0.6, 0.3)])[..., None, None]

    def table(bound: Callable[..., Real], rows: int) -> Array:
        values, possible = np.full(ups.shape, np.inf), ups + downs <= rows
        values[possible] = bound(ups[possible] / rows, downs[possible] / rows, 0, rows, delta)
        return values

    def attack(values: Real, played: Array) -> float:
        false = values < (plus - minus)[:, None] * played[:, None, None]  # world × row × steps
        return enumeration.first_passage(false.swapaxes(0, 1), plus, minus).max()

    for name, bound in (own or {name: ON_THE_EXCESS[name] for name in MAY_LEARN}).items():
        yield name, "stopping", "", attack(table(bound, n), np.arange(1, n + 1) / n)
    if own:
        return
    anytime = [table(partial(excess.repaired, horizon=n // 2), t + 1) for t in range(n)]
    yield "repaired(horizon)", "stopping", "", attack(anytime, np.ones(n))
    against = partial(excess.stopping_adversary, n=1000, delta=delta)
    yield "reference_repaired", "stopping", "", against("repaired").probability
    watched = against("repaired", anytime=True)
    yield "reference_repaired(horizon)", "stopping", "", watched.probability
    yield "reference_kl", "stopping", "reference learns", against("published").probability


def learners(
    draws: int, rng: np.random.Generator, *, own: Named | None = None, learning: bool = True
) -> Findings:
    """By simulation. Predictors share hard rows, and the posterior leans towards the luckiest.

    The reference is a mixture of the predictors, so its losses are fractions. It is fixed, or it
    leans towards those that have done best on the earlier rows.
    """
    n, size, hard = 200, 30, 0.2
    on_easy_rows = np.linspace(0.1, 0.2, size)
    risks, prior = hard * 0.9 + (1 - hard) * on_easy_rows, np.full(size, 1 / size)
    fixed, learnt, posteriors = [], [], []
    for _ in range(draws):
        rates = np.where(rng.random(n) < hard, 0.9, on_easy_rows[:, None])
        losses = (rng.random((size, n)) < rates).astype(float)
        rho = gibbs_posterior(losses.mean(axis=1) - risks, [0, 30, 1000])
        leaders = gibbs_posterior((losses.cumsum(axis=1) - losses).T, 1)
        online = np.minimum((leaders * losses.T).sum(axis=1), 1)
        fixed.append(ExcessStatistics.from_losses(losses, losses.mean(axis=0), rho))
        learnt.append(ExcessStatistics.from_losses(losses, online, rho))
        posteriors.append(rho)
    truth, kl_div = np.array(posteriors) @ risks, kl_discrete(posteriors, prior)
    cases = {"fixed mixture": (fixed, excess.BOUNDS)}
    if learning:
        cases["learning mixture"] = learnt, MAY_LEARN
    for world, (each, names) in cases.items():
        stats = enumeration.stack(each, (draws, -1))
        for (name, bound), delta in product((own or _on_the_risk(names)).items(), DELTAS):
            false = bound(stats, kl_div=kl_div, delta=delta) < truth
            yield Finding(name, world, delta, float(false.any(axis=1).mean()), draws)
