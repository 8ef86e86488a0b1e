"""The audit: Lemmas 15 to 17, and Theorem 4(a) and (b).

A round walks from the sample x to a target label, along a word that writes each of the m variables once. It checks
each step, and that the path of each flip of x joins this one. So a state that passes is one that Lemma 14 can place.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy
import z3

from verify.claims import Check, claim

from .. import source
from ..tools.symbolic import (
    ANY,
    INTEGER,
    LABEL,
    RECORD,
    STATE,
    VARIABLE,
    Symbolic,
    Word,
    a,
    i,
    indicator,
    induction,
    j,
    s,
    summed,
    tells_apart,
    x,
)
from .completions import EXTENDS, prove_lemma_14
from .words import prove_that_labels_are_reached

WORD = Word()
m, (p, q) = WORD.length, z3.Ints("p q")  # the flip is that of the variable at position p
_position = z3.Function("position", VARIABLE, INTEGER)
_changes = z3.Function("ϱ", INTEGER, INTEGER)  # the positions before this one at which x differs from the target
_mixed = z3.Function("mixed", INTEGER, LABEL)  # the target before this position, and the label u from it on
_target, _u = z3.Consts("target u", LABEL)
_FLIPPED = ANY.flip(WORD.variable(p), x)
_FLIP_READS_RIGHT = ANY.reads_right(WORD.variable(p), z3.Not(ANY.label(x)[WORD.variable(p)]), x)


def _written_once(k: Any) -> Any:
    return z3.Implies(WORD.has(k), _position(WORD.variable(k)) == k)


def _is_written(variable: Any) -> Any:
    return z3.And(WORD.has(_position(variable)), WORD.variable(_position(variable)) == variable)


def _mixes(k: Any) -> Any:
    return _mixed(k)[j] == z3.If(_position(j) < k, _target[j], _u[j])


def _passes(table: Symbolic, variable: Any, bit: Any, state: Any) -> Any:
    """A checked step: the label is right, and the write is idle or can be undone."""
    old, after = table.label(state)[variable], table.write(variable, bit, state)
    back = z3.If(old == bit, after, table.write(variable, old, after))
    return z3.And(table.reads_right(variable, bit, state), back == state)


def _step_passes(start: Any) -> Any:
    return _passes(ANY, WORD.variable(s), WORD.value(s), WORD.path(start, s))


def _prove_lemma_15(check: Check, joined: bool = True) -> None:
    def holds(k: Any) -> Any:
        together = z3.Implies(k > p, WORD.path(_FLIPPED, k) == WORD.path(x, k))
        return z3.And(WORD.reversible(x, k), WORD.reversible(_FLIPPED, k), together)

    given = [*WORD.starts(x, _FLIPPED), WORD.has(p), *[WORD.path(_FLIPPED, p + 1) == WORD.path(x, p + 1)] * joined]
    step = [*WORD.steps(x, _FLIPPED), _step_passes(x), z3.Implies(s <= p, _step_passes(_FLIPPED))]
    proved = induction(check, "both paths are reversible, and stay together", holds, m, given, step)
    facts = [*given, proved(m), _FLIP_READS_RIGHT, ANY.laws(x, WORD.variable(p))["write-back"]]
    check.valid("each setter stays in the fibre", WORD.stays_in_fibre(WORD.variable(p), a, x), facts)


@claim("interfaces/lemma-15", source=source("Lemma 15"), twins={"paths that need not join": {"joined": False}})
def checked_setters(check: Check, joined: bool = True) -> None:
    """At a state that passes the path and flip checks, all setters stay in its fibre, with the right label."""
    with check.proved("all interfaces and targets, by induction on the path"):
        _prove_lemma_15(check, joined)


def _count(k: Any) -> Any:
    return _changes(k + 1) == _changes(k) + indicator(ANY.label(x)[WORD.variable(k)] != WORD.value(k))


def _walk(
    check: Check, start: Any, depth: Any, passed: Any, offset: int, given: list[Any]
) -> tuple[Callable[[Any], Any], list[Any]]:
    """A path of which some steps have passed: that of x, or with an offset of 1 that of its flip.

    `depth(k, z)` is the depth of z once the writes of k steps are made. Returns the bound on it along the path, and
    what is known of the next step.
    """

    def reads_as_x(k: Any) -> Any:
        ahead = z3.And(k <= q, q < (p if offset else m))
        return z3.Implies(ahead, ANY.label(WORD.path(start, k))[WORD.variable(q)] == ANY.label(x)[WORD.variable(q)])

    given = [*given, *WORD.starts(start), _changes(0) == 0, depth(0, start) <= offset]
    step = [*WORD.steps(start), _step_passes(start), _written_once(s)]
    unwritten = induction(check, "later variables read as at x", reads_as_x, passed, [*given, _written_once(q)], step)

    def known(k: Any) -> list[Any]:
        """By Definition 1, no depth ever rises, and an output is at most one deeper than the argument."""
        here, after = WORD.path(start, k), WORD.path(start, k + 1)
        rules = [depth(k + 1, here) <= depth(k, here), depth(k + 1, after) <= depth(k, here) + 1]
        return [*rules, z3.substitute(unwritten(k), (q, k)), _written_once(k), _count(k)]

    def is_near(k: Any) -> Any:
        return depth(k, WORD.path(start, k)) <= offset + _changes(k)

    near = induction(check, "only a change adds depth", is_near, passed, given, [*step, *known(s)])
    return near, [*given, near(passed), *known(passed)]


def _prove_lemma_16(check: Check, extra: int = 2, beyond: int = 1, linear: int = 5) -> None:
    size, k = sympy.symbols("m k", positive=True, integer=True)
    steps = size + sympy.summation(k, (k, 1, size))  # of the path of x, and of each flip up to its own variable
    calls = 2 * steps + 2 * size  # two for each step, and a write-back and a flip for each variable
    check.formula(f"{sympy.expand(calls)} <= m**2 + ({linear})*m", m="[1, inf)")

    def grows(k: Any) -> Any:
        return z3.And(
            _changes(k) >= 0, _changes(k) <= k, z3.Implies(z3.And(q >= 0, q <= k), _changes(q) <= _changes(k))
        )

    grown = induction(check, "ϱ grows by 0 or 1", grows, m, [_changes(0) == 0], [_count(s)])

    def is_shallow(argument: Any) -> Any:
        return z3.And(argument + 1 <= _changes(m) + extra, argument + 1 <= m + beyond)

    def next_step(start: Any, depth: Any, n: Any, undone: Any, facts: list[Any]) -> None:
        """The write of step n is made, and then the undo if it wrote a new value."""
        is_new = ANY.label(WORD.path(start, n))[WORD.variable(n)] != WORD.value(n)
        undo = z3.Implies(z3.And(is_new, undone), is_shallow(depth(n + 1, WORD.path(start, n + 1))))
        counts = [grown(n), grown(n + 1), z3.substitute(grown(m), (q, n + 1)), WORD.has(n)]
        check.valid("the depth of a step", z3.And(is_shallow(depth(n, WORD.path(start, n))), undo), [*facts, *counts])

    n, later = z3.Ints("n n′")
    first, second = (z3.Function(name, INTEGER, STATE, INTEGER) for name in ("depth", "depth′"))
    near, facts = _walk(check, x, first, n, 0, [n <= m])
    next_step(x, first, n, True, facts)
    check.valid("the depth of a write-back or a flip", is_shallow(0), [grown(m), _changes(0) == 0, m >= 1])
    # The path check has passed, and left its states near. Step p is undone only if it has reached one of them.
    joint = WORD.path(x, p + 1)
    earlier = [n == m, *WORD.starts(x), first(0, x) == 0, near(p + 1), second(p + 1, joint) <= first(p + 1, joint)]
    _, facts = _walk(check, _FLIPPED, second, later, 1, [later <= p, WORD.has(p), _written_once(p), _FLIP_READS_RIGHT])
    next_step(_FLIPPED, second, later, z3.Or(later < p, WORD.path(_FLIPPED, p + 1) == joint), [*facts, *earlier])


@claim(
    "interfaces/lemma-16",
    source=source("Lemma 16"),
    twins={"depth ϱ + 1": {"extra": 1}, "depth m": {"beyond": 0}, "m² + 3m calls": {"linear": 3}},
)
def depth_of_the_checks(check: Check, extra: int = 2, beyond: int = 1, linear: int = 5) -> None:
    """The path and flip checks make at most m² + 5m calls, of depth at most min(ϱ + 2, m + 1), where ϱ is the Hamming
    distance from the sample's label to the target."""
    with check.proved("all interfaces and targets, by induction on the steps that have passed"):
        _prove_lemma_16(check, extra, beyond, linear)


