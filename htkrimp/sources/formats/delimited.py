"""Text in rows and columns: baskets, a long table, a one-hot table or one of attributes."""

from ...core.scanner import ATTRIBUTE, FLAG, ITEM, Dialect
from ...model.errors import advice
from ..base import Source, Text
from ..choosing import Chosen, roles_of
from ..detect.baskets import check_baskets, is_table
from ..detect.grid import Grid, find_grid
from ..detect.onehot import flag_columns, may_be_counts
from ..detect.preview import Preview
from ..detect.sample import FEW_ROWS, Sample
from ..detect.shape import choose_shape, is_bracketed
from ..options import WHITESPACE, Options
from ..tables.long import TextTable
from .totals import without_totals

_ROWS = {
    "basket": "baskets",
    "onehot": "one-hot rows",
    "long": "table rows",
    "attributes": "attributes",
}
_ROLES = {"onehot": FLAG, "attributes": ATTRIBUTE}


def _shape(grid: Grid, options: Options, chosen: Chosen, sample: Sample) -> tuple[str, list[int]]:
    """The format, and the columns that hold items."""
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
    table = Preview(
        sample.input.name, [*names, *[""] * (width - len(names))], [row.cells for row in grid.rows]
    )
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


def read_delimited(sample: Sample, options: Options, source: Source) -> Text | TextTable | None:
    if lists := _read_printed_lists(sample, options, source):
        return lists
    grid = find_grid(sample, options, source)
    if not grid.width:  # nothing but blank lines, which a table does not count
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
        text = without_totals(text, grid.rows, source)

    header = " below a header" if names and shape in ("basket", "attributes") else ""
    source.tell(f"read as {grid.manner} {_ROWS[shape]}{header}")
    return TextTable.of(text, names, used) if used.fields or options.where else text
