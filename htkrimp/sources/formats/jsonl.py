"""JSON Lines: a list of items a line, or an object with named fields, which may be nested.

The core writes each line again as one that the scanner reads, so both count the same lines."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...core.json_lines import ITEMS, SINGLE, STEPPED, Rewriter, Rewritten
from ...core.scanner import FIELD, ITEM, Dialect
from ...model.errors import InputError, advice
from ..base import Source, Text
from ..choosing import Chosen, find_columns
from ..detect.preview import Preview
from ..detect.sample import Sample
from ..io.blocks import LONG_LINE
from ..io.faults import skipping
from ..io.opening import Input
from ..io.rewriting import whole_lines
from ..options import Column, Options
from ..tables.long import TextTable, mentioned_in


class _Field(NamedTuple):
    example: Any
    within: str | None  # the path of the list that it lies in


def _decoded(line: str) -> Any:
    """Parses JSON, and leaves numbers as they are written."""
    return json.loads(line, parse_int=str, parse_float=str)


def _value_of(line: str) -> Any:
    """Returns the line's value, or None if it is not JSON."""
    with suppress(ValueError, RecursionError):
        return _decoded(line)
    return None


def _leaves(value: Any, path: str = "", within: str | None = None) -> Iterator[tuple[str, _Field]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key, within)
    elif isinstance(value, list):
        for inner in value or [None]:
            yield from _leaves(inner, path, within or path)
    elif path:
        yield path, _Field(value, within)


def _fields(lines: Sequence[str]) -> dict[str, _Field]:
    """Returns the fields of these lines, by path."""
    fields: dict[str, _Field] = {}
    for line in lines:
        with suppress(ValueError, RecursionError):
            for path, field in _leaves(_decoded(line)):
                known = fields.setdefault(path, field)
                fields[path] = _Field(known.example or field.example, known.within or field.within)
    parents = {path.rpartition(".")[0] for path in fields}
    return {path: it for path, it in fields.items() if it.example or path not in parents}


def _preview(sample: Sample, paths: list[str]) -> Preview:
    objects = filter(None, (_fields([line]) for line in sample.lines))
    rows = [
        [str((path in each and each[path].example) or "") for path in paths] for each in objects
    ]
    return Preview(sample.input.name, paths, rows)


def _cause(done: Rewritten, line: bytes) -> str:
    match done.fault:
        case "HTK_JSON_UNLIKE":
            return (
                f"expected {'an object' if done.path else 'a list of items'}, as on the first line"
            )
        case "HTK_JSON_MISSING":
            return f"the field {done.path!r} is missing"
        case "HTK_JSON_NESTED":
            holder = f"the field {done.path!r}" if done.path else "the list"
            return f"{holder} holds a list or an object where text or a number belongs"
    try:
        _decoded(line.decode(errors="replace"))
    except json.JSONDecodeError as error:
        return f"not valid JSON ({error.msg})"
    except RecursionError:
        pass
    return "the JSON is nested too deeply"


def _rewritten(sample: Sample, rewriter: Rewriter) -> Iterator[bytes]:
    index = sample.input.passed_lines
    for block in whole_lines(sample.input):
        if not block:
            raise sample.error(LONG_LINE, index)
        done = rewriter.rewrite(block)
        index += done.lines
        yield done.text
        if done.fault:
            cause = _cause(done, block.splitlines()[done.lines])
            raise sample.error(f"{cause}: {skipping()}", index)


def _text(sample: Sample, options: Options, plan: list[tuple[int, str]], roles: list[int]) -> Text:
    # A line that `where` drops may well lack the fields of those that it keeps.
    rewriter = Rewriter(
        plan, bool(options.where or options.fill_ids or options.name), options.skip_bad_rows
    )
    dialect = Dialect(
        options.keep_blank,
        "joined",
        item_separator=options.item_separator or "",
        roles=bytes(roles),
        skip_bad_rows=options.skip_bad_rows,
    )
    name = sample.input.name
    stream = Input.of_chunks(name, _rewritten(sample, rewriter), sample.input.live)
    return Text(name, stream, dialect, sample.first_line)


def _read_objects(sample: Sample, options: Options, source: Source) -> Text | TextTable:
    name, fields = sample.input.name, _fields(sample.lines)
    paths = list(fields)

    def find(columns: Sequence[Column]) -> list[str]:
        return [paths[place] for place in find_columns(columns, paths, len(paths), name)]

    items = find(options.item) or [path for path in paths if fields[path].within == path]
    if not options.item and len(items) != 1:
        raise _preview(sample, paths).ask(
            Chosen.find(options, paths, len(paths), name), formats=False
        )
    source.tell(f"items from {' and '.join(items)}")
    keys, times, named = find(options.transaction), find(options.time), find(options.name)
    filtered = [paths[place] for place in mentioned_in(options.where, paths)]
    listed = [(ITEMS, path) for path in items]
    group = find(options.by)
    if not (keys or named or group or options.where or options.time_format):
        if not times:
            return _text(sample, options, listed, [ITEM])
        from ..time_reader import is_plain

        if not times[1:] and is_plain(str(fields[times[0]].example)):
            text = _text(sample, options, [(SINGLE, times[0]), *listed], [FIELD])
            return TextTable.of_events(text)._replace(fields=times)

    # What lies in the items' own list, such as lines.qty beside lines.sku, goes in step with them.
    within = None if items[1:] else fields[items[0]].within
    stepped = [path for path in filtered if within and fields[path].within == within]
    stepped += [path for path in named if within]
    if stepped and not fields[stepped[-1]].within:
        raise InputError(f"{named[0]!r} has one name for a list of items", name)
    stepped = (
        [*dict.fromkeys(path for path in stepped if path != items[0]), *items] if stepped else []
    )
    used = list(dict.fromkeys([*keys, *times, *named, *group, *filtered, *stepped]))
    plan = [(STEPPED if path in stepped else SINGLE, path) for path in used]
    return TextTable(
        _text(sample, options, plan if stepped else plan + listed, [FIELD] * len(used)),
        used,
        list(map(used.index, keys)),
        list(map(used.index, times)),
        {path: used.index(path) for path in filtered},
        list(map(used.index, named)),
        list(map(used.index, stepped)),
        list(map(used.index, group)),
    )


def read_jsonl(sample: Sample, options: Options, source: Source) -> Text | TextTable | None:
    index, line = next(((i, line) for i, line in enumerate(sample.lines) if line.strip()), (0, ""))
    if not line:
        return None
    first = _value_of(line)
    if first is None and line.strip() != "[":  # a bad row, as where a log was cut, is named below
        first = next(filter(None, map(_value_of, sample.lines[index:][:3])), None)
    nested = isinstance(first, list) and any(isinstance(each, list | dict) for each in first)
    if nested or not isinstance(first, list | dict):
        raise sample.error(
            "JSON Lines has one list of items, or one object, on each line. Rewrite a JSON array"
            f" with jq -c '.[]'; if this is not JSON, give {advice(format='basket')}",
            index,
        )
    source.tell("read as JSON Lines")
    if isinstance(first, dict):
        return _read_objects(sample, options, source)
    if options.columns or options.where:
        raise sample.error("the lines are lists, which have no named fields", index)
    return _text(sample, options, [(ITEMS, "")], [ITEM])
