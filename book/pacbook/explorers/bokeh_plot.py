"""A panel as an empty Bokeh plot, which the browser fills from the lattice.

The plot is written in Bokeh's JSON without Bokeh's Python, so that a lab which is run on the page
need not fetch that and the ten packages on which it depends.
"""

from itertools import count
from typing import Any

import numpy as np

from pacbook.explorers import marks as m
from pacbook.figures.palette import COLOURS, DASHES

Model = dict[str, Any]
_IDS = count()
# 0, 0.005 and 20,000 are written out; the very small and the very large as 2×10⁻⁷.
_TICK = """
const size = Math.abs(tick);
if (size < 1e-9 * Math.max(...ticks.map(Math.abs)) && ticks.some((t) => t <= 0)) return "0";
window.pacnbTicks ??= new Intl.NumberFormat("en", { maximumSignificantDigits: 10 }); // slow to make
if (size === 0 || (size > 9e-5 && size < 1e6)) return pacnbTicks.format(tick).replace("-", "−");
const [digits, power] = tick.toExponential(8).split("e");
const raised = String(+power).replace(/./g, (c) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[c] ?? "⁻");
return `${+digits === 1 ? "" : `${+digits}×`}10${raised}`.replace("-", "−");
"""


def bokeh_item(panel: m.Panel, outputs: m.Outputs) -> Any:
    """The plot as JSON. It is named "plot", and the renderer of mark i is named "mark-i"."""
    parts: dict[str, Any] = {"renderers": [], "above": []}
    tools, grids = [], []
    for index, mark in enumerate(panel.marks):
        columns: dict[str, Any] = {channel: [] for channel in mark.channels}
        glyph = _glyph(panel, mark, outputs)
        if isinstance(mark, m.HeatMap):
            rows, across = np.size(mark.y), np.size(mark.x)
            blank = {"array": [0] * (rows * across), "shape": [rows, across], "dtype": "float64"}
            columns["value"] = [{"type": "ndarray", "order": "little", **blank}]
            parts["above"].append(_colour_bar(mark, glyph["attributes"]["color_mapper"]))
        if hovers := isinstance(mark, m.Points) and mark.hover is not None:
            columns["hover"] = []
        source = _model("ColumnDataSource", data=_map(columns))
        renderer = _model("GlyphRenderer", name=f"mark-{index}", data_source=source, glyph=glyph)
        # Nothing is ever selected or muted, and each glyph is slow to read.
        renderer["attributes"] |= {"nonselection_glyph": None, "muted_glyph": None}
        parts["renderers"].append(renderer)
        if hovers:
            words = '<span style="color:#222832">@hover</span>'  # Bokeh escapes the column
            tools.append(_model("HoverTool", renderers=[_ref(renderer)], tooltips=words))
    for dimension, (along, side) in enumerate([("x", "below"), ("y", "left")]):
        axis = getattr(panel, along)
        start, end = map(float, axis.limits(outputs))
        parts[f"{along}_range"] = _model("Range1d", start=start, end=end)
        parts[f"{along}_scale"] = _model(f"{_scale(axis)}Scale")
        parts[side] = [drawn := _axis(panel, along, outputs)]
        lines = {"grid_line_color": "#8a8f98", "grid_line_alpha": 0.2, "visible": not panel.bare}
        grids.append(_model("Grid", dimension=dimension, axis=_ref(drawn), **lines))
    parts["center"] = grids  # a model must be written before a reference to it
    plot = _model(
        "Figure",
        name="plot",
        sizing_mode="stretch_both",  # the page gives the panel its width and height
        **parts,
        toolbar=_model("Toolbar", tools=tools),
        toolbar_location=None,
        background_fill_color=None,
        border_fill_color=None,
        outline_line_color=None,
        min_border_right=16,
    )
    return {"root_id": plot["id"], "doc": {"title": "", "roots": [plot]}}


def _model(kind: str, /, **attributes: Any) -> Model:
    return {"type": "object", "name": kind, "id": f"p{next(_IDS)}", "attributes": attributes}


def _ref(model: Model) -> dict[str, str]:
    return {"id": model["id"]}


def _map(entries: dict[Any, Any]) -> dict[str, Any]:
    return {"type": "map", "entries": [list(entry) for entry in entries.items()]}


def _scale(axis: m.Axis) -> str:
    return "Log" if axis.log else "Linear"


