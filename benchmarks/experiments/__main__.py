"""Runs the papers' experiments again, and rewrites the figures in docs/experiments.md."""

import argparse
from pathlib import Path

from .. import report
from . import direct_count, grid, scalability
from .trials import WORDS

SECTIONS = {"grid": grid.run, "scalability": scalability.run, "kdci": direct_count.run}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.experiments", description=__doc__)
    add = parser.add_argument
    add("--file", type=Path, help="a FIMI file to use instead; implies --print-only")
    add("--gap", type=float, action="append", help="with --file: a percentage; repeat for more")
    add("--support", type=int, default=10, help="for kdci (10)")
    add("--patience", type=float, default=20, help="scalability skips longer runs (20 seconds)")
    report.main(parser, SECTIONS, report.DOCS / "experiments.md", WORDS[::-1])
