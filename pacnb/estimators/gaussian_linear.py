"""A linear classifier with Gaussian weights, which certifies itself on its training rows."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm

from pacnb import checks, gibbs
from pacnb.certificate import Certificate, amend, round_up
from pacnb.estimators.online import online_logistic_losses, online_losses
from pacnb.gibbs import Gaussian, with_intercept
from pacnb.gibbs.bounds_by_name import certificate_from_errors, needs_reference
from pacnb.guards import check_order, under_both_readings
from pacnb.rows import Rows, check_indexes, places
from pacnb.streams import stream
from pacnb.typing import Array, ArrayLike, Indices, NDArray

POSTERIORS = ("published", "isotropic", "diagonal", "full")
_LEAST_ROWS = 3  # on each side of a split, and of a class that is not rare
_LARGEST_FEATURE = 1e100  # sums of squares must not overflow
_SLOW = 1e9  # nd² + d³
_PATIENCE = 5  # seconds before the progress shows


class SlowFitWarning(UserWarning):
    """A full covariance is being learnt for so many features that the fit will be slow."""


@dataclass(eq=False, repr=False)
class GaussianLinearClassifier(ClassifierMixin, BaseEstimator):
    r"""A Gaussian posterior over linear classifiers, which certifies itself on its training rows.

    The certificate is about the **Gibbs classifier**, which draws fresh weights for every
    prediction: `sample_predict`. Its risk on each row is a normal tail, or for more than two
    classes an integral over one number, so there is no Monte Carlo estimate. `predict` uses the
    mean weights m. Wherever they err, at least half of the draws do, so

    .. math:: L(m) \le 2\,L(\rho)

    for the risk L and the posterior ρ. The certificate states both bounds.

    Parameters
    ----------
    posterior : str
        ``"full"`` learns the mean and the covariance by minimising the bound, ``"diagonal"`` the
        mean and one σ for each principal axis of the rows, and ``"isotropic"`` the mean and one σ.
        Their prior is N(0, I). With many features, take ``"diagonal"``. ``"published"``, for two
        classes, follows Biggs and Guedj (2023): logistic regression, the best σ of a grid, and the
        prior N(0, I/2).
    bound : str
        One of `pacnb.gibbs.BOUNDS`. The reference of an excess bound, such as ``"repaired"``, is
        logistic regression on the earlier rows.
    delta
    prior_fraction : float
        The share of the rows set aside for a data-dependent prior, which is then the posterior of
        those rows. Only the other rows are scored. 0.5 is a good choice.
    penalty : float
        λ of the logistic regression, for ``"published"`` and for the reference.
    refit_every : int
        The number of rows between two fits of the reference.
    random_state : int, generator or None
        Seeds the shuffle of the rows, which only an excess bound or a learnt prior needs. Trying
        several seeds and keeping the best voids the certificate.
    max_rounds : int
        The search stops after this many rounds of 10 steps, if not before. Fewer give a sooner and
        looser certificate.
    progress : bool
        Whether a search that has taken five seconds shows its steps and its bound.
    independent

    Attributes
    ----------
    certificate_ : Certificate
        Its value bounds the risk of `sample_predict`, and its ``parameters["predict_bound"]`` that
        of `predict`.
    posterior_, prior_ : pacnb.gibbs.Gaussian
        Over the weights, intercept last. With two classes the mean is one vector.
    coef_ : array
        The mean weights, of shape (1, features), or (classes, features) for more than two.
    intercept_ : array
        The mean intercepts, one for each row of `coef_`.
    classes_ : array
        The labels. With two, a positive score stands for the second.

    Notes
    -----
    The rows are i.i.d., and every class occurs in `y`. Of more than two classes, one with under
    three rows is scored as always missed. If rows repeat, the certificate holds whether or not they
    are copies, and if their order contradicts it, `fit` refuses. The settings and the features are
    fixed before the rows are seen. **Scaling fitted on the same rows, as in a pipeline, is outside
    the theorem**: it makes the prior depend on the sample. Scale by known ranges, or on other rows.
    Features of size about 1 suit the prior best. See Chapter 6 and Chapter 15 of the book, and
    Chapter 19 for more than two classes.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb import GaussianLinearClassifier
    >>> X = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    >>> model = GaussianLinearClassifier().fit(X, np.where(X[:, 0] > 0, "yes", "no"))
    >>> model.certificate_.value < 0.08, model.predict([[0.5, 0]]).tolist()
    (True, ['yes'])
    """

    posterior: str = "full"
    bound: str = "pac_bayes_kl"
    _: KW_ONLY
    delta: float = 0.05
    prior_fraction: float = 0.0
    penalty: float = 0.01
    refit_every: int = 150
    random_state: Any = None
    max_rounds: int = 40
    progress: bool = True
    independent: bool = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.posterior != "published"
        return tags

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn the posterior and certify it, both on these rows.

        Parameters
        ----------
        X : array or data frame
            The features, as rows × columns. An intercept is added.
        y : array
            A class label for each row.

        Returns
        -------
        GaussianLinearClassifier
            This estimator, fitted.
        """
        checked, labels = validate_data(self, X, y, dtype=float, ensure_min_samples=_LEAST_ROWS)
        check_classification_targets(labels)
        given = (X, y) if hasattr(X, "shape") else (checked, labels)  # with any index or mask
        rows = Rows.of(*given, independent=self.independent)
        X = with_intercept(checks.in_range("X", checked, -_LARGEST_FEATURE, _LARGEST_FEATURE))
        classes, y, counts = np.unique(labels, return_inverse=True, return_counts=True)
        self._check_settings(len(X), self.n_features_in_, len(classes))
        prior, posterior, spent, scored, reference = self._learn_in_stages(X, y)
        errors, kl_div = posterior.row_errors(X[scored], y[scored]), posterior.kl(prior)
        # A class that was barely seen stands for those that were not, which are always missed.
        errors[(counts[y[scored]] < _LEAST_ROWS) & (len(classes) > 2)] = 1

        def certify(at: Indices) -> Certificate:
            losses = None if reference is None else reference[at]
            return certificate_from_errors(errors[at], kl_div, self.bound, losses, self.delta)

        def refitted(train: Indices, test: Indices) -> Array:
            return self._learn_in_stages(X[train], y[train])[1].row_errors(X[test], y[test])

        found = under_both_readings(rows.take(scored, spent), certify)
        check_order(rows, found, refitted)
        twice = min(2 * found.value, 1.0)
        tuned = {"posterior": self.posterior, "prior_rows": len(spent), "predict_bound": twice}
        if self.posterior in ("published", "isotropic"):
            tuned["sigma"] = posterior.covariance.rest
        note = f"That is for sample_predict. The risk of predict is at most {round_up(twice)}."
        self.classes_, self.certificate_ = classes, amend(found, note, parameters=tuned)
        self.prior_, self.posterior_, weights = prior, posterior, np.atleast_2d(posterior.mean)
        self.coef_, self.intercept_ = weights[:, :-1], weights[:, -1]
        return self

    def decision_function(self, X: Any) -> Array:
        """Score rows by the mean weights.

        Parameters
        ----------
        X : array or data frame
            New rows.

        Returns
        -------
        array
            One score for each row; with more than two classes, rows × classes.
        """
        return self._rows(X) @ self.posterior_.mean.T

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict by the mean weights. Their risk is at most twice the certificate's value.

        Parameters
        ----------
        X : array or data frame
            New rows.

        Returns
        -------
        array
            A label for each row.
        """
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else 1 * (scores > 0)]

    def sample_predict(self, X: Any, random_state: Any = None) -> NDArray[Any]:
        """Predict by the certified Gibbs classifier, with fresh weights for every row.

        Parameters
        ----------
        X : array or data frame
            New rows.
        random_state : int, generator or None
            A seed is mixed with the rows. So the same call gives the same labels, and a call with
            other rows gets other draws.

        Returns
        -------
        array
            A label for each row.
        """
        rows = self._rows(X)
        return self.classes_[self.posterior_.sample_predict(rows, random_state)]

    def sample_weights(self, size: int = 1, random_state: Any = None) -> Array:
        """Draw from the posterior. The certificate bounds the mean of the draws' risks, not each.

        Parameters
        ----------
        size : int
            The number of draws.
        random_state

        Returns
        -------
        array
            `size` sets of weights, each shaped like the posterior's mean, the intercept last.
        """
        check_is_fitted(self, "posterior_")
        random, size = stream(random_state, "weights"), checks.one_count("size", size)
        return np.array([self.posterior_.draw(random) for _ in range(size)])

    def gibbs_risk(self, X: Any, y: ArrayLike) -> float:
        """Measure the Gibbs classifier, without sampling.

        Parameters
        ----------
        X : array or data frame
            Any rows.
        y : array
            Their labels.

        Returns
        -------
        float
            The exact expected error of `sample_predict` on these rows.
        """
        check_indexes(X=X, y=y)
        rows, labels = self._rows(X), column_or_1d(checks.unmasked("y", y))
        known = places(labels, self.classes_.tolist(), "y must be in {0}; got {1}")
        return self.posterior_.gibbs_risk(rows, known)

    def _rows(self, X: Any) -> Array:
        check_is_fitted(self, "posterior_")
        X = validate_data(self, checks.unmasked("X", X), dtype=float, reset=False)
        return with_intercept(X)

    def _check_settings(self, n: int, features: int, classes: int) -> None:
        checks.choice("posterior", self.posterior, POSTERIORS)
        checks.one_confidence(self.delta)
        checks.one("penalty", checks.positive("penalty", self.penalty))
        checks.one_count("refit_every", self.refit_every)
        checks.one_count("max_rounds", self.max_rounds)
        share = checks.in_range("prior_fraction", self.prior_fraction, 0, 1, "[)")
        spent = int(checks.one("prior_fraction", share) * n)
        if share and min(spent, n - spent) < _LEAST_ROWS:
            raise ValueError(
                f"prior_fraction must leave at least {_LEAST_ROWS} rows on each side; "
                f"got {self.prior_fraction!r}, which splits them {spent} to {n - spent}"
            )
        if classes < 2:
            raise ValueError("y must hold at least 2 classes; got 1 class.")
        if classes > 2 and self.posterior == "published":
            raise ValueError(
                'Only binary classification is supported. That is all that posterior="published" '
                f'is defined for; got {classes} classes. Use posterior="diagonal".'
            )
        if self.posterior == "full" and (n + features) * features**2 > _SLOW:
            slow = f'posterior="full" will be slow on {n:,} rows of {features:,} features'
            warnings.warn(f'{slow}. Try posterior="diagonal".', SlowFitWarning, stacklevel=3)

    def _learn_in_stages(
        self, X: Array, y: Indices
    ) -> tuple[Gaussian, Gaussian, Indices, Indices, Array | None]:
        """The prior and the posterior; the rows of each; and the reference's loss on the latter."""
        order, size, reference = np.arange(len(X)), int(self.prior_fraction * len(X)), None
        if needs_reference(self.bound) or size:
            order = stream(self.random_state, "order of the rows").permutation(len(X))
        if needs_reference(self.bound):
            reference = self._reference(X[order], y[order])[size:]
        spent, scored, prior = order[:size], order[size:], Gaussian.standard(y.max() + 1, len(X.T))
        if self.posterior == "published":
            prior = Gaussian.isotropic(prior.mean, 0.5**0.5)
        if size:
            prior = self._learn(X[spent], y[spent], prior, "pac_bayes_kl", None)
        posterior = self._learn(X[scored], y[scored], prior, self.bound, reference)
        return prior, posterior, spent, scored, reference

    def _reference(self, X: Array, y: Indices) -> Array:
        if y.max() == 1:
            return online_logistic_losses(X, y, self.refit_every, self.penalty)
        learner = LogisticRegression(C=1 / (self.penalty * len(X)), max_iter=1000)
        return online_losses(learner, X[:, :-1], y, self.refit_every)

    def _learn(self, X: Array, y: Indices, prior: Gaussian, bound: str, reference: Any) -> Gaussian:
        if self.posterior == "published":
            mean = gibbs.fit_logistic(X, y, self.penalty)
            given: dict[str, Any] = {"prior_mean": prior.mean, "prior_sigma": prior.covariance.rest}
            stats, kl_div = gibbs.sweep_sigma(X, y, mean, reference, **given)
            best = np.argmin(gibbs.gibbs_bound(stats, bound, kl_div=kl_div, delta=self.delta))
            return Gaussian.isotropic(mean, gibbs.sigma_grid(len(X))[best])
        options: dict[str, Any] = {"covariance": self.posterior, "rounds": self.max_rounds}
        options |= {"reference": reference, "delta": self.delta}
        # Left to its default, `disable` follows the environment variable TQDM_DISABLE.
        shown: dict[str, Any] = {"delay": _PATIENCE} if self.progress else {"disable": True}
        with tqdm(desc="Minimising the bound", unit=" steps", leave=False, **shown) as bar:

            def step(value: float) -> None:
                bar.set_postfix_str(f"{value:.4f}", refresh=False)
                bar.update()

            return gibbs.learn_posterior(X, y, prior, bound, progress=step, **options)
