r"""Bounds by the information that a learning rule takes from its sample, for a loss in [0, 1].

Theorem 26.1 of the book. Let the sample S hold n i.i.d. examples, and let the hypothesis H be drawn
from the posterior that a rule learns from S. Then

.. math:: \big|\mathbb{E}[L(H) - \hat L(H)]\big| \le \sqrt{\frac{I(H; S)}{2n}}

which is `expected_gap_bound`, with the mutual information as the mean KL. Two of the bounds here
refine it. Like it, they hold in expectation, and are not certificates. The third holds with high
probability, for a prior that has seen the sample through a differentially private rule.
"""

import numpy as np

from pacnb import checks
from pacnb.bounds.classical import pac_bayes_kl
from pacnb.bounds.expectation import expected_gap_bound
from pacnb.typing import ArrayLike, Real


def single_row_gap_bound(informations: ArrayLike) -> Real:
    r"""A bound in expectation on the generalisation gap, by the information about each example.

    .. math:: \big|\mathbb{E}[L(H) - \hat L(H)]\big|
              \le \frac1n \sum_{i=1}^n \sqrt{\frac{I(H; Z_i)}{2}}

    where H is the hypothesis that is learnt, and :math:`Z_i` the i-th of the n examples.

    Parameters
    ----------
    informations : float or array
        The mutual informations :math:`I(H; Z_i)`, in nats: one for each example, along the last
        axis. If the rule ignores the order of the examples, they are equal, and one will do.

    Returns
    -------
    float or array
        A bound on the size of the *mean* gap, over samples and draws; at most 1. It is **not a
        certificate**: the gap on the sample in hand may well be larger.

    Notes
    -----
    This is Theorem 26.2 of the book, from Bu et al. (2020), who call it the individual-sample
    bound. The loss lies in [0, 1], and the examples are i.i.d. The informations depend on their
    distribution, so they cannot be read off one sample. The bound is never above
    `expected_gap_bound` at the information about the whole sample. No gap exceeds 1, so each root
    is cut off there.

    Examples
    --------
    >>> from pacnb.bounds import single_row_gap_bound
    >>> single_row_gap_bound([0.5, 0, 0, 0])  # the rule looks at the first example alone
    0.125
    """
    informations = np.atleast_1d(checks.divergence("informations", informations))
    checks.shaped("informations", informations, (..., None), "hold at least one value")
    return checks.result(np.mean(expected_gap_bound(informations, 1), axis=-1))


def supersample_gap_bound(information: ArrayLike, n: ArrayLike) -> Real:
    r"""A bound in expectation on the generalisation gap, by conditional mutual information.

    .. math:: \big|\mathbb{E}[L(H) - \hat L(H)]\big| \le \sqrt{\frac{2\, I(H; B \mid \tilde S)}{n}}

    The supersample :math:`\tilde S` is n pairs of examples. The n fair bits B pick one of each
    pair, and the hypothesis H is learnt from those.

    Parameters
    ----------
    information : float or array
        :math:`I(H; B \mid \tilde S)`, in nats, or an upper bound on it.
    n

    Returns
    -------
    float or array
        A bound on the size of the *mean* gap, over samples and draws; at most 1. It is **not a
        certificate**: the gap on the sample in hand may well be larger.

    Notes
    -----
    This is Theorem 26.3 of the book, from Steinke and Zakynthinou (2020). The loss lies in [0, 1],
    and the 2n examples are i.i.d. The information is an average over supersamples, and is at most
    n ln 2 for every rule.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.bounds import supersample_gap_bound
    >>> supersample_gap_bound(2 * np.log(2), n=1000)  # two bits, as for a threshold
    0.0526...
    """
    return expected_gap_bound(4 * checks.divergence("information", information), n)


def pac_bayes_private(
    emp_risk: ArrayLike,
    kl_div: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    *,
    epsilon: ArrayLike,
) -> Real:
    r"""PAC-Bayes-kl, for a prior that a differentially private rule chose on the same sample.

    .. math:: L(\rho) \le \mathrm{kl}^+\Big(\hat L,
              \frac{\mathrm{KL} + \kappa + \ln(2\sqrt n/\delta)}{n}\Big), \qquad
              \kappa = \frac{n\varepsilon^2}{2} + \varepsilon \sqrt{\frac{n \ln(1/\delta)}{2}}

    where κ bounds the approximate max-information between the sample and the choice of the prior.

    Parameters
    ----------
    emp_risk, kl_div, n, delta
    epsilon : float or array
        ε ≥ 0, **fixed before the sample is seen**. Replacing one example must change the
        probability of any choice of prior by a factor of at most exp(ε). One exact draw from a
        Gibbs posterior has ε = 2β/n, if its own prior and its inverse temperature β are fixed
        before the sample is seen.

    Returns
    -------
    float or array
        An upper bound on the Gibbs risk L(ρ), at most 1. At ε = 0 it is `pac_bayes_kl`.

    Notes
    -----
    This is Theorem 26.4 of the book, after Dziugaite and Roy (2018). The loss lies in [0, 1], the n
    examples are i.i.d., and the private rule is fixed in advance and run **once**. Then, with
    probability at least 1 − δ over the sample and the rule's own randomness, the bound holds for
    all posteriors at once. The posterior need not be private.

    The privacy must be pure: (ε, δ)-privacy, which noisy gradient descent usually offers, is not
    covered. Nor is a Gibbs posterior that serves as the prior itself, in place of a draw from it.

    Examples
    --------
    >>> from pacnb.bounds import pac_bayes_private
    >>> pac_bayes_private(0.1, kl_div=5, n=1000, epsilon=0.05)
    0.1605...
    """
    kl_div, n = checks.divergence("kl_div", kl_div), checks.count("n", n)
    epsilon = checks.in_range("epsilon", epsilon, 0, np.inf, "[)")
    leak = n * epsilon**2 / 2 + epsilon * np.sqrt(-n * np.log(checks.confidence(delta)) / 2)
    return pac_bayes_kl(emp_risk, kl_div + leak, n, delta)
