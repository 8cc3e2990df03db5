"""Read once, then replay: three properties, on seeded tables in every accepted form."""

import gzip
import io
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pacnb.tables import as_table, certify_table, read_table

pytestmark = pytest.mark.filterwarnings("ignore::pacnb.tables.TableWarning")
ROWS, QUICK = 120, {"model": "linear", "independent": True}


def world(seed):
    """Every column matters to the label, and most cells could be read in two ways."""
    random = np.random.default_rng(seed)
    dose, visit = random.uniform(0.7, 3, ROWS).round(3), random.integers(0, 4, ROWS)
    count, town = random.integers(500, 4000, ROWS), random.integers(0, 3, ROWS)
    insured = random.random(ROWS) < 0.5
    score = dose + count / 1500 + (visit % 2) + (town == 0) + insured + random.normal(0, 0.3, ROWS)
    days = pd.to_datetime(["2024-01-02", "2024-02-01", "2024-03-04", "2024-03-25"])
    columns = {
        "dose": np.where(random.random(ROWS) < 0.1, np.nan, dose),
        "count": count,
        "town": np.array(["Zürich", "São Paulo", "Sum"])[town],
        "region": np.array(["EU", "NA", "AS"])[np.digitize(score, [4.2, 5.2])],
        "visit": days[visit],
        "insured": insured,
    }
    return pd.DataFrame(columns)


def csv(frame, encoding="utf-8", above="", below="", **options):
    return (above + frame.to_csv(**{"index": False, **options}) + below).encode(encoding)


def as_text(frame, marks):
    """Numbers with digit groups. `marks` are the group's and the decimal one."""
    spell = str.maketrans(",.", marks)
    numbers = {
        name: [f"{x:,}".translate(spell) if isinstance(x, int | float) else x for x in frame[name]]
        for name in {"dose", "count"} & set(frame)
    }
    return frame.assign(**numbers)


def xlsx(frame, **options):
    frame.to_excel(file := io.BytesIO(), **{"index": False, **options})
    return file.getvalue()


def svmlight(frame):
    def line(row):
        cells = {1: row.get("dose"), 2: row.get("count"), 5: row.get("insured", 0) * 1}
        pairs = (f"{i}:{x}" for i, x in cells.items() if x and x == x)
        return " ".join([str(["EU", "NA", "AS"].index(row.get("region", "EU"))), *pairs])

    return "\n".join(map(line, frame.to_dict("records"))).encode()


EUROPEAN = {"sep": ";", "decimal": ","}
FORMS = {
    "pandas": lambda frame: frame,
    "polars": lambda frame: pl.from_pandas(frame),
    "pyarrow": lambda frame: pytest.importorskip("pyarrow").table(frame.reset_index(drop=True)),
    "dict": lambda frame: frame.to_dict("list"),
    "dict of text": lambda frame: as_text(frame, ".,").to_dict("list"),
    "csv": csv,
    "gzip": lambda frame: gzip.compress(csv(frame)),
    "utf-16 tabs": partial(csv, encoding="utf-16", sep="\t", lineterminator="\r\n"),
    "european": partial(csv, encoding="cp1252", date_format="%d.%m.%Y", **EUROPEAN),
    "european groups": lambda frame: csv(as_text(frame, ".,"), sep=";", date_format="%d/%m/%Y"),
    "american groups": lambda frame: csv(as_text(frame, ",."), date_format="%m/%d/%y"),
    "month names": partial(csv, sep="|", date_format="%d %b %Y %H:%M", na_rep="?"),
    "index": partial(csv, index=True),
    "write.table": partial(csv, index=True, index_label=False, sep=" ", quoting=2, na_rep="NA"),
    "title and source": partial(csv, above="Visits, 2024\n\n", below="Source: a survey\n"),
    "reversed": lambda frame: csv(frame.iloc[:, ::-1]),
    "xlsx": xlsx,
    "xlsx with margins": partial(xlsx, index=True, startrow=2, startcol=1),
    "Table": lambda frame: read_table(csv(frame, **EUROPEAN), decimal=","),
    "no header": partial(csv, header=False, **EUROPEAN),
    "no header, xlsx": partial(xlsx, header=False, startcol=1),
    "svmlight": svmlight,
}
NAMED = [name for name in FORMS if not name.startswith(("no header", "svmlight"))]


def train(name, frame):
    data = FORMS[name](frame)
    if name.startswith("no header"):
        return certify_table(read_table(data, header=False), "4", **QUICK)
    return certify_table(data, "region", **QUICK)


