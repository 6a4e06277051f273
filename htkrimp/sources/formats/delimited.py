"""Text in rows and columns: decides whether it is baskets, one-hot or a long table."""

from ...core.scanner import FIELD, FLAG, ITEM, Dialect
from ...model.errors import advice
from ..base import Source, Text
from ..columns import Chosen, find_columns, unnamed_columns
from ..detect.baskets import are_bracketed, check_columns, check_for_lists
from ..detect.grid import Grid, find_grid
from ..detect.onehot import check_all_flags, flag_columns
from ..detect.sample import Sample
from ..options import Options
from ..tables.long import Table, mentioned_in

_ROWS = {"basket": "baskets", "onehot": "one-hot rows", "long": "table rows"}


def _shape(grid: Grid, options: Options, chosen: Chosen, sample: Sample) -> str:
    """The format, where the user has not given it."""
    if options.item:
        return "long"
    names, rows, width = grid.names, grid.rows, grid.width
    if names and (flags := flag_columns(names, rows)):
        # A first column without a name is the index that pandas writes.
        places = [place for place in chosen.others(len(names)) if place or names[0]]
        check_all_flags(names, flags, places, sample.input.name)
        return "onehot"
    sizable = min(len(rows), width) > 2
    if not names and sizable and len(flag_columns(["name"] * width, rows)) == width:
        raise sample.error(
            "this looks like a one-hot table without a header: put a line of item names above"
            f" it, or give {advice(format='basket')} if the cells are items"
        )
    if not grid.rectangular or grid.numbered or len(names) == 1:
        return "basket"
    as_baskets = options.header or options.skip_columns
    return "basket" if as_baskets and not (options.transaction or options.time) else "long"


def _item_columns(
    shape: str, grid: Grid, options: Options, chosen: Chosen, sample: Sample
) -> list[int]:
    names, items = grid.names, chosen.item
    if shape == "onehot":
        if not names:
            raise sample.error("a one-hot table needs a header that names the items")
        return items or [place for place in chosen.others(len(names)) if names[place]]

    if shape == "basket" and not items:
        items = chosen.others(grid.width)
        if not options.format:
            check_columns(grid, items, sample)
    shown = names or [str(place + 1) for place in range(grid.width)]
    if shape == "long" and not items:
        items = chosen.others(len(shown))
        if len(items) != 1 or len(shown) == 1:
            raise unnamed_columns(shown, sample.input.name, options)

    filled = {place for row in grid.rows for place, cell in enumerate(row.cells) if cell}
    if len(filled := filled.intersection(items)) == 1 and options.item_separator is None:
        cells = [cell for row in grid.rows for cell in row.cells[min(filled) :][:1]]
        check_for_lists(cells, sample.input.name)
    grouped = chosen.transaction or chosen.time or options.item_separator
    if shape == "long" and len(items) == 1 < grid.width and not grouped:
        raise unnamed_columns(shown, sample.input.name, options)
    return items


def read_delimited(sample: Sample, options: Options, source: Source) -> Text | Table | None:
    plain = not (options.delimiter or options.columns or options.header or options.where)
    if plain and options.item_separator is None and are_bracketed(sample.lines):
        source.tell("read as bracketed lists")
        return sample.text(Dialect(options.keep_blank, "csv", "\t", item_separator=","))
    grid = find_grid(sample, options, source)
    if not grid.width:  # nothing but blank lines, which a table does not count
        return None if options.columns or options.where else sample.text(grid.dialect(options))
    names = grid.names
    chosen = Chosen.find(options, names, grid.width, sample.input.name)
    shape = options.format or _shape(grid, options, chosen, sample)
    items = set(_item_columns(shape, grid, options, chosen, sample))

    keys = [] if shape == "onehot" else chosen.transaction
    filtered = mentioned_in(options.where, names)
    named = find_columns(options.name, names, grid.width, sample.input.name)
    fields = sorted({*keys, *chosen.time, *filtered, *named})
    ragged = shape == "basket" and not options.item  # then cells past the roles are items
    columns = len(names) or (0 if ragged else len(grid.rows[0].cells))
    columns = max([columns, *(place + 1 for places in chosen for place in places)])
    role = FLAG if shape == "onehot" else ITEM
    roles = bytes(role * (place in items) | FIELD * (place in fields) for place in range(columns))
    text = sample.text(grid.dialect(options, roles, rectangular=not ragged))

    header = " below a header" if names and ragged else ""
    source.tell(f"read as {grid.manner} {_ROWS[shape]}{header}")
    if not (fields or options.where):
        return text
    return Table(
        text,
        [names[place] if place < len(names) else str(place + 1) for place in fields],
        list(map(fields.index, keys)),
        list(map(fields.index, chosen.time)),
        {names[place]: fields.index(place) for place in filtered},
        list(map(fields.index, named)),
    )
