"""Reads raw logs. The named groups of a regular expression are the columns."""

import re
from functools import partial
from itertools import repeat
from operator import itemgetter

from ...core.scanner import ITEM, JOINT
from ...model.errors import OptionError, option
from ..base import Source, Text
from ..choosing import Chosen, roles_of
from ..detect.sample import Sample
from ..io.blocks import BAD_ROW
from ..known_logs import JOURNAL_ASIDE, SYSLOG, SYSLOG_ITEM
from ..options import Options, listing

SEARCHED = 10_000  # So many characters of a line are searched, as a failure may be quadratic.


def _without_retries(pattern: re.Pattern[str]) -> re.Pattern[str]:
    r"""Returns an equivalent pattern that is not tried inside an opening run such as `\S+`.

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
        return pattern.match(line, found.start() if found else 0)

    return list(map(pattern.search if max(map(len, lines)) <= SEARCHED else search, lines))


def _rewrite(
    pattern: re.Pattern[str], columns: list[list[str]], skips: bool, block: bytes
) -> tuple[bytes, int, str]:
    """Each of the `columns` is made of some groups, end to end."""
    text, cause = block.decode(errors="surrogateescape").replace(JOINT, " "), ""
    lines = (re.split("\r\n?|\n", text) if "\r" in text else text.split("\n"))[:-1]
    matches = _matches(pattern, lines)
    pick = itemgetter(*(pattern.groupindex[group] - 1 for groups in columns for group in groups))
    template = "".join("%s" * len(groups) + JOINT for groups in columns)
    # These maps keep the work for each line in C.
    values = map(re.Match.groups, filter(None, matches), repeat(""))
    rows = list(map(template.__mod__, map(pick, values)))
    if len(rows) < len(lines):
        matched, rows = iter(rows), []
        for line, match in zip(lines, matches, strict=True):
            if match:
                rows.append(next(matched))
            elif not line.strip() or (pattern.pattern == SYSLOG and re.match(JOURNAL_ASIDE, line)):
                rows.append("")
            elif skips:
                rows.append(BAD_ROW)
            else:
                cause = f"{option('pattern')} does not match {line[:80]!r}"
                break
    return "\n".join([*rows, ""]).encode(errors="surrogateescape"), len(rows), cause


def read_pattern(sample: Sample, options: Options, source: Source) -> Text:
    """Groups that are named `time` and `item` are those columns, unless the options say others."""
    assert options.pattern
    pattern, name = options.pattern, sample.input.name
    groups = {group: [group] for group in pattern.groupindex}
    if pattern.pattern == SYSLOG:
        groups["item"] = SYSLOG_ITEM
        del groups["_colon"]
    names = list(groups)
    chosen = Chosen.find(options, names, len(names), name)
    times = [place for place in chosen.others(len(names)) if names[place] == "time"]
    chosen = chosen._replace(time=chosen.time or times)
    others = chosen.others(len(names))
    items = chosen.item or [place for place in others if names[place] == "item"] or others
    if not chosen.item and len(items) != 1:
        raise OptionError("item", f"must name the group that holds the items: {listing(names)}")
    used = sorted({*chosen.fields, *items})
    columns = [groups[names[place]] for place in used]
    rewrite = partial(_rewrite, _without_retries(pattern), columns, options.skip_bad_rows)
    text = sample.joined(options, rewrite, roles_of(used, ITEM, items, chosen.fields))
    source.tell("read by a pattern")
    return chosen.table(text, names) if chosen.fields or options.where else text
