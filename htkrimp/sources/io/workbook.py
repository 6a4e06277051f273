"""Excel and OpenDocument workbooks. A sheet becomes CSV, with a line for each of its rows."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ...model.errors import InputError, advice
from ..columns import find_columns
from ..options import Column, listing
from .compression import CHUNK
from .opening import Input

ROWS_AT_ONCE = 4096


def _cell(value: Any) -> Any:
    """As it is shown: every number is stored as a float, and with more digits than count."""
    if type(value) is float:
        return int(value) if value.is_integer() else f"{value:.15g}"
    return " ".join(value.splitlines()) if type(value) is str else value


def _csv(sheet: Any) -> Iterator[bytes]:
    """From the sheet's first row and column, so that numbers mean what they do on the screen."""
    margin, rows = [""] * sheet.start[1], sheet.iter_rows()
    while block := list(islice(rows, ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text).writerows(chain(margin, map(_cell, row)) for row in block)
        yield text.getvalue().encode()


def sheets_of(input: Input, chosen: Sequence[Column]) -> Iterator[Input]:
    """Those that are chosen, by name or by number from 1; or else the only one with cells."""
    try:
        import python_calamine as calamine
    except ModuleNotFoundError:
        raise ImportError(
            "reading a workbook needs python-calamine: run pip install python-calamine,"
            ' or pip install ".[excel]" in the source folder of htkrimp'
        ) from None
    try:
        content = io.BytesIO(b"".join(iter(lambda: input.read(CHUNK), b"")))
        book = calamine.CalamineWorkbook.from_filelike(content)
        names = book.sheet_names
        if chosen:
            try:
                places = find_columns(chosen, names, len(names), input.name)
            except InputError as error:
                raise InputError(error.cause.replace("column", "sheet"), input.name) from None
        else:
            places = [
                place
                for place, sheet in enumerate(book.sheets_metadata)
                if sheet.visible == calamine.SheetVisibleEnum.Visible
                and sheet.typ == calamine.SheetTypeEnum.WorkSheet
            ]
        loaded = (book.get_sheet_by_index(place, load_merged_cells=False) for place in places)
        sheets: Iterable[Any] = (sheet for sheet in loaded if sheet.start)
        if not chosen and len(sheets := list(islice(sheets, 2))) > 1:
            raise InputError(
                f"the workbook has the sheets {listing(names)}: choose one or more, as with"
                f" {advice(sheet=sheets[0].name)}",
                input.name,
            )
        for sheet in sheets:
            yield Input.of_chunks(f"{input.name}, sheet {sheet.name!r}", _csv(sheet))
    except calamine.CalamineError as error:
        raise InputError(f"the workbook cannot be read ({error})", input.name) from None
