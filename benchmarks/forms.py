"""A generated file's transactions as users have them. Transaction n has the time n, or n seconds
after EPOCH, so with a `start` every form gives the plain file's answer."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from shutil import copyfileobj
from sys import version_info
from typing import Any

from .datasets import cached

EPOCH = datetime(2024, 1, 1)
LONG_COLUMNS: dict[str, Any] = {"transaction": "invoice", "item": "product"}

Writer = Callable[[Path, Path], None]


@cache
def name(numeral: str) -> str:
    return f"product-{numeral:0>7}"


def date(tid: int) -> datetime:
    return EPOCH + timedelta(seconds=tid)


def _rows(source: Path) -> Iterator[tuple[int, list[str]]]:
    with source.open() as file:
        yield from enumerate(map(str.split, file), 1)


def _lines(line: Callable[[int, list[str]], str], head: str = "", code: str = "utf-8") -> Writer:
    def write(source: Path, path: Path) -> None:
        with path.open("w", encoding=code, newline="") as file:
            file.write(head)
            file.writelines(line(tid, row) + "\n" for tid, row in _rows(source))

    return write


def _compressed(module: str, **level: int) -> Writer:
    def write(source: Path, path: Path) -> None:
        with source.open("rb") as plain, import_module(module).open(path, "wb", **level) as packed:
            copyfileobj(plain, packed)

    return write


def _long_rows(tid: int, row: list[str]) -> str:
    start = f"{date(tid)},{tid},"
    return "\n".join(start + name(item) for item in row)


def _one_hot(_: int, row: list[str]) -> str:
    cells = ["0"] * 120
    for item in row:
        cells[int(item)] = "1"
    return ",".join(cells)


def _parquet(source: Path, path: Path) -> None:
    table = import_module("pyarrow.csv").read_csv(saved_as(source, "long.csv"))
    import_module("pyarrow.parquet").write_table(table, path)


FORMS: dict[str, Writer] = {
    "gz": _compressed("gzip", compresslevel=4),
    "bz2": _compressed("bz2"),
    "xz": _compressed("lzma", preset=0),
    "zst": _compressed("compression.zstd" if version_info >= (3, 14) else "backports.zstd"),
    "utf16.txt": _lines(lambda _, row: " ".join(row) + "\r", code="utf-16"),
    "csv": _lines(lambda _, row: ",".join(row)),
    "quoted.csv": _lines(lambda _, row: ",".join(f'"a, {name(item)}"' for item in row) + "\r"),
    "urls.txt": _lines(lambda _, row: " ".join("/shop/aisle" * 6 + name(item) for item in row)),
    "spmf": _lines(lambda tid, row: f"{' '.join(row)}|{tid}", "@CONVERTED_FROM_TEXT\n"),
    "pami": _lines(lambda tid, row: "\t".join([str(tid), *row])),
    "jsonl": _lines(lambda _, row: json.dumps(row)),
    "objects.jsonl": _lines(lambda tid, row: json.dumps({"at": str(date(tid)), "items": row})),
    "onehot.csv": _lines(_one_hot, ",".join(name(str(item)) for item in range(120)) + "\n"),
    "long.csv": _lines(_long_rows, "date,invoice,product\n"),
    "parquet": _parquet,
}


def saved_as(source: Path, form: str) -> Path:
    return cached(f"{source.stem}.{form}", partial(FORMS[form], source))
