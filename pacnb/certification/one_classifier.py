"""Certificates for one classifier that has learnt from the scored rows: a line, or a refit."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_array

from pacnb.certificate import Certificate
from pacnb.certification import holdout
from pacnb.gibbs import agreement_certificate, margin_certificate
from pacnb.guards import check_order, under_both_readings
from pacnb.rows import Rows, count_rows, places
from pacnb.typing import ArrayLike, Indices, NDArray


def certify_by_margins(
    model: Any, X: Any, y: ArrayLike, delta: float = 0.05, *, independent: bool = False
) -> Certificate:
    """Certify the `predict` of a fitted linear classifier, on the rows that it was trained on.

    The bound is `pacnb.gibbs.margin_certificate`.

    Parameters
    ----------
    model : fitted classifier
        It has ``coef_``, ``intercept_`` and ``classes_``, as scikit-learn's logistic regression,
        linear support vector machines and ridge classifier do.
    X, y, delta, independent

    Returns
    -------
    Certificate
        A bound on the error rate of ``model.predict``.

    Notes
    -----
    The rows must be i.i.d. The model's settings may have been tuned on them. The features may not:
    no scaler, vocabulary or selection of columns was fitted on them. See Chapter 22 of the book.

    Examples
    --------
    >>> from pacnb import certify_by_margins
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_blobs(2000, centers=[[-2, 0], [2, 0]], random_state=0)
    >>> certify_by_margins(LogisticRegression().fit(X, y), X, y).value < 0.12
    True
    """
    holdout.check_model(model)
    if missing := [a for a in ("coef_", "intercept_", "classes_") if not hasattr(model, a)]:
        raise ValueError(
            f"model must be a fitted linear classifier; this {type(model).__name__} has no "
            f"{missing[0]}. For a pipeline whose first steps learn nothing from these rows, pass "
            "its last step and the transformed rows."
        )
    rows = Rows.of(X, y, independent=independent)
    classes = np.asarray(model.classes_).tolist()
    truth = places(rows.y, classes, "y must be among the model's classes {0}; got {1}")
    said = places(model.predict(X), classes, "model must predict its classes {0}; got {1}")
    features = inputs = check_array(X, accept_sparse="csr", dtype=float)
    weights = np.atleast_2d(model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_)
    if getattr(model, "fit_intercept", True):
        pair = [inputs, np.ones((len(rows), 1))]
        features = sparse.hstack(pair, "csr") if sparse.issparse(inputs) else np.hstack(pair)
        weights = np.column_stack([weights, model.intercept_])
    weights = np.vstack([-weights, weights]) if len(weights) == 1 else weights
    scores = features @ weights.T
    leaders = scores >= scores.max(axis=1)[:, None] - 1e-5 * np.abs(scores).max()  # as in float32
    if len(weights) != len(classes) or not leaders[np.arange(len(said)), said].all():
        raise ValueError(
            "model must predict the class with the highest linear score, and this "
            f"{type(model).__name__} does not. Is it a vote among pairs of classes, as in SVC?"
        )

    def on(at: Any) -> Certificate:
        return margin_certificate(weights, features[at], truth[at], delta)

    def errors(train: Indices, test: Indices) -> NDArray[np.bool_]:
        twin = clone(model, safe=False).fit(inputs[train], rows.y[train])
        return twin.predict(inputs[test]) != rows.y[test]

    found = under_both_readings(rows, on)
    if hasattr(model, "fit"):
        check_order(rows, found, errors)
    return found


def certify_by_agreement(
    model: Any,
    certified: Any,
    X: Any,
    delta: float = 0.05,
    *,
    X_train: Any = None,
    random_state: Any = None,
    independent: bool = False,
) -> Certificate:
    """Certify any fitted model, by how often it disagrees with a certified one on unlabelled rows.

    The bound is `pacnb.gibbs.agreement_certificate`.

    Parameters
    ----------
    model : fitted classifier
        It may have been trained on every labelled row.
    certified : predictor that carries its certificate
        The result of `certified_predictor` or `certified_vote`, or one of this package's fitted
        estimators. A Gibbs classifier is asked through its ``sample_predict``.
    X : array, sparse matrix or data frame
        Unlabelled rows.
    delta : float
        The total δ, which must exceed that of the first certificate.
    X_train, random_state, independent

    Returns
    -------
    Certificate
        A bound on the error rate of ``model.predict``.

    Notes
    -----
    The rows must be i.i.d. like future ones, and neither model may have been trained or chosen on
    them. See Chapter 22 of the book.

    Examples
    --------
    >>> from pacnb import certify_by_agreement
    >>> from pacnb.certification import certified_predictor
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.svm import SVC
    >>> (X, y), (unlabelled, _) = (make_moons(2000, noise=0.2, random_state=s) for s in (0, 1))
    >>> first = SVC().fit(X[:1000], y[:1000])
    >>> first = certified_predictor(first, X[1000:], y[1000:], delta=0.025, holdout=True)
    >>> certify_by_agreement(SVC().fit(X, y), first, unlabelled).value < 0.07
    True
    """
    first = getattr(certified, "certificate", getattr(certified, "certificate_", None))
    if not isinstance(first, Certificate):
        raise ValueError(
            "certified must be a predictor that carries its certificate, such as the result of "
            f"pacnb.certification.certified_predictor; got a {type(certified).__name__}"
        )
    agreement_certificate(first, 0, 1, delta)  # refuse what it would refuse, before any work
    gibbs = first.risk_of == "gibbs"
    if gibbs and not hasattr(certified, "sample_predict"):
        raise ValueError(
            f"certified is a Gibbs classifier, and this {type(certified).__name__} has no "
            "sample_predict. Count the disagreements yourself, for agreement_certificate."
        )
    voters, unlabelled = (model,) if gibbs else (model, certified), np.zeros(count_rows(X))
    rows = Rows.of(X, unlabelled, independent=independent)
    rows, said = holdout.held_out_predictions(voters, rows, X_train)
    differ = said[0] != (certified.sample_predict(X, random_state) if gibbs else said[1])

    def on(at: Any) -> Certificate:
        return agreement_certificate(first, int(differ[at].sum()), len(differ[at]), delta)

    return under_both_readings(rows, on)
