import json
import random

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from verify.pebbling.formats.dot import from_dot, to_dot


@pytest.fixture
def read(tmp_path):
    def read(content, name="dag"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return verify.read_dag(tmp_path / name)

    return read


def shape(dag):
    return " ".join(dag.names), " ".join(sorted(f"{tail}>{head}" for tail, head in dag.edges))


def graphml(body, default="directed"):
    opening = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    return f'{opening}<graph edgedefault="{default}">{body}</graph></graphml>'


def nodes(*names):
    return "".join(f'<node id="{name}"/>' for name in names)


def hyperdag(graph):
    pins = [f"{k} {v - 1}" for k, u in enumerate(reversed(list(graph))) for v in (u, *graph.successors(u))]
    ids = [f"{k} 1 % weight" for k in range(len(graph))]
    return "\n".join([f"{len(graph)} {len(graph)} {len(pins)}", *ids, *ids[::-1], *pins])


WRITERS = {
    ".json": lambda g: json.dumps(nx.node_link_data(g, edges="links")),
    ".graphml": lambda g: "\n".join(nx.generate_graphml(g)),
    ".dot": lambda g: to_dot(verify.read_dag(g)),
    ".edges": lambda g: "\n".join([*map(str, g), *nx.generate_edgelist(g)]),
    ".csv": lambda g: "\n".join(["Target,Source", *(f",{v}" for v in g), *(f"{v},{u}" for u, v in g.edges)]),
    ".kthlist": lambda g: f"c a comment\n{len(g)}\n" + "".join(f"{v} : {' '.join(map(str, g.pred[v]))} 0\n" for v in g),
    ".dimacs": lambda g: f"c x\np edge {len(g)} {len(g.edges)}\n" + "".join(f"e {u} {v}\n" for u, v in g.edges),
    ".hdag": hyperdag,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_is_read_with_or_without_its_suffix(read, suffix):
    rng = random.Random(0)
    for _ in range(25):
        graph = nx.empty_graph(range(1, rng.randint(2, 9)), nx.DiGraph)
        graph.add_edges_from((u, v) for u in graph for v in graph if u < v and rng.random() < 0.3)
        text = WRITERS[suffix](graph)
        for content, name in ((text, f"a{suffix}"), (text.replace("\n", "\r\n").encode("utf-16"), "a.txt")):
            dag = read(content, name)
            assert dag.parents == verify.read_dag(graph).parents
            assert dag.names == tuple(str(v - (suffix == ".hdag")) for v in graph)


@pytest.mark.parametrize(
    ("content", "names", "edges"),
    [
        ("digraph { subgraph cluster_0 { a -> b } b -> c }", "a b c", "a>b b>c"),
        ("digraph { a -> {b -> c} }", "a b c", "a>b a>c b>c"),
        ("digraph { a:o -> b:i:n; b:o -> c }", "a b c", "a>b b>c"),
        ('strict DiGraph "g" { "node"; "a\\"b" -> a; "a" -> b,c }', 'node a"b a b c', 'a"b>a a>b a>c'),
        (
            '/* x */ digraph { // y\n# z\nrankdir=LR; node [a="];", b=<<i>x</i>>][c=1] a -> "b" + "c" [w=-.5] }',
            "a bc",
            "a>bc",
        ),
        ("digraph { subgraph s { a } subgraph s { b } -> 1 -> é; a -> 1 }", "a b 1 é", "1>é a>1 b>1"),
        (
            graphml('<node id="a"><graph>' + nodes("b", "c") + '<edge source="b" target="c"/></graph></node>'),
            "a b c",
            "b>c",
        ),
        (graphml('<node id="a" yfiles.foldertype="group"><graph>' + nodes("b") + "</graph></node>"), "b", ""),
        (graphml('<edge source="b" target="a" directed="true"/>' + nodes("a", "b"), "undirected"), "a b", "b>a"),
        (graphml('<node id="a"><data key="k"><node id="x"/></data></node>'), "a", ""),
        ('{"nodes": [2, 1], "edges": [[1, 2], ["1", 2]]}', "2 1", "1>2"),
        (
            '{"nodes": [{"id": [0, 1]}, {"id": "b"}], "edges": [{"source": [0, 1], "target": "b"}]}',
            "(0, 1) b",
            "(0, 1)>b",
        ),
        ('[["a", "b"]]', "a b", "a>b"),
        ("# steps\nc d\np edge\nlone\nd p # why", "c d p edge lone", "c>d d>p p>edge"),
        ('a->b -> "c d";\nb -> e;', "a b c d e", "a>b b>c d b>e"),
        ("a -> b\t# first\nb\t->\t%0;%0→d", "a b %0 d", "%0>d a>b b>%0"),
        ("a b\t1\nb c\t2", "a b c", "a>b b>c"),
        ("a\tb # first\nb\tc", "a b c", "a>b b>c"),
        ('task,depends on\nc,"a, b"\na,-\nb,none', "a b c", "a>c b>c"),
        ("[[[[0, 1], 2], 3]]", "((0, 1), 2) 3", "((0, 1), 2)>3"),
        ("1 2 0.5\n2 3 1", "1 2 3", "1>2 2>3"),
        ("read it\tsum up\nsum up\tsend", "read it sum up send", "read it>sum up sum up>send"),
        ("source target\na b", "a b", "a>b"),
        ("input output\ninput x\nx output", "input output x", "input>output input>x x>output"),
        ("a,b\nb,c\nd,", "a b c d", "a>b b>c"),
        ("My steps\n\nTask;Depends on;Note\nb;a;x\na;;y", "a b", "a>b"),
        ("3\n1 :\n\n2:1\n3 : 1 2", "1 2 3", "1>2 1>3 2>3"),
        ("%%MatrixMarket x\n2 3 3\n0\n1\n2\n0\n1\n1 2\n0 0\n1 1", "0 1 2", "2>1"),
    ],
)
def test_what_a_file_means(read, content, names, edges):
    assert shape(read(content)) == (names, edges)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a b\nb c\nc a\nc d", "cycle (a -> b -> c -> a|b -> c -> a -> b|c -> a -> b -> c)"),
        ("a b\nb b", "line 2: not a DAG: node 'b' has an edge to itself"),
        ("graph { a -- b }", "line 1: the graph is undirected"),
        ("digraph {\na -- b }", "line 2: the graph is undirected"),
        ("a -- b", "undirected"),
        ("Source,Target,Type\na,b,Undirected", "line 2: the graph is undirected"),
        ('{"directed": false, "nodes": [], "edges": []}', "undirected"),
        (graphml(nodes("a", "b") + '<edge source="a" target="b"/>', "undirected"), "undirected"),
        ("digraph { a } digraph { b }", "a file holds one graph"),
        ("digraph { a -> }", "where a name is due"),
        ("digraph { a -> b", "the file ends"),
        ('digraph { "a }', "never closed"),
        ("digraph { 2b -> c }", "'2b' is no name"),
        ("digraph {" + "{" * 500, "nested more than"),
        (graphml(nodes("a") + '<edge source="a" target="b"/>'), "line 1: 'b' is not among the nodes"),
        (graphml(nodes("a") + "</graph><graph>"), "a second graph"),
        (graphml("<hyperedge/>"), "hyperedge"),
        ('<!DOCTYPE graphml [<!ENTITY x "y">]>' + graphml(nodes("&x;")), "entities"),
        ("<graphml><graph>", "not valid XML"),
        (
            '{"nodes": ["plan", "b"], "edges": [["plna", "b"]]}',
            "edge 1: 'plna' is not among the nodes .did you mean 'plan'",
        ),
        ('{"nodes": ["a", "a"], "edges": []}', "node 2: node 'a' is repeated"),
        ('{"nodes": [], "edges": []}', "no node"),
        ('{"variables": 1}', 'no "edges"'),
        ("a plan\nPlan b", "line 2: 'Plan' and 'plan' differ only in case"),
        ("source,target\n1,2.0\n2,3.0", "'2' and '2.0' differ only"),
        ("4 3\n0 1\n1 2\n2 3", "may be a header"),
        ("u v\n0 1\n1 2", "may be a header"),
        ("a,b -> c", "'a,b' is no plain name"),
        ("a--b", "undirected"),
        ("graph [\n directed 1\n]", "not read"),
        ("```mermaid\npie\n```", "not read"),
        ("a b c\nb d", "line 1: 3 items"),
        ("before,after\na,b\nb,c", "may be a header or an edge"),
        ("3\n1 :\n2 : 3\n3 :", "line 3: 3 is not below 2"),
        ("3\n1 :\n2 : 1", "promises 3 nodes, and 2 follow"),
        ("p cnf 2 1\n1 2 0", "a formula"),
        ("p edge 2 2\ne 1 2", "promises 2 edges, and 1 follow"),
        ("p edge 2 2\ne 1 2\ne 1 2", "line 3: the edge from 1 to 2 is repeated"),
        ("p edge 2 1\ne 0 1", "line 2: 0 is no number of a node"),
        ("p edge 99999999999 0", "they run from 1 to 1,000,000"),
        ("1 2 2\n0\n0\n1\n0 0", r"promises 1 \+ 2 \+ 2 lines, and 4 follow"),
        ("1 2 2\n0\n0\n0\n0 0\n0 1", "line 4: node 0 is repeated"),
    ],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(verify.InputError, match=f"dag: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("fft:6", "not a power of 2"),
        ("grid", "as in grid:3"),
        ("grid:0", "at least 1"),
        ("matmul:100000", "nodes and 4,000,000 edges at most"),
        ("tree:999999", "at most"),
        ("piramid:3", "did you mean 'pyramid'"),
    ],
)
def test_a_bad_family_is_refused(name, message):
    with pytest.raises(verify.InputError, match=message):
        verify.read_dag(name)


