"""The commands, with what their help says."""

from argparse import Namespace
from typing import NamedTuple

from ..search.overdue import OVERDUE
from ..search.spells import SPELLS
from ..search.top import TOP
from .jobs import ExplainJob, Job, ListingJob


class Command(NamedTuple):
    job: type[Job]
    about: str
    usage: str
    examples: str


class MineJob(ListingJob):
    question, method = TOP, "top"

    def __init__(self, arguments: Namespace, flags: frozenset[str]) -> None:
        if getattr(arguments, "min_support", None) and "k" not in arguments:
            arguments.k = None
        super().__init__(arguments, flags)


class SpellsJob(MineJob):
    question, method = SPELLS, "spells"


class OverdueJob(ListingJob):
    question, method, noun = OVERDUE, "overdue", "overdue itemset"


COMMANDS = {
    "mine": Command(
        MineJob,
        "List the most frequent itemsets that are regular.",
        "FILE... [-k K] [--max-gap GAP] [options]",
        """\
  htkrimp mine baskets.txt -k 100 --max-gap 6%
  htkrimp mine baskets.txt --max-gap 500 --min-length 2 --closed -o top.csv
  htkrimp mine sales.csv --transaction Invoice --item Product --time Date \\
      --max-gap 7d --plot top.png
  htkrimp mine baskets.txt -k all --min-support 0.1%
  htkrimp mine today.txt.gz --max-gap 5000 --state shop.state""",
    ),
    "explain": Command(
        ExplainJob,
        "Give the full account of one itemset, regular or not.",
        "FILE... --items ITEM... [--max-gap GAP] [options]",
        """\
  htkrimp explain baskets.txt --items milk bread --max-gap 6%
  htkrimp explain baskets.txt --items milk --gaps 10 --output-format jsonl""",
    ),
    "spells": Command(
        SpellsJob,
        "List what was regular for a while: seasons, launches, ended lines.",
        "FILE... --max-gap GAP [-k K] [options]",
        """\
  htkrimp spells baskets.txt --max-gap 100 --min-count 20
  htkrimp spells sales.csv --transaction Invoice --item Product --time Date \\
      --skip-idle 1d --max-gap 2d --plot seasons.png""",
    ),
    "overdue": Command(
        OverdueJob,
        "List the itemsets that were regular, and are now away too long.",
        "FILE... --max-gap GAP [-k K] [options]",
        """\
  htkrimp overdue events.txt --max-gap 500 --window 100000
  htkrimp overdue --state shop.state --now 2024-03-01T09:00""",
    ),
}
