from fractions import Fraction

import pytest
from hypothesis import given, settings

import verify
from tests.benchmarks.instances import planted, random_table
from tests.interfaces import brute
from verify.interfaces.geometric import _dense_solution
from verify.interfaces.lifting import lifted_solution
from verify.interfaces.measure import Measure, Runs, sample_measure


@settings(max_examples=60)
@given(model=brute.models([(1, 3), (2, 5), (3, 8)]), runs=brute.runs)
def test_agrees_with_the_definition(model, runs):
    measure = sample_measure(verify.read_interface(model), Runs.of(runs.get("run_mean"), runs.get("run_length")))
    assert [Fraction(w, measure.scale) for w in measure.weights] == list(brute.measure(model, **runs).values())


@pytest.mark.parametrize(("top", "bottom"), [(1, 1), (1, 7), (20, 3)])
@pytest.mark.parametrize("sources", [[1] + [0] * 59, list(range(60)), [10**40 + x for x in range(60)]])
def test_lifting_agrees_with_the_dense_solve(top, bottom, sources):
    images = [list(setter) for setter in verify.read_interface(random_table(top, m=2, n=60)).setters]
    system = images, 4 * (top + bottom), top, sources
    assert Measure.proportional_to(lifted_solution(*system)) == Measure.proportional_to(_dense_solution(*system))


def test_a_large_table_gets_a_measure_that_checks():
    result = verify.laws(planted(0, m=3, n=1024, corruptions=200), run_mean="3/2")
    assert result.violation_rate.denominator > 2**64
    assert verify.check(result.certificate()).complete


def test_thousands_of_digits_survive_printing_and_checking():
    result = verify.distance("proposition-43", run_length=20_000)
    assert len(result.to_json()["upper"]) > 4300
    assert "exact" in str(result)
    assert verify.check(result.certificate()).complete


@pytest.mark.parametrize(
    ("start", "masses"),
    [
        ("x", ["1", "0"]),
        (["x", "y"], ["1/2", "1/2"]),
        ({"x": 1, "y": 3}, ["1/4", "3/4"]),
        ({"x": "5%", "y": 0.95}, ["1/20", "19/20"]),
    ],
)
def test_starts(start, masses):
    assert [str(mass) for mass in verify.read_interface("proposition-43").with_start(start).start] == masses
