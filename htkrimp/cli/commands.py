"""The commands. Each checks its arguments, feeds a miner, asks it, and reports."""

import sys
from argparse import Namespace
from collections.abc import Callable, Hashable
from contextlib import suppress
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from ..miner import Miner
from ..model.clock import plain_time
from ..model.parameters import parse_amount
from ..model.query import Query
from ..model.settings import Resources, Settings
from ..output.display import plural, show_label
from ..output.exports import choose_format
from ..output.results import Result
from . import reports
from .messages import UsageError, tell, with_flags
from .outputs import check_targets, deliver
from .parser import ALL
from .source_flags import source_from

if TYPE_CHECKING:
    from .state import State

DEFAULT_K = 10


class Answer(NamedTuple):
    write: Callable[[TextIO], object]
    itemsets: Result[Any] | list[tuple[Hashable, ...]]
    summary: str
    advice: str = ""


def _spellings(texts: list[str] | None) -> list[Hashable]:
    """What is typed is text, but the 7 in a Parquet or state file may be a number."""
    labels: list[Hashable] = []
    for text in texts or ():
        labels.append(text)
        with suppress(ValueError):
            labels += [int(text)] * (str(int(text)) == text)
    return labels


def _label(miner: Miner, text: str) -> Hashable:
    """The spelling that occurs."""
    known = list(filter(miner._knows, _spellings([text])))
    if len(known) > 1:
        return max(known, key=lambda label: miner.explain([label]).support or 0)
    return known[0] if known else text


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class Job:
    """Making one checks all that can be checked without the data, which may take hours to read."""

    needs_history = False

    def __init__(self, arguments: Namespace, flags: frozenset[str]) -> None:
        self.arguments = given = arguments
        self.flags = flags
        if given.output in ("-", "/dev/stdout"):
            given.output = None
        if (given.max_gap or "").lower() == "none":
            given.max_gap = None
        self.given_settings = self._pick("max_gap", "window", "every", "start", "history")
        self.settings = Settings.parse(**self.given_settings)
        self.query_gap = parse_amount(given.query_gap, "query_gap")
        self.resources = self._pick("memory_limit", "spill_dir", "threads", "algorithm")
        self.resources["progress"] = given.progress
        if given.progress is None:
            self.resources["progress"] = _on_terminal() and not given.quiet
        Resources.parse(**self.resources)
        self.output_format = choose_format(given.output_format, given.output)
        self.check()
        check_targets(given)
        if given.plot:
            from ..plot import picture_format

            picture_format(given.plot)
        self.source = source_from(given) if given.files else None

    def _pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self.arguments, name) for name in names}

    def check(self) -> None:
        raise NotImplementedError

    def ask(self, miner: Miner) -> Answer:
        raise NotImplementedError

    def new_miner(self) -> Miner:
        self.given_settings["history"] |= self.needs_history
        return Miner(**self.given_settings, **self.resources)

    def _open(self) -> tuple[Miner, "State | None"]:
        given = self.arguments
        if given.state is None:
            return self.new_miner(), None
        from .state import State

        new_miner = self.new_miner if given.files else None
        state = State(given.state, self.settings, self.resources, new_miner, given.again)
        given.files = list(filter(None, map(state.ledger.admit, given.files)))
        self.source = source_from(given) if given.files else None
        return state.miner, state

    def run(self) -> None:
        began, given = perf_counter(), self.arguments
        miner, state = self._open()
        with miner:
            if self.source:
                miner.update(self.source)
            if state:
                state.ledger.check_pipes()
            answer = self.ask(miner)
            if given.plot:
                self._plot(miner, answer)
            wanted = deliver(answer.write, given.output)
            if state and self.source:  # last, so that a run that fails can simply be run again
                state.save()
            notes = [self.source.summary()] if self.source else []
            notes += [state.summary()] if state else []
        if wanted and not given.quiet:
            opening = f"{answer.summary}, in {perf_counter() - began:.2f} s"
            self._summarize("; ".join(filter(None, [opening, *notes])), answer.advice)
        if wanted and given.stats and isinstance(answer.itemsets, Result):
            tell(*reports.stats_lines(answer.itemsets.stats))

    def _plot(self, miner: Miner, answer: Answer) -> None:
        from ..plot import Timeline

        given = self.arguments
        end = given.now if given.command == "overdue" else given.end
        timeline = Timeline(miner, answer.itemsets, end=end)
        if not given.state:
            miner.close()  # matplotlib needs the memory
        timeline.save(given.plot)

    def _summarize(self, summary: str, advice: str) -> None:
        if advice and _on_terminal():
            from textwrap import wrap

            tell(summary, *wrap(advice, 80, break_on_hyphens=False))
        else:
            tell(f"{summary}. {advice}" if advice else summary)

    def listed(self, miner: Miner, result: Result[Any], noun: str) -> Answer:
        advice = with_flags(result.why, self.flags) if result.why else ""
        if result.suggested_gap and not self.query_gap:
            fixed = " with a new --state file" * bool(self.arguments.state)
            advice += f" Try --max-gap {result.suggested_gap}{fixed}."
        summary = reports.found(result, noun, self.query_gap or miner.settings.max_gap)
        return Answer(lambda file: result.write(file, self.output_format), result, summary, advice)


