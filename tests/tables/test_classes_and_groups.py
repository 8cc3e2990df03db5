"""A bound for each class, and a certificate for new groups."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import ndtr, rel_entr
from scipy.stats import beta

from pacnb.bounds import betting
from pacnb.tables import certify_table, explain

pytestmark = pytest.mark.usefixtures("one_split")


def rare_positives(n, seed=0):
    random = np.random.default_rng(seed)
    sick = random.random(n) < 0.15
    return pd.DataFrame({"x": random.normal(sick * 1.5), "y": np.where(sick, "sick", "well")})


def test_a_useless_model_cannot_look_good(split):
    table = rare_positives(600)
    trained = certify_table(table, "y", 0.1, model="linear")
    held = table.iloc[split(600)[420:]]
    wrong = trained.predict(held) != held.y
    for label, found in trained.per_class.items():
        k, n = wrong[held.y == label].sum(), (held.y == label).sum()
        assert found.value == pytest.approx(beta.ppf(0.95, k + 1, n - k))
    assert trained.certificate.value == pytest.approx(
        beta.ppf(0.9, wrong.sum() + 1, (~wrong).sum())
    )
    sections = explain(trained)
    assert "Of the class 'sick', up to" in sections["Certificate"][-1]
    assert "delta/2" in sections["Each class"][-1]
    assert "confidence 80%" in sections["Each class"][-1]


def kl_inverse(q, budget):
    return brentq(lambda p: rel_entr(q, p) + rel_entr(1 - q, 1 - p) - budget, q, 1 - 1e-12)


def test_a_class_of_the_gaussian_model_pays_the_whole_kl(split):
    table = rare_positives(600)
    trained = certify_table(table, "y", method="gaussian")
    rows, (feature,) = table.iloc[split(600)[60:]], trained.features
    for label, sign in zip(trained.classes, (-1, 1), strict=True):
        x = (rows.x[rows.y == label] - feature.centre) / feature.scale
        X, n = np.column_stack([x, np.ones(len(x))]), len(x)
        spread = np.linalg.norm(X @ trained.arrays["root"], axis=1)
        risk = ndtr(-sign * X @ trained.arrays["mean"] / spread).mean()
        budget = (trained.certificate.inputs["kl_div"] + np.log(2 * n**0.5 / 0.025)) / n
        assert trained.per_class[label].value == pytest.approx(kl_inverse(risk, budget), abs=1e-6)


def test_a_class_of_the_vote_is_scored_on_its_own_rows():
    x = np.random.default_rng(0).random(900)
    y = np.where(x < 0.6, "wide", "narrow").astype(object)
    y[:3] = "rare"
    trained = certify_table({"x": x, "y": y}, "y", method="oob")
    whole, each = trained.certificate, trained.per_class
    assert whole.value < each["wide"].value < each["narrow"].value < 1 == each["rare"].value
    for label in ("wide", "narrow"):
        assert each[label].inputs["kl_div"] == pytest.approx(whole.inputs["kl_div"])
        assert each[label].inputs["m"] < 0.37 * each[label].inputs["rows"]
        assert each[label].delta == 0.05 / 3


def test_classes_on_one_side_of_the_split_get_no_promise(split):
    table, order = rare_positives(100), split(100)
    table.loc[order[[0, -1]], "y"] = ["only trained on", "only scored"]
    trained = certify_table(table, "y", model="linear")
    assert [trained.per_class[f"only {side}"].value for side in ("trained on", "scored")] == [1, 1]
    assert trained.per_class["well"].delta == 0.05 / 3  # a scored row must not change the shares
    lines = explain(trained)["Each class"]
    assert "no training row had this label" in lines[0]
    assert "scored rows: 0" in lines[1]


def test_the_classes_of_the_best_method_pay_for_the_choice():
    trained = certify_table(rare_positives(60), "y", 0.06, method="best", model="linear")
    assert trained.per_class["well"].delta == pytest.approx(0.01)
    assert "delta/6" in explain(trained)["Each class"][-1]


def patients(count, seed):
    """Groups of unequal size. A patient's mark gives their label away, but only for them."""
    random = np.random.default_rng(seed)
    who = random.permutation(np.repeat(np.arange(count), random.integers(1, 15, count)))
    mark = random.random(count)[who] + random.normal(0, 1e-4, len(who))
    return pd.DataFrame({"who": who, "mark": mark, "y": random.choice(["a", "b"], count)[who]})


