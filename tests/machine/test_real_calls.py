"""What `run` does for calls that are slow, fail and cost money."""

import asyncio
import enum
import json
import random
import signal
import sys
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import pydantic
import pytest

import verify
from verify.machine import Rejection, Reply, metered_calls
from verify.pebbling.board import Board
from verify.pebbling.game import Game, Weights
from verify.pebbling.rules import Rules

ONE = {"dag": "chain:1", "context": 2, "values": {"x0": 1}, "schedule": ["x1"]}
EIGHT = {
    "dag": {
        "nodes": [f"{kind}{k}" for kind in "sa" for k in range(8)],
        "edges": [[f"s{k}", f"a{k}"] for k in range(8)],
    },
    "values": {f"s{k}": k for k in range(8)},
    "schedule": [f"a{k}" for k in range(8)],
}


def total(node, inputs):
    return len(node) + sum((k + 2) * value for k, value in enumerate(inputs.values()))


def random_question(rng):
    """A legal schedule with many needless moves, under the least capacities that it takes or a little more."""
    count, weighted = rng.randint(4, 10), rng.random() < 0.5
    parents = [sorted(rng.sample(range(v), rng.randint(0, min(v, 2)))) for v in range(count)]
    sizes = [rng.randint(0, 4) if weighted else 1 for _ in parents]
    rules = Rules(99, None, rng.choice(["memory", "stream", "free"]), True, rng.random() < 0.3)
    game = Game(parents, rules, Weights(sizes, [1] * count))
    board, stream = Board(game), list(game.streamed_sources)

    def play(op, v, over=None):
        board.play([(op, v, over)])

    def drop(op, v):
        if v in game.given and not (v in board.red and v in board.blue):  # its last copy
            return
        play(op, v)

    def bring(v, kept):
        while v in stream:
            play("input", stream.pop(0))
        if v in board.red:
            return
        if v in board.blue and (v in game.given or rng.random() < 0.8):
            play("load", v)
            return
        for k, u in enumerate(parents[v]):
            bring(u, kept + parents[v][:k])
        spare = [u for u in parents[v] if rules.sliding and u not in kept and u not in game.given]
        play("compute", v, spare[0] if spare else None)

    for v in range(count):
        bring(v, [])
        if v in game.sinks:
            play("store" if rules.inputs == "memory" else "emit", v)
        for u in list(board.red):
            if rng.random() < 0.3:
                play("store", u)
            if rng.random() < 0.6:
                drop("evict", u)
        for u in list(board.blue):
            if u not in game.sinks and rng.random() < 0.2:
                drop("delete", u)
    return {
        "dag": {
            "nodes": [f"n{v}" for v in range(count)],
            "edges": [[f"n{u}", f"n{v}"] for v in range(count) for u in parents[v]],
        },
        "context": board.peak_context + rng.choice([0, 1, 3, 9]),
        "memory": board.peak_memory + rng.choice([0, 0, 9]),
        "inputs": rules.inputs,
        "sliding": rules.sliding,
        "weights": {f"n{v}": {"size": size, "cost": v} for v, size in enumerate(sizes)} if weighted else None,
        "values": {f"n{v}": v for v in game.given},
        "schedule": [
            {"op": op, "node": f"n{v}"} | ({} if over is None else {"over": f"n{over}"}) for op, v, over in board.moves
        ],
    }, {f"n{v}": size for v, size in enumerate(sizes)}


def overlapped_and_plain(seed):
    question, sizes = random_question(rng := random.Random(seed))
    width, under_way, most, lock = rng.randint(2, 5), {}, [0], threading.Lock()

    def oracle(node, inputs, feedback=None):
        with lock:
            under_way[node] = inputs
            most[0] = max(most[0], len(under_way))
            held = set().union(*under_way.values(), () if question["sliding"] else under_way)
            assert sum(map(sizes.get, held)) <= question["context"]
        time.sleep(rng.random() / 1000)
        with lock:
            del under_way[node]
        return total(node, inputs) + (feedback is None)

    def check(node, inputs, value):
        return node > "n5" or value == total(node, inputs)

    question |= {"oracle": oracle, "check": None if question["sliding"] else check}
    plain, overlapped = verify.run(**question), verify.run(**question, concurrency=width)
    assert (plain.status, overlapped.reason) == ("finished", None), seed
    assert overlapped.to_json() | {"notes": []} == plain.to_json() | {"notes": []}, seed
    assert most[0] <= width
    return most[0] > 1


@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 400), marks=pytest.mark.slow)])
def test_overlapping_changes_no_output_and_no_count_and_keeps_within_the_room(seeds):
    assert sum(map(overlapped_and_plain, seeds)) > len(seeds) / 3


