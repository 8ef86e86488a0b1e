"""LangGraph's objects: a `StateGraph`, compiled or not, or the drawable graph that `get_graph()` returns."""

from collections.abc import Mapping
from typing import Any

from verify.errors import InputError, error_text, quoted
from verify.pebbling.dag import Builder, Dag
from verify.reading.notes import note


def is_langgraph(graph: object) -> bool:
    return any(kind.__module__.startswith(("langgraph.", "langchain_core.")) for kind in type(graph).__mro__)


def from_langgraph(graph: Any) -> Dag:
    try:
        compiled = graph.compile() if hasattr(graph, "compile") else graph
        drawn = compiled.get_graph() if hasattr(compiled, "get_graph") else compiled
        nodes, edges = list(drawn.reid().nodes.values()), drawn.reid().edges
    except Exception as error:
        raise InputError(f"LangGraph cannot draw it: {error_text(error)}") from None
    builder, written = Builder(node.id for node in nodes), getattr(compiled, "builder", None)
    for node in nodes:
        builder.describe(node.id, node.metadata or {})
    for tail, routers in getattr(written, "branches", {}).items():
        if any(router.ends is None for router in routers.values()):  # LangGraph draws an edge to the end in their place
            cause = f"the conditional edges from {quoted(tail)} do not say where they may lead"
            raise InputError(f"{cause}; give add_conditional_edges a list of the nodes")
    for edge in edges:
        builder.describe_edge(edge.source, edge.target, {"conditional": edge.conditional, "data": edge.data})
        builder.link(edge.source, edge.target)
    dag = builder.dag()
    kept = set(dag.nodes)
    for tails, head in sorted(getattr(written, "waiting_edges", ())):
        if head in kept and (absent := [tail for tail in tails if tail not in kept]):
            note(f"{quoted(head)} is kept, though LangGraph would wait for a node that is left out", *absent)
    return dag


def metadata_of(node: Mapping[str, Any]) -> Mapping[str, Any]:
    """In LangGraph's JSON, the attributes that `add_node` was given."""
    return metadata if isinstance(metadata := node.get("metadata"), Mapping) else {}
