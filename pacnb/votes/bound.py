"""Certificates for a weighted majority vote, from counts or from plain numbers."""

import numpy as np

from pacnb import checks
from pacnb.certificate import Certificate
from pacnb.record import NameOrFunction, certificate_of
from pacnb.typing import ArrayLike, Real
from pacnb.votes.counts import PairCounts, voter_weights
from pacnb.votes.formulas import record_for
from pacnb.votes.oracle import check_moments, check_mu, check_same_error
from pacnb.votes.summary import HUGE_KL, Summariser, Summary, Tuned, VoteBound, pair_statistics


def vote_bound(
    counts: PairCounts,
    bound: NameOrFunction = "tnd",
    rho: ArrayLike | None = None,
    delta: float = 0.05,
    *,
    prior: ArrayLike | None = None,
    mu: float | None = None,
) -> Certificate:
    r"""Certify the majority vote with the weights `rho`.

    Draw two voters independently from ρ. The Gibbs risk G is the chance that the first errs, the
    tandem risk T that both err, the disagreement D that exactly one does, and A that both give the
    same wrong label. Each certificate bounds one of these expressions, which are at least the
    vote's risk:

    ======================  ====================================  ==============  ===============
    Name                    Oracle bound                          δ is shared by  In the book
    ======================  ====================================  ==============  ===============
    ``fo``                  2G                                                    Theorem 8.1
    ``tnd``                 4T                                                    Theorem 8.2
    ``cctnd``               (T − 2μG + μ²)/(½ − μ)²               T, G            Theorem 8.3
    ``ccpbb_published``     the same, by Bennett's inequality     the two grids   Theorem 8.4
    ``ccpbb``               the same, without grids                               Theorem 8.5
    ``gibbs_disagreement``  G + D                                 G, D            Theorem 8.6
    ``plurality``           (√T + √A)², for many classes          T, A            Theorem 8.7
    ``best``                the least of fo, cctnd and G + D      G, T, D         Proposition 9.1
    ``trinomial``           the best quadratic, by the vector kl                  Theorem 15.2
    ======================  ====================================  ==============  ===============

    For example, ``tnd`` is

    .. math:: L(\mathrm{MV}_\rho) \le 4\,\mathrm{kl}^+\Big(\hat T,
              \frac{2\,\mathrm{KL}(\rho \| \pi) + \ln(2\sqrt m/\delta)}{m}\Big)

    where :math:`\hat T` is the measured tandem risk, m is the fewest held-out rows that two voters
    share, and kl⁺ is `pacnb.kl_inv_upper`.

    Parameters
    ----------
    counts
    bound : str or callable
        A name from the table, or **a function of your own**, which returns a bound on the vote's
        risk. The function gets plain numbers, and asks for them by name: any of ``gibbs``,
        ``tandem`` and ``disagreement`` (the measured G, T and D), ``kl_div`` (of ρ from the prior,
        so a pair pays it twice), ``n`` and ``m`` (the fewest held-out rows of a voter, and of a
        pair), ``delta`` (all of it), and ``var_both``, ``var_one`` and ``covariance`` (the unbiased
        variances of "both err" and "one errs" within a pair's rows, averaged over pairs).
    rho, delta, prior
    mu : float, optional
        μ < ½, for ``cctnd`` and the two ``ccpbb`` bounds. The default is the best one.

    Returns
    -------
    Certificate
        A bound on the error rate of `weighted_vote` with these weights. That of
        ``ccpbb_published``, or of your own function, is marked as not proven;
        `pacnb.audit.audit_bound` tries to refute the latter.

    Raises
    ------
    TooFewRowsError
        If a voter, or a pair that the bound reads, has too few held-out rows.

    Notes
    -----
    The rows are i.i.d., with any number of classes. **Fix the bound, δ and the prior before seeing
    the data.** The weights and μ may depend on it. ``cctnd`` and ``ccpbb_published`` are Theorems
    12 and 15 of Wu et al. (2021), ``tnd`` is from Masegosa et al. (2020), and ``fo`` from Thiemann
    et al. (2017).

    Only `PairCounts.from_predictions` counts A. With other counts ``plurality`` assumes the worst,
    A = T. Then, as with two classes, it is ``tnd`` at δ/2.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb import PairCounts, bounds, vote_bound
    >>> errors = np.arange(3000) % 20 == np.arange(10)[:, None]  # no two voters err together
    >>> counts = PairCounts.from_errors(errors)
    >>> vote_bound(counts, "tnd").value
    0.0474...
    >>> def mine(tandem, kl_div, m, delta):
    ...     return 4 * bounds.pac_bayes_kl(tandem, 2 * kl_div, m, delta)
    >>> certificate = vote_bound(counts, mine)
    >>> certificate.value, certificate.proven
    (0.0474..., False)
    """
    summariser = summariser_for(counts, bound, delta, prior)
    rho = voter_weights("rho", rho, counts.n_voters)
    record, summary = record_for(bound), summariser(rho)
    mu = None if mu is None else checks.one("mu", check_mu(mu))
    value, tuned = _evaluate(record, summary, delta, mu)
    names = ("gibbs", "tandem", "disagreement", "same_error", "kl_div", "n", "m")
    inputs = {name: getattr(summary, name) for name in names if getattr(summary, name) is not None}
    notes = []
    if summary.kl_div >= HUGE_KL:
        inputs["kl_div"] = np.inf
        notes.append("The weights leave the prior's support, so the KL is infinite.")
    if summary.same_error is not None and counts.same is None:
        notes.append(
            "These counts do not say which wrong labels were given, so two voters that both err "
            "were taken to agree. Count with PairCounts.from_predictions to gain from this bound."
        )
    if prior is not None:
        inputs["prior"] = summariser.prior
    return certificate_of(
        record, value, delta, "vote", rho=rho, inputs=inputs, parameters=tuned, notes=notes
    )


