"""Reads JSON Lines: a list of items a line, or an object with named fields, which may be nested.

The core writes each line again as one that the scanner reads, so both count the same lines."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from ...core.scanner import FIELD, ITEM, ITEMS, SINGLE, STEPPED, Rewriter, Rewritten
from ...model.errors import InputError, advice
from ..base import Source, Text
from ..choosing import Chosen
from ..detect.sample import Sample
from ..detect.shape import Preview
from ..options import Options


class _Field(NamedTuple):
    example: Any
    within: str | None  # The field lies in the list at this path.


_decoded = partial(json.loads, parse_int=str, parse_float=str)  # Numbers stay as they are written.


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


def _cause(done: Rewritten, line: bytes) -> str:
    match done.fault:
        case "HTK_JSON_UNLIKE":
            kind = "an object" if done.path else "a list of items"
            return f"expected {kind}, as on the first line"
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


def _text(sample: Sample, options: Options, plan: list[tuple[int, str]], roles: list[int]) -> Text:
    # A line that `where` drops may well lack the fields of those that it keeps.
    optional = bool(options.where or options.fill_ids or options.name)
    rewriter = Rewriter(plan, optional, options.skip_bad_rows)

    def rewrite(block: bytes) -> tuple[bytes, int, str]:
        done = rewriter.rewrite(block)
        cause = _cause(done, block.splitlines()[done.lines]) if done.fault else ""
        return done.text, done.lines, cause

    return sample.joined(options, rewrite, bytes(roles))


def _read_objects(sample: Sample, options: Options, source: Source) -> Text:
    name, fields = sample.input.name, _fields(sample.lines)
    paths, lists = list(fields), [field.within for field in fields.values()]
    chosen = Chosen.find(options, paths, len(paths), name)
    items = chosen.item or [place for place, path in enumerate(paths) if lists[place] == path]
    if not options.item and len(items) != 1:
        objects = filter(None, (_fields([line]) for line in sample.lines))
        rows = [[str((path in it and it[path].example) or "") for path in paths] for it in objects]
        raise Preview(name, paths, rows).ask(chosen, formats=False)
    source.tell(f"items from {' and '.join(paths[place] for place in items)}")
    listed = [(ITEMS, paths[place]) for place in items]
    if not (chosen._replace(time=[]).fields or options.where or options.time_format):
        if not chosen.time:
            return _text(sample, options, listed, [ITEM])
        from ..time_reader import is_plain

        time = paths[chosen.time[0]]
        if not chosen.time[1:] and is_plain(str(fields[time].example)):
            return _text(sample, options, [(SINGLE, time), *listed], [FIELD]).as_events(time)

    # What lies in the items' own list, such as lines.qty beside lines.sku, goes in step with them.
    stepped = []
    if within := None if items[1:] else lists[items[0]]:
        if chosen.name and not lists[chosen.name[0]]:
            raise InputError(f"{paths[chosen.name[0]]!r} has one name for a list of items", name)
        if inside := [place for place in chosen.where if lists[place] == within] + chosen.name:
            stepped = [*sorted({*inside} - {*items}), *items]
    used = sorted({*chosen.fields, *stepped})
    plan = [(STEPPED if place in stepped else SINGLE, paths[place]) for place in used]
    text = _text(sample, options, plan if stepped else plan + listed, [FIELD] * len(used))
    return chosen.table(text, paths, stepped)


def read_jsonl(sample: Sample, options: Options, source: Source) -> Text | None:
    index, line = next(((i, line) for i, line in enumerate(sample.lines) if line.strip()), (0, ""))
    if not line:
        return None
    first = _value_of(line)
    if first is None and line.strip() != "[":  # A bad row, as in a cut log, is named later.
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
