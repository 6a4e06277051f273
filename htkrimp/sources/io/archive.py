"""Reads a zip archive's members a chunk at a time, and opens an archive of one file."""

import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from tempfile import TemporaryFile
from zipfile import ZIP_BZIP2, ZIP_LZMA, ZIP_STORED, BadZipFile, ZipFile

from ...model.errors import InputError
from ..options import listing
from .compression import CHUNK, decompress

LZMA_STEP = 4096  # So many packed bytes unpack to 30 MB at most.


@contextmanager
def _damage_named(name: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, EOFError, UnicodeError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"the zip archive is cut short or damaged ({error})", name) from None
    except RuntimeError as error:  # It needs a password, or a method that Python lacks.
        raise InputError(f"unpack this zip archive first ({error})", name) from None


def chunks_of(archive: ZipFile, name: str, source: str) -> Iterator[bytes]:
    """Yields a member's content. zipfile bounds what one read unpacks only if it is deflated."""
    entry = copy(archive.getinfo(name))
    method = entry.compress_type
    if method == ZIP_BZIP2:  # It is read as it is stored. bzip2 has checksums of its own.
        entry.compress_type, entry.file_size = ZIP_STORED, entry.compress_size
        del entry.CRC
    with _damage_named(source), archive.open(entry) as member:
        if method == ZIP_BZIP2:
            yield from decompress("bzip2", member.read, source)
        else:
            size = LZMA_STEP if method == ZIP_LZMA else CHUNK
            yield from iter(lambda: member.read(size), b"")


@contextmanager
def only_member(read: Callable[[int], bytes], source: str) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Gives the member's name and content. The archive is copied, as its index is at its end."""
    with TemporaryFile() as file:
        file.writelines(iter(lambda: read(CHUNK), b""))
        with _damage_named(source):
            archive = ZipFile(file)
        files = (name for name in archive.namelist() if not name.endswith(("/", ".DS_Store")))
        names = [name for name in files if not name.startswith("__MACOSX/")]
        if len(names) != 1:
            cause = f"the zip archive holds {len(names):,} files ({listing(names, 5)}): unpack it"
            raise InputError(cause, source)
        yield names[0], chunks_of(archive, names[0], source)
