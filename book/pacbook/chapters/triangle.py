"""Chapter 12: the kl ball on the simplex."""

from typing import Any

import numpy as np

from pacbook.explorers import (
    Area,
    Axis,
    Curve,
    Explorer,
    HLine,
    Panel,
    Points,
    Readout,
    Slider,
    delta_slider,
    kl_slider,
    n_slider,
)
from pacbook.explorers.marks import Mark
from pacnb import bounds, excess, kl_inv_lower, kl_inv_upper
from pacnb.simplex import kl_inv_linear_with_gradients
from pacnb.typing import Array

_SHARES = (0, 0.02, 0.05, 0.1, 0.2, 0.4)


def _share_sliders(plus: float, minus: float) -> list[Slider]:
    return [
        Slider("u_plus", "share worse, Ê₊", _SHARES, plus),
        Slider("u_minus", "share better, Ê₋", _SHARES, minus),
    ]


def _outline(u_plus: Array, u_minus: Array, budget: Array) -> tuple[Array, Array]:
    """The ball's boundary: its farthest point in each direction, spread to suit its proportions."""
    angle = np.linspace(0, 2 * np.pi, 49) + 1e-3
    wide, high = (kl_inv_upper(u, budget) - kl_inv_lower(u, budget) for u in (u_plus, u_minus))
    u = np.stack(np.broadcast_arrays(u_plus, u_minus, 1 - u_plus - u_minus), axis=-1)
    values = np.stack(np.broadcast_arrays(np.cos(angle) / wide, np.sin(angle) / high, 0), axis=-1)
    farthest = kl_inv_linear_with_gradients(u, values, budget).maximiser
    return farthest[..., 0], farthest[..., 1]


def kl_ball() -> Explorer:
    def compute(
        n: Array, kl_div: Array, delta: Array, u_plus: Array, u_minus: Array
    ) -> dict[str, Any]:
        budget = np.asarray(excess.vector_kl_budget(kl_div, n, delta))
        best = excess.phi_with_gradients(u_plus, u_minus, budget)
        ball_x, ball_y = _outline(u_plus, u_minus, budget)
        own_budget = bounds.maurer_budget(kl_div, n, delta / 2)
        left, bottom = kl_inv_lower(u_plus, own_budget), kl_inv_lower(u_minus, own_budget)
        right, top = kl_inv_upper(u_plus, own_budget), kl_inv_upper(u_minus, own_budget)
        # The close-up is a square that holds the box of the larger budget, and so the ball too.
        low, high = (
            [inverse(u, np.maximum(budget, own_budget)) for u in (u_plus, u_minus)]
            for inverse in (kl_inv_lower, kl_inv_upper)
        )
        reach = 0.6 * np.maximum(high[0] - low[0], high[1] - low[1])
        x_low, y_low = ((a + b) / 2 - reach for a, b in zip(low, high, strict=True))
        x_high, y_high = x_low + 2 * reach, y_low + 2 * reach

        def diagonal(level: Any) -> Array:
            """The r₊ at which the line r₊ − r₋ = level enters and leaves the close-up."""
            ends = np.maximum(x_low, y_low + level), np.minimum(x_high, y_high + level)
            return np.where([1, 0], *ends)

        phi, split = best.value, right - bottom
        across = np.where([1, 0], np.maximum(phi, 0), (1 + phi) / 2)  # the same, for the triangle
        return {
            "u_plus": u_plus,
            "u_minus": u_minus,
            "ball_x": ball_x,
            "ball_y": ball_y,
            "box_x": np.where([1, 0, 0, 1, 1], left, right),
            "box_y": np.where([1, 1, 0, 0, 1], bottom, top),
            "corner_x": right,
            "corner_y": bottom,
            "touch_x": best.r_plus,
            "touch_y": best.r_minus,
            "across_x": across,
            "across_y": across - phi,
            "line_x": diagonal(phi),
            "line_y": diagonal(phi) - phi,
            "corner_line_x": diagonal(split),
            "corner_line_y": diagonal(split) - split,
            "x_low": x_low,
            "x_high": x_high,
            "y_low": y_low,
            "y_high": y_high,
            "budget": budget,
            "estimate": u_plus - u_minus,
            "phi": phi,
            "split": split,
        }

    def shapes(ball: str, seen: str) -> list[Mark]:
        return [
            Area("ball_x", "ball_y", style="phi", label=ball),
            Curve("ball_x", "ball_y", style="phi", label="", width=1.5),
            Points("u_plus", "u_minus", label=seen, size=6),
        ]

    triangle = [
        Area([0, 1, 0], [0, 0, 1], style="grey", alpha=0.15),
        Curve([0, 1, 0, 0], [0, 0, 1, 0], style="grey", width=1),
    ]
    whole = [
        *triangle,
        Curve("box_x", "box_y", style="split_kl", label="", width=1.5),
        Curve("across_x", "across_y", style="phi", label="", width=1.5),
        *shapes("kl ball", "observed"),
    ]
    close = [
        *triangle,
        Curve("box_x", "box_y", style="split_kl", label="split-kl's box", width=1.5),
        Curve("corner_line_x", "corner_line_y", style="split_kl", label="", dash="dashed"),
        Curve("line_x", "line_y", style="phi", label="r₊ − r₋ = φ"),
        *shapes("", ""),
        Points("touch_x", "touch_y", style="phi", label=""),
        Points("corner_x", "corner_y", style="split_kl", label="", marker="square"),
    ]
    x_label, y_label = "r₊ = P(worse)", "r₋ = P(better)"
    return Explorer(
        name="kl_ball",
        title="The kl ball on the triangle",
        caption="Each point of the triangle is a distribution. The ball holds those that the "
        "sample does not rule out. The excess risk is constant along each diagonal and grows "
        "towards the lower right, so φ is the last diagonal that touches the ball. Split-kl goes "
        "on to the corner of its box.",
        alt="An egg-shaped region inside a triangle, with a rectangle around it. One diagonal "
        "line touches the egg, and a parallel one further out passes through the rectangle's "
        "lower right corner.",
        sliders=[
            n_slider((30, 100, 300, 1000, 10_000), start=100),
            kl_slider((0, 2, 10, 50), start=2),
            delta_slider((0.001, 0.05, 0.5)),
            *_share_sliders(0.2, 0.1),
        ],
        compute=compute,
        broadcasts=True,
        panels=[
            Panel(
                Axis(x_label, -0.03, 1.03),
                Axis(y_label, -0.03, 1.03),
                whole,
                "the whole triangle",
                aspect=1,
            ),
            Panel(
                Axis(x_label, "x_low", "x_high"),
                Axis(y_label, "y_low", "y_high"),
                close,
                "close-up",
                aspect=1,
            ),
        ],
        readouts=[
            Readout("budget", "budget b"),
            Readout("estimate", "Ê₊ − Ê₋"),
            Readout("phi", "φ", round="up"),
            Readout("split", "split-kl", round="up"),
        ],
    )


