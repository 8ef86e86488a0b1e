"""Lower bounds on a frontier, and the proof by wavefronts.

A lower *bound* is a list of (calls, transfers) points, such that each finished game costs at least one of them in both
numbers. [(3, 7), (4, 0)] says: 3 calls take 7 transfers or more, and nothing is known of more calls. The frontier is
the highest bound, and the empty list says that no game finishes. Certificates have the bound under "floor".
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from ..reading import LEFT_TO_LEAN, Rejected, field, integers, require, typed
from .backward import check_labels
from .game import Cost, Game
from .recomputation import binomial_bound, flow_bound, subgame
from .reduced import check_reduced_labels
from .regular import regular_bound
from .snapshots import check_snapshots
from .subsumption import check_subsuming_labels
from .weighted_labels import check_weighted_labels

_WEIGHTED_KINDS = "weighted-labels", "reduced-weighted-labels"


def pareto(points: Iterable[Cost]) -> list[Cost]:
    best: list[Cost] = []
    for point in sorted(points):
        if not best or point[1] < best[-1][1]:
            best.append(point)
    return best


def joined(one: list[Cost], other: list[Cost]) -> list[Cost]:
    """The bound that says what both do."""
    return pareto((max(c, d), max(t, u)) for c, t in one for d, u in other)


def implies(bound: list[Cost], weaker: list[Cost]) -> bool:
    return all(any(d <= c and u <= t for d, u in weaker) for c, t in bound)


def trivial_bound(game: Game) -> list[Cost]:
    return [] if game.trivially_infeasible else [game.compulsory]


def read_cost(point: Any) -> Cost:
    calls, transfers = integers([field(point, key, int) for key in ("calls", "transfers")], 0, None, "a point")
    return calls, transfers


def proved_bound(game: Game, parts: Any) -> list[Cost]:
    """Check each part of a proof, and join their bounds."""
    bound = trivial_bound(game)
    for part in typed(parts, list, "the lower bound's proof"):
        if typed(part, dict, "a part of a proof").get("labels") is LEFT_TO_LEAN:
            claimed = [read_cost(point) for point in field(part, "floor", list)]
        elif field(part, "kind", str) == "labels" and not game.trivially_infeasible and not game.weights:
            claimed = [read_cost(point) for point in field(part, "floor", list)]
            check_labels(game, field(part, "labels", list), claimed)
        elif part["kind"] == "reduced-labels" and not game.trivially_infeasible and not game.weights:
            claimed = [read_cost(point) for point in field(part, "floor", list)]
            check_reduced_labels(game, part, claimed)
        elif part["kind"] == "subsuming-labels" and not game.trivially_infeasible and not game.weights:
            claimed = [read_cost(point) for point in field(part, "floor", list)]
            check_subsuming_labels(game, part, claimed)
        elif part["kind"] in _WEIGHTED_KINDS and not game.trivially_infeasible and game.weights:
            claimed = [read_cost(point) for point in field(part, "floor", list)]
            check_weighted_labels(game, part, claimed)
        elif part["kind"] == "snapshots":
            claimed = [read_cost(point) for point in field(part, "floor", list)]
            check_snapshots(game, part, claimed)
        elif part["kind"] == "wavefronts":
            claimed = wavefront_bound(game, field(part, "wavefronts", list))
        elif part["kind"] == "regular":
            claimed = regular_bound(game, field(part, "subgraphs", list))
        elif part["kind"] in _OF_ROOM:
            claimed = [read_cost(point) for point in field(part, "floor", list)]
            require(implies(_OF_ROOM[part["kind"]](game, part), claimed), "a part falls short of its bound")
        else:
            raise Rejected("a part of the proof is of no kind that applies")
        bound = joined(bound, claimed)
    return bound


def subgraph_bound(game: Game, part: dict[str, Any]) -> list[Cost]:
    """No game finishes if none does on some of the nodes."""
    parts = field(part, "proof", list)
    require(all(field(inner, "kind", str) != "infeasible-subgraph" for inner in parts), "a subgraph has a subgraph")
    require(not proved_bound(subgame(game, part.get("nodes")), parts), "the game on a subgraph is not refuted")
    return []


_OF_ROOM = {"flow": flow_bound, "binomial": binomial_bound, "infeasible-subgraph": subgraph_bound}


def wavefront_bound(game: Game, wavefronts: list[Any]) -> list[Cost]:
    """The bound from paths that lead from a node or its ancestors to its descendants.

    Suppose that nothing is computed twice. Just after that node is made, each such path has a value that is made
    and still needed. Those that the context cannot hold are stored and loaded, which is not compulsory if they are
    no sources in memory. The paths share nothing but their last nodes, so no value is counted twice.
    With weights they may share a value: each path takes a part of every value on it but the last, as large as the
    smallest has left, and no part is counted twice. A game that does compute something twice pays some cost again.
    That is not the cost of a value of size 0, which could as well have stayed in context.
    """
    n, left = len(game.parents), shares(game)
    widths = [0]
    for front in wavefronts:
        above, below = (integers(field(front, key, list), 0, n, "a wavefront") for key in ("above", "below"))
        require(above and above[:1] == below[:1], "a wavefront has no node")
        reached, descendants = {above[0]}, {above[0]}
        for v in above:
            require(v in reached, "a node above a wavefront is no ancestor")
            reached.update(game.parents[v])
        for v in below[1:]:
            require(not descendants.isdisjoint(game.parents[v]), "a node below a wavefront is no descendant")
            descendants.add(v)
        widths.append(0)
        for path in field(front, "paths", list):
            require(len(integers(path, 0, n, "a path")) > 1, "a path has no edge")
            require(path[0] in reached and path[-1] in descendants and path[-1] != above[0], "a path does not cross")
            require(all(u in game.parents[v] for u, v in pairwise(path)), "a path leaves the DAG")
            require(width := take(left, path), "two paths meet, or one starts in memory")
            widths[-1] += width
    calls, transfers = game.compulsory
    once = [(calls, transfers + 2 * sum(max(0, width - game.context) for width in widths))]
    if game.memory is not None and max(widths) > game.context + game.memory:
        once = []
    return pareto(once + [(calls + game.least_cost, transfers)] * game.recompute)


def shares(game: Game) -> list[int]:
    """How much of each value the paths may take."""
    stored = set(game.given if game.inputs == "memory" else ())
    return [0 if v in stored else size for v, size in enumerate(game.sizes)]


def take(left: list[int] | dict[int, int], path: list[int]) -> int:
    width = min(map(left.__getitem__, path[:-1]))
    for v in path[:-1]:
        left[v] -= width
    return width
