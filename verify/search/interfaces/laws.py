"""Named laws in a search: for many tables at once, and as constraints on a table that Z3 is to find.

A law has letters for states, variables and values, but no constants. So renaming a table's states, variables or values
never changes whether it holds, and one table of each class is still enough.

With one variable and two states, the first table is a record, and in the second writing 1 does nothing:

>>> from verify.interfaces.equations import NAMED
>>> holding(NAMED["put_get"], 1, 2, [0, 1, 1, 1, 0, 0, 1, 1] + [0, 1, 1, 1, 0, 0, 0, 1]).tolist()
[True, False]
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from math import perm, prod
from typing import Any

from verify.errors import InputError, quoted
from verify.interfaces.domains import bits
from verify.interfaces.equations import Law
from verify.interfaces.law_checks import Columns
from verify.interfaces.law_evaluation import TRUE, Assignment
from verify.interfaces.law_syntax import STATES, VARIABLES, Formula, Node

_CHUNK = 1 << 21  # instances that are in memory together
_MAX_WIDTH = 1 << 26  # the same, if they are all of one table


def choices(letter: str, n: int) -> range:
    """What a state or a value ranges over."""
    return range(n if letter in STATES else 2)


def _variables(formula: Formula, m: int) -> Iterator[dict[str, int]]:
    letters = [letter for letter in formula.free if letter in VARIABLES]
    return (dict(zip(letters, chosen, strict=True)) for chosen in permutations(range(m), len(letters)))


def instances(formula: Formula, m: int, n: int) -> Iterator[dict[str, int]]:
    """Each way to give the free letters values."""
    letters = [letter for letter in formula.free if letter not in VARIABLES]
    for chosen, values in product(_variables(formula, m), product(*(choices(letter, n) for letter in letters))):
        yield chosen | dict(zip(letters, values, strict=True))


def instance_count(formula: Formula, m: int, n: int) -> int:
    """With those of the letters under exists and forall."""
    others = [letter for letter in formula.free + formula.bound if letter not in VARIABLES]
    return perm(m, len(set(formula.free) & set(VARIABLES))) * prod(len(choices(letter, n)) for letter in others)


def holding(law: Law, m: int, n: int, rows: Any) -> Any:
    """For each table, whether the law holds. The tables are laid side by side as one, and get the last axis."""
    import numpy as np

    formula, tables = law.formula, np.asarray(rows).reshape(-1, 2 + 2 * m, n)
    axes = [letter for letter in formula.free + formula.bound if letter not in VARIABLES]
    if (width := prod(len(choices(letter, n)) for letter in axes)) > _MAX_WIDTH:
        raise InputError(f"law {quoted(law.name)}: on {n:,} states it has more than {_MAX_WIDTH:,} instances")
    firsts, labels = n * np.arange(len(tables)), tables[:, 0].astype(np.int64).ravel()
    setters: Any = (tables[:, 2:].astype(np.int64) + firsts[:, None, None]).transpose(1, 0, 2).reshape(2 * m, -1)
    columns = Columns.of(bits(m), setters, [labels >> i & 1 for i in range(m)], ())
    holds, step = np.ones(len(tables), bool), max(1, _CHUNK // width)
    for chosen in _variables(formula, m):
        left = np.flatnonzero(holds)
        for part in (left[k : k + step] for k in range(0, len(left), step)):
            *grids, first = np.ix_(*(np.array(choices(letter, n)) for letter in axes), firsts[part])
            letters = {a: grid + first if a in STATES else grid for a, grid in zip(axes, grids, strict=True)}
            truth = Assignment(columns, chosen | letters, axes).truth(formula.root)
            holds[part] = truth.min(axis=tuple(range(len(axes)))) == TRUE
    return holds


def constraint(law: Law, reads: Sequence[int], goes: list[list[list[Any]]]) -> Any:
    """That the law holds, for Z3. `goes[w][x][y]` says that write w leads from x to y."""
    import z3

    m, n, certain = len(goes) // 2, len(reads), z3.BoolVal(True)

    def cases(node: Node, at: dict[str, int]) -> dict[int, Any]:
        """Each state or value that a term may have, with the condition for that."""
        if not node.parts:
            return {at[node.op]: certain}
        states, i, ways = cases(node.parts[0], at), at[node.parts[1].op], defaultdict(list)
        if node.op == "get":
            for x, here in states.items():
                ways[reads[x] >> i & 1].append(here)
        else:
            for (x, here), (a, given) in product(states.items(), cases(node.parts[2], at).items()):
                for y, step in enumerate(goes[2 * i + a][x]):
                    ways[y].append(step if here is given is certain else z3.And(here, given, step))
        return {result: some[0] if len(some) == 1 else z3.Or(some) for result, some in ways.items()}

    def truth(node: Node, at: dict[str, int]) -> Any:
        if node.op == "==":
            left, right = (cases(part, at) for part in node.parts)
            return z3.Or([z3.And(left[result], right[result]) for result in left if result in right])
        if node.op == "not":
            return z3.Not(truth(node.parts[0], at))
        return (z3.And if node.op in ("and", "forall") else z3.Or)([truth(*part) for part in joined(node, at, n)])

    return z3.And([truth(law.formula.root, at) for at in instances(law.formula, m, n)])


def joined(node: Node, at: dict[str, int], n: int) -> list[tuple[Node, dict[str, int]]]:
    """The statements that `and`, `or`, `forall` or `exists` joins, each with the values of its letters."""
    if node.op in ("and", "or"):
        return [(part, at) for part in node.parts]
    letter, body = node.parts
    return [(body, at | {letter.op: value}) for value in choices(letter.op, n)]
