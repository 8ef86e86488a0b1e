"""The question "is there a candidate within the cap?" as clauses for a SAT solver.

Variable e + 1 is true if entry e is changed. With bits, a changed reader is a flipped bit, so the readers' variables
spell each state's label. Otherwise each value that a state does not read gets a variable too. Three groups of clauses
follow:

1. A kept write puts its two states into one cube, with labels that differ in the written value alone.
2. No two states share a position. Without added states, every position also holds a state.
3. The changed weight in each column stays within the cap.

For one variable and one state x that reads 0, whose write of 1 does nothing, group 1 says: that write (variable 3) is
changed, or x's reader (variable 1) is.

>>> [3, 1] in Formula(Problem(m=1, reads=[0], setters=[[0], [0]], weights=[1], cubes=None), cap=1).clauses
True

A refutation names variables and clauses by number, and the checker builds the formula again by itself. So both must
come in the order of `checker.interfaces.encoding`, which is part of the format of certificates.
"""

from collections.abc import Hashable, Sequence
from itertools import combinations, pairwise, product

from verify.interfaces.problem import Problem

MAX_SIZE = 1 << 23  # states squared times setters


def can_encode(n: int, setters: int) -> bool:
    return n * n * setters <= MAX_SIZE


def fails(condition: int) -> int:
    """The literal that is true where a condition is not met."""
    return condition + 1 if condition >= 0 else condition


