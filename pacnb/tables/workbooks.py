"""From the bytes of a workbook to the rows of text on its sheets."""

import io
import zipfile
from datetime import date
from itertools import product
from typing import Any

from python_calamine import CalamineError, CalamineSheet, SheetVisibleEnum, load_workbook

from pacnb.tables.cells import cell_text
from pacnb.tables.formats import Grid, check_bytes
from pacnb.tables.table import check_size, listing

#: How a workbook starts: xlsx, xlsb and ods are zip archives, and xls is a compound file.
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheet_grids(content: bytes, only: str | None) -> list[Grid]:
    """The visible sheets of a workbook, or one sheet. Formulas give their saved values."""
    try:
        if content.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_bytes(sum(part.file_size for part in parts))
        book = load_workbook(io.BytesIO(content))
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if only not in (None, *book.sheet_names):
            raise ValueError(f"there is no sheet {only!r}, only {listing(book.sheet_names)}")
        return [_sheet_grid(book.get_sheet_by_name(name)) for name in ([only] if only else shown)]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"the file is not a readable xlsx, xls or ods file: {error}") from None


def _sheet_grid(sheet: CalamineSheet) -> Grid:
    check_size(sheet.total_height, sheet.total_width + 1)
    rows = [list(map(_sheet_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        block = rows[top : bottom + 1]
        if sum(bool(cell) for row in block for cell in row) > 1:  # else it is a title or a remark
            for row, place in product(block, range(left, min(right + 1, len(block[0])))):
                row[place] = block[0][left]
    return Grid(enumerate(rows, 1), sheet=sheet.name)


def _sheet_text(cell: Any) -> str:
    """A workbook stores a whole number as a float, and a date as its midnight."""
    whole = isinstance(cell, float) and cell.is_integer()
    return cell_text(int(cell) if whole else cell) + " 00:00:00" * (type(cell) is date)
