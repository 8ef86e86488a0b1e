"""Trying inputs beyond the pool, on a budget. They explain the figures, and count in none."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from verify.ambiguity.explaining.shrinking import Spent
from verify.ambiguity.inputs.pool import Entry, is_tame
from verify.ambiguity.reading.contract import Contract
from verify.ambiguity.running.clock import Clock, Stopped
from verify.ambiguity.running.host import Host
from verify.ambiguity.table import Table
from verify.ambiguity.values import Json, identity, written
from verify.ambiguity.verdicts import Verdict

_TRIES_SPENT = {"hang": 25, "death": 20, "reply": 25}  # by an input that costs a build its process
_BATCH = 50
_REPEATS = 3  # of an unsteady build on an input, to tell its usual answer from a stray one


class Trials:
    """On a `whole` domain nothing more is run: an input is looked up, and one that is not there is invalid."""

    def __init__(
        self, contract: Contract, host: Host, table: Table, clock: Clock, entries: Sequence[Entry], whole: bool
    ) -> None:
        self._contract, self._host, self._table, self._clock, self.whole = contract, host, table, clock, whole
        self._key = identity if whole else written
        self._tries_spent = 3 if contract.driver == "cli" else 1
        self._invalid: set[str] = set()
        self._costly = any(
            map(table.is_slow, (e.request for e in entries if "crash" in table.verdicts[e.request].kinds))
        )
        self.known = {identity(e.value) if whole else e.request: (e.value, table.verdicts[e.request]) for e in entries}
        self.budget, self.has_unsteady_builds = 0, bool(table.unsteady)

    def verdict(self, value: Json) -> Verdict | None:
        """How the builds compare on a value, if it is a valid input. Raises Spent if that would go over budget."""
        if (key := self._key(value)) not in self.known and key not in self._invalid and not self.whole:
            if self.budget <= 0:
                raise Spent
            self._run({key: value})
        self._clock.check()
        return self.known[key][1] if key in self.known else None

    def survey(self, values: Iterable[Json], budget: int) -> Iterator[tuple[Json, Verdict]]:
        """The valid ones among many values, as far as a budget goes. Batches are quicker than single calls."""
        self.budget, rest = budget, iter(values)
        while self.budget > 0 and (batch := list(islice(rest, 2 if self._costly else _BATCH))):
            self._clock.check()
            keyed = {self._key(value): value for value in batch}
            if not self.whole:
                self._run({key: v for key, v in keyed.items() if key not in self.known and key not in self._invalid})
            yield from ((value, self.known[key][1]) for key, value in keyed.items() if key in self.known)

    def by_chance(self, requests: Sequence[str], times: int = _REPEATS) -> set[str]:
        """The requests on which an unsteady build's first answer is not its usual one.

        It is asked some more times, and has to give that answer on two thirds of them. What costs it a process is
        asked an eighth as often. If the run is stopped, any change that has been seen counts.
        """
        table, few = self._table, times // 8 or 1
        counts = {
            build: {request: few if table.rows[request][build].costs_a_process else times for request in requests}
            for build in sorted(table.unsteady)
        }
        asked = {build: [r for n in range(times) for r in requests if n < counts[build][r]] for build in counts}
        try:
            changes = Counter((build, request) for build, request, changed in table.ask_again(asked) if changed)
        except Stopped:
            return table.changes.keys() & requests
        return {request for (build, request), count in changes.items() if 3 * count > counts[build][request]}

    def set_aside(self, entries: Iterable[Entry]) -> None:
        """Let no witness or condition rest on these inputs."""
        for entry in entries:
            self.known.pop(key := self._key(entry.value), None)
            self._invalid.add(key)

    def _run(self, values: dict[str, Json]) -> None:
        tame = [request for request, value in values.items() if is_tame(value, self._contract)]
        valid = [request for request, accepted in zip(tame, self._host.accepts(tame), strict=True) if accepted]
        self._invalid |= values.keys() - valid
        self.budget -= len(values) - len(valid)
        self._table.run(valid)
        strays = self.by_chance([request for request in valid if self._table.verdicts[request].differences])
        self._invalid |= strays
        for request in valid:
            if request not in strays:
                self.known[request] = values[request], self._table.verdicts[request]
            self.budget -= max(
                _TRIES_SPENT.get(outcome.trouble, self._tries_spent) for outcome in self._table.rows[request]
            )
            self._costly |= self._table.is_slow(request)
