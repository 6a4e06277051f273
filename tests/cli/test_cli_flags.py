"""Flags mean what the keywords do, and the help shows them."""

import inspect
import re
import shlex

import pytest
from command_line import SHOP, itemsets, records, run, write

import htkrimp
from htkrimp.cli.commands import COMMANDS
from htkrimp.cli.messages import flag_for
from htkrimp.cli.parser import command_parser, parse


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_expected_answer_is_matched(shared):
    answers = sorted((shared / "expected" / "fimi").glob("*.tsv"))
    assert answers
    for answer in answers:
        name, gap = re.fullmatch(r"(.*)\.gap(\d+)\.tsv", answer.name).groups()
        found = itemsets(
            "mine", shared / "data" / "fimi" / f"{name}.dat", "-k 10000 --max-gap", gap
        )
        lines = [[str(support), str(gap), *items] for items, support, gap in found]
        assert lines == [line.split() for line in answer.read_text().splitlines()], name


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--max-gap none -k 30", {"k": 30}),
        ("--max-gap 20% --k 7", {"k": 7, "max_gap": "20%"}),
        ("--min-support 3", {"k": None, "min_support": 3}),
        ("--min-support 10% -k all", {"k": None, "min_support": "10%"}),
        ("--min-support 3 -k 2", {"k": 2, "min_support": 3}),
        ("--min-length 2 --max-length 2", {"min_length": 2, "max_length": 2}),
        ("--include milk --include bread", {"include": ["milk", "bread"]}),
        ("--exclude milk --exclude pumpkin", {"exclude": ["milk", "pumpkin"]}),
        ("--closed", {"closed": True}),
        ("-k 3 -k 3", {"k": 3}),
        ("-k 2 --ties", {"k": 2, "ties": True}),
        ("--window 12 --max-gap 4", {"window": 12, "max_gap": 4}),
        ("--max-gap 12 --query-gap 4", {"max_gap": 4}),
        ("--algorithm mtkpp --threads 2 --memory-limit 8MB --spill-dir .", {}),
    ],
)
def test_flags_mean_what_the_keywords_do(flags, keywords):
    assert itemsets("mine", SHOP, flags) == list(htkrimp.mine(SHOP, **keywords))


@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "watch"])
def test_every_keyword_has_a_documented_flag(command):
    method = getattr(htkrimp.Miner, {"mine": "top"}.get(command, command))
    functions = htkrimp.Miner, method, htkrimp.read
    keywords = {
        name
        for function in functions
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.default is not parameter.empty
    }
    flags = set(command_parser(command).flags)
    assert {flag_for(keyword) for keyword in keywords} <= flags
    manual = "".join(page.read_text("utf-8") for page in (SHOP.parents[1] / "docs").glob("*.md"))
    in_code = " ".join(re.findall(r"`([^`]+)`", re.sub(r"```.*?```", "", manual, flags=re.S)))
    named = {word.lstrip("-").replace("-", "_") for word in re.findall(r"[\w-]+", in_code)}
    assert {flag.lstrip("-").replace("-", "_").removeprefix("no_") for flag in flags} <= named


def test_files_may_stand_on_either_side_of_a_flag():
    first, second = write("first", "a b\n"), write("second", "a c\n")
    assert itemsets("mine", first, "-k 2", second) == [(("a",), 2, 1), (("b",), 1, 1)]
    assert "from 2 transactions" in run("mine", first, "-k 2 --", write("-k", "a\n")).err


def test_times_reach_the_miner():
    log = write("log", "10\ta\n12\ta\tb\n31\ta\n")
    command = "mine", log, "--format pami -k 1"
    assert itemsets(*command) == [(("a",), 3, 19)]
    assert itemsets(*command, "--start -20") == [(("a",), 3, 30)]
    assert itemsets(*command, "--end 71") == [(("a",), 3, 40)]
    assert itemsets(*command, "--every 10") == [(("a",), 2, 20)]


def test_a_typed_number_finds_a_label_that_is_one():
    with htkrimp.Miner() as miner:
        miner.update([[7, 8], [7, 9], [8]])
        miner.save("state")
    assert itemsets("mine --state state --include 9") == [((9,), 1, 2), ((7, 9), 1, 2)]
    assert itemsets("mine --state state --exclude 7 --exclude 9") == [((8,), 2, 2)]
    assert records("explain --state state --items 7 8")[0]["support"] == 1


def test_version():
    assert run("--version") == (0, f"htkrimp {htkrimp.__version__}\n", "")


@pytest.mark.parametrize("command", ["", *COMMANDS])
@pytest.mark.parametrize("flag", ["-h", "--help"])
def test_help_has_examples_that_parse(command, flag):
    status, out, _ = run(command, flag)
    examples = re.findall(r"^  htkrimp (\w+) (.*)", out.replace("\\\n", ""), re.M)
    assert status == 0 and examples and "%%" not in out
    for name, words in examples:
        parse([name, *shlex.split(words)])


@pytest.mark.parametrize("command", COMMANDS)
def test_short_help_fits_a_screen_and_full_help_has_every_flag(command):
    short, full = run(command, "-h").out, run(command, "--help").out
    assert len(short.splitlines()) <= 40 and max(map(len, short.splitlines())) <= 80
    assert "--config FILE" in short and "--where SQL" in short and "--encoding" not in short
    assert set(command_parser(command).flags) <= set(re.findall(r"-[\w-]+", full))
