"""How input was read, and what was skipped or changed."""

from .errors import advice


class Account:
    def __init__(self) -> None:
        self.manners: dict[str, None] = {}  # an ordered set
        self.counts: dict[tuple[str, str], int] = {}  # by what was counted, and what became of it
        self.twins: list[list[str]] = []  # labels that differ only in case or spacing
        self.folded = False  # whether such labels were merged

    def count(self, number: int, thing: str, fate: str) -> None:
        if number:
            self.counts[thing, fate] = self.counts.get((thing, fate), 0) + number

    def add(self, later: "Account") -> None:
        self.manners |= later.manners
        for (thing, fate), number in later.counts.items():
            self.count(number, thing, fate)
        self.twins += later.twins
        self.folded |= later.folded

    def __str__(self) -> str:
        parts = list(self.manners)
        for (thing, fate), number in self.counts.items():
            parts.append(f"{number:,} {thing}{'s' * (number > 1)} {fate}")
        if self.twins:
            named = " and ".join(repr(label[:60]) for label in self.twins[0][:3])
            more = len(self.twins) - 1
            others = f", as do {more:,} more set{'s' * (more > 1)} of labels" * bool(more)
            parts.append(
                f"{named} differ only in case or spacing{others} ({advice(fold=True)} merges them)"
            )
        return ", ".join(parts)
