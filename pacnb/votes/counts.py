"""All that the certificates need to know about an ensemble: a few counts for each pair."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from pacnb import checks
from pacnb.typing import Array, ArrayLike, NDArray

# Single precision is twice as fast as double, and counts exactly up to 2^24. So each block of rows
# is multiplied in single precision, and the blocks are added up as integers.
_BLOCK_ENTRIES = 2**18
_LEAST_BLOCK_ROWS = 2048
# A dense product beats a sparse one on the columns in which over this share of the entries are 1.
_CROWDED = 1 / 16


class TooFewRowsError(ValueError):
    """A voter, or a pair of voters, has too few held-out rows for the bound that was asked for."""


@dataclass(frozen=True, eq=False, repr=False)
class PairCounts:
    """For each pair of voters: the held-out rows they share, and how often both or just one errs.

    That is all that the certificates need to know about an ensemble. Make one with `from_errors` or
    `from_predictions`. Each field is a symmetric matrix. Its diagonal pairs a voter with itself,
    and so holds that voter's own rows and errors.

    Attributes
    ----------
    overlap : array of int
        The number of rows that are held out from both voters.
    both : array of int
        On how many of them both voters err.
    one : array of int
        On how many of them exactly one errs.
    same : array of int or None
        On how many of them both give the same wrong label. Only `from_predictions` knows that.

    Notes
    -----
    The held-out rows are those of Definition 8.1 of the book.

    Examples
    --------
    >>> from pacnb.votes import PairCounts
    >>> counts = PairCounts.from_errors([[1, 1, 0, 0], [1, 0, 0, 0]], [[1, 1, 1, 1], [1, 1, 1, 0]])
    >>> counts
    PairCounts(2 voters, n=3, m=3)
    >>> int(counts.overlap[0, 1]), int(counts.both[0, 1]), int(counts.one[0, 1])
    (3, 1, 1)
    """

    overlap: NDArray[np.int64]
    both: NDArray[np.int64]
    one: NDArray[np.int64]
    same: NDArray[np.int64] | None = None

    def __post_init__(self) -> None:
        size = len(np.atleast_1d(self.overlap))
        for name in ("overlap", "both", "one", *(() if self.same is None else ("same",))):
            matrix = checks.count(name, getattr(self, name), 0).astype(np.int64)
            if size == 0 or matrix.shape != (size, size) or (matrix != matrix.T).any():
                raise ValueError(
                    f"{name} must be a symmetric matrix with a row for each of the {size} voters "
                    f"(at least 1); got shape {matrix.shape}"
                )
            matrix.flags.writeable = False
            object.__setattr__(self, name, matrix)
        checks.non_negative("overlap − both − one", self.overlap - self.both - self.one)
        checks.in_range("the diagonal of one", self.one.diagonal(), 0, 0)
        if self.same is not None:
            apart = checks.non_negative("both − same", self.both - self.same)
            checks.in_range("the diagonal of both − same", apart.diagonal(), 0, 0)

    @classmethod
    def from_errors(cls, errors: ArrayLike, held_out: ArrayLike | None = None) -> Self:
        """Count from where the voters err.

        Parameters
        ----------
        errors : array of bool
            In the shape voters × rows, whether the voter errs on the row.
        held_out

        Returns
        -------
        PairCounts
            The counts, without `same`.
        """
        errors = _array("errors", errors)
        held_out = _held_out("errors", errors, held_out)
        overlap, both, first = np.zeros((3, len(errors), len(errors)), dtype=np.int64)
        for block in _blocks(errors):
            seen = _flags("held_out", held_out[:, block])
            wrong = _flags("errors", errors[:, block]) & seen
            seen, wrong = seen.astype(np.float32), wrong.astype(np.float32)
            overlap += (seen @ seen.T).astype(np.int64)
            both += (wrong @ wrong.T).astype(np.int64)
            first += (wrong @ seen.T).astype(np.int64)  # shared rows on which the first errs
        return cls(overlap=overlap, both=both, one=first + first.T - 2 * both)

    @classmethod
    def from_predictions(
        cls, predictions: ArrayLike, y: ArrayLike, held_out: ArrayLike | None = None
    ) -> Self:
        """Count from the voters' labels. The cost does not grow with the number of classes.

        Parameters
        ----------
        predictions
        y : array
            The true label of each row.
        held_out

        Returns
        -------
        PairCounts
            All that `from_errors` gives, and also `same`, which the bound ``plurality`` reads.

        Examples
        --------
        >>> from pacnb.votes import PairCounts
        >>> counts = PairCounts.from_predictions([list("abbc"), list("abcc")], list("aaaa"))
        >>> int(counts.both[0, 1]), int(counts.same[0, 1])
        (3, 2)
        """
        predictions, y = _array("predictions", predictions), _array("y", y)
        held_out = _held_out("predictions", predictions, held_out)
        checks.shaped("y", y, predictions.shape[1:], f"have shape {predictions.shape[1:]}")
        kinds = {predictions.dtype.kind, y.dtype.kind}
        if len(kinds) == 2 and kinds & {*"US"} and "O" not in kinds:
            raise ValueError(
                "predictions and y must hold labels of one kind, text or numbers; "
                f"got {predictions.dtype} and {y.dtype}"
            )
        _label_codes("y", y)
        errors = predictions != y
        same = np.zeros((len(errors), len(errors)), dtype=np.int64)
        for block in _blocks(errors):
            wrong = errors[:, block] & _flags("held_out", held_out[:, block])
            same += _same_label(predictions[:, block], wrong)
        return replace(cls.from_errors(errors, held_out), same=same)

    @property
    def n_voters(self) -> int:
        """The number of voters."""
        return len(self.overlap)

    @cached_property
    def n(self) -> int:
        """The size of the smallest held-out set."""
        return int(self.overlap.diagonal().min())

    @cached_property
    def m(self) -> int:
        """The size of the smallest overlap of two held-out sets."""
        return int(self.overlap.min())

    @property
    def risks(self) -> Array:
        """Each voter's error rate on its held-out rows."""
        self.require(n=1)
        return self.both.diagonal() / self.overlap.diagonal()

    @property
    def tandem(self) -> Array:
        """For each pair, the share of its overlap on which both err."""
        self.require(m=1)
        return self.both / self.overlap

    @property
    def disagreement(self) -> Array:
        """For each pair, the share of its overlap on which exactly one errs."""
        self.require(m=1)
        return self.one / self.overlap

    @property
    def same_error(self) -> Array:
        """For each pair, the share of its overlap on which both give the same wrong label.

        Counts that do not know the labels assume the worst: the same label whenever both err.
        """
        self.require(m=1)
        return (self.both if self.same is None else self.same) / self.overlap

    def require(self, *, n: int = 1, m: int = 0) -> None:
        """Raise `TooFewRowsError` unless there are enough held-out rows.

        Parameters
        ----------
        n : int
            The fewest that each voter must have.
        m : int
            The fewest that each pair must share.
        """
        remedy = (
            "Use more rows, fit each voter on fewer of them (a smaller max_samples), "
            "or score all voters on one shared hold-out set."
        )
        if self.n < n:
            raise TooFewRowsError(
                f"voter {self.overlap.diagonal().argmin()} has {self.n} held-out rows, "
                f"and each voter needs at least {n}. {remedy}"
            )
        if self.m < m:
            first, second = divmod(int(self.overlap.argmin()), self.n_voters)
            raise TooFewRowsError(
                f"voters {first} and {second} share {self.m} held-out rows, "
                f"and each pair needs at least {m}. {remedy}"
            )

    def __repr__(self) -> str:
        voters = "1 voter" if self.n_voters == 1 else f"{self.n_voters} voters"
        return f"PairCounts({voters}, n={self.n}, m={self.m})"


