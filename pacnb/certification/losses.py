"""Certificates from the losses that a fixed predictor made on rows that it never saw."""

from dataclasses import replace
from typing import Any

import numpy as np

from pacnb import checks
from pacnb.bounds import anytime, betting, clopper_pearson
from pacnb.certificate import ZERO_ONE, Certificate, amend
from pacnb.keys import NUMBERS
from pacnb.rows import check_indexes, group_codes
from pacnb.typing import Array, ArrayLike

_OUTWARDS = 4 * np.finfo(float).eps  # covers the rounding errors of scaling, there and back
_STOPPING = "It pays for stopping: it holds for all numbers of rows at once, so stop when you like."


def certify_losses(
    losses: ArrayLike,
    loss_range: tuple[float, float] = (0, 1),
    groups: ArrayLike | None = None,
    delta: float = 0.05,
    *,
    loss: str = "",
    quantity: str = "",
    candidates: int = 1,
    bound: str | None = None,
) -> Certificate:
    """Bound the expected loss of a predictor, from its `losses` on rows that it never saw.

    The bound is `pacnb.bounds.betting`. Losses of type `bool`, such as ``predicted != y``, are 0-1
    by declaration and get the Clopper-Pearson bound; numbers that happen to be 0 and 1 do not.

    Parameters
    ----------
    losses : array
        One loss for each row.
    loss_range : (float, float)
        The least and the largest loss that *any* row could have, stated without looking at these.
        A loss outside it is an error.
    groups, delta
    loss : str
        The name of the loss, such as ``"absolute error"``.
    quantity : str
        What is bounded, in words, such as ``"the share of late parcels"``.
    candidates
    bound : {"anytime"}, optional
        Ask for `pacnb.bounds.anytime` if you watch the certificate while rows come in, and stop
        when you like it. Groups must then come in whole.

    Returns
    -------
    Certificate
        With probability at least 1 − δ, the expected loss is at most its `value`.

    Notes
    -----
    The rows, or the groups, must be i.i.d., and the predictor must not depend on them. See
    Theorem 18.1 and Corollary 18.1 of the book.

    Examples
    --------
    >>> import pacnb
    >>> minutes_late = [0, 5, 5, 10, 30] * 100
    >>> pacnb.certify_losses(minutes_late, loss_range=(0, 60), loss="delay")
    With confidence 95%, the expected delay is at most 11.49 (betting bound, losses in [0, 60])...
    """
    low, high = checks.interval("loss_range", loss_range)
    each, values = delta_each(delta, candidates), checked_losses(losses, low, high)
    checks.choice("bound", bound, (None, "anytime"))
    zero_one = np.asarray(losses).dtype == bool and (low, high) == (0, 1)
    scaled = (values - low) / (high - low)
    inputs: dict[str, Any] = {"n": len(values), "emp_risk": values.mean()}
    if groups is not None:
        check_indexes(losses=losses, groups=groups)
        codes = group_codes(groups, len(values))
        scaled, means = (np.bincount(codes, each) / np.bincount(codes) for each in (scaled, values))
        inputs = {"n": len(scaled), "rows": len(values), "emp_risk": means.mean()}
    if zero_one and groups is None and not bound:
        inputs = {"errors": int(values.sum()), **inputs}
        bound, value = "clopper_pearson", clopper_pearson(values.sum(), len(values), each)
    else:
        distinct, counts = np.unique(scaled, return_counts=True)
        share = np.ravel((anytime if bound else betting)(distinct, each, counts=counts))[-1]
        bound, share = bound or "betting", share + _OUTWARDS
        value = min(np.nextafter(low + (high - low) * share, np.inf), high)
    if loss or groups is not None or not zero_one:
        risk = "the error rate" if zero_one and not loss else f"the expected {loss or 'loss'}"
        quantity = quantity or risk
    quantity = quantity if groups is None else f"{quantity}, averaged over new groups,"
    loss = loss or (ZERO_ONE if zero_one else "bounded loss")
    words: dict[str, Any] = {"loss": loss, "loss_range": (low, high), "quantity": quantity}
    notes = (_STOPPING,) if bound == "anytime" else ()
    found = Certificate(value, each, bound, "predictor", inputs=inputs, notes=notes, **words)
    return paid(found, delta, candidates)


