"""Finds the header of a text, below any title. Only the shape of the rows tells."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product

from ..choosing import DIGITS, are_moments, are_numbers, has_digit, is_place, places_named
from ..options import Options
from .onehot import flag_columns
from .sample import ENOUGH_ROWS, FEW_ROWS, SampleRow, columns_of, fit, lie_under, most


def row_with_names(rows: Sequence[SampleRow], options: Options) -> int | None:
    """Finds the widest row that holds all the columns that options name. A title may hold some."""
    names = [column for column in options.columns if not is_place(column)]
    widest_first = sorted(range(len(rows)), key=lambda index: -len(rows[index].cells))
    for index in widest_first if names else ():
        if all(places_named(name, rows[index].cells) for name in names):
            return index
    return None


def numbered_stem(names: Sequence[str]) -> str | None:
    """Returns the stem of names numbered from 1 or 0, beside which at most three others stand."""
    plain = {re.sub(r"(?<!\d)0+(?=\d+$)", "", name) for name in names}
    count = max(2, len(names) - 3)
    for stem, first in product({name.rstrip(DIGITS) for name in names[:4]}, (0, 1)):
        if all(f"{stem}{first + step}" in plain for step in range(count)):
            return stem
    return None


def _is_header(names: list[str], below: Sequence[SampleRow]) -> bool:
    """Says whether the names are numbered, or stand above flags, numbers, dates or codes."""
    stem = numbered_stem(names)
    if not below:  # An export may have no rows.
        return bool(stem and stem[-1] in " _")
    # A header may come again where files were joined, but not at once, nor in most rows.
    body = [row for row in below if row.cells != names]
    if below[0].cells == names or 2 * len(body) < len(below):
        return False
    if stem is None and all(map(str.isdigit, names)):  # Only flags can lie under such names.
        return bool(flag_columns(names, body))
    columns = list(zip(names, columns_of(body, len(names)), strict=True))
    if stem is not None and all(len(row.cells) <= len(names) for row in body):
        stems = [it.rstrip(DIGITS) for name, cells in columns if has_digit(name) for it in cells]
        if not names[0] or (10 if stem else 2) * stems.count(stem) < len(stems):
            return True
    if len(body) > 1 and len(names) > 1 and lie_under(body, len(names)):
        words = [cells for name, cells in columns if name and not has_digit(name)]
        if any(2 * len(cells) >= len(body) and all(map(has_digit, cells)) for cells in words):
            return not any(name in cells for name, cells in columns)
    return bool(flag_columns(names, body))


def _stands_out(rows: Sequence[SampleRow]) -> bool:
    """Says whether the first row is words that occur once, and clearly more than others have."""
    uses = Counter(cell for row in rows for cell in row.cells if cell)
    first, *others = (len([cell for cell in row.cells if uses[cell] == 1]) for row in rows)
    words = [cell for cell in rows[0].cells if not has_digit(cell[:1])]
    return len(rows) > ENOUGH_ROWS and first == len(words) == len(rows[0].cells) > max(others) + 1


def _cells(rows: Sequence[SampleRow]) -> set[str]:
    return {cell for row in rows for cell in row.cells if cell}


def rows_set_apart(rows: Sequence[SampleRow]) -> int:
    """Counts the rows above the last blank line, if they share no cell with those below."""
    count = max((i for i in range(1, len(rows)) if rows[i].start > rows[i - 1].end), default=0)
    shared = _cells(rows[:count]) & _cells(rows[count:])
    return 0 if shared or len(rows) - count < FEW_ROWS else count


def may_be_title(rows: Sequence[SampleRow], options: Options) -> bool:
    """Says whether the first row is so unlike the others that the user has to say what it is."""
    if options.header is False or not rows:
        return False
    first, below = rows[0].cells, rows[1:]
    fits = len(first) > 1 and fit(below, len(first))
    if fits and (options.format == "attributes" or options.item or options.transaction):
        own = zip(first, columns_of(below, len(first)), strict=True)
        return not any(it in cells or are_numbers([it]) or are_moments([it]) for it, cells in own)
    if len(below) >= ENOUGH_ROWS and most(are_numbers(row.cells) for row in below):
        return not are_numbers(first) or (fits and first == list(map(str, range(len(first)))))
    if not below or not _cells(below).isdisjoint(first):
        return False
    above_codes = len(below) >= FEW_ROWS and all(has_digit(row.cells[0]) for row in below)
    return bool(
        rows_set_apart(rows)
        or (len(below) >= ENOUGH_ROWS and most(len(row.cells) == 1 < row.width for row in rows))
        or (above_codes and not has_digit(first[0]))
        or re.fullmatch(r"(?i)\D*(item|product|basket|transaction)\D*", " ".join(first))
        or (_stands_out(rows) and (fits or not options.format))
    )


def find_header(rows: Sequence[SampleRow], options: Options) -> int | None:
    """Returns the index of the header's row. Any rows above it are a title."""
    if options.header is False or not rows:
        return None
    if (named := row_with_names(rows, options)) is not None:
        return named
    expected = options.header or options.format == "attributes"
    width = sorted(len(row.cells) for row in rows)[-1 - len(rows) // 20]  # A few may be too long.
    for index, row in enumerate(rows if options.skip_rows is None else rows[:1]):
        if index and 2 * len(row.cells) <= width:
            continue
        below = rows[index + 1 :]
        if _is_header(row.cells, below):
            return index
        if expected and fit(below, len(row.cells)) and _stands_out(rows[index:]):
            return index
        # A full row is data, unless a blank line follows it. So are rows whose cells recur.
        full = len(row.cells) >= width and below and below[0].start == row.end
        cells = _cells(rows[index : index + 2])
        if full or 2 * len(cells & _cells(below[1:])) > len(cells):
            break
    if options.header or options.format == "onehot" or not all(map(is_place, options.columns)):
        return 0
    return 0 if options.format == "pami" and not has_digit(rows[0].cells[0]) else None
