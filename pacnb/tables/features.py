"""How the cells of one column become numbers. Each cell is read on its own, whatever its batch."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pacnb.tables.cells import MARKS, number
from pacnb.tables.dates import date_readings, in_iso_form
from pacnb.tables.table import TOO_BIG, Column, Table, tidy
from pacnb.typing import NDArray

MAX_ENCODED_CELLS = 200_000_000
_TRUTH = {"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"}


@dataclass(frozen=True)
class Feature:
    """How one column becomes numbers: one indicator for each category, or else a scaled number."""

    column: str
    categories: Sequence[str] = ()
    #: The median, which also stands in for a missing number.
    centre: float = 0.0
    scale: float = 1.0
    #: Whether an indicator of missing numbers follows.
    flag_missing: bool = False
    #: The decimal mark in training. None in a model of format 1, which did not record it.
    decimal: str | None = None
    #: Whether 01/02/2024 is in February. None if the training rows did not show it.
    day_first: bool | None = None
    #: Whether the other mark grouped digits, so that with a decimal point 1,234 is a thousand.
    grouped: bool = field(default=False, compare=False)
    #: Whether it held whole numbers into the thousands, so that 1.234 is no fraction either.
    counts: bool = field(default=False, compare=False)
    #: The share of the scored rows with an unknown category or no number, and of all rows with an
    #: empty cell. They decide only when to refuse new rows. A file that lacks one allows a half.
    unfamiliar: float = field(default=0.5, compare=False)
    blank: float = field(default=0.5, compare=False)
    #: Whether the numbers had a per cent sign. None if only some had, or the file does not say.
    percent: bool | None = field(default=None, compare=False)

    @property
    def width(self) -> int:
        return len(self.categories) or 1 + self.flag_missing

    def read(self, column: Column, missing: Collection[str], decimal: str | None = None) -> Column:
        """The column with the values and spellings that its cells had in training."""
        if self.decimal is None:
            return with_missing(column, missing)
        point, comma = column.readings
        if self.counts and not decimal:
            values = np.where(abs(point) > abs(comma), point, comma)
        elif decimal or self.grouped:
            values = column.readings[MARKS.index(decimal or self.decimal)]
        else:  # the one separator of 1,234 or 1.234 is a decimal mark
            values = np.where(abs(point) < abs(comma), point, comma)
        values = np.where(np.isnan(values), np.fmax(point, comma), values)
        column = with_missing(replace(column, values=values), missing)
        known, folded = set(self.categories), Counter(map(plain, self.categories))
        unique = {plain(name): name for name in self.categories if folded[plain(name)] == 1}
        texts = list(column.texts)
        if known - {""} in ({"true", "false"}, {"true"}, {"false"}):  # they may come as 1 and 0
            texts = [{"1.0": "true", "0.0": "false"}.get(key, key) for key in keys(column)]
            column = replace(column, values=np.full(len(texts), np.nan))
        for i in np.flatnonzero(words(column)):
            text = self._date(texts[i]) or texts[i]
            texts[i] = text if _TRUTH.get(text, text) in known else unique.get(plain(text), text)
        return replace(column, texts=tuple(texts))

    def _date(self, text: str) -> str:
        day, month = date_readings(text)
        if not day or not month or day == month:
            return day or month
        if self.day_first is not None:
            return day if self.day_first else month
        either = f"{day} or {month}"
        return next((date for date in (either, day, month) if date in self.categories), either)

    def places(self, column: Column) -> NDArray[np.intp]:
        """For each distinct cell, the number of its category, or -1."""
        place = {category: i for i, category in enumerate(self.categories)}
        return np.array([place.get(key, -1) for key in keys(column)])

    def uninformative(self, column: Column, table: Table) -> list[NDArray[np.bool_]]:
        """The distinct cells that `unfamiliar` counts, and those that `blank` does."""
        empty = column.values == 0 if table.sparse else ~present(column)
        return [(self.places(column) < 0) & ~empty if self.categories else empty, empty.copy()]

    def encode(self, column: Column) -> NDArray[np.float32]:
        """Encode a column that `read` gave. An unknown category gets no indicator."""
        if self.categories:
            places = self.places(column)[column.codes, None]
            return (places == np.arange(len(self.categories))).astype(np.float32)
        numbers = column.numbers
        with np.errstate(over="ignore"):
            scaled = np.clip(np.nan_to_num((numbers - self.centre) / self.scale), -1e6, 1e6)
        return np.column_stack([scaled, np.isnan(numbers)][: self.width]).astype(np.float32)


def encode(features: Sequence[Feature], columns: Sequence[Column]) -> NDArray[np.float32]:
    """Rows of numbers, from the column that each feature has read."""
    if len(columns[0].codes) * sum(feature.width for feature in features) > MAX_ENCODED_CELLS:
        raise ValueError(f"the categories make over {MAX_ENCODED_CELLS:,} numbers. {TOO_BIG}")
    return np.hstack([f.encode(column) for f, column in zip(features, columns, strict=True)])


def with_missing(column: Column, missing: Collection[str]) -> Column:
    """Blank the cells that spell one of the `missing` words, or the same number as one of them."""
    if not missing:
        return column
    folded = {tidy(word).casefold() for word in missing}
    numbers = [number(word, "." if "," not in word else ",") for word in folded]
    blank = np.isin(column.values, numbers) | [t.casefold() in folded for t in column.written]
    texts = tuple("" if gone else text for gone, text in zip(blank, column.texts, strict=True))
    values, readings = (np.where(blank, np.nan, each) for each in (column.values, column.readings))
    return replace(column, texts=texts, values=values, readings=readings)


def keys(column: Column) -> list[str]:
    """A name for each distinct cell that does not depend on which program wrote it."""
    pairs = zip(column.texts, column.values.tolist(), strict=True)
    return [_TRUTH.get(text, text) if x != x else repr(x + 0.0) for text, x in pairs]


def ranked(column: Column) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct numbers in order, or else the dates and texts; and each row's rank."""
    values = column.values
    if words(column).any():
        values = np.array([text.casefold() for text in in_iso_form(column.texts)], object)
    distinct, ranks = np.unique(values, return_inverse=True)
    return distinct, ranks[column.codes]


def present(column: Column) -> NDArray[np.bool_]:
    """For each distinct cell, whether it holds a value."""
    return np.array([bool(text) for text in column.texts])


def words(column: Column) -> NDArray[np.bool_]:
    """For each distinct cell, whether it is text: neither a number nor missing."""
    return np.isnan(column.values) & present(column)


def look_alikes(texts: Collection[str]) -> list[str]:
    """The texts that differ from another only in letter case, width or a full stop."""
    looks = Counter(plain(text).rstrip(".") for text in texts)
    return sorted(text for text in texts if looks[plain(text).rstrip(".")] > 1)


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
