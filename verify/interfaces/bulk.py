"""A table's entries as arrays, for the steps that go through all of them."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from verify.interfaces import bulk_kernel
from verify.interfaces.domains import Domains
from verify.runtime.jit import compiled


def charged_cells(weights: Sequence[int], width: int, kept: Collection[int]) -> Any:
    """For each entry, whether it costs something to change."""
    return (np.array(list(map(bool, weights)))[:, None] | np.isin(np.arange(width), list(kept))).ravel()


class Bulk:
    """`target[e]` is the state at which entry e pins a value, and `value[e]` that value. `rank` orders the weights."""

    def __init__(
        self,
        domains: Domains,
        reads: Sequence[int],
        setters: Sequence[Sequence[int]],
        weights: Sequence[int],
        kept: Collection[int],
    ) -> None:
        m, self._domains = len(domains.sizes), domains
        self.m, self.n, self.width = m, len(reads), m + len(setters)
        self.reads, self.setters = np.array(reads, np.int64), np.array(setters, np.int32).T
        self.masks, self.shifts, self.sizes = map(np.array, (domains.masks, domains.shifts[:-1], domains.sizes))
        self.target = np.hstack([np.repeat(np.arange(self.n, dtype=np.int32)[:, None], m, 1), self.setters]).ravel()
        written = np.broadcast_to([a for _, a in domains.writes], self.setters.shape)
        self.value = np.hstack([(self.reads[:, None] & self.masks) >> self.shifts, written]).astype(np.uint8).ravel()
        self._variable = np.array([*range(m), *(i for i, _ in domains.writes)], np.int8)
        ranks = {weight: k for k, weight in enumerate(sorted({0, *weights}))}
        self.rank = np.array([ranks[weight] for weight in weights], np.int32)
        self.charged = np.flatnonzero(charged_cells(weights, self.width, kept)).astype(np.int32)

    def effects(self, conditions: Any) -> Any:
        """A row for each, as `Problem.effect` gives it."""
        entries = np.maximum(conditions, ~conditions)
        x, column = np.divmod(entries, self.width)
        return np.stack([x, self.target[entries], self._variable[column], self.value[entries] ^ (conditions < 0)], 1)

    def changed(self, placement: Any) -> list[int]:
        places, columns = np.array(placement, np.int64), []
        for column, i in enumerate(self._variable.tolist()):
            expected = places & ~self.masks[i] | self.value[column :: self.width].astype(np.int64) << self.shifts[i]
            columns.append(places[self.target[column :: self.width]] != expected)
        return list(np.flatnonzero(np.stack(columns, 1)).tolist())

    def doubts(self, entries: Any) -> Any:
        """For each, how many law instances speak against it."""
        x, y, i, a = self.effects(entries).T
        first, last = np.array(self._domains.firsts, np.int32)[i], self.sizes.astype(np.int32)[i] - 1
        mislabelled = self.reads[y] != self.reads[x] & ~self.masks[i] | a.astype(np.int64) << self.shifts[i]
        old = np.where(last == 1, 1 - a, np.minimum(self.value[x * self.width + i], last)).clip(0)
        of_writes = mislabelled.astype(np.int8) + ((x != y) & (self.setters[y, first + old] != x))
        return np.where(entries % self.width < self.m, self.setters[x, first + np.minimum(a, last)] != x, of_writes)

    @cached_property
    def undisputed(self) -> tuple[Any, Any]:
        """The position that each state has by its own entries, and whether no entry at all speaks against that.

        Its label is what it reads, and its cube is named by the state that writing each first value leads to.
        """
        corners = np.arange(self.n)
        for first in self._domains.firsts[:-1]:
            corners = self.setters[corners, first].astype(np.int64)
        positions, calm = corners << self._domains.bits | self.reads, np.ones(self.n, bool)
        calm[self.effects(np.array(self.changed(positions), np.int64))[:, :2].ravel()] = False
        calm &= (self.value.reshape(self.n, -1)[:, : self.m] < self.sizes).all(1)
        _, inverse, counts = np.unique(positions, return_inverse=True, return_counts=True)
        return positions, calm & (counts[inverse] == 1)

    def ordered(self, entries: Any, key: Any) -> Any:
        """By the key, and then with the heavy ones first."""
        return entries[np.lexsort((-self.rank[entries // self.width], key))]

    def grown(self, conditions: Any) -> tuple[list[int], list[int], list[list[int]]]:
        """For bits: each state's piece and offset, and each piece's pins, after imposing the conditions that fit."""
        effects = self.effects(np.asarray(conditions, np.int32)).astype(np.int32, copy=False)
        home, offset, pins = np.arange(self.n), np.zeros(self.n, np.int64), np.zeros((self.n, 2), np.int64)
        # A state moves only into a piece that is at least as large, so at most m times.
        slots = np.full(1 << (self.n * (min(self.m, self.n.bit_length()) + 1)).bit_length(), -1, np.int64)
        size, following = np.ones(self.n, np.int64), np.full(self.n, -1)
        compiled(bulk_kernel).grow(self.m, effects, home, offset, pins, slots, size, following)
        return home.tolist(), offset.tolist(), pins.tolist()
