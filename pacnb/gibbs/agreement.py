"""Pass a certificate on to another classifier, by counting where the two disagree."""

import math

from pacnb import checks
from pacnb.bounds import clopper_pearson
from pacnb.certificate import ZERO_ONE, Certificate, amend


def agreement_certificate(
    certificate: Certificate, disagreements: int, n: int, delta: float = 0.05
) -> Certificate:
    r"""Certify a classifier f from the certificate of another, g (Bazinet et al. 2026).

    .. math:: L(f) \le L(g) + \mathbb{P}(f(X) \ne g(X))

    L is the risk, and X a new row. Clopper-Pearson bounds the last term.

    Parameters
    ----------
    certificate : Certificate
        A bound on the error rate of g. If g is a Gibbs classifier, it draws afresh for each row.
    disagreements : int
        The number of rows on which f and g give different labels.
    n : int
        The number of i.i.d. rows on which they were compared. **Neither classifier has seen these
        rows.** They need no labels.
    delta : float
        The total. The disagreement gets what `certificate` has left of it.

    Returns
    -------
    Certificate
        For f.

    Notes
    -----
    This is Theorem 22.3 of the book. f may have been trained on every labelled row, those that
    certified g included.

    Examples
    --------
    >>> from pacnb import agreement_certificate, certify_losses
    >>> first = certify_losses([True] * 30 + [False] * 970, delta=0.025)
    >>> agreement_certificate(first, disagreements=50, n=10_000)
    With confidence 95%, the risk of the predictor is at most 0.04914 (agreement bound). ...
    """
    checks.instance("certificate", certificate, Certificate, "be a Certificate")
    if (certificate.loss, certificate.loss_range, certificate.quantity) != (ZERO_ONE, (0, 1), ""):
        raise ValueError(
            "certificate must bound a plain error rate, without groups or another loss; "
            f"got one for {certificate.quantity or certificate.loss}"
        )
    delta, n = checks.one_confidence(delta), checks.one_count("n", n)
    disagreements = checks.one_count("disagreements", disagreements, 0)
    checks.in_range("disagreements", disagreements, 0, n)
    if delta <= certificate.delta:
        raise ValueError(
            f"delta is the total, so it must exceed the {certificate.delta:g} that the first "
            f"certificate has spent; got {delta:g}. Certify the first model at delta={delta / 2:g}."
        )
    apart = clopper_pearson(disagreements, n, delta - certificate.delta)
    value = min(math.nextafter(certificate.value + apart, math.inf), 1)
    inputs = {"disagreements": disagreements, "n": n, "first_value": certificate.value}
    first = {"first_bound": certificate.bound, "first_delta": certificate.delta}
    notes = tuple(f"Of the first certificate: {note}" for note in certificate.notes)
    found = Certificate(value, delta, "agreement", "predictor", inputs=inputs, notes=notes)
    found = amend(found, parameters={**first, "disagreement_bound": apart})
    return amend(found, proven=certificate.proven, reason=certificate.reason)
