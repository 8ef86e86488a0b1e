"""Many tables of one size at once, through the kernel: compiled where that pays and 64 bits suffice."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import Any

from verify.interfaces.measure import Runs
from verify.interfaces.model import Interface, numbered
from verify.runtime.jit import compiled
from verify.search.evaluation import box_at
from verify.search.interfaces import kernel
from verify.search.intervals import INF, End, Interval

LAWS = ("success", "write_back", "overwrite", "preservation", "commutation")
NAMES = ("m", "n", "gamma", "D", "Dinf", "exact_depth")
FLAGS = (*LAWS, "lawful", "reachable")
DISTANCES = ("D", "Dinf")

Row = tuple[int, ...]
# The five numbers of `kernel.laws`, and two bounds on each distance.
Profile = tuple[int, ...]


def interface_of(m: int, row: Sequence[int]) -> Interface:
    n = len(row) // (2 + 2 * m)
    reads, weights, *setters = (tuple(row[k : k + n]) for k in range(0, len(row), n))
    start = tuple(Fraction(weight, sum(weights)) for weight in weights)
    return Interface(numbered(m), tuple(f"s{x}" for x in range(n)), reads, tuple(setters), start)


def ranges_of(m: int, n: int, profile: Profile) -> dict[str, Interval]:
    total, failing, failed, depth, reachable, *bounds = profile
    values: dict[str, End] = {"m": m, "n": n, "gamma": Fraction(failing, total), "lawful": not failed}
    values |= {"exact_depth": INF if depth == kernel.FOREVER else depth, "reachable": bool(reachable)}
    values |= {law: not failed >> k & 1 for k, law in enumerate(LAWS)}
    ranges = box_at(values)
    for name, low, high in zip(DISTANCES, bounds[::2], bounds[1::2], strict=True):
        if name == "Dinf" or not n % (1 << m):
            ranges[name] = Fraction(low, total), Fraction(high, total)
    return ranges


def column(values: Any, fast: bool, size: int = 0) -> Any:
    """The values, or that many zeros."""
    if not fast:
        return values.tolist() if hasattr(values, "tolist") else list(values) or [0] * size
    import numpy as np

    return np.asarray(values, np.int64) if len(values) else np.zeros(size, np.int64)


class Batch:
    def __init__(self, m: int, n: int, runs: Runs, rows: Any, fast: bool) -> None:
        self.m, self.n, self._width = m, n, 2 * n * (1 + m)
        self.count = len(rows) // self._width
        top, bottom = runs.mean.as_integer_ratio()
        total = (2 * m * (top + bottom)) ** n if top else (2 * m) ** (runs.length or 0)  # bounds a weight's growth
        heaviest = int(rows.max(initial=1)) if hasattr(rows, "max") else max(rows, default=1)
        room = (1 << 61) // (n * max(heaviest, 1) * total)
        self.is_compiled = fast = fast and room > 0
        # Elimination multiplies two weights, so it may need long integers where nothing else does.
        solving = fast and (room > total or not top)
        weights, matrix = column((), solving, self.count * n), column((), solving, n * (n + 1))
        arguments = column(rows, solving), self.count, m, n, top, bottom, runs.length or 0, weights, matrix
        (compiled(kernel) if solving else kernel).measures(*arguments)
        self._kernel = compiled(kernel) if fast else kernel
        self._rows, self._weights, found = column(rows, fast), column(weights, fast), self._zeros(5 * self.count)
        self._places = self._zeros(2 * n)
        self._kernel.laws(self._rows, self.count, m, n, self._weights, found, self._zeros(1 << m))
        self._found, self._bounds = found, {name: self._zeros(2 * self.count) for name in DISTANCES}

    def _zeros(self, size: int) -> Any:
        return column((), self.is_compiled, size)

    def solve(self, names: Collection[str], chosen: Sequence[int], budget: int = 1 << 62) -> None:
        """Bound the distances of these names, at the chosen tables."""
        m, n, numbers = self.m, self.n, column(chosen, self.is_compiled)
        for name in DISTANCES:
            if name in names and (name == "Dinf" or not n % (1 << m)):
                cubes, held, stack = (
                    n if name == "Dinf" else n >> m,
                    column([-1] * (n << m), self.is_compiled),
                    self._zeros(3 * n),
                )
                known = self._weights, self._bounds[name], self._places
                self._kernel.distances(self._rows, numbers, m, n, cubes, budget, *known, held, stack)

    def profiles(self) -> list[Profile]:
        """A distance that has not been solved for stands as 0."""
        columns = [self._found[k::5] for k in range(5)] + [
            self._bounds[name][k::2] for name in DISTANCES for k in (0, 1)
        ]
        return list(zip(*(column(values, False) for values in columns), strict=True))

    def row(self, number: int) -> Row:
        return tuple(map(int, self._rows[number * self._width : (number + 1) * self._width]))

    def placement(self) -> list[int]:
        """A nearest record of the last table solved."""
        return list(map(int, self._places[self.n :]))
