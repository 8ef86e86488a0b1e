"""Which of the contract's checks comes nearest to a witness, in the fields that cause its split.

This is a nearest-neighbour guess with weighted fields. A field weighs more the more often the split goes away when the
field takes a value from one of the checks. Only the heaviest fields count in the distance.

Say the builds split on {"days": 14, "tickets": 1}. Another number of days ends the split, and another number of tickets
does not. So the example {"days": 15, "tickets": 8} is nearer than {"days": 2, "tickets": 1}.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from verify.ambiguity.explaining.conditions import places_in
from verify.ambiguity.inputs.schemas import Schema
from verify.ambiguity.values import ABSENT, Json, Place, at, identity, is_finite, parts, replaced

_NEAR = 0.6  # no check at a greater distance, of at most 1, is about the same thing
_VAGUE = 0.15  # what a property adds to its distance: an example says more of what it is about
_UNLIKE = 0.3  # what an example of an error adds, where no build raises
_SWAPS, _CASES = 5, 100


class Check(NamedTuple):
    inputs: list[Json]
    raises: bool = False


def nearest_check(
    schema: Schema,
    witness: Json,
    raises: bool,
    checks: Mapping[str, Check],
    holds: Callable[[Json], bool | None],
) -> str | None:
    """The example or property, if any is near.

    `raises` says whether a build raises on the witness, and `holds` whether a valid input splits as the witness does.
    """
    if not checks:
        return None
    places, nodes = places_in(schema, witness), dict(schema.sites(witness))
    cases = {name: check.inputs[:: len(check.inputs) // _CASES + 1] for name, check in checks.items()}
    known = [value for inputs in cases.values() for value in inputs]
    leaves = [place for place in places if not any(other[:-1] == place for other in places)] or [()]
    weights = {place: _importance(witness, place, known, holds) for place in leaves}
    most = max(weights.values())
    weights = {place: weight for place, weight in weights.items() if weight > most / 2} or dict.fromkeys(leaves, 1)
    measures = {place: _measure(at(witness, place), place, cases, schema.choices(nodes[place])) for place in weights}

    def distance(check: str) -> float:
        each = [fmean(measures[place](at(value, place)) for value in cases[check]) for place in weights]
        vague, unlike = not check.startswith("example:"), checks[check].raises and not raises
        return fmean(each, list(weights.values())) + _VAGUE * vague + _UNLIKE * unlike

    best = min(checks, key=distance)
    return best if distance(best) <= _NEAR else None


def _importance(witness: Json, place: Place, known: Sequence[Json], holds: Callable[[Json], bool | None]) -> float:
    """How often the split goes away when a field takes the value that it has in a check."""
    others = {identity(None if (part := at(value, place)) is ABSENT else [part]): part for value in known}
    swapped = [replaced(witness, place, part) for part in others.values() if place or part is not ABSENT]
    verdicts = [holds(value) for value in [value for value in swapped if value != witness][:_SWAPS]]
    return verdicts.count(False) / max(1, len(verdicts) - verdicts.count(None))


def _measure(
    part: Json, place: Place, checks: Mapping[str, Sequence[Json]], choices: Sequence[Json]
) -> Callable[[Json], float]:
    """The distance, from 0 to 1, between the witness's value of a field and another."""
    columns = [[at(value, place) for value in inputs] for inputs in checks.values()]
    if is_finite(part):
        numbers = [part, *(other for column in columns for other in column if is_finite(other))]
        spread = max(numbers) - min(numbers) or 1
        return lambda other: abs(other - part) / spread if is_finite(other) else 1
    if not isinstance(part, str | list | dict) or not part or part in choices:
        return lambda other: float(other != part)
    # A trait that few checks have says most about what a witness is an instance of.
    frequency = Counter(trait for column in columns for trait in set().union(*map(_traits, column)))
    rarity = {trait: math.log((len(checks) + 1) / (frequency[trait] + 0.5)) for trait in sorted(_traits(part))}
    total = sum(rarity.values())
    return lambda other: 0 if other == part else 1 - sum(rarity.get(t, 0) for t in sorted(_traits(other))) / total


def _traits(value: Json) -> set[str]:
    """What a value has in it: its marks, its longer words, capitals and digits, and its kinds of parts."""
    traits = set()
    for place, part in parts(value) if value is not ABSENT else ():
        field = place[-1] if place and isinstance(place[-1], str) and len(place[-1]) > 1 else ""
        if isinstance(part, str):
            traits |= {c if not c.isalnum() else "é" if not c.isascii() else "A" if c.isupper() else "" for c in part}
            traits |= {word for word in part.split() if len(word) > 3 and word.isalpha()}
        elif isinstance(part, list | dict):
            traits.add(f"{field}: {min(len(part), 2)} items" if place else f"{bool(part)}")
        else:
            traits.add(f"{field}: {(part > 0) - (part < 0) if is_finite(part) else part}")
    return traits - {""} or ({"plain"} if value is not ABSENT else set())
