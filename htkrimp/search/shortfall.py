"""Why a query found fewer than k itemsets, and which gap would help."""

from datetime import timedelta
from operator import itemgetter
from typing import NamedTuple

from ..core.binding import Budget
from ..core.criterion import Judged, Tallies
from ..core.search import survey_items
from ..model.clock import Clock
from ..model.extent import Extent
from ..model.parameters import DURATION_UNITS, format_amount
from ..model.query import Query
from ..model.settings import Settings
from ..output.results import Shortfall

CONSTRAINTS = ("min_support", "min_length", "max_length", "include", "exclude", "closed")


def _round_up(number: int) -> int:
    """To two significant digits."""
    step: int = 10 ** max(len(str(number)) - 2, 0)
    return -(-number // step) * step


def _typeable_gap(ticks: int, clock: Clock, as_duration: bool) -> int | str:
    if not as_duration:
        return _round_up(-(-ticks // clock.scale))
    microseconds = ticks * 10**6 // clock.scale if clock.kind == "number" else ticks
    units = [(unit, size) for unit, size in DURATION_UNITS.items() if unit != "w"]
    unit, size = next((unit for unit in units if 2 * unit[1] <= microseconds), units[-1])
    return f"{_round_up(-(-microseconds // size))}{unit}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class Survey(NamedTuple):
    """What a query saw, apart from its answers."""

    settings: Settings
    clock: Clock
    query: Query
    extent: Extent
    everything: Judged  # the stream's own
    items: Tallies
    included: list[Judged]  # of each item of `include`
    closed_at: int | None  # the time after which new labels were ignored

    def shown(self, ticks: int) -> str:
        return format_amount(self.clock.gap(ticks))

    def typeable(self, ticks: int) -> int | str:
        in_seconds = isinstance(self.query.max_gap or self.settings.max_gap, timedelta)
        return _typeable_gap(ticks, self.clock, in_seconds or self.clock.kind in ("naive", "aware"))

    @property
    def untracked_after(self) -> str:
        assert self.closed_at is not None
        clock = self.clock
        return str(clock.time(self.closed_at)) if clock.timed else f"transaction {self.closed_at:,}"


def _blame_included(survey: Survey) -> Shortfall | None:
    """Where an item that every itemset must hold can be in none."""
    least = survey.query.least_support(survey.extent.transactions)
    for label, summary in zip(survey.query.include, survey.included, strict=True):
        if not summary.support and survey.closed_at is None:
            return Shortfall(f"{label!r} never occurs.")
        if not summary.support:
            return Shortfall(f"{label!r} is not tracked: it never occurs, or stayed away too long.")
        if summary.support < least:
            return Shortfall(f"{label!r} has a support of only {summary.support:,}.")
    label, gap = max(
        zip(survey.query.include, (item.regularity for item in survey.included), strict=True),
        key=itemgetter(1),
        default=(None, 0),
    )
    if gap <= survey.extent.max_gap:
        return None
    reason = f"{label!r} itself stays away for {survey.shown(gap)}."
    return Shortfall(
        f"{reason} At a gap of {survey.typeable(gap)} it is regular.", survey.typeable(gap)
    )


def explain_shortfall(budget: Budget, survey: Survey, found: int) -> Shortfall:
    query, extent = survey.query, survey.extent
    if not extent.transactions:
        return Shortfall("There are no transactions.")
    if blamed := _blame_included(survey):
        return blamed
    needed_gap, occurring, irregular = survey_items(budget, survey.items, query, extent)
    constraints = [
        name for name in CONSTRAINTS if getattr(query, name) != Query._field_defaults[name]
    ]
    meeting = f" meet{'s' * (found < 2)} {' and '.join(constraints)}" if constraints else ""
    opening = f"Only {_count(found, 'itemset')}" if found else "No itemset"
    if extent.max_gap >= extent.end - extent.start or not (occurring or survey.closed_at):
        return Shortfall(opening + (meeting or f" occur{'s' * (found < 2)}") + ".")

    regular = f"{'is' if found < 2 else 'are'} regular at a gap of {survey.shown(extent.max_gap)}"
    sentences = [f"{opening} {regular}{meeting and ' and'}{meeting}."]
    silence = survey.everything.regularity
    if silence > extent.max_gap:
        sentences.append(f"The stream itself is silent for {survey.shown(silence)} at its longest.")
    if irregular:
        sentences.append(
            f"{irregular:,} of {_count(occurring, 'tracked item')} stayed away too long."
        )
    if survey.closed_at is not None:
        sentences.append(f"Items that first came after {survey.untracked_after} were not tracked.")

    suggestion = None
    if needed_gap > extent.max_gap and not query.include:
        suggestion, promised = survey.typeable(needed_gap), min(query.k or occurring, occurring)
        verb = "is" if promised == 1 else "are"
        sentences.append(f"At a gap of {suggestion}, {promised:,} of them {verb} regular.")
    if irregular and survey.settings.window is None and silence <= extent.max_gap:
        sentences.append("A window would forgive old lapses and admit late items.")
    return Shortfall(" ".join(sentences), suggestion)
