"""The names that a log goes through as it is rotated and compressed."""

import os
import re

from ...sources.io.compression import ENDINGS

_STAMP = r"[-._]\d[-\d._:T]*"


def uncompressed(path: str) -> str:
    stem, ending = os.path.splitext(path)
    return stem if ending.lower() in ENDINGS else path


def follows(old: str, new: str) -> bool:
    """Whether `new` is a later name of the file that was at `old`, in its folder or below it.

    So app.log.2.gz follows app.log and app.log.1, and app-2024-03-01.log follows app.log. But
    app.log follows none of them, nor does day-2.txt follow day-1.txt.
    """
    (old_folder, old), (new_folder, new) = (os.path.split(uncompressed(p)) for p in (old, new))
    if not os.path.join(new_folder, "").startswith(os.path.join(old_folder, "")):
        return False
    if old == new:
        return True
    if numbered := re.fullmatch(r"(.+)\.(0|[1-9]\d{0,2})", old):
        later = re.fullmatch(rf"{re.escape(numbered[1])}\.(\d{{1,3}})", new)
        return bool(later and int(later[1]) > int(numbered[2]))
    stem, extension = map(re.escape, os.path.splitext(old))
    return bool(re.fullmatch(rf"{stem}({extension}({_STAMP}|\.old)|{_STAMP}{extension})", new))
