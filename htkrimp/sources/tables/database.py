"""A private duckdb database, which sorts out of core in a folder that does not outlive it."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ...model.errors import InputError
from ...model.parameters import format_size
from ...model.settings import Resources

LEAST_MEMORY_LIMIT = 256 * 10**6
MEMORY_PER_THREAD = 60 * 10**6
PREFIX = "htkrimp-table-"


def literal(text: str) -> str:
    """Not a bound parameter: those make duckdb import pandas, which takes longer than most jobs."""
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def _locked(folder: str, flags: int = 0) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield descriptor
    finally:
        os.close(descriptor)


def _clear_leftovers(parent: str) -> None:
    """A run locks its folder before it writes there, and a killed one's lock is gone."""
    for name in os.listdir(parent):
        if name.startswith(PREFIX):
            folder = os.path.join(parent, name)
            with suppress(OSError), _locked(folder, fcntl.LOCK_NB) as descriptor:
                if os.fstat(descriptor).st_uid == os.getuid() and os.listdir(descriptor):
                    shutil.rmtree(folder)


@contextmanager
def scratch_folder(parent: str | None) -> Iterator[str]:
    with suppress(OSError):
        _clear_leftovers(parent or tempfile.gettempdir())
    folder = tempfile.mkdtemp(prefix=PREFIX, dir=parent)
    try:
        with _locked(folder):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class Database:
    def __init__(self, folder: str, resources: Resources) -> None:
        try:
            import duckdb
        except ModuleNotFoundError:
            raise ImportError(
                "reading this table needs duckdb: run pip install duckdb,"
                ' or pip install ".[tables]" in the source folder of htkrimp'
            ) from None
        self._limit = resources.memory_limit
        if self._limit < LEAST_MEMORY_LIMIT:
            raise ValueError(
                f"memory_limit must be at least {format_size(LEAST_MEMORY_LIMIT)} to read a table,"
                f" not {format_size(self._limit)}"
            )
        memory = self._limit // 2  # the miner may hold the other half
        self.name = "the table"
        self._duckdb = duckdb
        self._connection = duckdb.connect(
            config={
                "memory_limit": f"{memory}B",
                "threads": max(1, min(resources.threads, memory // MEMORY_PER_THREAD)),
                "temp_directory": os.path.join(folder, "sort"),
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
            }
        )
        self.run("SET enable_progress_bar = false")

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
                    f" raise memory_limit, or free some room in spill_dir ({cause})"
                ) from None
            if isinstance(error, duckdb.IOException):
                raise OSError(f"{self.name}: {cause} (scratch files go to spill_dir)") from None
            raise InputError(cause, self.name) from None

    def run(self, query: str) -> list[tuple[Any, ...]]:
        with self._errors():
            return self._connection.execute(query).fetchall()

    def row(self, query: str) -> tuple[Any, ...]:
        """The first row, or an empty one."""
        return next(iter(self.run(query)), ())

    def columns(self, relation: str) -> list[tuple[str, str]]:
        """Their names and types."""
        return [row[:2] for row in self.run(f"DESCRIBE SELECT * FROM {relation}")]

    def register(self, name: str, table: object) -> None:
        with self._errors():
            self._connection.register(name, table)

    def close(self) -> None:
        self._connection.close()
