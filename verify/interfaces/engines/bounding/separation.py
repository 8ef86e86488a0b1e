"""Separation: finding cuts that a fractional point violates.

A point gives each entry the degree h[e] in [0, 1] to which it is changed; entries left out are kept. Take h[e] as the
length of e's link in the graph of conditions. A core is then violated if its total length is below 1, and shortest
paths find one.

In a switch that cannot be turned on (see `problem`), state 0 reads 0 by entry 0, and writing 1 stays there by entry 2:

>>> switch = Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=None)
>>> separator = Separator(switch)
>>> separator.follow([2])
>>> separator.cores({2: 0.5})[0].reason, separator.cores({2: 1.0})
({'core': [0, 2]}, [])
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import combinations, islice

import numpy as np

from verify.interfaces.engines.bounding import cuts
from verify.interfaces.engines.bounding.compiled_paths import CompiledPaths, can_compile
from verify.interfaces.engines.bounding.cuts import Cut
from verify.interfaces.engines.bounding.links import AllLinks, Links
from verify.interfaces.engines.bounding.paths import VIOLATION, Paths, Point
from verify.interfaces.engines.placing.pieces import minimal_core
from verify.interfaces.problem import Core, Problem

_CORES_PER_SOURCE = 4
_PLAIN_EFFORT = 20_000  # about as long as it takes to load the compiled search


class Separator:
    """Searches the graph of charged entries for violated cores, cliques, covers and cardinality cuts."""

    def __init__(self, problem: Problem, links: Links | None = None) -> None:
        self._problem = problem
        self._suspects: list[int] = []
        self._changed: set[int] = set()
        self.effort = 0
        self._links = AllLinks(problem) if links is None else links
        self._tracks_labels = problem.cubes is not None and problem.domains.are_bits
        self._equivalents = cache(problem.equivalents)
        will_compile = links is None and can_compile(problem)
        self._plain_effort_left = _PLAIN_EFFORT + problem.n * problem.width if will_compile else math.inf

    @cached_property
    def compiled(self) -> CompiledPaths:
        self._plain_effort_left = -1
        return CompiledPaths(self._problem, self._links)

    def follow(self, changed: list[int]) -> None:
        """Start searches at the conditions failed by the candidate that changes these entries: every core holds one."""
        problem = self._problem
        self._changed = set(changed)
        self._suspects = [
            e for e in changed if problem.weight(e) or (self._tracks_labels and e % problem.width < problem.m)
        ]

    def cores(self, h: Point, radius: float = math.inf, exhaustive: bool = True) -> list[Cut]:
        """Violated cores within so many writes of a source.

        With bits and no limit, none only if there is none; unless it is not `exhaustive`, and may miss long ones.
        """
        problem, lengths = self._problem, dict(h)
        sources = self._suspects
        if self._tracks_labels:
            flipped = [e for e, value in lengths.items() if value > VIOLATION and e % problem.width < problem.m]
            lengths.update((~e, 1 - lengths[e]) for e in flipped)
            sources = sources + [~e for e in flipped if e not in self._changed]
        states = [*{max(c, ~c) // problem.width: None for c in sources if lengths.get(c, 0.0) < 1 - VIOLATION}]
        if self._plain_effort_left < 0:
            cores = self.compiled.cores(states, lengths, radius, _CORES_PER_SOURCE)
            self.effort += self.compiled.effort + len(h) // 4
            if cores or radius < math.inf or not exhaustive:
                return list(map(cuts.core, cores))
        found: dict[Core, None] = {}
        table, paths = dict(lengths), Paths(problem, self._links)
        for state in states:
            walks = list(islice(paths.cores(state, table, radius), _CORES_PER_SOURCE))
            if not problem.domains.are_bits:
                walks += paths.crowded_lines(state, table)
            found.update((tuple(sorted(set(walk))), None) for walk in walks)
            if not walks:  # no violated core touches this state, so later searches need not enter it
                for condition, *_ in self._links[state]:
                    table[condition] = 1.0
        self.effort += (effort := sum(20 + 2 * len(core) ** 2 for core in found) + len(h) // 2 + paths.effort)
        self._plain_effort_left -= effort
        smallest = {minimal_core(problem, sorted(c, key=lambda e: -lengths.get(e, 0.0))): None for c in found}
        return [cuts.core(core) for core in smallest]

    def cliques(self, h: Point) -> list[Cut]:
        """Violated cliques among the conditions on one variable at one state.

        The state has one value there, and along a bit one neighbour. Conditions that disagree on either exclude each
        other.
        """
        problem, found = self._problem, []
        places: dict[tuple[int, int], None] = {}
        for entry, value in h.items():
            if VIOLATION < value < 1 - VIOLATION:
                x, y, i, _ = problem.effect(entry)
                places[x, i] = places[y, i] = None
        for state, variable in places:
            strongest: dict[tuple[int, int], tuple[float, int]] = {}
            for condition, other, i, bit in self._links[state]:
                if i == variable:
                    met = h.get(~condition, 0.0) if condition < 0 else 1 - h.get(condition, 0.0)
                    strongest[bit, other] = max(strongest.get((bit, other), (-1.0, 0)), (met, condition))
            sides = []
            size = problem.domains.sizes[variable]
            for side in range(size):
                edges = [best for (bit, other), best in strongest.items() if bit == side and other != state]
                pin = [strongest[side, state]] if (side, state) in strongest else []
                groups = [edges, pin] if size == 2 else [[edge] for edge in edges] + [pin]
                sides.append(max(groups, key=lambda group: (sum(met for met, _ in group), len(group))))
            members = [member for side in sides for member in side]
            if len(members) > 2 and sum(met for met, _ in members) > 1 + VIOLATION:
                found.append(cuts.clique(sorted(condition for _, condition in members)))
        return found

    def pigeons(self, h: Point) -> list[Cut]:
        """Violated pigeonhole cuts, at the states to which the suspects lead. For bits, cliques say the same."""
        problem, found = self._problem, []
        if problem.domains.are_bits:
            return []
        ends = {(y, i) for x, y, i, _ in map(problem.effect, self._suspects) if x != y}
        for y, i in sorted(ends):
            arriving = defaultdict(list)
            for condition, other, variable, value in self._links[y]:
                if variable == i and value >= 0 and other != y and problem.effect(condition)[1] == y:
                    arriving[value].append(condition)
            for writes in arriving.values():
                if len(writes) >= (size := problem.domains.sizes[i]):
                    found += [cut for cut in [cuts.pigeons(writes, size)] if cut.shortfall(h) > VIOLATION]
        self.effort += 10 * len(ends)
        return found

    def covers(self, h: Point, cap: int, representatives: Iterable[int]) -> list[Cut]:
        """Violated covers: entries of one column that are nearly all changed, and together too heavy.

        The `representatives` and their equivalents may join a cover.
        """
        problem, found, budgets = self._problem, [], self._problem.budgets
        columns = defaultdict(list)
        for entry in h:
            if problem.weight(entry):
                columns[problem.budget(entry)].append(entry)
        for column, entries in columns.items():
            chosen, total = [], 0
            for entry in sorted(entries, key=lambda e: (-round(h[e], 6), -problem.weight(e))):
                if total > cap or h[entry] < VIOLATION:
                    break
                chosen.append(entry)
                total += problem.weight(entry)
            if total <= cap:
                continue
            for entry in sorted(chosen, key=problem.weight):
                if total - problem.weight(entry) > cap:
                    chosen.remove(entry)
                    total -= problem.weight(entry)
            if cuts.cover(chosen, len(chosen) - 1).shortfall(h) < -0.5:
                continue
            others = {e for first in representatives for e in self._equivalents(first) if e % budgets == column}
            # Another entry may join if the lightest len(chosen) of them all are still too heavy.
            lightest = [-problem.weight(entry) for entry in chosen]
            heapq.heapify(lightest)
            most = len(chosen) - 1
            for entry in sorted(others - set(chosen), key=lambda e: (-problem.weight(e), e)):
                saved = max(0, -lightest[0] - problem.weight(entry))
                if total - saved <= cap:
                    break
                total -= saved
                heapq.heappushpop(lightest, -problem.weight(entry))
                chosen.append(entry)
            cut = cuts.cover(sorted(chosen), most)
            if cut.shortfall(h) > 100 * VIOLATION:
                found.append(cut)
        return found

    def cardinalities(self, h: Point) -> list[Cut]:
        """Violated cardinality cuts, on single variables, pairs and whole labels. Only without added states."""
        problem, found = self._problem, []
        if problem.cubes is None:
            return []
        if not problem.domains.are_bits:
            return self.crowded_pins(h, readers_only=False)
        m, width = problem.m, problem.width
        doubts: dict[int, list[float]] = {}  # for each state and bit: how far it is from the nearest label
        labels = list(problem.reads)
        for entry, value in h.items():
            x, i = divmod(entry, width)
            if i < m and value > VIOLATION:
                labels[x] ^= (value > 0.5) << i
                doubts.setdefault(x, [0.0] * m)[i] = min(value, 1 - value)
        masks = {sum(1 << i for i in bits) for size in (1, 2, m) for bits in combinations(range(m), size)}
        by_label = Counter(labels)
        for mask in sorted(masks):
            bits = [i for i in range(m) if mask >> i & 1]
            mass: defaultdict[int, float] = defaultdict(float)
            for label, count in by_label.items():
                mass[label & mask] += count
            shares = {}
            for x, doubt in doubts.items():
                label, share = labels[x] & mask, 1 - sum(doubt[i] for i in bits)
                shares[x] = {label: share} | {label ^ 1 << i: share + 2 * doubt[i] - 1 for i in bits}
                mass[label] -= 1
                for label, share in shares[x].items():
                    mass[label] += max(share, 0.0)
            for label, total in mass.items():
                if total > (problem.n >> len(bits)) + 100 * VIOLATION:
                    states = [
                        x
                        for x in range(problem.n)
                        if (shares[x].get(label, 0.0) > VIOLATION if x in shares else labels[x] & mask == label)
                    ]
                    found.append(cuts.cardinality(problem, range(problem.n) if len(bits) == 1 else states, mask, label))
        return found

    def crowded_pins(self, h: Point, readers_only: bool) -> list[Cut]:
        """With more than two values a changed reader pins nothing, so a state counts by its best kept pins.

        A state has many writes that pin it, and the next point evades a cut on one by another. So readers go first.
        """
        problem, bulk, sizes = self._problem, self._problem.bulk, self._problem.domains.sizes
        lengths = np.zeros(problem.n * problem.width)
        lengths[list(h)] = list(h.values())
        entries = bulk.charged[bulk.charged % problem.width < problem.m] if readers_only else bulk.charged
        entries = bulk.ordered(entries, lengths[entries].round(6) + 1e-7 * (entries % problem.width >= problem.m))
        _, y, i, a = bulk.effects(entries).T
        first = np.unique(y * problem.m + i, return_index=True)[1]
        pins: defaultdict[int, dict[int, tuple[int, int]]] = defaultdict(dict)  # by state and variable
        for entry, state, variable, value in np.stack([entries, y, i, a], 1)[first].tolist():
            if value < sizes[variable]:
                pins[state][variable] = value, entry
        found = []
        for given in {given for size in (1, 2, problem.m) for given in combinations(range(problem.m), size)}:
            groups = defaultdict[tuple[int, ...], list[tuple[int, ...]]](list)
            for known in pins.values():
                if all(k in known for k in given):
                    values, conditions = zip(*map(known.__getitem__, given), strict=True)
                    if sum(h.get(entry, 0.0) for entry in conditions) < 1 - VIOLATION:
                        groups[values].append(conditions)
            most = problem.n // math.prod(sizes[k] for k in given)
            crowds = (cuts.pinned(rows, most) for rows in groups.values() if len(rows) > most)
            found += [cut for cut in crowds if cut.shortfall(h) > 100 * VIOLATION]
            self.effort += 2 * len(pins)
        self.effort += len(entries) // 4
        return found