def test_the_certificate_is_for_new_groups(split):
    table, new = patients(60, 0), patients(600, 1)
    naive = certify_table(table, "y", drop="who", independent=True)
    trained = certify_table(table, "y", groups="Who")
    risk = (trained.predict(new[["mark"]]) != new.y).groupby(new.who).mean().mean()
    assert naive.certificate.value < 0.2 < 0.4 < risk < trained.certificate.value < 1

    held = table[table.who.isin(table.who.unique()[split(60)[42:]])]
    wrong = trained.predict(held) != held.y
    assert trained.certificate.inputs["n"] == 18
    assert trained.certificate.value == pytest.approx(betting(wrong.groupby(held.who).mean(), 0.05))
    means = wrong[held.y == "a"].groupby(held.who).mean()
    assert trained.per_class["a"].value == pytest.approx(betting(means, 0.025))
    assert "of a new group ('who')" in explain(trained)["Certificate"][0]


def test_scored_groups_do_not_reach_the_model(split):
    table = patients(40, 0).sort_values("who", kind="stable")
    trained = certify_table(table, "y", model="linear", groups="who")
    held = table[table.who.isin(split(40)[28:])]
    more = pd.concat([table, held.assign(mark=held.mark * 50, y="c")])
    changed = certify_table(more, "y", model="linear", groups="who")
    assert (changed.features, changed.classes) == (trained.features, trained.classes)
    assert np.array_equal(changed.arrays["weights"], trained.arrays["weights"])


def test_every_way_to_name_the_groups_gives_the_same_split():
    table = patients(40, 0)
    spelt = [f"{'Pp'[i % 2]}{who}" for i, who in enumerate(table.who)]
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.who, "D")
    dated = [day.strftime(["%F", "%d/%m/%Y", "%b %d, %Y"][i % 3]) for i, day in enumerate(days)]
    found = [
        certify_table(data, "y", model="linear", **options).certificate.value
        for data, options in [
            (table, {"groups": "who"}),
            (table.assign(who=dated), {"groups": "who"}),
            (table.drop(columns="who"), {"groups": table.who}),
            (table.assign(who=spelt), {"groups": "who"}),
            (table.assign(who=table.who + 10**18), {"groups": "who"}),
        ]
    ]
    assert len(set(found)) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(({"groups": "who", "method": m}, "cannot honour") for m in ("oob", "gaussian", "best")),
        ({"groups": "y"}, "not be the target"),
        ({"groups": "whom"}, "Did you mean 'who'"),
        ({"groups": "who", "missing": ["7"]}, "every row needs a group"),
        ({"groups": [1, 2]}, "rows"),
        ({"groups": "site"}, "1 of 1 groups"),
        ({"groups": patients(40, 0).who[::-1]}, "different indexes"),
    ],
)
def test_groups_that_cannot_be_honoured_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        certify_table(patients(40, 0).assign(site=1), "y", **options)


def test_the_report_does_not_pass_off_an_average_over_groups_as_a_share_of_rows():
    who = np.repeat(np.arange(200), [40] * 20 + [2] * 180)
    y = np.where(who < 20, "ill", "well")  # a tenth of the groups, and most of the rows
    x = (who < 20) + np.random.default_rng(0).normal(0, 0.4, len(who))
    trained = certify_table({"who": who, "x": x, "y": y}, "y", groups="who", model="linear")
    claim = " ".join(explain(trained)["Certificate"])
    assert "errs on 10.0% of a group's rows here, on average" in claim
    assert "all rows that are wrong can be higher" in claim


def test_one_weak_class_does_not_hide_another_from_the_headline():
    y = ["common"] * 960 + ["rare"] * 20 + ["scarce"] * 20
    x = np.random.default_rng(0).normal(size=1000)
    claim = explain(certify_table({"x": x, "y": y}, "y", model="linear"))["Certificate"]
    assert "For 2 classes in all, more than half may be missed." in claim[-1]
