"""What the audit found for one bound, in one kind of world, at one δ."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator
from scipy.stats import beta

#: The usual δ, and a large one, at which a small excess of failures is easier to see.
DELTAS = (0.05, 0.5)
#: A verdict that rests on random draws is wrong with at most this probability.
DOUBT = 1e-4
#: At one δ, an exact part gives for each bound: its name, world, flaw and chance of failure.
Rates = Iterator[tuple[str, str, str, float]]
#: One sample gives, for each certificate: its name, its flaw, and whether it is false at each δ.
Outcomes = Iterator[tuple[str, str, Any]]


@dataclass(frozen=True)
class Finding:
    """How often a bound was false. With a `flaw`, it was misused on purpose, and should fail.

    Attributes
    ----------
    bound : str
        The function, with the name that selects the bound in it, if it takes one.
    world : str
        The kind of world: a family of data distributions, with an adversary who picks the
        posterior.
    delta : float
        The probability of failure that the bound was given.
    rate : float
        The probability of failure in the worst world of this kind, or its share of the draws.
    draws : int or None
        The number of samples drawn; None if all samples were enumerated, so that `rate` is exact.
    flaw : str
        The assumption that was broken on purpose, if any.

    Notes
    -----
    The failure rate is Definition 16.1 of the book.

    Examples
    --------
    >>> from pacnb.audit import Finding
    >>> Finding("hoeffding", "coins", delta=0.05, rate=0.04).verdict
    'holds'
    >>> Finding("hoeffding", "coins", delta=0.05, rate=0.04, draws=100).verdict
    'undecided'
    """

    bound: str
    world: str
    delta: float
    rate: float
    draws: int | None = None
    flaw: str = ""

    @property
    def interval(self) -> tuple[float, float]:
        """Limits on the probability of failure, each wrong with probability at most `DOUBT`."""
        if self.draws is None:
            return self.rate, self.rate
        # From SciPy's quantiles, since this package's own interval is among the things audited.
        k, n = round(self.rate * self.draws), self.draws
        low = beta.ppf(DOUBT, k, n - k + 1) if k else 0
        return float(low), float(beta.isf(DOUBT, k + 1, n - k) if k < n else 1)

    @property
    def verdict(self) -> str:
        """Whether the bound "holds" or "fails"; "undecided" if the draws are too few to tell."""
        low, high = self.interval
        return "holds" if high <= self.delta else "fails" if low > self.delta else "undecided"

    @property
    def as_expected(self) -> bool:
        """Whether it is shown to fail if it has a flaw, and only then."""
        return (self.verdict == "fails") == bool(self.flaw)


#: What a simulated part of the audit yields.
Findings = Iterator[Finding]


def exactly(part: Callable[..., Rates], **options: Any) -> Findings:
    """The findings of an exact part, at each of `DELTAS`."""
    for delta in DELTAS:
        for bound, world, flaw, rate in part(delta, **options):
            yield Finding(bound, world, delta, float(rate), flaw=flaw)


def repeat(trial: Callable[..., Outcomes], draws: int, rng: Generator, world: str) -> Findings:
    """How often each certificate of a `trial` is false, in so many `draws`."""
    failures = Counter[tuple[str, str, float]]()
    for bound, flaw, each in (outcome for _ in range(draws) for outcome in trial(rng)):
        for delta, false in zip(DELTAS, each, strict=True):
            failures[bound, flaw, delta] += bool(false)
    for (bound, flaw, delta), count in failures.items():
        yield Finding(bound, world, delta, count / draws, draws, flaw)


def tabulate(findings: Iterable[Finding]) -> tuple[list[str], list[list[str]]]:
    """Arrange findings as a table like that of Chapter 16.

    Parameters
    ----------
    findings : iterable of Finding
        Those of `run` or of `audit_bound`.

    Returns
    -------
    header : list of str
        The heads of the columns, with one column for each of `DELTAS`.
    rows : list of list of str
        One row for each bound, world and flaw.

    Examples
    --------
    >>> from pacnb.audit import DELTAS, Finding, tabulate
    >>> tabulate(Finding("occam", "coins", delta, delta / 3) for delta in DELTAS)[1]
    [['occam', 'coins', '', 'exact', '0.0167', '0.167', 'holds']]
    """
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.bound, finding.world, finding.flaw].append(finding)
    rows = []
    for key, group in groups.items():
        rates = {finding.delta: f"{finding.rate:.3g}" for finding in group}
        draws = "exact" if group[0].draws is None else f"{group[0].draws:,}"
        verdicts = "/".join(dict.fromkeys(finding.verdict for finding in group))
        alarm = "" if all(finding.as_expected for finding in group) else " (UNEXPECTED)"
        rows.append([*key, draws, *(rates[delta] for delta in DELTAS), verdicts + alarm])
    return ["bound", "world", "flaw", "draws", *(f"δ = {d}" for d in DELTAS), "verdict"], rows


def aligned(lines: list[list[str]]) -> str:
    """Rows of text, with their columns under one another."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
