"""Score networks on rows: the Monte Carlo draws of Theorem 20.1, and the Gibbs classifier."""

from functools import partial
from typing import Any

import jax
import numpy as np

from pacnb import checks
from pacnb.networks.weights import Apply, GaussianWeights, Tree, as_jax
from pacnb.typing import Array


def checked_rows(apply: Apply, weights: Tree, X: Any, y: Any) -> tuple[Any, Any]:
    """JAX does not notice an index out of range, so the labels must be checked here."""
    X, labels = as_jax("X", X), checks.count("y", y, 0)
    if labels.ndim != 1 or labels.shape != X.shape[:1] or labels.size == 0:
        raise ValueError(f"y must hold one label for each row of X; got {labels.shape}, {X.shape}")
    shape = jax.eval_shape(partial(apply, weights), np.asarray(X)[:1]).shape
    if len(shape) != 2 or shape[0] != 1 or shape[1] < 2:
        raise ValueError(f"apply must give scores as rows × classes; got {shape} for one row")
    return X, jax.device_put(checks.in_range("y", labels, 0, shape[1] - 1).astype(int))


def label_of(apply: Apply, weights: Tree, row: Any) -> Any:
    """The network meets each row alone, so that no label can depend on the rest of a batch."""
    return apply(weights, row[None])[0].argmax()


def classifier(apply: Apply) -> Any:
    """Compile ``labels(posterior, X, key)``: a new draw for each row, or with no key the mean."""
    label = jax.jit(partial(label_of, apply))  # traced once, whatever the number of rows

    def labels(posterior: GaussianWeights, X: Any, key: Any) -> Any:
        if key is None:
            return jax.lax.map(partial(label, posterior.mean), X, batch_size=256)
        pairs = jax.random.split(key, len(X)), X
        return jax.lax.map(lambda pair: label(posterior.draw(pair[0]), pair[1]), pairs)

    return jax.jit(labels)


def draw_risks(
    apply: Apply, posterior: GaussianWeights, X: Any, y: Any, key: Any, draws: int, rows: int
) -> Array:
    r"""Monte Carlo draws of the empirical Gibbs risk, for `pacnb.sampled_certificate`.

    Each of `draws` networks :math:`h \sim \rho` is scored on `rows` rows of its own, picked
    uniformly and with replacement. The results are i.i.d., and their expectation is
    :math:`\hat L(\rho)`, the empirical Gibbs risk of the posterior :math:`\rho` on `X` and `y`.

    Parameters
    ----------
    apply
    posterior : GaussianWeights
        The distribution from which whole networks are drawn.
    X, y, key
    draws, rows : int
        The number of networks, and of rows for each.

    Returns
    -------
    array
        The error rate of each network on its rows.

    Notes
    -----
    These are the draws of Theorem 20.1 of the book. The `key` must have played no part in
    training, and the prior must not have seen the rows.

    Examples
    --------
    >>> import jax, numpy as np
    >>> from pacnb.networks import GaussianWeights, draw_risks
    >>> sure = GaussianWeights.around(np.eye(2), sigma=0.01)
    >>> draw_risks(lambda w, X: X @ w, sure, np.eye(2), [1, 0], jax.random.key(0), 3, 4).tolist()
    [1.0, 1.0, 1.0]
    """
    X, y = checked_rows(apply, posterior.mean, X, y)
    draws, rows = checks.one_count("draws", draws), checks.one_count("rows", rows)
    drawing, picking = jax.random.split(key)
    # NumPy picks the rows, since JAX's integers are not exactly uniform.
    rng = np.random.default_rng(jax.random.bits(picking, (4,)).tolist())
    trials = jax.random.split(drawing, draws), rng.integers(len(y), size=(draws, rows))

    def errors(trial: Any) -> Any:  # new on each call, so JAX cannot reuse an old trace of `apply`
        labels = jax.vmap(partial(label_of, apply, posterior.draw(trial[0])))(X[trial[1]])
        return (labels != y[trial[1]]).sum()

    return np.asarray(jax.lax.map(errors, trials), float) / rows
