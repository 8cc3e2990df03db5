"""The anytime bound, against its definition in high precision."""

import mpmath
import numpy as np
import pytest

from pacnb import bounds
from pacnb.audit import exactly, watched
from pacnb.bounds.sequential import BETS, anytime


def wealth(losses, counts, risk, low=0, high=1):
    def scaled(value):
        return (mpmath.mpf(value) - low) / (mpmath.mpf(high) - low)

    return mpmath.fsum(
        mpmath.fprod(
            ((1 - bet * scaled(x)) / (1 - bet * scaled(risk))) ** k
            for x, k in zip(losses, counts, strict=True)
        )
        for bet in BETS.tolist()
    ) / len(BETS)


@pytest.mark.parametrize("seed", range(40))
def test_each_limit_solves_its_equation_on_the_safe_side(seed):
    rng = np.random.default_rng(seed)
    low, high = [(0, 1), (-0.3, 0.1), (1000.1, 1007.7)][seed % 3]
    shares = rng.choice([0, 1, 1 - 1e-12, 1e-9, *rng.random(4)], 3)
    losses = np.clip(low + (high - low) * shares, low, high).tolist()
    counts = (10 ** rng.uniform(0, rng.choice([1, 3, 9]), 3)).astype(int).tolist()
    delta = 10 ** -rng.uniform(0.0001, rng.choice([0.1, 2, 30, 300]))
    limits = anytime(losses, delta, loss_range=(low, high), counts=counts)
    with mpmath.workdps(60):
        for seen, limit in enumerate(limits.tolist(), 1):
            so_far = losses[:seen], counts[:seen]
            assert limit == high or wealth(*so_far, limit, low, high) * delta >= 1
            assert wealth(*so_far, limit - 1e-9 * (high - low), low, high) * delta < 1


def test_a_long_running_sum_stays_on_the_safe_side():
    limits = anytime(np.full(30_000, 0.7))
    with mpmath.workdps(60):
        for n in range(2000, 30_001, 2000):
            assert (
                wealth([0.7], [n], limits[n - 1] - 1e-9) < 20 <= wealth([0.7], [n], limits[n - 1])
            )


def test_later_rows_change_no_earlier_limit_in_any_bit():
    losses = np.random.default_rng(0).random(500)
    limits = anytime(losses)
    for n in 1, 2, 7, 64, 333:
        assert anytime(losses[:n]).tolist() == limits[:n].tolist()


def test_it_broadcasts_and_a_limit_ignores_the_order_of_its_rows():
    losses, deltas = np.array([0, 0.3, 1]), np.array([[0.05], [0.5]])
    counts = np.array([[50, 2, 0], [0, 0, 4], [30, 9, 1]])
    alone = [[anytime(np.repeat(losses, c)[::-1], d)[-1] for c in counts] for d in deltas[:, 0]]
    limits = anytime(losses, deltas, counts=counts)
    assert limits[..., -1] == pytest.approx(np.array(alone), 1e-11)
    assert limits[:, 1].tolist() == [[1, 1, 1]] * 2  # no rows yet, and then only errors


@pytest.mark.parametrize("n", [100, 1000, 10**5, 10**7])
def test_its_slack_is_about_twice_clopper_pearsons_and_less_than_a_union_bounds(n):
    errors = np.rint(n * np.array([0, 0.01, 0.1, 0.5, 0.9]))
    limits = anytime([1, 0], counts=np.c_[errors, n - errors])[:, -1]
    assert (limits - errors / n < 2.1 * (bounds.clopper_pearson(errors, n) - errors / n)).all()
    assert (limits < bounds.clopper_pearson(errors, n, 0.05 / n / (n + 1))).all()


def test_the_audit_sees_a_bound_that_spends_half_as_much_again(monkeypatch):
    def generous(losses, delta, **options):
        return anytime(losses, 1.5 * delta, **options)

    monkeypatch.setattr(bounds, "anytime", generous, raising=False)
    assert "fails" in {found.verdict for found in exactly(watched, n=100) if not found.flaw}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"losses": [0.5, 1.5]}, r"losses must be in \[0, 1\]"),
        ({"losses": [0.5, np.nan]}, "losses must be in"),
        ({"loss_range": (0.4, 2)}, r"losses must be in \[0.4, 2\]"),
        ({"loss_range": (1, 0)}, "loss_range"),
        ({"losses": []}, "losses must hold"),
        ({"losses": 0.5}, "losses must hold"),
        ({"counts": [1, 2, 3]}, "counts must hold"),
        ({"counts": [0.5, 0.5]}, "whole number"),
        ({"delta": 0}, "delta"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        anytime(**{"losses": [0.2, 0.5]} | arguments)
