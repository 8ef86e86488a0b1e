"""A short condition on an input's fields that tells a split's inputs from the rest.

First we list simple terms, such as `n >= 14`, that hold on every input of the split. Each term fails on some of the
other inputs, and we want the fewest terms that between them fail on all. That is a small set cover, solved by trying up
to four terms on a sample. Inputs that the choice misses are added to the sample, and it is solved again.

>>> inputs = [{"n": n, "k": k} for n in range(20) for k in range(3)]
>>> inside = [x for x in inputs if x["n"] >= 14 and x["k"] == 1]
>>> schema = Schema({"type": "object", "properties": {"n": {}, "k": {}}})
>>> separate(schema, inside, [x for x in inputs if x not in inside], whole=True)
Condition(text='n >= 14 and k == 1', sufficient=True)
"""

import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain, combinations, islice, permutations, product
from typing import Any

from verify.ambiguity.inputs.schemas import Schema
from verify.ambiguity.values import ABSENT, Json, Place, at, is_finite, is_number, readable

_MAX_TERMS, _MAX_PLACES, _MAX_CANDIDATES = 4, 40, 24
_SAMPLE = 400  # of the inputs outside, on which terms are chosen before all are checked
_POINTS = 4  # on one line, before it is believed
_SIGNS = {"==": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Term:
    text: str
    holds: Callable[[Json], bool]


@dataclass(frozen=True)
class Condition:
    """It holds on every input of the split. If it is `sufficient`, it holds on no input where the split is absent."""

    text: str
    sufficient: bool


def places_in(schema: Schema, value: Json) -> list[Place]:
    """The fields of a value that a condition may name: those of its models and tuples, but no list's items."""
    names, tuples = schema.field_names(), set()
    places = []
    for place, node in schema.sites(value):
        if all(step in names or place[:depth] in tuples for depth, step in enumerate(place)):
            places.append(place)
            if any("prefixItems" in branch for branch in schema.branches(node)):
                tuples.add(place)
    return [place for place in places if place or not isinstance(value, dict)][:_MAX_PLACES]


def name_of(place: Place) -> str:
    return "".join(f".{step}" if isinstance(step, str) else f"[{step}]" for step in place).lstrip(".") or "input"


def separate(schema: Schema, inside: Sequence[Json], outside: Sequence[Json], whole: bool) -> Condition | None:
    """The shortest conjunction that holds inside and fails outside; or else a short one that rules out most.

    `inside` starts with the witness. Unless the two lists are the `whole` domain, a term needs some evidence.
    """
    if not outside:
        return None
    # The last inputs are those that were tried around the witness.
    sample = [*outside[: -_SAMPLE : len(outside) // _SAMPLE + 1], *outside[-_SAMPLE:]]
    terms = list(_terms(schema, inside, sample, whole))
    for _ in range(10):
        masks = {term: _mask(term, sample) for term in terms}
        if not (chosen := _covering(masks, len(sample))):
            break
        left: Iterable[Json] = outside
        for term in chosen:
            left = filter(term.holds, left)
        if not (missed := list(islice(left, 50))):
            return Condition(_joined(chosen), True)
        sample += missed
    # That no long text has shown a split yet, or none that fails a second term, may well be chance.
    terms = [term for term in terms if whole or not re.match(r"len\(.*\) (<=|in|%)", term.text)]
    return _narrowing({term: _mask(term, sample) for term in terms}, len(sample), 2 if whole else 1)


def _narrowing(masks: dict[Term, int], size: int, most: int) -> Condition | None:
    """A few terms, each of which rules out most of what is left."""
    chosen, left = list[Term](), (1 << size) - 1
    while masks and left and len(chosen) < most:
        term = min(masks, key=lambda term: (masks[term] & left).bit_count())
        if 2 * (masks[term] & left).bit_count() > left.bit_count():
            break
        chosen.append(term)
        left &= masks.pop(term)
    return Condition(_joined(chosen), False) if chosen else None


def _joined(terms: Sequence[Term]) -> str:
    """The conjunction, with the two ends of a range as one term."""
    texts: list[str] = []
    for term in terms:
        if texts and (match := re.fullmatch(r"(\S+) >(=?) (\S+) \1 (<=? \S+)", f"{texts[-1]} {term.text}")):
            texts[-1] = match.expand(r"\3 <\2 \1 \4")
        else:
            texts.append(term.text)
    return " and ".join(texts)


def _mask(term: Term, values: Sequence[Json]) -> int:
    return int("".join("1" if term.holds(value) else "0" for value in values), 2)


def _covering(masks: dict[Term, int], size: int) -> list[Term]:
    """The fewest terms that no value satisfies together. Of equals, the earliest."""
    first_with = {mask: term for term, mask in reversed(masks.items()) if mask.bit_count() < size}
    strongest = sorted(first_with, key=int.bit_count)[:_MAX_CANDIDATES]
    terms = [term for term, mask in masks.items() if mask in strongest and first_with[mask] is term]
    for count in range(1, _MAX_TERMS + 1):
        for chosen in combinations(terms, count):
            if not reduce(operator.and_, map(masks.__getitem__, chosen)):
                return list(chosen)
    return []


def _terms(schema: Schema, inside: Sequence[Json], outside: Sequence[Json], whole: bool) -> Iterator[Term]:
    """Terms that hold on everything inside, the plainest first."""
    nodes = dict(schema.sites(inside[0]))
    columns = {place: [at(value, place) for value in inside] for place in places_in(schema, inside[0])}
    later: list[Term] = []
    for place, column in columns.items():
        name, choices = name_of(place), schema.choices(nodes[place])
        if all(part is ABSENT or part is None or part in choices for part in column):
            yield from _choice_terms(place, column, choices)
        elif all(map(is_number, column)):
            yield from _number_terms(name, partial(at, place=place), column, None if whole else outside)
        elif all(isinstance(part, str | list | dict) for part in column):
            constant = all(part == column[0] for part in column) and len(readable(column[0])) < 30
            if constant and (whole or len(column) > 2 or not column[0]):
                yield _term(f"{name} == {readable(column[0])}", place, partial(operator.eq, column[0]))
            later += _content_terms(place, column, whole)
            lengths = list(map(len, column))
            later += _number_terms(f"len({name})", partial(_length, place), lengths, None if whole else outside)
        elif not any(part is ABSENT or part is None for part in column):
            later.append(_term(f"{name} is given", place, lambda part: part is not ABSENT and part is not None))
    yield from later
    numbers = [place for place, column in columns.items() if all(map(is_number, column))][:8]
    for a, b in permutations(numbers, 2) if whole or len(inside) >= 10 else ():
        for sign, relation in islice(_SIGNS.items(), 3):
            if len(set(columns[a])) > 1 < len(set(columns[b])) and all(map(relation, columns[a], columns[b])):
                yield Term(f"{name_of(a)} {sign} {name_of(b)}", partial(_related, a, relation, b))
                break
    yield from _sum_terms(columns, inside)


def _sum_terms(columns: dict[Place, list[Json]], inside: Sequence[Json]) -> Iterator[Term]:
    """Sums that are the same on everything inside, though their parts vary."""
    parts: dict[str, Callable[[Json], Any]] = {}
    for place, column in columns.items():
        if all(type(part) is int for part in column):
            parts[name_of(place)] = partial(at, place=place)
        elif all(isinstance(part, str | list | dict) for part in column):
            parts[f"len({name_of(place)})"] = partial(_length, place)
            if None not in (totals := {_total(place, value) for value in inside}):
                if len(totals) == 1 and len(set(map(readable, column))) >= _POINTS:
                    yield _equation({f"sum({name_of(place)})": 1}, [partial(_total, place)], inside[0])
                parts[f"sum({name_of(place)})"] = partial(_total, place)
    amounts = {name: list(map(get, inside[:_SAMPLE])) for name, get in parts.items()}
    varying = [name for name in parts if len(set(amounts[name])) > 1][:6]
    for names in chain(combinations(varying, 2), combinations(varying, 3)):
        first, *others = dict.fromkeys(zip(*(amounts[name] for name in names), strict=True))
        if len(others) + 1 >= _POINTS + len(names) - 2:
            x, y, *_ = (a - b for a, b in zip(others[0], first, strict=True))
            unit = math.gcd(x, y) * (-1 if y < 0 else 1) or 1
            for factors in [(y // unit, -x // unit)] if len(names) == 2 else product([1], (1, -1), (1, -1)):
                term = _equation(dict(zip(names, factors, strict=True)), [parts[name] for name in names], inside[0])
                if all(factors) and all(map(term.holds, inside)):
                    yield term


def _total(place: Place, value: Json) -> int | None:
    items = at(value, place)
    return sum(items) if isinstance(items, list) and all(type(item) is int for item in items) else None


def _equation(factors: dict[str, int], parts: Sequence[Callable[[Json], Any]], example: Json) -> Term:
    """That a weighted sum is what it is on the example."""

    def total(value: Json) -> int | None:
        amounts = [part(value) for part in parts]
        return sum(map(operator.mul, factors.values(), amounts)) if {*map(type, amounts)} == {int} else None

    words = (f"{'+-'[k < 0]} {f'{abs(k)} * ' * (abs(k) != 1)}{name}" for name, k in factors.items())
    expected = total(example)
    return Term(f"{' '.join(words).removeprefix('+ ')} == {readable(expected)}", lambda value: total(value) == expected)


def _term(text: str, place: Place, test: Callable[[Json], Any]) -> Term:
    return Term(text, lambda value: test(at(value, place)) is True)


def _length(place: Place, value: Json) -> int | None:
    return len(part) if isinstance(part := at(value, place), str | list | dict) else None


def _related(a: Place, relation: Callable[[Any, Any], bool], b: Place, value: Json) -> bool:
    return is_number(x := at(value, a)) and is_number(y := at(value, b)) and relation(x, y)


def _choice_terms(place: Place, column: Sequence[Json], choices: Sequence[Json]) -> Iterator[Term]:
    name, used = name_of(place), [choice for choice in choices if choice in column]
    shown = ", ".join(map(readable, used))
    stated = f"{name} == {shown}" if len(used) == 1 else f"{name} in [{shown}]"
    if not any(part is ABSENT for part in column):
        if len(used) <= 4:
            yield _term(stated, place, lambda part: part in used)
        for choice in [choice for choice in choices if choice not in used][:4]:
            yield _term(f"{name} != {readable(choice)}", place, partial(operator.ne, choice))
    elif len(used) <= 2:
        text = f"({name} is absent or {stated})" if used else f"{name} is absent"
        yield _term(text, place, lambda part: part is ABSENT or part in used)


def _number_terms(
    name: str, get: Callable[[Json], Json], column: Sequence[Any], outside: Sequence[Json] | None
) -> Iterator[Term]:
    """Where the domain is not whole, a bound is believed only if a number just beyond it is `outside`."""

    def term(text: str, test: Callable[[Any], bool]) -> Term:
        return Term(f"{name} {text}", lambda value: is_number(number := get(value)) and test(number))

    def compared(sign: str, bound: float) -> Term:
        return term(f"{sign} {readable(bound)}", lambda number: _SIGNS[sign](number, bound))

    if not all(map(is_finite, column)):
        return
    distinct, seen = set(column), set(filter(is_finite, map(get, outside or ())))
    low, high, integers = min(distinct), max(distinct), all(type(number) is int for number in column)
    if low == high:
        yield compared("==", low)
        return
    for end, sign, side in ((low, ">", -1), (high, "<", 1)):
        beyond = sorted(number for number in seen if 0 < side * (number - end) <= (1 if integers else 0.0011))
        if beyond or outside is None:
            ways = [(f"{sign}=", end), *((sign, number) for number in beyond if not integers)]
            yield compared(*min(ways, key=lambda way: len(repr(way[1]))))
    if len(distinct) >= (3 if outside is None else 6):
        if integers and (step := math.gcd(*(number - low for number in distinct))) > 1:
            yield term(f"% {step} == {low % step}", lambda number: number % step == low % step)
        elif all(number % 1 == 0.5 for number in distinct):
            yield term("% 1 == 0.5", lambda number: number % 1 == 0.5)
    if len(distinct) <= 3 and (outside is None or (high - low >= len(distinct) and len(column) >= 20)):
        yield term(f"in {readable(sorted(distinct))}", distinct.__contains__)


def _content_terms(place: Place, column: Sequence[Json], whole: bool) -> Iterator[Term]:
    """What every text or list inside contains."""
    first = column[0]
    if isinstance(first, str):
        pieces: list[Json] = [first[i : i + n] for n in (1, 2, 3) for i in range(min(20, len(first) - n + 1))]
    else:
        pieces = [item for item in islice(first, 10) if not isinstance(item, dict | list)]

    def contains(piece: Json) -> Callable[[Json], bool]:
        return lambda part: type(part) is type(first) and piece in part

    for piece in dict.fromkeys(pieces) if whole or len(column) >= 5 else ():
        if all(map(contains(piece), column)):
            yield _term(f"{readable(piece)} in {name_of(place)}", place, contains(piece))
