"""LangGraph's graphs as the library itself writes them, `--branch`, `--reverse`, and mappings of dependencies."""

import json
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import TypedDict

import pytest
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

import verify
from tests.pebbling.formats.running import main


class State(TypedDict):
    way: str


def agent():
    """A router, one of whose branches has a loop and another a node that retries."""
    graph = StateGraph(State)
    for name in ("route", "billing", "tech aid", "tools", "sales", "répondre"):
        graph.add_node(name, lambda state: {}, metadata={"size": len(name), "cost": 2})
    graph.add_edge(START, "route")
    graph.add_conditional_edges("route", lambda s: s["way"], {"b": "billing", "t": "tech aid", "s": "sales", "e": END})
    graph.add_conditional_edges("tech aid", lambda state: "répondre", ["tools", "répondre"])
    graph.add_conditional_edges("sales", lambda state: "répondre", ["sales", "répondre"])
    for edge in (("tools", "tech aid"), ("billing", "répondre"), ("répondre", END)):
        graph.add_edge(*edge)
    return graph


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    folder, compiled = tmp_path_factory.mktemp("agent"), agent().compile()
    drawn = compiled.get_graph()
    (folder / "g.json").write_text(json.dumps(drawn.to_json()))
    (folder / "g.mmd").write_text(drawn.draw_mermaid(), encoding="utf-8")
    return [agent(), compiled, drawn, drawn.to_json(), folder / "g.json", folder / "g.mmd"]


@pytest.mark.parametrize(
    ("way", "branch"),
    [
        ("b", {"route": "billing"}),
        ("t", ["route=tech aid", "tech aid=répondre"]),
        ("s", {"route": "s", "sales": "répondre"}),
        ("e", "route=__end__"),
    ],
)
def test_a_branch_keeps_the_nodes_that_langgraph_runs(way, branch, forms):
    ran = [START, *(name for update in forms[1].stream({"way": way}) for name in update)]
    for form in forms:
        dag = verify.read_dag(form, branch=branch)
        assert sorted(dag.nodes) == sorted(ran)
        assert sorted(dag.edges) == sorted(pairwise(ran))
        assert dag.to_json()["sizes"] == {name: len(name) for name in ran[1:]}
        assert any("only other branches reach them" in note for note in dag.notes)


@pytest.mark.parametrize(
    ("branch", "message"),
    [
        (None, "from 'route' to .* is conditional.* --branch route=__end__"),
        ({"route": "tech aid"}, "from 'tech aid' to .* is conditional"),
        ({"route": "tech aid", "tech aid": "tools"}, "has the cycle"),
        ({"route": "sales", "sales": "sales"}, "has the cycle sales -> sales"),
        ({"ruote": "billing"}, "did you mean 'route'"),
        ({"route": "tools"}, "they lead to '__end__', 'billing', 'sales' and 'tech aid'"),
        (["route"], "write FROM=TO"),
    ],
)
def test_a_choice_that_is_missing_or_wrong_is_named(branch, message, forms):
    for form in forms:
        with pytest.raises(verify.InputError, match=message):
            verify.read_dag(form, branch=branch)


def test_several_branches_of_one_router(forms):
    flags = "--branch", "route=billing", "--branch", "route=sales", "--branch", "sales=répondre"
    assert json.loads(main("capacity", forms[-1], *flags, "--json"))["upper"] == 3


def test_a_router_that_does_not_say_where_it_leads_is_refused():
    graph = StateGraph(State).add_node("a", lambda s: {}).add_node("b", lambda s: {}).add_edge(START, "a")
    with pytest.raises(verify.InputError, match="from 'a' do not say where"):
        verify.read_dag(graph.add_conditional_edges("a", lambda state: "b"))


def test_each_edge_of_a_dot_statement_is_conditional_unless_it_is_also_plain(tmp_path):
    (path := tmp_path / "g.dot").write_text('digraph { "r=1" -> {a b c} [conditional=true]; "r=1" -> c; b -> d }')
    assert verify.read_dag(path, branch="r=1=a").edges == [("r=1", "a"), ("r=1", "c")]


