"""Union-find over partial cubes: which conditions can hold together.

A kept write from x to y pins the written value at y. It also ties x and y into one cube, with their other values equal.
States that are tied form a *piece*. So each state has a *row* of symbols, one for each variable and one for its cube. A
symbol is a value, or else is open, and stands for the same unknown wherever it occurs. A condition makes some symbols
equal. It does not fit if it would make two values equal, or two rows.

What is still open needs values too, such that the states of a piece get different labels. That is a colouring problem,
and is searched. Each solution is a *shape* of the piece.

Take one variable of three values, and four states that all go to state 0 when the first value is written (entries 5, 9
and 13). Three of them fit into a cube, and four do not:

>>> from verify.interfaces.domains import Domains
>>> problem = Problem(1, [0, 1, 2, 2], [[0] * 4, [1] * 4, [2] * 4], [1] * 4, None, Domains((3,)))
>>> compatible(problem, [5, 9]), minimal_core(problem, [0, 5, 9, 13])
(True, (5, 9, 13))
"""

from collections.abc import Collection, Iterable, Iterator, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, islice, product
from operator import not_
from typing import Any, TypeAlias

from verify.interfaces.engines.placing.bit_pieces import BitPiece, BitPieces
from verify.interfaces.problem import Core, Problem

_Row: TypeAlias = tuple[int, ...]  # values are 0 or more, and open symbols negative
_MAX_TRIES = 3000  # of labels for one piece, beyond one for each state; the checker tries far more
_MAX_CORES = 8  # from one pass


class TooHard(Exception):
    """A search has tried all that it may."""


@dataclass(frozen=True, eq=False)
class Piece:
    """States that must share a cube, in rising order, each with its row."""

    rows: dict[int, _Row]

    @property
    def states(self) -> Collection[int]:
        return self.rows.keys()

    @property
    def rigidity(self) -> int:
        """Higher for a piece with fewer shapes, as a rule."""
        return -len({symbol for row in self.rows.values() for symbol in row if symbol < 0})

    def shapes(self, problem: Problem, just_one: bool = False) -> Iterator[dict[int, int]]:
        """The state at each label, in each shape. What a state reads is tried first. May raise TooHard.

        If `just_one` will do, the values of a variable that no state has yet are all alike, and only one is tried.
        """
        if len(self.rows) > problem.domains.size:
            return
        taken, pending = self._pinned(problem)
        chosen, tries = dict[int, int](), _MAX_TRIES + len(pending)
        used: set[_Row] = {pair for row in self.rows.values() for pair in enumerate(row)} if pending else set()

        def steps(x: int) -> Iterator[bool]:
            """Put x at each vacant label in turn, and take it away again."""
            nonlocal tries
            new = [(i, symbol) for i, symbol in enumerate(self.rows[x][:-1]) if symbol < 0 and symbol not in chosen]
            for places in self._options(problem, x, chosen, used if just_one else None):
                if (tries := tries - 1) < 0:
                    raise TooHard
                if taken.setdefault(label := problem.domains.label(places), x) == x:
                    chosen.update((symbol, places[i]) for i, symbol in new)
                    fresh = {(i, places[i]) for i, _ in new} - used
                    used.update(fresh)
                    yield True
                    used.difference_update(fresh)
                    del taken[label]
                    for _, symbol in new:
                        del chosen[symbol]

        path = [iter([True])]
        while path:
            if not next(path[-1], False):
                path.pop()
            elif len(path) > len(pending):
                yield dict(taken)
            else:
                path.append(steps(pending[len(path) - 1]))

    def best_shape(self, problem: Problem) -> dict[int, int]:
        """A shape, or if none is found, one of as many states as come to fit, the heavy ones first."""
        with suppress(TooHard, StopIteration):
            return next(self.shapes(problem, just_one=True))
        (taken, pending), chosen = self._pinned(problem), dict[int, int]()
        for x in sorted(pending, key=lambda x: -problem.weights[x]):
            for places in self._options(problem, x, chosen, None):
                if taken.setdefault(problem.domains.label(places), x) == x:
                    chosen.update((symbol, a) for symbol, a in zip(self.rows[x], places, strict=False) if symbol < 0)
                    break
        return taken

    def _pinned(self, problem: Problem) -> tuple[dict[int, int], list[int]]:
        """The states whose labels are known, by those; and the others."""
        taken, pending, label = {}, [], problem.domains.label
        for x, row in self.rows.items():
            if min(places := row[:-1]) < 0:
                pending.append(x)
            else:
                taken[label(places)] = x
        return taken, pending

    def _options(self, problem: Problem, x: int, chosen: dict[int, int], used: set[_Row] | None) -> Iterator[_Row]:
        domains, options = problem.domains, list[list[int]]()
        for i, (symbol, read) in enumerate(zip(self.rows[x], domains.places(problem.reads[x]), strict=False)):
            if (value := chosen.get(symbol, symbol)) >= 0:
                options.append([value])
                continue
            values = sorted(range(domains.sizes[i]), key=read.__ne__)
            spare = [a for a in values if (i, a) not in used][1:] if used else []
            options.append([a for a in values if a not in spare])
        return product(*options)


