"""From the bytes of a file to rows of text: delimited text, or svmlight."""

import bz2
import csv
import gzip
import io
import lzma
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from pacnb.tables.table import MAX_BYTES, TOO_BIG, Column, Layout, Table, check_size

#: A row's line number in the file, and its cells.
Row: TypeAlias = tuple[int, list[str]]

DELIMITERS = "\t;|, "
ENCODING = "Save it as UTF-8, or name its encoding in encoding= (--encoding)."
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
#: What spreadsheets save in Asia and in Europe.
_CODE_PAGES = ["gb18030", "big5", "euc-jp", "koi8-r", "cp874", "cp932", "cp949"]
_CODE_PAGES += [f"cp{page}" for page in range(1250, 1258)]
_WORD = rb"[@-\xff]{3,}|[\x80-\xff]{2}"
_PACKED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d[1\x17]": bz2, rb"\xfd7zXZ": lzma}
_OTHER_FORMATS = {
    rb"PAR1\x15|ARROW1": "Parquet or Arrow (Feather)",
    rb'[\s\[]*\{\s*"': "JSON",
    rb"\s*<(\?xml|!doctype|html|table)": "XML or HTML",
    rb"(\s*%[^\n]*\n)*\s*@relation": "ARFF",
    rb"\$FL[23]|<stata_dta>": "SPSS or Stata",
}
_FLOAT = r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf)"
_SVMLIGHT_LINE = re.compile(rf"(?i)\s*{_FLOAT}(\s+(\d+|qid):\s*{_FLOAT})*\s*")


class Grid:
    """The rows of a file or a sheet, before anything is known about what they mean."""

    def __init__(self, rows: Iterable[Row] = (), **source: Any) -> None:
        self.rows: list[Row] = []
        #: The line and the number of cells of each row that holds nothing.
        self.empty: list[tuple[int, int]] = []
        #: So far the layout holds the delimiter and the code page, or else the sheet.
        self.layout, cells_so_far = Layout(**source), 0
        for line, cells in rows:
            if "".join(cells).strip():
                self.rows.append((line, cells))
                cells_so_far += len(cells)
                check_size(len(self.rows) - 1, cells_so_far // len(self.rows))
            else:
                self.empty.append((line, len(cells)))


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"the file unpacks beyond the limit of {MAX_BYTES // 10**6} MB. {TOO_BIG}")


def content_of(source: str | os.PathLike[str] | bytes) -> bytes:
    """The bytes of a file, unpacked. A format that we know and cannot read is named."""
    if not isinstance(source, bytes):
        with open(source, "rb") as file:
            source = file.read(MAX_BYTES + 1)
    for magic, module in _PACKED.items():
        if len(source) <= MAX_BYTES and re.match(magic, source):
            try:
                source = module.open(io.BytesIO(source)).read(MAX_BYTES + 1)
            except Exception as error:  # each of the three has errors of its own
                raise ValueError(f"the {module.__name__} file is damaged: {error}") from None
    check_bytes(len(source))
    for magic, what in _OTHER_FORMATS.items():
        if re.match(magic, source[:100_000].removeprefix(b"\xef\xbb\xbf"), re.IGNORECASE):
            raise ValueError(f"the file is in {what} format; save it as CSV or xlsx")
    return source


