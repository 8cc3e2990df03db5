r"""Certify what cross-validation fits: the vote, or the average, of one model for each fold.

Model k is fitted without fold k, so that fold is a test set for it, and gives a limit :math:`U_k`
on its risk at δ/K. With probability at least 1 − δ all K limits hold (Lemma 24.1 of the book). If
the plurality vote errs on a row, at least ⌈K/2⌉ of the models do, however ties are broken. So

.. math:: L(\text{vote}) \le \frac{1}{\lceil K/2 \rceil} \sum_k U_k

which is Theorem 24.1. For a convex loss, the average of the models has a risk of at most the mean
of the limits (Theorem 24.2). For any other loss, the model with the least limit has that limit.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.utils.parallel import Parallel, delayed

from pacnb import checks, guards, keys
from pacnb.certificate import Certificate, amend
from pacnb.certification import leaks
from pacnb.certification.batches import row_by_row
from pacnb.certification.given_folds import stratified_limit
from pacnb.certification.holdout import classes_of, predictions
from pacnb.certification.losses import delta_each, paid
from pacnb.certification.scoring import ClippedError, ErrorOn, Loss, score
from pacnb.rows import Rows, take
from pacnb.streams import stream
from pacnb.typing import Array, ArrayLike, Indices, NDArray


@dataclass(frozen=True, eq=False)
class FoldVote:
    """The models of a cross-validation as one predictor; `cross_certify` makes one.

    Attributes
    ----------
    certificate : Certificate
        A bound on the risk of `predict`. Its ``inputs["limits"]`` are those of the single models.
    estimators_ : tuple
        The fitted models, one for each fold.
    folds_ : array
        The fold of each row. Model k was fitted on the rows where this is not k.

    Notes
    -----
    It knows its training rows, and refuses them as a hold-out set. See Chapter 24 of the book.

    Examples
    --------
    >>> from pacnb import cross_certify
    >>> from sklearn.naive_bayes import GaussianNB
    >>> vote = cross_certify(GaussianNB(), [[1], [2], [3], [7], [8], [9]], list("aaabbb"))
    >>> len(vote.estimators_), vote.certificate.vacuous
    (3, True)
    """

    certificate: Certificate
    estimators_: tuple[Any, ...]
    folds_: Indices
    _learnt_from: Any

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict as the certified predictor does.

        Parameters
        ----------
        X : array, sparse matrix, data frame or list
            New rows.

        Returns
        -------
        array
            The label that most models give. A tie goes to the one with the highest mean
            probability, if the models have probabilities, and otherwise to the smallest. With a
            `ClippedError` it is the mean of their clipped predictions, and with a loss of your own
            the answer of the model ``certificate.parameters["best"]``.
        """
        members, chosen = self.estimators_, self.certificate.parameters
        if "best" in chosen:
            return predictions((members[chosen["best"]],), X, labelled=False)[0]
        said = predictions(members, X, labelled=False)
        if "clip" in chosen:
            return said.astype(float).clip(*chosen["clip"]).mean(axis=0)
        labels = np.union1d(said, classes_of(members) or said)
        votes = (said[..., None] == labels).sum(axis=0)
        leaders, belief = votes == votes.max(axis=1, keepdims=True), np.zeros(votes.shape)
        for member in members if leaders.sum() > len(leaders) else ():
            if hasattr(member, "predict_proba") and hasattr(member, "classes_"):
                belief[:, np.searchsorted(labels, member.classes_)] += member.predict_proba(X)
        return labels[np.where(leaders, belief, -np.inf).argmax(axis=1)]

    def __repr__(self) -> str:
        return f"FoldVote: {self.certificate!r}"


