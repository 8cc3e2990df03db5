"""Train a classifier on a table and certify it (Chapter 17)."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from pacnb import checks
from pacnb.certificate import SUBJECTS, Certificate
from pacnb.rows import check_indexes
from pacnb.streams import stream
from pacnb.tables import methods
from pacnb.tables.arrays import class_indices
from pacnb.tables.model import TableModel
from pacnb.tables.reading import read
from pacnb.tables.second_split import check_independence
from pacnb.tables.table import Layout
from pacnb.tables.task import Names, Task
from pacnb.typing import Indices

#: The models that each method can certify; the first is its default.
METHODS = {
    "holdout": ("forest", "extra-trees", "linear"),
    "oob": ("forest", "extra-trees"),
    "gaussian": ("linear",),
}


def certify_table(
    data: Any,
    target: str | None = None,
    delta: float = 0.05,
    *,
    method: str = "holdout",
    model: str | None = None,
    bound: str | None = None,
    holdout_share: float = 0.3,
    seed: int = 0,
    drop: Names = (),
    keep: Names = (),
    missing: Names = (),
    groups: Any = None,
    independent: bool = False,
    header: bool = True,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> TableModel:
    r"""Train a classifier for one column of a table, and certify its error rate.

    The rows are split at random, without a look at the labels. One part fixes how the columns are
    encoded, and only the other is scored. By default a forest is trained on the first part. If it
    errs on :math:`k` of the :math:`n` scored rows, the certificate is the Clopper-Pearson limit

    .. math:: \max\{p : \Pr[\mathrm{Binomial}(n, p) \le k] \ge \delta\}.

    Parameters
    ----------
    data, target, delta
    method : {"holdout", "oob", "gaussian", "best"}
        A hold-out set; a forest's out-of-bag rows, with the optimised tandem bound; PAC-Bayes-kl
        for a linear Gibbs classifier; or the least of the three, each at δ/3.
    model : {"forest", "extra-trees", "linear"}, optional
        What to train. The default is a forest, where the method allows one.
    bound : {"tnd", "plurality"}, optional
        What ``"oob"`` optimises. With many classes ``"plurality"`` is usually lower.
    holdout_share : float
        The share of the rows, or of the groups, that ``"holdout"`` scores.
    seed : int
        The seed of the split and of the model. Its stream is not that of your own shuffles.
    drop, keep, missing, groups, independent, header, decimal, encoding, sheet

    Returns
    -------
    TableModel
        The very model that was certified, with its certificate and one for each class.

    Raises
    ------
    ValueError
        If the table cannot be read, or a second split shows that its rows are not independent.

    Notes
    -----
    The rows, or the groups, must be i.i.d. The certificate holds whether equal rows are copies or
    not. Fix all arguments before you see a result: the best of several runs is not a certificate.
    See Chapter 17, and the user guide on tables.

    Examples
    --------
    >>> from pacnb.tables import certify_table
    >>> sizes = [(37 * i % 200) / 10 for i in range(200)]
    >>> data = {"size": sizes, "kind": ["small" if size < 10 else "big" for size in sizes]}
    >>> trained = certify_table(data, "kind")
    >>> trained.certificate.inputs["n"], trained.predict({"size": [3.5, 17]}).tolist()
    (60, ['small', 'big'])
    >>> sorted(trained.per_class), trained.per_class["big"].delta
    (['big', 'small'], 0.025)
    """
    delta, seed = checks.one_confidence(delta), checks.one_count("seed", seed, 0)
    share = float(checks.in_range("holdout_share", holdout_share, 0, 1, "()"))
    checks.choice("method", method, (*METHODS, "best"))
    if model not in (None, *(allowed := METHODS.get(method, METHODS["holdout"]))):
        raise ValueError(f"for method {method!r}, model must be in {list(allowed)}; got {model!r}")
    if bound is not None and (bound not in ("tnd", "plurality") or method not in ("oob", "best")):
        raise ValueError("bound= (--bound) is for the oob method, and must be tnd or plurality")
    check_indexes(data=data, groups=groups)
    target = None if target is None else str(target)
    table = read(data, target, Layout(header, decimal=decimal, sheet=sheet, code_page=encoding))
    task = Task(table, target, groups, independent, drop=drop, keep=keep, missing=missing)
    if task.group and method != "holdout":
        raise ValueError(
            f"{task.group!r} gives the groups, and the {method} method cannot honour "
            f"groups= (--group); use the holdout method, or see independent=True (--independent)"
        )
    settings = model, bound or "tnd", share, seed
    if method != "best":
        return _train(task, method, delta, settings)
    tried = {"holdout": _train(task, "holdout", delta / 3, settings)}
    for other in ("oob", "gaussian"):
        with suppress(methods.UnsuitableError):  # its third of delta goes unused
            tried[other] = _train(task, other, delta / 3, settings, test=False)
    values = {name: trained.certificate.value for name, trained in tried.items()}
    winner = tried[min(values, key=values.__getitem__)]
    parameters = {**winner.certificate.parameters, "delta_each": delta / 3, "tried": values}
    certificate = replace(winner.certificate, delta=delta, parameters=parameters)
    return replace(winner, certificate=certificate)


def _train(task: Task, method: str, delta: float, settings: Any, test: bool = True) -> TableModel:
    model, bound, share, seed = settings
    n, model = len(task.y), model if model in METHODS[method] else METHODS[method][0]
    if n < (least := 20 if method == "holdout" else 100):
        raise methods.UnsuitableError(f"too few rows: {n} with a label; it takes at least {least}")
    first, at = task.split(share if method == "holdout" else None, stream(seed, "table split"))
    rows, features, notes = task.encode(first)
    if test:
        check_independence(task, rows, seed)
    # Ties go to the earlier class, so the order of the classes must not depend on scored rows.
    order = list(dict.fromkeys([*task.y[first].tolist(), *range(len(task.classes))]))
    classes, y = [task.classes[i] for i in order], np.argsort(order)[task.y]
    scored, known = replace(rows, y=y).take(at, fitted_on=first), int(y[first].max()) + 1

    kind = "gaussian" if method == "gaussian" else "linear" if model == "linear" else "trees"
    model_seed = int(stream(seed, "table model").integers(2**31))
    if method == "holdout":
        arrays = methods.fit_plain(model, rows.X[first], y[first], model_seed)
        score = methods.score_holdout(scored, class_indices(kind, arrays, scored.X) != scored.y)
    elif method == "oob":
        arrays, score = methods.fit_out_of_bag(model, scored, known, model_seed, bound, delta)
        known = len(classes)
    else:
        arrays, score = methods.fit_gaussian(scored, known, delta)

    found, weights = score(np.arange(len(at)), delta), 1 / np.bincount(task.units)[task.units]
    unlabelled, quantity = task.length - n, found.quantity
    if unlabelled:
        quantity = f"on labelled rows ({unlabelled:,} of {task.length:,} are not), "
        quantity += found.quantity or f"the risk of {SUBJECTS[found.risk_of]}"
    inputs = {"repeated_share": 0.0, **found.inputs, "rows": n, "scored_rows": len(at)}
    inputs |= {"unlabelled_rows": unlabelled, "columns": len(features), "warnings": 0}
    inputs["baseline_error"] = 1 - np.bincount(y, weights).max() / weights.sum()
    parameters = {**found.parameters, "method": method, "model": model, "seed": seed}
    parameters |= {"draws": "by content"} if method == "gaussian" else {}
    parameters |= {"group": task.group} if task.group else {}
    found = replace(found, inputs=inputs, parameters=parameters, quantity=quantity)
    found, names = replace(found, notes=(*found.notes, *notes)), tuple(classes[:known])
    layout, each = task.inputs.layout, _each_class(classes, known, scored.y, score, delta)
    return TableModel(found, task.target, names, features, kind, arrays, task.missing, layout, each)


def _each_class(
    classes: list[str], known: int, y: Indices, score: methods.Score, delta: float
) -> dict[str, Certificate]:
    """Bound the error on each class. The model can give only the first `known`, which share δ.

    Given the labels, a class's rows are independent draws from that class, so each method's bound
    holds on them alone. A class that the model never gives, or that has no scored row, gets 1.
    """
    found = {}
    for i, label in sorted(enumerate(classes), key=lambda pair: pair[1]):
        at, each = np.flatnonzero(y == i), delta / known
        one = score(at, each) if i < known and at.size else methods.no_evidence(each)
        quantity = f"the share of the class {label!r} that is missed"
        quantity += ", averaged over new groups," * (one.bound == "betting")
        inputs = {**one.inputs, "rows": len(at)}
        found[label] = replace(one, inputs=inputs, quantity=quantity, rho=None, notes=())
    return found
