"""Laws that are given as statements, evaluated one instance at a time.

s, t and u are states, i, j and k are different variables, and a, b and c are values, each of the variable that it is
used with. Writing an unlisted reading has no known outcome, so a comparison that needs it is unknown. Truth is a number
here: `and` is the least of its parts, and `or` the greatest.
"""

import ast
import warnings
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import pairwise, permutations, product
from math import perm, prod
from typing import Any

from ..reading import Rejected, field, fraction, require, typed
from .table import Table

FALSE, UNKNOWN, TRUE = 0, 1, 2
MAX_STEPS = 500_000_000  # for one law; some minutes
_KINDS = dict.fromkeys("stu", "state") | dict.fromkeys("ijk", "variable") | dict.fromkeys("abc", "value")
Letters = dict[str, int]
Term = Callable[[Letters], Any]  # gives a number, or None if that is unknown
Truth = Callable[[Letters], int]


def _least(truths: Iterable[int]) -> int:
    least = TRUE
    for truth in truths:
        if (least := min(least, truth)) == FALSE:
            break
    return least


def _greatest(truths: Iterable[int]) -> int:
    return TRUE - _least(TRUE - truth for truth in truths)


class Statement:
    """A law, read for one table. `truth` takes a number for each of its `free` letters."""

    def __init__(self, text: str, table: Table) -> None:
        require(len(text) <= 2000 and "#" not in text, "a law is too long, or holds a comment")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError, MemoryError):
            raise Rejected("a law cannot be read") from None
        self.table, self.free, self._bound, self._size = table, set[str](), set[str](), 0
        self._alike = {letter: {letter} for letter in "ijkabc"}  # the values that go together, and their variable
        self.truth = self._statement(tree, frozenset())
        require(not self.free & self._bound, "a letter of a law is both free and bound")
        self._owners = {}
        for letter in (self.free | self._bound) & set("ijkabc"):
            require(len(owners := self._alike[letter] & set("ijk")) == 1, "a value is not of exactly one variable")
            self._owners[letter] = min(owners)

    def span(self, letter: str, letters: Letters) -> range:
        """Of a state, or of a value once the variables are chosen."""
        return range(self.table.n if letter in "stu" else self.table.sizes[letters[self._owners[letter]]])

    def steps(self, states: int, free: bool) -> int:
        """A bound on the work for so many states s, with the other free letters fixed or not."""
        letters = self._bound | (self.free - {"s"} if free else set())
        sizes = (self.table.n if letter in "tu" else max(self.table.sizes) for letter in letters - set("ijk"))
        return states * self._size * perm(self.table.m, len(letters & set("ijk"))) * prod(sizes)

    def truth_at(self, x: int) -> int:
        variables, others = sorted(self.free & set("ijk")), sorted(self.free & set("tuabc"))
        return _least(
            self.truth(letters)
            for chosen in permutations(range(self.table.m), len(variables))
            for letters in self._extended({"s": x} | dict(zip(variables, chosen, strict=True)), others)
        )

    def _extended(self, letters: Letters, more: list[str]) -> Iterator[Letters]:
        for numbers in product(*(self.span(letter, letters) for letter in more)):
            yield letters | dict(zip(more, numbers, strict=True))

    def _statement(self, tree: ast.expr, bound: frozenset[str]) -> Truth:
        self._size += 1
        match tree:
            case ast.UnaryOp(op=ast.Not()):
                inner = self._statement(tree.operand, bound)
                return lambda letters: TRUE - inner(letters)
            case ast.BoolOp():
                parts = [self._statement(part, bound) for part in tree.values]
                join = _least if isinstance(tree.op, ast.And) else _greatest
                return lambda letters: join(part(letters) for part in parts)
            case ast.Compare():
                pairs = zip(tree.ops, pairwise([tree.left, *tree.comparators]), strict=True)
                links = [self._comparison(op, *pair, bound) for op, pair in pairs]
                return links[0] if len(links) == 1 else lambda letters: _least(link(letters) for link in links)
            case ast.Call(func=ast.Name(id="implies"), args=[_, _], keywords=[]):
                given, then = (self._statement(part, bound) for part in tree.args)
                return lambda letters: max(TRUE - given(letters), then(letters))
            case ast.Call(func=ast.Name(id="exists" | "forall" as quantifier), args=[*names, body], keywords=[]):
                new = [name.id if isinstance(name, ast.Name) else "" for name in names]
                require(0 < len(new) == len(set(new) & set("tuabc") - bound), "a law quantifies what it may not")
                self._bound |= set(new)
                inner, join = self._statement(body, bound | set(new)), _least if quantifier == "forall" else _greatest
                return lambda letters: join(map(inner, self._extended(letters, new)))
        raise Rejected("a law holds something that is no statement")

    def _comparison(self, op: ast.cmpop, first: ast.expr, second: ast.expr, bound: frozenset[str]) -> Truth:
        (kind, one, left), (other_kind, other, right) = self._term(first, bound), self._term(second, bound)
        require(isinstance(op, ast.Eq | ast.NotEq) and kind == other_kind != "variable", "a law has a bad comparison")
        if kind == "value":
            self._link(one, other)
        same, different = (TRUE, FALSE) if isinstance(op, ast.Eq) else (FALSE, TRUE)

        def truth(letters: Letters) -> int:
            x, y = left(letters), right(letters)
            return UNKNOWN if x is None or y is None else same if x == y else different

        return truth

    def _link(self, one: str, other: str) -> None:
        joined = self._alike[one] | self._alike[other]
        self._alike |= dict.fromkeys(joined, joined)

    def _term(self, tree: ast.expr, bound: frozenset[str]) -> tuple[str, str, Term]:
        """Its kind, its letter or that of the variable that it reads, and its number."""
        table = self.table
        if isinstance(tree, ast.Name) and (letter := tree.id) in _KINDS:
            self.free |= {letter} - bound
            return _KINDS[letter], letter, lambda letters: letters[letter]
        if not isinstance(tree, ast.Call) or not isinstance(tree.func, ast.Name) or tree.keywords:
            raise Rejected("a law holds something that is no state or value")
        self._size += 1
        match tree.func.id, [self._term(part, bound) for part in tree.args]:
            case "get", [("state", _, state), ("variable", i, _)]:
                return (
                    "value",
                    i,
                    lambda letters: None if (x := state(letters)) is None else table.readings[x][letters[i]],
                )
            case "set", [("state", _, state), ("variable", i, _), ("value", of, value)]:
                self._link(i, of)

                def after(letters: Letters) -> int | None:
                    x, a = state(letters), value(letters)
                    return None if x is None or a is None or a < 0 else table.setters[table.firsts[letters[i]] + a][x]

                return "state", "", after
        raise Rejected("a law calls something other than get(state, variable) or set(state, variable, value)")


