"""Raw logs: the named groups of a regular expression are the columns."""

import re
from collections.abc import Iterator

from ...core.scanner import FIELD, ITEM, JOINT, Dialect
from ...model.errors import OptionError, option
from ..base import Source, Text
from ..choosing import Chosen
from ..detect.sample import Sample
from ..io.blocks import LONG_LINE
from ..io.faults import skipping
from ..io.opening import Input
from ..io.rewriting import whole_lines
from ..options import Options, listing
from ..tables.long import TextTable, mentioned_in

_BAD_ROW = "?"  # it has no joint, so the scanner skips and counts it
SEARCHED = 10_000  # characters of a line, as a search that fails can take the square of its length


def _in_long_line(pattern: re.Pattern[str], line: str) -> re.Match[str] | None:
    found = pattern.search(line, 0, SEARCHED)
    return pattern.match(line, found.start() if found else 0)


def _rewritten(
    sample: Sample, pattern: re.Pattern[str], groups: list[int], skips: bool
) -> Iterator[bytes]:
    """A line for each line, so that the scanner counts the same ones."""
    index = 0
    for block in whole_lines(sample.input):
        if not block:
            raise sample.error(LONG_LINE, index)
        text = block.decode(errors="surrogateescape").replace(JOINT, " ")
        lines, rows = re.split("\r\n?|\n", text) if "\r" in text else text.split("\n"), []
        for line in lines[:-1]:
            found = pattern.search(line) if len(line) <= SEARCHED else _in_long_line(pattern, line)
            if found:
                rows.append(JOINT.join([found[group] or "" for group in groups]) + JOINT)
            elif not line.strip() or skips:
                rows.append(_BAD_ROW if line.strip() else "")
            else:
                break
        index += len(rows)
        yield "\n".join([*rows, ""]).encode(errors="surrogateescape")
        if len(rows) < len(lines) - 1:
            shown = lines[len(rows)][:80]
            raise sample.error(f"{option('pattern')} does not match {shown!r}: {skipping()}", index)


def read_pattern(sample: Sample, options: Options, source: Source) -> Text | TextTable:
    """Groups that are named `time` and `item` are those columns, unless the options say others."""
    assert options.pattern
    pattern, name = options.pattern, sample.input.name
    names = list(pattern.groupindex)
    chosen = Chosen.find(options, names, len(names), name)
    times = chosen.time or [place for place in chosen.others(len(names)) if names[place] == "time"]
    others = [place for place in chosen.others(len(names)) if place not in times]
    items = chosen.item or [place for place in others if names[place] == "item"] or others
    if not chosen.item and len(items) != 1:
        raise OptionError("item", f"must name the group that holds the items: {listing(names)}")
    filtered = mentioned_in(options.where, names)
    chosen = chosen._replace(time=times)
    fields = chosen.fields(filtered)
    used = sorted({*fields, *items})
    dialect = Dialect(
        options.keep_blank,
        "joined",
        item_separator=options.item_separator or "",
        roles=bytes(ITEM * (place in items) | FIELD * (place in fields) for place in used),
        skip_bad_rows=options.skip_bad_rows,
    )
    groups = [pattern.groupindex[names[place]] for place in used]
    lines = _rewritten(sample, pattern, groups, options.skip_bad_rows)
    text = Text(name, Input.of_chunks(name, lines, sample.input.live), dialect, sample.first_line)
    source.tell("read by a pattern")
    if not (fields or options.where):
        return text
    return TextTable.of(text, names, chosen, filtered)
