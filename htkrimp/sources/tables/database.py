"""Runs a private duckdb database, which sorts out of core in a folder that does not outlive it."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import compress, count, islice
from pathlib import Path
from typing import Any, TypeVar

from ...core.arrow import column_bytes
from ...model.errors import InputError, OptionError, option
from ...model.parameters import format_size
from ...model.settings import Resources
from ...util.extras import need

LEAST_MEMORY_LIMIT = 256 * 10**6
MEMORY_PER_THREAD = 60 * 10**6
PREFIX = "htkrimp-scratch-"  # Release 0.2.0 would delete a "htkrimp-table-" that is in use.
ABANDONED_SECONDS = 2 * 86_400

Key = TypeVar("Key")


def literal(text: str) -> str:
    """A bound parameter would make duckdb import pandas, which takes longer than most jobs."""
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def replaced(text: str, changes: Mapping[str, str]) -> str:
    """Returns SQL that makes these changes in turn. It is far quicker than `translate`."""
    for old, new in changes.items():
        text = f"replace({text}, {literal(old)}, {literal(new)})"
    return text


def differs(columns: Iterable[str], neighbour: str = "lag", order: str = "") -> str:
    """Returns SQL for whether a row differs from the one before it, or with "lead" the next."""
    return " OR ".join(f"{it} IS DISTINCT FROM {neighbour}({it}) OVER ({order})" for it in columns)


def scratch_folder(parent: str | None) -> "tempfile.TemporaryDirectory[str]":
    """Makes a folder, after deleting those of killed runs, in which nothing changed for days."""
    for folder in Path(parent or tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError):
            changed = max(path.lstat().st_mtime for path in [folder, *folder.iterdir()])
            if time.time() - changed > ABANDONED_SECONDS:
                shutil.rmtree(folder)
    return tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent, ignore_cleanup_errors=True)


def append(path: str, data: bytes) -> None:
    """Appends to a scratch file. An error names the option that says where those go."""
    try:
        with open(path, "ab") as file:
            file.write(data)
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror} (see {option('spill_dir')})", path) from None


class Database:
    def __init__(self, folder: str, resources: Resources) -> None:
        self._duckdb = need("duckdb", "reading this table")
        self._limit = resources.memory_limit
        if self._limit < LEAST_MEMORY_LIMIT:
            raise OptionError(
                "memory_limit",
                f"must be at least {format_size(LEAST_MEMORY_LIMIT)} to read a table,"
                f" not {format_size(self._limit)}",
            )
        self.memory = memory = self._limit // 2  # The miner may hold the other half.
        self.name = "the table"
        self._connection = self._duckdb.connect(
            config={
                "memory_limit": f"{memory}B",
                "threads": max(1, min(resources.threads, memory // MEMORY_PER_THREAD)),
                "temp_directory": os.path.join(folder, "sort"),
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
            }
        )
        self.folder = folder
        self.files: list[str] = []  # These inputs are read where they lie.
        self._numbers = count()
        # The last two would be the machine's. Our own objects are text: see frames.py.
        self.run(
            "SET enable_progress_bar = false; SET pandas_analyze_sample = 0;"
            " SET TimeZone = 'UTC'; SET Calendar = 'gregorian'"
        )

    def confine(self) -> None:
        """From now on, SQL reaches no file but those in the scratch folder, and `files`."""
        self.run(
            f"SET allowed_directories = [{literal(self.folder)}];"
            f" SET allowed_paths = [{', '.join(map(literal, self.files))}];"
            " SET enable_external_access = false; SET lock_configuration = true"
        )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        duckdb = self._duckdb
        try:
            yield
        except (duckdb.Error, RuntimeError) as error:
            cause = str(error).strip().split("\n")[0]
            if isinstance(error, duckdb.InterruptException) or cause == "Query interrupted":
                self._connection.interrupt()
                raise KeyboardInterrupt from None
            if isinstance(error, duckdb.OutOfMemoryException):
                raise MemoryError(
                    f"the table cannot be sorted within {format_size(self._limit)}:"
                    f" raise {option('memory_limit')}, or free some room in"
                    f" {option('spill_dir')} ({cause})"
                ) from None
            if isinstance(error, duckdb.IOException):
                hint = f"scratch files go to {option('spill_dir')}"
                raise OSError(f"{self.name}: {cause} ({hint})") from None
            raise InputError(cause, self.name) from None

    def run(self, query: str) -> list[tuple[Any, ...]]:
        with self._errors():
            return list(self._connection.execute(query).fetchall())

    def row(self, query: str) -> tuple[Any, ...]:
        """Returns the query's first row, or an empty one."""
        return next(iter(self.run(query)), ())

    def passing(self, relation: str, tests: Mapping[Key, str]) -> list[Key]:
        """Returns the keys of the tests that hold. Each is an aggregate over the relation."""
        found = self.row(f"SELECT {', '.join(tests.values())} FROM {relation}") if tests else ()
        return list(compress(tests, found))

    def column(self, query: str) -> Iterator[Any]:
        """Yields the values of the query's first column, a few thousand at a time."""
        with self._errors():
            result = self._connection.execute(query)
            while rows := result.fetchmany(4096):
                yield from (row[0] for row in rows)

    def column_bytes(self, query: str, widths: list[int]) -> list[bytes]:
        """Returns each column's values end to end, given their widths in bytes, or 0 for text."""
        with self._errors():
            return column_bytes(self._connection.sql(query).__arrow_c_stream__(), widths)

    def new_name(self) -> str:
        return f"table_{next(self._numbers)}"

    def load(self, columns: tuple[str, str], rows: Iterable[tuple[int, int]]) -> str:
        """Makes a table of pairs of numbers, and gives its name."""
        name, lines = self.new_name(), map(b"%d,%d\n".__mod__, rows)
        append(path := os.path.join(self.folder, name), b"")
        while chunk := b"".join(islice(lines, 1 << 16)):
            append(path, chunk)
        types = ", ".join(f"'{column}': 'BIGINT'" for column in columns)
        self.run(
            f"CREATE TABLE {name} AS FROM read_csv({literal(path)}, auto_detect = false,"
            f" header = false, hive_partitioning = false, columns = {{{types}}})"
        )
        os.unlink(path)
        return name

    def columns(self, relation: str) -> dict[str, str]:
        """Returns the types of a relation's columns, by name."""
        return dict(row[:2] for row in self.run(f"DESCRIBE SELECT * FROM {relation}"))

    def register(self, name: str, table: object) -> None:
        with self._errors():
            self._connection.register(name, table)

    def close(self) -> None:
        self._connection.close()
