"""Files, one after another as one stream. Each is given to the reader of its format."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

from ..core.scanner import Dialect
from ..model.clock import Clock
from ..model.errors import InputError, option
from ..model.settings import Resources, Settings
from .base import Parts, Source, Text
from .detect.plain import plain_delimiter, rivals_of
from .io.folders import expanded, partition_of, with_partition
from .io.opening import HEAD, Input, open_input, size_of
from .options import WHITESPACE, Options, separator_name

if TYPE_CHECKING:
    from .tables.grouping import Grouping
    from .tables.long import TextTable


def _is_json(head: bytes) -> bool:
    """Not `[sale] milk`, `{a, b}`, or numpy's `[1 2]`."""
    words = head.lstrip().partition(b"\n")[0].split()
    line = b"".join(words)
    numbers = line[:1] == b"[" and line[1:2].isdigit() and (line[-1:] == b"]" or b"]" not in line)
    numbers = numbers and (b"," in line or len(words) == 1)
    return numbers or line in (b"[", b"{") or line.startswith((b'{"', b'["', b"[[", b"[{", b"[]"))


Gate = Callable[[Any, Input, str, int], bool]
"""Whether to read a file, given its input below the header, its dialect's syntax or "binary", and
the number of its next line. It may take lines off the input."""


def _is_arff(input: Input) -> bool:
    head = input.peek(HEAD)
    if head.lstrip().startswith(b"%"):  # comments may go on for pages
        head = input.peek(64 * HEAD)
    lines = (line for line in map(bytes.strip, head.splitlines()) if line[:1] not in b"%")
    return next(lines, b"").lower().startswith(b"@relation")


