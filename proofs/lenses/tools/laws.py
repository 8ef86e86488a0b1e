"""Eleven laws of a lens: a function `get` from states to values, and a `put` from a state and a value to a state.

Each law is written once, and read in two ways. Of a `Finite` lens it is True or False. Of the `Arbitrary` lens it is a
formula of Z3, in which the two sets and the two functions are left uninterpreted.

>>> flip = Finite(reads=(0, 0), writes=((1,), (0,)))
>>> LAWS["put_get"](flip), LAWS["put_twice"](flip)
(True, False)
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import z3

Size = tuple[int, int]  # states and values


class Finite(NamedTuple):
    """State s reads `reads[s]`, and writing a there leads to `writes[s][a]`."""

    reads: tuple[int, ...]
    writes: tuple[tuple[int, ...], ...]

    @property
    def size(self) -> Size:
        return len(self.reads), len(self.writes[0])

    def get(self, s: int) -> int:
        return self.reads[s]

    def put(self, s: int, a: int) -> int:
        return self.writes[s][a]

    def forall(self, letters: str, body: Callable[..., bool]) -> bool:
        """The letters s and t are states, and a and b are values."""
        return all(body(*point) for point in product(*(range(self.size[letter in "ab"]) for letter in letters)))

    def exists(self, letters: str, body: Callable[..., bool]) -> bool:
        return not self.forall(letters, lambda *point: not body(*point))

    def implies(self, given: bool, then: bool) -> bool:
        return then or not given


class Arbitrary:
    def __init__(self) -> None:
        self._state, self._value = z3.DeclareSort("State"), z3.DeclareSort("Value")
        self.get = z3.Function("get", self._state, self._value)
        self.put = z3.Function("put", self._state, self._value, self._state)
        self.implies = z3.Implies

    def point(self, letters: str) -> list[Any]:
        return [z3.Const(letter, self._value if letter in "ab" else self._state) for letter in letters]

    def forall(self, letters: str, body: Callable[..., Any]) -> Any:
        return z3.ForAll(point := self.point(letters), body(*point))

    def exists(self, letters: str, body: Callable[..., Any]) -> Any:
        return z3.Exists(point := self.point(letters), body(*point))


def is_reached(x: Any, s: Any) -> Any:
    """Whether some write leads to the state s of the lens x."""
    return x.exists("ta", lambda t, a: x.put(t, a) == s)


LAWS: dict[str, Callable[[Any], Any]] = {
    "strong_get_put": lambda x: x.forall("st", lambda s, t: x.put(s, x.get(t)) == t),
    "get_put": lambda x: x.forall("s", lambda s: x.put(s, x.get(s)) == s),
    "put_get": lambda x: x.forall("sa", lambda s, a: x.get(x.put(s, a)) == a),
    "put_put": lambda x: x.forall("sab", lambda s, a, b: x.put(x.put(s, a), b) == x.put(s, b)),
    "weak_put_get": lambda x: x.forall("sa", lambda s, a: x.put(s, x.get(x.put(s, a))) == x.put(s, a)),
    "undoability": lambda x: x.forall("sa", lambda s, a: x.put(x.put(s, a), x.get(s)) == s),
    "put_twice": lambda x: x.forall("sa", lambda s, a: x.put(x.put(s, a), a) == x.put(s, a)),
    "source_stability": lambda x: x.forall("s", lambda s: x.exists("a", lambda a: x.put(s, a) == s)),
    "put_surjectivity": lambda x: x.forall("s", lambda s: is_reached(x, s)),
    "view_determination": lambda x: x.forall("stab", lambda s, t, a, b: x.implies(x.put(s, a) == x.put(t, b), a == b)),
    "put_injectivity": lambda x: x.forall("sab", lambda s, a, b: x.implies(x.put(s, a) == x.put(s, b), a == b)),
}


def lenses(most: int) -> Iterator[Finite]:
    """All with at most so many states and values together: by that sum, and then by their states."""
    for total in range(2, most + 1):
        for n in range(1, total):
            rows = list(product(range(n), repeat=total - n))
            for reads, writes in product(product(range(total - n), repeat=n), product(rows, repeat=n)):
                yield Finite(reads, writes)


@cache
def obeys(lens: Finite, law: str) -> bool:
    return bool(LAWS[law](lens))
