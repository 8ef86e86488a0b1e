import itertools
import json
import random

import pytest

import verify
from verify.machine import Reply

BITREV = {"dag": "bitrev:8", "context": 3, "memory": 2, "inputs": "stream", "values": {"u0": 1}}
CHAIN = {"dag": "chain:12", "context": 2, "values": {"x0": 0}}


def total(node, inputs):
    return len(node) + sum((k + 2) * value for k, value in enumerate(inputs.values()))


def failing_at(call, error):
    calls = itertools.count(1)

    def oracle(node, inputs):
        if next(calls) == call:
            raise error
        return total(node, inputs)

    return oracle


def test_a_stopped_run_resumes_without_paying_again(tmp_path):
    whole, journal = verify.run(**BITREV, oracle=total), tmp_path / "j"
    failed = verify.run(**BITREV, oracle=failing_at(5, OSError("no answer")), journal=journal)
    assert (failed.status, failed.calls, type(failed.error)) == ("failed", 4, OSError)
    with pytest.raises(verify.Interrupted) as stop:
        verify.run(**BITREV, oracle=failing_at(4, KeyboardInterrupt), journal=journal)
    assert (stop.value.result.calls, stop.value.result.recalled) == (7, 4)
    capped = verify.run(**BITREV, oracle=total, journal=journal, max_calls=2)
    assert (capped.status, capped.paid) == ("stopped", 2)
    journal.write_bytes(journal.read_bytes() + b'{"question": "cut sh')
    resumed = verify.run(**BITREV, oracle=total, journal=journal)
    assert (resumed.outputs, resumed.meter, resumed.paid) == (whole.outputs, whole.meter, whole.calls - 9)
    assert verify.run(**BITREV, oracle=total, journal=journal).paid == 0
    assert verify.run(**BITREV | {"values": {"u0": 2}}, oracle=total, journal=journal).recalled == 0


def test_a_journal_tells_questions_apart_and_names_a_changed_oracle(tmp_path):
    def shown(node, inputs):
        return repr(*inputs.values())

    for value in (1, True, {"a": 1, "b": 2}, {"b": 2, "a": 1}):
        run = verify.run("chain:1", 2, oracle=shown, values={"x0": value}, journal=tmp_path / "j")
        assert (run.outputs, run.notes) == ({"x1": repr(value)}, ())
    assert (
        "another function" in verify.run("chain:1", 2, oracle=total, values={"x0": 1}, journal=tmp_path / "j").notes[0]
    )


def test_a_run_that_gave_up_gets_new_attempts_and_may_be_async(tmp_path):
    async def never(node, inputs, value):
        return False

    given = CHAIN | {"journal": tmp_path / "j", "max_attempts": 2}
    assert verify.run(**given, oracle=unreliable(0, 1), check=never).status == "failed"
    resumed = verify.run(**given, oracle=unreliable(0, 0), check=step_is_right)
    assert (resumed.outputs, resumed.recalled) == ({"x12": 12}, 4)


