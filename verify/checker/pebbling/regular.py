"""Lower bounds from a regular part of the DAG: a lattice, a network of butterflies, or a matrix product.

Each argument counts the transfers that come on top of the compulsory ones. A *start* is a node at which values enter
that part. The first time that a start comes into the context is not counted: it is a compulsory load, an input or a
compute. If the starts cannot be computed, or nothing is computed twice, any other entry is one more load. So each
argument gives two numbers: one for games that compute nothing twice, and one for all games.

With weights, each value of the part is counted as if it were as small as the smallest. A slide is read as a compute
and an eviction, in a context with room for one more value. A limit on memory is not used.
"""

from collections.abc import Iterable
from itertools import chain, pairwise
from math import gcd, isqrt
from typing import Any

from ..reading import Rejected, field, integers, require
from .game import Cost, Game

_SCALE = 256  # logarithms are in 256ths of a bit


def regular_bound(game: Game, subgraphs: list[Any]) -> list[Cost]:
    """A game that computes something twice pays some cost again."""
    once = always = 0
    for subgraph in subgraphs:
        if (kind := field(subgraph, "kind", str)) not in _ARGUMENTS:
            raise Rejected("a regular subgraph is of no known kind")
        starts, extra, loads = _ARGUMENTS[kind](game, subgraph)
        once, always = max(once, extra), max(always, loads if starts.issubset(game.given) else 0)
    (calls, transfers), given = game.compulsory, set(game.given)
    again = min((cost for v, cost in enumerate(game.costs) if v not in given), default=1)
    return [(calls, transfers + once)] + [(calls + again, transfers + always)] * game.recompute


