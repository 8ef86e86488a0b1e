"""The arrays of one search: Python lists at first, and fixed-width columns once its kernel is compiled."""

from types import ModuleType
from typing import Any

from verify.pebbling.engines.searching.astar import CLOSED, COUNTERS, SIZE, WAITING, Labels

_MOST_LABELS = 1 << 30  # their numbers have 32 bits
_MASKS = ("parents", "ancestors", "sets", "images", "interchangeable")  # the fields of a problem that hold masks
_FIXED = ("incumbents", "quotas", "counters")  # the fields of `Labels` that do not grow


class Storage:
    """`kernel` is the module given, or its compiled form. Its functions take `problem` and `labels`."""

    def __init__(self, kernel: Any, problem: Any, end: tuple[int, int], max_bytes: int) -> None:
        self.kernel, self.problem, self.is_plain = kernel, problem, True
        self.word, self.cost_bits = problem.bits
        self.width: int = max(self.word, 1 << (problem.nodes - 1).bit_length())  # of a mask, in bits
        # The fields of `Labels` that grow: the bits of an entry (0 for a mask), and the entries for each label.
        self._growing = {"positions": (0, 2), "costs": (self.cost_bits, 2), "origins": (32, 1), "status": (8, 1)}
        self._growing |= {"keys": (self.word, 1 + kernel.PAIRED), "queue": (32, 1), "links": (32, 1)}
        label_bytes = (2 * self.width + 2 * self.cost_bits + self.word * (1 + kernel.PAIRED)) // 8 + 28
        self._most = min(max(256, max_bytes // label_bytes), _MOST_LABELS)
        counters = [int(counter in (SIZE, WAITING)) for counter in range(COUNTERS)]  # one open label: the end
        fixed = [0] * 2 * kernel.MOST_INCUMBENTS, [0] * (problem.nodes + 1), counters
        self.labels = Labels([*end], [], [-1], [], [], [], [], [], *fixed, 0, 0)
        self._resize(256)
        self.kernel.rehash(self.problem, self.labels)

    @property
    def is_full(self) -> bool:
        return self.labels.counters[SIZE] >= self._most

    def grow(self) -> bool:
        """Make room for more labels, if there is none and the memory allows it."""
        room = self.labels.room
        if self.labels.counters[SIZE] < room or room >= self._most:
            return False
        # Growing copies the labels, so the last step comes while they fill half of their memory at most.
        self._resize(room * 2 if room * 4 <= self._most else self._most)
        self.kernel.rehash(self.problem, self.labels)
        return True

    def update_problem(self, **fields: Any) -> None:
        for name, value in fields.items():
            if isinstance(value, list):
                fields[name] = self._column(0 if name in _MASKS else self.word, value, len(value))
        self.problem = self.problem._replace(**fields)

    def compile(self) -> None:
        """Go on with the compiled kernel, which takes the very same steps. If that fails, nothing changes."""
        from verify.runtime.compiler.native import compiled

        plain: tuple[ModuleType, Any, Labels] = self.kernel, self.problem, self.labels
        self.is_plain = False
        try:
            self.update_problem(**self.problem._asdict())
            numbers = {name: getattr(self.labels, name) for name in _FIXED}
            self.labels = self.labels._replace(
                **{name: self._column(self.word, old, len(old)) for name, old in numbers.items()}
            )
            self._resize(self.labels.room)
            self.kernel = compiled(self.kernel, self.width, self.word, problem=self.problem, labels=self.labels)
        except BaseException:
            (self.kernel, self.problem, self.labels), self.is_plain = plain, True
            raise
        self.kernel.rehash(self.problem, self.labels)

    def closed(self, most: int) -> tuple[bytes, bytes] | None:
        """The packed positions and costs of the labels that have been expanded, unless they are more than that."""
        labels: Any = self.labels
        used = labels.counters[SIZE]
        if self.is_plain:
            cells = [2 * k + half for k in range(used) if labels.status[k] == CLOSED for half in (0, 1)]
            if len(cells) > 2 * most:
                return None
            masks = b"".join(labels.positions[cell].to_bytes(self.width // 8, "little") for cell in cells)
            return masks, b"".join(labels.costs[cell].to_bytes(self.cost_bits // 8, "little") for cell in cells)
        chosen = labels.status.array[:used] == CLOSED
        if chosen.sum() > most:
            return None
        positions, costs = (column.array[: 2 * used].reshape(-1, 2) for column in (labels.positions, labels.costs))
        return positions[chosen].tobytes(), costs[chosen].tobytes()

    def _column(self, width: int, values: Any, size: int) -> Any:
        if self.is_plain:
            return values + [0] * (size - len(values))
        from verify.runtime.compiler.native import Column

        return Column(width or self.width, not width, values, size)

    def _resize(self, room: int) -> None:
        """This leaves the hash table empty."""
        self.labels = self.labels._replace(table=[])
        for name, (width, entries) in self._growing.items():  # one at a time, so that only one is held twice
            column = self._column(width, getattr(self.labels, name), entries * room)
            self.labels = self.labels._replace(**{name: column})
        slots = 1 << (room * 3 // 2).bit_length()
        self.labels = self.labels._replace(table=self._column(32, [], slots), room=room, slots=slots)
