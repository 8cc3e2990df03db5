"""The result of certifying: a number, whose risk it bounds, and all that went into it."""

from __future__ import annotations

import html
import json
import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from types import MappingProxyType
from typing import Any

import numpy as np

from pacnb import checks
from pacnb.typing import Array

__all__ = ["Certificate"]

FORMAT_VERSION = 2
ZERO_ONE = "0-1"
#: Format 1 lacks these fields, and means their defaults: a plain error rate.
_SINCE_FORMAT_2 = ("loss", "loss_range", "quantity")
#: Whose risk a certificate can bound, and how a sentence names it.
SUBJECTS = {
    "vote": "the weighted majority vote",
    "gibbs": "the Gibbs (randomised) classifier",
    "predictor": "the predictor",
}
#: What no program can check.
ASSUMPTION = (
    "It assumes that the scored {} are i.i.d. like future ones, and that nothing was fitted or "
    "chosen on them beyond what the bound pays for."
)
_INFINITIES = {"Infinity": math.inf, "-Infinity": -math.inf}  # JSON has no number for them


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """A statement: with probability at least 1 − `delta` over the sample, risk ≤ `value`.

    Attributes
    ----------
    value : float
        The upper bound on the risk, within `loss_range`. Printing rounds it up, never down.
    delta : float
        The probability, over the draw of the sample, with which the statement may fail.
    bound : str
        The name of the bound.
    risk_of : str
        Whose risk is bounded: ``"vote"``, ``"gibbs"`` or ``"predictor"``.
    inputs : mapping
        What was measured, such as ``emp_risk``, ``kl_div`` and ``n``.
    parameters : mapping
        What was tuned, such as ``mu``, ``lam`` and ``sigma``.
    rho : array or None
        The weights of the voters, for a vote.
    proven : bool
        False if the proof has a gap, or a choice was not paid for.
    reason : str
        Why the bound is not proven; empty when it is.
    notes : tuple of str
        How the sample was read, and what else a reader should know.
    loss : str
        The name of the loss. The risk of the 0-1 loss is the error rate.
    loss_range : (float, float)
        The least and the largest value that the loss can take.
    quantity : str
        What is bounded, in the words of the sentence; empty for the plain risk.

    Notes
    -----
    This is Definition 1.1 of the book. Its sentence ends with what no program can check.

    Examples
    --------
    >>> from pacnb import Certificate
    >>> Certificate(value=0.12341, delta=0.05, bound="clopper_pearson", risk_of="predictor")
    With confidence 95%, the risk of the predictor is at most 0.1235 (clopper_pearson bound). It ...
    """

    value: float
    delta: float
    bound: str
    risk_of: str
    _: KW_ONLY
    inputs: Mapping[str, Any] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    rho: Array | None = None
    proven: bool = True
    reason: str = ""
    notes: tuple[str, ...] = ()
    loss: str = ZERO_ONE
    loss_range: tuple[float, float] = (0.0, 1.0)
    quantity: str = ""

    def __post_init__(self) -> None:
        checks.choice("risk_of", self.risk_of, SUBJECTS)
        if bool(self.proven) == bool(self.reason):
            raise ValueError(
                "reason must be given exactly when proven is False; "
                f"got proven={self.proven!r} and reason={self.reason!r}"
            )
        if isinstance(self.notes, str):
            raise ValueError(f"notes must be a sequence of sentences; got {self.notes!r}")
        for name in ("loss", "quantity"):
            if not isinstance(getattr(self, name), str):
                raise ValueError(f"{name} must be a few words; got {getattr(self, name)!r}")
        loss_range = checks.interval("loss_range", self.loss_range)
        value = checks.one("value", checks.in_range("value", self.value, *loss_range))
        store = vars(self).update  # the class is frozen
        store(value=value, delta=checks.one_confidence(self.delta), proven=bool(self.proven))
        store(inputs=_freeze(self.inputs), parameters=_freeze(self.parameters))
        store(loss_range=loss_range, notes=tuple(self.notes))
        if self.rho is not None:
            checks.distribution("rho", self.rho)
            store(rho=np.array(self.rho, dtype=float))
            self.rho.flags.writeable = False

    @property
    def vacuous(self) -> bool:
        """Whether the value is the largest possible loss, and so says nothing."""
        return self.value >= self.loss_range[1]

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return " ".join(self._sentences())

    def _printed(self) -> str:
        """The value to four digits, and to more if the range is narrow beside its own size."""
        low, high = self.loss_range
        return round_up(self.value, 4 + int(math.log10(max(abs(self.value) / (high - low), 1))))

    def _sentences(self) -> list[str]:
        low, high = (f"{end:.15g}" for end in self.loss_range)
        risk = "the risk" if self.loss == ZERO_ONE else f"the expected {self.loss}"
        quantity = self.quantity or f"{risk} of {SUBJECTS[self.risk_of]}"
        zero_one = self.loss == ZERO_ONE or self.bound == "clopper_pearson"
        scale = "" if zero_one and self.loss_range == (0, 1) else f", losses in [{low}, {high}]"
        sentences = [
            f"With confidence {percent_confidence(self.delta)}, {quantity} "
            f"is at most {self._printed()} ({self.bound} bound{scale})."
        ]
        if self.vacuous:
            sentences.append(f"This is vacuous: no risk exceeds {high}.")
        if not self.proven:
            sentences.append(f"Not proven: {self.reason.rstrip('.')}.")
        units = "groups" if "new groups" in self.quantity else "rows"
        return [*sentences, ASSUMPTION.format(units), *self.notes]

    def _repr_html_(self) -> str:
        rows: dict[str, Any] = {"risk at most": self._printed(), "delta": self.delta}
        if self.loss != ZERO_ONE:
            rows |= {"loss": self.loss, "loss_range": self.loss_range}
        rows |= {**self.inputs, **self.parameters}
        if self.rho is not None:
            rows["rho"] = f"{self.rho.size} weights, the largest {self.rho.max():.3g}"
        rows["proven"] = "yes" if self.proven else "no"
        body = "".join(
            f'<tr><th scope="row">{html.escape(name)}</th><td>{html.escape(_brief(v))}</td></tr>'
            for name, v in rows.items()
        )
        claim, *remarks = map(html.escape, self._sentences())
        text = " ".join([f"<strong>{claim}</strong>", *remarks])
        # A user's text is no formula: MathJax skips these classes, and no renderer pairs lone $s.
        classes = "pacnb-certificate tex2jax_ignore mathjax_ignore"
        page = f'<div class="{classes}"><p>{text}</p><table>{body}</table></div>'
        return page.replace("$", "<span>$</span>")

    def to_dict(self) -> dict[str, Any]:
        """The certificate as plain lists, numbers and strings, under a format version.

        Returns
        -------
        dict
            The fields, ``format_version`` and ``vacuous``.
        """
        content = {item.name: _plain(getattr(self, item.name)) for item in fields(self)}
        return {"format_version": FORMAT_VERSION, **content, "vacuous": self.vacuous}

    def to_json(self, indent: int | None = None) -> str:
        """The certificate as strict JSON, which `from_json` reads back exactly.

        Parameters
        ----------
        indent : int, optional
            Spaces for each level. By default it is one line.

        Returns
        -------
        str
            The JSON.
        """
        return json.dumps(self.to_dict(), indent=indent, allow_nan=False)

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Certificate:
        """Rebuild a certificate from `to_dict`. Keys that are not its fields are ignored.

        Parameters
        ----------
        content : mapping
            In format 1 or 2.

        Returns
        -------
        Certificate
            The one that was stored.
        """
        version = content.get("format_version") if isinstance(content, Mapping) else None
        if version not in (1, FORMAT_VERSION):
            raise ValueError(
                f"format_version must be 1 or {FORMAT_VERSION}; got {version!r}. "
                "This is not a certificate, or a newer pacnb wrote it."
            )
        names = [f.name for f in fields(cls) if version > 1 or f.name not in _SINCE_FORMAT_2]
        if missing := [name for name in names if name not in content]:
            raise ValueError(f"the certificate lacks {', '.join(missing)}")
        return cls(**{name: content[name] for name in names})

    @classmethod
    def from_json(cls, text: str) -> Certificate:
        """Rebuild a certificate from `to_json`.

        Parameters
        ----------
        text : str
            The JSON, in format 1 or 2.

        Returns
        -------
        Certificate
            The one that was stored.
        """
        return cls.from_dict(json.loads(text))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Certificate) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.value, self.delta, self.bound))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_dict, (self.to_dict(),)


