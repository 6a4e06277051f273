"""Excel and OpenDocument workbooks. A sheet becomes CSV, with a line for each of its rows."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ...model.errors import InputError, advice
from ..choosing import find_columns, is_place, places_named
from ..options import Column, Options, listing
from .compression import CHUNK
from .opening import Input

OPENING_ROWS = 30
ROWS_AT_ONCE = 4096


def _cell(value: Any) -> Any:
    """As it is shown: every number is stored as a float, and with more digits than count."""
    if type(value) is float:
        return int(value) if value.is_integer() else f"{value:.15g}"
    if type(value) is str:
        return " ".join(value.splitlines())
    return getattr(value, "value", value)  # that of an error, such as #DIV/0!


def _csv(sheet: Any) -> Iterator[bytes]:
    """From the sheet's first row and column, so that numbers mean what they do on the screen."""
    margin, rows = [""] * sheet.start[1], sheet.iter_rows(preserve_errors=True)
    while block := list(islice(rows, ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text).writerows(chain(margin, map(_cell, row)) for row in block)
        yield text.getvalue().encode()


def _has_columns(sheet: Any, columns: Sequence[Column]) -> bool:
    names = [column for column in columns if not is_place(column)]
    rows = ([str(_cell(it)) for it in row] for row in islice(sheet.iter_rows(), OPENING_ROWS))
    return any(all(places_named(name, row) for name in names) for row in rows)


def _only_one(sheets: list[Any], columns: Sequence[Column], source: str) -> list[Any]:
    """Of those with cells, or else of those with the columns that were named."""
    if (
        len(sheets) < 2
        or len(sheets := [it for it in sheets if _has_columns(it, columns)] or sheets) < 2
    ):
        return sheets
    raise InputError(
        f"the workbook has the sheets {listing([sheet.name for sheet in sheets])}: choose one or"
        f" more, as with {advice(sheet=sheets[0].name)}",
        source,
    )


def sheets_of(input: Input, options: Options) -> Iterator[Input]:
    """Those that are chosen, by name or number; or else the only one that can be meant."""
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
        if options.sheet:
            try:
                places = find_columns(options.sheet, names, len(names), input.name)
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
        sheets = (sheet for sheet in loaded if sheet.start)
        for sheet in (
            sheets if options.sheet else _only_one(list(sheets), options.columns, input.name)
        ):
            yield Input.of_chunks(f"{input.name}, sheet {sheet.name!r}", _csv(sheet))
    except calamine.CalamineError as error:
        raise InputError(f"the workbook cannot be read ({error})", input.name) from None
