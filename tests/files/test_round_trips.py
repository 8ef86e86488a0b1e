"""Each reader against a writer: ours, or NetworkX's for a format that we only read."""

import csv
import json
import random
from fractions import Fraction

import networkx
import pytest

import verify
from verify.costs.validation import read_plan
from verify.exact import rational, spelled
from verify.pebbling.formats.dot import to_dot
from verify.pebbling.formats.schedule import read_schedule
from verify.reading.files import csv_text, json_text, parse_json
from verify.reading.numbers import Notation
from verify.reading.tables import parse_csv, stream_csv

WORDS = ["a", "é", "b c", "=1", "'-", '"', "<&>", "x,y", "x;y", "日本", "{", "#", "node", "->", "0"]


def random_graph(rng):
    names = [f"{rng.choice(WORDS)}{k}{rng.choice(WORDS)}" for k in range(1, rng.randint(4, 8))]
    graph = networkx.DiGraph()
    graph.add_nodes_from((name, {"size": rng.randint(1, 10**12)}) for name in names)
    graph.add_edges_from((rng.choice(names[:k]), names[k]) for k in range(1, len(names)) for _ in range(2))
    return graph


def numbered(dag):
    """The three formats whose nodes are numbers, with the number of the first node."""
    n, edges = len(dag.nodes), [(u, v) for v, parents in enumerate(dag.parents) for u in parents]
    rows = [f"{v + 1} : {' '.join(str(u + 1) for u in parents)}" for v, parents in enumerate(dag.parents)]
    pins = [f"{k} {end}" for k, edge in enumerate(edges) for end in edge]
    return {
        "kthlist": [n, *rows],
        "dimacs": [f"p edge {n} {len(edges)}", *(f"e {u + 1} {v + 1}" for u, v in edges)],
        "hdag": [f"{len(edges)} {n} {len(pins)}", *range(len(edges)), *range(n), *pins],
    }


@pytest.mark.parametrize("seed", range(20))
def test_dags(seed, tmp_path):
    def read(suffix, text):
        (path := tmp_path / f"d.{suffix}").write_text(text, encoding="utf-8")
        return verify.read_dag(path)

    graph = random_graph(random.Random(seed))
    dag = verify.read_dag(graph)
    for suffix, text in [
        ("json", json_text(dag.to_json())),
        ("json", json.dumps(networkx.node_link_data(graph, edges="links"))),
        ("dot", to_dot(dag)),
        ("graphml", "\n".join(networkx.generate_graphml(graph))),
    ]:
        assert read(suffix, text).to_json() == dag.to_json()
    quoted = "".join(" -> ".join('"' + end.replace('"', '""') + '"' for end in edge) + "\n" for edge in dag.edges)
    assert set(read("edges", quoted).edges) == set(dag.edges)
    assert set(read("csv", csv_text([("source", "target"), *dag.edges])).edges) == set(dag.edges)
    for suffix, lines in numbered(dag).items():
        assert read(suffix, "\n".join(map(str, lines))).parents == dag.parents


@pytest.mark.parametrize("seed", range(4))
def test_schedules_orders_and_plans(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "file"
    dag = verify.read_dag(random_graph(rng))
    found = verify.frontier(dag, 3)
    path.write_text(json_text(found.to_json()))
    assert read_schedule(path, dag) == read_schedule(found, dag)
    replayed = verify.replay(dag, path, 3)
    replayed.write_order(path)
    assert verify.replay(dag, path, 3).calls == replayed.calls
    rates = [Fraction(rng.randint(1, 20), 100) for _ in range(3)]
    plan = verify.costs.plan(steps=3, error=rates, check_cost="1/5", failure="1%", drift=False)
    plan.save(path)
    assert read_plan(path) == read_plan(plan)


def test_cells():
    rng, pieces = random.Random(0), [*WORDS, "a\nb", "a\rb", "\x1b", "\0", "\\", "x1b", "\\x1b", "\\x5c", "'"]
    for _ in range(200):
        rows = [["kind", "b"], *(["".join(rng.choices(pieces, k=3)) for _ in "ab"] for _ in range(3))]
        text = csv_text(rows)
        assert not any(cell[0] in "=+-@" for row in csv.reader(text.splitlines(True)) for cell in row)
        assert [cells for _, cells in parse_csv(text, rows[0].__eq__)] == rows
        assert [cells for _, cells in stream_csv(text.splitlines(True), rows[0].__eq__)] == rows


def test_numbers():
    rng = random.Random(0)
    for _ in range(100):
        number = rng.choice([-1, 1]) * rng.getrandbits(rng.choice([10, 3000, 20_000])) * 10 ** rng.choice([0, 700])
        assert parse_json(json_text([number])) == [number]
        assert rational(spelled(Fraction(number, 7))) == Fraction(number, 7)


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_a_table_of_numbers_is_read_rightly_or_refused(marks):
    rng, read = random.Random(0), 0
    for _ in range(300):
        places = [rng.randrange(4) for _ in range(2)]
        values = [Fraction(rng.randrange(10 ** rng.randint(1, 8)), 10**k) for k in places]
        cells = [
            f"{float(x):,.{k}f}".translate(str.maketrans(",.", marks)) for x, k in zip(values, places, strict=True)
        ]
        try:
            found = [rational(Notation(cells, semicolons=marks[1] == ",").plain(cell)) for cell in cells]
        except verify.InputError:
            continue
        assert found == values
        read += 1
    assert read > 240
