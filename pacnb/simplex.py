r"""The vector kl: how far a mean can move inside a kl ball, and the constant in the ball's radius.

For observed shares u and probabilities r of the same outcomes,
:math:`\mathrm{kl}(u \| r) = \sum_i u_i \ln(u_i / r_i)`. By Theorem 12.1 of the book (Adams et al.
2022; Biggs and Guedj 2023, Theorem 5), for m i.i.d. examples, with probability at least 1 − δ and
for all posteriors ρ at once, the true probabilities p of J outcomes satisfy

.. math:: \mathrm{kl}(u \| p) \le \frac{\mathrm{KL}(\rho \| \pi) + \ln(\xi(J, m)/\delta)}{m}

`multinomial_constant` is ξ, and `kl_inv_linear` turns the ball into a bound on a mean.

Shared parameters
-----------------
u : array
    The observed share of each outcome, along the last axis. They sum to 1, and may be 0.
values : array
    v, the value of each outcome, along the last axis.
budget : float or array
    b ≥ 0, the radius of the ball. It broadcasts with the other axes of `u` and `values`.
outcomes : int
    J ≥ 2, the number of outcomes.
m : int or array
    The number of examples.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp

from pacnb import checks
from pacnb.arguments import describe
from pacnb.typing import Array, ArrayLike, Real

_OUTWARDS = 16 * np.finfo(float).eps  # covers the rounding errors, relative to the terms added
_FLOOR = -70.0  # ln of the least (ν − max v) / (max v − min v): stopping there costs e^−70 at most


class LinearInverse(NamedTuple):
    """The answer of `kl_inv_linear_with_gradients`. Outcomes lie along the last axis.

    Attributes
    ----------
    value : float or array
        The largest mean in the ball.
    maximiser : array
        The probabilities r that attain it. They are also the gradient with respect to the values.
    grad_u : array
        The gradient with respect to u. Shares sum to 1, so only its differences have a meaning.
    grad_budget : float or array
        The derivative with respect to the budget.
    nu : float or array
        The best ν in the dual form, Theorem 12.3 of the book.

    Examples
    --------
    >>> from pacnb.simplex import kl_inv_linear_with_gradients
    >>> kl_inv_linear_with_gradients([0.1, 0.05, 0.85], [1, -1, 0], 0.05).nu
    1.7160...
    """

    value: Real
    maximiser: Array
    grad_u: Array
    grad_budget: Real
    nu: Real


def kl_inv_linear(u: ArrayLike, values: ArrayLike, budget: ArrayLike) -> Real:
    r"""The largest mean of `values` under any probabilities r in the kl ball around `u`.

    .. math:: \max\{v \cdot r : \mathrm{kl}(u \| r) \le b\}
              = \min_{\nu \ge \max v} \Big[\nu - e^{-b} \prod_i (\nu - v_i)^{u_i}\Big]

    Parameters
    ----------
    u, values, budget

    Returns
    -------
    float or array
        That mean, rounded upwards.

    Notes
    -----
    This is the inverse of Adams et al. (2022), in the dual form of Theorem 12.3 of the book. Every
    ν gives an upper bound, so an inexact search for the best one cannot make the answer too small.

    Examples
    --------
    >>> from pacnb.simplex import kl_inv_linear
    >>> kl_inv_linear([0.1, 0.05, 0.85], [1, -1, 0], 0.05)
    0.1855...
    """
    return kl_inv_linear_with_gradients(u, values, budget).value


def kl_inv_linear_with_gradients(
    u: ArrayLike, values: ArrayLike, budget: ArrayLike
) -> LinearInverse:
    r"""`kl_inv_linear` with its maximiser, and its gradients by the envelope theorem.

    At the best ν of the dual form, let

    .. math:: G = e^{-b} \prod_i (\nu - v_i)^{u_i}

    The derivative in b is G, and that in :math:`u_i` is :math:`-G\ln(\nu - v_i)` plus a constant.
    The maximiser is :math:`r_i = G u_i/(\nu - v_i)`, with any mass left over on the largest value.

    Parameters
    ----------
    u, values, budget

    Returns
    -------
    LinearInverse
        The value, the maximiser, the gradients and ν. A slope that is infinite (at a budget of 0,
        or at a share of 0 for the largest value) is reported as a large finite one, which an
        optimiser can use.

    Notes
    -----
    The dual form is Theorem 12.3 of the book.

    Examples
    --------
    >>> from pacnb.simplex import kl_inv_linear_with_gradients
    >>> best = kl_inv_linear_with_gradients([0.1, 0.05, 0.85], [1, -1, 0], 0.05)
    >>> best.maximiser.tolist(), best.grad_budget
    ([0.2137..., 0.0281..., 0.7580...], 1.5304...)
    """
    u, values = checks.distribution("u", u), checks.finite("values", values)
    budget, size = checks.non_negative("budget", budget), u.shape[-1]
    checks.shaped("values", values, (..., size), f"have {size} entries, as u has")
    shape = np.broadcast_shapes(u.shape[:-1], values.shape[:-1], budget.shape)
    # One column for each problem, since NumPy sums a few long rows faster than many short ones.
    u, values = ((a + np.zeros((*shape, 1))).reshape(-1, size).T.copy() for a in (u, values))
    budget = (budget + np.zeros(shape)).ravel()

    top, mean = values.max(axis=0), (u * values).sum(axis=0)
    span = top - values.min(axis=0)
    gaps = (top - values) / np.where(span > 0, span, 1)
    b = np.clip(budget, 1e-300, 1000)
    with np.errstate(all="ignore"):
        t = np.exp(_search(u, gaps, b))  # ν = top + t · span
        reach, z, ratio, bend = _tilt(u, gaps, t)
    exponent = (u * bend).sum(axis=0) - b
    gain = np.where(budget > 0, -span * reach * np.expm1(exponent), 0)
    value = mean + gain + _OUTWARDS * ((u * np.abs(values)).sum(axis=0) + gain)

    maximiser = np.exp(exponent) * u / ratio
    maximiser[values.argmax(axis=0), np.arange(t.size)] += np.maximum(1 - maximiser.sum(axis=0), 0)
    slope = span * reach * np.exp(exponent)
    log_ratio = np.where(np.abs(z) < 0.5, bend - z, np.log(ratio))
    return LinearInverse(
        value=checks.result(np.minimum(value, top).reshape(shape)),
        maximiser=maximiser.T.reshape(*shape, size),
        grad_u=(-slope * log_ratio).T.reshape(*shape, size),
        grad_budget=checks.result(slope.reshape(shape)),
        nu=checks.result((top + t * span).reshape(shape)),
    )


def _tilt(u: Array, gaps: Array, t: Array) -> tuple[Array, Array, Array, Array]:
    """ν − v·u in units of the span; z = (v − v·u)/(ν − v·u); 1 − z; and ln(1 − z) + z.

    The mean of z under u is 0, so adding z changes no sum, and it removes the cancellation.
    """
    centre = (u * gaps).sum(axis=0)
    reach = t + centre
    z, ratio = (centre - gaps) / reach, (t + gaps) / reach
    bend = np.where(z < 0.5, np.log1p(-z), np.log(ratio)) + z
    return reach, z, ratio, np.where(np.abs(z) < 1e-5, -z * z * (1 / 2 + z * (1 / 3 + z / 4)), bend)


def _search(u: Array, gaps: Array, budget: Array) -> Array:
    """Find x = ln t at which r ∝ u/(t + gaps) is `budget` away from u; the floor if none is.

    The divergence falls as x grows. Newton's method on its logarithm takes about five steps; a
    step that leaves the bracket is replaced by bisection.
    """
    variance = (u * (gaps - (u * gaps).sum(axis=0)) ** 2).sum(axis=0)
    high = np.maximum(np.log(variance / budget) / 2, _FLOOR)  # since kl ≤ variance / t²
    low, x = np.full_like(high, -np.inf), np.maximum(high - 0.5, _FLOOR)
    found, active = x.copy(), np.arange(x.size)
    for _ in range(100):
        t = np.exp(x)
        reach, z, ratio, bend = _tilt(u, gaps, t)
        odds = z / ratio
        lift = (u * z * odds).sum(axis=0)
        divergence = (u * bend).sum(axis=0) + np.log1p(lift)
        fall = t / reach * (u * (odds - lift) ** 2).sum(axis=0) / (1 + lift)
        outside = divergence > budget
        low, high = np.where(outside, x, low), np.where(outside, high, x)
        newton = x + np.log(divergence / budget) * divergence / fall
        inside = (newton > low) & (newton < high) | (np.abs(newton - x) < 1e-7)
        step = np.maximum(np.where(inside, newton, (low + high) / 2), _FLOOR)
        found[active], going, x = step, np.abs(step - x) > 1e-7, step
        if not going.any():
            break
        if not going.all():
            u, gaps = u[:, going], gaps[:, going]
            budget, low, high, x, active = (a[going] for a in (budget, low, high, x, active))
    return found


def trinomial_constant(m: ArrayLike) -> Real:
    r"""The exact constant of the vector kl inequality for three outcomes.

    .. math:: \xi(3, m) = m + \sum_{k=0}^m \binom mk \Big(\frac km\Big)^k \Big(1-\frac km\Big)^{m-k}

    Parameters
    ----------
    m

    Returns
    -------
    float or array
        ξ(3, m), which is at most 2m for m ≥ 3.

    Notes
    -----
    This is Proposition 12.1 of the book (Biggs and Guedj 2023, Proposition 4).

    Examples
    --------
    >>> from pacnb.simplex import trinomial_constant
    >>> trinomial_constant([3, 1000]).tolist()
    [5.8888..., 1040.3032...]
    """
    return multinomial_constant(3, m)


def multinomial_constant(outcomes: int, m: ArrayLike) -> Real:
    r"""The exact constant of the vector kl inequality: an exponential moment of the kl.

    .. math:: \xi(J, m) = \mathbb{E}\, e^{m\,\mathrm{kl}(\hat u \| p)}

    where :math:`\hat u` holds the shares of J outcomes in m independent draws from p. It is the
    same for every p that allows all the outcomes, and less for any other.

    Parameters
    ----------
    outcomes, m

    Returns
    -------
    float or array
        ξ(J, m).

    Notes
    -----
    This is Proposition 12.1 of the book. From ξ(1, m) = 1 and
    :math:`\xi(2, m) = \sum_{j=0}^m m!/((m-j)!\,m^j)`, the rest follow by the recurrence ξ(J + 2, m)
    = ξ(J + 1, m) + (m/J) ξ(J, m) of Kontkanen and Myllymäki (2007).

    Examples
    --------
    >>> from pacnb.simplex import multinomial_constant
    >>> multinomial_constant(2, [1, 2, 3]).round(4).tolist()
    [2.0, 2.5, 2.8889]
    """
    outcomes, m = _outcomes(outcomes), checks.count("m", m)
    sizes, where = np.unique(m, return_inverse=True)
    current = np.array([_binomial_constant(size) for size in sizes])[where].reshape(m.shape)
    previous = np.ones(m.shape)
    with np.errstate(over="ignore"):
        for k in range(1, outcomes - 1):
            previous, current = current, current + m / k * previous
    return _without_overflow(current, outcomes)


def _outcomes(outcomes: int) -> int:
    """The sums have a term for each."""
    return checks.one_count("outcomes", checks.in_range("outcomes", outcomes, 2, 1e6))


def _without_overflow(constant: Array, outcomes: int) -> Real:
    if np.isinf(constant).any():
        raise ValueError(f"outcomes must be few enough for ξ to fit in a float; got {outcomes}")
    return checks.result(constant)


def _binomial_constant(m: float) -> float:
    if m > 1e6:  # 1 + Ramanujan's Q(m), whose series is exact to double precision by now
        return np.sqrt(np.pi * m / 2) * (1 + (1 + 1 / (24 * m)) / (12 * m)) + 2 / 3 - 4 / (135 * m)
    terms = np.cumprod(1 - np.arange(min(m, 10 * np.sqrt(m))) / m)  # later ones are below e^−49
    return 1 + terms.sum()


def multinomial_constant_published(outcomes: int, m: ArrayLike) -> Real:
    r"""The closed form that stands for `multinomial_constant` in Biggs and Guedj (2023, Theorem 5).

    .. math:: \sqrt\pi\, e^{1/(12m)} \Big(\frac m2\Big)^{\frac{J-1}2}
              \sum_{k=0}^{J-1} \binom Jk \frac1{(m\pi)^{k/2}\,\Gamma(\frac{J-k}2)}

    Here π is 3.14…, and Γ is the gamma function.

    Parameters
    ----------
    outcomes
    m : int or array
        The number of examples, at least J.

    Returns
    -------
    float or array
        The closed form.

    Notes
    -----
    They take it from Adams et al. (2022). It is meant as an upper bound on the constant of
    Theorem 12.1 of the book, but with nine or more outcomes and m close to J it falls below the
    exact one. No bound in pacnb uses it.

    Examples
    --------
    >>> from pacnb.simplex import multinomial_constant_published
    >>> multinomial_constant_published(3, 3)
    6.2466...
    """
    outcomes = _outcomes(outcomes)
    m, k = checks.count("m", m, outcomes), np.arange(outcomes)
    choices = gammaln(outcomes + 1) - gammaln(k + 1) - gammaln(outcomes - k + 1)
    terms = choices - k / 2 * np.log(np.pi * m[..., None]) - gammaln((outcomes - k) / 2)
    front = np.log(np.pi) / 2 + 1 / (12 * m) + (outcomes - 1) / 2 * np.log(m / 2)
    with np.errstate(over="ignore"):
        return _without_overflow(np.exp(front + logsumexp(terms, axis=-1)), outcomes)


__all__ = describe(globals())
