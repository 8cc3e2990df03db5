"""Certify fitted models, from out-of-bag rows, a hold-out set or a cross-validation."""

import copy
import inspect
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import clone

from pacnb import checks
from pacnb.certificate import Certificate
from pacnb.certification import folds, given_folds, holdout, leaks, out_of_bag
from pacnb.certification.folds import FoldVote
from pacnb.certification.holdout import check_model, classes_of, stack
from pacnb.certification.losses import delta_each, paid
from pacnb.certification.scoring import Loss, check_labels, score
from pacnb.certification.voting import tuned_vote, with_copies
from pacnb.guards import check_order
from pacnb.rows import Rows, check_indexes, outcomes, take
from pacnb.typing import ArrayLike, Indices, NDArray
from pacnb.votes import PairCounts, optimize_vote, vote_bound, weighted_vote

_HARD_VOTE = (
    "This is the hard vote of the members, which pacnb.certification.certified_predictor gives "
    "you; the model's own predict averages probabilities and can differ."
)
_ONLY_ERRORS = "bound only the error rate of independent rows, so they cannot honour {}"


@dataclass(frozen=True, eq=False, repr=False)
class CertifiedPredictor:
    """A predictor together with its certificate; `certified_predictor` makes one.

    Attributes
    ----------
    certificate : Certificate
        A bound on the risk of `predict`.

    Notes
    -----
    It knows the rows that tuned it, and refuses them as a hold-out set. See Chapter 17 of the book.

    Examples
    --------
    >>> from pacnb.certification import certified_predictor
    >>> from sklearn.linear_model import LogisticRegression
    >>> model = LogisticRegression().fit([[-1], [1]], ["low", "high"])
    >>> tested = certified_predictor(model, [[-2], [3]], ["low", "high"], holdout=True)
    >>> tested.certificate.inputs["errors"], tested.predict([[5]]).tolist()
    (0, ['high'])
    """

    certificate: Certificate
    _voters: tuple[Any, ...]
    _ensemble: Any = None
    #: Hashes of the rows that it learnt from here.
    _learnt_from: Any = None

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict as the certified predictor does.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            New rows.

        Returns
        -------
        array
            For each row, the label with the most weight behind it, or a single model's own answer.
        """
        if self.certificate.rho is None:
            return holdout.predictions(self._voters, X, labelled=False)[0]
        if self._ensemble is not None:
            X = out_of_bag.as_matrix(self._ensemble, X)
        votes = weighted_vote(holdout.predictions(self._voters, X, True), self.certificate.rho)
        return votes if self._ensemble is None else self._ensemble.classes_[votes]

    def __repr__(self) -> str:
        return f"CertifiedPredictor: {self.certificate!r}"


def certify(
    model: Any,
    X: Any,
    y: ArrayLike,
    delta: float = 0.05,
    *,
    holdout: bool = False,
    bound: str | None = None,
    optimize: bool = False,
    X_train: Any = None,
    loss: Loss = None,
    loss_range: tuple[float, float] | None = None,
    groups: ArrayLike | None = None,
    groups_train: ArrayLike | None = None,
    independent: bool = False,
    candidates: int = 1,
) -> Certificate:
    r"""Bound the error rate, or another risk, of a fitted model on new rows from the same source.

    **From out-of-bag rows** (the default), the certificate is for the hard majority vote MV of an
    ensemble's members, with weights ρ. By default it is the tandem bound of Masegosa et al. (2020),

    .. math:: L(\mathrm{MV}_\rho) \le 4\,\mathrm{kl}^+\Big(\hat T_\rho,\,
              \frac{2\,\mathrm{KL}(\rho\|\pi) + \ln(2\sqrt m/\delta)}{m}\Big)

    where L is the risk, :math:`\hat T_\rho` the share of out-of-bag rows on which two members both
    err, π the uniform prior, and m the least number of such rows that two members share.

    **On a hold-out set** it is the bound of Clopper and Pearson. With `groups`, or a `loss` that
    is not 0-1, it is the betting bound of `certify_losses`.

    **From the result of** ``cross_validate(..., return_estimator=True, return_indices=True)`` it is
    for the vote of the folds' models, as in `cross_certify`. Stratified folds cost a little more.

    Parameters
    ----------
    model : fitted model, list of them, or the result of cross_validate
        A scikit-learn random forest, extra-trees or bagging classifier. With ``holdout=True``,
        anything with a `predict` method, or a list of such models, which vote.
    X, y, delta, holdout, bound, optimize, X_train, loss, loss_range, groups, groups_train
    independent, candidates

    Returns
    -------
    Certificate
        With probability at least 1 − δ, the risk is at most its `value`.

    Notes
    -----
    The rows must be i.i.d. like future ones. The model's settings, its seed, any preprocessing,
    `bound` and `loss` must be fixed without looking at the scored rows, or be paid for by
    `candidates`. Evidence against that, or bags or folds that we cannot verify, raise `ValueError`.
    See Chapter 17 of the book.

    Examples
    --------
    >>> from pacnb import certify
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> X, y = make_moons(2000, noise=0.2, random_state=0)
    >>> forest = RandomForestClassifier(20, random_state=0).fit(X[:1500], y[:1500])
    >>> certify(forest, X[:1500], y[:1500]).bound
    'tnd'
    >>> certify(forest, X[1500:], y[1500:], holdout=True).value < 0.1
    True
    >>> costs = [[0, 1], [10, 0]]  # to miss a 1 costs ten times as much as a false alarm
    >>> certify(forest, X[1500:], y[1500:], holdout=True, loss=costs).quantity
    'the expected cost'
    """
    return _certify(model, X, y, _Request(locals())).certificate


def certified_predictor(
    model: Any, X: Any, y: ArrayLike, delta: float = 0.05, **options: Any
) -> CertifiedPredictor | FoldVote:
    """Certify as `certify` does, and return the very predictor that the certificate is about.

    Parameters
    ----------
    model : fitted model, list of them, or the result of cross_validate
        As in `certify`.
    X, y, delta
    **options
        The keyword arguments of `certify`, such as `holdout`, `optimize` and `X_train`.

    Returns
    -------
    CertifiedPredictor, or FoldVote for a cross-validation
        It holds its own copy of the model, so refitting the original does not change it.

    Notes
    -----
    The bounds and the assumptions are those of `certify`. See Chapter 17 of the book.

    Examples
    --------
    >>> from pacnb.certification import certified_predictor
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> X, y = make_moons(1000, noise=0.2, random_state=0)
    >>> forest = RandomForestClassifier(20, random_state=0).fit(X, y)
    >>> vote = certified_predictor(forest, X, y, optimize=True)
    >>> vote.certificate.risk_of, vote.predict([[0.0, 1.0], [1.0, -0.5]]).tolist()
    ('vote', [0, 1])
    """
    inspect.signature(certify).bind(model, X, y, **options)  # which refuses an unknown option
    return _certify(copy.deepcopy(model), X, y, _Request(options, delta=delta))


def certified_vote(
    models: Any,
    X: Any,
    y: ArrayLike,
    delta: float = 0.05,
    *,
    X_train: Any = None,
    tries: int = 20,
    random_state: Any = None,
    independent: bool = False,
) -> CertifiedPredictor:
    """Tune a vote of fitted models on a hold-out set, and certify it on the same rows.

    The bound is `pacnb.gibbs.dirichlet_certificate`.

    Parameters
    ----------
    models : list
        Fitted classifiers, none of which has seen these rows.
    X, y, delta, X_train
    tries : int
        The number of draws of the weights, of which the best is kept. It costs ln(`tries`) nats.
    random_state, independent

    Returns
    -------
    CertifiedPredictor
        The vote, with copies of the models. Its weights are ``certificate.rho``.

    Notes
    -----
    The assumptions are those of `certify` on a hold-out set. See Chapter 22 of the book.

    Examples
    --------
    >>> from pacnb import certified_vote
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = make_moons(3000, noise=0.2, random_state=0)
    >>> trees = [DecisionTreeClassifier(max_depth=d).fit(X[:1000], y[:1000]) for d in (1, 2, 6)]
    >>> vote = certified_vote(trees, X[1000:], y[1000:], random_state=0)
    >>> vote.certificate.value < 0.1, vote.predict([[0.0, 1.0], [1.0, -0.5]]).tolist()
    (True, [0, 1])
    """
    must = "be a list of fitted classifiers (one model is certified by pacnb.certify)"
    checks.instance("models", models, list | tuple, must)
    voters, rows = tuple(copy.deepcopy(models)), Rows.of(X, y, independent=independent)
    rows, predicted = holdout.held_out_predictions(voters, rows, X_train)
    check_labels(rows.y, predicted, classes_of(voters))
    found = tuned_vote(rows, predicted, delta, tries=tries, random_state=random_state)
    return CertifiedPredictor(found, voters, None, leaks.fingerprints(rows))


def certify_predictions(
    predictions: ArrayLike,
    y: ArrayLike,
    delta: float = 0.05,
    *,
    bound: str | None = None,
    optimize: bool = False,
    loss: Loss = None,
    loss_range: tuple[float, float] | None = None,
    groups: ArrayLike | None = None,
    groups_train: ArrayLike | None = None,
    candidates: int = 1,
) -> Certificate:
    """Certify from the labels that were predicted for a hold-out set, by models of any kind.

    Parameters
    ----------
    predictions : array
        One label for each row, or the shape voters × rows. In the second case the certificate is
        for ``pacnb.votes.weighted_vote(new_predictions, certificate.rho)``.
    y, delta, bound, optimize, loss, loss_range, groups, groups_train, candidates

    Returns
    -------
    Certificate
        With probability at least 1 − δ, the risk is at most its `value`.

    Notes
    -----
    The bounds and the assumptions are those of `certify` on a hold-out set. It sees no inputs, so
    it cannot look for copies or leaks. Do not pass the output of ``cross_val_predict``: it comes
    from several models, each fitted on the rows that score the others. Use `cross_certify`. See
    Chapter 17 of the book.

    Examples
    --------
    >>> from pacnb.certification import certify_predictions
    >>> certify_predictions(["cat"] * 100, ["cat"] * 97 + ["dog"] * 3)
    With confidence 95%, the risk of the predictor is at most 0.07572 (clopper_pearson bound). ...
    """
    asked = _Request(locals(), independent=True)
    check_indexes(predictions=predictions, y=y, groups=groups)
    labelled, shape = not callable(loss), np.shape(checks.unmasked("predictions", predictions))
    n = len(truth := outcomes("y", y, labelled))
    single = shape in (truth.shape, (n, 1)) or (not labelled and shape[:1] == (n,))
    if not single and (len(shape) != 2 or shape[0] == 0 or shape[1] != n):
        raise ValueError(f"predictions must have shape ({n},) or (voters, {n}); got shape {shape}")
    voters = [predictions] if single else list(np.asarray(predictions))
    matrix = stack([outcomes("predictions", answers, labelled) for answers in voters])
    found = _from_holdout(matrix, asked.rows(truth, truth, labelled), asked, single, None)
    return paid(found, delta, candidates)


_DEFAULTS: Any = certify.__kwdefaults__


class _Request(SimpleNamespace):
    """What is to be certified, and how: δ and the options of `certify`, with its defaults."""

    def __init__(self, arguments: dict[str, Any], **others: Any) -> None:
        super().__init__(**_DEFAULTS | arguments | others)
        self.share = delta_each(self.delta, self.candidates)  # the δ of one candidate

    def rows(self, X: Any, y: Any, labelled: bool) -> Rows:
        rows = Rows.of(X, y, self.groups, independent=self.independent, labelled=labelled)
        leaks.check_groups(self.groups, self.groups_train)
        return rows

    def refuse(self, names: str, why: str) -> None:
        """Refuse any of these options that was given, with its name in place of the {} in `why`."""
        for name in names.split():
            if getattr(self, name) is not _DEFAULTS[name]:
                raise ValueError(why.format(name))


def _certify(model: Any, X: Any, y: Any, asked: _Request) -> CertifiedPredictor | FoldVote:
    must = "be True or False (the rows go in X and y)"
    checks.instance("holdout", asked.holdout, bool | np.bool_, must)
    route = _from_folds if type(model) is dict else _from_model if asked.holdout else _from_bags
    made = route(model, X, y, asked)
    return replace(made, certificate=paid(made.certificate, asked.delta, asked.candidates))


def _from_folds(result: dict[str, Any], X: Any, y: Any, asked: _Request) -> FoldVote:
    asked.refuse("bound optimize X_train groups_train", "{} is not for a cross-validation")
    members, fold = given_folds.unpack(result, X)
    rows = folds.admit(members[0], X, y, asked.groups, asked.loss, asked.independent)
    loss, dealt = (asked.loss, asked.loss_range), given_folds.look_stratified(result, fold, rows)
    return folds.certified(members, fold, rows, asked.share, loss, stratified=dealt)


def _from_model(model: Any, X: Any, y: Any, asked: _Request) -> CertifiedPredictor:
    single = not isinstance(model, list | tuple)
    voters = (model,) if single else tuple(model)
    labelled = not (single and callable(asked.loss) and classes_of(voters) is None)
    check_model(model, labelled)
    rows = asked.rows(X, y, labelled)
    rows, predicted = holdout.held_out_predictions(voters, rows, asked.X_train, labelled)
    found = _from_holdout(predicted, rows, asked, single, classes_of(voters))
    learnt = leaks.fingerprints(rows) if asked.optimize or asked.candidates > 1 else None
    return CertifiedPredictor(found, voters, None, learnt)


def _from_bags(model: Any, X: Any, y: Any, asked: _Request) -> CertifiedPredictor:
    remedy = "Use pacnb.cross_certify, or pass rows that the model never saw, with holdout=True"
    asked.refuse("groups loss loss_range", f"out-of-bag rows {_ONLY_ERRORS}. {remedy}.")
    asked.refuse("X_train", "{} is for holdout=True; out-of-bag rows come from X itself")
    check_model(model)
    rows = asked.rows(X, y, labelled=True)
    members, votes, held_out = out_of_bag.verified_members(model, X, rows.y)
    found = _from_votes(rows, votes, rows.classes, held_out, asked)

    def errors(train: Indices, test: Indices) -> NDArray[np.bool_]:
        twin, size = clone(model).set_params(oob_score=False), model.max_samples
        twin.max_samples = min(size, len(train)) if size else size
        return twin.fit(take(X, train), rows.y[train]).predict(take(X, test)) != rows.y[test]

    check_order(rows, found, errors)
    found = replace(found, notes=(*found.notes, _HARD_VOTE))
    return CertifiedPredictor(found, tuple(members), model, leaks.fingerprints(rows))


def _from_votes(rows: Rows, votes: Any, y: Any, held_out: Any, asked: _Request) -> Certificate:
    counts, bound = PairCounts.from_predictions(votes, y, held_out), asked.bound or "tnd"
    plain = (optimize_vote if asked.optimize else vote_bound)(counts, bound, delta=asked.share)
    return with_copies(rows, plain, bound, votes, y, held_out)


def _from_holdout(votes: Any, rows: Rows, asked: _Request, single: bool, known: Any) -> Certificate:
    """`votes` is voters × rows, and `known` the labels that the voters say they know, or None."""
    delta, bound, optimize, loss = asked.share, asked.bound, asked.optimize, asked.loss
    if not optimize and bound in (None, "clopper_pearson"):
        answers = votes[0] if single else weighted_vote(votes)
        found = score(rows, answers, known, loss, asked.loss_range).certify(delta)
        if bound not in (None, found.bound):
            raise ValueError(f"{bound} is for the 0-1 loss of independent rows. Leave out bound.")
        if loss is None:
            found = replace(found, notes=(*found.notes, *check_labels(rows.y, answers, known)))
        equal = np.full(len(votes), 1 / len(votes))
        return found if single else replace(found, risk_of="vote", rho=equal)
    if single:
        raise ValueError("bound and optimize are for a list of models; anytime for certify_losses")
    if bound == "clopper_pearson":
        raise ValueError(
            "clopper_pearson does not hold for weights that were tuned on the scored rows. "
            "Leave out optimize or bound."
        )
    remedy = "Leave out bound and optimize"
    asked.refuse("groups loss loss_range", f"the bounds for votes {_ONLY_ERRORS}. {remedy}.")
    check_labels(rows.y, votes, known)
    if bound is None:
        return tuned_vote(rows, votes, delta, random_state=0)
    return _from_votes(rows, votes, rows.y, None, asked)
