"""From the text of cells to numbers: decimal marks, digit groups, units and missing values."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from pacnb.tables.table import Column, Layout, Table, listing, tidy
from pacnb.typing import NDArray

MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "nat", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
MARKS = ".,"
#: Stands before a number that was stored as one, and whose point is therefore never in doubt.
STORED = "\0"
_SIGNS = str.maketrans("−－＋．，％", "--+.,%")
_CURRENCY = re.compile(r"[$€£¥₹]\s?|\s[$€£¥₹]")


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{2,3}})*[{group} '’]\d{{3}})"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_GROUPS = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


def number(text: str, decimal: str) -> float:
    """The finite number that `text` spells with this decimal mark, or NaN.

    >>> from pacnb.tables.cells import number
    >>> number("1.234,5 €", ","), number("(12%)", "."), number("1.2.3", ".")
    (1234.5, -0.12, nan)
    """
    if text.startswith(STORED):
        return float(text[1:])
    percent = False
    if not _NUMBER[decimal].fullmatch(text):
        text = _CURRENCY.sub("", text.translate(_SIGNS))
        if text.startswith("(") and text.endswith(")"):
            text = f"-{text[1:-1]}"
        elif text.endswith("-"):
            text = f"-{text[:-1]}"
        percent, text = text.endswith("%"), text.removesuffix("%").rstrip()
        if not _NUMBER[decimal].fullmatch(text):
            return math.nan
    value = float(text.translate(_GROUPS[decimal])) / (100 if percent else 1)
    return value if math.isfinite(value) else math.nan


def cell_text(cell: object) -> str:
    """The text of a cell of a workbook or a frame, with a mark on a number that has a point."""
    text = "" if cell is None else cell.decode() if isinstance(cell, bytes) else str(cell)
    if not isinstance(cell, float | np.floating | Decimal):
        return text.replace(STORED, "")
    return STORED + text if "." in text else text if cell == cell else ""


def read_column(name: str, cells: Sequence[str]) -> Column:
    """A column with both readings of its numbers. Its `values` are those with a decimal point."""
    index: dict[str, int] = {}
    code_of = {raw: index.setdefault(tidy(raw), len(index)) for raw in dict.fromkeys(cells)}
    codes = np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells))
    readings = np.array([[number(text, mark) for text in index] for mark in MARKS])
    written = tuple(text.removeprefix(STORED) for text in index)
    texts = tuple("" if text.casefold() in MISSING else text for text in written)
    return Column(name, texts, readings[0], codes, written, readings)


def marks_shown(column: Column) -> set[str]:
    """The decimal marks that some cell shows beyond doubt. "1,234" shows none."""
    read = ~np.isnan(column.readings)
    return {mark for mark, only in zip(MARKS, read & ~read[::-1], strict=True) if only.any()}


def decimal_marks(columns: Sequence[Column], layout: Layout) -> list[str | None]:
    """Each column's mark: the one named, else the one that it, or failing that the rest of the
    file, shows. Failing both, it is a point if the delimiter is a comma, or is not a semicolon and
    no cell holds a comma. None stands for doubt."""
    shown = [{layout.decimal} if layout.decimal else marks_shown(column) for column in columns]
    in_file, found = set().union(*shown), []
    for column, marks in zip(columns, shown, strict=True):
        commas = layout.delimiter not in ("", ",") and "," in "".join(column.texts)
        marks = marks or in_file or (set() if commas or layout.delimiter == ";" else {"."})
        found.append(min(marks) if len(marks) == 1 else None)
    return found


def with_marks(table: Table) -> Table:
    """Give every column the values of its decimal mark, or refuse if that is in doubt."""
    columns = []
    for column, mark in zip(table.columns, decimal_marks(table.columns, table.layout), strict=True):
        if mark is None:
            point, comma = column.readings
            differ = ~np.isclose(point, comma, rtol=0, atol=0, equal_nan=True)
            is_number = ~np.isnan(np.fmax(point, comma)) | [not t for t in column.texts]
            if differ.any() and is_number[column.codes].mean() > 0.5:
                raise mark_in_doubt(column, differ, table)
        columns.append(replace(column, values=column.readings[MARKS.index(mark or ".")]))
    return replace(table, columns=tuple(columns))


def mark_in_doubt(column: Column, cells: NDArray[np.bool_], table: Table) -> ValueError:
    return ValueError(
        f"cannot tell whether the decimal mark of column {column.name!r} is a point or a comma "
        f"({first_of(column, cells, table)}). Use one mark, and name it in decimal= (--decimal)."
    )


def first_of(column: Column, cells: NDArray[np.bool_], table: Table) -> str:
    """Point to the first row that holds one of the distinct `cells`."""
    row = int(cells[column.codes].argmax())
    return f"line {table.lines[row]} has {listing([column.written[column.codes[row]]])}"
