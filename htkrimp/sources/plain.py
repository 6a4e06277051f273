"""The short cut for the most common input, whitespace-separated numbers. Such a file may be mined
in microseconds, so this imports nothing and reads no further than it must."""

ROWS = 20


def is_plain_numbers(head: bytes, trusted: bool) -> bool:
    """Whether a file that opens so needs no closer look. Unless it is `trusted`, it does if it
    may hold flags, or a first column that basket.py has doubts about."""
    if head.translate(None, b"0123456789 \t\r\n") or not head.strip():
        return False
    if trusted:
        return True
    rising = counting = paired = flags = True
    previous = b""
    for line in head.split(b"\n", ROWS)[:ROWS] if b"\n" in head else head.splitlines():
        if cells := line.split():
            rising = rising and (len(cells[0]), cells[0]) > (len(previous), previous)
            counting = counting and cells[0] == b"%d" % (len(cells) - 1)
            paired = paired and len(cells) == 2
            flags = flags and (not previous or {b"0", b"1"}.issuperset(cells))
            previous = cells[0]
            if not (rising or counting or paired or flags):
                return True
    return False
