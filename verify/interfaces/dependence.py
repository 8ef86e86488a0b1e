"""Which variables depend on which, read off the law instances that fail.

A variable *affects* another if a write to it, at some state, changes what the other reads: preservation fails. Join two
variables if one affects the other, or if they do not commute. The connected parts are the *independent groups*. Where a
write decides whether another is refused, one order of the two works and the other does not, so they are joined too.

These laws on readings also decide whether behaviour shows any failure. If success and preservation hold everywhere,
then the readings after a write follow from the readings before it. So states that read the same behave the same, and
once they are merged, what is left is a record. If either law fails, it still fails after merging.

>>> import verify
>>> found = Dependence.among(Columns.of_table(verify.read_interface("loggers")))
>>> found.affects, found.groups
([[1], []], [[0, 1]])
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from verify.interfaces.law_checks import LAWS, ON_READINGS, REFUSED, Columns, Writes, instances

REFUSAL = "refusal"  # in place of a law: the first write decides whether the second is refused


class Example(NamedTuple):
    """A law instance at one state."""

    law: str
    state: int
    writes: Writes
    versus: Writes | None
    read: int | None

    @property
    def pair(self) -> tuple[int, int]:
        """The two variables that it is about, which may be the same."""
        return self.writes[0][0], self.writes[-1][0] if self.read is None else self.read


@dataclass(frozen=True)
class Dependence:
    """A summary of the failures, which takes little room however many they are."""

    m: int
    examples: dict[tuple[str, int, int], Example]  # the shortest for each law and pair of variables
    failures: int
    tally: dict[str, int]  # the number of states at which each law fails, if there are any
    unlawful: list[int]
    has_unlisted: bool

    @classmethod
    def among(cls, columns: Columns, depths: Sequence[int] | None = None, on_readings: bool = False) -> "Dependence":
        """`depths` has the number of writes that it takes to reach each state."""
        import numpy as np

        depth, examples = np.array(depths or [0] * columns.n), dict[tuple[str, int, int], Example]()
        failing, failures, unlisted = {law: np.zeros(columns.n, bool) for law in LAWS}, 0, columns.with_unlisted()

        def offer(example: Example) -> None:
            known = examples.setdefault(key := (example.law, *example.pair), example)
            if (depth[example.state], example.state) < (depth[known.state], known.state):
                examples[key] = example

        for law, writes, versus, read, states in instances(columns, on_readings):
            failures += len(states)
            failing[law][states] = True
            offer(Example(law, int(states[depth[states].argmin()]), writes, versus, read))
        all_writes, setters = columns.domains.writes, columns.setters[:, : columns.n]
        for c in () if on_readings else (setters == REFUSED).any(axis=1).nonzero()[0]:
            before, after = setters[c], columns.setters[c][setters]
            turned = (setters >= 0) & (((before == REFUSED) & (after >= 0)) | ((before >= 0) & (after == REFUSED)))
            for k in turned.any(axis=1).nonzero()[0]:
                if all_writes[k][0] != all_writes[c][0]:
                    states, writes = turned[k].nonzero()[0], (all_writes[k], all_writes[c])
                    offer(Example(REFUSAL, int(states[depth[states].argmin()]), writes, writes[1:], None))
        tally = {law: count for law in LAWS if (count := int(failing[law].sum()))}
        unlawful = np.any([unlisted, *failing.values()], axis=0).nonzero()[0].tolist()
        return cls(len(columns.places), examples, failures, tally, unlawful, bool(unlisted.any()))

    @property
    def fails_on_readings(self) -> bool:
        return any(law in self.tally for law in ON_READINGS)

    @cached_property
    def affects(self) -> list[list[int]]:
        return [[j for j in range(self.m) if ("preservation", i, j) in self.examples] for i in range(self.m)]

    @cached_property
    def groups(self) -> list[list[int]]:
        group = [{i} for i in range(self.m)]
        for _, i, j in self.examples:
            if j not in group[i]:
                for k in (joined := group[i] | group[j]):
                    group[k] = joined
        return [sorted(members) for i, members in enumerate(group) if i == min(members)]

    @cached_property
    def links(self) -> list[Example]:
        """An example for each variable that affects another, and then one for each other pair that is joined."""
        chosen = [self.examples["preservation", i, j] for i, others in enumerate(self.affects) for j in others]
        shown = {frozenset(example.pair) for example in chosen}
        for (law, *pair), example in sorted(self.examples.items()):
            if law in ("commutation", REFUSAL) and frozenset(pair) not in shown:
                shown.add(frozenset(pair))
                chosen.append(example)
        return chosen

    @cached_property
    def own_faults(self) -> list[Example]:
        """At most one example for each variable, of a law that is about it alone.

        A variable that affects another nearly always fails write-back or overwrite too, so that is left unsaid.
        """
        chosen = []
        for i, others in enumerate(self.affects):
            laws = ("success",) if others else ("success", "write-back", "overwrite")
            chosen += [self.examples[law, i, i] for law in laws if (law, i, i) in self.examples][:1]
        return chosen


def behave_alike(columns: Columns, x: int, y: int) -> bool:
    """Whether no sequence of writes and reads tells two states apart, by the test of Hopcroft and Karp, 1971.

    The two are taken to be one, and so are the states after each write, until two that read differently must be.
    """
    merged: dict[int, int] = {}

    def root(state: int) -> int:
        while state in merged:
            merged[state] = merged.get(merged[state], merged[state])
            state = merged[state]
        return state

    pending = [(x, y)]
    for pair in pending:
        one, other = map(root, pair)
        if one != other:
            if min(one, other) < 0 or (columns.places[:, one] != columns.places[:, other]).any():
                return False
            merged[one] = other
            pending += zip(columns.setters[:, one].tolist(), columns.setters[:, other].tolist(), strict=True)
    return True
