"""The chapter's measure of memory: the ints in the tidsets of the k entries of the top-k list."""

import json
from functools import partial
from pathlib import Path

import numpy as np

import htkrimp

from ..datasets import cached
from ..generate import Array
from ..reference import Occurrences, plain


def ints_held(tids: Array, gap: int) -> dict[str, int]:
    """By the chapter's definitions, for each preset. Partitions are `gap` transactions long."""

    def runs(breaks: Array) -> tuple[Array, Array]:
        starts = np.flatnonzero(np.append(True, breaks))
        return starts, np.diff(starts, append=len(tids))

    jumps, partition = np.diff(tids) != 1, (tids - 1) // gap
    _, whole = runs(jumps)
    starts, lengths = runs(jumps | (np.diff(partition) != 0))
    firsts = np.flatnonzero(np.diff(partition[starts], prepend=-1))
    lasts = np.append(firsts[1:], len(starts)) - 1
    normal = np.add.reduceat(lengths, firsts)
    interval = np.add.reduceat(np.minimum(lengths, 2), firsts)
    reduced, determined = normal - interval, lasts - firsts + (lengths[lasts] > 1)
    return {
        "h-tkrimp": int(np.where(reduced >= determined, interval, normal).sum()),
        "tkrimpe": len(tids),
        "tkrimit": int(np.minimum(whole, 2).sum()),
        "mtkpp": len(tids),
    }


def _write(path: Path, ks: tuple[int, ...], gap: int, out: Path) -> None:
    occurrences = Occurrences(path)
    top = plain(htkrimp.mine(path, max(ks), gap))
    each = [ints_held(occurrences.tids(items), gap) for items, _, _ in top]
    presets = ints_held(np.array([1]), gap)
    totals = {preset: [sum(ints[preset] for ints in each[:k]) for k in ks] for preset in presets}
    out.write_text(json.dumps(totals))


def list_ints(path: Path, ks: tuple[int, ...], gap: int) -> dict[str, list[int]]:
    """For each preset and k. No engine changes these, so they are cached."""
    name = f"ints-{path.stem}-{path.stat().st_size}-{gap}-{'-'.join(map(str, ks))}.json"
    return dict(json.loads(cached(name, partial(_write, path, ks, gap)).read_text()))
