"""Finds what parts the cells of a text."""

import re

from ...model.errors import InputError, advice
from ..choosing import DECIMAL_COMMA
from ..options import WHITESPACE, Options, separator_name
from .header import row_with_names
from .plain import DELIMITERS
from .sample import FEW_ROWS, Sample

# These are asked about, never taken: the last four are from Chinese and Arabic.
_RARE = ("::", "~", "\x01", "¦", "\uff1b", "\uff0c", "\u3001", "\u060c")
_IN_LABELS = ":^#"  # These are asked about only if a line would else be a single item.


def guess_delimiter(sample: Sample, options: Options, earlier: str | None) -> str:
    """The delimiter under which a row holds the named columns, or else the one on most lines."""
    text = "".join(sample.lines).replace("\r", "\n")
    for mark in filter(text.__contains__, DELIMITERS + WHITESPACE if options.columns else ""):
        index = row_with_names(rows := sample.rows(mark), options)
        if index is not None and rows[index].width > 1:
            return mark
    if ":" in text:  # Python's logging puts a comma before the milliseconds
        text = re.sub(r"(?<=\d\d:\d\d:\d\d),(?=\d{3}\]? )", ".", text)
    if options.quotes is not False:
        text = re.sub(r'"[^"]*"', '"', text)
    decimals = "," in text and "," not in re.sub(DECIMAL_COMMA, "", text)
    if decimals and any(mark in text for mark in DELIMITERS if mark != ","):
        text = text.replace(",", ".")
    lines = [line.strip(" ") for line in text.split("\n") if line.strip()]

    def lines_with(mark: str) -> int:
        return 0 if mark == options.item_separator else len([it for it in lines if mark in it])

    expected = {".csv": ",", ".tsv": "\t"}.get(sample.input.extension)
    best = max(filter(lines_with, DELIMITERS), key=lines_with, default=expected or ",")
    parted, spaced = lines_with(best), len([line for line in lines if " " in line])

    def unclear(*marks: str) -> InputError:
        ways = " or ".join(advice(delimiter=separator_name(mark)) for mark in marks)
        return sample.error(f"it is not clear what parts the items: give {ways}")

    if not parted and options.columns and row_with_names(sample.rows("\t"), options) is not None:
        return "\t" if options.item_separator == "," else ","  # a lone column
    if not parted and options.item_separator and not options.columns and options.format != "pami":
        return options.item_separator
    if decimals and best == "," and len(lines) >= FEW_ROWS:
        raise unclear(",", "\t")
    if not options.format and len(lines) >= FEW_ROWS:
        in_labels = () if parted or 2 * spaced > len(lines) else _IN_LABELS
        for mark in [*_RARE, *(it for it in in_labels if re.search(rf"\w\{it}\w", text))]:
            if 2 * lines_with(mark) > len(lines) and lines_with(mark) >= parted:
                raise unclear(mark, best if parted or expected else WHITESPACE)
    if 5 * parted < spaced or (best == "\t" and spaced > 1):
        words = text.split()
        if len(list(filter(str.isdigit, words))) > 0.9 * len(words):
            return WHITESPACE
    if parted and (5 * parted >= spaced or expected):
        return best
    if parted or (spaced and expected and not earlier):
        raise unclear(WHITESPACE, best)
    return earlier or expected or ("," if '"' in lines and not spaced else WHITESPACE)
