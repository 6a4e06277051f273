"""Measures htkrimp beside its peers, and rewrites the figures in docs/performance.md."""

import argparse

from . import peers, report, streams

SECTIONS = {
    "files": peers.files,
    "lists": peers.lists,
    "all-frequent": peers.all_frequent,
    "constraints": peers.constraints,
    "feeding": streams.feeding,
    "large-files": streams.large_files,
    "asking-again": streams.asking_again,
    "start-up": streams.start_up,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    report.main(parser, SECTIONS, report.DOCS / "performance.md")
