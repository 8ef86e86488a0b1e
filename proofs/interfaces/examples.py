"""The small interfaces and the small-support tester of Appendix I."""

from fractions import Fraction
from itertools import combinations

import networkx

import verify
from verify import Interface
from verify.claims import Check, claim

from ..balls import ball, ceil
from . import source
from .tools.corpus import corpus
from .tools.rounds import rejection
from .tools.tables import LAWS, UNIT, distance, edited, failing, kinds, mass, undo, written


@claim("interfaces/proposition-42-on-tables", source=source("Proposition 42"), twins={"1/7": {"bound": Fraction(1, 7)}})
def twist(check: Check, bound: Fraction = Fraction(1, 8)) -> None:
    """The gallery's twist fails only commutation, at every state, and the solver finds D∞ ≥ 1/8."""
    most = 5 if check.thorough else 4
    for name in check.instances(f"m = 2 to {most}", [f"twist:m={m}" for m in range(2, most + 1)]):
        table = verify.read_interface(name)
        check.that("the other laws hold", not failing(table, LAWS[:-1]))
        check.equal("γ", mass(table.start, failing(table)), 1)
        check.equal("μP", edited(table, table.start), table.start)
        check.record(f"D∞ at m = {len(table.variables)}", truth := distance(table, table.start, True))
        check.at_least("D∞", truth, bound, within=UNIT)


@claim("interfaces/proposition-43", source=source("Proposition 43"), twins={"the target 1": {"target": 1}})
def two_states(check: Check, target: int = 0) -> None:
    """On an interface of two states, every audit round with target 0 passes and both distances are 0. After one
    random write both are 1/2."""
    for name in check.exhaustive("that interface, and all its rounds", ["proposition-43"]):
        table = verify.read_interface(name)
        check.equal("the chance to reject", rejection(table, table.start, [target], 2, bridged=True), 0)
        for kind, added in kinds(table):
            check.equal(f"{kind} at the start", distance(table, table.start, added), 0)
            check.equal(f"{kind} after a write", distance(table, edited(table, table.start), added), Fraction(1, 2))


def _passes(table: Interface, drawn: tuple[int, ...], components: bool) -> bool:
    graph: networkx.Graph[int] = networkx.Graph()
    for x in drawn:
        for write, setter in enumerate(table.setters):
            label = table.reads[x]
            if table.reads[setter[x]] != written(label, write) or (write == undo(label, write) and setter[x] != x):
                return False
            graph.add_edge(x, setter[x])
    pieces = networkx.connected_components(graph)
    return not components or all(len({table.reads[x] for x in piece}) == len(piece) for piece in pieces)


@claim(
    "interfaces/proposition-45-on-tables",
    source=source("Proposition 45"),
    twins={"no check of components": {"components": False}},
)
def small_support(check: Check, components: bool = True) -> None:
    """The package's tester keeps to Proposition 45's budget, and after a pass D∞ is at most the mass not drawn."""
    for m in check.instances("the package's tester on a cube, for m up to 3", (1, 2, 3)):
        size = 1 << m
        run = verify.certify(f"record:m={m}", epsilon="1/4", delta="1/100", tester="support", added_states=True)
        check.equal("the samples", run.samples, ceil(4 * size * ball(100 * size).log()))
        check.at_most("the calls", run.setter_calls, 2 * m * size)
        check.at_most("the depth", run.depth, 1)
    scope, cases = corpus(check)
    for _, table in check.instances(f"{scope}, on each subset of four atoms", cases):
        atoms = sorted(range(len(table.states)), key=lambda x: -table.start[x])[:4]
        atoms = [x for x in atoms if table.start[x]]
        measure = tuple(Fraction(x in atoms, len(atoms)) for x in range(len(table.states)))
        for drawn in (subset for size in range(1, 5) for subset in combinations(atoms, size)):
            if _passes(table, drawn, components):
                check.at_most("D∞ after a pass", distance(table, measure, True), 1 - mass(measure, drawn), within=UNIT)
            else:
                check.that("only what is no record is rejected", bool(failing(table)))
