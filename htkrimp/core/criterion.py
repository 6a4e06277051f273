"""Says what it takes to be regular, and holds the tallies that are judged by that."""

from array import array
from typing import Any

from ..model.extent import NO_LIMIT, Extent
from .binding import Pointer, ffi, ints, lib

MEASURES: int = lib.HTK_MEASURES
WANTED: int = lib.HTK_WANTED
OVERTIME, LATENESS, ON_TIME = lib.HTK_OVERTIME, lib.HTK_LATENESS, lib.HTK_ON_TIME
SPELL_COUNT, SPELL_DURATION = lib.HTK_SPELL_COUNT, lib.HTK_SPELL_DURATION
OCCURRENCES: int = lib.HTK_OCCURRENCES


class Criterion:
    """A criterion wraps an htk_criterion, and can be sent to another process."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.pointer = ffi.from_buffer("htk_criterion *", data)
        self.width: int = lib.htk_tally_width(self.pointer)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Criterion, (self._data,)

    @classmethod
    def _of(cls, made: Any) -> "Criterion":
        return cls(ffi.buffer(ffi.addressof(made))[:])

    @classmethod
    def plain(cls, extent: Extent | None = None) -> "Criterion":
        """Returns a criterion that every itemset passes if it occurs."""
        start, end = (extent.start, extent.end) if extent else (0, 0)
        return cls._of(lib.htk_strict(start, end, NO_LIMIT))

    @classmethod
    def of(cls, extent: Extent) -> "Criterion":
        gaps = extent.start, extent.end, extent.max_gap
        if extent.spells:
            return cls._of(lib.htk_in_spells(*gaps, *extent.spells))
        if extent.tolerance:
            return cls._of(lib.htk_tolerant(*gaps, *extent.tolerance))
        return cls._of(lib.htk_strict(*gaps))


class Tallies:
    """Each tally is an item's or an itemset's. A store has them by id, with the stream's at 0."""

    def __init__(self, criterion: Criterion, count: int = 0) -> None:
        self.criterion = criterion
        self._size = 8 * criterion.width
        self.data = bytearray(count * self._size)

    def __len__(self) -> int:
        return len(self.data) // self._size

    @property
    def pointer(self) -> Pointer:
        return ffi.from_buffer("int64_t[]", self.data)

    @property
    def supports(self) -> memoryview:
        return memoryview(self.data).cast("q")[:: self.criterion.width]

    def __getitem__(self, index: int) -> Any:
        """Returns an htk_figures, whose `measures` are valid while it lives."""
        return lib.htk_judge(self.criterion.pointer, self.pointer + index * self.criterion.width)

    def ends(self, index: int) -> tuple[int, int]:
        """Returns the times of the first and the last occurrence."""
        seen = ffi.cast("htk_summary *", self.pointer + index * self.criterion.width)
        return seen.first, seen.last

    def clear(self, index: int) -> None:
        """Makes this tally that of an item that never occurs."""
        self.data[index * self._size : (index + 1) * self._size] = bytes(self._size)

    def pick(self, indexes: "array[int]") -> "Tallies":
        picked = Tallies(self.criterion, len(indexes))
        arguments = picked.pointer, self.pointer, ints(indexes), len(indexes)
        lib.htk_tallies_pick(self.criterion.pointer, *arguments)
        return picked

    def join(self, places: "array[int]", later: "Tallies", shift: int) -> None:
        """Appends later[i] to the tally at places[i], which may lie past the end."""
        self.data += bytes(max(max(places) + 1 - len(self), 0) * self._size)
        arguments = self.pointer, ints(places), later.pointer, len(later), shift
        lib.htk_tallies_join(self.criterion.pointer, *arguments)