def _array(name: str, value: ArrayLike) -> NDArray[Any]:
    return np.asarray(checks.unmasked(name, value))


def _held_out(name: str, table: NDArray[Any], held_out: ArrayLike | None) -> NDArray[Any]:
    """Check the shapes. A hold-out set that all voters share stays one row, and broadcasts."""
    row = checks.shaped(name, table, (None, None), "have shape voters × rows, neither 0").shape[1:]
    flags = np.ones(row, bool) if held_out is None else _array("held_out", held_out)
    if flags.shape not in (table.shape, row, (1, *row)):
        raise ValueError(f"held_out must have shape {table.shape} or {row}; got {flags.shape}")
    return np.atleast_2d(flags)


def _blocks(table: NDArray[Any]) -> Iterator[slice]:
    size, rows = table.shape
    step = max(_BLOCK_ENTRIES // size, _LEAST_BLOCK_ROWS)
    return (slice(start, start + step) for start in range(0, rows, step))


def _same_label(labels: NDArray[Any], wrong: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each pair of voters, on how many rows both are `wrong` with one label.

    Each (row, wrong label) that occurs gets a column, with a 1 for every voter who gave it.
    """
    rows, voters = np.nonzero(wrong.T)
    codes = _label_codes("predictions", labels[voters, rows])
    keys = rows * (codes.max(initial=0) + 1) + codes
    _, columns, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    ones, crowded = np.ones(len(keys), dtype=np.float32), sizes > _CROWDED * len(wrong)
    gave = sparse.csc_array((ones, (voters, columns)), shape=(len(wrong), len(sizes)))
    many, few = gave[:, crowded].toarray(), gave[:, ~crowded]
    return (many @ many.T + (few @ few.T).toarray()).astype(np.int64)


def _label_codes(name: str, labels: NDArray[Any]) -> NDArray[np.intp]:
    """Small whole numbers that are equal just where the labels are."""
    try:
        if (labels != labels).any():
            raise ValueError(f"{name} must hold labels; got nan")
        return np.searchsorted(np.unique(labels), labels)
    except TypeError as error:
        raise ValueError(f"{name} must hold labels of one kind, and no gaps: {error}") from None


def _flags(name: str, block: NDArray[Any]) -> NDArray[Any]:
    if block.dtype == bool:
        return block
    ones = block == 1
    other = ~ones & (block != 0)
    if other.any():
        raise ValueError(f"{name} must hold only True and False; got {block[other].tolist()[0]!r}")
    return ones


def voter_weights(name: str, value: ArrayLike | None, size: int) -> Array:
    """Check one weight for each of `size` voters; None stands for equal weights."""
    if value is None:
        return np.full(size, 1 / size)
    weights = checks.distribution(name, value)
    return checks.shaped(name, weights, (size,), f"have shape ({size},), one a voter")
