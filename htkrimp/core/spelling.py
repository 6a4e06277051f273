"""Labels that look alike: in two Unicode forms, or but for letter case and spacing."""

from collections.abc import Callable
from functools import partial

from .binding import Pointer, ffi, lib
from .labels import IGNORED, Labels

MOST_COMPARED = 50_000  # labels; naming twins must not cost as much as reading them


def composed(text: str) -> str:
    """In NFC, with no-break spaces as plain ones."""
    if text.isascii():
        return text
    from unicodedata import normalize

    for space in "\xa0\u2007\u202f":
        text = text.replace(space, " ")
    return normalize("NFC", text)


def folded(label: str) -> str:
    return " ".join(composed(label.casefold()).split()) or label


def listed(write: Callable[[Pointer], int], most: int = -1) -> list[str]:
    """The labels that a function of the core writes, each with a zero byte after it."""
    text = bytearray(write(ffi.NULL))
    if text:
        write(ffi.from_buffer(text))
    return text.decode("utf-8", "surrogatepass").split("\0", most)[:-1]


class Spellings:
    """Of a store's labels."""

    def __init__(self, miner: Pointer, labels: Labels) -> None:
        self._miner = miner
        self._labels = labels
        self._examined = 0
        self._stored: dict[str, str] = {}

    def _knows(self, labels: list[str]) -> list[bool]:
        return [id != IGNORED for id in self._labels.find(labels)]

    def _foldable(self, first_id: int, most: int = -1) -> list[str]:
        return listed(partial(lib.htk_miner_foldable_labels, self._miner, first_id), most)

    def as_stored(self) -> dict[str, str]:
        """By their composed form, the labels that are stored only in another."""
        labels = self._foldable(self._examined)
        if composed(text := "\0".join(labels)) != text:
            forms = list(map(composed, labels))
            for form, label, known in zip(forms, labels, self._knows(forms), strict=True):
                if not known:
                    self._stored.setdefault(form, label)
        self._examined = lib.htk_miner_state(self._miner).ids
        return self._stored

    def twins(self, first_id: int) -> list[list[str]]:
        """Groups of labels that fold to one, among those from this id on."""
        labels = self._foldable(first_id, MOST_COMPARED)
        forms = [" ".join(label.casefold().split()) for label in labels]
        known = self._knows(forms) if forms else []
        if not any(known) and len(set(forms)) == len(forms):
            return []
        groups = {form: {form} for form, found in zip(forms, known, strict=True) if found}
        for form, label in zip(forms, labels, strict=True):
            groups.setdefault(form, set()).add(label)
        return sorted(sorted(group) for group in groups.values() if len(group) > 1)
