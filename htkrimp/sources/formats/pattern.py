"""Raw logs: the named groups of a regular expression are the columns."""

import re
from collections.abc import Iterator
from itertools import repeat
from operator import itemgetter

from ...core.scanner import ITEM, JOINT, Dialect
from ...model.errors import OptionError, option
from ..base import Source, Text
from ..choosing import Chosen, roles_of
from ..detect.sample import Sample
from ..io.blocks import LONG_LINE
from ..io.faults import skipping
from ..io.opening import Input
from ..io.rewriting import whole_lines
from ..options import Options, listing
from ..tables.long import TextTable, mentioned_in

_BAD_ROW = "?"  # It has no joint, so the scanner skips and counts it.
SEARCHED = 10_000  # characters of a line, as a search that fails can take the square of its length


def _without_retries(pattern: re.Pattern[str]) -> re.Pattern[str]:
    r"""An equivalent pattern that, if it opens with a run such as `\S+`, is not tried inside one.

    A match from inside a run would also be one from its start, so to try again there is in vain,
    and takes the square of the run's length.
    """
    run = r"(\.|\\[dDsSwW]|\[\^?+(?:\\.|[^]\\])+\])[*+]"
    opening = re.match(rf"{run}|\(\?P<\w+>{run}[^()|\[]*(?<!\\)\)(?![?*{{])", pattern.pattern)
    refers_back = re.search(r"\(\?P=|\\[1-9]", pattern.pattern)
    if not opening or refers_back or pattern.flags & re.VERBOSE:
        return pattern
    return re.compile(f"(?<!{opening[1] or opening[2]}){pattern.pattern}", pattern.flags)


def _matches(pattern: re.Pattern[str], lines: list[str]) -> list[re.Match[str] | None]:
    def search(line: str) -> re.Match[str] | None:
        found = pattern.search(line, 0, SEARCHED)
        if len(line) <= SEARCHED:
            return found
        return pattern.match(line, found.start() if found else 0)

    return list(map(pattern.search if max(map(len, lines)) <= SEARCHED else search, lines))


def _rewritten(
    sample: Sample, pattern: re.Pattern[str], groups: list[int], skips: bool
) -> Iterator[bytes]:
    """Yields a line for each line, so that the scanner counts the same ones."""
    index, pattern = 0, _without_retries(pattern)
    columns = [itemgetter(group - 1) for group in groups]
    for block in whole_lines(sample.input):
        if not block:
            raise sample.error(LONG_LINE, index)
        text = block.decode(errors="surrogateescape").replace(JOINT, " ")
        lines = (re.split("\r\n?|\n", text) if "\r" in text else text.split("\n"))[:-1]
        matches = _matches(pattern, lines)
        # These maps keep the work for each line in C. A last, empty cell ends the row in a joint.
        values = list(map(re.Match.groups, filter(None, matches), repeat("")))
        rows = list(map(JOINT.join, zip(*(map(column, values) for column in columns), repeat(""))))
        if len(rows) < len(lines):
            matched, rows = iter(rows), []
            for line, match in zip(lines, matches, strict=True):
                if not (match or skips) and line.strip():
                    break
                rows.append(next(matched) if match else line.strip() and _BAD_ROW)
        index += len(rows)
        yield "\n".join([*rows, ""]).encode(errors="surrogateescape")
        if len(rows) < len(lines):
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
        roles=roles_of(used, ITEM, items, fields),
        skip_bad_rows=options.skip_bad_rows,
    )
    groups = [pattern.groupindex[names[place]] for place in used]
    lines = _rewritten(sample, pattern, groups, options.skip_bad_rows)
    text = Text(name, Input.of_chunks(name, lines, sample.input.live), dialect, sample.first_line)
    source.tell("read by a pattern")
    if not (fields or options.where):
        return text
    return TextTable.of(text, names, chosen, filtered)
