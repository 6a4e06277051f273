"""The keywords of `read`, checked, and how messages name them."""

import codecs
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

FORMATS = ("basket", "spmf", "pami", "long", "onehot", "jsonl")
TIME_FORMATS = ("dmy", "mdy", "ymd", "seconds", "milliseconds", "excel", "number")
WHITESPACE = " "
SEPARATOR_NAMES = {
    "whitespace": WHITESPACE,
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "pipe": "|",
}
_SEPARATOR_SPELLINGS = {**SEPARATOR_NAMES, "space": WHITESPACE, "\\t": "\t"}

Column = str | int
"""A name, or a place counted from 1."""
ColumnChoice = Column | Iterable[Column] | None


class Options(NamedTuple):
    format: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    skip_columns: tuple[Column, ...] = ()
    item_separator: str | None = None  # "" where the user has said that there is none
    transaction: tuple[Column, ...] = ()
    item: tuple[Column, ...] = ()
    time: tuple[Column, ...] = ()
    time_format: str | None = None
    where: str | None = None
    encoding: str | None = None
    keep_blank: bool = False
    allow_late: bool = False
    skip_bad_rows: bool = False

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.transaction + self.item + self.time + self.skip_columns

    def checked(self) -> "Options":
        if self.format is not None and self.format not in FORMATS:
            raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {self.format!r}")
        if self.header is not None and not isinstance(self.header, bool):
            raise TypeError(f"header must be True or False, not {self.header!r}: see skip_rows")
        if self.skip_rows is not None and (type(self.skip_rows) is not int or self.skip_rows < 0):
            raise ValueError(f"skip_rows must be a number of lines, not {self.skip_rows!r}")
        for name in ("time_format", "where", "encoding"):
            if not isinstance(getattr(self, name), str | None):
                raise TypeError(f"{name} must be text, not {getattr(self, name)!r}")
        if self.time_format and not self.time:
            raise ValueError("time_format needs time=, the column that it describes")
        if (
            self.time_format
            and "%" not in self.time_format
            and self.time_format not in TIME_FORMATS
        ):
            raise ValueError(
                f"time_format must be one of {', '.join(TIME_FORMATS)} or a pattern such as"
                f" '%d/%m/%Y %H:%M', not {self.time_format!r}"
            )
        for name in _UNUSED.get(self.format, ()):
            if getattr(self, name):
                raise ValueError(f"{name}= does not go with format={self.format!r}")
        return self

    def check_typed(self) -> None:
        """For Parquet and data frames."""
        for name in ("delimiter", "header", "skip_rows", "encoding"):
            if getattr(self, name) is not None:
                raise ValueError(f"{name}= is for text, not for Parquet or a data frame")
        if self.format in ("spmf", "pami", "jsonl"):
            raise ValueError(f"format={self.format!r} is for text, not for Parquet or a data frame")


_TABLE_OPTIONS = ("transaction", "item", "time", "where")
_UNUSED: dict[str | None, tuple[str, ...]] = {
    "spmf": (*_TABLE_OPTIONS, "header", "skip_columns", "item_separator", "delimiter"),
    "pami": _TABLE_OPTIONS,
    "onehot": ("item_separator",),
    "jsonl": ("header", "skip_columns", "delimiter", "where"),
}


def parse_columns(columns: Any, name: str) -> tuple[Column, ...]:
    if columns is None:
        return ()
    several = isinstance(columns, Iterable) and not isinstance(columns, str | bytes)
    found = tuple(columns) if several else (columns,)
    if not all(isinstance(column, str) or type(column) is int for column in found):
        raise TypeError(f"{name} must be a column's name or number, or a list of them")
    return found


def parse_separator(text: Any, name: str) -> str | None:
    if text is None:
        return None
    if name == "item_separator" and text in ("", "none"):
        return ""
    if isinstance(text, str):
        found = _SEPARATOR_SPELLINGS.get(text.lower(), text.strip(" ") or text)
        if len(found) == 1 and found.isascii() and found not in '"\r\n\0':
            return found
    raise ValueError(
        f"{name} must be one ASCII character or one of {', '.join(SEPARATOR_NAMES)}, not {text!r}"
    )


def parse_encoding(encoding: str | None) -> str | None:
    """None for UTF-8, which needs no work."""
    if encoding is None:
        return None
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(f"encoding {encoding!r} is not one that Python knows") from None
    return None if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig") else encoding


def separator_name(separator: str) -> str:
    return next((name for name, it in SEPARATOR_NAMES.items() if it == separator), separator)


def listing(names: Sequence[object], most: int = 30) -> str:
    shown = ", ".join(repr(str(name)[:60]) for name in names[:most])
    return shown + f" and {len(names) - most:,} more" * (len(names) > most)


def as_typed(columns: Sequence[Column]) -> Column | list[Column]:
    """For advice: one column needs no list."""
    return columns[0] if len(columns) == 1 else list(columns)
