"""Measures htkrimp beside its peers, and rewrites the figures in docs/performance.md."""

import argparse

from . import limits, pami, peers, report, rhythms, streams, tables
from .width import formats, operations, searches

SECTIONS = {
    "files": peers.files,
    "lists": peers.lists,
    "all-frequent": peers.all_frequent,
    "constraints": peers.constraints,
    "pami": pami.compare,
    "feeding": streams.feeding,
    "datetimes": streams.datetimes,
    "large-files": streams.large_files,
    "asking-again": streams.asking_again,
    "start-up": streams.start_up,
    "memory": limits.memory,
    "interrupts": limits.interrupts,
    "long-table": tables.long_table,
    "frames": tables.frames,
    "json-lines": tables.json_lines,
    "basket-csv": tables.basket_csv,
    "periods": rhythms.periods,
    "groups": rhythms.groups,
    "formats": formats.formats,
    "searches": searches.searches,
    "operations": operations.operations,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    report.main(parser, SECTIONS, report.DOCS / "performance.md")
