"""The five laws, and the result of checking them at every state.

The laws are those of Section 2 of "How Far Must a Test Explore?", arXiv 2611.11899. By its Proposition 9, they hold at
every state exactly if the table is a record. A law with its variables and values fixed is an *instance*, and compares
two columns. For example, the instance "writing a = 1 and then a = 0 is the same as writing a = 0" compares the column
`a=0` applied to the column `a=1` with the column `a=0` itself. It fails at the states where the two differ.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from verify.errors import Cause, counted
from verify.exact import spelled, with_decimal
from verify.interfaces.coverage import AboutState, Coverage
from verify.interfaces.measure import Sampling
from verify.interfaces.model import Interface
from verify.interfaces.notation import column_name, word_text
from verify.rechecking import CHEAP, Checkable
from verify.rendering.report import FORMAT, Block, Cell, shortened

LAWS = ("success", "write-back", "overwrite", "preservation", "commutation")
Word = tuple[tuple[str, int], ...]  # (variable, bit) for each write, in the order in which they are made


@dataclass(frozen=True)
class Failure:
    """A law instance that fails at a state.

    After `writes`, either variable `read` gives the bit `found` and not `expected`, or the state is
    `found` while the writes `versus` lead to `expected`.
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


def in_turns(laws: Sequence[str], limit: int | None) -> list[int]:
    """The failures for a short list, which takes turns among the laws so that each one that fails is seen."""
    turns: Counter[str] = Counter()
    ranks = [turns.update([law]) or turns[law] for law in laws]
    return sorted(sorted(range(len(ranks)), key=ranks.__getitem__)[:limit])


class _Instance(NamedTuple):
    """A law with its variables and values fixed; the states where it fails, and its two sides at those."""

    law: str
    writes: Word
    versus: Word | None
    read: str | None
    states: list[int]
    found: list[int]
    expected: list[int]


def _instances(interface: Interface) -> Iterator[_Instance]:
    """Each instance is evaluated on whole columns at once, which is what makes large tables quick."""
    import numpy as np

    domains, names, setters = interface._domains, interface.variables, np.array(interface.setters, dtype=np.int32)
    states = np.arange(len(interface.states))
    labels = np.array(interface.reads, dtype=np.uint64 if domains.bits <= 64 else object)
    fields = zip(domains.masks, domains.shifts, strict=False)
    places = [((labels & labels.dtype.type(mask)) >> labels.dtype.type(low)).astype(np.int32) for mask, low in fields]
    # Two unlisted readings count as the same only if their texts are.
    codes: dict[str, int] = {}
    for x, i, text in interface.unlisted:
        places[i][x] = -1 - codes.setdefault(text, len(codes))

    def instance(law: str, writes: Word, versus: Word | None, read: str | None, left: Any, right: Any) -> _Instance:
        failing = np.flatnonzero(left != right)
        found, expected = (np.maximum(side[failing], -1).tolist() for side in (left, right))
        return _Instance(law, writes, versus, read, failing.tolist(), found, expected)

    for setter, (i, a) in zip(setters, domains.writes, strict=True):
        write = names[i], a
        yield instance("success", (write,), None, names[i], places[i][setter], np.full_like(places[i], a))
        yield instance("write-back", (write,), (), None, np.where(places[i] == a, setter, states), states)
        for j in range(len(names)):
            if j != i:
                yield instance("preservation", (write,), None, names[j], places[j][setter], places[j])
        for second, (j, b) in zip(setters[domains.firsts[i] :], domains.writes[domains.firsts[i] :], strict=True):
            other = names[j], b
            if j == i:
                yield instance("overwrite", (write, other), (other,), None, second[setter], second)
            else:
                yield instance("commutation", (write, other), (other, write), None, second[setter], setter[second])


def unlawful_states(interface: Interface) -> set[int]:
    """The states at which some law fails. An unlisted reading cannot be written back, so its state is one."""
    return {x for instance in _instances(interface) for x in instance.states} | {x for x, _, _ in interface.unlisted}


