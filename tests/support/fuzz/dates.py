"""A column of dates, one a line: each is read or passed over, or the column is called ambiguous."""

from htkrimp import InputError
from htkrimp.sources.dates import read_days


def seeds():
    return [b"13/03/2024\n1/4/24", b"2024-03-01\n20240302", b"Monday, 1st of April 2024\n2-Apr-24"]


def check(data):
    """Returns how many were read."""
    try:
        days, _ = read_days(data.decode("utf-8", "replace").split("\n"), None, "the file")
    except InputError:
        return 0
    for day in days.values():
        assert read_days([day.isoformat()], None, "the file")[0] == {day.isoformat(): day}
    return len(days)
