"""The audit of the bounds that hold after every row: the adversary stops once one is false."""

from itertools import product

import numpy as np

from pacnb import bounds
from pacnb.audit.enumeration import KL_FLAWS, RISKS, SIZES, any_of, first_passage
from pacnb.audit.finding import Rates


def watched(delta: float, n: int = 200) -> Rates:
    """Exact. The adversary reads the bound after each of `n` rows, and stops once it is false."""
    # Line k has k errors first. Its bounds serve for any order, and for k errors in t ≥ k rows.
    losses = np.tri(n + 1, n, -1)
    # The loss is given as 3ℓ − 1, so that a wrong use of its range would show.
    valid = (bounds.anytime(3 * losses - 1, delta, loss_range=(-1, 2)) + 1) / 3
    broken = bounds.clopper_pearson(losses.cumsum(axis=1), np.arange(1, n + 1), delta)
    for flaw, limits in ("", valid), ("Clopper-Pearson, watched", broken):
        false = limits.T[:, None, :, None] < RISKS[..., None]
        yield "anytime", "watched coins", flaw, first_passage(false, RISKS[..., None]).max()


def dependent_sequences(delta: float) -> Rates:
    """Exact. The adversary stops at the first of 40 rounds at which a bound is false.

    A round is a hit or a miss. For a loss or a token, the chance of a hit depends on the round
    before. For a policy, a hit is a reward for its action, which the logger takes less often after
    each hit. The axes are: the size of the class, the world, the last round, and the hits so far.
    """
    first, again = np.array([*product((0.1, 0.5, 0.9), (0.02, 0.5, 0.98))]).T[..., None, None]
    last, hits = np.arange(2)[:, None], np.arange(41)
    logged, chain = 1 / np.sqrt(1 + hits), first + (again - first) * last
    names = "pac_bayes_martingale", "token_bound", "off_policy_lower"
    for name, (flaw, paid) in product(names, KL_FLAWS.items()):
        bound, kl_div = getattr(bounds, name), np.expand_dims(paid, -1)
        alive, failed, step = (last == 0) & (hits == 0), 0.0, chain
        for n in hits[1:]:
            risk, rounds = first + (again - first) * (hits - last) / n, np.tri(41, n, -1)
            if name == "pac_bayes_martingale":
                false = bound(rounds.mean(axis=1), kl_div, n, delta) < risk
            elif name == "token_bound":  # the smoothed model gives a hit the probability 1/8
                value = bound(1 - rounds, kl_div / np.log(2), delta, vocabulary=2, alpha=0.25)
                false = value < 3 - np.log2(7) * (1 - risk)
            else:
                false, step = bound(rounds, logged[:n], 1, kl_div, delta) > first, first * logged
            miss, hit = (alive * (1 - step)).sum(axis=-2), (alive * step).sum(axis=-2)
            reached = np.stack([miss, np.roll(hit, 1, axis=-1)], axis=-2)
            alive, failed = reached * ~false, failed + (reached * false).sum(axis=(-2, -1))
        yield name, "dependent sequences", flaw, any_of(failed, SIZES[..., 0]).max()
