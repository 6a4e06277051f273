"""Makes the text around the itemsets: the summary, the statistics, and an explanation."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from itertools import zip_longest
from typing import Any

from ..model.account import Account
from ..model.clock import Gap
from ..model.errors import advice
from ..model.parameters import format_amount, plural
from ..output.display import show_items, show_label, show_length, show_share
from ..output.exports import to_json
from ..output.results import Stats
from ..search.explaining import Explanation
from ..util.system import quote
from .messages import flag_for

SUMMARY_WIDTH = 100


def _aligned(rows: list[tuple[str, str]]) -> list[str]:
    width = max(len(name) for name, _ in rows)
    return [f"{name:{width}}  {value}" for name, value in rows]


def summary_lines(summary: str, account: Account) -> list[str]:
    """The summary ends with how the input was read, if that fits. Each warning has a line."""
    lines = [summary]
    if reading := ", ".join(account.manners):
        joined = f"{summary}; {reading}"
        lines = [joined] if len(joined) <= SUMMARY_WIDTH else [summary, reading]
    return lines + [f"warning: {warning}" for warning in account.warnings()]


def changed_command(words: Sequence[str], changes: Mapping[str, Any]) -> str:
    """Returns the command that was typed, with these keywords in place of its own."""
    replaced = {flag_for(name) for name, value in changes.items() if value is not True}
    if "max_gap" in changes:
        replaced.add(flag_for("query_gap"))
    flags_end = words.index("--") if "--" in words else len(words)
    kept, remaining = ["htkrimp"], iter(words[:flags_end])
    for word in remaining:
        if word in replaced:
            next(remaining)
        elif word.partition("=")[0] not in replaced:
            kept.append(word)
    return " ".join([*map(quote, kept), advice(**changes), *map(quote, words[flags_end:])]).rstrip()


def stats_lines(stats: Stats) -> list[str]:
    rows = []
    for name, value in stats._asdict().items():
        if name != "levels":
            text = f"{value:.4f}" if isinstance(value, float) else format_amount(value)
            unit = " bytes" if name == "peak_memory" else ""
            rows.append((name.replace("_", " "), text + unit))
    rows += (
        (f"level {length}", f"{plural(candidates, 'candidate')} in {seconds:.4f} s")
        for length, candidates, seconds in stats.levels
    )
    return _aligned(rows)


def _rounded(gap: Gap) -> str:
    if isinstance(gap, timedelta):
        return show_length(timedelta(seconds=round(gap.total_seconds(), 0 if gap.seconds else 6)))
    return f"{gap:,.2f}" if gap >= 1 else f"{gap:.3g}"


def explanation_text(account: Explanation) -> str:
    def place(time: Any) -> str:
        return str(time) if account.timed else f"transaction {time:,}"

    def stretch(row: Any) -> str:
        return f"from {place(row.start)} to {place(row.end)}"

    verdict = "yes" if account.regular else "no"
    if account.support == 0:
        verdict += ": it never occurs"
    elif account.max_gap is None:
        verdict += ": there is no --max-gap"
    else:
        verdict += f", at a max gap of {show_length(account.max_gap)}"
    named = zip_longest(account.items, account.names)
    items = tuple(f"{name} ({label})" if name else label for label, name in named)
    rows = [("items", show_items(items)), ("regular", verdict)]
    if account.support is not None:
        share = account.support / max(account.transactions, 1)
        whole = plural(account.transactions, "transaction")
        rows.append(("support", f"{account.support:,} of {whole} ({100 * share:.3g}%)"))
    figures: list[tuple[str, Any, Any]] = [
        ("regularity", account.regularity, show_length),
        ("lift", account.lift if len(account.items) > 1 else None, "{:.2f}".format),
        ("mean gap", account.mean_gap, _rounded),
        ("period", account.period, show_length),
        ("steadiness", account.steadiness, show_share),
        ("coverage", account.coverage, lambda it: f"on time for {show_share(it)} of the time"),
        ("lateness", account.lateness, show_length),
        ("on time", account.on_time, lambda count: plural(count, "gap")),
        ("first seen", account.first, place),
        ("last seen", account.last, place),
    ]
    rows += ((name, show(value)) for name, value, show in figures if value is not None)
    gaps = []
    for length, start, end in account.gaps:
        since = "the start" if start == account.start != account.first else place(start)
        until = "the end" if end == account.end != account.last else place(end)
        gaps.append(f"{show_length(length)}, from {since} to {until}")
    spells = [f"{it.count:,} times, {stretch(it)}" for it in account.spells]
    holes = [
        f"{it.seen:,} seen, {it.expected:,} expected, {stretch(it)}" for it in account.holes or ()
    ]
    for name, lines in ("longest gaps", gaps), ("spells", spells), ("holes", holes):
        rows += zip_longest([name] if lines else [], lines, fillvalue="")
    if account.timeline:
        rows.append(("timeline", " ".join(map(str, account.timeline))))
    rows += (
        ("not tracked", f"{show_label(label)}, since {place(since)} (see --history)")
        for label, since in account.untracked
    )
    return "".join(f"{line}\n" for line in _aligned(rows))


def explanation_json(account: Explanation) -> str:
    fields = account._asdict()
    for name in ("gaps", "silences", "spells", "holes"):
        fields[name] = fields[name] and [row._asdict() for row in fields[name]]
    fields["untracked"] = [{"item": label, "since": since} for label, since in account.untracked]
    fields["unmatched"] = [{"item": label, "near": near} for label, near in account.unmatched]
    return to_json(fields) + "\n"
