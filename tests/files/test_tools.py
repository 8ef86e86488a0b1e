"""Graphs as Snakemake, Airflow, Terraform, Bazel and yEd write them."""

import json

import pytest

import verify
from tests.files.running import output

SNAKEMAKE = r"""Building DAG of jobs...
digraph snakemake_dag {
    graph[bgcolor=white, margin=0];
    node[shape=box, style=rounded, fontname=sans,                 fontsize=10, penwidth=2];
	0[label = "all", color = "0.00 0.6 0.85", style="rounded"];
	1[label = "map", color = "0.33 0.6 0.85", style="rounded"];
	2[label = "fetch\nsample: A", color = "0.17 0.6 0.85", style="rounded"];
	3[label = "map", color = "0.33 0.6 0.85", style="rounded,dashed"];
	4[label = <<b>fetch</b><br/>sample: B &amp; C>, color = "0.17 0.6 0.85", style="rounded"];
	1 -> 0
	3 -> 0
	2 -> 1
	4 -> 3
}
"""
AIRFLOW = """[2026-01-01T10:00:00.000+0000] {dagbag.py:588} INFO - Filling up the DagBag from /dags
digraph etl {
	a [label=a]
	subgraph cluster_g {
		"g.downstream_join_id" [label="" shape=circle]
		"g.x" [label=x size=3]
		"g.y" [label=y]
	}
	subgraph cluster_h {
		"h.upstream_join_id" [label="" shape=circle]
		"h.x" [label=x]
	}
	a -> "g.x"
	"g.x" -> "g.downstream_join_id"
	"g.y" -> "g.downstream_join_id"
	"g.downstream_join_id" -> "h.upstream_join_id"
	"h.upstream_join_id" -> "h.x"
}
"""
BAZEL = r"""Loading: 0 packages loaded
digraph mygraph {
  node [shape=box];
  "//app:main"
  "//app:main" -> "//app:a.cc\n//app:b.cc"
  "//app:main" -> "@lib//:lib"
  [label="//conditions:default"];
  "//app:a.cc\n//app:b.cc"
}
INFO: Elapsed time: 0.1s
"""
TERRAFORM = """digraph G {
  rankdir = "RL";
  node [shape = rect, fontname = "sans-serif"];
  "terraform_data.net" [label="terraform_data.net"];
  "terraform_data.vm" -> "terraform_data.net";
}
"""
YED = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
<key for="node" id="d6" yfiles.type="nodegraphics"/><graph edgedefault="directed">
<node id="n0"><data key="d6"><y:ShapeNode><y:NodeLabel hasText="false"/><y:NodeLabel>fetch
data<y:LabelModel><y:SmartNodeLabelModel/></y:LabelModel></y:NodeLabel></y:ShapeNode></data></node>
<node id="n1" {mark}><data key="d6"><y:GroupNode><y:NodeLabel>Stage</y:NodeLabel></y:GroupNode></data>
<graph edgedefault="directed">
<node id="n1::n0"><data key="d6"><y:Label><y:Label.Text>read</y:Label.Text></y:Label></data></node></graph></node>
<edge source="n0" target="{head}"><data key="d9"><y:Label Text="an edge"/></data></edge></graph></graphml>"""


@pytest.fixture
def file(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


@pytest.mark.parametrize("name", ["jobs.dot", "jobs.txt"])
def test_reports_show_labels_and_json_keeps_the_ids(file, name):
    result = verify.capacity(file(name, SNAKEMAKE))
    labels = {"0": "all", "1": "map (1)", "2": "fetch sample: A", "3": "map (3)", "4": "fetch sample: B & C"}
    assert result.to_json()["labels"] == labels
    assert {move["node"] for move in result.to_json()["moves"]} == set(labels)
    assert "node 'all' reads 2 values" in str(result)
    assert "load fetch sample: A" in str(result.schedule)
    assert result.notes[0].endswith("line 1: left out as a log line: 'Building DAG of jobs...'.")
    assert verify.check(result.certificate()).complete


@pytest.mark.parametrize("form", ["json", "dot"])
def test_models_keeps_the_labels(file, form):
    given = file("jobs.dot", SNAKEMAKE)
    again = file(f"again.{form}", output(f"models --as {form}", given))
    assert verify.read_dag(again).to_json() == verify.read_dag(given).to_json()
    assert len(json.loads(output("models --json", given))["notes"]) == 1


def test_a_node_is_named_by_its_id_or_its_label(file):
    dag = verify.read_dag(file("jobs.dot", SNAKEMAKE))
    for order in (["3", "1", "0"], ["map (3)", "1", "all"]):
        assert verify.replay(dag, order, 3).schedule.order == ("3", "1", "0")
    with pytest.raises(verify.InputError, match=r"no node 'map' \(did you mean 'map \(\d\)'"):
        verify.replay(dag, ["map"], 3)
    assert verify.capacity(dag, weights={"all": {"size": 10}, "1": {"size": 5}}).value == 16
    run = verify.run(dag, 3, oracle=lambda node, inputs: sum(inputs.values()), values={"fetch sample: A": 1, "4": 2})
    assert run.outputs == {"0": 3}


def test_a_label_never_takes_the_id_of_another_node(file):
    dag = file("a.dot", 'digraph { 0 [label=1]; 1 [label=0]; 2 [label="1 (0)"]; 0 -> 1 -> 2 }')
    assert verify.read_dag(dag).to_json()["labels"] == {"1": "0 (1)", "2": "1 (0)"}
    assert verify.replay(dag, ["1", "2"], 2).legal


def test_a_cycle_is_named_by_its_labels(file):
    with pytest.raises(verify.InputError, match="cycle ask -> answer -> ask"):
        verify.read_dag(file("a.dot", "digraph { 0 [label=ask]; 1 [label=answer]; 0 -> 1 -> 0 }"))


def test_edges_lead_through_the_joints_of_airflow(file):
    dag = verify.read_dag(file("etl.txt", AIRFLOW))
    assert dag.to_json() == {
        "nodes": ["a", "g.x", "g.y", "h.x"],
        "edges": [["a", "g.x"], ["g.x", "h.x"], ["g.y", "h.x"]],
        "sizes": {"g.x": 3},
    }


def test_a_box_of_bazel_is_several_targets(file):
    dag = verify.read_dag(file("deps.txt", BAZEL), reverse=True)
    assert dag.edges == [(need, "//app:main") for need in ("//app:a.cc", "//app:b.cc", "@lib//:lib")]
    assert "lines 1, 10: left out as a log line" in dag.notes[0]
    assert "select()" in dag.notes[1]
    with pytest.raises(verify.InputError, match="--nograph:factored"):
        verify.read_dag(file("cut.dot", BAZEL.replace("//app:b.cc", "...and 7 more items")))


@pytest.mark.parametrize("text", [BAZEL, TERRAFORM, 'digraph { "[root] root" -> "[root] a.b (expand)" }'])
def test_arrows_that_lead_to_what_is_needed_get_a_note(file, text):
    path = file("a.dot", text)
    assert "--reverse" in verify.capacity(path).notes[-1]
    assert "--reverse" not in "".join(verify.capacity(verify.read_dag(path, reverse=True)).notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x -> a\ndigraph { a -> b }", "line 1: 'x -> a' stands before"),
        ("digraph { a -> b }\nb -> c", "line 2: 'b -> c' follows the end"),
        ("digraph { a -> b }\nsome log\nc [size=3];", "line 3: .* follows the end"),
        ("log\ndigraph { a -> b }\n\ndigraph { c }", "line 4: .* follows the end"),
        ("digraph { a -> b } and more", "line 1: 'and more' follows the end"),
        ("digraph { a -> b\nC# -> b\n}", "line 2: '#' is no name"),
        ("digraph { a [color=#ff0000]\n}", "line 1: '#ff0000]' is no name"),
    ],
)
def test_what_may_belong_to_the_graph_is_no_log_or_comment(file, text, message):
    with pytest.raises(verify.InputError, match=message):
        verify.read_dag(file("a.dot", text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.gv", "digraph {# top\n 0 -> 1;# x -> y\n 1 [k=v]#z\n 1 -> 2# the end\n};# done"),
        ("a.edges", "0 -> 1;# x -> y\n1 -> 2;#z"),
        ("a.txt", "2 3 4 my graph\n0\n1\n0\n1\n2\n0 0\n0 1\n1 1\n1 2\n"),
    ],
)
def test_remarks_are_left_out(file, name, text):
    assert verify.read_dag(file(name, text)).edges == [("0", "1"), ("1", "2")]


@pytest.mark.parametrize("mark", ['yfiles.foldertype="group"', ""])
def test_yed_has_labels_and_boxes(file, mark):
    dag = verify.read_dag(file("a.graphml", YED.format(mark=mark, head="n1::n0")))
    assert dag.to_json()["labels"] == {"n0": "fetch data", "n1::n0": "read"}
    with pytest.raises(verify.InputError, match="group box 'Stage'"):
        verify.read_dag(file("b.graphml", YED.format(mark=mark, head="n1")))
