"""Runs and pebblings, and the transfers that classical DAGs need: sections 4 and B."""

from fractions import Fraction
from itertools import product
from typing import NamedTuple

import verify
from verify.claims import Check, claim

from ..balls import ball
from . import source
from .tools.executions import Game, all_dags, best_runs
from .tools.solved import frontier, program


def _games(check: Check, most: int) -> tuple[str, list[Game]]:
    most += check.thorough
    games = [Game(dag, C, S) for dag in all_dags(most) for C, S in product((2, 3), (1, 2, 3))]
    return f"all DAGs of up to {most} nodes, with C = 2, 3 and S = 1 to 3", games


@claim("harness/pebbling-correspondence", source=source("Theorem 1"), twins={"free constants": {"constants": True}})
def correspondence(check: Check, constants: bool = False) -> None:
    """With inputs in memory and one call for each node, runs of the machine and red-blue pebblings have the same best
    pairs of calls and transfers."""
    for game in check.exhaustive(*_games(check, 4)):
        check.equal("the best runs", best_runs(game, constants), frontier(*game))


class _Priced(NamedTuple):
    game: Game
    call: int
    transfer: int


@claim("harness/priced-objective", source=source("section B.1"), twins={"the point of fewest calls": {"points": 1}})
def priced_objective(check: Check, points: int | None = None) -> None:
    """At any prices of a call and a transfer, the cheapest run costs what the cheapest pebbling does."""
    games = [Game(verify.read_dag(name), 3, S) for name, S in (("bitrev:4", 2), ("bitrev:4", 3), ("pyramid:2", 3))]
    cases = [_Priced(game, *prices) for game in games for prices in ((1, 0), (0, 1), (1, 1), (1, 5))]
    runs = {game: best_runs(game) for game in games}
    for game, call, transfer in check.instances("three games on bit reversal and a pyramid, at four prices", cases):
        if cheapest := verify.frontier(*game, call_price=call, transfer_price=transfer).cheapest:
            least = min(call * calls + transfer * transfers for calls, transfers in runs[game][:points])
            check.equal("the least cost", least, call * cheapest.calls + transfer * cheapest.transfers)


@claim("harness/outside-the-class", source=source("section B.1"), twins={"by two transfers": {"saved": 2}})
def outside_the_class(check: Check, saved: int = 1) -> None:
    """Free constants, streamed outputs, and values that the controller makes for nothing each beat every pebbling."""
    cases = [("free-constants", "chain:5", 2), ("streamed-outputs", "chain:5", 2), ("uncharged-values", "matmul:2", 4)]
    for name, dag, context in check.instances("one program of each kind, against the exact frontier", cases):
        meter = program(name, n=int(dag.partition(":")[2])).meter
        check.at_most("the transfers", meter.transfers, frontier(dag, context)[-1][1] - saved)


class _Size(NamedTuple):
    n: int
    C: int


@claim(
    "harness/grid-transfers",
    source=source("Corollary 11"),
    twins={"as few as n²/C + n": {"most": 1}, "three times as many": {"least": 3}},
)
def grid(check: Check, least: int = 1, most: int = 7) -> None:
    """With C ≥ 3 and enough memory, the n by n grid needs Θ(n²/C + n) transfers."""
    with check.proved(f"asymptotic, checked with the constants {least} and {most}: the count of strips of C − 2 rows"):
        check.formula(f"2*n*(n/(C - 2) + 1) + n <= {most}*(n**2/C + n)", n="[1, inf)", C="[3, inf)")
    sizes = [_Size(n, C) for n in range(1, 5) for C in range(3, 10 if check.thorough else 7)]
    for n, C in check.instances(f"the exact optimum for n up to 4 and C = 3 to {sizes[-1].C}", sizes):
        fewest = frontier(f"grid:{n}", C)[-1][1]  # the source is loaded and the sink is stored in any case
        check.at_least("the fewest transfers", fewest, least * (Fraction(n * n, C) + n), within=(2, None))
    for n, C in check.instances("the tiled program for n up to 64", map(_Size._make, product((8, 27, 64), (3, 5, 16)))):
        check.at_most(
            "the tiled transfers", C * program("tiled-grid", n=n, C=C).meter.transfers, most * (n * n + n * C)
        )


@claim("harness/matrix-transfers", source=source("Proposition 12"), twins={"32 times as many": {"factor": 32}})
def matrix(check: Check, factor: int = 1) -> None:
    """Ordinary multiplication of n by n matrices needs Ω(n³/√C) transfers."""
    sizes = [_Size(n, C) for n in (1, 2) for C in (4, 5, 6, 8)] + [
        _Size(n, C) for n in (6, 12, 18) for C in (4, 14, 44)
    ]
    sizes.append(_Size(25, 4))  # the least at which the bound is above the 3n² of the inputs and outputs
    scope = "asymptotic, checked with the constant 1/4: the exact optimum for n ≤ 2, and the tiled program up to n = 25"
    for n, C in check.instances(scope, sizes):
        spent = frontier(f"matmul:{n}", C)[-1][1] if n <= 2 else program("tiled-matmul", n=n, C=C).meter.transfers
        check.at_least("the transfers", spent, factor * n**3 / (4 * ball(C).sqrt()), within=(3 * n * n, None))


@claim("harness/prompt-traffic", source=source("section B.2"), twins={"replay is linear": {"power": 1}})
def prompt_traffic(check: Check, power: int = 2) -> None:
    """A chain of n blocks of width b sends Θ(n²b) symbols if each prompt replays the history, and nb if each holds the
    last block alone."""
    with check.proved("all n and b: the sum of the prompts is between n²b/2 and n²b, or nb"):
        replay, last = "sum(i*b for i in range(1, n + 1))", "sum(b for i in range(1, n + 1))"
        check.formula(f"n**{power}*b/2 <= {replay} <= n**{power}*b", f"{last} == n*b", n="1..", b="[1, inf)")


@claim("harness/regular-languages", source=source("section A"), twins={"one slot": {"slots": 1}})
def regular_languages(check: Check, slots: int = 2) -> None:
    """Two slots and no memory decide any regular language."""
    for n in check.instances("binary multiples of 3, on seeded words of up to 200 symbols", (1, 10, 200)):
        meter = program("automaton", n=n, seed=check.seed).meter
        check.equal("the slots and the memory", (meter.peak_context, meter.peak_memory), (slots, 0))


@claim("harness/turing-machine", source=source("section A"), twins={"one call a step": {"calls": 1}})
def turing_machine(check: Check, calls: int = 3) -> None:
    """t steps of a Turing machine in space s take O(t) calls and transfers, O(s) memory and constant context."""
    for t in check.instances(
        "asymptotic, checked with 3t, 2t and 4 slots: a counter for up to 5,000 steps", (10, 100, 5000)
    ):
        meter = program("turing", t=t).meter
        check.at_most("the calls", meter.model_calls, calls * t)
        check.at_most("the transfers", meter.transfers, 2 * t)
        check.at_most("the context", meter.peak_context, 4)
        check.at_most("the memory", meter.peak_memory, t.bit_length() + 1)
