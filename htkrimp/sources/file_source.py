"""Reads files one after another as one stream. Each is given to the reader of its format."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any

from ..model.clock import Clock
from ..model.errors import InputError
from .base import Hooks, Parts, Request, Source, Text
from .formats.contents import contents_of, partition_columns
from .io.folders import expanded
from .io.opening import Input, open_input, size_of
from .options import Options


class FileSource(Source):
    def __init__(self, files: list[Any], options: Options, hooks: Hooks | None = None) -> None:
        super().__init__(options, hooks)
        self._files = files

    def _admitted(self, file: Any, input: Input, part: Any) -> Any:
        if part is None or (admit := self.hooks.admit) is None:
            return part
        if isinstance(part, Input):
            return part if admit(file, input, "binary", 1) else None
        if not admit(file, input, part.dialect.syntax, part.first_line):
            return None
        return part._replace(first_line=part.first_line + input.passed_lines)

    @property
    def finished(self) -> bool:
        return None not in map(size_of, expanded(self._files))

    def _opened(
        self, file: Any, size: int | None, may_be_asked: bool = False
    ) -> Generator[tuple[Input, Any], None, None]:
        options, hooks = self.options, self.hooks
        live = may_be_asked and not (hooks.whole_input or hooks.admit)
        opening_lines = options.opening_lines if live else 0
        with open_input(file, size, options.encoding, self.advance, opening_lines) as input:
            for opened, found in contents_of(input, options, self):
                if not (part := self._admitted(file, opened, found)):
                    continue
                if isinstance(part, Text) and not part.roles:
                    dialect = part.dialect._replace(fold=options.fold, mask=options.mask)
                    part = part._replace(dialect=dialect)
                yield input, part

    def _trial(self, file: Any, lenient: bool) -> tuple[Source, Iterator[Any]]:
        """Reads a file, or some of its lines, as it would be read here, and leaves no trace."""
        hooks = Hooks(years=self.years, skips_any_line=self.hooks.skips_any_line)
        scratch = FileSource([], self.options._replace(encoding=None, skip_bad_rows=lenient), hooks)
        return scratch, scratch._opened(file, None)

    def _in_order(self, request: Request, stack: ExitStack) -> Iterable[tuple[Input, Any]]:
        """Returns the files' parts, or one for them all if they have times and need no database."""
        files = expanded(self._files)
        sizes = list(map(size_of, files))
        self.size = None if None in sizes else sum(filter(None, sizes))
        contents: list[Iterator[tuple[Input, Any]]] = []
        for file, size in zip(files, sizes, strict=True):
            contents.append(opened := self._opened(file, size, request.may_be_asked))
            stack.callback(opened.close)
        for place, parts in enumerate(contents):
            if first := next(parts, None):
                contents[place], (input, part) = chain([first], parts), first
                if getattr(part, "roles", {}).get("time"):
                    from .order.files import File, Ordering

                    rest = list(map(File, files, sizes, contents))[place:]
                    if batches := Ordering(self, request, self._trial).batches_of(rest, *first):
                        return [(input, batches)]
                elif self.options.reorder and not isinstance(part, Input):
                    Clock().need_times("reorder")
                break
        return chain.from_iterable(contents)

    def parts(self, request: Request) -> Parts:
        self.restart()
        grouping = None
        streamed = False
        with ExitStack() as stack:
            for input, part in self._in_order(request, stack):
                streams = not (isinstance(part, Input) or getattr(part, "roles", None))
                if (grouping if streams else streamed) or getattr(part, "in_order", False):
                    raise InputError("its format differs from the earlier files'", input.name)
                if streams:
                    streamed = True
                    yield part
                    continue
                if grouping is None:
                    from .tables.grouping import open_grouping

                    grouping = stack.enter_context(open_grouping(self, request))
                if isinstance(part, Input):
                    grouping.inputs.add_parquet(part, partition_columns(part.name, self.options))
                else:
                    grouping.inputs.add_text(part)
            if grouping:
                yield from grouping.parts()
            elif streamed:
                self.check_any_left(input.name)
