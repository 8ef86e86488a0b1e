"""A DAG as an immutable model, and the checks that every way of making one shares."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import chain, islice
from numbers import Integral, Number
from pathlib import Path
from typing import Any, TypeAlias

from verify.errors import InputError, counted, located, printable, quoted, suggestion
from verify.exact import spelled
from verify.pebbling.branches import Branches
from verify.pebbling.labels import shown_names
from verify.reading.amounts import Amount, read_cost, read_size
from verify.reading.files import first_repeat
from verify.reading.names import Index, as_seen, likely_meant
from verify.reading.notes import note

Attributes: TypeAlias = dict[str, dict[int, object]]  # for each name, its value at the nodes that have it

MAX_NODES = 1_000_000
MAX_EDGES = 4_000_000
MAX_WEIGHT = 2**63
MAX_DEFAULTS = 200  # attributes that a file gives to every node at once
UNDIRECTED = "the graph is undirected, so it does not say which value is computed from which"
_FALSE = ("", "false", "0", "0.0", "no", "none", "null", "nan")
MAX_SUSPECTS = 50  # names of one file that are tried for a slip


class Unknown(str):
    """A weight that a reader could not work out. Its text is what is known, and `cause` is told if it is needed."""

    cause = ""

    def because(self, cause: str) -> "Unknown":
        self.cause = cause
        return self


@dataclass(frozen=True, repr=False)
class Dag:
    """A directed acyclic graph of values, each computed from its parents.

    `verify.read_dag` makes one from a file, a family's name, a NetworkX graph or a dictionary.

    Parameters
    ----------
    nodes : tuple
        The nodes, in the order in which streamed sources arrive. In files and JSON a node is named by its `str`.
    parents : tuple of tuples of int
        For each node, the indices in `nodes` of the values from which it is computed.

    Attributes
    ----------
    notes : tuple of str
        What was left out or assumed when it was read.

    Raises
    ------
    InputError
        If there is no node, two have one name, a parent is no index of a node, or there is a cycle.

    Examples
    --------
    >>> Dag(("a", "b", "sum"), ((), (), (0, 1))).edges
    [('a', 'sum'), ('b', 'sum')]
    """

    nodes: tuple[Hashable, ...]
    parents: tuple[tuple[int, ...], ...]
    # Where it came from. No argument sets these, so an altered copy does not inherit them.
    _title: str = field(default="", init=False, compare=False)
    # As the file has them. They are judged only when they are asked for as weights: a drawing may have its own `size`.
    _attributes: Attributes = field(default_factory=dict, init=False, compare=False)
    _has_columns: bool = field(default=False, init=False, compare=False)  # they are a hyperDAG's, and have no names
    _weight_fault: str | None = field(default=None, init=False, compare=False)
    _drawn_backwards_by: str = field(default="", init=False, compare=False)  # the tool, if its arrows lead to inputs
    # Of an ONNX model: its file with the nodes in an order, for a folder.
    _reordered: Callable[[list[Hashable], Path], bytes] | None = field(default=None, init=False, compare=False)
    notes: tuple[str, ...] = field(default=(), init=False, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.nodes, Collection):
            raise InputError(f"nodes: give a tuple of nodes, not {quoted(self.nodes)}")
        if not _holds_indices(self.parents):
            raise InputError("parents: give a tuple that has, for each node, a tuple of indices")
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

    @cached_property
    def _shown(self) -> tuple[str, ...]:
        """The names for people."""
        return shown_names(self.names, self._attributes.get("label", {}))

    def _index(self) -> Index:
        """The place of each node, under its name and its label."""
        index = Index(self.names)
        index.update((name, v) for v, name in enumerate(self._shown))
        return index

    def _labels_json(self) -> dict[str, Any]:
        labels = {name: shown for name, shown in zip(self.names, self._shown, strict=True) if name != shown}
        return {"labels": labels} if labels else {}

    @property
    def edges(self) -> list[tuple[Hashable, Hashable]]:
        """Each pair of a value and one that is computed from it."""
        return [(self.nodes[u], node) for node, parents in zip(self.nodes, self.parents, strict=True) for u in parents]

    def to_json(self) -> dict[str, Any]:
        """The short form of a JSON file, with `sizes` and `costs`. One that cannot be read stays as it is written."""
        return (
            self._shape()
            | self._labels_json()
            | {
                f"{key}s": {self.names[v]: w if isinstance(w, int) else str(w) for v, w in given.items()}
                for key, given in self._weights().items()
            }
        )

    def _weights(self) -> dict[str, dict[int, Amount | str]]:
        def read(key: str, v: int, value: object) -> Amount | str:
            with suppress(InputError):
                return weights_of(self, key, {v: value}, is_cost=key == "cost")[v]
            return spelled(value) if type(value) is int else str(value)

        given = {key: self._attributes[key] for key in ("size", "cost") if self._attributes.get(key)}
        return {key: {v: read(key, v, value) for v, value in values.items()} for key, values in given.items()}

    def _shape(self) -> dict[str, Any]:
        return {"nodes": list(self.names), "edges": [[str(tail), str(head)] for tail, head in self.edges]}

    def __repr__(self) -> str:
        return f"<Dag of {counted(len(self.nodes), 'node')} and {counted(sum(map(len, self.parents)), 'edge')}>"


def _holds_indices(parents: Any) -> bool:
    if not isinstance(parents, Collection) or not all(issubclass(kind, Collection) for kind in set(map(type, parents))):
        return False
    return all(issubclass(kind, Integral) for kind in set(map(type, chain.from_iterable(parents))))


def titled(dag: Dag, title: str) -> Dag:
    vars(dag).update(_title=title)
    return dag


def reversed_dag(dag: Dag) -> Dag:
    """The same nodes and weights, with each edge turned round."""
    children: list[list[int]] = [[] for _ in dag.nodes]
    for v, parents in enumerate(dag.parents):
        for u in parents:
            children[u].append(v)
    turned = Dag(dag.nodes, tuple(map(tuple, children)))
    vars(turned).update(vars(dag) | {"parents": turned.parents, "_drawn_backwards_by": ""})
    return turned


def is_given(value: object) -> bool:
    return value is not None and not (isinstance(value, str) and not value.strip())


def weights_of(dag: Dag, key: str, values: Mapping[int, object], is_cost: bool) -> dict[int, Amount]:
    weights: dict[int, Amount] = {}
    for v, value in values.items():
        if type(value) is int and 0 <= value <= MAX_WEIGHT:
            weights[v] = value
            continue
        with located(f"{key} of node {quoted(dag._shown[v])}"):
            if isinstance(value, Unknown):
                raise InputError(value.cause)
            weights[v] = (read_cost if is_cost else read_size)(value, MAX_WEIGHT)
    return weights


def require_size(nodes: int, edges: int = 0) -> None:
    if not nodes:
        raise InputError("the graph has no node")
    if nodes > MAX_NODES or edges > MAX_EDGES:
        raise InputError(f"a DAG may have {MAX_NODES:,} nodes and {MAX_EDGES:,} edges at most")


def require_few_defaults(count: int) -> None:
    if count > MAX_DEFAULTS:
        raise InputError(f"nodes may have {MAX_DEFAULTS} attributes with a default at most")


class Builder:
    """Collects nodes in the order of their first mention. An edge that is given twice is one dependency."""

    def __init__(self, nodes: Iterable[Hashable] = ()) -> None:
        self.places: dict[Hashable, int] = {}
        self.line = 0  # where the reader is, for notes
        self.branches = Branches()
        self._undeclared: dict[str, int] = {}  # names that first came as the tail of an edge, with their lines
        self._parents: list[set[int]] = []
        self._edges = 0
        self._attributes: Attributes = {}
        self._looks: dict[str, str] = {}
        self._declared: Index | None = None
        self._nodes: list[Hashable] = []
        for node in nodes:
            self.declare(node)

    def mention(self, node: Hashable) -> int:
        if node not in self.places:
            if isinstance(node, str) and (self._looks or not node.isascii()):
                self._require_own_look(node)
            self.declare(node)
        return self.places[node]

    def _require_own_look(self, name: str) -> None:
        """A name that comes again with its accents or spaces encoded otherwise would cut a node in two."""
        look = as_seen(name)
        if look in self.places or self._looks.setdefault(look, name) != name:
            raise InputError(f"{quoted(name)} is written in two ways that look alike; type it again in each place")

    def declare(self, node: Hashable) -> None:
        if node in self.places:
            raise InputError(f"node {quoted(node)} is repeated")
        require_size(len(self.places) + 1)
        self.places[node] = len(self.places)
        self._parents.append(set())

    def describe(self, node: Hashable, attributes: Mapping[Any, object]) -> None:
        """Keep a node's attributes. A later value replaces an earlier one, and a blank one removes it."""
        v = self.places[node]
        for key, value in attributes.items():
            values = self._attributes.setdefault(str(key), {})
            if is_given(value):
                values[v] = value if isinstance(value, str | Number) else f"a {type(value).__name__}"
            else:
                values.pop(v, None)

    def attribute(self, node: Hashable, key: str) -> object:
        return self._attributes.get(key, {}).get(self.places[node])

    def describe_edge(self, tail: Hashable, head: Hashable, attributes: Mapping[Any, object]) -> None:
        """Edges carry nothing. Record a branch, as LangGraph marks it, and note a weight that is lost."""
        for key, value in attributes.items():
            if (word := str(key).casefold()) == "conditional" and str(value).strip().casefold() not in _FALSE:
                self.branches.add(tail, head, str(attributes.get("data") or attributes.get("label") or ""), self.line)
            if word in ("weight", "size", "cost") and is_given(value):
                note("an edge's weight is not read, as only nodes have weights", str(key), line=self.line)

    def link(self, tail: Hashable, head: Hashable) -> bool:
        """Add an edge, and its ends if they are new. Returns whether the edge is."""
        if tail == head and (tail, head) not in self.branches:
            raise InputError(f"not a DAG: node {quoted(tail)} has an edge to itself")
        if tail not in self.places and isinstance(tail, str):
            self.suspect(tail)
        u, parents = self.mention(tail), self._parents[self.mention(head)]
        self._edges += 1
        require_size(1, self._edges)
        new = u not in parents
        parents.add(u)
        if not new:
            self.branches.repeated(tail, head)
            note("a repeated edge counts once", f"{tail} -> {head}", line=self.line)
        return new

    def suspect(self, name: str) -> None:
        """A name that nothing declares may be a slip for another, and would then pass for a source."""
        self._undeclared.setdefault(name, self.line)

    def _note_slips(self) -> None:
        sources = (name for name in self._undeclared if len(name) > 3 and not self._parents[self.places[name]])
        for name in islice(sources, MAX_SUSPECTS):
            if meant := likely_meant(name, self.places):
                words = f"{quoted(name)} is read as a source of its own (did you mean {quoted(meant[0])}?)"
                note(words, line=self._undeclared[name])

    def link_declared(self, tail: str, head: str) -> bool:
        """Add an edge, once all nodes have been declared."""
        return self.link(*(node if node in self.places else self._meant(node) for node in (tail, head)))

    def _meant(self, name: str) -> Hashable:
        if self._declared is None:
            self._declared, self._nodes = Index(map(str, self.places)), list(self.places)
        if (v := self._declared.find(name, self.line)) is None:
            raise InputError(f"{quoted(name)} is not among the nodes{suggestion(name, self._declared)}")
        return self._nodes[v]

    def dag(self, has_columns: bool = False, weight_fault: str | None = None) -> Dag:
        self._note_slips()
        if (kept := self.branches.resolved(self.places, self._parents)) is not None:
            self._keep(kept)
        nodes, parents = tuple(self.places), tuple(tuple(sorted(parents)) for parents in self._parents)
        try:
            dag = Dag(nodes, parents)
        except InputError:
            if labels := self._attributes.get("label"):
                Dag(shown_names(list(map(str, nodes)), labels), parents)  # which says the same with the labels
            raise
        vars(dag).update(_attributes=self._attributes, _has_columns=has_columns, _weight_fault=weight_fault)
        return dag

    def _keep(self, kept: Mapping[int, set[int]]) -> None:
        """Keep only these nodes, with these parents."""
        places = {v: place for place, v in enumerate(kept)}
        self.places = {node: places[v] for node, v in self.places.items() if v in kept}
        self._parents = [{places[u] for u in parents} for parents in kept.values()]
        for key, values in self._attributes.items():
            self._attributes[key] = {places[v]: value for v, value in values.items() if v in kept}
