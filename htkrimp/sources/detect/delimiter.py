"""What parts the cells of a text."""

import re

from ...model.errors import InputError, advice
from ..options import WHITESPACE, Options, separator_name
from .header import row_with_names
from .plain import DELIMITERS
from .sample import FEW_ROWS, Sample

# These are asked about, never taken: the last four are from Chinese and Arabic.
_RARE = ("::", "~", "\x01", "¦", "\uff1b", "\uff0c", "\u3001", "\u060c")
_IN_LABELS = ":^#"  # which are in doubt only where a line would else be a single item


def declared_delimiter(sample: Sample) -> str | None:
    """Excel's `sep=;` line, which is taken off the input."""
    if sample.input.peek(5).lstrip(b'"')[:4].lower() != b"sep=":
        return None
    if not (found := re.fullmatch(r'(?i)"?sep=([\t -!#-~])"?(?:\1|\s)*', sample.lines[0])):
        return None
    sample.skip(1)
    return found[1]


def _rare_delimiter(text: str, lines: list[str], parted: int) -> str | None:
    """One that is on most lines, and on as many as the usual ones have `parted`."""
    for mark in filter(text.__contains__, [*_RARE, *_IN_LABELS * (not parted)]):
        if mark in _IN_LABELS:
            words = (line for line in lines if " " not in line.strip())
            count = sum(bool(re.search(rf"\w\{mark}\w", word)) for word in words)
        else:
            count = sum(mark in line for line in lines)
        if len(lines) >= FEW_ROWS and 2 * count > len(lines) and count >= parted:
            return mark
    return None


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

    def unclear(*marks: str) -> InputError:
        ways = " or ".join(advice(delimiter=separator_name(mark)) for mark in marks)
        what = "spaces part" if marks[0] == WHITESPACE else f"{marks[0]!r} parts"
        return sample.error(f"it is not clear whether {what} the items: give {ways}")

    if not parted and options.columns and row_with_names(sample.rows("\t"), options) is not None:
        return "\t" if options.item_separator == "," else ","  # a lone column
    if not parted and options.item_separator and not options.columns and options.format != "pami":
        return options.item_separator
    rare = None if options.format else _rare_delimiter(text, lines, parted)
    if rare and rare != options.item_separator:
        raise unclear(rare, best if parted or expected else WHITESPACE)
    if 5 * parted < spaced or (best == "\t" and spaced > 1):
        words = text.split()
        if sum(map(str.isdigit, words)) > 0.9 * len(words):
            return WHITESPACE
    if parted and (5 * parted >= spaced or expected):
        return best
    if parted or (spaced and expected and not earlier):
        raise unclear(WHITESPACE, best)
    return (
        earlier or expected or ("," if '"' in map(str.strip, lines) and not spaced else WHITESPACE)
    )
