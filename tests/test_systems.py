"""What differs by system or by Python: kernels, text on its way out, file names and open files."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from command_line import itemsets, run, start, write
from systems import WINDOWS

from htkrimp import Miner, mine
from htkrimp.core.store import supported_isas
from htkrimp.util.files import atomic_write
from htkrimp.util.system import quote

on_windows = pytest.mark.skipif(not WINDOWS, reason="only Windows does this")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (inner := tmp_path / "Données de 牛奶 [2]").mkdir()
    monkeypatch.chdir(inner)
    return inner


def test_the_kernels_are_those_that_numpy_finds_the_processor_to_have():
    numpy = pytest.importorskip("numpy", minversion="2")
    has = numpy._core._multiarray_umath.__cpu_features__
    needs = {"avx2": "AVX2", "avx512": "AVX512_ICL"}
    assert supported_isas() == ["portable", *(isa for isa in needs if has.get(needs[isa]))]


def test_labels_and_arrows_reach_a_pipe_and_a_file_alike(folder):
    path = write(folder / "購入.txt", "牛奶 café\n" * 3 + "thé\n")
    for form in "table", "csv":
        words = "rules", path, "--output-format", form, "--exclude", "茶"
        piped, said = start(*words).communicate()
        start(*words, "-o", folder / "résultat").communicate()
        assert piped == Path("résultat").read_bytes()
        assert "牛奶" in piped.decode() and b"\r" not in piped
        assert "→" in piped.decode() or form == "csv"
        assert "'茶'" in said.decode()


def test_any_folder_takes_a_spill_a_state_and_a_table(folder):
    rows = [range(n % 50, 2500, 50 + n % 7) for n in range(20_000)]
    with Miner(memory_limit="2MB", spill_dir=folder, threads=2) as miner:
        miner.update(rows)
        assert miner.top(200).stats.spilled_bytes and miner.top(200) == mine(rows, 200)
    pandas, _ = pytest.importorskip("pandas"), pytest.importorskip("duckdb")
    pandas.DataFrame({"id": [2, 1, 2], "item": [*"aab"]}).to_parquet(path := folder / "é.parquet")
    flags = "--transaction id --item item -k 1 --spill-dir", folder, "--state", folder / "état"
    assert itemsets("mine", path, *flags) == [(("a",), 2, 1)]
    assert sorted(os.listdir()) == ["é.parquet", "état"]


@on_windows
def test_patterns_are_expanded_in_the_order_of_the_names(folder):
    for name, text in {"a.txt": "x\n", "B.txt": "y\ny\n", "c.txt": "x\n", "d.log": "x\n"}.items():
        write(name, text)
    for pattern in "*.txt", folder / "?.txt":
        assert itemsets("mine", pattern) == [(("x",), 2, 3), (("y",), 2, 2)]
    assert run("mine *.csv") == (1, "", "htkrimp: error: *.csv: no file matches\n")


@pytest.mark.parametrize(
    "word", ["Time of day", "it's", "a&b|c>d", "(a,b);^", "C:\\a b\\", 'a "b" c', "6%", "", "牛奶"]
)
def test_quoted_advice_comes_through_the_shell_as_it_was(word):
    write("echo.py", "import sys; print(ascii(sys.argv[1:]))")
    command = " ".join(map(quote, [sys.executable, "echo.py", word, "end"]))
    assert subprocess.check_output(command, shell=True, text=True).strip() == ascii([word, "end"])


@on_windows
def test_advice_for_powershell_keeps_a_dollar_as_text(monkeypatch):
    monkeypatch.delenv("PROMPT", raising=False)
    assert quote("it's $(date)") == "'it''s $(date)'"
    monkeypatch.setenv("PROMPT", "$P$G")
    assert quote("it's $(date)") == '"it\'s $(date)"'


@on_windows
def test_a_save_waits_for_a_reader_but_not_for_ever():
    def save():
        with atomic_write("top.csv") as file:
            file.write(b"new")

    with open(write("top.csv", "old")) as reader:
        with pytest.raises(OSError, match=r"open in another program.*top\.csv"):
            save()
        assert os.listdir() == ["top.csv"] and reader.read() == "old"
        threading.Timer(0.2, reader.close).start()
        save()
    assert Path("top.csv").read_text() == "new"


def test_datetimes_of_an_unknown_layout_take_the_slow_way():
    """Python's own datetime, when it is not the one in C, keeps its fields elsewhere."""
    code = """if True:
        import sys
        if sys.argv[1] == "unknown":
            sys.modules["_datetime"] = None
            sys.modules.pop("datetime", None)  # coverage has imported it
        from datetime import UTC, datetime, timedelta
        from htkrimp import Miner
        from htkrimp.stream.guard import Guard

        asked, convert = [], Guard._plain_time
        Guard._plain_time = staticmethod(lambda time: asked.append(time) or convert(time))
        miner = Miner()
        for n in range(100):
            miner.add(["a"], datetime(2024, 3, 4, tzinfo=UTC) + timedelta(hours=n * n))
        print(miner.top(1)[0].regularity // timedelta(hours=1), len(asked) > 90)
    """
    for layout, printed in ("known", ["197", "False"]), ("unknown", ["197", "True"]):
        output = subprocess.check_output([sys.executable, "-c", code, layout], text=True)
        assert output.split() == printed


def test_text_that_does_not_follow_its_header_takes_the_slow_way():
    """The quick way reads the bytes before a short text, which AddressSanitizer catches here."""

    class Text(str):
        pass

    labels = ["a", "é", "牛", Text("b"), "abcdefg", "a\0"]
    assert mine([labels] * 50, 6) == [((label,), 50, 1) for label in sorted(labels)]
