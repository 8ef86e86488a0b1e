"""The five laws, checked at every state of a table or of an explored object.

The laws are those of Section 2 of "How Far Must a Test Explore?", arXiv 2611.11899. By its Proposition 9, they hold at
every state exactly if the table is a record. A law with its variables and values fixed is an *instance*, and compares
two columns. For example, the instance "writing a = 1 and then a = 0 is the same as writing a = 0" compares the column
`a=0` applied to the column `a=1` with the column `a=0` itself. It fails at the states where the two differ.

>>> import verify
>>> first = next(instances(Columns.of_table(verify.read_interface("split-corner"))))
>>> first.law, first.writes, first.versus, first.states.tolist()
('commutation', ((0, 0), (1, 1)), ((1, 1), (0, 0)), [2])
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from verify.interfaces.domains import Domains
from verify.interfaces.model import Interface

LAWS = ("success", "write-back", "overwrite", "preservation", "commutation")
ON_READINGS = ("success", "preservation")  # the others compare states
REFUSED, UNTRIED = -1, -2  # in place of the state after a live object's write
Word = tuple[tuple[str, int], ...]  # each write's variable, and the place of its value, in the order of writing
Writes = tuple[tuple[int, int], ...]  # the same, with the variables' numbers


@dataclass(frozen=True)
class Failure:
    """A law instance that fails at a state.

    After `writes`, either variable `read` gives the value `found` and not `expected`, or the state is
    `found` while the writes `versus` lead to `expected`. A value is its place in the variable's list, or -1 if
    unlisted.
    """

    state: str
    law: str
    writes: Word
    versus: Word | None
    read: str | None
    found: str | int
    expected: str | int

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "writes": word_json(self.writes), "versus": word_json(self.versus)}


@dataclass(frozen=True)
class Refusal:
    """A live object's write that "raises" or "hangs" at a state, or is "unstable". `writes` begin at a fresh object."""

    state: str
    kind: str
    writes: Word
    error: str

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "writes": word_json(self.writes)}


def word_json(word: Word | None) -> list[dict[str, Any]] | None:
    return None if word is None else [{"variable": variable, "value": value} for variable, value in word]


@dataclass(frozen=True)
class Columns:
    """`setters[c, x]` is the state after write c, and `places[i, x]` the place of what variable i reads.

    An unlisted reading has a negative place, the same for the same text. Each row has two more cells at its end, for
    UNTRIED and REFUSED, so that a write with no outcome can be followed like any other.
    """

    domains: Domains
    setters: Any
    places: Any

    @classmethod
    def of(
        cls, domains: Domains, setters: Sequence[Sequence[int]], places: Any, unlisted: Iterable[tuple[int, int, str]]
    ) -> "Columns":
        import numpy as np

        n = len(setters[0])
        moves, readings = np.empty((len(setters), n + 2), np.int32), np.zeros((len(places), n + 2), np.int32)
        moves[:, :n], moves[:, n:], readings[:, :n] = setters, (UNTRIED, REFUSED), places
        codes: dict[str, int] = {}
        for x, i, text in unlisted:
            readings[i, x] = -1 - codes.setdefault(text, len(codes))
        return cls(domains, moves, readings)

    @classmethod
    def of_table(cls, table: Interface) -> "Columns":
        import numpy as np

        domains = table._domains
        labels = np.array(table.reads, dtype=np.uint64 if domains.bits <= 64 else object)
        fields = zip(domains.masks, domains.shifts, strict=False)
        places = [(labels & labels.dtype.type(mask)) >> labels.dtype.type(low) for mask, low in fields]
        return cls.of(domains, table.setters, places, table.unlisted)

    @property
    def n(self) -> int:
        return int(self.setters.shape[1]) - 2

    def after(self, states: Any, writes: Writes) -> Any:
        """Where the writes lead from a state, or from each of an array of them."""
        for i, a in writes:
            states = self.setters[self.domains.firsts[i] + a, states]
        return states

    def with_unlisted(self) -> Any:
        """For each state, whether a reading is unlisted. It cannot be written back, so the state is unlawful."""
        return (self.places[:, : self.n] < 0).any(axis=0)


class Instance(NamedTuple):
    """A law with its variables and values fixed, and the array of the states where it fails."""

    law: str
    writes: Writes
    versus: Writes | None
    read: int | None
    states: Any

    def sides(self, columns: Columns) -> tuple[list[int], list[int]]:
        """What is found at each of those states, and what is expected: states, or values with -1 for unlisted."""
        ends = columns.after(self.states, self.writes)
        if self.read is None:
            return ends.tolist(), columns.after(self.states, self.versus or ()).tolist()
        places = columns.places[self.read]
        expected = [self.writes[0][1]] * len(ends) if self.law == "success" else places[self.states].clip(-1).tolist()
        return places[ends].clip(-1).tolist(), expected


def instances(columns: Columns, on_readings: bool = False) -> Iterator[Instance]:
    """Those that fail somewhere. An instance is skipped at a state where one of its writes has no outcome.

    All instances that begin with one write are evaluated at once, which is what makes large tables quick.
    """
    import numpy as np

    n, setters, places, domains = columns.n, columns.setters, columns.places, columns.domains
    states, is_total = np.arange(n), setters[:, :n].min() >= 0
    for setter, write in zip(setters, domains.writes, strict=True):
        (i, a), ends = write, setter[:n]
        found = places.take(ends, axis=1)
        wrong = found != places[:, :n]
        wrong[i] = found[i] != a
        wrong &= ends >= 0
        for j in wrong.any(axis=1).nonzero()[0].tolist():
            yield Instance("success" if j == i else "preservation", (write,), None, j, wrong[j].nonzero()[0])
        if on_readings:
            continue
        if (moved := (places[i, :n] == a) & (ends != states) & (ends >= 0)).any():
            yield Instance("write-back", (write,), (), None, moved.nonzero()[0])
        low, high = domains.firsts[i : i + 2]
        left = setters[low:].take(ends, axis=1)
        right = np.concatenate([setters[low:high, :n], setter[setters[high:, :n]]])
        wrong = left != right
        if not is_total:
            wrong &= (left >= 0) & (right >= 0)
        for k in wrong.any(axis=1).nonzero()[0].tolist():
            other = domains.writes[low + k]
            law, versus = ("overwrite", (other,)) if other[0] == i else ("commutation", (other, write))
            yield Instance(law, (write, other), versus, None, wrong[k].nonzero()[0])


def unlawful_among(columns: Columns) -> list[int]:
    """The states at which some law fails, in rising order."""
    unlawful = columns.with_unlisted()
    for instance in instances(columns):
        unlawful[instance.states] = True
    return list(unlawful.nonzero()[0].tolist())


def unlawful_states(interface: Interface) -> set[int]:
    """The same for a table."""
    return set(unlawful_among(Columns.of_table(interface)))
