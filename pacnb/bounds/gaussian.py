"""The exact Gibbs risk of a linear classifier whose weights are Gaussian.

Lemma 6.1 of the book. For weights drawn from N(w, Σ), the score of a row x is normal, with mean w·x
and variance xᵀΣx. So the chance that its sign is wrong needs no Monte Carlo estimate.
"""

import numpy as np
from scipy.special import ndtr

from pacnb import checks
from pacnb.divergences import sigma_of_weights
from pacnb.typing import Array, ArrayLike, Real


def gaussian_row_errors(
    X: ArrayLike,
    y: ArrayLike,
    mean: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    cov: ArrayLike | None = None,
    diagonal: bool = True,
) -> Array:
    r"""For each row, the probability that weights drawn from N(w, Σ) misclassify it.

    .. math:: \Phi\left(-\frac{y\, w \cdot x}{\sqrt{x^\top \Sigma x}}\right)

    where Φ is the standard normal distribution function. With `sigma`, Σ is the diagonal matrix of
    its squares.

    Parameters
    ----------
    X, y, mean, sigma, cov, diagonal

    Returns
    -------
    array
        The probabilities, with the rows along the last axis. A row of zeros is a tie for every
        draw, and counts as an error.

    Notes
    -----
    This is Lemma 6.1 of the book; see Germain et al. (2009).

    Examples
    --------
    >>> from pacnb.bounds import gaussian_row_errors
    >>> gaussian_row_errors([[1.0], [1.0]], [1, -1], mean=[1.0], sigma=1).tolist()
    [0.1586..., 0.8413...]
    """
    checks.one_of(sigma=sigma, cov=cov)
    X = checks.rows(X)
    y, mean = checks.signs(y, len(X)), checks.finite("mean", mean)
    checks.shaped("mean", mean, (..., X.shape[1]), f"hold {X.shape[1]} weights")
    # Only the direction of a row matters. Scale it, so that its square cannot overflow.
    size = np.abs(X).max(axis=1, keepdims=True)
    X = X / np.where(size > 0, size, 1)
    if cov is not None:
        spread = np.linalg.norm(X @ checks.covariance("cov", cov, X.shape[1]), axis=-1)
    elif (sigmas := sigma_of_weights("sigma", sigma, X.shape[1], diagonal)).shape[-1] == 1:  # type: ignore[arg-type]
        spread = sigmas * np.linalg.norm(X, axis=1)
    else:
        spread = np.sqrt(sigmas**2 @ (X**2).T)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        margins = y * (mean @ X.T / spread)
    return np.where(np.isnan(margins), 1.0, ndtr(-margins))


def gaussian_gibbs_risk(
    X: ArrayLike,
    y: ArrayLike,
    mean: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    cov: ArrayLike | None = None,
    diagonal: bool = True,
) -> Real:
    r"""The empirical Gibbs risk of a linear classifier with weights drawn from N(w, Σ).

    .. math:: \hat L(\rho) = \frac1n \sum_{i=1}^n
              \Phi\left(-\frac{y_i\, w \cdot x_i}{\sqrt{x_i^\top \Sigma x_i}}\right)

    This is the mean of `gaussian_row_errors` over the n rows. Φ is the standard normal distribution
    function.

    Parameters
    ----------
    X, y, mean, sigma, cov, diagonal

    Returns
    -------
    float or array
        The risk, for the 0-1 loss.

    Notes
    -----
    With `pacnb.kl_gaussian` and `pac_bayes_kl` it gives the certificate of Theorem 6.1 of the book.

    Examples
    --------
    >>> from pacnb.bounds import gaussian_gibbs_risk
    >>> gaussian_gibbs_risk([[1.0], [-2.0]], [1, -1], mean=[1.0], sigma=1)
    0.1586...
    """
    errors = gaussian_row_errors(X, y, mean, sigma, cov=cov, diagonal=diagonal)
    return checks.result(errors.mean(axis=-1))
