"""One search: its labels, the choice between the plain and the compiled kernel, and what comes of it."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from verify.checker.pebbling.floors import pareto
from verify.checker.pebbling.game import Cost
from verify.checker.pebbling.reduced import by_pebbles, twins
from verify.checker.pebbling.regression import Regression, Undoing, bits
from verify.pebbling.engines.ledger import LabelSet
from verify.pebbling.engines.scheduling.moves import Action, making, transfers
from verify.pebbling.engines.searching import kernel
from verify.pebbling.engines.searching.astar import (
    CLOSED,
    COUNTERS,
    EFFORT,
    FULL,
    GOAL,
    HALT,
    KNOWN,
    SIZE,
    UNLIMITED,
    WAITING,
    Labels,
)
from verify.pebbling.engines.searching.symmetries import Symmetry, mirror, symmetries

MAX_COMPILED_NODES = 1024
_PLAIN_EFFORT = 15_000  # about as long as it takes to load the compiled kernel
_WIDEST_PLAIN, _WIDEST = 50_000, 200_000_000  # the steps back from one label, past which a search gives up
_MOST_LABELS = 1 << 30  # their numbers have 32 bits
_SYMMETRY_EFFORT = 10_000  # a shorter search is over before its symmetries would be found
_MASKS = ("parents", "ancestors", "kinds", "images", "twins")
_FIXED = ("known", "quotas", "tally")
_loaded: dict[tuple[str, int], bool] = {}  # by kind and width, whether a kernel that was tried could be compiled


@dataclass
class Effort:
    """The steps that all searches of one question have tried. It stands in for a clock, and always runs the same."""

    spent: int = 0

    @property
    def slice(self) -> int:
        return min(2000 + self.spent // 8, 3_000_000)


class Search:
    """`beam` limits the labels that are expanded at each level. Unless `priced`, any finished game will do."""

    _plain: Any = kernel
    _kind, _cost_code, _most_known = "reduced-labels", "i", 256
    _reduces = True

    def __init__(
        self, rules: Regression, effort: Effort, max_bytes: int, *, priced: bool = True, beam: int = UNLIMITED
    ) -> None:
        n, cost_bytes, keys = len(rules.parents), array(self._cost_code).itemsize, 1 + self._plain.PAIRED
        self._rules, self._effort, self._priced = rules, effort, priced
        self._width = max(64, 1 << (n - 1).bit_length())
        # The fields of `Labels` that grow: the bits of an entry (0 for a mask), and the entries for each label.
        self._growing = {"positions": (0, 2), "costs": (8 * cost_bytes, 2), "origins": (32, 1), "status": (8, 1)}
        self._growing |= {"keys": (64, keys), "queue": (32, 1), "links": (32, int(self._reduces))}
        self._most = min(max(256, max_bytes // (self._width // 4 + 2 * cost_bytes + 8 * keys + 28)), _MOST_LABELS)
        self._symmetries: list[Symmetry] | None = None
        self._twins: list[list[int]] = []
        self._mirrors: list[tuple[Symmetry, Callable[[int], int]]] = []
        self._kernel, self._is_plain = self._plain, True
        self._board = self._new_board([rules.stored, rules.streamed, rules.emitted], beam)
        tally = [int(counter in (SIZE, WAITING)) for counter in range(COUNTERS)]  # one open label: the end
        fixed = [0] * 2 * self._most_known, [0] * (n + 1), tally
        self._labels = Labels([*rules.end], [], [-1], [], [], [], [], [], *fixed, 0, 0)
        self._grow(256)

    def _new_board(self, kinds: list[int], beam: int) -> Any:
        rules, game, n = self._rules, self._rules.game, len(self._rules.parents)
        limits = min(game.context, n), rules.memory, game.recompute, game.sliding, rules.fused, self._priced, beam
        return kernel.Board(rules.parents, rules.ancestors, [*kinds, 0], n, *limits, [], 0, [], 0)

    @property
    def spent(self) -> int:
        return self._labels.tally[EFFORT]

    @property
    def is_full(self) -> bool:
        return self._labels.tally[SIZE] >= self._most

    def advance(self, effort: int, known: list[Cost]) -> int:
        """Search on, for games that add to the known frontier. Returns the kernel's reason to stop."""
        narrow = self._width <= MAX_COMPILED_NODES
        if self._effort.spent > _PLAIN_EFFORT or (self._kind, self._width) in _loaded:
            self._turn_compiled()
        exact = self._board.beam == UNLIMITED  # mirroring slows a beam by more than it widens it
        if self._symmetries is None and self._reduces and self._effort.spent > _SYMMETRY_EFFORT and narrow and exact:
            self.use_symmetries()
        before, self._labels.tally[KNOWN] = self.spent, min(len(known), self._most_known) if self._priced else 0
        for k, cost in enumerate(known[-self._most_known :]):
            self._labels.known[2 * k], self._labels.known[2 * k + 1] = cost
        while True:
            self._labels.tally[HALT] = self.spent + effort + (_WIDEST_PLAIN if self._is_plain else _WIDEST)
            if (outcome := self._kernel.advance(self._board, self._labels, before + effort)) != FULL:
                break
            if self._labels.tally[SIZE] >= self._labels.room < self._most:
                # Growing copies the labels, so the last step comes while they fill half of their memory at most.
                self._grow(self._labels.room * 2 if self._labels.room * 4 <= self._most else self._most)
            elif self.spent <= self._labels.tally[HALT] or not self._turn_compiled():
                break
        self._effort.spent += self.spent - before
        return int(outcome)

    def use_symmetries(self) -> None:
        """From now on, keep one image of each position. The labels so far stay as they are."""
        rules = self._rules
        self._symmetries = symmetries(rules.game)
        self._mirrors, self._twins = [(symmetry, mirror(symmetry)) for symmetry in self._symmetries], twins(rules.game)
        moved = sum({1 << v for symmetry in self._symmetries for v, image in enumerate(symmetry) if v != image})
        masks = {
            "kinds": [rules.stored, rules.streamed, rules.emitted, moved],
            "images": [1 << image for symmetry in (range(len(rules.parents)), *self._symmetries) for image in symmetry],
            "twins": [sum(1 << v for v in nodes) for nodes in self._twins],
        }
        columns = {name: self._column(0, values, len(values)) for name, values in masks.items()}
        self._board = self._board._replace(**columns, symmetries=len(self._symmetries), classes=len(self._twins))

    def _turn_compiled(self) -> bool:
        """Whether the search has just left the plain kernel. Where no machine code can be made or run, it stays."""
        key, plain = (self._kind, self._width), (self._board, self._labels)
        if not self._is_plain or self._width > MAX_COMPILED_NODES or not _loaded.get(key, True):
            return False
        try:
            self.compile()
        except (ImportError, OSError, RuntimeError):
            self._board, self._labels = plain
            self._is_plain, _loaded[key] = True, False
        return _loaded[key]

    def compile(self) -> None:
        """Go on with the compiled kernel, which takes the very same steps."""
        from verify.pebbling.engines.compiler.native import compiled

        self._is_plain = False
        for name, old in self._board._asdict().items():
            if isinstance(old, list):
                width = 0 if name in _MASKS else 64
                self._board = self._board._replace(**{name: self._column(width, old, len(old))})
        numbers = {name: getattr(self._labels, name) for name in _FIXED}
        self._labels = self._labels._replace(**{name: self._column(64, old, len(old)) for name, old in numbers.items()})
        self._widen(self._labels.room)
        self._kernel = compiled(self._plain, self._width, self._board, self._labels)
        _loaded[self._kind, self._width] = True
        self._kernel.rehash(self._board, self._labels)

    def _column(self, width: int, values: Any, size: int) -> Any:
        if self._is_plain:
            return values + [0] * (size - len(values))
        from verify.pebbling.engines.compiler.native import Column

        return Column(width or self._width, not width, values, size)

    def _grow(self, room: int) -> None:
        self._widen(room)
        self._kernel.rehash(self._board, self._labels)

    def _widen(self, room: int) -> None:
        self._labels = self._labels._replace(table=[])
        for name, (width, entries) in self._growing.items():  # one at a time, so that only one is held twice
            column = self._column(width, getattr(self._labels, name), entries * room)
            self._labels = self._labels._replace(**{name: column})
        slots = 1 << (room * 3 // 2).bit_length()
        self._labels = self._labels._replace(table=self._column(32, [], slots), room=room, slots=slots)

    def floor(self, known: list[Cost]) -> list[Cost]:
        """With no beam, a game passes through an open label or is no better than a known one."""
        labels = self._labels
        if not labels.tally[WAITING]:
            return known
        calls, least = self._first_key()
        return pareto([*known, (calls, least), (calls + 1, self._kernel.fewest_transfers(labels))])

    def _first_key(self) -> Cost:
        return divmod(self._labels.keys[0] >> kernel.TIE_BITS, 1 << kernel.TRANSFER_BITS)

    def closed_labels(self, most: int) -> LabelSet | None:
        """The proof of the floor, unless it has more labels than that."""
        labels: Any = self._labels
        size, used = self._width // 8, labels.tally[SIZE]
        if self._is_plain:
            cells = [2 * k + half for k in range(used) if labels.status[k] == CLOSED for half in (0, 1)]
            if len(cells) > 2 * most:
                return None
            masks = b"".join(labels.positions[cell].to_bytes(size, "little") for cell in cells)
            costs = array(self._cost_code, (labels.costs[cell] for cell in cells)).tobytes()
            return LabelSet(size, masks, costs, self._cost_code, self._kind, self._symmetries or ())
        closed = labels.status.array[:used] == CLOSED
        if closed.sum() > most:
            return None
        columns = labels.positions.array, labels.costs.array
        masks, costs = (column[: 2 * used].reshape(-1, 2)[closed].tobytes() for column in columns)
        return LabelSet(size, masks, costs, self._cost_code, self._kind, self._symmetries or ())

    def found(self) -> list[Action]:
        """The game through the start that has just been found."""
        labels = self._labels
        path = [labels.tally[GOAL]]
        while labels.origins[path[-1]] >= 0:
            path.append(labels.origins[path[-1]])
        steps: list[Undoing] = []
        frame: Sequence[int] = range(len(self._rules.parents))  # what each node of a label is in the game
        for later, earlier in pairwise(reversed(path)):
            run, symmetry = self._between(earlier, later)
            played = mirror(frame) if self._symmetries or self._twins else int
            steps += [(played(v), played(red), played(blue), c, t) for v, red, blue, c, t in run]
            frame = [frame[v] for v in symmetry] or frame
        return self._actions(steps[::-1])

    def _actions(self, steps: list[Undoing]) -> list[Action]:
        rules, game = self._rules, self._rules.game

        def nodes(mask: int) -> set[int]:
            return {v.bit_length() - 1 for v in bits(mask & ~rules.emitted)}

        red, blue, actions = 0, rules.stored, list[Action]()
        for v, next_red, next_blue, _, _ in [*steps, (0, *rules.end, 0, 0)]:
            if red.bit_count() > game.context and not (read := self._read(actions)) & ~next_red:
                red ^= bits(read & blue)[0]  # it was slid over, and is loaded again
            actions += transfers(game, nodes(red), nodes(blue), nodes(next_red), nodes(next_blue))
            actions += [making(game, v.bit_length() - 1)] if v else []
            red, blue = next_red | v, next_blue
        return actions

    def _read(self, actions: list[Action]) -> int:
        return self._rules.parents[actions[-1][1]]

    def _between(self, earlier: int, later: int) -> tuple[list[Undoing], Symmetry]:
        """The steps back to an image of the earlier label, and the symmetry that makes the image, if one is needed.

        The kernel keeps no moves, so the checker's rules find them again.
        """
        rules, positions, costs = self._rules, self._labels.positions, self._labels.costs
        here, there = ((positions[2 * k], positions[2 * k + 1]) for k in (later, earlier))
        paid = costs[2 * earlier] - costs[2 * later], costs[2 * earlier + 1] - costs[2 * later + 1]
        images = {tuple(map(image_of, there)): symmetry for symmetry, image_of in self._mirrors} | {there: ()}
        for run in self._runs(*here):
            _, red, blue, _, _ = run[-1]
            if self._priced and (sum(step[3] for step in run), sum(step[4] for step in run)) != paid:
                continue
            if (red, blue) in images:
                return run, images[red, blue]
            if self._twins:
                order = {
                    v: to for nodes in self._twins for v, to in zip(by_pebbles(nodes, red, blue), nodes, strict=True)
                }
                in_order = mirror([order.get(v, v) for v in range(len(rules.parents))])
                if (symmetry := images.get((in_order(red), in_order(blue)))) is not None:
                    back = {to: v for v, to in order.items()}
                    return run, tuple(back.get(v, v) for v in symmetry or range(len(rules.parents)))
        raise RuntimeError("the search took a step that the checker does not know")

    def _runs(self, red: int, blue: int) -> Iterator[list[Undoing]]:
        """The moves of each step back."""
        if run := self._rules.forced_run(red, blue):
            yield run
            return
        for step in self._rules.choices(red, blue):
            idle = self._rules.idle(*step[1:3]) if self._reduces else 0
            yield [step, (0, step[1] ^ idle, step[2], 0, idle.bit_count())] if idle else [step]
