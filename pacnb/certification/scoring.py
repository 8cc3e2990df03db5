"""From labels and predictions to a loss for each row: the `loss` argument of `certify`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pacnb import checks
from pacnb.certificate import Certificate
from pacnb.certification.batches import row_by_row
from pacnb.certification.losses import certify_losses, checked_losses
from pacnb.guards import under_both_readings
from pacnb.rows import Rows, places
from pacnb.typing import ArrayLike, NDArray

_POWERS = {1.0: "absolute error", 2.0: "squared error"}


@dataclass(frozen=True)
class ErrorOn:
    r"""As a `loss`: the share of the rows of one class that get another label, or 1 − recall.

    .. math:: L_c(h) = \mathbb P(h(X) \ne c \mid Y = c)

    where h is the classifier and c the class.

    Parameters
    ----------
    label : str or int
        The class c.

    Attributes
    ----------
    label : str or int
        The same.

    Notes
    -----
    Given the labels, the rows of a class are i.i.d. draws from that class, so the Clopper-Pearson
    bound holds on them alone: Proposition 18.1 of the book.

    Examples
    --------
    >>> from pacnb.certification import ErrorOn, certify_predictions
    >>> truth = ["ill"] * 20 + ["well"] * 980
    >>> certify_predictions(["well"] * 1000, truth, loss=ErrorOn("ill")).value
    1.0
    """

    label: Any


@dataclass(frozen=True)
class ClippedError:
    r"""As a `loss`: the absolute or squared error, with outcomes and predictions clipped.

    .. math:: \ell(y, \hat y) = |c(y) - c(\hat y)|^p

    where c moves a number to the nearest point of [`low`, `high`], and p is the `power`.

    Parameters
    ----------
    low, high : float
        The range, stated without looking at the rows. The narrower, the lower the certificate.
    power : float
        At least 1. It is 1 for the absolute error, and 2 for the squared error.

    Attributes
    ----------
    low, high, power : float
        The same.

    Notes
    -----
    Within the range it is convex in the prediction, which a capped error is not. So `cross_certify`
    can average the models: Theorem 24.2 of the book.

    Examples
    --------
    >>> from pacnb import ClippedError
    >>> ClippedError(0, 10, power=2)([3, 50], [1, 9]).tolist()
    [4.0, 1.0]
    """

    low: float
    high: float
    power: float = 1

    def __post_init__(self) -> None:
        checks.interval("(low, high)", (self.low, self.high))
        checks.one("power", checks.in_range("power", self.power, 1, np.inf, "[)"))

    def __call__(self, y: ArrayLike, predicted: ArrayLike) -> NDArray[Any]:
        y, predicted = checks.finite("y", y), checks.finite("the predictions", predicted)
        return abs(y.clip(self.low, self.high) - predicted.clip(self.low, self.high)) ** self.power


Loss: TypeAlias = Callable[[Any, Any], ArrayLike] | ArrayLike | ErrorOn | None


class Scores(NamedTuple):
    """The rows that count, their losses, and the other arguments of `certify_losses`."""

    rows: Rows
    losses: NDArray[Any]
    loss_range: tuple[float, float] = (0, 1)
    loss: str = ""
    quantity: str = ""

    def on(self, at: Any, delta: float) -> Certificate:
        """The plain certificate from some of the rows."""
        groups = None if self.rows.groups is None else self.rows.groups[at]
        words: dict[str, Any] = {"loss": self.loss, "quantity": self.quantity}
        return certify_losses(self.losses[at], self.loss_range, groups, delta, **words)

    def certify(self, delta: float) -> Certificate:
        return under_both_readings(self.rows, lambda at: self.on(at, delta))


def score(rows: Rows, predicted: NDArray[Any], classes: Any, loss: Loss, loss_range: Any) -> Scores:
    """Apply a `loss`. `classes` is the model's own order of the labels, or None."""
    if loss is None or isinstance(loss, ErrorOn) or (callable(loss) and classes):
        check_labels(rows.y, predicted, classes)  # a cost matrix checks its own
    if isinstance(loss, ClippedError) and loss_range is None:
        kind = _POWERS.get(loss.power, f"|error|^{loss.power:g}")
        found = _by_function(rows, predicted, loss, (0, loss([loss.low], [loss.high])[0]))
        return found._replace(loss=f"{kind} of values clipped to [{loss.low:g}, {loss.high:g}]")
    if callable(loss):
        return _by_function(rows, predicted, loss, loss_range)
    if loss_range is not None:
        raise ValueError(
            "loss_range goes with a function as the loss; errors and cost matrices have their own"
        )
    if loss is None:
        return Scores(rows, predicted != rows.y)
    if not isinstance(loss, ErrorOn):
        return _by_costs(rows, predicted, classes, loss)
    label = np.asarray(loss.label).tolist()
    chosen = np.flatnonzero([truth == label for truth in rows.y.tolist()])
    if not chosen.size:
        raise ValueError(
            f"no row of y has the label {label!r}, so nothing can be said about it; "
            f"y has {np.unique(rows.y)[:10].tolist()}"
        )
    quantity = f"the share of the rows of class {label!r} that are missed"
    return Scores(rows.take(chosen), (predicted != rows.y)[chosen], quantity=quantity)


