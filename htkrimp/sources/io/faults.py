"""Words the errors for text that cannot be read."""

from ...core.scanner import LONGEST_LABEL, Dialect, Fault, Report
from ...model.errors import advice, option
from ..options import WHITESPACE, separator_name


def skipping() -> str:
    return f"{advice(skip_bad_rows=True)} skips such rows"


def undecodable() -> str:
    return f"there are bytes that do not decode as text: give the file's {option('encoding')}"


def describe(report: Report, dialect: Dialect) -> str:
    match report.fault:
        case Fault.NOT_UTF8:
            return undecodable()
        case Fault.ZERO_BYTE:
            return f"the row holds a zero byte: {skipping()}"
        case Fault.OTHER_DELIMITER:
            new, old = map(separator_name, (report.value, dialect.delimiter or WHITESPACE))
            return (
                f"{report.value!r} seems to part the items here, but not in the opening rows: give"
                f" {advice(delimiter=new)} if it does, or else {advice(delimiter=old)}"
            )
        case Fault.OPEN_QUOTE if report.value:
            return (
                f"splitting a list leaves {report.value!r} with an open bracket: take the brackets"
                f" out, or give another {option('item_separator')}"
            )
        case Fault.OPEN_QUOTE if report.column:
            return (
                f"a quote opens here, and takes {report.column:,} lines for one cell: give"
                f" {advice(quotes=False)} if it is a stray one, or {advice(quotes=True)} if not"
            )
        case Fault.LONG_LABEL:
            return f"an item is longer than the limit of {LONGEST_LABEL:,} bytes"
        case Fault.OPEN_QUOTE:
            remedy = f": {skipping()}" if dialect.rectangular else ""
            return (
                "a cell opens with a quote that does not close at its end: give"
                f" {advice(quotes=False)} for a stray one; or else the row is cut short{remedy}"
            )
        case Fault.LATE_NAME:
            return f"item {report.value!r} is named after its first use: put the @ITEM lines first"
        case Fault.OTHER_HEADER:
            return "the header comes again, with its columns in another order: split the file here"
        case Fault.RAGGED:
            width = len(dialect.roles)
            flaw = "is cut short" if report.column < width else "is too long"
            return f"the row {flaw}, with {report.column} of {width} cells: {skipping()}"
    name = dialect.names[report.column]
    return (
        f"column {name!r} holds {report.value!r}, which is neither a flag nor a count:"
        f" leave it out with {advice(skip_columns=name)}, or {skipping()}"
    )
