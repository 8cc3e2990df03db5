"""Chapter 18: classes, bounded losses, comparisons and plans."""

from functools import cache
from typing import Any

import numpy as np
from scipy.special import logsumexp, xlog1py
from scipy.stats import binom

from pacbook.explorers import (
    Axis,
    Band,
    Curve,
    Explorer,
    HLine,
    Panel,
    Points,
    Readout,
    Slider,
    VLine,
    delta_slider,
    n_slider,
)
from pacnb import bounds
from pacnb.certification import rows_needed
from pacnb.typing import Array

_SPREADS = (0, 0.1, 0.2, 0.3, 0.5, 0.75, 1)


def _two_losses(spread: float, n: Any) -> tuple[Array, Array]:
    """Two losses with mean 0.3, and how many of `n` rows get each: equal at spread 0, and 0 and 1
    at spread 1."""
    high = np.rint(0.3 * np.asarray(n))
    return np.array([0.3 * (1 - spread), 0.3 + 0.7 * spread]), np.stack([n - high, high], axis=-1)


def rare_class() -> Explorer:
    shares = np.geomspace(0.002, 0.5, 120)

    def compute(n: int, missed: float, share: float) -> dict[str, Any]:
        def promises(share: Any) -> tuple[Array, Array]:
            rare = np.maximum(np.rint(share * n), 1)
            misses = np.rint(missed * rare)
            errors = misses + np.rint(0.01 * (n - rare))
            return bounds.clopper_pearson(errors, n), bounds.clopper_pearson(misses, rare)

        (overall, on_class), (overall_here, class_here) = promises(shares), promises(share)
        curves = {"overall": overall, "on_class": on_class, "missed": missed, "share": share}
        here = {"overall_here": overall_here, "class_here": class_here}
        return curves | here | {"rows": max(round(share * n), 1)}

    marks = [
        Curve(shares, "on_class", style="vermilion", label="certificate for the rare class"),
        Curve(shares, "overall", style="clopper_pearson", label="certificate for the error rate"),
        HLine("missed", style="truth", label="share of the rare class missed"),
        Points("share", "class_here", style="vermilion", label=""),
        Points("share", "overall_here", style="clopper_pearson", label=""),
    ]
    return Explorer(
        name="rare_class",
        title="Two certificates for one classifier",
        caption="The classifier errs on 1% of the common class. Both curves are Clopper-Pearson "
        "bounds at δ = 0.05, for a test set with the expected counts, rounded to whole rows.",
        alt="As the rare class gets rarer, the certificate for the error rate falls towards 0.01, "
        "while the certificate for the rare class rises towards 1.",
        sliders=[
            n_slider((1000, 3000, 10_000, 30_000, 100_000), start=3000),
            Slider("missed", "rare class: share missed", (0, 0.1, 0.3, 0.6, 0.9, 1), 0.6),
            Slider(
                "share", "rare class: share of the rows", (0.002, 0.005, 0.02, 0.05, 0.2, 0.5), 0.02
            ),
        ],
        compute=compute,
        panels=[
            Panel(
                Axis("the rare class's share of the rows", 0.0018, 0.55, log=True),
                Axis("certificate", 0, 1.03),
                marks,
            )
        ],
        readouts=[
            Readout("rows", "rare rows", ",d"),
            Readout("overall_here", "error rate at most", round="up"),
            Readout("class_here", "share missed at most", round="up"),
        ],
    )