def cross_certify(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    folds: int = 3,
    groups: ArrayLike | None = None,
    loss: Loss = None,
    random_state: Any = 0,
    *,
    delta: float = 0.05,
    loss_range: tuple[float, float] | None = None,
    candidates: int = 1,
    independent: bool = False,
    n_jobs: int | None = None,
) -> FoldVote:
    r"""Fit an estimator on K random folds, and return the vote of the K models with a certificate.

    .. math:: L(\text{vote}) \le \frac{1}{\lceil K/2 \rceil} \sum_{k=1}^K U_k

    where L is the risk, and :math:`U_k` the hold-out bound at δ/K of the model that was fitted
    without fold k. The vote has learnt from every row.

    Parameters
    ----------
    estimator : estimator or pipeline
        Any that follows scikit-learn's conventions. Fresh copies are fitted, and it is neither
        changed nor certified itself. Put all preprocessing, and any search, inside it.
    X : array, sparse matrix, data frame or list
        The inputs of all the rows, as the estimator takes them.
    y
    folds : int
        K. Three usually give the lowest certificate, and an even number gives a higher one.
    groups : array, optional
        The patient, customer or site of each row. Whole groups go to the folds, each counts once,
        and the certificate is for a random row of a new group.
    loss : ErrorOn, ClippedError, function or matrix, optional
        What to bound in place of the error rate, as in `certify`. With a `ClippedError`, which is
        convex, you get the average of the models and the mean of their limits. With a function or
        a matrix of costs, you get the one model with the least limit.
    random_state : int, generator or None
        The seed of the folds, and of any step that has none. Fix it before you see a result.
    delta, loss_range, candidates, independent, n_jobs

    Returns
    -------
    FoldVote
        With probability at least 1 − δ, the risk of its ``predict`` is at most the value of its
        ``certificate``.

    Notes
    -----
    The rows, or the groups, must be i.i.d. like future ones. Unless `independent`, a further
    model or two are fitted to test that. Settings that were tuned on these rows are a leak that no
    program can see: pass the search itself as `estimator`, or the number of settings as
    `candidates`. See Theorem 24.1 of the book. Blum, Kalai and Langford (1999) treat a random one
    of the K models.

    Examples
    --------
    >>> from pacnb import cross_certify
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = make_moons(2000, noise=0.2, random_state=0)
    >>> vote = cross_certify(KNeighborsClassifier(), X, y)
    >>> vote.certificate.value < 0.1, vote.predict([[0.0, 1.0], [1.0, -0.5]]).tolist()
    (True, [0, 1])
    """
    each, folds = delta_each(delta, candidates), checks.one_count("folds", folds, 2)
    recipe, random = clone(estimator), stream(random_state, "folds")
    rows = admit(recipe, X, y, groups, loss, independent)
    units = np.arange(len(rows)) if rows.groups is None else rows.groups
    if folds > (size := units.max() + 1):
        raise ValueError(f"folds must be at most the number of rows or groups, {size}; got {folds}")
    fold = random.permutation(size)[units] % folds
    for name, value in recipe.get_params().items():
        if name.endswith("random_state") and value is None:
            recipe.set_params(**{name: int(random.integers(2**31))})
    trains = (np.flatnonzero(fold != k) for k in range(folds))
    members = Parallel(n_jobs)(delayed(_fitted)(recipe, rows.X, rows.y, at) for at in trains)
    vote = certified(tuple(members), fold, rows, each, (loss, loss_range), stratified=False)
    return replace(vote, certificate=paid(vote.certificate, delta, candidates))


def unfitted(estimator: Any) -> Any:
    """A copy of the estimator, once it is clear that it starts from nothing."""
    fresh = clone(estimator)
    # A method brings its object along, and a PyTorch module its weights.
    for part in (getattr(each, "__self__", each) for each in (fresh, *fresh.get_params().values())):
        state = [v for key, v in getattr(part, "__dict__", {}).items() if key[-1] == "_" != key[0]]
        learnt = any(not isinstance(v, bool | dict | None) or v for v in state)  # blanks are not
        weights = not isinstance(part, type) and any(getattr(part, "named_parameters", tuple)())
        if isinstance(part, FrozenEstimator) or (learnt and hasattr(part, "fit")) or weights:
            raise ValueError(
                f"the estimator must be fitted afresh, but a {type(part).__name__} stays fitted "
                "when it is cloned, and may have seen the scored rows. Pass it unfitted, and a "
                "network as a class or a function; if it learnt elsewhere, apply it to X first."
            )
    return fresh


