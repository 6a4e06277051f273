"""Writes the events, the summary, the listing and the metrics of `htkrimp watch`."""

from array import array
from datetime import datetime, timedelta
from functools import partial
from typing import Any, TextIO

from ..model.clock import Clock, Gap
from ..model.names import Names
from ..model.parameters import format_amount, plural
from ..output.columns import Groups, Table
from ..output.display import printable, show_label
from ..output.exports import export, to_json
from ..util.files import atomic_write
from ..watch.reports import Event, Status
from ..watch.watch import Watch

LISTED = "standing", "rhythm", "last_seen", "deadline", "reason", "group", "item"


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
    return f"{event.time}  {event.event:6}  {what:20}  last seen {event.last_seen}, {why}\n"


def census_text(watch: Watch) -> str:
    watched, silent, *others = watch.census()
    reasons = watch.rules.reasons.values()
    stream = "" if all(event.items for event in watch.silent()) else "; the stream is silent"
    text = f"{plural(watched, 'item')} watched, {silent:,} silent{stream}"
    why = [f"{count:,} {reason}" for count, reason in zip(others, reasons, strict=True) if count]
    return f"{text}; {sum(others):,} not watched ({', '.join(why)})" if why else text


def _standings(watch: Watch) -> list[Status]:
    """The silent come first, and then the watched. A silent stream has a row with no item."""
    stream = (event for event in watch.silent() if not event.items)
    rows = [Status(None, None, "silent", "", it.last_seen, it.time, "") for it in stream]
    return sorted(rows + watch.status(), key=lambda it: (it.standing != "silent", it.reason))


def write_listing(watch: Watch, output_format: str, out: TextIO) -> None:
    def cell(value: Any) -> Any:
        blank = {"table": "-", "jsonl": None}.get(output_format, "")
        return blank if value in (None, "") else value if blank is None else str(value)

    places = array("I", range(len(rows := _standings(watch))))
    columns = {name: Groups(places, [cell(getattr(it, name)) for it in rows]) for name in LISTED}
    export(Table(Status, len(rows), columns), output_format, out)


def write_metrics(watch: Watch, client: Any, path: str) -> None:
    """Only the items that are watched have series, as a log may hold any number of others."""
    registry, names = client.CollectorRegistry(), ["group", "item"]
    gauge = partial(client.Gauge, namespace="htkrimp", registry=registry)
    gauge("updated_timestamp_seconds", "When the watch last wrote this.").set_to_current_time()
    silent = gauge("silent", "1 while an item is silent. With no item it is the stream.", names)
    last_seen = gauge("last_seen_timestamp_seconds", "When an item last occurred.", names)
    for row in (row for row in _standings(watch) if not row.reason):
        labels = ["" if it is None else printable(it) for it in (row.group, row.item)]
        silent.labels(*labels).set(row.standing == "silent")
        if isinstance(time := row.last_seen, datetime):
            time = time.replace(tzinfo=time.tzinfo or watch.rules.timezone).timestamp()
        last_seen.labels(*labels).set(time)
    with atomic_write(path) as file:
        file.write(client.generate_latest(registry))
