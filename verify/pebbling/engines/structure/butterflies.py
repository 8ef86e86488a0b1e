"""Networks of butterflies, as in a fast Fourier transform.

A *butterfly* is r nodes, its outputs, that all read the same r inputs. With r = 1 it only passes a value on, as a
product with a twiddle factor does. In a *network*, a node is an input once at most, and the inputs of a butterfly have
no ancestor in common. To keep it so, each node has a class that stands for its ancestors. A butterfly unites the
classes of its inputs, and is left out if one of them is part of another union already.

>>> from verify.pebbling.rules import Rules
>>> networks(Game([[], [], [0, 1], [0, 1], [3]], Rules(context=3)))
[[Butterfly(inputs=[0, 1], outputs=[2, 3]), Butterfly(inputs=[3], outputs=[4])]]
"""

from collections import defaultdict
from typing import NamedTuple

from verify.pebbling.engines.structure.components import components
from verify.pebbling.game import Game


class Butterfly(NamedTuple):
    inputs: list[int]
    outputs: list[int]


def networks(game: Game, least_size: int = 0) -> list[list[Butterfly]]:
    """Connected networks that share no node, each in a topological order. No value in them is below that size."""
    n, readers = len(game.parents), defaultdict(list)
    for v in game.order:
        readers[frozenset(game.parents[v])].append(v)
    if not any(len(parents) >= len(outputs) > 1 for parents, outputs in readers.items()):
        return []
    classes, depth, read, found = list(range(n)), [0] * n, set[int](), []
    unions: dict[int, tuple[frozenset[int], int]] = {}  # the classes with which one is united, and their new name
    for parents, outputs in readers.items():
        # Of more parents than outputs, the others are taken to be constants, which many read and nothing leads to.
        free = [u for u in parents if u not in read and (len(outputs) > 1 or len(game.children[u]) == 1)]
        inputs = sorted(free, key=lambda u: (-depth[u], len(game.children[u]), u))[: len(outputs)]
        parts, name = frozenset(classes[u] for u in inputs), outputs[0]
        if len(parts) < len(outputs) or any(game.sizes[v] < least_size for v in inputs + outputs):
            continue
        if len(parts) == 1:
            (name,) = parts
        elif all(unions.get(part, (parts,))[0] == parts for part in parts):
            (name,) = {unions.setdefault(part, (parts, name))[1] for part in parts}
        else:
            continue
        for v in outputs:
            classes[v], depth[v] = name, depth[inputs[0]] + 1
        read.update(inputs)
        found.append(Butterfly(inputs, outputs))
    network = components(n, ((inputs[0], v) for inputs, outputs in found for v in inputs + outputs))
    grouped = defaultdict(list)
    for butterfly in found:
        grouped[network[butterfly.inputs[0]]].append(butterfly)
    return [group for group in grouped.values() if any(len(inputs) > 1 for inputs, _ in group)]