class Formula:
    """`shift` drops that many low bits of each weight and of the cap, which only admits more candidates."""

    def __init__(self, problem: Problem, cap: int, shift: int = 0) -> None:
        self._problem, self._states, self._domains = problem, range(problem.n), problem.domains
        self.clauses: list[list[int]] = []
        self.variables = problem.n * problem.width
        self._numbers: dict[Hashable, int] = {}
        if not self._domains.are_bits:
            self._add_values()
        for entry in problem.charged:
            if entry % problem.width >= problem.m:
                self._add_write(entry)
        if problem.cubes is None:
            self._add_distinct_labels()
        else:
            self._add_full_cubes(problem.cubes)
        for budget in range(problem.budgets):
            entries = range(budget, problem.n * problem.width, problem.budgets)
            self._add_limit([problem.weight(e) >> shift for e in entries], [e + 1 for e in entries], cap >> shift)

    def has_value(self, x: int, i: int, a: int) -> int:
        """The literal for: x's label has the value a for variable i."""
        changed = x * self._problem.width + i + 1
        if self._domains.place(self._problem.reads[x], i) == a:
            return -changed
        return changed if self._domains.are_bits else self._variable(("has", x, i, a))

    def in_cube(self, x: int, cube: int) -> int:
        return self._variable(("in", x, cube))

    def add_anchors(self, states: Sequence[int], label: int) -> None:
        """Break the symmetry of the cubes: if the kth of these states has the label, it lies in cube k."""
        for cube, x in enumerate(states):
            self.clauses.append([-literal for literal in self._has_label(x, label)] + [self.in_cube(x, cube)])

    def _has_label(self, x: int, label: int) -> list[int]:
        return [self.has_value(x, i, a) for i, a in enumerate(self._domains.places(label))]

    def _share_cube(self, x: int, y: int) -> int:
        return self._variable((x, y) if x < y else (y, x))

    def _variable(self, key: Hashable) -> int:
        number = self._numbers.setdefault(key, self.variables + 1)
        self.variables = max(self.variables, number)
        return number

    def _new_variables(self, count: int) -> range:
        first, self.variables = self.variables + 1, self.variables + count
        return range(first, first + count)

    def _add_equal(self, unless: int, pairs: Sequence[tuple[int, int]]) -> None:
        for p, q in pairs:
            self.clauses.extend(([unless, -p, q], [unless, p, -q]))

    def _add_values(self) -> None:
        for x in self._states:
            for i, size in enumerate(self._domains.sizes):
                self._add_exactly_one([self.has_value(x, i, a) for a in range(size)])
                if self._domains.place(self._problem.reads[x], i) == size:
                    self.clauses.append([x * self._problem.width + i + 1])

    def _add_write(self, entry: int) -> None:
        (x, y, i, a), changed = self._problem.effect(entry), entry + 1
        self.clauses.append([changed, self.has_value(y, i, a)])
        if x == y:
            return
        self.clauses.append([changed, -self.has_value(x, i, a)])
        values = [(j, b) for j, b in self._domains.writes if j != i and (b or not self._domains.are_bits)]
        self._add_equal(changed, [(self.has_value(x, j, b), self.has_value(y, j, b)) for j, b in values])
        if (cubes := self._problem.cubes) is not None:
            self._add_equal(changed, [(self.in_cube(x, cube), self.in_cube(y, cube)) for cube in range(cubes)])
            return
        self.clauses.append([changed, self._share_cube(x, y)])
        others = (z for z in self._states if x != z != y)
        self._add_equal(changed, [(self._share_cube(x, z), self._share_cube(y, z)) for z in others])

    def _add_distinct_labels(self) -> None:
        for x, y in combinations(self._states, 2):
            differing = self._new_variables(self._problem.m)
            self.clauses.append([-self._share_cube(x, y), *differing])
            for i, size in enumerate(self._domains.sizes):
                for a in range(size - 1, -1, -1):
                    self.clauses.append([-differing[i], -self.has_value(x, i, a), -self.has_value(y, i, a)])

    def _add_full_cubes(self, cubes: int) -> None:
        for x in self._states:
            self._add_exactly_one([self.in_cube(x, cube) for cube in range(cubes)])
        for cube, label in product(range(cubes), self._domains.labels()):
            self._add_exactly_one(held_by := list(self._new_variables(self._problem.n)))
            for x in self._states:
                terms = [self.in_cube(x, cube), *self._has_label(x, label)]
                self.clauses.extend([-held_by[x], term] for term in terms)
                self.clauses.append([held_by[x]] + [-term for term in terms])

    def _add_exactly_one(self, literals: list[int]) -> None:
        """Sinz's sequential counter: a further variable for each literal says that it or an earlier one is true."""
        so_far = self._new_variables(len(literals))
        self.clauses.extend((literals, [-literals[0], so_far[0]]))
        for literal, (before, now) in zip(literals[1:], pairwise(so_far), strict=True):
            self.clauses.extend(([-literal, now], [-before, now], [-before, -literal]))

    def _add_limit(self, weights: Sequence[int], literals: Sequence[int], cap: int) -> None:
        """The polynomial watchdog: add the weights in base 2, with a unary counter for each digit.

        A constant is added that makes cap + 1 a multiple of the top digit's value, so the last counter alone decides.
        """
        terms = list(zip(weights, literals, strict=True))
        self.clauses.extend([-literal] for weight, literal in terms if weight > cap)
        terms = [term for term in terms if 0 < term[0] <= cap]
        if sum(term[0] for term in terms) > cap:
            digits = max(terms)[0].bit_length()
            too_many = (cap >> digits - 1) + 1
            terms.append(((too_many << digits - 1) - cap - 1, true := self._variable("true")))
            counter: Sequence[int] = []
            for digit in range(digits):
                most = too_many << digits - 1 - digit
                ones = self._totalizer([literal for weight, literal in terms if weight >> digit & 1], most)
                counter = self._unary_sum(ones, counter[1::2], most)
            self.clauses.extend(([true], [-counter[too_many - 1]]))

    def _totalizer(self, literals: Sequence[int], most: int) -> Sequence[int]:
        """Literals of which the kth, from 1, is true if k of the given ones are. There are `most` at most."""
        if not (half := len(literals) // 2):
            return literals
        return self._unary_sum(self._totalizer(literals[:half], most), self._totalizer(literals[half:], most), most)

    def _unary_sum(self, one: Sequence[int], other: Sequence[int], most: int) -> Sequence[int]:
        if not (one and other):
            return one or other
        total = self._new_variables(min(most, len(one) + len(other)))
        below_one, below_other = ([[], *([-literal] for literal in counter)] for counter in (one, other))
        for p, first in enumerate(below_one):
            for q in range(0 if p else 1, min(len(other), len(total) - p) + 1):
                self.clauses.append(first + below_other[q] + [total[p + q - 1]])
        return total
