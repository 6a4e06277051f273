"""Finds the items of a query among the stream's labels: as they are, by a twin, or by name."""

from collections.abc import Hashable, Iterable
from functools import cached_property

from ..core.criterion import Criterion
from ..core.labels import FIRST_ID, IGNORED
from ..core.spelling import composed, folded
from ..model.errors import OptionError
from ..model.keywords import Keywords
from ..model.names import names_of
from ..model.order import twin_of
from ..model.query import Query, parse_labels
from .view import StreamView

MOST_COMPARED = 50_000  # Only so many of the stream's labels are tried as near matches.
MOST_SPELLCHECKED = 3  # Further labels of a query are matched only for case and spacing.
_ONE_EACH = ("include", "items")  # In these, a name cannot stand for several items.


def spellings(label: Hashable, fold: bool) -> list[Hashable]:
    """Returns the label, and those that stand in for it where a stream lacks it."""
    texts = [composed(label), folded(label) if fold else label] if isinstance(label, str) else []
    return list(dict.fromkeys([label, twin_of(label), *texts]))


def _loosely(label: Hashable) -> str:
    return folded(str(label)).lstrip("0")


class _Matcher:
    def __init__(self, view: StreamView, query: Query) -> None:
        self._view, self._query = view, query
        self.unmatched: dict[Hashable, tuple[Hashable, ...]] = {}

    @cached_property
    def _supports(self) -> memoryview:
        return self._view.tallies(Criterion.plain(self._view.extent(self._query))).supports

    def _as_stored(self, label: Hashable) -> list[Hashable]:
        forms = spellings(label, self._view.account.folded)
        found = zip(forms, self._view.dictionary.labels.find(forms), strict=True)
        known = {form: id for form, id in found if id != IGNORED}
        if len(known) < 2:
            return list(known)
        # A miner may know a label that does not occur: one that it was told to follow, say.
        return [max(known, key=lambda each: self._supports[known[each]] > 0)]

    @cached_property
    def _named(self) -> dict[str, list[Hashable]]:
        named: dict[str, list[Hashable]] = {}
        for label, name in self._query.names.items():
            named.setdefault(name, []).append(label)
        return named

    @cached_property
    def _by_loose_form(self) -> dict[str, list[Hashable]]:
        store = self._view.dictionary
        ids = range(FIRST_ID, min(store.state.ids, MOST_COMPARED))
        labels = store.labels.decode(store.labels.in_use(ids))
        forms: dict[str, list[Hashable]] = {}
        for label in dict.fromkeys([*labels, *names_of(labels, self._query.names).values()]):
            forms.setdefault(_loosely(label), []).append(label)
        return forms

    def _near(self, label: Hashable) -> tuple[Hashable, ...]:
        form, forms = _loosely(label), self._by_loose_form
        close = [form] if form in forms else []
        if not (close or form.isdigit()) and len(self.unmatched) < MOST_SPELLCHECKED:
            from difflib import get_close_matches

            same_initial = [each for each in forms if each[:1] == form[:1]]
            close = get_close_matches(form, same_initial, n=3, cutoff=0.8)
        return tuple(near for each in close for near in forms[each])

    def match(self, labels: Iterable[Hashable], keyword: str) -> tuple[Hashable, ...]:
        matched: list[Hashable] = []
        for label in labels:
            found = self._as_stored(label)
            if not found and isinstance(label, str):
                ids = (id for each in self._named.get(label, ()) for id in self._as_stored(each))
                found = list(dict.fromkeys(ids))
            if len(found) > 1 and keyword in _ONE_EACH:
                shown = ", ".join(map(repr, found[:10]))
                raise OptionError(keyword, f"{label!r} names several items: give one of {shown}")
            if not found:
                self.unmatched[label] = self._near(label)
            matched += found or [label]
        return tuple(dict.fromkeys(matched))


def match_labels(view: StreamView, query: Query, keywords: Keywords) -> Query:
    """Returns the query with the stream's own labels, and any that it lacks in `unmatched`."""
    matcher = _Matcher(view, query)
    for name, option in keywords.items():
        if option.parse is not parse_labels:
            continue
        if name in query.own:
            query = query._replace(own={**query.own, name: matcher.match(query.own[name], name)})
        elif labels := getattr(query, name, ()):
            query = query._replace(**{name: matcher.match(labels, name)})  # type: ignore[arg-type]
    query.check_labels()
    return query._replace(unmatched=matcher.unmatched)
