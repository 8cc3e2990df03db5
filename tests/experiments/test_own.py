"""`reproduce` with a researcher's own data, settings and bounds."""

import csv
import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_moons

from pacnb import excess, vote_bound
from pacnb.experiments import (
    Results,
    compare,
    ensembles,
    list_results,
    load_results,
    report,
    reproduce,
    store,
)
from pacnb.experiments.studies import STUDIES, get_study
from pacnb.votes.formulas.ccpbb import least_overlap

X, Y = make_moons(600, noise=0.15, random_state=0)
TANDEM = """
from pacnb.bounds import pac_bayes_kl
FACTOR = 4
def f(tandem, kl_div, m, delta):
    return FACTOR * pac_bayes_kl(tandem, 2 * kl_div, m, delta)
"""


def tandem(source=TANDEM):
    exec(source, names := {"__name__": "__main__"})
    return names["f"]


def small(datasets=None, **options):
    usual = {"repeats": 1, "voters": 3, "independent": True}
    return reproduce("forest", datasets or {"mine": (X, Y)}, **usual | options)


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("seed-*.json")}


def test_the_settings_reach_the_voters_and_every_bound():
    made = ensembles.train("forest", X, Y, 0, voters=5, max_samples=0.5)
    assert made.held_out.shape == (5, 480)
    assert made.held_out.mean() == pytest.approx(np.exp(-0.5), abs=0.03)
    more = ensembles.train("forest", X, Y, 0, voters=6, max_samples=240)
    np.testing.assert_array_equal(more.votes[:5], made.votes)
    options = {"voters": 3, "max_samples": 0.5, "bounds": {"new": tandem()}}
    loose, strict = (get_study("forest", delta=d, **options).run(X, Y, 0) for d in (0.05, 0.001))
    counts = made._replace(votes=made.votes[:3], held_out=made.held_out[:3]).counts()
    assert strict["m"] == counts.m and strict["tnd.bound"] <= vote_bound(counts, delta=0.001).value
    certificates = [
        key for key in loose if re.search(r"bound|holdout|retuned|^tnd\.(?!test|vot)", key)
    ]
    assert len(certificates) == 24 and all(
        loose[key] < strict[key] or loose[key] == 1 for key in certificates
    )
    assert sorted(loose) == sorted(STUDIES["forest"].keys({"bounds": ["new"]}))


def test_runs_are_resumed_and_never_mixed(unweighted, tmp_path):
    base = {"out": tmp_path, "bounds": {"new": tandem()}}
    first = small(**base)
    before = files(tmp_path)
    again = small(out=tmp_path, bounds={"new": tandem()}, max_samples=1.0)
    assert again.runs == first.runs and files(tmp_path) == before
    edited = {"new": tandem(TANDEM.replace("= 4", "= 5"))}
    changes = [{"delta": 0.01}, {"voters": 2}, {"max_samples": 0.5}, {"max_samples": 1}]
    changes += [{"bounds": edited}, {"bounds": None}, {"datasets": {"mine": (X[:-1], Y[:-1])}}]
    others = [small(**base | change) for change in changes]
    listed = [each.runs for each in list_results("forest", tmp_path)]
    assert len(listed) == len(files(tmp_path)) == 8
    assert all(each.runs != first.runs and each.runs in listed for each in others)
    assert load_results("forest", tmp_path, voters=3, bounds=edited).runs == others[4].runs
    with pytest.warns(UserWarning, match="other settings"):
        assert load_results("forest", tmp_path).runs == {}


def test_any_name_and_any_labels_will_do_and_fill_no_published_cell(unweighted, tmp_path):
    frame, words = pd.DataFrame(X, columns=["a", "b"]), pd.Series(Y).map({0: "cat", 1: "dog"})
    names = ["letter", "../Up/and:away", "../up/and:away"]
    results = small(dict.fromkeys(names, (frame, words)), out=tmp_path / "out")
    assert [results.runs[name] for name in results.datasets] == [small().runs["mine"]] * 3
    assert {path.parents[1] for path in files(tmp_path)} == {tmp_path / "out/forest"}
    opened = load_results("forest", tmp_path / "out", voters=3)
    assert opened.runs == results.runs and {cell.verdict for cell in compare(opened)} == {"not run"}
    assert "published" not in report(results) and names[1] in report(results)