def _prove_lemma_17(check: Check, compared: bool = True, linear: int = 1) -> None:
    # Each of m piers takes one write for each variable at which its label differs from that of x, and one more call.
    size, writes = z3.Reals("m writes")
    (calls, piers), proved = summed(
        check, "the calls", lambda calls, piers: calls <= piers * (size + 1), [writes + 1, 1], [writes <= size]
    )
    check.valid("the calls in all", calls <= size * size + linear * size, [proved, piers == size, size >= 1])
    depth, (length, cap) = z3.Function("depth", INTEGER, INTEGER), z3.Ints("length d")
    near = induction(
        check, "a chain of calls", lambda k: depth(k) <= k, length, [depth(0) == 0], [depth(s + 1) <= depth(s) + 1]
    )
    check.valid("the depth", depth(q) + 1 <= cap, [depth(0) == 0, near(q), q >= 0, q <= length, length <= cap - 1])

    pier = z3.Function("w", INTEGER, STATE)
    given, step = WORD.starts(pier(0)), WORD.steps(pier(0))
    step += [ANY.write(WORD.variable(s), WORD.value(s), pier(s)) == pier(s + 1)] * compared
    along = induction(check, "the piers are the path of w₀", lambda k: WORD.path(pier(0), k) == pier(k), m, given, step)
    facts = [*given, along(m), pier(m) == WORD.end(x), ANY.label(pier(0)) == _mixed(0)]
    facts += [_mixes(0), _is_written(j), tells_apart(j, _mixed(0), _u)]
    check.valid(
        "w₀ reads u, in the fibre of x", z3.And(ANY.label(pier(0)) == _u, WORD.end(pier(0)) == WORD.end(x)), facts
    )


