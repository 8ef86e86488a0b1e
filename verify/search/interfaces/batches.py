"""Many tables of one size at once, through the kernel: compiled where that pays and 64 bits suffice."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Any

from verify.exact import over_common_denominator
from verify.interfaces.equations import Law
from verify.interfaces.measure import Runs, measure_of
from verify.interfaces.model import Interface, numbered
from verify.interfaces.problem import Problem
from verify.runtime.jit import compiled
from verify.search.evaluation import box_at
from verify.search.interfaces import kernel
from verify.search.interfaces.laws import holding
from verify.search.intervals import INF, End, Interval

LAWS = ("success", "write_back", "overwrite", "preservation", "commutation")
NAMES = ("m", "n", "gamma", "D", "Dinf", "exact_depth")
FLAGS = (*LAWS, "lawful", "reachable")
DISTANCES = ("D", "Dinf")
# Past these, listing the renamings of a table and the kernel's search for a distance are both hopeless.
SMALL_VARIABLES, SMALL_STATES = 5, 32
_QUICK = 1000  # placements that the kernel tries before the engine takes over

Row = tuple[int, ...]
# The five numbers of `kernel.laws`, and two bounds on each distance. Named laws have the bits after the five.
Profile = tuple[int, ...]


def interface_of(m: int, row: Sequence[int]) -> Interface:
    n = len(row) // (2 + 2 * m)
    reads, weights, *setters = (tuple(row[k : k + n]) for k in range(0, len(row), n))
    start = tuple(Fraction(weight, sum(weights)) for weight in weights)
    return Interface(numbered(m), tuple(f"s{x}" for x in range(n)), reads, tuple(setters), start)


def row_of(table: Interface) -> Row:
    return (*table.reads, *over_common_denominator(table.start)[0], *(y for setter in table.setters for y in setter))


def ranges_of(m: int, n: int, profile: Profile, named: Sequence[str] = ()) -> dict[str, Interval]:
    total, failing, failed, depth, reachable, *bounds = profile
    values: dict[str, End] = {
        "m": m,
        "n": n,
        "gamma": Fraction(failing, total),
        "lawful": not failed % (1 << len(LAWS)),
    }
    values |= {"exact_depth": INF if depth == kernel.FOREVER else depth, "reachable": bool(reachable)}
    values |= {law: not failed >> k & 1 for k, law in enumerate((*LAWS, *named))}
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

    return np.ascontiguousarray(values, np.int64) if len(values) else np.zeros(size, np.int64)


def _weights(m: int, row: Sequence[int], runs: Runs) -> Sequence[int]:
    table = interface_of(m, row)
    return measure_of(table.setters, table.start, runs).weights


def _bounded(problem: Problem, effort: int | None) -> tuple[int, int, int]:
    """Both bounds on a distance, and their effort. With a limit, branch and cut works alone, as it can be stopped."""
    from verify.interfaces.engines import tuned
    from verify.interfaces.engines.bounding.branch_and_cut import BranchAndCut
    from verify.interfaces.engines.bounding.tree import Stuck
    from verify.interfaces.engines.bounds import Bounds
    from verify.interfaces.engines.placing.packing import greedy

    bounds = Bounds(problem, greedy(problem), lambda bound: None)

    def pause(_: int) -> None:
        if effort is not None and bounds.effort > effort:
            raise Stuck

    with suppress(Stuck):
        if not bounds.settled:
            tuned.solve(bounds, 0) if effort is None else BranchAndCut(bounds, pause).solve()
    return bounds.lower, bounds.upper, bounds.effort + 5 * problem.n * problem.width


class Batch:
    def __init__(self, m: int, n: int, runs: Runs, rows: Any, fast: bool, laws: Sequence[Law] = ()) -> None:
        self.laws, self._failed = laws, list[int]()
        self.m, self.n, self._width = m, n, 2 * n * (1 + m)
        self.count = len(rows) // self._width
        top, bottom = runs.mean.as_integer_ratio()
        total = (2 * m * (top + bottom)) ** n if top else (2 * m) ** (runs.length or 0)  # bounds a weight's growth
        heaviest = int(rows.max(initial=1)) if hasattr(rows, "max") else max(rows, default=1)
        room = (1 << 61) // (n * max(heaviest, 1) * total)
        self.is_compiled = fast = fast and room > 0
        # Elimination multiplies two weights, so it may need long integers where nothing else does.
        solving = fast and (room > total or not top)
        if n > SMALL_STATES:  # the solver's own way is quicker on sparse equations
            tables = (rows[k : k + self._width] for k in range(0, len(rows), self._width))
            weights = [weight for row in tables for weight in _weights(m, row, runs)]
        else:
            weights, matrix = column((), solving, self.count * n), column((), solving, n * (n + 1))
            arguments = column(rows, solving), self.count, m, n, top, bottom, runs.length or 0, weights, matrix
            (compiled(kernel) if solving else kernel).measures(*arguments)
        self._kernel = compiled(kernel) if fast else kernel
        self._rows, self._weights, found = column(rows, fast), column(weights, fast), self._zeros(5 * self.count)
        self._places = self._zeros(2 * n)
        self._kernel.laws(self._rows, self.count, m, n, self._weights, found, self._zeros((1 << m) + 2 * n))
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

    def solve_by_engine(self, names: Collection[str], effort: int | None = None) -> int:
        """As `solve`, for tables of any size. Each distance may take this `effort`. Returns what all have taken."""
        m, n, spent = self.m, self.n, 0
        names = [name for name in DISTANCES if name in names and (name == "Dinf" or not n % (1 << m))]
        if is_small := m <= SMALL_VARIABLES and n <= SMALL_STATES:
            self.solve(names, range(self.count), _QUICK if self.is_compiled else _QUICK // 10)
        for name, number in product(names, range(self.count)):
            bounds, row = self._bounds[name], self.row(number)
            if not is_small or bounds[2 * number] != bounds[2 * number + 1]:
                weights = list(map(int, self._weights[number * n : (number + 1) * n]))
                setters = [row[k : k + n] for k in range(2 * n, len(row), n)]
                problem = Problem(m, row[:n], setters, weights, None if name == "Dinf" else n >> m)
                bounds[2 * number], bounds[2 * number + 1], taken = _bounded(problem, effort)
                spent += taken
        return spent

    def profiles(self) -> list[Profile]:
        """A distance that has not been solved for stands as 0."""
        columns = [self._found[k::5] for k in range(5)] + [
            self._bounds[name][k::2] for name in DISTANCES for k in (0, 1)
        ]
        if self.laws:
            columns[2] = self._failed = self._failed or self._with_named_laws(column(columns[2], False))
        return list(zip(*(column(values, False) for values in columns), strict=True))

    def _with_named_laws(self, failed: list[int]) -> list[int]:
        rows = self._rows if self.is_compiled else [number for k in range(self.count) for number in self._startless(k)]
        for bit, law in enumerate(self.laws, len(LAWS)):
            holds = holding(law, self.m, self.n, rows).tolist()
            failed = [some if held else some | 1 << bit for some, held in zip(failed, holds, strict=True)]
        return failed

    def _startless(self, number: int) -> Row:
        """Start weights may not fit 64 bits, and no law looks at them."""
        row = self.row(number)
        return (*row[: self.n], *[0] * self.n, *row[2 * self.n :])

    def row(self, number: int) -> Row:
        return tuple(map(int, self._rows[number * self._width : (number + 1) * self._width]))

    def placement(self) -> list[int]:
        """A nearest record of the last table solved."""
        return list(map(int, self._places[self.n :]))
