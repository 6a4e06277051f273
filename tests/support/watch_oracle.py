"""What a monitor reports, straight from the definitions: every item is looked at for every row."""

from fractions import Fraction

RECENT, RECENT_OF_STREAM = 64, 1024


def rhythm(gaps):
    """Life, period and steadiness."""
    gaps = sorted(gaps)[:-1] if len(gaps) > 10 else sorted(gaps)
    if not (life := sum(gaps)):
        return 0, 0, 0
    period = next(gap for gap in gaps if 2 * sum(g for g in gaps if g <= gap) >= life)
    return life, period, Fraction(sum(g for g in gaps if 4 * period <= 5 * g <= 6 * period), life)


class Thing:
    def __init__(self):
        self.gaps = []  # each with the clock and the row at which it began
        self.last = self.row = self.seen = self.limit = self.silent = None
        self.proven = False


class Oracle:
    """Times are whole numbers. `periods` is the limit, unless there is a `gap`."""

    def __init__(self, periods=3, gap=None, steadiness=None, rows=None, forget=None, step=None):
        self.periods, self.gap, self.rows, self.forget, self.step = periods, gap, rows, forget, step
        self.steadiness = (0 if gap else Fraction(4, 5)) if steadiness is None else steadiness
        self.things, self.stream = {}, Thing()
        self.clock = self.count = 0

    def _note(self, thing, gap, time):
        if gap:
            thing.gaps.append((gap, thing.row))
            thing.gaps = [g for g in thing.gaps if not self.rows or self.count - g[1] < self.rows]
        thing.last, thing.row, thing.seen = self.clock, self.count, time

    def _review(self, thing):
        gaps = [gap for gap, _ in thing.gaps]
        life, period, steadiness = rhythm(gaps[-RECENT:])
        life += sum(gaps[:-RECENT])
        limit = self.gap or self.periods * period
        if 0 < period <= limit <= life and steadiness >= self.steadiness:
            thing.limit = limit
            thing.proven |= life >= 10 * period
        elif not thing.proven:
            thing.limit = None

    def _due(self, clock):
        due = [
            (thing.last + thing.limit, key)
            for key, thing in self.things.items()
            if thing.limit and not thing.silent and thing.last + thing.limit < clock
            if not self.forget or thing.limit < self.forget
        ]
        return sorted(due, key=lambda each: each[0])

    def _blames_stream(self, silence):
        gaps = [gap for gap, _ in self.stream.gaps][-RECENT_OF_STREAM:]
        period = rhythm(gaps)[1]
        silences = sorted(gap for gap in gaps[-16:] if gap >= 3 * period)
        period = silences[-2] if len(silences) > 1 else period
        if period and silence >= 3 * period:
            seen = self.stream.seen
            self.stream.silent = "silent", (), None, seen + 3 * period, seen
        return self.stream.silent

    def _run(self, clock, now):
        events = []
        for deadline, (group, item) in [] if self.stream.silent else self._due(clock):
            if self._blames_stream(deadline - self.clock):
                return [*events, self.stream.silent]
            thing, seen = self.things[group, item], self.stream.seen
            time = seen + deadline - self.clock
            if self.step:
                time += thing.seen % self.step - seen % self.step
            thing.silent = "silent", (item,), group, max(min(time, now), seen), thing.seen
            events.append(thing.silent)
        return sorted(events, key=lambda event: (event[3], event[2] or "", event[1]))

    def check(self, now):
        if self.stream.seen is None or self.stream.silent:
            return []
        if not self.step:
            return self._run(self.clock + now - self.stream.seen, now)
        idle = (now // self.step - self.stream.seen // self.step) * self.step
        blamed = self._due(self.clock + idle) and self._blames_stream(idle - 1)
        return [blamed] if blamed else []

    def add(self, items, time, group=None):
        stream, events = self.stream, []
        gap = 0 if stream.seen is None else time - stream.seen
        if self.step and gap:
            gap = self.step * (time // self.step > stream.seen // self.step)
            events += self._back(stream, (), None, time)
        events += self._run(self.clock + gap, time)
        self.clock += 0 if stream.silent else gap
        self.count += 1
        events += self._back(stream, (), None, time)
        self._note(stream, gap, time)
        for key, thing in list(self.things.items()):
            if self.forget and self.clock - thing.last >= self.forget:
                del self.things[key]
        for item in items:
            thing = self.things.setdefault((group, item), Thing())
            events += self._back(thing, (item,), group, time)
            self._note(thing, gap := 0 if thing.seen is None else self.clock - thing.last, time)
            if gap:
                self._review(thing)
        return events

    def _back(self, thing, items, group, time):
        if not thing.silent or thing.seen == time:
            return []
        thing.silent = None
        return [("back", items, group, time, thing.seen)]

    @property
    def silent(self):
        return {thing.silent for thing in [self.stream, *self.things.values()] if thing.silent}
