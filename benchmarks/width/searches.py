"""Shapes of data, gaps, large k and constraints."""

from functools import partial
from pathlib import Path
from typing import Any

from ..datasets import cached, generated
from ..forms import saved_as
from ..reference import check
from ..report import Report
from .jobs import Feature, Job, K, measure, mining


def _search(
    shape: str, share: int = 1, k: int | None = K, gap: int | str = "5%", **constraints: Any
) -> Feature:
    def feature(rows: int) -> Job:
        path = generated(shape, rows // share)
        most = gap if isinstance(gap, int) else rows // share * int(gap[:-1]) // 100
        job, found = mining(path, {}, k=k, max_gap=gap, **constraints)
        if k is None or constraints.get("ties"):
            check(found, path, len(found), most)
        else:
            check(found, path, k, most, **constraints)
        return job

    return feature


def _large_k(shape: str, transactions: int, share: int) -> Feature:
    return lambda rows: _search(shape, k=rows // share, gap="100%")(transactions)


def _window(rows: int) -> Job:
    path, window = generated("clicks", rows), rows // 4
    lines = partial(bytes.splitlines, keepends=True)
    tail = cached(
        f"tail-{path.name}",
        lambda out: out.write_bytes(b"".join(lines(path.read_bytes())[-window:])),
    )
    job, found = mining(path, {}, k=K, max_gap=window // 20, window=window)
    check(found, tail, K, window // 20)
    return job


def _buckets(rows: int) -> Job:
    """Times run from 1, so the first bucket is one short."""
    path = generated("sparse", rows)

    def merge(out: Path) -> None:
        lines = [b"", *path.read_bytes().splitlines()]
        buckets = (b" ".join(lines[at : at + 4]).split() for at in range(0, len(lines), 4))
        out.write_bytes(b"".join(b" ".join(set(bucket)) + b"\n" for bucket in buckets))

    job, found = mining(saved_as(path, "pami"), {"format": "pami"}, k=K, every=4, start=-4)
    in_buckets = [(items, support, gap // 4) for items, support, gap in found]
    check(in_buckets, cached(f"buckets-{path.name}", merge), K, rows)
    return job


def searches(report: Report) -> None:
    features = {
        "sparse": _search("sparse"),
        "clicks": _search("clicks"),
        "dense": _search("dense"),
        "rows of 300 items (1/50)": _search("long-rows", 50),
        "five million labels": _search("many-labels"),
        "sparse, gap 1": _search("sparse", gap=1),
        "clicks, gap 500": _search("clicks", gap=500),
        "sparse, gap 1%": _search("sparse", gap="1%"),
        "clicks, gap 100%": _search("clicks", gap="100%"),
        "dense, k = 100,000 and 1,000,000": _large_k("dense", 2000, 1),
        "sparse, k = 10,000 and 100,000": _large_k("sparse", 100_000, 10),
        "sparse, `min_length=4`": _search("sparse", min_length=4),
        "clicks, `min_length=3`": _search("clicks", min_length=3),
        "dense, `min_length=8`": _search("dense", min_length=8),
        "dense, `max_length=2`": _search("dense", max_length=2),
        "dense, `include` a rare item": _search("dense", include=["1"]),
        "dense, `exclude`": _search("dense", exclude=["0", "3", "6"]),
        "sparse, `closed`": _search("sparse", closed=True),
        "clicks, `closed`": _search("clicks", closed=True),
        "dense, `closed`": _search("dense", closed=True),
        "clicks, `ties`": _search("clicks", ties=True),
        "sparse, `min_coverage`": _search("sparse", gap="10%", min_coverage=0.95),
        "clicks, `slack`": _search("clicks", gap="10%", slack=1000),
        "dense, `min_on_time`": _search("dense", min_on_time=100),
        "sparse, all with 0.1% support": _search("sparse", k=None, min_support="0.1%"),
        "clicks, a window of a quarter": _window,
        "sparse, `every` 4 transactions": _buckets,
    }
    measure(report, features)
