import csv
import json
import time
from fractions import Fraction
from types import FunctionType

import pytest

import verify
from tests.pebbling import brute
from verify.search.digests import digest

DAGS = {"context": 3, "max_nodes": 6, "maximize": True}


@pytest.mark.slow
def test_a_counterexample_is_saved_with_its_certificate_and_picture(command):
    done = command("search", "dags", "points <= 1", "--context", 3, "--max-nodes", 8, "--workers", 1)
    assert (done.returncode, done.stdout.split(":")[0]) == (1, "Refuted at n = 5, the smallest size")
    certificate, model, picture = sorted(command.folder.iterdir())
    assert verify.check(certificate).complete
    assert len(verify.frontier(model, 3).points) == 2
    assert "<svg" in picture.read_text(encoding="utf-8")


@pytest.mark.parametrize("rules", [{"context": 3}, {"context": 3, "memory": 1, "inputs": "stream"}])
def test_the_table_of_dags_agrees_with_single_moves_and_with_the_cheap_bounds(tmp_path, rules):
    listed = verify.search_dags("min_transfers + points", max_nodes=4, maximize=True, table=True, workers=1, **rules)
    listed.write_table(tmp_path / "t.csv")
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    for row in rows:
        parents = [part.split() for part in row["predecessors"][1:-1].replace("-", "").split("/")]
        game = {"nodes": list(map(str, range(len(parents)))), "memory": None, "inputs": "memory"} | rules
        game |= {
            "edges": [[u, str(v)] for v, some in enumerate(parents) for u in some],
            "recompute": True,
            "sliding": False,
        }
        costs = brute.frontier(game)
        assert row["result"] == (str(costs[-1][1] + len(costs)) if costs else "skipped")
    quick = verify.search_dags("min_transfers + points", max_nodes=4, maximize=True, workers=1, **rules)
    assert (quick.to_json(), len(rows)) == (listed.to_json(), quick.searched)


def test_the_verdict_of_interfaces_speaks_only_of_what_is_settled():
    def search(text, **options):
        return verify.search_interfaces(text, variables=1, max_states=3, workers=1, **options)

    held = search("D <= 1")
    assert (held.verdict, held.searched, held.skipped) == ("holds", 519, 499)
    assert search("Dinf <= 1", where="lawful and gamma > 0").verdict == "undecided"
    assert search("Dinf <= 1", timeout=0).verdict == "undecided"
    refuted = search("gamma == 0 or Dinf > 0", starts="single")
    assert (refuted.size, refuted.smallest, refuted.values) == (2, True, {"gamma": 1, "Dinf": 0})
    assert search("1 / gamma", maximize=True).to_json()["best"][1]["value"] == "inf"


def test_any_python_predicate_will_do():
    limit = Fraction(1, 2)
    result = verify.search_interfaces(
        lambda table: limit >= table.D, where=lambda table: len(set(table.model.reads)) > 1, variables=1, max_states=3
    )
    assert (result.size, verify.distance(result.counterexample).value) == (2, 1)
    with pytest.raises(verify.InputError, match="raised ZeroDivisionError"):
        verify.search_dags(lambda dag: 1 / dag.edges > 0, max_nodes=2, workers=1)


@pytest.mark.slow
def test_a_killed_search_resumes_to_the_same_answer_with_other_workers(command):
    words = ["search", "dags", "points", "--maximize", "--context", "3", "--max-nodes", "6", "--state", "kept"]
    with command.start(*words, "--workers", "1") as process:
        while len(list(command.folder.glob("kept/5-*"))) < 3 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    kept = {path: path.stat().st_mtime_ns for path in command.folder.glob("kept/*.json")}
    assert command.json(*words, "--workers", 2) == verify.search_dags("points", **DAGS, workers=1).to_json()
    assert all(path.stat().st_mtime_ns == moment for path, moment in kept.items())
    assert len(kept) < len(list(command.folder.glob("kept/*.json")))
    with pytest.raises(verify.InputError, match=r"holds another search.*context"):
        verify.search_dags("points", **DAGS | {"context": 4}, state=command.folder / "kept")


def test_a_lost_worker_loses_only_its_shard(tmp_path):
    def dies_once(dag):
        import os

        if dag.n == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return True

    result = verify.search_dags(dies_once, max_nodes=4, workers=1)
    assert (result.verdict, result.searched, (tmp_path / "died").exists()) == ("holds", 40, True)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_answer():
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        remote = verify.search_dags("points", **DAGS | {"max_nodes": 5}, scheduler=cluster.scheduler_address)
    assert json.dumps(remote.to_json()) == json.dumps(verify.search_dags("points", **DAGS | {"max_nodes": 5}).to_json())


def test_a_saved_search_is_not_taken_up_with_a_changed_function():
    class Limit:
        def __init__(self, most):
            self.most = most

        def fits(self, dag):
            return dag.n <= self.most

    def variants(most):
        held, scope = {"most": most}, {"MOST": most, "__name__": "paper"}
        named = FunctionType((lambda dag: all(x <= MOST for x in [dag.n])).__code__, scope)  # noqa: F821
        return [lambda dag, *, k=most: dag.n <= k, lambda dag: dag.n <= held["most"], Limit(most).fits, named]

    for one, same, other in zip(variants(9), variants(9), variants(1), strict=True):
        assert digest(one) == digest(same) != digest(other)
