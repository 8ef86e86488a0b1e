"""The compiled search for cores against the plain one, and the sifted programme against the whole."""

import math
import random
from collections import Counter
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import verify
from tests.benchmarks.instances import planted, random_table
from tests.interfaces.solving import by_tree, certified, problem_of, question
from verify.checker.interfaces.pieces import is_core
from verify.interfaces.engines.bounding import branch_and_cut, compiled_paths, path_kernel
from verify.interfaces.engines.bounding.compiled_paths import CompiledPaths
from verify.interfaces.engines.bounding.links import AllLinks
from verify.interfaces.engines.bounding.separation import Separator
from verify.interfaces.engines.bounding.sifting import Sifting
from verify.interfaces.engines.placing.packing import greedy
from verify.runtime.jit import _plainly


def test_the_compiled_search_finds_a_core_exactly_if_the_plain_one_does():
    outcomes = set()
    for seed in range(60):
        rng, m = random.Random(seed), 1 + seed % 3
        model = planted(seed, m, 4 << m, corruptions=2, twists=m > 1) if seed % 4 else random_table(seed, m, 1 << m)
        problem = problem_of(model, added_states=seed % 2 == 0)
        changed = problem.changed(greedy(problem))
        point = {e: rng.choice([0.0, 0.3, 0.5]) for e in range(problem.n * problem.width) if problem.cubes is None}
        point |= {e: rng.choice([1.0] * len(changed) + [0.4]) for e in changed}
        point = {e: point.get(problem.equivalents(e)[0], 0.0) for e in point}
        (separator := Separator(problem)).follow(changed)
        plain = separator.cores(point)
        assert separator.compiled  # from now on, it is used
        found = separator.cores(point, exhaustive=False)
        assert bool(found) == bool(plain)
        for cut in found:
            assert is_core(question(problem, 0).table, cut.reason["core"])
            assert cut.shortfall(point) > 0
        outcomes.add(bool(found))
    assert outcomes == {False, True}


def test_a_packing_takes_no_more_than_there_is_and_needs_no_compiler(monkeypatch):
    problem = problem_of(planted(0, 3, 32, corruptions=6), True)
    paths, demands = CompiledPaths(problem, AllLinks(problem)), np.array(problem.changed(greedy(problem)))
    before = np.random.default_rng(0).random(problem.n * problem.width)
    cores, taken = paths.pack(after := before.copy(), demands), np.zeros(len(before))
    for core, weight in cores:
        assert is_core(question(problem, 0).table, list(core))
        assert len(set(core).intersection(demands.tolist())) == 1
        taken[list(core)] += weight
    assert len(cores) > len(demands)
    assert np.allclose(before - taken, after)
    assert after.min() >= 0
    searched = paths.cores(range(problem.n), {}, math.inf, 2)
    plain = SimpleNamespace(**{name: partial(_plainly, getattr(path_kernel, name)) for name in path_kernel.__all__})
    monkeypatch.setattr(compiled_paths, "compiled", lambda kernel: plain)
    assert paths.pack(before, demands) == cores
    assert paths.cores(range(problem.n), {}, math.inf, 2) == searched


@pytest.mark.slow
def test_sifting_agrees_with_the_whole_programme(monkeypatch):
    models = [planted(seed, 3, 32, corruptions=7, twists=seed % 2, start="skewed") for seed in range(6)]
    problems = [problem_of(model, True, run_length=seed % 3) for seed, model in enumerate(models)]
    expected, widened, widen = list(map(by_tree, problems)), Counter(), Sifting.widen

    def counted(relaxation):
        widened[result := widen(relaxation)] += 1
        return result

    monkeypatch.setattr(branch_and_cut, "pays_to_sift", lambda problem: True)
    monkeypatch.setattr(Sifting, "widen", counted)
    assert list(map(by_tree, problems)) == expected
    assert widened[True] > 0


@pytest.mark.slow
def test_twists_among_scattered_faults_are_settled_under_uneven_masses():
    result = verify.distance(planted(1, 4, 256, corruptions=50, twists=2, start="skewed"), added_states=True)
    assert result.status == "exact"
    assert certified(result)
