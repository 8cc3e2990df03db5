"""A Gaussian distribution over a tree of weights, with one σ for each weight (Chapter 20)."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeAlias

import jax
import numpy as np
from jax.flatten_util import ravel_pytree

from pacnb import checks
from pacnb.divergences import kl_gaussian

#: Arrays, nested in any dicts, lists and tuples.
Tree: TypeAlias = Any
#: ``apply(weights, rows)`` gives a score for each row and class. The highest score wins.
Apply: TypeAlias = Callable[[Tree, Any], Any]


@np.errstate(over="ignore")
def as_jax(name: str, value: Any) -> Any:
    """Convert to JAX's numbers, which would silently wrap or overflow if they have 32 bits."""
    exact, given = checks.finite(name, value), np.asarray(value)
    held = jax.device_put(exact if given.dtype == object else given)
    for end in (np.min, np.max):
        if not np.isclose(float(end(np.asarray(held), initial=0)), far := end(exact, initial=0)):
            raise ValueError(f"{name} holds {far:g}, too large for {held.dtype}; rescale it")
    return held


class GaussianWeights(NamedTuple):
    r"""A prior or a posterior under which the weights of a network are independent and normal.

    .. math:: \theta_j \sim N(\bar\theta_j, \sigma_j^2)

    Here :math:`\theta_j` is a weight, :math:`\bar\theta_j` its mean and :math:`\sigma_j` its
    standard deviation. A *tree* is any nest of dicts, lists and tuples of arrays.

    Attributes
    ----------
    mean, sigma : tree
        The :math:`\bar\theta_j` and the :math:`\sigma_j`, in the same shapes.

    Notes
    -----
    This is the posterior of Chapter 20. Its draws are pseudo-random, in the precision of `mean`,
    and are taken to be exactly Gaussian.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.networks import GaussianWeights
    >>> prior = GaussianWeights.around({"w": np.zeros(2)}, sigma=1.0)
    >>> GaussianWeights.around({"w": np.array([3.0, 4.0])}, sigma=1.0).kl(prior)
    12.5
    """

    mean: Tree
    sigma: Tree

    @classmethod
    def around(cls, mean: Tree, sigma: Tree) -> Self:
        """Centre a Gaussian on some weights.

        Parameters
        ----------
        mean : tree
            The weights.
        sigma : float or tree
            One standard deviation for all of them, or a tree with one for each layer.

        Returns
        -------
        GaussianWeights
        """

        def spread(one: Any, layer: Tree) -> Tree:
            one = as_jax("sigma", checks.positive("sigma", one))
            return jax.tree.map(lambda w: jax.device_put(np.full(w.shape, one, w.dtype)), layer)

        mean = jax.tree.map(lambda w: as_jax("a weight", checks.finite("a weight", w)), mean)
        return cls(mean, jax.tree.map(spread, sigma, mean))

    def draw(self, key: Any) -> Tree:
        """Draw one network.

        Parameters
        ----------
        key

        Returns
        -------
        tree
            Its weights, in the shapes of `mean`.
        """
        (mean, unflatten), (sigma, _) = ravel_pytree(self.mean), ravel_pytree(self.sigma)
        return unflatten(mean + sigma * jax.random.normal(key, mean.shape, mean.dtype))

    def kl(self, prior: Self) -> float:
        r"""The KL divergence from a prior, by Lemma 6.2 of the book.

        .. math:: \frac12 \sum_j \left( \frac{(\bar\theta_j - \theta_{0j})^2 + \sigma_j^2}
                  {\sigma_{0j}^2} - 1 - \ln\frac{\sigma_j^2}{\sigma_{0j}^2} \right)

        Parameters
        ----------
        prior : GaussianWeights
            Its means :math:`\theta_{0j}` and standard deviations :math:`\sigma_{0j}`.

        Returns
        -------
        float
            The KL in nats, summed in double precision.
        """
        shapes = [jax.tree.map(np.shape, tree) for tree in (*self, *prior)]
        if any(shape != shapes[0] for shape in shapes):
            raise ValueError(f"the means and sigmas must all have the same shapes; got {shapes}")
        mean, sigma, centre, unit = (np.asarray(ravel_pytree(t)[0], float) for t in (*self, *prior))
        return kl_gaussian(mean, sigma, prior_mean=centre, prior_sigma=unit, diagonal=True)
