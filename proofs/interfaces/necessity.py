"""The lower bounds on exploration: Appendices E.5 to E.8, and what Theorems 2 and 5 take from them."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import accumulate, product
from math import comb, isqrt
from typing import Any, NamedTuple

from flint import ctx

from verify.claims import Check, claim

from ..balls import ball, floor
from . import source
from .tools.hiding import from_a_ball, from_a_walk, shows
from .tools.tables import UNIT, words, written
from .tools.twisted import block_weights, boundary

ASYMPTOTIC = "asymptotic, checked through its finite inequalities"
_SIZES_TEXT = "m = 2^64, 2^128, ..., 2^2048"
_BITS = 8192


class _Margin(NamedTuple):
    J: int
    edits: int
    depth: int


@claim("interfaces/lemma-29", source=source("Lemma 29"), twins={"16 times the exponent": {"factor": 16}})
def unmasked_transcripts(check: Check, factor: int = 1) -> None:
    """A ball of radius d round a sample keeps the frozen threshold, except with chance q₀^(t+1) + exp(−(J_t − d)²/2t),
    where J_t = J(1 − 1/8J)^t > d. That bounds how far each sample tells the two interfaces apart."""
    check.remark("The first term is Lemma 24's, and the step to transcripts is Lemma 28.")
    sizes = (2, 4, 8, 16, *[32, 64] * check.thorough)
    cases = [_Margin(J, t, d) for J in sizes for t in (1, J, 2 * J, 4 * J) for d in sorted({0, J // 4, J // 2})]
    for J, edits, depth in check.instances(
        f"the exact law of the frozen block's weight, for J up to {sizes[-1]}", cases
    ):
        if (margin := J * (1 - Fraction(1, 8 * J)) ** edits) <= depth:
            continue
        law = block_weights(J, edits)
        check.equal("the mean weight", sum(w * p for w, p in law.items()), 2 * J - margin)
        bad = sum(p for w, p in law.items() if w >= 2 * J - depth)
        limit = ball(-factor * (margin - depth) ** 2 / (2 * edits)).exp()
        check.at_most("the chance of a bad sample", bad, limit, within=UNIT)
    from_a_ball(check)


class _Run(NamedTuple):
    m: int
    length: int


@claim("interfaces/lemma-30", source=source("Lemma 30"), twins={"no mask": {"masked": False}})
def independence(check: Check, masked: bool = True) -> None:
    """Under a uniform mask, a sample's visible label is uniform, whatever its relative start and edits. So the
    coordinates that a tester flips on the record, at most d of them, are independent of those."""
    most = 4 if check.thorough else 3
    cases = [_Run(m, length) for m in range(1, most + 1) for length in range(4)]
    for m, length in check.exhaustive(f"all masks, starts and runs of up to 3 edits, for m up to {most}", cases):
        seen: dict[object, Counter[int]] = {}
        for word in (word for word in words(m, length) if len(word) == length):
            for mask, relative in product(range(1 << m if masked else 1), range(1 << m)):
                *_, visible = accumulate(word, written, initial=relative ^ mask)
                latent = relative, tuple(write ^ mask >> write // 2 & 1 for write in word)
                seen.setdefault(latent, Counter())[visible] += 1
                check.at_most("the flipped coordinates", (visible ^ relative ^ mask).bit_count(), length, within=(0, m))
        check.that("the label is uniform", all(law == Counter(range(1 << m)) for law in seen.values()))


def _zeta(J: int, eta: Any, edits: int) -> Any:
    """Equation (12)."""
    kept = (2 * edits * ball(Fraction(-1, 8 * J)).log1p()).exp()
    return (-J * eta**2 / 2).exp() + (-((J * eta) ** 2) * kept / (8 * (4 * J + edits))).exp()


@cache
def _queried(J: int, edits: int, depth: int) -> tuple[Fraction, Fraction]:
    """With m = 16J: the chance that random flips take the frozen block across its threshold, and its mean weight."""
    m, crossed, mean = 16 * J, Fraction(0), Fraction(0)
    outside = [comb(m - 4 * J, k) for k in range(depth + 1)]
    for w, p in block_weights(J, edits).items():
        law, ones, zeros = Counter[int](), *([comb(size, k) for k in range(size + 1)] for size in (w, 4 * J - w))
        for (down, a), (up, b) in product(enumerate(ones), enumerate(zeros)):
            law[w - down + up] += a * b * outside[depth - down - up] if down + up <= depth else 0
        crossed += p * Fraction(sum(ways for weight, ways in law.items() if weight >= 2 * J), comb(m, depth))
        mean += p * Fraction(sum(weight * ways for weight, ways in law.items()), comb(m, depth))
    return crossed, mean


@claim(
    "interfaces/lemma-31",
    source=source("Lemma 31"),
    twins={"flips shrink the margin by 1 − d/m": {"rate": 1}, "ζ to the power 60": {"power": 60}},
)
def masked_transcripts(check: Check, rate: int = 2, power: int = 1) -> None:
    """A query that flips d < m/2 coordinates, chosen without the mask, changes a frozen threshold with chance at most
    the ζ of equation (12). That bounds how far each query tells the two interfaces apart."""
    check.remark("The union bound from here to transcripts, by Lemma 28, is not run.")
    sizes = (8, 32, *[64, 128] * check.thorough)
    cases = [_Margin(J, t, d) for J in sizes for t in (0, 4) for d in (2 * J, 4 * J, 6 * J)]
    for J, edits, depth in check.instances(
        f"the exact law of the queried weight, for m = 16J and J up to {sizes[-1]}", cases
    ):
        m, (crossed, mean) = 16 * J, _queried(J, edits, depth)
        eta = 1 - Fraction(rate * depth, m)
        check.equal("the mean weight", mean, 2 * J - J * eta * (1 - Fraction(1, 8 * J)) ** edits)
        check.at_most("the chance to cross", crossed, _zeta(J, ball(eta), edits) ** power, within=UNIT)
    from_a_walk(check, Fraction(1, 4))


@claim(
    "interfaces/lemma-32", source=source("Lemma 32"), twins={"1/(11p)": {"first": 11}, "t/5 operations": {"divisor": 5}}
)
def expected_cost(check: Check, first: int = 12, divisor: int = 6) -> None:
    """If truncations at t differ by at most tp + t(t − 1)/(2N), a tester that separates two inputs with confidence 2/3
    makes at least ⌊min(1/(12p), √(N/6))⌋/6 counted operations in expectation."""
    with check.proved("all t, p and N, and all chances to accept early on either input or to go on past t"):
        sizes = {"t": "[0, inf)", "p": "[0, inf)", "N": "(0, inf)"}
        check.formula("t*p + t*(t - 1)/(2*N) <= 1/6", where=f"{first}*p*t <= 1 and 6*t**2 <= N", **sizes)
        chances = dict.fromkeys(("early", "wrongly", "late"), "[0, 1]")
        facts = "wrongly <= 1/3 and abs(early - wrongly) <= 1/6 and early + late >= 2/3"
        check.formula(f"late*t >= t/{divisor}", where=facts, t="[0, inf)", **chances)


def _log_size(m: int) -> Any:
    return ball(m).log()


def _stays(mean: Any, edits: int) -> Any:
    """q₀^edits, for a group whose edits have this mean."""
    return (-edits * (1 / mean).log1p()).exp()


def _unmasked(check: Check, m: int, depth: int, mean: Any) -> Any:
    """The p̂ in the proof of Proposition 33(a)."""
    J, n = m // 8, m // 8 * 8
    reach = max(depth, isqrt(isqrt(n**3)) + 1)
    edits = floor((n - 1) * ball(Fraction(2 * J, 3 * reach)).log())
    margin = J * (edits * ball(Fraction(-1, n)).log1p()).exp()
    check.that("J_t ≥ 3d/2", bool(margin >= ball(Fraction(3 * reach, 2))))
    check.at_least("Lemma 27's distance", (1 - _stays(mean * n / m, J)) / (128 * J), Fraction(1, 32 * m), within=UNIT)
    return _stays(mean * n / m, edits + 1) + (-((margin - depth) ** 2) / (2 * edits)).exp()


def _masked(check: Check, m: int, epsilon: Fraction, depth: int, mean: Any) -> Any:
    """The p̂ in the proof of Proposition 33(b), with C = 2; or of 33(c), with no mean."""
    J, eta = int(1 / (512 * epsilon)), ball(1 - Fraction(2 * depth, m))
    if mean is None:
        return m // (8 * J) * _zeta(J, eta, 0)
    edits, own = floor((8 * J - 1) * ball(J).log() / 8), 8 * J * mean / m
    check.at_least("Lemma 27's distance", (1 - _stays(own, J)) / (256 * J), epsilon, within=UNIT)
    return m // (8 * J) * (_stays(own, edits + 1) + _zeta(J, eta, edits))


def _outgrows_polynomials(check: Check, setting: str, error: Callable[[int], Any]) -> None:
    """By Lemma 32 the cost is of order 1/p̂. Its degree in m must rise from each size to the next."""
    with ctx.workprec(_BITS):
        previous = ball(0)
        for power in check.instances(
            f"{ASYMPTOTIC}: the degree of the bound at {setting}, for {_SIZES_TEXT}", range(6, 12)
        ):
            m = 1 << (1 << power)
            degree = -error(m).upper().log() / _log_size(m)
            check.that("the degree rises by a third", bool(degree > previous * 4 / 3))
            previous = degree
        check.record("the degree at m = 2^2048", previous.str(4, radius=False))


@claim("interfaces/theorem-2a", source=source("Theorem 2(a)"), twins={"runs of linear mean": {"sublinear": False}})
def polynomial_budgets(check: Check, sublinear: bool = True) -> None:
    """At ε = m^−β and depth cm with c < 1/2, runs of mean o(m) leave no polynomial budget of samples and calls."""

    def error(m: int) -> Any:
        return _masked(check, m, Fraction(1, isqrt(m)), 2 * m // 5, m / _log_size(m) if sublinear else ball(m) / 64)

    _outgrows_polynomials(check, "β = 1/2, c = 2/5 and ℓ = m/log m", error)
    from_a_walk(check, Fraction(2, 5))


@claim("interfaces/theorem-5a", source=source("Theorem 5(a)"), twins={"runs of the critical mean": {"power": 0}})
def samples_alone(check: Check, power: int = 1) -> None:
    """At ε = 1/(32m) and depth d ≤ m/16, runs of mean o(m log(m/d)/log m) leave no polynomial budget of samples."""

    def error(m: int) -> Any:
        return _unmasked(check, m, m // 16, m * ball(16).log() / _log_size(m) ** (1 + power))

    _outgrows_polynomials(check, "d = m/16 and ℓ = ℓ*/log m", error)
    from_a_ball(check)


@claim("interfaces/proposition-33a", source=source("Proposition 33(a)"), twins={"n ≥ 12^7": {"power": 7}})
def necessity_unmasked(check: Check, power: int = 8) -> None:
    """Below the critical mean, a tester of depth at most m/16 needs superpolynomially many samples of the unmasked
    record to certify at 1/(32m)."""
    with check.proved("the inequalities of the proof"):
        check.formula("1/(128*J) >= 1/(16*m)", where="8*J <= m", J="[1, inf)", m="[8, inf)")
        check.formula("log(1 - 1/n) >= -1/(n - 1)", n="[2, inf)")
        check.formula("x - a >= (1 - a/b)*x", where="x >= b > a", x="(0, inf)", a="(0, inf)", b="(0, inf)")  # a₀
        check.formula("r/4 - 1 >= r/8", r=f"[{power}, inf)")  # r is the logarithm of n to base 12
    _outgrows_polynomials(check, "d = 2 and ℓ = m/log m", lambda m: _unmasked(check, m, 2, m / _log_size(m)))
    from_a_ball(check)


@claim("interfaces/proposition-33b", source=source("Proposition 33(b)"), twins={"J = ⌊1/(511ε)⌋": {"divisor": 511}})
def necessity_masked(check: Check, divisor: int = 512) -> None:
    """For 1/(32m) ≤ ε ≤ (log m)^−C, depth cm and ℓ = o(m log(1/ε)/log m), a tester needs superpolynomially many
    samples and calls."""
    with check.proved("the choice of J from Lemma 27, and the exponents"):
        sizes = {"J": "[1, inf)", "eps": "(0, 1)", "m": "[1, inf)"}
        fits = f"J <= 1/({divisor}*eps) < J + 1 and eps >= 1/(32*m)"
        check.formula("1/(256*J) >= 2*eps", "J <= m/16", "J >= 1/(1024*eps)", where=fits, **sizes)
        check.formula("C*(1 - 2*(C - 1)/(4*C)) == (C + 1)/2 > 1", C="(1, inf)")
        check.formula("log(1 + 1/l) >= 1/(1 + l)", l="(0, inf)")

    def error(m: int) -> Any:
        return _masked(check, m, Fraction(1, 32 * m), m // 4, m / _log_size(m))

    _outgrows_polynomials(check, "ε = 1/(32m), c = 1/4 and ℓ = m/log m", error)
    from_a_walk(check, Fraction(1, 4))


@claim("interfaces/proposition-33c", source=source("Proposition 33(c)"), twins={"exp(−Jη²/31)": {"divisor": 31}})
def necessity_with_no_runs(check: Check, divisor: int = 32) -> None:
    """With no runs, a tester of depth m/2 − w needs superpolynomially many samples and calls if Jw²/(m² log m) → ∞."""
    with check.proved("the exponents of ζ at t = 0"):
        sizes = {"J": "[1, inf)", "eta": "(0, 1]"}
        check.formula(f"min(J*eta**2/2, J**2*eta**2/(8*4*J)) >= J*eta**2/{divisor}", where=None, **sizes)
        check.formula(f"J*eta**2/{divisor} >= J*share**2/8", where="eta >= 2*share", share="(0, 1/2)", **sizes)

    def error(m: int) -> Any:
        return _masked(check, m, Fraction(1, m), m // 2 - floor(64 * isqrt(m) * _log_size(m)), None)

    _outgrows_polynomials(check, "ε = 1/m and w = 64√m log m", error)
    from_a_walk(check, Fraction(2, 5), runs=False)


class _Start(NamedTuple):
    J: int
    weights: tuple[int, int]


@claim(
    "interfaces/theorem-34",
    source=source("Theorem 34"),
    twins={"depth J + 1": {"extra": 1}, "a divisor of 127": {"divisor": 127}},
)
def samples_from_the_start(check: Check, extra: int = 0, divisor: int = 256) -> None:
    """With no runs, m ≥ 32 and ε ≤ 1/512, no tester of depth ⌊min(m/8, 1/(128ε))⌋ ≥ min(m, 1/ε)/256 has a bound on
    its samples that depends on m, ε and δ alone."""
    with check.proved("the choice of J, and the chance of drawing more than t samples"):
        sizes = {"J": "[1, inf)", "m": "[32, inf)", "eps": "(0, 1/512]"}
        rounded = "J <= min(m/8, 1/(128*eps)) < J + 1"
        check.formula(f"J >= min(m, 1/eps)/{divisor}", "1/(128*J) >= eps", where=rounded, **sizes)
        counts = {"t": "[0, inf)", "N": "[1, inf)", "d": "(0, 1/2)"}
        check.formula("1 - 2*d - t*(t - 1)/(2*N) >= (1 - 2*d)/2", where="t**2 <= N*(1 - 2*d)", **counts)
    starts = [_Start(J, weights) for J in (1, 2, 3) for weights in boundary(J)]
    starts += [_Start(4, weights) for weights in boundary(4)[:: 1 if check.thorough else 12]]
    scope = f"all calls of depth J, from {len(starts) - 48} start weights at J = 4, the least in the theorem's range"
    for J, weights in check.instances(f"{scope}, and from all at smaller J", starts):
        check.that("the transcripts coincide", not shows(J, weights, J + extra))
