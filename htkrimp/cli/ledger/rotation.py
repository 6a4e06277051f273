"""The names that a log goes through as it is rotated and compressed."""

import os
import re

from ...sources.io.compression import ENDINGS

_NUMBER = r"\.(0|[1-9]\d{0,2})"
_STAMP = r"[-._]\d[-\d._:T]*"


def uncompressed(path: str) -> str:
    stem, ending = os.path.splitext(path)
    return stem if ending.lower() in ENDINGS else path


def follows(old: str, new: str) -> bool:
    """Whether `new` is a later name of the file that was at `old`, in its folder or below it.

    So app.log.2.gz follows app.log and app.log.1, and app-2024-03-01.log follows app.log. But
    app.log follows none of them, nor does day-2.txt follow day-1.txt.
    """
    stem, extension = os.path.splitext(os.path.basename(uncompressed(old)))
    if stem not in new:
        return False
    folder, name = os.path.split(uncompressed(new))
    below = os.path.join(folder, "").startswith(os.path.join(os.path.dirname(old), ""))
    if not (below and name.startswith(stem)):
        return False
    rest = name.removeprefix(stem)
    if re.fullmatch(_NUMBER, extension):
        return bool(re.fullmatch(_NUMBER, rest)) and int(rest[1:]) >= int(extension[1:])
    extension = re.escape(extension)
    return bool(re.fullmatch(rf"{extension}({_STAMP}|\.old)?|{_STAMP}{extension}", rest))
