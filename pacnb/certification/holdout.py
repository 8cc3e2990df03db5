"""Get predictions for a hold-out set, after every check that the models and the rows allow."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_regressor

from pacnb.certification import leaks
from pacnb.certification.batches import row_by_row
from pacnb.rows import OTHERWISE, Rows, count_rows, outcomes
from pacnb.typing import NDArray


def held_out_predictions(
    voters: tuple[Any, ...], rows: Rows, X_train: Any, labelled: bool = True
) -> tuple[Rows, NDArray[Any]]:
    """The rows, with the copies that the `voters` have seen; and predictions, as voters × rows."""
    if not voters:
        raise ValueError("model must be a classifier or a list of them; got an empty list")
    for voter in voters:
        check_model(voter, labelled)
        if not hasattr(voter, "predict"):
            raise ValueError(
                f"model must have a predict method; got a {type(voter).__name__}. {OTHERWISE}"
            )
    pairs = zip(voters, predictions(voters, rows.X, labelled), strict=True)
    rows = leaks.held_out(voters, rows, X_train)
    return rows, np.array([row_by_row(voter.predict, rows.X, answers) for voter, answers in pairs])


def predictions(voters: tuple[Any, ...], X: Any, labelled: bool) -> NDArray[Any]:
    """Voters × rows."""
    try:
        outputs = [voter.predict(X) for voter in voters]
    except TypeError as error:
        error.add_note(f"The model does not take X as it is. {OTHERWISE}")
        raise
    each = [outcomes("the output of predict", out, labelled) for out in outputs]
    if lengths := {len(answers) for answers in each} - {count_rows(X)}:
        raise ValueError(f"predict gave {min(lengths)} labels for {count_rows(X)} rows")
    return stack(each)


def stack(each: list[NDArray[Any]]) -> NDArray[Any]:
    if len({answers.dtype.kind in "US" for answers in each}) > 1:
        raise ValueError("some voters predict strings and others numbers; use the labels of y")
    return np.array(each)


def check_model(model: Any, labelled: bool = True) -> None:
    if isinstance(model, type):
        raise ValueError(f"model must be a fitted classifier; got the class {model.__name__}")
    if labelled and isinstance(model, BaseEstimator) and is_regressor(model):
        raise ValueError(
            f"model must be a classifier; got a {type(model).__name__}. One regressor is certified "
            "on a hold-out set or by cross_certify, with loss=ClippedError(low, high) or a function"
        )


def classes_of(voters: tuple[Any, ...]) -> list[Any] | None:
    """The labels that the models say they know: in their order if they agree, or else sorted."""
    each = [np.ravel(getattr(voter, "classes_", [])).tolist() for voter in voters]
    known = each[0] if each.count(each[0]) == len(each) else sorted(set().union(*each))
    return known or None
