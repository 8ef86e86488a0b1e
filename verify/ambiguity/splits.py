"""From the inputs on which builds disagree to the causes, each with a witness, a condition and an obligation."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.ambiguity.conditions import Condition, places_in, separate
from verify.ambiguity.contract import Contract
from verify.ambiguity.estimates import Scale
from verify.ambiguity.generation import Generator
from verify.ambiguity.host import Host
from verify.ambiguity.pool import Entry, is_tame
from verify.ambiguity.processes import Clock, Stopped
from verify.ambiguity.schemas import Schema
from verify.ambiguity.shrinking import Spent, removals, shrink
from verify.ambiguity.table import Pair, Partition, Table, Verdict
from verify.ambiguity.tracing import nearest_check
from verify.ambiguity.values import Json, at, identity, replaced, simplicity, written

MAX_WITNESSES = 50
_TRIES = 600  # for one witness
_PROBES = 150  # for one condition
_PRICES = {"hang": 25, "death": 10, "reply": 25}  # in tries, of one that costs a build its process


class Symptom(NamedTuple):
    """What can be seen of a cause on one input."""

    partition: Partition
    kinds: tuple[str, ...]  # of each group's outcome; beside a crash, what the others did is no matter
    tiers: frozenset[str]
    fields: frozenset[str]


def symptom_of(verdict: Verdict) -> Symptom:
    kinds = tuple(verdict.kinds[group[0]] for group in verdict.partition)
    if "crash" in kinds:
        kinds = tuple(kind if kind == "crash" else "" for kind in kinds)
    found = verdict.differences.values()
    fields = frozenset(name for each in found for name in each.fields)
    return Symptom(verdict.partition, kinds, frozenset(each.tier for each in found), fields)


@dataclass(eq=False)
class Cause:
    """A split while it is being worked out."""

    symptom: Symptom
    entries: list[Entry]
    witness: Entry = field(init=False)
    shrunk: bool = False
    nearby: set[Partition] = field(default_factory=set)  # how the builds split on inputs near the witness
    simpler: list[Symptom] = field(default_factory=list)  # of the witness with a part taken out
    combines: list["Cause"] = field(default_factory=list)
    overlapping: list[Entry] = field(default_factory=list)  # inputs that have another cause too
    condition: Condition | None = None
    check: str | None = None

    def __post_init__(self) -> None:
        self.witness = min(self.entries, key=lambda entry: simplicity(entry.value))


class Explainer:
    """It may run more inputs, which count in no figure. On a whole domain it needs none, and looks them up."""

    def __init__(
        self, contract: Contract, host: Host, table: Table, generator: Generator, scale: Scale, clock: Clock
    ) -> None:
        self._contract, self._host, self._table, self._generator = contract, host, table, generator
        self._scale, self._clock, self._schema = scale, clock, Schema(host.schema)
        self._known: dict[str, tuple[Json, Verdict]] = {}  # valid inputs, by request
        self._domain: dict[str, Verdict] | None = None
        self._symptoms: dict[Verdict, Symptom | None] = {}
        self._budget = 0

    def explain(
        self, entries: Sequence[Entry], checks: Mapping[str, Sequence[Json]], whole: bool, fold: bool
    ) -> list[Cause]:
        """The causes, as far as time allows. `fold` counts an input that has several under one of them."""
        by_symptom: dict[Symptom, list[Entry]] = {}
        self._known = {entry.request: (entry.value, self._table.verdicts[entry.request]) for entry in entries}
        for entry in entries:
            if symptom := self._symptom(self._table.verdicts[entry.request]):
                by_symptom.setdefault(symptom, []).append(entry)
        causes = [Cause(symptom, members) for symptom, members in by_symptom.items()]
        causes.sort(key=lambda cause: (-len(cause.entries), cause.witness.request))
        if whole and causes:
            self._domain = {identity(value): verdict for value, verdict in self._known.values()}
        with suppress(Stopped):
            for cause in causes[:MAX_WITNESSES]:
                self._shrink(cause)
            causes = _merged(causes)
            _find_combinations(causes)
            causes = self._folded(causes) if fold else causes
            for cause in [cause for cause in causes if not cause.combines][:MAX_WITNESSES]:
                self._probe(cause)
                cause.condition = self._condition(cause, causes)
                for each in [cause, *self._peel(cause, causes)]:
                    each.check = self._trace(each, checks)
        return causes

    def _symptom(self, verdict: Verdict) -> Symptom | None:
        if verdict not in self._symptoms:
            self._symptoms[verdict] = symptom_of(verdict) if self._scale.disagrees(verdict) else None
        return self._symptoms[verdict]

    def _try(self, value: Json) -> Verdict | None:
        """How the builds compare on a value, if it is a valid input. Raises Spent when the budget is."""
        self._clock.check()
        if self._domain is not None:
            return self._domain.get(identity(value))
        if (request := written(value)) not in self._known:
            if self._budget <= 0:
                raise Spent
            if not is_tame(value, self._contract) or not self._host.accepts([request])[0]:
                self._budget -= 1
                return None
            self._table.run([request])
            self._table.confirm(request)
            self._known[request] = value, self._table.verdicts[request]
            price = 3 if self._contract.driver == "cli" else 1
            self._budget -= max(_PRICES.get(outcome.trouble, price) for outcome in self._table.rows[request])
        return self._known[request][1]

    def _shrink(self, cause: Cause, within: Callable[[Json], bool] = lambda value: True) -> None:
        def holds(value: Json) -> bool:
            if not within(value) or not (verdict := self._try(value)):
                return False
            cause.nearby.add(verdict.partition)
            return self._symptom(verdict) == cause.symptom

        self._budget = _TRIES
        marks = self._generator.constants.numbers
        value = shrink(cause.witness.value, self._schema, marks, holds)
        if self._domain is None:
            cause.witness = cause.witness._replace(value=value, request=written(value))
        cause.shrunk, self._budget = True, _PROBES
        with suppress(Spent):
            for simpler in removals(value):
                if (verdict := self._try(simpler)) and (symptom := self._symptom(verdict)):
                    cause.simpler.append(symptom)
            for other in self._neighbours(value):
                holds(other)

    def _neighbours(self, value: Json) -> list[Json]:
        """The value with one field changed a little."""
        found = []
        for place, node in self._schema.sites(value):
            part = at(value, place)
            steps = (1, -1) if type(part) is int else (0.001, -0.001) if type(part) is float else ()
            near = [part + step if type(part) is int else round(part + step, 9) for step in steps]
            found += [replaced(value, place, other) for other in [*near, *self._schema.choices(node)[:5]]]
        return found

    def _folded(self, causes: list[Cause]) -> list[Cause]:
        for cause in causes:
            if cause.combines:
                verdicts = {each: self._table.verdicts[each.witness.request] for each in cause.combines}
                max(verdicts, key=lambda each: self._scale.cost(verdicts[each])).overlapping += cause.entries
        return [cause for cause in causes if not cause.combines]

    def _probe(self, cause: Cause) -> None:
        """Try inputs around a cause, so that a condition does not rest on what the pool happens to lack."""
        if self._domain is None:
            self._budget, rng = _PROBES, self._generator.rng
            with suppress(Spent):
                for turn in range(_PROBES):
                    parent = rng.choice(cause.entries) if turn % 2 else cause.witness
                    self._try(self._generator.mutated(parent.value))

    def _sides(self, cause: Cause, causes: Sequence[Cause]) -> tuple[list[Json], list[Json]]:
        """The inputs known to have the cause, and those on which builds that it parts agree."""
        partition, members = cause.symptom.partition, {entry.request for entry in cause.entries}
        alone = all(other is cause or other.symptom != cause.symptom for other in causes)
        apart, inside, outside = _apart(partition), [cause.witness.value], []
        parted = {verdict: apart <= _apart(verdict.partition) for verdict in {each for _, each in self._known.values()}}
        for request, (value, verdict) in self._known.items():
            if request in members or (alone and self._symptom(verdict) == cause.symptom):
                inside.append(value)
            elif not parted[verdict]:
                outside.append(value)
        return inside, outside

    def _condition(self, cause: Cause, causes: Sequence[Cause]) -> Condition | None:
        self._clock.check()
        return separate(self._schema, *self._sides(cause, causes), self._domain is not None)

    def _peel(self, cause: Cause, causes: list[Cause]) -> list[Cause]:
        """Two causes may have one symptom. Where one is a lone value of an integer field, it becomes its own split."""
        peeled: list[Cause] = []
        if not (cause.condition and cause.condition.sufficient):
            inside, outside = self._sides(cause, causes)
            for place in places_in(self._schema, cause.witness.value):
                for number in _spikes(
                    *(Counter(n for v in side if type(n := at(v, place)) is int) for side in (inside, outside))
                ):
                    ours = [entry for entry in cause.entries if at(entry.value, place) == number]
                    if 0 < len(ours) < len(cause.entries):
                        rest = [entry for entry in cause.entries if at(entry.value, place) != number]
                        peeled.append(spike := Cause(cause.symptom, ours))
                        self._shrink(spike, lambda value: at(value, place) == number)  # noqa: B023
                        cause.entries = rest
                        cause.__post_init__()
                        self._shrink(cause, lambda value: at(value, place) != number)  # noqa: B023
                        causes.append(spike)
        for each in [cause, *peeled] if peeled else []:
            each.condition = self._condition(each, causes)
        return peeled

    def _trace(self, cause: Cause, checks: Mapping[str, Sequence[Json]]) -> str | None:
        def holds(value: Json) -> bool | None:
            verdict = None
            with suppress(Spent):
                verdict = self._try(value)
            return None if verdict is None else _apart(cause.symptom.partition) <= _apart(verdict.partition)

        self._budget, witness = _TRIES, cause.witness.value
        return nearest_check(witness, places_in(self._schema, witness), checks, holds)


def _spikes(inside: Counter[int], outside: Counter[int]) -> list[int]:
    """The one or two numbers at which the builds always split, though they mostly agree on either side."""

    def quiet(number: int) -> bool:
        return outside[number] > inside[number]

    found = [n for n in sorted(inside) if inside[n] >= 5 and not outside[n] and quiet(n - 1) and quiet(n + 1)]
    return found if len(found) <= 2 else []


def _apart(partition: Partition) -> set[Pair]:
    return {(a, b) for one in partition for other in partition if one is not other for a in one for b in other}


def _merged(causes: list[Cause]) -> list[Cause]:
    """Join the symptoms of one cause: one is what is left of the other in a simpler input, or shows in fewer fields."""
    kept = list(causes)
    for cause in sorted(causes, key=lambda cause: simplicity(cause.witness.value), reverse=True):
        ours = cause.symptom
        for other in kept:
            theirs = other.symptom
            narrower = theirs[:3] == ours[:3] and theirs.fields < ours.fields
            if other is not cause and theirs.partition == ours.partition and (narrower or theirs in cause.simpler):
                other.entries = other.entries + cause.entries
                other.witness = min(other.witness, cause.witness, key=lambda entry: simplicity(entry.value))
                kept.remove(cause)
                break
    return kept


def _find_combinations(causes: Sequence[Cause]) -> None:
    """Mark the splits that are only other splits at once: near the witness, each of those appears alone."""
    for cause in sorted(causes, key=lambda cause: len(cause.symptom.partition)):
        apart, parts = _apart(cause.symptom.partition), dict[Partition, Cause]()
        for other in causes:
            partition = other.symptom.partition
            if partition in cause.nearby and _apart(partition) < apart:
                parts.setdefault(partition, other)
        if set().union(*map(_apart, parts)) == apart:
            cause.combines = list(dict.fromkeys(each for part in parts.values() for each in part.combines or [part]))
