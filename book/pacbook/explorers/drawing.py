"""Panels drawn by matplotlib: the picture under a kernel, in print and without JavaScript."""

import io
from collections.abc import Sequence
from itertools import chain
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from PIL import Image

from pacbook.explorers import marks as m
from pacbook.explorers import ticks
from pacbook.figures.palette import COLOURS, DASHES

_MARKERS = {"circle": "o", "ring": "o", "square": "s", "diamond": "D", "triangle": "^", "x": "x"}
_POINTS_PER_PIXEL = 0.72
_SPARE_DIGITS = 2  # by which the numbers of a moving axis may grow


def draw(panels: Sequence[m.Panel], outputs: m.Outputs) -> Figure:
    """Draw the panels two abreast, each with its legend beneath it."""
    return _lay_out(panels, outputs)[0]


def still(panels: Sequence[m.Panel], outputs: m.Outputs, dpi: int) -> bytes:
    """The panels as a PNG file. They are drawn once, where `savefig` would draw them twice."""
    figure: Any = draw(panels, outputs)
    figure.set(dpi=dpi, facecolor="white")
    figure.canvas.print_png(file := io.BytesIO(), metadata={"Software": None})
    return file.getvalue()


class Canvas:
    """Panels that are drawn again and again. Only their marks are, while their axes stand still."""

    def __init__(self, panels: Sequence[m.Panel], outputs: m.Outputs) -> None:
        self.panels = panels
        self._build(outputs)

    def picture(self, outputs: m.Outputs) -> bytes:
        """A PNG file of the panels at these outputs."""
        for index, (panel, axes) in enumerate(zip(self.panels, self.axes, strict=True)):
            if _scales(panel, outputs) != self.scales[index]:
                self._build(outputs)  # a colour bar has changed
                return self.picture(outputs)
            if _limits(panel, outputs) != self.limits[index]:
                axes.set(**_limits(panel, outputs))
                self._draw_frame(index, outputs)
                if _digits(axes) > self.digits[index] + _SPARE_DIGITS:
                    self._build(outputs)  # longer numbers have run into the label
                    return self.picture(outputs)
        for frame in self.frames:
            self.agg.restore_region(frame)
        for panel, axes in zip(self.panels, self.axes, strict=True):
            for mark in panel.marks:
                artist = _mark(axes, panel, mark, outputs)
                axes.draw_artist(artist)
                artist.remove()
        image = Image.fromarray(np.asarray(self.agg.buffer_rgba())).convert("RGB")
        image.save(file := io.BytesIO(), "PNG", compress_level=1)
        return file.getvalue()

    def _build(self, outputs: m.Outputs) -> None:
        figure, self.axes, artists = _lay_out(self.panels, outputs)
        figure.set(dpi=100, facecolor="white")
        self.agg = cast(Any, figure.canvas)
        for artist in artists:
            artist.set_visible(False)
        self.moving = [_moving(p, axes) for p, axes in zip(self.panels, self.axes, strict=True)]
        for axes, moving in zip(self.axes, self.moving, strict=True):
            axes.yaxis.labelpad += 5.5 * _SPARE_DIGITS * (axes.yaxis in moving)
        engine: Any = figure.get_layout_engine()
        engine.execute(figure)
        figure.set_layout_engine("none")
        for axis in (artist for artist in chain(*self.moving) if isinstance(artist, XAxis | YAxis)):
            axis.axes.apply_aspect()
            axis.get_tightbbox()  # places its label, which then stays: measuring text is slow
            axis.set_label_coords(*axis.label.get_position(), axis.label.get_transform())
        self.digits = [_digits(axes) for axes in self.axes]
        for artist in chain(*self.moving):
            artist.set_visible(False)
        self.agg.draw()
        self.steady = [self.agg.copy_from_bbox(axes.figure.bbox) for axes in self.axes]
        self.scales = [_scales(panel, outputs) for panel in self.panels]
        self.frames: list[Any] = [None] * len(self.axes)
        self.limits: list[Any] = [None] * len(self.axes)
        for index in range(len(self.axes)):
            self._draw_frame(index, outputs)

    def _draw_frame(self, index: int, outputs: m.Outputs) -> None:
        axes = self.axes[index]
        self.agg.restore_region(self.steady[index])
        for artist in self.moving[index]:
            artist.set_visible(True)
            axes.draw_artist(artist)
        self.frames[index] = self.agg.copy_from_bbox(axes.figure.bbox)
        self.limits[index] = _limits(self.panels[index], outputs)