def admit(estimator: Any, X: Any, y: Any, groups: Any, loss: Loss, independent: bool) -> Rows:
    """The rows, once the estimator and the loss have been checked."""
    tagged = hasattr(fresh := unfitted(estimator), "__sklearn_tags__")
    if tagged and is_regressor(fresh) and not callable(loss):
        raise ValueError(
            "a regressor needs a bounded loss, such as loss=pacnb.ClippedError(low, high), with "
            f"limits for y that you can state without looking at it; got {loss!r}"
        )
    labelled = not callable(loss) or (tagged and is_classifier(fresh))
    return Rows.of(X, y, groups, independent=independent, labelled=labelled)


def certified(
    members: tuple[Any, ...], fold: Indices, rows: Rows, delta: float, loss: Any, stratified: bool
) -> FoldVote:
    """Certify models that were each fitted without one `fold`. `loss` comes with its range."""
    folds, known = len(members), classes_of(members)
    each = [_answers(member, rows, np.flatnonzero(fold == k)) for k, member in enumerate(members)]
    said = np.concatenate(each)[np.argsort(np.argsort(fold, kind="stable"))]
    # A loss may select some rows. With their numbers in the place of X, we see which.
    scores = score(replace(rows, X=np.arange(len(rows))), said, known, *loss)
    whole, scored, home = scores.on(slice(None), delta), scores.rows.X, fold[scores.rows.X]

    def on(at: Any, copies: bool = False) -> Certificate:
        limits = np.full(folds, whole.loss_range[1])  # for a fold that has no row to score
        for k in np.unique(home[at]):
            mine = at[home[at] == k]
            limits[k] = scores.on(mine, delta / folds).value
            # Random folds can look stratified by chance, so the plain limit must hold too. It is
            # enough for one class, whose rows are i.i.d. given the labels.
            if stratified and len(scored) == len(rows):
                dealt = stratified_limit(scores, mine, delta / folds, fold == k, copies)
                limits[k] = max(limits[k], dealt)
        return _combined(whole, limits, loss[0])

    # A row is new to its model only if all its copies are in its own fold.
    case, place = scores.rows.keys, keys.codes(scores.rows.keys, home)
    new = np.bincount(place)[place] == np.bincount(case)[case]
    plain = on(np.arange(len(scored)))
    found = guards.under_both_readings(scores.rows, lambda at: on(at[new[at]], True), plain, new)

    def errors(train: Indices, test: Indices) -> NDArray[Any]:
        try:
            answers = _answers(_fitted(members[0], rows.X, rows.y, train), rows, test)
        except ValueError as error:  # such as at a category that only the last rows have
            error.add_note("A refit to test the order failed; if i.i.d., pass independent=True.")
            raise
        return score(rows.take(test), answers, known, *loss).losses

    for last, what, level in () if rows.independent else guards.second_splits(rows):
        second = last & np.isin(np.arange(len(rows)), scored)
        guards.check_split(rows, found, errors, (second, what, level), "groups")
    if stratified:
        found = replace(found, notes=(*found.notes, "It pays for folds that look stratified."))
    return FoldVote(found, members, fold, leaks.fingerprints(rows))


def _combined(whole: Certificate, limits: Array, loss: Loss) -> Certificate:
    """From the limits of the models to that of the predictor that is made of them."""
    folds, chosen = len(limits), dict[str, Any]()
    if loss is None or isinstance(loss, ErrorOn):
        value, note = min(sum(limits) / np.ceil(folds / 2), 1), "vote"
        whole = amend(whole, risk_of="vote", rho=np.full(folds, 1 / folds))
    elif isinstance(loss, ClippedError):
        value, note = min(np.mean(limits), max(limits)), "average"  # a mean can round beyond them
        chosen = {"clip": (loss.low, loss.high)}
    else:
        value, note, chosen = min(limits), "best", {"best": np.argmin(limits)}
    note = f"It is for the {note} of the {folds} models, and not for a refit on all rows."
    found = amend(whole, note, value=value, bound="cross_validation", inputs={"limits": limits})
    return amend(found, parameters={"folds": folds, **chosen})


def _fitted(estimator: Any, X: Any, y: NDArray[Any], at: Indices) -> Any:
    return clone(estimator).fit(take(X, at), y[at])


def _answers(model: Any, rows: Rows, at: Indices) -> NDArray[Any]:
    X = take(rows.X, at)
    return row_by_row(model.predict, X, predictions((model,), X, labelled=False)[0])
