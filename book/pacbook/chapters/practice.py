"""Chapter 17: how many rows to set aside, and which route to take."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from scipy.stats import binom

from pacbook.explorers import Axis, Curve, Explorer, Panel, Points, Readout, Slider, n_slider
from pacnb import bounds
from pacnb.typing import Array

#: The label and the style of each route.
ROUTES = {
    "holdout": ("hold-out, forest", "clopper_pearson"),
    "holdout_linear": ("hold-out, linear", "orange"),
    "oob": ("out-of-bag, forest", "tnd"),
    "gaussian": ("PAC-Bayes, linear", "green"),
}
_SHARES = np.arange(2, 91, 2) / 100


def measured_routes() -> dict[tuple[str, int, str], dict[str, Array]]:
    """The certificates ("value") and test errors that ``benchmarks/routes.py`` measured.

    The keys are the data set, the number of rows and the route.
    """
    stored = json.loads(files(__package__).joinpath("routes.json").read_text("utf-8"))
    if stored["format_version"] != 1:
        raise ValueError(f"format_version must be 1; got {stored['format_version']!r}")
    return {
        (run["dataset"], run["n"], run["route"]): {
            quantity: np.array(run[quantity]) for quantity in ("value", "test_error")
        }
        for run in stored["runs"]
    }


@cache
def _by_share(n: int, floor: float, slowness: int) -> tuple[Array, Array]:
    """For each share of the rows that is set aside, the true risk and the average certificate."""
    luck = (np.arange(40)[:, None] + 0.5) / 40  # evenly spaced quantiles of the number of errors
    scored = np.rint(_SHARES * n)
    risk = floor + (0.5 - floor) / (1 + (n - scored) / slowness)
    return risk, np.mean(bounds.clopper_pearson(binom.ppf(luck, scored, risk), scored), axis=0)


def holdout_share() -> Explorer:
    usual = _SHARES.tolist().index(0.3)

    def compute(n: int, floor: float, slowness: int) -> dict[str, Any]:
        risk, promise = _by_share(n, floor, slowness)
        best = np.argmin(promise)
        return {
            "risk": risk,
            "promise": promise,
            "best_share": _SHARES[best],
            "best": promise[best],
            "usual": promise[usual],
            "top": min(1, 2.2 * promise[best]),
        }

    marks = [
        Curve(_SHARES, "risk", style="truth"),
        Curve(_SHARES, "promise", style="clopper_pearson", label="average certificate"),
        Points("best_share", "best", style="clopper_pearson", label=""),
        Points(0.3, "usual", style="vermilion", marker="ring", size=12, label="30% set aside"),
    ]
    return Explorer(
        name="holdout_share",
        title="How many rows to set aside",
        caption="Rows that are set aside shrink the slack, the gap between the curves. They are "
        "lost to training, so they raise the risk. The dot marks the best share. The learning "
        "curve is made up, and δ is 0.05.",
        alt="The true risk rises slowly with the share of the rows set aside. Above it, the "
        "certificate forms a wide, flat-bottomed bowl.",
        sliders=[
            n_slider((100, 300, 1000, 3000, 10_000, 30_000)),
            Slider("floor", "risk with endless data", (0, 0.02, 0.05, 0.1, 0.2), 0.05),
            Slider("slowness", "rows to get halfway", (3, 10, 30, 100, 300), 30),
        ],
        compute=compute,
        panels=[Panel(Axis("share of the rows set aside", 0, 0.92), Axis("risk", 0, "top"), marks)],
        readouts=[
            Readout("best_share", "best share", ".0%"),
            Readout("best", "certificate there"),
            Readout("usual", "certificate at 30%"),
        ],
    )


def routes_compared() -> Explorer:
    runs = measured_routes()
    sizes = sorted({n for _, n, _ in runs})
    absent = {"value": np.nan, "test_error": np.nan}

    def compute(dataset: str) -> dict[str, Any]:
        means = {
            f"{route}_{quantity}": np.array(
                [np.mean(runs.get((dataset, n, route), absent)[quantity]) for n in sizes]
            )
            for route in ROUTES
            for quantity in absent
        }
        last = np.flatnonzero(np.isfinite(means["holdout_value"]))[-1]
        at_last = {route: means[f"{route}_value"][last] for route in ROUTES}
        return means | at_last | {"largest": sizes[last]}

    def panel(quantity: str, title: str) -> Panel:
        marks: list[Any] = []
        for route, (label, style) in ROUTES.items():
            marks.append(Curve(sizes, f"{route}_{quantity}", style=style, label=label))
            marks.append(Points(sizes, f"{route}_{quantity}", style=style, label="", size=6))
        across = {n: f"{n:,}" for n in sizes}
        up = {value: f"{value:g}" for value in (0.01, 0.03, 0.1, 0.3, 1)}
        return Panel(
            Axis("rows in the table", 85, 6200, log=True, ticks=across),
            Axis("error rate", 0.008, 1.15, log=True, ticks=up),
            marks,
            title=title,
        )

    return Explorer(
        name="routes_compared",
        title="Four routes on six data sets",
        caption="Each point is the mean over five random tables, at δ = 0.05. The error is that "
        "of the very model that was certified, on rows outside the table. Both axes are "
        "logarithmic. The PAC-Bayes route was run on two classes only, and Pendigits has ten.",
        alt="Two panels of falling curves. The out-of-bag certificate lies far above the others, "
        "and the hold-out certificates are lowest. The errors on new rows lie closer together.",
        sliders=[Slider("dataset", "data set", dict.fromkeys(k[0] for k in runs), "spambase")],
        compute=compute,
        panels=[panel("value", "Certificate"), panel("test_error", "Error on new rows")],
        readouts=[
            Readout("largest", "certificates at this many rows", ","),
            *(Readout(route, label, ".3f", "up") for route, (label, _) in ROUTES.items()),
        ],
    )
