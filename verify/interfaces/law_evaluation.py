"""A law's statement, evaluated at all states at once.

For each choice of the variables i, j and k, every other letter gets an axis of an array. `get` and `set` are then
look-ups in the table's columns, and `exists` and `forall` are the maximum and the minimum along an axis.

A write may have no known outcome: a live object refused it, or it writes a reading that is not listed. A comparison
that needs it is unknown. With false < unknown < true, `and` is still the minimum and `or` the maximum, which is
Kleene's three-valued logic. So what comes out as true or false is so whatever those writes do.

>>> import verify
>>> from verify.interfaces.law_syntax import parse
>>> columns = Columns.of_table(verify.read_interface("split-corner"))
>>> truth_by_state(parse("set(set(s, i, a), j, b) == set(set(s, j, b), i, a)"), columns).tolist().count(FALSE)
1
"""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from itertools import permutations
from math import perm, prod
from typing import Any

from verify.errors import InputError, counted
from verify.interfaces.law_checks import REFUSED, Columns
from verify.interfaces.law_syntax import STATES, VALUES, VARIABLES, Formula, Node, parse
from verify.runtime.anytime import Deadline

FALSE, UNKNOWN, TRUE = 0, 1, 2
MAX_STEPS = 4 * 10**9  # instances times the statement's symbols
MAX_WIDTH = 1 << 26  # instances for one s and one choice of variables, which are in memory together
_CHUNK = 1 << 20
_MOMENT = 10**7  # steps
_LEAST_CELLS = 2000  # a call of numpy takes as long as this many cells do
_NO_VALUE = -(1 << 31)  # read after a write with no outcome


class Assignment:
    """A number or an array for each letter. `axes` names the letter of each axis."""

    def __init__(self, columns: Columns, letters: Mapping[str, Any], axes: list[str]) -> None:
        self._columns, self.letters, self._axes = columns, letters, axes

    def term(self, node: Node) -> Any:
        """A state, which is negative if unknown, or the place of a value."""
        import numpy as np

        if not node.parts:
            return self.letters[node.op]
        columns, (states, i, *written) = self._columns, map(self.term, node.parts)
        if node.op == "get":
            return np.where(states < 0, _NO_VALUE, columns.places[i][states])
        ends = columns.setters[columns.domains.firsts[i] + np.maximum(written[0], 0), states]
        return ends if node.parts[2].op in VALUES else np.where(written[0] < 0, REFUSED, ends)

    def truth(self, node: Node) -> Any:
        import numpy as np

        if node.op == "==":
            left, right = map(self.term, node.parts)
            least = 0 if node.parts[0].is_state else _NO_VALUE + 1
            truth = np.equal(left, right).astype(np.int8) * np.int8(TRUE)
            is_known = np.min(left) >= least and np.min(right) >= least
            return truth if is_known else np.where((left < least) | (right < least), np.int8(UNKNOWN), truth)
        if node.op == "not":
            return TRUE - self.truth(node.parts[0])
        join = np.minimum if node.op in ("and", "forall") else np.maximum
        if node.op in ("and", "or"):
            return reduce(join, map(self.truth, node.parts))
        return join.reduce(self.truth(node.parts[1]), axis=self._axes.index(node.parts[0].op), keepdims=True)


