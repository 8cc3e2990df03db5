"""Test a table's rows for independence, by splitting them in other ways than at random.

For i.i.d. rows, the last 30% of each class are as good as a random 30%. So we fit a small forest
on each split, and refuse if it errs far more often on the last rows (Chapter 16). The forest is
the same whatever model is certified: a loose bound, or a model that cannot memorise, would hide
the evidence. "Last" is meant in the file's order, in that of a column of times, and in that of
the column which looks most like a name of subjects.
"""

import re

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from pacnb import guards
from pacnb.certification.scoring import Scores
from pacnb.rows import Rows
from pacnb.streams import stream
from pacnb.tables.dates import date_readings
from pacnb.tables.features import ranks, words
from pacnb.tables.methods import forest_options
from pacnb.tables.table import Column
from pacnb.tables.task import Task
from pacnb.typing import Indices, NDArray

_TREES, _LEAST_SUBJECTS, _MOST_WITNESSES = 20, 8, 30


def check_independence(task: Task, rows: Rows, seed: int) -> None:
    """Refuse unless the rows are independent by the user's word, or pass every second split."""
    random = stream(seed, "second split")

    def errors(train: Indices, test: Indices) -> NDArray[np.bool_]:
        options = forest_options(len(task.classes), len(train), int(random.integers(2**31)))
        forest = ExtraTreesClassifier(_TREES, **options).fit(rows.X[train], rows.y[train])
        return forest.predict(rows.X[test]) != rows.y[test]

    held = guards.last_rows(rows, random.permutation(len(rows))[task.units])
    if rows.independent or not held.any():
        return
    train, test = np.flatnonzero(~held), np.flatnonzero(held)
    found = Scores(rows.take(test, train), errors(train, test)).certify(0.05)

    # Copies, and rows of one group, may be as alike as they please: look at one of each.
    of_groups, of_copies = (np.unique(k, return_index=True)[1] for k in (task.units, rows.keys))
    at = random.permutation(np.intersect1d(of_groups, of_copies))
    columns = [column for column in task.others if column.name != task.group]
    orders = {"": np.arange(len(rows))} | {c.name: ranks(c) for c in _times(task.others)[:1]}
    for name, places in (orders | (suspect := _suspect(columns, rows, at))).items():
        order, level = at[np.argsort(places[at], kind="stable")], guards.LEVEL
        # If neighbouring rows are alike, that is evidence already, and we ask for less.
        if name in suspect or (not name and guards.neighbours_are_alike(rows.take(order))):
            level = 0.5 if guards.clustering(rows.cells, order) > guards.STRONG else 0.02
        what = f"the last {'groups' if task.group else 'rows'} of each class"
        what += f" in the order of {name!r}" * bool(name)
        if not name or (np.diff(places) < 0).any():
            second = guards.last_rows(rows, places)
            guards.check_split(rows, found, errors, second, what, "groups= (--group)", level)


def _times(columns: list[Column]) -> list[Column]:
    """Dates; or, under a name that says so, a spreadsheet's days, Unix times or 20240131."""
    large = [column for column in columns if np.mean(column.values > 30_000) > 0.9]
    named = [column for column in large if re.search("(?i)time|date|epoch", column.name)]
    dated = [c for c in columns if all(any(date_readings(t)) for t in c.texts[:20] if t)]
    return [column for column in dated + named if len(column.texts) >= _LEAST_SUBJECTS]


def _suspect(columns: list[Column], rows: Rows, at: Indices) -> dict[str, Indices]:
    """The name and ranks of the column by which the rows `at` cluster most, if they do at all."""
    varied = sorted(columns, key=lambda column: -len(column.texts))[:_MOST_WITNESSES]
    witnesses, suspect, most = np.column_stack([ranks(c)[at] for c in varied]), {}, guards.SUSPECT
    for column in (column for column in columns if len(column.texts) >= _LEAST_SUBJECTS):
        # In "take5_ann.wav" the subject comes last, so texts are sorted from their ends too.
        for step in (1, -1) if (text := words(column).any()) else (1,):
            order = np.argsort((places := ranks(column, step))[at], kind="stable")
            score = guards.clustering(witnesses[:, [c is not column for c in varied]], order)
            # A number can give the label away by itself. Many classes may be its narrow bands.
            if not text and rows.y.max() < 10:
                score = max(score, guards.clustering(np.eye(10)[rows.y[at]], order) - 0.35)
            if score > most:
                suspect, most = {column.name: places}, score
    return suspect
