"""Recognises the most common input, rows of numbers, by a short cut. Such a file may be mined in
microseconds, so this imports nothing and reads no further than it must."""

from ..options import WHITESPACE

DELIMITERS = "\t;|,"  # A tie goes to the first, which is least often part of a label.
ROWS = 20
EPOCH_DIGITS = 9  # Numbers this long may be times.


def rivals_of(delimiter: str, opening: str) -> tuple[tuple[str, str], ...]:
    """Returns the other delimiters, each with a pattern by which later lines refute the guess."""
    marks = [mark for mark in DELIMITERS + WHITESPACE if mark not in opening + delimiter]
    if delimiter == WHITESPACE:  # A tab is whitespace too, unless spaces first show up beside one.
        tab = [] if delimiter in opening else [("\t", r"\t\S+ \S")]
        return (*tab, *((mark, f"[{mark}]") for mark in marks if mark != "\t"))
    if delimiter not in opening:
        return tuple((mark, f"[{mark}]") for mark in marks if mark != WHITESPACE)
    # Beside a delimiter that was seen, it takes three lines: a label may hold one.
    rest = rf'[^"\r\n{delimiter}]'
    return tuple(
        (mark, rf"[{mark}]{rest}*+(?:[\r\n]++(?={rest}*[{mark}]){rest}++){{2}}[\r\n]")
        for mark in marks
    )


def plain_delimiter(head: bytes, trusted: bool) -> str | None:
    """Returns the delimiter, if the file needs no closer look. Unless the user named its format, it
    needs one if it may be a table, or has a first column that baskets.py may refuse."""
    marks = head.translate(None, b"0123456789 \t\r\n")
    lines = head.split(b"\n", ROWS)[:ROWS] if b"\n" in head else head.splitlines()
    delimiter, mark = WHITESPACE, marks[:1] or b"\t"
    if marks:
        numbered = head.startswith((b"0" + mark, mark))  # pandas heads its columns so.
        if mark not in b",;" or marks.strip(mark) or numbered or b" " in head or b"\t" in head:
            return None
        delimiter = mark.decode()
    if trusted:
        return delimiter if head.strip() else None
    widths = sorted(line.count(mark) for line in lines if mark in line) if mark in head else []
    if widths and 2 * widths.count(widths[len(widths) // 2]) > len(widths):
        return None
    lines = list(filter(bytes.strip, (line.replace(mark, b" ") for line in lines)))
    if len(lines) < 2:
        return None
    firsts = [line.split(None, 1)[0].rjust(EPOCH_DIGITS) for line in lines]
    cells = lines[1].split()  # The first row may be a header.
    doubts = (
        firsts == sorted(set(firsts)),  # The first cells may be ids.
        max(len(cells[0]), len(cells[-1])) >= EPOCH_DIGITS,  # A cell may be a time.
        cells[0] == b"%d" % (len(cells) - 1),  # The first cell may be the number of items.
        all(len(line.split()) == 2 for line in lines),  # An id may stand beside an item.
        len(set(cells)) < len(cells),  # The cells may be flags or counts.
    )
    return None if any(doubts) else delimiter
