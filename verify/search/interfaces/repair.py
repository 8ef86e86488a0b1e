"""Changing a table as little as is handy, so that it meets the hypotheses again. Its size stays the same.

Almost no random table is locally exact, or obeys a law such as commutation. So local search repairs what it proposes.

For `exact_depth >= d`, the states within d flips of a start must form a ball of a cube. We go through each ball breadth
first, and point each write at the ball's state with the right label. Where the ball has none yet, we take one that
reads right, or relabel one that no ball has used. Where two balls need different targets for one entry, those targets
are merged, and we begin again.

For a law, we go through its instances as WalkSAT goes through clauses. One that fails is made true by changing one
entry or label, chosen at random. That may break others, so there are several passes.

Repair only proposes, and may fail. Here one variable has two states, and writing 1 does nothing:

>>> table = Repair(1, [0, 1] + [1, 0] + [0, 0] + [0, 1], random.Random(0))
>>> table.meet(Kept(depth=2, laws=(), reachable=False)), table.cells[4:]
(True, [0, 0, 1, 1])
"""

import random
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from verify.interfaces.equations import NAMED
from verify.interfaces.law_syntax import Formula, Node, parse
from verify.interfaces.model import written
from verify.search.interfaces.judging import Judge
from verify.search.interfaces.laws import instance_count, instances, joined

_FIVE_LAWS = {
    "success": NAMED["put_get"].formula,
    "write_back": NAMED["get_put"].formula,
    "overwrite": NAMED["put_put"].formula,
    "preservation": parse("get(set(s, i, a), j) == get(s, j)"),
    "commutation": parse("set(set(s, i, a), j, b) == set(set(s, j, b), i, a)"),
}
_PASSES = 12
_MAX_INSTANCES = 50_000  # of a law that is repaired


class Kept(NamedTuple):
    """What the hypotheses demand: the `depth` to which start states are locally exact, laws, and being `reachable`."""

    depth: int
    laws: tuple[Formula, ...]
    reachable: bool

    @classmethod
    def of(cls, judge: Judge, n: int) -> "Kept":
        """Something is demanded if intervals show that the hypotheses fail without it."""
        box, m = judge.box(n), judge.m

        def needs(name: str, failing: int = 0) -> bool:
            return name in judge.goal.names and judge.goal.rules_out(box | {name: (0, failing)})

        depth = sum(needs("exact_depth", too_low) for too_low in range(m + 1))
        if depth:  # runs take samples further from the start
            depth = m + 1 if judge.runs.mean else min(depth + (judge.runs.length or 0), m + 1)
        laws = [formula for name, formula in _FIVE_LAWS.items() if needs(name) or needs("lawful")]
        laws += [law.formula for law in judge.laws if needs(law.name)]
        return cls(depth, tuple(law for law in laws if instance_count(law, m, n) <= _MAX_INSTANCES), needs("reachable"))


