"""Builds the extension: with the system's compiler, or with zig on Windows and for the wheels."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

if sysconfig.get_config_var("Py_GIL_DISABLED"):
    sys.exit("htkrimp does not run on free-threaded Python: install it in an ordinary Python.")

# For another system than this one, `.ci/run wheels` names zig's target and a Python of that system.
TARGET = os.environ.get("HTKRIMP_TARGET", "")
PYTHON = Path(os.environ.get("HTKRIMP_TARGET_PYTHON", sys.base_prefix))
if sys.platform == "win32":  # Microsoft's compiler lacks __int128 and vector arithmetic.
    TARGET = "aarch64-windows-gnu" if "arm64" in sysconfig.get_platform() else "x86_64-windows-gnu"


class BuildWithZig(build_ext):
    def get_ext_filename(self, fullname: str) -> str:
        return os.path.join(*fullname.split(".")) + (".pyd" if "windows" in TARGET else ".abi3.so")

    def build_extension(self, extension: Extension) -> None:
        if "windows" in TARGET:
            system = [f"-I{PYTHON / 'include'}", str(PYTHON / "libs" / "python3.lib")]
            system.append("-DMS_WIN64=")  # Older headers define it for Microsoft's compiler only.
        else:
            system = [f"-I{PYTHON / 'include' / 'python3.11'}"]
        if "macos" in TARGET:
            system += ["-undefined", "dynamic_lookup"]
        output = Path(self.get_ext_fullpath(extension.name))
        # The linker leaves other files beside its output, which do not belong in a wheel.
        linked = Path(self.build_temp, output.name)
        command = [sys.executable, "-m", "ziglang", "cc", "-target", TARGET, "-shared", "-s"]
        command += ["-DNDEBUG", "-fwrapv", "-Qunused-arguments", *extension.extra_compile_args]
        command += [f"-I{folder}" for folder in extension.include_dirs]
        subprocess.run([*command, *extension.sources, *system, "-o", linked], check=True)
        output.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(linked, output)


setup(
    cffi_modules=["build_ffi.py:ffibuilder"],
    cmdclass={"build_ext": BuildWithZig} if TARGET else {},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
