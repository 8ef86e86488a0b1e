"""One backward search, run in slices: what it has found so far, and what it has proved.

A search starts as plain Python, and turns to the compiled kernel once it has run long enough to pay for that. If it
has several workers, it is later split among them in the same way.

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
from verify.pebbling.engines.searching import kernel, subsuming_kernel, weighted_kernel
from verify.pebbling.engines.searching.astar import FULL, GOAL, HALT, INCUMBENTS, UNLIMITED, WAITING
from verify.pebbling.engines.searching.automorphisms import Permutation, automorphisms, interchangeable
from verify.pebbling.engines.searching.backward import Backward
from verify.pebbling.engines.searching.path import Tracer
from verify.pebbling.engines.searching.rounds import ROUND, Rounds
from verify.pebbling.engines.searching.storage import Storage
from verify.pebbling.game import Cost
from verify.pebbling.pareto import pareto

MAX_COMPILED_NODES = 1024
_PLAIN_EFFORT = 15_000  # about as long as it takes to load the compiled kernel
_WIDEST_PLAIN, _WIDEST = 50_000, 200_000_000  # the steps back from one label, past which a search gives up
_SYMMETRY_EFFORT = 10_000  # a shorter search is over before its automorphisms would be found
_SPLIT_EFFORT = 200_000  # for each worker
_loaded: dict[tuple[str, int, int], bool] = {}  # by variant, whether a kernel that was tried could be compiled


@dataclass
class Effort:
    """The steps that all searches of one question have tried. It stands in for a clock, and always runs the same."""

    spent: int = 0

    @property
    def slice(self) -> int:
        return min(2000 + self.spent // 8, 3_000_000)


class Search:
    """`beam` limits the labels that are expanded at each level. Unless `priced`, any schedule will do.

    One that `subsumes` is compiled from the start, and is only for games where another `could_subsume`.
    """

    def __init__(
        self,
        backward: Backward,
        effort: Effort,
        max_bytes: int,
        *,
        priced: bool = True,
        beam: int = UNLIMITED,
        subsumes: bool = False,
        workers: int = 1,
    ) -> None:
        self._backward, self._effort, self._workers = backward, effort, workers
        self._kernel: Any = weighted_kernel if backward.game.weights else kernel
        self._problem = self._kernel.Problem.of(backward, priced, beam)
        self._storage = Storage(self._kernel, self._problem, backward.end, max_bytes, subsumes)
        self._rounds: Rounds | None = None
        self._finder = 0  # the shard that has found the last schedule
        # Mapping each position slows a beam by more than it widens it.
        self._wants_symmetry = self._kernel is kernel and beam == UNLIMITED and self._is_narrow
        self._automorphisms: list[Permutation] = []
        self._interchangeable: list[list[int]] = []
        if subsumes:
            self._storage.compile()

    @property
    def spent(self) -> int:
        return self._storage.spent

    @property
    def size(self) -> int:
        return self._storage.size

    @property
    def bytes_held(self) -> int:
        return self._storage.bytes_held

    @property
    def could_subsume(self) -> bool:
        game = self._backward.game
        return not game.weights and game.usable_memory == game.total_size and not self._storage.is_plain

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
        if self._workers > 1 and not storage.is_plain and before >= _SPLIT_EFFORT * self._workers:
            self.split()
        for shard in storage.shards:
            shard.counters[INCUMBENTS] = len(known)
            for k, cost in enumerate(known):
                shard.incumbents[2 * k], shard.incumbents[2 * k + 1] = cost
        outcome, self._finder = self._rounds.advance(before + effort) if self._rounds else (self._alone(effort), 0)
        self._effort.spent += self.spent - before
        return outcome

    def _alone(self, effort: int) -> int:
        storage, before = self._storage, self.spent
        while True:
            halt = storage.labels.counters[HALT] = (
                self.spent + effort + (_WIDEST_PLAIN if storage.is_plain else _WIDEST)
            )
            outcome = storage.kernel.advance(storage.problem, storage.labels, before + effort)
            if outcome != FULL or not (storage.grow() or (self.spent > halt and self._turn_compiled())):
                return int(outcome)

    def split(self) -> None:
        """From now on, use all its workers, if the memory allows it. It must be compiled."""
        shards, self._workers = self._workers, 1
        if self._storage.split(shards, ROUND):
            self._rounds = Rounds(self._storage, _WIDEST)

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
        if self._storage.is_plain:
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
        if not (shards := [shard for shard in self._storage.shards if shard.counters[WAITING]]):
            return incumbents
        calls, transfers = min(map(self._kernel.first_key, shards))
        fewest = min(map(self._storage.kernel.fewest_transfers, shards))
        return pareto([*incumbents, (calls, transfers), (calls + 1, fewest)])

    def proof(self, most: int) -> LabelSet | None:
        """The proof of the lower bound, unless it has more labels than that."""
        if (packed := self._storage.closed(most)) is None:
            return None
        (positions, costs, subsumers), storage = packed, self._storage
        kind = subsuming_kernel.PROOF_KIND if storage.subsumes else self._kernel.PROOF_KIND
        sizes = storage.width // 8, storage.cost_bits // 8
        return LabelSet(sizes[0], positions, costs, sizes[1], kind, self._automorphisms, self.spent, subsumers)

    def found(self) -> list[Action]:
        """The schedule that has just been found."""
        tracer = Tracer(self._backward, self._kernel, self._problem, self._automorphisms, self._interchangeable)
        return tracer.actions(self._storage.shards[self._finder])

    def found_transfers(self) -> int:
        """The transfers of that schedule, without tracing it."""
        labels = self._storage.shards[self._finder]
        goal = labels.counters[GOAL]
        return labels.costs[2 * goal + 1] + self._backward.size(labels.positions[2 * goal])
