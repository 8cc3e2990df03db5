"""The report says which rows have no label, and which columns were not read as they were meant."""

import re
from pathlib import Path

import numpy as np
import pytest

from pacnb import tables
from pacnb.tables import FLAGS, certify_table, explain, reword

X = np.random.default_rng(0).uniform(0, 3, 150)


def fit(table, **options):
    return certify_table(table, "y", model="linear", independent=True, **options)


def regions(last):
    return {"x": X, "y": np.array(["EU", "AS", last], dtype=object)[X.astype(int)]}


@pytest.mark.parametrize("word", ["NA", "null", "N/A", "nan"])
def test_a_word_is_a_class_until_the_user_says_otherwise(word):
    trained = fit(regions(word))
    assert (
        np.mean(trained.predict({"x": X}) != regions(word)["y"]) < trained.certificate.value < 0.2
    )
    assert f"{word!r} was kept as a class" in explain(trained)["Notes"][0]
    sections = explain(fit(regions(word), missing=word))
    assert f"({(X >= 2).sum()} {word!r})" in sections["Notes"][0]
    assert "new labelled rows" in sections["Certificate"][0]


@pytest.mark.parametrize(("cell", "name"), [(None, "blank"), ("?", "'?'"), ("#N/A", "'#N/A'")])
def test_the_claim_is_about_labelled_rows_and_counts_the_others(cell, name):
    trained, count = fit(regions(cell)), (X >= 2).sum()
    assert f"on labelled rows ({count} of 150 are not), the risk" in repr(trained.certificate)
    assert f"new labelled rows ({count} rows here" in explain(trained)["Certificate"][0]
    assert f"({count} {name})" in explain(trained)["Notes"][0]
    assert ("labelled" in repr(fit(regions(cell), keep="y").certificate)) == (cell is None)


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (
            [
                ">2.5" if x > 2.5 else "<0.3" if x < 0.3 else "trace" if x < 0.6 else f"{x:.2f}"
                for x in X
            ],
            "not read as numbers",
        ),
        ([f"{x:.1f} kg" for x in X], "not read as numbers"),
        ([f"{x} kg" for x in X], "not read as numbers"),
        (["fine" if x < 1 else f"seen again, {x}" for x in X], "free text"),
    ],
    ids=["limits", "units", "units that never repeat", "free text"],
)
def test_a_column_that_is_not_read_as_it_was_meant_is_named(cells, note):
    notes = fit({"level": cells, "x": X, "y": X > 1}).certificate.notes
    assert any("'level'" in one and note in one for one in notes)


def test_categories_that_look_alike_are_named():
    towns = np.array(["Bern", "bern", "Chur"])[X.astype(int)]
    assert "different: 'Bern', 'bern'." in fit({"town": towns, "y": X > 1}).certificate.notes[0]


def test_a_front_end_can_reword_every_option_that_a_message_names():
    source = "".join(p.read_text("utf-8") for p in Path(tables.__file__).parent.glob("*.py"))
    named = set(re.findall(r"\S+ \(--[\w-]+\)", source))
    assert named and [text for text in named if "(--" in reword(text, FLAGS)] == []
