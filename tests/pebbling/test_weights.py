"""Reading sizes and costs from each place that may hold them."""

import json

import networkx
import numpy
import pytest

import verify
from verify.pebbling.formats.dot import to_dot

HYPERDAG = "2 3 4\n0 7 9\n1 5 9\n0 2\n2 4\n1 3\n0 1\n0 2\n1 0\n1 2\n"  # hyperedge 0 is the output of node 1


def weights(dag, **options):
    problem = verify.frontier(dag, 0, **{"weighted": True} | options).certificate()["problem"]["dag"]
    return {name: (problem["sizes"][name], problem["costs"][name]) for name in problem["nodes"]}


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (path := tmp_path / name).write_text(text, encoding="utf-8")
        return path

    return write


def test_networkx_and_the_files_that_it_writes(file, tmp_path):
    graph = networkx.DiGraph([("a", "b"), ("b", "c")])
    graph.add_nodes_from([("a", {"size": numpy.int64(3)}), ("b", {"size": 2, "cost": 5.0, "label": "x"})])
    networkx.write_graphml(graph, tmp_path / "g.graphml")
    document = networkx.node_link_data(graph, edges="edges")
    dag = verify.read_dag(graph)
    files = file("g.json", json.dumps(document, default=int)), tmp_path / "g.graphml", file("g.dot", to_dot(dag))
    for source in (graph, dag, document, dag.to_json(), *files):
        assert weights(source) == {"a": (3, 1), "b": (2, 5), "c": (1, 1)}


def test_dot_gives_attributes_to_nodes_as_graphviz_does(file):
    text = """digraph { size="7,7"; graph [size=9]; edge [size=8]; early
      node [size=2]; early -> a [size=99]; b, c [cost=3][size="4"]
      subgraph s { node [cost=5]; d; a } e; subgraph s { f } {g} [size=50]; e [size=""] }"""
    due = {"early": (1, 1), "a": (2, 1), "b": (4, 3), "c": (4, 3), "d": (2, 5), "e": (1, 1), "f": (2, 5), "g": (2, 1)}
    assert weights(file("g.dot", text)) == due


def test_graphml_defaults_and_the_data_of_others(file):
    text = """<graphml><key id="k" for="node" attr.name="size"><default>4</default></key>
      <key id="e" for="edge" attr.name="cost"><default>9</default></key>
      <graph edgedefault="directed"><data key="k">8</data><node id="a"><data key="k"> 6 </data></node>
      <node id="b"><graph><node id="c"/></graph><data key="k">2</data>
      <data key="y"><node><data key="k">7</data></node></data></node>
      <edge source="a" target="b"><data key="k">3</data></edge></graph></graphml>"""
    assert weights(file("g.graphml", text)) == {"a": (6, 1), "b": (2, 1), "c": (4, 1)}


def test_a_table_overrides_attributes_and_may_have_other_headers(file):
    dag = {"nodes": [{"id": "a", "size": "big", "usd": 2}, {"id": "b", "size": 3}], "edges": [["a", "b"]]}
    assert weights(dag, weights=file("w.csv", "Node;Cost;Size\na;;8\nb;4;\n")) == {"a": (8, 1), "b": (3, 4)}
    table = file("t.csv", "name,tokens\nb,5\n")
    assert weights(dag, weighted=False, weights=table, size_from="tokens", cost_from="usd") == {
        "a": (1, 2),
        "b": (5, 1),
    }
    assert weights("chain:1", weights={"x1": {"cost": 7}}) == {"x0": (1, 1), "x1": (1, 7)}


def test_a_hyperdag_is_weighted_only_by_named_columns(file):
    path = file("g.hdag", HYPERDAG)
    assert weights(path, size_from="hyperedge:2", cost_from="node:2") == {"0": (5, 2), "1": (7, 3), "2": (1, 4)}
    assert "--size-from" in verify.frontier(path, 3).notes[0]
    with pytest.raises(verify.InputError, match="may hold weights or type codes"):
        weights(path)
    with pytest.raises(verify.InputError, match="no node has a 'node:3'; it has hyperedge:2, hyperedge:3, node:2"):
        weights(path, cost_from="node:3")


@pytest.mark.parametrize("size", ["7,7", -1, -2, 1.5, True, [3], "nan", 2**63 + 1])
def test_a_bad_size_matters_only_with_weights(size):
    dag = {"nodes": [{"id": "a", "size": size}, "b"], "edges": [["a", "b"]]}
    assert verify.frontier(dag, 2).costs == [(1, 2)]
    for given in (dag, verify.read_dag(dag).to_json()):
        with pytest.raises(verify.InputError, match="size of node 'a': "):
            weights(given)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x0,3\n", "it needs a header"),
        ("node,size\nx00,3\n", "line 2: the DAG has no node 'x00' .did you mean"),
        ("node,size\nx0,3\nx0,4\n", "line 3: node 'x0' is repeated"),
        ("node,size\nx0,1,200\n", "line 2: 3 cells"),
        ("node,size,size\nx0,1,2\n", "the column 'size' is repeated"),
        ("node,cost\nx1,-1\n", "cost of node 'x1': must be at least 0"),
    ],
)
def test_a_bad_table_is_named(file, text, message):
    with pytest.raises(verify.InputError, match=f"w.csv: .*{message}"):
        weights("chain:1", weights=file("w.csv", text))


def test_weights_for_unknown_nodes_are_not_lost_in_silence():
    dag = {"edges": [["a", "b"]], "costs": {"B": 3}}
    assert verify.frontier(dag, 2).costs == [(1, 2)]
    with pytest.raises(verify.InputError, match="\"costs\" has 'B'"):
        weights(dag)


def test_notes_say_what_is_ignored_or_missing():
    assert verify.capacity("incident").notes == ("The nodes' sizes and costs are ignored; --weighted uses them.",)
    assert verify.capacity("incident", weighted=True).notes == verify.capacity("report").notes == ()
    assert "all are 1" in str(verify.frontier("chain:2", 2, weighted=True))
    assert "'x0' and 1 other node" in verify.frontier("chain:2", 9, weights={"x1": {"size": 3}}).to_json()["notes"][0]
