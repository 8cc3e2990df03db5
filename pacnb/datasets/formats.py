"""From bytes to numbers: a reader gives a file's cells and labels, and `encode` the features."""

import bz2
import gzip
import io
import lzma
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from pacnb.keys import codes
from pacnb.typing import NDArray

Table: TypeAlias = NDArray[Any]

UNPACKERS: dict[str, Any] = {".xz": lzma.decompress, ".gz": gzip.decompress, ".bz2": bz2.decompress}


def unpack(path: Path, suffix: str) -> bytes:
    """The bytes of a file, decompressed if its name says that they are compressed."""
    return UNPACKERS.get(suffix, bytes)(path.read_bytes())


def delimited(
    content: bytes, sep: str = ",", label: int = -1, header: int = 0, ids: int = 0
) -> tuple[Table, Table]:
    """One row a line, below `header` lines. The first `ids` columns only number the records.

    A space as `sep` means any white space. The cells stay text, for `encode` to read.
    """
    lines = [line for line in content.decode().splitlines() if line.strip()][header:]
    cells = np.char.strip(np.array([line.split(None if sep == " " else sep) for line in lines]))
    features, labels = np.delete(cells, label, axis=1)[:, ids:], cells[:, label]
    with suppress(ValueError):  # USPS writes a six as 6.0000 in one file and as 6 in the other
        labels = labels.astype(float)
    return features, labels


def svmlight(content: bytes, features: int) -> tuple[Table, Table]:
    """``label index:value ...``, with indices from 1 and zeros left out."""
    from sklearn.datasets import load_svmlight_file

    content = re.sub(rb": +", b":", content)  # values padded to a fixed width
    X, y = load_svmlight_file(io.BytesIO(content), n_features=features, zero_based=False)
    return X.toarray(), y


def idx(content: bytes) -> tuple[Table, Table]:
    """Unsigned bytes after a header of sizes. A file holds images or labels, never both."""
    if content[:3] != b"\0\0\x08":
        raise ValueError("it does not begin as an IDX file of bytes does")
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4).tolist()
    values = np.frombuffer(content, np.uint8, offset=4 + 4 * len(shape))
    values = values.reshape(shape[0], np.prod(shape[1:], dtype=int))
    nothing = np.empty(0, np.uint8)
    return (nothing, values[:, 0]) if len(shape) == 1 else (values, nothing)


def encode(recipe: str, cells: Table, labels: Table) -> tuple[Table, Table]:
    """The features, and the classes numbered in sorted order. LIBSVM's files hold numbers already.

    The recipes are ``numbers``; ``codes``, which numbers each column's values in the order of
    their text, with the missing value ``?`` first; ``board``, which gives each value a 0-1 column;
    ``numbers or codes`` and ``one-hot``, which do so only where a column is not numbers;
    ``complete rows, one-hot``; and ``mnist.scale``.
    """

    def features(column: Table) -> Table:
        if recipe == "numbers":
            return np.array(column.tolist(), float)
        if recipe not in ("codes", "board"):
            with suppress(ValueError):
                return np.array(column.tolist(), float)
        if recipe.endswith("codes"):
            return codes(np.where(column == "?", "", column))
        return column[:, None] == np.unique(column)

    if recipe.startswith("complete rows"):
        complete = (cells != "?").all(axis=1)
        cells, labels = cells[complete], labels[complete]
    if recipe == "mnist.scale" and cells.dtype == np.uint8:
        cells = cells[:, :780] / 255  # as in LIBSVM: the last four pixels are always 0
    if cells.dtype.kind == "U":
        cells = np.column_stack([features(column) for column in cells.T])
    return cells, codes(labels)


def to_unit_range(X: Table) -> Table:
    """Scale each feature to [−1, 1]. A constant feature becomes −1."""
    low, span = X.min(axis=0), np.ptp(X, axis=0)
    return 2 * (X - low) / np.where(span > 0, span, 1) - 1
