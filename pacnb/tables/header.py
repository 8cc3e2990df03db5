"""Tell the header from the rows of data, and those from what stands above and below them."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence, Set

import numpy as np

from pacnb.tables.cells import MARKS, MISSING, STORED, number
from pacnb.tables.formats import Row
from pacnb.tables.table import fold, no_such_column, tidy

TITLE_ROWS = 50  # how far down the header may be
NO_HEADER = "If no row names the columns, use header=False (--no-header) to number them from 1."
#: Digits and punctuation: a number with either decimal mark, a date, "<0.5".
NUMERAL = re.compile(r"\W*\d[\d\WT]*(?:[eE][+-]?\d+)?")
_TOTALS = {"total", "totals", "grand total", "subtotal", "sum"}


def names_in(cells: list[str]) -> list[str]:
    names = [tidy(cell).removeprefix(STORED) for cell in cells]
    return [names[0].removeprefix("# "), *names[1:]]  # as numpy.savetxt writes it


def count_named(cells: list[str], wanted: Collection[str]) -> int:
    return len(set(map(fold, wanted)) & set(map(fold, names_in(cells))))


def names_found(rows: list[Row], wanted: Collection[str]) -> list[int]:
    """How many of the `wanted` names each row holds, as far down as the header may be."""
    return [count_named(cells, wanted) for _, cells in rows[:TITLE_ROWS]]


def usual_width(rows: Sequence[Row]) -> int:
    return Counter(len(cells) for _, cells in rows).most_common(1)[0][0]


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def wide_rows(rows: list[Row]) -> list[int]:
    """The rows at the top that are too full to be titles. An index may lack a name."""
    typical = np.median([filled(cells) for _, cells in rows[-1000:]])
    top = enumerate(cells for _, cells in rows[:TITLE_ROWS])
    return [i for i, cells in top if filled(["index", *cells[1:]]) > typical / 2] or [0]


def find_first_row(rows: list[Row], known: Collection[str]) -> int:
    """Where the data starts in a file without a header."""
    start, width = wide_rows(rows)[0], usual_width(rows)
    sparse = (i for i in range(start) if len(rows[i][1]) == width)
    return next((i for i in sparse if is_familiar(rows[i][1], rows[start:300], known)), start)


def find_header(rows: list[Row], target: str | None) -> int:
    """The row that is least like the rows below it. If even that could be data, we refuse."""
    ranks, data = {}, []
    for i in wide_rows(rows):
        line, cells = rows[i]
        below = [row for row in rows[i + 1 : i + 101] if row[1] != cells]
        score, is_header = _compare(cells, below) if below else (0 if i == 0 else -math.inf, True)
        named = target is not None and count_named(cells, [target])
        ranks[i] = score, named, not below or below[0][0] == line + 1, len(set(cells))
        if not is_header:
            data.append(i)
        if len(data) > 1 and len(cells) == usual_width(below or rows):
            break
    best = max(ranks, key=ranks.__getitem__)
    line, cells = rows[best]
    if best in data or (data and data[0] < best and ranks[best][0] <= 0):
        raise ValueError(
            f"line {rows[data[0]][0]} looks like a row of data, and no header stands above it. "
            f"{NO_HEADER} If it is the header, give the columns names that are words."
        )
    if target is not None and not ranks[best][1]:
        names = [name for name in names_in(cells) if name]
        doubt = target.isdigit() or any(map(NUMERAL.fullmatch, names))
        raise ValueError(no_such_column(target, names) + f" {NO_HEADER}" * doubt)
    return best


def _compare(cells: list[str], below: list[Row]) -> tuple[float, bool]:
    """Cells that stand out from their columns less those that fit, and if it can be a header."""
    width = usual_width(below)
    columns = list(zip(*(row for _, row in below if len(row) == width), strict=True))
    cells = [""] * (len(cells) == width - 1 and any(columns[-1])) + cells + [""] * width
    kinds: Counter[str] = Counter()
    numbers, recurring = [], 0
    for cell, column in zip(map(str.strip, cells), columns, strict=False):
        values = [value for value in map(str.strip, column) if value.casefold() not in MISSING]
        numeric = 2 * sum(bool(NUMERAL.fullmatch(value)) for value in values) >= len(values)
        if not values:
            continue
        if cell.casefold() in MISSING:
            kinds["blank"] += 1
        elif NUMERAL.fullmatch(cell):
            numbers.append(number(cell, "."))
            recurring += cell in values
        elif cell in values:
            kinds["seen"] += 1
        elif numeric or 2 * len(set(values)) <= len(values):
            kinds["word" if numeric else "new"] += 1
    # Numbers can be names: years and wavelengths in order, or pandas' own 0, 1, 2.
    steps = np.diff([value for value in numbers if value == value])
    in_order = (steps > 0).all() or (steps < 0).all()
    counting = len(numbers) > max(recurring, 1) and numbers == list(range(len(numbers)))
    is_header = (
        kinds["word"] > 0
        or (not numbers and kinds["seen"] <= max(kinds["new"], 1))
        or (in_order and kinds["new"] > kinds["seen"])
        or (counting and not kinds["seen"])
    )
    return kinds["word"] + kinds["new"] - kinds["seen"] - kinds["blank"] - len(numbers), is_header


def is_familiar(cells: list[str], rows: list[Row], known: Collection[str]) -> bool:
    """Whether a row holds a number, one of a model's `known` words, or a cell of another row."""
    for i, cell in enumerate(map(str.strip, cells)):
        if cell.casefold() not in MISSING and (
            any(not math.isnan(number(tidy(cell), mark)) for mark in MARKS)
            or tidy(cell).casefold() in known
            or any(row is not cells and row[i : i + 1] == [cells[i]] for _, row in rows)
        ):
            return True
    return False


