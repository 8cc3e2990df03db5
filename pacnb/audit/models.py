"""The audit of all that fits a model, from rows to certificate: votes, Gaussians and tables.

Their bounds are audited elsewhere, far more finely. What could go wrong here is the wiring: which
rows are scored, which prior is used, and whether the predictor is the one that was certified. Such
a fault makes most certificates false, so a few hundred fits are enough to see it. A town's rows are
independent, and we say so, since the allowance for copies would hide such a fault.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

import pacnb
from pacnb import GaussianLinearClassifier, bounds, certification, excess, gibbs, votes
from pacnb.audit.finding import DELTAS, Outcomes
from pacnb.typing import Array

#: The δ at which a model is fitted, once, if its certificate can be restated at the other.
LARGE = DELTAS[1]
_SEEN = "training rows scored"
_PUBLISHED = "mcallester", "fast_rate", "pac_bayes_lambda", "repaired", "unexpected_bernstein"
#: For each bound, the estimator's other settings.
_SETTINGS: dict[str, Any] = {"pac_bayes_kl": {"posterior": "full"}}
_SETTINGS["catoni"] = {"posterior": "isotropic", "prior_fraction": 0.5}
_SETTINGS |= {bound: {"posterior": "published", "refit_every": 20} for bound in _PUBLISHED}
#: A label is −1 or 1, whatever the row, or a disaster so rare that no run of the audit meets one.
_LABELS, _CHANCES = np.array([-1, 1, 1e9]), np.array([0.5, 0.5 - 1e-12, 1e-12])
#: Equally likely values of a standard normal, for a truth that shares no formula with the bound.
_NORMAL = ndtri((np.arange(200) + 0.5) / 200)


class Town:
    """A population so small that any classifier's risk can be computed by asking about everyone.

    A row is one of `size` points, drawn with replacement. Its label is the sign of its first
    feature, flipped afresh with probability `noise`.

    >>> from pacnb.audit.models import Town
    >>> town = Town(features=2, noise=0.2)
    >>> round(town.risk(town.X[:, 0] > 0), 4), round(town.risk(town.X[:, 0] < 0), 4)
    (0.2, 0.8)
    """

    def __init__(self, features: int, noise: float, size: int = 2000) -> None:
        self.X = np.random.default_rng(0).uniform(-1, 1, (size, features))
        self.chance_of_1 = np.where(self.X[:, 0] > 0, 1 - noise, noise)

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Array, Any]:
        """Independent rows, and their labels, 0 or 1."""
        who = rng.integers(len(self.X), size=n)
        return self.X[who], (rng.random(n) < self.chance_of_1[who]).astype(np.int64)

    def risk(self, says_1: Any) -> float:
        """The true risk of a classifier, from its label, or its chance to say 1, at each of `X`."""
        return float(np.mean(says_1 * (1 - self.chance_of_1) + (1 - says_1) * self.chance_of_1))

    def gibbs_risk(self, posterior: gibbs.Gaussian) -> float:
        """The true risk of a linear classifier with weights drawn from `posterior`."""
        everyone = gibbs.with_intercept(self.X)
        return self.risk(posterior.row_errors(everyone, -np.ones(len(self.X))))


def restated(found: pacnb.Certificate) -> Array:
    """The values at `DELTAS` of a certificate made at `LARGE`, which is the sterner test.

    The first comes from the numbers that the certificate records, so one fit serves both.
    """
    given, delta = dict(found.inputs), found.delta * DELTAS[0] / LARGE
    if found.bound == "clopper_pearson":
        value = bounds.clopper_pearson(given["errors"], given["n"], delta)
    elif "log_ratio" in given:
        drawn = given["emp_risk"], given["log_ratio"], given["n"]
        value = gibbs.single_draw_certificate(*drawn, delta, tries=given["tries"]).value
    elif found.bound in votes.BOUNDS:
        value = votes.bound_value(found.bound, delta=delta, **given)
    elif found.bound in excess.BOUNDS:
        means = {name: given[name] for name in excess.RECORDS[found.bound].statistics}
        stats = excess.ExcessStatistics(**means)
        value = excess.risk_bound(stats, found.bound, kl_div=given["kl_div"], delta=delta)
    else:
        value = gibbs.classical_bound(delta=delta, bound=found.bound, **given)
    return np.array([value, found.value])


def forests(rng: np.random.Generator) -> Outcomes:
    """Five fully grown trees, which memorise the noise in their bags.

    G + D is the bound with the least slack here, so it is the one to watch.
    """
    town, bound = Town(features=3, noise=0.2), "gibbs_disagreement"
    (X, y), seed = town.sample(500, rng), int(rng.integers(2**31))
    options: dict[str, Any] = {"bound": bound, "delta": LARGE, "independent": True}
    own = pacnb.MajorityVoteClassifier(n_estimators=5, random_state=seed, **options).fit(X, y)
    yield "MajorityVoteClassifier", "", restated(own.certificate_) < town.risk(own.predict(town.X))
    forest = RandomForestClassifier(5, random_state=seed).fit(X, y)
    # Each bagged tree sees two of the three features, so a mix-up of the columns would show.
    bagging = BaggingClassifier(n_estimators=5, max_features=2, random_state=seed).fit(X, y)
    certified: Any = partial(certification.certified_predictor, optimize=True, **options)
    trees = forest.estimators_
    for name, vote in [
        ("certify(forest)", certified(forest, X, y)),
        ("certify(bagging)", certified(bagging, X, y)),
        ("certify(list, holdout)", certified(trees, *town.sample(500, rng), holdout=True)),
    ]:
        yield name, "", restated(vote.certificate) < town.risk(vote.predict(town.X))
    tree = DecisionTreeClassifier(random_state=seed).fit(X, y)
    found = pacnb.certify_predictions(tree.predict(X), y, LARGE)
    yield "certify_predictions", _SEEN, restated(found) < town.risk(tree.predict(town.X))
    found = votes.optimize_vote(votes.PairCounts.from_errors(_answers(trees, X) != y), bound, LARGE)
    risk = town.risk(votes.weighted_vote(_answers(trees, town.X), found.rho))
    yield "optimize_vote", "in-bag rows scored", restated(found) < risk


def shipped(rng: np.random.Generator) -> Outcomes:
    """Models that memorise noisy rows, and the routes that certify them as they are."""
    town = Town(features=100, noise=0.3, size=500)
    (X, y), held, (X_new, _) = (town.sample(60, rng) for _ in range(3))
    models = [DecisionTreeClassifier(max_depth=d, random_state=0).fit(X, y) for d in (1, None)]
    seen, everywhere = _answers(models, X), _answers(models, town.X)
    drawn: dict[str, Any] = {"tries": 2, "random_state": rng}
    vote = certification.certified_vote(models, *held, LARGE, independent=True, **drawn)
    yield "certified_vote", "", restated(vote.certificate) < town.risk(vote.predict(town.X))
    found = gibbs.dirichlet_certificate(seen, y, LARGE, **drawn)
    risk = town.risk(votes.weighted_vote(everywhere, found.rho))
    yield "certified_vote", _SEEN, restated(found) < risk

    line = RidgeClassifier(0.01).fit(X, y)
    route = partial(certification.certify_by_margins, line, X, y, independent=True)
    risk = town.risk(line.predict(town.X))
    yield "certify_by_margins", "", [route(delta).value < risk for delta in DELTAS]
    found = pacnb.certify_losses(line.predict(X) != y, delta=LARGE)
    yield "certify_by_margins", _SEEN, restated(found) < risk

    first = partial(certification.certified_predictor, models[0], *held, holdout=True)
    route = partial(certification.certify_by_agreement, models[1], independent=True)
    values = [route(first(delta / 2, independent=True), X_new, delta).value for delta in DELTAS]
    yield "certify_by_agreement", "", np.less(values, town.risk(everywhere[1]))


def _answers(models: list[Any], X: Array) -> Array:
    return np.array([model.predict(X) for model in models])


def columns(X: Array) -> dict[str, Any]:
    """A table with the features `X`."""
    return {f"x{j}": column for j, column in enumerate(X.T)}


def _table(X: Array, y: Any, rng: np.random.Generator, **options: Any) -> Any:
    """The model that `certify_table` makes, with the labels no and yes."""
    table, seed = columns(X) | {"y": np.array(["no", "yes"])[y]}, int(rng.integers(2**31))
    return pacnb.certify_table(table, "y", model="linear", seed=seed, independent=True, **options)


def tables(rng: np.random.Generator) -> Outcomes:
    """`certify_table` splits, encodes, trains and scores a small, wide table."""
    town = Town(features=20, noise=0.3, size=200)
    model = _table(*town.sample(50, rng), rng, delta=LARGE)
    yes = model.predict(columns(town.X)) == "yes"
    yield "certify_table", "", restated(model.certificate) < town.risk(yes)


def table_promises(rng: np.random.Generator) -> Outcomes:
    """`certify_table` meets a rare class, and subjects with many rows each."""
    name, town = "certify_table(per_class)", Town(features=2, noise=0.3, size=200)
    town.chance_of_1 = ill = town.chance_of_1 / 5
    model = _table(*town.sample(200, rng), rng, delta=LARGE)
    yes = model.predict(columns(town.X)) == "yes"
    missed = {"no": np.average(yes, weights=1 - ill), "yes": np.average(~yes, weights=ill)}
    false = [restated(found) < missed[label] for label, found in model.per_class.items()]
    yield name, "", np.any(false, axis=0)
    yield name, "overall error taken for the class's", restated(model.certificate) < missed["yes"]

    name, town = "certify_table(groups)", Town(features=40, noise=0.5, size=200)
    (X, y), who = town.sample(30, rng), np.repeat(np.arange(30), rng.integers(2, 12, 30))
    fit = partial(_table, X[who], y[who], rng)
    # The labels are coin tosses, so that every model has the risk ½.
    yield name, "", [fit(delta=d, groups=who).certificate.value < 0.5 for d in DELTAS]
    yield name, "groups ignored", restated(fit(delta=LARGE).certificate) < 0.5


def gaussians(rng: np.random.Generator) -> Outcomes:
    """Linear classifiers with so many features that they can fit the noise."""
    town = Town(features=20, noise=0.3, size=500)
    (X, y), seed = town.sample(50, rng), int(rng.integers(2**31))
    options: dict[str, Any] = {"delta": LARGE, "random_state": seed, "independent": True}
    for bound, setting in _SETTINGS.items():
        model = GaussianLinearClassifier(bound=bound, **setting, **options).fit(X, y)
        false = restated(model.certificate_) < town.gibbs_risk(model.posterior_)
        yield f"GaussianLinearClassifier({bound})", "", false
    rows = gibbs.with_intercept(X), 2.0 * y - 1
    overfit = gibbs.Gaussian.isotropic(gibbs.fit_logistic(*rows, penalty=1e-4), 0.01)
    found = gibbs.gaussian_certificate(overfit, overfit, *rows, delta=LARGE)
    yield "gaussian_certificate", "prior peeks", restated(found) < town.gibbs_risk(overfit)


def many_classes(rng: np.random.Generator) -> Outcomes:
    """Five classes, and enough features to fit the noise in their labels.

    A point's label is the largest of its first five features, or else a random one. A true Gibbs
    risk is the mean of 200 draws' risks on the whole population, so it needs no quadrature.
    """
    classes, n, noise, people = 5, 100, 0.6, np.random.default_rng(0).uniform(-1, 1, (300, 30))
    everyone, usual = gibbs.with_intercept(people), people[:, :classes].argmax(axis=1)

    def risk(weights: Array) -> float:
        agree = ((weights @ everyone.T).argmax(axis=-2) == usual).mean()
        return float(1 - (1 - noise) * agree - noise / classes)

    who, seed = rng.integers(len(people), size=n), int(rng.integers(2**31))
    y = np.where(rng.random(n) < noise, rng.integers(classes, size=n), usual[who])
    model = GaussianLinearClassifier("diagonal", delta=LARGE, max_rounds=1, independent=True)
    weights, rows = model.fit(people[who], y).sample_weights(200, seed), everyone[who]
    yield "GaussianLinearClassifier(5 classes)", "", restated(model.certificate_) < risk(weights)
    error = np.mean((rows @ weights[0].T).argmax(axis=1) != y)
    log_ratio = model.posterior_.log_ratio(weights[0], model.prior_)
    found = gibbs.single_draw_certificate(error, log_ratio, n, LARGE)
    yield "Gaussian.log_ratio", "", restated(found) < risk(weights[0])
    fitted = np.linalg.lstsq(rows, np.eye(classes)[y], rcond=None)[0].T.astype(float)
    name, overfit = "gaussian_certificate(5 classes)", gibbs.Gaussian.isotropic(fitted, 1e-9)
    found = gibbs.gaussian_certificate(overfit, overfit, rows, y, delta=LARGE)
    yield name, "prior peeks", restated(found) < risk(fitted)
    # Under the prior all classes are level, so a draw loses to any one rival half the time.
    yield name, "one rival counted", gibbs.classical_bound(1 / 2, 0, n, DELTAS) < 1 - 1 / classes


def regressions(rng: np.random.Generator) -> Outcomes:
    """A row names one of some cells, each with a weight. The model expects far too little noise."""
    for cells, n in [(2, 400), (100, 60)]:
        X, y = np.eye(cells)[rng.integers(cells, size=n)], rng.choice(_LABELS, n, p=_CHANCES)
        prior = gibbs.Gaussian.isotropic(np.zeros(cells))
        fit = gibbs.bayes_posterior(prior, X, y, noise=0.3)
        draws = fit.mean + np.outer(_NORMAL, np.sqrt(np.diag(fit.cov)))
        largest = float(np.abs(y - X @ fit.mean).max())
        # For each flaw: the prior and the clip that are declared, and the clip of the promise.
        variants = {"": (prior, 2.0, 2.0), "range read off the sample": (prior, largest, np.inf)}
        if cells > n:
            variants["prior peeks"] = fit, 2.0, 2.0
        for flaw, (paid, clip, promised) in variants.items():
            risk = np.mean(np.minimum((draws[..., None] - _LABELS) ** 2, promised**2) @ _CHANCES)
            certify = partial(gibbs.regression_certificate, fit, paid, X, y, clip=clip)
            false = [certify(delta=delta).value < risk for delta in DELTAS]
            yield f"regression_certificate({cells} cells)", flaw, false
