"""Runs a command: checks its arguments, feeds a miner, asks it, and reports."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from ..miner import Miner
from ..model.account import Account
from ..model.errors import InputError, advice, spelling
from ..model.parameters import plural
from ..model.regularity import RegularKeywords
from ..model.settings import RESOURCES, Resources, Settings
from ..output.display import left_out_notes, show_label, unmatched_note
from ..output.results import Result
from ..search.question import Question
from ..search.rules import RULES
from ..sources import read
from ..sources.base import Hooks
from ..sources.options import READING, Options
from ..util.files import written_together
from . import reports
from .messages import AS_FLAGS, flag_for, tell
from .outputs import check_targets, deliver

if TYPE_CHECKING:
    from .state import State

# Of an input below this share of the memory limit, explain keeps all items, for near matches.
SMALL_INPUT = 0.01
SOMETHING_IS_OVERDUE = 3


class Answer(NamedTuple):
    write: Callable[[TextIO], object]
    itemsets: Any
    """This is a Result, or a list of the one itemset that was explained."""
    summary: str
    advice: Iterable[str]
    """These lines follow the summary. They may take searches, so they are made as they are read."""


def _checked(overdue: Result[Any]) -> int:
    """Returns the status of --check. A check that nothing could fail is no sign of health."""
    if not overdue and overdue.why:
        cause = "no item could be overdue" if overdue.transactions else "there are no transactions"
        raise InputError(f"--check has nothing to check: {cause}")
    return SOMETHING_IS_OVERDUE if overdue else 0


class Job:
    """A job is a command that feeds a miner, asks it one question, and reports."""

    def __init__(self, question: Question[Any], given: Namespace) -> None:
        self.question, self.arguments, keywords = question, given, vars(given)
        if given.command in ("mine", "rules", "spells") and keywords.get("min_support"):
            keywords.setdefault("k", None)
        self.new_settings = question.settings(keywords)
        # A state keeps the rows that are held for its next run. Without one, the reader is quicker.
        (keywords if given.state else self.new_settings).pop("reorder", None)
        resuming = given.state and os.path.exists(given.state)
        if resuming:  # Idle time and tolerance are then the query's alone.
            for name in RegularKeywords.__annotations__.keys() & question.keywords:
                self.new_settings.pop(name, None)
        self.settings = Settings.parse(**self.new_settings | {"history": keywords.get("history")})
        self.resources = RESOURCES.pick(keywords)
        on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self.resources.setdefault("progress", on_terminal and not given.quiet)
        self.limits = Resources.parse(**self.resources)
        self.keywords = question.keywords.pick(keywords)
        self.gap_flag = "query_gap" if given.query_gap else "max_gap"
        if "max_gap" in question.keywords:
            self.keywords["max_gap"] = keywords.get(self.gap_flag)
        with self._spelling():
            self.query = question.parse(**self.keywords)
        if not resuming:
            question.check(self.query, self.settings)
        check_targets(given)
        if self.query.names:  # The file of names is to be read only once.
            given.names = self.keywords["names"] = self.query.names
        if given.plot:
            from ..plot import picture_format

            picture_format(given.plot)
        self.source = read(given.files, **READING.pick(keywords)) if given.files else None

    def _spelling(self) -> AbstractContextManager[None]:
        """In a message about the query, its gap is the flag that gave it."""
        renamed = {"max_gap": self.gap_flag}
        return spelling(AS_FLAGS._replace(option=lambda name: flag_for(renamed.get(name, name))))

    def new_miner(self) -> Miner:
        return Miner(**self.new_settings, **self.resources)

    def _feed(self, stack: ExitStack) -> tuple[Miner, "State | None"]:
        given = self.arguments
        if given.state is None:
            miner = self.new_miner()
            stack.callback(miner.close)  # From Python 3.15, enter_context imports inspect.
            assert self.source
            self.source = self.source.with_hooks(Hooks(whole_input=True))
            miner.update(self.source)
            return miner, None
        from .state import State, check_settings

        state = State(stack, given, Settings.parse(**self.new_settings), self.limits)
        check_settings(given.state, self.settings, state.miner.settings)
        self.source = state.feed(given.files, self.source.options if self.source else Options())
        return state.miner, state

    def run(self) -> int:
        began, given = perf_counter(), self.arguments
        if given.column and not given.state:  # A state's settings may add columns.
            with self.new_miner() as empty:
                result = self._result(empty)
            for name in given.column:
                if not name.endswith(("group", "names")):  # These come with the data.
                    result.column(name)
        with ExitStack() as stack:
            miner, state = self._feed(stack)
            with self._spelling():
                answer = self.ask(miner)
            with written_together():
                if given.plot:
                    self._plot(miner, answer.itemsets)
                wanted = deliver(answer.write, given.output)
                if state:
                    state.save()
            notes = [state.summary()] if state else []
        if wanted and not given.quiet:
            with self._spelling():
                notes += answer.advice
            summary = f"{answer.summary}, in {perf_counter() - began:.2f} s"
            account = self.source.account if self.source else Account()
            tell(*reports.summary_lines(summary, account), *notes)
        if wanted and given.stats:
            tell(*reports.stats_lines(answer.itemsets.stats))
        return _checked(answer.itemsets) if given.check else 0

    def _plot(self, miner: Miner, itemsets: Any) -> None:
        from ..plot import RuleChart, Timeline

        if self.question is RULES:
            picture: RuleChart | Timeline = RuleChart(itemsets)
        else:
            query, group = self.query, self.keywords.get("group")
            picture = Timeline(miner, itemsets, end=query.end, names=query.names, group=group)
        if not self.arguments.state:
            miner.close()  # Matplotlib needs the memory.
        picture.save(self.arguments.plot)

    def _result(self, miner: Miner) -> Any:
        command = self.arguments.command
        return getattr(miner, "top" if command == "mine" else command)(**self.keywords)

    def ask(self, miner: Miner) -> Answer:
        given, result = self.arguments, self._result(miner)
        write = partial(result.write, output_format=given.output_format, columns=given.column)
        return Answer(write, result, result.heading(), self._advice(result))

    def _advice(self, result: Result[Any]) -> Iterator[str]:
        if result.unmatched:
            yield f"warning: {unmatched_note(result.unmatched)}"
        if result.more:
            yield f"There are more: {advice(k=None)} lists them all."
        yield from left_out_notes(result.left_out)
        if result.why:
            yield from re.split(r"(?<=\.) ", result.why)  # Each sentence has a line.
        if result.suggestion and not self.arguments.state:
            yield f"Try: {reports.changed_command(self.arguments.words, result.suggestion)}"
        elif result.suggestion.keys() & {self.gap_flag, "history"}:
            yield "A state keeps its settings: to change them, start a new one."


class ExplainJob(Job):
    def new_miner(self) -> Miner:
        miner = super().new_miner()
        given = self.arguments
        named = "name" in given or "names" in given  # A name's id is not known yet.
        sizes = (os.path.getsize(it) if os.path.isfile(it) else inf for it in given.files)
        small = sum(sizes) < SMALL_INPUT * self.limits.memory_limit
        if not (named or small):
            miner.follow_only(given.items)
        return miner

    def ask(self, miner: Miner) -> Answer:
        account = miner.explain(**self.keywords)
        as_json = self.arguments.output_format == "jsonl"
        text = reports.explanation_json(account) if as_json else reports.explanation_text(account)
        explain = partial(miner.explain, group=self.keywords.get("group"))
        absent = (it for it in account.items if account.support == 0 == explain([it]).support)
        lines = [f"No transaction holds {show_label(label)}." for label in absent]
        guesses = (" or ".join(map(show_label, near[:3])) for _, near in account.unmatched if near)
        lines += [f"Did you mean {guess}?" for guess in guesses]
        summary = f"1 itemset followed through {plural(account.transactions, 'transaction')}"
        return Answer(lambda file: file.write(text), [account.items], summary, lines)
