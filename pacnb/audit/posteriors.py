"""The audit of `pacnb.gibbs`: certificates from draws, for one classifier, and for a chain."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.special import ndtr

from pacnb import certify_losses, gibbs
from pacnb.audit.assumptions import luckiest_law
from pacnb.audit.enumeration import KL_FLAWS, HardRows, coin_tosses, worst
from pacnb.audit.finding import Rates
from pacnb.typing import Array

FORMS = ("martingale", "published")
_RISKS = np.arange(1, 20)[:, None] / 20


def _sampled(draws: int, *given: Any, copies: int = 1, designs: int = 1) -> Array:
    """The certificate when 0, 1, 2, … of the draws have the risk 1, and the others 0."""
    each = (np.repeat(np.arange(draws) < k, copies) for k in range(draws + 1))
    return np.array([gibbs.sampled_certificate(r, *given, designs=designs).value for r in each])


def sampled_risks(delta: float) -> Rates:
    """Exact. Every number of training errors, and every number of draws that err.

    In the first world the posterior is one predictor, or the best of 10⁹ on 30 rows, and each of 40
    draws scores one row. In the others, some of 20 draws from the prior err on every row and the
    rest on none. Of several tries, or of several designs that are all alike, the luckiest is kept.
    """
    name, risks, many = "sampled_certificate", np.linspace(0.005, 0.995, 199)[:, None], 10**9
    seen = coin_tosses(40, np.arange(31)[:, None] / 30)
    laws = np.stack([luckiest_law([1, many], risk, 30) @ seen for risk in risks.flat], axis=1)
    one, best = "good and bad draws", "the best of 100 designs, sampled"
    free, paid = _sampled(40, 0, 30, delta), _sampled(40, np.log(many), 30, delta)
    counted = [_sampled(40, kl_div, 30_000, delta) for kl_div in (0, np.log(many))]
    flaws = {"": [free, paid], "KL dropped": [free], "the prior's rows counted": counted}
    for flaw, each in flaws.items():
        false = np.array(each)[:, None] < risks
        yield name, "the luckiest predictor, sampled", flaw, worst(laws, false)
    sound, means = _sampled(20, 0, many, delta), np.arange(21) / 20
    for world, flaw, values, tries in [
        (one, "", sound, 1),
        (one, "sampling error unpaid", gibbs.classical_bound(means, 0, many, delta), 1),
        (one, "rows counted as draws", _sampled(20, 0, many, delta, copies=100), 1),
        (one, "drawn again until low", sound, 10_000),
        (best, "", _sampled(20, 0, many, delta, designs=100), 100),
        (best, "designs paid in the KL alone", _sampled(20, np.log(100), many, delta), 100),
    ]:
        yield name, world, flaw, worst(coin_tosses(20, risks), values < risks, tries)


def single_draws(delta: float, n: int = 20) -> Rates:
    """Exact. Many predictors have one risk, and the posterior or the draws seek the luckiest."""
    name, size, lean = "single_draw_certificate", 10**9, 0.7
    lucky = np.array([luckiest_law(size, risk, n) for risk in _RISKS.flat])
    # The posterior gives `lean` to the luckiest, and shares the rest equally among the others.
    others = (size * coin_tosses(n, _RISKS) - lucky) / (size - 1)
    drawn = np.hstack([lean * lucky, (1 - lean) * others])
    high, low = np.log(lean * size), np.log((1 - lean) * size / (size - 1))
    kl_div = lean * high + (1 - lean) * low

    def false(log_ratios: list[float], tries: int = 1) -> Any:
        cases = product(log_ratios, np.arange(n + 1) / n)
        found = [gibbs.single_draw_certificate(q, r, n, delta, tries=tries) for r, q in cases]
        return [each.value for each in found] < _RISKS

    for flaw, ratios in {"": [high, low], "KL for the log ratio": [kl_div] * 2}.items():
        yield name, "leaning posterior", flaw, worst(drawn, false(ratios))
    for flaw, tries in {"": size, "best of many": 1}.items():
        yield name, "draws from the prior", flaw, worst(lucky, false([0], tries))


def near_misses(delta: float, n: int = 40) -> Rates:
    """Exact. A linear classifier errs by a hair, so half of the posterior around it is right."""
    samples = [np.where(np.arange(n) < k, -1e-9, 1.0)[:, None] for k in range(n + 1)]
    for gamma in 0, 0.5:
        values = np.array([gibbs.gaussian_margin_bound(m, 2.5, gamma, delta) for m in samples])
        for flaw, factor in {"": 1, "the posterior's bound for its mean": ndtr(gamma)}.items():
            rate = worst(coin_tosses(n, _RISKS), factor * values < _RISKS)
            yield "gaussian_margin_bound", f"near misses, γ = {gamma}", flaw, rate


def agreements(delta: float, n: int = 10) -> Rates:
    """Exact. A refit is wrong wherever the first model is, and wherever the two disagree."""
    chance, risks, counts = coin_tosses(n, _RISKS), _RISKS.ravel(), range(n + 1)
    worlds = [(a, b) for a, b in product(range(len(risks)), repeat=2) if a + b < len(risks)]
    firsts = [certify_losses(np.arange(n) < k, delta=delta / 2) for k in counts]
    found = [[gibbs.agreement_certificate(f, k, n, delta).value for k in counts] for f in firsts]
    # On rows that both have memorised, the two never disagree.
    flaws = {"": found, "training rows scored": [line[:1] * (n + 1) for line in found]}
    for flaw, values in flaws.items():
        rate = max(chance[a] @ (values < risks[a] + risks[b]) @ chance[b] for a, b in worlds)
        yield "agreement_certificate", "a worse refit", flaw, rate


def recursive_steps(delta: float, n: int = 20) -> Rates:
    """Exact. The reference's loss is 0 on easy rows, and 0.8 on hard ones."""
    worlds, level = HardRows(n, (0, 0.3, 0.7)), 0.8
    kinds = np.array([np.repeat(range(4), counts) for counts in worlds.counts])
    step = partial(gibbs.recursive_excess_bound, kinds % 2, level * (kinds // 2))
    for form, (flaw, kl_div) in product(FORMS, KL_FLAWS.items()):
        truths = {gamma: worlds.risk - gamma * level * worlds.share for gamma in (0.5, 1)}
        false = [step(kl_div, delta, gamma=gamma, bound=form) < truths[gamma] for gamma in truths]
        yield f"recursive_excess_bound({form})", "hard rows", flaw, max(map(worlds.worst, false))


def recursive_chains(delta: float, n: int = 20) -> Rates:
    """Exact. There are two chunks, the second of `n` rows, and both posteriors are one predictor.

    It is fixed in advance, and the first chunk is a single row. Or it is the luckiest of 10⁶⁰ on a
    first chunk of 60 rows, and makes no error there, except with a chance too small for a float.
    """
    risks, search, first = np.arange(5, 81, 5)[:, None] / 100, np.log(1e60), 60
    later, chance = np.tri(n + 1, n, -1, dtype=bool), coin_tosses(n, risks)
    # A world's samples, as the chance of each at each risk, and the losses on all its rows.
    lucky = chance, np.pad(later, ((0, 0), (first, 0)))
    either = np.array([np.r_[loss, each] for loss in (0, 1) for each in later])
    fixed = np.hstack([(1 - risks) * chance, risks * chance]), either
    peeking = np.ones((1, 1)), np.zeros((1, first + n))
    # Each world comes with the first KL, and the number of rows that the second step scores.
    cases = {
        "": [(*fixed, 0, n), (*lucky, search, n)],
        "KL dropped": [(*lucky, 0, n)],
        "prior peeks": [(*peeking, search, n)],
        "training rows scored": [(*lucky, search, first + n - 1)],
    }
    for form, (flaw, worlds) in product(FORMS, cases.items()):
        certify, rates = partial(gibbs.recursive_certificate, delta=delta, bound=form), []
        for chances, samples, kl_div, scored in worlds:
            values = [certify([each, each[-scored:]], [kl_div, 0]).value for each in samples]
            rates.append(worst(chances, values < risks))
        yield f"recursive_certificate({form})", "two chunks", flaw, max(rates)
