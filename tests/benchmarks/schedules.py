"""Schedules for large DAGs, beside those of `dask.order`, of the file's order, and of `checkpoint_schedules`.

usage: python -m tests.benchmarks.schedules [--seed N] [--only TEXT] [--timeout SECONDS]

The DAGs are made afresh from the seed, and our side reads them with names and order shuffled. The peers' orders get
Belady's rule. The objective is the transfers, plus the calls if they may repeat. For a peak it is the context.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

import dask.order

import verify
from tests.benchmarks import networks
from tests.benchmarks.timing import print_head, print_row, run_module
from verify.pebbling.engines.scheduling.greedy_eviction import evicted
from verify.pebbling.engines.scheduling.liveness import room_by_step
from verify.pebbling.game import Game, Weights
from verify.pebbling.rules import Rules


def family(name):
    dag = verify.read_dag(name)
    edges = [[dag.names[u], dag.names[v]] for v, parents in enumerate(dag.parents) for u in parents]
    return {"nodes": [{"id": node} for node in dag.names], "edges": edges}


def game_of(dag, rules):
    number = {node["id"]: v for v, node in enumerate(dag["nodes"])}
    parents = [[] for _ in number]
    for u, v in dag["edges"]:
        parents[number[v]].append(number[u])
    return Game(parents, rules, Weights(*([node.get(key, 1) for node in dag["nodes"]] for key in ("size", "cost"))))


def cases(rng):
    """Each is a name, a DAG, and rules. A context of 0 asks for the least."""
    for make in (networks.transformer, networks.resnet, networks.unet, networks.product, networks.anomaly):
        least = game_of(dag := make(rng), Rules(0)).least_context
        context = int(least * rng.uniform(1.3, 3))
        for recompute in (False, True)[: 1 + ("cost" in dag["nodes"][0])]:
            yield make.__name__, dag, Rules(context, recompute=recompute)
    yield "transpose", networks.transpose(rng), Rules(0, 0, "free", recompute=False)
    for steps, snapshots in ((rng.randint(80, 200), rng.randint(3, 6)), (rng.randint(600, 1000), rng.randint(6, 12))):
        yield f"adjoint:{steps}", family(f"adjoint:{steps}"), Rules(snapshots + 2, 0, "stream", sliding=True)
    sizes = {"grid": rng.randint(70, 100), "pyramid": rng.randint(100, 140), "matmul": rng.randint(15, 21)}
    for name, size in (sizes | {"fft": rng.choice([256, 512, 1024])}).items():
        context = rng.randint(20, 50) if name == "matmul" else rng.randint(7, 20)
        yield f"{name}:{size}", family(f"{name}:{size}"), Rules(context, recompute=False)


def dask_sequence(game):
    ranks = dask.order.order({f"n{v}": (print, *(f"n{u}" for u in us)) for v, us in enumerate(game.parents)})
    return sorted(range(len(ranks)), key=lambda v: ranks[f"n{v}"])


def file_sequence(game):
    """The nodes as they are listed, each after what it needs."""
    sequence = {}
    for goal in range(len(game.parents)):
        stack = [goal]
        while stack:
            if missing := [u for u in game.parents[stack[-1]] if u not in sequence]:
                stack += missing[::-1]
            else:
                sequence[stack.pop()] = None
    return list(sequence)


def score(game, sequence):
    if not game.rules.context:
        return max(room_by_step(game, sequence))
    board = evicted(game, [v for v in sequence if game.parents[v]], "belady")
    return board.transfers + board.cost[0] * game.rules.recompute


def revolve_calls(steps, snapshots):
    """It counts the forward steps, one of which goes with each step back. Our DAG has two more nodes at the turn."""
    import checkpoint_schedules  # not among the tests' own dependencies, and pytest imports this module

    forward = 0
    for action in checkpoint_schedules.Revolve(steps, snapshots):
        forward += action.n1 - action.n0 if isinstance(action, checkpoint_schedules.Forward) else 0
        if isinstance(action, checkpoint_schedules.EndReverse):
            break
    return forward + 2


def shuffled(dag, rng):
    names = dict(zip((node["id"] for node in dag["nodes"]), rng.sample(range(10**6), len(dag["nodes"])), strict=True))
    nodes = [node | {"id": f"v{names[node['id']]}"} for node in dag["nodes"]]
    edges = [[f"v{names[u]}", f"v{names[v]}"] for u, v in dag["edges"]]
    return {"nodes": rng.sample(nodes, len(nodes)), "edges": rng.sample(edges, len(edges))}


def ours(dag, rules, timeout):
    """The objective, its lower bound, and the cells on the run and its check."""
    flags = ["--inputs", rules.inputs, *["--memory", rules.memory] * (rules.memory is not None)]
    flags += ["--no-recompute"] * (not rules.recompute) + ["--sliding"] * rules.sliding
    flags += ["--weighted"] * ("size" in dag["nodes"][0]) + ["--timeout", timeout, "--max-memory", "4G"]
    with tempfile.TemporaryDirectory() as folder:
        path, certificate = Path(folder, "dag.json"), Path(folder, "certificate.json")
        path.write_text(json.dumps(dag))
        question = ["frontier", path, "--context", rules.context] if rules.context else ["capacity", path]
        run = run_module("verify", *question, *flags, "--recheck", "never", "--certificate", certificate, limit=600)
        check, answer = (
            run_module("verify", "check", certificate, "--json", limit=600),
            json.loads(certificate.read_text()),
        )
    if json.loads(check.output)["lower_bound"] != "checked":
        raise SystemExit("a lower bound has no proof")
    cells = f"{run.seconds:.1f}", f"{run.megabytes:.0f}", f"{check.seconds:.1f}"
    if not rules.context:
        return answer["upper"], answer["lower"], cells
    upper, lower = (
        min(point["transfers"] + point["calls"] * rules.recompute for point in answer[key])
        for key in ("frontier", "floor")
    )
    return upper, lower, cells


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the games whose name contains this")
    parser.add_argument("--timeout", type=float, default=10)
    options = parser.parse_args()
    print_head(
        "game", "nodes", "C", "ours", "÷ bound", "dask.order ÷", "file order ÷", "Revolve ÷", "s", "MB", "check s"
    )
    for name, dag, rules in cases(random.Random(options.seed)):
        name += ", recomputing" * (rules.recompute and not rules.sliding) + ", peak" * (not rules.context)
        if options.only not in name:
            continue
        game = game_of(dag, rules)
        upper, lower, cells = ours(shuffled(dag, random.Random(options.seed)), rules, options.timeout)
        if name.startswith("adjoint"):
            peers = None, None, revolve_calls(len(game.parents) // 2 - 1, rules.context - 2)
        else:
            peers = score(game, dask_sequence(game)), score(game, file_sequence(game)), None
        ratios = [f"{peer / upper:.2f}" if peer else "" for peer in peers]
        context = f"{rules.context:,}" if rules.context else ""
        print_row(name, f"{len(game.parents):,}", context, f"{upper:,}", f"{upper / lower:.3f}", *ratios, *cells)


if __name__ == "__main__":
    main()
