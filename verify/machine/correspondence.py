"""Runs and pebblings, each from the other (Theorem 1 of arXiv 2610.02488)."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from verify.errors import InputError, quoted
from verify.machine.blocks import Block, Event, Origin
from verify.machine.core import Machine
from verify.pebbling.board import finished
from verify.pebbling.dag import Dag
from verify.pebbling.game import Step
from verify.pebbling.reading import Graph, read_dag
from verify.pebbling.results.schedule import Schedule
from verify.pebbling.rules import Rules
from verify.pebbling.setting import Setting
from verify.reading.arguments import refuse
from verify.reading.notes import reads_files

Compute = Callable[[Hashable, list[Block], Block | None], Block]

_BREAKS = {
    "input": "its input is streamed, and the correspondence is for inputs in memory",
    "constant": "a constant brings a value that no load or call has paid for",
    "tool": "a tool makes a value that no model call has paid for",
}


def play(
    machine: Machine,
    dag: Dag,
    held: dict[int, Block],
    compute: Compute,
    delivered: Callable[[int, Block], None],
    steps: Iterable[Step],
) -> None:
    """Make each move one step of the machine. `held` has each node in context, and a node's address is itself."""
    for op, v, over in steps:
        node = dag.nodes[v]
        if op in ("input", "load", "compute") and v in held:  # a pebble that is placed twice is one pebble
            machine.evict(held.pop(v))
        if op == "compute":
            held[v] = compute(node, [held[u] for u in dag.parents[v]], None if over is None else held.pop(over))
            delivered(v, held[v])
        elif op in ("input", "load"):
            held[v] = machine.input() if op == "input" else machine.load(node)
        elif op == "store":
            machine.store(held[v], node)
        elif op == "emit":
            machine.emit(held[v])
        elif op == "evict":
            machine.evict(held.pop(v))
        else:
            machine.delete(node)


@reads_files
def to_pebbling(dag: Graph, machine: Machine, *, encoding: str | None = None) -> Schedule:
    """The legal pebbling of a traced run, which takes no more calls or transfers than the run did.

    A node has a pebble wherever the run holds at least one copy of it.

    Parameters
    ----------
    dag : Dag, networkx.DiGraph, dict, str or path
        Whatever `read_dag` takes.
    machine : Machine
        Made with `trace=True`. Its run must start with each source stored at its own node as the address, give each
        model call its node as the opcode and that node's predecessors among its arguments, and end with the sinks in
        memory.
    encoding : str, optional
        Of the DAG's file, such as "cp1251". By default it is detected.

    Returns
    -------
    Schedule
        The moves, with inputs in memory.

    Raises
    ------
    InputError
        If the run is not of that kind. The message says which condition fails.

    Examples
    --------
    >>> machine = Machine(2, stored={"x0": 1}, model=lambda node, value: value + 1, trace=True)
    >>> machine.store(machine.call("x1", machine.load("x0")), "x1")
    >>> [move.op for move in to_pebbling("chain:1", machine).moves]
    ['load', 'compute', 'store']
    """
    if not isinstance(machine, Machine):
        refuse("machine", "a Machine", machine)
    if machine.events is None:
        raise InputError("the run was not traced; make the machine with trace=True")
    graph = read_dag(dag)
    copies = _Copies(graph)
    for event in machine.events:
        copies.follow(event)
    sliding = any(over is not None for _, _, over in copies.steps)
    setting = Setting.of(graph, Rules(machine._slots, machine._cells, sliding=sliding))
    if copies.stored != Counter(setting.game.given):
        raise InputError("the run did not start with exactly the sources in memory")
    if missing := [v for v in sorted(setting.game.sinks) if not copies.blue[v]]:
        raise InputError(
            f"sink {quoted(graph.names[missing[0]])} is not in memory at the end; emitting it stores nothing"
        )
    return Schedule(*finished(setting.game, copies.steps).cost, setting, copies.steps)


class _Copies:
    """Counts the blocks that hold each node. The first copy places a pebble, and the last one to go takes it away."""

    def __init__(self, dag: Dag) -> None:
        self._dag, self._places = dag, {node: v for v, node in enumerate(dag.nodes)}
        self.red, self.blue, self.stored = Counter[int](), Counter[int](), Counter[int]()
        self.steps: list[Step] = []

    def _node(self, origin: Origin) -> int:
        if (v := self._places.get(origin.name)) is None or (origin.kind == "model") != bool(self._dag.parents[v]):
            raise InputError(f"the {origin.kind} block {quoted(origin.name)} is no such node of the DAG")
        return v

    def _drop(self, op: str, v: int) -> None:
        copies = self.red if op == "evict" else self.blue
        copies[v] -= 1
        self.steps += [(op, v, None)] * (not copies[v])

    def _place(self, op: str, v: int, over: int | None = None) -> None:
        copies = self.blue if op == "store" else self.red
        self.steps += [(op, v, over)] * (not copies[v])
        copies[v] += 1

    def follow(self, event: Event) -> None:
        if event.op in _BREAKS:
            raise InputError(f"the run is no pebbling: {_BREAKS[event.op]}")
        if event.origin is None or event.op in ("observe", "emit"):
            return
        v, old = self._node(event.origin), None if event.replaced is None else self._node(event.replaced)
        if event.op == "start":
            self.blue[v] = self.stored[v] = 1
        elif event.op in ("evict", "delete"):
            self._drop(event.op, v)
        elif event.op in ("load", "copy"):
            self._place("load", v)
        elif event.op == "store" and old != v:
            if old is not None:
                self._drop("delete", old)
            self._place("store", v)
        elif event.op == "model":
            self._compute(v, set(map(self._node, event.arguments)), old)

    def _compute(self, v: int, arguments: set[int], old: int | None) -> None:
        parents = self._dag.parents[v]
        if not arguments.issuperset(parents):
            raise InputError(f"the call of {quoted(self._dag.names[v])} was not given all its predecessors")
        if old in parents and self.red[old] == 1 and not self.red[v]:
            self.red[old] = 0
            self._place("compute", v, old)
        elif old != v:
            if old is not None:
                self._drop("evict", old)
            self._place("compute", v)
