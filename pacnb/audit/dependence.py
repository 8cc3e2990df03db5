"""The audit of the guards: rows that are copied, come in order, or have leaked into the model.

No feature says anything of a new row's label, so the true risk is known. A refusal is no failure.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from pacnb import certify, certify_losses, certify_table
from pacnb.audit.finding import DELTAS, Outcomes
from pacnb.audit.models import LARGE, columns, restated
from pacnb.certification import certify_by_margins
from pacnb.streams import stream


def _guarded(name: str, route: Callable[..., Any], risk: float = 0.5) -> Outcomes:
    """A route that takes δ and `independent`, with its guard and without it.

    A larger δ only lowers a certificate. So a refusal or a false value at the smaller δ stands for
    the larger too, and only a true value needs a second run.
    """

    def false(delta: float, flaw: str) -> bool | None:
        try:
            found = route(delta, independent=bool(flaw))
        except ValueError:
            return None
        return bool(getattr(found, "certificate", found).value < risk)

    for flaw in ("", "guard turned off"):
        first = false(DELTAS[0], flaw)
        yield name, flaw, [first, false(LARGE, flaw) if first is False else first]


def dependent_rows(rng: np.random.Generator) -> Outcomes:
    """In each world the plain certificate is false."""
    X, y = rng.normal(size=(40, 200)).repeat(30, 0), np.resize([False, True], 40).repeat(30)
    forest = RandomForestClassifier(3, random_state=int(rng.integers(2**31)))
    yield from _guarded("certify(copies)", partial(certify, forest.fit(X, y), X, y))
    line = RidgeClassifier().fit(X, y)
    yield from _guarded("certify_by_margins(copies)", partial(certify_by_margins, line, X, y))
    X = X + rng.normal(0, 0.01, X.shape)
    yield from _guarded("certify(subjects in order)", partial(certify, forest.fit(X, y), X, y))

    # The nearest neighbour of a new row is of the rare class as often as that row is.
    X, y = rng.normal(size=(400, 3)), rng.random(400) < 0.15
    train, test = np.array_split(rng.permutation(np.arange(400).repeat(1 + 9 * y)), 2)
    near = KNeighborsClassifier(1).fit(X[train], y[train])
    risk = 0.15 + 0.7 * near.predict(rng.normal(size=(2000, 3))).mean()
    route = partial(certify, near, X[test], y[test], holdout=True)
    yield from _guarded("certify(oversampled)", route, risk)

    X, y = rng.normal(size=(400, 3)), rng.random(400) < 0.5
    tree = DecisionTreeClassifier(random_state=0).fit(X, y)

    def leaked(delta: float, independent: bool) -> Any:
        if independent:  # losses alone show no leak
            return certify_losses(tree.predict(X[::2]) != y[::2], delta=delta)
        return certify(tree, X[::2], y[::2], delta, holdout=True)

    yield from _guarded("certify(fitted before the split)", leaked)


def dependent_tables(rng: np.random.Generator) -> Outcomes:
    """Subjects, time order, copies, and a seed that the user had too."""
    seed, place = int(rng.integers(2**31)), rng.permutation(160)
    fit, who, y = partial(certify_table, model="linear", seed=seed), place // 8, place // 8 % 2
    copies = rng.normal(size=(12, 20))[:, who].T
    near = columns(copies + rng.normal(0, 0.1, (12, 160)).T)
    for name, table in [
        ("named subjects", near | {"patient": 1.0 * who}),
        ("time order", near | {"time": 1.7e9 + 60 * place}),
        ("copies", columns(copies) | {"export": place % 8.0}),
    ]:
        yield from _guarded(f"certify_table({name})", partial(fit, table | {"y": y}, "y"))
    # The user flips 20% of the labels, by a shuffle with the seed that they then give to us.
    shuffles = {"": np.random.default_rng(seed), "shared stream": stream(seed, "table split")}
    for flaw, random in shuffles.items():
        model = fit({"x": y, "y": y ^ (random.permutation(160) < 32)}, "y", LARGE, independent=True)
        yield "certify_table(user's seed)", flaw, restated(model.certificate) < 0.2
