"""Shortest paths that end in a contradiction.

Each link has a length (see `links`). Dijkstra's search goes out from a source, and carries along the label that each
state would have if the links on its path were kept. A core is then two paths that end in different states with one
label, or in pins that give one variable two values. With bits, the search finds a core of length below 1 through the
source whenever there is one.

With more values, a step against a write has to learn what was overwritten, and takes the shortest pin at the state
where it arrives. Cores that need more than that are missed, but for one kind: writes to a variable of k values that
connect more than k states.

Take one variable of three values. State 3 reads like state 2 (entries 12 and 8), and both go to state 0:

>>> from verify.interfaces.domains import Domains
>>> from verify.interfaces.engines.bounding.links import AllLinks
>>> problem = Problem(1, [0, 1, 2, 2], [[0] * 4, [1] * 4, [2] * 4], [1] * 4, None, Domains((3,)))
>>> sorted(next(Paths(problem, AllLinks(problem)).cores(3, {}, radius=2)))
[12, 15]
"""

import heapq
from collections.abc import Iterator, Mapping

from verify.interfaces.engines.bounding.links import Links
from verify.interfaces.problem import Problem

Point = Mapping[int, float]
_Node = tuple[int, int]  # a state, and its label or offset
_Pin = tuple[float, int, int]  # a length, a condition, and the value that it pins
# A length, conditions and the state that they reach; the fields of the label that stay, the new one, and its variable.
_Step = tuple[float, tuple[int, ...], int, int, int, int]

VIOLATION = 1e-4
_NONE = 1 - VIOLATION, 0, 0  # a pin that is too long to use
_STEP = 1e-7  # added to each length, so that the shorter of two equally violated cores wins