def bound_value(
    bound: NameOrFunction,
    *,
    kl_div: ArrayLike,
    gibbs: ArrayLike | None = None,
    tandem: ArrayLike | None = None,
    disagreement: ArrayLike | None = None,
    same_error: ArrayLike | None = None,
    n: ArrayLike | None = None,
    m: ArrayLike | None = None,
    delta: ArrayLike = 0.05,
    mu: ArrayLike | None = None,
) -> Real:
    """The value of `vote_bound` as a function of measured numbers, which all broadcast.

    Give those that the bound reads; it ignores the rest.

    Parameters
    ----------
    bound, kl_div
    gibbs : float or array, optional
        The measured Gibbs risk: how often one voter drawn from ρ errs.
    tandem : float or array, optional
        The measured tandem risk: how often two both err.
    disagreement : float or array, optional
        How often exactly one of two errs. The default is 2 (`gibbs` − `tandem`), as on one shared
        hold-out set.
    same_error : float or array, optional
        How often two give the same wrong label. The default is `tandem`, as with two classes.
    n, m : int or array, optional
        The fewest held-out rows of one voter, and the fewest that two voters share.
    delta
    mu : float or array, optional
        μ < ½, for the bounds that have one. The default is the best one.

    Returns
    -------
    float or array
        The bound on the vote's risk, at most 1.

    Notes
    -----
    The formulas are those of Chapter 8. The two ``ccpbb`` bounds take the variance that these
    shares would have in a single pair. That is at least the average over the pairs, which
    `vote_bound` uses, so their value here can be a little larger.

    Examples
    --------
    >>> from pacnb.votes import bound_value
    >>> rows = {"n": [900, 9000], "m": [300, 3000]}
    >>> bound_value("cctnd", gibbs=0.2, tandem=0.05, kl_div=1, **rows).tolist()
    [0.4909..., 0.2686...]
    """
    record = record_for(bound)
    if disagreement is None and "disagreement" in record.statistics:
        g, t = check_moments(gibbs, tandem)
        disagreement = 2 * (g - t)
    given: dict[str, Real] = {"gibbs": gibbs, "tandem": tandem, "disagreement": disagreement}
    given |= {"same_error": tandem if same_error is None else same_error, "n": n, "m": m}
    fields = {}
    for name in (name for name in record.statistics if name in given):
        check = checks.count if name in ("n", "m") else checks.probability
        fields[name] = check(name, given[name])
    if "same_error" in fields:
        check_same_error(tandem, given["same_error"])
    delta = checks.confidence(delta)
    if "m" in fields:
        for one_delta in np.unique(delta):
            least = _least_overlap(record, one_delta)
            checks.count("m", np.where(delta == one_delta, fields["m"], least), least)
    if "tandem" in fields and "disagreement" in fields:
        both, one = fields["tandem"], fields["disagreement"]
        slack = checks.rounding(given["tandem"], given["disagreement"], least=1e-12)
        checks.in_range("tandem + disagreement", both + one, 0, 1 + slack)
        one = np.minimum(one, 1 - both)
        fields |= pair_statistics(both, one, fields.get("m"), record.variances)
    kl_div = np.minimum(checks.divergence("kl_div", kl_div), HUGE_KL)
    return checks.result(_evaluate(record, Summary(kl_div=kl_div, **fields), delta, mu).value)


def summariser_for(
    counts: PairCounts, bound: NameOrFunction, delta: float, prior: ArrayLike | None
) -> Summariser:
    """Check the arguments that all the entry points share."""
    source = "come from PairCounts.from_errors or from_predictions"
    checks.instance("counts", counts, PairCounts, source)
    record, delta = record_for(bound), checks.one_confidence(delta)
    pairs = {*record.statistics} - {"gibbs", "n"}
    counts.require(m=_least_overlap(record, delta) if pairs else 0)
    prior = voter_weights("prior", prior, counts.n_voters)
    return Summariser(counts, prior, record.variances, "same_error" in record.statistics)


def _least_overlap(record: VoteBound, delta: float) -> int:
    return max(record.least_overlap(delta), 2 if record.variances else 1)


def _evaluate(record: VoteBound, summary: Summary, delta: Real, mu: ArrayLike | None) -> Tuned:
    if mu is not None and not record.takes_mu:
        raise ValueError(f"mu must be None for the {record.name} bound; got {mu!r}")
    value, parameters = record.function(summary, delta, *(() if mu is None else [check_mu(mu)]))
    if record.takes_mu and np.any(value <= 0):
        raise ValueError(
            "mu must give a positive bound; it does not, since no vote has risks near these "
            "(the tandem risk is far below the square of the Gibbs risk). Leave mu out."
        )
    checks.non_negative(f"the value of the bound {record.name}", value)
    return Tuned(np.minimum(value, 1), parameters)