@pytest.mark.parametrize(("context", "concurrency", "together"), [(16, 8, 8), (9, 8, 4), (16, 2, 2), (3, 8, 1)])
def test_as_many_calls_overlap_as_there_is_room_for(context, concurrency, together):
    barrier = threading.Barrier(together, timeout=20)
    run = verify.run(**EIGHT, context=context, concurrency=concurrency, oracle=lambda node, inputs: barrier.wait())
    assert run.status == "finished"
    assert run.notes[0].startswith(f"Up to {together} calls" if together > 1 else "No calls overlapped")
    assert verify.check(run.certificate()).accepted


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_calls_under_way_are_kept_when_another_ends_the_run(tmp_path, error):
    barrier = threading.Barrier(4, timeout=20)

    def oracle(node, inputs):
        barrier.wait()
        if node == "a1":
            raise error
        time.sleep(0.2)
        return total(node, inputs)

    question = EIGHT | {"context": 16, "concurrency": 4, "journal": tmp_path / "j"}
    try:
        ended = verify.run(**question, oracle=oracle)
    except verify.Interrupted as stop:
        ended = stop.result
    assert (ended.status, ended.paid) == ("failed" if error is OSError else "stopped", 4)
    assert verify.run(**question, oracle=total, max_calls=2).paid == 2
    resumed = verify.run(**question, oracle=total)
    assert (resumed.recalled, resumed.paid) == (5, 3)