@dataclass(frozen=True, repr=False)
class Laws(AboutState, Checkable):
    """The result of `laws`. It prints as the command's report, and `to_json` gives what `--json` does.

    Attributes
    ----------
    holds : bool
        Whether all five laws hold at every state, and no write is refused.
    violation_rate : Fraction or None
        The chance that some law fails at a sample. None only if time ran out before that was known.
    failures : tuple of Failure
        Each law instance that fails, with its `state`, its `law` and the `writes` that show it.
    refusals : tuple of Refusal
        For a live object, the writes that raise, hang, or do not always do the same.
    state_covers, state_omits : tuple of str, dict, or None
        For a live object with the default state: the fields that count, and why each of the others does not.

    Examples
    --------
    >>> import verify
    >>> result = verify.laws("twist")
    >>> result.holds, result.violation_rate, {failure.law for failure in result.failures}
    (False, Fraction(1, 1), {'commutation'})
    """

    holds: bool
    violation_rate: Fraction | None
    _sampling: Sampling = field(compare=False)
    _cause: Cause = field(compare=False)
    _coverage: Coverage | None = field(default=None, compare=False, kw_only=True)

    @cached_property
    def failures(self) -> tuple[Failure, ...]:
        """Every failing instance, by state and then by law."""
        interface, found = self._sampling.interface, []
        for law, writes, versus, read, *columns in () if self.holds else _instances(interface):
            for x, left, right in zip(*columns, strict=True):
                sides = (interface.states[left], interface.states[right]) if read is None else (left, right)
                found.append(((x, LAWS.index(law)), Failure(interface.states[x], law, writes, versus, read, *sides)))
        return tuple(failure for _, failure in sorted(found, key=lambda pair: pair[0]))

    @cached_property
    def refusals(self) -> tuple[Refusal, ...]:
        """A table refuses no write."""
        return ()

    @property
    def unsettled(self) -> Cause | None:
        return self._cause if self.violation_rate is None else None

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "holds": self.holds,
            "unsettled": self.unsettled,
            "checked": self.checked,
            "violation_rate": None if self.violation_rate is None else spelled(self.violation_rate),
            "failures": [failure.to_json() for failure in self.failures],
            "refusals": [refusal.to_json() for refusal in self.refusals],
            "notes": list(self.notes),
            **self._state_json(),
        }

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm this result."""
        return self.to_json() | self._sampling.evidence("laws")

    @property
    def _check_effort(self) -> int | None:
        effort = self._sampling.check_effort
        if self.holds or effort > CHEAP:  # then it is not worth a pass to count the failures
            return effort
        return effort + 30 * sum(len(instance.states) for instance in _instances(self._sampling.interface))

    @property
    def _exit_code(self) -> int:
        return 0 if self.holds else 1

    def _summary(self) -> dict[str, Cell]:
        holds = "yes" if self.holds else "no"
        return {"holds": holds, "failures": len(self.failures), "violation_rate": self.violation_rate}

    def _curves(self) -> dict[str, Fraction | float]:
        return {} if self.violation_rate is None else {"violation rate": self.violation_rate}

    def _blocks(self, limit: int | None) -> list[Block]:
        interface = self._sampling.interface
        states = counted(len(interface.states), "state")
        if self.holds:
            return [f"All five laws hold at every state ({states}): the interface is composable.", "Violation rate 0."]
        pairs = Counter(law for _, law in dict.fromkeys((failure.state, failure.law) for failure in self.failures))
        tally = ", ".join(f"{law} at {pairs[law]:,}" for law in LAWS if law in pairs)
        failing = len({failure.state for failure in self.failures})
        rate = "unknown: time ran out" if self.violation_rate is None else with_decimal(self.violation_rate)
        chosen = in_turns([failure.law for failure in self.failures], limit)
        rows = [_row(interface, self.failures[k]) for k in chosen]
        return [
            f"Laws fail at {failing:,} of {states}: {tally}.",
            f"Violation rate {rate}, with samples from {self._sampling.runs}.",
            *shortened(["state", "law", "writes", "outcome"], rows, len(self.failures)),
        ]


def _row(interface: Interface, failure: Failure) -> list[str]:
    if failure.read is not None:
        outcome = f"{column_name(interface, failure.read, None)} gives {failure.found}, not {failure.expected}"
    elif failure.versus:
        outcome = f"ends at {failure.found}, but {word_text(interface, failure.versus)} ends at {failure.expected}"
    else:
        outcome = f"writes what was read, yet moves to {failure.found}"
    return [failure.state, failure.law, word_text(interface, failure.writes), outcome]
