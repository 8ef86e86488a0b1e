"""Mermaid flowcharts. LangGraph's are in test_branches.py."""

import html

import pytest

import verify
from verify.pebbling import dag as dags

EDGES = [("a", "c"), ("b", "c"), ("c", "d")]
PLAIN = "flowchart TD\n  a --> c\n  b --> c\n  c --> d\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="g.mmd", **options):
        (tmp_path / name).write_bytes(text.encode())
        return verify.read_dag(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", " \r\n"),
        "graph LR;a-->c;b-->c;c-->d",
        "Flowchart lr\na & b ---> c ==> d %% the end",
        "flowchart\na -- reads - twice --> c\nb ==>|x --> y| c\nc == so ==> d",
        'graph TD\na["x --> ]y"]:::big --> c((fetch (raw)))\nb [/in/] --> c>flag] --> d[("`**two\nlines**`")]',
        'graph TD\na@{ shape: cyl, label: "x, y}" } e1@--> c\ne1@{ animate: true }\nb -->\n c{{hex}} --> d',
        "graph TD\nsubgraph one [The (first)]\ndirection LR\nsubgraph two\na\nend\nb\nend\none\na & b --> c --> d",
        "---\ntitle: x --> y\n---\n%%{init: {\n'theme': 'dark'}}%%\n" + PLAIN + "%% d --> e\n",
        PLAIN + 'style a fill:#f9f\nclassDef x color:#fff;class a,b x\nclick a "x;y" _blank\naccDescr {\n d --> e\n}',
        f"```mermaid\n{PLAIN}```\n",
    ],
)
@pytest.mark.parametrize("name", ["g.mmd", "g.txt"])
def test_ways_to_type_one_graph(text, name, read):
    dag = read(text, name)
    assert (sorted(dag.nodes), sorted(dag.edges), dag.notes) == (list("abcd"), EDGES, ())


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("README.md", f"<!-- x -->\n# Plan\nx --> y\n\n```mermaid\n{PLAIN}```\nMore.", "line 6: the text around"),
        ("dag.html", f'<html><body><pre class="mermaid">\n{PLAIN}\n</pre></body></html>', "the text around"),
        ("dag.html", f'<div class="mermaid">{html.escape(PLAIN.strip())}</div>', "the text around"),
        ("g.mmd", PLAIN + "a ~~~ b", "line 5: an invisible link"),
        ("g.mmd", PLAIN.replace("c --> d", "c -. maybe .-> d"), "line 4: a dotted arrow counts"),
        ("g.mmd", PLAIN.replace("c --> d", "c--od"), "line 4: a link that ends in a circle"),
        ("g.mmd", PLAIN.replace("c --> d", "c -->|300| d"), "line 4: an edge's label is not read"),
    ],
)
def test_what_is_left_out_is_noted(name, text, words, read):
    dag = read(text, name)
    assert sorted(dag.edges) == EDGES
    assert [words in note for note in dag.notes] == [True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "d --- e", "line 5: between 'd' and 'e' the graph is undirected"),
        (PLAIN + "d <--> e", "line 5: .* undirected"),
        (PLAIN + "d -> e", "line 5: .* there is '-> e' where an arrow"),
        (PLAIN + "load data --> a", "line 5: .* there is 'data --> a'"),
        (PLAIN + "d -->", "line 5: .* the name of a node is due"),
        (PLAIN + "d[open --> e\nf[shut]", r"line 5: '\[' is never closed"),
        (PLAIN + "d --> box\nsubgraph box [Box]\ne\nend", "line 5: 'box' is a subgraph"),
        (PLAIN + "subgraph box\ne", "has no 'end'"),
        (PLAIN + "end", "line 5: 'end' closes no subgraph"),
        (PLAIN + "d --> a", "has the cycle"),
        (f"```mermaid\n{PLAIN}```\n" * 2, "lines 2 and 8 each begin a flowchart"),
        ("sequenceDiagram\na-->>b: hello", "no Mermaid flowchart"),
        ("flowchart TD\n", "no node"),
    ],
)
def test_what_is_no_dag_is_refused(text, message, read):
    with pytest.raises(verify.InputError, match=message):
        read(text)


def test_names_may_hold_marks_and_keywords(read):
    dag = read("graph TD\nload-0.a-->étape:1-->class\nclass --> endless --> 结果\nstyle --> subgraph-x")
    assert dag.nodes == ("load-0.a", "étape:1", "class", "endless", "结果", "style", "subgraph-x")
    assert len(dag.edges) == 5


def test_nextflows_numbered_nodes_get_their_labels(read):
    dag = read(
        'flowchart TB\n    subgraph " "\n    v0["Channel.fromPath"]\n    v1["Channel.fromPath"]\n    end\n'
        '    subgraph "QC [QC]"\n    v2(["TRIM"])\n    v3(( ))\n    end\n'
        "    subgraph A::B [B]\n    v4([ALIGN])\n    end\n"
        "    v0 --> v2\n    v2 -->|reads| v3\n    v3 --> v4\n    v1 --> v4\n"
    )
    labels = {"v0": "Channel.fromPath (v0)", "v1": "Channel.fromPath (v1)", "v2": "TRIM", "v4": "ALIGN"}
    assert dag.to_json()["labels"] == labels
    assert dag.parents == ((), (), (0,), (2,), (1, 3))


def test_a_decision_may_be_settled_by_the_label_of_an_edge(read):
    text = "graph TD\na --> ok{Fine?}\nok -->|Yes| ship\nok -- No --> mend"
    assert len(read(text).nodes) == 4
    assert "line 3: all edges from a decision count" in read(text).notes[0]
    assert read(text + " --> a", branch={"ok": "Yes"}).edges == [("a", "ok"), ("ok", "ship")]


def test_weights_come_from_a_nodes_fields(read):
    shown = read("graph TD\na@{ size: 300 } --> b@{ shape: rect, size: lots, cost: 2 }").to_json()
    assert (shown["sizes"], shown["costs"]) == ({"a": 300, "b": "lots"}, {"b": 2})


def test_limits_hold_before_the_rest_is_read(read, monkeypatch):
    row = " & ".join(f"n{k}" for k in range(2001))
    with pytest.raises(verify.InputError, match=r"line 2: .* 4,000,000 edges"):
        read(f"graph TD\n{row} --> {row.replace('n', 'm')}\n[")
    monkeypatch.setattr(dags, "MAX_NODES", 3)
    for text in (PLAIN + "[", "graph TD; a & b & c & d; ["):
        with pytest.raises(verify.InputError, match="a DAG may have"):
            read(text)
