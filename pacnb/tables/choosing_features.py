"""Decide how each column of a table is read and encoded.

Every *choice* (columns, kinds, decimal marks, date forms, categories, scales and fill values) is
made from rows that will not be scored. All rows are then read as `predict` will read them, which
may refuse them, and refusing never makes a certificate false.
"""

import re
from collections import Counter
from collections.abc import Collection, Set
from dataclasses import replace

import numpy as np

from pacnb.tables.cells import MARKS, decimal_marks, first_of, marks_shown
from pacnb.tables.dates import date_readings, orders_shown
from pacnb.tables.features import Feature, keys, look_alikes, present, with_missing, words
from pacnb.tables.misreadings import read_columns
from pacnb.tables.table import Column, Table, listing
from pacnb.typing import Indices

MAX_CATEGORIES = 50
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(q?id|uuid)|index|row|unnamed:? \d+)|.*[a-z](Id|ID)")


def check_stray_words(given: list[Column], table: Table) -> None:
    """Refuse a few words in a column of numbers: a typo, or a code for a missing value."""
    # A model reads a number that has the other mark too, so look at both ways of counting them.
    for column in given + [replace(c, values=np.fmax(*c.readings)) for c in given]:
        text, numbers = words(column), ~np.isnan(column.values)
        few = text[column.codes].sum() < numbers[column.codes].sum() / 9 or text.sum() <= 2
        if text.any() and few and numbers.sum() > 10:
            raise ValueError(
                f"column {column.name!r} holds numbers, but {first_of(column, text, table)}. "
                "If that line holds units or a heading, delete it. Otherwise correct the cell, "
                f"name that word in missing= (--missing), or the column in drop= (--drop)."
            )


def choose_features(
    table: Table, first: Indices, length: float, keep: Set[str], missing: Collection[str]
) -> tuple[list[Feature], list[Column], list[str]]:
    """Features from the `first` rows of a table of about this `length`; their columns; notes."""
    part = table.take(first)
    # Where these rows leave a mark open, any row that shows it beyond doubt can only confirm what
    # the source has always used. It never overrules them.
    marks = zip(*(decimal_marks(t.columns, table.layout) for t in (part, table)), strict=True)
    used, identifiers, empty, notes = [], [], [], []
    for raw, column, (ours, anyones) in zip(table.columns, part.columns, marks, strict=True):
        whole = with_missing(raw, missing)
        form = _form(whole, with_missing(column, missing), ours or anyones)
        column = form.read(column, missing)
        if column.name not in keep and _is_identifier(column, part.lines, length):
            identifiers.append(column.name)
        elif feature := _fit_feature(form, column):
            used.append((feature, raw))
        else:
            empty.append(column.name)
        notes += [] if column.name in identifiers else _poorly_read(form, whole, table)
    if identifiers:
        notes.append(
            f"Left out as row numbers or IDs: {listing(identifiers)}. In a sorted file they give "
            f"the label away, but not on new rows. Name a real measurement in keep= (--keep)."
        )
    if empty and not table.sparse:
        notes.append(f"Left out as constant, or as text that never repeats: {listing(empty)}.")
    if not used:
        raise ValueError(" ".join(["no column is left to predict from.", *notes]))
    unaided = replace(table, layout=replace(table.layout, decimal=None))  # as predict meets it
    return [f for f, _ in used], read_columns(unaided, used, missing, table.layout.delimiter), notes


def _form(whole: Column, part: Column, mark: str | None) -> Feature:
    """How a column writes its numbers and dates."""
    shown = marks_shown(part)
    mark = shown.pop() if len(shown) == 1 else mark or "."
    # All rows may settle the next three: whatever they are, a cell is read by this mark or refused.
    values = whole.readings[MARKS.index(mark)]
    punctuated = ~np.isnan(values) & (whole.readings[0] != whole.readings[1])
    signs = set("".join(whole.texts[i] for i in np.flatnonzero(punctuated)))
    grouped = MARKS.replace(mark, "") in signs
    counts = bool(mark not in signs and (abs(values) >= 1000).any() and not (values % 1 > 0).any())
    percent = {"%" in text for text in whole.texts if text.strip("0.,")}
    orders = orders_shown([date_readings(part.texts[i]) for i in np.flatnonzero(words(part))])
    day_first, signed = (each.pop() if len(each) == 1 else None for each in (orders, percent))
    form = Feature(part.name, decimal=mark, day_first=day_first, grouped=grouped, counts=counts)
    return replace(form, percent=signed)


def _fit_feature(form: Feature, column: Column) -> Feature | None:
    numbers = column.numbers
    given = numbers[~np.isnan(numbers)]
    if given.size and not words(column).any():
        size = np.abs(given).max() or 1.0  # keeps the squares in the variance from overflowing
        scale = float(np.std(given / size) * size) if given.min() < given.max() else 0.0
        centre, gaps = float(np.median(given / 2) * 2), given.size < numbers.size
        feature = replace(form, centre=centre, scale=scale or 1.0, flag_missing=gaps)
        return feature if scale or gaps else None
    counts = Counter(map(keys(column).__getitem__, column.codes))
    common = tuple(key for key, n in counts.most_common(MAX_CATEGORIES) if 1 < n < len(numbers))
    return replace(form, categories=common) if common else None


def _is_identifier(column: Column, lines: Indices, length: float) -> bool:
    distinct = len(np.unique(column.codes)) / len(lines)
    if _ID_NAME.fullmatch(column.name) and distinct > 0.8:
        return True
    numbers = column.numbers[np.argsort(lines)]
    if not (numbers == np.round(numbers)).all():
        return False
    if distinct < 1:  # the index of frames that were joined end to end
        return column.name in ("unnamed 1", "Unnamed: 0")
    steps = np.diff(numbers)
    counts_rows = length / 2 <= np.ptp(numbers) < 1.25 * length
    return bool(counts_rows or (steps > 0).all() or (steps < 0).all())


def _poorly_read(feature: Feature, column: Column, table: Table) -> list[str]:
    """A note on a column that the model may not read as the user means it."""
    name, text, (point, comma) = column.name, words(column), abs(column.readings)
    if not text.any():
        guessed = (point > comma) & (feature.decimal == ".") & (not table.layout.decimal)
        if not guessed.any() or any(map(marks_shown, table.columns)):
            return []
        return [f"Commas in {name!r} were read as grouping thousands; see decimal= (--decimal)."]
    # Many cells may start with a number, as in "19 kg" or among "<0.5" and "trace".
    amounts = [bool(re.match(r"\W*\d", t)) and not any(date_readings(t)) for t in column.texts]
    given = present(column)[column.codes].sum()
    if sum(amounts) > 10 and np.array(amounts)[column.codes].sum() > given / 4:
        return [
            f"Column {name!r} was not read as numbers, because {first_of(column, text, table)}. "
            f"For a measurement, write plain numbers, or name such words in missing= (--missing)."
        ]
    if np.sort(np.bincount(column.codes))[:-MAX_CATEGORIES].sum() > given / 10:
        return [f"The model makes no use of the rare values in {name!r}, or of free text."]
    twins = look_alikes(column.texts)
    return [f"In {name!r}, these may count as different: {listing(twins)}."] * bool(twins)
