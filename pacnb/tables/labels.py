"""The target column: its classes, and the rows that have no label."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pacnb.tables.features import look_alikes, with_missing
from pacnb.tables.header import NO_HEADER
from pacnb.tables.table import Column, Table, listing
from pacnb.typing import Array, NDArray

MAX_CLASSES = 200
_WHOLE = re.compile(r"\+?(-?\d+)(?:[.,]00?)?")


def find_target(table: Table, target: str | None) -> Column:
    if table.sparse:
        return table.columns[0]
    if target is None:
        raise ValueError(f"name the column to predict in target= (--target): {table!r}")
    name, names = table[target].name, table.names
    # The user may mean column 3 of a file whose first row has a 3 elsewhere.
    elsewhere = name.isdigit() and 0 < int(name) <= len(names) and names[int(name) - 1] != name
    numbered = {"0", "1"} <= set(names) or names[:2] == ["1", "2"]
    if elsewhere and not numbered and (table.layout.delimiter or table.layout.sheet):
        raise ValueError(f"the names {listing(names)} may be a row of data. {NO_HEADER}")
    return table[target]


def read_labels(
    column: Column, missing: Collection[str], keep: bool
) -> tuple[list[str], NDArray[np.intp], list[str]]:
    """The sorted classes; each row's number among them, or -1 if it has no label; and notes.

    Labels are taken as written, but 1, +1 and 1.0 are one label. A word such as NA may well name a
    class, and a model that never learnt it would be wrong on all its rows. So it is missing only
    if the user says so. With `keep`, that goes for "?" too.
    """
    pairs = list(zip(column.texts, column.written, strict=True))
    texts = tuple(written if keep or written[:1].isalpha() else text for text, written in pairs)
    texts = with_missing(replace(column, texts=texts), missing).texts
    labels = [match[1] if (match := _WHOLE.fullmatch(text)) else text for text in texts]
    counts, dropped, notes = Counter[str](), Counter[str](), []
    for label, written, n in zip(labels, column.written, np.bincount(column.codes), strict=True):
        (counts if label else dropped)[label or written] += int(n)
    if dropped:
        spellings = ", ".join(f"{n:,} {listing([w]) if w else 'blank'}" for w, n in dropped.items())
        notes.append(f"Rows left out for lack of a label: {dropped.total():,} ({spellings}).")
        if not keep and any(word and word not in missing for word in dropped):
            notes[0] += " If a sign there is a class, name the target in keep= (--keep)."
    if problem := _no_classes(counts, column.values[[bool(label) for label in labels]]):
        raise ValueError(" ".join([f"the target {column.name!r} {problem}.", *notes]))

    kept = [label for label, text in zip(labels, column.texts, strict=True) if label and not text]
    if kept and not keep:
        notes += [f"{listing(kept)} was kept as a class. If it is none, use missing= (--missing)."]
    if twins := look_alikes(classes := sorted(counts)):
        notes.append(f"Labels that look alike were kept as separate classes: {listing(twins)}.")
    codes = np.array([classes.index(label) if label else -1 for label in labels])
    return classes, codes[column.codes], notes


def _no_classes(counts: Counter[str], values: Array) -> str:
    """What is wrong with the labels, if anything, given their `values` as numbers."""
    values, size = values[~np.isnan(values)], len(counts)
    if not counts:
        return "has no values. If it holds formulas, open the file in a spreadsheet and save it"
    if size == 1:
        return f"has only one class, {listing(counts)}; a classifier needs two or more"
    many = size > max(counts.total() / 2, 10) or size > MAX_CLASSES
    fine_grained = size > (10 if (values % 1).any() else 30) and min(counts.values()) < 5
    if len(values) > 0.9 * size and (many or fine_grained):
        return (
            f"looks continuous ({size:,} different numbers), but this trains classifiers. "
            "Group its values into classes, or certify a regressor of your own with pacnb.certify"
        )
    if many or max(map(len, counts)) > 200:
        return f"looks like free text; it needs at most {MAX_CLASSES} short labels that repeat"
    return ""
