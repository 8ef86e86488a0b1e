"""How many samples each tester needs, and under which statement of the paper a pass certifies.

The source is "How Far Must a Test Explore?", arXiv 2611.11899. Most of its statements have one shape: the distance is
at most K times the chance that one sample rejects. A model at distance ε or more then passes n samples with chance at
most exp(-nε/K), so n = K log(1/δ)/ε samples certify. Each function here gives its tester's K where the hypotheses
hold, and else says which one is lacking. Counts are rounded up in interval arithmetic.

The paper's variables are bits. For more values, docs/tester-proofs.md proves Theorem 4(a) and (b), Proposition 45 and
Corollary 10 again. The other statements certify bits only.

For the audit K is 1 (Theorem 4(a)), so ε = 1/100 and δ = 1/1000 take 100 log 1000 = 690.8 samples:

>>> from verify.interfaces.domains import bits
>>> goal = Goal(bits(8), Fraction(1, 100), Fraction(1, 1000), Runs(), added_states=True, single_start=False)
>>> setup_of(goal, "audit").samples, setup_of(goal, "laws").lack
(691, "this tester's theorem needs geometric runs of a mean above 0, or --lengthen")
>>> setup_of(replace(goal, domains=Domains((3, 4, 5))), "audit").theorem
'our extension of Theorem 4(a)'
"""

from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, lru_cache
from itertools import accumulate
from math import ceil, inf, nextafter, prod
from typing import Any

from flint import arb, ctx, fmpq, fmpz_poly

from verify.errors import InputError, located
from verify.exact import Number, brief, rational
from verify.interfaces.domains import Domains
from verify.interfaces.measure import Runs

TESTER_NAMES = {
    "audit": "the audit",
    "laws": "law checks",
    "ball": "law checks in a ball",
    "exactness": "the local exactness check",
    "support": "the small-support tester",
}
TESTERS = tuple(TESTER_NAMES)
ASTRONOMICAL = 10**300  # stands for any larger count too


@dataclass(frozen=True)
class Goal:
    """To certify a distance below `epsilon`. `support` bounds the states that samples can be, if that is known."""

    domains: Domains
    epsilon: Fraction
    delta: Fraction
    runs: Runs
    added_states: bool
    single_start: bool
    support: int | None = None
    is_live: bool = False

    @property
    def m(self) -> int:
        return len(self.domains.sizes)

    @property
    def setters(self) -> int:
        return self.domains.firsts[-1]

    def extended(self, statement: str) -> str:
        """The name of a statement of the paper that we have proved for any number of values."""
        return statement if self.domains.are_bits else f"our extension of {statement}"


@dataclass(frozen=True)
class Test:
    """A tester with its budget. `theorem` is None if passing certifies nothing, and `lack` then says why.

    `setter_calls` is the most that it makes on a record, and `runs` are those that give its samples.
    """

    __test__ = False  # pytest takes no interest in this

    tester: str
    samples: int
    setter_calls: int
    depth: int
    runs: Runs
    theorem: str | None
    lack: str | None = None

    @property
    def work(self) -> int:
        """Its setter calls, and the expected writes that make its samples."""
        return self.setter_calls + ceil(self.samples * (1 + (self.runs.length or self.runs.mean)))


def fraction_of_one(name: str, value: Number) -> Fraction:
    with located(name):
        if not 0 < (number := rational(value)) < 1:
            raise InputError(f"it must lie between 0 and 1, not {brief(number)}")
    return number


def _real(value: Fraction | int) -> Any:
    return arb(fmpq(value.numerator, value.denominator))


def _samples(goal: Goal, coefficient: Any = 1, delta: Fraction | None = None) -> int:
    """K log(1/δ) / ε, rounded up in interval arithmetic."""
    bound = (coefficient * _real(1 / (delta or goal.delta) - 1).log1p() / _real(goal.epsilon)).upper()
    if not bound < ASTRONOMICAL:
        return ASTRONOMICAL
    digits, exponent = bound.man_exp()
    return max(1, ceil(int(digits) * Fraction(2) ** max(int(exponent), -1000)))


def _each(
    tester: str, samples: int, calls: int, depth: int, runs: Runs, theorem: str | None, lack: str | None = None
) -> Test:
    return Test(tester, samples, min(samples * calls, ASTRONOMICAL), depth, runs, theorem, lack)


@lru_cache(maxsize=64)
def _upper_tails(domains: Domains) -> list[int]:
    """The number of labels that differ from a given one in at least k variables, for each k."""
    factors = (fmpz_poly([1, size - 1]) ** count for size, count in Counter(domains.sizes).items())
    counts = map(int, reversed(prod(factors, start=fmpz_poly([1])).coeffs()))
    return list(accumulate(counts, initial=0))[::-1]


def tail_term(goal: Goal, depth: int) -> Fraction:
    """What a depth cap adds to the audit's bound on the distance, by Theorem 4(b)."""
    if depth > goal.m:
        return Fraction(0)
    too_far = Fraction(_upper_tails(goal.domains)[depth - 1], goal.domains.size)
    return too_far * (1 if goal.added_states else goal.m + 2)


