"""A panel and read-outs for a plain function, from what it returns at a few slider positions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import cycle, islice, product
from typing import Any

import numpy as np

from pacbook.explorers.axis_limits import holding, padded
from pacbook.explorers.marks import Axis, Curve, Mark, Outputs, Panel, Points
from pacbook.explorers.readouts import Readout
from pacbook.explorers.sliders import Slider
from pacbook.figures import palette
from pacnb.certificate import Certificate
from pacnb.typing import Array

_COLOURS = ("blue", "orange", "green", "vermilion", "purple", "sky", "olive", "indigo")
_ALONG = " along the slider"  # ends the key of a number's curve


def named(result: Any, called: str, check: bool = True) -> dict[str, Any]:
    """Whatever a function returned, as a dict of numbers, words and vectors."""
    if hasattr(result, "_asdict"):
        result = result._asdict()
    if hasattr(result, "columns"):  # a data frame
        result = {column: result[column] for column in result.columns}
    rows = isinstance(result, list | tuple | np.ndarray) and getattr(result, "ndim", 1) > 0
    if rows and len(result) and np.ndim(result[0]) == 1:
        curves = [called] if len(result) == 2 else [f"curve {i}" for i in range(1, len(result))]
        result = dict(zip(["x ", *curves], result, strict=True))
    elif isinstance(result, tuple) and len(result) < 9:
        result = {f"{called} {place}": value for place, value in enumerate(result, 1)}
    elif not isinstance(result, Mapping):
        key = "certificate" if isinstance(result, Certificate) else called
        result = {key: result}
    outputs = {}
    for key, value in result.items():
        array = np.asarray(value.value if isinstance(value, Certificate) else value)
        words = array.dtype.kind == "U" and not array.ndim
        if check and not words and (array.dtype.kind not in "biuf" or array.ndim > 1):
            what = f"an array of shape {array.shape}" if array.ndim > 1 else repr(value)
            hint = ". Is its `return` missing?" if value is None else ""
            raise TypeError(f"{called} must return numbers or vectors; got {what} for {key}{hint}")
        outputs[str(key)] = array if array.ndim else array.item()
    return outputs


class Layout:
    """Numbers are drawn against the first slider; vectors against the first vector.

    The axes are fixed, to hold the ends of the sliders, and give way to what goes further.
    """

    def __init__(
        self,
        call: Callable[..., dict[str, Any]],
        sliders: Sequence[Slider],
        x_axis: Axis | str | None,
        y_axis: Axis | str | None,
    ) -> None:
        self.call, self.asked = call, {"x": x_axis, "y": y_axis}
        self.remembered = lru_cache(maxsize=20_000, typed=True)(call)
        self.ends: dict[str, tuple[float, float]] = {}
        self.log = {"x": False, "y": False}
        self.probes, errors = [], []
        for state in _positions(sliders):
            try:
                self.probes.append((state, self.remembered(**state)))
            except Exception as error:
                errors.append(error)
        if not self.probes:
            raise errors[0]
        start, self.first = self.probes[0]
        self.sliders = [Slider(s.name, s.label, s.values, start[s.name], s.format) for s in sliders]
        self.vectors = [key for key, value in self.first.items() if np.ndim(value)]
        numbers = [key for key, value in self.first.items() if not isinstance(value, str)]
        self.curves = self.vectors[1:] or self.vectors or numbers

    def compute(self, **state: Any) -> Outputs:
        outputs = self._drawn(state)
        for along, ends in self.ends.items():
            low, high = holding(*ends, self._values([outputs], along), self.log[along])
            outputs |= {f"{along} axis from": low, f"{along} axis to": high}
        return outputs

    def readouts(self) -> list[Readout]:
        found = []
        for key in (key for key in self.first if key not in self.vectors):
            values = np.array([outputs.get(key, 0) for _, outputs in self.probes])
            spec = ","
            if values.dtype.kind == "f":
                sizes = np.abs(values[np.isfinite(values) & (values != 0)])
                tiny, large = sizes.min(initial=1) < 1e-3, sizes.max(initial=0) >= 1e4
                spec = ".4g" if tiny else ",.2f" if large else ".4f"
            found.append(Readout(key, _label(key), spec))
        return found

    def panel(self) -> Panel:
        if not self.curves or not (self.vectors or self.sliders):
            raise ValueError(
                "there is nothing to draw: return a vector, or a number and give a slider several "
                f"values, as in n=[100, 1000]; got {self.first}"
            )
        drawn = [self._drawn(state, outputs) for state, outputs in self.probes]
        marks: list[Mark] = []
        styles = _styles(self.curves)
        ticks = None
        if self.vectors:
            x_label = _label(self.vectors[0]) if len(self.vectors) > 1 else "index"
        else:
            x_label = self.sliders[0].label
            ticks = dict(enumerate(self.sliders[0].texts)) if self._categories else None
        for key, style in styles.items():
            label = _label(key) if len(styles) > 1 else ""
            if self.vectors:
                marks.append(Curve("x" + _ALONG, key, style=style, label=label))
                continue
            line = Points if self._categories else Curve
            marks.append(line("x" + _ALONG, key + _ALONG, style=style, label=label))
            size = 14 if self._categories else 9
            marks.append(Points("x at the slider", key, size, style=style, label=""))
        y_label = _label(self.curves[0]) if len(self.curves) == 1 else ""
        x, y = self._axis("x", x_label, drawn), self._axis("y", y_label, drawn)
        if ticks and not isinstance(self.asked["x"], Axis):
            x = Axis(x.label, -0.5, len(ticks) - 0.5, ticks=ticks)
        return Panel(x, y, marks)

    @property
    def _categories(self) -> bool:
        return any(isinstance(value, str | bool) for value in self.sliders[0].values)

    def _drawn(self, state: dict[str, Any], outputs: Outputs | None = None) -> dict[str, Any]:
        """The function's outputs, and the curves that are drawn from them."""
        outputs = dict(outputs or self.call(**state))
        if missing := self.first.keys() - outputs.keys():
            raise ValueError(f"the function must always return {list(self.first)}; no {missing}")
        if self.vectors:
            lengths = {key: np.size(outputs[key]) for key in self.vectors}
            if len(set(lengths.values())) > 1:
                raise ValueError(f"the vectors must be of one length; got {lengths}")
            x = outputs[self.vectors[0]]
            return outputs | {"x" + _ALONG: x if len(lengths) > 1 else np.arange(np.size(x))}
        slider, here = self.sliders[0], state[self.sliders[0].name]
        stops = list(dict.fromkeys([*slider.values, here]))
        stops = stops if self._categories else sorted(stops)
        curves = np.full((len(stops), len(self.curves)), np.nan)
        for row, stop in zip(curves, stops, strict=True):
            with suppress(Exception):  # a gap in the curve; the slider, once there, says why
                there = self.remembered(**state | {slider.name: stop})
                row[:] = [there[key] for key in self.curves]
        x, at = (range(len(stops)), stops.index(here)) if self._categories else (stops, here)
        outputs |= {key + _ALONG: curve for key, curve in zip(self.curves, curves.T, strict=True)}
        return outputs | {"x" + _ALONG: np.array(x, dtype=float), "x at the slider": at}

    def _values(self, drawn: Sequence[Outputs], along: str) -> Array:
        keys = [key if self.vectors else key + _ALONG for key in self.curves]
        keys = keys if along == "y" else ["x" + _ALONG]
        values = np.concatenate([np.ravel(outputs[key]) for outputs in drawn for key in keys])
        values = values[np.isfinite(values)].astype(float)
        return values[values > 0] if self.log[along] else values

    def _axis(self, along: str, label: str, drawn: Sequence[Outputs]) -> Axis:
        asked = self.asked[along]
        if isinstance(asked, Axis):
            return asked
        if not isinstance(asked, str | None):
            raise TypeError(f"{along}_axis must be a label or an Axis(label, low, high): {asked!r}")
        values = self._values(drawn, along)
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        if along == "x":  # logarithmic if the points are spaced that way
            x = self._values(drawn[:1], "x")
            log = low > 0 and len(x) > 2 and np.median(x) - x.min() < 0.2 * np.ptp(x)
        else:
            log = low > 0 and high > 1000 * low and not self.vectors
        grounded = along == "y" and not log and 0 <= low < high / 2
        low, high = padded(low, high, bool(log))
        self.log[along], self.ends[along] = bool(log), (0 if grounded else low, high)
        return Axis(asked or label, f"{along} axis from", f"{along} axis to", log=bool(log))


def _positions(sliders: Sequence[Slider]) -> Iterator[dict[str, Any]]:
    """The start, each slider at its ends and its middle, and the corners."""
    start = tuple(slider.start for slider in sliders)
    states = [start]
    for place, slider in enumerate(sliders):
        for value in (slider.values[0], slider.values[len(slider.values) // 2], slider.values[-1]):
            states.append((*start[:place], value, *start[place + 1 :]))
    states += islice(product(*((s.values[0], s.values[-1]) for s in sliders)), 32)
    for state in dict.fromkeys(states):
        yield {slider.name: value for slider, value in zip(sliders, state, strict=True)}


def _label(key: str) -> str:
    return palette.STYLES[key].label if key in palette.STYLES else key.replace("_", " ").strip()


def _styles(keys: Sequence[str]) -> dict[str, str]:
    """A bound's own style for a key that names it, and a colour not yet taken for the others."""
    known = {style.label: name for name, style in palette.STYLES.items()}
    known |= {name: name for name in palette.STYLES}
    taken = {palette.STYLES[known[key]].colour for key in keys if key in known}
    free = cycle([colour for colour in _COLOURS if colour not in taken] or _COLOURS)
    return {key: known[key] if key in known else next(free) for key in keys}
