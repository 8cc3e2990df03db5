r"""Gaussian distributions over linear classifiers, with their exact Gibbs risk and their KL.

With two classes, the weights are one vector :math:`w \sim N(m, \Sigma)`, and the sign of
:math:`w \cdot x` is the prediction. The score :math:`w \cdot x` is normal, so a draw errs on the
row (x, y), for y = ±1, with probability (Chapter 6 of the book)

.. math:: \Phi\big(-y\, m \cdot x / \sqrt{x^\top \Sigma x}\big).

With C classes, each has its own :math:`w_c \sim N(m_c, \Sigma)`, and the largest score wins
(Chapter 19). Two classes are the case :math:`w = (w_1 - w_0)/\sqrt2`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.linalg.lapack import dgejsv

from pacnb import checks
from pacnb.certificate import Certificate
from pacnb.gibbs.bounds_by_name import certificate_from_errors
from pacnb.gibbs.covariance import Covariance
from pacnb.gibbs.quadrature import argmax_errors
from pacnb.streams import stream
from pacnb.typing import Array, ArrayLike, NDArray


@dataclass(frozen=True, eq=False, init=False)
class Gaussian:
    r"""A Gaussian prior or posterior over the weights of a linear classifier.

    .. math:: w_c \sim N(m_c, \Sigma), \qquad \Sigma = LL^\top

    Class c has the weights :math:`w_c`, with mean :math:`m_c`. All classes share the covariance
    :math:`\Sigma`, whose Cholesky factor is L. For an intercept, give `X` a column of ones.

    Parameters
    ----------
    mean : array
        One vector of d weights, for two classes or for regression; or a matrix of classes × d.
    root : array or Covariance
        L, a lower triangular d × d matrix with a positive diagonal; or Σ as a `Covariance`.

    Attributes
    ----------
    mean : array
        As given. From a matrix, the average over the classes is taken off.

    Notes
    -----
    Adding one vector to all classes changes no prediction. So means, draws and densities are of
    weights that sum to zero over the C classes: C − 1 free vectors. See Chapter 6 of the book for
    two classes, and Chapter 19 for more.

    Examples
    --------
    >>> from pacnb.gibbs import Gaussian
    >>> Gaussian.isotropic([3.0, 4.0]).kl(Gaussian.isotropic([0.0, 0.0]))
    12.5
    >>> three = Gaussian.isotropic([[2.0], [0.0], [-2.0]])
    >>> three.row_errors([[1.0], [1.0], [1.0]], [0, 1, 2]).round(3).tolist()
    [0.08, 0.922, 0.999]
    """

    mean: Array

    def __init__(self, mean: ArrayLike, root: ArrayLike | Covariance) -> None:
        # `root` and `covariance` are each made from the other, when they are first needed.
        vars(self)["mean"] = mean = _centred(checks.finite("mean", mean))
        if isinstance(root, Covariance):
            vars(self)["covariance"], shape = root, 2 * root.axes.shape[:1]
        else:
            vars(self)["root"], shape = checks.finite("root", root).copy(), np.shape(root)
        if shape != 2 * mean.shape[-1:] or mean.ndim not in (1, 2) or self.classes < 2:
            raise ValueError(
                "mean and root must have the shapes (d,) and (d, d), or for 2 or more classes "
                f"(classes, d) and (d, d); got {mean.shape} and {shape}"
            )
        if "root" in vars(self) and (np.triu(self.root, 1).any() or np.diag(self.root).min() <= 0):
            raise ValueError("root must be lower triangular, with a positive diagonal")

    @classmethod
    def isotropic(cls, mean: ArrayLike, sigma: ArrayLike = 1.0) -> Self:
        """The distribution with Σ = σ²I.

        Parameters
        ----------
        mean : array
            A vector of weights, or a matrix of classes × weights.
        sigma : float or array
            σ, the standard deviation of every weight; or one for each, which gives a diagonal Σ.

        Returns
        -------
        Gaussian
            N(`mean`, σ²I).
        """
        mean, sigma = np.atleast_1d(checks.finite("mean", mean)), checks.positive("sigma", sigma)
        root = np.diag(sigma) if sigma.ndim else Covariance.isotropic(mean.shape[-1], float(sigma))
        return cls(mean, root)

    @classmethod
    def standard(cls, classes: int, dim: int) -> Self:
        """N(0, I), the usual data-free prior.

        Parameters
        ----------
        classes : int
            The number of classes, 2 or more.
        dim : int
            The number of weights of a class.

        Returns
        -------
        Gaussian
            Its mean is a vector of zeros for two classes, and a matrix for more.
        """
        return cls.isotropic(np.zeros(dim if classes == 2 else (classes, dim)))

    @cached_property
    def covariance(self) -> Covariance:
        """Σ by its axes, the form in which it is used."""
        # Jacobi's SVD keeps the digits of a tiny σ, which features in very large units call for.
        sigmas, axes, _, work, _, _ = dgejsv(self.root, joba=2, jobv=3, jobr=0)
        return Covariance(axes, sigmas * work[0] / work[1])

    @cached_property
    def root(self) -> Array:
        """L, the Cholesky factor of Σ: a d × d matrix, which is made only when it is asked for."""
        upper = np.asarray(np.linalg.qr(self.colour(np.eye(self.mean.shape[-1])), mode="r"))
        return upper.T * np.sign(np.diag(upper))

    @property
    def cov(self) -> Array:
        """Σ as a d × d matrix."""
        return self.covariance.matrix

    @property
    def classes(self) -> int:
        """C, the number of classes."""
        return 2 if self.mean.ndim == 1 else len(self.mean)

    def kl(self, prior: Self) -> float:
        r"""The KL divergence of this distribution from a prior :math:`N(m^0_c, \Sigma_0)`.

        .. math:: \tfrac12 \sum_c (m_c - m^0_c)^\top \Sigma_0^{-1} (m_c - m^0_c)
            + (C - 1)\, \mathrm{KL}\big(N(0, \Sigma) \,\|\, N(0, \Sigma_0)\big)

        Parameters
        ----------
        prior : Gaussian
            Its mean has the shape of this one.

        Returns
        -------
        float
            The KL, in nats.
        """
        self._like_mean("prior", prior.mean)
        spread = (self.classes - 1) * self.covariance.kl(prior.covariance)
        return prior._distance(self.mean) + spread

    def margins(self, X: ArrayLike) -> Array:
        r"""The mean scores in standard deviations, :math:`m_c \cdot x / \sqrt{x^\top \Sigma x}`.

        Parameters
        ----------
        X

        Returns
        -------
        array
            One number for each row; or rows × classes, if the mean is a matrix.
        """
        X = directions(X, self.mean.shape[-1])
        return (self.mean @ X.T / self.covariance.spreads(X)).T

    def row_errors(self, X: ArrayLike, y: ArrayLike) -> Array:
        """The probability that a draw misclassifies each row.

        Parameters
        ----------
        X, y

        Returns
        -------
        array
            Exact for two classes. For more it is an integral, and at most 2e-9 too high.
        """
        scores = by_class(self.margins(X).T).T
        return argmax_errors(scores, checks.class_indices(y, *scores.shape))

    def gibbs_risk(self, X: ArrayLike, y: ArrayLike) -> float:
        """The empirical Gibbs risk.

        Parameters
        ----------
        X, y

        Returns
        -------
        float
            The mean of `row_errors`.
        """
        return float(self.row_errors(X, y).mean())

    def sample_predict(self, X: ArrayLike, rng: Any = None) -> NDArray[np.intp]:
        """Predict as the Gibbs classifier does, from a fresh draw for every row.

        Parameters
        ----------
        X
        rng : int, generator or None
            A seed is mixed with the rows, so that other rows get other draws from the same seed.

        Returns
        -------
        array
            Labels from 0 to C − 1.
        """
        scores = by_class(self.margins(X).T).T
        random = stream(rng, "predictions", checks.rows(X).tobytes())
        return (scores + random.standard_normal(scores.shape)).argmax(axis=1)

    def draw(self, rng: Any = None) -> Array:
        """Draw one classifier.

        Parameters
        ----------
        rng : int, generator or None
            A generator is used as it is. A seed gives a stream of pacnb's own.

        Returns
        -------
        array
            Weights in the shape of the mean. A vector predicts ``X @ weights > 0``, and a matrix
            ``(X @ weights.T).argmax(axis=1)``.
        """
        random = rng if isinstance(rng, np.random.Generator) else stream(rng, "weights")
        return self.mean + self.colour(_centred(random.standard_normal(self.mean.shape)))

    def colour(self, noise: Array) -> Array:
        """Give standard normal noise the covariance Σ.

        Parameters
        ----------
        noise : array
            Each row is a draw from N(0, I).

        Returns
        -------
        array
            Each row is a draw from N(0, Σ).
        """
        return self.covariance.scale(noise)

    def log_ratio(self, weights: ArrayLike, prior: Self) -> float:
        """The log density ratio at one draw, which `single_draw_certificate` needs.

        Parameters
        ----------
        weights : array
            A result of `draw`.
        prior : Gaussian
            The prior π, where this distribution is ρ.

        Returns
        -------
        float
            ln ρ(`weights`) − ln π(`weights`). Its mean over the draws is the KL.
        """
        self._like_mean("prior", prior.mean)
        weights = self._like_mean("weights", weights)
        volumes = (self.classes - 1) * (prior.covariance.log_det - self.covariance.log_det) / 2
        return prior._distance(weights) - self._distance(weights) + volumes

    def _distance(self, weights: Array) -> float:
        """Half the squared distance from the mean, in standard deviations."""
        return float(np.sum(self.covariance.scale(_centred(weights) - self.mean, -1) ** 2) / 2)

    def _like_mean(self, name: str, weights: ArrayLike) -> Array:
        shape = self.mean.shape
        return checks.shaped(name, checks.finite(name, weights), shape, f"have shape {shape}")


def gaussian_certificate(
    posterior: Gaussian,
    prior: Gaussian,
    X: ArrayLike,
    y: ArrayLike,
    bound: str = "pac_bayes_kl",
    *,
    reference: ArrayLike | None = None,
    delta: float = 0.05,
) -> Certificate:
    r"""Certify the Gibbs classifier of a Gaussian posterior, for any number of classes.

    By default the bound is PAC-Bayes-kl:

    .. math:: L(\rho) \le \mathrm{kl}^+\Big(\hat L(\rho),\
        \frac{\mathrm{KL}(\rho \| \pi) + \ln(2\sqrt n/\delta)}{n}\Big)

    L(ρ) is the Gibbs risk of the posterior ρ, :math:`\hat L(\rho)` its exact value on the n rows,
    π the prior, and kl⁺ is `pacnb.kl_inv_upper`.

    Parameters
    ----------
    posterior : Gaussian
        ρ. It may depend on these rows in any way.
    prior : Gaussian
        π. **It must not depend on these rows**, which no function can check.
    X, y, bound, reference, delta

    Returns
    -------
    Certificate
        For the classifier that draws fresh weights from ρ for every row.

    Notes
    -----
    The rows are i.i.d.; `pacnb.GaussianLinearClassifier` also looks for copies and order. This is
    Theorem 4.1 of the book, applied as in Chapter 6.

    Examples
    --------
    >>> from pacnb.gibbs import Gaussian, gaussian_certificate
    >>> X, y = [[-1.0, 1.0], [1.0, 1.0]] * 50, [-1, 1] * 50
    >>> prior, posterior = Gaussian.isotropic([0, 0]), Gaussian.isotropic([4, 0])
    >>> 0.14 < gaussian_certificate(posterior, prior, X, y).value < 0.142
    True
    """
    errors, kl_div = posterior.row_errors(X, y), posterior.kl(prior)
    return certificate_from_errors(errors, kl_div, bound, reference, delta)


def by_class(weights: Array) -> Array:
    """A matrix with a row for each class. One vector w stands for the two rows ∓w/√2."""
    return np.outer([-1, 1], weights) / np.sqrt(2) if weights.ndim == 1 else weights


def directions(X: ArrayLike, dim: int) -> Array:
    """Each row over its largest entry. Only its direction matters, and squares stay finite."""
    X = checks.shaped("X", checks.rows(X), (None, dim), f"have {dim} columns")
    return X / checks.positive("each row's largest entry", np.abs(X).max(axis=1))[:, None]


def _centred(weights: Array) -> Array:
    return weights - (weights.mean(axis=0) if weights.ndim == 2 else 0)
