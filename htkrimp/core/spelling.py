"""Deals with labels that differ only in Unicode form, letter case, spacing or numbers."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial

from ..model.order import twin_of
from .binding import Pointer, ffi, lib
from .labels import FIRST_ID, GROUP_MARK, IGNORED, INT_TAG, Labels

MOST_COMPARED = 10_000  # Naming twins must not cost as much as reading the labels.
_UTF8 = "utf-8", "surrogatepass"
_ZEROS = bytes.maketrans(b"123456789", b"000000000")


def composed(text: str) -> str:
    """Returns the text in NFC, with no-break spaces as plain ones."""
    if text.isascii():
        return text
    from unicodedata import normalize

    for space in "\xa0\u2007\u202f":
        text = text.replace(space, " ")
    return normalize("NFC", text)


def folded(label: str) -> str:
    return " ".join(composed(label.casefold()).split()) or label


def folded_keys(names: Mapping[Hashable, str]) -> dict[Hashable, str]:
    return {folded(id) if isinstance(id, str) else id: name for id, name in names.items()}


def masked(labels: list[str], group_mark: str) -> list[str]:
    """Each word with a digit becomes *, but in the labels of groups, which start with the mark."""
    # With zeros for digits most messages repeat, and so the slow search runs on few.
    shapes = "\0".join(labels).encode(*_UTF8).translate(_ZEROS).decode(*_UTF8).split("\0")
    word = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
    masks = {it: word.sub("*", it) for it in set(shapes) if not it.startswith(group_mark)}
    return list(map(masks.get, shapes, labels))


def _is_number(text: str) -> bool:
    """Says whether the text is a 64-bit integer, spelled as Python would write it."""
    return isinstance(number := twin_of(text), int) and -(2**63) <= number < 2**63


def listed(write: Callable[[Pointer], int]) -> list[str]:
    """Returns the labels that a function of the core writes, each with a zero byte after it."""
    text = bytearray(write(ffi.NULL))
    if text:
        write(ffi.from_buffer(text))
    return text.decode(*_UTF8).split("\0")[:-1]


class Spellings:
    """This finds the labels of a store that are other spellings of one another."""

    def __init__(self, miner: Pointer, labels: Labels) -> None:
        self._miner = miner
        self._labels = labels
        self._examined = 0
        self._stored: dict[str, str] = {}
        self._types: set[type] | None = None

    def _knows(self, labels: Sequence[str | int]) -> list[bool]:
        return [id != IGNORED for id in self._labels.find(labels)]

    def _foldable(self, first_id: int, end_id: int) -> list[str]:
        return listed(partial(lib.htk_miner_foldable_labels, self._miner, first_id, end_id))

    def as_stored(self) -> dict[str, str]:
        """Maps a composed form to its label, where the store has that only in another form."""
        end_id = lib.htk_miner_state(self._miner).ids
        labels = self._foldable(self._examined, end_id)
        if composed(text := "\0".join(labels)) != text:
            forms = list(map(composed, labels))
            for form, label, known in zip(forms, labels, self._knows(forms), strict=True):
                if not known:
                    self._stored.setdefault(form, label)
        self._examined = end_id
        return self._stored

    def would_mix(self, numbers: bool) -> bool:
        """Says whether the store would have both numbers and text, once it has this kind."""
        if self._types is None:
            ids = self._labels.in_use(range(FIRST_ID, lib.htk_miner_state(self._miner).ids))
            self._types = set(map(type, self._labels.decode(ids)))
        self._types.add(int if numbers else str)
        return {int, str} <= self._types

    def as_first_met(self, texts: list[str], numbers: bool) -> list[bytes]:
        """Spells labels for a scanner: 7 or "7" as it is known, or else as `numbers` says."""
        twins = {text: int(text) for text in texts if _is_number(text)}
        known = zip(twins, self._knows(list(twins)), self._knows(list(twins.values())), strict=True)
        tags = {
            text: bytes([INT_TAG])
            for text, as_text, as_number in known
            if (as_number if as_text != as_number else numbers)
        }
        return [tags.get(text, b"") + text.encode(*_UTF8) for text in texts]

    def twins(self, first_id: int) -> list[list[str]]:
        """Returns the groups of labels that fold to one, among those from this id on."""
        labels = self._foldable(first_id, first_id + MOST_COMPARED)
        forms = [" ".join(label.casefold().split()) for label in labels]
        known = self._knows(forms) if forms else []
        if not any(known) and len(set(forms)) == len(forms):
            return []
        groups = {form: {form} for form, found in zip(forms, known, strict=True) if found}
        for form, label in zip(forms, labels, strict=True):
            groups.setdefault(form, set()).add(label)
        twins = (group for group in groups.values() if len(group) > 1)
        return sorted(sorted(label.removeprefix(GROUP_MARK) for label in each) for each in twins)
