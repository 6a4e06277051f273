"""Where the input files are: public sets in HTKRIMP_DATA, generated ones in HTKRIMP_BENCH_CACHE."""

import os
from collections.abc import Callable
from pathlib import Path

from . import generate

ROOT = Path(__file__).resolve().parents[1]
PUBLIC = Path(os.environ.get("HTKRIMP_DATA", ROOT.parent / "shared")).resolve()
CACHE = Path(os.environ.get("HTKRIMP_BENCH_CACHE", ROOT / "build" / "benchmarks")).resolve()

WHOLE_SETS = {
    "chess": 191,
    "connect": 2026,
    "mushroom": 649,
    "retail": 8816,
    "T10I4D100K": 8000,
    "fruithut": 10918,
}
"""The public sets that are at hand in full, each with the gap at which it is mined."""

ROWS_IN_400_MB = {"sparse": 10_400_000, "dense": 3_250_000}


class Missing(Exception):
    """A section cannot run without this."""


def public(name: str) -> Path:
    path = PUBLIC / "data" / "fimi" / f"{name}.dat"
    if not path.exists():
        raise Missing(f"there is no {path}: set HTKRIMP_DATA")
    return path


def cached(name: str, write: Callable[[Path], object]) -> Path:
    """A file in the cache. It gets its name only once `write` has finished it."""
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = CACHE / f"unfinished-{os.getpid()}-{name}"
        try:
            write(unfinished)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
    return path


def generated(shape: str, rows: int, seed: int = 0) -> Path:
    def write(path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(generate.text(shape, rows, seed))

    return cached(f"{shape}-{rows}-{seed}.dat", write)


def repeated(source: Path, copies: int) -> Path:
    return cached(
        f"{copies}x-{source.name}", lambda out: out.write_bytes(source.read_bytes() * copies)
    )


def read_lists(path: Path) -> list[list[str]]:
    with path.open() as file:
        return list(map(str.split, file))
