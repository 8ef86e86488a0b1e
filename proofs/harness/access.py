"""What the memory's interface costs, and how much a controller must see: sections 5 and C.1 to C.3."""

from fractions import Fraction
from functools import cache
from itertools import permutations, product
from math import ceil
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


_WALK = "(n - 1)/2 + (k - 2)*(2*n - k - 1)/6"


@claim("harness/pointer-walk", source=f"our own step towards {source('Theorem 2')}", twins={"n/4 a jump": {"parts": 4}})
def pointer_walk(check: Check, parts: int = 3) -> None:
    """Follow a uniform permutation of n cells from the first, for k cells or until it comes round. For 2 ≤ k ≤ n, the
    mean distance covered is (n − 1)/2 + (k − 2)(2n − k − 1)/6."""
    facts = "a mean is linear, and the path treats all cells but the first alike"
    with check.proved(f"all n and k: the chance of each jump times its mean length; taken as known: {facts}"):
        # Jump i is made if jump i − 1 was, and the next pointer is not the one that leads back, of n − i + 1 unused.
        check.formula("(n - i + 1)/n*(1 - 1/(n - i + 1)) == (n - i)/n", where="i < n", n="2..", i="1..")
        # The first jump ends at any of the other n − 1 cells, and a later one joins any two of them.
        check.formula("sum(a for a in range(1, n))/(n - 1) == n/2", n="2..")
        check.formula("sum(a - b for b in range(1, a)) == comb(a, 2)", a="1..")
        check.formula("sum(comb(a, 2) for a in range(1, n)) == comb(n, 3)", n="1..")  # the hockey-stick sum
        check.formula(f"comb(n, 3)/comb(n - 1, 2) == n/{parts}", n="3..")
        later = f"sum((n - i)/n*n/{parts} for i in range(2, k))"
        check.formula(f"(n - 1)/n*n/2 + {later} == {_WALK}", where="k <= n", n="2..", k="2..")


def _walked(n: int, k: int, path: tuple[int, ...] = (0,)) -> Fraction:
    """The mean distance still to cover. The next pointer is any that is unused, and 0 leads back."""
    if len(path) == k:
        return Fraction(0)
    unused = [cell for cell in range(n) if cell not in path]
    return Fraction(sum(abs(cell - path[-1]) + _walked(n, k, (*path, cell)) for cell in unused), len(unused) + 1)


@claim("harness/pointer-tape", source=source("Theorem 2"), twins={"kn/4": {"factor": Fraction(1, 4)}})
def pointers_on_a_tape(check: Check, factor: Fraction = Fraction(3, 256)) -> None:
    """A machine that reads a tape only at addresses that it has seen makes at least 3kn/256 head moves in expectation,
    for 2 ≤ k ≤ n/4."""
    check.remark("That such a machine must visit the k cells in their order is taken from the paper, and not checked.")
    with check.proved("the bound, from the mean distance of harness/pointer-walk"):
        check.formula(f"{_WALK} >= {factor}*k*n", where="k <= n/4", n="[8, inf)", k="[2, inf)")
    most = 20 if check.thorough else 16
    chases = [_Chase(n, k) for n in range(8, most + 1) for k in range(2, n // 4 + 1)]
    for n, k in check.instances(f"the exact mean over all paths of pointers, for n up to {most} and k ≤ n/4", chases):
        check.equal("the mean", mean := _walked(n, k), Fraction(n - 1, 2) + Fraction((k - 2) * (2 * n - k - 1), 6))
        check.at_least("the mean distance", mean, factor * k * n, within=(0, None))


@cache
def _fewest_answers(n: int, k: int, read: int) -> int:
    """How many answers stay open, at the least, if the first `read` cells are known and the first points past them."""
    answers: dict[tuple[int, ...], set[int]] = {}
    for pointers in permutations(range(n)):
        if pointers[0] >= read:
            at = 0
            for _ in range(k):
                at = pointers[at]
            answers.setdefault(pointers[:read], set()).add(at)
    return min(map(len, answers.values()))


@claim(
    "harness/pointer-any-machine",
    source=source("section C.1"),
    twins={"n/8": {"divisor": 8}, "n/2": {"factor": Fraction(1, 2)}, "with k − 1 cells unread": {"spared": 1}},
)
def pointers_with_speculation(
    check: Check, divisor: int = 9, factor: Fraction = Fraction(243, 2048), spared: int = 0
) -> None:
    """Any always-correct machine on a read-only tape makes at least 243n/2048 ≥ n/9 head moves in expectation, for
    n ≥ 16 and 2 ≤ k ≤ n/4."""
    check.remark(
        "The summary does not say how 243/2048 arises. The bound follows here from an argument of our own, which gives "
        "(n − k)(n + k − 1)/(2n): while the second cell of the path and k cells in all are unread, the answer is open. "
        "That step is checked on small tapes only."
    )
    with check.proved("the mean of min(d, n − k) over the distances d of the first pointer, against both constants"):
        mean = "(sum(d for d in range(n - k)) + sum(n - k for d in range(n - k, n)))/n"
        check.formula(f"{mean} == (n - k)*(n + k - 1)/(2*n)", where="k <= n", n="16..", k="2..")
        sizes = {"n": "[16, inf)", "k": "[2, inf)"}
        check.formula(f"(n - k)*(n + k - 1)/(2*n) >= {factor}*n >= n/{divisor}", where="k <= n/4", **sizes)
    # The known pointers form a chain for each unread cell. Closing that of the start keeps the answer in it, and
    # stringing k − 1 others behind it does not.
    most = 8 if check.thorough else 7
    chases = [_Chase(n, k) for n in range(3, most + 1) for k in range(2, n)]
    for n, k in check.instances(f"that step, on all permutations of up to {most} cells, which is below n ≥ 16", chases):
        check.that("the answer is open", _fewest_answers(n, k, min(n - k + spared, n - 1)) > 1)


@claim(
    "harness/pointer-landmarks", source=source("section C.1"), twins={"with no speculation": {"name": "pointer-tape"}}
)
def landmarks(check: Check, name: str = "pointer-landmarks") -> None:
    """A speculative machine with C slots makes O((n²/C) log C) head moves, which at C = √n and k = n/4 is o(kn)."""
    scope = (
        "asymptotic, with the constant 3/2 and log to base 2: a sample mean of 5 permutations, of 256 to 16,384 cells"
    )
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
        for C in (3, 4) if len(set(values)) > 1 else ():  # a constant needs no call
            check.at_least(
                "N(C − 1)", _rounds(values, C - 1) * (C - reserved), _rounds(values, 1), within=(C - reserved, None)
            )
    for n in check.instances("the parity and selector programs, on up to 100 blocks", (2, 9, 100)):
        meter = program("group-sum", n=n, C=4).meter
        exposed = meter.model_calls * (4 - reserved) + meter.observations
        check.at_least("the blocks exposed for parity", exposed, n, within=(4 - reserved, None))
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
        check.equal("the fewest calls", fewest := _fewest_merges(r, C - 1), ceil(Fraction(r - spared, C - 2)))
        check.equal("the calls of the sum", program("group-sum", n=r, C=C).meter.model_calls, fewest)