class FileSource(Source):
    gate: Gate | None = None

    def __init__(self, files: list[Any], options: Options) -> None:
        super().__init__()
        self.group_type = str if options.by else None
        self._files = files
        self._options = options

    def _read_text(
        self, input: Input, options: Options, settings: Settings
    ) -> "Text | TextTable | None":
        if not options.pattern and (text := self._read_plain(input, options)):
            return text

        from .detect.sample import Sample
        from .formats.spmf import looks_like_spmf, read_spmf

        sample = Sample(input)
        sample.skip(options.skip_rows or 0, check=False)
        if options.pattern:
            from .formats.pattern import read_pattern

            return read_pattern(sample, options, self)
        head, format = input.peek(HEAD), options.format
        if head.startswith(b"```"):
            raise sample.error("this is a Markdown fence: remove it and the closing one", 0)
        if format in (None, "onehot", "attributes") and _is_arff(input):
            from .formats.arff import read_arff

            return read_arff(sample, options, self)
        if not (format or options.delimiter):
            spmf = not options.columns and looks_like_spmf(head)
            json = input.extension in (".jsonl", ".ndjson", ".json") or _is_json(head)
            format = "jsonl" if json else "spmf" if spmf else None
        options = options._replace(format=format).checked()
        if format == "spmf":
            return read_spmf(sample, options, self)
        if format == "pami":
            from .formats.pami import read_pami

            return read_pami(sample, options, self, settings)
        if format == "jsonl":
            from .formats.jsonl import read_jsonl

            return read_jsonl(sample, options, self, settings)
        from .formats.delimited import read_delimited

        return read_delimited(sample, options, self)

    def _read_plain(self, input: Input, options: Options) -> Text | None:
        shaped = options.header or options.skip_rows or options.item_separator or options.where
        if shaped or options.columns or options.format not in (None, "basket"):
            return None
        delimiter = plain_delimiter(head := input.peek(HEAD), trusted=bool(options.format))
        if delimiter is None or options.delimiter not in (None, delimiter):
            return None
        self.tell(f"read as {separator_name(delimiter)}-separated baskets")
        rivals = () if options.delimiter else rivals_of(delimiter, head.decode())
        dialect = Dialect(options.keep_blank, skip_bad_rows=options.skip_bad_rows, rivals=rivals)
        if delimiter != WHITESPACE:
            dialect = dialect._replace(syntax="csv", delimiter=delimiter, quotes=options.quotes)
        return Text(input.name, input, dialect, size=input.size)

    def _gated(self, file: Any, input: Input, part: Any) -> Any:
        if part is None or self.gate is None:
            return part
        if isinstance(part, Input):
            return part if self.gate(file, input, "binary", 1) else None
        text = part if isinstance(part, Text) else part.text
        if not self.gate(file, input, text.dialect.syntax, text.first_line or 1):
            return None
        text = text._replace(first_line=text.first_line and text.first_line + input.passed_lines)
        return text if isinstance(part, Text) else part._replace(text=text)

    def _partition(self, path: str) -> dict[str, str]:
        """The columns that the file's folders stand for, as far as an option mentions them."""
        if "=" not in path:
            return {}
        from .choosing import places_named
        from .tables.long import mentioned_in

        found = partition_of(path)
        return {
            name: value
            for name, value in found.items()
            if mentioned_in(self._options.where, [name])
            or any(places_named(column, [name]) for column in self._options.columns)
        }

    def _contents(self, file: Any, input: Input, settings: Settings) -> Iterator[Any]:
        """What a file holds: each a Text, a TextTable, Parquet's Input, or None."""
        options = self._options
        if input.is_workbook:
            from .io.workbook import sheets_of

            as_csv = options._replace(delimiter=",", quotes=True)
            for sheet in sheets_of(input, options):
                self.tell("from a workbook")
                yield self._gated(file, sheet, self._read_text(sheet, as_csv, settings))
        elif options.sheet:
            raise InputError(f"this is not a workbook, so it has no {option('sheet')}", input.name)
        elif input.is_parquet:
            yield self._gated(file, input, input)
        else:
            if partition := self._partition(input.name):
                input = with_partition(input, partition, options.delimiter)
            yield self._gated(file, input, self._read_text(input, options, settings))

    @property
    def finished(self) -> bool:
        return None not in map(size_of, expanded(self._files))

    def _opened(
        self, file: Any, size: int | None, settings: Settings
    ) -> Generator[tuple[Input, Any], None, None]:
        options = self._options
        opening_lines = 0 if self.patient or self.gate else options.opening_lines
        with open_input(file, size, options.encoding, self.advance, opening_lines) as input:
            for part in filter(None, self._contents(file, input, settings)):
                if isinstance(part, Text):
                    part = part._replace(dialect=part.dialect._replace(fold=options.fold))
                yield input, part

    def _excerpted(self, excerpt: Any, settings: Settings) -> tuple[Source, Iterator[Any]]:
        """Reads a file, or some of its lines, as it would be read here, and leaves no trace."""
        scratch = FileSource([], self._options._replace(encoding=None, skip_bad_rows=True))
        scratch.years, scratch.relentless = self.years, self.relentless
        return scratch, scratch._opened(excerpt, None, settings)

    def _in_order(
        self, settings: Settings, resources: Resources, stack: ExitStack
    ) -> Iterator[tuple[Input, Any]]:
        """The files' parts, or one that holds them all if their rows have to be put in order."""
        files = expanded(self._files)
        sizes = list(map(size_of, files))
        self.size = None if None in sizes else sum(filter(None, sizes))
        contents: list[Iterator[tuple[Input, Any]]] = [
            stack.enter_context(closing(self._opened(file, size, settings)))
            for file, size in zip(files, sizes, strict=True)
        ]
        for place, parts in enumerate(contents):
            if first := next(parts, None):
                contents[place], (input, part) = chain([first], parts), first
                if not isinstance(part, Input) and (
                    part.clock.timed if isinstance(part, Text) else part.time
                ):
                    from .order.files import File, Ordering

                    ordering = Ordering(self, self._options, settings, resources.memory_limit)
                    rest = list(map(File, files, sizes, contents))[place:]
                    reopen = partial(self._excerpted, settings=settings)
                    if (texts := ordering.texts_of(rest, first, reopen)) is not None:
                        return zip(repeat(input), texts)
                elif self._options.reorder and not isinstance(part, Input):
                    Clock().need_times("reorder")
                break
        return chain.from_iterable(contents)

    def parts(self, settings: Settings, resources: Resources) -> Parts:
        self.restart()
        grouping: Grouping | None = None
        streamed = False
        with ExitStack() as stack:
            for input, part in self._in_order(settings, resources, stack):
                if grouping if isinstance(part, Text) else streamed:
                    raise InputError("its format differs from the earlier files'", input.name)
                if isinstance(part, Text):
                    streamed = True
                    yield part
                    continue
                if grouping is None:
                    from .tables.grouping import open_grouping

                    opened = open_grouping(self, self._options, settings, resources)
                    grouping = stack.enter_context(opened)
                if isinstance(part, Input):
                    grouping.inputs.add_parquet(part, self._partition(part.name))
                else:
                    grouping.inputs.add_text(part)
            if grouping:
                yield from grouping.parts()
            elif streamed:
                self.check_any_left(input.name)
