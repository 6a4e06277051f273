"""A small fleet's log, and `htkrimp watch` in a process that a test talks to."""

import json
import queue
import threading
from contextlib import contextmanager

from command_line import start

PATIENCE = 60  # seconds
FLAGS = "--time ts --by host --item job"
HEADER = "ts,host,job\n"


def fleet(minutes, stopped=()):
    """Each host's ping, each minute. The wall clock cannot make one overdue during a test."""
    hosts = [f"db{n}" for n in range(3)]
    return [
        (60 * minute + n, host)
        for minute in minutes
        for n, host in enumerate(hosts)
        if host not in stopped
    ]


def table(rows):
    return "".join(f"{time},{host},ping\n" for time, host in rows)


OUTAGE = fleet(range(20)) + fleet(range(20, 30), ["db1"]) + fleet(range(30, 35))
SILENT = {"event": "silent", "items": ["ping"], "group": "db1", "time": 1321, "last_seen": 1141}
EVENTS = [SILENT | {"period": 60}, SILENT | {"event": "back", "time": 1801, "period": 60}]


class Process:
    def __init__(self, popen):
        self.popen, self.out, self.err = popen, queue.Queue(), queue.Queue()
        self.readers = [
            threading.Thread(target=self._collect, args=pair, daemon=True)
            for pair in ((popen.stdout, self.out), (popen.stderr, self.err))
        ]
        for reader in self.readers:
            reader.start()

    @staticmethod
    def _collect(stream, lines):
        for line in stream:
            lines.put(line.decode())
        lines.put(None)

    def write(self, text):
        self.popen.stdin.write(text.encode())
        self.popen.stdin.flush()

    def line(self):
        return self.out.get(timeout=PATIENCE)

    def event(self):
        return json.loads(self.line())

    def caught_up(self):
        line = self.err.get(timeout=PATIENCE)
        assert line.startswith("so far:"), line
        return line

    def stop(self, number):
        """Its status, the lines that were not yet taken, and the rest of standard error."""
        self.popen.send_signal(number)
        rest = [list(iter(lambda q=q: q.get(timeout=PATIENCE), None)) for q in (self.out, self.err)]
        return self.popen.wait(PATIENCE), rest[0], "".join(rest[1])


@contextmanager
def watching(*words, **options):
    with start("watch", *words, **options) as popen:
        process = Process(popen)
        try:
            yield process
        finally:
            popen.kill()
            for reader in process.readers:  # They must end before their pipes are closed.
                reader.join(PATIENCE)


def append(path, text):
    with open(path, "a", newline="") as file:
        file.write(text)