def data_rows(names: list[str], head: Row | None, body: list[Row], known: Set[str]) -> list[Row]:
    """The rows of data, all of one width, without units, remarks, totals and repeated headers."""
    width = len(names)
    reach = next((i for i in range(width, 0, -1) if names[i - 1]), width)
    repeat = head[1] if head and not all(NUMERAL.fullmatch(name or "0") for name in names) else None
    full = [filled(cells) > 1 for _, cells in body]
    last = len(body) - 1 - full[::-1].index(True) if any(full) else len(body)
    kept, others = [], body[: min(last + 1, 300)]
    for i, (line, cells) in enumerate(body):
        first = next(cell for cell in cells if cell.strip()).strip()
        # A cell that stands alone may be a remark, or the title of a section.
        title = not full[i] and i < last < len(body) and body[i + 1][1] == repeat
        alone = i > last or title or (not full[i] and width > 2)
        if len(cells) < reach and (i > last or title or first.startswith("#")):
            is_data = False
        elif alone or (i == 0 and head and width > 1 and _could_be_units(cells, body[1:20])):
            is_data = first.casefold() in MISSING or is_familiar(cells, others, known)
        elif i == last and first.rstrip(":").casefold() in _TOTALS:
            label = [cell if cell.strip() == first else "" for cell in cells]
            is_data = is_familiar(label, body[:i], known)
        else:
            is_data = cells != repeat
        if is_data and (filled(cells[width:]) or len(cells) < reach):
            raise ValueError(
                f"line {line} has {len(cells)} cells, and the table {width} columns. Look for a "
                "missing cell, a title or footnote, or a delimiter inside a cell without quotes."
            )
        if is_data:
            kept.append((line, cells if len(cells) == width else (cells + [""] * width)[:width]))
    return kept


def _could_be_units(cells: list[str], below: list[Row]) -> bool:
    pairs = (pair for _, row in below for pair in zip(cells, row, strict=False))
    return not any(re.match(r"\W*\d", cell) for cell in cells) and any(
        cell.strip().casefold() not in MISSING and NUMERAL.fullmatch(under) for cell, under in pairs
    )
