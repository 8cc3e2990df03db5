"""Read columns as training did, or refuse. Training itself reads its rows through here.

A cell's value depends on the cell and the model alone. The rest of its batch can only lead to a
refusal, when it shows that the cell was meant otherwise.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from pacnb.bounds import clopper_pearson, clopper_pearson_lower
from pacnb.tables.cells import MARKS, first_of, mark_in_doubt, marks_shown
from pacnb.tables.dates import date_readings, orders_shown
from pacnb.tables.features import Feature, words
from pacnb.tables.table import Column, Table, listing

_LEVEL, _TOLERATED = 0.001, 0.02


def read_columns(
    table: Table, given: Iterable[tuple[Feature, Column]], missing: Collection[str], delimiter: str
) -> list[Column]:
    """Read each feature's column as in training, whose file had this `delimiter`, or refuse."""
    decimal = table.layout.decimal
    pairs = [(f, replace(f.read(column, missing, decimal), name=f.column)) for f, column in given]
    numeric = [(feature, column) for feature, column in pairs if not feature.categories]
    departures = {mark for f, column in numeric for mark in marks_shown(column) - {f.decimal}}
    changed = "" if table.layout.delimiter == delimiter else table.layout.delimiter
    for feature, column in pairs:
        if not feature.categories:
            _check_numbers(feature, column, table)
        elif feature.decimal:
            _check_dates(feature, column, table, bool(changed and delimiter))
    for feature, column in numeric:
        # A comma between cells suggests a point, and a semicolon perhaps a comma. A model of
        # format 1 does not know its mark.
        own = feature.decimal or ("," if "," in "".join(column.texts) else "") + "."
        guesses = {",": ".", ";": "," + own}.get(changed, own)
        for mark in sorted(marks_shown(column) or decimal or departures or guesses):
            meant = column.readings[MARKS.index(mark)]
            if (differ := (meant != column.values) & ~np.isnan(column.values)).any():
                raise mark_in_doubt(column, differ, table)
    return [column for _, column in pairs]


def _check_numbers(feature: Feature, column: Column, table: Table) -> None:
    """Refuse a word, and a number that a per cent sign, gained or lost, makes 100 times wrong."""
    signed = np.array(["%" in text for text in column.texts])
    lost = ~signed & (abs(column.values - feature.centre) > 4 * feature.scale)
    gained = signed & (abs(feature.centre) + feature.scale > 2) & (feature.percent is False)
    if (bad := words(column) | (lost if feature.percent else gained)).any():
        kind = "percentages" if feature.percent else "numbers"
        raise ValueError(
            f"the model reads column {column.name!r} as {kind}, but {first_of(column, bad, table)}"
            f". Correct the cell, or train with that word in missing= (--missing)."
        )


def _check_dates(feature: Feature, column: Column, table: Table, restyled: bool) -> None:
    """Refuse a date such as 01/02/2024 if the new rows may order it otherwise than the model."""
    readings, known = list(map(date_readings, column.written)), set(feature.categories)
    shown, doubtful = orders_shown(readings), np.zeros(len(readings), dtype=bool)
    for i, (text, both) in enumerate(zip(column.texts, readings, strict=True)):
        agreed = feature.day_first in shown or not (shown or restyled)
        if feature.day_first is None:
            agreed = text not in both or (shown == {text == both[0]} and not {*both} <= known)
        doubtful[i] = all(both) and both[0] != both[1] and bool({*both} & known) and not agreed
    if doubtful.any():
        raise ValueError(
            f"cannot tell whether the day or the month comes first in column {column.name!r} "
            f"({first_of(column, doubtful, table)}). Write dates as 2024-01-31."
        )


def check_familiar(feature: Feature, column: Column, table: Table, inputs: Any) -> None:
    """Refuse new rows if far more of their cells tell the model nothing than scored rows' did.

    Such cells are written in another way, or the rows come from another source. The difference
    must exceed, by two in a hundred, the chance variation of these rows and of the training table,
    whose size is among the certificate's `inputs`.
    """
    unknown, blank = feature.uninformative(column, table)
    for cells, usual in (unknown, feature.unfamiliar), (blank, feature.blank):
        count, n = int(cells[column.codes].sum()), len(table)
        if not count or (table.sparse and usual):  # how many zeros there are depends on the class
            continue
        measured_on = inputs["n"] if usual and cells is unknown else inputs["rows"]
        most = clopper_pearson(round(usual * measured_on), measured_on, _LEVEL) + _TOLERATED
        all_new = count == n and not usual and bool(feature.categories) and cells is unknown
        if all_new or clopper_pearson_lower(count, n, _LEVEL) > most:
            known = f"; it knows {listing(feature.categories, 3)}" * bool(feature.categories)
            raise ValueError(
                f"in {count:,} of {n:,} rows, column {column.name!r} is empty or holds a value "
                f"that the model does not know ({first_of(column, cells, table)}{known}), so "
                "the certificate is not for these rows. To label them anyway, pass strict=False."
            )
