"""Recognises the format of a file, and hands the file to the reader of that format."""

import re
from collections.abc import Iterator
from typing import Any

from ...core.scanner import Dialect
from ...model.errors import InputError, option
from ..base import Source, Text
from ..detect.plain import plain_delimiter, rivals_of
from ..io.opening import HEAD, Input
from ..options import WHITESPACE, Options, separator_name

# The lines of these would otherwise be mined as baskets.
_OTHER_FORMATS = {
    "XML or HTML": rb"<[?!]|<[A-Za-z_](?s:.*)(</|/>)",
    "PDF": rb"%PDF-",
    "RTF": rb"{\\rtf",
    "YAML": rb"%YAML|---\r?\n",
    "SQL or SQLite": rb"SQLite format|-- MySQL|--\n-- |PRAGMA |BEGIN TRANSACTION;|CREATE TABLE ",
}


def _is_json(head: bytes) -> bool:
    """Says whether it opens as JSON does, and `[sale] milk`, `{a, b}` or numpy's `[1 2]` do not."""
    words = head.lstrip().partition(b"\n")[0].split()
    line = b"".join(words)
    numbers = line[:1] == b"[" and line[1:2].isdigit() and (line[-1:] == b"]" or b"]" not in line)
    numbers = numbers and (b"," in line or len(words) == 1)
    return numbers or line in (b"[", b"{") or line.startswith((b'{"', b'["', b"[[", b"[{", b"[]"))


def _is_arff(input: Input) -> bool:
    head = input.peek(HEAD)
    if head.lstrip().startswith(b"%"):  # Comments may go on for pages.
        head = input.peek(64 * HEAD)
    lines = (line for line in map(bytes.strip, head.splitlines()) if line[:1] not in b"%")
    return next(lines, b"").lower().startswith(b"@relation")


def _read_text(input: Input, options: Options, source: Source) -> Text | None:
    if not options.pattern and (text := _read_plain(input, options, source)):
        return text

    from ..detect.sample import Sample
    from .spmf import looks_like_spmf, read_spmf

    sample = Sample(input)
    sample.skip(options.skip_rows or 0, check=False)
    if options.pattern:
        from .pattern import read_pattern

        return read_pattern(sample, options, source)
    head, format = input.peek(HEAD), options.format
    if head.startswith(b"```"):
        raise sample.error("this is a Markdown fence: remove it and the closing one", 0)
    if format in (None, "onehot", "attributes") and _is_arff(input):
        from .arff import read_arff

        return read_arff(sample, options, source)
    if not (format or options.delimiter):
        for kind, opening in _OTHER_FORMATS.items():
            if re.match(opening, head.lstrip()):
                raise sample.error(f"this is {kind}: convert it to CSV or JSON Lines")
        spmf = not options.columns and looks_like_spmf(head)
        json = input.extension in (".jsonl", ".ndjson", ".json") or _is_json(head)
        format = "jsonl" if json else "spmf" if spmf else None
    options = options._replace(format=format).checked()
    if format == "spmf":
        return read_spmf(sample, options, source)
    if format == "jsonl":
        from .jsonl import read_jsonl

        return read_jsonl(sample, options, source)
    from .delimited import read_delimited, read_pami

    return (read_pami if format == "pami" else read_delimited)(sample, options, source)


def _read_plain(input: Input, options: Options, source: Source) -> Text | None:
    shaped = options.header or options.skip_rows or options.item_separator or options.where
    if shaped or options.columns or options.format not in (None, "basket"):
        return None
    delimiter = plain_delimiter(head := input.peek(HEAD), trusted=bool(options.format))
    if delimiter is None or options.delimiter not in (None, delimiter):
        return None
    source.tell(f"read as {separator_name(delimiter)}-separated baskets")
    rivals = () if options.delimiter else rivals_of(delimiter, head.decode())
    dialect = Dialect(options.keep_blank, skip_bad_rows=options.skip_bad_rows, rivals=rivals)
    if delimiter != WHITESPACE:
        dialect = dialect._replace(syntax="csv", delimiter=delimiter, quotes=options.quotes)
    return Text(input.name, input, dialect, size=input.size)


def partition_columns(path: str, options: Options) -> dict[str, str]:
    """Returns the columns that the file's folders stand for, as far as an option mentions them."""
    if "=" not in path:
        return {}
    from ..io.partitions import columns_in

    return columns_in(path, options)


def contents_of(input: Input, options: Options, source: Source) -> Iterator[tuple[Input, Any]]:
    """Yields the parts of a file, each with the input that it reads from.

    A part is a Text, the Input of a Parquet file, or None if there are no rows.
    """
    if input.is_workbook:
        from ..io.workbook import sheets_of

        as_csv = options._replace(delimiter=",", quotes=True)
        for sheet in sheets_of(input, options):
            source.tell("from a workbook")
            cells = Input.of_chunks(sheet.name, sheet.as_csv(options, source))
            part = _read_text(cells, as_csv, source)
            sheet.check_formulas(part)
            yield cells, part
    elif options.sheet:
        raise InputError(f"this is not a workbook, so it has no {option('sheet')}", input.name)
    elif input.is_parquet:
        yield input, input
    else:
        if partition := partition_columns(input.name, options):
            from ..io.partitions import with_columns

            input = with_columns(input, partition, options)
        yield input, _read_text(input, options, source)
