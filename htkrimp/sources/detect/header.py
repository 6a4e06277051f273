"""Whether a text opens with a header, or a title. Only the shape of the rows tells."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from math import inf

from ..choosing import are_moments, are_numbers, is_place, places_named
from ..options import Options
from .onehot import flag_columns
from .sample import ENOUGH_ROWS, FEW_ROWS, SampleRow, columns_of, fit

MOST_TITLE_ROWS = 12


def row_with_names(rows: Sequence[SampleRow], options: Options) -> int | None:
    names = [column for column in options.columns if not is_place(column)]
    for index, row in enumerate(rows[:MOST_TITLE_ROWS] if names else ()):
        if all(places_named(name, row.cells) for name in names):
            return index
    return None


def numbering(names: Sequence[str]) -> str | None:
    """The stem of names that end in 0, 1, 2... or 1, 2, 3..., beside at most three others."""
    numbers: dict[str, list[int]] = {}
    for name in names:
        stem = name.rstrip("0123456789")
        if 0 < len(name) - len(stem) < 7:
            numbers.setdefault(stem, []).append(int(name[len(stem) :]))
    for stem, found in numbers.items():
        found = sorted(found) if stem else found
        counted = found[0] < 2 and found == list(range(found[0], found[0] + len(found)))
        if counted and len(found) >= max(2, len(names) - 3):
            return stem
    return None


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _is_header(row: SampleRow, below: Sequence[SampleRow]) -> bool | None:
    """None where it may be one."""
    cells = row.cells
    body = [other for other in below if other.cells != cells]
    stem = numbering(cells)
    if not below:  # an export with no rows
        return bool(stem and stem[-1] in " _")
    # A header may come again where files were joined, but not at once, nor in most rows.
    if below[0].cells == cells or 2 * len(body) < len(below):
        return False
    if flag_columns(cells, body):
        return True
    seen = set().union(*(other.cells for other in body)) - {""}
    fits = len(cells) > 1 and fit(body, len(cells))
    columns = columns_of(body)
    if stem is not None and all(len(other.cells) <= len(cells) for other in body):
        below_numbers = (held for name, held in zip(cells, columns, strict=False) if name.isdigit())
        alike = seen if stem else chain.from_iterable(below_numbers)
        found = [cell.startswith(stem) and cell[len(stem) :].isdigit() for cell in alike]
        if not cells[0] or (not any(found) if stem else 2 * sum(found) < len(found)):
            return True
        if cells[0] == "0" and all(map(str.isdigit, cells)) and fits and len(body) >= ENOUGH_ROWS:
            return None  # pandas' header, or a basket
    if any(cell in column for cell, column in zip(cells, columns, strict=False) if cell):
        return False
    # A word above numbers, dates or codes.
    differs = [
        bool(name) and not _has_digit(name) and all(map(_has_digit, column))
        for name, column in zip(cells, columns, strict=False)
        if 2 * len(column) > len(body)
    ]
    if fits and any(differs):
        return len(body) > 1 or None
    if not seen.isdisjoint(cells):
        return False
    # A word such as `Items` is reason to ask, never to drop the row.
    named = re.fullmatch(r"(?i)\D*(item|product|basket|transaction)\D*", " ".join(cells))
    return None if named or (any(differs[:1]) and len(body) >= FEW_ROWS) else False


def _title_rows(rows: Sequence[SampleRow]) -> int:
    """How many opening rows stand apart: words above numbers, or above the only blank line."""
    numeric = (are_numbers(filter(None, row.cells)) for row in rows)
    wordy = next((index for index, found in enumerate(islice(numeric, 6)) if found), 0)
    if 0 < wordy <= len(rows) - ENOUGH_ROWS and all(numeric):
        return wordy
    breaks = [index for index in range(1, len(rows)) if rows[index].start > rows[index - 1].end]
    if len(breaks) != 1 or breaks[0] > min(3, len(rows) - FEW_ROWS):
        return 0
    above = [cell for row in rows[: breaks[0]] for cell in row.cells]
    below = [cell for row in rows[breaks[0] :] for cell in row.cells]
    phrases = len(above) > 2 or any(" " in cell for cell in above)
    return breaks[0] * (phrases and set(above).isdisjoint(below) and len(set(below)) < len(below))


def _chance_of_first(rows: Sequence[SampleRow], by_column: bool) -> float:
    """That a row of data is as new as the first. A share of values occurs just once, and about
    that share of a further row's is unseen."""
    cells, below = rows[0].cells, [cell for row in rows[1:] for cell in row.cells if cell]
    columns = columns_of(rows[1:]) if by_column else [below] * len(cells)
    chance = 1.0
    for cell, column in zip(cells, columns, strict=False):
        if cell in column or are_numbers([cell]) or are_moments([cell]):
            return inf
        chance *= (list(Counter(column).values()).count(1) + 1) / (len(column) + 1)
    return chance


def find_header(rows: Sequence[SampleRow], options: Options) -> tuple[int | None, int]:
    """The header's index, above which is a title. If there is none, how many rows may be either."""
    if options.header is False or not rows:
        return None, 0
    if (named := row_with_names(rows, options)) is not None:
        return named, 0
    widest = max(len(row.cells) for row in rows)
    unsure = 0
    for index, row in enumerate(rows[: MOST_TITLE_ROWS if options.skip_rows is None else 1]):
        below = rows[index + 1 :]
        narrow = len(row.cells) <= 2 < widest or len(row.cells) < 2 <= widest
        verdict = _is_header(row, below)
        # Below the first row, only a row of several names is sure enough to drop those above it.
        if verdict and (not index or not narrow):
            return index, 0
        unsure = index + 1 if verdict is None else unsure
        set_apart = below and below[0].start > row.end
        recurs = any(not set(row.cells).isdisjoint(other.cells) for other in below)
        if not (narrow or set_apart) or (recurs and all(row.cells)):
            break
    attributes = options.format == "attributes"
    width = len(rows[index].cells)
    fits = width > 1 and fit(rows[index + 1 :], width)
    tabular = fits and bool(attributes or options.item or options.transaction)
    chance = _chance_of_first(rows[index:], by_column=tabular)
    if chance < (0.01 if tabular else 0.001) and (attributes or options.header):
        return index, 0
    headed = options.header or options.format == "onehot" or (options.format == "pami" and unsure)
    if headed or not all(map(is_place, options.columns)):
        return max(unsure - 1, 0), 0
    if options.skip_rows is None and (unsure := _title_rows(rows) or unsure):
        return None, unsure
    doubtful = chance <= 1 if tabular else chance < 0.001 and (fits or not options.format)
    return None, max(index, 1) if doubtful else index * attributes
