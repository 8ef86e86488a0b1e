"""The arrays of one search: Python lists at first, and fixed-width columns once its kernel is compiled.

A compiled search can be split into shards. Those share the columns of the labels, and take their numbers in blocks by
turns. Each has its own queue, table and counters.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from operator import setitem
from types import ModuleType
from typing import Any

from verify.pebbling.engines.searching import subsuming_kernel
from verify.pebbling.engines.searching.astar import (
    BLOCK,
    CLOSED,
    COUNTERS,
    EFFORT,
    EXPANDED,
    OPEN,
    POSTAGE,
    SIZE,
    SUBSUMED,
    TALLY,
    WAITING,
    Labels,
    bare_labels,
)

Runner = Callable[[Sequence[Callable[[], object]]], object]

_MOST_LABELS = 1 << 30  # their numbers have 32 bits
_MASKS = ("parents", "ancestors", "sets", "images", "interchangeable")  # the fields of a problem that hold masks
_FIXED = ("incumbents", "quotas", "counters", "stack", "fresh")  # the fields of `Labels` that a shard has for itself


def _in_turn(calls: Sequence[Callable[[], object]]) -> None:
    for call in calls:
        call()


class Storage:
    """`kernel` is the module that runs, or its compiled form. Its functions take `problem` and one of the `shards`."""

    def __init__(self, kernel: Any, problem: Any, end: tuple[int, int], max_bytes: int, subsumes: bool = False) -> None:
        self.kernel: Any = subsuming_kernel if subsumes else kernel
        self.problem, self.is_plain, self.subsumes = problem, True, subsumes
        self.word, self.cost_bits = problem.bits
        self.width: int = max(self.word, 1 << (problem.nodes - 1).bit_length())  # of a mask, in bits
        # The fields of `Labels` that grow: the bits of an entry (0 for a mask), and the entries for each label.
        self._shared = {"positions": (0, 2), "costs": (self.cost_bits, 2), "origins": (32, 1), "status": (8, 1)}
        self._shared |= {"links": (32, 1), "subsumers": (32, 1 * subsumes)}
        self._shared |= {"summaries": (0, 4 * subsumes), "forks": (32, 4 * subsumes)}
        self._queues = {"keys": (self.word, 1 + kernel.PAIRED), "queue": (32, 1)}
        bits = sum((width or self.width) * entries for width, entries in (self._shared | self._queues).values())
        self._label_bytes: int = bits // 8 + 15  # and the table
        self._most = min(max(256, max_bytes // self._label_bytes), _MOST_LABELS)
        self._room, self._unsplit_room = 0, 0
        first = bare_labels(end)._replace(
            status=[OPEN],
            incumbents=[0] * 2 * kernel.MOST_INCUMBENTS,
            quotas=[0] * (problem.nodes + 1),
            counters=[int(counter in (SIZE, WAITING)) for counter in range(COUNTERS)],  # one open label: the end
            stack=[0] * (3 * problem.nodes + 3) * subsumes,
        )
        self.shards = [first]
        self._resize(256)
        self._rehash(_in_turn)

    @property
    def labels(self) -> Labels:
        """The first shard, which is mostly the only one."""
        return self.shards[0]

    @property
    def spent(self) -> int:
        return sum(shard.counters[EFFORT] for shard in self.shards)

    @property
    def size(self) -> int:
        """The numbers of labels that are taken."""
        return max(shard.counters[SIZE] for shard in self.shards)

    @property
    def bytes_held(self) -> int:
        return self._room * self._label_bytes

    @property
    def lacks_room(self) -> bool:
        return self.size >= self.labels.room

    @property
    def is_full(self) -> bool:
        return self.lacks_room and self._room >= self._most

    def grow(self, run: Runner = _in_turn) -> bool:
        """Make room for more labels, if there is none and the memory allows it. `run` makes a call for each shard."""
        if not self.lacks_room or self._room >= self._most:
            return False
        # Growing copies the labels, so the last step comes while they fill half of their memory at most.
        self._resize(self._room * 2 if self._room * 4 <= self._most else self._most, run)
        self._rehash(run)
        return True

    def split(self, shards: int, effort: int) -> bool:
        """Go on with so many shards, each with at most that effort in a round, unless the memory is too small."""
        box = 2 * effort // shards
        if 2 * (self.size + 2 * _reserve(shards, box)) > self._most:
            return False
        whole, self._unsplit_room, first = self.labels, self._room, -(-self.size // (shards * BLOCK)) * shards
        self.shards = []
        for k in range(shards):  # each starts with the whole queue, and passes over what is not its own
            own = {name: self._copy(getattr(whole, name)) for name in _FIXED}
            own["fresh"] = self._column(self.word, [], (effort + 1) * self.subsumes)
            self.shards.append(shard := whole._replace(**own, shard=k, shards=shards))
            shard.counters[SIZE] = (first + k) * BLOCK
            for counter in (EFFORT, EXPANDED) if k else ():
                shard.counters[counter] = 0
        self._make_mailboxes(box)
        self._resize(max(self._room, self.size + 2 * _reserve(shards, box)))
        self._rehash(_in_turn)
        return True

    def empty_mailboxes(self) -> bool:
        """Whether one was full. Then they grow, as one label may have more steps than they hold."""
        labels: Any = self.labels
        if was_full := bool(labels.tallies.array.max() >= labels.box):
            self._make_mailboxes(2 * labels.box)
        labels.tallies.array.fill(0)
        return was_full

    def update_problem(self, **fields: Any) -> None:
        for name, value in fields.items():
            if isinstance(value, list):
                fields[name] = self._column(0 if name in _MASKS else self.word, value, len(value))
        self.problem = self.problem._replace(**fields)

    def compile(self) -> None:
        """Go on with the compiled kernel, which takes the very same steps. If that fails, nothing changes."""
        from verify.runtime.compiler.native import compiled

        plain: tuple[ModuleType, Any, list[Labels]] = self.kernel, self.problem, self.shards
        self.is_plain = False
        try:
            self.update_problem(**self.problem._asdict())
            self._update(**{name: self._copy(getattr(self.labels, name)) for name in _FIXED})
            self._make_mailboxes(0)
            self._resize(self._room)
            self.kernel = compiled(self.kernel, self.width, self.word, problem=self.problem, labels=self.labels)
        except BaseException:
            (self.kernel, self.problem, self.shards), self.is_plain = plain, True
            raise
        self._rehash(_in_turn)

    def closed(self, most: int) -> tuple[bytes, bytes, bytes] | None:
        """The labels that have been expanded, and then the subsumed ones, unless they are more than that.

        They are packed: their positions, their costs, and for each subsumed one the place of its subsumer in 32 bits.
        """
        labels: Any = self.labels
        if self.is_plain:
            cells = [2 * k + half for k in range(self.size) if labels.status[k] == CLOSED for half in (0, 1)]
            if len(cells) > 2 * most:
                return None
            masks = b"".join(labels.positions[cell].to_bytes(self.width // 8, "little") for cell in cells)
            return masks, b"".join(labels.costs[cell].to_bytes(self.cost_bits // 8, "little") for cell in cells), b""
        import numpy as np

        status = labels.status.array[: self.size]
        is_expanded, is_subsumed = status == CLOSED, status == SUBSUMED
        if np.count_nonzero(is_expanded) + np.count_nonzero(is_subsumed) > most:
            return None
        subsumers = labels.subsumers.array[subsumed := np.flatnonzero(is_subsumed)]
        is_expanded[subsumers] = True  # one may have been replaced since
        chosen = np.concatenate([np.flatnonzero(is_expanded), subsumed])
        positions, costs = (
            column.array.reshape(-1, 2).take(chosen, 0).tobytes() for column in (labels.positions, labels.costs)
        )
        return positions, costs, (np.cumsum(is_expanded, dtype="i4")[subsumers] - 1).astype("<i4").tobytes()

    def _column(self, width: int, values: Any, size: int) -> Any:
        if self.is_plain:
            return values + [0] * (size - len(values))
        from verify.runtime.compiler.native import Column

        return Column(width or self.width, not width, values, size)

    def _widened(self, width: int, old: Any, size: int, run: Runner) -> Any:
        """Each shard copies a part."""
        if (shards := len(self.shards)) == 1:
            return self._column(width, old, size)
        new, ends = self._column(width, [], size), [len(old.array) * k // shards for k in range(shards + 1)]
        source, target = old.array.view("u1"), new.array.view("u1")  # only so does NumPy let other threads run
        parts = [slice(start * old.array.itemsize, end * old.array.itemsize) for start, end in pairwise(ends)]
        run([partial(setitem, target, part, source[part]) for part in parts])
        return new

    def _copy(self, numbers: Any) -> Any:
        return self._column(self.word, numbers, len(getattr(numbers, "array", numbers)))

    def _update(self, **fields: Any) -> None:
        self.shards = [shard._replace(**fields) for shard in self.shards]

    def _make_mailboxes(self, box: int) -> None:
        boxes = len(self.shards) ** 2
        self._update(
            letters=self._column(0, [], 2 * boxes * box),
            postage=self._column(self.word, [], POSTAGE * boxes * box),
            tallies=self._column(32, [], TALLY * boxes),
            box=box,
            room=self._room - _reserve(len(self.shards), box),
        )

    def _resize(self, room: int, run: Runner = _in_turn) -> None:
        """This leaves the hash tables empty."""
        shards, self._room = len(self.shards), room
        self._update(table=[], room=room - _reserve(shards, self.labels.box))
        for name, (width, entries) in self._shared.items():  # one at a time, so that only one is held twice
            self._update(**{name: self._widened(width, getattr(self.labels, name), entries * room, run)})
        own = min(room, room // shards + self._unsplit_room + BLOCK)
        slots = 1 << (own * 3 // 2).bit_length()
        for k in range(shards):
            for name, (width, entries) in self._queues.items():
                column = self._column(width, getattr(self.shards[k], name), entries * own)
                self.shards[k] = self.shards[k]._replace(**{name: column})
            self.shards[k] = self.shards[k]._replace(table=self._column(32, [], slots), slots=slots)

    def _rehash(self, run: Runner) -> None:
        run([partial(self.kernel.rehash, self.problem, shard) for shard in self.shards])


def _reserve(shards: int, box: int) -> int:
    """The numbers that are kept for the mail of one round, as none of it may be lost."""
    return shards * ((shards - 1) * box + 2 * BLOCK) if shards > 1 else 0
