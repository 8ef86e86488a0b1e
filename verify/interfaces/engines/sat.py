"""The SAT engine: ask CaDiCaL for a better placement until it proves that there is none.

`encoding` makes the formula for "some candidate stays within the cap". A model of it is a better placement, and the cap
falls. A refutation proves the incumbent optimal, and goes into the certificate as LRAT. Long weights are rounded down
to their leading bits. If a model then overfills a column, a clause forbids that set of entries, and the solver goes on.

>>> switch = Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=None)
>>> bounds = Bounds(switch, [0, 1], report=lambda bound: print(type(bound).__name__, bound.weight))
Upper 1
>>> effort = sum(slices(bounds, seed=0))
Lower 1
"""

from collections.abc import Generator, Iterable, Iterator

from verify.interfaces.engines.bounding import cuts
from verify.interfaces.engines.bounding.separation import Separator
from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.engines.encoding import Formula, fails
from verify.interfaces.engines.placing.packing import place
from verify.interfaces.engines.placing.pieces import grown
from verify.interfaces.model import label_text
from verify.interfaces.problem import Placement, Problem
from verify.runtime.cadical import Cadical

_DIGITS = 8  # of the cap that the formula keeps; covers make up for the rest as they are needed
_CONFLICTS = 2000  # in a slice


def slices(bounds: Bounds, seed: int) -> Iterator[int]:
    """Make the bounds meet, yielding the effort of each slice of the search. The bounds may improve in between."""
    separator = Separator(bounds.problem)
    separator.follow(bounds.changed)
    cores = separator.cores({})
    going = True
    while going and not bounds.settled:
        going = yield from _improve_or_refute(bounds, cores, seed)


def _improve_or_refute(bounds: Bounds, cores: list[cuts.Cut], seed: int) -> Generator[int, None, bool]:
    """Work on the present cap. Returns False if the proof has outgrown what a certificate can hold.

    Each cap gets a fresh solver, because a proof under assumptions would be no refutation.
    """
    problem, cap = bounds.problem, bounds.cap
    shift = max(0, cap.bit_length() - _DIGITS)
    formula = Formula(problem, cap, shift)
    anchors, label = _anchors(problem, bounds.placement)
    formula.add_anchors(anchors, label)
    reasons = [core.reason for core in cores]
    formula.clauses += [_not_all(reason["core"]) for reason in reasons]
    with Cadical(formula.clauses, seed) as solver:
        yield 3 * len(formula.clauses)
        while bounds.cap == cap and not bounds.settled:
            if solver.exhausted:
                return False
            outcome = solver.solve(_CONFLICTS)
            if outcome is False:
                places = label_text(label, problem.m) if problem.domains.are_bits else [*problem.domains.places(label)]
                setting = {"shift": shift, "anchors": anchors, "anchor_label": places}
                bounds.prove(cap + 1, {"kind": "clauses", **setting, "facts": reasons, "lemmas": solver.refutation()})
            elif outcome:
                placement = _placement(problem, formula, solver.model())
                if not bounds.offer(placement):
                    for entries in _too_heavy(problem, placement, cap):
                        reasons.append(cuts.cover(entries, len(entries) - 1).reason)
                        solver.add(_not_all(~entry for entry in entries))
            yield (_CONFLICTS * 40 if outcome is None else 0) + formula.variables * 5
    return True


def _not_all(conditions: Iterable[int]) -> list[int]:
    return [fails(condition) for condition in conditions]


def _anchors(problem: Problem, placement: Placement) -> tuple[list[int], int]:
    """One state from each cube of the placement, at the label where they are dearest to move."""
    if problem.cubes is None:
        return [], 0
    by_label: dict[int, list[int]] = {label: [] for label in problem.domains.labels()}
    for state, position in enumerate(placement):
        by_label[position % (1 << problem.domains.bits)].append(state)
    label = max(by_label, key=lambda label: sorted(problem.weights[x] for x in by_label[label]))
    return by_label[label], label


def _placement(problem: Problem, formula: Formula, true: set[int]) -> Placement:
    domains, states = problem.domains, range(problem.n)

    def label(x: int) -> int:
        literals = ((formula.has_value(x, i, a), a) for i, a in domains.writes)
        return domains.label(a for literal, a in literals if (abs(literal) in true) == (literal > 0))

    if problem.cubes is not None:
        cubes = range(problem.cubes)
        return [next(k for k in cubes if formula.in_cube(x, k) in true) << domains.bits | label(x) for x in states]
    pieces = grown(problem, [entry for entry in problem.charged if entry + 1 not in true])
    if domains.are_bits:
        return place(problem, pieces)
    # The model has the labels, which might take another search to find from the pieces alone.
    homes = {x: min(piece.states) for piece in pieces for x in piece.states}
    return [homes.get(x, x) << domains.bits | label(x) for x in states]


def _too_heavy(problem: Problem, placement: Placement, cap: int) -> list[list[int]]:
    """For each budget over the cap, the fewest of its changed entries that are over it."""
    changed = sorted(problem.changed(placement), key=problem.weight, reverse=True)
    columns: list[list[int]] = [[] for _ in range(problem.budgets)]
    totals = [0] * problem.budgets
    for entry in changed:
        if totals[budget := problem.budget(entry)] <= cap:
            columns[budget].append(entry)
            totals[budget] += problem.weight(entry)
    return [entries for entries, total in zip(columns, totals, strict=True) if total > cap]
