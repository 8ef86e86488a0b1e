"""A repair in a few sentences.

In a record, a write sets its own variable and does nothing else. So a changed write is told by what it no longer does:
miss its value, change another variable, or leave a trace that no variable shows. Entries with the same story become
one rule, with a short condition on the readings for the states at which it is new.

>>> import verify
>>> rule = verify.complete("loggers", fewest=True, keep="readers").rules[0]
>>> rule.text
'setting parent leaves child as it is'
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from verify.interfaces.model import Interface
from verify.interfaces.notation import has_symbols
from verify.interfaces.problem import Placement, Problem

_MOST_NAMED = 4  # states in a rule


@dataclass(frozen=True)
class Rule:
    """What the record does, `where` the given table does not, and the number of entries in which that shows."""

    text: str
    where: str
    changes: int


def rules_of(interface: Interface, problem: Problem, placement: Placement, changed: list[int]) -> tuple[Rule, ...]:
    """The rules that cover most entries come first."""
    names = [f"variable {name}" if has_symbols(interface) else name for name in interface.variables]
    readers: dict[str, list[int]] = defaultdict(list)
    writes: dict[tuple[int, str], list[tuple[int, int]]] = defaultdict(list)
    for entry in changed:
        x, y, i, a = problem.effect(entry)
        if entry % problem.width < problem.m:
            new = interface._texts[i][problem.domains.place(placement[x], i)]
            readers[f"{names[i]} reads {new}, and not {interface._reading_text(x, i)}"].append(x)
        else:
            is_idle = problem.domains.place(placement[x], i) == a
            writes[i, _promise(interface, names, x, y, i, a, is_idle)].append((x, a))

    conditions = _Conditions(interface, names)
    rules = [Rule(text, conditions.of(states), len(states)) for text, states in readers.items()]
    for (i, promise), cells in writes.items():
        values = sorted({a for _, a in cells})
        which = "" if len(values) == problem.domains.sizes[i] else f" to {_any_of(interface._texts[i], values)}"
        rules.append(Rule(f"setting {names[i]}{which} {promise}", conditions.of([x for x, _ in cells]), len(cells)))
    return tuple(sorted(rules, key=lambda rule: -rule.changes))


def _promise(interface: Interface, names: Sequence[str], x: int, y: int, i: int, a: int, is_idle: bool) -> str:
    """What a record's write does, and the given one from x to y does not."""
    reading = interface._reading_text
    others = [name for j, name in enumerate(names) if j != i and reading(x, j) != reading(y, j)]
    promises = ["takes effect"] * (interface._domains.place(interface.reads[y], i) != a)
    if others:
        promises.append(f"leaves {' and '.join(others)} as {'they are' if others[1:] else 'it is'}")
    if promises:
        return " and ".join(promises)
    if is_idle:
        return "changes nothing if it has that value"
    return "takes effect" if x == y else "leaves the hidden state as it is"


def _any_of(texts: Sequence[str], values: Sequence[int]) -> str:
    listed = [texts[a] if a < len(texts) else "unlisted" for a in values]
    return " or ".join(filter(None, [", ".join(listed[:-1]), listed[-1]]))


class _Conditions:
    """Describes sets of states by what they read."""

    def __init__(self, interface: Interface, names: Sequence[str]) -> None:
        import numpy as np

        self._interface, self._names = interface, names
        counts = Counter(interface.reads)
        self._places = np.array([interface._domains.places(label) for label in counts])
        self._counts = np.array(list(counts.values()))

    def of(self, states: list[int]) -> str:
        """Start from the values that each variable has there, and drop each variable that rules nothing more out."""
        import numpy as np

        interface, states = self._interface, list(dict.fromkeys(states))
        seen = [
            sorted(set(column))
            for column in zip(*(interface._domains.places(interface.reads[x]) for x in states), strict=True)
        ]
        misses = np.array([~np.isin(self._places[:, i], values) for i, values in enumerate(seen)])
        objections, parts = misses.sum(0), []
        matching = int(self._counts[objections == 0].sum())
        for i in sorted(range(len(seen)), key=lambda i: -len(seen[i])):
            if (misses[i] & (objections == 1)).any():
                parts.append((i, f"{self._names[i]} is {_any_of(interface._texts[i], seen[i])}"))
            else:
                objections -= misses[i]
        condition = " and ".join(text for _, text in sorted(parts))
        if matching == len(states):
            return f"when {condition}" if condition else "everywhere"
        names, origins = [interface.states[x] for x in states[: _MOST_NAMED + 1]], interface._origins
        listed = ", ".join(f"{name} [{origins[name]}]" if origins else name for name in names)
        if len(states) == 1 or (len(states) <= _MOST_NAMED and len(listed) <= 60):
            return f"at {listed}"
        return f"at {len(states):,} of the {matching:,} states" + f" where {condition}" * bool(condition)
