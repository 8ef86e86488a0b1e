"""The pieces of a search. Each depends on its arguments alone, so any worker may take it, in any order, or again."""

import base64
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

from verify.exact import rational, spelled
from verify.search.goals import Goal, Status, Value
from verify.search.intervals import end_text

Shard = tuple[int, ...]
LISTINGS = ("enumeration", "family")  # the methods that go through every instance


class Find(NamedTuple):
    """An instance as a row of integers, and its value if that is being maximized."""

    row: tuple[int, ...]
    value: Value | None = None

    def beats(self, other: "Find | None") -> bool:
        return other is None or bool(self.value and other.value and self.value.number > other.value.number)


@dataclass
class Tally:
    """Of those `searched`, some `met` the hypotheses and some were `skipped`. If `complete`, none is left open."""

    searched: int = 0
    met: int = 0
    skipped: int = 0
    complete: bool = True
    find: Find | None = None
    table: str = ""  # rows of CSV, compressed

    def count(self, status: Status, times: int = 1) -> None:
        self.searched += times
        self.met += times * (status in (Status.FINE, Status.FOUND))
        self.skipped += times * (status is Status.SKIPPED)
        self.complete &= status is not Status.OPEN

    def offer(self, find: Find | None) -> bool:
        """Of equals, the first is kept."""
        if better := find is not None and find.beats(self.find):
            self.find = find
        return better

    def keep_table(self, lines: Iterable[str]) -> None:
        self.table = base64.b85encode(zlib.compress("".join(lines).encode(), 3)).decode()

    def table_bytes(self) -> bytes:
        return zlib.decompress(base64.b85decode(self.table)) if self.table else b""

    def to_json(self) -> dict[str, Any]:
        find: Any = self.find and {"row": list(self.find.row), "value": None, "exact": True}
        if self.find and (value := self.find.value):
            find |= {"value": end_text(value.number), "exact": value.exact}
        return vars(self) | {"find": find}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "Tally":
        counts = [int(document[key]) for key in ("searched", "met", "skipped")]
        tally = cls(counts[0], counts[1], counts[2], bool(document["complete"]), None, str(document["table"]))
        if find := document["find"]:
            text = find["value"]
            value = text and Value(float(text) if text in ("inf", "-inf") else rational(text), bool(find["exact"]))
            tally.find = Find(tuple(map(int, find["row"])), value)
        return tally


class Stage(NamedTuple):
    """If it `settles`, a size is settled once all its shards are complete."""

    method: str
    settles: bool
    shards: Sequence[Shard]


class Job(NamedTuple):
    """`best` is the record of the earlier stages of this size, and `smaller` that of the size before."""

    size: int
    method: str
    shard: Shard
    best: Find | None
    smaller: Find | None


class Space(Protocol):
    """The instances of one question."""

    @property
    def goal(self) -> Goal: ...

    @property
    def sizes(self) -> Sequence[int]: ...

    def settings(self) -> dict[str, Any]:
        """All that the answer depends on, apart from the goal and the least and greatest size."""

    def stages(self, size: int) -> list[Stage]: ...

    def work(self, job: Job) -> Tally: ...


def cell(value: object) -> str:
    """A value in a table of classes."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else spelled(value) if isinstance(value, Fraction) else str(value)


def result_cell(status: Status, value: Value | None) -> str:
    """The last cell of a class's row: its value if that is being maximized, or else what it says of the statement."""
    words = {Status.FINE: "holds", Status.FOUND: "fails", Status.OPEN: "undecided"}
    return str(value.to_json()) if value else words.get(status, status.name.lower())
