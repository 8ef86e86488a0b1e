"""Looking for more disagreements: at the edges of the builds' behaviour, and around the disagreements known."""

from itertools import islice

from verify.ambiguity.estimates import Scale
from verify.ambiguity.generation import Generator
from verify.ambiguity.host import Host
from verify.ambiguity.pool import Entry, Pool, in_turns
from verify.ambiguity.schemas import Schema
from verify.ambiguity.table import Partition, Table
from verify.ambiguity.values import Json, Place, at, is_number, replaced, written

_SLOW_TURNS = 5  # mutations in a round for a split that costs a build its process


def search(pool: Pool, table: Table, host: Host, generator: Generator, scale: Scale, attempts: int) -> None:
    """Spend a third of the attempts on edges, and the rest on two rounds of mutations."""
    attempts -= _seek_edges(pool, table, host, generator, attempts // 3)
    for share in (attempts - attempts // 2, attempts // 2):
        splits: dict[Partition, list[Entry]] = {}
        for entry in pool.entries:
            if scale.disagrees(verdict := table.verdicts[entry.request]):
                splits.setdefault(verdict.partition, []).append(entry)
        slow = [entries for entries in splits.values() if table.is_slow(entries[0].request)]
        parents = list(islice(in_turns(slow), min(share, _SLOW_TURNS * len(slow))))
        parents += islice(in_turns(each for each in splits.values() if each not in slow), share - len(parents))
        added = pool.add_made("search", ((generator.mutated(parent.value), parent.origin) for parent in parents))
        table.run(entry.request for entry in added)


def _seek_edges(pool: Pool, table: Table, host: Host, generator: Generator, attempts: int) -> int:
    """Bisect an integer field to where a flag in the output flips or an error begins: `>` and `>=` part there.

    The two inputs at each edge join the pool. Returns the attempts spent.
    """
    schema, rng, spent = Schema(host.schema), generator.rng, 0

    def regime(value: Json) -> object:
        if not host.accepts([request := written(value)])[0]:
            return None
        outcome = table.consensus(request)
        return None if table.is_slow(request) else (outcome.kind, _flags(outcome.value, host.fields))

    regimes: dict[object, list[Entry]] = {}
    for entry in pool.entries:
        if not table.is_slow(entry.request):
            outcome = table.consensus(entry.request)
            regimes.setdefault((outcome.kind, _flags(outcome.value, host.fields)), []).append(entry)
    while spent < attempts and len(regimes) > 1:
        spent += 1
        (inside, ours), (_, theirs) = rng.sample(list(regimes.items()), 2)
        entry, other = rng.choice(ours), rng.choice(theirs).value
        places: list[Place] = [p for p, _ in schema.sites(entry.value) if type(at(entry.value, p)) is int]
        if not (places := [place for place in places if type(at(other, place)) is int]):
            continue
        place = rng.choice(places)
        near, far = at(entry.value, place), at(other, place)
        if (found := regime(replaced(entry.value, place, far))) == inside:
            continue
        while found is not None and abs(near - far) > 1:
            middle = (near + far) // 2
            found = regime(replaced(entry.value, place, middle))
            near, far = (middle, far) if found == inside else (near, middle)
        if found is not None:
            added = pool.add_made("search", ((replaced(entry.value, place, n), entry.origin) for n in (near, far)))
            table.run(entry.request for entry in added)
    return spent


def _flags(output: Json, fields: frozenset[str]) -> tuple[object, ...]:
    """What an output says apart from its quantities: its booleans and nulls, and which fields are zero or empty."""
    values = [output.get(name) for name in sorted(fields)] if isinstance(output, dict) else []
    return tuple(
        None if value is None else (value > 0) - (value < 0) if is_number(value) else bool(value) for value in values
    )
