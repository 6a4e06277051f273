"""When was an itemset regular? Spells show seasons, launches and discontinued lines."""

from array import array
from typing import Annotated, Any

from ..core.criterion import OCCURRENCES, SPELL_COUNT, SPELL_DURATION
from ..core.tracer import GivenItemsets, SpellList
from ..model.errors import OptionError
from ..model.keywords import Keywords, count_option, share_option
from ..model.parameters import ShareLike
from ..model.query import SINGLE_ITEMS, K, Query
from ..model.regularity import IdleKeywords, SpellKeywords, SpellLimits
from ..model.rows import Recurring, Spell
from ..model.settings import MAX_GAP, Settings
from ..output.columns import Column, Figures, Nested, Table
from ..output.results import Result
from .groups import GroupHints
from .question import Question, keeping_settings
from .searching import Found, find, result_of
from .top import ConstraintKeywords, check_k
from .view import StreamView


class SpellsKeywords(ConstraintKeywords, IdleKeywords, SpellKeywords, total=False):
    min_spells: Annotated[int, count_option("the fewest spells; default: 1", 1)]
    max_share: Annotated[
        ShareLike,
        share_option("leave out what is in its spells for more of the time than this", "50%"),
    ]


def _prepare(query: Query) -> Query:
    return check_k(query._replace(spells=SpellLimits(**query.own)))


def _any_share(query: Query) -> Query:
    return query._replace(k=1, spells=SpellLimits(**query.own)._replace(max_share=None))


def _any_spell(query: Query) -> Query:
    return query._replace(k=1, min_support=1, spells=SpellLimits(min_duration=0))


def _check(query: Query, settings: Settings) -> None:
    if not (query.max_gap or settings.max_gap):
        raise OptionError("max_gap", "is needed: a spell ends at a gap that is longer")


def _columns(view: StreamView, found: Found) -> dict[str, Column]:
    answers, extent, clock = found.answers, found.extent, view.clock
    itemsets = GivenItemsets(answers.bounds, answers.items)
    with view.budget.holding(SpellList.size_for(answers.measures[SPELL_COUNT])):
        listed = SpellList(found.items.criterion, itemsets, answers.measures[SPELL_COUNT])
        if itemsets.size:
            listed = view.follow(found.seeds.ids, listed)
    fields: dict[str, Column] = {
        "start": Figures("time", listed.field("start"), clock),
        "end": Figures("time", listed.field("end"), clock),
        "count": Figures("count", listed.field("count")),
    }
    last, lapsed = listed.field("last_time"), extent.end - extent.max_gap
    running = array("q", [last[end - 1] >= lapsed for end in listed.bounds[1:]])
    spells = Table(Spell, listed.bounds[-1], fields)
    return {
        "support": Figures("count", answers.supports),
        "spells": Nested(listed.bounds, spells, "{start} to {end}"),
        "running": Figures("flag", running),
    }


def _count_hidden(view: StreamView, query: Query, found: Found) -> int:
    """Counts the rows that `max_share` keeps out of the first k, or of one more than were found."""
    if not (query.spells and (share := query.spells.max_share)):
        return 0
    k = query.k or len(found.answers.supports) + 1
    unlimited = query._replace(k=k, ties=False, spells=query.spells._replace(max_share=None))
    durations = find(view, unlimited).answers.measures[SPELL_DURATION]
    return sum(1 for duration in durations if duration > share.floor(found.extent.span))


def _answer(view: StreamView, query: Query) -> Result[Any]:
    found = find(view, query)
    whole = found.answers._replace(supports=found.answers.measures[OCCURRENCES])
    table = found._replace(answers=whole).table(view.clock)  # Its ratios count every occurrence.
    columns = {"items": table.columns["items"], **_columns(view, found)}
    result = result_of(view, query, found, table._replace(row_type=Recurring, columns=columns))
    result.left_out = {"max_share": _count_hidden(view, query, found)}
    return result


_GAP = MAX_GAP._replace(help="the longest gap inside a spell: transactions, a share or a duration")
SPELLS = Question(
    Keywords(SpellsKeywords, k=K, max_gap=_GAP, max_length=SINGLE_ITEMS),
    _answer,
    _prepare,
    keeping_settings,
    _check,
    hints=GroupHints(screen=_any_share, easier=_any_spell, nearness="support"),
)
