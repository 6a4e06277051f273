"""The default memory limit follows the process's control groups."""

import pytest

from htkrimp.util.system import default_memory_limit


@pytest.mark.parametrize(
    ("listing", "limits", "expected"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "400000000"}, 200_000_000),
        ("7:cpu:/a\n4:memory:/a", {"memory/a/memory.limit_in_bytes": "300000000"}, 150_000_000),
        ("0::/", {"memory.max": "max"}, 2**30),
    ],
)
def test_it_is_half_of_the_least_limit(listing, limits, expected, tmp_path):
    (tmp_path / "listing").write_text(listing + "\n")
    for name, limit in limits.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(limit + "\n")
    assert default_memory_limit(str(tmp_path / "listing"), str(tmp_path)) == expected
