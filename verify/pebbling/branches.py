"""Conditional edges. All of a DAG is run, so the user says which of them are taken, and the rest are dropped.

A node goes with them if no source reaches it any more. This comes before the search for a cycle, as an agent's loop is
often closed by a branch that is not taken.

>>> branches = Branches()
>>> for head in ("again", "answer"):
...     branches.add("agent", head)
>>> with taking([("agent", "answer")]):
...     branches.resolved({"ask": 0, "agent": 1, "again": 2, "answer": 3}, [set(), {0, 2}, {1}, {1}])
{0: set(), 1: {0}, 3: {1}}
"""

import shlex
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice

from verify.errors import InputError, current_place, located, printable, quoted, suggestion
from verify.reading.notes import note

START, END = "__start__", "__end__"  # LangGraph's
_MAX_LISTED = 8

_WANTED: ContextVar[list[tuple[str, str]]] = ContextVar("branches")


@contextmanager
def taking(wanted: Sequence[tuple[str, str]]) -> Iterator[None]:
    """A block in which a graph is read with these conditional edges."""
    token = _WANTED.set(waiting := list(wanted))
    try:
        yield
    finally:
        _WANTED.reset(token)
    if waiting:
        raise InputError("branch: the graph has no conditional edge to choose")


@dataclass
class _Router:
    place: str
    must_choose: bool = False
    heads: dict[Hashable, str] = field(default_factory=dict)  # with the edges' labels


class Branches:
    """The conditional edges that a reader has met."""

    def __init__(self) -> None:
        self._routers: dict[Hashable, _Router] = {}
        self._marks: Counter[tuple[Hashable, Hashable]] = Counter()
        self._repeats: Counter[tuple[Hashable, Hashable]] = Counter()

    def add(self, tail: Hashable, head: Hashable, label: str = "", line: int = 0, certain: bool = True) -> None:
        """Where only the drawing suggests a choice, it is not `certain`, and all edges count unless one is chosen."""
        place = f"line {line}" if line else "".join(p for p in current_place()[-1:] if p.startswith(("line ", "edge ")))
        router = self._routers.setdefault(tail, _Router(place))
        router.heads[head], router.must_choose = label, router.must_choose or certain
        self._marks[tail, head] += 1

    def repeated(self, tail: Hashable, head: Hashable) -> None:
        self._repeats[tail, head] += 1

    def __contains__(self, edge: tuple[Hashable, Hashable]) -> bool:
        """Whether the edge is conditional each time that it is given."""
        return self._marks[edge] > self._repeats[edge]

    def resolved(self, places: Mapping[Hashable, int], parents: Sequence[set[int]]) -> dict[int, set[int]] | None:
        """The nodes that are left, with their parents. None if there is nothing to drop."""
        end = places.get(END) if START in places else None
        if not self._routers and end is None:
            return None
        nodes, chosen = list(places), self._chosen() if self._routers else {}
        untaken = {
            (places[tail], places[head])
            for tail, router in self._routers.items()
            for head in router.heads
            if (tail, head) in self and head not in chosen.get(tail, () if router.must_choose else router.heads)
        }
        live = _live(parents, untaken)
        self._mind_routers({tail: places[tail] in live for tail in self._routers}, chosen)
        if dropped := [str(node) for v, node in enumerate(nodes) if v not in live and v != end]:
            note("left out, as only other branches reach them", *dropped)
        if end is not None:
            note(f"{quoted(END)} marks the end of a LangGraph graph, and is no node")
            if stray := [str(nodes[v]) for v in sorted(live) if not parents[v] and nodes[v] not in (START, END)]:
                note("no edge leads to a node, so it is a source; a router may not say that it leads there", *stray)
        live -= {end}
        return {v: {u for u in parents[v] if u in live and (u, v) not in untaken} for v in sorted(live)}

    def _chosen(self) -> dict[Hashable, set[Hashable]]:
        tails, waiting, chosen = {str(t): t for t in self._routers}, _WANTED.get([]), dict[Hashable, set[Hashable]]()
        for first, rest in waiting:
            text = f"{first}={rest}"  # a name may hold an equals sign itself
            name = next((name for name in (first, *tails) if name in tails and text.startswith(f"{name}=")), None)
            if name is None:
                hint = suggestion(first, tails) or f"; they leave {_listed(list(tails))}"
                raise InputError(f"branch: no conditional edge leaves {quoted(first)}{hint}")
            heads, wanted = self._routers[tails[name]].heads, text[len(name) + 1 :]
            found = {head for head in heads if str(head) == wanted}
            if not (found := found or {head for head, label in heads.items() if label == wanted}):
                edge = f"from {quoted(name)} to {quoted(wanted)}"
                raise InputError(f"branch: no conditional edge leads {edge}; they lead to {_listed(list(heads))}")
            chosen.setdefault(tails[name], set()).update(found)
        waiting.clear()
        return chosen

    def _mind_routers(self, runs: Mapping[Hashable, bool], chosen: Mapping[Hashable, object]) -> None:
        for tail, router in self._routers.items():
            heads = [head for head in router.heads if (tail, head) in self]
            if not runs[tail] and tail in chosen:
                note("--branch is not used for a node that the other branches leave out", str(tail))
            if not runs[tail] or tail in chosen or not heads:
                continue
            with located(router.place) if router.place and router.place not in current_place() else nullcontext():
                if not router.must_choose:
                    note("all edges from a decision count; --branch FROM=TO takes only one", str(tail))
                    continue
                flag = printable(shlex.quote(f"{tail}={heads[0]}"[:200]))
                raise InputError(
                    f"the way from {quoted(tail)} to {_listed(heads, 'or')} is conditional, but all of a DAG is run; "
                    f"say which is taken, as in --branch {flag}"
                )


def _live(parents: Sequence[set[int]], untaken: set[tuple[int, int]]) -> set[int]:
    """All nodes but those that a source reaches only through edges that are not taken."""
    children: list[list[int]] = [[] for _ in parents]
    for v, tails in enumerate(parents):
        for u in tails:
            children[u].append(v)

    def reached(starts: set[int], avoided: set[tuple[int, int]]) -> set[int]:
        seen, waiting = set(starts), list(starts)
        for u in waiting:
            waiting += (new := [v for v in children[u] if v not in seen and (u, v) not in avoided])
            seen.update(new)
        return seen

    sources = {v for v, tails in enumerate(parents) if not tails}
    if not sources:  # a loop back to the first node
        return reached({0}, untaken) | (set(range(len(parents))) - reached({0}, set()))
    return reached(sources | (set(range(len(parents))) - reached(sources, set())), untaken)


def _listed(names: Sequence[Hashable], word: str = "and") -> str:
    shown = [*map(quoted, islice(names, _MAX_LISTED)), *["others"] * (len(names) > _MAX_LISTED)]
    return f" {word} ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