def check_verdicts(certificate: dict[str, Any], table: Table, mass: Callable[[set[int]], Fraction]) -> bool:
    """Check the key "laws". False if some law has too many instances, so that its witness alone was checked."""
    asked = typed(certificate["problem"].get("laws", {}), dict, "the laws asked for")
    verdicts = typed(certificate.get("laws", {}), dict, "'laws'")
    require(asked.keys() == verdicts.keys(), "the laws that are answered are not those asked for")
    is_complete = True
    for name, verdict in verdicts.items():
        law = f"the law {name[:60]!r}"
        require(field(verdict, "statement", str) == asked[name], f"{law} has another statement")
        statement, witness = Statement(asked[name], table), verdict.get("witness")
        require((witness is not None) == (verdict.get("holds") is False), f"{law} has a witness only if it fails")
        if witness is not None:
            require(statement.steps(1, free=False) <= MAX_STEPS, f"the witness of {law} is too long to check")
            require(statement.truth(_read_witness(witness, statement)) == FALSE, f"{law} is not false at its witness")
        claims = [verdict.get(key) for key in ("holds", "failing_states", "undecided_states")]
        rate = verdict.get("violation_rate")
        if claims == [None] * 3 and rate is None:  # time ran out
            continue
        if statement.steps(table.n, free=True) > MAX_STEPS:
            is_complete = False
            continue
        truths = [statement.truth_at(x) for x in range(table.n)]
        due = [{FALSE: False, UNKNOWN: None, TRUE: True}[min(truths)], truths.count(FALSE), truths.count(UNKNOWN)]
        require(repr(claims) == repr(due), f"{law} fails at {due[1]} states, and is undecided at {due[2]}")
        if rate is not None:
            failing = {x for x, truth in enumerate(truths) if truth == FALSE}
            require(fraction(rate, "a violation rate") == mass(failing), f"{law} has another violation rate")
    return is_complete


def _read_witness(witness: Any, statement: Statement) -> Letters:
    require(typed(witness, dict, "a witness").keys() == statement.free, "a witness is not of its law's free letters")
    letters: Letters = {}
    for letter in sorted(witness, reverse=True):  # values come last
        names = {"state": statement.table.states, "variable": statement.table.variables}.get(_KINDS[letter])
        choices: Any = names or statement.span(letter, letters)
        named = typed(witness[letter], str if names else int, "a part of a witness")
        require(named in choices, "a witness names an unknown state, variable or value")
        letters[letter] = choices.index(named)
    chosen = [letters[letter] for letter in "ijk" if letter in letters]
    require(len(set(chosen)) == len(chosen), "a witness repeats a variable")
    return letters
