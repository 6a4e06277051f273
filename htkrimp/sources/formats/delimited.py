"""Reads text in rows and columns: baskets, a long table, a one-hot table, one of attributes, or a
time and then the items."""

import os
from collections.abc import Iterator

from ...core.scanner import ATTRIBUTE, FIELD, FLAG, ITEM, Dialect
from ...model.errors import advice
from ..base import Source, Text
from ..choosing import Chosen, are_moments, find_columns, roles_of
from ..detect.baskets import check_baskets, is_table
from ..detect.grid import Grid, find_grid
from ..detect.onehot import are_totals, flag_columns, may_be_counts
from ..detect.sample import ENOUGH_ROWS, FEW_ROWS, USUAL_BYTES, Sample, SampleRow, split_lines
from ..detect.shape import Preview, choose_shape, is_bracketed
from ..io.blocks import whole_lines
from ..io.opening import Input
from ..options import WHITESPACE, Options

_ROWS = {"basket": "baskets", "onehot": "one-hot rows", "long": "table rows"}
_ROLES = {"onehot": FLAG, "attributes": ATTRIBUTE}


def _shape(grid: Grid, options: Options, chosen: Chosen, sample: Sample) -> tuple[str, list[int]]:
    """Returns the format, and the columns that hold items."""
    format, names = options.format, grid.names
    repeated = len(set(names)) < len(names) and may_be_counts(names)
    if format == "onehot" and (repeated or not names):
        raise sample.error(
            "a one-hot table needs a line above it with a name for every column: add one, or give"
            f" {advice(format='basket')} if the cells are items"
        )
    flags = flag_columns(names, grid.rows) if names and not (format or options.item) else []
    # To leave out some columns is to say that the others hold items.
    rest_are_items = options.skip_columns and not (options.transaction or options.time)
    tabular = bool(format or options.item or flags)
    tabular = tabular or (not rest_are_items and is_table(grid, not options.header))
    width = grid.width if format == "basket" or not tabular else grid.usual_width
    width = max([width, *(place + 1 for places in chosen for place in places)])
    padded = [*names, *[""] * (width - len(names))]
    table = Preview(sample.input.name, padded, [row.cells for row in grid.rows])
    if not tabular:
        grid.check_header(sample)
        check_baskets(grid, table, chosen)
        options = options._replace(format="basket")
    shape = choose_shape(table, options, chosen, set if format else {*flags}.intersection)
    grid.check_header(sample)
    return shape


def _read_printed_lists(sample: Sample, options: Options, source: Source) -> Text | None:
    """Reads lines that are each a list or a set, as a program prints it."""
    if options.delimiter or options.columns or options.where or options.item_separator is not None:
        return None
    lines = list(filter(None, map(str.strip, sample.lines)))
    alone = len(lines) > FEW_ROWS and sample.lines[0].strip().isidentifier()
    header = alone if options.header is None else options.header
    lines = lines[1:] if header else lines
    for line in lines:
        if not is_bracketed(line) or "\t" in line or (line[-1] != ")" and line[-1] in line[:-1]):
            return None
    if any("," in line for line in lines) and not any("' '" in line for line in lines):
        separator = ","
    elif any(line[0] == "[" and " " in line for line in lines):
        separator = WHITESPACE
    else:
        return None
    sample.skip(1 if header else 0)
    source.tell("read as bracketed lists below a header" if header else "read as bracketed lists")
    dialect = Dialect(options.keep_blank, "csv", "\t", separator, quotes=False)
    return sample.text(dialect._replace(skip_bad_rows=options.skip_bad_rows))


def _without_totals(text: Text, opening: list[SampleRow], source: Source) -> Text:
    """Drops the text's last line, if that adds up its `opening` rows and any after them, as
    does the row of totals that a spreadsheet puts below a one-hot table."""
    delimiter = text.dialect.delimiter or WHITESPACE

    def totals_in(block: bytes) -> bytes:
        """Returns the end of the block from its last line on, if that line holds totals."""
        end = len(block.rstrip(f"{delimiter} \r\n".encode()))
        start = max(block.rfind(b"\n", 0, end), block.rfind(b"\r", 0, end)) + 1
        [(cells, _)] = split_lines([block[start:end].decode(errors="replace")], delimiter, True)
        above = opening[:-1] if opening[-1].cells == cells else opening
        # A basket may exceed a few others in every column, so then the sums must be exact.
        exact = len(above) < ENOUGH_ROWS
        return block[start:] if are_totals(cells, [row.cells for row in above], exact) else b""

    def chunks() -> Iterator[bytes]:
        held = b""
        for block in whole_lines(text.stream):
            block = held + block
            held = totals_in(block)
            yield block.removesuffix(held)
        if held:
            source.count(1, "row", "of totals skipped")

    if text.stream.path:  # A look at the end of a plain file saves copying all of it.
        with open(text.stream.path, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - USUAL_BYTES - 32 * len(text.dialect.roles), 0))
            if not totals_in(file.read()):
                return text
    return text._replace(stream=Input.of_chunks(text.name, chunks(), text.stream.live))


def read_delimited(sample: Sample, options: Options, source: Source) -> Text | None:
    if lists := _read_printed_lists(sample, options, source):
        return lists
    grid = find_grid(sample, options, source)
    if not grid.width:  # There are only blank lines, which a table does not count.
        return None if options.columns or options.where else sample.text(grid.dialect(options))
    names = grid.names
    chosen = Chosen.find(options, names, grid.width, sample.input.name)
    if not grid.rows:
        return None
    shape, places = _shape(grid, options, chosen, sample)
    used = chosen._replace(transaction=[]) if shape == "onehot" else chosen
    ragged = shape == "basket" and not options.item  # Cells past the roles are then items.
    columns = len(names) or (0 if ragged else grid.usual_width)
    columns = max([columns, *(place + 1 for places in chosen for place in places)])
    role = _ROLES.get(shape, ITEM)
    roles = roles_of(range(columns), role, set(places), used.fields)
    text = sample.text(grid.dialect(options, roles, rectangular=not ragged))
    if shape == "onehot":
        text = _without_totals(text, grid.rows, source)

    header = " below a header" if names and shape in ("basket", "attributes") else ""
    source.tell(f"read as {grid.manner} {_ROWS.get(shape, shape)}{header}")
    return used.table(text, names) if used.fields or options.where else text


def read_pami(sample: Sample, options: Options, source: Source) -> Text | None:
    grid = find_grid(sample, options, source)
    grid.check_header(sample)
    if not grid.rows:
        return None
    first = grid.rows[0].cells
    if len(first) > 1 and are_moments(first[:2]):
        way = advice(format="basket", time=[1, 2])
        raise sample.error(f"the first cell, {first[0][:60]!r}, is not a whole time: give {way}", 0)
    skipped = find_columns(options.skip_columns, grid.names, grid.width, sample.input.name)
    roles = [0 if place in skipped else ITEM for place in range(max([0, *skipped]) + 1)]
    source.tell(f"read as {grid.manner} times and items")
    return sample.text(grid.dialect(options, bytes([FIELD, *roles[1:]]))).as_events()