@cache
def trained(name):
    """A table of its own for each form, the model, and its labels for that table."""
    frame = world(list(FORMS).index(name))
    model = train(name, frame)
    return frame, model, model.predict(FORMS[name](frame))


@pytest.mark.parametrize("name", FORMS)
def test_a_row_gets_one_label_alone_in_any_batch_and_from_any_form(name):
    (frame, model, labels), random = trained(name), np.random.default_rng(0)
    assert len(set(labels)) == 3
    unlabelled = frame.drop(columns="region")
    for size in [1] * 12 + [2, 3, 7, 30]:
        rows = random.choice(ROWS, size, replace=False)
        new = (frame if size % 2 else unlabelled).take(rows)
        assert model.predict(FORMS[name](new)).tolist() == labels[rows].tolist()
    if name not in NAMED:
        return
    assert np.array_equal(labels, train("pandas", frame).predict(frame))
    for other in NAMED:
        for size in (1, 1, 25):
            rows, refusal = random.choice(ROWS, size, replace=False), ""
            try:
                found = model.predict(FORMS[other](unlabelled.take(rows)))
            except ValueError as error:
                refusal = str(error)
            else:
                assert found.tolist() == labels[rows].tolist(), other
            # Only a spelling that means two things may be refused, and never a typed number.
            assert not refusal or refusal.startswith("cannot tell whether the"), other
            assert not refusal or other not in ("pandas", "polars", "pyarrow", "dict", "xlsx")


@pytest.mark.parametrize("name", FORMS)
def test_on_the_training_file_predict_makes_the_errors_that_were_counted(name, split):
    frame, model, labels = trained(name)
    truth = (
        frame.region.map({"EU": "0", "NA": "1", "AS": "2"}) if name == "svmlight" else frame.region
    )
    assert len(labels) == ROWS == model.certificate.inputs["rows"]
    scored = split(ROWS)[-model.certificate.inputs["n"] :]
    wrong = (labels != truth.to_numpy())[scored]
    assert wrong.sum() == model.certificate.inputs["errors"] < len(scored) / 2
    for label, found in model.per_class.items():
        assert wrong[truth.to_numpy()[scored] == label].sum() == found.inputs["errors"]


def spoilt(frame, random, one_type):
    """Tables that training must refuse."""
    for word in ["19 kg", "1O", "<0.5", "none", "2024-01-02", "1.2.3", float("inf")]:
        column, row = random.choice(["dose", "count"]), random.choice([0, ROWS - 1, ROWS // 2])
        cells = frame[column].astype(object)
        cells[row] = word
        if one_type:
            cells = cells.map(str)
        yield frame.assign(**{column: cells})


@pytest.mark.parametrize("name", FORMS)
def test_whatever_training_would_refuse_predict_refuses(name):
    (frame, model, _), random = trained(name), np.random.default_rng(1)
    for bad in list(spoilt(frame, random, name in ("polars", "pyarrow")))[
        :: 3 if "xlsx" in name else 1
    ]:
        if name == "svmlight" and np.inf in bad[["dose", "count"]].to_numpy():
            continue  # svmlight's way to write a missing value
        with pytest.raises(ValueError, match=r"line \d+"):
            train(name, bad)
        with pytest.raises(ValueError, match=r"line \d+"):
            model.predict(FORMS[name](bad))


@pytest.mark.parametrize(
    ("old", "new"),
    [(b",", b",,"), (b",", b""), (b",", b',"'), (b"\n", b"\x00\x01\n"), (b",", b',"1,5",')],
    ids=["extra cell", "lost cell", "open quote", "binary", "shifted"],
)
@pytest.mark.parametrize("name", ["csv", "european", "pandas"])
def test_a_broken_file_is_refused_by_both(name, old, new):
    frame, model, _ = trained(name)
    content = csv(frame)
    cut = content.index(b"\n", len(content) // 2) + 1
    content = content[:cut] + content[cut:].replace(old, new, 1)
    for use in (partial(certify_table, target="region"), model.predict):
        with pytest.raises(ValueError, match=r"line \d+|not text"):
            use(content)


def test_a_table_that_was_read_with_another_guess_is_read_again():
    frame, model, labels = trained("european")
    rows = np.flatnonzero((frame.dose > 1) & (frame.dose.astype(str).str.len() == 5))[:20]
    table = as_table(frame.iloc[rows].assign(dose=frame.dose.astype(str).str.replace(".", ",")))
    assert table["dose"].numbers.min() > 1000
    assert np.array_equal(model.predict(table.take(np.arange(20))), labels[rows])
