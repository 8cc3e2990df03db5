"""Read a file or a frame into a `Table`: on its own evidence, or as a model expects it."""

import os
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from pacnb.tables import formats, workbooks
from pacnb.tables import header as headers
from pacnb.tables.cells import cell_text, read_column, with_marks
from pacnb.tables.formats import Grid, Row
from pacnb.tables.matching import Expected
from pacnb.tables.table import Layout, Table, check_size, listing, numbered_twins, tidy


def read_table(
    source: str | os.PathLike[str] | bytes,
    *,
    target: str | None = None,
    header: bool = True,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    r"""Read a CSV, TSV or svmlight file, packed or not, or a workbook.

    The user guide on tables lists the layouts and spellings that it accepts.

    Parameters
    ----------
    source : path or bytes
        The file. Its format is told from its content.
    target : str, optional
        The name of a column that must be there. It helps to find the header and the sheet.
    header, decimal, encoding, sheet

    Returns
    -------
    Table
        The cells, with notes on the lines that were skipped.

    Examples
    --------
    >>> from pacnb.tables import read_table
    >>> table = read_table(b"Survey 2024\n\nweight;kind\n1,5;cat\n?;dog\n")
    >>> table["Weight"].numbers, table["kind"].cells
    (array([1.5, nan]), ['cat', 'dog'])
    """
    return read(source, target, Layout(header, decimal=decimal, sheet=sheet, code_page=encoding))


def as_table(data: Any, target: str | None = None) -> Table:
    """Make a table of data in any form that the user guide on tables lists.

    Parameters
    ----------
    data
    target : str, optional
        The name of a column that a file must have, as in `read_table`.

    Returns
    -------
    Table
        The cells.

    Examples
    --------
    >>> from pacnb.tables import as_table
    >>> as_table({"weight": [1.5, None], "kind": ["cat", "dog"]})
    Table of 2 rows with the columns 'weight', 'kind'
    """
    return read(data, target, Layout())


def read(data: Any, target: str | None, told: Layout, expected: Expected | None = None) -> Table:
    """Read any form of table, with what the user has `told` us of its layout.

    If the table is `expected`, the decimal marks are left to the model.
    """
    header, decimal, encoding = told.header, told.decimal, told.code_page
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ','; got {decimal!r}")
    if isinstance(data, Table) and not decimal:
        return data
    if not isinstance(data, str | os.PathLike | bytes):
        table = data if isinstance(data, Table) else frame_table(data)
    elif (content := formats.content_of(data)).startswith(workbooks.WORKBOOKS):
        wanted = expected.columns if expected else [target] if target else []
        grid = _choose_sheet(workbooks.sheet_grids(content, told.sheet), wanted if header else [])
        table = _from_grid(grid, target, header, expected)
    else:
        known = expected.layout if expected else Layout()
        text, page = formats.decode(content, encoding, known.code_page)
        if formats.is_svmlight(text, known.sparse):
            return formats.svmlight_table(text)
        mark = expected.delimiter(text, header) if expected else formats.guess_delimiter(text)
        table = _from_grid(formats.delimited_grid(text, mark, page), target, header, expected)
        if page and not encoding:
            note = f"The text was read as {page}, which may be the wrong guess. {formats.ENCODING}"
            table = replace(table, notes=(note, *table.notes))
    table = replace(table, layout=replace(table.layout, decimal=decimal))
    return table if expected else with_marks(table)


def _choose_sheet(grids: list[Grid], wanted: list[str]) -> Grid:
    """The one sheet that has the `wanted` columns."""
    found = [grid for grid in grids if len(wanted) in headers.names_found(grid.rows, wanted)]
    if len(found) > 1:
        titles = listing(grid.layout.sheet for grid in found)
        raise ValueError(f"the table could be on any of the sheets {titles}; use sheet= (--sheet)")
    return (found or [grid for grid in grids if grid.rows] or [Grid()])[0]


def _from_grid(grid: Grid, target: str | None, header: bool, expected: Expected | None) -> Table:
    if not grid.rows:
        raise ValueError("the file is empty")
    words = expected.words if expected else set()
    if not header:
        start = headers.find_first_row(grid.rows, words)
    else:
        start = expected.header(grid.rows) if expected else headers.find_header(grid.rows, target)
    head, body = grid.rows[start] if header else None, grid.rows[start + header :]
    width = headers.usual_width(body or grid.rows)
    names = headers.names_in(head[1]) if head else [""] * width
    notes = [f"The table starts on line {grid.rows[start][0]}; the lines above were skipped."]
    notes *= start > 0
    if row_names := len(names) == width - 1 and _has_row_names(body, width, expected):
        names.insert(0, "")
        notes += ["The header is one cell short, so each row's first cell was taken for its name."]
    while len(names) > width and not names[-1]:
        names.pop()
    if not (rows := headers.data_rows(names, head, body, words)):
        raise ValueError("the file has no rows of data")
    skipped = sorted(dict(body).keys() - dict(rows).keys())
    if expected:
        rows, spacers = expected.rows(rows, names, grid, head)
        skipped = sorted(skipped + spacers + [n for n, _ in grid.rows[:start] if not header])
    doubt = f"Skipped as titles, units, totals, headers or spacers: line {listing(skipped)}."

    cells = list(zip(*(row for _, row in rows), strict=True))
    trained = expected.layout.names if expected and len(expected.layout.names) == len(names) else ()
    # Margins are the columns with neither a name nor a value.
    kept = [i for i, n in enumerate(names) if "".join([n, *cells[i], *trained[i : i + 1]]).strip()]
    for place, i in enumerate(kept, 1):
        names[i] = names[i] or (f"unnamed {place}" if header else str(place))
    names, doubts = numbered_twins(names), (doubt,) * bool(skipped)
    columns = tuple(read_column(names[i], cells[i]) for i in kept)
    layout = replace(grid.layout, header=header, names=tuple(names), row_names=row_names)
    return Table(columns, np.array([n for n, _ in rows]), (*notes, *doubts), False, layout, doubts)


def _has_row_names(body: list[Row], width: int, expected: Expected | None) -> bool:
    """Whether the rows' extra cell is their first. It could also follow a trailing delimiter."""
    rows = [cells for _, cells in body if len(cells) == width]
    ends = any(cells[-1].strip() for cells in rows)
    if expected and ends != expected.layout.row_names:
        raise ValueError(
            "cannot tell whether the first column or the last has no name: the header is one cell "
            "short. Add a delimiter at its start or its end."
        )
    return ends and bool(expected or len({cells[0] for cells in rows}) == len(rows))


def frame_table(data: Any) -> Table:
    from pacnb.rows import check_indexes  # it imports scikit-learn, which a file need not wait for

    if not hasattr(data, "items"):
        frame = nw.from_native(data, pass_through=True)
        if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
            raise ValueError(f"data must be a path, a frame or a dict of columns; got {type(data)}")
        data = (frame.collect() if isinstance(frame, nw.LazyFrame) else frame).to_dict()
    names, items = numbered_twins(tidy(str(name)) for name, _ in data.items()), list(data.items())
    for name, column in items:
        flat = hasattr(column, "__len__") and getattr(column, "ndim", 1) == 1
        if not flat or isinstance(column, str | bytes | dict | set):
            raise ValueError(f"column {name!r} must be a list of values, even for one row")
    lengths = {len(column) for _, column in items}
    if len(lengths) != 1 or 0 in lengths:
        raise ValueError(f"the columns must be lists of one length; got lengths {sorted(lengths)}")
    check_size(rows := lengths.pop(), len(items))
    if isinstance(data, dict):
        check_indexes(**{f"data[{name!r}]": column for name, column in items})
    columns = tuple(map(read_column, names, (_cells(column) for _, column in items)))
    return Table(columns, np.arange(1, rows + 1), layout=Layout(names=tuple(names)))


def _cells(column: Any) -> list[str]:
    series = nw.from_native(column, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return list(map(cell_text, column.to_pylist() if hasattr(column, "to_pylist") else column))
    # A float32 keeps its type, so that it prints as it would in a file.
    values = series.to_numpy() if series.dtype == nw.Float32 else series.to_list()
    return ["" if null else cell_text(v) for v, null in zip(values, series.is_null(), strict=True)]
