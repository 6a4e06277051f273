"""What parts the cells of a text."""

import re

from ...model.errors import advice
from ..options import WHITESPACE, Options, separator_name
from .header import row_with_names
from .plain import DELIMITERS
from .sample import FEW_ROWS, Sample


def declared_delimiter(sample: Sample) -> str | None:
    """Excel's `sep=;` line, which is taken off the input."""
    if sample.input.peek(5).lstrip(b'"')[:4].lower() != b"sep=":
        return None
    if not (found := re.fullmatch(r'(?i)"?sep=([\t -!#-~])"?(?:\1|\s)*', sample.lines[0])):
        return None
    sample.skip(1)
    return found[1]


def guess_delimiter(sample: Sample, options: Options, earlier: str | None) -> str:
    """The one under which a row holds the named columns, or else the one on most lines."""
    for mark in DELIMITERS + WHITESPACE if options.columns else "":
        index = row_with_names(rows := sample.rows(mark), options)
        if index is not None and rows[index].width > 1:
            return mark
    text = "".join(sample.lines).replace("\r", "\n")
    if ":" in text:  # Python's logging puts a comma before the milliseconds
        text = re.sub(r"(?<=\d\d:\d\d:\d\d),(?=\d{3}\]? )", ".", text)
    if options.quotes is not False:
        text = re.sub(r'"[^"]*"', '"', text)
    lines = [line for line in text.split("\n") if line.strip()]
    counts = {mark: sum(mark in line for line in lines) for mark in DELIMITERS if mark in text}
    counts.pop(options.item_separator or "", None)
    expected = {".csv": ",", ".tsv": "\t"}.get(sample.input.extension)
    best = max(counts, key=counts.__getitem__, default=expected or ",")
    parted, spaced = counts.get(best, 0), sum(" " in line.strip() for line in lines)
    either = [WHITESPACE, best]
    words = text.split()
    numbers = sum(map(str.isdigit, words)) > 0.9 * len(words)
    unusual = [mark for mark in ("::", "~", "\x01") if all(mark in line for line in lines)]
    if unusual and len(lines) >= FEW_ROWS and not options.format:
        either = [unusual[0], best if parted else WHITESPACE]
    elif options.item_separator and not parted and not options.columns and options.format != "pami":
        return options.item_separator
    elif not parted and row_with_names(sample.rows("\t"), options) is not None:  # a lone column
        return "\t" if options.item_separator == "," else ","
    elif numbers and (5 * parted < spaced or (best == "\t" and spaced > 1)):
        return WHITESPACE
    elif parted and (5 * parted >= spaced or expected):
        return best
    elif not parted and (earlier or not expected or not spaced):  # single items show no delimiter
        quoted = not spaced and any(line.strip() == '"' for line in lines)
        return earlier or expected or ("," if quoted else WHITESPACE)
    ways = " or ".join(advice(delimiter=separator_name(mark)) for mark in either)
    what = "spaces part" if either[0] == WHITESPACE else f"{either[0]!r} parts"
    raise sample.error(f"it is not clear whether {what} the items: give {ways}")
