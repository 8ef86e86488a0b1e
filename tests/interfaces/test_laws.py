from functools import reduce

from hypothesis import given, settings

import verify
from tests.interfaces import brute


@settings(max_examples=60)
@given(model=brute.models([(1, 2), (1, 5), (2, 4), (2, 6), (3, 8)]), runs=brute.runs)
def test_failures_are_the_true_ones_and_their_writes_expose_them(model, runs):
    result, states = verify.laws(model, **runs), model["states"]
    due = {(x, law) for x in states for law in brute.failing_laws(model, x)}
    assert {(failure.state, failure.law) for failure in result.failures} == due
    assert result.holds == (not due)
    masses = brute.measure(model, **runs)
    assert result.violation_rate == sum(masses[x] for x in {x for x, _ in due})

    def after(state, word):
        return reduce(lambda x, write: states[x]["writes"][int(write[0]) - 1][write[1]], word, state)

    for failure in result.failures:
        end = after(failure.state, failure.writes)
        assert failure.found != failure.expected
        if failure.read is None:
            assert (failure.found, failure.expected) == (end, after(failure.state, failure.versus))
        else:
            assert failure.found == int(states[end]["reads"][int(failure.read) - 1])
    assert verify.check(result.certificate()).complete


def test_figure_3_lists_the_laws_that_fail_at_each_state():
    result = verify.laws("split-corner")
    assert {(f.state, f.law) for f in result.failures} >= {
        ("y", "commutation"),
        ("v'", "overwrite"),
        ("v", "overwrite"),
    }
    assert not {"x", "w"} & {failure.state for failure in result.failures}
    assert (result.holds, result.violation_rate) == (False, 0)
