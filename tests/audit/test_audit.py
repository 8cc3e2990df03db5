"""The quick form of the audit: every exact part in full, and the others on few draws."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import pacnb
from pacnb import audit, bounds, certification, excess, gibbs, votes
from pacnb.audit.__main__ import main
from pacnb.audit.voting import PROVEN
from pacnb.excess import ExcessStatistics


@cache
def quick(part):
    return audit.run([part], draws=500, fits=14)


def everything():
    return [finding for part in audit.PARTS for finding in quick(part)]


@pytest.mark.parametrize("part", audit.PARTS)
def test_proven_bounds_hold_and_broken_variants_fail(part):
    findings = quick(part)
    assert {finding.delta for finding in findings} == set(audit.DELTAS)
    assert [finding for finding in findings if not finding.as_expected] == []
    # A few fits can expose faulty wiring, but only many draws can show that a bound holds.
    enough = [f for f in findings if not f.flaw and (f.draws is None or f.draws >= 500)]
    assert [finding for finding in enough if finding.verdict != "holds"] == []


def test_the_flaws_that_matter_are_all_tried():
    flaws = {finding.flaw for finding in everything()}
    assert flaws >= {"KL dropped", "prior peeks", "in-bag rows scored", "reference learns"}


@pytest.mark.parametrize(
    "trap",
    [
        "rows counted as draws",
        "the prior's rows counted",
        "drawn again until low",
        "designs paid in the KL alone",
    ],
)
def test_each_trap_of_sampling_gives_false_certificates(trap):
    assert {found.verdict for found in quick("sampled_risks") if found.flaw == trap} == {"fails"}


# Public names that promise nothing about a risk, or that only dispatch to those that do.
NOT_BOUNDS = re.compile(
    r".*(optimal_.*|budget|BOUNDS|RECORDS)|(?!.*_on_grid).*_grid|best_on_grid|psi|gaussian_.*|c_eta"
    r"|gibbs_posterior|phi.*|Phi|Attack|ExcessStatistics|stopping_adversary|excess_certificate"
    r"|risk_bound|robust_mean"
)


def proven_bounds():
    names = {name for name in [*bounds.__all__, *excess.__all__] if not NOT_BOUNDS.fullmatch(name)}
    counts = votes.PairCounts.from_errors([[0, 1] * 50, [0] * 100])
    names |= {f"vote_bound({b})" for b in votes.BOUNDS if votes.vote_bound(counts, b).proven}
    return names | {f"risk_bound({bound})" for bound in excess.BOUNDS}


def test_every_proven_bound_is_audited_exactly_and_can_be_caught():
    assert len(proven_bounds()) >= 40
    exact = [finding for finding in everything() if finding.draws is None]
    assert proven_bounds() - {finding.bound for finding in exact if not finding.flaw} == set()
    assert proven_bounds() - {finding.bound for finding in exact if finding.flaw} == set()


def test_every_bound_that_allows_a_learning_reference_meets_one():
    stats = ExcessStatistics(u_plus=0.1, u_minus=0.1, ref_risk=0.2, n=100)
    allowed = {b for b in excess.BOUNDS if excess.excess_certificate(stats, b, kl_div=1).proven}
    audited = {(finding.bound, finding.world) for finding in everything() if not finding.flaw}
    assert allowed
    for bound in allowed:
        assert {(bound, "stopping"), (f"risk_bound({bound})", "learning mixture")} <= audited


def test_every_way_from_rows_to_a_certificate_is_audited():
    routes = {name for name in pacnb.__all__ if name.endswith("Classifier")}
    routes |= {name for name in certification.__all__ if name.startswith("certify")}
    routes |= {"compare_models", "rows_needed"}
    direct = set(gibbs.BOUNDS) - set(excess.BOUNDS)
    audited = {finding.bound for finding in everything() if not finding.flaw}
    assert routes <= {name.partition("(")[0] for name in audited}
    assert {f"GaussianLinearClassifier({bound})" for bound in direct} <= audited


def failing(part, delta=0.5):
    return {bound for bound, _, flaw, rate in part(delta) if not flaw and rate > delta}


def test_a_bound_that_counts_one_error_too_few_is_caught(monkeypatch):
    exact = bounds.clopper_pearson

    def one_too_few(errors, n, delta):
        return exact(errors - (errors > 0), n, delta)

    monkeypatch.setattr(bounds, "clopper_pearson", one_too_few)
    assert failing(audit.coins) == {"clopper_pearson"}


def test_a_mean_of_groups_that_weighs_them_by_size_is_caught(monkeypatch):
    def pooled(losses, *others, **words):
        return pacnb.certify_losses(np.full(len(losses), losses.mean()), *others, **words)

    monkeypatch.setattr("pacnb.certification.scoring.certify_losses", pooled)
    assert failing(audit.losses.unequal_groups) == {"certify(groups)"}


def test_a_budget_with_a_tenth_of_its_kl_missing_is_caught(monkeypatch):
    full = bounds.maurer_budget
    monkeypatch.setattr(
        "pacnb.bounds.classical.maurer_budget", lambda kl_div, n, d: full(0.9 * kl_div, n, d)
    )
    assert {"pac_bayes_kl", "pac_bayes_kl_lower"} <= failing(audit.coins)


def test_every_vote_bound_is_caught_with_a_quarter_of_its_kl(monkeypatch):
    def discounted(formula):
        return lambda summary, delta: formula(replace(summary, kl_div=summary.kl_div / 4), delta)

    for name in PROVEN:
        record = votes.RECORDS[name]
        monkeypatch.setitem(
            votes.RECORDS, name, replace(record, function=discounted(record.function))
        )
    assert failing(audit.teams) == {f"vote_bound({name})" for name in PROVEN}


def test_a_part_does_not_depend_on_its_company_but_does_on_the_seed():
    alone = audit.run(["tilted"], draws=50)
    assert audit.run(["learners", "tilted"], draws=50)[-len(alone) :] == alone
    assert audit.run(["tilted"], draws=50, seed=1) != alone


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parts": ["coin"]}, "parts must be among"),
        ({"draws": 0}, "draws"),
        ({"fits": 1.5}, "fits"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        audit.run(**options)


def test_the_command_prints_the_table_and_signals_a_surprise(capsys, monkeypatch):
    monkeypatch.setattr("pacnb.audit.__main__.run", lambda parts, **options: quick(*parts))
    assert main(["stopping"]) == 0
    assert re.search(
        r"reference_kl +stopping +reference learns +exact +0\.1 ", capsys.readouterr().out
    )
    false = [audit.Finding("occam", "coins", delta, 0.6) for delta in audit.DELTAS]
    monkeypatch.setattr("pacnb.audit.__main__.run", lambda *parts, **options: false)
    assert main(["coins"]) == 1
    assert "fails (UNEXPECTED)" in capsys.readouterr().out


@pytest.mark.parametrize("arguments", [["coin"], ["--draws", "0"], ["--seed", "-1"]])
def test_the_command_refuses_bad_arguments(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert "must be" in capsys.readouterr().err
