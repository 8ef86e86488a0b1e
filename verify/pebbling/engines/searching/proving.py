"""The exact searches of one question, which take turns, and the lower bounds that they hand over.

At first there is one, whose proof is of the simplest kind. If it has not finished after a few seconds, and there are
no weights and no limit on memory, a search with subsumption starts (`subsuming_kernel`). That is slower for each label,
and mostly needs far fewer. The first search is dropped once it has been overtaken.

With recomputation, most of the work can be to show that no number of calls saves a further transfer. So a third search
leaves calls out of account, and finds the fewest transfers at all. If the best schedules are (40, 36) and (41, 34), it
proves the 34, and the second has only to show that 40 calls take 36 transfers.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce

from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.proofs import INTERIM_LABELS, LowerBound, NodeBound, proof_limit
from verify.pebbling.engines.searching.astar import EXHAUSTED, FOUND, FULL
from verify.pebbling.engines.searching.backward import Backward
from verify.pebbling.engines.searching.rounds import MOST_WORKERS, side_by_side
from verify.pebbling.engines.searching.search import Effort, Search
from verify.pebbling.game import Cost
from verify.pebbling.pareto import all_dominated, combined

ALONE = 40_000_000  # the steps of the first search before the others start
_LABEL_STEPS = 8  # that take as long as it does to keep a label
_FIRST, _SUBSUMING, _TRANSFERS = "search", "search with subsumption", "search for transfers"


class Proving:
    """All its searches together fill at most `room` bytes."""

    def __init__(
        self,
        bounds: Bounds,
        backward: Backward,
        node_bounds: Sequence[NodeBound],
        effort: Effort,
        room: int,
        workers: int,
    ) -> None:
        self._bounds, self._backward, self._node_bounds = bounds, backward, node_bounds
        self._effort, self._room, self._workers = effort, room, min(workers, MOST_WORKERS)
        self._own = Effort()  # a copy, which nothing that runs meanwhile can change
        self._searches = {_FIRST: Search(backward, self._own, room, workers=self._workers)}
        self._proved, self._ended = {_FIRST: bounds.lower}, set[str]()
        self.spent, self.subsumes = 0, False

    @property
    def has_ended(self) -> bool:
        return self._ended >= self._searches.keys()

    @property
    def is_full(self) -> bool:
        return any(search.is_full for search in self._searches.values())

    def advance(self, meanwhile: Callable[[], None] | None = None) -> None:
        """Give a slice to the search that has had least, of those that have something left to prove.

        `meanwhile` takes one of several workers for as long as it runs, and has the bounds to itself.
        """
        running = [method for method in self._searches if method not in self._ended]
        method = min(running, key=lambda method: (self._has_done_its_part(method), self._searches[method].spent))
        search, before = self._searches[method], self._effort.spent
        self._own.spent, turn = before, partial(search.advance, self._effort.slice, self._incumbents(method))
        outcome = side_by_side([turn, meanwhile], self._workers)[0] if meanwhile else turn()
        while outcome == FOUND:  # several shards may have found one, and no bound holds until all are taken
            self._bounds.offer(search.found())
            outcome = search.advance(0, self._incumbents(method))
        if search.lower_bound(self._incumbents(method)) != self._proved[method] or outcome == EXHAUSTED:
            self._hand_over(method, INTERIM_LABELS)
        self._ended |= {method} if outcome in (FULL, EXHAUSTED) else set()
        self.spent += self._own.spent - before
        self._effort.spent += self._own.spent - before
        if _FIRST in self._searches and not self._bounds.settled:
            self._review_first()

    def finish(self) -> None:
        """Hand over the whole proofs that the lower bound rests on."""
        for method in [part.method for part in self._bounds.parts() if part.method in self._searches]:
            self._hand_over(method, proof_limit(len(self._backward.parents)))

    def _incumbents(self, method: str) -> list[Cost]:
        points = self._bounds.points
        return [(0, transfers) for _, transfers in points[-1:]] if method == _TRANSFERS else points

    def _has_done_its_part(self, method: str) -> bool:
        """Until a better schedule is found."""
        fewest = self._incumbents(_TRANSFERS)
        if method == _TRANSFERS:
            return self._proved[method] == fewest
        is_helped = _TRANSFERS in self._searches and bool(fewest)
        return is_helped and combined(self._proved[method], fewest) == self._bounds.points

    def _hand_over(self, method: str, most: int) -> None:
        search = self._searches[method]
        lower = self._proved[method] = search.lower_bound(self._incumbents(method))
        self._bounds.take(LowerBound(method, lower, search.proof(most), self._node_bounds))

    def _review_first(self) -> None:
        """Start the other searches when it is time, and drop the first when they are ahead or need its memory."""
        first, game = self._searches[_FIRST], self._backward.game
        if not self.subsumes:
            if not first.could_subsume or (first.spent + _LABEL_STEPS * first.size < ALONE and not first.is_full):
                return
            games = {_SUBSUMING: self._backward}
            if game.rules.recompute:
                games[_TRANSFERS] = self._backward.without_calls()
            for method, backward in games.items():
                room = self._room // len(games)
                self._searches[method] = Search(backward, self._own, room, subsumes=True, workers=self._workers)
                self._proved[method], self.subsumes = [(0, 0)], True
        others = reduce(combined, (self._proved[method] for method in self._searches if method != _FIRST))
        if all_dominated(others, self._proved[_FIRST]):
            del self._searches[_FIRST]
        elif 2 * sum(search.bytes_held for search in self._searches.values()) > self._room:
            self._hand_over(_FIRST, proof_limit(len(game.parents)))
            del self._searches[_FIRST]
