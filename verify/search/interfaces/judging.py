"""What a batch of tables says about the goal.

A table's *profile* is all that an expression can see of it: its violation rate, the laws that fail, and bounds on its
distances. Many tables share one, and are judged once. Cheap bounds come first. If the conjecture is `Dinf <= 1/2` and a
quick placement already shows Dinf <= 1/3, the table needs no exact distance.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from verify.interfaces.equations import Law
from verify.interfaces.measure import Runs
from verify.interfaces.model import label_text
from verify.search.goals import Goal, Instance, Status, Value
from verify.search.interfaces.batches import DISTANCES, FLAGS, NAMES, Batch, Profile, interface_of, ranges_of
from verify.search.intervals import INF, End, Interval, Undefined
from verify.search.shards import Find, Tally, cell, result_cell

_MAX_REMEMBERED = 300_000

Judgement = tuple[Status, Value | None]


@dataclass
class Judge:
    """Each table is tried against the named `laws`. A Python function may ask for `further` ones."""

    goal: Goal
    m: int
    runs: Runs
    laws: tuple[Law, ...] = ()
    further: tuple[Law, ...] = ()
    _known: dict[tuple[int, Profile], Judgement] = field(default_factory=dict)

    @property
    def distances(self) -> set[str]:
        return set(DISTANCES) if self.goal.is_python else self.goal.names.intersection(DISTANCES)

    @property
    def named(self) -> list[str]:
        return [law.name for law in self.laws]

    @property
    def columns(self) -> tuple[str, ...]:
        return ("n", "reads", "writes", "start", *NAMES[2:], *FLAGS, *self.named, "result")

    def box(self, n: int) -> dict[str, Interval]:
        """What is known of any table of this size."""
        box: dict[str, Interval] = dict.fromkeys(self.goal.names, (0, 1))
        return box | {"exact_depth": (0, INF), "m": (self.m, self.m), "n": (n, n)}

    def is_undefined(self, n: int) -> bool:
        return "D" in self.goal.names and bool(n % (1 << self.m))

    def batch(self, n: int, rows: Any, fast: bool) -> Batch:
        return Batch(self.m, n, self.runs, rows, fast, self.laws)

    def ranges(self, n: int, profile: Profile) -> dict[str, Interval]:
        return ranges_of(self.m, n, profile, self.named)

    def values(self, n: int, profile: Profile) -> dict[str, End]:
        return {name: low for name, (low, _) in self.ranges(n, profile).items()}

    def exactly(self, batch: Batch, number: int, profile: Profile) -> Judgement:
        """Of a table whose distances have been solved for."""
        if self.is_undefined(batch.n):
            return Status.SKIPPED, None
        if profile[5::2] != profile[6::2]:
            return Status.OPEN, None
        if self.goal.is_python:
            values = self.values(batch.n, profile)
            further = {law.name: law for law in self.further}
            instance = Instance(partial(_lookup, batch, number, values, further), (*NAMES, *FLAGS, *further))
            return self.goal.exactly(values, instance)
        if (known := self._known.get(key := (batch.n, profile))) is None:
            if len(self._known) > _MAX_REMEMBERED:
                self._known.clear()
            known = self._known[key] = self.goal.exactly(self.values(batch.n, profile))
        return known

    def tally(self, batch: Batch, tally: Tally, everything: bool) -> None:
        """Count each table, and keep the first find. Cheap bounds come first, unless `everything` is wanted."""
        waiting = list(range(batch.count))
        if not (everything or self.goal.is_python or self.is_undefined(batch.n)):
            batch.solve(self.distances, waiting, budget=3 * batch.n)
            profiles, best = batch.profiles(), tally.find and tally.find.value
            unsettled = set()
            for profile, times in Counter(profiles).items():
                solved = profile[5::2] == profile[6::2]
                status = Status.OPEN if solved else self.goal.by_bounds(self.ranges(batch.n, profile), best)
                if status is Status.OPEN:
                    unsettled.add(profile)
                else:
                    tally.count(status, times)
            waiting = [number for number, profile in enumerate(profiles) if profile in unsettled]
        batch.solve(DISTANCES if everything else () if self.is_undefined(batch.n) else self.distances, waiting)
        profiles = batch.profiles()
        keys = waiting if self.goal.is_python else [profiles[number] for number in waiting]
        firsts = dict(zip(reversed(keys), reversed(waiting), strict=True))
        for key, times in Counter[object](keys).items():
            status, value = self.exactly(batch, number := firsts[key], profiles[number])
            tally.count(status, times)
            if status is Status.FOUND and Find((), value).beats(tally.find):
                tally.find = Find(batch.row(number), value)

    def lines(self, batch: Batch) -> Iterator[str]:
        """The rows of `columns`, once all distances have been solved for."""
        n, tails = batch.n, dict[object, str]()
        labels = [label_text(label, self.m) for label in range(1 << self.m)]
        for number, profile in enumerate(batch.profiles()):
            if (key := number if self.goal.is_python else profile) not in tails:
                values, (status, value) = self.values(n, profile), self.exactly(batch, number, profile)
                tails[key] = ",".join(
                    [
                        *(cell(values.get(name)) for name in self.columns[4:-1]),
                        result_cell(status, self.goal.signed(value)),
                    ]
                )
            row = batch.row(number)
            writes = " / ".join(" ".join(map(str, row[k : k + n])) for k in range(2 * n, len(row), n))
            starts = " ".join(f"s{x}" for x in range(n) if row[n + x])
            yield f"{n},[{' '.join(labels[u] for u in row[:n])}],[{writes}],{starts},{tails[key]}\n"


def _lookup(batch: Batch, number: int, values: dict[str, End], laws: dict[str, Law], name: str) -> Any:
    if name == "model":
        return interface_of(batch.m, batch.row(number))
    if name not in values and name in laws:
        return laws[name].holds(interface_of(batch.m, batch.row(number)))
    if name not in values:
        raise Undefined
    return values[name]