@pytest.mark.parametrize("options", [{"branch": {"x0": "x1"}}, {"dim": {"n": 1}}])
def test_an_option_with_no_use_is_refused(options):
    with pytest.raises(verify.InputError, match=f"^{next(iter(options))}: "):
        verify.read_dag("chain:1", **options)


def test_every_command_reverses_and_keeps_the_weights(tmp_path):
    (path := tmp_path / "g.dot").write_text("digraph { c [size=5]; c -> a; c -> b }")
    (tmp_path / "order").write_text("c")
    (tmp_path / "f.py").write_text("def f(node, inputs): return sorted(inputs)")
    shown = json.loads(main("models", path, "--reverse"))
    assert (shown["edges"], shown["sizes"]) == ([["a", "c"], ["b", "c"]], {"c": 5})
    flags = "--reverse", "--weighted", "--json"
    assert json.loads(main("capacity", path, *flags))["upper"] == 7
    assert json.loads(main("frontier", path, "--context", 7, *flags))["frontier"][0]["calls"] == 1
    assert json.loads(main("replay", path, tmp_path / "order", "--context", 7, *flags))["legal"]
    run = "--oracle", f"{tmp_path / 'f.py'}:f", "--inputs", "free", "--journal", tmp_path / "journal"
    assert json.loads(main("run", path, "--context", 7, *run, *flags))["outputs"] == {"c": ["a", "b"]}


@pytest.mark.parametrize(("a", "b", "c"), ["abc", ("nodes", "edges", "links"), ("x", "edges", "y"), (1, 2, 3)])
def test_a_mapping_of_dependencies_in_each_form(a, b, c, tmp_path):
    tasks = {a: [], b: [a], c: [a, b]}
    (path := tmp_path / "g.json").write_text(json.dumps(tasks))
    sorter = TopologicalSorter(tasks)
    described = {task: {"Depends on": needs, "size": 3} for task, needs in tasks.items()}
    for form in (tasks, {b: {a}, c: (a, b)}, {a: None, b: [a], c: {b, a}}, described, path, sorter):
        assert sorted(verify.read_dag(form).to_json()["edges"]) == sorted(
            [str(tail), str(head)] for tail, head in [(a, b), (a, c), (b, c)]
        )
    assert list(sorter.static_order()) == [a, b, c]
    assert set(verify.read_dag(described).to_json()["sizes"].values()) == {3}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"a": [], "b": 3}, "task 'b': give a list"),
        ({"a": [], "b": "a, c"}, "task 'b': give a list"),
        ({"a": [], "b": [{"a": 1}]}, "task 'b': a mapping is no name"),
        ({"a": [], "b": {"after": ["a"]}}, "'after' may list its dependencies"),
        ({"a": [], "b": {"a": {}}}, "'a' may list its dependencies"),
        ({"a": ["b"], "b": ["a"]}, "has the cycle"),
        ({"nodes": ["a", "b"], "egdes": [["a", "b"]]}, 'no "edges"'),
        ({"vertices": ["a", "b"], "arcs": [["a", "b"]]}, "task 'arcs': a list of 2 is no task"),
        ({"name": "x", "version": "1"}, 'no "edges"'),
    ],
)
def test_other_mappings_are_not_taken_for_one(document, message):
    with pytest.raises(verify.InputError, match=message):
        verify.read_dag(document)


def test_a_node_that_only_a_command_reaches_is_noted():
    graph = StateGraph(State).add_node("a", lambda s: Command(goto="b")).add_node("b", lambda s: {})
    assert "it is a source; a router may not say" in verify.read_dag(graph.add_edge(START, "a")).notes[-1]


def test_models_imports_a_file_once_and_keeps_its_prints_out_of_the_answer(tmp_path):
    log = tmp_path / "log"
    (tmp_path / "job.py").write_text(f"print('hi'); open({str(log)!r}, 'a').write('x'); tasks = {{'b': ['a']}}")
    assert json.loads(main("models", f"{tmp_path / 'job.py'}:tasks"))["edges"] == [["a", "b"]]
    assert log.read_text() == "x"
