"""The part of the pool that `symbola diff` would count, so that a threshold which fails there fails here too.

symbola 0.1.1 knows no schema. It edits the inputs of examples and properties blindly, and then edits those on which
builds disagree. We make the same kinds of edit with the same odds. The random numbers are ours, so the figure differs
from symbola's as one seed's does from another's.
"""

import random
import string
from collections.abc import Iterable

from verify.ambiguity.inputs.pool import SLOW_TURNS, Entry, Pool
from verify.ambiguity.running.clock import Clock
from verify.ambiguity.table import Table
from verify.ambiguity.values import Json, identity, is_finite, parts, replaced

_EDITS = 10  # of each input that the search starts from
_BLANKS = ["", " ", "  ", *"\t\n\xa0\u2028\u3000\ufeff\u0301"]
_MARKS = [mark for mark in string.punctuation if mark not in "!$*+<=>?[]^`|"]
_LETTERS = [*"Az\xe9\xc9\xdf\xf8\u0130\u0131\u03a3\u03c2李🙂"]
_PIECES = [*_BLANKS, *_MARKS, *_LETTERS, " - ", "  x  ", "0", "12", "-1", "1e3"]


class SymbolaPool:
    """Its inputs join the whole pool too."""

    def __init__(self, pool: Pool, table: Table, seed: int, clock: Clock) -> None:
        self._pool, self._table, self._clock, self._rng = pool, table, clock, random.Random(seed)
        self._mutations: list[Entry] = []

    def mutate(self, attempts: int) -> int:
        """Edit the inputs that the pool has so far. Returns the number of new ones."""
        if parents := list(self._pool.entries):
            self._mutations = self._pool.add_made(
                "mutation", self._edits(self._rng.choice(parents) for _ in range(attempts))
            )
        return len(self._mutations)

    def search(self, attempts: int) -> tuple[list[Entry], int]:
        """Edit the earliest disagreeing inputs, and then theirs. Returns all its inputs, and the attempts taken."""
        pool, table, left = self._pool, self._table, attempts
        ours = {entry.request for entry in self._mutations}
        entries = new = [e for e in pool.entries if e.how in ("example", "property", "pool") or e.request in ours]
        for _ in range(2):
            starts = [entry for entry in new if table.verdicts[entry.request].differences][: max(1, left // _EDITS)]
            parents = [entry for entry in starts if not table.is_slow(entry.request) for _ in range(_EDITS)]
            parents += [entry for entry in starts if table.is_slow(entry.request)][:SLOW_TURNS]
            if left <= 0 or not parents:
                break
            made, counted = list(self._edits(self._clock.watch(parents))), {entry.request for entry in entries}
            table.run(entry.request for entry in pool.add_made("search", made))
            # The whole pool may have had some of them already.
            others = {identity(e.value): e for e in self._clock.watch(pool.entries) if e.request not in counted}
            keys = dict.fromkeys(identity(value) for value, _ in made)
            new = [others[key]._replace(how="search") for key in keys if key in others]
            entries, left = [*entries, *new], left - len(made)
        return entries, attempts - left

    def _edits(self, parents: Iterable[Entry]) -> Iterable[tuple[Json, str]]:
        return ((edited(parent.value, self._rng), parent.origin) for parent in parents)


def edited(value: Json, rng: random.Random) -> Json:
    """The value after one to three edits. One in four is to a list, if there is one, and the rest are to scalars."""
    for _ in range(rng.randint(1, 3)):
        inside = list(parts(value))
        lists = [(place, part) for place, part in inside if isinstance(part, list) and part]
        scalars = [(place, part) for place, part in inside if not isinstance(part, list | dict)]
        if sites := lists if lists and rng.random() < 1 / 4 else scalars:
            place, part = rng.choice(sites)
            outcomes, odds = zip(*_changes(part, rng), strict=True)
            value = replaced(value, place, rng.choices(outcomes, odds)[0])
    return value


def _changes(part: Json, rng: random.Random) -> list[tuple[Json, int]]:
    """What a part may become, each with its odds."""
    if isinstance(part, list):
        i, j, swapped = rng.randrange(len(part)), rng.randrange(len(part)), list(part)
        swapped[i], swapped[j] = part[j], part[i]
        return [(part[:i] + part[i + 1 :], 2), (part[: i + 1] + part[i:], 2), (swapped, 1)]
    if isinstance(part, str):
        piece, head = rng.choice(_PIECES), part[: rng.randint(0, len(part))]
        tail = part[len(head) :]
        cut = head + tail[rng.randint(1, 4) :]
        return [(head + piece + tail, 9), (piece, 4), (cut, 3), (part.upper(), 2), (f"{part} {part}", 2)]
    if type(part) is int:
        return [(number, 1) for number in (-1, 0, 1, 2**31, part - 1, part + 1, 10 * part)]
    if is_finite(part):
        return [(part * factor + 0.0, 1) for factor in (-1, 0, 1 / 3, 1e6)]
    return [(not part if isinstance(part, bool) else part, 1)]
