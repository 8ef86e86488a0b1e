"""Matrix products: nodes (i, j, k) that read operands (i, k) and (k, j), and are summed over k.

An *operand* is a value that several nodes read, perhaps through copies, which are nodes with one parent. A *product*
reads two operands. From there, values that have one reader lead to its *sum*, which may be a chain or a tree.

The coordinates follow from what products share. Those that operands connect have the same k. An operand feeds a row
or a column of sums, and the two operands of a product are one of each.

>>> from verify.pebbling.rules import Rules
>>> (outer,) = matrix_products(Game([[], [], [], [], [0, 2], [0, 3], [1, 2], [1, 3]], Rules(context=3)))
>>> sorted((term.node, term.i, term.j, term.k) for term in outer.terms)
[(4, 0, 0, 0), (5, 0, 1, 0), (6, 1, 0, 0), (7, 1, 1, 0)]
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from verify.pebbling.engines.structure.components import components
from verify.pebbling.game import Game


class Term(NamedTuple):
    """A product, the two parents through which it reads its operands, and its coordinates."""

    node: int
    left: int
    right: int
    i: int
    j: int
    k: int


class MatrixProduct(NamedTuple):
    """Operands and sums are trees, each listed from its root. Coordinates count from 0, and k in a sum's own order."""

    terms: list[Term]
    left: list[list[int]]
    right: list[list[int]]
    sums: list[list[int]]


def matrix_products(game: Game) -> list[MatrixProduct]:
    """Products of matrices that share no node."""
    n, operand, reads = len(game.parents), dict[int, int](), dict[int, list[int]]()
    for v in game.order:
        shared = [u for u in game.parents[v] if u in operand]
        if len(game.children[v]) > 1:
            operand[v] = v
        elif len(shared) == len(game.parents[v]) == 1:
            operand[v] = operand[shared[0]]
        elif len(shared) == 2:
            reads[v] = shared
    layer = components(n, ((operand[u], operand[w]) for u, w in reads.values()))
    root = _sum_roots(game, {v: layer[operand[u]] for v, (u, _) in reads.items()}, operand)
    reads = {v: pair for v, pair in reads.items() if v in root}
    side = _sides(n, [(root[v], operand[u], operand[w]) for v, (u, w) in reads.items()])
    reads = {v: sorted(pair, key=lambda u: side[operand[u]]) for v, pair in reads.items()}
    reads = {v: [u, w] for v, (u, w) in reads.items() if side[operand[u]] != side[operand[w]]}
    row, column = (components(n, ((root[v], operand[pair[k]]) for v, pair in reads.items())) for k in (0, 1))
    whole = components(n, ((root[v], operand[u]) for v, pair in reads.items() for u in pair))
    groups: dict[int, dict[tuple[int, int, int], Term]] = defaultdict(dict)
    for v, (u, w) in reads.items():
        place = row[root[v]], column[root[v]], layer[operand[u]]
        groups[whole[root[v]]].setdefault(place, Term(v, u, w, *place))
    return [_assembled(game, list(group.values()), operand, root) for group in groups.values() if len(group) > 1]


def _sum_roots(game: Game, layer: dict[int, int], operand: dict[int, int]) -> dict[int, int]:
    """The root of each node's sum. A sum ends before an operand, and before it would take two terms of one k."""
    layers: dict[int, set[int]] = {}
    members = []
    for v in game.order if layer else ():
        parts = [layers.pop(u) for u in game.parents[v] if u in layers] + [{layer[v]} for _ in range(v in layer)]
        if parts and v not in operand:
            count, united = sum(map(len, parts)), max(parts, key=len)
            united.update(*parts)
            if len(united) == count:
                layers[v] = united
                members.append(v)
    root: dict[int, int] = {}
    for v in reversed(members):
        root[v] = root.get(game.children[v][0], v) if game.children[v] else v
    return root


def _sides(n: int, products: list[tuple[int, int, int]]) -> dict[int, bool]:
    """Two-colour the operands of (sum, operand, operand) triples. Those that feed the same sums are coloured alike."""
    feeds = defaultdict(set)
    for total, u, w in products:
        feeds[u].add(total)
        feeds[w].add(total)
    first: dict[frozenset[int], int] = {}
    like = {u: first.setdefault(frozenset(totals), u) for u, totals in feeds.items()}
    pairs = {(like[u], like[w]) for _, u, w in products}
    part = components(2 * n, ((2 * u + k, 2 * w + 1 - k) for u, w in pairs for k in (0, 1)))  # operand and colour
    return {u: part[2 * like[u]] > part[2 * like[u] + 1] for u in like}


def _assembled(game: Game, terms: list[Term], operand: dict[int, int], root: dict[int, int]) -> MatrixProduct:
    sums = [_sum_tree(game, top, root) for top in dict.fromkeys(root[term.node] for term in terms)]
    layer = {term.node: term.k for term in terms}
    i, j = _ranks(sorted(term.i for term in terms)), _ranks(sorted(term.j for term in terms))
    k = _ranks(layer[v] for tree in sorted(sums, key=len, reverse=True) for v in reversed(tree) if v in layer)
    left, right = (_operand_trees(game, (term[side] for term in terms), operand) for side in (1, 2))
    return MatrixProduct([Term(v, u, w, i[a], j[b], k[c]) for v, u, w, a, b, c in terms], left, right, sums)


def _ranks(values: Iterable[int]) -> dict[int, int]:
    return {value: rank for rank, value in enumerate(dict.fromkeys(values))}


def _sum_tree(game: Game, top: int, root: dict[int, int]) -> list[int]:
    """Depth first, the largest branch last, so that backwards it is the order that keeps the fewest partial sums."""
    reached, branches, size = [top], {}, dict[int, int]()
    for v in reached:
        branches[v] = [u for u in game.parents[v] if root.get(u) == top]
        reached += branches[v]
    for v in reversed(reached):
        size[v] = 1 + sum(size[u] for u in branches[v])
    tree, stack = [], [top]
    while stack:
        tree.append(v := stack.pop())
        stack += sorted(branches[v], key=size.__getitem__, reverse=True)
    return tree


def _operand_trees(game: Game, read: Iterable[int], operand: dict[int, int]) -> list[list[int]]:
    """Each operand with the copies that lead to these nodes. One that is itself a copy of a source starts there."""
    trees: dict[int, list[int]] = {}
    for v in dict.fromkeys(read):
        if (top := operand[v]) not in trees:
            above = [top]
            while len(parents := game.parents[above[-1]]) == 1 and parents[0] not in operand:
                above += parents
            trees[top] = [top] if parents else above[::-1]
        copies = []
        while v != top:
            copies.append(v)
            (v,) = game.parents[v]
        trees[top] += copies[::-1]
    return list(trees.values())
