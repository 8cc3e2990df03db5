"""A table as a learning task: its labels, its groups, its split, and its rows as numbers."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from pacnb.keys import codes
from pacnb.rows import Rows, group_codes, names_subjects
from pacnb.tables.cells import first_of
from pacnb.tables.choosing_features import check_stray_words, choose_features
from pacnb.tables.dates import in_iso_form
from pacnb.tables.features import Feature, encode, present, ranked, with_missing
from pacnb.tables.labels import find_target, read_labels
from pacnb.tables.reading import as_table
from pacnb.tables.table import Column, Table
from pacnb.typing import Indices

Names: TypeAlias = Iterable[str]


class Task:
    """The labelled rows of a table, checked against the options of `certify_table`.

    The `lists` are its options `drop`, `keep` and `missing`.
    """

    def __init__(
        self, table: Table, target: str | None, groups: Any, independent: bool, **lists: Names
    ) -> None:
        column, self.missing = find_target(table, target), _names(lists["missing"])
        dropped, self.keep = ({table[n].name for n in _names(lists[k])} for k in ("drop", "keep"))
        self.classes, y, notes = read_labels(column, self.missing, column.name in self.keep)
        labelled, self.length = np.flatnonzero(y >= 0), len(table)
        self.target, self.y, self.independent = column.name, y[labelled], independent
        self.notes, part = [*notes, *table.notes], table.take(labelled)
        #: All columns but the target, even dropped ones, since any may betray a dependence.
        self.others = [with_missing(c, self.missing) for c in part.columns if c.name != self.target]

        ids = None
        if groups is not None:
            ids = table[groups] if isinstance(groups, str) else as_table({"": groups})[""]
            if ids is column or len(ids.codes) != len(table):
                raise ValueError(f"groups must have {len(table):,} rows, and not be the target")
            ids = with_missing(ids, self.missing).take(labelled)
        #: What names the groups, if anything, and each row's group. Or else each row is one.
        self.group, self.units = self._groups(ids, part)

        dropped |= {self.target, self.group or "", "qid" * table.sparse}
        used, layout = tuple(c for c in part.columns if c.name not in dropped), table.layout
        names = Counter(re.sub(r"#\d+$", "", c.name) for c in (column, *used))
        if twins := [name for name in table.names if names[name] > 1]:
            raise ValueError(
                f"more than one column is named {twins[0]!r}. Rename them, or name one in "
                f"drop= (--drop): the first as {twins[0]!r}, the second as {twins[0] + '#2'!r}."
            )
        if [name for name in layout.names if name] != table.names:  # a table built by hand
            layout = replace(layout, names=tuple(table.names), sparse=table.sparse)
        self.inputs = replace(part, columns=used, layout=layout)
        check_stray_words([c for c in self.others if c.name not in dropped], part)

    def _groups(self, given: Column | None, table: Table) -> tuple[str | None, Indices]:
        """The groups that the user gave, or else those of the coarsest column of subjects."""
        way_out = "If it names no subjects, name it in keep= (--keep)."
        subjects = [c for c in self.others if _is_subject(c) and c.name not in self.keep]
        subjects = [] if self.independent else sorted(subjects, key=lambda c: len(c.texts))
        if not (ids := given or next(iter(subjects), None)):
            return None, np.arange(len(table))
        name = ids.name or "groups"
        if not given:
            self.notes += [f"{name!r} is named like a subject, so it gives the groups. {way_out}"]
        if not present(ids).all():
            where = first_of(ids, ~present(ids), table)
            raise ValueError(f"every row needs a group, but in column {name!r} {where}")
        units = group_codes(np.array(in_iso_form(ids.texts), object)[ids.codes], len(table))
        for column in subjects:
            named = present(column)[column.codes]
            if codes(column.codes[named], units[named]).max() > codes(column.codes[named]).max():
                cause = f"the subjects in {column.name!r} are in several groups of {name!r}"
                raise ValueError(f"{cause}, so those are not independent. {way_out}")
        return name, units

    def split(self, share: float | None, random: np.random.Generator) -> list[Indices]:
        """The rows that fix the encoding, and the `share` to score. No group is on both sides.

        A method that scores the rows that it trains on names no share, and gives up a tenth.
        """
        n, rows = int(self.units.max()) + 1, len(self.units)
        tenth = round(min(max(rows // 10, 30), 1000, rows // 2) * n / rows) or 1
        cut = n - max(round(n * share), 1) if share else tenth
        if (first := random.permutation(n)[self.units] < cut).sum() < 10 and share:
            raise ValueError(
                f"{n - cut:,} of {n:,} {'groups' if self.group else 'rows'} are held out, and too "
                "few left to train on; see holdout_share= (--holdout-share)"
            )
        return [np.flatnonzero(first), np.flatnonzero(~first)]

    def encode(self, first: Indices) -> tuple[Rows, tuple[Feature, ...], list[str]]:
        """The rows as numbers, by features that are chosen on the `first`; those; and notes."""
        # The sizes of the scored groups must not reach the encoding, so we estimate the length.
        length = len(first) * (self.units.max() + 1) / len(np.unique(self.units[first]))
        length, table = length if self.group else self.length, self.inputs
        features, columns, notes = choose_features(table, first, length, self.keep, self.missing)
        for i, column in enumerate(columns if len(first) < len(table) else ()):
            unknown, blank = (c[column.codes] for c in features[i].uninformative(column, table))
            shares = {"unfamiliar": np.delete(unknown, first).mean(), "blank": blank.mean()}
            features[i] = replace(features[i], **shares)
        cells = np.column_stack([ranked(c)[1] for c in columns]) + 0.5  # no row numbers
        rows = Rows.of(cells, self.y, independent=self.independent)
        rows = replace(rows, X=encode(features, columns), groups=self.units if self.group else None)
        return rows, tuple(features), [*self.notes, *notes]


def _is_subject(column: Column) -> bool:
    """Whether a column is named like a subject and repeats. A query of svmlight is a subject."""
    given = column.codes[present(column)[column.codes]]
    return len(given) > 0 and names_subjects(column.name.replace("qid", "id"), given)


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))
