"""What a section of measurements prints, and how that gets into the docs."""

import argparse
import os
import platform
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import Any

from htkrimp.core.store import supported_isas
from htkrimp.util.machine import usable_cores

from .datasets import ROOT, Missing

DOCS = ROOT / "docs"


def figure(number: float) -> str:
    """To three digits, or as a whole number if it has more."""
    return f"{number:,.0f}" if number >= 99.95 else f"{number:#.3g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1000)} ms"


def ratio(number: float) -> str:
    return f"{figure(number)}x"


def megabytes(size: float) -> str:
    return f"{figure(size / 1e6)} MB"


def hardware() -> str:
    processor = platform.machine()
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            processor = model[1]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kernels = os.environ.get("HTKRIMP_ISA") or supported_isas()[-1]
    return (
        f"{processor}, {usable_cores()} cores, {memory:.0f} GiB, {kernels} kernels,"
        f" {platform.system()}, Python {platform.python_version()}"
    )


class Report:
    """One section's Markdown, which is printed as it grows."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.quick: bool = options.quick
        self.lines: list[str] = []

    def _add(self, *lines: str) -> None:
        self.lines += lines
        print(*lines, sep="\n", flush=True)

    def size(self, full: int) -> int:
        """How large an input is to be."""
        return full // 10 if self.quick else full

    def seconds(self, full: float) -> float:
        """How long to go on repeating a measurement."""
        return full / 5 if self.quick else full

    def text(self, paragraph: str) -> None:
        self._add("", paragraph)

    def table(self, *heads: str, labels: int = 1) -> None:
        """Starts a table, whose first `labels` columns are words and the rest figures."""
        self._add("")
        self.row(*heads)
        self._add("|" + "---|" * labels + "--:|" * (len(heads) - labels))

    def row(self, *cells: object) -> None:
        shown = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
        self._add(f"| {' | '.join(shown)} |")

    def verdict(self, good: bool, text: str, words: tuple[str, str] = ("Missed", "Met")) -> None:
        if not self.lines[-1].startswith("- "):
            self._add("")
        self._add(f"- **{words[bool(good)]}**: {text}")

    def picture(self, name: str, caption: str, draw: Callable[[], Any]) -> None:
        """`draw` gives a matplotlib figure."""
        if self.options.write:
            from PIL import Image

            path = DOCS / "pictures" / f"{name}.png"
            path.parent.mkdir(exist_ok=True)
            draw().savefig(path, dpi=90)
            Image.open(path).convert("RGB").quantize(64, Image.Quantize.MAXCOVERAGE).save(path)
            self._add("", f"![{caption}](pictures/{path.name})")


Section = Callable[[Report], None]


def _block(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=<!-- begin {name} -->\n).*?(?=<!-- end {name} -->)", re.S)


def replace_block(page: str, name: str, lines: Iterable[str]) -> str:
    body = "\n".join(lines).strip()
    page, count = _block(name).subn(lambda _: f"\n{body}\n\n", page)
    if count != 1:
        raise ValueError(f"the page must have one pair of markers for {name}, and has {count}")
    return page


def summary(page: str, names: Iterable[str], words: Sequence[str]) -> list[str]:
    """A table that counts each section's verdicts, under the heading that the page gives it."""
    lines = [f"| section | name | {' | '.join(words).lower()} |", "|---|---|--:|--:|"]
    for name in names:
        block = _block(name).search(page)
        if block and any(counts := [block[0].count(f"- **{word}**") for word in words]):
            title = re.findall(r"^#+ (.*)", page[: block.start()], re.M)[-1]
            anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            lines.append(f"| [{title}](#{anchor}) | `{name}` | {counts[0]} | {counts[1] or ''} |")
    return lines


def _measure(section: Section, options: argparse.Namespace) -> list[str]:
    report = Report(options)
    section(report)
    report.text(f"<sub>{hardware()}</sub>")
    return report.lines


def main(
    parser: argparse.ArgumentParser,
    sections: Mapping[str, Section],
    page: Path,
    words: Sequence[str] = ("Met", "Missed"),
) -> None:
    """Runs each section in a new process, so that none inherits another's heap."""
    parser.add_argument("names", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--quick", action="store_true", help="less work; implies --print-only")
    parser.add_argument("--print-only", action="store_true", help=f"leave docs/{page.name} alone")
    options = parser.parse_args()
    if unknown := set(options.names) - set(sections):
        parser.error(f"there is no section {unknown.pop()}: choose from {', '.join(sections)}")
    options.write = not (options.quick or options.print_only or getattr(options, "file", None))
    failed = []
    for name in options.names or sections:
        print(f"\n## {name}", flush=True)
        began = perf_counter()
        try:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                lines = process.submit(_measure, sections[name], options).result()
        except Missing as reason:
            print(f"skipped: {reason}")
            continue
        except Exception:
            traceback.print_exc()
            failed.append(name)
            continue
        print(f"({perf_counter() - began:.0f} s)")
        if options.write:
            text = replace_block(page.read_text("utf-8"), name, lines)
            page.write_text(replace_block(text, "summary", summary(text, sections, words)), "utf-8")
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")
