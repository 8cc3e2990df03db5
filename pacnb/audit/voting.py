"""The audit of `pacnb.votes`, in worlds where the vote only just loses.

A tie counts as an error, which is the worst that any rule for ties can do.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, product

import numpy as np

from pacnb.audit.enumeration import RISKS, SIZES, coin_tosses, stack, worst
from pacnb.audit.finding import DELTAS, Finding, Findings, Rates
from pacnb.typing import Array, Real
from pacnb.votes import RECORDS, PairCounts, oracle
from pacnb.votes.summary import Summariser, Summary, VoteBound, pair_statistics

PROVEN = tuple(name for name, record in RECORDS.items() if record.proven)
#: Which members of a team err on a hard row, and on an easy one. With equal weights the vote errs
#: on the hard rows alone, and some oracle bounds are equalities: G + D for the first team, all of
#: them for the second, and the C-bound for the third.
TEAMS = {
    "one voter": ([1], [0]),
    "a tie": ([1, 0], [0, 0]),
    "a quarter always errs": ([1, 1, 0, 0], [1, 0, 0, 0]),
}
#: The labels that a team gives on a hard row, where 0 is right. Each ballot is a lost tie. For the
#: first, the plurality bound is an equality, and for the second it is within 1% of being one.
BALLOTS = ((0, 1), (0,) * 10 + (1,) * 10 + (2,), (0, 0, 1, 1, 2), (0, 1, 2, 3))
# The axes are: the size of the class, the team, the risk, and the sample.
_SIZES = SIZES[..., None]
# What each proof says that its bound exceeds. For the others it is the least that G and T allow.
_ORACLES: dict[str, Callable[[Array, Array, Array], Real]] = {
    "fo": lambda gibbs, tandem, mu: oracle.first_order(gibbs),
    "tnd": lambda gibbs, tandem, mu: oracle.second_order(tandem),
    "cctnd": oracle.chebyshev_cantelli,
    "ccpbb": oracle.chebyshev_cantelli,
    "gibbs_disagreement": lambda gibbs, tandem, mu: oracle.gibbs_disagreement(gibbs, tandem),
    "plurality": lambda gibbs, tandem, mu: oracle.plurality(tandem, tandem),  # on two classes
}


def summarise(counts: PairCounts, rho: Array | None = None) -> Summary:
    """The numbers that `pacnb.vote_bound` reads, under a uniform prior, which is the default ρ."""
    prior = np.full(counts.n_voters, 1 / counts.n_voters)
    return Summariser(counts, prior, variances=True, labels=True)(prior if rho is None else rho)


def _audited(own: VoteBound | None) -> dict[str, VoteBound]:
    return {own.name: own} if own else {f"vote_bound({name})": RECORDS[name] for name in PROVEN}


def team_counts(team: str, hard: int, n: int) -> PairCounts:
    """The counts of one of `TEAMS` on `n` shared rows, of which `hard` are hard."""
    return PairCounts.from_errors(np.repeat(np.transpose(TEAMS[team]), [hard, n - hard], axis=1))


@cache
def _measured(count: Callable[..., PairCounts], teams: tuple[object, ...], n: int) -> Summary:
    """What each team shows on every sample."""
    each = [summarise(count(team, hard, n)) for team in teams for hard in range(n + 1)]
    return stack(each, (len(teams), 1, n + 1))


def _moments(team: str, hard: Real) -> list[Real]:
    """The Gibbs risk and the tandem risk of one of `TEAMS`, if the share `hard` of rows is hard."""
    on_hard, on_easy = np.mean(TEAMS[team], axis=1)
    return [hard * on_hard**k + (1 - hard) * on_easy**k for k in (1, 2)]


def teams(delta: float, n: int = 300, *, own: VoteBound | None = None) -> Rates:
    """Exact. The class is many teams, each with hard rows of its own, and ρ picks out one team.

    Each certificate is held against the vote's risk, and then against the oracle bound that its
    proof says it exceeds, which is the sterner test. A user's `own` bound takes the place of ours,
    and meets the first test only, since its proof is not known.
    """
    chance, measured = coin_tosses(n), _measured(team_counts, tuple(TEAMS), n)
    gibbs, tandem = np.stack([_moments(team, RISKS) for team in TEAMS], axis=1)
    for name, record in _audited(own).items():
        values, tuned = record.function(replace(measured, kl_div=np.log(_SIZES)), delta)
        yield name, "teams", "", worst(chance, values < RISKS, _SIZES)
        if not own:
            known, mu = _ORACLES.get(record.name), tuned.get("mu", 0)
            exceeded = known(gibbs, tandem, mu) if known else oracle.two_moment(gibbs, tandem)
            yield name, "teams, oracle", "", worst(chance, values < np.minimum(exceeded, 1), _SIZES)
            # The first of the classes has one team, and so no KL.
            yield name, "teams", "KL dropped", worst(chance, values[0] < RISKS, _SIZES)


def ballot_counts(labels: Sequence[int], hard: int, n: int) -> PairCounts:
    """A team gives these `labels` on the `hard` rows, and the right one, 0, on the rest of `n`."""
    return PairCounts.from_predictions(np.outer(labels, np.arange(n) < hard), np.zeros(n, int))


def ballots(delta: float, n: int = 300) -> Rates:
    """Exact. As `teams`, but the wrong votes scatter, which only ``plurality`` can see.

    On a hard row a team casts one of `BALLOTS`, and loses. On the other rows it is all right.
    """
    chance, measured = coin_tosses(n), _measured(ballot_counts, BALLOTS, n)
    paid = replace(measured, kl_div=np.log(_SIZES))
    apart = replace(paid, same_error=0 * paid.same_error)
    variants = {"": paid, "KL dropped": measured, "wrong votes taken never to agree": apart}
    for flaw, summary in variants.items():
        false = RECORDS["plurality"].function(summary, delta).value < RISKS
        yield "vote_bound(plurality)", "ballots", flaw, worst(chance, false, _SIZES)


def crowds(delta: float, m: int = 100, n: int = 100_000, *, own: VoteBound) -> Rates:
    """Exact, in the limit of many voters. Each has `n` held-out rows, but they share only `m`.

    On a hard row each voter errs if a coin says so. With equal weights, the single voters' rows
    give the Gibbs risk away, while the pairs know only the share of hard rows among the `m`.
    """
    risks, hard = np.array([[0.05], [0.2], [0.4], [0.7]]), np.arange(m + 1) / m
    gibbs = (m * hard + (n - m) * risks) / (2 * n)
    measured = Summary(0.0, n, m, gibbs, **pair_statistics(hard / 4, hard / 2, m, variances=True))
    false = own.function(measured, delta).value < risks
    yield own.name, "crowds", "", worst(coin_tosses(m, risks), false)


def plenty(own: VoteBound, draws: int, rng: np.random.Generator) -> Findings:
    """By simulation. One team has so many rows that no slack can hide a wrong oracle bound."""
    n, risk = 10**9, 0.2
    hard = rng.binomial(n, risk, draws) / n
    for team in TEAMS:
        gibbs, tandem = _moments(team, hard)
        pairs = pair_statistics(tandem, 2 * (gibbs - tandem), n, variances=True)
        for delta in DELTAS:
            rate = np.mean(own.function(Summary(0.0, n, n, gibbs, **pairs), delta).value < risk)
            yield Finding(own.name, f"plenty: {team}", delta, float(rate), draws)


def bags(draws: int, rng: np.random.Generator, *, own: VoteBound | None = None) -> Findings:
    """By simulation. Six bagged voters memorise their bags; on a hard row, any three err.

    The adversary knows the true risk of every subset's vote. It tries the subsets whose
    first-order, tandem and Gibbs-plus-disagreement estimates are lowest beside that risk.
    """
    n, size, hard = 600, 6, 0.3
    halves = [np.isin(range(size), half) for half in combinations(range(size), size // 2)]
    patterns = np.array([np.zeros(size, dtype=bool), *halves])
    law = np.array([1 - hard, *[hard / len(halves)] * len(halves)])
    subsets = np.array(list(product((0, 1), repeat=size))[1:])
    risks = (2 * subsets @ patterns.T >= subsets.sum(axis=1, keepdims=True)) @ law
    weights = subsets / subsets.sum(axis=1, keepdims=True)

    flaws = {"": draws} if own else {"": draws, "in-bag rows scored": min(draws, 200)}
    for flaw, repeats in flaws.items():
        summaries, truths = [], []
        for _ in range(repeats):
            held_out = np.ones((size, n), dtype=bool)
            np.put_along_axis(held_out, rng.integers(n, size=(size, n)), False, axis=1)
            errors = patterns[rng.choice(len(law), n, p=law)].T & held_out
            counts = PairCounts.from_errors(errors, None if flaw else held_out)
            gibbs = weights @ counts.risks
            tandem, split = (weights @ [counts.tandem, counts.disagreement] * weights).sum(axis=-1)
            for estimate in (2 * gibbs, 4 * tandem, gibbs + split):
                luckiest = np.argmin(estimate - risks)
                summaries.append(summarise(counts, weights[luckiest]))
                truths.append(risks[luckiest])
        for (name, record), delta in product(_audited(own).items(), DELTAS):
            step = 1500  # the searches over μ and the curve take memory for 33 trials each
            blocks = (stack(summaries[at : at + step]) for at in range(0, len(truths), step))
            values = np.concatenate([record.function(block, delta).value for block in blocks])
            rate = (values < truths).reshape(repeats, -1).any(axis=1).mean()
            yield Finding(name, "bags", delta, float(rate), repeats, flaw)
