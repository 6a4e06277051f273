"""Wraps the core's reader of JSON Lines: see csrc/api/json.h."""

from collections.abc import Sequence
from typing import NamedTuple

from .binding import ffi, lib

STEP = chr(lib.HTK_STEP)
SINGLE: int = lib.HTK_JSON_SINGLE
ITEMS: int = lib.HTK_JSON_ITEMS
STEPPED: int = lib.HTK_JSON_STEPPED


class Rewritten(NamedTuple):
    text: bytes
    lines: int  # So many lines came before the fault.
    fault: str | None  # A fault is given as the name of its htk_json_fault.
    path: str  # The fault was found on this path.


class Rewriter:
    def __init__(self, fields: Sequence[tuple[int, str]], optional: bool, skip_bad: bool) -> None:
        """Each field is a kind and a path."""
        self._paths = [path for _, path in fields]
        text = "".join(f"{chr(kind)}{path.partition(chr(0))[0]}\0" for kind, path in fields)
        self._fields = ffi.new("char[]", text.encode(errors="surrogatepass"))
        self._plan = ffi.new("htk_json_plan *", [self._fields, len(fields), optional, skip_bad])

    def rewrite(self, lines: bytes) -> Rewritten:
        assert lines[-1:] in (b"\n", b"\r")
        out, report = ffi.new("char[]", len(self._paths) * len(lines)), ffi.new("htk_json_report *")
        lib.htk_json_rewrite(self._plan, lines, len(lines), out, report)
        fault = ffi.string(ffi.cast("htk_json_fault", report.fault)) if report.fault else None
        path = self._paths[report.field] if fault else ""
        return Rewritten(ffi.buffer(out, report.written)[:], report.lines, fault, path)
