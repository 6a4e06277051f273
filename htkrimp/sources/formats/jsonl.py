"""JSON Lines: a list of items a line, or an object with named fields.

Each line is written again as one that the scanner reads, so both count the same lines."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from ...core.scanner import FIELD, ITEM, JOINT, TIME, Dialect
from ...model.clock import Clock
from ...model.errors import InputError
from ...model.settings import Settings
from ..base import Source, Text
from ..columns import find_columns, unnamed_columns
from ..detect.sample import Sample
from ..io.blocks import LONG_LINE, LONGEST_LINE
from ..io.compression import CHUNK
from ..io.faults import SKIP, undecodable
from ..io.opening import Input
from ..options import Options
from ..tables.long import Table
from .pami import clock_for

# Numbers stay as they are written, since labels from a file are text.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)

_BAD_ROW = "?"  # it has no joint, so the scanner skips and counts it


def _decode(line: str) -> Any:
    """JSONDecoder.decode spends as long on the spaces around a short line as on the line."""
    value, end = _DECODER.raw_decode(line := line.strip())
    if end < len(line):
        raise json.JSONDecodeError("Extra data", line, end)
    return value


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError(f"expected text or a number, not {json.dumps(value)[:60]}")
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
    return text.replace("\r\n", " ").replace("\r", " ").replace("\n", " ").replace(JOINT, " ")


def _joined(values: list[Any]) -> str:
    try:
        text = JOINT.join(values)
        if "\n" not in text and "\r" not in text and text.count(JOINT) < len(values):
            return text + JOINT
    except TypeError:
        pass
    return JOINT.join(map(_cell, values)) + JOINT


def _list_row(value: Any) -> str:
    if not isinstance(value, list):
        raise ValueError("expected a list of items, as on the first line")
    return _joined(value)


def _object_rows(fields: list[str], items: list[str]) -> Callable[[Any], str]:
    def row(value: Any) -> str:
        if not isinstance(value, dict):
            raise ValueError("expected an object, as on the first line")
        try:
            cells = [value[field] for field in fields]
            for field in items:
                cells += value[field] if isinstance(value[field], list) else [value[field]]
        except KeyError as error:
            raise ValueError(f"the field {error} is missing") from None
        return _joined(cells)

    return row


def _lines(input: Input, first_line: int) -> Iterator[list[bytes]]:
    rest = b""
    while chunk := input.read(max(CHUNK, len(rest) // 2)):
        *lines, rest = (rest + chunk).splitlines(keepends=True)
        first_line += len(lines)
        yield lines
        if len(rest) > LONGEST_LINE:
            raise InputError(LONG_LINE, input.name, first_line)
    yield [rest] if rest else []


def _rewritten(sample: Sample, row: Callable[[Any], str], options: Options) -> Iterator[bytes]:
    index = 0
    for lines in _lines(sample.input, sample.first_line):
        rows, cause = [], None
        for line in lines:
            try:
                rows.append(row(_decode(line.decode())) if line.strip() else "")
            except UnicodeDecodeError as error:
                cause = undecodable(line[error.start :][:1].hex())
            except (ValueError, RecursionError) as error:
                reason = (
                    f"not valid JSON ({error.msg})"
                    if isinstance(error, json.JSONDecodeError)
                    else error
                )
                cause = None if options.skip_bad_rows else f"{reason}: {SKIP}"
                rows += [_BAD_ROW] * options.skip_bad_rows
            if cause:
                break
        index += len(rows)
        yield "\n".join([*rows, ""]).encode(errors="surrogatepass")
        if cause:
            raise sample.error(cause, index)


def read_jsonl(
    sample: Sample, options: Options, source: Source, settings: Settings
) -> Text | Table | None:
    index, line = next(((i, line) for i, line in enumerate(sample.lines) if line.strip()), (0, ""))
    if not line:
        return None
    name = sample.input.name
    try:
        first = _decode(line)
    except (ValueError, RecursionError):
        first = None
    nested = isinstance(first, list) and any(isinstance(each, list | dict) for each in first)
    if nested or not isinstance(first, list | dict):
        raise sample.error(
            "JSON Lines has one list of items, or one object, on each line. Rewrite a JSON array"
            " with jq -c '.[]'; if this is not JSON, give format='basket'",
            index,
        )
    source.tell("read as JSON Lines")
    row: Callable[[Any], str] = _list_row
    fields: list[str] = []
    clock: Clock | None = Clock()
    if isinstance(first, dict):
        keys = list(first)
        lists = [key for key in keys if isinstance(first[key], list)]
        if not options.item and len(lists) != 1:
            raise unnamed_columns(keys, name, options)
        fields, items = (
            [keys[place] for place in find_columns(columns, keys, len(keys), name)]
            for columns in (options.transaction + options.time, options.item or lists)
        )
        row = _object_rows(fields, items)
        source.tell(f"items from {' and '.join(items)}")
        if options.time:
            clock = clock_for(str(first[fields[-1]]), settings)
    elif options.columns:
        raise sample.error("the lines are lists, which have no named fields", index)

    stream = Input.of_chunks(name, _rewritten(sample, row, options))
    dialect = Dialect(
        options.keep_blank,
        "joined",
        item_separator=options.item_separator or "",
        skip_bad_rows=options.skip_bad_rows,
    )
    if clock is None or options.transaction or options.time_format or len(fields) > 1:
        text = Text(
            name, stream, dialect._replace(roles=bytes([FIELD] * len(fields))), sample.first_line
        )
        places = list(range(len(fields)))
        return Table(
            text, fields, places[: len(options.transaction)], places[len(options.transaction) :], {}
        )
    dialect = dialect._replace(
        roles=bytes([TIME if clock.timed else ITEM]),
        times=clock.kind,
        allow_late=options.allow_late,
    )
    return Text(name, stream, dialect, sample.first_line, clock)
