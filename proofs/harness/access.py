"""What the memory's interface costs, and how much a controller must see: sections 5 and C.1 to C.3."""

from fractions import Fraction
from functools import cache
from itertools import permutations, product
from math import factorial
from typing import NamedTuple

from verify.claims import Check, claim
from verify.machine import fifo_frontier

from . import source
from .tools.solved import mean_head_moves, program


class _Chase(NamedTuple):
    n: int
    k: int


@claim("harness/pointer-random-access", source=source("Theorem 2"), twins={"k − 1 reads": {"spared": 1}})
def pointers_by_random_access(check: Check, spared: int = 0) -> None:
    """Random access follows k pointers with k transfers, one slot, and no head moves."""
    for n, k in check.instances(
        "seeded permutations of up to 4,096 cells", [_Chase(16, 2), _Chase(64, 16), _Chase(4096, 999)]
    ):
        meter = program("pointer-ram", n=n, k=k, seed=check.seed).meter
        check.equal("the meter", (meter.transfers, meter.head_moves, meter.peak_context), (k - spared, 0, 1))


def _forced_moves(n: int, k: int) -> Fraction:
    """The mean head moves between the first reads of k cells. Jump i is made unless the pointers have come round."""
    return sum((Fraction(n - i, n) * Fraction(n, 2 if i == 1 else 3) for i in range(1, k)), Fraction(0))


