"""Describes the extension module `htkrimp._native`. setup.py builds it: `pip install .`"""

import os
import re
from pathlib import Path

from cffi import FFI

CORE = Path("csrc")  # relative, as setuptools wants its sources
OUR_FLAGS = ["-std=c99", "-O3", "-ffp-contract=off", "-fvisibility=hidden", "-fno-plt"]
# For sanitizers and the like. Unlike CFLAGS, these come after our own and so overrule them.
FLAGS = os.environ.get("HTKRIMP_CFLAGS", "").split()

parts = re.findall(r'#include "(.*)"', (CORE / "htkrimp.h").read_text("utf-8"))
unpublished = ["testing.h", "python/install.h"]
ffibuilder = FFI()
ffibuilder.cdef("".join((CORE / part).read_text("utf-8") for part in parts + unpublished))
ffibuilder.set_source(
    "htkrimp._native",
    "".join(f'#include "{header}"\n' for header in ["htkrimp.h", *unpublished]),
    sources=sorted(map(str, CORE.rglob("*.c"))),
    depends=sorted(map(str, CORE.rglob("*.h"))),
    include_dirs=[str(CORE)],
    extra_compile_args=[*OUR_FLAGS, *FLAGS],
    libraries=["m"],
    extra_link_args=FLAGS,
    py_limited_api=True,
)
