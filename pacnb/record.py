"""One record describes a bound. Lists of names, legends, experiments and the audit read it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, TypeVar

import numpy as np

from pacnb import checks
from pacnb.arguments import describe
from pacnb.certificate import Certificate
from pacnb.typing import ArrayLike, Real

__all__ = ["Bound"]


@dataclass(frozen=True)
class Bound:
    """The description of a bound that has a name. A family of bounds adds fields in a subclass.

    `pacnb.votes.RECORDS`, `pacnb.excess.RECORDS` and `pacnb.gibbs.RECORDS` hold one for each name
    that ``bound=`` accepts.

    Attributes
    ----------
    name : str
        What callers pass as ``bound=``, and what a certificate says.
    label : str
        What legends and the heads of tables say.
    function : callable
        Computes it. Each family has one form of call.
    statistics : tuple of str
        The measured numbers that it reads, besides the KL.
    doubt : str
        What its proof lacks, which becomes a certificate's ``reason``. Empty if it is proven.

    Notes
    -----
    The audit of Chapter 16 tries every vote bound and excess bound whose record says that it is
    proven.

    Examples
    --------
    >>> from pacnb.votes import RECORDS
    >>> RECORDS["tnd"].statistics, RECORDS["tnd"].proven, RECORDS["ccpbb_published"].proven
    (('tandem', 'm'), True, False)
    """

    name: str
    label: str
    function: Callable[..., Any]
    statistics: tuple[str, ...]
    doubt: str = ""

    @property
    def proven(self) -> bool:
        """Whether this book proves it, or cites a proof that it has checked."""
        return not self.doubt


Record = TypeVar("Record", bound=Bound)
#: How a caller asks for a bound: by its name in a family, or as a function of their own.
NameOrFunction: TypeAlias = str | Callable[..., Any]


def by_name(*records: Record) -> dict[str, Record]:
    """A family of bounds, in the order given."""
    return {record.name: record for record in records}


def find(family: Mapping[str, Record], name: Any) -> Record:
    """The record of that name, or a `ValueError` that lists the names."""
    checks.choice("bound", name, list(family))
    return family[name]


def certificate_of(bound: Bound, value: Real, delta: float, whose: str, **rest: Any) -> Certificate:
    """A certificate that bears the name of a bound, and is proven only if that is."""
    rest |= {"proven": bound.proven, "reason": bound.doubt}
    return Certificate(value, delta, bound.name, whose, **rest)


class OwnFunction:
    """Someone's own bound: a function of plain numbers, which asks for them by their names.

    It may ask for any of `offered`. An argument with another name keeps its default. With
    `arrays`, the function is trusted to broadcast, as long as a few single calls agree.

    >>> from pacnb.record import OwnFunction
    >>> own = OwnFunction(lambda n, scale=2: scale / n, offered=("n", "delta"))
    >>> own.reads, own({"n": [4, 8], "delta": 0.05}).tolist()
    (('n',), [0.5, 0.25])
    """

    def __init__(
        self, function: Callable[..., Any], offered: Sequence[str], arrays: bool = False
    ) -> None:
        self.function, self.arrays = function, arrays
        inner = getattr(function, "func", function)  # a partial has no name of its own
        self.name: str = getattr(inner, "__name__", type(inner).__name__).strip("<>")
        self.doubt = f"{self.name} is your own function, and pacnb has not checked its proof"
        asked = inspect.signature(function).parameters.values()
        named = {a.name for a in asked if a.kind in (a.POSITIONAL_OR_KEYWORD, a.KEYWORD_ONLY)}
        rest = {a.name for a in asked if a.kind is a.VAR_KEYWORD}
        self.reads = tuple(name for name in offered if rest or name in named)
        for argument in asked:
            if argument.default is argument.empty and argument.name not in (*rest, *self.reads):
                raise ValueError(
                    f"the bound {self.name} asks for {str(argument).partition(':')[0]!r}, which "
                    f"cannot be given. Its arguments are passed by name, and may be any of "
                    f"{', '.join(offered)}; others need a default"
                )
        if not self.reads:
            raise ValueError(f"the bound {self.name} must ask for some of {', '.join(offered)}")

    def __call__(self, numbers: Mapping[str, ArrayLike]) -> Real:
        """Broadcast, by one call for each distinct case: the function need not take arrays."""
        columns = np.broadcast_arrays(*(numbers[name] for name in self.reads))
        if self.arrays and columns[0].size > 1:
            return self._at_once(columns)
        values = map(cache(self._at), *(column.flat for column in columns))
        return checks.result(np.reshape(list(values), columns[0].shape))

    def _at_once(self, columns: Sequence[Any]) -> Real:
        values = np.asarray(self.function(**dict(zip(self.reads, columns, strict=True))), float)
        tried = np.random.default_rng(0).integers(columns[0].size, size=8)
        alone = [self._at(*(column.flat[at] for column in columns)) for at in tried]
        if values.shape != columns[0].shape or not np.allclose(values.flat[tried], alone, 1e-9):
            raise ValueError(
                f"the bound {self.name} does not give for arrays what it gives for single numbers; "
                "leave out arrays=True"
            )
        return checks.in_range(f"the value of the bound {self.name}", values, -np.inf, np.inf)

    def _at(self, *numbers: float) -> float:
        named = zip(self.reads, numbers, strict=True)
        given = {name: int(x) if name in ("n", "m") else float(x) for name, x in named}
        try:
            value = self.function(**given)
        except Exception as error:
            raise ValueError(
                f"the bound {self.name} raised {type(error).__name__} at {given}: {error}"
            ) from error
        number = hasattr(value, "__float__") and np.ndim(value) == 0
        if not number or np.asarray(value).dtype.kind in "bc" or np.isnan(float(value)):
            raise ValueError(
                f"the bound {self.name} must return one number; got {value!r:.80} at {given}"
            )
        return float(value)


describe(globals())
