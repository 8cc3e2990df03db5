"""`pacnb certify`, as it is typed."""

import errno
import json
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta
from sklearn.datasets import dump_svmlight_file

from pacnb import Certificate
from pacnb.cli import main
from pacnb.tables import TableModel, load_model, training

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": RANDOM.normal(size=150).round(4), "n": RANDOM.integers(0, 40, 150)})
TABLE["label"] = (TABLE.x + RANDOM.normal(0, 0.3, 150) > 0).astype(int)
DRIFTING = TABLE.assign(label=(TABLE.x > 0) ^ (TABLE.index > 105))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(options, table=TABLE):
        table.to_csv("data.csv", index=False)
        return main(["certify", *options.split()]), *capsys.readouterr()

    return run


def test_plain_words(run):
    status, out, err = run("data.csv --target LABEL")
    assert (status, err) == (0, "")
    for part in ["With confidence 95%", "'label'", "Whose error", "105 rows", "independently"]:
        assert part in " ".join(out.split())


def test_json_is_one_object_and_the_same_for_every_format(run):
    TABLE.to_excel("data.xlsx", index=False)
    TABLE.to_csv("data.txt", sep=";", decimal=",", index=False, encoding="utf-16")
    TABLE.to_csv("bare.tsv", sep="\t", index=False, header=False)
    dump_svmlight_file(TABLE[["x", "n"]], TABLE.label, "data.svm")
    files = [f"data.{end} --target label" for end in ("csv", "xlsx", "txt")]
    files += ["bare.tsv --no-header --target 3", "data.svm"]
    options = "--json --model linear --delta 0.1 --independent"
    found = [json.loads(run(f"{file} {options}")[1]) for file in files]
    errors = found[0]["inputs"]["errors"]
    assert found[0]["value"] == pytest.approx(beta.ppf(0.9, errors + 1, 45 - errors))
    assert all(Certificate.from_dict(one) == Certificate.from_dict(found[0]) for one in found)


def test_saving(run):
    command = "data.csv --target label --method gaussian --independent --json --save model.npz"
    assert json.loads(run(command)[1])["value"] == load_model("model.npz").certificate.value
    assert "--overwrite" in run(command)[2]
    assert run(f"{command} --overwrite --seed 1")[0] == 0
    assert load_model("model.npz").certificate.parameters["seed"] == 1


def test_copies_are_allowed_for_unless_the_user_says_that_they_are_none(run):
    command, twice = "data.csv --target label --model linear --json", pd.concat([TABLE] * 2)
    both, plain = (json.loads(run(command + word, twice)[1]) for word in ("", " --independent"))
    assert (both["value"] > plain["value"], plain["inputs"]["n"]) == (True, 90)


def test_the_encoding_can_be_named(run, tmp_path):
    text = TABLE.replace({"label": {0: "nö", 1: "ja"}}).to_csv(index=False)
    (tmp_path / "dos.csv").write_bytes(text.encode("cp850"))
    out = run("dos.csv --target label --model linear --json --encoding cp850")[1]
    assert sorted(json.loads(out)["classes"]) == ["ja", "nö"]


@pytest.mark.parametrize(
    ("options", "table", "cause"),
    [
        ("", TABLE, "--target"),
        ("--target lable", TABLE, "Did you mean 'label'?"),
        ("--target x", TABLE, "continuous"),
        ("--target label", TABLE.assign(label="a"), "only one class"),
        ("--target label", TABLE.assign(label=["EU", "?"] * 75), "(75 '?')"),
        ("--target label", TABLE.assign(label="?"), "no values"),
        ("--target label", TABLE.assign(label=[f"p{i}" for i in range(150)]), "free text"),
        ("--target label", TABLE[:12], "too few rows: 12"),
        ("--target label --method oob", TABLE[:60], "at least 100"),
        ("--target label --method gaussian", TABLE.assign(label=TABLE.n % 3), "two classes"),
        ("--target label --method oob --model linear", TABLE, "model must be"),
        ("--target label --drop x --drop n", TABLE, "no column is left"),
        ("--target label", TABLE.assign(x=["1O.5", *TABLE.x[1:]]), "line 2 has '1O.5'"),
        ("--target label", TABLE.set_axis(["x", "x", "label"], axis=1), "named 'x'"),
        ("--target label", DRIFTING, "name it in --group."),
        ("--target label --delta 5", TABLE, "delta"),
        ("--target label --seed -1", TABLE, "seed"),
        ("--target label --holdout-share 0.99", TABLE, "to train on"),
        ("--target label --save data.csv --overwrite", TABLE, "would overwrite"),
        ("--target label --save nowhere/model", TABLE, "folder that exists"),
        ("--target label --group n --method oob", TABLE, "cannot honour --group;"),
    ],
)
def test_one_clear_line(run, options, table, cause):
    status, out, err = run(f"data.csv {options}", table)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_confidence_given_as_delta_is_pointed_out(run):
    command = "data.csv --target label --model linear --independent --delta"
    assert "very little confidence" in run(f"{command} 0.95")[1]
    assert "very little confidence" not in run(f"{command} 0.05")[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TABLE.to_json(orient="records"), "JSON"),
        (TABLE.to_json(), "JSON"),
        (TABLE.to_csv(index=False) + "Source: a survey, 2024\n", "footnote"),
    ],
    ids=["records", "columns", "footnote"],
)
def test_other_files_are_named_for_what_they_are(run, tmp_path, text, cause):
    (tmp_path / "other").write_text(text)
    status, _, err = run("other --target label")
    assert status == 2
    assert cause in err


def test_no_such_file(run):
    assert run("absent.csv --target label") == (2, "", "pacnb: there is no file 'absent.csv'\n")


def test_groups_and_classes_in_text_and_json(run):
    command, table = "data.csv --target label --model linear", TABLE.assign(patient_id=TABLE.n)
    table["label"] = table.label.where(table.index > 4)
    out = " ".join(run(command, table)[1].split())
    for part in ["new group ('patient_id')", "name it in --keep.", "(5 blank)", "'0': at most"]:
        assert part in out
    found = json.loads(run(f"{command} --json --group n", table)[1])
    assert [Certificate.from_dict(one).delta for one in found["per_class"].values()] == [0.025] * 2
    assert found["parameters"]["group"] == "n"


def test_a_bad_destination_is_found_before_the_work(run, monkeypatch, tmp_path):
    def refuse(**_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.delattr(training, "Task")
    (tmp_path / "folder").mkdir()
    for name in ("folder", "data.csv/model", "m" * 5000):
        status, _, err = run(f"data.csv --target label --overwrite --save {name}")
        assert (status, err.startswith("pacnb: --save")) == (2, True)
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)  # modes do not stop an administrator
    assert (
        "cannot write 'model': Permission denied" in run("data.csv --target label --save model")[2]
    )


def test_a_failed_save_does_not_lose_the_report(run, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(TableModel, "save", fill)
    status, out, err = run("data.csv --target label --model linear --save model")
    assert (status, "With confidence" in out, "Saved" in out) == (2, True, False)
    assert "No space left" in err


def test_help_does_not_wait_for_scikit_learn():
    command = [sys.executable, "-X", "importtime", "-m", "pacnb", "certify", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert ("--group" in done.stdout, "pacnb.tables" in done.stderr) == (True, True)
    assert "sklearn" not in done.stderr
