"""Lower bounds on transfers from the regular parts of a DAG, which `structure` finds from the edges.

With room for R values in the context:

- In a *lattice*, each cell is where a row meets a column. A loaded value brings its row and column to those of R - 2
  others, so N cells take N / (R - 2) loads. Strips take just as many.
- In a network of *butterflies*, let each output draw its value at random from the inputs. The entropy of where it comes
  from grows by a bit at each stage of two-way butterflies, and a load adds at most log2(eR) bits.
- A *matrix product* is bounded by Hong and Kung's segments. A stretch of a schedule with L loads works on R + L values,
  and by Loomis and Whitney's inequality those make at most ((R + L) / 3)^1.5 products. Smith and van de Geijn get
  2N / sqrt(R) so (arXiv 1702.02017).

Where nothing is computed twice, stores are counted too. `checker.pebbling.regular` has the arguments in full. They
count each value as the smallest of its kind, so each part is also tried without its small values, such as the blocks at
the edge of a matrix.

The 900 cells of a grid take 450 loads with C = 4, and the store of the result. Without recomputation, 166 more are due:

>>> from verify.pebbling.families import build
>>> from verify.pebbling.rules import Rules
>>> regular_bound(Game(build("grid:30").parents, Rules(context=4))).points
[(900, 617), (901, 451)]
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from math import gcd, isqrt
from typing import Any, NamedTuple, TypeVar

from verify.pebbling.engines.proofs import LowerBound, Subgraphs
from verify.pebbling.engines.structure.butterflies import Butterfly, networks
from verify.pebbling.engines.structure.lattices import Lattice, paths
from verify.pebbling.engines.structure.parts import Parts, regular_parts
from verify.pebbling.engines.structure.products import MatrixProduct
from verify.pebbling.game import Game
from verify.pebbling.pareto import pareto

Part = TypeVar("Part")
_Paths = tuple[list[list[int]], list[list[int]]]  # rows and columns

_SCALE = 256  # logarithms are in 256ths of a bit
_QUANTILES = 0, 0.1, 0.5, 1  # of sizes
_LENGTHS = 400  # of segments, that are tried


class _Extra(NamedTuple):
    """Transfers past the compulsory ones: if nothing is computed twice, and whatever is, if the `starts` cannot be."""

    once: int
    always: int
    starts: set[int]
    proof: dict[str, Any]


def regular_bound(game: Game) -> LowerBound | None:
    """The best bound of any regular part, if that beats the compulsory transfers."""
    parts = regular_parts(game)
    game, old = parts.game, parts.old
    given, found = set(game.given), [*_lattice_bounds(parts), *_network_bounds(parts), *_product_bounds(parts)]
    if not found:
        return None
    best, (calls, transfers) = max(found, key=lambda extra: extra.once), game.compulsory
    points, proofs = [(calls, transfers + best.once)], [best.proof]
    if game.rules.recompute:
        safe = max((extra for extra in found if extra.starts <= given), key=lambda extra: extra.always, default=None)
        again = min(cost for v, cost in enumerate(game.costs) if v not in given)
        points.append((calls + again, transfers + max(0, safe.always if safe else 0)))
        proofs += [safe.proof] if safe and safe.proof != best.proof else []
    return LowerBound("regular", pareto(points), Subgraphs([_renumbered(proof, old) for proof in proofs]))


def _renumbered(proof: dict[str, Any], old: list[int]) -> dict[str, Any]:
    """Every list in a proof holds nodes, except that a product ends in its three coordinates."""
    return proof | {
        key: [[old[v] for v in row[:3]] + row[3:] if key == "products" else [old[v] for v in row] for row in rows]
        for key, rows in proof.items()
        if isinstance(rows, list)
    }


def _lattice_bounds(parts: Parts) -> Iterator[_Extra]:
    game, given = parts.game, set(parts.game.given)
    for least in _thresholds(game.sizes[v] for cells in parts.lattices for v in cells):
        large = [{v: place for v, place in cells.items() if game.sizes[v] >= least} for cells in parts.lattices]
        crossing = list(_lattice_paths(game, large))
        from_sources = [(_from(given, rows), _from(given, columns)) for rows, columns in crossing]
        yield from _alone_and_together(game, crossing, _of_lattices)
        yield from _alone_and_together(game, from_sources if from_sources != crossing else [], _of_lattices)


def _network_bounds(parts: Parts) -> Iterator[_Extra]:
    game, nodes = parts.game, [v for network in parts.networks for pair in network for v in chain(*pair)]
    yield from _alone_and_together(game, parts.networks, _of_networks)
    for least in _thresholds(game.sizes[v] for v in nodes)[1:]:
        yield from _alone_and_together(game, networks(game, least), _of_networks)


def _product_bounds(parts: Parts) -> Iterator[_Extra]:
    tried = None
    for quantile in _QUANTILES:
        if (large := [_without_small_trees(parts.game, found, quantile) for found in parts.products]) != tried:
            yield from _alone_and_together(parts.game, tried := large, _of_products)


def _thresholds(sizes: Iterable[int]) -> list[int]:
    """The sizes below which it is worth leaving values out. The first leaves out none."""
    rising = sorted(sizes)
    return sorted({_quantile(rising, quantile) for quantile in _QUANTILES if rising})


def _quantile(rising: list[int], quantile: float) -> int:
    return rising[int(quantile * (len(rising) - 1))]


def _without_small_trees(game: Game, found: MatrixProduct, quantile: float) -> MatrixProduct:
    kinds = []
    for trees in (found.left, found.right, found.sums):
        sizes = [_least_size(game, [tree]) for tree in trees]
        least = _quantile(sorted(sizes), quantile)
        kinds.append([tree for tree, size in zip(trees, sizes, strict=True) if size >= least])
    kept = set(chain.from_iterable(chain(*kinds)))
    terms = [term for term in found.terms if kept.issuperset(term[:3])]
    used = {v for term in terms for v in term[:3]}
    return MatrixProduct(terms, *([tree for tree in trees if not used.isdisjoint(tree)] for trees in kinds))


def _from(starts: set[int], lines: list[list[int]]) -> list[list[int]]:
    return [line for line in lines if line[0] in starts]


def _alone_and_together(
    game: Game, parts: list[Part], bound: Callable[[Game, list[Part]], _Extra | None]
) -> list[_Extra]:
    """Parts of one kind add up, but the smallest value of any then counts for all."""
    useful = [(part, extra) for part in parts if (extra := bound(game, [part])) and extra.once > 0]
    together = bound(game, [part for part, _ in useful]) if len(useful) > 1 else None
    return [extra for _, extra in useful] + ([together] if together else [])


def _least_size(game: Game, lists: Sequence[Sequence[int]]) -> int:
    return min(map(game.sizes.__getitem__, chain.from_iterable(lists)), default=0)


def _lattice_paths(game: Game, found: list[Lattice]) -> Iterator[_Paths]:
    """The rows and columns of each lattice, continued backwards as far as nodes are free and no smaller."""
    taken = set[int]().union(*found)
    for cells in found:
        rows, columns = paths(game, cells, 0), paths(game, cells, 1)
        size = _least_size(game, rows)
        for path in sorted(rows + columns, key=lambda path: len(game.parents[path[0]])):
            path.reverse()
            while free := [u for u in game.parents[path[-1]] if u not in taken and game.sizes[u] >= size]:
                path.append(min(free, key=lambda u: (len(game.parents[u]), len(game.children[u]))))
                taken.add(path[-1])
            path.reverse()
        yield [row for row in rows if row[1:]], [column for column in columns if column[1:]]


def _of_lattices(game: Game, parts: list[_Paths]) -> _Extra | None:
    rows, columns = [row for part in parts for row in part[0]], [column for part in parts for column in part[1]]
    if not (size := _least_size(game, rows + columns)):
        return None
    starts, ends = ({path[k] for path in rows + columns} for k in (0, -1))
    cells = len(set(chain(*rows)).intersection(chain(*columns)) - starts)
    room = max(3, game.rules.context // size + game.rules.sliding)
    loads, stores = -(-cells // (room - 2)) - len(starts), max(0, -(-cells // room) - len(ends))
    proof = {"kind": "lattice", "rows": rows, "columns": columns}
    return _Extra(size * max(loads + stores, 2 * stores), size * loads, starts, proof)


def _of_networks(game: Game, parts: list[list[Butterfly]]) -> _Extra | None:
    butterflies = list(chain(*parts))
    listed = [inputs + outputs for inputs, outputs in butterflies]
    if not (size := _least_size(game, listed)):
        return None
    nodes = set[int]().union(*listed)
    starts = nodes.difference(*(outputs for _, outputs in butterflies))
    entropy = sum(len(inputs) * (int(len(inputs) ** _SCALE).bit_length() - 1) for inputs, _ in butterflies)
    held = min(len(nodes), max(2, game.rules.context // size + game.rules.sliding - 1))
    per_load = int((272 * held) ** _SCALE // 100**_SCALE).bit_length()  # log2(e held), rounded up
    once, always = (size * (-(-k * entropy // per_load) - k * len(starts)) for k in (2, 1))
    return _Extra(once, always, starts, {"kind": "butterflies", "butterflies": listed})


def _of_products(game: Game, parts: list[MatrixProduct]) -> _Extra | None:
    kinds = {key: [tree for part in parts for tree in getattr(part, key)] for key in ("left", "right", "sums")}
    terms, depth = list[list[int]](), 0
    for part in parts:  # each gets values of k of its own
        terms += [[*term[:5], term.k + depth] for term in part.terms]
        depth += 1 + max(term.k for term in part.terms) if part.terms else 0
    sizes = [_least_size(game, trees) for trees in kinds.values()]
    if not all(sizes) or game.rules.context >= game.total_size:
        return None
    unit = gcd(*sizes)
    a, b, c = (size // unit for size in sizes)
    carried = max(0, game.rules.context // unit - 1 + c * game.rules.sliding)

    def most(units: int) -> int:
        return isqrt(units**3 // (27 * a * b * c))

    def entering(length: int) -> int:
        """The least units that enter the context: those of the full segments, and what the last products need."""
        if not (each := most(carried + length)):
            return 0
        full, rest = divmod(len(terms) - 1, each)
        return full * length + _least(lambda units: most(units) > rest, carried + length)

    # The best length is near twice what is carried, but for rounding.
    lengths = {1 + 8 * (carried + max(a, b, c)) * k // _LENGTHS for k in range(_LENGTHS)}
    total, length = max((entering(length), length) for length in lengths)
    extra = unit * total - sum(size * len(trees) for size, trees in zip(sizes, kinds.values(), strict=True))
    proof = {"kind": "products", **kinds, "products": terms, "length": length, "total": total}
    return _Extra(extra, extra, {tree[0] for tree in kinds["left"] + kinds["right"]}, proof)


def _least(holds: Callable[[int], bool], high: int) -> int:
    """The least number that has a property of `high` and all above it. `bisect` stops at 2^63."""
    low = 0
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle + 1, high)
    return low
