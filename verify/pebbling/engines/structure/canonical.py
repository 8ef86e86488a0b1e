"""A numbering of the nodes that follows from the edges and weights, so that ties fall alike however a DAG is listed.

This is the first branch of McKay's search for a canonical form. *Refinement* splits a class of nodes whenever its
members differ in how many parents or children they have in some class. When nothing splits any more, one node of a
class is set apart, and refinement goes on, until each node is alone. It does not matter which node that is if the DAG's
symmetries map all of the class to each other, as they do in grids, butterflies and products. If they do not, the result
is still a numbering, but may depend on the listing. The largest part of a split keeps the old class and need not be
looked at again, which is Hopcroft's trick.

>>> from verify.pebbling.rules import Rules
>>> for parents in ([[], [0], [], [1, 2]], [[1, 2], [], [3], []]):
...     canonical(Game(parents, Rules(context=3)))[0].parents
[[], [], [1], [0, 2]]
[[], [], [1], [0, 2]]
"""

from collections import Counter, defaultdict
from itertools import chain

from verify.pebbling.game import Game, Weights


def canonical(game: Game) -> tuple[Game, list[int]]:
    """The game under new numbers, level by level, and the old number of each node. A stream keeps its order."""
    level, height = [0] * len(game.parents), [0] * len(game.parents)
    for depth, links, order in ((level, game.parents, game.order), (height, game.children, game.order[::-1])):
        for v in order:
            depth[v] = max([depth[u] + 1 for u in links[v]], default=0)
    arrival = {v: k for k, v in enumerate(game.streamed_sources)}
    marks = [(level[v], arrival.get(v, 0), height[v], game.sizes[v], game.costs[v]) for v in range(len(level))]
    ranks = {mark: rank for rank, mark in enumerate(sorted(set(marks)))}
    colours = _discrete(game, [ranks[mark] for mark in marks])
    old = sorted(range(len(marks)), key=lambda v: (marks[v], colours[v]))
    new = {v: k for k, v in enumerate(old)}
    weights = game.weights and Weights([game.sizes[v] for v in old], [game.costs[v] for v in old])
    return Game([sorted([new[u] for u in game.parents[v]]) for v in old], game.rules, weights), old


def _discrete(game: Game, colours: list[int]) -> list[int]:
    """Split the classes until each is one node. Each parent and child of a node differ in colour from the start."""
    classes: list[set[int]] = [set() for _ in range(max(colours) + 1)]
    for v, colour in enumerate(colours):
        classes[colour].add(v)
    neighbours = [[*parents, *children] for parents, children in zip(game.parents, game.children, strict=True)]
    waiting = list(range(len(classes)))

    def set_apart(nodes: set[int]) -> None:
        for v in nodes:
            colours[v] = len(classes)
        waiting.append(len(classes))
        classes.append(nodes)

    for members in classes:  # the list grows
        while waiting or len(members) > 1:
            if not waiting:
                set_apart({members.pop()})
            touched: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
            for v, count in Counter(chain.from_iterable([neighbours[u] for u in classes[waiting.pop()]])).items():
                if len(classes[colours[v]]) > 1:
                    touched[colours[v]][count].add(v)
            for colour in sorted(touched):
                rest, parts = classes[colour], [part for _, part in sorted(touched[colour].items())]
                rest.difference_update(*parts)
                if len(largest := max(parts, key=len)) > len(rest):
                    parts = [set(rest) if part is largest else part for part in parts]
                    rest.clear()
                    rest.update(largest)
                for part in filter(None, parts):
                    set_apart(part)
    return colours
