"""Telling causes apart by their symptoms, and seeing when one input has several.

We cannot see a cause, only its *symptom* on an input: how the builds divide, in which tier, and in which output fields.
Each symptom starts as a cause of its own. Two are merged if one is just the other in a simpler input.

A symptom may also be two causes at once. Say that b alone differs when n is 4, and c alone when k is 7. Where both
hold, the builds divide as a | b | c. That is taken for no third cause if the two simpler divisions together part the
same pairs, and if each of them shows alone after an edit to a different field.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from verify.ambiguity.explaining.conditions import Condition
from verify.ambiguity.inputs.pool import Entry
from verify.ambiguity.values import simplicity
from verify.ambiguity.verdicts import Pair, Partition, Verdict


class Symptom(NamedTuple):
    """What can be seen of a cause on one input."""

    partition: Partition
    kinds: tuple[str, ...]  # of each group's outcome; beside a crash, what the others did is no matter
    tiers: frozenset[str]
    fields: frozenset[str]  # of the output, that differ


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
    witness: Entry
    shrunk: bool = False
    by_chance: bool = False  # an unsteady build strayed on its inputs, so there is nothing in them to explain
    absorbed: set[Symptom] = field(default_factory=set)  # its other symptoms
    simpler: set[Symptom] = field(default_factory=set)  # of the witness with a part taken out
    combines: list["Cause"] = field(default_factory=list)  # the causes that meet in it, if it is none of its own
    overlaps: list["Cause"] = field(default_factory=list)  # the combinations whose inputs are counted here
    condition: Condition | None = None
    check: str | None = None


def simplest(entries: Iterable[Entry]) -> Entry:
    return min(entries, key=lambda entry: simplicity(entry.value))


def apart(partition: Partition) -> set[Pair]:
    return {(a, b) for one in partition for other in partition if one is not other for a in one for b in other}


def merged(causes: Sequence[Cause]) -> list[Cause]:
    """Join the symptoms of one cause: one is what is left of the other in a simpler input, or shows in fewer fields."""
    kept = list(causes)
    for cause in sorted(causes, key=lambda cause: simplicity(cause.witness.value), reverse=True):
        ours = cause.symptom
        for other in kept:
            theirs = other.symptom
            narrower = theirs[:3] == ours[:3] and theirs.fields < ours.fields
            if other is not cause and theirs.partition == ours.partition and (narrower or theirs in cause.simpler):
                other.entries = other.entries + cause.entries
                other.absorbed |= {ours, *cause.absorbed}
                other.witness = simplest([other.witness, cause.witness])
                kept.remove(cause)
                break
    return kept


def parts_of(cause: Cause, others: Sequence[Cause]) -> list[Cause]:
    """Those of the others that, all at once, would split the builds as this cause does. The earlier are preferred.

    Either they part the same pairs, or commoner causes lead the same builds away from one group, to one answer.
    """

    def covering(effect: Callable[[Partition], set[Pair]], candidates: Sequence[Cause]) -> list[Cause]:
        whole, covered, parts = effect(cause.symptom.partition), set[Pair](), []
        for other in candidates:
            if (own := effect(other.symptom.partition)) < whole and not own <= covered:
                covered |= own
                parts.append(other)
        return parts if covered == whole else []

    commoner = [other for other in others if len(other.entries) > len(cause.entries)]
    by_strays = (covering(partial(_strays, group[0]), commoner) for group in cause.symptom.partition)
    return covering(apart, others) or next(filter(None, by_strays), [])


def _strays(build: int, partition: Partition) -> set[Pair]:
    return {(build, other) for group in partition if build not in group for other in group}


def seen_alone(cause: Cause, others: Sequence[Cause], edits: Mapping[Symptom, Collection[object]]) -> list[Cause]:
    """The causes that meet in this one. `edits` has the changes to its witness that leave each symptom.

    Each part must show alone, and not all by a change to the same field: that would be one cause next to two others.
    """
    ways = {
        other: {way for each in (other.symptom, *other.absorbed) for way in edits.get(each, ())} for other in others
    }
    parts = parts_of(cause, [other for other in others if ways[other] and not other.combines])
    return parts if len(set().union(*(ways[part] for part in parts))) > 1 else []
