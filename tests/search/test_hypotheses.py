import random

import pytest

import verify
from verify.interfaces.equations import NAMED, read_laws
from verify.interfaces.exactness import exact_depth
from verify.interfaces.measure import Runs
from verify.search.goals import Goal
from verify.search.interfaces.aimed import AimedSearch
from verify.search.interfaces.batches import FLAGS, NAMES, interface_of
from verify.search.interfaces.judging import Judge
from verify.search.interfaces.laws import holding
from verify.search.interfaces.repair import Kept, Repair
from verify.search.interfaces.space import Interfaces
from verify.search.interfaces.synthesis import Synthesis
from verify.search.shards import Job

OWN = ["swap: set(set(s, i, a), j, b) == set(set(s, j, b), i, a)", "moves: exists(a, set(s, i, a) != s)"]
LAWS = {law.name: law for law in read_laws([*NAMED, *OWN])}


def judge_of(text, where, m, runs=None, maximize=True):
    goal = Goal.of(text, where, maximize, NAMES, (*FLAGS, *LAWS))
    return Judge(goal, m, runs or Runs(), tuple(law for name, law in LAWS.items() if name in goal.names))


def random_row(rng, m, n, starts=1):
    marks = [1] * starts + [0] * (n - starts)
    return [*(rng.getrandbits(m) for _ in range(n)), *marks, *(rng.randrange(n) for _ in range(2 * m * n))]


@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
def test_a_law_is_judged_on_many_tables_as_on_each(law):
    rng, seen = random.Random(1), set()
    for m, n in [(1, 2), (2, 2), (1, 3)]:
        rows = [random_row(rng, m, n) for _ in range(25)]
        due = [law.holds(interface_of(m, row)) for row in rows]
        assert holding(law, m, n, rows).tolist() == due
        seen |= set(due)
    assert seen == {True, False}


@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
def test_a_table_that_repair_accepts_obeys_the_law(law):
    rng = random.Random(2)
    repairs = [Repair(m := 1 + (law.name == "swap"), random_row(rng, m, 2 + k % 3), rng) for k in range(12)]
    met = [repair for repair in repairs if repair.meet(Kept(0, (law.formula,), False))]
    assert met
    assert all(law.holds(interface_of(m, repair.cells)) for repair in met)


def test_a_table_that_repair_accepts_is_locally_exact():
    rng = random.Random(3)
    repairs = [Repair(3, random_row(rng, 3, 13, starts=3), rng) for _ in range(40)]
    met = [repair for repair in repairs if repair.meet(Kept(2, (), False))]
    assert len(met) > 10
    assert all(exact_depth(interface_of(3, repair.cells), range(3)) >= 2 for repair in met)


@pytest.mark.parametrize(
    ("where", "runs", "depth", "laws"),
    [
        ("exact_depth > 1 and success and put_twice", Runs(), 2, 2),
        ("exact_depth == 1", Runs(length=1), 2, 0),
        ("exact_depth >= 2 or success", Runs(), 0, 0),
        ("not overwrite and exact_depth < 2", Runs(), 0, 0),
        ("lawful", Runs(), 0, 5),
    ],
)
def test_only_what_the_hypotheses_demand_is_kept(where, runs, depth, laws):
    kept = Kept.of(judge_of("Dinf", where, 3, runs), 9)
    assert (kept.depth, len(kept.laws)) == (depth, laws)


@pytest.mark.slow
def test_local_search_finds_a_far_table_whose_starts_are_locally_exact():
    options = {"variables": 3, "max_states": 13, "starts": "worst", "support": 3, "gallery": False, "workers": 1}
    result = verify.search_interfaces("Dinf < 1/3", where="exact_depth >= 2 and n == 13", **options)
    table = result.counterexample
    assert (result.size, result.sizes[-1].methods) == (13, ("local search",))
    assert exact_depth(table, [x for x, mass in enumerate(table.start) if mass]) == 2
    assert 3 * verify.distance(table, added_states=True).value >= 1


@pytest.mark.slow
@pytest.mark.parametrize("where", ["success and overwrite and reachable", "swap and undoability"])
def test_local_search_keeps_laws(where):
    tally = AimedSearch(judge_of("Dinf", where, 2), 8, 8, False, 0, 0, (), 8).run(None, gallery=False)
    assert 2 * tally.met > tally.searched
    assert tally.find.value.number > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("where", "m", "n"),
    [
        ("weak_put_get and not put_twice", 1, 3),
        ("put_surjectivity and not view_determination", 1, 3),
        ("strong_get_put", 1, 2),
        ("swap and undoability", 2, 2),
    ],
)
def test_synthesis_agrees_with_enumeration_under_named_laws(where, m, n):
    judge = judge_of("Dinf", where, m)
    space, values = Interfaces(judge, n, "uniform", 2, False, False, 1, 0), []
    for shard in space.stages(n)[0].shards:
        listed = space.work(Job(n, "enumeration", shard, None, None)).find
        found = Synthesis(judge, shard[1:], weighted=False).run(None, 10**9)
        assert (found.complete, found.met) == (True, found.searched)
        assert (found.find and found.find.value) == (listed and listed.value)
        values.append(listed)
    assert any(values)


def test_a_law_of_ones_own_is_a_name_in_expressions_and_functions():
    options = {"law": "again: set(set(s, i, a), i, b) == set(s, i, b)", "variables": 1, "max_states": 2, "workers": 1}
    assert verify.search_interfaces(lambda table: table.again == table.overwrite, **options).verdict == "holds"
    refuted = verify.search_interfaces("again", where="put_twice", **options)
    assert (refuted.size, refuted.values["put_twice"], refuted.values["again"]) == (2, True, False)