def betting_wealth() -> Explorer:
    @cache
    def limits(n: int, spread: float, delta: float) -> dict[str, Any]:
        losses, counts = _two_losses(spread, n)
        return {
            "betting": bounds.betting(losses, delta, counts=counts),
            "by_kl": bounds.chernoff(losses @ counts / n, n, delta),
        }

    def compute(n: int, spread: float, bet: float, delta: float) -> dict[str, Any]:
        losses, counts = _two_losses(spread, n)
        mean, bets = losses @ counts / n, bounds.betting_grid(n)
        reach = min(1.6 * (bounds.chernoff(mean, n, min(delta, 1e-4)) - mean), 0.65)
        risks = mean + reach * np.linspace(-0.15, 1, 200)
        gains = (risks[:, None] - losses) / (1 - risks[:, None])  # for each unit staked

        def log_wealth(bet: float) -> Array:
            return np.maximum(xlog1py(counts, np.maximum(bet * gains, -1)).sum(axis=1), -1000)

        return {
            "risks": risks,
            "one": log_wealth(bet),
            "average": logsumexp([log_wealth(each) for each in bets], axis=0, b=1 / len(bets)),
            "goal": -np.log(delta),
            **limits(n, spread, delta),
            "left": risks[0],
            "right": risks[-1],
        }

    marks = [
        Curve("risks", "one", style="orange", label="wealth from this one bet"),
        Curve("risks", "average", style="betting", label="average over the grid of bets"),
        HLine("goal", style="grey", dash="dotted", label="ln(1/δ)"),
        VLine("by_kl", style="chernoff", dash="dashed", label="kl bound"),
        Points("betting", "goal", style="betting", label="betting bound"),
    ]
    return Explorer(
        name="betting_wealth",
        title="A gambler's wealth, for every candidate risk",
        caption="The losses take two values, and their mean is 0.3. At spread 0 they are all "
        "equal, and at spread 1 they are 0 or 1. A risk is ruled out where the green curve is "
        "above the dotted line. If no orange curve is in sight, that bet has lost heavily.",
        alt="Two curves of log wealth rise with the candidate risk. The green one crosses a dotted "
        "line at the betting bound, to the left of a vertical line at the kl bound.",
        sliders=[
            n_slider((30, 100, 300, 1000, 10_000), start=300),
            Slider("spread", "spread of the losses", _SPREADS, 0.3),
            Slider("bet", "bet λ", (0.03, 0.06, 0.125, 0.25, 0.5, 0.7, 1), 0.25),
            delta_slider((0.0001, 0.01, 0.05, 0.5)),
        ],
        compute=compute,
        panels=[
            Panel(Axis("candidate risk p", "left", "right"), Axis("ln wealth", -10, 15), marks)
        ],
        readouts=[
            Readout("betting", "betting bound", round="up"),
            Readout("by_kl", "kl bound", round="up"),
        ],
    )


def betting_margins() -> Explorer:
    sizes = np.array([30, 60, 100, 200, 400, 1000, 3000, 10_000, 30_000, 100_000])
    grid_sizes = np.array([len(bounds.betting_grid(n)) for n in sizes])

    def compute(spread: float, delta: float) -> dict[str, Any]:
        losses, counts = _two_losses(spread, sizes)
        betting = np.array([bounds.betting(losses, delta, counts=some) for some in counts])
        variance = 0.21 * spread**2
        rough = np.sqrt(2 * variance * np.log(grid_sizes / delta) / sizes)
        return {
            "betting": betting - 0.3,
            "rough": np.where(rough > 0, rough, np.nan),
            "chernoff": bounds.chernoff(0.3, sizes, delta) - 0.3,
            "deviation": np.sqrt(variance),
        }

    marks = [
        Curve(sizes, "chernoff", style="chernoff"),
        Curve(sizes, "betting", style="betting"),
        Curve(sizes, "rough", style="grey", dash="dashed", label="the approximation √(2vb)"),
    ]
    return Explorer(
        name="betting_margins",
        title="Slack for a loss that is not 0-1",
        caption="How far each bound lies above the empirical risk of 0.3, for the same two-valued "
        "losses. The kl bound sees only their mean.",
        alt="Three falling lines on logarithmic axes. For steady losses the betting line is well "
        "below the kl line, and joins the dashed approximation as the sample grows.",
        sliders=[
            Slider("spread", "spread of the losses", _SPREADS, 0.2),
            delta_slider((0.0001, 0.01, 0.05)),
        ],
        compute=compute,
        panels=[
            Panel(Axis("sample size n", 30, 1e5, log=True), Axis("slack", 2e-5, 1, log=True), marks)
        ],
        readouts=[Readout("deviation", "standard deviation of the losses", ".3f")],
    )


