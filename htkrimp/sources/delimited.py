"""Text in rows and columns: decides whether it is baskets, one-hot or a long table."""

from ..core.scanner import FIELD, FLAG, ITEM, Dialect
from .base import Source, Text
from .basket import are_bracketed, check_columns, check_for_lists
from .columns import find_columns, unnamed_columns
from .layout import Layout, find_layout
from .long import Table, mentioned_in
from .onehot import check_all_flags, flag_columns
from .options import Options, advice
from .sample import Sample


def _shape(layout: Layout, options: Options, free: list[int], sample: Sample) -> str:
    """The format, where the user has not given it. `free` is the columns that were not named."""
    if options.item:
        return "long"
    names, rows = layout.names, layout.rows
    if names and (flags := flag_columns(names, rows)):
        # A first column without a name is the index that pandas writes.
        check_all_flags(
            names, flags, [place for place in free if place or names[0]], sample.input.name
        )
        return "onehot"
    width = layout.width
    if (
        not names
        and min(len(rows), width) > 2
        and len(flag_columns(["name"] * width, rows)) == width
    ):
        raise sample.error(
            "this looks like a one-hot table without a header: put a line of item names above"
            f" it, or give {advice(format='basket')} if the cells are items"
        )
    listed = not layout.rectangular or layout.numbered or len(names) == 1
    if listed or (
        (options.header or options.skip_columns) and not (options.transaction or options.time)
    ):
        return "basket"
    return "long"


def read_delimited(sample: Sample, options: Options, source: Source) -> Text | Table | None:
    plain = not (options.delimiter or options.columns or options.header or options.where)
    if plain and options.item_separator is None and are_bracketed(sample.lines):
        source.tell("read as bracketed lists")
        return sample.text(Dialect(options.keep_blank, "csv", "\t", item_separator=","))
    layout, name = find_layout(sample, options, source), sample.input.name
    names, width = layout.names, layout.width
    if not width:
        return (
            sample.text(layout.dialect(options, b""))
            if not (options.time or options.transaction)
            else None
        )
    keys, items, times, skipped = (
        find_columns(columns, names, width, name)
        for columns in (options.transaction, options.item, options.time, options.skip_columns)
    )
    named = {*keys, *times, *skipped}
    free = [place for place in range(len(names) or width) if place not in named]
    shape = options.format or _shape(layout, options, free, sample)

    if shape == "onehot":
        if not names:
            raise sample.error("a one-hot table needs a header that names the items")
        items, keys = items or [place for place in free if names[place]], []
    elif shape == "basket" and not items:
        items = [place for place in range(width) if place not in named]
        if not options.format:
            check_columns(layout, items, sample)
    elif not items:
        if len(free) != 1 or not named:
            shown = names or [str(place + 1) for place in range(width)]
            raise unnamed_columns(
                shown, name, transaction=[*options.transaction], time=[*options.time]
            )
        items = free
    filled = (
        [
            place
            for place in items
            if any(row.cells[place : place + 1] > [""] for row in layout.rows)
        ][:2]
        if shape != "onehot"
        else []
    )
    if len(filled) == 1 and options.item_separator is None:
        check_for_lists(
            [cell for row in layout.rows for cell in row.cells[filled[0] : filled[0] + 1]], name
        )
    if (
        shape == "long"
        and len(items) == 1
        and not (keys or times or options.item_separator)
        and width > 1
    ):
        raise unnamed_columns(
            names or [str(place + 1) for place in range(width)], name, item=[*options.item]
        )

    fields = sorted({*keys, *times, *(filtered := mentioned_in(options.where, names))})
    open_ended = shape == "basket" and not options.item
    if open_ended:
        columns = max([*named, *fields], default=-1) + 1 or bool(names) * len(names)
    else:
        columns = len(names) or max(len(row.cells) for row in layout.rows[:1])
        columns = max([columns, *(place + 1 for place in (*named, *items))])
    chosen, role = set(items), FLAG if shape == "onehot" else ITEM
    roles = bytes(role * (place in chosen) | FIELD * (place in fields) for place in range(columns))
    text = sample.text(layout.dialect(options, roles, rectangular=not open_ended))

    kind = {"basket": "baskets", "onehot": "one-hot rows", "long": "table rows"}[shape]
    source.tell(
        f"read as {layout.manner} {kind}" + " below a header" * (bool(names) and open_ended)
    )
    if not (keys or times or options.where):
        return text
    return Table(
        text,
        [names[place] if place < len(names) else str(place + 1) for place in fields],
        list(map(fields.index, keys)),
        list(map(fields.index, times)),
        {names[place]: fields.index(place) for place in filtered},
    )
