"""What to say about text that cannot be read."""

from ...core.scanner import LONGEST_LABEL, Dialect, Fault, Report

SKIP = "skip_bad_rows=True skips such rows"
_TIMES = {
    "number": "a number within range",
    "naive": "a date without a time zone, such as 2024-03-01T09:30",
    "aware": "a date with a time zone, such as 2024-03-01T09:30Z",
}


def undecodable(found: str) -> str:
    """`found` is the bytes, in hexadecimal."""
    likely = "utf-16" if found in ("00", "ff", "fe") else "cp1252"
    cause = "there is a zero byte, so this is not UTF-8 text"
    if found != "00":
        cause = "there are bytes that do not decode"
    return f"{cause}: name the file's encoding, such as encoding={likely!r}"


def describe(report: Report, dialect: Dialect) -> str:
    match report.fault:
        case Fault.ZERO_BYTE | Fault.NOT_UTF8:
            return undecodable(report.value or "00")
        case Fault.LONG_LABEL:
            return f"an item is longer than the limit of {LONGEST_LABEL:,} bytes"
        case Fault.OPEN_QUOTE:
            return (
                "a cell opens with a quote that does not close at its end:"
                " the file is cut short, or the quote is a stray one"
            )
        case Fault.LATE_NAME:
            return f"item {report.value!r} is named after its first use: put the @ITEM lines first"
        case Fault.RAGGED:
            width = len(dialect.roles)
            flaw = "is cut short" if report.column < width else "is too long"
            return f"the row {flaw}, with {report.column} of {width} cells: {SKIP}"
        case Fault.BAD_FLAG:
            name = dialect.names[report.column]
            return (
                f"column {name!r} holds {report.value!r}, which is neither true nor false:"
                f" leave it out with skip_columns={name!r}, or {SKIP}"
            )
    if not report.value:
        return f"the time is missing: {SKIP}"
    return f"the time {report.value!r} is not {_TIMES[dialect.times]}: {SKIP}"
