"""A chain of Gaussian linear classifiers, each the prior of the next, for recursive PAC-Bayes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from pacnb import checks
from pacnb.certificate import Certificate, amend
from pacnb.gibbs.gaussian import Gaussian
from pacnb.gibbs.learning import Objective, learn_posterior
from pacnb.gibbs.quadrature import TOLERANCE
from pacnb.gibbs.recursive import recursive_certificate
from pacnb.typing import Array, ArrayLike


@dataclass(frozen=True, eq=False)
class Chain:
    """Posteriors, each the prior of the next, as `learn_chain` returns them.

    Attributes
    ----------
    posteriors : list of Gaussian
        One for each chunk of the rows.
    losses : list of arrays
        For each posterior, its Gibbs loss on each row that its prior never saw.
    kl_divs : list of float
        The KL of each posterior from the one before it.

    Notes
    -----
    These are the inputs of Theorem 21.1 of the book.

    Examples
    --------
    >>> from pacnb.gibbs import Gaussian, learn_chain
    >>> chain = learn_chain([[1.0], [-1.0]] * 50, [1, 0] * 50, [20, 80], Gaussian.standard(2, 1))
    >>> [len(each) for each in chain.losses]
    [100, 80]
    """

    posteriors: list[Gaussian]
    losses: list[Array]
    kl_divs: list[float]

    def certificate(self, delta: float = 0.05, **options: Any) -> Certificate:
        """Certify the last posterior.

        Parameters
        ----------
        delta
        **options
            `gamma` and `bound`, as in `recursive_certificate`.

        Returns
        -------
        Certificate
            That of `recursive_certificate`.
        """
        found = recursive_certificate(self.losses, self.kl_divs, delta, **options)
        # A reference's losses are subtracted, so their being rounded up must be made good.
        bounds = found.parameters["bounds"] + 2 * TOLERANCE * np.arange(len(self.losses))
        bounds = np.minimum(bounds, 1)
        return amend(found, value=bounds[-1], parameters={"bounds": bounds})


def doubling_chunks(n: int, steps: int) -> list[int]:
    """Cut `n` rows into chunks, each as large as all before it together, or one row larger.

    Parameters
    ----------
    n
    steps : int
        The number of chunks.

    Returns
    -------
    list of int
        Sizes that add up to `n`.

    Notes
    -----
    This is the split of Wu et al. (2024), which Chapter 21 of the book uses.

    Examples
    --------
    >>> from pacnb.gibbs import doubling_chunks
    >>> doubling_chunks(60_000, 4)
    [7500, 7500, 15000, 30000]
    """
    n, steps = checks.one_count("n", n), checks.one_count("steps", steps)
    checks.in_range("steps", steps, 1, n.bit_length())
    return np.diff([0, *(n >> k for k in reversed(range(steps)))]).tolist()


def learn_chain(
    X: ArrayLike, y: ArrayLike, chunks: ArrayLike, prior: Gaussian, *, c: float = 1, rounds: int = 2
) -> Chain:
    r"""Learn one diagonal posterior for each chunk of the rows, in their order, and score it.

    Posterior t sees chunks 1 to t, and there it lowers

    .. math:: \hat L + \mathrm{KL}/(c\,n_t)

    as Catoni's bound would have it. :math:`\hat L` is its empirical Gibbs risk, and the KL is from
    posterior t − 1. But :math:`n_t` counts the rows that it will be *scored* on, which are those of
    chunk t and all later ones. So even the first can afford a large KL.

    Parameters
    ----------
    X, y
    chunks : array
        The number of rows in each chunk, fixed in advance. See `doubling_chunks`.
    prior : Gaussian
        The first prior, which has seen none of the rows.
    c : float
        The larger it is, the less the KL weighs.
    rounds : int
        As in `learn_posterior`.

    Returns
    -------
    Chain
        The posteriors and their scores.

    Notes
    -----
    The rows are i.i.d., so shuffle a sorted table first. See Theorem 21.1 of the book.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.gibbs import Gaussian, learn_chain
    >>> X, y = np.tile(np.eye(3), (100, 1)), [0, 1, 2] * 100
    >>> learn_chain(X, y, [30, 70, 200], Gaussian.standard(3, 3)).certificate().value < 0.07
    True
    """
    X, sizes = checks.rows(X), checks.count("chunks", chunks).astype(int)
    y, c = checks.class_indices(y, len(X), prior.classes), checks.one("c", checks.positive("c", c))
    if sizes.ndim != 1 or sizes.sum() != len(X):
        raise ValueError(f"chunks must be sizes that add up to the {len(X)} rows; got {chunks!r}")
    chain = Chain([], [], [])
    for start, end in pairwise([0, *sizes.cumsum()]):
        steer = risk_plus_kl(price=1 / (c * (len(X) - start)))
        rho = learn_posterior(X[:end], y[:end], prior, steer, covariance="diagonal", rounds=rounds)
        chain.posteriors.append(rho)
        chain.losses.append(rho.row_errors(X[start:], y[start:]))
        chain.kl_divs.append(rho.kl(prior))
        prior = rho
    return chain


def risk_plus_kl(price: float) -> Objective:
    """The empirical risk plus a multiple of the KL, as an objective for `learn_posterior`.

    Parameters
    ----------
    price : float
        The weight of the KL.

    Returns
    -------
    function
        From each row's chance of an error and the KL, to the value and its derivatives by both.

    Notes
    -----
    It is no bound, and only steers the search. Chapter 21 of the book learns priors with it.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.gibbs import risk_plus_kl
    >>> risk_plus_kl(0.125)(np.array([0, 0.5]), 2)
    (0.5, 0.5, 0.125)
    """
    return lambda errors, kl_div: (float(errors.mean() + price * kl_div), 1 / len(errors), price)
