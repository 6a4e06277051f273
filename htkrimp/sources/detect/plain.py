"""The short cut for the most common input, rows of numbers. Such a file may be mined in
microseconds, so this imports nothing and reads no further than it must."""

from ..options import WHITESPACE

DELIMITERS = "\t;|,"  # on a tie, the one that is least often part of a label
ROWS = 20
EPOCH_DIGITS = 10  # a first column this long may be times, which rise but can be equal


def rivals_of(delimiter: str, opening: str) -> tuple[tuple[str, str], ...]:
    """For Dialect: what would show, further down, that the guess from these lines was wrong."""
    shown = delimiter != WHITESPACE and delimiter in opening
    found = []
    for mark in DELIMITERS.replace("\t", "") if delimiter == WHITESPACE else DELIMITERS:
        if mark != delimiter and mark not in opening:
            # Beside a delimiter that was seen, it takes three lines: a label may hold one.
            rest = rf'[^"\r\n{delimiter}]'
            lines = rf"{rest}*+(?:[\r\n]++(?={rest}*[{mark}]){rest}++){{2}}[\r\n]" * shown
            found.append((mark, f"[{mark}]{lines}"))
    return tuple(found)


def plain_delimiter(head: bytes, trusted: bool) -> str | None:
    """The delimiter, if a file that opens so needs no closer look. Unless it is `trusted`, it does
    if it may be a table, or has a first column that baskets.py has doubts about."""
    marks = head.translate(None, b"0123456789 \t\r\n")
    lines = head.split(b"\n", ROWS)[:ROWS] if b"\n" in head else head.splitlines()
    delimiter, mark = WHITESPACE, marks[:1] or b"\t"
    if marks:
        numbered = head.startswith((b"0" + mark, mark))  # as pandas heads its columns
        if mark not in b",;" or marks.strip(mark) or numbered or b" " in head or b"\t" in head:
            return None
        delimiter = mark.decode()
    if trusted:
        return delimiter if head.strip() else None
    widths = sorted(line.count(mark) for line in lines if mark in line) if mark in head else []
    if widths and 2 * widths.count(widths[len(widths) // 2]) > len(widths):
        return None
    rising = counting = paired = flags = True
    previous = b""
    for line in lines:
        if cells := line.replace(mark, b" ").split():
            tied = cells[0] == previous and len(previous) >= EPOCH_DIGITS
            rising = rising and (tied or (len(cells[0]), cells[0]) > (len(previous), previous))
            counting = counting and cells[0] == b"%d" % (len(cells) - 1)
            paired = paired and len(cells) == 2
            flags = flags and (not previous or {b"0", b"1"}.issuperset(cells))
            previous = cells[0]
            if not (rising or counting or paired or flags):
                return delimiter
    return None
