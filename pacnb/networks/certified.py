"""The recipe of Chapter 20: a prior, a posterior trained on the bound, and its certificate."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np

from pacnb import checks, guards
from pacnb.certificate import Certificate, amend
from pacnb.gibbs import sampled_certificate
from pacnb.networks.scoring import checked_rows, classifier, draw_risks
from pacnb.networks.training import train_posterior, train_weights
from pacnb.networks.weights import Apply, GaussianWeights, Tree, as_jax
from pacnb.rows import Rows
from pacnb.streams import stream
from pacnb.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False, repr=False)
class CertifiedNetwork:
    """A Gibbs classifier with its certificate, as `certify_network` returns it.

    Attributes
    ----------
    apply : callable
        The network.
    prior, posterior : GaussianWeights
        The distributions of its weights.
    certificate : Certificate
        The bound on the risk of `predict`.

    Notes
    -----
    The certificate is Theorem 20.1 of the book.
    `predict` keeps the function that was certified, even if a helper of `apply` is redefined
    later. A pickle holds `apply` only by its name.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.networks import certify_network
    >>> X, options = np.random.default_rng(0).standard_normal((500, 2)), {"steps": 0}
    >>> network = certify_network(
    ...     lambda w, X: X @ w, np.eye(2), X, X.argmax(1), sigma=0.01, posterior_options=options
    ... )
    >>> network.predict([[3.0, -3.0], [0.0, 1.0]]).tolist()
    [0, 1]
    """

    apply: Apply
    prior: GaussianWeights
    posterior: GaussianWeights
    certificate: Certificate

    def __repr__(self) -> str:
        return repr(self.certificate)

    def __reduce__(self) -> tuple[Any, ...]:  # without the compiled function
        return type(self), (self.apply, self.prior, self.posterior, self.certificate)

    @cached_property
    def _labels(self) -> Any:
        return partial(classifier(self.apply), self.posterior)

    def predict(self, X: ArrayLike, seed: int | None = None) -> NDArray[np.int32]:
        """The certified Gibbs classifier: a new network from the posterior labels each row.

        `sample_predict` is another name for it.

        Parameters
        ----------
        X
        seed : int, optional
            The same seed and the same `X` give the same labels. Other rows get other draws, so
            one seed may serve a whole loop over rows.

        Returns
        -------
        array
            The class of each row.
        """
        X = as_jax("X", X)
        key = jax.random.key(stream(seed, "predict", X.tobytes()).integers(2**31))
        return np.asarray(self._labels(X, key))

    sample_predict = predict

    def predict_mean(self, X: ArrayLike) -> NDArray[np.int32]:
        """Label rows by the posterior's mean weights, which the certificate does **not** cover.

        Parameters
        ----------
        X

        Returns
        -------
        array
            The class of each row.
        """
        return np.asarray(self._labels(as_jax("X", X), None))


def certify_network(
    apply: Apply,
    start: Tree,
    X: ArrayLike,
    y: ArrayLike,
    delta: float = 0.05,
    *,
    sigma: Tree,
    prior_rows: ArrayLike = 0.0,
    designs: int = 1,
    draws: int = 20_000,
    rows: int = 8,
    prior_options: dict[str, Any] | None = None,
    posterior_options: dict[str, Any] | None = None,
    independent: bool = False,
    seed: int = 0,
) -> CertifiedNetwork:
    """Train a Gaussian posterior over a network's weights, and certify its Gibbs risk.

    It runs `train_weights` if the prior gets any rows, then `train_posterior`, `draw_risks` and
    `pacnb.sampled_certificate`, which gives the formula.

    Parameters
    ----------
    apply
    start : tree
        The initial weights, and the mean of a data-free prior. They must not depend on the rows.
    X, y, delta
    sigma : float or tree
        The prior's standard deviation: one number, or a tree with one for each layer.
    prior_rows : float or array of bool
        The share of the rows, taken at random, on which the mean of a data-dependent prior is
        trained. Or a mask of them, made without looking at the rows. The certificate scores and
        counts only the others.
    designs : int
        The number K of designs (`apply`, `start`, `sigma`, the options and the seed) that you
        listed **before seeing the rows**, and of which you will keep the best. Each gets δ/K. A
        list that is drawn up after tuning always holds the winner, and pays for nothing: certify
        a tuned design on other rows.
    draws, rows : int
        How many networks the Monte Carlo estimate draws, and on how many rows it scores each.
    prior_options, posterior_options : dict, optional
        Keywords of `train_weights` and of `train_posterior`.
    independent
    seed : int
        The seed of the split, the training and the draws. Fix it before you see a result.

    Returns
    -------
    CertifiedNetwork
        The Gibbs classifier, with its certificate.

    Raises
    ------
    ValueError
        If the rows show an order, and the same recipe, trained without the last rows of each
        class, errs on those more often than the certificate allows.

    Notes
    -----
    This is Algorithm 20.1 and Theorem 20.1 of the book, for i.i.d. rows. If some rows are equal,
    the same posterior is also certified on the distinct rows of which the prior saw no copy, and
    the larger certificate is given.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.networks import certify_network
    >>> X = np.random.default_rng(0).standard_normal((2000, 2))
    >>> network = certify_network(lambda w, X: X @ w, np.zeros((2, 2)), X, X.argmax(1), sigma=1.0)
    >>> network.certificate.value < 0.05
    True
    """
    delta, designs = checks.one_confidence(delta), checks.one_count("designs", designs)
    draws, rows = checks.one_count("draws", draws), checks.one_count("rows", rows)
    blank, sample = GaussianWeights.around(start, sigma), Rows.of(X, y, independent=independent)
    # In NumPy, since JAX would compile a program for each choice of rows.
    X, y = map(np.asarray, checked_rows(apply, blank.mean, X, sample.y))
    # Folded, so that no stream is the one that drew `start` from `jax.random.key(seed)`.
    root = jax.random.fold_in(jax.random.key(checks.one_count("seed", seed, 0)), 2**30)
    keys, for_prior = list(jax.random.split(root, 3)), _mask(prior_rows, len(y), seed)

    def train(at: Any) -> tuple[GaussianWeights, GaussianWeights]:
        prior, first, rest = blank, at[for_prior[at]], at[~for_prior[at]]
        if first.size:
            given = X[first], y[first], keys[0]
            mean = train_weights(apply, blank.mean, *given, **prior_options or {})
            prior = blank._replace(mean=mean)
        if not rest.size:
            return prior, prior
        given = X[rest], y[rest], keys[1]
        return prior, train_posterior(apply, prior, *given, **posterior_options or {})

    def certify(at: Any) -> Certificate:
        risks = draw_risks(apply, posterior, X[scored[at]], y[scored[at]], keys[2], draws, rows)
        return sampled_certificate(risks, posterior.kl(prior), len(at), delta, designs=designs)

    def errors(training: Any, test: Any) -> Any:
        return np.asarray(classifier(apply)(train(training)[1], X[test], keys[2])) != y[test]

    (prior, posterior), scored = train(np.arange(len(y))), np.flatnonzero(~for_prior)
    found = guards.under_both_readings(sample.take(scored, for_prior), certify)
    guards.check_order(sample, found, errors)
    found = amend(found, parameters={"prior_rows": int(for_prior.sum())})
    network = CertifiedNetwork(apply, prior, posterior, found)
    jax.eval_shape(network._labels, X[:1], root)  # trace `apply` as it is now
    return network


def _mask(prior_rows: ArrayLike, n: int, seed: int) -> NDArray[np.bool_]:
    mask = np.asarray(checks.unmasked("prior_rows", prior_rows))
    if mask.ndim == 0:
        share = checks.in_range("prior_rows", prior_rows, 0, 1, "[)")
        return stream(seed, "prior rows").permutation(n) < int(share * n)
    if mask.dtype != bool or mask.shape != (n,) or mask.all():
        raise ValueError(f"prior_rows must be a share, or {n} booleans that leave some rows out")
    return mask
