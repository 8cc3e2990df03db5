"""Put a bound that a user has written through the worlds of the audit, in one call."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pacnb import checks
from pacnb.audit import references, voting
from pacnb.audit.finding import Finding, aligned, exactly, tabulate
from pacnb.excess import certificates as excess
from pacnb.record import OwnFunction
from pacnb.votes import summary as votes


@dataclass(frozen=True, repr=False)
class Audit:
    """What `audit_bound` found. It is true unless the bound was refuted, and prints as a table.

    Attributes
    ----------
    findings : tuple of Finding
        One for each kind of world, at each δ. See the user guide on the audit.

    Examples
    --------
    >>> from pacnb.audit import Audit, Finding
    >>> bool(Audit((Finding("mine", "teams", delta=0.05, rate=0.2),)))
    False
    """

    findings: tuple[Finding, ...]

    @property
    def refuted(self) -> bool:
        """Whether the bound is false more often than δ allows, in some world."""
        return any(finding.verdict == "fails" for finding in self.findings)

    def __bool__(self) -> bool:
        return not self.refuted

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __repr__(self) -> str:
        header, rows = tabulate(self.findings)
        table = aligned([[row[1], *row[3:]] for row in (header, *rows)])
        refuted = "is FALSE: it fails more often than δ allows."
        verdict = refuted if self.refuted else "was not refuted, which is no proof."
        heading = f"{rows[0][0]} {verdict}\nHow often it fails, in the worst world of each kind:"
        return f"{heading}\n{table.replace(' (UNEXPECTED)', '')}"


def audit_bound(
    function: Callable[..., Any],
    *,
    family: str | None = None,
    arrays: bool = False,
    reference_learns: bool = True,
    draws: int = 500,
    seed: int = 0,
) -> Audit:
    """Try to refute your own bound, in adversarial worlds whose true risk is known.

    Parameters
    ----------
    function : callable
        A bound of the kind that `pacnb.vote_bound` or `pacnb.excess.risk_bound` takes.
    family : {"vote", "excess"}, optional
        Which of the two it is, if the names of its arguments do not tell.
    arrays : bool
        True if it broadcasts. That is much faster than the tens of thousands of calls that it gets
        otherwise, and some of its answers are compared with single calls.
    reference_learns : bool
        False if an excess bound is meant for a fixed reference alone.
    draws : int
        The number of samples in the worlds that are simulated; the others are exact.
    seed : int
        The seed of those samples.

    Returns
    -------
    Audit
        The failure rate in each kind of world, and whether the bound is refuted.

    Notes
    -----
    A refutation is final. **Passing is no proof**: these worlds catch a missing KL, complexity term
    or factor, or ``n`` in the place of ``m``, but a bound can be false in a world that is not among
    them. Chapter 16 explains the method.

    Examples
    --------
    >>> from pacnb.audit import audit_bound
    >>> from pacnb.bounds import pac_bayes_kl
    >>> def forgets_the_kl(tandem, m, delta):
    ...     return 4 * pac_bayes_kl(tandem, 0, m, delta)
    >>> audit_bound(forgets_the_kl, arrays=True, draws=20).refuted
    True
    """
    checks.instance("function", function, Callable, "be a bound as a plain function")
    draws = checks.one_count("draws", draws)
    rng = np.random.default_rng(checks.one_count("seed", seed, 0))
    if (family or _family(function)) == "vote":
        vote = votes.own_record(OwnFunction(function, votes.ARGUMENTS, arrays))
        exact = *exactly(voting.teams, own=vote), *exactly(voting.crowds, own=vote)
        return Audit((*exact, *voting.plenty(vote, draws, rng), *voting.bags(draws, rng, own=vote)))
    if family not in (None, "excess"):
        raise ValueError(f"family must be 'vote' or 'excess'; got {family!r}")
    own = OwnFunction(function, excess.ARGUMENTS, arrays)
    record = excess.own_record(own)

    def on_the_excess(u_plus: Any, u_minus: Any, kl_div: Any, n: Any, delta: Any) -> Any:
        means = {"u_plus": u_plus, "u_minus": u_minus, "second_moment": u_plus + u_minus}
        return own(means | {"kl_div": kl_div, "n": n, "delta": delta})

    whole: references.Named = {own.name: lambda stats, **rest: sum(record.terms(stats, **rest))}
    if record.reference is None:
        found = [*exactly(references.fixed_reference, n=24, own=whole)]
    else:  # it bounds the excess alone, and is held against that
        parts = [references.signs, references.stopping] if reference_learns else [references.signs]
        found = [each for part in parts for each in exactly(part, own={own.name: on_the_excess})]
    found += exactly(references.extremes, own=whole)
    return Audit((*found, *references.learners(draws, rng, own=whole, learning=reference_learns)))


def _family(function: Callable[..., Any]) -> str:
    asked = inspect.signature(function).parameters.keys()
    of_vote, of_excess = asked & {*votes.ARGUMENTS}, asked & {*excess.ARGUMENTS}
    if bool(of_vote - of_excess) == bool(of_excess - of_vote):
        raise ValueError(
            f"the arguments {list(asked)} do not tell which kind of bound this is. A vote bound "
            f"takes some of {', '.join(votes.ARGUMENTS)}, and an excess bound some of "
            f"{', '.join(excess.ARGUMENTS)}; with **keywords, give family='vote' or 'excess'"
        )
    return "vote" if of_vote - of_excess else "excess"
