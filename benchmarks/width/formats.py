"""The same transactions in each form that can be read."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import htkrimp

from ..datasets import generated, read_lists
from ..forms import EPOCH, LONG_COLUMNS, date, saved_as
from ..reference import check, plain
from ..report import Report
from .jobs import GAP, Feature, Job, K, measure, mining

DATES: dict[str, Any] = {"max_gap": f"{GAP}s", "start": EPOCH}


def _file(
    form: str,
    reading: dict[str, Any] | None = None,
    shape: str = "sparse",
    share: int = 1,
    **options: Any,
) -> Feature:
    def feature(rows: int) -> Job:
        path = generated(shape, rows // share)
        settings = {"k": K, "max_gap": GAP} | options
        job, found = mining(saved_as(path, form) if form else path, reading or {}, **settings)
        check(found, path, K, GAP)
        return job

    return feature


def _objects(
    make: Callable[[Path], Any], share: int = 5, add: bool = False, **options: Any
) -> Feature:
    def feature(rows: int) -> Job:
        path = generated("sparse", rows // share)
        source = make(path)
        settings: dict[str, Any] = {"max_gap": GAP} | options

        def call() -> Any:
            if not add:
                return htkrimp.mine(source, K, **settings)
            with htkrimp.Miner(**settings) as miner:
                for time, items in source:
                    miner.add(items, time)
                return miner.top(K)

        check(plain(call()), path, K, GAP)
        return Job(call)

    return feature


def _pairs(time: Callable[[int], Any], path: Path) -> list[Any]:
    return [(time(tid), row) for tid, row in enumerate(read_lists(path), 1)]


def _table(library: str, path: Path) -> Any:
    read = getattr(import_module(library), "read_table" if "arrow" in library else "read_parquet")
    return htkrimp.read(read(saved_as(path, "parquet")), **LONG_COLUMNS)


def formats(report: Report) -> None:
    features = {
        "whitespace": _file(""),
        **{f"the same as .{form}": _file(form) for form in ("gz", "zst")},
        **{f"the same as .{form} (1/5)": _file(form, share=5) for form in ("bz2", "xz")},
        "UTF-16 with CRLF": _file("utf16.txt", {"encoding": "utf-16"}),
        "basket CSV": _file("csv"),
        "basket CSV, quoted names": _file("quoted.csv"),
        "labels of 81 bytes (1/5)": _file("urls.txt", share=5),
        "SPMF with times": _file("spmf", start=0),
        "PAMI": _file("pami", {"format": "pami"}, start=0),
        "JSON Lines (1/5)": _file("jsonl", share=5),
        "JSON Lines with dates (1/5)": _file(
            "objects.jsonl", {"item": "items", "time": "at"}, share=5, **DATES
        ),
        "one-hot CSV, dense (1/5)": _file("onehot.csv", shape="dense", share=5),
        "long CSV (1/5)": _file("long.csv", LONG_COLUMNS, share=5),
        "long CSV with dates (1/5)": _file(
            "long.csv", LONG_COLUMNS | {"time": "date"}, share=5, **DATES
        ),
        "long Parquet (1/5)": _file("parquet", LONG_COLUMNS, share=5),
        "long pandas table (1/5)": _objects(partial(_table, "pandas")),
        "long Polars table (1/5)": _objects(partial(_table, "polars")),
        "long Arrow table (1/5)": _objects(partial(_table, "pyarrow.parquet")),
        "lists of str (1/5)": _objects(read_lists),
        "sets of str (1/5)": _objects(lambda path: list(map(set, read_lists(path)))),
        "lists of bytes (1/5)": _objects(
            lambda path: [[b"%04d" % int(x) for x in row] for row in read_lists(path)]
        ),
        "pairs with numeric times (1/5)": _objects(partial(_pairs, int), timed=True, start=0),
        "pairs with datetimes (1/5)": _objects(partial(_pairs, date), timed=True, **DATES),
        "`add` with datetimes (1/5)": _objects(partial(_pairs, date), add=True, **DATES),
    }
    measure(report, features)
