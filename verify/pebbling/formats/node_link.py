"""NetworkX's node-link JSON, its short form with plain names and pairs, and NetworkX graphs themselves."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from verify.errors import InputError, located, quoted
from verify.pebbling.dag import UNDIRECTED, Builder, Dag, require_size
from verify.pebbling.formats.langgraph import metadata_of
from verify.reading.notes import note

_KEYS = (
    "nodes",
    "edges",
    "links",
    "sizes",
    "costs",
    "labels",
    "directed",
    "multigraph",
    "graph",
    "format",
    "notes",
    "$schema",
)


def from_graph(graph: Any) -> Dag:
    if not graph.is_directed():
        raise InputError(f"{UNDIRECTED}; use a DiGraph")
    require_size(len(graph.nodes), len(graph.edges))
    builder = Builder(graph.nodes)
    for node, attributes in graph.nodes(data=True):
        builder.describe(node, attributes)
    for tail, head, attributes in graph.edges(data=True):
        builder.describe_edge(tail, head, attributes)
        builder.link(tail, head)
    return builder.dag()


def from_document(document: object) -> Dag:
    if isinstance(document, list):
        document = {"edges": document}
    if not isinstance(document, Mapping) or not {"edges", "links"} & set(document):
        raise InputError('not a DAG: it has no "edges"')
    if "edges" in document and "links" in document:
        raise InputError('it has both "edges" and "links"')
    if document.get("directed", True) is not True:
        raise InputError(f'{UNDIRECTED}; "directed" must be true')
    if unread := [str(key) for key in document if key not in _KEYS]:
        note("a key is not read", *unread)
    builder, key = Builder(), "edges" if "edges" in document else "links"
    require_size(len(_listed(document, "nodes")) or 1, len(_listed(document, key)))
    for number, node in enumerate(_listed(document, "nodes"), 1):
        with located(f"node {number}"):
            builder.declare(name := name_of(_field(node, "id") if isinstance(node, Mapping) else node))
            if isinstance(node, Mapping) and len(node) > 1:
                builder.describe(name, metadata_of(node))
                builder.describe(name, {key: value for key, value in node.items() if key != "id"})
    link = builder.link_declared if "nodes" in document else builder.link
    for number, edge in enumerate(_listed(document, key), 1):
        with located(f"edge {number}"):
            ends = [_field(edge, "source"), _field(edge, "target")] if isinstance(edge, Mapping) else edge
            if not isinstance(ends, list | tuple) or len(ends) != 2:
                raise InputError(f"{quoted(edge)} is no pair of nodes")
            tail, head = map(name_of, ends)
            if isinstance(edge, Mapping) and len(edge) > 2:
                builder.describe_edge(tail, head, edge)
            link(tail, head)
    for node, label in labels.items() if isinstance(labels := document.get("labels"), Mapping) else ():
        if str(node) in builder.places:
            builder.describe(str(node), {"label": label})
    return builder.dag(weight_fault=_keep_weights(builder, document))


def _keep_weights(builder: Builder, document: Mapping[str, Any]) -> str | None:
    """Take `sizes` and `costs`. Returns what is wrong with them, which matters only if weights are wanted."""
    faults = []
    for weight in ("size", "cost"):
        if not isinstance(values := document.get(f"{weight}s", {}), Mapping):
            faults.append(f'"{weight}s" must be an object with a number for each name')
            continue
        for node, value in values.items():
            if str(node) not in builder.places:
                faults.append(f'"{weight}s" has {quoted(node)}, which is not among the nodes')
                continue
            if builder.attribute(str(node), weight) not in (None, value):
                note(f'"{weight}s" overrides the {weight} that a node gives itself', str(node))
            builder.describe(str(node), {weight: value})
    return "; ".join(faults[:3]) + f"; and {len(faults) - 3:,} more" * (len(faults) > 3) or None


def _listed(document: Mapping[str, Any], key: str) -> Any:
    if not isinstance(items := document.get(key, []), list | tuple):
        raise InputError(f'"{key}" must be a list, not {quoted(items)}')
    return items


def _field(item: Mapping[str, Any], key: str) -> Any:
    if key not in item:
        raise InputError(f'it has no "{key}"')
    return item[key]


def name_of(node: object) -> str:
    """NetworkX writes a tuple as a list, and the name is what Python would call that tuple."""
    return str(_plain(node, 0) if isinstance(node, list | tuple) else _checked(node))


def _plain(part: object, depth: int) -> object:
    if isinstance(part, list | tuple) and depth < 20:
        return tuple(_plain(inner, depth + 1) for inner in part)
    return float(part) if isinstance(part, Decimal) else _checked(part)


def _checked(part: object) -> object:
    if not isinstance(part, str | int | float | Decimal) or isinstance(part, bool):
        raise InputError(f"{quoted(part)} is no name for a node")
    if isinstance(part, str) and not part.isascii() and any("\ud800" <= c <= "\udfff" for c in part):
        raise InputError(f"the name {quoted(part)} is not valid Unicode")
    if isinstance(part, int) and part.bit_length() > 10_000:
        raise InputError("a node's number is too long")
    return part
