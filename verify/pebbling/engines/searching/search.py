"""One backward search, run in slices: what it has found so far, and what it has proved.

A search starts as plain Python, and turns to the compiled kernel once it has run long enough to pay for that.

>>> from verify.pebbling.engines.searching.astar import FOUND
>>> from verify.pebbling.game import Game
>>> from verify.pebbling.rules import Rules
>>> search = Search(Backward.of(Game([[], [0]], Rules(context=2))), Effort(), max_bytes=1 << 20)
>>> search.advance(1000, incumbents=[]) == FOUND, search.found()
(True, [('load', 0), ('compute', 1), ('store', 1)])
"""

from dataclasses import dataclass
from typing import Any

from verify.pebbling.engines.bitsets import mask_of
from verify.pebbling.engines.moves import Action
from verify.pebbling.engines.proofs import LabelSet
from verify.pebbling.engines.searching import kernel, weighted_kernel
from verify.pebbling.engines.searching.astar import EFFORT, FULL, GOAL, HALT, INCUMBENTS, UNLIMITED, WAITING
from verify.pebbling.engines.searching.automorphisms import Permutation, automorphisms, interchangeable
from verify.pebbling.engines.searching.backward import Backward
from verify.pebbling.engines.searching.path import Tracer
from verify.pebbling.engines.searching.storage import Storage
from verify.pebbling.game import Cost
from verify.pebbling.pareto import pareto

MAX_COMPILED_NODES = 1024
_PLAIN_EFFORT = 15_000  # about as long as it takes to load the compiled kernel
_WIDEST_PLAIN, _WIDEST = 50_000, 200_000_000  # the steps back from one label, past which a search gives up
_SYMMETRY_EFFORT = 10_000  # a shorter search is over before its automorphisms would be found
_loaded: dict[tuple[str, int, int], bool] = {}  # by variant, whether a kernel that was tried could be compiled


@dataclass
class Effort:
    """The steps that all searches of one question have tried. It stands in for a clock, and always runs the same."""

    spent: int = 0

    @property
    def slice(self) -> int:
        return min(2000 + self.spent // 8, 3_000_000)


class Search:
    """`beam` limits the labels that are expanded at each level. Unless `priced`, any schedule will do."""

    def __init__(
        self, backward: Backward, effort: Effort, max_bytes: int, *, priced: bool = True, beam: int = UNLIMITED
    ) -> None:
        self._backward, self._effort = backward, effort
        self._kernel: Any = weighted_kernel if backward.game.weights else kernel
        self._problem = self._kernel.Problem.of(backward, priced, beam)
        self._storage = Storage(self._kernel, self._problem, backward.end, max_bytes)
        # Mapping each position slows a beam by more than it widens it.
        self._wants_symmetry = self._kernel is kernel and beam == UNLIMITED and self._is_narrow
        self._automorphisms: list[Permutation] = []
        self._interchangeable: list[list[int]] = []

    @property
    def spent(self) -> int:
        return self._storage.labels.counters[EFFORT]

    @property
    def is_full(self) -> bool:
        return self._storage.is_full

    @property
    def _is_narrow(self) -> bool:
        return self._storage.width <= MAX_COMPILED_NODES

    @property
    def _variant(self) -> tuple[str, int, int]:
        return self._kernel.PROOF_KIND, self._storage.width, self._storage.word

    def advance(self, effort: int, incumbents: list[Cost]) -> int:
        """Search on, for schedules that add to the incumbents. Returns the kernel's reason to stop."""
        storage, before = self._storage, self.spent
        if self._effort.spent > _PLAIN_EFFORT or self._variant in _loaded:
            self._turn_compiled()
        if self._wants_symmetry and self._effort.spent > _SYMMETRY_EFFORT:
            self.use_symmetry()
        known = incumbents[-self._kernel.MOST_INCUMBENTS :] if self._problem.priced else []
        storage.labels.counters[INCUMBENTS] = len(known)
        for k, cost in enumerate(known):
            storage.labels.incumbents[2 * k], storage.labels.incumbents[2 * k + 1] = cost
        while True:
            halt = storage.labels.counters[HALT] = (
                self.spent + effort + (_WIDEST_PLAIN if storage.is_plain else _WIDEST)
            )
            outcome = storage.kernel.advance(storage.problem, storage.labels, before + effort)
            if outcome != FULL or not (storage.grow() or (self.spent > halt and self._turn_compiled())):
                break
        self._effort.spent += self.spent - before
        return int(outcome)

    def use_symmetry(self) -> None:
        """From now on, keep one image of each position. The labels so far stay as they are."""
        game, self._wants_symmetry = self._backward.game, False
        self._automorphisms, self._interchangeable = automorphisms(game), interchangeable(game)
        moved = mask_of(v for images in self._automorphisms for v, image in enumerate(images) if v != image)
        self._storage.update_problem(
            sets=[*self._problem.sets[: kernel.MOVED], moved],
            images=[1 << image for images in (range(len(game.parents)), *self._automorphisms) for image in images],
            automorphisms=len(self._automorphisms),
            interchangeable=list(map(mask_of, self._interchangeable)),
            classes=len(self._interchangeable),
        )

    def compile(self) -> None:
        self._storage.compile()
        _loaded[self._variant] = True

    def _turn_compiled(self) -> bool:
        """Whether the search has just left the plain kernel. Where no machine code can be made or run, it stays."""
        key = self._variant
        if not self._storage.is_plain or not self._is_narrow or not _loaded.get(key, True):
            return False
        try:
            self.compile()
        except (ImportError, OSError, RuntimeError):
            _loaded[key] = False
        return _loaded[key]

    def lower_bound(self, incumbents: list[Cost]) -> list[Cost]:
        """With no beam, a schedule passes through an open label or is no better than an incumbent."""
        labels = self._storage.labels
        if not labels.counters[WAITING]:
            return incumbents
        calls, transfers = self._kernel.first_key(labels)
        return pareto([*incumbents, (calls, transfers), (calls + 1, self._storage.kernel.fewest_transfers(labels))])

    def proof(self, most: int) -> LabelSet | None:
        """The proof of the lower bound, unless it has more labels than that."""
        if (packed := self._storage.closed(most)) is None:
            return None
        storage, kind = self._storage, self._kernel.PROOF_KIND
        return LabelSet(storage.width // 8, *packed, storage.cost_bits // 8, kind, self._automorphisms, self.spent)

    def found(self) -> list[Action]:
        """The schedule that has just been found."""
        tracer = Tracer(self._backward, self._kernel, self._problem, self._automorphisms, self._interchangeable)
        return tracer.actions(self._storage.labels)

    def found_transfers(self) -> int:
        """The transfers of that schedule, without tracing it."""
        labels = self._storage.labels
        goal = labels.counters[GOAL]
        return labels.costs[2 * goal + 1] + self._backward.size(labels.positions[2 * goal])
