r"""The classical PAC-Bayes bounds on the Gibbs risk L(ρ), for a loss in [0, 1].

Theorem 4.1 of the book, PAC-Bayes-kl. Let the n examples be i.i.d., and the prior π be fixed before
they are seen. With probability at least 1 − δ, for all posteriors ρ at once,

.. math:: \mathrm{kl}\big(\hat L(\rho) \,\|\, L(\rho)\big)
          \le \frac{\mathrm{KL}(\rho \| \pi) + \ln(2\sqrt n/\delta)}{n}

McAllester's bound, the fast rate and PAC-Bayes-λ are relaxations of it, and hold on the same event.
The linear bound and Catoni's drop the 2√n, but need a parameter that is fixed in advance.
"""

from functools import partial

import numpy as np
from scipy.special import softmax

from pacnb import checks
from pacnb.bounds.budgets import budget, design, geometric_grid, maurer_budget, on_grid
from pacnb.divergences import kl_inv_lower, kl_inv_upper
from pacnb.typing import Array, ArrayLike, Real


def pac_bayes_linear(
    emp_risk: ArrayLike, kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05, *, lam: ArrayLike
) -> Real:
    r"""The linear PAC-Bayes bound, which has the simplest proof.

    .. math:: L(\rho) \le \hat L + \frac{\lambda}{8} + \frac{\mathrm{KL} + \ln(1/\delta)}{\lambda n}

    Parameters
    ----------
    emp_risk, kl_div, n, delta
    lam : float or array
        λ > 0, **fixed before the sample is seen**.

    Returns
    -------
    float or array
        An upper bound on the Gibbs risk L(ρ), at most 1.

    Notes
    -----
    This is Theorem 3.2 of the book: the PAC-Bayes lemma with Hoeffding's lemma. Alquier (2021)
    writes λ for our λn. The loss lies in [0, 1], the n examples are i.i.d., and the prior is fixed
    before they are seen. Then, with probability at least 1 − δ, the bound holds for all posteriors
    at once.

    Examples
    --------
    >>> from pacnb.bounds import pac_bayes_linear
    >>> pac_bayes_linear(0.1, kl_div=5, n=1000, lam=0.25)
    0.1632...
    """
    q, lam = checks.probability("emp_risk", emp_risk), checks.positive("lam", lam)
    return _capped(q + lam / 8 + budget(kl_div, n, delta) / lam)


