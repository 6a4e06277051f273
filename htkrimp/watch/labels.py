"""Turns labels into the bytes of a row's text, and back."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

from ..core.labels import INT_TAG, OBJECT_TAG
from ..core.scanner import JOINT, LONGEST_LABEL
from ..model.order import whole_number

END = JOINT.encode()
FIRST_SWEEP = 1024
_LONGEST_TEXT = LONGEST_LABEL // 10  # A group and an item of so many characters fit in one label.
INT, _OBJECT = bytes([INT_TAG]), bytes([OBJECT_TAG])


class Codes:
    """Text and ints spell themselves. Any other label is kept here, under a number."""

    def __init__(self, kept: Iterable[tuple[bytes, Hashable]] = ()) -> None:
        self.kept = dict(kept)
        """Each code maps to its label as that first went in."""
        self._codes = {label: code for code, label in self.kept.items()}
        self._count = max((int(code[1:]) for code in self.kept if code[:1] == _OBJECT), default=0)
        self.sweep_at = FIRST_SWEEP

    def of(self, label: Any) -> bytes:
        if isinstance(label, str) and JOINT not in label and len(label) <= _LONGEST_TEXT:
            return str.encode(label, "utf-8", "surrogatepass")
        if code := self._codes.get(label):
            return code
        if (number := whole_number(label)) is not None and abs(number) < 2**64:
            code = b"%b%d" % (INT, number)
        else:
            self._count += 1
            code = b"%b%d" % (_OBJECT, self._count)
        if type(label) is not int or code[:1] == _OBJECT:
            self.kept[code], self._codes[label] = label, code
        return code

    def label(self, code: bytes) -> Any:
        if code in self.kept:
            return self.kept[code]
        return int(code[1:]) if code[:1] == INT else code.decode("utf-8", "surrogatepass")

    def keep_only_those_in(self, saved: bytes) -> None:
        """Bytes that only look like a code do no harm."""
        used = set(re.findall(b"[%b%b]-?[0-9]+" % (INT, _OBJECT), saved))
        self.kept = {code: label for code, label in self.kept.items() if code in used}
        self._codes = {label: code for code, label in self.kept.items()}
        self.sweep_at = max(2 * len(self.kept), len(saved) // 1000, FIRST_SWEEP)
