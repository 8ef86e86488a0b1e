import pytest

import verify
from tests.junk import failures, undocumented

CALLS = [
    (verify.search_interfaces, {"conjecture": "n > 0", "variables": 1, "max_states": 1}),
    (verify.search_dags, {"conjecture": "n > 0", "max_nodes": 1, "context": 3}),
    (verify.search_formula, {"conjecture": "1 > 0"}),
]


@pytest.mark.parametrize(("call", "good"), CALLS)
def test_junk_is_refused_by_name(call, good):
    unnamed = [(name, junk) for name, junk, _ in failures(call, good, skip=["scheduler"])]
    assert unnamed == [("conjecture", "\0")]  # which is text, and is refused as "the expression"
    assert undocumented(call) == []


@pytest.mark.parametrize(
    ("question", "options", "cause"),
    [
        ("laws", {}, "expected a function"),
        (verify.laws, {"mean": "0..1"}, "unexpected keyword argument 'mean'"),
        (verify.frontier, {}, "missing a required argument: 'context'"),
        (verify.read_interface, {}, "one of verify's results"),
    ],
)
def test_a_sweep_needs_a_question_that_fits(question, options, cause):
    with pytest.raises(verify.InputError, match=f"^question: .*{cause}"):
        verify.sweep(question, "twist", **options)
    assert undocumented(verify.sweep) == []


def test_results_are_written_to_paths():
    result = verify.search_formula("1 > 0")
    for write in (
        result.save,
        result.plot,
        result.write_table,
        verify.sweep(verify.laws, "twist", run_mean="0..1").plot,
    ):
        with pytest.raises(verify.InputError, match=r"^path: expected a path"):
            write(3)
