"""From the inputs on which builds disagree to the causes, each with a witness, a condition and a check.

The inputs are grouped by symptom, and those on which an unsteady build merely strayed are set aside. Each group's
simplest input is shrunk (`shrinking`). Groups with one cause are merged, and those with several are taken apart
(`causes`). Last, each cause gets a condition (`conditions`) and the nearest of the contract's checks (`tracing`).

In the gallery's `refund`, the 142 inputs on which builds disagree come down to three causes, such as `days_ahead ==
14`, and one combination of them.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from heapq import nsmallest
from itertools import chain, islice

from verify.ambiguity.explaining.causes import Cause, Symptom, apart, merged, parts_of, seen_alone, simplest, symptom_of
from verify.ambiguity.explaining.conditions import places_in, separate
from verify.ambiguity.explaining.shrinking import Spent, removals, shrink
from verify.ambiguity.explaining.tracing import Check, nearest_check
from verify.ambiguity.explaining.trials import Trials
from verify.ambiguity.inputs.generation import Generator
from verify.ambiguity.inputs.pool import Entry
from verify.ambiguity.inputs.schemas import Schema
from verify.ambiguity.running.clock import Stopped
from verify.ambiguity.values import Json, Place, at, is_finite, replaced, written
from verify.ambiguity.verdicts import Scale, Verdict

MAX_WITNESSES = 50
_TRIES = 600  # for one witness
_PROBES = 150  # for one look around a witness
_WITNESS_REPEATS = 24  # of an unsteady build, before a split is taken for more than chance
_SUPPORT = 5  # inputs at a lone value, for it to be taken for a cause of its own


class Explainer:
    def __init__(
        self, trials: Trials, schema: Schema, generator: Generator, scale: Scale, checks: Mapping[str, Check]
    ) -> None:
        self._trials, self._schema, self._generator, self._checks = trials, schema, generator, checks
        self._scale = scale
        self._symptom: Callable[[Verdict], Symptom | None] = cache(
            lambda verdict: symptom_of(verdict) if scale.disagrees(verdict) else None
        )
        self._causes: list[Cause] = []

    def explain(self, entries: Sequence[Entry], verdicts: Mapping[str, Verdict], fold: bool) -> list[Cause]:
        """The causes, as far as time allows. `fold` counts an input that has several under one of them."""
        by_symptom: dict[Symptom, list[Entry]] = {}
        for entry in entries:
            if symptom := self._symptom(verdicts[entry.request]):
                by_symptom.setdefault(symptom, []).append(entry)
        self._causes, strays = [], []
        for rank, (symptom, members) in enumerate(sorted(by_symptom.items(), key=lambda item: -len(item[1]))):
            usual, others = self._usual_and_stray(members, rank < MAX_WITNESSES)
            self._causes += [Cause(symptom, usual, self._start(usual))] if usual else []
            strays += [Cause(symptom, others, self._start(others), by_chance=True)] if others else []
        self._causes.sort(key=lambda cause: (-len(cause.entries), cause.witness.request))
        with suppress(Stopped):
            for cause in self._causes[:MAX_WITNESSES]:
                self._shrink(cause)
            self._causes = sorted(merged(self._causes), key=lambda cause: -len(cause.entries))
            for cause in reversed(self._causes[:MAX_WITNESSES]):  # causes meet more rarely than they occur
                self._take_apart(cause)
            for cause in [cause for cause in self._causes if cause.shrunk and not cause.combines]:
                self._probe(cause)
                for each in self._with_conditions(cause):
                    each.check = self._trace(each)
        for cause in self._causes if fold else ():
            if cause.combines:
                host = max(cause.combines, key=lambda part: self._scale.cost(verdicts[part.witness.request]))
                host.overlaps.append(cause)
        return [cause for cause in self._causes if not (fold and cause.combines)] + strays

    def _usual_and_stray(self, entries: list[Entry], thorough: bool) -> tuple[list[Entry], list[Entry]]:
        """The inputs on which the builds usually split like this, and those on which they did so by chance."""
        if not self._trials.has_unsteady_builds:
            return entries, []
        strays = self._trials.by_chance([entry.request for entry in entries])
        usual = [entry for entry in entries if entry.request not in strays]
        # A build that often strays will repeat some of its stray answers too.
        if usual and thorough and self._trials.by_chance([self._start(usual).request], _WITNESS_REPEATS):
            usual = []
        others = [entry for entry in entries if not usual or entry.request in strays]
        self._trials.set_aside(others)
        return usual, others

    def _start(self, entries: Sequence[Entry]) -> Entry:
        """The input to shrink. On a whole domain it is the simplest of all, which leaves nothing to shrink."""
        return simplest(entries if self._trials.whole else nsmallest(10, entries, key=lambda e: len(e.request)))

    def _shrink(self, cause: Cause, within: Callable[[Json], bool] = lambda value: True) -> None:
        def holds(value: Json) -> bool:
            verdict = self._trials.verdict(value) if within(value) else None
            return verdict is not None and self._symptom(verdict) in (cause.symptom, *cause.absorbed)

        if not self._trials.whole:
            self._trials.budget = _TRIES
            value = shrink(cause.witness.value, self._schema, self._generator.constants.numbers, holds)
            cause.witness = cause.witness._replace(value=value, request=written(value))
        cause.shrunk = True
        if any(other.symptom.partition == cause.symptom.partition for other in self._causes if other is not cause):
            found = self._trials.survey(removals(cause.witness.value), _PROBES)
            cause.simpler = {symptom for _, verdict in found if (symptom := self._symptom(verdict))}

    def _edits(self, value: Json, edges: int) -> Iterator[tuple[Place, Json]]:
        """The value with one field changed: by a small step, or to one of its first edges."""
        for place, node in self._schema.sites(value):
            if not isinstance(part := at(value, place), dict):
                steps = (1, -1, 2, -2) if type(part) is int else (0.001, -0.001) if is_finite(part) else ()
                for other in [*(round(part + step, 9) for step in steps), *self._generator.edges(node)[:edges]]:
                    yield place, replaced(value, place, other)

    def _take_apart(self, cause: Cause) -> None:
        if not parts_of(cause, self._causes):
            return
        witness, edits = cause.witness.value, dict[Symptom, set[object]]()
        # An edit is known by its field, but each removal is a change of its own, even within one text.
        changes: dict[str, tuple[object, Json]] = {}
        for way, value in chain(enumerate(islice(removals(witness), 50)), islice(self._edits(witness, 20), _TRIES)):
            changes.setdefault(written(value), (way, value))
        for value, verdict in self._trials.survey((value for _, value in changes.values()), _PROBES):
            if symptom := self._symptom(verdict):
                edits.setdefault(symptom, set()).add(changes[written(value)][0])
                if parts := seen_alone(cause, self._causes, edits):
                    cause.combines = parts
                    for other in self._causes:
                        if cause in other.combines:
                            other.combines = [*(each for each in other.combines if each not in (cause, *parts)), *parts]
                    return

    def _probe(self, cause: Cause) -> None:
        """Try inputs around a cause, so that a condition does not rest on what the pool happens to lack."""
        if not self._trials.whole:
            parents = (self._generator.rng.choice(cause.entries) if n % 2 else cause.witness for n in range(_PROBES))
            near = [value for _, value in islice(self._edits(cause.witness.value, 5), _PROBES // 2)]
            list(self._trials.survey([*near, *(self._generator.mutated(p.value) for p in parents)], _PROBES))

    def _sides(self, cause: Cause) -> tuple[list[Json], list[Json]]:
        """The inputs known to have the cause, alone or not, and those on which some builds that it parts agree."""
        joint = [other for other in self._causes if cause in other.combines]
        inside = [cause.witness.value, *(entry.value for each in [cause, *joint] for entry in each.entries)]
        counted, outside, pairs = set(map(id, inside)), list[Json](), apart(cause.symptom.partition)
        alone = all(other is cause or other.symptom != cause.symptom for other in self._causes)

        @cache
        def side(verdict: Verdict) -> list[Json]:
            if not pairs <= apart(verdict.partition):
                return outside
            return inside if alone and self._symptom(verdict) == cause.symptom else []

        for value, verdict in self._trials.known.values():
            if (chosen := side(verdict)) is not inside or id(value) not in counted:
                chosen.append(value)
        return inside, outside

    def _with_conditions(self, cause: Cause) -> list[Cause]:
        """The cause with its condition. Two may have one symptom: a lone value of an integer field is set apart."""
        inside, outside = self._sides(cause)
        cause.condition, found = separate(self._schema, inside, outside, self._trials.whole), [cause]
        if not (cause.condition and cause.condition.sufficient):
            for place in places_in(self._schema, cause.witness.value):
                found += filter(None, (self._peel(cause, place, n) for n in _spikes(place, inside, outside)))
        for each in found if len(found) > 1 else ():
            each.condition = separate(self._schema, *self._sides(each), self._trials.whole)
        return found

    def _peel(self, cause: Cause, place: Place, number: int) -> Cause | None:
        ours = [entry for entry in cause.entries if at(entry.value, place) == number]
        rest = [entry for entry in cause.entries if at(entry.value, place) != number]
        if not ours or not rest:
            return None
        spike = Cause(cause.symptom, ours, self._start(ours), absorbed=cause.absorbed)
        cause.entries, cause.witness = rest, self._start(rest)
        self._causes.append(spike)
        self._shrink(spike, lambda value: at(value, place) == number)
        self._shrink(cause, lambda value: at(value, place) != number)
        return spike

    def _trace(self, cause: Cause) -> str | None:
        def holds(value: Json) -> bool | None:
            with suppress(Spent):
                if verdict := self._trials.verdict(value):
                    return apart(cause.symptom.partition) <= apart(verdict.partition)
            return None

        self._trials.budget, witness = _TRIES, cause.witness.value
        verdict = self._trials.verdict(witness)
        raises = verdict is not None and "raises" in verdict.kinds
        return nearest_check(self._schema, witness, raises, self._checks, holds)


def _spikes(place: Place, inside: Sequence[Json], outside: Sequence[Json]) -> list[int]:
    """The one or two numbers at which the builds always split, though they mostly agree on either side."""

    def tally(values: Sequence[Json]) -> Counter[int]:
        return Counter(number for value in values if type(number := at(value, place)) is int)

    split = tally(inside)
    peaks = [n for n in sorted(split) if split[n] >= max(_SUPPORT, split[n - 1] + 1, split[n + 1] + 1)]
    agreed = tally(outside) if peaks else split
    found = [n for n in peaks if not agreed[n] and all(agreed[k] > split[k] for k in (n - 1, n + 1))]
    return found if len(found) <= 2 else []