def decode(content: bytes, named: str | None, usual: str | None) -> tuple[str, str | None]:
    """The text of a file, with line feeds, and its code page unless it is Unicode.

    The encoding is the one that the user `named`, or else chardet's choice. A model's training
    file had the `usual` code page, which a few new rows might not show.
    """
    import chardet  # not at the top, since Pyodide lacks it

    # Digits, signs and units, such as £ and m², tell no language, so chardet gets only the words.
    # With NUL bytes the file may be UTF-16, whose words we cannot find.
    lines = [line for i, line in enumerate(content.splitlines()) if i < 50 or not line.isascii()]
    words = b"\n".join(dict.fromkeys(re.findall(_WORD, b",".join(lines[:5000]))))
    allowed = _UNICODE + ([usual] if usual else _CODE_PAGES)
    rules: Any = {"include_encodings": allowed, "prefer_superset": True, "no_match_encoding": None}
    guess = chardet.detect(content if b"\0" in content else words, **rules)
    if not (encoding := named or guess["encoding"]):
        raise ValueError(f"the file is not text, or not in an encoding that we know. {ENCODING}")
    page = None if content.isascii() or encoding.lower().startswith("utf") else encoding
    try:
        # Other encodings are seldom valid UTF-8 by chance, so this is UTF-8 with some damage.
        as_utf8 = words.decode(errors="replace")
        damaged = 0 < 2 * as_utf8.count("\ufffd") <= len(re.findall("[^\0-\x7f]", as_utf8))
        text = content.decode("utf-8" if damaged and page and not named else encoding)
    except LookupError:
        raise ValueError(f"there is no text encoding called {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise ValueError(f"line {line} is not valid {error.encoding}. {ENCODING}") from None
    if b"\0" in content and re.search("[\x01-\x08]", text):  # NUL alone pads some exports
        raise ValueError(f"the file is not text. {ENCODING}")
    text = text.removeprefix("\ufeff").rstrip("\0\x1a").replace("\0", "")
    return text.replace("\r\n", "\n").replace("\r", "\n"), page


def first_rows(text: str, delimiter: str) -> list[list[str]]:
    rows = islice(_split(text[:2_000_000], delimiter, strict=False), 500)
    return [cells for _, cells in rows if "".join(cells).strip()]


def guess_delimiter(text: str) -> str:
    """The delimiter that gives the most rows one width."""
    scores = {}
    for mark in DELIMITERS:
        widths = Counter(map(len, first_rows(text, mark)))
        scores[mark] = max([0, *(n for k, n in widths.items() if k > 1)]) / max(widths.total(), 1)
    best = max(DELIMITERS.strip(" "), key=scores.__getitem__)
    return " " if scores[best] < 0.5 and scores[" "] > 0.9 else best


def delimited_grid(text: str, delimiter: str, code_page: str | None) -> Grid:
    if hint := re.match(r'"?sep=(.)"?[,;\t]*\n', text):  # Excel's way to name the delimiter
        text, delimiter = text[hint.end() - 1 :], hint[1]
    check_size(text.count("\n") // 2, 1)  # quick, and allows for a blank line after each row
    return Grid(_split(text, delimiter, strict=True), delimiter=delimiter, code_page=code_page)


def _split(text: str, delimiter: str, strict: bool) -> Iterator[Row]:
    lines: Iterable[str] = io.StringIO(text)
    if delimiter == " ":
        lines = io.StringIO(text.removeprefix("# "))  # as numpy.savetxt writes a header
        lines = (line.strip().replace("\t", " ") for line in lines)
    # The added last line comes back as a row of its own unless a quote has swallowed it.
    reader = csv.reader([*lines, "\n", "\0"], delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\0"):
                if cells != ["\0"]:
                    raise csv.Error
                return
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            cause = 'opens a quote (") that is never closed, or holds too long a cell'
            raise ValueError(f"line {line} {cause}") from None


def is_svmlight(text: str, expected: bool) -> bool:
    """Unless it is `expected`, some line must show an ``index:value`` pair."""
    lines = [line.partition("#")[0] for line in islice(io.StringIO(text), 50)]
    lines = [line for line in lines if line.strip()]
    good = [line for line in lines if _SVMLIGHT_LINE.fullmatch(line)]
    return len(good) > 0.8 * len(lines) and (expected or any(":" in line for line in good))


def svmlight_table(text: str) -> Table:
    """Read ``label index:value ...``. The columns are named ``label`` and by their indices."""
    from sklearn.datasets import load_svmlight_file

    text = re.sub(r":[ \t]+", ":", text)  # LIBSVM pads some of its files
    rows = [(i, line.partition("#")[0]) for i, line in enumerate(text.split("\n"), 1)]
    rows = [(i, line) for i, line in rows if line.strip()]
    try:
        X, y, query = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True, query_id=True)
    except (ValueError, OverflowError) as error:
        bad = next((f"line {i}" for i, s in rows if not _SVMLIGHT_LINE.fullmatch(s)), "the file")
        raise ValueError(f"{bad} is not valid svmlight (label index:value ...): {error}") from None
    used, X.indices = np.unique(X.indices, return_inverse=True)
    check_size(len(y), len(used))
    dense = type(X)((X.data, X.indices, X.indptr), shape=(len(y), len(used))).toarray()
    named, columns = {"label": y, **dict(zip(map(str, used), dense.T, strict=True))}, []
    for name, numbers in (named | ({"qid": query * 1.0} if len(query) == len(y) else {})).items():
        values, codes = np.unique(np.where(np.isinf(numbers), np.nan, numbers), return_inverse=True)
        texts = tuple("" if value != value else repr(value) for value in values.tolist())
        columns.append(Column(name, texts, values, codes, texts, np.array([values, values])))
    layout = Layout(names=tuple(named), sparse=True)
    return Table(tuple(columns), np.array([i for i, _ in rows]), (), True, layout)
