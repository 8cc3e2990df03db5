"""Bounds in expectation. Both sides are exact means over samples, so one holds or it does not."""

import numpy as np
from scipy.special import expit
from scipy.stats import bernoulli, binom

from pacnb import bounds
from pacnb.audit.enumeration import KL_FLAWS, RISKS, SIZES, any_of, chances, coin_tosses, tallies
from pacnb.audit.finding import Rates
from pacnb.typing import Real


def _exceeds(truth: Real, claim: Real) -> bool:
    """The rate is 1 if a mean exceeds its `claim` in some world, and otherwise 0, whatever δ is."""
    return not np.all(truth <= claim + 1e-12)


def mean_gaps(delta: float, n: int = 100) -> Rates:
    """The mean gap of the luckiest of many predictors that err independently."""
    fewest = (1 - any_of(coin_tosses(n).cumsum(axis=-1), SIZES)).sum(axis=-1, keepdims=True)
    for flaw, kl_div in KL_FLAWS.items():
        claim = bounds.expected_gap_bound(kl_div, n)
        yield "expected_gap_bound", "coins", flaw, _exceeds(RISKS - fewest / n, claim)


def near_ties(delta: float, n: int = 4000) -> Rates:
    """The mean excess risk of the Gibbs posterior on a classifier and its opposite.

    The worse has the excess risk `lead` and an excess loss of ±1, so that B = 1/`lead`. The
    comparator is the better. The flaw takes B = 1, as without noise, and drops the term β/(8n).
    """
    lead, errors = np.geomspace(1e-3, 0.9, 20), np.arange(n + 1)
    chance, seen = coin_tosses(n, (1 - lead[:, None]) / 2), np.c_[errors, n - errors] / n
    for flaw, B in {"": 1 / lead, "noise ignored": np.ones_like(lead)}.items():
        beta = n / (2 * B)
        truth = lead * (chance * bounds.gibbs_posterior(seen, beta[:, None])[..., 1]).sum(axis=-1)
        slow = bounds.expected_excess_bound(0, np.log(2), 1e99 if flaw else n, beta=beta)
        yield "expected_excess_bound", "near ties", flaw, _exceeds(truth, slow)
        for local, kl_div in (False, np.log(2)), (True, np.log1p(np.exp(-beta * lead / 4))):
            name = "expected_fast_bound(localised)" if local else "expected_fast_bound"
            fast = bounds.expected_fast_bound(0, kl_div, n, beta=beta, bernstein=B, localised=local)
            yield name, "near ties", flaw, _exceeds(truth, fast)


def informed_guesses(delta: float, n: int = 11) -> Rates:
    """Exact, in expectation. Gibbs posteriors guess the likelier side of a coin from `n` tosses."""
    heads, p, pairs = np.arange(n + 1), RISKS, tallies(n, 3)
    # The chance of guessing tails, for each number of heads and each inverse temperature.
    tails, entropy = expit(np.outer(n - 2 * heads, [0.1, 0.5, 2])), bernoulli.entropy
    gap = np.abs(2 * coin_tosses(n) * (p - heads / n) @ tails)
    # That chance, given one toss; and given how many pairs hold two heads, one, and none.
    after_tail, after_head = coin_tosses(n - 1) @ tails[:-1], coin_tosses(n - 1) @ tails[1:]
    row = entropy(coin_tosses(n) @ tails) - (1 - p) * entropy(after_tail) - p * entropy(after_head)
    picked = binom.pmf(heads - pairs[:, :1], pairs[:, 1:2], 0.5)
    bits = chances(pairs, coin_tosses(2)) @ (entropy(picked @ tails) - picked @ entropy(tails))
    for flaw, share in {"": 1, "a quarter of the information": 0.25}.items():
        single = bounds.single_row_gap_bound(share * row[..., None])
        yield "single_row_gap_bound", "guesses", flaw, _exceeds(gap, single)
        paired = bounds.supersample_gap_bound(share * bits, n)
        yield "supersample_gap_bound", "guesses", flaw, _exceeds(gap, paired)
