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
from .table import read_label

MAX_SIZE = 1 << 22  # of states squared times variables; the clauses are a small multiple of that


def holds(condition: int) -> int:
    """The literal that is true where the condition is met."""
    return -(condition + 1) if condition >= 0 else ~condition + 1


class Formula:
    def __init__(self, question: Question, shift: int = 0) -> None:
        """`shift` drops that many low bits of each weight and of the cap, which only admits more candidates."""
        self.question, self.table = question, question.table
        require(self.table.n**2 * self.table.m <= MAX_SIZE, "the table is too large for a clausal proof")
        self.clauses: list[list[int]] = []
        self.variables = question.entries
        self._named: dict[Hashable, int] = {}
        self._encode_writes()
        if question.added_states:
            self._encode_pieces()
        else:
            self._encode_cubes()
        for column in range(question.width):
            terms = [(weight >> shift, x * question.width + column + 1) for x, weight in enumerate(question.weights)]
            self._at_most(terms, question.cap >> shift)

    def _fresh(self, count: int) -> list[int]:
        self.variables += count
        return list(range(self.variables - count + 1, self.variables + 1))

    def named(self, *key: Hashable) -> int:
        if key not in self._named:
            (self._named[key],) = self._fresh(1)
        return self._named[key]

    def bit(self, x: int, i: int, value: int = 1) -> int:
        """The literal for: bit i of x's label is `value`."""
        return holds(reads_as(self.table, x, i, value))

    def _together(self, x: int, y: int) -> int:
        return self.named("together", min(x, y), max(x, y))

    def _equal_unless(self, changed: int, p: int, q: int) -> None:
        self.clauses += [[changed, -p, q], [changed, p, -q]]

    def _encode_writes(self) -> None:
        """A kept write sets its bit and, if it moves, leaves the cube and the other bits as they were."""
        table, m = self.table, self.table.m
        for x, (column, setter) in product(range(table.n), enumerate(table.setters)):
            changed, y, (i, a) = x * 3 * m + m + column + 1, setter[x], divmod(column, 2)
            if not self.question.weights[x]:
                continue
            self.clauses.append([changed, self.bit(y, i, a)])
            if x == y:
                continue
            self.clauses.append([changed, self.bit(x, i, 1 - a)])
            for j in range(m):
                if j != i:
                    self._equal_unless(changed, self.bit(x, j), self.bit(y, j))
            if self.question.added_states:
                self.clauses.append([changed, self._together(x, y)])
                for z in range(table.n):
                    if z not in (x, y):
                        self._equal_unless(changed, self._together(x, z), self._together(y, z))
            else:
                for cube in range(table.n >> m):
                    self._equal_unless(changed, self.named("in", x, cube), self.named("in", y, cube))

    def _encode_pieces(self) -> None:
        """Two states of one cube differ in some bit."""
        for x, y in combinations(range(self.table.n), 2):
            differs = self._fresh(self.table.m)
            self.clauses.append([-self._together(x, y), *differs])
            for i, differ in enumerate(differs):
                self._equal_unless(-differ, self.bit(x, i), -self.bit(y, i))

    def _encode_cubes(self) -> None:
        """Each state is in one cube, and each position holds one state."""
        n, m = self.table.n, self.table.m
        for x in range(n):
            self._exactly_one([self.named("in", x, cube) for cube in range(n >> m)])
        for cube, label in product(range(n >> m), range(1 << m)):
            occupants = self._fresh(n)
            self._exactly_one(occupants)
            for x, here in enumerate(occupants):
                parts = [self.named("in", x, cube), *(self.bit(x, i, label >> i & 1) for i in range(m))]
                self.clauses += [[-here, part] for part in parts] + [[here, *(-part for part in parts)]]

    def anchor(self, states: Sequence[int], label: int) -> None:
        """Number the cubes: of these states, those that have the label lie in different cubes, so in their own."""
        allowed = not self.question.added_states and len(set(states)) == len(states) <= self.table.n >> self.table.m
        require(allowed or not states, "the anchors are not one state for each cube")
        for cube, x in enumerate(states):
            elsewhere = [-self.bit(x, i, label >> i & 1) for i in range(self.table.m)]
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
    (shift,) = integers([proof.get("shift")], 0, sum(question.weights).bit_length() + 1, "'shift'")
    formula = Formula(question, shift)
    anchors = integers(proof.get("anchors"), 0, question.table.n, "'anchors'")
    formula.anchor(anchors, read_label(proof.get("anchor_label"), question.table.m))
    for cut in field(proof, "facts", list):
        conditions, failing = derive(question, cut)
        require(failing > 0, "a cut rules nothing out")
        formula.clauses.append([-holds(condition) for condition in conditions])
    return formula.clauses
