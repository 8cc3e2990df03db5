"""What every route does about copies and order (Chapter 16).

Where the rows can be read in two ways, the certificate holds under both. Where they contradict
the assumption that they are i.i.d., there is no certificate. `independent=True` turns both off.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from pacnb import keys
from pacnb.bounds import clopper_pearson, clopper_pearson_lower
from pacnb.certificate import ZERO_ONE, Certificate, amend, round_up
from pacnb.divergences import kl_inv_lower
from pacnb.rows import Rows
from pacnb.streams import stream
from pacnb.typing import Array, Indices, NDArray
from pacnb.votes import TooFewRowsError

#: Gives the certificate of one predictor on the rows at some positions.
Certify: TypeAlias = Callable[[Indices], Certificate]
#: ``errors(train, test)`` fits on the rows at `train`, and gives the 0-1 losses at `test`, or their
#: expectations.
Errors: TypeAlias = Callable[[Indices, Indices], NDArray[Any]]
#: A column's name; its distinct numbers or texts, in order; and each row's rank among those.
Column: TypeAlias = tuple[Any, NDArray[Any], Indices]
#: The rows to hold out, their description, and the level of the test.
Split: TypeAlias = tuple[NDArray[np.bool_], str, float]
#: The chance with which a test for a broken assumption may refuse rows that are i.i.d.
LEVEL = 0.001
#: A smooth dependence gives a `clustering` of up to 0.15. These suggest subjects, and show them.
SUSPECT, STRONG = 0.2, 0.45


def under_both_readings(
    rows: Rows, certify: Certify, plain: Certificate | None = None, chance: Array | None = None
) -> Certificate:
    """The larger of the `plain` certificate, and the one that holds if equal rows are copies.

    Equal rows are different cases that look alike, or one case that was copied. Under the second
    reading each distinct row counts once, and only if the model saw no copy of it. Whichever
    reading is true, its certificate holds, so the larger holds too, with no split of δ.

    `certify` gives the certificate of the *same* predictor on the rows at some positions, and
    by default `plain` is that of all rows. If it scores a row against only a part of an ensemble,
    `chance` is that part, for each row.
    """
    plain = plain or certify(np.arange(len(rows)))
    _, first, case, copies = np.unique(rows.keys, True, True, True)
    # Equal rows within one group are no matter, since the group counts once.
    units = np.arange(len(rows)) if rows.groups is None else rows.groups
    distinct = units == units[first][case]
    kept = distinct & (rows.seen == 0)
    if rows.independent or kept.all():
        return plain

    def certified(among: NDArray[np.bool_]) -> Certificate:
        try:
            return certify(np.flatnonzero(among)) if among.any() else amend(plain, value=high)
        except TooFewRowsError:
            return amend(plain, value=high)

    (low, high), repeats = plain.loss_range, int((~kept).sum())
    second, allowance = certified(kept), 0.0
    # Oversampling copies one class, so that few of its cases are left to score. If that takes its
    # share from p down to q, the risk is higher than the scored rows show by up to p − q times the
    # risk on that class.
    cases = np.bincount(rows.classes, distinct * copies[case] / (copies[case] + rows.seen))
    scored = np.bincount(rows.classes, kept * (1 if chance is None else chance))
    missing = cases - cases.sum() * scored / max(scored.sum(), 1e-300)
    for label in np.flatnonzero(missing >= 1) if not second.vacuous else ():
        share = clopper_pearson(np.floor(missing[label]), np.ceil(cases.sum()), plain.delta)
        allowance += share * (certified(kept & (rows.classes == label)).value - low)
    value = min(second.value + allowance, high)
    note = (
        f"{repeats:,} of the {len(rows):,} scored rows repeat another row. The bound holds whether "
        f"they are copies ({round_up(value)}) or different cases that look alike "
        f"({round_up(plain.value)}, which independent=True gives)."
    )
    found = plain
    if value > plain.value:
        note += f" It adds an estimated {allowance:.2g} for oversampling." if allowance else ""
        inputs = {**second.inputs, "class_allowance": allowance}
        found = amend(plain, value=value, inputs=inputs, parameters=second.parameters)
    return amend(found, note, inputs={"repeated_share": repeats / len(rows)})


def last_rows(rows: Rows, places: Indices | None = None) -> NDArray[np.bool_]:
    """The last 30% of the rows of each class, or of its groups, as given or in order of `places`.

    For i.i.d. rows this split has the law of a random one, even if they are sorted by class.
    """
    units = np.arange(len(rows)) if rows.groups is None else rows.groups
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    classes, last = rows.classes[first], np.zeros(len(first), dtype=bool)
    for label in np.unique(classes):
        at = np.flatnonzero(classes == label)
        at = at if places is None else at[np.argsort(places[first[at]], kind="stable")]
        last[at[len(at) - int(0.3 * len(at)) :]] = True
    return last[unit]


def check_split(rows: Rows, found: Certificate, errors: Errors, split: Split, remedy: str) -> None:
    """Refuse if the same recipe, on a second `split`, errs more often than `found` allows.

    A refusal promises nothing, so this test costs no δ.
    """
    second, what, level = split
    if rows.independent or found.vacuous or second.all() or not second.any():
        return
    losses = np.asarray(errors(np.flatnonzero(~second), np.flatnonzero(second)))
    low, high = found.loss_range
    if rows.groups is not None:
        groups = keys.codes(rows.groups[second])
        losses = np.bincount(groups, losses) / np.bincount(groups)
    if losses.dtype == bool:
        least = clopper_pearson_lower(losses.sum(), len(losses), level)
    else:
        share = np.clip((losses.mean() - low) / (high - low), 0, 1)
        least = kl_inv_lower(share, np.log(1 / level) / len(losses))
    if low + (high - low) * least > found.value:
        observed, mean = found.inputs.get("emp_risk"), losses.mean()
        form, errs = ".1%", f"errs on {mean:.1%} of"
        if found.loss != ZERO_ONE:
            form, errs = ".4g", f"has a mean loss of {mean:.4g} on"
        random = "" if observed is None else f"the error is {observed:{form}}, and "
        raise ValueError(
            f"the rows do not look independent, so there is no certificate. Taken as they come, "
            f"{random}the bound would be {found.value:{form}}; but fitted without {what}, the "
            f"model {errs} those. If several rows belong to one subject, site or "
            f"period, name it in {remedy}. If the rows are independent and were merely sorted, "
            "say so with independent=True (--independent)."
        )


def check_order(rows: Rows, found: Certificate, errors: Errors) -> None:
    """`check_split` on the last rows, if neighbouring rows are alike; otherwise it spares the fit.

    That likeness is evidence already, so the error itself, and not its lower limit, then decides.
    """
    if not (rows.independent or found.vacuous) and neighbours_are_alike(rows):
        split = last_rows(rows), "the last rows of each class", 0.5
        check_split(rows, found, errors, split, "groups, on a hold-out set of whole subjects")


def second_splits(rows: Rows) -> Iterator[Split]:
    """The splits to try: the last rows as they are given, and `splits_by_column` of `X`."""
    level = 0.5 if neighbours_are_alike(rows) else LEVEL
    yield last_rows(rows), "the last rows of each class", level
    names = list(getattr(rows.X, "column_names", getattr(rows.X, "columns", ())))
    if not sparse.issparse(rows.cells) and (names or rows.cells.shape[1] <= 100):
        columns = zip(names or range(100), map(_distinct, rows.cells.T), strict=False)
        at = np.unique(rows.keys if rows.groups is None else rows.groups, True)[1]
        at = stream(0, "suspects").permutation(at)
        yield from splits_by_column(rows, [(name, *column) for name, column in columns], at)


def splits_by_column(rows: Rows, columns: list[Column], at: Indices) -> Iterator[Split]:
    """The last rows by each column of times, and by the column by which the rows cluster most.

    That column may name subjects. The likeness is evidence already, so there we ask for less.
    Copies, and rows of one group, may be as alike as they please. So we look only at the rows `at`,
    which are one of each, in random order.
    """
    what = f"the last {'rows' if rows.groups is None else 'groups'} of each class in the order of"
    varied = sorted(columns, key=lambda column: -len(column[1]))
    witnesses, most = np.array([ranks[at] for _, _, ranks in varied[:30]]).T, SUSPECT
    for j, (name, cells, ranks) in enumerate(c for c in varied if len(c[1]) >= 8):
        if holds_times(name, cells):
            yield last_rows(rows, ranks), f"{what} column {name!r}", LEVEL
        # In "take5_ann.wav" the subject comes last, so texts are sorted from their ends too.
        ends = [np.array([text[::-1] for text in cells], object)] if cells.dtype == object else []
        for places in (ranks, *(_ranks(texts)[ranks] for texts in ends)):
            order = np.argsort(places[at], kind="stable")
            score = clustering(np.delete(witnesses, slice(j, j + 1), axis=1), order)
            # A number can give the label away by itself. Many classes may be its narrow bands.
            if not ends and rows.classes.max() < 10:
                score = max(score, clustering(np.eye(10)[rows.classes[at]], order) - 0.35)
            if score > most:
                most, suspect = score, (name, places, at[order])
    if most > SUSPECT:
        name, places, order = suspect
        most = max(most, clustering(np.array([*map(_ranks, rows.cells.T)]).T, order))
        yield last_rows(rows, places), f"{what} column {name!r}", 0.5 if most > STRONG else 0.02


def holds_times(name: Any, cells: NDArray[Any]) -> bool:
    """Dates; or, under a name that says so, a spreadsheet's days, Unix times or 20240131."""
    if cells.dtype == object:
        return 2 * sum(bool(re.match(r"\d{4}-\d\d-\d\d", cell)) for cell in cells) > len(cells)
    return bool(np.mean(cells > 30_000) > 0.5 and re.search("(?i)time|date|epoch", str(name)))


