"""Checks answers without htkrimp: pyfim lists the frequent itemsets, and numpy finds their gaps."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import timedelta
from fractions import Fraction
from functools import cache, reduce
from itertools import chain, islice
from pathlib import Path
from typing import Any

import fim  # type: ignore[import-not-found]
import numpy as np

from .datasets import cached
from .generate import Array

Answer = list[tuple[tuple[int, ...], int, int]]
SECOND = timedelta(seconds=1)


class WrongAnswer(Exception):
    pass


def _number(label: Any) -> int:
    return int(label.rpartition("-")[2] if isinstance(label, str) else label)


def plain(result: Iterable[Sequence[Any]]) -> Answer:
    """Labels become the numbers that they end in, and durations seconds."""
    number = cache(_number)
    return [
        (tuple(map(number, items)), support, gap // SECOND if isinstance(gap, timedelta) else gap)
        for items, support, gap in result
    ]


def from_jsonl(text: bytes) -> Answer:
    rows = map(json.loads, text.splitlines())
    return plain((row["items"], row["support"], row["regularity"]) for row in rows)


def same(found: Sequence[Any], expected: Sequence[Any], what: object) -> None:
    for rank, (ours, theirs) in enumerate(zip(found, expected, strict=False), 1):
        if ours != theirs:
            raise WrongAnswer(f"{what}: number {rank} is {ours}, and should be {theirs}")
    if len(found) != len(expected):
        raise WrongAnswer(f"{what}: there are {len(found)}, and should be {len(expected)}")


def same_set(found: Iterable[Hashable], expected: Iterable[Hashable], what: object) -> None:
    """In any order. Only hashes are kept, since there may be millions."""
    ours, theirs = Counter(map(hash, found)), Counter(map(hash, expected))
    if ours.items() != theirs.items():
        wrong, absent = (ours - theirs).total(), (theirs - ours).total()
        raise WrongAnswer(f"{what}: {wrong} are wrong, and {absent} are missing")


class Occurrences:
    """Where each item of a file of numerals occurs."""

    def __init__(self, path: Path) -> None:
        text = path.read_bytes().removesuffix(b"\n").replace(b"\n", b" -1 ") + b" -1"
        cells = np.fromstring(text, np.int32, sep=" ")
        ends = cells < 0
        self.transactions = int(ends.sum())
        tids = np.cumsum(ends, dtype=np.int32)[~ends]
        self._keys = np.sort(cells[~ends].astype(np.int64) << 32 | tids)
        self._bitmap = cache(self._make_bitmap)

    def _make_bitmap(self, item: int) -> Array:
        first, last = np.searchsorted(self._keys, [item << 32, item + 1 << 32])
        present = np.zeros(self.transactions, bool)
        present[self._keys[first:last] & 0xFFFFFFFF] = True
        return np.packbits(present)

    def tids(self, items: Iterable[int]) -> Array:
        bits = np.unpackbits(reduce(np.bitwise_and, map(self._bitmap, items)))
        return np.flatnonzero(bits.view(bool)) + 1

    def gaps(self, items: Iterable[int]) -> Array:
        return np.diff(self.tids(items), prepend=0, append=self.transactions)

    def regularity(self, items: Iterable[int]) -> int:
        return int(self.gaps(items).max())

    def confirm(self, rows: Answer, what: object) -> None:
        """Raises unless each row has its true support and regularity."""
        true = [(items, len(self.tids(items)), self.regularity(items)) for items, *_ in rows]
        same(rows, true, what)


def _passes(gaps: Array, gap: int, asked: dict[str, Any]) -> bool:
    """`asked` has at most one tolerance."""
    if "slack" in asked:
        behind = np.cumsum(np.append(0, gaps - gap))
        return bool((behind - np.minimum.accumulate(behind)).max() <= asked["slack"])
    if "min_on_time" in asked:
        return bool((gaps[1:-1] <= gap).sum() >= asked["min_on_time"])
    lost = int(np.maximum(gaps - gap, 0).sum())
    return bool(lost <= (1 - Fraction(str(asked.get("min_coverage", 1)))) * int(gaps.sum()))


def _regular(path: Path, gap: int, support: int, constraints: dict[str, Any]) -> Iterator[Any]:
    """Every regular itemset that has this support or more, in rank order."""
    include = set(map(int, constraints.get("include", ())))
    exclude = set(map(int, constraints.get("exclude", ())))
    number = cache(int)  # pyfim borrows its items, and hangs if they are freed while it runs
    with path.open() as file:
        rows: Iterable[Any] = (list(map(number, line.split())) for line in file)
        if exclude:
            rows = (set(row) - exclude for row in rows)
        if include:  # only the transactions that hold them matter, and the rest could be many
            rows = (row for row in rows if include.issubset(row))
        # Without a blank row, pyfim leaves out the itemsets that every transaction holds.
        frequent = fim.fpgrowth(
            chain(rows, [[]]),
            target="c" if constraints.get("closed") else "s",
            supp=-support,
            zmin=constraints.get("min_length", 1),
            zmax=constraints.get("max_length", -1),
        )
    occurrences = Occurrences(path)
    ranked = sorted((-count, len(items), sorted(items)) for items, count in frequent)
    for negated, _, items in ranked:
        if include.issubset(items) and _passes(gaps := occurrences.gaps(items), gap, constraints):
            yield items, -negated, int(gaps.max())


def check(found: Answer, path: Path, k: int, gap: int, **constraints: Any) -> None:
    """Raises unless this is the file's top k.

    The search for the truth stops at the support that is claimed for the k-th. That is sound: a
    claim that is too high leaves fewer than k, and one that is too low changes nothing.
    """
    what = f"{path.name}, k {k}, gap {gap} {constraints or ''}"
    if len(found) >= k:
        support = found[-1][1]
    elif constraints.keys() & {"slack", "min_on_time", "min_coverage"}:
        support = 1
    else:  # fewer occurrences than this cannot be regular
        support = max((len(path.read_bytes().splitlines()) - 1) // gap, 1)

    def write(out: Path) -> None:
        out.write_text(json.dumps(list(islice(_regular(path, gap, support, constraints), k))))

    key = hashlib.sha256(f"{what} {support} {path.stat().st_size}".encode()).hexdigest()[:16]
    same(found, plain(json.loads(cached(f"answer-{key}.json", write).read_text())), what)
