"""Lists the files that a folder stands for."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import Any

from ...model.errors import InputError
from .compression import ENDINGS
from .opening import STANDARD_INPUT, is_path

_PASSED_OVER = (".", "_", "~$")  # These start hidden files, Spark's markers and Excel's locks.


def _by_number(name: str) -> list[str | int]:
    """Returns a sorting key under which month=9 comes before month=10."""
    parts = enumerate(re.split(r"([0-9]+)", name))
    return [int(part) if place % 2 else part for place, part in parts]


def _is_passed_over(path: str) -> bool:
    name = os.path.basename(path)
    return name.endswith(".crc") or (name.startswith(_PASSED_OVER) and "=" not in name)


def _walk(folder: str) -> Iterator[str]:
    names = sorted(os.listdir(folder), key=_by_number)
    if "_delta_log" in names:
        cause = "a Delta table keeps files that no longer count: read it with Polars or deltalake"
        raise InputError(cause, folder)
    for name in names:
        path = os.path.join(folder, name)
        if not os.path.isdir(path):
            yield path
        elif not _is_passed_over(path):
            yield from _walk(path)


def _kind(path: str) -> str:
    """Returns the file's extension, without that of compression or a rotated log's number."""
    endings = os.path.basename(path).lower().split(".")[1:]
    return next((it for it in endings[::-1] if it.isalpha() and f".{it}" not in ENDINGS), "")


def _files_in(folder: str) -> list[str]:
    """Returns the folder's files at any depth, in the order of their names."""
    everything = list(_walk(folder))
    if not (paths := list(filterfalse(_is_passed_over, everything))):
        raise InputError("the folder holds no files", folder)
    if odd := next((path for path in paths if _kind(path) != _kind(paths[0])), None):
        one, other = (os.path.relpath(path, folder) for path in (paths[0], odd))
        cause = f"the folder holds files of several kinds, such as {one} and {other}"
        raise InputError(f"{cause}: name the files", folder)
    for path in filter(_is_passed_over, everything):
        if os.path.basename(path).startswith("_") and _kind(path) == _kind(paths[0]) != "":
            cause = "a name that starts with _ is passed over, but this file may hold data"
            raise InputError(f"{cause}: rename it, or name the files", path)
    return paths


def expanded(files: Iterable[Any]) -> list[Any]:
    """Returns the files, with each folder replaced by those in it."""
    opened: list[Any] = []
    for file in files:
        is_folder = is_path(file) and file != STANDARD_INPUT and os.path.isdir(file)
        opened += _files_in(os.fsdecode(file)) if is_folder else [file]
    return opened
