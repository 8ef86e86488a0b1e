from fractions import Fraction

import pytest

from verify.interfaces.measure import Runs
from verify.search.goals import Goal
from verify.search.interfaces.batches import FLAGS, NAMES
from verify.search.interfaces.frames import frames
from verify.search.interfaces.judging import Judge
from verify.search.interfaces.local import LocalSearch
from verify.search.interfaces.space import Interfaces
from verify.search.interfaces.synthesis import Synthesis
from verify.search.shards import Job


def judge_of(text, where, m, runs, maximize=True):
    return Judge(Goal.of(text, where, maximize, NAMES, FLAGS), m, runs)


@pytest.mark.parametrize(
    ("text", "where", "m", "n", "starts", "runs"),
    [
        ("Dinf / gamma", None, 1, 3, "single", Runs(Fraction(1))),
        ("gamma - Dinf", "success", 1, 3, "pairs", Runs(length=1)),
        ("D - Dinf", None, 1, 4, "pairs", Runs()),
        ("-Dinf", "not commutation and reachable", 2, 2, "single", Runs(Fraction(1, 2))),
        ("Dinf + min(exact_depth, 5)", "write_back or exact_depth == 1", 1, 3, "single", Runs()),
    ],
)
def test_synthesis_finds_the_maximum_that_enumeration_does(text, where, m, n, starts, runs):
    judge = judge_of(text, where, m, runs)
    space = Interfaces(judge, n, starts, 2, False, False, 1, 0)
    for shard in space.stages(n)[0].shards[:4]:
        listed = space.work(Job(n, "enumeration", shard, None, None)).find
        found = Synthesis(judge, shard[1:], weighted=False).run(None, 10**9)
        assert found.complete
        assert (found.find and found.find.value) == (listed and listed.value)


@pytest.mark.slow
def test_the_worst_start_is_uneven_where_that_is_best():
    """One state loses a setter in any record, and the other is lawful."""
    judge = judge_of("min(Dinf, 2*(1 - gamma))", None, 1, Runs())
    tallies = [Synthesis(judge, frame, weighted=True).run(None, 10**9) for frame in frames(1, 3, 2)]
    assert all(tally.complete for tally in tallies)
    assert max(tally.find.value.number for tally in tallies if tally.find) == Fraction(2, 3)


def test_each_method_rediscovers_the_split_corner():
    judge = judge_of("gamma > 0 or Dinf < 1/2", None, 2, Runs(), maximize=False)
    assert Synthesis(judge, (0, 3, 1, 1, 2, 1, 1, 0, 0, 0), weighted=False).run(None, 10**9).find
    assert any(LocalSearch(judge, 5, 2, False, 0, number).run(None, gallery=False).find for number in range(8))
