"""The flags that say what to read and how: one for each keyword of `read`."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from ..sources import Source, read
from ..sources.options import FORMATS, Options


def add_source_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "reading", "A COLUMN is a name, or a number from 1. Repeat a flag for several."
    ).add_argument

    def add_columns(flag: str, help: str) -> None:
        add(flag, action="append", metavar="COLUMN", help=help)

    add("--format", choices=FORMATS, help="by default, worked out from the opening rows")
    add_columns("--transaction", "the column that identifies a transaction")
    add_columns("--item", "the column that holds the items")
    add_columns("--time", "the column that holds the time")
    add(
        "--time-format",
        metavar="FORMAT",
        help="dmy, mdy, ymd, seconds, milliseconds, excel, number, or a pattern like %%d/%%m/%%Y",
    )
    add("--where", metavar="SQL", help="keep only a table's rows that meet this: 'Quantity > 0'")
    add("--delimiter", metavar="CHAR", help="or whitespace, comma, semicolon, tab or pipe")
    add("--item-separator", metavar="CHAR", help="what parts a list inside one cell, or none")
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--skip-rows", type=int, metavar="N", help="lines to pass over at the top of each file")
    add_columns("--skip-columns", "a column that holds no items")
    add("--encoding", metavar="NAME", help="of text that is not UTF-8, such as cp1252 or utf-16")
    add("--keep-blank", action="store_true", help="count a blank line as an empty transaction")
    add("--allow-late", action="store_true", help="give a time that steps back the newest time")
    add("--skip-bad-rows", action="store_true", help="skip and count rows that cannot be read")


def source_from(arguments: Namespace) -> Source:
    """What `arguments.files` names."""
    return read(arguments.files, **{name: getattr(arguments, name) for name in Options._fields})