def certify_best(
    losses: Any,
    loss_range: tuple[float, float] = (0, 1),
    groups: ArrayLike | None = None,
    delta: float = 0.05,
    **options: Any,
) -> Certificate:
    """Pick the best of K settings, models or prompts on one set of rows, and certify it on them.

    The winner has the least mean loss. Its bound is that of `certify_losses` at δ/K, at which all
    K hold together.

    Parameters
    ----------
    losses : array or data frame
        Rows × candidates: a column for *every* candidate that was tried. For errors give `bool`,
        such as ``predicted != y``, which gets the Clopper-Pearson bound.
    loss_range : (float, float)
        The least and the largest loss that *any* row could have, stated without looking at these.
    groups, delta
    **options
        The keyword arguments of `certify_losses`. With ``bound="anytime"`` you may stop when you
        like. Give `candidates` if there were more than the columns, or more than the rows: a table
        that may be lying on its side is otherwise refused.

    Returns
    -------
    Certificate
        With probability at least 1 − δ, the winner's expected loss is at most its `value`. The
        winner is ``parameters["best"]``: the number of its column, or in a frame the name.

    Notes
    -----
    The rows, or the groups, must be i.i.d. No candidate may depend on them: a prompt that was
    written after a look at another's mistakes needs new rows. See Proposition 24.2 of the book.

    Examples
    --------
    >>> import numpy as np
    >>> import pacnb
    >>> wrong = np.arange(500)[:, None] < [60, 40, 50]  # 60, 40 and 50 errors in 500 rows
    >>> found = pacnb.certify_best(wrong)
    >>> found.parameters["best"], found.value
    (1, 0.1097...)
    """
    table = np.asarray(checks.unmasked("losses", losses))
    n, size = checks.shaped("losses", table, (None, None), "have the shape rows × candidates").shape
    if size > n and "candidates" not in options:
        raise ValueError("losses has more candidates than rows: transpose it, or pass candidates")
    check_indexes(losses=losses, groups=groups)
    options["candidates"] = checks.one_count("candidates", options.get("candidates", size), size)
    every = [certify_losses(column, loss_range, groups, delta, **options) for column in table.T]
    best = int(np.argmin([found.inputs["emp_risk"] for found in every]))
    name = getattr(losses, "column_names", getattr(losses, "columns", range(size)))[best]
    name = name if isinstance(name, NUMBERS) else str(name)
    found, note = every[best], f"The best is candidate {name}."
    return replace(found, parameters={"best": name, **found.parameters}, notes=(*found.notes, note))


def delta_each(delta: float, candidates: int) -> float:
    """The share of δ for each of several candidates."""
    return checks.one_confidence(delta) / checks.one_count("candidates", candidates)


def paid(found: Certificate, delta: float, candidates: int) -> Certificate:
    """State a certificate that was computed at `delta_each` as one for the chosen candidate."""
    if (size := int(candidates)) == 1:
        return found
    note = (
        f"It pays for a choice among {size:,} candidates on these rows, all of which must have "
        "been fixed before the rows were seen."
    )
    parameters = {"candidates": size, "delta_each": found.delta}
    return amend(found, note, delta=delta, parameters=parameters)


def checked_losses(losses: ArrayLike, low: float, high: float) -> Array:
    """Check one loss for each row, within the declared range."""
    values = checks.finite("losses", losses)
    values = values[:, 0] if values.shape[1:] == (1,) else values
    checks.shaped("losses", values, (None,), "hold one number for each row")
    if (kind := np.asarray(losses).dtype) in (np.float32, np.float16):
        with np.errstate(over="ignore"):  # a loss that was capped in that precision is at the end
            for end in (low, high):
                values = np.where(values == float(kind.type(end)), end, values)
    if (outside := np.flatnonzero((values < low) | (values > high))).size:
        raise ValueError(
            f"losses must lie in loss_range, [{low:g}, {high:g}]; got {float(values[outside[0]])!r}"
            f" at position {outside[0]} ({outside.size:,} outside in all). Declare a range that no "
            "row could leave, or cap the loss yourself and certify the capped loss."
        )
    return values