@claim("harness/pointer-tape", source=source("Theorem 2"), twins={"kn/4": {"factor": Fraction(1, 4)}})
def pointers_on_a_tape(check: Check, factor: Fraction = Fraction(3, 256)) -> None:
    """A machine that reads a tape only at addresses that it has seen makes at least 3kn/256 head moves in expectation,
    for 2 ≤ k ≤ n/4."""
    with check.proved("the bound, from the exact mean of the moves between first reads"):
        later = "(n*(k - 2) - (k*(k - 1)/2 - 1))/3"
        check.formula(f"(n - 1)/2 + {later} >= {factor}*k*n", where="k <= n/4", n="[8, inf)", k="[2, inf)")
    most = 8 if check.thorough else 7
    chases = [_Chase(n, k) for n in range(3, most + 1) for k in range(2, n)]
    for n, k in check.exhaustive(f"that mean, over all permutations of up to {most} cells", chases):
        moves = 0
        for pointers in permutations(range(n)):
            at = 0
            for _ in range(k - 1):
                if not pointers[at]:
                    break
                moves, at = moves + abs(pointers[at] - at), pointers[at]
        check.equal("the mean", Fraction(moves, factorial(n)), _forced_moves(n, k))
        check.equal(
            "its closed form",
            _forced_moves(n, k),
            Fraction(n - 1, 2) + Fraction(n * (k - 2) - (k * (k - 1) // 2 - 1), 3),
        )


@claim("harness/pointer-any-machine", source=source("section C.1"), twins={"n/8": {"divisor": 8}})
def pointers_with_speculation(check: Check, divisor: int = 9) -> None:
    """Any always-correct machine on a read-only tape makes at least 243n/2048 ≥ n/9 head moves in expectation, for
    n ≥ 16 and 2 ≤ k ≤ n/4."""
    factor = Fraction(243, 2048)
    with check.proved("243/2048 against 1/9"):
        check.at_least("243/2048", factor, Fraction(1, divisor))
    chases = [_Chase(16, 2), _Chase(64, 16), _Chase(256, 4)]
    for n, k in check.simulated("two machines, on 40 seeded permutations of each of three sizes", chases):
        runs = {"n": n, "k": k, "trials": 40, "seed": check.seed}
        check.at_least("the walk's moves", mean_head_moves("pointer-tape", **runs), factor * n)
        check.at_least("the landmarks' moves", mean_head_moves("pointer-landmarks", C=12, **runs), factor * n)


@claim(
    "harness/pointer-landmarks", source=source("section C.1"), twins={"with no speculation": {"name": "pointer-tape"}}
)
def landmarks(check: Check, name: str = "pointer-landmarks") -> None:
    """A speculative machine with C slots makes O((n²/C) log C) head moves, which at C = √n and k = n/4 is o(kn)."""
    scope = "asymptotic, checked with the constant 3/2 and log to base 2: 5 seeded permutations of 256 to 16,384 cells"
    for C in check.simulated(scope, (16, 32, 64, 128)):
        slots = {"C": C} if name == "pointer-landmarks" else {}
        moves = mean_head_moves(name, n=C * C, k=C * C // 4, trials=5, seed=check.seed, **slots)
        check.at_most("the moves", moves, 3 * C**3 * (C.bit_length() - 1) // 2)


@claim("harness/pointer-conjecture", source=source("section C.1"), expects="not-checkable")
def pointer_conjecture(check: Check) -> None:
    """Every machine of bounded workspace needs Ω(min(kn, n²/C)) head moves, up to polylogarithmic factors."""
    check.not_checkable("it is an open conjecture with no constant, which no finite instance can refute")


@claim("harness/fifo-frontier", source=source("section C.3"), twins={"C ≥ ⌈n/2⌉": {"extra": 0}})
def fifo(check: Check, extra: int = 1) -> None:
    """A queue of n blocks through one stack needs C ≥ ⌈(n + 1)/2⌉, and then S = n − C and 2(n − C) pushes and pops."""
    most = 7 if check.thorough else 5
    for n in check.exhaustive(f"all schedules for n up to {most}, with a stack of at most n", range(1, most + 1)):
        expected = [(C, n - C, 2 * (n - C)) for C in range((n + extra + 1) // 2, n + 1)]
        check.equal("the best (C, S, moves)", [tuple(point) for point in fifo_frontier(n).points], expected)


@claim("harness/fifo-copy-free", source=source("section C.3"), twins={"with buffering": {"copy_free": False}})
def fifo_without_copies(check: Check, copy_free: bool = True) -> None:
    """If each arrival is pushed at once and not kept, one stack needs C ≥ n. Random access needs C = 1 and S = n."""
    most = 7 if check.thorough else 5
    for n in check.exhaustive(f"all schedules for n up to {most}, with a stack of at most n", range(1, most + 1)):
        check.equal("the least C", fifo_frontier(n, copy_free).points[0].context, n)
        meter = program("fifo-ram", n=n).meter
        check.equal("C and S by random access", (meter.peak_context, meter.peak_memory), (1, n))


@cache
def _rounds(values: tuple[int, ...], width: int) -> int:
    """The fewest adaptive looks at `width` bits that decide a function, given as its table. For width 1, D(f)."""
    bits = len(values).bit_length() - 1
    if len(set(values)) == 1:
        return 0
    masks = [mask for mask in range(1, 1 << bits) if mask.bit_count() == min(width, bits)]
    parts = (
        {tuple(y for x, y in enumerate(values) if x & mask == seen & mask) for seen in range(1 << bits)}
        for mask in masks
    )
    return 1 + min(max(_rounds(part, width) for part in split) for split in parts)


@claim("harness/query-bandwidth", source=source("Theorem 16"), twins={"C − 2 blocks a call": {"reserved": 2}})
def query_bandwidth(check: Check, reserved: int = 1) -> None:
    """A deterministic machine that computes f has N(C − 1) + Q_obs ≥ D(f) on some input. A selector needs only two
    observations."""
    most = 4 if check.thorough else 3
    functions = (values for bits in range(1, most + 1) for values in product((0, 1), repeat=1 << bits))
    for values in check.exhaustive(
        f"all Boolean functions of up to {most} bits, by calls alone, for C = 3 and 4", functions
    ):
        for C in (3, 4):
            check.at_least("N(C − 1)", _rounds(values, C - 1) * (C - reserved), _rounds(values, 1))
    for n in check.instances("the parity and selector programs, on up to 100 blocks", (2, 9, 100)):
        meter = program("group-sum", n=n, C=4).meter
        check.at_least("the blocks exposed for parity", meter.model_calls * (4 - reserved) + meter.observations, n)
        check.equal("the selector's observations", program("selector", n=n).meter.observations, 2)


def _fewest_merges(sources: int, width: int) -> int:
    """By a search over the sets of sources that values depend on. A call reads at most `width` values."""
    layer, calls = {frozenset(1 << v for v in range(sources))}, 0
    while not any((1 << sources) - 1 in values for values in layer):
        following = set()
        for values in layer:
            unions = {0}
            for _ in range(width):
                unions |= {union | value for union in unions for value in values}
            following |= {values | {union} for union in unions - values - {0}}
        layer, calls = following, calls + 1
    return calls


class _Sum(NamedTuple):
    r: int
    C: int


@claim("harness/oblivious-calls", source=source("section C.2"), twins={"r/(C − 2)": {"spared": 0}})
def oblivious_calls(check: Check, spared: int = 1) -> None:
    """A schedule that ignores content needs (r − 1)/(C − 2) calls for a value that depends on r sources, and a group
    sum takes no more than that, rounded up."""
    most = 6 if check.thorough else 5
    cases = [_Sum(r, C) for r in range(1, most + 1) for C in (3, 4, 5)]
    for r, C in check.exhaustive(f"all orders of calls for r up to {most} and C = 3 to 5", cases):
        check.at_least("the fewest calls", fewest := _fewest_merges(r, C - 1), Fraction(r - spared, C - 2))
        check.equal("the calls of the sum", program("group-sum", n=r, C=C).meter.model_calls, fewest)