def phi_dual() -> Explorer:
    eta = np.r_[np.geomspace(0.002, 0.1, 25), np.linspace(0.11, 0.99, 60), 0.997, 0.9999]

    def compute(u_plus: Array, u_minus: Array, budget: Array) -> dict[str, Any]:
        best, estimate = excess.phi_with_gradients(u_plus, u_minus, budget), u_plus - u_minus
        slack = best.value - estimate
        return {
            "dual": excess.phi_at_eta(u_plus, u_minus, budget, eta),
            "bernstein": estimate + excess.c_eta(eta) * (u_plus + u_minus) + budget / eta,
            "phi": best.value,
            "eta": best.eta,
            "estimate": estimate,
            "low": estimate - 0.2 * slack,
            "high": estimate + 3 * slack,
        }

    marks = [
        HLine("estimate", style="empirical", label="estimate Ê₊ − Ê₋"),
        HLine("phi", style="phi", label="φ", dash="dashed"),
        Curve(eta, "bernstein", style="unexpected_bernstein"),
        Curve(eta, "dual", style="phi", label="the bound B at η"),
        Points("eta", "phi", style="phi", label=""),
    ]
    return Explorer(
        name="phi_dual",
        title="φ is the bottom of a curve",
        caption="Every η gives an upper bound on φ, and the best η gives φ itself. The formula of "
        "unexpected Bernstein, at the same budget, lies above the curve for every η.",
        alt="Two U-shaped curves, one above the other. The lower one touches a dashed horizontal "
        "line at its lowest point.",
        sliders=[
            *_share_sliders(0.1, 0.05),
            Slider("budget", "budget b", (0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5), 0.05),
        ],
        compute=compute,
        broadcasts=True,
        panels=[Panel(Axis("η", 0, 1.01), Axis("bound on the excess risk", "low", "high"), marks)],
        readouts=[Readout("phi", "φ", round="up"), Readout("eta", "best η", ".3f")],
    )


def phi_and_rivals() -> Explorer:
    sizes = np.rint(np.geomspace(100, 100_000, 25))

    def compute(kl_div: Array, u_plus: Array, u_minus: Array) -> dict[str, Any]:
        given, estimate = (u_plus, u_minus, kl_div, sizes), u_plus - u_minus
        slack = excess.vector_kl(*given) - estimate
        rivals = {
            "same_bernstein": excess.vector_kl(*given, relaxation="bernstein"),
            "same_split": excess.vector_kl(*given, relaxation="split"),
            "same_sqrt": excess.vector_kl(*given, relaxation="sqrt"),
            "own_bernstein": excess.unexpected_bernstein(*given),
            "own_split": excess.split_kl(*given),
        }
        return {name: (value - estimate) / slack for name, value in rivals.items()}

    x, y = Axis("sample size n", 100, 100_000, log=True), "slack / slack of φ"
    level = HLine(1, style="phi", width=2.5)
    same = [
        level,
        Curve(sizes, "same_bernstein", style="unexpected_bernstein", label="Bernstein form"),
        Curve(sizes, "same_split", style="split_kl", label="box"),
        Curve(sizes, "same_sqrt", style="fast_rate", label="square root"),
    ]
    own = [
        level,
        Curve(sizes, "own_bernstein", style="unexpected_bernstein"),
        Curve(sizes, "own_split", style="split_kl"),
    ]
    return Explorer(
        name="phi_and_rivals",
        title="φ, its relaxations and its rivals",
        caption="A slack is a bound minus Ê₊ − Ê₋, at δ = 0.05. The relaxations share φ's budget "
        "and can never go below 1. The bounds of Chapter 11 pay their own, smaller logarithmic "
        "terms, and can.",
        alt="Two plots of ratios against the sample size. In the first all curves lie above 1. In "
        "the second the curve of unexpected Bernstein dips below 1.",
        sliders=[kl_slider((0, 2, 5, 20, 50, 100), start=5), *_share_sliders(0.05, 0.05)],
        compute=compute,
        broadcasts=True,
        panels=[
            Panel(x, Axis(y, 0.9, 3.2), same, "at the same budget"),
            Panel(x, Axis(y, 0.5, 2.4), own, "at their own budgets"),
        ],
    )
