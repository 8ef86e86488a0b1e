"""A table's entries as arrays, for the steps that go through all of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from verify.interfaces import bulk_kernel
from verify.runtime.jit import compiled


class Bulk:
    """`target[e]` is the state at which entry e pins a bit, and `value[e]` that bit. `rank` orders the weights."""

    def __init__(self, m: int, reads: Sequence[int], setters: Sequence[Sequence[int]], weights: Sequence[int]) -> None:
        self.m, self.n, self.width = m, len(reads), 3 * m
        self.reads, self.setters = np.array(reads, np.int64), np.array(setters, np.int32).T
        self.target = np.hstack([np.repeat(np.arange(self.n, dtype=np.int32)[:, None], m, 1), self.setters]).ravel()
        written = np.broadcast_to(np.arange(2 * m) & 1, (self.n, 2 * m))
        self.value = np.hstack([self.reads[:, None] >> np.arange(m) & 1, written]).astype(np.int8).ravel()
        self._variable = np.array([*range(m), *(write >> 1 for write in range(2 * m))], np.int8)
        ranks = {weight: k for k, weight in enumerate(sorted({0, *weights}))}
        self.rank = np.array([ranks[weight] for weight in weights], np.int32)
        self.charged = np.flatnonzero(np.repeat(self.rank > 0, self.width)).astype(np.int32)

    def effects(self, conditions: Any) -> Any:
        """A row for each, as `Problem.effect` gives it."""
        entries = np.maximum(conditions, ~conditions)
        x, column = np.divmod(entries, self.width)
        return np.stack([x, self.target[entries], self._variable[column], self.value[entries] ^ (conditions < 0)], 1)

    def changed(self, placement: Sequence[int]) -> list[int]:
        places, columns = np.array(placement, np.int64), []
        for column, i in enumerate(self._variable.tolist()):
            expected = places & ~(1 << i) | self.value[column :: self.width].astype(np.int64) << i
            columns.append(places[self.target[column :: self.width]] != expected)
        return list(np.flatnonzero(np.stack(columns, 1)).tolist())

    def doubts(self, entries: Any) -> Any:
        """For each, how many law instances speak against it."""
        x, y, i, a = self.effects(entries).T
        bit = np.int64(1) << i
        mislabelled = self.reads[y] != self.reads[x] & ~bit | a * bit
        of_writes = mislabelled.astype(np.int8) + ((x != y) & (self.setters[y, 2 * i + 1 - a] != x))
        return np.where(entries % self.width < self.m, self.setters[x, 2 * i + a] != x, of_writes)

    def ordered(self, entries: Any, key: Any) -> Any:
        """By the key, and then with the heavy ones first."""
        return entries[np.lexsort((-self.rank[entries // self.width], key))]

    def grown(self, conditions: Any) -> tuple[list[int], list[int], list[list[int]]]:
        """Each state's piece and offset, and each piece's pins, after imposing the conditions that still fit."""
        effects = self.effects(np.asarray(conditions, np.int32)).astype(np.int32, copy=False)
        home, offset, pins = np.arange(self.n), np.zeros(self.n, np.int64), np.zeros((self.n, 2), np.int64)
        # A state moves only into a piece that is at least as large, so at most m times.
        slots = np.full(1 << (self.n * (min(self.m, self.n.bit_length()) + 1)).bit_length(), -1, np.int64)
        compiled(bulk_kernel).grow(self.m, effects, home, offset, pins, slots)
        return home.tolist(), offset.tolist(), pins.tolist()