def test_another_file_is_never_taken_for_a_journal(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(verify.InputError, match="no journal"):
        verify.run(**BITREV, oracle=total, journal=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_recomputed_node_that_differs_is_reported():
    def oracle(node, inputs):
        return next(counter)

    counter = itertools.count()
    stopped, lenient = (verify.run(**BITREV, oracle=oracle, allow_divergence=allowed) for allowed in (False, True))
    assert (stopped.status, "came back different" in stopped.reason) == ("failed", True)
    assert (lenient.status, lenient.diverged[0]) == ("finished", stopped.diverged[0])
    assert "came back different" in str(lenient)


def unreliable(seed, rate):
    rng = random.Random(seed)
    return lambda node, inputs: Reply(sum(inputs.values()) + (1 if rng.random() > rate else 100), "m", 10, 2)


def step_is_right(node, inputs, value):
    ((first, start),) = inputs.items()
    return value - start == int(node[1:]) - int(first[1:])


def test_checks_retry_a_bounded_number_of_times(tmp_path):
    run = verify.run(**CHAIN, oracle=unreliable(0, 0.3), check=step_is_right)
    assert (run.outputs, run.meter.verifier_calls) == ({"x12": 12}, run.calls)
    run.write_trace(tmp_path / "t.csv")
    charged = verify.costs.trace(tmp_path / "t.csv")
    assert (charged.model_calls, charged.verifier_calls, charged.input_tokens) == (run.calls, run.calls, 10 * run.calls)
    hopeless = verify.run(**CHAIN, oracle=unreliable(0, 1), check=step_is_right, max_attempts=4)
    assert (hopeless.status, hopeless.calls) == ("failed", 4)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["vote", "local", "rollback", "joint"])
def test_a_policy_costs_what_its_plan_says(kind):
    plan = {
        "vote": lambda: verify.costs.vote(12, "20%", failure="1%"),
        "local": lambda: verify.costs.retry(12, "20%", 1),
        "rollback": lambda: verify.costs.plan(12, "20%", failure=0, segment_check_cost=1, drift=False),
        "joint": lambda: verify.costs.joint(12, "20%", 1, 1, checks=1, interval=5),
    }[kind]()
    checks = {"check": step_is_right} if plan.policy.checks else {}
    checks |= {"segment_check": step_is_right} if plan.policy.segments else {}
    policy = plan.to_json()
    runs = [
        verify.run(**CHAIN, oracle=unreliable(seed, 0.2), policy=policy, **checks, max_attempts=30)
        for seed in range(200)
    ]
    assert sum(run.outputs == {"x12": 12} for run in runs) >= (194 if kind == "vote" else 200)
    assert sum(run.calls + run.meter.verifier_calls for run in runs) / 200 == pytest.approx(
        plan.expected_cost, rel=0.05
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"values": {}}, "source 'u0' has no value"),
        ({"values": {"u0": 1, "u1": 2}}, "'u1' has a value, but it is no source"),
        ({"memory": 0}, "no schedule: .* The least C that would do is 4"),
        ({"schedule": [{"op": "compute", "node": "w0"}]}, "it is illegal with C = 3.*: move 1"),
        ({"segment_check": step_is_right}, "it needs a policy"),
        ({"policy": {}}, "it is for a chain"),
        ({"oracle": "absent.py:f"}, "no such file"),
        ({"context": 2, "sliding": True, "check": step_is_right}, "a slide overwrites"),
    ],
)
def test_bad_input_is_refused_before_any_call(changes, message):
    with pytest.raises(verify.InputError, match=message):
        verify.run(**BITREV | {"oracle": failing_at(1, AssertionError)} | changes)


@pytest.mark.parametrize(
    ("plan", "policy", "message"),
    [
        ({"format": 2}, {}, "its format is not 1"),
        ({"inputs": []}, {}, "not a saved plan"),
        ({"policy": None}, {}, "the plan has no policy"),
        ({}, {"kind": "prayer"}, "kind: 'prayer' is none of"),
        ({}, {"votes": 0}, "votes: must be at least 1"),
        ({}, {"segments": [{"length": 5, "count": 2}]}, "the policy does not fit the chain"),
    ],
)
def test_run_and_validate_refuse_the_same_plans(tmp_path, plan, policy, message):
    saved = verify.costs.retry(12, "20%", 1).to_json()
    (path := tmp_path / "plan.json").write_text(json.dumps(saved | {"policy": saved["policy"] | policy} | plan))
    with pytest.raises(verify.InputError, match=f"plan.json: {message}"):
        verify.run(**CHAIN, oracle=failing_at(1, AssertionError), check=step_is_right, policy=path)
    with pytest.raises(verify.InputError, match=f"plan.json: {message}"):
        verify.costs.validate(path, "absent.csv")


