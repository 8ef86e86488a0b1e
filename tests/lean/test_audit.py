"""The audit that the theorems in Lean speak of is the one that `certify` runs."""

import json
import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise, product
from math import prod

import pytest

import verify
from tests.interfaces import brute
from verify.exact import over_common_denominator
from verify.interfaces.live.driver import Driver
from verify.interfaces.measure import Runs
from verify.interfaces.model import uniform
from verify.interfaces.testers import rounds
from verify.interfaces.testers.probe import Mismatch, Probe
from verify.interfaces.testers.rejection import rejection_chance
from verify.interfaces.testers.theorems import Goal, setup_of
from verify.lean import axioms

pytestmark = pytest.mark.slow

SHAPES = [((2,), 4), ((3,), 6), ((2, 2), 8), ((2, 3), 6), ((3, 2), 7)]

# For each line of numbers: whether each round passes, and then the chance, with added states and without.
SCRIPT = r"""
open Verify Lean
def report (line : String) : Except String String := do
  let (k, get, set, μ, labels) ← fromJson?
    (α := Array Nat × Array (Array Nat) × Array (Array (Array Nat)) × Array Nat × List (Array Nat)) (← Json.parse line)
  let I : Interface := ⟨μ.size, k.size, (k[·]!), fun i x => get[i]![x]!, fun i a x => set[i]![a]![x]!⟩
  return " ".intercalate <| [true, false].flatMap fun added =>
    [String.join <| (List.range I.n).flatMap fun x => labels.flatMap fun target =>
      (if added then labels.take 1 else labels).map fun bridge =>
        if I.roundPasses added (target[·]!) (bridge[·]!) x then "1" else "0",
    toString (I.rejectionChance (fun x => mkRat μ[x]! μ.sum) added)]
"""


def tables():
    for seed, shape in enumerate([*SHAPES * 5, ((2, 3, 2), 12)]):
        rng = random.Random(seed)
        noise, unlisted = rng.choice([0, 0.02, 0.05, 0.1]), rng.choice([0, 0.05])
        yield verify.read_interface(brute.valued(rng, *shape, noise, unlisted))
    # In these no getter is wrong, so only an undo, the meeting of two walks or the bridge can fail.
    for seed in range(10):
        rng, (sizes, _) = random.Random(seed), SHAPES[2 + seed % 2]
        size = prod(sizes)
        record = verify.read_interface(brute.valued(rng, sizes, 2 * size, noise=0))
        moved = [tuple((y + size * (rng.random() < 0.06)) % (2 * size) for y in ends) for ends in record.setters]
        yield replace(record, setters=tuple(moved))
    yield from map(verify.read_interface, ["twist", "twist:m=3", "split-corner", "proposition-43"])


def labels_of(table):
    return [list(label) for label in product(*map(range, table._domains.sizes))]


def as_numbers(table):
    """As nested pairs, which is how Lean reads a tuple."""
    domains, weights = table._domains, list(over_common_denominator(table.start)[0])
    getters = [[domains.place(label, i) for label in table.reads] for i in range(len(domains.sizes))]
    setters = [list(map(list, table.setters[first:end])) for first, end in pairwise(domains.firsts)]
    return [list(domains.sizes), [getters, [setters, [weights, labels_of(table)]]]]


def passing_rounds(table, added):
    driver = Driver(verify.Subject.from_table(replace(table, start=uniform(len(table.states)))))
    probe, labels = Probe(driver, Runs(), random.Random(0)), list(map(bytes, labels_of(table)))
    for x, target, bridge in product(range(len(table.states)), labels, [None] if added else labels):
        try:
            rounds.audit(probe, probe.reach(x, ()), target, len(target) + 1, bridge)
        except Mismatch:
            yield "0"
        else:
            yield "1"


def test_the_two_audits_agree_on_each_round_and_on_the_chance(lean):
    cases = list(tables())
    calls = (
        f"#eval {json.dumps([str(as_numbers(table)) for table in cases])}.forM (IO.ofExcept ∘ report >=> IO.println)"
    )
    lines = axioms.ask(["Verify.Audit"], f"import Lean.Data.Json\n{SCRIPT}{calls}").splitlines()
    seen = Counter()
    for table, line in zip(cases, lines, strict=True):
        words = line.split()
        for added, (passing, chance) in ((True, words[:2]), (False, words[2:])):
            goal = Goal(table._domains, Fraction(1, 2), Fraction(1, 2), Runs(), added, single_start=False)
            assert passing == "".join(passing_rounds(table, added))
            assert Fraction(chance) == rejection_chance(table, setup_of(goal, "audit"), added)
        if 0 < Fraction(words[1]) < 1:
            many = max(table._domains.sizes) > 2
            seen.update(values=many, unlisted=bool(table._domains.unlisted), bridged=words[1] != words[3])
    assert min(seen[kind] for kind in ("values", "unlisted", "bridged")) >= 3