def _lattice(game: Game, subgraph: Any) -> tuple[set[int], int, int]:
    """`rows` are disjoint paths, and so are `columns`. Each column meets rows in the order of their list.

    A *crossing* is a node on a row and a column that starts neither. Let the context have room for R values.

    Loads. Just before each compute of a node on a path, count the crossings that have never been computed, and whose
    row and column each have a value in the context. Each crossing is counted some time. A computed value lies on the
    paths of its operands, so only a value that enters can add to the count. With each of at most R - 2 other values it
    adds one crossing at most: of two values, the one on the later row has on its column, behind it, the crossing with
    the earlier row. So there are crossings / (R - 2) entries or more.

    Stores, if nothing is computed twice. Mark the last computed node of each path. Call a crossing *open* from its
    compute until one of its two marks leaves the context or reaches the end of its path. The marks on one value share
    at most one open crossing with those on each of the R values in context, since the column of the value on the
    earlier row has yet to reach the later row. An open crossing's marks have stayed in the context since their nodes
    were computed. So a value closes R crossings at most by leaving, which takes a store and later a load, and as many
    by being the end of a path.
    """
    rows, columns = (_disjoint(game, field(subgraph, key, list)) for key in ("rows", "columns"))
    paths = rows + columns
    require(all(u in game.parents[v] for path in paths for u, v in pairwise(path)), "a path leaves the DAG")
    row_of = {v: i for i, row in enumerate(rows) for v in row}
    starts, ends, crossings = {path[0] for path in paths}, {path[-1] for path in paths}, 0
    for column in columns:
        met = [v for v in column if v in row_of]
        require(all(row_of[u] < row_of[v] for u, v in pairwise(met)), "a column meets the rows out of order")
        crossings += sum(v not in starts for v in met)
    size = _least_size(game, paths)
    room = max(3, game.context // size + game.sliding)  # with less, no crossing can be computed
    loads, stores = -(-crossings // (room - 2)) - len(starts), max(0, -(-crossings // room) - len(ends))
    return starts, size * (max(loads, stores) + stores), size * loads


def _butterflies(game: Game, subgraph: Any) -> tuple[set[int], int, int]:
    """Each of the `butterflies` lists r inputs and then r outputs, and each output reads all those inputs.

    A node is an input once at most, and an output once at most and before that. The inputs of a butterfly descend
    from disjoint sets of starts. To see that, each start gets a class, the outputs get the union of their inputs'
    classes, and no class may be part of two different unions.

    From each output that is no input, send one unit of mass backwards through the game. It follows the pebble through
    loads and stores, and at the compute that made it, it splits evenly over the butterfly's inputs. One unit in all
    passes through each node. Its entropy, over the starts from which it comes, is 0 at a start and grows by log r at a
    butterfly. So the sum of mass times entropy ends at H, the sum of r log r over the butterflies.

    Now go forwards, and count the mass in the context as one mixture. A compute does not change that, and mass that
    leaves it cannot raise the sum, as entropy is concave. Let loaded mass join just before the next compute of an
    output, when the context has M = R - 1 values at most. Mass m that joins raises the sum by at most m log(eM / m).
    So there are H / g entries or more, where g = log(eM). A value that enters j times brings one unit in all, and so
    at most g + log j <= g (j + 1) / 2, as g >= 2. If nothing is computed twice, it is stored too, and takes j + 1
    transfers. A start takes at least j - 1 that count. So H <= g (starts + transfers / 2).
    """
    butterflies = [_nodes(game, nodes) for nodes in field(subgraph, "butterflies", list)]
    classes: dict[int, int] = {}  # each is named by the first node that has it
    unions: dict[int, tuple[frozenset[int], int]] = {}
    starts, read, entropy = set[int](), set[int](), 0
    for nodes in butterflies:
        r = len(nodes) // 2
        inputs, outputs = nodes[:r], nodes[r:]
        require(len(set(nodes)) == len(nodes) == 2 * r, "a butterfly's inputs and outputs do not pair off")
        require(all(set(inputs).issubset(game.parents[v]) for v in outputs), "a butterfly leaves the DAG")
        require(read.isdisjoint(inputs) and classes.keys().isdisjoint(outputs), "two butterflies overlap")
        read.update(inputs)
        starts.update(u for u in inputs if u not in classes)
        parts = frozenset(classes.setdefault(u, u) for u in inputs)
        joined = {unions.setdefault(part, (parts, outputs[0])) for part in parts} if r > 1 else {(parts, min(parts))}
        require(len(parts) == r and [whole for whole, _ in joined] == [parts], "two inputs may share an ancestor")
        classes.update(dict.fromkeys(outputs, joined.pop()[1]))
        entropy += r * (int(r**_SCALE).bit_length() - 1)
    size = _least_size(game, butterflies)
    most = max(2, min(game.context // size + game.sliding - 1, len(classes)))
    gain = int((272 * most) ** _SCALE // 100**_SCALE).bit_length()  # e is below 2.72
    return starts, size * (-(-2 * entropy // gain) - 2 * len(starts)), size * (-(-entropy // gain) - len(starts))


def _products(game: Game, subgraph: Any) -> tuple[set[int], int, int]:
    """`left`, `right` and `sums` are disjoint trees of nodes, each listed from its root.

    A tree on the left or right is an operand with its copies, which descend from the root. In a sum, all nodes lead to
    the root. Each of the `products` is [node, left operand, right operand, i, j, k], and no two have the same i, j, k.
    Those that read one left tree agree in i and k, those of a right tree in k and j, and those in a sum in i and j.

    A tree *enters* when it gets a red pebble and had none. Of a sum's pebbles count only those from which the root's
    first compute descends, along the tree. They all leave only by a store, or at the end. So each entry of a tree
    but one takes a transfer. Weigh entries by the least sizes a, b, c of the three kinds, in units of their gcd.

    Cut the game into segments, each just before a unit enters, when the context holds at most K units: one less than
    it can. The first segment has K + `length` units of entries, and each later one `length` or, at the end, fewer. The
    products of a segment touch x left trees, y right trees and z sums, with ax + by + cz <= K + length. By Loomis and
    Whitney's inequality they are at most sqrt(xyz), and xyz <= (K + length)^3 / 27abc. If `total` - 1 units do not
    allow for all products, `total` units enter.
    """
    kinds = [field(subgraph, key, list) for key in ("left", "right", "sums")]
    _disjoint(game, chain(*kinds))
    left, right, sums = ({v: tree[0] for tree in trees for v in tree} for trees in kinds)
    for tree in chain(*kinds):
        reached = {tree[0]} if tree[0] not in sums else set(game.parents[tree[0]])
        for v in tree[1:]:
            require(v in reached if v in sums else not reached.isdisjoint(game.parents[v]), "a tree falls apart")
            reached.update(game.parents[v] if v in sums else [v])
    places, triples = dict[int, tuple[int, int]](), set()
    for product in field(subgraph, "products", list):
        require(len(integers(product, 0, None, "a product")) == 6, "a product is not six numbers")
        v, u, w, i, j, k = product
        require(v in sums and u in left and w in right, "a product or an operand is in no tree of its kind")
        require(u in game.parents[v] and w in game.parents[v], "a product does not read its operands")
        for root, place in ((left[u], (i, k)), (right[w], (k, j)), (sums[v], (i, j))):
            require(places.setdefault(root, place) == place, "the products of a tree do not agree")
        triples.add((i, j, k))

    sizes = [_least_size(game, trees) for trees in kinds]
    unit = gcd(*sizes)
    a, b, c = (size // unit for size in sizes)
    carried = max(0, game.context // unit + c * game.sliding - 1)
    length, total = integers([field(subgraph, key, int) for key in ("length", "total")], 1, None, "a segment")
    full = max(0, total - 1 - carried) // length
    first, last = (isqrt(units**3 // (27 * a * b * c)) for units in (carried + length, total - 1 - full * length))
    require(full * first + last < len(triples), "fewer entries may do for the products")
    extra = unit * total - sum(size * len(trees) for size, trees in zip(sizes, kinds, strict=True))
    return {*left.values(), *right.values()}, extra, extra


_ARGUMENTS = {"lattice": _lattice, "butterflies": _butterflies, "products": _products}


def _nodes(game: Game, nodes: Any) -> list[int]:
    require(integers(nodes, 0, len(game.parents), "a list of nodes"), "a list of nodes is empty")
    return list(nodes)


def _disjoint(game: Game, lists: Iterable[Any]) -> list[list[int]]:
    read = [_nodes(game, nodes) for nodes in lists]
    require(len(set().union(*read)) == sum(map(len, read)), "a node is on two paths or trees")
    return read


def _least_size(game: Game, lists: list[list[int]]) -> int:
    size = min((game.sizes[v] for nodes in lists for v in nodes), default=0)
    require(size, "a regular subgraph is empty, or has a value of no size")
    return size
