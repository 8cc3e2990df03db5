r"""The certificates for a vote, one file each: its theorem, its formula, its slopes and its record.

All of them start from Lemma 8.2 of the book. Let the rows be i.i.d., let each voter be scored only
on rows that it never saw, and fix the prior π in advance. Then each of these holds with probability
at least 1 − δ, for all weights ρ at once:

.. math:: \mathrm{kl}(\hat G \| G) \le \frac{\mathrm{KL} + \ln(2\sqrt n/\delta)}{n}, \qquad
          \mathrm{kl}(\hat T \| T) \le \frac{2\,\mathrm{KL} + \ln(2\sqrt m/\delta)}{m}

G is the Gibbs risk, the chance that a voter drawn from ρ errs. T is the tandem risk, the chance
that two both err; the same bound holds for the disagreement D, that exactly one of them does, and
for A, that they give the same wrong label. Hats mark measured values. Each voter has at least n
held-out rows, and each pair shares at least m. A pair is drawn from ρ × ρ, whose KL is twice that
of ρ. G⁻ and G⁺, T⁺, D⁺ and A⁺ are the limits that these inequalities give.

In each file, `bound` maps a `Summary` and δ to the certificate, and broadcasts. `slopes` gives its
derivatives in the fields of the summary. By the envelope theorem, tuned parameters count as
constants.
"""

from pacnb.record import NameOrFunction, OwnFunction, by_name, find
from pacnb.votes.formulas import (
    best,
    ccpbb,
    cctnd,
    fo,
    gibbs_disagreement,
    plurality,
    tnd,
    trinomial,
)
from pacnb.votes.summary import ARGUMENTS, VoteBound, own_record

_OF_WU_ET_AL = fo.RECORD, tnd.RECORD, cctnd.RECORD, ccpbb.RECORD, ccpbb.AS_PUBLISHED
_FURTHER = [gibbs_disagreement.RECORD, best.RECORD, trinomial.RECORD, plurality.RECORD]
#: For each name in `BOUNDS`, its `pacnb.record.Bound`.
RECORDS = by_name(*_OF_WU_ET_AL, *_FURTHER)
#: The names that `vote_bound` and `optimize_vote` accept.
BOUNDS = tuple(RECORDS)


def record_for(bound: NameOrFunction) -> VoteBound:
    """The record of a name, or a new one for a function."""
    return own_record(OwnFunction(bound, ARGUMENTS)) if callable(bound) else find(RECORDS, bound)
