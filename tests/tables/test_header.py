"""A header is never a data row, and a data row is never the header."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from pacnb.tables import certify_table, read_table

KINDS = {
    "fraction": lambda random, n: random.normal(size=n).round(3),
    "digit": lambda random, n: random.integers(0, 5, n),
    "word": lambda random, n: random.choice(["red", "green", "stroke"], n),
    "rare word": lambda random, n: [f"w{i}" for i in random.geometric(0.2, n)],
    "gaps": lambda random, n: np.where(random.random(n) < 0.4, np.nan, random.random(n)),
    "date": lambda random, n: pd.to_datetime(random.integers(0, 900, n), unit="D"),
}
WRITERS = {
    "plain": lambda frame: frame.to_csv(index=False),
    "pandas": lambda frame: frame.to_csv(),
    "shuffled index": lambda frame: frame.set_axis(frame.index[::-1] * 7).to_csv(sep=";"),
    "write.csv": lambda frame: frame.to_csv(quoting=2, na_rep="NA"),
    "one cell short": lambda frame: frame.to_csv(index_label=False),
    "write.table": lambda frame: frame.rename(index="case{}".format).to_csv(
        sep=" ", quoting=2, na_rep="NA", index_label=False
    ),
    "title": lambda frame: "A study, 2024\n\n" + frame.to_csv(),
}


@cache
def random_frame(seed, n=60):
    """The target's name is also a value of other columns, and may be one of its own."""
    random = np.random.default_rng(seed)
    kinds = random.choice(list(KINDS), random.integers(1, 4), replace=False)
    columns = {kind.replace(" ", "_"): KINDS[kind](random, n) for kind in kinds}
    labels = [["yes", "no"], [0, 1], ["stroke", "none"]][seed % 3]
    return pd.DataFrame(columns | {"stroke": random.choice(labels, n)})


@pytest.mark.parametrize("writer", WRITERS)
def test_the_default_output_of_pandas_and_r(writer):
    for seed in range(30):
        frame = random_frame(seed)
        for target in ("stroke", None):
            found = read_table(WRITERS[writer](frame).encode(), target=target, decimal=".")
            assert found.names[-frame.shape[1] :] == list(frame), seed
            assert found["stroke"].cells == frame.stroke.astype(str).tolist(), seed


def test_a_file_without_a_header_never_lends_a_row():
    for seed in range(60):
        frame = random_frame(seed).assign(x=KINDS["digit"](np.random.default_rng(seed), 60))
        content = frame.to_csv(header=False, index=False).encode()
        for target in ("1", "2", "3", "stroke"):
            with pytest.raises(ValueError, match="--no-header"):
                certify_table(content, target, model="linear")
        assert len(read_table(content, header=False)) == 60


@pytest.mark.parametrize("names", ["2019,2020,2021,kind", "400.5,401,401.5,kind", "0,1,2,3"])
def test_names_may_be_numbers(names):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(60, 3)).round(2))
    frame[3] = np.where(frame[1] > 0, "up", "down")
    content = frame.to_csv(header=names.split(","), index=False).encode()
    trained = certify_table(content, names.split(",")[-1], model="linear")
    assert trained.certificate.inputs["rows"] == 60
    assert np.mean(trained.predict(content) == frame[3]) > 0.9


def test_decimal_commas_without_quotes_are_not_row_names():
    with pytest.raises(ValueError, match="line 2 has 3 cells"):
        read_table(b"size,kind\n1,5,a\n2,5,b\n1,25,a\n")


def test_a_target_that_only_a_data_row_names_is_not_there():
    content = b"age,history,had stroke\n67,none,no\n73,stroke,no\n42,none,yes\n38,none,yes\n"
    with pytest.raises(ValueError, match="Did you mean 'had stroke'"):
        read_table(content, target="stroke")