def clustering(table: NDArray[Any], order: Indices) -> float:
    """How much more alike, beyond chance, neighbours in an `order` are than rows some way apart.

    The unit is the difference between random rows, and "some way" is a twentieth of the table.
    Subjects, or readings of one day, give up to 1.
    """
    n, lag = len(order), len(order) // 20 + 1
    pairs = np.arange(0, n - lag, n // 2000 + 1)
    here, near, far = (table[order[pairs + step]] for step in (0, 1, lag))
    chance = abs(here - here[stream(0, "pairs").permutation(len(here))]).sum(axis=0)
    gains = (abs(far - here) - abs(near - here)).sum(axis=0)[chance > 0] / chance[chance > 0]
    return gains.mean() - 3 / np.sqrt(n * gains.size) if gains.size else 0.0


def _distinct(column: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """The distinct cells in order, as numbers if all are, or else as texts; and each row's rank."""
    if column.dtype == object:
        texts = str in map(type, column)
        column = np.array([*map(str, column)], object) if texts else column.astype(float)
    return np.unique(column, return_inverse=True)


def _ranks(column: NDArray[Any]) -> Indices:
    return _distinct(column)[1]


def neighbours_are_alike(rows: Rows, z: float = 3.7) -> bool:
    """Whether, within a class, some column is correlated from row to row, or all are a little.

    The evidence must reach `z` standard deviations.
    """
    order, cells = np.argsort(rows.classes, kind="stable"), rows.cells
    if sparse.issparse(cells):
        cells = cells @ stream(0, "projection").standard_normal((cells.shape[1], 50))
    classes, products = rows.classes[order], []
    sizes = np.bincount(classes).clip(1)
    for ranks in map(_ranks, cells[order, :: cells.shape[1] // 200 + 1].T.copy()):
        ranks = ranks - (np.bincount(classes, ranks) / sizes)[classes]
        products.append(ranks[1:] * ranks[:-1] / max(ranks.var(), 1e-12))
    # In a random order, a sum of such products over their length is about standard normal.
    return any(np.sum(each) > z * np.linalg.norm(each) for each in (*products, sum(products)))
