"""How often are the certificates false? Worlds whose true risk is known, and an adversary in each.

``python -m pacnb.audit`` runs everything and prints the table.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from tqdm import tqdm

from pacnb import checks
from pacnb.arguments import describe
from pacnb.audit import losses, models, posteriors
from pacnb.audit.dependence import dependent_rows, dependent_tables
from pacnb.audit.expectations import informed_guesses, mean_gaps, near_ties
from pacnb.audit.finding import DELTAS, Finding, exactly, repeat, tabulate
from pacnb.audit.one_sample import coins, dice, private_priors, rare_extremes, tilted
from pacnb.audit.own import Audit, audit_bound
from pacnb.audit.references import fixed_reference, learners, signs, stopping
from pacnb.audit.sequences import dependent_sequences, watched
from pacnb.audit.voting import bags, ballots, teams

__all__ = ["DELTAS", "PARTS", "Audit", "Finding", "audit_bound", "run", "tabulate"]

# These parts are exact, by what they audit.
_BOUNDS = coins, dice, teams, ballots, signs, fixed_reference, stopping
_MEANS = mean_gaps, near_ties, informed_guesses
_WIDER = watched, *_MEANS, private_priors, rare_extremes, dependent_sequences
_DRAWS = posteriors.recursive_steps, posteriors.recursive_chains, posteriors.sampled_risks
_GIBBS = *_DRAWS, posteriors.single_draws, posteriors.near_misses, posteriors.agreements
_LOSSES = losses.predictions, losses.rare_losses, losses.rare_class, losses.unequal_groups
_DECISIONS = losses.two_models, losses.plans, losses.three_folds, losses.stratified_folds
# These draw all their samples at once.
_SIMULATED = tilted, bags, learners
# These fit models to one sample, and are repeated.
_LEARNT = models.forests, models.gaussians, models.many_classes, models.shipped
_TOWNS = *_LEARNT, models.tables, models.table_promises
_FITTED = *_TOWNS, models.regressions, dependent_rows, dependent_tables
_ALL: list[Any] = [*_BOUNDS, *_GIBBS, *_LOSSES, *_DECISIONS, *_WIDER, *_SIMULATED, *_FITTED]
#: The names of the parts of the audit.
PARTS = tuple(part.__name__ for part in _ALL)


def run(
    parts: Iterable[str] = PARTS, *, draws: int = 10_000, fits: int = 200, seed: int = 0
) -> list[Finding]:
    """Measure how often the package's bounds are false, and check that broken variants fail.

    Parameters
    ----------
    parts : list of str
        Some of `PARTS`; by default all, which takes a few minutes. A part gives the same findings
        whichever others run with it.
    draws : int
        The number of samples for each bound that is audited by simulation.
    fits : int
        The number of samples for each estimator, which must be fitted on every one.
    seed : int
        The seed of those samples.

    Returns
    -------
    list of Finding
        One for each bound, kind of world, flaw and δ.

    Notes
    -----
    A finding's rate is the failure rate of Definition 16.1 of the book, which a valid bound keeps
    under δ. The user guide on the audit describes the parts.

    Examples
    --------
    >>> from pacnb.audit import run
    >>> all(finding.as_expected for finding in run(["plans"]))
    True
    """
    parts = [parts] if isinstance(parts, str) else list(parts)
    if unknown := [part for part in parts if part not in PARTS]:
        raise ValueError(f"parts must be among {', '.join(PARTS)}; got {unknown[0]!r}")
    draws, fits = checks.one_count("draws", draws), checks.one_count("fits", fits)
    seed, findings = checks.one_count("seed", seed, 0), list[Finding]()
    for name in tqdm(parts, unit="part", disable=None, leave=False):
        part, rng = _ALL[PARTS.index(name)], np.random.default_rng([seed, *name.encode()])
        if part in _FITTED:
            world = "town" if part in _TOWNS else name.replace("_", " ")
            findings += repeat(part, fits, rng, world)
        else:
            findings += part(draws, rng) if part in _SIMULATED else exactly(part)
    return findings


describe(globals())
