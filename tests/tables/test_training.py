"""Training on a table: what the scored rows may touch, the methods, and the saved model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from sklearn.ensemble import RandomForestClassifier

from pacnb.tables import certify_table, explain, load_model, methods
from pacnb.tables.arrays import class_indices, forest_arrays

FIXTURES = Path(__file__).parents[1] / "certify/fixtures"
ROUTES = [("holdout", "forest"), ("holdout", "linear"), ("oob", "extra-trees"), ("gaussian", None)]


def world(n, seed=0):
    random = np.random.default_rng(seed)
    size, colour = random.normal(50, 10, n).round(4), random.choice(["red", "blue", "?"], n)
    big = size + 8 * (colour == "red") + random.normal(0, 2, n) > 53
    size[random.random(n) < 0.03] = np.nan
    noise = random.random(n)
    columns = {"size": size, "colour": colour, "noise": noise}
    return pd.DataFrame(columns | {"kind": np.where(big, "big", "small")})


@pytest.mark.parametrize(("method", "model"), ROUTES)
def test_the_saved_model_is_the_certified_one_and_keeps_its_promise(method, model, tmp_path):
    trained, new = certify_table(world(1000), "kind", method=method, model=model), world(3000, 1)
    trained.save(tmp_path / "model")
    opened = load_model(tmp_path / "model")
    assert opened.certificate == trained.certificate
    assert np.array_equal(opened.predict(new, 0), trained.predict(new, 0))
    assert np.mean(opened.predict(new.iloc[:, ::-1], 0) != new.kind) < trained.certificate.value < 1
    assert f"{trained.certificate.inputs['scored_rows']:,} rows" in str(explain(trained))


@pytest.mark.parametrize(("method", "model"), ROUTES)
def test_scored_rows_do_not_reach_the_encoding(method, model, split, few_trees):
    table, options = world(200), {"method": method, "model": model, "seed": 3, "independent": True}
    trained = certify_table(table, "kind", **options)
    scored = split(200, 3)[-trained.certificate.inputs["scored_rows"] :]
    if method == "holdout":
        wrong = trained.predict(table.iloc[scored]) != table.kind[scored]
        assert wrong.sum() == trained.certificate.inputs["errors"]
    table.loc[scored, "size"] *= 100
    table.loc[scored[::2], ["colour", "noise"]] = ["green", np.nan]
    table.loc[scored, "kind"] = table.kind[scored].to_numpy()[::-1]
    changed = certify_table(table, "kind", **options)
    assert changed.certificate.inputs != trained.certificate.inputs
    assert (changed.features, changed.classes) == (trained.features, trained.classes)
    if method == "holdout":
        assert all(np.array_equal(changed.arrays[k], v) for k, v in trained.arrays.items())


@pytest.mark.usefixtures("one_split")
def test_the_best_of_three_pays_for_the_choice(few_trees):
    table, three = world(300), ("holdout", "oob", "gaussian")
    best = certify_table(table, "kind", 0.06, method="best").certificate
    each = [certify_table(table, "kind", 0.02, method=m).certificate.value for m in three]
    assert (best.value, best.delta) == (min(each), 0.06)
    table.loc[:50, "kind"] = "third"
    best = certify_table(table[:90], "kind", 0.06, method="best", model="linear").certificate
    assert (list(best.parameters["tried"]), best.parameters["delta_each"]) == (["holdout"], 0.02)


@pytest.mark.usefixtures("one_split")
def test_the_scored_rows_do_not_name_a_class_of_the_gaussian_model(split):
    table = world(200)
    table.loc[split(200)[:30], "kind"] = "big"
    with pytest.raises(ValueError, match="neither of them rare"):
        certify_table(table, "kind", method="gaussian", seed=0)


def test_the_arrays_vote_as_the_trees_do():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 9, (900, 4)).astype(np.float32) / 7, random.choice([0, 2, 5], 900)
    forest = RandomForestClassifier(5, min_samples_leaf=2, random_state=0).fit(X[:300], y[:300])
    rho = np.array([1, 2, 4, 8, 10.5]) / 25.5
    votes = np.array([tree.predict(X) for tree in forest.estimators_])
    expected = forest.classes_[np.argmax([rho @ (votes == k) for k in range(3)], axis=0)]
    assert np.array_equal(class_indices("trees", forest_arrays(forest, rho), X), expected)


def test_the_gaussian_model_draws_weights_for_each_row():
    arrays = {"mean": np.array([1.0, -0.5]), "root": np.array([[1.0, 0.0], [2.0, 1.0]])}
    share = class_indices("gaussian", arrays, np.full((40_000, 1), 2, np.float32), 0).mean()
    assert share == pytest.approx(ndtr(1.5 / 17**0.5), abs=0.01)


@pytest.mark.usefixtures("one_split")
def test_a_large_table_gets_trees_of_limited_size(monkeypatch, few_trees):
    monkeypatch.setattr(methods, "_TREE_BUDGET", 100)  # bags of 10 rows
    for method in ("holdout", "oob"):
        trained = certify_table(world(300), "kind", method=method, model="extra-trees")
        assert np.diff(trained.arrays["roots"]).max() < 20


@pytest.mark.usefixtures("one_split")
def test_a_code_for_missing_values_stays_with_the_model(tmp_path):
    table = world(300)
    coded = table.fillna(-999)
    certify_table(coded, "kind", model="linear", missing=["-999"]).save(tmp_path / "model")
    opened, plain = load_model(tmp_path / "model"), certify_table(table, "kind", model="linear")
    assert opened.certificate == plain.certificate
    row = {"colour": ["red"], "noise": [0.5]}
    assert opened.predict(row | {"size": [-999]}) == plain.predict(row | {"size": [None]})
    assert opened.predict(row | {"size": [-999]}) != opened.predict(row | {"size": [-998]})
    with pytest.raises(ValueError, match="as numbers, but line 1 has '5 cm'"):
        opened.predict(row | {"size": ["5 cm"]})
    with pytest.raises(ValueError, match="no column 'size'"):
        opened.predict(row)


@pytest.mark.parametrize("name", ["id", "PassengerId", "Unnamed: 0", "number"])
def test_row_numbers_of_a_sorted_file_are_left_out(name):
    table = world(300)[["noise", "kind"]].sort_values("kind").assign(**{name: range(300)})
    found = certify_table(table, "kind", model="linear").certificate
    assert found.value > 0.4
    assert f"row numbers or IDs: {name!r}" in repr(found)
    assert (
        certify_table(table, "kind", model="linear", keep=name, independent=True).certificate.value
        < 0.2
    )


def test_notes_name_what_was_left_out_or_looks_wrong():
    table = world(200).assign(patient_id=np.arange(200) // 2, constant=1)
    table.loc[:2, "kind"] = ["?", "Big", "small."]
    notes = repr(certify_table(table, "kind", model="linear").certificate)
    for part in ["lack of a label: 1", "'Big', 'big', 'small', 'small.'", "'constant'"]:
        assert part in notes
    assert "'patient_id' is named like a subject" in notes


@pytest.mark.parametrize(("dropped", "left"), [("size", "size#2"), ("size#2", "size")])
@pytest.mark.usefixtures("one_split")
def test_one_of_two_columns_with_one_name_can_be_dropped(dropped, left):
    table = world(100).rename(columns={"noise": "size"})
    for data in table, table.to_csv(index=False).encode():
        with pytest.raises(ValueError, match=r"more than one column is named 'size'.*'size#2'"):
            certify_table(data, "kind")
        trained = certify_table(data, "kind", model="linear", drop=dropped)
        assert {feature.column for feature in trained.features} == {"colour", left}
        assert (np.mean(trained.predict(data) == table.kind) > 0.85) == (left == "size")


@pytest.mark.usefixtures("one_split")
def test_names_stay_text_in_html():
    table = world(100).assign(**{"<b>x</b>": 1})
    page = certify_table(table, "kind", model="linear").certificate._repr_html_()
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page


def test_other_files_are_refused_and_none_is_overwritten(tmp_path):
    good, path = FIXTURES / "format-1-linear.npz", tmp_path / "model.npz"
    for content in (b"", b"a,b\n1,2\n", good.read_bytes()[:-40]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a pacnb model, or it is damaged"):
            load_model(path)
    for name, cause in [("pacnb-model", "version 3.*upgrade"), ("other", "not a pacnb model")]:
        header = json.dumps({"format": name, "format_version": 3}).encode()
        np.savez(path, header=np.frombuffer(header, np.uint8))
        with pytest.raises(ValueError, match=cause):
            load_model(path)
    with pytest.raises(FileExistsError):
        load_model(good).save(path)
    load_model(good).save(path, overwrite=True)
    assert load_model(path).target == "kind"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.usefixtures("one_split")
def test_one_row_must_still_be_given_as_lists():
    trained = certify_table(world(50), "kind", model="linear")
    with pytest.raises(ValueError, match="column 'size' must be a list"):
        trained.predict({"size": 50, "colour": "red", "noise": 0.5})


def test_one_seed_does_not_give_row_after_row_the_same_draw():
    table = pd.DataFrame({"x": np.linspace(0, 1, 200), "kind": ["a", "b"] * 100})
    trained = certify_table(table, "kind", method="gaussian", independent=True, keep="x")
    labels = [trained.predict({"x": [0.5 + i / 1e5]}, 0)[0] for i in range(200)]
    (feature,), arrays = trained.features, trained.arrays
    row = np.array([(0.501 - feature.centre) / feature.scale, 1])
    exact = ndtr(row @ arrays["mean"] / np.linalg.norm(row @ arrays["root"]))
    assert 0.2 < exact < 0.8
    assert labels.count(trained.classes[1]) / 200 == pytest.approx(exact, abs=0.11)  # 3 σ
