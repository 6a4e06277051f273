"""Seeded synthetic transactions, a line each: `python -m benchmarks.generate T20I6 100000 > FILE`.

A shorter stream is a prefix of a longer one with the same shape and seed.
"""

import argparse
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

Array = NDArray[Any]
CHUNK_ROWS = 20_000


class Rows(NamedTuple):
    """Transactions end to end. None is empty, and each is sorted."""

    items: Array
    lengths: Array


Draw = Callable[[Generator], Rows]


def _as_sets(owners: Array, items: Array, labels: int) -> Rows:
    """Groups items by the row that owns them, without repeats."""
    bits = labels.bit_length()
    kind: Any = np.uint32 if CHUNK_ROWS << bits < 2**32 else np.int64
    keys = owners.astype(kind) << bits | items.astype(kind)
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    starts = np.searchsorted(keys, np.arange(CHUNK_ROWS + 1, dtype=kind) << bits)
    return Rows(keys & (1 << bits) - 1, np.diff(starts))


def quest(model: Generator, row_length: int, pattern_length: int, labels: int = 1000) -> Draw:
    """Baskets in the manner of IBM's Quest generator: unions of damaged patterns from a pool."""
    pool: list[Array] = [np.empty(0, np.int64)]
    for size in 1 + model.poisson(pattern_length - 1, 2000):
        inherited = model.permutation(pool[-1])[: int(size * min(model.exponential(0.5), 1))]
        pool.append(np.append(inherited, model.integers(labels, size=size - len(inherited))))
    sizes = np.array([len(pattern) for pattern in pool[1:]])
    starts, flat = np.cumsum(sizes) - sizes, np.concatenate(pool).astype(np.uint32)
    weights = model.exponential(size=len(sizes))
    urn = model.choice(len(sizes), 1 << 18, p=weights / weights.sum())
    survival = np.repeat(model.normal(0.75, 0.1, len(sizes)), sizes).astype(np.float32)
    survival[starts] = 1
    kept = np.add.reduceat(survival, starts)[urn].mean()

    def draw(random: Generator) -> Rows:
        counts = 1 + random.poisson(max(row_length / kept - 1, 0), CHUNK_ROWS)
        picks = urn[random.integers(len(urn), size=counts.sum())]
        lengths = sizes[picks]
        places = np.repeat(starts[picks] - np.cumsum(lengths) + lengths, lengths)
        places += np.arange(len(places))
        owners = np.repeat(np.repeat(np.arange(CHUNK_ROWS, dtype=np.uint32), counts), lengths)
        stays = np.flatnonzero(random.random(len(places), np.float32) < survival[places])
        return _as_sets(owners[stays], flat[places[stays]], labels)

    return draw


def clicks(model: Generator, row_length: int = 9, labels: int = 41_270) -> Draw:
    """Sessions of geometric length, over pages whose popularity follows Zipf's law."""
    pages = model.permutation(labels).astype(np.uint32)

    def draw(random: Generator) -> Rows:
        owners = np.repeat(np.arange(CHUNK_ROWS), random.geometric(1 / row_length, CHUNK_ROWS))
        ranks = np.exp(random.random(len(owners)) * np.log(labels)).astype(np.int64) - 1
        return _as_sets(owners, pages[ranks], labels)

    return draw


def dense(model: Generator, columns: int = 40) -> Draw:
    """Records of three-valued columns, each of which has one value most of the time."""
    rare = model.permutation(np.geomspace(0.005, 0.6, columns)).astype(np.float32)

    def draw(random: Generator) -> Rows:
        luck = random.random((CHUNK_ROWS, columns), np.float32)
        values = 3 * np.arange(columns, dtype=np.uint32) + (luck < rare) + (luck < rare / 3)
        return Rows(values.ravel(), np.full(CHUNK_ROWS, columns))

    return draw


SHAPES: dict[str, Callable[[Generator], Draw]] = {
    "sparse": partial(quest, row_length=10, pattern_length=4),
    "clicks": clicks,
    "dense": dense,
    "long-rows": partial(clicks, row_length=500),
    "many-labels": partial(clicks, labels=5_000_000),
}


def chunks(shape: str, rows: int, seed: int = 0) -> Iterator[Rows]:
    """`shape` is one of SHAPES, or names Quest baskets by their mean lengths, as in T20I6."""
    if sizes := re.fullmatch(r"T([1-9]\d*)I([1-9]\d*)", shape):
        draw = quest(default_rng(seed), int(sizes[1]), int(sizes[2]))
    elif shape in SHAPES:
        draw = SHAPES[shape](default_rng(seed))
    else:
        raise ValueError(f"the shape must be like T20I6, or one of {', '.join(SHAPES)}")
    for start in range(0, rows, CHUNK_ROWS):
        items, lengths = draw(default_rng([seed, 1, start]))
        lengths = lengths[: rows - start]
        yield Rows(items[: lengths.sum()], lengths)


def text(shape: str, rows: int, seed: int = 0) -> Iterator[bytes]:
    numerals = np.empty(0, "S8")
    for items, lengths in chunks(shape, rows, seed):
        if items.max() >= len(numerals):
            numerals = np.arange(items.max() * 9 // 8 + 1).astype("S7").astype("S8")
        # A cell is a numeral, zero bytes and a separator. Deleting the zeros beats formatting.
        cells = numerals.view(np.uint64)[items].view(np.uint8).reshape(-1, 8)
        cells[:, 7] = ord(" ")
        cells[np.cumsum(lengths) - 1, 7] = ord("\n")
        yield cells.tobytes().translate(None, b"\0")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.generate", description=__doc__)
    parser.add_argument("shape", help=f"{', '.join(SHAPES)}, or Quest baskets such as T20I6")
    parser.add_argument("rows", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    try:
        sys.stdout.buffer.writelines(text(arguments.shape, arguments.rows, arguments.seed))
    except ValueError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
