"""Looks through the XML of a workbook before it is loaded.

calamine allocates every cell of a sheet's rectangle, empty or not, and reads a formula that has no
saved value as an empty cell. Neither can be found out from it in time.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from xml.etree import ElementTree
from zipfile import ZipFile

from ...core.scanner import LONGEST_LABEL
from ...model.errors import InputError
from .archive import chunks_of

LARGEST_WORKBOOK = 2 << 30  # A workbook may unpack to this many bytes.
MOST_CELLS = 50_000_000  # This limits the rectangle from A1 to a sheet's last row and column.
FEW_CELLS = 2_000_000  # A rectangle of more cells has to be filled to some degree.
MOST_CELLS_PER_VALUE = 100

Values = tuple[int, int, int, int]
"""These are a sheet's place, a number of values, and the row and column, from 1, that they reach.

No values at all stand for a formula that has no saved value.
"""
Unsaved = list[tuple[int, int]]  # It lists the row and column of each such formula.

_XLSX_PLACE = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"')
# The formula is not followed by a value. A result that is text is saved even if it is empty.
_XLSX_UNSAVED = rb'(?![^>]*"str")[^>]*>\s*<(?:\w+:)?f\b[^>]*+(?:(?<=/)>|>[^<]*+<[^>]*+>)\s*+'
_XLSX_UNSAVED += rb"(?!<(?:\w+:)?(?:v>%b[^<]|is>))"
_ODS_TAG = rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s/>])([^>]*)>"


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))


def _xlsx_values(pieces: Iterator[bytes], sheet: int, calculated: bool) -> Iterator[Values]:
    # XlsxWriter saves 0 for what it has not calculated.
    unsaved = _XLSX_PLACE.pattern + _XLSX_UNSAVED % (b"" if calculated else b"(?!0<)")
    for piece in pieces:
        for row in piece.split(b"row>"):
            end = max(row.rfind(b"v>"), row.rfind(b"is>"))
            if end > 0 and (last := _XLSX_PLACE.match(row, row.rfind(b' r="', 0, end))):
                values = (row.count(b"v>") + row.count(b"is>") + 1) // 2
                yield sheet, values, int(last[2]), _column(last[1])
        for letters, number in re.findall(unsaved, piece) if re.search(b"f[ >]", piece) else ():
            yield sheet, 0, int(number), _column(letters)


def _ods_values(pieces: Iterator[bytes]) -> Iterator[Values]:
    sheet, row, column, row_repeats = -1, 0, 0, 1
    for piece in pieces:
        for tag, attributes in re.findall(_ODS_TAG, piece):
            found = re.search(rb'-repeated="(\d{1,12})"', attributes)
            repeats = int(found[1]) if found else 1
            if tag == b"table":
                sheet, row = sheet + 1, 0
            elif tag == b"table-row":
                row, column, row_repeats = row + repeats, 0, repeats
            else:
                column += repeats
                if b"office:value" in attributes:
                    yield sheet, repeats * row_repeats, row, column
                elif b"table:formula=" in attributes:
                    yield sheet, 0, row, column


def _measured(found: Iterable[Values], sheet: int, source: str) -> Unsaved:
    """Returns the unsaved formulas of one sheet. Raises if the sheet is too large."""
    unsaved, filled, rows, columns = [], 0, 0, 0
    for _, values, row, column in found:
        filled, rows, columns = filled + values, max(rows, row), max(columns, column)
        if not values:
            unsaved.append((row, column))
    limit = min(max(FEW_CELLS, MOST_CELLS_PER_VALUE * filled), MOST_CELLS)
    if rows * columns > limit:
        raise InputError(
            f"sheet {sheet + 1} reaches row {rows:,} and column {columns:,}, which is more than"
            f" its limit of {limit:,} cells: clear any stray cell, or save it as CSV",
            source,
        )
    return unsaved


def _pieces(archive: ZipFile, member: str, source: str) -> Iterator[bytes]:
    """Yields a member's XML, cut after a row if there is one, and never inside a tag or a text."""
    rest = b""
    for name in (name for name in archive.namelist() if name.lower() == member.lower()):
        for chunk in chunks_of(archive, name, source):
            rest += chunk
            cut = rest.rfind(b"row>") + 4 if b"row>" in rest else max(rest.rfind(b"<"), 0)
            yield rest[:cut]
            if len(rest := rest[cut:]) > LONGEST_LABEL:
                cause = f"a cell is longer than the limit of {LONGEST_LABEL:,} bytes"
                raise InputError(cause, source)
    yield rest


def survey(content: bytes, source: str) -> Callable[[int], Unsaved]:
    """Checks what calamine loads at once. Returns a function that checks the sheet at a place."""
    if not content.startswith(b"PK"):  # It is an .xls file, whose sheets are small.
        return lambda _: []
    archive = ZipFile(io.BytesIO(content))
    if sum(entry.file_size for entry in archive.infolist()) > LARGEST_WORKBOOK:
        cause = f"the workbook unpacks to more than the limit of {LARGEST_WORKBOOK >> 30} GiB"
        raise InputError(cause, source)
    if not (book := b"".join(_pieces(archive, "xl/workbook.xml", source))):
        sheets = groupby(_ods_values(_pieces(archive, "content.xml", source)), itemgetter(0))
        unsaved = {place: _measured(found, place, source) for place, found in sheets}
        return lambda place: unsaved.get(place, [])
    for _ in _pieces(archive, "xl/sharedStrings.xml", source):
        pass  # Reading it checks the length of each string.
    links = ElementTree.fromstring(b"".join(_pieces(archive, "xl/_rels/workbook.xml.rels", source)))
    targets = {link.get("Id"): link.get("Target", "") for link in links}

    def check(place: int) -> Unsaved:
        sheet = ElementTree.fromstring(book).findall(".//{*}sheet")[place]
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        member = "xl/" + targets.get(link, "").removeprefix("/").removeprefix("xl/")
        calculated = b'fullCalcOnLoad="1"' not in book
        found = _xlsx_values(_pieces(archive, member, source), place, calculated)
        return _measured(found, place, source)

    return check
