"""Subjects, order and copies give a true certificate or none, and other tables pass in peace."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from pacnb import cross_certify
from pacnb.tables import as_rows, certify_table, explain

STREAMS = np.random.RandomState, np.random.default_rng
START = pd.Timestamp("2023-05-01")


def fit(table, **options):
    return certify_table(table, "y", **{"model": "linear"} | options)


def voices(people=36, each=8, seed=0):
    """Each person has a voice and a label. The two are unrelated, so the true error is 0.5."""
    random = np.random.default_rng(seed)
    who, take = np.divmod(np.arange(people * each), each)
    X = random.normal(size=(people, 4))[who] + random.normal(0, 0.15, (len(who), 4))
    y = random.permutation(people)[who] % 2
    return pd.DataFrame(X.round(4)).add_prefix("f").assign(y=y), who, take


def shuffled(table):
    return table.sample(frac=1, random_state=0)


TABLE, WHO, TAKE = voices()
WHEN = START + pd.to_timedelta(WHO * 24 + TAKE, "h")
TRACES = {
    "a code": WHO * 7 % 37,
    "a name": [f"Ann {who}" for who in WHO],
    "an ID with a suffix": [f"{510 + who}_{take}" for who, take in zip(WHO, TAKE, strict=True)],
    "a file name": [f"take{take}-v{who}.wav" for who, take in zip(WHO, TAKE, strict=True)],
    "the old index": np.arange(len(WHO)),
    "Unix time": WHEN.as_unit("s").astype("int64"),
    "a weekday first": WHEN.strftime("%a %d %b %Y, %H h"),
}


@pytest.mark.parametrize("method", ["holdout", "oob", "gaussian", "best"])
def test_adjacent_rows_of_one_subject_are_refused_by_every_method(method):
    both_rates = r"error is \d+\.\d%.*errs on \d\d\.\d%.*--group.*--independent"
    with pytest.raises(ValueError, match=both_rates):
        certify_table(TABLE, "y", method=method)


def test_the_users_word_gives_the_plain_certificate():
    assert fit(TABLE, model="extra-trees", independent=True).certificate.value < 0.2


@pytest.mark.parametrize("name", TRACES)
def test_a_shuffled_file_is_refused_if_any_column_tells_the_subjects(name):
    with pytest.raises(ValueError, match="in the order of column 'q7'"):
        fit(shuffled(TABLE.assign(q7=TRACES[name])), drop="q7")


@pytest.mark.parametrize("form", ["%m/%d/%Y", "%Y%m%d"])
def test_a_late_change_is_found_in_a_file_that_starts_with_the_newest_row(form):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["a", "b"])
    table["y"] = table.a.where(table.index < 480, table.b) > 0
    table["date"] = pd.date_range(START, periods=600).strftime(form)
    with pytest.raises(ValueError, match="in the order of column 'date'"):
        fit(table[::-1])


def test_a_late_change_is_found_by_any_column_of_dates():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 2)), columns=["a", "b"])
    table["y"] = table.a.where(table.index < 480, table.b) > 0
    days = pd.date_range(START, periods=600)
    with pytest.raises(ValueError, match="in the order of column 'seen'"):
        fit(shuffled(table.assign(born=random.permutation(days), seen=days)))


def test_cross_certify_finds_a_subject_at_the_end_of_a_name():
    table = shuffled(TABLE.assign(file=TRACES["a file name"]))
    numbers = make_column_transformer(("passthrough", [0, 1, 2, 3]))
    with pytest.raises(ValueError, match="in the order of column 'file'"):
        cross_certify(
            make_pipeline(numbers, KNeighborsClassifier(1)), table.drop(columns="y"), table.y
        )


def test_groups_are_tested_too():
    table, who, take = voices(40, 12)
    visits = table.assign(visit=who * 6 + take // 2)
    with pytest.raises(ValueError, match="the last groups of each class"):
        fit(visits, groups="visit")
    assert fit(visits.assign(ward=who // 2), groups="ward").certificate.value > 0.5


@pytest.mark.parametrize("name", ["subject", "Patient ID", "userId"])
@pytest.mark.parametrize("people", [6, 36])
def test_a_column_that_is_named_like_a_subject_gives_the_groups(name, people):
    table, who, _ = voices(people)
    found = fit(table.assign(**{name: who}), drop=name if people > 6 else ()).certificate
    assert (found.parameters["group"], found.inputs["columns"]) == (name, 4)
    assert found.value == fit(table, groups=who).certificate.value > 0.5


def test_subjects_that_cannot_be_honoured_are_refused():
    table = TABLE.assign(patient=WHO, day=TAKE)
    with pytest.raises(ValueError, match="'patient' gives the groups, and the oob method"):
        certify_table(table, "y", method="oob")
    with pytest.raises(ValueError, match="'patient' are in several groups of 'day'"):
        fit(table, groups="day")


def cases(n, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(n, 3)).round(4)).add_prefix("f")
    return table.assign(y=table.f0 + random.normal(0, 0.3, n) > 0)


def test_other_columns_give_no_groups():
    levels, ids = np.random.default_rng(1).integers(0, 9, 200), [None] * 5 + [*range(195)]
    table = cases(200).assign(patient_age=levels, customer_type=levels, user_rating=levels)
    for found in fit(table.assign(patient=ids)), fit(table.assign(subject=levels), keep="subject"):
        assert found.certificate.bound == "clopper_pearson"
    once = fit(table.assign(patient=[0, *range(199)])).certificate
    assert (once.inputs["n"], once.value < 0.3) == (60, True)


def test_queries_of_an_svmlight_file_are_groups():
    rows = enumerate(cases(150).itertuples())
    content = "".join(f"{row.y:d} qid:{i // 5} 1:{row.f0}\n" for i, row in rows).encode()
    assert "9 groups" in str(explain(fit(content)))


@pytest.mark.parametrize("method", ["holdout", "oob", "gaussian"])
def test_copies_behind_new_numbers_do_not_lower_any_certificate(method):
    noise = cases(80).assign(y=np.arange(80) % 2)
    table = pd.concat([noise] * 4).assign(number=range(320), export=np.repeat([1, 2, 3, 4], 80))
    trained = certify_table(shuffled(table), "y", method=method)
    assert trained.certificate.value > 0.5 < max(one.value for one in trained.per_class.values())
    assert trained.certificate.inputs["repeated_share"] > 0.7


def test_an_oversampled_class_is_not_lost_from_the_count():
    table = cases(600).assign(y=np.arange(600) % 8 == 0)  # one row in eight, which nothing predicts
    trained = fit(shuffled(pd.concat([table, *[table[table.y]] * 6])), model="extra-trees")
    assert trained.certificate.value > 1 / 8
    assert trained.per_class["True"].value > 0.9


def test_a_shuffle_with_the_users_seed_is_not_undone():
    table = cases(1000).assign(y=lambda table: table.f0 > 0)
    for flipped in (make(0).permutation(1000)[:250] for make in STREAMS):
        noisy = table.assign(y=table.y ^ table.index.isin(flipped))
        assert 0.17 < fit(noisy, independent=True).certificate.inputs["emp_risk"] < 0.35


def test_independent_rows_pass_even_if_they_are_sorted_by_class():
    random = np.random.default_rng(0)
    age, town = random.integers(20, 70, 600), random.integers(0, 40, 600)
    pay, towns = age * 9.5 + random.random(600), [f"town {i}" for i in town]
    tables = [
        pd.DataFrame({"age": age, "town": town, "pay": pay, "y": age // 10}),
        pd.DataFrame({"town": towns, "pay": pay, "y": (town % 2) ^ (random.random(600) < 0.1)}),
        *(cases(n, n) for n in (25, 60, 400)),
        *(
            load(as_frame=True).frame.rename(columns={"target": "y"})
            for load in (load_iris, load_wine)
        ),
    ]
    for table in tables:
        assert fit(table.sort_values("y", kind="stable")).certificate.value < 1


def test_the_digits_are_in_the_order_of_their_writers():
    with pytest.raises(ValueError, match="do not look independent"):
        fit(load_digits(as_frame=True).frame.rename(columns={"target": "y"}))


def test_rows_for_other_code_are_not_those_that_fixed_the_encoding():
    table = cases(300)
    X, y, groups, _ = as_rows(table, "y")
    assert (X.shape, set(y), groups) == ((270, 3), {"True", "False"}, None)
    assert len(as_rows(pd.concat([table] * 2), "y")[0]) < 540 - 40
    assert len(set(as_rows(TABLE.assign(patient=WHO), "y")[2])) == 32
    with pytest.raises(ValueError, match="do not look independent"):
        as_rows(TABLE, "y")
