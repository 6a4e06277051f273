"""Looks through the XML of a workbook before it is loaded.

calamine allocates every cell of a sheet's rectangle, empty or not, and reads a formula that has no
saved value as an empty cell. Neither can be found out from it in time.
"""

import io
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

from ...core.scanner import LONGEST_LABEL
from ...model.errors import InputError
from .archive import chunks_of

LARGEST_WORKBOOK = 2 << 30  # bytes, unpacked
MOST_CELLS = 50_000_000  # in the rectangle from A1 to a sheet's last row and column
FEW_CELLS = 2_000_000  # A rectangle of more cells has to be filled to some degree.
MOST_CELLS_PER_VALUE = 100

_XLSX_PLACE = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"')
_XLSX_FORMULA = rb"<(?:\w+:)?f\b[^>]*+(?:(?<=/)>|>[^<]*+<[^>]*+>)\s*+"
_ODS_TAG = rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s/>])([^>]*)>"


def check_size(size: int, source: str) -> None:
    if size > LARGEST_WORKBOOK:
        limit = LARGEST_WORKBOOK >> 30
        raise InputError(f"the workbook unpacks to more than the limit of {limit} GiB", source)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _last_value(row: bytes) -> re.Match[bytes] | None:
    """The column and row of the last cell that holds a value, in the XML of an .xlsx row."""
    end = max(row.rfind(b"v>"), row.rfind(b"is>"), 0)
    return _XLSX_PLACE.match(row, row.rfind(b' r="', 0, end))


class Survey:
    """What one sheet holds. Its rows and columns count from 1."""

    def __init__(self) -> None:
        self.rows = self.columns = self.values = 0
        self.unsaved: dict[int, list[int]] = {}
        """By column, the rows of the formulas that have no saved value."""

    def add(self, values: int, row: int, column: int, source: str) -> None:
        """Counts values that reach that far, and raises if the sheet is now far too large."""
        self.values += values
        self.rows, self.columns = max(self.rows, row), max(self.columns, column)
        self._check(MOST_CELLS, source)

    def check_filled(self, source: str) -> None:
        self._check(max(FEW_CELLS, MOST_CELLS_PER_VALUE * self.values), source)

    def _check(self, limit: int, source: str) -> None:
        if self.rows * self.columns > limit:
            raise InputError(
                f"the sheet reaches row {self.rows:,} and column {self.columns:,}, which is more"
                f" than its limit of {limit:,} cells: clear any stray cell, or save it as CSV",
                source,
            )


def sheet_source(source: str, sheet: str) -> str:
    return f"{source}, sheet {sheet!r}"


class Surveyor:
    """Checks what calamine loads on opening a workbook, and then each sheet that is asked for."""

    def __init__(self, content: bytes, source: str) -> None:
        self._source = source
        self._surveys: dict[str, Survey] = {}
        self._members: dict[str, str] = {}  # by sheet
        self._never_calculated = False
        if not content.startswith(b"PK"):  # an .xls file, whose sheets are small
            return
        self._archive = ZipFile(io.BytesIO(content))
        check_size(sum(entry.file_size for entry in self._archive.infolist()), source)
        self._names = {name.lower(): name for name in self._archive.namelist()}
        if "content.xml" in self._names:
            self._survey_ods()
        elif "xl/workbook.xml" in self._names:
            self._find_xlsx_sheets()

    def survey(self, sheet: str) -> Survey:
        if sheet in self._members:
            return self._survey_xlsx(sheet)
        return self._surveys.get(sheet, Survey())

    def _pieces(self, member: str) -> Iterator[bytes]:
        """Its XML, cut after a row where there is one, and never inside a tag or a text."""
        rest, name = b"", self._names.get(member.lower())
        for chunk in chunks_of(self._archive, name, self._source) if name else ():
            rest += chunk
            before, row_end, _ = rest.rpartition(b"row>")
            cut = len(before + row_end) or max(rest.rfind(b"<"), 0)
            piece, rest = rest[:cut], rest[cut:]
            if len(rest) > LONGEST_LABEL:
                cause = f"a cell is longer than the limit of {LONGEST_LABEL:,} bytes"
                raise InputError(cause, self._source)
            yield piece
        yield rest

    def _find_xlsx_sheets(self) -> None:
        for _ in self._pieces("xl/sharedStrings.xml"):
            pass  # Reading it checks the length of each string.
        book = b"".join(self._pieces("xl/workbook.xml"))
        self._never_calculated = b'fullCalcOnLoad="1"' in book
        links = ElementTree.fromstring(b"".join(self._pieces("xl/_rels/workbook.xml.rels")))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            target = targets.get(link, "").removeprefix("/").removeprefix("xl/")
            self._members[sheet.get("name", "")] = f"xl/{target}"

    def _survey_xlsx(self, sheet: str) -> Survey:
        survey, source = Survey(), sheet_source(self._source, sheet)
        # A result that is text may be empty. XlsxWriter saves 0 for what it has not calculated.
        saved = rb"(?!0<)[^<]" if self._never_calculated else rb"[^<]"
        unsaved = rb'(?![^>]*"str")[^>]*>\s*%b(?!<(?:\w+:)?(?:v>%b|is>))' % (_XLSX_FORMULA, saved)
        for piece in self._pieces(self._members[sheet]):
            if cells := list(filter(None, map(_last_value, piece.split(b"row>")))):
                values = (piece.count(b"v>") + piece.count(b"is>")) // 2
                last_column = max(map(_column_number, {cell[1] for cell in cells}))
                survey.add(values, max(int(cell[2]) for cell in cells), last_column, source)
            if b"f>" in piece or b"f " in piece:
                for column, row in re.findall(_XLSX_PLACE.pattern + unsaved, piece):
                    survey.unsaved.setdefault(_column_number(column), []).append(int(row))
        survey.check_filled(source)
        return survey

    def _survey_ods(self) -> None:
        from html import unescape

        survey, source = Survey(), self._source
        row = column = row_repeats = 0
        for piece in self._pieces("content.xml"):
            for tag, attributes in re.findall(_ODS_TAG, piece):
                found = re.search(rb'-repeated="(\d{1,12})"', attributes)
                repeats = int(found[1]) if found else 1
                if tag == b"table":
                    name = re.search(rb'table:name="([^"]*)"', attributes)
                    sheet = unescape(name[1].decode(errors="replace")) if name else ""
                    survey = self._surveys[sheet] = Survey()
                    row, source = 0, sheet_source(self._source, sheet)
                elif tag == b"table-row":
                    row, column, row_repeats = row + repeats, 0, repeats
                else:
                    column += repeats
                    if b"office:value" in attributes:
                        survey.add(repeats * row_repeats, row, column, source)
                    elif b"table:formula=" in attributes:
                        survey.unsaved.setdefault(column, []).append(row)
        for sheet, survey in self._surveys.items():
            survey.check_filled(sheet_source(self._source, sheet))