def amend(found: Certificate, *notes: str, **changes: Any) -> Certificate:
    """A copy with some `changes`, and `notes` before its own. It keeps its inputs and parameters.

    >>> from pacnb.certificate import Certificate, amend
    >>> found = Certificate(0.1, 0.05, "any", "vote", inputs={"n": 9, "m": 3}, notes=["Old."])
    >>> found = amend(found, "New.", value=0.2, inputs={"m": 2})
    >>> found.value, dict(found.inputs), found.notes
    (0.2, {'n': 9, 'm': 2}, ('New.', 'Old.'))
    """
    for name in ("inputs", "parameters"):
        changes[name] = {**getattr(found, name), **changes.get(name, {})}
    return replace(found, notes=(*notes, *found.notes), **changes)


def round_up(value: float, digits: int = 4) -> str:
    """Write an upper bound to `digits` significant digits, so that it is still an upper bound.

    Parameters
    ----------
    value : float
        The bound.
    digits : int
        The number of significant digits.

    Returns
    -------
    str
        The least such decimal that is not below `value`.

    Notes
    -----
    Chapter 1 of the book prints its bounds so.

    Examples
    --------
    >>> from pacnb.certificate import round_up
    >>> round_up(0.12341), round_up(0.25), round_up(0.000123411), round_up(-1.2349)
    ('0.1235', '0.25', '0.0001235', '-1.234')
    """
    return _rounded(value, Context(digits, ROUND_CEILING))