class Pieces:
    """The pieces that a growing set of compatible conditions forms."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._effect, self._sizes = problem, problem.effect, problem.domains.sizes
        self._length = problem.m + 1  # of a row
        self._rows: dict[int, _Row] = {}
        self._taken: set[_Row] = set()
        self._holders: dict[int, list[int]] = {}  # of each open symbol that has spread from its first state
        self._lines: dict[int, list[int]] = {}  # by state and variable: the states that writes to it connect
        self._pieces: dict[int, Piece] = {}

    def __iter__(self) -> Iterator[Piece]:
        """The pieces that some condition has touched."""
        if not self._pieces:
            for x in sorted(self._rows):
                if (cube := self._rows[x][-1]) not in self._pieces:
                    self._pieces[cube] = Piece({})
                self._pieces[cube].rows[x] = self._rows[x]
        return iter(self._pieces.values())

    def of(self, state: int) -> Piece:
        """That of a state which some condition has touched."""
        iter(self)
        return self._pieces[self._rows[state][-1]]

    def add_many(self, conditions: Any) -> None:
        """Begin with an array of conditions. To save time, states that no entry disputes go where they read."""
        bulk = self._problem.bulk
        positions, calm = bulk.undisputed
        states, cubes = calm.nonzero()[0].tolist(), (positions[calm] >> self._problem.domains.bits).tolist()
        labels = bulk.value.reshape(bulk.n, -1)[calm, : bulk.m].tolist()
        for x, label, cube in zip(states, labels, cubes, strict=True):
            self._rows[x] = (*label, symbol := ~((bulk.n + cube) * self._length))
            self._holders.setdefault(symbol, []).append(x)
        self._taken.update(self._rows.values())
        for condition in conditions[~(calm[conditions // bulk.width] & calm[bulk.target[conditions]])].tolist():
            self.add(condition)

    def _row(self, x: int) -> _Row:
        if (row := self._rows.get(x)) is None:
            first = ~(x * self._length)
            row = self._rows[x] = tuple(range(first, first - self._length, -1))
            self._taken.add(row)
            self._pieces.clear()
        return row

    def is_implied(self, condition: int) -> bool:
        x, y, i, a = self._effect(condition)
        source = self._row(x)
        return self._row(y) == (*source[:i], a, *source[i + 1 :])

    def add(self, condition: int) -> bool:
        """Impose the condition, unless that is seen to be impossible without a search; then change nothing."""
        x, y, i, a = self._effect(condition)
        source, target, size = self._row(x), self._row(y), self._sizes[i]
        if a == size or (x != y and source[i] == target[i]):
            return False
        m = self._length - 1
        line, other = self._lines.get(x * m + i, [x]), self._lines.get(y * m + i, [y])
        if (joins := x != y and line is not other) and len(line) + len(other) > size:
            return False
        if target != (wanted := (*source[:i], a, *source[i + 1 :])) or (size == 2 and source[i] < 0):
            equations = list(zip(range(m + 1), target, wanted, strict=True))
            if not self._unify([*equations, (i, source[i], 1 - a)] if size == 2 and x != y else equations):
                return False
        if joins:
            line += other
            for z in line:
                self._lines[z * m + i] = line
        return True

    def _unify(self, equations: list[tuple[int, int, int]]) -> bool:
        """Each equation makes two symbols at one place of the rows equal. The rarer open one gives way."""
        moved: dict[int, list[int]] = {}
        replaced = []
        for place, old, new in equations:
            if old == new:
                continue
            if old >= 0 or (new < 0 and len(self._held_by(new)) < len(self._held_by(old))):
                old, new = new, old
            if old >= 0:
                return False
            replaced.append((old, new))
            for z in self._held_by(old):
                if z not in moved:
                    moved[z] = list(self._rows[z])
                moved[z][place] = new
        rows = list(map(tuple, moved.values()))
        if len(set(rows)) < len(rows) or not self._taken.isdisjoint(rows):
            return False
        # A row that has been replaced may stay among those taken: its symbol never occurs again.
        self._taken.update(rows)
        self._rows.update(zip(moved, rows, strict=True))
        for old, new in replaced:
            if new < 0:
                self._holders[new] = self._held_by(new)
                self._holders[new] += self._held_by(old)
            self._holders.pop(old, None)
        self._pieces.clear()
        return True

    def _held_by(self, symbol: int) -> list[int]:
        return self._holders.get(symbol) or [~symbol // self._length]


AnyPiece: TypeAlias = Piece | BitPiece
AnyPieces: TypeAlias = Pieces | BitPieces


def no_pieces(problem: Problem) -> AnyPieces:
    return BitPieces(problem) if problem.domains.are_bits else Pieces(problem)


def grown(problem: Problem, conditions: Iterable[int]) -> AnyPieces:
    """The pieces after imposing, in order, each condition that still fits. A large array of them is done in haste."""
    pieces = no_pieces(problem)
    if problem.is_large and isinstance(conditions, Sized) and not isinstance(conditions, list):
        pieces.add_many(conditions)
        return pieces
    for condition in conditions:
        pieces.add(condition)
    return pieces


def grown_exactly(problem: Problem, conditions: list[int]) -> tuple[Pieces, list[Core]]:
    """The pieces of these conditions, and a few cores among them. Early conditions are preferred in those."""
    pieces = Pieces(problem)
    fits = [pieces.add(condition) for condition in conditions]
    groups: dict[Piece, list[int]] = {piece: [] for piece in pieces}
    for condition in compress(conditions, fits):
        groups[pieces.of(problem.effect(condition)[0])].append(condition)
    suspects = [group for piece, group in groups.items() if has_no_shape(problem, piece)]
    for condition in islice(compress(conditions, map(not_, fits)), _MAX_CORES):
        ends = dict.fromkeys(map(pieces.of, problem.effect(condition)[:2]))
        suspects.append([*(other for piece in ends for other in groups[piece]), condition])
    return pieces, [minimal_core(problem, group[::-1]) for group in suspects[:_MAX_CORES]]


def has_no_shape(problem: Problem, piece: AnyPiece) -> bool:
    """True only if that is certain."""
    try:
        return not any(piece.shapes(problem, just_one=True))
    except TooHard:
        return False


def compatible(problem: Problem, conditions: Iterable[int]) -> bool:
    """Whether some candidate with added states meets all the conditions. False is certain, and with bits True too."""
    if not all(map((pieces := no_pieces(problem)).add, conditions)):
        return False
    return problem.domains.are_bits or not any(has_no_shape(problem, piece) for piece in pieces)


def minimal_core(problem: Problem, core: Sequence[int]) -> Core:
    """A core inside this one from which nothing can be dropped. Early conditions are dropped first."""
    kept, step = list(core), len(core) // 2 if len(core) > 40 else 1
    while step:
        for first in range(0, len(pending := kept), step):
            dropped = pending[first : first + step] if step < 8 else set(pending[first : first + step])
            rest = [other for other in kept if other not in dropped]
            if not compatible(problem, rest):
                kept = rest
        step //= 2
    return tuple(sorted(kept))