def _axis(panel: m.Panel, along: str, outputs: m.Outputs) -> Model:
    axis: m.Axis = getattr(panel, along)
    ticks: dict[str, Any] = {}
    if axis.ticks is not None:
        ticks["ticker"] = _model("FixedTicker", ticks=[float(at) for at in axis.ticks])
        ticks["major_label_overrides"] = _map({float(at): text for at, text in axis.ticks.items()})
    else:
        ticks["ticker"] = _model("LogTicker" if axis.log else "BasicTicker", desired_num_ticks=5)
        low, high = sorted(axis.limits(outputs))
        if axis.log and 8 * low < high < 200 * low:  # where Bokeh's ticks turn linear
            powers = 10.0 ** (np.floor(np.log10(low)) + np.arange(-3, 7))
            stops = np.outer(powers, [1, 2, 5]).ravel().tolist()
            ticks["ticker"] = _model("FixedTicker", ticks=stops)
        ticks["formatter"] = _model("CustomJSTickFormatter", code=_TICK)
    if not axis.names:
        ticks["major_label_policy"] = _model("NoOverlap", min_distance=5 * (along == "x"))
    return _model(
        f"{_scale(axis)}Axis",
        **ticks,
        visible=not panel.bare,
        axis_label=axis.label,
        axis_label_text_font_style="normal",
        axis_label_text_font_size="13px",
        major_label_text_font_size="12px",
        minor_tick_line_color=None,
        major_tick_in=0,
        major_tick_out=4,
    )


def _glyph(panel: m.Panel, mark: m.Mark, outputs: m.Outputs) -> Model:
    colour = COLOURS[mark.look.colour][0]
    fill = {"fill_color": colour, "fill_alpha": mark.alpha}

    def stroke(width: float) -> dict[str, Any]:
        dash = [round(length * width) for length in DASHES[mark.look.dash]] or "solid"
        line = {"line_color": colour, "line_alpha": mark.alpha, "line_width": width}
        return {"line_dash": dash, **line}

    def glyph(kind: str, coordinates: str, **look: Any) -> Model:
        """`coordinates` names the glyph's properties, each with its column if that differs."""
        pairs = (word.split("=") for word in coordinates.split())
        fields = {pair[0]: {"type": "field", "field": pair[-1]} for pair in pairs}
        return _model(kind, **fields, **look)

    match mark:
        case m.Curve(steps=True):
            return glyph("Step", "x y", mode="after", **stroke(mark.width))
        case m.Curve():
            return glyph("Line", "x y", line_join="round", **stroke(mark.width))
        case m.Segments():
            return glyph("Segment", "x0 y0 x1 y1", **stroke(mark.width))
        case m.VLine():
            return glyph("VSpan", "x", **stroke(mark.width))
        case m.HLine():
            return glyph("HSpan", "y", **stroke(mark.width))
        case m.Band():
            return glyph("VArea", "x y1=low y2=high", **fill)
        case m.Area():
            return glyph("Patch", "x y", line_alpha=0, **fill)
        case m.Points():
            ring = mark.marker == "ring"
            paint = (
                stroke(1.6) | fill | {"line_dash": "solid", "fill_alpha": mark.alpha * (not ring)}
            )
            marker = "circle" if ring else mark.marker
            return glyph("Scatter", "x y", size=mark.size, marker=marker, **paint)
        case m.Bars():
            return glyph("Quad", "left right top bottom", line_alpha=0, **fill)
        case m.Text():
            font = {"text_font_size": "13px", "text_align": mark.align, "text_baseline": "middle"}
            words = {"type": "value", "value": mark.text}
            return glyph("Text", "x y", text=words, text_color=colour, **font)
        case m.HeatMap():
            x, y = (edges.tolist() for edges in mark.edges(panel))
            place = {"x": x[0], "y": y[0], "dw": x[-1] - x[0], "dh": y[-1] - y[0]}
            mapper = _colour_mapper(mark, outputs)
            return glyph("Image", "image=value", color_mapper=mapper, **place)
    raise ValueError(f"mark must be one of the kinds in pacbook.explorers; got {mark!r}")


def _colour_mapper(mark: m.HeatMap, outputs: m.Outputs) -> Model:
    from matplotlib import colormaps, colors

    palette = [colors.to_hex(each) for each in colormaps[mark.colours](np.linspace(0, 1, 128))]
    low, high = map(float, mark.scale.limits(outputs))
    kind = f"{_scale(mark.scale)}ColorMapper"
    return _model(kind, palette=palette, low=low, high=high, nan_color="#00000000")


def _colour_bar(mark: m.HeatMap, mapper: Model) -> Model:
    return _model(
        "ColorBar",
        color_mapper=_ref(mapper),
        title=mark.scale.label,
        height=10,
        padding=4,
        formatter=_model("CustomJSTickFormatter", code=_TICK),
        background_fill_color=None,
        title_text_font_style="normal",
    )
