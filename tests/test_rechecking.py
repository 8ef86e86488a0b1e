"""`recheck`, and what an answer says of it."""

from dataclasses import replace

import pytest

import verify
from tests.benchmarks.instances import planted
from tests.checker.test_keys import ANSWERS
from verify import checker, rechecking
from verify.pebbling.engines import proofs
from verify.runtime.anytime import Deadline

CHECKED, NOT_CHECKED = "Checked: the independent checker accepts", "Not checked: "


@pytest.mark.parametrize("name", sorted(ANSWERS.keys() - {"run"}))
def test_a_small_answer_is_checked_and_says_so(name):
    result = ANSWERS[name]()
    complete = verify.check(result.certificate()).complete
    assert result.checked == result.to_json()["checked"] == complete == (CHECKED in str(result))
    assert complete or name == "passed"


def test_never_leaves_the_checker_out(monkeypatch):
    monkeypatch.setattr(checker, "check", None)
    result = verify.frontier("tree:2", 3, recheck="never")
    assert (result.status, result.checked, NOT_CHECKED in str(result)) == ("exact", False, True)


def test_auto_leaves_out_a_check_that_takes_far_longer_than_solving(monkeypatch):
    monkeypatch.setattr(rechecking, "CHEAP", 10_000)
    small, large = ("tree:2", 3), ("bitrev:8", 3, 2)
    assert [verify.frontier(*game, inputs="stream").checked for game in (small, large)] == [True, False]
    assert verify.frontier(*large, inputs="stream", recheck="always").checked


def test_a_long_check_needs_a_solver_that_took_longer_and_time_to_spare():
    long, never = 10 * rechecking.CHEAP, Deadline.after(None)
    assert [rechecking._is_cheap(long, solving, never) for solving in (long - 1, long)] == [False, True]
    assert not rechecking._is_cheap(long, long, Deadline.after(1))
    assert rechecking._is_cheap(rechecking.CHEAP, 0, Deadline.after(0))


def test_a_bound_with_no_proof_is_not_called_checked(monkeypatch):
    whole = verify.Frontier.certificate
    monkeypatch.setattr(verify.Frontier, "certificate", lambda self: whole(self) | {"proof": {"lower": None}})
    result = verify.frontier("pyramid:3", 3, recheck="always")
    assert (result.status, result.checked) == ("exact", False)
    assert "Checked only in part" in str(result)


def test_what_has_no_certificate_is_not_called_checked():
    result = verify.replay("tree:1", ["load t0_0"], 3, recheck="always")
    assert (result.legal, result.checked, "no certificate" in str(result)) == (False, False, True)


def test_the_parts_of_an_answer_are_checked_with_it_but_a_changed_copy_is_not():
    result = verify.frontier("bitrev:4", 3, 0, inputs="stream")
    assert result.least_context.checked
    assert not replace(result, floor=()).checked
    assert verify.replay("tree:1", ["t1_0"], 3).to_json()["comparison"]["checked"]


def test_ctrl_c_in_the_checker_keeps_the_answer(monkeypatch):
    def interrupted(certificate):
        raise KeyboardInterrupt

    monkeypatch.setattr(checker, "check", interrupted)
    with pytest.raises(verify.Interrupted) as stop:
        verify.distance(planted(0, 2, 8, 1))
    assert (stop.value.result.status, stop.value.result.checked) == ("exact", False)


def test_a_table_counts_its_checked_rows():
    assert "accepts 2 of 2 rows." in str(verify.sweep(verify.distance, "twist:m=2..3"))
    assert "0 of 2 rows; the others" in str(verify.sweep(verify.distance, "twist:m=2..3", recheck="never"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    ["distance twist", "capacity tree:2", "laws record", "cost retry --steps 9 --error 1% --check-cost 1 --failure 1%"],
)
def test_the_flag(command, line):
    assert [command.json(*line.split(), "--recheck", mode)["checked"] for mode in ("never", "always")] == [False, True]


def test_labels_are_the_same_in_slices_of_any_size(monkeypatch):
    result = verify.frontier("pyramid:4", 3, recheck="never")
    whole = result.certificate()
    monkeypatch.setattr(proofs, "_SLICE", 7)
    assert len(whole["proof"]["lower"][0]["labels"]) > 14
    assert result.certificate() == whole
