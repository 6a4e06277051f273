"""A zip archive of one file."""

import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from zipfile import BadZipFile, ZipFile

from ...model.errors import InputError
from ..options import listing
from .compression import CHUNK


@contextmanager
def _damage_named(name: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, EOFError, UnicodeError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"the zip archive is cut short or damaged ({error})", name) from None
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise InputError(f"unpack this zip archive first ({error})", name) from None


def _only_name(archive: ZipFile, source: str) -> str:
    names = [
        name
        for name in archive.namelist()
        if not (name.endswith(("/", ".DS_Store")) or name.startswith("__MACOSX/"))
    ]
    if len(names) != 1:
        cause = f"the zip archive holds {len(names):,} files ({listing(names, 5)}): unpack it"
        raise InputError(cause, source)
    return names[0]


@contextmanager
def only_member(read: Callable[[int], bytes], source: str) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Its name and its content. The archive is copied first, as its index is at its end."""

    def chunks() -> Iterator[bytes]:
        with _damage_named(source), archive.open(name) as member:
            yield from iter(lambda: member.read(CHUNK), b"")

    with TemporaryFile() as file:
        file.writelines(iter(lambda: read(CHUNK), b""))
        with _damage_named(source):
            archive = ZipFile(file)
        name = _only_name(archive, source)
        yield name, chunks()
