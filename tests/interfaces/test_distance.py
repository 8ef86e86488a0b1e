import json
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from tests.benchmarks.instances import planted, random_table
from tests.interfaces import brute
from tests.interfaces.solving import certified

TINY = [(1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (1, 6), (2, 2), (2, 3), (2, 4), (3, 2), (3, 3)]


@pytest.mark.parametrize("engine", ["tuned", "sat", "z3"])
@settings(max_examples=60)
@given(model=brute.models(TINY), runs=brute.runs, same=st.booleans())
def test_agrees_with_brute_force(engine, model, runs, same):
    added = not same or len(model["states"]) % 2 ** model["variables"] != 0
    masses = brute.measure(model, **runs)
    result = verify.distance(model, added_states=added, engine=engine, **runs)
    assert result.value == brute.distance(model, masses, added)
    assert brute.disagreement(model, masses, result.placement) == result.value
    assert result.violation_rate == sum(masses[x] for x in masses if brute.failing_laws(model, x))
    assert certified(result)


@settings(max_examples=40)
@given(model=brute.models([(2, 4), (2, 7), (1, 8), (3, 5), (2, 8)]), runs=brute.runs)
def test_the_completion_is_lawful_and_differs_where_it_says(model, runs):
    result = verify.complete(model, **runs)
    assert verify.laws(result.model).holds
    given, record = verify.read_interface(model), result.model
    m, n = len(given.variables), len(given.states)
    assert (record.states[:n], record.start[:n]) == (given.states, given.start)
    differing = sum((a ^ b).bit_count() for a, b in zip(given.reads, record.reads, strict=False))
    differing += sum(given.setters[k][x] != record.setters[k][x] for k in range(2 * m) for x in range(n))
    assert differing == len(result.disagreements)
    assert certified(result)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "options", "rate", "same", "added"),
    [
        ("twist", {}, 1, "1/4", "1/4"),
        ("twist:m=3", {}, 1, "1/8", "1/8"),
        ("twist", {"start": "00z0", "run_mean": "1/2"}, 1, "1/12", "81/980"),
        ("split-corner", {}, 0, None, "1/2"),
        ("split-corner", {"run_mean": 1}, "1/4", None, "3/8"),
        ("padded", {"run_mean": 1}, "1/4", "3/8", "3/8"),
        ("theorem-1b:k=0", {}, 0, "1/2", "1/2"),
        ("theorem-1b:m=3,k=2", {"run_length": 2}, 0, "1/2", "1/2"),
        ("theorem-1b", {"run_mean": 1}, "5/8", "11/16", "11/16"),
        ("proposition-43", {}, 1, "0", "0"),
        ("proposition-43", {"run_length": 1}, 1, "1/2", "1/2"),
        ("proposition-18", {}, "2/11", "1/11", "1/11"),
        ("passive:extra=1", {"run_mean": 1}, "1/5", None, "57/160"),
        ("passive:of=twist,m=2,extra=1", {"run_mean": 0}, 1, "1/4", "1/4"),
        ("record:m=3,cubes=2", {"run_mean": 2}, 0, "0", "0"),
        ("twisted-rectangle", {}, "3/8", "3/64", None),
    ],
)
def test_the_papers_examples(model, options, rate, same, added):
    for added_states, value in ((False, same), (True, added)):
        if value is not None:
            result = verify.distance(model, added_states=added_states, **options)
            assert (result.value, result.violation_rate) == (Fraction(value), Fraction(rate))
            assert certified(result)


def test_states_are_added_only_where_they_must_be():
    assert verify.distance("split-corner").added_states
    assert not verify.distance("twist").added_states
    with pytest.raises(verify.InputError, match="5 states cannot fill cubes of 4"):
        verify.distance("split-corner", added_states=False)


def test_the_split_corner_is_explained_by_the_papers_four_entries():
    result = verify.distance("split-corner")
    (core,) = result.cores
    assert {(e.state, e.variable, e.write) for e in core} == {
        ("x", "1", 1),
        ("x", "2", 1),
        ("w", "2", 0),
        ("w", "1", 0),
    }
    assert "v' and v would be one state" in str(result)


def test_a_planted_table_is_solved_the_same_way_twice():
    model = planted(1, m=3, n=128, corruptions=24, twists=1, start="skewed")
    first, second = (verify.distance(model, added_states=True) for _ in range(2))
    assert first.status == "exact"
    assert first.certificate() == second.certificate()
    assert certified(first)


def test_many_variables_need_no_cube_laid_out():
    model = random_table(0, m=40, n=3)
    result = verify.distance(model)
    assert result.status == "exact"
    assert certified(result)
    with pytest.raises(verify.InputError, match="past the limit"):
        _ = verify.complete(model).model


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["auto", "sat", "z3"])
def test_a_timeout_gives_bounds_that_check(engine):
    model = random_table(0, m=3, n=64)
    seen = []
    result = verify.distance(model, engine=engine, timeout=2, progress=lambda *bounds: seen.append(bounds))
    assert (result.status, result.value) == ("bounded", None)
    assert seen[-1] == (result.lower, result.upper)
    assert brute.disagreement(model, dict.fromkeys(model["states"], Fraction(1, 64)), result.placement) == result.upper
    assert "bounds only" in str(result)
    assert certified(result)


def test_a_timeout_before_the_measure_claims_nothing():
    result = verify.distance(random_table(0, m=3, n=1024), run_length=100_000, timeout=0)
    assert (result.lower, result.upper, result.violation_rate) == (0, 1, None)
    assert len(set(result.placement.values())) == 1024
    assert certified(result)


def test_ctrl_c_raises_with_the_bounds_so_far():
    def interrupt(lower, upper):
        raise KeyboardInterrupt

    with pytest.raises(verify.Interrupted) as stop:
        verify.distance(random_table(0, m=3, n=64), progress=interrupt)
    assert stop.value.result.status == "bounded"
    assert certified(stop.value.result)


@pytest.mark.slow
def test_the_reference_cases(shared):
    for case in json.loads((shared / "cases" / "interfaces.json").read_text()):
        runs = {key: case[key] for key in ("run_mean", "run_length") if key in case}
        for key, added in (("distance", False), ("distance_added", True)):
            if case[key] is not None:
                result = verify.distance(case["interface"], added_states=added, **runs)
                assert (result.value, result.violation_rate) == (Fraction(case[key]), Fraction(case["violation_rate"]))
                assert certified(result), case["name"]
