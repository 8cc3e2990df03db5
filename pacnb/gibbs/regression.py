"""Bayesian linear regression: its posterior, its evidence, and a certificate for a clipped loss.

The model says that y is θ·x plus Gaussian noise. The certificate does not assume that it is right.
"""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import ndtr

from pacnb import checks
from pacnb.certificate import Certificate, amend
from pacnb.gibbs.classical import gibbs_certificate
from pacnb.gibbs.gaussian import Gaussian
from pacnb.typing import Array, ArrayLike, Real

_ROUNDING = 1e-14  # of the largest term in `clipped_square`
_FAR = 1e8  # a mean or spread of this many clips makes that allowance exceed the clip


def bayes_posterior(prior: Gaussian, X: ArrayLike, y: ArrayLike, noise: float) -> Gaussian:
    r"""Bayes' rule for linear regression with Gaussian noise.

    .. math:: \rho(\theta) \propto \pi(\theta) \prod_i N(y_i;\, \theta \cdot x_i,\, \sigma^2)

    The rows are :math:`(x_i, y_i)`, and σ is `noise`. To raise the likelihood to a power t, divide
    `noise` by √t.

    Parameters
    ----------
    prior : Gaussian
        π, over one vector of weights θ. It is fixed before the rows are seen.
    X
    y : array
        The label of each row, a real number.
    noise

    Returns
    -------
    Gaussian
        The posterior ρ.

    Notes
    -----
    It minimises n times `log_loss`, plus the KL. See Chapter 23 of the book.

    Examples
    --------
    >>> from pacnb.gibbs import Gaussian, bayes_posterior
    >>> posterior = bayes_posterior(Gaussian.isotropic([0.0]), [[1.0]] * 3, [2, 2, 2], noise=1)
    >>> round(float(posterior.mean[0]), 6), round(float(posterior.cov[0, 0]), 6)
    (1.5, 0.25)
    """
    misses, rows = _residuals(prior, X, y)
    noise, dim = _scale("noise", noise), prior.mean.size
    # Least squares by QR, in the prior's units. Reversing the columns makes the root lower.
    stacked = np.block([[rows[:, ::-1] / noise, misses[:, None] / noise], [np.eye(dim, dim + 1)]])
    upper = np.linalg.qr(stacked, mode="r")[:dim]
    upper *= np.sign(np.diag(upper))[:, None]
    root = solve_triangular(upper[:, :dim], np.eye(dim))
    shift = (root @ upper[:, dim])[::-1]
    return Gaussian(prior.mean + prior.root @ shift, prior.root @ root[::-1, ::-1])


def log_loss(posterior: Gaussian, X: ArrayLike, y: ArrayLike, noise: float) -> float:
    r"""The empirical Gibbs risk under the negative log-likelihood.

    .. math:: \frac1n \sum_i \mathbb{E}_{\theta \sim \rho}
        \big[-\ln N(y_i;\, \theta \cdot x_i,\, \sigma^2)\big]

    The n rows are :math:`(x_i, y_i)`, and σ is `noise`.

    Parameters
    ----------
    posterior : Gaussian
        ρ, over one vector of weights θ.
    X
    y : array
        The label of each row, a real number.
    noise

    Returns
    -------
    float
        The mean loss, in nats.

    Notes
    -----
    This loss is unbounded, so PAC-Bayes-kl does not apply to it. See Chapter 23 of the book.

    Examples
    --------
    >>> from pacnb.gibbs import Gaussian, log_loss
    >>> round(log_loss(Gaussian.isotropic([0.0]), [[1.0]], [0.0], noise=1), 4)  # ½ ln 2π + ½
    1.4189
    """
    misses, rows = _residuals(posterior, X, y)
    noise, squares = _scale("noise", noise), misses**2 + (rows**2).sum(axis=1)
    return float(np.log(2 * np.pi * noise**2) + squares.mean() / noise**2) / 2


def log_evidence(prior: Gaussian, X: ArrayLike, y: ArrayLike, noise: float) -> float:
    r"""The logarithm of the marginal likelihood Z.

    .. math:: Z = \mathbb{E}_{\theta \sim \pi} \prod_i N(y_i;\, \theta \cdot x_i,\, \sigma^2)

    The rows are :math:`(x_i, y_i)`, and σ is `noise`.

    Parameters
    ----------
    prior : Gaussian
        π, over one vector of weights θ. It is fixed before the rows are seen.
    X
    y : array
        The label of each row, a real number.
    noise

    Returns
    -------
    float
        ln Z.

    Notes
    -----
    −ln Z is the least value of n times `log_loss`, plus the KL. See Chapter 23 of the book.

    Examples
    --------
    >>> from pacnb.gibbs import Gaussian, log_evidence
    >>> round(log_evidence(Gaussian.isotropic([0.0]), [[1.0]], [0.0], noise=1), 4)  # −½ ln 4π
    -1.2655
    """
    posterior = bayes_posterior(prior, X, y, noise)
    return -(np.size(y) * log_loss(posterior, X, y, noise) + posterior.kl(prior))


