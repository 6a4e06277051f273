"""Declares and checks the keywords of `read`, and spells their values for messages."""

import codecs
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple

from ..core.ordering import REFUSED, RETIMED, SKIPPED
from ..core.scanner import Dialect
from ..model.errors import OptionError, advice, option
from ..model.keywords import Keywords, Option, count_option, switch
from ..model.names import NameKeywords
from ..model.parameters import Amount, AmountLike, parse_choice
from ..model.settings import REORDER
from .known_logs import KNOWN_LOGS

FORMATS = ("basket", "spmf", "pami", "long", "onehot", "attributes", "jsonl")
TIME_FORMATS = (
    *("dmy", "mdy", "ymd"),
    *("seconds", "milliseconds", "microseconds", "nanoseconds", "excel", "number"),
)
COLUMN_OPTIONS = ("transaction", "item", "name", "time", "skip_columns", "by")
WHITESPACE = " "
MASKED = "htkrimp.mask"  # A miner or a monitor has this note once it has read with `mask`.
SEPARATOR_NAMES = {
    "whitespace": WHITESPACE,
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "pipe": "|",
}
_SEPARATOR_SPELLINGS = {**SEPARATOR_NAMES, "space": WHITESPACE, "\\t": "\t"}

Column = str | int
"""A column is a name, or a place counted from 1."""
ColumnChoice = Column | Iterable[Column] | None