def paired_interval() -> Explorer:
    def compute(n: int, gap: float, delta: float) -> dict[str, Any]:
        first, extra = round(0.1 * n), round(gap * n)  # errors of the first; the second's surplus
        alone = np.unique(np.linspace(0, first, 21).round())  # rows where only the first errs
        counts = np.column_stack([alone + extra, n - 2 * alone - extra, alone])
        upper = 2 * bounds.betting([0, 0.5, 1], delta / 2, counts=counts) - 1
        lower = 1 - 2 * bounds.betting([1, 0.5, 0], delta / 2, counts=counts)
        errors = [first, first + extra]
        high = bounds.clopper_pearson(errors, n, delta / 4)
        low = bounds.clopper_pearson_lower(errors, n, delta / 4)
        paired = {"shared": 1 - alone / first, "lower": lower, "upper": upper}
        apart = {"apart_lower": low[0] - high[1], "apart_upper": high[0] - low[1]}
        view = {"bottom": 1.25 * lower.min(), "top": upper.max() - 0.25 * lower.min()}
        return paired | apart | view | {"best": upper[0], "worst": upper[-1]}

    marks = [
        Band("shared", "apart_lower", "apart_upper", style="grey", label="two separate intervals"),
        Band("shared", "lower", "upper", style="betting", label="paired interval", alpha=0.5),
        HLine(0, style="ink", dash="dashed", label="no difference"),
    ]
    return Explorer(
        name="paired_interval",
        title="The same two error rates, paired and unpaired",
        caption="The first model errs on 10% of the rows, and the second on more. The grey "
        "interval for the difference comes from four Clopper-Pearson limits, at δ/4 each.",
        alt="A wide grey band that contains zero, and a green band that narrows and "
        "leaves zero as the two models share more of their errors.",
        sliders=[
            n_slider((300, 1000, 3000, 10_000), start=1000),
            Slider("gap", "second model's extra error", (0, 0.01, 0.02, 0.04), 0.02),
            delta_slider((0.001, 0.01, 0.05, 0.2)),
        ],
        compute=compute,
        panels=[
            Panel(
                Axis("share of the first's errors that the second makes too", 0, 1),
                Axis("first risk − second risk", "bottom", "top"),
                marks,
            )
        ],
        readouts=[
            Readout("worst", "upper end, no errors shared", round="up"),
            Readout("best", "all shared", round="up"),
            Readout("apart_upper", "unpaired", round="up"),
        ],
    )


def power_saw() -> Explorer:
    def compute(error: float, goal: float, power: float) -> dict[str, Any]:
        needed = rows_needed(error, goal, power=power)
        sizes = np.linspace(1, 1.5 * needed, 1500).round()
        most_errors = binom.ppf(0.05, sizes, goal) - 1  # that still certify the goal
        chance = binom.cdf(most_errors, sizes, error)
        return {
            "sizes": sizes,
            "chance": chance,
            "power": power,
            "needed": needed,
            "end": sizes[-1],
        }

    marks = [
        Curve("sizes", "chance", style="clopper_pearson", label="power", width=1.5),
        HLine("power", style="grey", dash="dotted", label="power wanted"),
        VLine("needed", style="vermilion", label="rows needed"),
    ]
    return Explorer(
        name="power_saw",
        title="The chance of certifying a goal",
        caption="The probability that Clopper-Pearson, at δ = 0.05, comes out at or below the "
        "goal. From the vertical line on, it never again drops under the dotted one.",
        alt="A saw-toothed curve that rises from 0 towards 1 with the size of the test set, and "
        "crosses a dotted horizontal line several times before it stays above.",
        sliders=[
            Slider("error", "true error rate", (0, 0.01, 0.02, 0.03, 0.04), 0.03),
            Slider("goal", "goal", (0.05, 0.06, 0.08, 0.1), 0.05),
            Slider("power", "power wanted", (0.5, 0.8, 0.9, 0.99), 0.9),
        ],
        compute=compute,
        panels=[Panel(Axis("test rows n", 0, "end"), Axis("probability", 0, 1.02), marks)],
        readouts=[Readout("needed", "rows needed", ",d")],
    )
