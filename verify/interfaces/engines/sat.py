"""The SAT engine: ask CaDiCaL for a better placement until it proves that there is none."""

from collections.abc import Generator, Iterable, Iterator

from verify.checker.interfaces.encoding import MAX_SIZE, Formula, holds
from verify.interfaces.engines.bounding import facts
from verify.interfaces.engines.bounding.separation import Separator
from verify.interfaces.engines.ledger import Ledger, question
from verify.interfaces.engines.placing.packing import place
from verify.interfaces.engines.placing.pieces import grown
from verify.interfaces.model import label_text
from verify.interfaces.problem import Placement, Problem
from verify.runtime.cadical import Cadical

_DIGITS = 8  # of the cap that the formula keeps; covers make up for the rest as they are needed
_CONFLICTS = 2000  # in a slice


def can_encode(problem: Problem) -> bool:
    return problem.n**2 * problem.m <= MAX_SIZE


def slices(ledger: Ledger, seed: int) -> Iterator[int]:
    """Settle the ledger, yielding the effort of each slice of the search. The ledger may improve in between."""
    separator = Separator(ledger.problem)
    separator.follow(ledger.changed)
    cores = separator.cores({})
    going = True
    while going and not ledger.settled:
        going = yield from _improve_or_refute(ledger, cores, seed)


def _improve_or_refute(ledger: Ledger, cores: list[facts.Fact], seed: int) -> Generator[int, None, bool]:
    """Work on the present cap. Returns False if the proof has outgrown what a certificate can hold.

    Each cap gets a fresh solver, because a proof under assumptions would be no refutation.
    """
    problem, cap = ledger.problem, ledger.cap
    shift = max(0, cap.bit_length() - _DIGITS)
    formula = Formula(question(problem, cap), shift)
    anchors, label = _anchors(problem, ledger.placement)
    formula.anchor(anchors, label)
    reasons = [core.reason for core in cores]
    formula.clauses += [_not_all(reason["core"]) for reason in reasons]
    with Cadical(formula.clauses, seed) as solver:
        yield 3 * len(formula.clauses)
        while ledger.cap == cap and not ledger.settled:
            if solver.exhausted:
                return False
            outcome = solver.solve(_CONFLICTS)
            if outcome is False:
                setting = {"shift": shift, "anchors": anchors, "anchor_label": label_text(label, problem.m)}
                ledger.prove(cap + 1, {"kind": "clauses", **setting, "facts": reasons, "lemmas": solver.refutation()})
            elif outcome:
                placement = _placement(problem, formula, solver.model())
                if not ledger.offer(placement):
                    for entries in _too_heavy(problem, placement, cap):
                        reasons.append(facts.cover(entries, len(entries) - 1).reason)
                        solver.add(_not_all(~entry for entry in entries))
            yield (_CONFLICTS * 40 if outcome is None else 0) + formula.variables * 5
    return True


def _not_all(conditions: Iterable[int]) -> list[int]:
    return [-holds(condition) for condition in conditions]


def _anchors(problem: Problem, placement: Placement) -> tuple[list[int], int]:
    """One state from each cube of the placement, at the label where they are dearest to move."""
    if problem.cubes is None:
        return [], 0
    by_label: list[list[int]] = [[] for _ in range(1 << problem.m)]
    for state, position in enumerate(placement):
        by_label[position % len(by_label)].append(state)
    label = max(range(len(by_label)), key=lambda label: sorted(problem.weights[x] for x in by_label[label]))
    return by_label[label], label


def _placement(problem: Problem, formula: Formula, true: set[int]) -> Placement:
    if problem.cubes is None:
        return place(problem, grown(problem, [entry for entry in problem.charged if entry + 1 not in true]))
    return [
        next(cube for cube in range(problem.cubes) if formula.named("in", x, cube) in true) << problem.m
        | sum((formula.bit(x, i) in true) << i for i in range(problem.m))
        for x in range(problem.n)
    ]


def _too_heavy(problem: Problem, placement: Placement, cap: int) -> list[list[int]]:
    """For each column over the cap, the fewest of its changed entries that are over it."""
    changed = sorted(problem.changed(placement), key=problem.weight, reverse=True)
    columns: list[list[int]] = [[] for _ in range(problem.width)]
    loads = [0] * problem.width
    for entry in changed:
        if loads[entry % problem.width] <= cap:
            columns[entry % problem.width].append(entry)
            loads[entry % problem.width] += problem.weight(entry)
    return [entries for entries, load in zip(columns, loads, strict=True) if load > cap]
