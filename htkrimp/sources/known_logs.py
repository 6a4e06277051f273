"""Describes the logs that `pattern` knows by name."""

from datetime import timedelta

_IN_QUOTES = r'[^"\\]*(?:\\.[^"\\]*)*'

SYSLOG = (
    r"^(?:<\d+>)?(?P<time>[A-Z][a-z]{2} [ \d]?\d [\d:.]{8,}|\d{4}-\d\d-\d\d[T ]\S+) (?P<host>\S+) +"
    r"(?:(?P<program>[^\s[]+)(?:\[(?P<pid>\d+)\])?(?P<_colon>: |:$))?(?P<message>.*)"
)
ACCESS = (
    r"^(?:(?P<host>\S+) )??(?P<client>\S+) (?:-|\w+) (?P<user>[^[]*) \[(?P<time>[^]]+)\]"
    rf' "(?P<item>(?P<method>[^\s"\\]*) ?(?P<path>[^\s"\\?]*+)){_IN_QUOTES}" (?P<status>\d+)'
    rf' (?P<size>\S+)(?: "(?P<referrer>{_IN_QUOTES})" "(?P<agent>{_IN_QUOTES})")?'
)
KNOWN_LOGS = {"syslog": SYSLOG, "access": ACCESS}

SYSLOG_ITEM = ["program", "_colon", "message"]  # No one group could leave out the pid.
JOURNAL_ASIDE = r"-- .* --\s*$|\s{16}"  # This is a banner, or a further line of a message.
LATENESS = timedelta(minutes=10)  # A request has the time of its start, but is logged at its end.
