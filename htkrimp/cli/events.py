"""What `watch` writes: a line for each event, and how many items it watches."""

from datetime import timedelta

from ..core.watcher import Census
from ..model.clock import Clock, Gap
from ..model.names import Names
from ..model.parameters import format_amount
from ..output.display import plural, printable, show_label, show_time
from ..output.exports import to_json
from ..watch.rules import Rules
from ..watch.watch import Event


def _length(gap: Gap) -> str:
    return format_amount(gap if isinstance(gap, timedelta) else timedelta(seconds=gap))


def event_line(event: Event, names: Names, clock: Clock, as_json: bool) -> str:
    named = [names[item] for item in event.items if item in names]
    if as_json:
        return to_json(event._asdict() | ({"names": named} if named else {})) + "\n"
    what = show_label(event.items[0]) if event.items else "(the whole stream)"
    what += "".join(f" ({printable(name)})" for name in named)
    if event.group is not None:
        what = f"{show_label(event.group)}: {what}"
    why = f"usually every {_length(event.period)}"
    if event.event == "back":
        absence = clock.gap(clock.ticks(event.time) - clock.ticks(event.last_seen))
        why = f"away for {_length(absence)}"
    last_seen = show_time(event.last_seen)
    return f"{show_time(event.time)}  {event.event:6}  {what:20}  last seen {last_seen}, {why}\n"


def census_text(census: Census, rules: Rules) -> str:
    watched, silent, *others = census
    reasons = (
        "not seen for long enough",
        f"less than {rules.steadiness} steady",
        f"slower than {format_amount(rules.limit)}",
    )
    text = f"{plural(watched, 'item')} watched, {silent:,} silent"
    why = [f"{count:,} {reason}" for count, reason in zip(others, reasons, strict=True) if count]
    return f"{text}; {sum(others):,} not watched ({', '.join(why)})" if why else text