class Paths:
    """For one set of lengths. Those may grow between searches, which then may find cores that are too long."""

    def __init__(self, problem: Problem, links: Links) -> None:
        self._problem, self._links = problem, links
        self._pins: dict[int, dict[int, list[_Pin]]] = {}
        self._steps: dict[int, list[_Step]] = {}
        self.effort = 0

    def cores(self, source: int, lengths: Point, radius: float) -> Iterator[list[int]]:
        """Cores of length below 1 that pass through `source`, within so many writes of it."""
        search = self._by_offsets if self._problem.domains.are_bits else self._by_labels
        return search(source, lengths, radius)

    def _by_offsets(self, source: int, lengths: Point, radius: float) -> Iterator[list[int]]:
        """For bits. A node has its label's offset from the source's, and every pin speaks of the source's label."""
        links, limit = self._links, 1 - VIOLATION
        best: dict[_Node, tuple[float, int, _Node | None]] = {(source, 0): (0.0, 0, None)}
        holder: dict[int, tuple[float, _Node]] = {}
        pins: dict[tuple[int, int], tuple[float, int, _Node]] = {}

        def path(node: _Node) -> list[int]:
            conditions = []
            _, condition, previous = best[node]
            while previous is not None:
                conditions.append(condition)
                _, condition, previous = best[previous]
            return conditions

        queue = [(0.0, 0, source, 0)]
        while queue:
            distance, hops, state, offset = heapq.heappop(queue)
            node = state, offset
            if distance > best[node][0]:
                continue
            self.effort += 2 + len(links[state]) // 3
            rival_distance, rival = holder.setdefault(offset, (distance, node))
            if rival != node and distance + rival_distance < limit:
                yield path(node) + path(rival)
                continue
            if hops >= radius:
                continue
            for condition, other, i, bit in links[state]:
                reach = distance + lengths.get(condition, condition < 0) + _STEP
                if reach >= limit:
                    continue
                value = bit ^ (offset >> i & 1)
                opposite = pins.get((i, 1 - value))
                if opposite and reach + opposite[0] < limit:
                    yield [condition, *path(node), opposite[1], *path(opposite[2])]
                    continue
                pin = pins.get((i, value))
                if pin is None or reach < pin[0]:
                    pins[i, value] = reach, condition, node
                if other != state:
                    following = other, offset ^ 1 << i
                    known = best.get(following)
                    if known is None or reach < known[0]:
                        best[following] = reach, condition, node
                        heapq.heappush(queue, (reach, hops + 1, *following))

    def _pins_at(self, state: int, lengths: Point) -> dict[int, list[_Pin]]:
        """For each variable, the shortest pin of each value, the shortest first."""
        if (found := self._pins.get(state)) is None:
            shortest: dict[tuple[int, int], _Pin] = {}
            for condition, _, i, value in self._links[state]:
                if value >= 0 and (length := lengths.get(condition, 0.0)) < shortest.get((i, value), _NONE)[0]:
                    shortest[i, value] = length, condition, value
            found = self._pins[state] = {}
            for (i, _), pin in sorted(shortest.items(), key=lambda item: item[1]):
                found.setdefault(i, []).append(pin)
            self.effort += 10 + len(self._links[state]) // 2
        return found

    def _shortest_pin(self, state: int, i: int, lengths: Point) -> _Pin | None:
        problem, reader = self._problem, state * self._problem.width + i
        if state not in self._pins and problem.weight(reader) and not lengths.get(reader):  # as a rule; saves its links
            return 0.0, reader, problem.domains.place(problem.reads[state], i)
        return next(iter(self._pins_at(state, lengths).get(i, ())), None)

    def _steps_from(self, state: int, lengths: Point) -> list[_Step]:
        """The shortest way to each neighbour."""
        if (found := self._steps.get(state)) is None:
            domains, shortest = self._problem.domains, dict[tuple[int, int, int], tuple[float, tuple[int, ...]]]()
            for condition, other, i, value in self._links[state]:
                way: tuple[int, ...] = (condition,)
                length = lengths.get(condition, 0.0) + _STEP
                if other == state or length >= 1 - VIOLATION:
                    continue
                if value < 0 or domains.sizes[i] == 2:
                    arrival = ~value if value < 0 else 1 - value
                elif pin := self._shortest_pin(other, i, lengths):
                    length, way, arrival = length + pin[0] + _STEP, (condition, pin[1]), pin[2]
                else:
                    continue
                if length < shortest.get((other, i, arrival), _NONE)[0]:
                    shortest[other, i, arrival] = length, way
            found = self._steps[state] = [
                (length, way, other, ~domains.masks[i], value << domains.shifts[i], 1 << i)
                for (other, i, value), (length, way) in shortest.items()
            ]
            self.effort += 10 + len(self._links[state])
        return found

    def _by_labels(self, source: int, lengths: Point, radius: float) -> Iterator[list[int]]:
        """A node's label has the source's likeliest value wherever its path has not `written` another."""
        limit, domains, variables = 1 - VIOLATION, self._problem.domains, range(self._problem.m)

        def path(node: _Node | None) -> list[int]:
            conditions: list[int] = []
            while node is not None:
                _, _, way, node = best[node]
                conditions += way
            return conditions

        own = [self._pins_at(source, lengths).get(i, [_NONE])[0] for i in variables]
        start = source, domains.label(value for _, _, value in own)
        best: dict[_Node, tuple[float, int, tuple[int, ...], _Node | None]] = {start: (0.0, 0, (), None)}
        holder: dict[int, _Node] = {}
        inherited: list[dict[int, tuple[float, int, _Node]]] = [{} for _ in variables]  # pins of the source's values
        queue = [(0.0, 0, *start)]
        while queue:
            distance, hops, state, label = heapq.heappop(queue)
            node = state, label
            if distance > best[node][0]:
                continue
            written, rival = best[node][1], holder.setdefault(label, node)
            if rival != node:
                needed = [own[i] for i in variables if (written ^ best[rival][1]) >> i & 1]
                if distance + best[rival][0] + sum(pin[0] for pin in needed) < limit:
                    yield path(node) + path(rival) + [pin[1] for pin in needed]
                    continue
            if hops >= radius:
                continue
            for i, pins in self._pins_at(state, lengths).items():
                for length, condition, value in pins:
                    if (reach := distance + length) >= limit:
                        break
                    if value == domains.sizes[i]:
                        yield [condition]
                    elif written >> i & 1:
                        if value != domains.place(label, i):
                            yield [condition, *path(node)]
                    elif reach < inherited[i].get(value, _NONE)[0]:
                        for other, pin in inherited[i].items():
                            if other != value and reach + pin[0] < limit:
                                yield [condition, *path(node), pin[1], *path(pin[2])]
                        inherited[i][value] = reach, condition, node
            steps = self._steps_from(state, lengths)
            self.effort += 5 + len(steps) // 2
            for length, way, other, others, value, bit in steps:
                following = other, label & others | value
                if (reach := distance + length) < best.get(following, _NONE)[0]:
                    best[following] = reach, written | bit, way, node
                    heapq.heappush(queue, (reach, hops + 1, *following))

    def crowded_lines(self, source: int, lengths: Point) -> Iterator[list[int]]:
        """For each variable of k > 2 values, Prim's tree of its writes from the source, if it reaches k + 1 states."""
        for i, size in enumerate(self._problem.domains.sizes):
            reached, tree, total, queue = set[int](), [], 0.0, [(0.0, 0, source)]
            while size > 2 and queue and total < 1 - VIOLATION and len(reached) <= size:
                length, condition, state = heapq.heappop(queue)
                if state not in reached:
                    reached.add(state)
                    tree.append(condition)
                    total += length
                    self.effort += len(self._links[state]) // 3
                    for condition, other, variable, _ in self._links[state]:
                        if variable == i and other not in reached:
                            heapq.heappush(queue, (lengths.get(condition, 0.0), condition, other))
            if len(reached) > size and total < 1 - VIOLATION:
                yield tree[1:]
