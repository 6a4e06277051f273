import compileall
import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import htkrimp

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=5000
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


def pytest_sessionstart():
    """Hundreds of tests start a Python, which in many containers may not save its bytecode."""
    compileall.compile_dir(Path(htkrimp.__file__).parent, quiet=2)


def pytest_collection_finish():
    """The libraries and the tests stay to the end, so the collector need not go through them."""
    gc.freeze()
    gc.set_threshold(50_000)  # Oracles make many objects, and few cycles.


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and their expected answers, kept outside the project."""
    folder = Path(os.environ.get("HTKRIMP_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "expected").is_dir():
        pytest.skip(f"no data sets in {folder}: set HTKRIMP_DATA")
    return folder


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A folder of what 0.1.0 saved: see support/released_miners.py."""
    folder = tmp_path_factory.mktemp("released")
    archive = Path(__file__).parent / "released" / "miners.tar.xz"
    shutil.unpack_archive(archive, folder, filter="data")
    return folder
