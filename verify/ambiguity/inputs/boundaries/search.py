"""Running the inputs that lie on a boundary, each with its two neighbours.

An input joins the pool only if builds disagree on it, and the three are not all alike. So a search that finds nothing
leaves the figures as they were.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from verify.ambiguity.inputs.boundaries.following import Follower
from verify.ambiguity.inputs.boundaries.ground import Find, Ground
from verify.ambiguity.inputs.boundaries.guessing import guessed
from verify.ambiguity.inputs.boundaries.quantities import moved
from verify.ambiguity.inputs.generation import Generator
from verify.ambiguity.inputs.pool import Entry, Pool
from verify.ambiguity.reading.request import Request
from verify.ambiguity.running.clock import Clock
from verify.ambiguity.running.host import Host
from verify.ambiguity.table import Table
from verify.ambiguity.values import ABSENT, Json, at, replaced, written

_STARTS = 40  # of the pool's inputs
_BATCH, _SLOW = 20, 3  # after so many inputs that cost a build its process, the search ends


class Boundaries:
    def __init__(self, request: Request, pool: Pool, table: Table, host: Host, generator: Generator, clock: Clock):
        self._request, self._pool, self._table = request, pool, table
        self._ground, self._constants = Ground(request, host, generator, clock), generator.constants.numbers
        self._slow = 0

    def search(self, attempts: int) -> None:
        quick = [each for each in self._pool.entries[:: len(self._pool.entries) // 2000 + 1] if self._is_start(each)]
        starts = self._ground.rng.sample(quick, min(len(quick), _STARTS, attempts))
        # Ordinary inputs pass the most guards.
        starts.sort(key=lambda each: self._table.consensus(each.request).kind != "output")
        starts[:0] = [each for each in quick if each.how == "example"][: min(2, attempts)]
        is_cli, builds = self._request.contract.driver == "cli", self._request.builds
        guesses = attempts // 10 if is_cli else attempts * 2 if any(b.command for b in builds) else attempts // 3
        ties = Follower(self._ground, self._table).ties(starts, 4 * attempts)
        followed = [*ties, *(varied for find in ties for varied in self._varied(find))]
        found = self._confirmed(followed[:attempts], thorough=True)
        found += self._confirmed(
            list(islice(guessed(self._ground, starts, self._constants, 30 * guesses), guesses)), thorough=False
        )
        seen, kept = Counter[object](), []
        for value, origin in found:
            seen[verdict := self._table.verdicts[written(value)]] += 1
            kept += [(value, origin)] * (seen[verdict] <= attempts // 20 + 1)
        added = [entry.request for entry in self._pool.add_made("search", kept)]
        self._table.forget(added)  # they were chosen for their answers, which may have strayed by chance
        self._table.run(added)

    def _is_start(self, entry: Entry) -> bool:
        return len(entry.request) < 2000 and not self._table.is_slow(entry.request)

    def _varied(self, find: Find) -> Iterator[Find]:
        """The input twice again, with its flags and choices drawn anew, as one may have to be set as well."""
        sites = islice(self._ground.schema.sites(find.value), 50)
        choices = {
            place: some for place, node in sites if (some := self._ground.schema.choices(node)) not in ([], [None])
        }
        for _ in range(2 if choices else 0):
            value = find.value
            for place, some in choices.items():
                if place and at(value, place[:-1]) not in (ABSENT, None):
                    value = replaced(value, place, self._ground.rng.choice(some))
            yield find._replace(value=value)

    def _confirmed(self, finds: Sequence[Find], thorough: bool) -> list[tuple[Json, str]]:
        """The disagreements that end at a boundary. Neighbours are run for all, or only where builds disagree."""

        def disagrees(value: Json) -> bool:
            verdict = self._table.verdicts.get(written(value))
            return verdict is not None and self._request.scale.disagrees(verdict)

        self._run(find.value for find in finds)
        finds = [find for find in finds if thorough or disagrees(find.value)]
        rows = [
            [moved(value, {across: across.nearest(side * (across.step or 0.001))}) for side in (0, 1, -1)]
            for value, _, across in self._ground.clock.watch(finds)
        ]
        self._run(chain(*rows))
        found = []
        for find, row in self._ground.clock.watch(zip(finds, rows, strict=True)):
            verdicts = [self._table.verdicts[key] for key in set(map(written, row)) if key in self._table.verdicts]
            if len(verdicts) == 1 or len(set(verdicts)) > 1:
                found += [(value, find.origin) for value in row if disagrees(value)]
        return found

    def _run(self, values: Iterable[Json]) -> None:
        requests = self._ground.valid(values)
        for start in range(0, len(requests), _BATCH):
            if self._slow < _SLOW:
                self._table.run(batch := requests[start : start + _BATCH])
                self._slow += sum(map(self._table.is_slow, batch))
