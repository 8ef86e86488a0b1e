"""An interface whose states, readers and setters are unknowns of Z3. What is valid of it holds at every size."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

import z3

from .tables import LAWS, law_instances

STATE = z3.DeclareSort("State")
X, Y = z3.Consts("x y", STATE)


class Unknown:
    def __init__(self, m: int) -> None:
        self.m = m
        self.reads = [z3.Function(f"r{i + 1}", STATE, z3.BoolSort()) for i in range(m)]
        self.setters = [z3.Function(f"T{write // 2 + 1},{write % 2}", STATE, STATE) for write in range(2 * m)]
        self._at_x: dict[object, Any] = {}

    def path(self, x: Any, word: Iterable[int]) -> list[Any]:
        states = [x]
        for write in word:
            states.append(self.setters[write](states[-1]))
        return states

    def write(self, i: int, bit: Any, x: Any) -> Any:
        return z3.If(bit, self.setters[2 * i + 1](x), self.setters[2 * i](x))

    def flip(self, i: int, x: Any) -> Any:
        return self.write(i, z3.Not(self.reads[i](x)), x)

    def reads_like(self, y: Any, x: Any, i: int | None = None, bit: Any = None) -> Any:
        """y has the label of x, but for that bit."""
        return z3.And([read(y) == (bit if j == i else read(x)) for j, read in enumerate(self.reads)])

    def lawful(self, x: Any, laws: Collection[str] = LAWS) -> Any:
        if (key := frozenset(laws)) not in self._at_x:
            self._at_x[key] = z3.And(
                [self._law(*instance) for instance in law_instances(self.m) if instance[0] in laws]
            )
        return z3.substitute(self._at_x[key], (X, x))

    def _law(self, law: str, first: int, second: int) -> Any:
        i, one = first // 2, self.setters[first]
        if law == "write-back":
            return self.write(i, self.reads[i](X), X) == X
        if law in ("success", "preservation"):
            return self.reads[second](one(X)) == (bool(first % 2) if second == i else self.reads[second](X))
        other = self.setters[second]
        return other(one(X)) == (other(X) if law == "overwrite" else one(other(X)))

    def reversible(self, x: Any, word: Sequence[int], undone: bool = True) -> Any:
        """x is in the set G_W: each step of its path passes equation (3)."""
        steps = []
        for state, write in zip(self.path(x, word), word, strict=False):
            if (key := (write, undone)) not in self._at_x:
                i, after = write // 2, self.setters[write](X)
                back = [self.write(i, self.reads[i](X), after) == X] * undone
                self._at_x[key] = z3.And(self.reads_like(after, X, i, bool(write % 2)), *back)
            steps.append(z3.substitute(self._at_x[key], (X, state)))
        return z3.And(steps)

    def stays_in_fibre(self, word: Sequence[int]) -> Any:
        """What Lemma 14 asks of the state X: it and its neighbours are reversible, in one fibre, and labelled right."""
        facts, end = [self.reversible(X, word)], self.path(X, word)[-1]
        for write, setter in enumerate(self.setters):
            y = setter(X)
            labelled = self.reads_like(y, X, write // 2, bool(write % 2))
            facts += [self.reversible(y, word), self.path(y, word)[-1] == end, labelled]
        return z3.And(facts)


@cache
def unknown(m: int) -> Unknown:
    return Unknown(m)
