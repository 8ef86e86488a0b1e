"""Dask's collections and graphs, with sizes and priorities held against Dask itself."""

import json
import time
from operator import add

import dask
import dask.array as da
import numpy as np
import pytest
from dask.task_spec import Task, TaskRef

import verify
from tests.pebbling.formats.running import main

X = da.ones((25, 12), chunks=(10, 6)) + da.from_array(np.ones((25, 12), "f4"), chunks=(10, 6))
ARRAYS = {
    "uneven": X[3:, 1:].astype("i2"),
    "product": X @ X.T,
    "sum": X.sum(axis=0) - X.max(),
    "rechunk": X.rechunk((7, 12)),
    "overlap": X.map_overlap(abs, depth=1, boundary="reflect"),
    "stack": da.stack([X, X + 1])[1, :5],
}


@pytest.mark.parametrize("name", ARRAYS)
def test_each_size_is_that_of_the_chunk_in_a_real_run(name):
    dag = verify.read_dag(ARRAYS[name])
    values = dask.get(dict(ARRAYS[name].__dask_graph__()), list(dag.nodes))
    assert dag.to_json()["sizes"] == {name: value.nbytes for name, value in zip(dag.names, values, strict=True)}


def test_tasks_that_no_result_needs_are_left_out():
    assert len(verify.read_dag(da.ones(100, chunks=10)[:10] + 1).nodes) == 3


def test_a_size_that_dask_lacks_is_noted():
    assert any("by a mask" in note for note in verify.read_dag(X[X > 0].sum()).notes)
    dag = verify.read_dag(X.map_blocks(np.unique, chunks=((np.nan,) * 3, (np.nan,) * 2), meta=np.empty((0, 0))))
    assert "that of its largest operand: '('unique" in dag.notes[0]
    assert max(size for name, size in dag.to_json()["sizes"].items() if "unique" in name) == 480


def test_annotations_weigh_delayed_tasks():
    with dask.annotate(size=300, cost=lambda key: len(key)):
        a = dask.delayed(abs)(-1, dask_key_name="first")
    b, c = dask.delayed(add)(a, 1, dask_key_name="b"), dask.delayed(abs)(a, dask_key_name="c")
    assert verify.read_dag([b, c]).to_json() == {
        "nodes": ["b", "c", "first"],
        "edges": [["first", "b"], ["first", "c"]],
        "sizes": {"first": 300},
        "costs": {"first": 5},
    }


def test_a_dictionary_of_tasks_in_either_notation():
    old = {"x": 1, "y": (abs, "x"), "z": (sum, ["x", (abs, "y")]), "w": "z"}
    new = old | {"y": Task("y", abs, TaskRef("x"))}
    for graph in (old, new):
        assert sorted(verify.read_dag(graph).edges) == [("x", "y"), ("x", "z"), ("y", "z"), ("z", "w")]
    with pytest.raises(verify.InputError, match="has the cycle"):
        verify.read_dag({"x": (abs, "y"), "y": (abs, "x")})


def test_too_many_chunks_are_refused_before_they_are_listed():
    with pytest.raises(verify.InputError, match="1,000,000 nodes"):
        verify.read_dag(da.ones((2000, 2000), chunks=1))


def test_the_command_writes_priorities_that_it_reads_back(tmp_path):
    (tmp_path / "job.py").write_text("import dask.array as da\ntotal = da.ones(30, chunks=10).sum()\n")
    job, path = f"{tmp_path / 'job.py'}:total", tmp_path / "order.json"
    shown = json.loads(main("models", job))
    main("capacity", job, "--weighted", "-o", path)
    priorities = json.loads(path.read_text())["priorities"]
    assert sorted(priorities) == sorted(shown["nodes"]) == sorted(shown["sizes"])
    assert all(priorities[tail] > priorities[head] for tail, head in shown["edges"])
    assert json.loads(main("replay", job, path, "--weighted", "--context", 200, "--json"))["legal"]


@pytest.mark.slow
@pytest.mark.parametrize("backwards", [False, True])
def test_a_worker_takes_ready_tasks_by_the_priorities_and_gives_the_same_result(backwards):
    import distributed

    x = da.arange(24, chunks=4)
    total = ((x + 1) * x[::-1]).sum(split_every=2)
    dag = verify.read_dag(total)
    schedule = verify.frontier(dag, 4, recompute=False, timeout=2).cheapest
    if backwards:  # an order that neither we nor Dask would choose
        done = {}
        while len(done) < len(dag.nodes):
            done[max(v for v, needs in enumerate(dag.parents) if v not in done and set(needs) <= set(done))] = None
        schedule = verify.replay(dag, [dag.nodes[v] for v in done], 30, inputs="free", timeout=1).schedule
    priorities = schedule.priorities()
    order = sorted(priorities, key=priorities.get, reverse=True)
    sources = set(dag.nodes) - {head for _, head in dag.edges}
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "processes": False}
    with (
        dask.config.set({"distributed.scheduler.worker-saturation": float("inf")}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        gate, state = distributed.Event(), cluster.workers[0].state
        waiting = client.submit(gate.wait, 30, priority=1000)  # an idle worker would start whatever reaches it first
        with dask.annotate(priority=lambda key: priorities.get(key, 0)):
            future = client.compute(total, optimize_graph=False)
        while len(state.ready) < len(sources) and not (waiting.done() or future.done()):
            time.sleep(0.01)
        ranked = sorted(priorities, key=lambda key: cluster.scheduler.tasks[key].priority)
        gate.set()
        assert future.result() == total.compute(scheduler="sync")
        ran = [entry[0] for entry in state.log if entry[1:3] == ("ready", "executing")]
    assert ranked == order
    assert [key for key in ran if key in sources] == [key for key in order if key in sources]
