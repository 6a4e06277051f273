"""Files, one after another as one stream. Each is given to the reader of its format."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

from ..model.clock import Clock
from ..model.errors import InputError
from ..model.settings import Resources, Settings
from .base import Parts, Source, Text
from .formats.contents import contents_of, partition_columns
from .io.folders import expanded
from .io.opening import Input, open_input, size_of
from .options import Options

if TYPE_CHECKING:
    from .tables.grouping import Grouping


Gate = Callable[[Any, Input, str, int], bool]
"""Whether to read a file, given its input below the header, its dialect's syntax or "binary", and
the number of its next line. It may take lines off the input."""


class FileSource(Source):
    gate: Gate | None = None

    def __init__(self, files: list[Any], options: Options) -> None:
        super().__init__()
        self.group_type = str if options.by else None
        self._files = files
        self._options = options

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

    @property
    def finished(self) -> bool:
        return None not in map(size_of, expanded(self._files))

    def _opened(
        self, file: Any, size: int | None, settings: Settings
    ) -> Generator[tuple[Input, Any], None, None]:
        options = self._options
        opening_lines = 0 if self.patient or self.gate else options.opening_lines
        with open_input(file, size, options.encoding, self.advance, opening_lines) as input:
            for opened, found in contents_of(input, options, self, settings):
                if not (part := self._gated(file, opened, found)):
                    continue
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
                    grouping.inputs.add_parquet(part, partition_columns(part.name, self._options))
                else:
                    grouping.inputs.add_text(part)
            if grouping:
                yield from grouping.parts()
            elif streamed:
                self.check_any_left(input.name)
