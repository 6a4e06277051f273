"""Passing over the rows that were fed before, where rows have times but no ids.

Such a row is a transaction, and two may well be alike. So each row that was fed excuses only one.
"""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, pairwise

from ...core.lines import hash_rows
from ...sources.batch import Batch
from ...stream.fed import EVENTS, Chunk, Fed, moment


def _hashes_of(batch: Batch) -> "array[int]":
    return hash_rows(batch.text, batch.times, batch.clock.scale)


def _only(batch: Batch, wanted: Iterable[bool]) -> Batch:
    return Batch.of(compress(batch.rows(), wanted), batch.clock)


def _overlap(fed: "array[int]", new: "array[int]") -> "array[int]":
    """Of the rows that share the newest time, those that come again at the start of an input.

    An export starts with all of them, or with the last few. Any others are alike by chance.
    """
    if Counter(fed) <= Counter(new):
        return fed
    ours, theirs = memoryview(fed), memoryview(new)
    for count in range(min(len(fed), len(new)), 0, -1):
        if fed[-count] == new[0] and ours[-count:] == theirs[:count]:
            return fed[-count:]
    return array("Q")


class Repeats:
    """`newest` is the moment of the last transaction that was fed."""

    def __init__(self, fed: Fed, newest: int | None) -> None:
        self.passed = 0
        self._fed, self._newest = fed, newest
        self._earlier = {chunk for chunk in fed.chunks if chunk.kind == EVENTS}
        self._loaded: dict[Chunk, array[int]] = {}
        self._unmatched: Counter[int] = Counter()

    def _load(self, first: int, last: int) -> None:
        """Keeps in memory only the chunks of these moments, as rows come in order."""
        for chunk in [chunk for chunk in self._loaded if chunk.last < first]:
            for hash in self._loaded.pop(chunk):
                self._unmatched.pop(hash, None)
        for chunk in self._fed.between(EVENTS, first, last):
            if chunk in self._earlier and chunk not in self._loaded:
                self._loaded[chunk] = array("Q", self._fed.read(chunk))
                self._unmatched.update(self._loaded[chunk])

    def _without_matches(self, batch: Batch) -> Batch:
        if not self._unmatched:
            return batch
        unmatched, wanted = self._unmatched, []
        for hash in _hashes_of(batch):
            left = unmatched.get(hash)
            wanted.append(not left)
            if left:
                unmatched[hash] = left - 1
        self.passed += wanted.count(False)
        if all(wanted):
            return batch
        return _only(batch, wanted) if any(wanted) else Batch(b"", clock=batch.clock)

    def _from_newest(self, batches: Iterator[Batch], newest: int) -> Iterator[Batch]:
        """For an input that starts at the very time at which the last one ended."""
        opening, new, fed = [], array("Q"), array("Q")
        for batch in batches:
            opening.append(batch)
            new += _hashes_of(batch)
            if moment(batch.times[-1], batch.clock) != newest:
                break
        for chunk in self._fed.between(EVENTS, newest, newest):
            if chunk.first == newest:
                fed.frombytes(self._fed.read(chunk))
        self._unmatched = Counter(_overlap(fed, new))
        yield from map(self._without_matches, opening)
        yield from batches

    def new_rows(
        self, batches: Iterator[Batch], is_appended: Callable[[Batch], bool]
    ) -> Iterator[Batch]:
        """The batches, which are not empty, without the rows that were fed."""
        newest = self._newest
        for batch in batches:
            if newest is None or is_appended(batch):
                yield batch
                continue
            first = moment(min(batch.times), batch.clock)
            if first == newest and not self._loaded:
                yield from self._from_newest(chain([batch], batches), newest)
                return
            self._load(first, moment(max(batch.times), batch.clock))
            yield self._without_matches(batch)


def record(fed: Fed, batch: Batch, half_lines: dict[int, str]) -> None:
    """Keeps the hashes of new rows. `half_lines` has the keys of those among them, by place.

    Such a line gets a chunk of its own, and so do the rows that share the time before a cut.
    """
    hashes, times, clock = _hashes_of(batch), batch.times, batch.clock
    keys = {batch.places.index(place): key for place, key in half_lines.items()}
    cuts = {0, len(times), *keys, *(row + 1 for row in keys)}
    cuts |= {bisect_left(times, times[end - 1], 0, end) for end in cuts if end}
    for start, end in pairwise(sorted(cuts)):
        first, last = (moment(pick(times[start:end]), clock) for pick in (min, max))
        fed.add(Chunk(EVENTS, first, last, keys.get(start, "")), hashes[start:end].tobytes())
