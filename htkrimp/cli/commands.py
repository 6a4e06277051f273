"""The commands, with what their help says."""

from argparse import Namespace
from typing import TYPE_CHECKING, NamedTuple, cast

from ..miner import Miner
from ..model.keywords import Option
from ..model.rows import Rule
from ..output.results import Result
from ..search.rules import RULES
from ..search.spells import SPELLS
from ..search.top import TOP
from .jobs import Answer, ExplainJob, Job, ListingJob
from .rhythms import OverdueJob, PeriodsJob
from .watch_job import WatchJob

if TYPE_CHECKING:
    from ..plot.picture import Picture


class Command(NamedTuple):
    job: type[Job]
    about: str
    usage: str
    examples: str

    def options(self) -> dict[str, Option]:
        groups = self.job.flag_groups().values()
        return {name: option for group in groups for name, option in group.items()}


class MineJob(ListingJob):
    question, method = TOP, "top"

    def __init__(self, arguments: Namespace) -> None:
        if getattr(arguments, "min_support", None) and "k" not in arguments:
            arguments.k = None
        super().__init__(arguments)


class SpellsJob(MineJob):
    question, method = SPELLS, "spells"


class RulesJob(MineJob):
    question, method, noun = RULES, "rules", "rule"

    def picture(self, miner: Miner, answer: Answer) -> "Picture":
        from ..plot import RuleChart

        return RuleChart(cast(Result[Rule], answer.itemsets))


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
    "rules": Command(
        RulesJob,
        "List the rules X -> Y that hold all through, and are not chance.",
        "FILE... [-k K] [--max-gap GAP] [options]",
        """\
  htkrimp rules baskets.txt -k 20 --min-confidence 30%
  htkrimp rules sales.csv --transaction Invoice --item Product --time Date \\
      --skip-idle 1d --max-gap 6d --rank lift --plot rules.png
  htkrimp rules baskets.txt --consequent milk --column leverage""",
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
    "periods": Command(
        PeriodsJob,
        "List the items that recur steadily, each with its period.",
        "FILE... [-k K] [options]",
        """\
  htkrimp periods log.csv --time time --item event -k 50
  htkrimp periods sales.csv --item Product --time Date --every 1d \\
      --min-steadiness 50%""",
    ),
    "overdue": Command(
        OverdueJob,
        "List what kept to a rhythm, and is now silent for too long.",
        "FILE... [-k K] [--max-gap GAP] [options]",
        """\
  htkrimp overdue log.csv --time time --item job --now now --check
  htkrimp overdue sales.csv --item Product --time Date --skip-idle 1d
  htkrimp overdue events.txt --max-gap 500 --window 100000
  htkrimp overdue --state shop.state --now 2024-03-01T09:00""",
    ),
    "watch": Command(
        WatchJob,
        "Say when something regular falls silent, and when it is back.",
        "FILE... [--follow] [--by COLUMN] [options]",
        """\
  htkrimp watch jobs.csv --time ts --by host --item job --follow
  htkrimp watch sales.csv --time Date --item Product --skip-idle 1d
  htkrimp watch app.log --pattern '(?P<time>.{15}) \\S+ (?P<item>\\w+)' \\
      --follow --reorder 10s --state app.state""",
    ),
}
