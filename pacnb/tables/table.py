"""A table of cells. Whether a column is numbers or categories is left to whoever trains on it."""

from __future__ import annotations

import difflib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pacnb.typing import Array, NDArray

#: The most bytes that a file may hold, once it is unpacked.
MAX_BYTES = 100_000_000
#: The most rows that a table may have.
MAX_ROWS = 1_000_000
#: The most cells that a table may have.
MAX_CELLS = 30_000_000
TOO_BIG = "Take a random sample of the rows, or train in Python and call pacnb.certify."


@dataclass(frozen=True)
class Layout:
    """How a table stood in its file."""

    header: bool = True
    #: The name at each place of a row; "" for a margin.
    names: Sequence[str] = ()
    #: Whether the header was one cell short, as R writes it.
    row_names: bool = False
    #: "" for a workbook or a frame.
    delimiter: str = ""
    #: The decimal mark, if the user named one.
    decimal: str | None = None
    sheet: str | None = None
    sparse: bool = False
    #: The encoding of a text file, unless it was Unicode.
    code_page: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Column:
    """One column of a `Table`. Each distinct cell is stored once.

    The user guide on tables says how cells are read.

    Attributes
    ----------
    name : str
        The column's name.
    texts : tuple of str
        The distinct cells, without surrounding spaces; "" stands for a missing value.
    values : array
        The number that each of `texts` spells, or NaN.
    codes : array of int
        For each row, an index into `texts` and `values`.
    written : tuple of str
        `texts` with the missing values as they were spelt.
    readings : array
        `values` with a decimal point and with a decimal comma, so that a model can choose again.

    Examples
    --------
    >>> from pacnb.tables import as_table
    >>> column = as_table({"dose": ["2.5", "?", "2.5"]})["dose"]
    >>> column.texts, column.codes.tolist(), column.numbers.tolist()
    (('2.5', ''), [0, 1, 0], [2.5, nan, 2.5])
    """

    name: str
    texts: tuple[str, ...]
    values: Array
    codes: NDArray[np.intp]
    written: tuple[str, ...] = ()
    readings: Array = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        object.__setattr__(self, "written", self.written or self.texts)
        if self.readings is None:
            object.__setattr__(self, "readings", np.array([self.values, self.values]))

    @property
    def numbers(self) -> Array:
        """Each row's number, or NaN where the cell is missing or is text."""
        return self.values[self.codes]

    @property
    def cells(self) -> list[str]:
        """Each row's text."""
        return [self.texts[code] for code in self.codes]

    def take(self, rows: NDArray[np.intp]) -> Column:
        """Select some rows.

        Parameters
        ----------
        rows : array of int
            Their positions, counted from 0.

        Returns
        -------
        Column
            Those rows, with no trace of the others.
        """
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        texts, written = (tuple(each[i] for i in used) for each in (self.texts, self.written))
        return Column(self.name, texts, self.values[used], codes, written, self.readings[:, used])


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Named columns of equal length. ``table[name]`` forgives letter case and stray spaces.

    `read_table` and `as_table` make one. See the user guide on tables.

    Attributes
    ----------
    columns : tuple of Column
        The columns. If several have the name "a", the later ones are called "a#2", "a#3" and so on.
    lines : array of int
        Each row's line in the file, for messages.
    notes : tuple of str
        What the reader skipped or chose.
    sparse : bool
        True for svmlight, where the label comes first and a column that is left out holds zeros.
    layout : Layout
        How the table stood in its file: its header, delimiter, code page and sheet.
    doubts : tuple of str
        Those of the notes that name skipped lines, which `TableModel.predict` passes on.

    Examples
    --------
    >>> from pacnb.tables import as_table
    >>> table = as_table({"weight": [1.5, 30], "kind": ["cat", "dog"]})
    >>> len(table), table.names, table.take([1])["Kind"].cells
    (2, ['weight', 'kind'], ['dog'])
    """

    columns: tuple[Column, ...]
    lines: NDArray[np.intp]
    notes: tuple[str, ...] = ()
    sparse: bool = False
    layout: Layout = Layout()
    doubts: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        """The names of the columns."""
        return [column.name for column in self.columns]

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"Table of {len(self):,} rows with the columns {listing(self.names)}"

    def __getitem__(self, name: str) -> Column:
        found = [column for column in self.columns if column.name == name]
        found = found or [column for column in self.columns if fold(column.name) == fold(name)]
        if len(found) != 1:
            raise ValueError(no_such_column(name, self.names))
        return found[0]

    def take(self, rows: NDArray[np.intp]) -> Table:
        """Select some rows.

        Parameters
        ----------
        rows : array of int
            Their positions, counted from 0.

        Returns
        -------
        Table
            Those rows, with no trace of the others.
        """
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, lines=self.lines[rows])


def numbered_twins(names: Iterable[str]) -> list[str]:
    """Tell equal names apart, as "a", "a#2" and "a#3", so that an option can name one."""
    seen, found = Counter[str](), []
    for name in names:
        seen[name] += 1
        found.append(f"{name}#{seen[name]}" if name and seen[name] > 1 else name)
    return found


def no_such_column(name: str, names: list[str]) -> str:
    close = difflib.get_close_matches(name[:100], names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"there is no column {name!r}; the columns are {listing(names)}.{hint}"


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        limit = f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells"
        raise ValueError(f"the table is beyond the limit of {limit}. {TOO_BIG}")


def tidy(text: str) -> str:
    """One spelling for cells that look the same: accents composed, spaces trimmed and single."""
    text = unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "")
    return " ".join(text.split())


def fold(name: str) -> str:
    return tidy(name.replace("_", " ")).casefold()


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote names or line numbers for a message; `repr` keeps control characters off the screen."""
    shown = [repr(f"{name!s:.40}…" if len(str(name)) > 40 else name) for name in names]
    return ", ".join(shown[:most]) + f" and {len(shown) - most:,} more" * (len(shown) > most)