def test_a_bound_that_lacks_rows_is_vacuous_and_the_others_stand():
    iris = {"iris": load_iris(return_X_y=True)}
    run = small(iris, voters=4, delta=1e-4, independent=False).runs["iris"][0]
    assert run["m"] < least_overlap(1e-4) and run["paper_ccpbb.bound"] == 1 > run["fo.bound"]
    assert sorted(run) == sorted(STUDIES["forest"].keys({}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"datasets": [(X, Y)]}, "or a dict such as"),
        ({"datasets": {"mine": X}}, r"'mine' must be a pair \(X, y\)"),
        ({"datasets": {"mine": (X, Y[1:])}}, "'mine' .* inconsistent numbers"),
        ({"datasets": {"mine": (X, X[:, 0])}}, "'mine' .* class labels"),
        ({"datasets": {"mine": (X * np.nan, Y)}}, "'mine' .* NaN"),
        ({"datasets": {"mine": (X, 0 * Y)}}, "at least 2 classes"),
        ({"datasets": {"": (X, Y)}}, "one line of text"),
        ({"bounds": {"tnd": tandem()}}, "'tnd' is taken"),
        ({"bounds": {"test": tandem()}}, "'test' is taken"),
        ({"bounds": [tandem(), tandem()]}, "'f' is taken"),
        ({"bounds": {"new": excess.repaired}}, "asks for 'u_plus'"),
        ({"bounds": {"new": 3}}, "bound must be one of"),
        ({"repeats": (1, 2)}, "repeats must be one number"),
        ({"jobs": [1, 2]}, "jobs must be one number"),
        ({"independent": "yes"}, "independent must be True or False"),
        ({"voters": 2.5}, "voters must be a whole number"),
        ({"max_samples": 1.5}, r"max_samples must be in \(0, 1\]"),
        ({"delta": 0}, r"delta must be in \(0, 1\)"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        small(out=tmp_path / "out", **{"independent": False} | options)
    assert not (tmp_path / "out").exists()


@pytest.fixture
def awkward():
    """Names that are markup somewhere, and a mean that rounds differently upwards."""
    data, bound = r"=[a_b] 5% <i>&\x", "$σ^2$ #1"
    settings = STUDIES["difficulty"].settings | {"bounds": {bound: "0"}}
    runs = {
        seed: {"maurer": x, bound: x / 2, "maurer_kl": x} for seed, x in enumerate([0.1, 0.30002])
    }
    return Results("difficulty", {data: runs}, settings=settings, own_data=[data]), data, bound


def test_the_frame_and_the_csv_are_tidy(awkward):
    results = load_results("forest")
    frame = results.to_frame()
    assert not frame.duplicated(["dataset", "seed", "quantity"]).any()
    assert len(frame) == len(list(store.STORED.glob("forest/*/*"))) * len(results.runs["letter"][0])
    chosen = frame.query("dataset == 'letter' and method == 'tnd' and measure == 'bound'")
    assert chosen.value.tolist() == results.values("letter", "tnd.bound").tolist()
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(results.to_csv()), keep_default_na=False), frame
    )
    results, data, _ = awkward
    assert {row["dataset"] for row in csv.DictReader(io.StringIO(results.to_csv()))} == {f"'{data}"}


def test_the_latex_table_escapes_names_and_rounds_bounds_up(awkward, tmp_path):
    results, _, bound = awkward
    latex = results.to_latex(tmp_path / "t.tex", columns=[bound, "maurer_kl"])
    assert latex == (tmp_path / "t.tex").read_text("utf-8")
    head, _, row = latex.splitlines()[3:6]
    assert head == r"data set & {splits} & {\$$\sigma$\textasciicircum 2\$ \#1} & {Maurer: kl} \\"
    assert row == (
        r"{=[a\_b] 5\% $<$i$>$\&\textbackslash x} & 2 & "
        r"$0.1001 \pm 0.0707$ & $0.2000 \pm 0.1414$ \\"
    )
    with pytest.raises(ValueError, match=r"columns must be among .* got 'nope'"):
        results.to_latex(columns=["nope"])


def test_the_plot_puts_each_mark_at_its_mean(awkward):
    results, data, bound = awkward
    text = results.to_svg(columns={"_first": "maurer", bound: bound})
    svg = ElementTree.fromstring(text)
    texts = {each.text.strip(): each for each in svg.findall(".//{*}text")}
    assert {data, bound, "_first"} < set(texts)
    marks = [float(mark.get("x")) for mark in svg.findall(".//{*}g[@clip-path]/{*}use")]
    assert marks == pytest.approx([float(texts[at].get("x")) for at in ("0.20", "0.10")], abs=0.05)


@pytest.mark.parametrize("export", [Results.to_svg, Results.to_latex])
def test_a_control_character_and_a_missing_library_are_named(awkward, export, monkeypatch):
    with pytest.raises(ValueError, match=r"a heading must be .* got 'a\\x01'"):
        export(awkward[0], columns={"a\x01": "maurer"})
    monkeypatch.setattr("pacnb.extras.find_spec", lambda name: None)
    with pytest.raises(ImportError, match="'notebooks' extra"):
        export(awkward[0], columns=["maurer"])
