"""Loads the extension module, turns its status codes into errors, and owns its handles."""

import os
import weakref
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Self

from ..model.errors import option
from ..model.parameters import Share, format_size

try:
    native: Any = import_module("htkrimp._native")
except ModuleNotFoundError as error:
    if error.name != "htkrimp._native":
        raise
    raise ImportError(
        "htkrimp was imported from its source folder, where the C core is not built."
        " Run `pip install -e .` there, or start Python in another folder."
    ) from None

ffi: Any = native.ffi
lib: Any = native.lib
if not lib.htk_python_install(native.__name__.encode()):  # This adds csrc/python to `native`.
    raise ImportError("htkrimp's extension could not be set up")

Pointer = Any
Gate: Any = native.Gate  # csrc/python/gate.c defines this type.
Bytes = bytes | bytearray | memoryview
_ARRAYS = {"I": "uint32_t[]", "i": "int32_t[]", "q": "int64_t[]"}


class InvalidData(ValueError):
    """The core refused what it was given."""


class TooLate(InvalidData):
    """A row is earlier than those before it, by more than is allowed."""


class OverBudget(MemoryError):
    """Memory ran out. The two arguments are what happened, and what may help."""

    def __str__(self) -> str:
        return "{} by what cannot be spilled, mostly distinct labels: {}".format(*self.args)


def ints(values: "array[int]") -> Pointer:
    return ffi.from_buffer(_ARRAYS[values.typecode], values)


def zeros(typecode: str, count: int) -> "array[Any]":
    return array(typecode, [0]) * count


def copied(typecode: str, values: Pointer, count: int) -> "array[int]":
    copy = array(typecode)
    copy.frombytes(ffi.buffer(values, count * copy.itemsize))
    return copy


def fraction(share: Share) -> tuple[int, int]:
    """Returns a share as two 64-bit words. Past 18 decimals it is rounded up."""
    return share if share.denominator <= 10**18 else (share.ceil(10**18), 10**18)


class Handle:
    """A handle owns a C object, and keeps alive what that points to for as long as it exists."""

    pointer: Pointer

    def _own(self, pointer: Pointer, free: Callable[[Pointer], None], *needed: object) -> None:
        self.pointer = pointer
        # In a reference cycle, ffi.gc might free an owner before what depends on it.
        self._free = weakref.finalize(self, lambda *_: free(pointer), *needed)
        self._free.atexit = False

    def _create(self, name: str, budget: "Budget", *arguments: object, needed: object = ()) -> None:
        """Calls htk_NAME_new, whose last argument receives the handle."""
        out = ffi.new(f"htk_{name} **")
        if status := getattr(lib, f"htk_{name}_new")(*arguments, out):
            lib.htk_free(out[0])
            budget.check(status)
        self._budget = budget
        self._own(out[0], lib.htk_free, budget, needed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Frees the C object now, as a traceback could keep this handle alive for long."""
        del self.pointer
        self._free()


class Budget(Handle):
    def __init__(self, limit: int, other_remedy: Callable[[], str] = str) -> None:
        self._other_remedy = other_remedy
        self.limit = limit
        self.stopped = False
        """Another thread sets this to end the work, as every call to the core is checked."""
        if (pointer := lib.htk_budget_new(limit)) == ffi.NULL:
            raise MemoryError
        self._own(pointer, lib.htk_budget_free)

    def check(self, status: int) -> None:
        if self.stopped:
            raise InterruptedError
        if not status:
            return
        if status == lib.HTK_NO_MEMORY:
            more = f"raise {option('memory_limit')} (a saved miner can be loaded with more)"
            raise OverBudget(
                f"the memory limit of {format_size(self.limit)} was reached",
                ", or ".join(filter(None, [more, self._other_remedy()])),
            )
        if status == lib.HTK_IO_ERROR:
            cause = f"{os.strerror(ffi.errno)} in the spill file (see {option('spill_dir')})"
            raise OSError(ffi.errno, cause)
        if status in (lib.HTK_TIME_BACKWARDS, lib.HTK_MIXED_ZONES):
            raise TooLate("a time is earlier than the one before it")
        raise InvalidData("the data is not consistent")

    def charge(self, size: int) -> None:
        """Counts memory that Python holds against the limit; a negative size gives it back."""
        self.check(lib.htk_budget_charge(self.pointer, size))

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        self.charge(size)
        try:
            yield
        finally:
            self.charge(-size)

    @contextmanager
    def overdrawn(self) -> Iterator[None]:
        """Leaves room for one more row, even if that makes the dictionary grow."""
        try:
            lib.htk_budget_overdraft(self.pointer, self.limit + 32 * 10**6)
            yield
        finally:
            lib.htk_budget_overdraft(self.pointer, 0)

    @property
    def used(self) -> int:
        return int(lib.htk_budget_used(self.pointer))

    @property
    def peak(self) -> int:
        return int(lib.htk_budget_peak(self.pointer))
