"""A certificate from a Monte Carlo estimate of the empirical Gibbs risk (Theorem 20.1).

Let U bound the empirical Gibbs risk with probability 1 − δ′ over the draws of the weights. Then,
with probability at least 1 − δ over the sample and the draws,

    L(ρ) ≤ kl⁺(U, (KL(ρ‖π) + ln(2√n/(δ − δ′)))/n).
"""

import numpy as np

from pacnb import checks
from pacnb.bounds import betting
from pacnb.certificate import Certificate, amend
from pacnb.gibbs.classical import gibbs_certificate
from pacnb.typing import ArrayLike


def sampled_certificate(
    draw_risks: ArrayLike,
    kl_div: float,
    n: int,
    delta: float = 0.05,
    *,
    designs: int = 1,
    sampling_share: float = 0.2,
    bound: str = "pac_bayes_kl",
) -> Certificate:
    r"""Certify a posterior from the training errors of some draws from it, in any framework.

    Fix the posterior and the number of draws. Draw that many sets of weights independently, and
    score each on all the `n` rows or on a few of them, picked at random anew for each draw. Then

    .. math:: L(\rho) \le \mathrm{kl}^+\Big(U,\
              \frac{\mathrm{KL} + \ln(2\sqrt n/(\delta - \delta'))}{n}\Big)

    where :math:`L(\rho)` is the Gibbs risk, :math:`\mathrm{kl}^+` is `pacnb.kl_inv_upper`, and
    :math:`U` is `pacnb.bounds.betting` for the draws' risks at :math:`\delta'`, their share of
    :math:`\delta`. It is an upper limit on the empirical Gibbs risk.

    Parameters
    ----------
    draw_risks : array
        **One number for each draw of the weights**: its mean loss, in [0, 1]. Rows that were
        scored by the same weights are not independent, so average them first.
    kl_div : float
        KL(ρ‖π) in nats: the sum over the weights, and not their mean.
    n : int
        The number of rows **that the prior never saw**. Only those may be scored.
    delta : float
        The total δ, for the sample and the draws together.
    designs : int
        The number K of priors or tries, listed **before the rows were seen**, of which you will
        keep the best. Both shares of δ are divided by K. A list that is drawn up after tuning
        always holds the winner, and pays for nothing.
    sampling_share : float
        δ′/δ, the share of `delta` that goes to the draws.
    bound : str
        The PAC-Bayes bound, as in `gibbs_certificate`.

    Returns
    -------
    Certificate
        For the Gibbs classifier. Its ``parameters["emp_risk_bound"]`` is :math:`U`.

    Notes
    -----
    This is Theorem 20.1 of the book. The rows must be i.i.d. and the prior independent of them.
    The draws are a test set for the posterior, so sample once.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb import sampled_certificate
    >>> draw_risks = np.random.default_rng(0).binomial(8, 0.02, size=20_000) / 8
    >>> sampled_certificate(draw_risks, kl_div=500, n=60_000).value < 0.046
    True
    """
    risks, delta = checks.probability("draw_risks", draw_risks), checks.one_confidence(delta)
    must = "hold one number for each draw of the weights, so average each draw over its rows first"
    checks.shaped("draw_risks", risks, (None,), must)
    allowed = checks.in_range("sampling_share", sampling_share, 0, 1, "()")
    share, designs = checks.one("sampling_share", allowed), checks.one_count("designs", designs)
    distinct, counts = np.unique(risks, return_counts=True)
    ceiling = betting(distinct, share * delta / designs, counts=counts)
    kl_div = checks.one("kl_div", checks.divergence("kl_div", kl_div))
    found = gibbs_certificate(ceiling, kl_div, n, (1 - share) * delta / designs, bound=bound)
    inputs = {"emp_risk": risks.mean(), "draws": risks.size}
    parameters = {"emp_risk_bound": ceiling, "sampling_delta": share * delta, "designs": designs}
    return amend(found, delta=delta, inputs=inputs, parameters=parameters)