@claim(
    "interfaces/lemma-17",
    source=source("Lemma 17"),
    twins={"piers that are not compared": {"compared": False}, "m² calls": {"linear": 0}},
)
def bridge_check(check: Check, compared: bool = True, linear: int = 1) -> None:
    """A bridge check that passes has found a state of label u in the sample's fibre, with at most m² + m calls that
    stay within the depth cap."""
    with check.proved("all interfaces, targets and depth caps, by induction on the piers"):
        _prove_lemma_17(check, compared, linear)


def _prove_that_records_pass(check: Check) -> None:
    word, z = Word(RECORD), z3.Const("z", RECORD.sort)
    check.valid("a record's steps pass", z3.And(_passes(RECORD, i, a, z), RECORD.laws(z)["write-back"]))
    variable = word.variable(p)
    flipped = RECORD.flip(variable, z)

    def beside(k: Any) -> Any:
        here = word.path(z, k)
        return word.path(flipped, k) == z3.If(
            k > p, here, RECORD.write(variable, RECORD.label(flipped)[variable], here)
        )

    given = [*word.starts(z, flipped), word.has(p), _written_once(p)]
    induction(check, "a flip's path joins", beside, m, given, [*word.steps(z, flipped), _written_once(s)])
    # So each pier has its label in the cube of the sample, and so has the end of the path.
    prove_that_labels_are_reached(check, RECORD, RECORD.cube, lambda *_: z3.BoolVal(True))
    here, there = (RECORD.state(_mixed(k), RECORD.cube(z)) for k in (s, s + 1))
    after = RECORD.write(word.variable(s), _target[word.variable(s)], here)
    facts = [word.has(s), _written_once(s), _is_written(j), _mixes(s), _mixes(s + 1)]
    check.valid("the piers are joined", after == there, [*facts, tells_apart(j, RECORD.label(after), _mixed(s + 1))])
    check.valid(
        "the last is the end", _mixed(m) == _target, [_is_written(j), _mixes(m), tells_apart(j, _mixed(m), _target)]
    )