def truth_by_state(formula: Formula, columns: Columns, deadline: Deadline | None = None) -> Any:
    """For each state s, whether the statement holds for all values of the other free letters.

    Raises TimeoutError after the deadline, unless the whole takes but a moment.
    """
    import numpy as np

    shortcut = _shortcut(formula, columns)
    _require_within_limits(formula, columns, 1 if shortcut else columns.n)
    is_long = steps(formula, columns, columns.n, _LEAST_CELLS) > _MOMENT
    least = np.full(columns.n, TRUE, np.int8)
    for chosen in _choices(formula, columns):
        if shortcut:
            low, high = columns.domains.firsts[chosen["i"] : chosen["i"] + 2]
            least[shortcut(columns.setters[low:high, : columns.n], columns.places[chosen["i"], : columns.n])] = FALSE
            continue
        sizes = _sizes(formula, columns, chosen)
        step = max(1, _CHUNK // prod(sizes.values()))
        for first in range(0, columns.n, step):
            if is_long and deadline and deadline.remaining() <= 0:
                raise TimeoutError
            part = least[first : first + step]
            truth = _assigned(columns, chosen, sizes, range(first, first + len(part))).truth(formula.root)
            np.minimum(part, truth.min(axis=tuple(range(truth.ndim - 1))), out=part)
    return least


def first_failure(formula: Formula, columns: Columns, x: int) -> dict[str, int]:
    """The first values of the free letters with which the statement is false, given that it is so at s = x."""
    import numpy as np

    for chosen in _choices(formula, columns):
        sizes = _sizes(formula, columns, chosen)
        truth = _assigned(columns, chosen, sizes, range(x, x + 1)).truth(formula.root)
        if truth.min() == FALSE:
            found = dict(zip(sizes, map(int, np.unravel_index(truth.argmin(), truth.shape)), strict=False))
            return {letter: (found | chosen | {"s": x})[letter] for letter in formula.free}
    raise ValueError(f"the statement does not fail at state {x}")


def steps(formula: Formula, columns: Columns, states: int, least_cells: int = 0) -> int:
    """At least the number of instances with s among so many states, times the statement's symbols."""
    choices = perm(len(columns.domains.sizes), len(set(formula.free) & set(VARIABLES)))
    cells = max(least_cells, states * _width(formula, columns))
    return choices * cells * sum(bool(node.parts) for node in formula.root.walk())


def _width(formula: Formula, columns: Columns) -> int:
    letters, most = formula.free + formula.bound, max(columns.domains.sizes)
    return prod(columns.n if letter in STATES else most for letter in letters if letter in STATES[1:] + VALUES)


def _require_within_limits(formula: Formula, columns: Columns, states: int) -> None:
    size = counted(columns.n, "state")
    if (needed := steps(formula, columns, states, _LEAST_CELLS)) > MAX_STEPS:
        raise InputError(f"on {size} it takes up to {needed:,} steps, past the limit of {MAX_STEPS:,}")
    if (width := _width(formula, columns)) > MAX_WIDTH:
        raise InputError(f"on {size} it has up to {width:,} instances for each s, past the limit of {MAX_WIDTH:,}")


def _choices(formula: Formula, columns: Columns) -> Iterator[dict[str, int]]:
    letters = [letter for letter in formula.free if letter in VARIABLES]
    for chosen in permutations(range(len(columns.domains.sizes)), len(letters)):
        yield dict(zip(letters, chosen, strict=True))


def _sizes(formula: Formula, columns: Columns, chosen: Mapping[str, int]) -> dict[str, int]:
    """Of the axes, but for that of s."""
    states = {letter: columns.n for letter in STATES[1:] if letter in formula.free + formula.bound}
    return states | {value: columns.domains.sizes[chosen[variable]] for value, variable in formula.owners}


def _assigned(columns: Columns, chosen: dict[str, int], sizes: dict[str, int], states: range) -> Assignment:
    """The axis of s is the last, since numpy is quickest along that one."""
    import numpy as np

    grids = np.ix_(*map(np.arange, sizes.values()), np.arange(states.start, states.stop))
    axes = [*sizes, "s"]
    return Assignment(columns, chosen | dict(zip(axes, grids, strict=True)), axes)


# Three lens laws speak of two states, but need no pass over all pairs. Each function below takes one variable's
# setters and readings, and says at which s its law fails.


def _misses_a_state(setters: Any, places: Any) -> Any:
    """Writing a must lead to every state that reads a, so there is at most one."""
    import numpy as np

    counts = np.bincount(places, minlength=len(setters))[:, None]
    return ((counts > 1) | (counts == 1) & (places[setters] != np.arange(len(setters))[:, None])).any(axis=0)


def _values_leading_to(setters: Any) -> Any:
    """For each state, how many values have a write that ends there."""
    import numpy as np

    return sum(np.bincount(setter, minlength=len(setter)) > 0 for setter in setters)


_SHORTCUTS: dict[Node, Callable[[Any, Any], Any]] = {
    parse("set(s, i, get(t, i)) == t").root: _misses_a_state,
    parse("exists(t, a, set(t, i, a) == s)").root: lambda setters, _: _values_leading_to(setters) == 0,
    parse("implies(set(s, i, a) == set(t, i, b), a == b)").root: lambda setters, _: (
        _values_leading_to(setters)[setters] > 1
    ).any(axis=0),
}


def _shortcut(formula: Formula, columns: Columns) -> Callable[[Any, Any], Any] | None:
    found = _SHORTCUTS.get(formula.root)
    if found and columns.setters[:, : columns.n].min() >= 0:
        return None if found is _misses_a_state and columns.places.min() < 0 else found
    return None
