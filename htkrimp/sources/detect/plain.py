"""The short cut for the most common input, rows of numbers. Such a file may be mined in
microseconds, so this imports nothing and reads no further than it must."""

from ..options import WHITESPACE

ROWS = 20
EPOCH_DIGITS = 10  # a first column this long may be times, which rise but can be equal


def plain_delimiter(head: bytes, trusted: bool) -> str | None:
    """The delimiter, if a file that opens so needs no closer look. Unless it is `trusted`, it does
    if it may hold flags, or a first column that basket.py has doubts about."""
    marks = head.translate(None, b"0123456789 \t\r\n")
    delimiter = WHITESPACE
    if marks:
        numbered = head.startswith((b"0" + marks[:1], marks[:1]))  # as pandas heads its columns
        if marks[:1] not in b",;" or marks.count(marks[:1]) < len(marks) or numbered:
            return None
        if b" " in head or b"\t" in head:
            return None
        delimiter, head = chr(marks[0]), head.replace(marks[:1], b" ")
    if trusted:
        return delimiter if head.strip() else None
    rising = counting = paired = flags = True
    previous = b""
    for line in head.split(b"\n", ROWS)[:ROWS] if b"\n" in head else head.splitlines():
        if cells := line.split():
            tied = cells[0] == previous and len(previous) >= EPOCH_DIGITS
            rising = rising and (tied or (len(cells[0]), cells[0]) > (len(previous), previous))
            counting = counting and cells[0] == b"%d" % (len(cells) - 1)
            paired = paired and len(cells) == 2
            flags = flags and (not previous or {b"0", b"1"}.issuperset(cells))
            previous = cells[0]
            if not (rising or counting or paired or flags):
                return delimiter
    return None
