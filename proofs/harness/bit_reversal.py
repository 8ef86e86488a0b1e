"""Theorem 3: the calls that the bit-reversal DAG needs. Its input is streamed."""

from fractions import Fraction
from typing import NamedTuple

from verify.claims import Check, claim

from . import source
from .tools.solved import frontier, program

SOURCE = source("Theorem 3")


class _Slots(NamedTuple):
    n: int
    C: int
    S: int

    @property
    def order(self) -> Fraction:
        return Fraction(self.n**2, self.C + self.S) + self.n

    def best(self) -> list[tuple[int, int]]:
        return frontier(f"bitrev:{self.n}", self.C, self.S, "stream")


def _small(check: Check) -> tuple[str, list[_Slots]]:
    cases = [_Slots(n, C, S) for n in (4, 8) for C in range(1, 6) for S in range(5)]
    cases += [_Slots(16, C, S) for C, S in ((3, 0), (3, 1), (4, 0), (3, 2), (4, 1))] * check.thorough
    return (
        "the exact optimum for n = 4 and 8, C up to 5 and S up to 4" + ", and some for n = 16" * check.thorough,
        cases,
    )


def _large(check: Check) -> tuple[str, list[_Slots]]:
    sizes = (4, 16, 128, *[1024] * check.thorough)
    cases = [_Slots(n, C, S) for n in sizes for C in sorted({3, 4, 7, n // 2 + 3}) for S in (0, 1, 5, n) if C + S >= 4]
    return f"the schedule with evenly spaced checkpoints, for n up to {sizes[-1]}", cases


def _scheduled(slots: _Slots) -> tuple[int, int]:
    meter = program("bitrev-recomputing", m=slots.n.bit_length() - 1, C=slots.C, S=slots.S).meter
    return int(meter.model_calls), meter.transfers


@claim("harness/bit-reversal-feasibility", source=SOURCE, twins={"C + S ≥ 3": {"total": 3}, "C ≥ 2": {"context": 2}})
def feasibility(check: Check, context: int = 3, total: int = 4) -> None:
    """For n ≥ 4, bit reversal can be evaluated exactly when C ≥ 3 and C + S ≥ 4."""
    for slots in check.exhaustive(*_small(check)):
        check.equal("feasibility", bool(slots.best()), context <= slots.C and total <= slots.C + slots.S)


@claim("harness/bit-reversal-lower-bound", source=SOURCE, twins={"a divisor of 4": {"divisor": 4}})
def lower_bound(check: Check, divisor: int = 32) -> None:
    """Every evaluation makes at least (n²/(C + S) + n)/32 calls."""
    with check.proved("the count of recomputed values, as R = C + S slots leave most gaps of the first chain empty"):
        # Each L steps of the second chain read values that lie n/L apart. L is the power of 2 from 2R up to 4R.
        sizes, expected = {"n": "[2, inf)", "R": "[2, inf)"}, f"(n**2/R + n)/{divisor}"
        recomputed = "n/L*(L - 1 - R)*(n/L)"
        check.formula(f"{recomputed} + n >= {expected}", where="2*R <= L <= min(4*R, n)", L="[4, inf)", **sizes)
        check.formula(f"2*n - 1 >= {expected}", where="n < 4*R", **sizes)
    for slots in check.instances(*_small(check)):
        if best := slots.best():
            check.at_least("the fewest calls", best[0][0], slots.order / divisor, within=(2 * slots.n - 1, None))
    # Each node is computed once anyway, and the bound says more than that only past the sizes of the exact search.
    for slots in check.instances("one schedule for n = 256, which need not be the best", [_Slots(256, 3, 1)]):
        check.at_least("its calls", _scheduled(slots)[0], slots.order / divisor, within=(2 * slots.n - 1, None))


@claim("harness/bit-reversal-upper-bound", source=SOURCE, twins={"no factor": {"factor": 1}})
def upper_bound(check: Check, factor: int = 4) -> None:
    """If C ≥ 3 and C + S ≥ 4, some evaluation makes at most 4(n²/(C + S) + n) calls."""
    with check.proved("the calls of that schedule, with a checkpoint at every ⌈n/(C + S − 3)⌉-th value"):
        # A pass to the last checkpoint, the second chain, and on average half a gap for each of its nodes.
        check.formula(f"2*n + n*(n/(R - 3))/2 <= {factor}*(n**2/R + n)", n="[1, inf)", R="[4, inf)")
    for slots in check.instances(*_large(check)):
        check.at_most("the calls", _scheduled(slots)[0], factor * slots.order)


@claim("harness/bit-reversal-full-memory", source=SOURCE, twins={"S = n/4": {"share": 4}})
def full_memory(check: Check, share: int = 1) -> None:
    """With S ≥ n, three slots of context and 2n − 1 calls suffice, and no evaluation makes fewer."""
    cases = [_Slots(n, 3, n // share) for n in (4, 8, 16, 128, 1024)]
    for slots in check.instances("the exact optimum for n ≤ 8, and the schedule up to n = 1,024", cases):
        check.equal("the calls", (slots.best()[0] if slots.n <= 8 else _scheduled(slots))[0], 2 * slots.n - 1)


@claim("harness/bit-reversal-transfers", source=SOURCE, twins={"3n/2": {"factor": Fraction(3, 2)}})
def transfers(check: Check, factor: Fraction = Fraction(2)) -> None:
    """The schedule that attains the upper bound on calls makes at most 2n transfers."""
    for slots in check.instances(*_large(check)):
        check.at_most("the transfers", _scheduled(slots)[1], factor * slots.n)


@claim(
    "harness/bit-reversal-linear-calls",
    source=source("section 6"),
    twins={"context alone counts": {"memory_counts": False}},
)
def linear_calls(check: Check, memory_counts: bool = True) -> None:
    """The calls are linear in n exactly when C + S = Ω(n), however that total is split."""
    with check.proved("asymptotic, checked through its finite inequalities: both directions from Theorem 3"):
        sizes = {"n": "[4, inf)", "R": "[4, inf)", "K": "(0, inf)"}
        check.formula("4*(n**2/R + n) <= 4*(K + 1)*n", where="R >= n/K", **sizes)
        check.formula("R >= n/(32*K)", where="(n**2/R + n)/32 <= K*n", **sizes)
    splits = [_Slots(n, C, n // 4 + 3 - C) for n in (16, 64, 256) for C in (3, n // 8 + 3, n // 4 + 3)]
    for n, C, S in check.instances("three splits of n/4 + 3 slots, for n up to 256", splits):
        check.at_most("the calls", _scheduled(_Slots(n, C, S if memory_counts else min(S, 1)))[0], 4 * n)
