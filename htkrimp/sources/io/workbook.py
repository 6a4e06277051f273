"""Reads Excel and OpenDocument workbooks. A sheet becomes CSV, with a line for each of its rows."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from ...model.errors import InputError, advice
from ...util.extras import need
from ..base import Source, Text
from ..choosing import find_columns, is_place, mentioned_in, places_named
from ..detect.sample import LINES
from ..options import Column, Options, listing
from .compression import CHUNK
from .opening import Input
from .sheet_survey import LARGEST_WORKBOOK, Unsaved, survey

CELLS_AT_ONCE = 1 << 15


class Sheet(NamedTuple):
    name: str  # The name includes that of the workbook.
    cells: Any  # This is calamine's sheet.
    unsaved: Unsaved

    def _opening_rows(self) -> Iterator[list[str]]:
        rows = self.cells.to_python(nrows=LINES)
        return ([it if type(it) is str else "" for it in row] for row in rows)

    def has_columns(self, columns: Sequence[Column]) -> bool:
        names = [column for column in columns if not is_place(column)]
        return any(all(places_named(name, row) for name in names) for row in self._opening_rows())

    def _only_tested(self, options: Options) -> set[int]:
        """Returns the places of the columns that `where` mentions, and no other option."""
        for row in self._opening_rows() if options.where else ():
            if tested := mentioned_in(options.where, row):
                return set(tested).difference(*(places_named(it, row) for it in options.columns))
        return set()

    def as_csv(self, options: Options, source: Source) -> Iterator[bytes]:
        from python_calamine import CellError

        if not self.cells.start:
            return
        line_break = "\n" if options.item_separator == "\n" else " "
        tested = self._only_tested(options)

        def shown(place: int, value: Any) -> Any:
            kind = type(value)
            if kind is float:  # Every number is stored so, with more digits than count.
                return int(value) if value.is_integer() else f"{value:.15g}"
            if kind is str:
                return line_break.join(value.splitlines())
            if kind is not CellError:
                return value
            if place in tested and value.value != "#N/A":
                return value.value  # If it were empty, `where` would drop the row without a word.
            source.count(1, "error cell", "read as empty")
            return ""

        # Rows start at column A, so that columns have the numbers that they have on the screen.
        margin, places = [""] * self.cells.start[1], range(self.cells.width)
        rows = self.cells.iter_rows(preserve_errors=True)
        while block := list(islice(rows, CELLS_AT_ONCE // len(places) + 1)):
            text = io.StringIO()
            csv.writer(text).writerows(chain(margin, map(shown, places, row)) for row in block)
            yield text.getvalue().encode()

    def check_formulas(self, text: Text | None) -> None:
        """Raises if a formula with no saved value stands among the cells that `text` reads."""
        roles, first = (text.dialect.roles, text.first_line or 1) if text else (b"", 1)
        for row, column in self.unsaved:
            if row >= first and (column > len(roles) or roles[column - 1]):
                cause = f"column {column} holds a formula with no saved value"
                remedy = "open the workbook in a spreadsheet program and save it"
                raise InputError(f"{cause}: {remedy}", self.name, row)


def sheets_of(input: Input, options: Options) -> Iterator[Sheet]:
    """Yields the sheets that are chosen, by name or number; or else the only one that has cells,
    or the only one with the columns that were named."""
    calamine = need("python_calamine", "reading a workbook")

    def load(place: int) -> Sheet:
        unsaved = check_sheet(place)
        cells = book.get_sheet_by_index(place, load_merged_cells=False)
        return Sheet(f"{input.name}, sheet {names[place]!r}", cells, unsaved)

    try:
        # A file that is longer than the limit is cut there, and is then refused as damaged.
        content = b"".join(islice(iter(lambda: input.read(CHUNK), b""), LARGEST_WORKBOOK // CHUNK))
        check_sheet = survey(content, input.name)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        if options.sheet:
            places = find_columns(options.sheet, names, len(names), input.name, "sheet")
            yield from map(load, places)
            return
        visible = [
            load(place)
            for place, sheet in enumerate(book.sheets_metadata)
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        filled = [sheet for sheet in visible if sheet.cells.start or sheet.unsaved]
        if len(filled) > 1:
            filled = [sheet for sheet in filled if sheet.has_columns(options.columns)] or filled
        if len(filled) > 1:
            titles = [sheet.cells.name for sheet in filled]
            remedy = f"choose one or more, as with {advice(sheet=titles[0])}"
            raise InputError(f"the workbook has the sheets {listing(titles)}: {remedy}", input.name)
        yield from filled
    except (calamine.CalamineError, BadZipFile, ParseError) as error:
        raise InputError(f"the workbook cannot be read ({error})", input.name) from None
