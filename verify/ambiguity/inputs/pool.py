"""The pool: which inputs count, where each came from, and how more are found."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import cycle, islice
from typing import Any, NamedTuple

from verify.ambiguity.inputs.generation import Generator
from verify.ambiguity.reading.contract import Contract, escapes
from verify.ambiguity.running.host import Host
from verify.ambiguity.table import Table
from verify.ambiguity.values import Json, at, identity, written

BATCH = 5000  # inputs between two looks at the clock
SLOW_TURNS = 5  # attempts, in a round of a search, at what costs a build its process
_ATTEMPTS = 10  # at an input from the schema that the validators accept
_POINT_ZERO = re.compile(r'("(?:[^"\\]|\\.)*")|\.0\b')  # outside a string


class Entry(NamedTuple):
    value: Json
    request: str
    how: str  # example, property, mutation, schema, pool or search
    origin: str


class Intake(NamedTuple):
    """What became of the lines of pool files."""

    lines: int = 0
    duplicates: int = 0
    rejected: int = 0


class Pool:
    """Distinct inputs that the contract accepts, in the order of their arrival."""

    def __init__(self, contract: Contract, host: Host, pause: Callable[[], None]) -> None:
        """`pause` is called between the batches of a long intake, and may end it by raising."""
        self._contract, self._host, self._pause = contract, host, pause
        self._accepted: dict[str, bool] = {}
        self.entries: list[Entry] = []
        self.intake = Intake()

    def add(self, how: str, candidates: Iterable[tuple[Json, str]], most: int | None = None) -> list[Entry]:
        """Take the new and valid ones among some values with their origins."""
        rest, added = iter(candidates), list[Entry]()
        batch = list(islice(rest, BATCH))
        while True:
            added += self._add_batch(how, batch, None if most is None else most - len(added))
            if not (batch := list(islice(rest, BATCH))):
                return added
            self._pause()

    def _add_batch(self, how: str, candidates: Iterable[tuple[Json, str]], most: int | None) -> list[Entry]:
        new: dict[str, Entry] = {}
        for value, origin in candidates:
            if (key := identity(value)) not in self._accepted and key not in new:
                new[key] = Entry(value, written(value), how, origin)
        added: list[Entry] = []
        for (key, entry), valid in zip(new.items(), self._host.accepts([e.request for e in new.values()]), strict=True):
            if len(added) != most:
                self._accepted[key] = valid
                added += [entry] * valid
        self.entries += added
        return added

    def lacks(self, examples: Mapping[str, Json]) -> list[Entry]:
        """The valid examples that are not in the pool, whichever way a whole number is written."""
        absent = [(origin, value) for origin, value in examples.items() if identity(value) not in self._accepted]
        known = {_by_value(entry.value) for entry in self.entries} if absent else set()
        candidates = ((value, origin) for origin, value in absent if _by_value(value) not in known)
        return Pool(self._contract, self._host, self._pause).add("example", candidates)

    def add_file(self, name: str, values: Sequence[Json], lines: int) -> None:
        added = len(self.add("pool", ((value, f"pool:{name}") for value in values)))
        valid = added if added == len(values) else sum(self._accepted[identity(value)] for value in values)
        self.intake = Intake(*map(operator.add, self.intake, (lines, valid - added, lines - valid)))

    def add_made(self, how: str, candidates: Iterable[tuple[Json, str]], most: int | None = None) -> list[Entry]:
        """Like `add`, for inputs of our own making."""
        return self.add(how, (pair for pair in candidates if is_tame(pair[0], self._contract)), most)

    def add_mutations(self, generator: Generator, attempts: int) -> None:
        if parents := list(self.entries):
            chosen = (generator.rng.choice(parents) for _ in range(attempts))
            self.add_made("mutation", ((generator.mutated(parent.value), parent.origin) for parent in chosen))

    def add_from_schema(self, generator: Generator, cases: int) -> None:
        examples = [entry.value for entry in self.entries if entry.how == "example"]
        stream = generator.from_schema(examples or [entry.value for entry in self.entries])
        wanted = cases
        for _ in range(_ATTEMPTS):
            if wanted:
                wanted -= len(self.add_made("schema", ((value, "schema") for value in islice(stream, cases)), wanted))


def _by_value(value: Json) -> str:
    return _POINT_ZERO.sub(lambda match: match[1] or "", identity(value))


def is_tame(value: Json, contract: Contract) -> bool:
    """Whether we may make up this input. A program is not handed a made-up URL, or path out of its folder."""
    if contract.driver != "cli":
        return True
    wild = {word for word in _argv(value) if escapes(word) or escapes(word.partition("=")[2]) or "://" in word}
    return not wild or wild <= {word for example in contract.examples.values() for word in _argv(example)}


def _argv(value: Json) -> list[str]:
    argv = at(value, ("argv",))
    return [word for word in argv if isinstance(word, str)] if isinstance(argv, list) else []


def property_inputs(host: Host, table: Table, cases: int, seed: int) -> list[tuple[Json, str]]:
    """What the properties hand to `impl`, which answers as most builds do: no build's place or failure matters."""
    found: list[tuple[Json, str]] = []

    def impl(name: str, value: Json) -> tuple[str, Any]:
        found.append((value, name))
        outcome = table.consensus(written(value))
        return outcome.kind, written(outcome.value) if outcome.kind == "output" else outcome.lineage

    host.run_properties(cases, seed, impl)
    return found


def in_turns(groups: Iterable[Sequence[Entry]]) -> Iterator[Entry]:
    """Without end, one of each group in turn."""
    for group in cycle([cycle(group) for group in groups if group]):
        yield next(group)
