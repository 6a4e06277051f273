"""Files, one after another as one stream."""

from collections.abc import Generator
from typing import Any

from ..core.scanner import Dialect
from ..settings import Meaning, Resources
from .base import Rows, Source, Text
from .opening import open_input, size_of
from .options import Options


class Files(Source):
    def __init__(self, files: list[Any], options: Options) -> None:
        self._files = files
        self._options = options

    def _count(self, size: int) -> None:
        self.position += size

    def parts(self, meaning: Meaning, resources: Resources) -> Generator[Text | Rows, None, None]:
        sizes = list(map(size_of, self._files))
        self.size = None if None in sizes else sum(filter(None, sizes))
        for file, size in zip(self._files, sizes, strict=True):
            with open_input(file, size, self._options.encoding, self._count) as input:
                yield Text(input.name, input, Dialect(self._options.keep_blank))
