"""Measures htkrimp beside its peers, and rewrites benchmarks/results.md and docs/performance.md."""

import argparse
from pathlib import Path

from . import (
    cliffs,
    deep,
    exhaustive,
    limits,
    pami,
    peers,
    report,
    rhythms,
    streams,
    tables,
    watching,
)
from .width import formats, operations, searches

PAGE, MANUAL = Path(__file__).with_name("results.md"), report.DOCS / "performance.md"
SLOW = {
    "formats": formats.formats,
    "searches": searches.searches,
    "operations": operations.operations,
}
SECTIONS = {
    "files": peers.files,
    "lists": peers.lists,
    "deep": deep.deep,
    "threads": deep.threads,
    "constraints": peers.constraints,
    "tolerance": peers.tolerance,
    "all-frequent": exhaustive.all_frequent,
    "maximal": exhaustive.maximal,
    "rules": exhaustive.rules,
    "pami": pami.top,
    "pami-tolerant": pami.tolerant,
    "cliffs": cliffs.cliffs,
    "feeding": streams.feeding,
    "datetimes": streams.datetimes,
    "frames": tables.frames,
    "json-lines": tables.json_lines,
    "long-table": tables.long_table,
    "large-files": streams.large_files,
    "asking-again": streams.asking_again,
    "memory": limits.memory,
    "periods": rhythms.periods,
    "holes": rhythms.holes,
    "groups": rhythms.groups,
    "watching": watching.watching,
    "start-up": streams.start_up,
    "interrupts": limits.interrupts,
    **SLOW,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    report.main(parser, SECTIONS, PAGE, slow=SLOW, manual=MANUAL)
