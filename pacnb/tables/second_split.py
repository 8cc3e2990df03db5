"""Test a table's rows for independence, by splitting them in other ways than at random.

For i.i.d. rows, the last 30% of each class are as good as a random 30%. So we fit a small forest
on each split, and refuse if it errs far more often on the last rows (Chapter 16). The forest is
the same whatever model is certified: a loose bound, or a model that cannot memorise, would hide
the evidence. "Last" is meant in the file's order, in that of each column of times, and in that of
the column which looks most like a name of subjects.
"""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from pacnb import guards
from pacnb.certification.scoring import Scores
from pacnb.rows import Rows
from pacnb.streams import stream
from pacnb.tables.features import ranked
from pacnb.tables.methods import forest_options
from pacnb.tables.task import Task
from pacnb.typing import Indices, NDArray

_TREES = 20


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
    at = np.intersect1d(np.unique(task.units, True)[1], np.unique(rows.keys, True)[1])
    last, level = f"the last {'groups' if task.group else 'rows'} of each class", guards.LEVEL
    if guards.neighbours_are_alike(rows.take(at)):  # that is evidence already, so we ask for less
        level = 0.5 if guards.clustering(rows.cells, at) > guards.STRONG else 0.02
    columns = [(column.name, *ranked(column)) for column in task.others]
    columns = [c for c in columns if c[0] != task.group or guards.holds_times(*c[:2])]
    by_column = guards.splits_by_column(rows, columns, random.permutation(at))
    for split in [(guards.last_rows(rows), last, level), *by_column]:
        guards.check_split(rows, found, errors, split, "groups= (--group)")
