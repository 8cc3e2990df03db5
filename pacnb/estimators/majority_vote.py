"""A bagged ensemble that weights its members by minimising a certificate."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from pacnb import checks
from pacnb.certificate import Certificate
from pacnb.certification.voting import with_copies
from pacnb.estimators import members
from pacnb.guards import check_order
from pacnb.rows import Rows, take
from pacnb.typing import Indices, NDArray
from pacnb.votes import PairCounts, TooFewRowsError, optimize_vote, weighted_vote
from pacnb.votes.bound import record_for

_BLOCK_ENTRIES = 2**23  # of members × rows, predicted at a time


@dataclass(eq=False, repr=False)
class MajorityVoteClassifier(ClassifierMixin, BaseEstimator):
    """A weighted hard vote of bagged classifiers, with a certificate from their out-of-bag rows.

    Each member is fitted on a bootstrap draw that depends on `random_state` and the number of rows
    alone, and never sees the other rows. The weights minimise `bound`, under a uniform prior.

    Parameters
    ----------
    estimator : classifier, or list of them, optional
        The members, such as `pacnb.estimators.members.mixed_classifiers`. The default is the tree
        of Wu et al. (2021): fully grown, trying √d of the d features at each split.
    n_estimators : int, optional
        The number of members: by default 100 of one classifier, or one of each in a list. A list
        is cycled through.
    bound : str
        A name from `pacnb.votes.BOUNDS`. With many classes, try ``"plurality"``.
    delta
    max_samples : float or int
        The size of each draw: a share of the rows in (0, 1], or a whole number. Smaller draws give
        weaker members and more out-of-bag rows.
    n_jobs, random_state, independent

    Attributes
    ----------
    certificate_ : Certificate
        A bound on the risk of `predict`. If two members share too few out-of-bag rows, `fit` warns,
        the weights are equal, and the certificate is vacuous and says why.
    weights_ : array
        The weight of each member.
    counts_ : PairCounts
        The members' out-of-bag errors, from which any other bound can be computed. They count
        every row, so they assume that none is a copy.
    estimators_ : list
        The fitted members. A draw with one class gives a constant voter.

    Notes
    -----
    The rows must be i.i.d. like future ones. **Fix every parameter before seeing the data**, or
    divide `delta` among the settings you try. Put preprocessing that learns from data inside the
    member, as a pipeline. `fit` refuses a member that stays fitted when it is cloned, or whose
    answers depend on its batch, and rows whose order contradicts the certificate.
    See Chapter 8 and Chapter 9 of the book.

    Examples
    --------
    >>> from pacnb import MajorityVoteClassifier
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(2000, noise=0.2, random_state=0)
    >>> vote = MajorityVoteClassifier(n_estimators=20, random_state=0).fit(X, y)
    >>> vote.certificate_.value < 0.35, vote.predict([[0, 1], [1, -0.5]]).tolist()
    (True, [0, 1])
    """

    estimator: Any = None
    n_estimators: int | None = None
    _: KW_ONLY
    bound: str = "tnd"
    delta: float = 0.05
    max_samples: float = 1.0
    n_jobs: int | None = None
    random_state: Any = None
    independent: bool = False

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the members, count their out-of-bag errors, and optimise the certificate.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The inputs.
        y : array
            A class label for each row.

        Returns
        -------
        MajorityVoteClassifier
            This estimator, fitted.
        """
        record_for(self.bound)
        checks.confidence(self.delta)
        templates = members.templates(self.estimator, self.n_estimators)
        checked, labels = validate_data(self, X, y, **self._input_rules(X))
        check_classification_targets(labels)
        rows, X, y = Rows.of(X, y, independent=self.independent), checked, np.ravel(labels)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._rows, self._draw_size = len(y), members.draw_size(self.max_samples, len(y))
        bits = getattr(self.random_state, "bit_generator", None)  # scikit-learn takes no generator
        random = np.random.RandomState(bits) if bits else check_random_state(self.random_state)
        self._seeds = random.randint(2**31 - 1, size=len(templates))
        fitted = Parallel(n_jobs=self.n_jobs)(
            delayed(members.fit_and_score)(template, X, y, self.classes_, self._draw_size, seed)
            for template, seed in zip(templates, self._seeds, strict=True)
        )
        self.estimators_, votes, held_out = map(list, zip(*fitted, strict=True))
        self.counts_ = PairCounts.from_predictions(votes, codes, held_out)
        found = with_copies(rows, self._certify(), self.bound, np.array(votes), codes, held_out)

        def errors(train: Indices, test: Indices) -> NDArray[np.bool_]:
            size = min(self._draw_size, len(train))
            twin = clone(self).set_params(independent=True, max_samples=size)
            return twin.fit(take(X, train), y[train]).predict(take(X, test)) != y[test]

        check_order(rows, found, errors)
        self.certificate_, self.weights_ = found, np.array(found.rho)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict by the weighted vote.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            New rows.

        Returns
        -------
        array
            The label with the most weight behind it; a tie goes to the first in ``classes_``.
        """
        X = self._checked(X)
        step = max(_BLOCK_ENTRIES // len(self.estimators_), 1)
        blocks = (take(X, slice(at, at + step)) for at in range(0, X.shape[0], step))
        winners = [weighted_vote(self._votes(block), self.weights_) for block in blocks]
        return self.classes_[np.concatenate(winners)]

    def member_predictions(self, X: Any) -> NDArray[Any]:
        """Ask every member.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            New rows.

        Returns
        -------
        array
            Labels, in the shape members × rows that `pacnb.votes.weighted_vote` takes.
        """
        votes = self._votes(self._checked(X))
        return self.classes_[votes]

    @property
    def estimators_samples_(self) -> list[NDArray[np.int64]]:
        """The rows that each member drew, with repeats. They are drawn again at each access."""
        check_is_fitted(self)
        return [members.draw(self._rows, self._draw_size, seed) for seed in self._seeds]

    def _certify(self) -> Certificate:
        try:
            return optimize_vote(self.counts_, self.bound, self.delta)
        except TooFewRowsError as error:
            note = f"Nothing is certified, because {error}"
        warnings.warn(note, UserWarning, stacklevel=3)
        counts, name = self.counts_, record_for(self.bound).name
        inputs, rho = {"n": counts.n, "m": counts.m}, np.full(counts.n_voters, 1 / counts.n_voters)
        return Certificate(1.0, self.delta, name, "vote", inputs=inputs, rho=rho, notes=(note,))

    def _votes(self, X: Any) -> NDArray[np.intp]:
        labels = Parallel(n_jobs=self.n_jobs, prefer="threads")(
            delayed(member.predict)(X) for member in self.estimators_
        )
        return np.array([np.searchsorted(self.classes_, row) for row in labels])

    def _input_rules(self, X: Any) -> dict[str, Any]:
        """The members decide which values they accept. A frame goes to them with its names."""
        if self.estimator is not None and hasattr(X, "columns"):
            return {"skip_check_array": True}
        return {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **self._input_rules(X))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        accepted = [get_tags(kind).input_tags for kind in members.kinds(self.estimator)]
        tags.input_tags.sparse = all(member.sparse for member in accepted)
        tags.input_tags.allow_nan = all(member.allow_nan for member in accepted)
        return tags