def clipped_square(mean: ArrayLike, spread: ArrayLike, clip: ArrayLike) -> Real:
    r"""The expected clipped square of a Gaussian residual e. Arrays broadcast.

    .. math:: \mathbb{E} \min(e^2, \tau^2)

    Parameters
    ----------
    mean, spread : float or array
        The mean and the standard deviation of e.
    clip

    Returns
    -------
    float or array
        The expectation, rounded up.

    Notes
    -----
    It is one row's Gibbs loss in Theorem 23.4 of the book.

    Examples
    --------
    >>> from pacnb.gibbs import clipped_square
    >>> clipped_square([0, 0, 5], spread=[0.1, 1, 0], clip=1).round(4).tolist()
    [0.01, 0.5161, 1.0]
    """
    clip = checks.positive("clip", clip)
    m = np.minimum(np.abs(checks.finite("mean", mean)) / clip, _FAR)
    s = np.clip(checks.in_range("spread", spread, 0, np.inf, "[)") / clip, 1e-100, _FAR)
    low, high = (-1 - m) / s, (1 - m) / s
    edges = (m - 1) * np.exp(-(low**2) / 2) - (m + 1) * np.exp(-(high**2) / 2)
    inside = (m**2 + s**2) * (ndtr(high) - ndtr(low)) + s * edges / np.sqrt(2 * np.pi)
    share = inside + ndtr(low) + ndtr(-high) + _ROUNDING * (1 + m**2 + s**2)
    return checks.result(np.minimum(share, 1) * clip**2)


def clipped_loss(posterior: Gaussian, X: ArrayLike, y: ArrayLike, clip: float) -> float:
    r"""The empirical Gibbs risk under the clipped squared error.

    .. math:: \hat L_\tau(\rho) = \frac1n \sum_i \mathbb{E}_{\theta \sim \rho}
        \min\big((y_i - \theta \cdot x_i)^2, \tau^2\big)

    The n rows are :math:`(x_i, y_i)`.

    Parameters
    ----------
    posterior : Gaussian
        ρ, over one vector of weights θ.
    X
    y : array
        The label of each row, a real number.
    clip

    Returns
    -------
    float
        The mean loss, in [0, τ²].

    Notes
    -----
    Theorem 23.4 of the book bounds its true value.

    Examples
    --------
    >>> from pacnb.gibbs import Gaussian, clipped_loss
    >>> round(clipped_loss(Gaussian.isotropic([0.0], 0.1), [[1.0]] * 2, [0, 1000], clip=2), 4)
    2.005
    """
    misses, rows = _residuals(posterior, X, y)
    clip = _scale("clip", clip)
    return float(min(clipped_square(misses, np.linalg.norm(rows, axis=1), clip).mean(), clip**2))


def regression_certificate(
    posterior: Gaussian,
    prior: Gaussian,
    X: ArrayLike,
    y: ArrayLike,
    *,
    clip: float,
    delta: float = 0.05,
) -> Certificate:
    r"""Certify the clipped squared error of the predictor that draws its weights for each row.

    .. math:: L_\tau(\rho) \le \tau^2\,\mathrm{kl}^+\Big(\frac{\hat L_\tau(\rho)}{\tau^2},\
        \frac{\mathrm{KL}(\rho \| \pi) + \ln(2\sqrt n/\delta)}{n}\Big)

    :math:`\hat L_\tau` is `clipped_loss` on the n rows, :math:`L_\tau` its true value, and kl⁺ is
    `pacnb.kl_inv_upper`.

    Parameters
    ----------
    posterior : Gaussian
        ρ, over one vector of weights θ.
    prior : Gaussian
        π, over one vector of weights θ. It is fixed before the rows are seen.
    X
    y : array
        The label of each row, a real number.
    clip, delta

    Returns
    -------
    Certificate
        In the units of the squared error.

    Notes
    -----
    This is Theorem 23.4 of the book. The rows are i.i.d., and the features are fixed before they
    are seen. The posterior may depend on them in any way. Nothing is assumed about the noise, and
    nothing follows for the squared error without its clip.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.gibbs import Gaussian, bayes_posterior, regression_certificate
    >>> X, y, prior = np.ones((1000, 1)), [0.5, 1.5] * 500, Gaussian.isotropic([0.0])
    >>> posterior = bayes_posterior(prior, X, y, noise=0.5)
    >>> regression_certificate(posterior, prior, X, y, clip=1).value
    0.31...
    """
    clip = _scale("clip", clip)
    emp_risk, top = clipped_loss(posterior, X, y, clip), clip**2
    found = gibbs_certificate(emp_risk / top, posterior.kl(prior), np.size(y), delta)
    return amend(
        found,
        value=min(np.nextafter(found.value * top, np.inf), top),
        inputs={"emp_risk": emp_risk},
        loss="clipped squared error",
        loss_range=(0, top),
        quantity="the expected clipped squared error of the Gibbs (randomised) predictor",
    )


def _scale(name: str, value: float) -> float:
    """A length whose square neither overflows nor vanishes."""
    return checks.one(name, checks.in_range(name, value, 1e-100, 1e100))


def _residuals(weights: Gaussian, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """A row's residual is its first entry, less its second times a standard normal vector."""
    mean = weights.mean
    X = checks.shaped("X", checks.rows(X), (None, *mean.shape), f"have {mean.size} columns")
    return checks.targets(y, len(X), "number") - X @ mean, X @ weights.root