class Repair:
    """`cells` is the table as a row. `effort` counts the work, in about microseconds."""

    def __init__(self, m: int, row: Sequence[int], rng: random.Random) -> None:
        self.cells, self.effort = list(row), 0
        self._m, self._n, self._random = m, len(row) // (2 + 2 * m), rng
        self._starts = [x for x in range(self._n) if row[self._n + x]]
        self._in_balls: set[int] = set()  # entries

    def meet(self, kept: Kept) -> bool:
        """Returns whether it has succeeded."""
        for _ in range(_PASSES):
            if kept.depth and not self._make_exact(kept.depth):
                return False
            changed = [self._obey(law) for law in kept.laws]
            if not any([*changed, kept.reachable and self._reach()]):
                return True
        return False

    def _entry(self, x: int, write: int) -> int:
        return (2 + write) * self._n + x

    def _make_exact(self, depth: int) -> bool:
        self._random.shuffle(self._starts)
        for _ in range(self._n):
            self._in_balls, used = set(), set(self._starts)
            clash = next(filter(None, (self._fill_ball(x, depth, used) for x in self._starts)), None)
            if clash is None:
                return True
            stays, goes = sorted(clash, key=lambda x: x not in self._starts)
            if goes in self._starts:
                return False
            self.cells[2 * self._n :] = [stays if y == goes else y for y in self.cells[2 * self._n :]]
        return False

    def _fill_ball(self, x: int, depth: int, used: set[int]) -> tuple[int, int] | None:
        """Returns two states that have to be one, if it cannot go on. With no state to spare, that is x twice."""
        cells, ends, layer = self.cells, {self.cells[x]: x}, [x]
        for _ in range(depth):
            outer = []
            self.effort += 2 * self._m * len(layer)
            for y, write in product(layer, range(2 * self._m)):
                entry, label = self._entry(y, write), written(cells[y], write >> 1, write & 1)
                if label not in ends:
                    if (z := cells[entry] if cells[cells[entry]] == label else self._reading(label, used)) is None:
                        return x, x
                    ends[label] = z
                    used.add(z)
                    outer.append(z)
                elif entry in self._in_balls and cells[entry] != ends[label]:
                    return cells[entry], ends[label]
                cells[entry] = ends[label]
                self._in_balls.add(entry)
            layer = outer
        return None

    def _reading(self, label: int, used: set[int]) -> int | None:
        """A state with this label. Taking one that has it already lets balls share their states."""
        alike = [x for x in range(self._n) if self.cells[x] == label]
        spare = [x for x in range(self._n) if x not in used]
        self.effort += self._n // 8
        if alike and (not spare or self._random.random() < 0.5):
            return self._random.choice(alike)
        if not spare:
            return None
        self.cells[x := self._random.choice(spare)] = label
        return x

    def _reach(self) -> bool:
        """Point a spare entry at a state that cannot be reached. Returns whether there was one."""
        order, seen, spare = list(self._starts), set(self._starts), []
        for x in order:
            for entry in range(self._entry(x, 0), len(self.cells), self._n):
                if (y := self.cells[entry]) not in seen:
                    order.append(y)
                    seen.add(y)
                elif entry not in self._in_balls:
                    spare.append(entry)
        self.effort += len(self.cells) // 2
        lost = [x for x in range(self._n) if x not in seen]
        for entry, x in zip(self._random.sample(spare, min(len(spare), len(lost))), lost, strict=False):
            self.cells[entry] = x
        return bool(lost)

    def _obey(self, law: Formula) -> bool:
        """One pass. Returns whether an instance failed."""
        failed = False
        self.effort += 4 * instance_count(law, self._m, self._n)
        for at in instances(law, self._m, self._n):
            if not self._truth(law.root, at):
                self._make(law.root, at, True)
                failed = True
        return failed

    def _term(self, node: Node, at: dict[str, int]) -> int:
        if not node.parts:
            return at[node.op]
        if node.op == "get":
            return self.cells[self._term(node.parts[0], at)] >> at[node.parts[1].op] & 1
        return self.cells[self._entry_of(node, at)]

    def _entry_of(self, node: Node, at: dict[str, int]) -> int:
        state, variable, value = node.parts
        return self._entry(self._term(state, at), 2 * at[variable.op] + self._term(value, at))

    def _truth(self, node: Node, at: dict[str, int]) -> bool:
        if node.op == "==":
            return self._term(node.parts[0], at) == self._term(node.parts[1], at)
        if node.op == "not":
            return not self._truth(node.parts[0], at)
        return (all if node.op in ("and", "forall") else any)(self._truth(*part) for part in joined(node, at, self._n))

    def _make(self, node: Node, at: dict[str, int], wanted: bool) -> None:
        """Take a step towards giving a statement the truth that it lacks."""
        if node.op == "not":
            self._make(node.parts[0], at, not wanted)
        elif node.op != "==":
            wrong = [part for part in joined(node, at, self._n) if self._truth(*part) != wanted]
            changeable = [part for part in wrong if any(inner.op in ("get", "set") for inner in part[0].walk())]
            self._make(*self._random.choice(changeable or wrong), wanted)
        elif sides := [pair for pair in (node.parts, node.parts[::-1]) if pair[0].parts]:
            side, other = self._random.choice(sides)
            if side.op == "get":
                self._flip(side, at)
            else:
                self.cells[self._entry_of(side, at)] = (
                    self._term(other, at) if wanted else self._random.randrange(self._n)
                )

    def _flip(self, reading: Node, at: dict[str, int]) -> None:
        """Change a reading, mostly by pointing the write before it elsewhere."""
        state, variable = reading.parts
        x, bit = self._term(state, at), 1 << at[variable.op]
        others = [y for y in range(self._n) if self.cells[y] == self.cells[x] ^ bit]
        others = others or [y for y in range(self._n) if (self.cells[y] ^ self.cells[x]) & bit]
        if state.parts and others and self._random.random() < 0.95:
            self.cells[self._entry_of(state, at)] = self._random.choice(others)
        else:
            self.cells[x] ^= bit