class Mine(Job):
    def check(self) -> None:
        given = self.arguments
        k = (ALL if given.min_support else DEFAULT_K) if given.k is None else given.k
        self.query = self._pick("min_support", "min_length", "max_length", "closed", "ties", "end")
        self.query |= {"k": None if k == ALL else k, "max_gap": given.query_gap}
        Query.parse(**self.query, include=given.include, exclude=given.exclude)

    def ask(self, miner: Miner) -> Answer:
        include = [_label(miner, text) for text in self.arguments.include or ()]
        result = miner.top(
            **self.query, include=include, exclude=_spellings(self.arguments.exclude)
        )
        return self.listed(miner, result, "itemset")


class Overdue(Job):
    def check(self) -> None:
        given = self.arguments
        if not (given.max_gap or given.query_gap or given.state):
            raise UsageError("overdue needs --max-gap: without one nothing is ever late")
        self.needs_history = not (given.window or given.every)
        self.query = self._pick("k", "min_support", "max_length") | {"max_gap": given.query_gap}
        Query.parse(**self.query)
        if given.now is not None:
            plain_time(given.now, "now")

    def ask(self, miner: Miner) -> Answer:
        exclude = _spellings(self.arguments.exclude)
        result = miner.overdue(**self.query, now=self.arguments.now, exclude=exclude)
        return self.listed(miner, result, "overdue itemset")


class Explain(Job):
    needs_history = True

    def check(self) -> None:
        given = self.arguments
        if self.output_format not in ("table", "jsonl"):
            raise UsageError(f"explain writes a table or jsonl, not {self.output_format}")
        self.query = {"max_gap": given.query_gap, "end": given.end}
        Query.parse(1, **self.query)
        with Miner() as empty:
            empty.explain(given.items, gaps=given.gaps, bins=given.bins)

    def new_miner(self) -> Miner:
        miner = super().new_miner()
        if not self.arguments.state:
            miner._watch(_spellings(self.arguments.items))
        return miner

    def ask(self, miner: Miner) -> Answer:
        labels = [_label(miner, text) for text in self.arguments.items]
        account = miner.explain(labels, **self.query, **self._pick("gaps", "bins"))
        text = (
            reports.explanation_json(account)
            if self.output_format == "jsonl"
            else reports.explanation_text(account)
        )
        advice = ""
        if account.support == 0:
            absent = [label for label in labels if miner.explain([label]).support == 0]
            advice = " ".join(f"No transaction holds {show_label(label)}." for label in absent)
        summary = f"1 itemset followed through {plural(account.transactions, 'transaction')}"
        return Answer(lambda file: file.write(text), [account.items], summary, advice)


def prepare(arguments: Namespace, flags: frozenset[str]) -> Job:
    jobs: dict[str, type[Job]] = {"mine": Mine, "explain": Explain, "overdue": Overdue}
    return jobs[arguments.command](arguments, flags)
