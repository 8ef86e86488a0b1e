"""Orders for the regular parts of a DAG, which `structure` finds from the edges.

- A lattice is cut into *strips* of rows, each as high as the context allows, and swept column by column. Or it is cut
  across its diagonals, into *bands* of a stencil's time steps, each swept from one side.
- A network of butterflies is cut into *passes* of a few stages, which fall apart into blocks that fit. A block is taken
  as soon as it is ready, while some of its inputs are still in the context.
- A matrix product is cut into *tiles* (`tiling`).

Each order lists only the nodes that set its course. `orders` fits the others in.

Here the strips of a grid are four rows high, and the first one starts down its first column:

>>> from verify.pebbling.families import build
>>> from verify.pebbling.rules import Rules
>>> from verify.pebbling.engines.structure.parts import regular_parts
>>> parts = regular_parts(Game(build("grid:12").parents, Rules(context=6)))
>>> [parts.lattices[0][v] for v in next(blocked_orders(parts))[:6]]
[(0, 0), (1, 0), (2, 0), (3, 0), (0, 1), (1, 1)]
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, product, zip_longest

from verify.pebbling.engines.scheduling.tiling import tilings
from verify.pebbling.engines.structure.butterflies import Butterfly
from verify.pebbling.engines.structure.components import components
from verify.pebbling.engines.structure.lattices import Lattice
from verify.pebbling.engines.structure.parts import Parts
from verify.pebbling.game import Game

_FEW_NODES = 12  # parts up to this size turn up in any DAG
_SHARE = 4  # a kind of part counts if it has one node in so many


def is_regular(parts: Parts) -> bool:
    """Whether much of the DAG lies in parts of one kind."""
    return bool(_proposers(parts))


def blocked_orders(parts: Parts) -> Iterator[list[int]]:
    """The first order of each part, then the second of each, and so on. Nodes have the numbers of `parts.game`."""
    proposers = _proposers(parts)
    latest: list[list[int]] = [[] for _ in proposers]
    for proposed in zip_longest(*proposers):
        latest = [new or last for new, last in zip(proposed, latest, strict=True)]
        yield [*chain(*latest)]


def _proposers(parts: Parts) -> list[Iterator[list[int]]]:
    """The orders of each part that counts, the earliest first. One that fits into the context needs no cutting."""
    game = parts.game
    kinds = [
        [(list(cells), _lattice_orders(game, cells)) for cells in parts.lattices],
        [([v for _, outputs in network for v in outputs], _passes(game, network)) for network in parts.networks],
        [(nodes := [*chain(*found.sums)], tilings(game, found, _slots(game, nodes))) for found in parts.products],
    ]
    kinds = [[part for part in kind if len(part[0]) > max(_FEW_NODES, _slots(game, part[0]))] for kind in kinds]
    large = (kind for kind in kinds if _SHARE * sum(len(nodes) for nodes, _ in kind) > len(game.parents))
    return [orders for _, orders in sorted(chain(*large), key=lambda part: min(part[0]))]


def _slots(game: Game, nodes: Iterable[int]) -> int:
    """How many values of a part's median size the context holds."""
    sizes = sorted(game.sizes[v] for v in nodes)
    return min(game.rules.context // max(1, sizes[len(sizes) // 2]), len(game.parents))


def _lattice_orders(game: Game, cells: Lattice) -> Iterator[list[int]]:
    """A strip holds a value of each row. A three-point stencil weaves two lattices together, and so takes two."""
    woven = 2 * sum(any(u not in cells and game.parents[u] for u in game.parents[v]) for v in cells) > len(cells)
    operands = sorted(len(game.parents[v]) for v in cells)[len(cells) // 2]
    fitting = (_slots(game, cells) - operands + game.rules.sliding) // (1 + woven)
    for height in dict.fromkeys(max(1, fitting + more) for more in (0, 1, -1)):
        strips, bands = _strips(cells, height), _bands(game, cells, height + 1)
        yield from chain(bands, strips) if woven else chain(strips, bands)


def _strips(cells: Lattice, height: int) -> Iterator[list[int]]:
    """Of rows or of columns. The strip that is left over comes first, or last."""
    for from_end, axis in product((True, False), (0, 1)):
        rows = [place[axis] for place in cells.values()]
        first = max(rows) + 1 if from_end else min(rows)
        yield sorted(cells, key=lambda v: ((cells[v][axis] - first) // height, cells[v][1 - axis], cells[v][axis]))


def _bands(game: Game, cells: Lattice, height: int) -> Iterator[list[int]]:
    """The last time step of each band, and what ends before that. Every other band runs backwards, or none does."""
    places = {v: (i + j, j - i) for v, (i, j) in cells.items()}  # in time and in space
    for u, (time, x) in list(places.items()):
        for v in game.children[u]:
            places.setdefault(v, (time + 1, x))
    last = max(time for time, _ in places.values())
    ends = [v for v, (time, _) in places.items() if (last - time) % height == 0 or not game.children[v]]
    band = {v: (last - places[v][0]) // height for v in ends}
    for turn in (-1, 1):
        yield sorted(ends, key=lambda v: (-band[v], turn ** (band[v] % 2) * places[v][1]))


def _passes(game: Game, network: list[Butterfly]) -> Iterator[list[int]]:
    maker = {v: b for b, (_, outputs) in enumerate(network) for v in outputs}
    feeders = [[maker[u] for u in inputs if u in maker] for inputs, _ in network]
    stage: list[int] = []  # what only passes a value on belongs to the next stage
    for earlier in feeders:
        stage.append(max([stage[a] + (len(network[a].inputs) > 1) for a in earlier], default=0))
    stages, radix = max(stage) + 1, max(len(inputs) for inputs, _ in network)
    slots = _slots(game, maker)
    fitting = max(h for h in range(1, stages + 1) if h == 1 or radix**h <= slots)
    splits = [[s // h for s in range(stages)] for h in (fitting, fitting - 1) if h]
    splits += [[s * (split[-1] + 1) // stages for s in range(stages)] for split in splits]
    for split in dict.fromkeys(map(tuple, splits)):
        links = [(a, b) for b, earlier in enumerate(feeders) for a in earlier]
        block = components(len(network), ((a, b) for a, b in links if split[stage[a]] == split[stage[b]]))
        place = _eagerly(set(block), {(block[a], block[b]) for a, b in links if block[a] != block[b]})
        turn = _eagerly(range(len(network)), {(a, b) for a, b in links if block[a] == block[b]})
        yield [v for b in sorted(turn, key=lambda b: (place[block[b]], turn[b])) for v in network[b].outputs]


def _eagerly(items: Iterable[int], links: set[tuple[int, int]]) -> dict[int, int]:
    """Each item's place in a topological order that takes the one that became ready last."""
    missing, later, places = dict.fromkeys(sorted(items, reverse=True), 0), defaultdict(list), dict[int, int]()
    for a, b in sorted(links, reverse=True):
        missing[b] += 1
        later[a].append(b)
    ready = [item for item, count in missing.items() if not count]
    while ready:
        places[a := ready.pop()] = len(places)
        for b in later[a]:
            missing[b] -= 1
            ready += [] if missing[b] else [b]
    return places
