"""From the labels of a search to the moves of the schedule that it has found.

To save memory, a label keeps only the label that it came from, and no move. So for each pair on the path, the plain
kernel lists the steps back from the later one again, until one leads to the earlier at the right cost.

The earlier label may be only an image of where that step leads, since the search keeps canonical positions. If it is
the reflection, say, then all earlier labels name the nodes by their reflections too. So the maps are composed along
the path, and each step is mapped back to the DAG's own nodes.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from verify.pebbling.engines.bitsets import nodes_of, permuting
from verify.pebbling.engines.moves import Action, making, transfers
from verify.pebbling.engines.searching.astar import COUNTERS, GOAL, HALT, UNLIMITED, Labels, ancestors_of, bare_labels
from verify.pebbling.engines.searching.automorphisms import Permutation
from verify.pebbling.engines.searching.backward import Backward


class _StepBack(NamedTuple):
    undone: int  # the mask of the node that was made, or 0 for transfers alone
    red: int  # before it
    blue: int
    calls: int
    transfers: int


class Tracer:
    """`kernel` and `problem` are the plain ones."""

    def __init__(
        self,
        backward: Backward,
        kernel: Any,
        problem: Any,
        automorphisms: Sequence[Permutation],
        interchangeable: Sequence[Sequence[int]],
    ) -> None:
        self._backward, self._kernel, self._problem, self._classes = backward, kernel, problem, interchangeable
        self._maps = [(images, permuting(images)) for images in automorphisms]

    def actions(self, labels: Labels) -> list[Action]:
        path = [labels.counters[GOAL]]
        while labels.origins[path[-1]] >= 0:
            path.append(labels.origins[path[-1]])
        steps: list[_StepBack] = []
        frame: Sequence[int] = ()  # what each node of a label is in the DAG, unless it is itself
        for later, earlier in pairwise(reversed(path)):
            run, images = self._between(labels, earlier, later)
            real = permuting(frame) if frame else int
            steps += [_StepBack(real(v), real(red), real(blue), c, t) for v, red, blue, c, t in run]
            frame = [frame[v] for v in images] if frame and images else frame or images
        return (_weighted_actions if self._backward.game.weights else _unit_actions)(self._backward, steps[::-1])

    def _between(self, labels: Labels, earlier: int, later: int) -> tuple[list[_StepBack], Permutation]:
        """The steps back to an image of the earlier label, and the map that makes the image, if one is needed."""
        here, there = ((labels.positions[2 * k], labels.positions[2 * k + 1]) for k in (later, earlier))
        paid = tuple(labels.costs[2 * earlier + k] - labels.costs[2 * later + k] for k in (0, 1))
        maps = {tuple(map(image_of, there)): images for images, image_of in self._maps} | {there: ()}
        for run in self._runs(*here):
            _, red, blue, _, _ = run[-1]
            if self._problem.priced and (sum(s.calls for s in run), sum(s.transfers for s in run)) != paid:
                continue
            if (red, blue) in maps:
                return run, maps[red, blue]
            if self._classes:
                order = self._sorting(red, blue)
                if (images := maps.get(tuple(map(permuting(order), (red, blue))))) is not None:
                    back = {to: v for v, to in enumerate(order)}
                    return run, tuple(back[v] for v in images or range(len(order)))
        raise RuntimeError("no step of the kernel leads from a label to the next")

    def _sorting(self, red: int, blue: int) -> list[int]:
        """The map that sorts interchangeable nodes as the kernel does: both colours first, then red, blue and none."""
        images = list(range(self._problem.nodes))
        for nodes in self._classes:
            for v, to in zip(sorted(nodes, key=lambda v: -2 * (red >> v & 1) - (blue >> v & 1)), nodes, strict=True):
                images[v] = to
        return images

    def _runs(self, red: int, blue: int) -> Iterator[list[_StepBack]]:
        """The single steps that make up each step of the search."""
        kernel, problem, run = self._kernel, self._problem, list[_StepBack]()
        while (step := kernel.forced_step(problem, red, blue, ancestors_of(problem, red | blue)))[1:3] != (red, blue):
            run.append(_StepBack(*step))
            red, blue = step[1:3]
        if run:
            yield run
            return
        for step in self._choices(red, blue):
            _, red, blue, _, _ = step
            loads = kernel.forced_loads(problem, red, blue, ancestors_of(problem, red | blue))
            yield [step, _StepBack(0, red ^ loads, blue | loads, 0, self._backward.size(loads))] if loads else [step]

    def _choices(self, red: int, blue: int) -> list[_StepBack]:
        steps = []

        def take(problem: Any, labels: Labels, origin: int, v: int, red: int, blue: int, *rest: int) -> bool:
            _, calls, transfers, _ = rest
            steps.append(_StepBack(v, red, blue, calls, transfers))
            return True

        counters = [UNLIMITED * (counter == HALT) for counter in range(COUNTERS)]
        alone = bare_labels((red, blue))._replace(counters=counters)
        self._kernel.choices(self._problem, alone, 0, ancestors_of(self._problem, red | blue), 0, take)
        return steps


def _unit_actions(backward: Backward, steps: list[_StepBack]) -> list[Action]:
    game, red, blue, operands, actions = backward.game, 0, backward.stored, 0, list[Action]()
    for v, next_red, next_blue, _, _ in [*steps, (0, *backward.end, 0, 0)]:
        if red.bit_count() > game.rules.context and not operands & ~next_red:
            red ^= 1 << nodes_of(operands & blue)[0]  # it was slid over, and is loaded again
        actions += transfers(
            game, *({*nodes_of(mask & ~backward.emitted)} for mask in (red, blue, next_red, next_blue))
        )
        if v:
            actions.append(making(game, v.bit_length() - 1))
            operands = backward.parents[v.bit_length() - 1]
        red, blue = next_red | v, next_blue
    return actions


def _weighted_actions(backward: Backward, steps: list[_StepBack]) -> list[Action]:
    game, positions = backward.game, [*((step.red, step.blue) for step in steps), backward.end]
    actions = _each("load", positions[0][0])
    for (v, red, blue, _, paid), (next_red, next_blue) in zip(steps, positions[1:], strict=True):
        loads, stores = next_red & ~red & ~v, next_blue & ~blue & ~backward.emitted
        if not v:
            actions += _each("load", loads) + _each("store", stores)
            continue
        if rest := paid - backward.size(loads | stores):  # an operand was slid over, and is loaded again
            kept = nodes_of(backward.parents[v.bit_length() - 1] & next_red & blue)
            loads |= next(1 << u for u in kept if game.sizes[u] == rest)
        actions += [making(game, v.bit_length() - 1), *_each("store", stores), *_each("load", loads)]
    return actions


def _each(op: str, nodes: int) -> list[Action]:
    return [(op, v) for v in nodes_of(nodes)]
