"""Deciding a statement on a box, by branch and bound with interval arithmetic.

A box gives a range for each variable. If interval arithmetic or Z3 shows the statement true on all of a box, that box
is done. Otherwise a few points in it are tried as counterexamples, and it is cut in two. Integers are cut first, and
then reals. The statement holds once no box is left.

For exp(x) >= 2x on [0, 1], intervals give [1, 2.72] >= [0, 2], which is open. The halves give [1, 1.65] >= [0, 1],
which is true, and [1.64, 2.72] >= [1, 2], which has to be cut again.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import islice, product
from math import prod
from typing import cast

from verify.search.evaluation import Evaluation, Node, names_in, truth_at
from verify.search.expressions import is_statement
from verify.search.formulas.domains import Box, Domain, Point
from verify.search.formulas.terms import inside, is_special
from verify.search.intervals import Undefined, simplest

EFFORT = 40_000  # in evaluations, before an infinite domain is given up
_FEW = 32  # integer points, which are simply tried
_SOLVED, _FRUITLESS = 5, 600  # what a call of Z3 counts as
_TERMS = 4  # of a sum, which count as one evaluation
_ATTEMPTS = 5  # at a proof from lemmas that may fail
_SMALL, _MANY = 200, 2000  # points that are tried before such a proof, and that make one worth trying
_HEAD_START = 5  # splits for intervals alone, where Z3 has only bounds on a function
_MAX_END, _MAX_DENOMINATOR = 10**120, 10**24  # of a box that is split
_ALGEBRAIC = ("add", "multiply", "negate", "reciprocal", "abs", "min", "max", "number", "name")


class _Found(Exception):
    def __init__(self, point: Point) -> None:
        self.point = point


class Refuter:
    """`pulse` is called with the count of points and boxes now and then."""

    def __init__(self, effort: float = EFFORT, pulse: Callable[[int], object] = lambda searched: None) -> None:
        self._effort, self._pulse = effort, pulse
        self.searched = self.skipped = 0
        self.methods: dict[str, None] = {}
        self.open_part: Box | None = None
        self._goal, self._work, self._wasted = Node(""), 0, 0
        self._attempts = _ATTEMPTS

    def refute(self, goal: Node, box: Box) -> Point | None:
        """A point at which the goal is false. If there is none and `open_part` is None, the goal holds."""
        self._goal, self.open_part, self._work, self._wasted = goal, None, 0, 0
        self._attempts = _ATTEMPTS
        try:
            self._split_integers(box)
        except _Found as found:
            return found.point
        return None

    def _split_integers(self, box: Box) -> None:
        finite = all(domain.is_point or (domain.whole and domain.is_bounded) for domain in box.values())
        waiting = deque([(box, 0)])
        while waiting:
            part, depth = waiting.popleft()
            free = [name for name, domain in part.items() if domain.whole and not domain.is_point]
            if not finite and self._work > self._effort:
                return self._leave(part)
            if all(part[x].is_bounded for x in free) and prod(part[x].high - part[x].low + 1 for x in free) <= _FEW:
                for fixed in _each_integer(part, free):
                    self._split_reals(fixed)
            elif not (self._is_true(part) or self._is_solved(part, insist=not depth)):
                name = free[depth % len(free)]
                halves = [(part | {name: half}, depth + 1) for half in part[name].halves()]
                if finite:  # depth first keeps a long enumeration small
                    waiting.extendleft(reversed(halves))
                elif _is_unwieldy(part[name]):
                    self._leave(part)
                else:  # breadth first is fair to each tail
                    waiting += halves
        return None

    def _split_reals(self, box: Box) -> None:
        free = [name for name, domain in box.items() if not domain.is_point]
        if not free:
            self.methods["enumeration"] = None
            point = cast(Point, {name: domain.low for name, domain in box.items()})
            if self._try(point) is None and not self._is_solved(box, insist=True):
                self._leave(box)
            return None
        waiting, solver_tried = deque([(box, 0)]), False
        solver_first = _is_algebraic(self._goal, set(free)) or is_special(self._goal)
        while waiting:
            part, depth = waiting.popleft()
            if self._work > self._effort:
                return self._leave(part)
            if not solver_tried and (solver_first or depth > _HEAD_START):
                if self._is_solved(box, insist=True):
                    return None
                solver_tried = True
            if self._is_true(part):
                continue
            if not (solver_tried and depth):
                self._try_all(part, probes(part))
            elif self._is_solved(part, insist=False):
                continue
            if _is_unwieldy(part[name := free[depth % len(free)]]):
                self._leave(part)
            else:
                waiting += [(part | {name: half}, depth + 1) for half in part[name].halves()]
        return None

    def _leave(self, part: Box) -> None:
        self.open_part = self.open_part or part

    def _count(self) -> None:
        self.searched += 1
        self._work += 1
        if not self.searched % 4096:
            self._pulse(self.searched)

    def _count_terms(self, terms: int) -> None:
        self._work += terms // _TERMS

    def _is_true(self, box: Box) -> bool:
        self._count()
        evaluation = Evaluation({name: (domain.low, domain.high) for name, domain in box.items()})
        try:
            truth = evaluation.truth(self._goal)
        except Undefined:
            truth = True
        self._count_terms(evaluation.terms)
        if truth:
            self.methods["intervals"] = None
        return bool(truth)

    def _try(self, point: Point) -> bool | None:
        self._count()
        try:
            truth = truth_at(self._goal, point, self._count_terms)
        except Undefined:
            self.skipped += 1
            return True
        if truth is False:
            raise _Found(point)
        return truth

    def _try_all(self, box: Box, points: Iterable[Point]) -> None:
        for point in points:
            if all(box[name].holds(value) for name, value in point.items()):
                self._try(point)

    def _is_solved(self, box: Box, insist: bool) -> bool:
        """Try a few points, and then Z3. After failures, it waits until other work has caught up."""
        self._try_all(box, probes(box))
        if (special := is_special(self._goal)) and self._follows_from_lemmas(box):
            return True
        if not insist and 2 * self._wasted > self._work + 8 * _FRUITLESS:
            return False
        from verify.search.formulas.smt import Encoding

        integers = insist and any(domain.whole for domain in box.values())
        exact = False
        for degree, as_integers in [(1, False), (3, False), *[(5, False)] * insist, *[(1, True)] * integers]:
            if exact and not as_integers:
                continue
            encoding = Encoding(box, degree, as_integers)
            if (points := encoding.counterexamples(self._goal)) is None:
                self.methods["Z3"] = None
                self._work += _SOLVED
                return True
            self._try_all(box, points)
            exact = encoding.is_exact
        if insist and not special and _has_endless_power(self._goal, box) and self._follows_from_lemmas(box):
            return True
        self._wasted += _FRUITLESS
        self._work += _FRUITLESS
        return False

    def _follows_from_lemmas(self, box: Box) -> bool:
        """Of sums, binomial coefficients, factorials and Lambert's W, Z3 knows only what it is told."""
        free = [domain for domain in box.values() if not domain.is_point]
        if not self._attempts:
            return False
        if free and all(d.whole and d.is_bounded for d in free) and prod(d.high - d.low + 1 for d in free) < _MANY:
            return False
        self._try_all(box, small_points(box))
        from verify.search.formulas.induction import proof

        if (method := proof(self._goal, box)) is None:
            self._attempts -= 1
            return False
        self.methods[method] = None
        return True


