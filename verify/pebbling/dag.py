"""A DAG as an immutable model, and the checks that every way of making one shares."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from verify.errors import InputError, counted, printable, quoted, suggestion
from verify.files import first_repeat

MAX_NODES = 1_000_000
MAX_EDGES = 4_000_000
UNDIRECTED = "the graph is undirected, so it does not say which value is computed from which"


@dataclass(frozen=True, repr=False)
class Dag:
    """`parents[v]` lists the places in `nodes` of the values from which node v is computed.

    The order of `nodes` is that in which streamed sources arrive. In files and JSON a node is named by its `str`.
    `verify.read_dag` makes one from a file, a family's name, a NetworkX graph or a dictionary.
    """

    nodes: tuple[Hashable, ...]
    parents: tuple[tuple[int, ...], ...]
    # Where it came from. No argument sets these, so an altered copy of a family does not inherit its theorems.
    _title: str = field(default="", init=False, compare=False)
    _family: str | None = field(default=None, init=False, compare=False)

    def __post_init__(self) -> None:
        n = len(self.nodes)
        require_size(n, sum(map(len, self.parents)))
        if (name := first_repeat(self.names)) is not None:
            raise InputError(f"node {quoted(name)} is repeated")
        if len(self.parents) != n or any(
            len(set(p)) < len(p) or not 0 <= min(p) <= max(p) < n for p in self.parents if p
        ):
            raise InputError("parents must hold, for each node, the places of distinct nodes")
        if any(max(parents) >= v for v, parents in enumerate(self.parents) if parents):
            self._refuse_cycle()

    def _refuse_cycle(self) -> None:
        try:
            TopologicalSorter(dict(enumerate(self.parents))).prepare()
        except CycleError as error:
            names = [printable(self.names[v][:40]) for v in error.args[1]]
            shown = names if len(names) <= 12 else [*names[:9], "...", *names[-2:]]
            raise InputError(f"not a DAG: it has the cycle {' -> '.join(shown)}") from None

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(map(str, self.nodes))

    @property
    def edges(self) -> list[tuple[Hashable, Hashable]]:
        """Each pair of a value and one that is computed from it."""
        return [(self.nodes[u], node) for node, parents in zip(self.nodes, self.parents, strict=True) for u in parents]

    def to_json(self) -> dict[str, Any]:
        """The short form of a JSON file."""
        return {"nodes": list(self.names), "edges": [[str(tail), str(head)] for tail, head in self.edges]}

    def __repr__(self) -> str:
        return f"<Dag of {counted(len(self.nodes), 'node')} and {counted(sum(map(len, self.parents)), 'edge')}>"


def titled(dag: Dag, title: str, family: str | None = None) -> Dag:
    vars(dag).update(_title=title, _family=family)
    return dag


def require_size(nodes: int, edges: int = 0) -> None:
    if not nodes:
        raise InputError("the graph has no node")
    if nodes > MAX_NODES or edges > MAX_EDGES:
        raise InputError(f"a DAG may have {MAX_NODES:,} nodes and {MAX_EDGES:,} edges at most")


class Builder:
    """Collects nodes in the order of their first mention. An edge that is given twice is one dependency."""

    def __init__(self, nodes: Iterable[Hashable] = ()) -> None:
        self.places: dict[Hashable, int] = {}
        self._parents: list[set[int]] = []
        self._edges = 0
        for node in nodes:
            self.declare(node)

    def mention(self, node: Hashable) -> int:
        if node not in self.places:
            require_size(len(self.places) + 1)
            self.places[node] = len(self.places)
            self._parents.append(set())
        return self.places[node]

    def declare(self, node: Hashable) -> None:
        if node in self.places:
            raise InputError(f"node {quoted(node)} is repeated")
        self.mention(node)

    def link(self, tail: Hashable, head: Hashable) -> bool:
        """Add an edge, and its ends if they are new. Returns whether the edge is."""
        if tail == head:
            raise InputError(f"not a DAG: node {quoted(tail)} has an edge to itself")
        u, parents = self.mention(tail), self._parents[self.mention(head)]
        self._edges += 1
        require_size(1, self._edges)
        new = u not in parents
        parents.add(u)
        return new

    def link_declared(self, tail: Hashable, head: Hashable) -> bool:
        for node in (tail, head):
            if node not in self.places:
                raise InputError(f"{quoted(node)} is not among the nodes{suggestion(str(node), map(str, self.places))}")
        return self.link(tail, head)

    def dag(self) -> Dag:
        return Dag(tuple(self.places), tuple(tuple(sorted(parents)) for parents in self._parents))