@given(st.lists(st.text(st.sampled_from('a1 "\\\n{};-></*é'), max_size=5), min_size=2, max_size=5, unique=True))
def test_dot_keeps_any_name_or_refuses_it(names):
    dag = verify.read_dag({"nodes": names, "edges": [names[:2]]})
    try:
        text = to_dot(dag)
    except verify.InputError:
        assert any("\\" in name for name in names)
    else:
        assert from_dot(text) == dag


@settings(max_examples=400)
@given(suffix=st.sampled_from(list(WRITERS)), rng=st.randoms(use_true_random=True))
def test_a_damaged_file_is_a_dag_or_a_clean_refusal(tmp_path_factory, suffix, rng):
    characters = list(WRITERS[suffix](nx.DiGraph([(1, 2), (1, 3), (2, 3)])))
    for _ in range(rng.randint(1, 4)):
        characters[rng.randrange(len(characters))] = rng.choice(["", "", *'0 1\n",:{}[]<>-%#c²'])
    path = tmp_path_factory.getbasetemp() / f"damaged{rng.choice([suffix, ''])}"
    path.write_text("".join(characters), encoding="utf-8")
    try:
        outcome = verify.read_dag(path).nodes
    except verify.InputError as error:
        outcome = "\n" not in str(error)
    assert outcome
