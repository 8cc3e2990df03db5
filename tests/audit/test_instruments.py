"""The audit's own arithmetic, against brute force and simulation."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom, multinomial

from pacnb import bounds, certify_losses, excess, gibbs, vote_bound
from pacnb.audit import DELTAS, Finding, assumptions, voting
from pacnb.audit.enumeration import chances, first_passage, stack, tallies
from pacnb.audit.models import LARGE, Town, restated
from pacnb.gibbs import Gaussian, with_intercept
from pacnb.votes import RECORDS, PairCounts, oracle

DRAWS = 20_000


def agrees(exact, events):
    """Within four standard errors, for a probability far enough from 0 and 1 to be a test."""
    assert 0.02 < exact < 0.98
    return abs(np.mean(events) - exact) < 4 * np.sqrt(exact * (1 - exact) / len(events))


def test_chances_are_multinomial_and_no_sample_is_left_out():
    counts, laws = tallies(7, 3), np.array([[0.2, 0.3, 0.5], [0, 0.25, 0.75]])
    found = chances(counts, laws)
    np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_allclose(found, [multinomial.pmf(counts, 7, law) for law in laws], atol=1e-15)


def test_first_passage_equals_the_sum_over_all_paths():
    n, chance = 6, {1: 0.3, -1: 0.2, 0: 0.5}
    ups, downs = np.indices((n + 1, n + 1))
    total = sum(
        np.prod([chance[step] for step in path])
        for path in product(chance, repeat=n)
        if (np.cumsum(path) < 0.4 * np.arange(1, n + 1) - 1.5).any()
    )
    false = np.array([ups - downs < 0.4 * t - 1.5 for t in range(1, n + 1)])
    assert first_passage(false, 0.3, 0.2) == pytest.approx(total)


def test_first_passage_agrees_with_the_stopping_adversary():
    n = 100
    values = excess.reference_kl(np.arange(n + 1) / n, n)[:, None]
    found = first_passage(np.array([values < 0.3 * t / n for t in range(1, n + 1)]), 0.3)
    assert found == pytest.approx(excess.stopping_adversary(n=n, p=0.3).probability)


@pytest.mark.parametrize("bound", voting.PROVEN)
def test_the_audited_values_are_those_of_vote_bound(bound):
    rng = np.random.default_rng(0)
    cases = [
        (PairCounts.from_errors(rng.random((4, 3000)) < p, rng.random((4, 3000)) < 0.5), rho)
        for p, rho in zip((0.02, 0.1, 0.2), rng.dirichlet(np.ones(4), 3), strict=True)
    ]
    values = RECORDS[bound].function(stack([voting.summarise(*c) for c in cases]), 0.05).value
    expected = [vote_bound(counts, bound, rho).value for counts, rho in cases]
    assert max(expected) < 1
    np.testing.assert_allclose(values, expected, rtol=1e-9)


@pytest.mark.parametrize("bound", voting.PROVEN)
def test_a_team_in_a_large_class_pays_the_log_of_its_size(bound):
    errors = np.repeat([[1, 0], [0, 0], [1, 1]], [60, 540], axis=1)  # the third stands for the rest
    whole = vote_bound(
        PairCounts.from_errors(errors), bound, [0.5, 0.5, 0], prior=[0.005, 0.005, 0.99]
    )
    team = voting.summarise(voting.team_counts("a tie", 60, 600), np.array([0.5, 0.5]))
    value = RECORDS[bound].function(replace(team, kl_div=np.log(100)), 0.05).value
    assert min(value, 1) == pytest.approx(whole.value)


def test_the_teams_leave_the_oracle_bounds_no_slack():
    def moments(team):
        counts = voting.team_counts(team, 30, 100)
        return counts.risks.mean(), counts.tandem.mean()

    gibbs, tandem = moments("a tie")
    tight = [oracle.first_order(gibbs), oracle.second_order(tandem)]
    tight += [oracle.gibbs_disagreement(*moments("one voter"))]
    tight += [oracle.c_bound(*moments("a quarter always errs"))]
    assert tight == pytest.approx([0.3] * 4)


def test_a_town_knows_the_risk_of_a_gibbs_classifier():
    town, rng = Town(features=2, noise=0.2), np.random.default_rng(0)
    X, y = town.sample(DRAWS, rng)
    scores = (with_intercept(X) * rng.normal([2, 1, 0], 1, (DRAWS, 3))).sum(axis=1)
    assert agrees(town.gibbs_risk(Gaussian.isotropic([2, 1, 0])), (scores > 0) != y)


COUNTS = PairCounts.from_errors(np.arange(900) % 10 == [[0], [1]])
STATS = excess.ExcessStatistics(u_plus=0.1, u_minus=0.05, ref_risk=0.2, n=500, second_moment=0.1)


@pytest.mark.parametrize(
    "route",
    [
        lambda delta: certify_losses(np.arange(50) < 5, delta=delta / 3),
        lambda delta: vote_bound(COUNTS, "gibbs_disagreement", [0.3, 0.7], delta),
        lambda delta: gibbs.gibbs_certificate(0.1, 3, 200, delta, bound="catoni"),
        lambda delta: gibbs.single_draw_certificate(0.1, 3, 200, delta, tries=2),
        lambda delta: gibbs.dirichlet_certificate([[0] * 99], [0] * 99, delta, random_state=0),
        lambda delta: excess.excess_certificate(STATS, "repaired", kl_div=3, delta=delta),
        lambda d: excess.excess_certificate(STATS, "unexpected_bernstein", kl_div=3, delta=d),
    ],
)
def test_a_restated_certificate_is_the_one_that_its_route_gives(route):
    np.testing.assert_allclose(restated(route(LARGE)), [route(d).value for d in DELTAS], rtol=1e-9)


def test_unpaid_search_agrees_with_simulation():
    fewest = np.random.default_rng(0).binomial(200, 0.3, (DRAWS, 300)).min(axis=1)
    false = bounds.pac_bayes_kl(fewest / 200, 0, 200) < 0.3
    assert agrees(assumptions.unpaid_search(300, 0), false)


def test_peeking_prior_agrees_with_simulation():
    rng = np.random.default_rng(0)
    errors = rng.binomial(150, 0.3, (DRAWS, 100)).min(axis=1) + rng.binomial(50, 0.3, DRAWS)
    false = bounds.pac_bayes_kl(errors / 200, 0, 200, 0.5) < 0.3
    assert agrees(assumptions.peeking_prior(100, 150, rescored=True, delta=0.5), false)


def test_drift_agrees_with_simulation():
    errors = np.random.default_rng(0).binomial(200, 0.3, DRAWS)
    assert agrees(assumptions.drift(0.04), bounds.clopper_pearson(errors, 200) < 0.34)


def test_weighted_bootstrap_agrees_with_simulation():
    rng = np.random.default_rng(0)
    hard = rng.random((DRAWS, 200)) < 0.1
    left_out = rng.poisson(np.where(hard, 2, 1) / 1.1) == 0
    false = bounds.clopper_pearson((hard & left_out).sum(axis=1), left_out.sum(axis=1)) < 0.1
    assert agrees(assumptions.weighted_bootstrap(2), false)


@pytest.mark.parametrize("delta", [0.05, 0.5])
def test_with_its_assumption_restored_each_bound_holds(delta):
    rates = [
        assumptions.unpaid_search(10**6, 1, delta=delta),
        assumptions.peeking_prior(10**6, 100, rescored=False, delta=delta),
        assumptions.weighted_bootstrap(1, delta=delta),
        assumptions.drift(0, delta=delta),
    ]
    assert min(rates) > 0 and max(rates) <= delta


def test_a_verdict_needs_evidence():
    def verdict(failures, draws):
        return Finding("a", "b", 0.05, failures / draws, draws).verdict

    assert (verdict(0, 170), verdict(0, 200)) == ("undecided", "holds")  # 0.95ⁿ against 10⁻⁴
    least = int(binom.isf(1e-4, 1000, 0.05)) + 1
    assert (verdict(least - 1, 1000), verdict(least, 1000)) == ("undecided", "fails")