def _digits(axes: Axes) -> int:
    """The length of the longest number up the side."""
    low, high = sorted(axes.get_ylim())
    labels = zip(axes.get_yticks(), axes.get_yticklabels(), strict=True)
    return max((len(label.get_text()) for at, label in labels if low <= at <= high), default=0)


def _moving(panel: m.Panel, axes: Axes) -> list[Any]:
    """The axes whose ends are outputs, and the two lines that lie over their grids."""
    moving = [
        drawn
        for axis, drawn in [(panel.x, axes.xaxis), (panel.y, axes.yaxis)]
        if isinstance(axis.low, str) or isinstance(axis.high, str)
    ]
    return [] if panel.bare else [*moving, axes.spines["left"], axes.spines["bottom"]]


def _limits(panel: m.Panel, outputs: m.Outputs) -> dict[str, Any]:
    return {"xlim": panel.x.limits(outputs), "ylim": panel.y.limits(outputs)}


def _scales(panel: m.Panel, outputs: m.Outputs) -> list[tuple[float, float]]:
    return [mark.scale.limits(outputs) for mark in panel.marks if isinstance(mark, m.HeatMap)]


def _lay_out(panels: Sequence[m.Panel], outputs: m.Outputs) -> tuple[Figure, list[Any], list[Any]]:
    """The figure, the axes of each panel, and the artists of all the marks."""
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    abreast = 3 if columns == 1 else 1 if max(_longest_label(p) for p in panels) > 19 else 2
    legend_rows = max(-(-len(panel.legend) // abreast) for panel in panels)
    height = max(panel.height for panel in panels) / 100 + 0.2 + 0.2 * legend_rows
    figure = Figure(figsize=(6.8 if columns == 1 else 8, rows * height), layout="constrained")
    FigureCanvasAgg(figure)  # first: in matplotlib 3.8 a subfigure keeps the canvas that it found
    cells = figure.subfigures(rows, columns, squeeze=False)
    every_axes, every_artist = list[Any](), list[Any]()
    for panel, cell in zip(panels, cells.flat, strict=False):
        every_axes.append(axes := cell.add_subplot())
        _frame(axes, panel, outputs)
        artists = {id(mark): _mark(axes, panel, mark, outputs) for mark in panel.marks}
        every_artist += artists.values()
        for mark in panel.marks:
            if isinstance(mark, m.HeatMap):
                cell.colorbar(artists[id(mark)], ax=axes, label=mark.scale.label)
        if panel.legend:
            cell.legend(
                [artists[id(mark)] for mark in panel.legend],
                [mark.look.label for mark in panel.legend],
                loc="outside lower center",
                ncols=min(abreast, 2 if _longest_label(panel) > 26 else 3),
                frameon=False,
                fontsize=9,
            )
    named = [
        drawn
        for panel, axes in zip(panels, every_axes, strict=True)
        for axis, drawn in [(panel.x, axes.xaxis), (panel.y, axes.yaxis)]
        if axis.names
    ]
    if named:
        cast(Any, figure.get_layout_engine()).execute(figure)  # which gives the axes their lengths
    for drawn in named:
        ticks.fit_names(drawn)
    return figure, every_axes, every_artist


def _longest_label(panel: m.Panel) -> int:
    return max((len(mark.look.label) for mark in panel.legend), default=0)


def _frame(axes: Axes, panel: m.Panel, outputs: m.Outputs) -> None:
    for name, axis, drawn in [("x", panel.x, axes.xaxis), ("y", panel.y, axes.yaxis)]:
        axes.set(**{f"{name}scale": "log" if axis.log else "linear", f"{name}label": axis.label})
        if axis.ticks is not None:
            drawn.set_ticks(list(axis.ticks), list(axis.ticks.values()))
            drawn.set_minor_locator(NullLocator())
        if not axis.names:
            ticks.thin_numbers(drawn)
        axes.set(**{f"{name}lim": axis.limits(outputs)})
    axes.set_title(panel.title, fontsize=10)
    axes.tick_params(which="both", labelsize=ticks.SIZE)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_in_layout(False)  # the labels reach further, and a spine is slow to measure
    axes.grid(color="#e4e6ea")
    axes.set_axisbelow(True)
    if panel.aspect:
        axes.set_box_aspect(1 / panel.aspect)
    if panel.bare:
        axes.set_axis_off()


def _mark(axes: Axes, panel: m.Panel, mark: m.Mark, outputs: m.Outputs) -> Any:
    """Draw one mark, and return the artist that stands for it in the legend."""
    data = mark.columns(outputs)
    paint: dict[str, Any] = {"color": COLOURS[mark.look.colour][0], "alpha": mark.alpha}
    paint["zorder"] = 2  # marks lie in the order of their declaration, as on the site

    def line(x: Any, y: Any, width: float, **extra: Any) -> Any:
        stroke: dict[str, Any] = {"lw": width * _POINTS_PER_PIXEL, "dashes": DASHES[mark.look.dash]}
        return axes.plot(x, y, solid_capstyle="butt", **(paint | stroke | extra))[0]

    def pieces(start: Any, end: Any) -> Any:
        return np.column_stack(np.broadcast_arrays(start, end, np.nan)).ravel()

    match mark:
        case m.Curve():
            steps = "steps-post" if mark.steps else "default"
            return line(data["x"], data["y"], mark.width, drawstyle=steps)
        case m.Segments():
            return line(pieces(data["x0"], data["x1"]), pieces(data["y0"], data["y1"]), mark.width)
        case m.VLine():
            low, high = (np.full_like(data["x"], end) for end in axes.get_ylim())
            return line(pieces(data["x"], data["x"]), pieces(low, high), mark.width)
        case m.HLine():
            low, high = (np.full_like(data["y"], end) for end in axes.get_xlim())
            return line(pieces(low, high), pieces(data["y"], data["y"]), mark.width)
        case m.Band():
            return axes.fill_between(data["x"], data["low"], data["high"], lw=0, **paint)
        case m.Area():
            return axes.fill(data["x"], data["y"], lw=0, **paint)[0]
        case m.Points():
            face = "none" if mark.marker == "ring" else paint["color"]
            paint |= {"ms": mark.size * _POINTS_PER_PIXEL, "mfc": face, "mew": 1.2}
            return axes.plot(data["x"], data["y"], _MARKERS[mark.marker], **paint)[0]
        case m.Bars():
            xs = np.column_stack([data[side] for side in ("left", "right", "right", "left")])
            ys = np.column_stack([data[side] for side in ("bottom", "bottom", "top", "top")])
            bars = PolyCollection(list(np.stack([xs, ys], axis=-1)), lw=0, **paint)
            return axes.add_collection(bars, autolim=False)
        case m.Text():
            place = data["x"].item(), data["y"].item()
            return axes.text(*place, mark.text, ha=mark.align, va="center", size=9, **paint)
        case m.HeatMap():
            x, y = mark.edges(panel)
            norm = (LogNorm if mark.scale.log else Normalize)(*mark.scale.limits(outputs))
            values = data["value"].reshape(len(y) - 1, len(x) - 1)
            return axes.pcolormesh(x, y, values, cmap=mark.colours, norm=norm, zorder=2)
    raise ValueError(f"mark must be one of the kinds in pacbook.explorers; got {mark!r}")
