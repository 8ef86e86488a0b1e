"""Reading and checking at a usual size and at ten times that: python -m tests.benchmarks.reading [SIZE [NAME...]]

Each figure is the least CPU time of three runs in this process. A ratio near 10 is linear growth.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import networkx

import verify
from tests.benchmarks.timing import print_row
from tests.files.test_round_trips import numbered
from verify.interfaces.reading import WRITERS
from verify.pebbling.formats.dot import to_dot
from verify.pebbling.formats.schedule import read_schedule
from verify.pebbling.weights import Weighing
from verify.reading.files import json_text


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def files(n):
    """For n states, nodes or calls: each file's name, its text and its reader."""
    interface = verify.read_interface(f"record:m=2,cubes={n // 4}")
    for suffix, write in WRITERS.items():
        yield f"interface{suffix}", write(interface), verify.read_interface
    dag = verify.read_dag([[f"v{u}", f"v{v}"] for v in range(1, n) for u in (v - 1, v // 2)])
    yield "dag.json", json_text(dag.to_json()), verify.read_dag
    yield "dag.dot", to_dot(dag), verify.read_dag
    yield "dag.graphml", lines(networkx.generate_graphml(networkx.DiGraph(dag.edges))), verify.read_dag
    yield "dag.edges", lines(map(" ".join, dag.edges)), verify.read_dag
    yield "dag.csv", lines(["source,target", *map(",".join, dag.edges)]), verify.read_dag
    for suffix, rows in numbered(dag).items():
        yield f"dag.{suffix}", lines(rows), verify.read_dag
    weights = lines(["node,size", *(f"{name},1200" for name in dag.names)])
    yield "weights.csv", weights, lambda path: Weighing(table=path).applied(dag)
    yield "order.txt", lines(dag.names[1:]), lambda path: read_schedule(path, dag)
    calls = ["kind,chain,model,input_tokens", *(f"model,{k // 10},big,{k}" for k in range(n))]
    yield "trace.csv", lines(calls), verify.costs.trace
    usage = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 900}
    spans = ({"traceId": str(k // 10), "spanId": f"{k + 1:x}", "attributes": usage} for k in range(n))
    yield "trace.jsonl", lines(map(json.dumps, spans)), verify.costs.trace
    yield "laws.certificate", json_text(verify.laws(interface).certificate()), checked
    twists = verify.read_interface(f"proposition-18:m=2,cubes={n // 4},bad=2")
    yield "distance.certificate", json_text(verify.distance(twists, timeout=60).certificate()), checked
    yield "frontier.certificate", json_text(verify.frontier(f"chain:{n}", 2).certificate()), checked


def checked(path):
    if not (verdict := verify.check(path)).accepted:
        raise SystemExit(str(verdict))


def seconds(read, path):
    began = time.process_time()
    read(path)
    return time.process_time() - began


def main(argv):
    size, wanted = int(argv[0]) if argv else 5000, argv[1:]
    print_row("File", f"{size:,}: seconds", f"{10 * size:,}: seconds", "ratio")
    print_row(*["---"] * 4)
    with tempfile.TemporaryDirectory() as folder:
        for pair in zip(files(size), files(10 * size), strict=True):
            times = []
            for name, text, read in pair:
                if not wanted or name in wanted:
                    (path := Path(folder, name)).write_text(text, encoding="utf-8")
                    times.append(min(seconds(read, path) for _ in range(3)))
            if times:
                print_row(name, f"{times[0]:.3f}", f"{times[1]:.2f}", f"{times[1] / times[0]:.1f}")


if __name__ == "__main__":
    main(sys.argv[1:])
