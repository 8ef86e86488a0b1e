"""One search on several threads, as in hash-distributed A*, but in rounds, so that it always takes the same path.

Each bucket belongs to one *shard*, by a hash of its values. A shard has its own queue and table, and a thread. In the
first half of a round, each expands its best labels for a fixed effort. A step that leads to another shard's bucket is
put into a mailbox. In the second half, each takes in its mail. So no thread writes what another reads, and none needs
a lock. Compiled kernels let other threads run.

Say shard 0 has the open totals 17 and 19, and shard 1 has 18. Then 18 is expanded beside 17, and may later be replaced
by a label that 17 leads to. That wastes a little work, but the labels are closed all the same, and between rounds the
least total of all shards is a lower bound. A schedule that is found need not be the best, so the search goes on.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

from verify.pebbling.engines.searching.astar import (
    EFFORT,
    EXHAUSTED,
    FOUND,
    FRESH,
    FULL,
    HALT,
    PAUSED,
    WAITING,
    Labels,
)
from verify.pebbling.engines.searching.storage import Storage

MOST_WORKERS = 8  # the mailboxes grow with their square
ROUND = 1 << 16  # the most effort of a shard in one round: some milliseconds
_FEWEST_ROUNDS = 32  # that the effort so far would fill, so that few labels are expanded out of turn


class Rounds:
    """`widest` is the most steps back from one label that are tried."""

    def __init__(self, storage: Storage, widest: int) -> None:
        self._storage, self._widest, self._finders = storage, widest, list[int]()

    def advance(self, until: int) -> tuple[int, int]:
        """Search until the effort reaches that figure. Returns why it stops, and the shard that has FOUND a goal."""
        storage, outcome = self._storage, PAUSED
        while not self._finders and outcome == PAUSED and storage.spent < until:
            outcome = self._round()
        return (FOUND, self._finders.pop()) if self._finders else (outcome, 0)

    def _round(self) -> int:
        storage = self._storage
        if not any(shard.counters[WAITING] for shard in storage.shards):
            return EXHAUSTED
        while storage.lacks_room:
            if not storage.grow(side_by_side):
                return FULL
        kernel, problem, shards = storage.kernel, storage.problem, storage.shards
        effort, calls = min(1 + storage.spent // (_FEWEST_ROUNDS * len(shards)), ROUND), []
        for shard in shards:
            until = shard.counters[EFFORT] + effort
            shard.counters[HALT], shard.counters[FRESH] = until + self._widest, 0
            calls.append(partial(kernel.advance, problem, shard, until))
        outcomes = side_by_side(calls)
        side_by_side([partial(self._take_in, shard) for shard in shards])
        self._finders = [k for k, outcome in enumerate(outcomes) if outcome == FOUND]
        had_room = not storage.empty_mailboxes() and not storage.lacks_room
        return FULL if FULL in outcomes and had_room else PAUSED

    def _take_in(self, shard: Labels) -> None:
        storage = self._storage
        storage.kernel.receive(storage.problem, shard)
        for other in storage.shards if storage.subsumes and not shard.shard else ():
            storage.kernel.index_fresh(storage.problem, other)


def side_by_side(calls: Sequence[Callable[[], Any]], workers: int | None = None) -> list[Any]:
    """Their results, from so many threads: by default one for each. This one makes the calls that no other is free for.

    So a call may itself make calls side by side, and all share the workers.
    """
    futures = [_threads((workers or len(calls)) - 1).submit(call) for call in calls[1:]]
    first = calls[0]()
    own = [call() if future.cancel() else None for call, future in zip(calls[1:], futures, strict=True)]
    return [
        first,
        *(result if future.cancelled() else future.result() for result, future in zip(own, futures, strict=True)),
    ]


@cache
def _threads(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count)