def _parse_text(text: Any, name: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{option(name)} must be text, not {text!r}")
    return text


def _parse_conditions(conditions: Any, name: str) -> str | None:
    """Joins several into one that holds where all do."""
    given = conditions if isinstance(conditions, list | tuple) else [conditions]
    texts = [_parse_text(text, name) for text in given if text not in (None, "")]
    if len(texts) > 1:
        # A comment runs to the end of its line.
        return " AND ".join(f"({text}\n)" if "--" in text else f"({text})" for text in texts)
    return texts[0] if texts else None


def _parse_time_format(format: Any, name: str) -> str:
    if "%" not in _parse_text(format, name) and format not in TIME_FORMATS:
        known = f"{', '.join(TIME_FORMATS)} or a pattern such as '%d/%m/%Y %H:%M'"
        raise OptionError(name, f"must be one of {known}, not {format!r}")
    return str(format)


def _parse_truth(value: Any, name: str) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{option(name)} must be True or False, not {value!r}")
    return value


def _parse_columns(columns: Any, name: str) -> tuple[Column, ...]:
    several = isinstance(columns, Iterable) and not isinstance(columns, str | bytes)
    found = tuple(columns) if several else (columns,)
    if not all(isinstance(column, str) or type(column) is int for column in found):
        raise TypeError(f"{option(name)} must be a name or number, or a list of them")
    return found


def _parse_separator(text: Any, name: str) -> str:
    if name == "item_separator" and text in ("", "none"):
        return ""
    if name == "item_separator" and text in ("newline", "\n"):
        return "\n"
    if isinstance(text, str):
        found = _SEPARATOR_SPELLINGS.get(text.lower(), text.strip(" ") or text)
        fits = found and (name == "delimiter" or len(found.encode()) == 1)
        if fits and {*found}.isdisjoint('"\r\n\0'):
            return found
    names = ", ".join(SEPARATOR_NAMES)
    kind = "text without quotes or line ends" if name == "delimiter" else "one ASCII character"
    raise OptionError(name, f"must be {kind} or one of {names}, not {text!r}")


def _parse_encoding(encoding: Any, name: str) -> str | None:
    """Returns None for UTF-8, which needs no decoding."""
    try:
        "".encode(_parse_text(encoding, name))
    except LookupError:
        raise OptionError(name, f"{encoding!r} is not one that Python knows") from None
    return None if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig") else encoding


def _parse_pattern(pattern: Any, name: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(KNOWN_LOGS.get(pattern, pattern))
    except re.error as error:
        raise OptionError(name, f"is not a regular expression: {error}") from None
    if not (isinstance(compiled.pattern, str) and compiled.groupindex):
        raise OptionError(name, r"must be syslog, access, or text with named groups: (?P<item>\w+)")
    return compiled


def _columns(help: str, metavar: str = "COLUMN", repeated: bool = True) -> Option:
    return Option(_parse_columns, help, metavar, repeated=repeated, verbatim=True)


_parse_format = partial(parse_choice, choices=FORMATS)


class ReadKeywords(NameKeywords, total=False):
    """Each of these keywords has a field in Options."""

    format: Annotated[
        str | None,
        Option(_parse_format, f"{', '.join(FORMATS)}; default: by the opening rows", "FORMAT"),
    ]
    transaction: Annotated[ColumnChoice, _columns("the column that identifies a transaction")]
    item: Annotated[ColumnChoice, _columns("the column that holds the items")]
    name: Annotated[
        Column | None, _columns("the column with the names to show for the items", repeated=False)
    ]
    time: Annotated[ColumnChoice, _columns("the column that holds the time")]
    by: Annotated[
        Column | None, _columns("the column whose values are each a stream", repeated=False)
    ]
    pattern: Annotated[
        str | re.Pattern[str] | None,
        Option(_parse_pattern, "syslog, access, or a regex; its named groups are columns", "REGEX"),
    ]
    year: Annotated[
        int | None,
        count_option(
            "the first row's year, if dates have none; default: the latest that is past", most=9998
        ),
    ]
    time_format: Annotated[
        str | None,
        Option(
            _parse_time_format, f"{', '.join(TIME_FORMATS)}, or a pattern like %d/%m/%Y", "FORMAT"
        ),
    ]
    where: Annotated[
        str | Sequence[str] | None,
        Option(
            _parse_conditions, "keep only rows that meet this: 'Quantity > 0'", "SQL", repeated=True
        ),
    ]
    fill_ids: Annotated[bool, switch("give a row without an id the id above it")]
    daily_ids: Annotated[bool | None, Option(_parse_truth, "whether ids start again each day")]
    sheet: Annotated[ColumnChoice, _columns("a workbook's sheet, by name or number", "SHEET")]
    delimiter: Annotated[
        str | None,
        Option(
            _parse_separator,
            "what parts cells, or whitespace, comma, semicolon, tab or pipe",
            "TEXT",
        ),
    ]
    item_separator: Annotated[
        str | None,
        Option(
            _parse_separator,
            "what parts a list inside one cell; or whitespace, newline or none",
            "CHAR",
            verbatim=True,
        ),
    ]
    header: Annotated[bool | None, Option(_parse_truth, "whether the first row names the columns")]
    skip_rows: Annotated[
        int | None, count_option("lines to pass over at the top of each file", least=0)
    ]
    skip_columns: Annotated[ColumnChoice, _columns("a column that holds no items")]
    encoding: Annotated[
        str | None,
        Option(_parse_encoding, "of text that is not UTF-8, such as cp1252 or utf-16", "NAME"),
    ]
    quotes: Annotated[
        bool | None, Option(_parse_truth, "whether a quote opens a quoted cell, or is text")
    ]
    fold: Annotated[bool, switch("put labels in lower case with single spaces, to merge twins")]
    mask: Annotated[bool, switch("in an item, replace each word that has a digit by *")]
    keep_blank: Annotated[bool, switch("count a blank line as an empty transaction")]
    sorted: Annotated[bool, switch("the rows are events in time order: read them as they come")]
    reorder: Annotated[AmountLike | None, REORDER]
    allow_late: Annotated[bool, switch("give a time that steps back the newest time")]
    skip_bad_rows: Annotated[bool, switch("skip and count rows that cannot be read")]


READING = Keywords(ReadKeywords)


class Options(NamedTuple):
    """Options are the keywords of `read`, once they have been checked."""

    format: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    skip_columns: tuple[Column, ...] = ()
    item_separator: str | None = None  # It is "" if the user has said that there is none.
    transaction: tuple[Column, ...] = ()
    item: tuple[Column, ...] = ()
    time: tuple[Column, ...] = ()
    time_format: str | None = None
    where: str | None = None
    encoding: str | None = None
    keep_blank: bool = False
    allow_late: bool = False
    skip_bad_rows: bool = False
    name: tuple[Column, ...] = ()
    fill_ids: bool = False
    sheet: tuple[Column, ...] = ()
    daily_ids: bool | None = None
    quotes: bool | None = None
    fold: bool = False
    mask: bool = False
    by: tuple[Column, ...] = ()
    pattern: re.Pattern[str] | None = None
    year: int | None = None
    sorted: bool = False
    reorder: Amount | None = None
    names: Mapping[Hashable, str] = {}

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(column for role in COLUMN_OPTIONS for column in getattr(self, role))

    @property
    def in_order(self) -> bool:
        """Tells whether a table's rows are said to come in time order, or nearly."""
        return bool(self.sorted or self.reorder or self.pattern)

    @property
    def opening_lines(self) -> int:
        """Returns how many lines of a pipe it takes to tell how it is read."""
        headless = self.pattern or self.header is False or self.format == "jsonl"
        headed = self.header or self.columns or self.format in ("long", "onehot", "attributes")
        return (self.skip_rows or 0) + (2 if headed and not headless else 1)

    def dialect(self, splitting: Dialect, roles: bytes = b"") -> Dialect:
        """Adds what holds however lines are cut into cells."""
        return splitting._replace(
            keep_blank=self.keep_blank,
            item_separator=self.item_separator or "",
            skip_bad_rows=self.skip_bad_rows,
            roles=roles,
        )

    @property
    def late(self) -> int:
        """Returns what a hold is to do with a row that is too late."""
        return RETIMED if self.allow_late else SKIPPED if self.skip_bad_rows else REFUSED

    def refuse(self, names: Iterable[str], other: str) -> None:
        for name in names:
            if getattr(self, name):
                raise OptionError(name, f"does not go with {other}")

    def checked(self) -> "Options":
        """Raises if some of the options do not go together."""
        for name, needed in _NEEDS:
            if getattr(self, name) and not getattr(self, needed):
                raise OptionError(name, f"needs {option(needed)}")
        several = self.item[1:] or self.item_separator or self.format in ("onehot", "attributes")
        if self.name and (self.name[1:] or several):
            raise OptionError(
                "name", f"is one column, beside one item a row: see {option('names')}"
            )
        if self.mask:
            self.refuse(["name"], option("mask"))
        if self.by[1:]:
            raise OptionError("by", "is one column")
        if self.pattern:
            self.refuse(("format", "delimiter", "header"), option("pattern"))
        timed = self.time or self.pattern or self.format in ("pami", "spmf")
        if self.time_format and not (timed or self.where):
            raise OptionError(
                "time_format", f"needs {option('time')}, the column that it describes"
            )
        if self.format == "jsonl":
            self._check_no_newline()
        if self.format in _UNUSED:
            self.refuse(_UNUSED[self.format], advice(format=self.format))
        return self

    def _check_no_newline(self) -> None:
        if self.item_separator == "\n":
            raise OptionError("item_separator", "newline is for CSV and workbooks: give lists")

    def check_typed(self) -> None:
        """Raises if an option for text was given for Parquet or a data frame."""
        self._check_no_newline()
        for_text = "is for text, not for Parquet or a data frame"
        for name in ("delimiter", "header", "skip_rows", "encoding", "quotes", "pattern"):
            if getattr(self, name) is not None:
                raise OptionError(name, for_text)
        if self.format in ("spmf", "pami", "jsonl"):
            raise OptionError("format", f"{self.format!r} {for_text}")


_NEEDS = (
    ("name", "item"),
    ("fill_ids", "transaction"),
    ("daily_ids", "transaction"),
    ("daily_ids", "time"),
)
_TABLE_OPTIONS = ("transaction", "item", "time", "where", "by")
_UNUSED = {
    "spmf": (*_TABLE_OPTIONS, "header", "skip_columns", "item_separator", "delimiter"),
    "pami": _TABLE_OPTIONS,
    "onehot": ("item_separator",),
    "attributes": ("item_separator",),
    "jsonl": ("header", "skip_columns", "delimiter"),
}


def separator_name(separator: str) -> str:
    return next((name for name, it in SEPARATOR_NAMES.items() if it == separator), separator)


def listing(names: Sequence[object], most: int = 30) -> str:
    shown = ", ".join(repr(str(name)[:60]) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
