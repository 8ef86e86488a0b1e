"""The five laws on a live object, whose variables may have many values and whose setters may refuse.

The laws are checked on the states that `exploration` has found. This module weighs the failures, and reports them with
the writes and values that the user knows.
"""

from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.errors import InputError, Interrupted, counted
from verify.exact import with_decimal
from verify.interfaces.law_checks import LAWS, Failure, Laws, Refusal, in_turns, word_json
from verify.interfaces.live.driver import fault_text, spelled_word
from verify.interfaces.live.exploration import Explored, Instance
from verify.interfaces.live.variables import UNLISTED, Word
from verify.interfaces.measure import Measure, Runs, Sampling
from verify.interfaces.model import Interface, Start
from verify.interfaces.tasks import bare_measure_task
from verify.rendering.report import Block, shortened
from verify.runtime import anytime


@dataclass(frozen=True, repr=False)
class LiveLaws(Laws):
    """If the object makes no table, `_sampling` holds a stand-in that no answer depends on."""

    _found: Explored = field(compare=False)

    @cached_property
    def _instances(self) -> list[tuple[int, Instance]]:
        found = [(x, instance) for x in self._found.unlawful for instance in self._found.failing(x)]
        return sorted(found, key=lambda pair: (pair[0], LAWS.index(pair[1][0])))

    def _named(self, word: Word) -> tuple[tuple[str, int], ...]:
        return tuple((self._found.subject._variables[i].name, a) for i, a in word)

    @cached_property
    def failures(self) -> tuple[Failure, ...]:
        names, variables, listed = self._found.names, self._found.subject._variables, []
        for x, (law, writes, versus, read, *sides) in self._instances:
            words = self._named(writes), None if versus is None else self._named(versus)
            if read is None:
                listed.append(Failure(names[x], law, *words, None, names[sides[0]], names[sides[1]]))
            else:
                left, right = (-1 if side == UNLISTED else side for side in sides)
                listed.append(Failure(names[x], law, *words, variables[read].name, left, right))
        return tuple(listed)

    @cached_property
    def refusals(self) -> tuple[Refusal, ...]:
        names = self._found.names
        return tuple(
            Refusal(names[x], fault.kind, self._named(fault.word), fault.detail) for x, fault in self._found.faults
        )

    def to_json(self) -> dict[str, Any]:
        found = self._found
        states = {
            name: {"start": start, "writes": word_json(self._named(word)), "shown": text}
            for name, (start, word), text in zip(found.names, found.origins, found.descriptions, strict=True)
        }
        return super().to_json() | {
            "values": {v.name: list(map(repr, v.choices)) for v in found.subject._variables},
            "states": states,
        }

    def certificate(self) -> dict[str, Any]:
        """A certificate of the object's table. It does not show that the table is the object's."""
        self._found.table("certificates")
        return super().certificate()

    @property
    def _check_effort(self) -> int | None:
        try:
            self._found.table("certificates")
        except InputError:
            return None
        return super()._check_effort

    def _blocks(self, limit: int | None) -> list[Block]:
        return self._findings(limit) + self._state_blocks(limit)

    def _findings(self, limit: int | None) -> list[Block]:
        found, states = self._found, counted(len(self._found.labels), "reachable state")
        if self.holds:
            return [f"All five laws hold at every state ({states}): the object is composable.", "Violation rate 0."]
        pairs = Counter(law for _, law in dict.fromkeys((x, instance[0]) for x, instance in self._instances))
        tally = ", ".join(f"{law} at {pairs[law]:,}" for law in LAWS if law in pairs)
        headline = (
            f"Laws fail at {len({x for x, _ in self._instances}):,} of {states}: {tally}."
            if tally
            else f"No law fails at the {states}."
        )
        if not found.is_whole:
            headline = f"The object cannot be checked in full: {fault_text(found.subject, found.faults[-1][1])}."
        elif found.faults:
            headline += f" It refuses {counted(len(found.faults), 'write')}."
        rate = "unknown" if self.violation_rate is None else with_decimal(self.violation_rate)
        blocks: list[Block] = [headline, f"Violation rate {rate}, with samples from {self._sampling.runs}."]
        if rows := [
            self._row(*self._instances[k]) for k in in_turns([instance[0] for _, instance in self._instances], limit)
        ]:
            blocks += shortened(["after", "law", "writes", "outcome"], rows, len(self._instances))
        if refused := [[fault_text(found.subject, fault)] for _, fault in found.faults if fault.kind == "raises"]:
            blocks += ["Law instances that hold a refused write are skipped, and a run stays where it was:"]
            blocks += shortened([], refused[:limit], len(refused))
        return blocks

    def _row(self, x: int, instance: Instance) -> list[str]:
        found, subject = self._found, self._found.subject
        law, writes, versus, read, left, right = instance
        if read is not None:
            y, variable = found.moves[x][writes[0]], subject._variables[read]
            got, expected = (
                found.unlisted[z, read] if k == UNLISTED else repr(variable.choices[k])
                for z, k in ((y, left), (x, right))
            )
            outcome = f"{variable.name} is {got}, not {expected}; the state is {found.descriptions[y][:200]}"
        else:
            other = f"[{spelled_word(subject, versus)}] ends at" if versus else "it began at"
            end, expected = found.contrast(left, right)
            outcome = f"ends at {end[:200]}, but {other} {expected[:200]}"
        start, word = found.origins[x]
        origin = [f"start {start}"] * (len(subject._makers) > 1) + [spelled_word(subject, word)] * bool(word)
        return ["; ".join(origin) or "(fresh)", law, spelled_word(subject, writes), outcome]


def live_laws(found: Explored, start: Start | None, runs: Runs, deadline: anytime.Deadline) -> LiveLaws:
    """For the measure, each listed write is as likely as any other, and a refused one changes nothing."""
    n, ending, measures = len(found.labels), anytime.Ending.FINISHED, list[Measure]()
    masses = tuple(found.start.get(x, Fraction(0)) for x in range(n))
    try:
        table = found.table("certificates")
    except InputError:
        table = Interface(("1",), found.names, (0,) * n, (tuple(range(n)),) * 2, masses)
    table = table if start is None else table.with_start(start)
    if found.is_whole:
        setters = [[moves.get(write, x) for x, moves in enumerate(found.moves)] for write in found.writes]
        ending = anytime.run(bare_measure_task, (setters, table.start, runs), deadline, measures.append, lambda: False)
    measure = measures[0] if measures else None
    rate = Fraction(sum(measure.weights[x] for x in found.unlawful), measure.scale) if measure else None
    holds, coverage = not found.unlawful and not found.faults, found.subject._coverage()
    result = LiveLaws(holds, rate, Sampling(table, runs, measure), ending.cause, found, _coverage=coverage)
    if ending is anytime.Ending.INTERRUPTED:
        raise Interrupted(result)
    return result
