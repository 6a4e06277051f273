"""Writing a file so that it is either whole or as it was."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Writes beside `path`, and moves the file into place once it is safely on disk."""
    name = os.fspath(path)
    existing = os.stat(name) if os.path.exists(name) else None
    # A device, a pipe, or a file that the shell opened for us, is not ours to replace.
    if existing and (
        not stat.S_ISREG(existing.st_mode) or name.startswith(("/dev/std", "/dev/fd/"))
    ):
        with open(name, "ab") as file:
            yield file
        return

    target = os.path.realpath(name)
    temporary = os.path.join(os.path.dirname(target), f".htkrimp-{os.urandom(6).hex()}.tmp")
    mode = stat.S_IMODE(existing.st_mode) if existing else 0o666
    try:
        with open(temporary, "xb", opener=lambda file, flags: os.open(file, flags, mode)) as file:
            yield file
            file.flush()
            if existing:
                os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        if error.errno and error.filename in (None, temporary):
            raise OSError(error.errno, error.strerror, name) from None
        raise
    finally:
        with suppress(OSError):
            os.unlink(temporary)
