"""Looking for more disagreements: at the boundaries of the builds' behaviour, and around the disagreements known.

Builds often differ only at a boundary, as `>` and `>=` do, and a random input hardly ever lies on one. So we take two
inputs with different kinds of answer, and bisect an integer field between them. If a fee is waived at 500 and charged
at 100, we try 300, 200, 250 and so on, until two neighbours such as 249 and 250 answer differently. Both join the pool.

The rest of the attempts are small edits to inputs on which builds already disagree, as in mutation-based fuzzing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from verify.ambiguity.inputs.generation import Generator
from verify.ambiguity.inputs.pool import SLOW_TURNS, Entry, Pool, in_turns
from verify.ambiguity.running.clock import Clock
from verify.ambiguity.running.host import Host
from verify.ambiguity.table import Table
from verify.ambiguity.values import Json, Place, at, is_number, parts, replaced, written
from verify.ambiguity.verdicts import Partition, Scale

_STARTS = 2000  # of the pool's inputs, among which bisections start


def search(
    pool: Pool, table: Table, host: Host, generator: Generator, scale: Scale, attempts: int, spent: int, clock: Clock
) -> None:
    """Spend up to a third of the attempts on edges, and the rest on two rounds of mutations.

    Those that symbola's search has `spent` count too, but a third are left for the splits that it cannot know of.
    """
    bisections = _bisections(pool.entries, table, host, generator, attempts // 3, clock)
    edges = [entry.request for entry in pool.add_made("search", _edges(bisections, table, host, clock))]
    table.forget(edges)  # a bisection homes in on an answer that strayed by chance, so that answer must not count
    table.run(edges)
    attempts = max(attempts // 3, attempts - len(bisections) - spent)
    for share in (attempts - attempts // 2, attempts // 2):
        splits: dict[Partition, list[Entry]] = {}
        for entry in pool.entries:
            if (verdict := table.verdicts[entry.request]).differences and scale.disagrees(verdict):
                splits.setdefault(verdict.partition, []).append(entry)
        slow = [entries for entries in splits.values() if table.is_slow(entries[0].request)]
        parents = list(islice(in_turns(slow), min(share, SLOW_TURNS * len(slow))))
        parents += islice(in_turns(each for each in splits.values() if each not in slow), share - len(parents))
        added = pool.add_made("search", ((generator.mutated(each.value), each.origin) for each in clock.watch(parents)))
        table.run(entry.request for entry in added)


@dataclass
class _Bisection:
    """An integer field of an input, between a value in the input's regime and one that may be outside it."""

    start: Entry
    place: Place
    regime: object
    near: int
    far: int
    bracketed: bool = False

    def input_at(self, number: int) -> Json:
        return replaced(self.start.value, self.place, number)


def _regime(request: str, table: Table, host: Host) -> object:
    """What most builds say apart from quantities: an error, or which fields of the output are null, false or 0."""
    outcome = table.consensus(request)
    values = [outcome.value.get(name) for name in sorted(host.fields)] if isinstance(outcome.value, dict) else []
    if outcome.kind == "output" and not isinstance(outcome.value, dict):  # a plain function's result
        values = [outcome.value]
    return outcome.kind, *((v > 0) - (v < 0) if is_number(v) else None if v is None else bool(v) for v in values)


def _bisections(
    entries: Sequence[Entry], table: Table, host: Host, generator: Generator, count: int, clock: Clock
) -> list[_Bisection]:
    rng, regimes, found = generator.rng, dict[object, list[Entry]](), []
    for entry in entries[:: len(entries) // _STARTS + 1] if count else ():
        if not table.is_slow(entry.request):
            regimes.setdefault(_regime(entry.request, table, host), []).append(entry)
    for _ in clock.watch(range(count if len(regimes) > 1 else 0)):
        (regime, ours), (_, theirs) = rng.sample(list(regimes.items()), 2)
        entry, other = rng.choice(ours), rng.choice(theirs).value
        ends = [(place, part, at(other, place)) for place, part in parts(entry.value)]
        if ends := [(place, near, far) for place, near, far in ends if type(near) is type(far) is int and near != far]:
            place, near, far = rng.choice(ends)
            found.append(_Bisection(entry, place, regime, near, far))
    return found


def _edges(bisections: Sequence[_Bisection], table: Table, host: Host, clock: Clock) -> list[tuple[Json, str]]:
    """The two inputs at each place where the regime changes: `>` and `>=` part there. All bisections move together."""
    found, slow = [], 0
    while bisections and slow < SLOW_TURNS:
        numbers = [(each.near + each.far) // 2 if each.bracketed else each.far for each in bisections]
        requests = [
            written(each.input_at(number)) for each, number in clock.watch(zip(bisections, numbers, strict=True))
        ]
        valid = [step for step in zip(bisections, numbers, requests, host.accepts(requests), strict=True) if step[3]]
        table.run(request for _, _, request, _ in valid)
        bisections = []
        for each, number, request, _ in clock.watch(valid):
            if table.is_slow(request):
                found.append((each.input_at(number), each.start.origin))
                slow += 1
                continue
            if _regime(request, table, host) != each.regime:
                each.far, each.bracketed = number, True
            elif each.bracketed:
                each.near = number
            else:
                continue
            if abs(each.near - each.far) > 1:
                bisections.append(each)
            else:
                found += [(each.input_at(end), each.start.origin) for end in (each.near, each.far)]
    return found