def _prove_that_rounds_reject(check: Check, bridged: bool, tests: list[Any]) -> None:
    """Lemma 14's loss is the mean of the left sides. `tests` say whether the two tests of depth end the round."""
    (first, second), (passes, crosses, missing) = tests, z3.Bools("passes crosses missing")
    placed, rejected = z3.And(z3.Not(first), passes), z3.And(z3.Not(first), z3.Not(passes))
    check.valid("the loss with added states", indicator(z3.Not(placed)) <= indicator(rejected) + indicator(first))
    loss = indicator(z3.Not(placed)) + indicator(z3.And(placed, missing))
    rejected = z3.Or(rejected, z3.And(bridged, placed, z3.Not(second), z3.Not(crosses)))
    found = z3.Implies(crosses, z3.Not(missing))  # by Lemma 17
    check.valid("the loss", loss <= indicator(rejected) + indicator(first) + indicator(second), found)
    _prove_lemma_15(check)
    prove_lemma_14(check, WORD)
    _prove_lemma_17(check)


_KNOWN = f"taken as known: a mean is linear and monotone; {EXTENDS}"


@claim(
    "interfaces/theorem-4a",
    source=source("Theorem 4(a)"),
    twins={"no bridge check for D": {"bridged": False}, "2m² + 4m calls": {"linear": 4}},
)
def full_depth(check: Check, bridged: bool = True, linear: int = 6) -> None:
    """At depth m + 1 and any target, a round accepts every record, and rejects with chance at least D∞, in m² + 5m
    calls. With the bridge check the same holds of D, in 2m² + 6m calls."""
    with check.proved(f"all interfaces, measures and targets, by Lemmas 14 to 17; {_KNOWN}"):
        check.formula(f"(m**2 + 5*m) + (m**2 + m) <= 2*m**2 + ({linear})*m", m="[1, inf)")
        # At full depth there is no first test, and no label is more than d − 1 = m away.
        _prove_that_rounds_reject(check, bridged, [z3.BoolVal(False)] * 2)
        _prove_lemma_16(check)
        _prove_that_records_pass(check)
        check.formula("log(1 - eps)/eps <= -1", eps="(0, 1)")  # the number of rounds
    check.remark("For a formal proof of all but the calls and the depth, see interfaces/theorem-4a-in-lean.")


@claim(
    "interfaces/theorem-4b",
    source=source("Theorem 4(b)"),
    twins={"no tail term for D∞": {"share": Fraction(0)}, "the factor m − 2": {"offset": -2}},
)
def capped_depth(check: Check, share: Fraction = Fraction(1), offset: int = 2) -> None:
    """With a uniform target and depth cap d, a round stays within depth d, and rejects with a chance p such that
    D∞ ≤ p + τ₂. With the bridge check, D ≤ p + (m + 2)τ₂. Here τ₂ is the chance that Bin(m, 1/2) exceeds d − 2."""
    binomial = "a label of independent fair bits is at distance Bin(m, 1/2) from any other"
    with check.proved(f"all interfaces, measures and caps, by Lemmas 14 to 17; {_KNOWN}; {binomial}"):
        size, distance, rejects, tail, far, first, second = z3.Reals("m D p τ₂ τ₁ first second")
        # The bounds on D are the means of the losses below. The first test ends a round with chance at most τ₂, and
        # the second if one of m + 1 uniform labels is far.
        check.valid("D∞", distance <= rejects + z3.RealVal(share) * tail, [distance <= rejects + first, first <= tail])
        check.valid("τ₁ ≤ τ₂", indicator(p > q - 1) <= indicator(p > q - 2))
        (total, labels), proved = summed(
            check, "the far labels", lambda total, count: total <= count * tail, [far, 1], [far <= tail]
        )
        facts = [
            proved,
            labels == size + 1,
            second <= total,
            first <= tail,
            distance <= rejects + first + second,
            size >= 1,
        ]
        check.valid("D", distance <= rejects + (size + offset) * tail, facts)
        _prove_that_rounds_reject(check, True, z3.Bools("first second"))
        depth, cap = z3.Ints("depth d")
        goes_on = z3.Not(z3.And(cap <= m, _changes(m) > cap - 2))  # past the first test
        check.valid("the depth", depth <= cap, [goes_on, depth <= _changes(m) + 2, depth <= m + 1])
        _prove_lemma_16(check)