WAITING = """
import os, time
def ask(node, inputs):
    print("called", flush=True)
    while not os.path.exists("go"):
        time.sleep(0.01)
    return node
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_a_second_command_is_refused_and_ctrl_c_waits_for_what_is_paid(command):
    for name, text in {
        "o.py": WAITING,
        "g.json": json.dumps(EIGHT["dag"]),
        "v.json": json.dumps(EIGHT["values"]),
    }.items():
        (command.folder / name).write_text(text)
    words = ["run", "g.json", "--context", "16", "--oracle", "o.py:ask", "--values", "v.json", "--concurrency", "3"]
    with command.start(*words) as first:
        try:
            heard = ""
            while heard.count("called") < 3:
                heard += first.stderr.readline() or pytest.fail("it has ended")
            second = command(*words)
            first.send_signal(signal.SIGINT)
            assert any("Waiting for 3 calls" in line for line in first.stderr)
        finally:
            (command.folder / "go").touch()
        assert first.wait() == 3
    assert (second.returncode, "another run is using" in second.stderr) == (2, True)
    assert json.loads(command(*words, "--json").stdout)["recalled"] == 3
    assert not list(command.folder.glob("verify-run*"))


def test_a_journal_in_use_is_refused(tmp_path):
    def again(node, inputs):
        return verify.run(**ONE, oracle=total, journal=tmp_path / "j")

    assert "another run is using this journal" in verify.run(**ONE, oracle=again, journal=tmp_path / "j").reason
    assert not list(tmp_path.iterdir())


def test_arun_uses_the_callers_loop_and_run_works_beside_it():
    async def main():
        loop, barrier = asyncio.get_running_loop(), asyncio.Barrier(8)

        async def together(node, inputs):
            await barrier.wait()
            return asyncio.get_running_loop() is loop

        async def bound(node, inputs):
            await loop.create_future()

        async def free(node, inputs):
            return 7

        run = await verify.arun(**EIGHT, context=16, oracle=together, concurrency=8, call_timeout=20)
        assert list(run.outputs.values()) == [True] * 8
        assert verify.run(**ONE, oracle=free).outputs == {"x1": 7}
        assert "use await verify.arun" in verify.run(**ONE, oracle=bound).reason
        with pytest.raises(verify.InputError, match="retries"):
            await verify.arun(**ONE, oracle=free, retries=-1)

    asyncio.run(main())


@pytest.mark.parametrize("concurrency", [1, 2])
def test_a_cancelled_arun_keeps_what_came_back(tmp_path, concurrency):
    question = EIGHT | {"context": 16, "journal": tmp_path / "j", "concurrency": concurrency}

    async def main():
        stuck = asyncio.Semaphore(0)

        async def oracle(node, inputs):
            if node >= "a3":
                stuck.release()
                await asyncio.Event().wait()
            return total(node, inputs)

        task = asyncio.create_task(verify.arun(**question, oracle=oracle, retries=3))
        for _ in range(concurrency):
            await stuck.acquire()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return await verify.arun(**question, oracle=total)

    assert asyncio.run(main()).recalled == 3


def test_retries_back_off_and_heed_retry_after(monkeypatch):
    waits, limited = [], OSError("429")
    limited.response = SimpleNamespace(headers={"retry-after": "30"})
    monkeypatch.setattr(metered_calls.Caller, "sleep", lambda self, seconds: waits.append(seconds))

    def run(**limits):
        errors = [OSError(), OSError(), limited]

        def oracle(node, inputs):
            if errors:
                raise errors.pop(0)

        return verify.run(**ONE, oracle=oracle, **limits)

    enough = run(retries=3)
    assert (enough.status, enough.calls, enough.paid, len(enough.trace)) == ("finished", 1, 4, 1)
    assert [0.5 <= waits[0] <= 0.75, 1 <= waits[1] <= 1.25, waits[2]] == [True, True, 30]
    assert (run(retries=2).error, run(retries=2).reason.endswith("the last of 3 tries")) == (limited, True)
    assert (run(retries=9, max_calls=2).unsettled, run().paid) == ("limit", 1)


@pytest.mark.parametrize("concurrency", [1, 2])
def test_a_call_that_hangs_is_given_up(concurrency):
    async def endless(node, inputs):
        await asyncio.Event().wait()

    released = threading.Event()
    for oracle in (endless, lambda node, inputs: released.wait()):
        run = verify.run(**ONE, oracle=oracle, call_timeout="0.02", concurrency=concurrency)
        assert run.reason == "the oracle gave no answer in 0.02 s, at node 'x1'"
    released.set()


def test_a_retry_is_told_why_also_after_a_stop(tmp_path):
    told = []

    def oracle(node, inputs, feedback):
        told.append(feedback)
        return len(told)

    def check(node, inputs, value):
        return value == 3 or (value == 1 and Rejection("1 is too small"))

    question = ONE | {"oracle": oracle, "check": check, "journal": tmp_path / "j"}
    assert verify.run(**question, max_attempts=1).reason.endswith("1 time, last because: 1 is too small")
    assert verify.run(**question).outputs == {"x1": 3}
    assert told == [None, "1 is too small", "The last answer was rejected."]


class Mood(enum.Enum):
    GLAD = 1


class Pair(NamedTuple):
    left: Any
    right: Any


@dataclass(frozen=True, slots=True)
class Point:
    x: Any
    hidden: Any = field(default=None, repr=False)


class Answer(pydantic.BaseModel, extra="allow"):
    text: str = pydantic.Field(alias="Text")
    when: datetime
    link: pydantic.HttpUrl
    more: Any = None

    @pydantic.field_validator("text")
    @classmethod
    def stressed(cls, text):
        return text + "!"


def local_instance():
    @dataclass
    class Local:
        items: list

    return Local([1])


@pytest.mark.parametrize(
    "value",
    [
        Answer(Text="a", when="2020-01-02T03:04:05+01:00", link="https://example.org/a", more=Point(1), other={2}),
        Point({1: (b"x", float("inf"), 10**5000)}, Pair(Mood.GLAD, frozenset("ab"))),
        [datetime(2020, 1, 2, tzinfo=UTC), Decimal("1.10"), Path("a/b")],
        pydantic.RootModel[list[int]]([1]),
        local_instance(),
    ],
    ids=lambda value: type(value).__name__,
)
def test_typed_answers_come_back_as_themselves(tmp_path, value):
    question = {
        "dag": "chain:2",
        "context": 2,
        "values": {"x0": 0},
        "schedule": ["x1", "x2"],
        "journal": tmp_path / "j",
    }
    first, second = (verify.run(**question, oracle=lambda node, inputs: Reply(value, "m", 3, 4)) for _ in range(2))
    assert (first.notes, second.paid, second.trace) == ((), 0, first.trace)
    assert (second.outputs["x2"], type(second.outputs["x2"])) == (value, type(value))


def test_a_journal_names_classes_and_runs_nothing(tmp_path):
    def resumed(old, new):
        (path := tmp_path / "edited").write_text((tmp_path / "j").read_text().replace(old, new))
        return verify.run(**ONE, oracle=total, journal=path)

    verify.run(**ONE, oracle=lambda node, inputs: Point(1), journal=tmp_path / "j")
    with pytest.raises(verify.InputError, match=r"needs the class 'this\.Point'"):
        resumed(Point.__module__, "this")
    assert "this" not in sys.modules
    for old, new in (("hidden", "renamed"), ("Point", "Path")):
        assert "a class that has changed" in resumed(old, new).notes[0]
    assert "lacks 1 answer" in verify.run(**ONE, oracle=lambda *_: object(), journal=tmp_path / "k").notes[0]


def test_an_oracle_and_a_check_from_one_file_share_its_classes(tmp_path):
    source = "import dataclasses\n@dataclasses.dataclass\nclass A:\n    x: int\n"
    (path := tmp_path / "o.py").write_text(source + "ask = lambda *_: A(1)\nok = lambda n, i, a: isinstance(a, A)\n")
    runs = [verify.run(**ONE, oracle=f"{path}:ask", check=f"{path}:ok", journal=tmp_path / "j") for _ in range(2)]
    assert [(run.status, run.paid) for run in runs] == [("finished", 2), ("finished", 0)]


@pytest.mark.parametrize(
    ("reply", "warning"),
    [
        (Reply("short", output_tokens=11), "'x1' has 11 tokens for a size of 10"),
        ("x" * 100, "100 characters (about 25 tokens)"),
        (b"x" * 11, "11 bytes"),
        (Reply("x" * 100, output_tokens=10), None),
        ("a few words in ten tokens", None),
    ],
)
def test_a_reply_larger_than_its_size_gets_a_warning(reply, warning):
    run = verify.run(**ONE | {"context": 11}, weights={"x1": {"size": 10}}, oracle=lambda node, inputs: reply)
    assert [warning in note for note in run.notes if note.startswith("Warning")] == [True] * bool(warning)
