"""What a section of measurements prints, and how that gets into the docs."""

import argparse
import os
import platform
import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter
from typing import Any

from htkrimp.core.store import supported_isas
from htkrimp.util.system import usable_cores

from .datasets import ROOT, Missing

DOCS = ROOT / "docs"


def figure(number: float) -> str:
    """To three digits, or as a whole number if it has more."""
    return f"{number:,.0f}" if number >= 99.95 else f"{number:#.3g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1000)} ms"


def ratio(number: float) -> str:
    return f"{figure(number)}x"


def span(numbers: Collection[float], form: Callable[[float], str] = ratio) -> str:
    return f"{form(min(numbers))} to {form(max(numbers))}"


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

    def lead(
        self, speedups: Mapping[str, float], peer: str, mean: float = 0, least: float = 0
    ) -> str:
        """Judges each case's speed-up against the targets that are given, and sums them up."""
        average = geometric_mean(speedups.values())
        lowest, case = min((speedup, case) for case, speedup in speedups.items())
        if mean:
            self.verdict(
                average >= mean, f"{mean}x {peer} in geometric mean. It is {ratio(average)}."
            )
        if least:
            self.verdict(
                lowest >= least,
                f"{least}x {peer} in every case. The least is {ratio(lowest)}, on {case}.",
            )
        return f"{ratio(average)} as fast as {peer} ({span(speedups.values())})"

    def cost(self, costs: Mapping[str, float], yardstick: str, most: float) -> str:
        """The same for each case's time over a yardstick's."""
        worst, case = max((cost, case) for case, cost in costs.items())
        self.verdict(
            worst <= most,
            f"at most {most}x the time of {yardstick}. The most is {ratio(worst)}, on {case}.",
        )
        return f"{span(costs.values())} the time of {yardstick}"

    def headline(self, job: str, finding: str) -> None:
        """What a user is to know of this section. The manual lists these."""
        self.text(f"> **{job}**: {finding}")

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


def _heading(page: str, place: int) -> tuple[str, str]:
    """The last heading before this place, and its anchor."""
    title = re.findall(r"^#+ (.*)", page[:place], re.M)[-1]
    return title, re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def headlines(page: str, link: str) -> list[str]:
    """A table of the page's headlines, and the machines that they are from."""
    lines = ["| job | htkrimp |", "|---|---|"]
    for found in re.finditer(r"^> \*\*(.*?)\*\*: (.*)", page, re.M):
        lines.append(f"| [{found[1]}]({link}#{_heading(page, found.start())[1]}) | {found[2]} |")
    return [*lines, "", *dict.fromkeys(re.findall(r"^<sub>.*", page, re.M))]


def summary(page: str, names: Iterable[str], words: Sequence[str]) -> list[str]:
    """A table that counts each section's verdicts, under the heading that the page gives it."""
    lines = [f"| section | name | {' | '.join(words).lower()} |", "|---|---|--:|--:|"]
    for name in names:
        block = _block(name).search(page)
        if block and any(counts := [block[0].count(f"- **{word}**") for word in words]):
            title, anchor = _heading(page, block.start())
            lines.append(f"| [{title}](#{anchor}) | `{name}` | {counts[0]} | {counts[1] or ''} |")
    return lines


def _measure(section: Section, options: argparse.Namespace) -> list[str]:
    report = Report(options)
    section(report)
    report.text(f"<sub>{hardware()}</sub>")
    return report.lines


def _in_new_process(section: Section, options: argparse.Namespace) -> list[str]:
    """So that none inherits another's heap, or its crash."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_measure, section, options).result()


def main(
    parser: argparse.ArgumentParser,
    sections: Mapping[str, Section],
    page: Path,
    words: Sequence[str] = ("Met", "Missed"),
    slow: Collection[str] = (),
    manual: Path | None = None,
) -> None:
    """Rewrites the page after each section, and the headlines in the `manual`.

    The `slow` sections run only when they are named.
    """
    parser.add_argument("names", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--quick", action="store_true", help="less work; implies --print-only")
    parser.add_argument("--print-only", action="store_true", help="leave the pages alone")
    options = parser.parse_args()
    if unknown := set(options.names) - set(sections):
        parser.error(f"there is no section {unknown.pop()}: choose from {', '.join(sections)}")
    options.write = not (options.quick or options.print_only or getattr(options, "file", None))
    failed = []
    for name in options.names or [name for name in sections if name not in slow]:
        print(f"\n## {name}", flush=True)
        began = perf_counter()
        try:
            lines = _in_new_process(sections[name], options)
        except Missing as reason:
            print(f"skipped: {reason}")
            continue
        except Exception:
            traceback.print_exc()
            failed.append(name)
            lines = ["The last run of this section failed."]
        print(f"({perf_counter() - began:.0f} s)")
        if options.write:
            text = replace_block(page.read_text("utf-8"), name, lines)
            text = replace_block(text, "summary", summary(text, sections, words))
            page.write_text(text, "utf-8")
            if manual:
                table = headlines(text, Path(os.path.relpath(page, manual.parent)).as_posix())
                manual.write_text(
                    replace_block(manual.read_text("utf-8"), "headlines", table), "utf-8"
                )
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")
