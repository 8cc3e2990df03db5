"""The members of a bagged ensemble: which they are, what they draw, and how they vote."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

from pacnb import checks
from pacnb.certification.batches import row_by_row
from pacnb.certification.folds import unfitted
from pacnb.rows import take
from pacnb.typing import NDArray


def mixed_classifiers() -> list[Any]:
    """The seven classifiers of Wu et al. (2021, E.3), with scikit-learn's defaults.

    They are linear discriminant analysis, three nearest-neighbour rules (k = 3, k = 5, and k = 5
    weighted by distance), a decision tree, logistic regression and Gaussian naive Bayes.

    Returns
    -------
    list
        Unfitted classifiers, for the `estimator` of `pacnb.MajorityVoteClassifier`.

    Notes
    -----
    Chapter 10 of the book uses them.

    Examples
    --------
    >>> from pacnb.estimators.members import mixed_classifiers
    >>> len(mixed_classifiers())
    7
    """
    return [
        LinearDiscriminantAnalysis(),
        KNeighborsClassifier(3),
        KNeighborsClassifier(5),
        KNeighborsClassifier(5, weights="distance"),
        DecisionTreeClassifier(),
        LogisticRegression(),
        GaussianNB(),
    ]


def kinds(estimator: Any) -> list[Any]:
    """The `estimator` parameter as a list."""
    if estimator is None:
        return [DecisionTreeClassifier(max_features="sqrt")]
    return list(estimator) if isinstance(estimator, list | tuple) else [estimator]


def templates(estimator: Any, n_estimators: int | None) -> list[Any]:
    """One unfitted classifier for each member, refusing those that could read held-out rows."""
    listed = kinds(estimator)
    if not listed or not all(isinstance(k, BaseEstimator) and is_classifier(k) for k in listed):
        raise ValueError(f"estimator must be a classifier or a list of them; got {estimator!r}")
    for kind in listed:
        if get_tags(unfitted(kind)).input_tags.pairwise:
            raise ValueError(f"estimator must take rows, not a precomputed kernel; got {kind!r}")
    if n_estimators is None:
        n_estimators = len(listed) if isinstance(estimator, list | tuple) else 100
    size = int(checks.count("n_estimators", n_estimators, len(listed)))
    return [listed[member % len(listed)] for member in range(size)]


def checked_bag(max_samples: float | None) -> float:
    """As in scikit-learn: an int is a number of rows, and a float is a share of them."""
    if isinstance(max_samples, Integral):
        return checks.one_count("max_samples", int(max_samples))
    share = 1.0 if max_samples is None else max_samples
    return checks.one("max_samples", checks.in_range("max_samples", share, 0, 1, "(]"))


def draw_size(max_samples: float | None, rows: int) -> int:
    """How many of the `rows` a member draws."""
    bag = checked_bag(max_samples)
    size = bag if isinstance(bag, int) else max(round(bag * rows), 1)
    return int(checks.in_range("max_samples", size, 1, rows))


def draw(rows: int, size: int, seed: int) -> NDArray[np.int64]:
    """A bootstrap draw. It takes no data, so it cannot depend on the labels."""
    return np.random.default_rng([seed, 0]).integers(rows, size=size)


def fit_and_score(
    template: Any, X: Any, y: NDArray[Any], classes: NDArray[Any], size: int, seed: int
) -> tuple[Any, NDArray[Any], NDArray[np.bool_]]:
    """Fit one member on its draw. Return it, and its out-of-bag votes and rows.

    A vote is an index into the sorted `classes`.
    """
    drawn = draw(len(y), size, seed)
    member = clone(template) if (y[drawn] != y[drawn[0]]).any() else DummyClassifier()
    rng = np.random.default_rng([seed, 1])
    seeded = [name for name in member.get_params() if name.split("__")[-1] == "random_state"]
    member.set_params(**{name: int(rng.integers(2**31 - 1)) for name in sorted(seeded)})
    member.fit(take(X, drawn), y[drawn])

    held_out = np.bincount(drawn, minlength=len(y)) == 0
    votes = np.zeros(len(y), dtype=np.min_scalar_type(len(classes)))
    if held_out.any():
        rows = take(X, held_out)
        predicted = member.predict(rows)
        if type(member) is not DecisionTreeClassifier:
            predicted = row_by_row(member.predict, rows, predicted, who="a member")
        votes[held_out] = np.searchsorted(classes, predicted)
    return member, votes, held_out
