"""The question as a formula in conjunctive normal form.

Every candidate within the cap satisfies it, which is all that a refutation needs. With `shift` 0 the
converse holds too. Variable e + 1 is true if entry e is changed. Clausal proofs name the other
variables by number, so the order in which they are made is part of the certificate format.
"""

from collections.abc import Hashable, Sequence
from itertools import combinations, product
from typing import Any

from ..reading import field, integers, require
from .cuts import Question, derive, reads_as

MAX_SIZE = 1 << 22  # of states squared times half the setters; the clauses are a small multiple of that


def holds(condition: int) -> int:
    """The literal that is true where the condition is met."""
    return -(condition + 1) if condition >= 0 else ~condition + 1


class Formula:
    def __init__(self, question: Question, shift: int = 0) -> None:
        """`shift` drops that many low bits of each weight and of the cap, which only admits more candidates."""
        self.question, self.table = question, question.table
        require(self.table.n**2 * len(self.table.setters) <= 2 * MAX_SIZE, "the table is too large for a clausal proof")
        self.clauses: list[list[int]] = []
        self.variables = question.entries
        self._named: dict[Hashable, int] = {}
        if not self.table.is_binary:
            self._encode_values()
        self._encode_writes()
        if question.added_states:
            self._encode_pieces()
        else:
            self._encode_cubes()
        terms: list[list[tuple[int, int]]] = [[] for _ in range(question.budgets)]
        for entry, (budget, weight) in enumerate(map(question.charge, range(question.entries))):
            terms[budget].append((weight >> shift, entry + 1))
        for paid in terms:
            self._at_most(paid, question.cap >> shift)

    def _fresh(self, count: int) -> list[int]:
        self.variables += count
        return list(range(self.variables - count + 1, self.variables + 1))

    def named(self, *key: Hashable) -> int:
        if key not in self._named:
            (self._named[key],) = self._fresh(1)
        return self._named[key]

    def has(self, x: int, i: int, a: int) -> int:
        """The literal for: x's label has the value a for variable i."""
        if self.table.is_binary or self.table.readings[x][i] == a:
            return holds(reads_as(self.table, x, i, a))
        return self.named("has", x, i, a)

    def _together(self, x: int, y: int) -> int:
        return self.named("together", min(x, y), max(x, y))

    def _equal_unless(self, changed: int, p: int, q: int) -> None:
        self.clauses += [[changed, -p, q], [changed, p, -q]]

    def _encode_values(self) -> None:
        """Each state has one value for each variable, and no unlisted reading is kept."""
        table = self.table
        for x, i in product(range(table.n), range(table.m)):
            self._exactly_one([self.has(x, i, a) for a in range(table.sizes[i])])
            if table.readings[x][i] < 0:
                self.clauses.append([x * table.width + i + 1])

    def _encode_writes(self) -> None:
        """A kept write sets its value and, if it moves, leaves the cube and the other values as they were."""
        table, m = self.table, self.table.m
        for x, (column, setter) in product(range(table.n), enumerate(table.setters)):
            changed, y, (i, a) = x * table.width + m + column + 1, setter[x], table.writes[column]
            if not self.question.charge(changed - 1)[1]:
                continue
            self.clauses.append([changed, self.has(y, i, a)])
            if x == y:
                continue
            self.clauses.append([changed, -self.has(x, i, a)])
            for j, b in table.writes:
                if j != i and (b or not table.is_binary):
                    self._equal_unless(changed, self.has(x, j, b), self.has(y, j, b))
            if self.question.added_states:
                self.clauses.append([changed, self._together(x, y)])
                for z in range(table.n):
                    if z not in (x, y):
                        self._equal_unless(changed, self._together(x, z), self._together(y, z))
            else:
                for cube in range(table.n // table.cube_size):
                    self._equal_unless(changed, self.named("in", x, cube), self.named("in", y, cube))

    def _encode_pieces(self) -> None:
        """Two states of one cube differ in some variable."""
        for x, y in combinations(range(self.table.n), 2):
            differs = self._fresh(self.table.m)
            self.clauses.append([-self._together(x, y), *differs])
            for i, differ in enumerate(differs):
                for a in reversed(range(self.table.sizes[i])):
                    self.clauses.append([-differ, -self.has(x, i, a), -self.has(y, i, a)])

    def _encode_cubes(self) -> None:
        """Each state is in one cube, and each position holds one state. The first variable changes fastest."""
        n, cubes = self.table.n, range(self.table.n // self.table.cube_size)
        for x in range(n):
            self._exactly_one([self.named("in", x, cube) for cube in cubes])
        for cube, backwards in product(cubes, product(*map(range, self.table.sizes[::-1]))):
            occupants = self._fresh(n)
            self._exactly_one(occupants)
            for x, here in enumerate(occupants):
                parts = [self.named("in", x, cube), *(self.has(x, i, a) for i, a in enumerate(backwards[::-1]))]
                self.clauses += [[-here, part] for part in parts] + [[here, *(-part for part in parts)]]

    def anchor(self, states: Sequence[int], label: Sequence[int]) -> None:
        """Number the cubes: of these states, those that have the label lie in different cubes, so in their own."""
        fit = len(set(states)) == len(states) <= self.table.n // self.table.cube_size
        require(not states or (fit and not self.question.added_states), "the anchors are not one state for each cube")
        for cube, x in enumerate(states):
            elsewhere = [-self.has(x, i, a) for i, a in enumerate(label)]
            self.clauses.append([*elsewhere, self.named("in", x, cube)])

    def _exactly_one(self, literals: list[int]) -> None:
        self.clauses.append(literals)
        seen = self._fresh(len(literals))  # seen[k]: one of the first k + 1 literals is true
        for k, literal in enumerate(literals):
            self.clauses.append([-literal, seen[k]])
            if k:
                self.clauses += [[-seen[k - 1], seen[k]], [-seen[k - 1], -literal]]

    def _at_most(self, terms: list[tuple[int, int]], cap: int) -> None:
        """The weights of the true literals sum to `cap` at most.

        They are added digit by digit in base 2, each digit's count in unary. A constant makes
        the least forbidden sum a multiple of the top digit's value, so that count alone decides.
        """
        self.clauses += [[-literal] for weight, literal in terms if weight > cap]
        terms = [(weight, literal) for weight, literal in terms if 0 < weight <= cap]
        if sum(weight for weight, _ in terms) <= cap:
            return
        top = max(weight for weight, _ in terms).bit_length() - 1
        tare, true = -(cap + 1) % (1 << top), self.named("true")
        forbidden = (cap + 1 + tare) >> top
        count: list[int] = []
        for digit in range(top + 1):
            ones = [literal for weight, literal in [*terms, (tare, true)] if weight >> digit & 1]
            limit = forbidden << top - digit
            count = self._merge(self._count(ones, limit), count[1::2], limit)
        self.clauses += [[true], [-count[forbidden - 1]]]

    def _count(self, literals: list[int], limit: int) -> list[int]:
        """A unary count: literal k of it is true if more than k of these are. It stops at `limit`."""
        if len(literals) < 2:
            return literals
        half = len(literals) // 2
        return self._merge(self._count(literals[:half], limit), self._count(literals[half:], limit), limit)

    def _merge(self, left: list[int], right: list[int], limit: int) -> list[int]:
        if not left or not right:
            return left or right
        total = self._fresh(min(len(left) + len(right), limit))
        for p, q in product(range(len(left) + 1), range(len(right) + 1)):
            if 0 < p + q <= len(total):
                self.clauses.append([-literal for literal in left[:p][-1:] + right[:q][-1:]] + [total[p + q - 1]])
        return total


def formula_of_proof(question: Question, proof: dict[str, Any]) -> list[list[int]]:
    """The clauses that a clausal proof refutes: the encoding, its anchors, and a clause for each cut."""
    (shift,) = integers([proof.get("shift")], 0, question.barrier.bit_length() + 1, "'shift'")
    formula = Formula(question, shift)
    anchors = integers(proof.get("anchors"), 0, question.table.n, "'anchors'")
    table, label = question.table, proof.get("anchor_label")
    if type(label) is str:
        label = [{"0": 0, "1": 1}.get(bit) for bit in label]
    label = integers(label, 0, None, "the anchors' label")
    require(len(label) == table.m and all(map(int.__lt__, label, table.sizes)), "the anchors' label is no label")
    formula.anchor(anchors, label)
    for cut in field(proof, "facts", list):
        conditions, failing = derive(question, cut)
        require(failing > 0, "a cut rules nothing out")
        formula.clauses.append([-holds(condition) for condition in conditions])
    return formula.clauses
