"""From a user's own repair to a placement of the given table's states.

A repair is a record, so each of its states has a cube and a label. A given state goes where the repair has the state of
the same name. If there is none, it stays in the cube from which it is reached, at the label that it reads. If that
place is taken, the repair has done away with a hidden difference between two states. The later one then goes to a
further copy of the cube, since a placement must keep states apart.

>>> import verify
>>> verify.complete("split-corner", against="record").disagreements[0].state
'w'
"""

from collections import Counter

from verify.errors import InputError, quoted
from verify.interfaces.law_checks import unlawful_states
from verify.interfaces.model import Interface, value_text
from verify.interfaces.problem import Placement
from verify.reading.notes import note


def placement_of(given: Interface, repair: Interface) -> Placement:
    if failing := unlawful_states(repair):
        state = quoted(repair.states[min(failing)])
        raise InputError(f"it is no record, since a law fails at state {state}; `verify laws` shows why")
    positions, bits = _positions(given, repair), given._domains.bits
    named = dict(zip(repair.states, positions, strict=True)) if not (given._origins or repair._origins) else {}
    placement = {x: named[state] for x, state in enumerate(given.states) if state in named}
    cubes = {x: position >> bits for x, position in placement.items()}
    cubes = _start_cubes(given, repair, positions) | cubes
    order = list(cubes)
    for x in order:  # grows while it is read: a breadth-first search
        for setter in given.setters:
            if setter[x] not in cubes:
                cubes[setter[x]] = cubes[x]
                order.append(setter[x])
    if len(cubes) < len(given.states) and len(repair.states) > repair._domains.size:
        lost = quoted(next(state for x, state in enumerate(given.states) if x not in cubes))
        raise InputError(f"it has no state {lost}, and several that read the same; give the states the same names")

    taken, copies = set(placement.values()), Counter[int]()
    for x in dict.fromkeys([*order, *range(len(given.states))]):
        if x in placement:
            continue
        spot = cubes.get(x, positions[0] >> bits) << bits | given._domains.listed(given.reads[x])
        if spot in taken:
            note("a state that the repair does not have goes to a further cube", given.states[x])
            copies[spot] += 1
        else:
            note("the repair has no state of this name, so the one that reads the same is taken", given.states[x])
        taken.add(spot)
        placement[x] = spot + (copies[spot] * len(repair.states) << bits)
    return [placement[x] for x in range(len(given.states))]


def _start_cubes(given: Interface, repair: Interface, positions: Placement) -> dict[int, int]:
    """Start states correspond in their order, if the two have equally many."""
    ours, theirs = ([x for x, mass in enumerate(table.start) if mass] for table in (given, repair))
    if len(ours) != len(theirs):
        return {}
    return {x: positions[y] >> given._domains.bits for x, y in zip(ours, theirs, strict=True)}


def _positions(given: Interface, repair: Interface) -> Placement:
    """Those of the repair's states, with the variables and the values in the given table's order."""
    if set(given.variables) != set(repair.variables):
        raise InputError(f"its variables are {quoted(list(repair.variables))}, not {quoted(list(given.variables))}")
    sources = [repair.variables.index(name) for name in given.variables]
    places = [_places(given, i, repair, j) for i, j in enumerate(sources)]
    corners = list(range(len(repair.states)))
    for first in repair._domains.firsts[:-1]:
        corners = [repair.setters[first][x] for x in corners]
    labels = {
        label: given._domains.label(
            new[repair._domains.place(label, j)] for new, j in zip(places, sources, strict=True)
        )
        for label in set(repair.reads)
    }
    return [corner << given._domains.bits | labels[label] for corner, label in zip(corners, repair.reads, strict=True)]


def _places(given: Interface, i: int, repair: Interface, j: int) -> list[int]:
    """Where each value of the repair's variable j stands in the list of the given variable i."""
    for ours, theirs in ((given._texts[i], repair._texts[j]), (given._values[i], repair._values[j])):
        known, asked = list(map(value_text, ours)), list(map(value_text, theirs))
        if sorted(known) == sorted(asked):
            return [known.index(text) for text in asked]
        if given._shown and repair._shown:
            break
    wanted = quoted(list(given._texts[i]))
    raise InputError(
        f"variable {quoted(given.variables[i])} has the values {quoted(list(repair._texts[j]))}, not {wanted}"
    )
