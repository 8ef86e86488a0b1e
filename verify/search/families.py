"""Models that the user gives: a family to go through in place of all instances, or models to start from.

A family is listed once, here, and its members are sorted by size. Each shard holds a few of them as rows of integers.
So workers run none of the user's code, and a kept shard is only taken up for the very same members.

>>> list(rows_in(shard_of([(7, 8), (9,)])))
[(7, 8), (9,)]
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Protocol, TypeAlias, TypeVar

from verify.errors import InputError, counted, error_text, located, printable
from verify.reading.arguments import refuse
from verify.reading.notes import note
from verify.reading.specs import load_object, names_object
from verify.runtime.anytime import Deadline
from verify.search.goals import Goal
from verify.search.shards import Job, Shard, Stage, Tally

Model = TypeVar("Model")
Row = tuple[int, ...]
Members: TypeAlias = str | Iterable[Any] | Callable[[], Iterable[Any]]

MAX_MEMBERS, MAX_NUMBERS = 100_000, 5_000_000
_SHARD = 1000  # integers, after which a shard takes no further row


class Judging(Protocol):
    """What can judge any rows."""

    @property
    def goal(self) -> Goal: ...

    def settings(self) -> dict[str, Any]: ...

    def listed(self, rows: Iterable[Row]) -> Tally: ...


def shard_of(rows: Iterable[Row]) -> Shard:
    return tuple(number for row in rows for number in (len(row), *row))


def rows_in(shard: Shard) -> Iterator[Row]:
    at = 0
    while at < len(shard):
        yield shard[at + 1 : (at := at + 1 + shard[at])]


@dataclass(frozen=True)
class Family:
    """`members` has the rows of each size. It is not `whole` if time ran out while they were listed.

    `left_out` has the sizes of the members that were not asked for.
    """

    space: Judging
    members: dict[int, list[Row]]
    whole: bool
    left_out: frozenset[int]

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self, members={}))  # a worker gets its own in the shard

    @property
    def goal(self) -> Goal:
        return self.space.goal

    @property
    def sizes(self) -> list[int]:
        return sorted(self.members)

    def settings(self) -> dict[str, Any]:
        return self.space.settings() | {"family": True}

    def stages(self, size: int) -> list[Stage]:
        rows = self.members[size]
        step = _SHARD // len(rows[0]) + 1
        return [Stage("family", self.whole, [shard_of(rows[k : k + step]) for k in range(0, len(rows), step)])]

    def work(self, job: Job) -> Tally:
        return self.space.listed(rows_in(job.shard))

    def scope(self, unit: str) -> str:
        members = counted(sum(map(len, self.members.values())), "member")
        return f"among {members} of the family, of up to {counted(self.sizes[-1], unit)}"


def starting_models(models: Any, read: Callable[[Any], Model]) -> list[Model]:
    """One model, or a list of them."""
    with located("from"):
        return [] if models is None else list(map(read, models if isinstance(models, list | tuple) else [models]))


def family_of(
    space: Judging, family: Members, read: Callable[[Any], tuple[Model, int, Row, bool]], deadline: Deadline
) -> tuple[Family, dict[Row, Model]]:
    """The family, and the model of each row. `read` gives a member's model, size and row, and whether it is wanted."""
    members, models, unwanted = dict[int, list[Row]](), dict[Row, Model](), list[int]()
    numbers, whole = 0, True
    for number, member in zip(count(1), _yielded(family)):
        with located("family"), located(f"item {number}"):
            model, size, row, wanted = read(member)
        if (numbers := numbers + len(row)) > MAX_NUMBERS or number > MAX_MEMBERS:
            raise InputError(f"family: it must end within {MAX_MEMBERS:,} members and {MAX_NUMBERS:,} entries in all")
        unwanted += [size] * (not wanted)
        if wanted:
            members.setdefault(size, []).append(row)
            models.setdefault(row, model)
        if members and deadline.remaining() <= 0:
            whole = False
            break
    if not members:
        raise InputError(f"family: it has no member{' of the size asked for' * bool(unwanted)}")
    if unwanted:
        note(f"Members of the family that are left out, as they have another size than is asked for: {len(unwanted):,}")
    return Family(space, members, whole, frozenset(unwanted)), models


def _yielded(family: Members) -> Iterator[Any]:
    source: object = family
    if isinstance(family, str) and names_object(family):
        with located(f"family: {printable(family)}"):
            source = load_object(family)
    if isinstance(source, str | bytes | dict) or not (callable(source) or isinstance(source, Iterable)):
        refuse("family", "a generator of models, or its name such as file.py:name", source)
    try:
        yield from source() if callable(source) else source
    except (Exception, SystemExit) as error:
        raise InputError(f"family: it raised {error_text(error)}") from None


def refuse_with_family(**given: object) -> None:
    """Options that steer a search through all instances mean nothing among listed ones."""
    if names := [name.strip("_") for name, value in given.items() if value]:
        raise InputError(f"{names[0]}: it does not go with a family, whose members are taken as they are")