def round_down(value: float, digits: int = 4) -> str:
    """Write a lower bound to `digits` significant digits, so that it is still a lower bound.

    Parameters
    ----------
    value : float
        The bound.
    digits : int
        The number of significant digits.

    Returns
    -------
    str
        The largest such decimal that is not above `value`.

    Notes
    -----
    Chapter 18 of the book prints the lower end of an interval so.

    Examples
    --------
    >>> from pacnb.certificate import round_down
    >>> round_down(0.12349), round_down(-1.2341)
    ('0.1234', '-1.235')
    """
    return _rounded(value, Context(digits, ROUND_FLOOR))


def percent_confidence(delta: float) -> str:
    """1 − `delta` as a percentage, never rounded upwards."""
    confidence = Context(rounding=ROUND_FLOOR).subtract(1, Decimal(repr(float(delta))))
    if len(confidence.as_tuple().digits) > 6:  # a δ such as 0.05/3
        places = Decimal(1).scaleb(max(Decimal(delta).adjusted() - 2, confidence.adjusted() - 27))
        confidence = confidence.quantize(min(places, Decimal("1e-4")), ROUND_FLOOR)
    return f"{(100 * confidence).normalize():f}%"


def _rounded(value: float, context: Context) -> str:
    rounded = context.normalize(Decimal(repr(float(value) + 0.0)))  # −0 + 0 is 0
    return format(rounded, "f" if abs(rounded.adjusted()) < 16 else "e")


def _freeze(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return MappingProxyType({str(key): _freeze(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return tuple(_freeze(item) for item in value)
    return _INFINITIES.get(value, value) if isinstance(value, str) else value


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value


def _brief(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_brief, value)) if len(value) <= 6 else f"{len(value)} values"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
