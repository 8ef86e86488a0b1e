"""A graph past the limits is refused before it is built, and one at the limits is read."""

import json

import networkx
import pytest

import verify
from verify.pebbling import dag
from verify.pebbling.formats.counting import census, documents

NODES = [f"n{k}" for k in range(40)]
EDGES = [(u, v) for k, u in enumerate(NODES) for v in NODES[k + 1 : k + 4]]
NEEDS = {v: [u for u, head in EDGES if head == v] for v in NODES}


def each(form):
    return "".join(form.format(u=u, v=v, i=int(u[1:]) + 1, j=int(v[1:]) + 1) for u, v in EDGES)


def tasks(form, between):
    return "".join(form.format(v, between.join(needs)) for v, needs in NEEDS.items())


GRAPH = networkx.DiGraph(EDGES)
FILES = {
    "plain.edges": each("{u} {v}\n"),
    "headed.edges": "My graph\nsource target\n--- ---\n" + each("{u} {v} # x y\n") + f"\nTotal: {len(EDGES)} edges\n",
    "weighted.edges": each('"{u} x" "{v} x" 0.{j}\n'),
    "tabs.txt": each("{u} x\t{v} x\n"),
    "weighted-tabs.txt": each("{u} {v}\t{j}\n"),
    "arrows.txt": "# a -> b\n" + each('"{u}"->{v}; // c -> d\n'),
    "networkx.edges": each("{u} {v} {{'weight': {j}}}\n"),
    "bare.csv": each("{u};{v}\n"),
    "headed.csv": "Export of May\nweight,to,from\n" + each('w{i}{j},"{v}, x","{u}, x"\n') + "Exported 2026-01-01\n",
    "tasks.csv": "task,depends on\n" + tasks('{},"{}"\n', "; "),
    "lists.txt": "task|needs\n" + "".join(f"{v}|{needs}\n" for v, needs in NEEDS.items()),
    "plain.dot": "log\ndigraph G {\nrankdir = LR\nnode [a=b]\n"
    + each('"{u}":p -> {v} [label="x ->\ny"] /* z\n*/;\n')
    + "}",
    "line.dot": "digraph { subgraph s { " + tasks("{{{1}}} -> {0}; ", " ").removeprefix("{} -> n0; ") + "} }",
    "pairs.json": json.dumps(EDGES),
    "edges.json": json.dumps({"graph": {"edges": [1]}, "edges": [[f"{u}],", f"{v}],"] for u, v in EDGES]}, indent=1),
    "links.json": json.dumps(networkx.node_link_data(GRAPH, edges="links")),
    "needs.json": json.dumps(NEEDS),
    "a.graphml": "\n".join(networkx.generate_graphml(GRAPH)) + '<!-- <node id="x"/> <edge /> -->',
    "a.kthlist": f"{len(NODES)}\n"
    + "".join(f"{k} : {' '.join(map(str, range(max(1, k - 3), k)))} 0\n" for k in range(1, 41)),
    "a.dimacs": f"c x\np edge {len(NODES)} {len(EDGES)}\n" + each("e {i} {j}\n"),
}


@pytest.mark.parametrize("name", FILES)
def test_the_count_is_right_at_the_limits(monkeypatch, tmp_path, name):
    (path := tmp_path / name).write_text(FILES[name])
    monkeypatch.setattr(census, "_PIECE", 50)
    monkeypatch.setattr(documents, "_SLICE", 50)
    monkeypatch.setattr(dag, "MAX_NODES", len(NODES))
    monkeypatch.setattr(dag, "MAX_EDGES", len(EDGES))
    assert len(verify.read_dag(path).edges) == len(EDGES)
    monkeypatch.delattr(dag.Builder, "declare")
    for limit in ("MAX_NODES", "MAX_EDGES"):
        with monkeypatch.context() as lower:
            lower.setattr(dag, limit, getattr(dag, limit) - 1)
            with pytest.raises(verify.InputError, match="at most"):
                verify.read_dag(path)