def least_audit_depth(goal: Goal) -> int:
    return next(d for d in range(max(2, goal.m // 2), goal.m + 2) if tail_term(goal, d) <= goal.epsilon / 2)


def _audit_calls(goal: Goal) -> int:
    """The most in a round. For bits this is the paper's m² + 5m, and 2m² + 6m with the bridge."""
    m, sizes = goal.m, sorted(goal.domains.sizes, reverse=True)  # in the order of the walk
    walks = 2 * m + sum(2 * steps * (size - 1) for steps, size in enumerate(sizes, 1))
    return walks + goal.setters + (0 if goal.added_states else m * m + m)


def _audit(goal: Goal, cap: int | None) -> Test:
    depth, calls = min(cap or goal.m + 1, goal.m + 1), _audit_calls(goal)
    if depth > goal.m:
        return _each("audit", _samples(goal), calls, depth, goal.runs, goal.extended("Theorem 4(a)"))
    test = _each("audit", _samples(goal, 2), calls, depth, goal.runs, goal.extended("Theorem 4(b)"))
    if (tail := tail_term(goal, depth)) <= goal.epsilon / 2:
        return test
    lack = f"at depth {depth} the tail term is {brief(tail)}, over ε/2; depth {least_audit_depth(goal)} would do"
    return replace(test, theorem=None, lack=lack)


def long_run_coefficient(m: int, mean: Fraction) -> Any:
    """K_α of Theorem 2(b), at α = mean / m."""
    alpha = _real(mean / m)
    return 4 * alpha * (2 * arb(1).exp()) ** (2 / alpha) * arb(m) ** (1 + 2 / alpha)


def _law_coefficient(goal: Goal, coefficient: Any) -> Any:
    """A live object may read an unlisted value, or raise, at a state that no sample meets, and then it is no table of
    bits. One more than the paper's K covers that (docs/tester-proofs.md, section 8)."""
    return coefficient + int(goal.is_live)


def _lack_of_bits(goal: Goal) -> str | None:
    if goal.domains.are_bits:
        return None
    other = "variables with more than two values" if max(goal.domains.sizes) > 2 else "unlisted readings"
    return f"this tester's theorem is about bits, and does not cover {other}"


def _lack_of_law_checks(goal: Goal) -> str | None:
    if lack := _lack_of_bits(goal):
        return lack
    if goal.m < 2:
        return "this tester's theorem needs two variables"
    return None if goal.runs.mean else "this tester's theorem needs geometric runs of a mean above 0"


def _laws(goal: Goal, lengthen: bool) -> Test:
    m, mean = goal.m, goal.runs.mean
    options, applies = [], m >= 2 and goal.domains.are_bits
    if applies and mean:
        # The theorem holds for every α up to mean / m, and K_α is least at α = 2 log(2em).
        useful = min(mean, m * Fraction(2 * float((2 * arb(1).exp() * m).log())).limit_denominator(100))
        options.append((long_run_coefficient(m, useful), mean, "Theorem 2(b)"))
        if goal.single_start:
            options.append((m * m * (231504 + 9 * arb(1 + 2 * m).log()), mean, "Theorem 1(a)"))
            options += [(296 * m * m, mean, "Theorem 1(a), by Lemma 38")] * (mean <= 2)
    if applies and lengthen and goal.runs.length is None:
        for longer in (Fraction(k * m) for k in range(1, 13) if k * m > mean):
            options.append((long_run_coefficient(m, longer), longer, "Proposition 44 with Theorem 2(b)"))
    calls = goal.setters * (1 + goal.setters - m)  # all setters, at the sample and after each change
    tests = []
    for coefficient, used, theorem in options:
        lengthening = _real((1 + used) / (1 + mean))  # by Proposition 44, no mass shrinks by more than this factor
        samples = _samples(goal, lengthening * _law_coefficient(goal, coefficient))
        tests.append(_each("laws", samples, calls, 2, Runs(used), theorem))
    lack = _lack_of_law_checks(goal)
    if lack and applies and goal.runs.length is None:
        lack += ", or --lengthen"
    return min(
        tests, key=lambda test: test.work, default=_each("laws", _samples(goal), calls, 2, goal.runs, None, lack)
    )


def _ball_calls(goal: Goal, radius: int) -> int:
    """All setters at the states of a cube within that distance."""
    within = goal.domains.size - _upper_tails(goal.domains)[min(radius, goal.m) + 1]
    return min(goal.setters * within, ASTRONOMICAL)


def _ball_depths(most: int) -> list[int]:
    """All depths up to 16, and some beyond."""
    return sorted({max(2, depth) for depth in (*range(min(most, 16) + 1), *(most * k // 32 for k in range(33)))})


@lru_cache(maxsize=4096)
def _ball(goal: Goal, depth: int) -> Test:
    m, depth = goal.m, max(2, min(depth, goal.m))
    calls = _ball_calls(goal, depth - 1)
    if lack := _lack_of_law_checks(goal):
        return _each("ball", _samples(goal), calls, depth, goal.runs, None, lack)
    t = ceil(2 * m * (_harmonic(m) - _harmonic(depth - 2)))
    coefficient = (t + 1) * (2 if goal.added_states else t + 4) * _real(1 + 1 / goal.runs.mean) ** t
    samples = _samples(goal, _law_coefficient(goal, coefficient))
    return _each("ball", samples, calls, depth, goal.runs, "Theorem 35, behind Theorem 5(b)")


def cheapest_ball(goal: Goal, cap: int) -> Test:
    with ctx.workprec(128):
        return min((_ball(goal, depth) for depth in _ball_depths(min(cap, goal.m))), key=lambda test: test.work)


@cache
def _harmonic(j: int) -> Fraction:
    value = fmpq.harmonic(j)
    return Fraction(int(value.p), int(value.q))


def _support(goal: Goal) -> Test:
    only_the_start = goal.single_start and not goal.runs.mean and not goal.runs.length
    size = goal.support or 1
    samples = _samples(goal, size, goal.delta / size)
    lack = None if goal.added_states else "Proposition 45 speaks of the distance with added states only"
    lack = lack if goal.support or only_the_start else "it needs a bound on the number of states that samples can be"
    theorem = None if lack else goal.extended("Proposition 45")
    return Test("support", samples, goal.setters * size, 1, goal.runs, theorem, lack)


def setup_of(goal: Goal, tester: str, depth: int | None = None, lengthen: bool = False) -> Test:
    """The cheapest way to run one tester. `depth` caps the audit, and sets the reach of ball and exactness."""
    with ctx.workprec(128):
        if tester == "audit":
            return _audit(goal, depth)
        if tester == "laws":
            return _laws(goal, lengthen)
        if tester == "ball":
            return _ball(goal, depth) if depth else cheapest_ball(goal, goal.m)
        if tester == "support":
            return _support(goal)
        lack = _lack_of_bits(goal) or "Theorem 39 bounds only D∞, and only up to a constant a_d that nobody knows"
        return _each(
            "exactness", _samples(goal), _ball_calls(goal, (depth or 2) - 1), depth or 2, goal.runs, None, lack
        )


def certifying(goal: Goal, cap: int | None, lengthen: bool = True) -> list[Test]:
    """The tests that certify within a depth, the cheapest first."""
    tests = [setup_of(goal, "support")]
    if cap is None or cap >= 2:
        tests += [setup_of(goal, "audit", cap), setup_of(goal, "laws", lengthen=lengthen)]
        tests.append(cheapest_ball(goal, cap or goal.m))
    return sorted((test for test in tests if test.theorem), key=lambda test: test.work)


def lack_of_lower_bound(goal: Goal) -> str | None:
    """The hypothesis of Proposition 18 that the goal does not meet, if there is one.

    The proposition is about testers that must cope with samples which are uniform on N cubes, where
    N = ⌈log(1/δ)/(2ε)⌉ + 2. No run changes that distribution, so the mean does not matter, and on its examples the
    two distances are equal. A tester that is promised one start state, or a smaller support, may need less.
    """
    if not goal.domains.are_bits:
        return "is about bits"
    if goal.epsilon > Fraction(1, 16) or goal.delta > Fraction(1, 3):
        return "needs ε ≤ 1/16 and δ ≤ 1/3"
    if goal.single_start:
        return "does not apply to one start state"
    with ctx.workprec(128):
        states = _samples(goal, arb(1) / 2) + 2 << goal.m
    if goal.support is not None and goal.support < states:
        return f"needs a support of {count_text(states)} states or more"
    return None


def lower_bound(goal: Goal) -> tuple[float, float] | None:
    """The samples and setter calls that every tester needs on average on some record, where Proposition 18 applies."""
    if lack_of_lower_bound(goal):
        return None
    with ctx.workprec(128):
        samples = _real(1 / goal.delta).log() / _real(48 * goal.epsilon)
        least = [min(nextafter(float(count.lower()), 0), 1e300) for count in (samples, goal.m * samples)]
    return least[0], least[1]


def edit_bound(goal: Goal, edits: int) -> float | None:
    """If the distance is below ε, the most chance that further random writes leave the nearest record's path.

    This is ℓ((1 + 1/ℓ)^k - 1)ε for k writes, by Corollary 10, which needs geometric runs of a mean ℓ above 0.
    The corollary is stated for D and bits. Its proof looks only at the first write that differs, and so holds for D∞
    and for more values too.
    """
    if not (mean := goal.runs.mean):
        return None
    with ctx.workprec(128):
        bound = (_real(mean * goal.epsilon) * (edits * _real(1 / mean).log1p()).expm1()).upper()
        return nextafter(float(bound), inf) if bound < 1 else 1.0


def count_text(count: float) -> str:
    return "over 1e300" if count >= ASTRONOMICAL else f"{count:.2e}" if count >= 10**12 else f"{ceil(count):,}"
