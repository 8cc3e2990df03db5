"""Exact probabilities of failure, by listing every sample that a small world can give."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy
from scipy.stats import binom

from pacnb.audit.finding import Rates
from pacnb.typing import Array, ArrayLike, NDArray, Real

#: The sizes of the classes that the adversary searches. Exact arithmetic makes a huge one free.
#: The axes are: the size of the class, the world, and the sample.
SIZES = np.array([1, 10, 1e3, 1e9, 1e30, 1e60])[:, None, None]
#: The true risks that the worlds of coin tosses try.
RISKS = np.arange(1, 100, 2)[:, None] / 100
#: The KL of one predictor from a uniform prior, as it should be, and left unpaid.
KL_FLAWS: dict[str, Real] = {"": np.log(SIZES), "KL dropped": 0.0}


def tallies(n: int, outcomes: int) -> NDArray[np.int64]:
    """Every way for `n` rows to fall into some `outcomes`, one way to a line.

    >>> from pacnb.audit.enumeration import tallies
    >>> tallies(2, 2).tolist()
    [[0, 2], [1, 1], [2, 0]]
    """
    heads = product(range(n + 1), repeat=outcomes - 1)
    return np.array([(*head, n - sum(head)) for head in heads if sum(head) <= n])


def chances(counts: NDArray[np.int64], laws: Array) -> Array:
    """The multinomial probability of each line of `counts` under each of `laws`: laws × lines.

    >>> import numpy as np
    >>> from pacnb.audit.enumeration import chances, tallies
    >>> chances(tallies(2, 2), np.array([[0.5, 0.5]])).round(12).tolist()
    [[0.25, 0.5, 0.25]]
    """
    ways = gammaln(counts.sum(axis=1) + 1) - gammaln(counts + 1).sum(axis=1)
    return np.exp(ways + xlogy(counts, laws[:, None, :]).sum(axis=-1))


def any_of(chance: ArrayLike, size: ArrayLike) -> Real:
    """The probability 1 − (1 − `chance`)^`size` that one of `size` independent tries succeeds.

    >>> from pacnb.audit.enumeration import any_of
    >>> round(float(any_of(1e-30, 1e30)), 4)  # 1 − 1/e
    0.6321
    """
    with np.errstate(divide="ignore"):
        return -np.expm1(np.multiply(size, np.log1p(-np.minimum(chance, 1))))


def coin_tosses(n: int, risks: Real = RISKS) -> Array:
    """The probability of every number of errors on `n` rows, at each of a column of `risks`."""
    return binom.pmf(np.arange(n + 1), n, risks)


def worst(chance: Array, false: Real, size: ArrayLike = 1) -> float:
    """The largest chance, over the worlds, that one of `size` tries meets a `false` sample.

    The samples lie along the last axis.
    """
    return float(any_of((chance * false).sum(axis=-1, keepdims=True), size).max())


def every_sample(
    name: str, world: str, n: int, laws: Array, risks: Array, route: Callable[..., Any], flaw: str
) -> Rates:
    """Hand every sample of `n` rows to a `route`, as it should be and with its `flaw`.

    ``route(kinds, flawed)`` gets the kind of each row, and gives an upper limit, or both limits.
    The worst of the `laws` counts.
    """
    counts = tallies(n, laws.shape[1])
    chance, samples = chances(counts, laws), [np.repeat(range(laws.shape[1]), c) for c in counts]
    for broken in "", flaw:
        *low, high = np.array([np.ravel(route(kinds, bool(broken))) for kinds in samples]).T
        false = (high < risks[:, None]) | (np.max(low, 0, initial=-np.inf) > risks[:, None])
        yield name, world, broken, worst(chance, false)


def first_passage(false: Real, plus: Real, minus: Real = 0) -> Real:
    """The chance that a walk of steps +1, −1 and 0 ever stands where `false` is true.

    Its axes are: the row, any worlds, the number of steps up, and the number of steps down. The
    chances `plus` and `minus` of those steps broadcast with all but the first.

    >>> import numpy as np
    >>> from pacnb.audit.enumeration import first_passage
    >>> float(first_passage(np.tile(np.arange(3)[:, None] >= 1, (2, 1, 1)), plus=0.5))
    0.75
    """
    playing, stopped = np.zeros(false.shape[1:]), 0.0
    playing[..., 0, 0] = 1
    for table in false:
        moved = plus * np.roll(playing, 1, axis=-2) + minus * np.roll(playing, 1, axis=-1)
        reached = (1 - plus - minus) * playing + moved
        stopped, playing = stopped + (reached * table).sum(axis=(-2, -1)), reached * ~table
    return stopped


class HardRows:
    """Worlds in which all predictors find the same rows hard, and otherwise err independently.

    A world is a `share` of hard rows, and the chances that a predictor `slips` on an easy row and
    `misses` a hard one. A sample counts the rows that are easy and right, easy and wrong, hard and
    right, and hard and wrong.
    """

    def __init__(self, n: int, shares: Sequence[float]) -> None:
        worlds = np.array(list(product(shares, (0.1, 0.5, 0.9), (0.5, 1))))
        (self.share, slips, misses), self.counts = worlds.T[..., None], tallies(n, 4)
        self.risk = (1 - self.share) * slips + self.share * misses
        (_, slipped, _, missed), hard = self.counts.T, self.counts[:, 2:].sum(axis=1)
        self._given = binom.pmf(slipped, n - hard, slips) * binom.pmf(missed, hard, misses)
        self._by_hard, self._chance = np.eye(n + 1)[hard], coin_tosses(n, self.share)

    def worst(self, false: Real) -> float:
        """`worst` for classes of the `SIZES`, whose predictors share the number of hard rows."""
        return worst(self._chance, any_of((self._given * false) @ self._by_hard, SIZES))


def stack(each: Sequence[Any], shape: tuple[int, ...] = (-1,)) -> Any:
    """One dataclass of arrays from many of numbers, so that thousands of bounds take one call."""
    fields = {name: [getattr(one, name) for one in each] for name in vars(each[0])}
    return type(each[0])(**{name: np.reshape(values, shape) for name, values in fields.items()})