ORACLE = """
import os
def total(node, inputs):
    print("thinking")
    with open("calls", "a") as log:
        log.write(".")
    if os.path.exists("outage") and os.path.getsize("calls") == 6:
        raise ConnectionError("try later")
    return len(node) + sum((k + 2) * value for k, value in enumerate(inputs.values()))
"""


@pytest.mark.slow
def test_the_command_makes_the_frontiers_calls_and_resumes_by_itself(command):
    (command.folder / "o.py").write_text(ORACLE)
    (command.folder / "v.json").write_text('{"u0": 1}')
    rules = "bitrev:8", "--context", 3, "--memory", 2, "--inputs", "stream"
    question = "run", *rules, "--oracle", "o.py:total", "--values", "v.json"
    (command.folder / "outage").touch()
    first = command(*question)
    assert (first.returncode, "ConnectionError: try later" in first.stdout) == (1, True)
    answer, points = (
        json.loads(command(*question, "--json", "--trace", "t.csv").stdout),
        command.json("frontier", *rules),
    )
    assert (answer["calls"], answer["transfers"]) == tuple(points["frontier"][0][key] for key in ("calls", "transfers"))
    assert (command.folder / "calls").stat().st_size == answer["calls"] + 1
    assert answer["outputs"] == verify.run(**BITREV | {"context": 20}, oracle=total).outputs
    assert command.json("cost", "trace", "t.csv")["model_calls"] == answer["calls"]
    assert not list(command.folder.glob("*.journal"))
    (command.folder / "f.json").write_text(json.dumps(points))
    assert json.loads(command(*question, "--schedule", "f.json", "--json").stdout)["outputs"] == answer["outputs"]


@pytest.mark.slow
def test_programs_run_by_name_and_draw_their_bounds(command):
    assert command("run", "tiled-grid:n=16,C=3..6", "--plot", "g.svg").stdout.count("yes") == 4
    assert "transfers, at least" in (command.folder / "g.svg").read_text()
    assert command.json("run", "fifo-frontier:n=3")["frontier"][0] == {"context": 2, "memory": 1, "moves": 2}
    assert "takes parameters after a colon" in command("run", "turing", "--context", 3).stderr


@pytest.mark.slow
@pytest.mark.parametrize("inputs", ["memory", "stream", "free"])
@pytest.mark.parametrize("sliding", [False, True])
def test_a_weighted_run_is_metered_as_its_schedule_is(inputs, sliding):
    rules = {"context": 10_000, "inputs": inputs, "sliding": sliding, "weighted": True}
    values = {} if inputs == "free" else {"alert": 1, "api_log": 2, "db_log": 3, "diff": 4}
    run = verify.run("incident", **rules, oracle=total, values=values, transfer_price=1)
    due = verify.replay("incident", verify.frontier("incident", **rules, transfer_price=1), **rules)
    assert (run.calls, run.transfers) == (due.calls, due.transfers)
    assert (run.meter.peak_context, run.meter.peak_memory) == (due.peak_context, due.peak_memory)
    assert run.paid == len(due.schedule.order)
    plain = verify.run("incident", 20, inputs=inputs, oracle=total, values=values)
    assert (run.outputs, "are ignored" in plain.notes[0]) == (plain.outputs, True)


def test_a_weighted_run_takes_an_order_and_pays_for_each_retry():
    rules = {"weights": {"x1": {"size": 2, "cost": 5}}, "oracle": total, "values": {"x0": 0}, "schedule": ["x1", "x2"]}
    verdicts = iter([False, True, True])
    run = verify.run("chain:2", 3, **rules, check=lambda node, inputs, value: next(verdicts))
    assert (run.status, run.calls, run.paid, run.meter.peak_context) == ("finished", 11, 6, 3)
    with pytest.raises(verify.InputError, match="it needs a context of 3"):
        verify.run("chain:2", 2, **rules)
    with pytest.raises(verify.InputError, match="cannot be followed with weights"):
        verify.run("chain:2", 3, **rules, policy={})