def _each_integer(box: Box, free: list[str]) -> Iterator[Box]:
    for values in product(*(range(int(box[name].low), int(box[name].high) + 1) for name in free)):
        yield box | {name: Domain(value, value, True) for name, value in zip(free, values, strict=True)}


def probes(box: Box) -> list[Point]:
    """The lowest corner, the middle and the highest corner, with the middle for an end that is open."""
    middle = {name: domain.middle() for name, domain in box.items()}
    low, high = (
        {name: simplest(d[side], d[side]) if d.holds(d[side]) else middle[name] for name, d in box.items()}
        for side in (0, 1)
    )
    return [*[low] * (low != middle), middle, *[high] * (high != middle)]


def small_points(box: Box) -> Iterator[Point]:
    """Points with the simplest integers, where sums are empty and other edge cases lie."""
    integers = sum(domain.whole and not domain.is_point for domain in box.values())
    count = max(2, min(12, int(_SMALL ** (1 / max(integers, 1)))))

    def values(domain: Domain) -> list[Fraction | int]:
        if not domain.whole:
            return [domain.middle()]
        centre = int(simplest(domain.low, domain.high))
        near = sorted(range(centre - count, centre + count), key=lambda x: abs(x - centre))
        return [*islice(filter(domain.holds, near), count)]

    return (dict(zip(box, point, strict=True)) for point in islice(product(*map(values, box.values())), _SMALL))


def _has_endless_power(goal: Node, box: Box) -> bool:
    exponents = (part.parts[1] for part in inside(goal) if part.op == "power")
    return any(box[name].whole and not box[name].is_bounded for name in names_in(*exponents))


def _is_unwieldy(domain: Domain) -> bool:
    ends = [end for end in domain[:2] if not isinstance(end, float)]
    return any(max(end, -end) > _MAX_END or end.denominator > _MAX_DENOMINATOR for end in ends) and not domain.is_point


def _is_algebraic(node: Node, free: set[str]) -> bool:
    if node.op == "power":
        return not names_in(node.parts[1]) & free and _is_algebraic(node.parts[0], free)
    return (is_statement(node) or node.op in _ALGEBRAIC) and all(_is_algebraic(part, free) for part in node.parts)
