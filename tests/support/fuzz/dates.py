"""A column of times, one a line: each is read or passed over, or the column is refused."""

from htkrimp import InputError
from htkrimp.model.settings import Resources, Settings
from htkrimp.sources.base import Request, Source
from htkrimp.sources.options import Options
from htkrimp.sources.time_reader import Timeline, TimeReader, as_lines


def seeds():
    return [b"13/03/2024\n1/4/24", b"2024-03-01\n20240302", b"Monday, 1st of April 2024\n2-Apr-24"]


def read(cells):
    timeline = Timeline(Request(Settings(), Resources(10**8, 1)), Source(Options(year=2024)))
    reader = TimeReader(cells, None, timeline, "the file", "")
    ((_, times, clock),) = reader.read([(None, as_lines(cells))], 0)
    return [ticks for row, ticks in enumerate(times.ticks) if row not in times.unread], clock


def check(data):
    """Returns how many were read."""
    try:
        found, clock = read(data.decode("utf-8", "replace").split("\n"))
    except InputError:
        return 0
    for ticks in found if clock.kind == "naive" else ():
        assert read([clock.time(ticks).isoformat()]) == ([ticks], clock)
    return len(found)
