"""Failures in words. `Wording` speaks of a table, and a live object's subclass of its writes and fields."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from verify.interfaces.dependence import REFUSAL, Example, behave_alike
from verify.interfaces.law_checks import Columns, Writes
from verify.interfaces.model import Interface
from verify.interfaces.notation import has_symbols, word_text

_MOST_NAMES = 8  # in a sentence
_TITLES = {
    "preservation": "{0} affects {1}",
    "commutation": "{0} and {1} do not commute",
    REFUSAL: "{0} decides what {1} accepts",
    "success": "{0} may not read what was written",
    "write-back": "rewriting {0} changes the state",
    "overwrite": "earlier writes to {0} leave a trace",
}


def listed(names: Sequence[str], limit: int | None = _MOST_NAMES) -> str:
    """Names in a sentence.

    >>> listed(["a", "b", "c"]), listed("abcde", 2)
    ('a, b and c', 'a, b and 3 more')
    """
    if limit is not None and len(names) > limit + 1:
        names = [*names[:limit], f"{len(names) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


class Wording:
    """States, variables and values are numbers here, and each method gives text."""

    noun, state_noun, origin_heading = "interface", "state", "state"

    def __init__(self, table: Interface) -> None:
        self._table, self.variables, self.states, self.texts = table, table.variables, table.states, table._texts
        self.unlisted = table._unlisted_texts
        self.names = [f"variable {name}" for name in self.variables] if has_symbols(table) else list(self.variables)

    @cached_property
    def columns(self) -> Columns:
        return Columns.of_table(self._table)

    @property
    def depths(self) -> list[int]:
        """An example begins at a state that it names. Start states are preferred."""
        return [not mass for mass in self._table.start]

    def named(self, writes: Writes) -> tuple[tuple[str, int], ...]:
        return tuple((self.variables[i], a) for i, a in writes)

    def word(self, writes: Writes) -> str:
        return word_text(self._table, self.named(writes))

    def origin(self, x: int) -> str:
        """A state, in the list of all failures."""
        return self.states[x]

    def state(self, x: int) -> str:
        """A state, in a sentence."""
        return self.states[x]

    def lead(self, x: int) -> str:
        """What an example that starts from a state begins with."""
        return f"at {self.states[x]}, "

    def contrast(self, x: int, y: int) -> tuple[str, str]:
        return f"state {self.states[x]}", f"state {self.states[y]}"

    def fields(self, x: int, y: int) -> list[str]:
        """The names of the fields in which two states differ."""
        return []

    def refusal(self, x: int, write: tuple[int, int]) -> str | None:
        """The error that a write raises at a state."""
        return None

    def extra_json(self) -> dict[str, Any]:
        values = self._table.values
        return {"values": dict(zip(self.variables, map(list, values), strict=True))} if values else {}

    def reading(self, x: int, i: int) -> str:
        return self.unlisted[x, i] if (a := self.columns.places[i, x]) < 0 else self.texts[i][a]

    def title(self, example: Example) -> str:
        return _TITLES[example.law].format(*(self.names[i] for i in example.pair))

    def ends(self, example: Example) -> tuple[int, int]:
        """The states after its writes, and after those that they are held to."""
        after = self.columns.after
        return int(after(example.state, example.writes)), int(after(example.state, example.versus or ()))

    def story(self, example: Example, tell_hidden: bool) -> str:
        """The example as a sentence. With `tell_hidden`, it says if behaviour does not show the failure."""
        is_hidden = tell_hidden and example.read is None and behave_alike(self.columns, *self.ends(example))
        outcome = self.outcome(example) + " (no read ever shows this)" * is_hidden
        return f"{self.lead(example.state)}{self.word(example.writes)} {outcome}"

    def outcome(self, example: Example) -> str:
        """What its writes do, and what they should have done."""
        (law, x, writes, versus, read), (end, other) = example, self.ends(example)
        if law == "success" and (error := self.refusal(x, writes[0])):
            return f"is refused ({error}), so it stays {self.reading(x, writes[0][0])}"
        if read is not None:
            before, after = self.reading(x, read), self.reading(end, read)
            return (
                f"reads back as {after}" if law == "success" else f"changes {self.names[read]} from {before} to {after}"
            )
        if law == REFUSAL:
            alone = f"{self.word(writes[1:])} alone"
            if error := self.refusal(x, writes[1]):
                return f"works, but {alone} raises {error}"
            return f"raises {self.refusal(int(self.columns.after(x, writes[:1])), writes[1])}, but {alone} works"
        found, expected = self.difference(end, other)
        if not versus:
            return f"writes what it reads already, yet leaves {found} in place of {expected}"
        instead = "the other order" if law == "commutation" else f"{self.word(versus)} alone"
        return f"leaves {found}, but {instead} leaves {expected}"

    def difference(self, x: int, y: int) -> tuple[str, str]:
        """Readings say more than fields do, if they differ."""
        differing = (self.columns.places[:, x] != self.columns.places[:, y]).nonzero()[0][:2].tolist()
        one, other = (" and ".join(f"{self.names[i]} reading {self.reading(z, i)}" for i in differing) for z in (x, y))
        return (one, other) if differing else self.contrast(x, y)