def check_labels(y: NDArray[Any], predicted: NDArray[Any], classes: Any) -> tuple[str, ...]:
    """Refuse labels in another code than the model's. Name any that it never gives."""
    possible, present = {*(classes or ()), *np.unique(predicted).tolist()}, set(y.tolist())
    if not possible & present:
        raise ValueError(
            f"y has the labels {sorted(present)[:10]}, and the model predicts "
            f"{sorted(possible, key=str)[:10]}. Give y in the model's own labels."
        )
    odd = sorted(present - possible)[:10]
    return (f"The model never gives these labels, so it errs on them: {odd}.",) if odd else ()


def _by_function(rows: Rows, predicted: NDArray[Any], loss: Any, loss_range: Any) -> Scores:
    y = rows.y
    losses = np.asarray(checks.unmasked("the loss", loss(y, predicted)))
    must = f"give one number for each of the {len(y):,} rows, not their mean"
    checks.shaped("loss(y, predicted)", losses, (len(y),), must)
    if loss_range is None and losses.dtype != bool:
        raise ValueError(
            "a function as the loss needs loss_range=(low, high): the least and the largest loss "
            "that any row could have, stated without looking at these"
        )
    low, high = checks.interval("loss_range", (0, 1) if loss_range is None else loss_range)
    checked_losses(losses, low, high)
    every = np.arange(len(y))
    losses = row_by_row(lambda at: loss(y[at], predicted[at]), every, losses, "the loss function")
    name = getattr(loss, "__name__", "")
    name = name.replace("_", " ").strip() if name.isidentifier() else ""
    return Scores(rows, losses, (low, high), name or "loss")


def _by_costs(rows: Rows, predicted: NDArray[Any], classes: Any, loss: Any) -> Scores:
    if len(getattr(loss, "shape", ())) != 2 and not isinstance(loss, list | tuple):
        raise ValueError(
            "loss must be a function of (y, predicted), a matrix of costs, or "
            f"pacnb.ErrorOn(label); got {loss!r}"
        )
    costs = checks.finite("the cost matrix", loss)
    # Never the labels of the sample, which may lack one.
    truths = answers = list(range(len(costs))) if classes is None else classes
    if hasattr(loss, "columns") and hasattr(loss, "index"):
        truths, answers = list(loss.index), list(loss.columns)
    if costs.shape != (len(set(truths)), len(set(answers))) or costs.min() == costs.max():
        raise ValueError(
            f"the cost matrix must have a row and a column for each of {truths[:10]}, and costs "
            f"that differ; got shape {costs.shape}"
        )
    unknown = (
        "for the label {1}, only for {0}. To name the labels, pass a data frame: true labels as "
        "its index, predicted ones as its columns."
    )
    row = places(rows.y, truths, f"the cost matrix has no row {unknown}")
    column = places(predicted, answers, f"the cost matrix has no column {unknown}")
    return Scores(rows, costs[row, column], (costs.min(), costs.max()), "cost")
