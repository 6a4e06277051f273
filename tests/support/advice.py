"""Follows the advice in refusals, as a user would, in Python and on the command line."""

import ast
import re
import shlex

from command_line import Word, run
from reading import transactions

from htkrimp import InputError

VALUE = r"\[.*?\]|'.*?'|\w+"
IDS = "rows that share an id"


def _way(message, way, columns):
    """Of a table's ways to be read, the chosen one, with its blanks filled in."""
    if "this is a table" not in message:
        return message
    line = re.search(rf"{way}: (.*)", message)[1]
    return re.sub("COLUMN", lambda _: columns.pop(0), line)


def advised(make_source, way=IDS, columns=()):
    """The transactions, and the options that refusals led to. Each one's first advice is taken."""
    options, columns = {}, list(map(repr, columns))
    for _ in range(4):
        try:
            return transactions(make_source(**options)), options
        except InputError as error:
            first = re.search(rf"(\w+=({VALUE}) ?)+", _way(error.cause, way, columns))[0]
            for name, value in re.findall(rf"(\w+)=({VALUE})", first):
                options[name] = ast.literal_eval(value)
    raise AssertionError(options)


def advised_command(path, way=IDS, columns=()):
    """The flags that refusals led to, the outcome with them, and the refusals."""
    flags, refusals, columns = [], [], list(columns)
    while len(refusals) < 4:
        outcome = run("mine -k 1 --output-format jsonl", path, *map(Word, flags))
        if outcome.status == 0:
            return flags, outcome, refusals
        refusals.append(outcome.err)
        flag = r"--[a-z-]+( (?!skips|for |to |if )('[^']*'|[\w-]+))? ?"
        flags += shlex.split(re.search(f"({flag})+", _way(outcome.err, way, columns))[0])
    raise AssertionError(refusals)