def pac_bayes_kl(
    emp_risk: ArrayLike, kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Real:
    r"""PAC-Bayes-kl, the bound on the Gibbs risk to use by default.

    .. math:: L(\rho) \le \mathrm{kl}^+(\hat L, b), \qquad
              b = \frac{\mathrm{KL} + \ln(2\sqrt n/\delta)}{n}

    where kl⁺(q, b) is `pacnb.kl_inv_upper`: the largest p with kl(q‖p) ≤ b.

    Parameters
    ----------
    emp_risk, kl_div, n, delta

    Returns
    -------
    float or array
        An upper bound on the Gibbs risk L(ρ), at most 1.

    Notes
    -----
    This is Theorem 4.1 of the book, from Seeger (2002), with the constant of Maurer (2004). The
    loss lies in [0, 1], the n examples are i.i.d., and the prior is fixed before they are seen.
    Then, with probability at least 1 − δ, the bound holds for all posteriors at once.

    Examples
    --------
    >>> from pacnb.bounds import pac_bayes_kl
    >>> pac_bayes_kl(0.1, kl_div=5, n=1000, delta=0.05)
    0.1531...
    """
    return kl_inv_upper(*_risk_and_budget(emp_risk, kl_div, n, delta))


def pac_bayes_kl_lower(
    emp_risk: ArrayLike, kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Real:
    r"""The lower bound on the Gibbs risk that PAC-Bayes-kl gives.

    .. math:: L(\rho) \ge \mathrm{kl}^-(\hat L, b), \qquad
              b = \frac{\mathrm{KL} + \ln(2\sqrt n/\delta)}{n}

    where kl⁻ is `pacnb.kl_inv_lower`.

    Parameters
    ----------
    emp_risk, kl_div, n, delta

    Returns
    -------
    float or array
        A lower bound on the Gibbs risk L(ρ).

    Notes
    -----
    This is Theorem 4.1 of the book. It holds on the same event as `pac_bayes_kl`, so the two need
    only one δ. The loss lies in [0, 1], the n examples are i.i.d., and the prior is fixed before
    they are seen. Then, with probability at least 1 − δ, the bound holds for all posteriors at
    once.

    Examples
    --------
    >>> from pacnb.bounds import pac_bayes_kl_lower
    >>> pac_bayes_kl_lower(0.1, kl_div=5, n=1000)
    0.0597...
    """
    return kl_inv_lower(*_risk_and_budget(emp_risk, kl_div, n, delta))


def mcallester(
    emp_risk: ArrayLike, kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Real:
    r"""McAllester's bound: PAC-Bayes-kl, relaxed by Pinsker's inequality.

    .. math:: L(\rho) \le \hat L + \sqrt{b/2}, \qquad
              b = \frac{\mathrm{KL} + \ln(2\sqrt n/\delta)}{n}

    Parameters
    ----------
    emp_risk, kl_div, n, delta

    Returns
    -------
    float or array
        An upper bound on the Gibbs risk L(ρ), at most 1. It is never below `pac_bayes_kl`.

    Notes
    -----
    This is Corollary 4.1 of the book: the bound of McAllester (1999), with Maurer's constant. The
    loss lies in [0, 1], the n examples are i.i.d., and the prior is fixed before they are seen.
    Then, with probability at least 1 − δ, the bound holds for all posteriors at once.

    Examples
    --------
    >>> from pacnb.bounds import mcallester
    >>> mcallester(0.1, kl_div=5, n=1000)
    0.1779...
    """
    q, b = _risk_and_budget(emp_risk, kl_div, n, delta)
    return _capped(q + np.sqrt(b / 2))


def fast_rate(
    emp_risk: ArrayLike, kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Real:
    r"""The relaxation of PAC-Bayes-kl that shows the rate 1/n at an empirical risk of 0.

    .. math:: L(\rho) \le \hat L + \sqrt{2b\hat L} + 2b, \qquad
              b = \frac{\mathrm{KL} + \ln(2\sqrt n/\delta)}{n}

    Parameters
    ----------
    emp_risk, kl_div, n, delta

    Returns
    -------
    float or array
        An upper bound on the Gibbs risk L(ρ), at most 1. It is never below `pac_bayes_kl`.

    Notes
    -----
    This is Corollary 4.2 of the book (Biggs and Guedj 2023, equation 1). The loss lies in [0, 1],
    the n examples are i.i.d., and the prior is fixed before they are seen. Then, with probability
    at least 1 − δ, the bound holds for all posteriors at once.

    Examples
    --------
    >>> from pacnb.bounds import fast_rate
    >>> fast_rate(0.1, kl_div=5, n=1000)
    0.1735...
    """
    q, b = _risk_and_budget(emp_risk, kl_div, n, delta)
    return _capped(q + np.sqrt(2 * b * q) + 2 * b)


def pac_bayes_lambda(
    emp_risk: ArrayLike,
    kl_div: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    *,
    lam: ArrayLike | None = None,
) -> Real:
    r"""PAC-Bayes-λ: a relaxation of PAC-Bayes-kl that is linear in the risk and the KL.

    .. math:: L(\rho) \le \frac{\hat L + b/\lambda}{1-\lambda/2}, \qquad
              b = \frac{\mathrm{KL} + \ln(2\sqrt n/\delta)}{n}

    Parameters
    ----------
    emp_risk, kl_div, n, delta
    lam : float or array, optional
        λ, in (0, 2). The bound holds for all λ at once, so it may be tuned on the sample. The
        default is `optimal_lambda`.

    Returns
    -------
    float or array
        An upper bound on the Gibbs risk L(ρ), at most 1.

    Notes
    -----
    This is Theorem 4.2 of the book, from Thiemann et al. (2017). The loss lies in [0, 1], the n
    examples are i.i.d., and the prior is fixed before they are seen. Then, with probability at
    least 1 − δ, the bound holds for all posteriors at once. For a given λ, the posterior that
    minimises it is `gibbs_posterior` at β = λn.

    Examples
    --------
    >>> from pacnb.bounds import pac_bayes_lambda
    >>> pac_bayes_lambda(0.1, kl_div=5, n=1000)
    0.1628...
    """
    q, b = _risk_and_budget(emp_risk, kl_div, n, delta)
    if lam is None:
        lam = optimal_lambda(emp_risk, kl_div, n, delta)
    lam = checks.in_range("lam", lam, 0, 2, "()")
    return _capped((q + b / lam) / (1 - lam / 2))


def optimal_lambda(
    emp_risk: ArrayLike, kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Real:
    r"""The λ that minimises `pac_bayes_lambda`.

    .. math:: \lambda^* = \frac{2}{\sqrt{2\hat L/b + 1} + 1}, \qquad
              b = \frac{\mathrm{KL} + \ln(2\sqrt n/\delta)}{n}

    Parameters
    ----------
    emp_risk, kl_div, n, delta

    Returns
    -------
    float or array
        The best λ, in (0, 1].

    Notes
    -----
    See Theorem 4.2 of the book, which holds for all λ at once.

    Examples
    --------
    >>> from pacnb.bounds import optimal_lambda
    >>> optimal_lambda(0.0, kl_div=5, n=1000)
    1.0
    """
    q, b = _risk_and_budget(emp_risk, kl_div, n, delta)
    return checks.result(2 / (np.sqrt(2 * q / b + 1) + 1))


def pac_bayes_lambda_lower(
    emp_risk: ArrayLike,
    kl_div: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    *,
    gamma: ArrayLike | None = None,
) -> Real:
    r"""The lower bound of PAC-Bayes-λ.

    .. math:: L(\rho) \ge \Big(1-\frac\gamma2\Big)\hat L - \frac b\gamma, \qquad
              b = \frac{\mathrm{KL} + \ln(2\sqrt n/\delta)}{n}

    Parameters
    ----------
    emp_risk, kl_div, n, delta
    gamma : float or array, optional
        γ > 0. The bound holds for all γ at once, so it may be tuned on the sample. The default is
        `optimal_gamma`, which gives :math:`\hat L - \sqrt{2b\hat L}`.

    Returns
    -------
    float or array
        A lower bound on the Gibbs risk L(ρ), at least 0.

    Notes
    -----
    This is Theorem 4.2 of the book; see Masegosa et al. (2020). It holds on the same event as
    `pac_bayes_lambda`. The loss lies in [0, 1], the n examples are i.i.d., and the prior is fixed
    before they are seen. Then, with probability at least 1 − δ, the bound holds for all posteriors
    at once.

    Examples
    --------
    >>> from pacnb.bounds import pac_bayes_lambda_lower
    >>> pac_bayes_lambda_lower(0.1, kl_div=5, n=1000)
    0.0507...
    """
    q, b = _risk_and_budget(emp_risk, kl_div, n, delta)
    if gamma is None:
        return checks.result(np.maximum(q - np.sqrt(2 * b * q), 0))
    gamma = checks.positive("gamma", gamma)
    return checks.result(np.maximum((1 - gamma / 2) * q - b / gamma, 0))


def optimal_gamma(
    emp_risk: ArrayLike, kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Real:
    r"""The γ that maximises `pac_bayes_lambda_lower`.

    .. math:: \gamma^* = \sqrt{2b/\hat L}, \qquad
              b = \frac{\mathrm{KL} + \ln(2\sqrt n/\delta)}{n}

    Parameters
    ----------
    emp_risk, kl_div, n, delta

    Returns
    -------
    float or array
        The best γ. It is infinite when the empirical risk is 0.

    Notes
    -----
    See Theorem 4.2 of the book, which holds for all γ at once.

    Examples
    --------
    >>> from pacnb.bounds import optimal_gamma
    >>> optimal_gamma(0.1, kl_div=5, n=1000)
    0.4928...
    """
    q, b = _risk_and_budget(emp_risk, kl_div, n, delta)
    with np.errstate(divide="ignore", over="ignore"):
        return checks.result(np.sqrt(2 * b / q))


def catoni(
    emp_risk: ArrayLike, kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05, *, c: ArrayLike
) -> Real:
    r"""Catoni's bound, which beats PAC-Bayes-kl if its parameter is guessed well.

    .. math:: L(\rho) \le \frac{1 - e^{-C\hat L - b}}{1 - e^{-C}}, \qquad
              b = \frac{\mathrm{KL} + \ln(1/\delta)}{n}

    Parameters
    ----------
    emp_risk, kl_div, n, delta
    c : float or array
        C > 0, **fixed before the sample is seen**. To tune it on the sample, use `catoni_on_grid`.

    Returns
    -------
    float or array
        An upper bound on the Gibbs risk L(ρ), at most 1.

    Notes
    -----
    This is Theorem 4.3 of the book, from Catoni (2007). The loss lies in [0, 1], the n examples are
    i.i.d., and the prior is fixed before they are seen. Then, with probability at least 1 − δ, the
    bound holds for all posteriors at once.

    Examples
    --------
    >>> from pacnb.bounds import catoni
    >>> catoni(0.1, kl_div=5, n=1000, c=0.5)
    0.1432...
    """
    q, c = checks.probability("emp_risk", emp_risk), checks.positive("c", c)
    return _capped(np.expm1(-c * q - budget(kl_div, n, delta)) / np.expm1(-c))


def catoni_optimal_c(
    emp_risk: ArrayLike, kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Real:
    r"""The C that minimises `catoni`. Call it with a *guess* of the risk and of the KL.

    .. math:: C^* = \ln\frac{p(1-\hat L)}{\hat L(1-p)}, \qquad
              p = \mathrm{kl}^+\Big(\hat L, \frac{\mathrm{KL} + \ln(1/\delta)}{n}\Big)

    where kl⁺ is `pacnb.kl_inv_upper`.

    Parameters
    ----------
    emp_risk, kl_div, n, delta

    Returns
    -------
    float or array
        The best C, at which Catoni's bound equals p. It is infinite when the empirical risk is 0 or
        p is 1.

    Notes
    -----
    See Proposition 4.1 of the book (Biggs and Guedj 2023, Proposition 7). With the *measured* risk
    and KL the result depends on the sample, and `catoni` at that C is no certificate.

    Examples
    --------
    >>> from pacnb.bounds import catoni_optimal_c
    >>> catoni_optimal_c(0.1, kl_div=5, n=1000)
    0.3996...
    """
    q = checks.probability("emp_risk", emp_risk)
    p = np.asarray(kl_inv_upper(q, budget(kl_div, n, delta)))
    with np.errstate(all="ignore"):
        return checks.result(np.where(p == 1, np.inf, np.log(p * (1 - q) / (q * (1 - p)))))


def catoni_grid(n: int, delta: float = 0.05) -> Array:
    r"""The values of C that `catoni_on_grid` tries by default.

    Parameters
    ----------
    n, delta

    Returns
    -------
    array
        A `geometric_grid` from :math:`\sqrt{\ln(1/\delta)/n}` to 4, at most a factor 1.5 apart.

    Notes
    -----
    It takes one n and one δ, and depends on nothing else, as Proposition 4.2 of the book requires.

    Examples
    --------
    >>> from pacnb.bounds import catoni_grid
    >>> len(catoni_grid(1000))
    12
    """
    return geometric_grid(np.sqrt(budget(0, *design(n, delta))), 4, ratio=1.5)


def catoni_on_grid(
    emp_risk: ArrayLike,
    kl_div: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    *,
    grid: ArrayLike | None = None,
) -> Real:
    r"""Catoni's bound with its parameter tuned on the sample, by a union bound over K values of C.

    .. math:: L(\rho) \le \min_C \frac{1 - e^{-C\hat L - b}}{1 - e^{-C}}, \qquad
              b = \frac{\mathrm{KL} + \ln(K/\delta)}{n}

    Parameters
    ----------
    emp_risk, kl_div, n, delta, grid

    Returns
    -------
    float or array
        An upper bound on the Gibbs risk L(ρ), at most 1.

    Notes
    -----
    This is Theorem 4.3 of the book with Proposition 4.2. The default grid is `catoni_grid`. The
    loss lies in [0, 1], the n examples are i.i.d., and the prior is fixed before they are seen.
    Then, with probability at least 1 − δ, the bound holds for all posteriors at once.

    Examples
    --------
    >>> from pacnb.bounds import catoni_on_grid
    >>> catoni_on_grid(0.1, kl_div=5, n=1000)
    0.1495...
    """
    return on_grid(partial(catoni, emp_risk, kl_div), "c", n, delta, grid, catoni_grid)


def gibbs_posterior(emp_risks: ArrayLike, beta: ArrayLike, prior: ArrayLike | None = None) -> Array:
    r"""The Gibbs posterior over a finite hypothesis class.

    .. math:: \rho(h) \propto \pi(h)\, e^{-\beta \hat L(h)}

    Parameters
    ----------
    emp_risks : array
        :math:`\hat L(h)`, the empirical risk of each hypothesis, along the last axis.
    beta : float or array
        β ≥ 0, the inverse temperature. An array gives one posterior for each value.
    prior : array, optional
        π, a weight for each hypothesis. The default is uniform.

    Returns
    -------
    array
        The weights ρ, along the last axis.

    Notes
    -----
    Of all posteriors, it minimises :math:`\beta \hat L(\rho) + \mathrm{KL}(\rho \| \pi)`:
    Proposition 3.1 of the book.

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.bounds import gibbs_posterior
    >>> gibbs_posterior([0.0, 1.0], beta=np.log(3)).round(2).tolist()
    [0.75, 0.25]
    """
    risks = np.atleast_1d(checks.finite("emp_risks", emp_risks))
    size = checks.shaped("emp_risks", risks, (..., None), "hold at least one value").shape[-1]
    scores = -checks.in_range("beta", beta, 0, np.inf, "[)")[..., None] * risks
    if prior is not None:
        prior = checks.distribution("prior", prior)
        checks.shaped("prior", prior, (..., size), f"have {size} weights")
        with np.errstate(divide="ignore"):
            scores = scores + np.log(prior)
    return softmax(scores, axis=-1)


def _risk_and_budget(
    emp_risk: ArrayLike, kl_div: ArrayLike, n: ArrayLike, delta: ArrayLike
) -> tuple[Array, Array]:
    # An infinite KL is held at a huge finite budget, so that 0 × budget stays 0.
    b = np.minimum(maurer_budget(kl_div, n, delta), 1e300)
    return checks.probability("emp_risk", emp_risk), b


def _capped(bound: Array) -> Real:
    return checks.result(np.minimum(bound, 1))
