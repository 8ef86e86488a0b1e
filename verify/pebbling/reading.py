"""From whatever names a DAG to a `Dag`."""

import os
import re
from collections.abc import Callable, Mapping
from graphlib import TopologicalSorter
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from verify.errors import InputError, located, quoted, suggestion
from verify.pebbling.branches import taking
from verify.pebbling.dag import Dag, reversed_dag, titled
from verify.pebbling.families import FAMILIES, build
from verify.pebbling.formats import dot, numbered
from verify.pebbling.formats.counting.census import is_long
from verify.pebbling.formats.counting.documents import count_json
from verify.pebbling.formats.dask import from_dask, is_dask
from verify.pebbling.formats.dependencies import from_dependencies, from_sorter, is_dependencies
from verify.pebbling.formats.edges.plain import from_edge_list
from verify.pebbling.formats.edges.table import from_csv
from verify.pebbling.formats.graphml import from_graphml
from verify.pebbling.formats.langgraph import from_langgraph, is_langgraph
from verify.pebbling.formats.mermaid.reading import from_mermaid, is_mermaid
from verify.pebbling.formats.node_link import from_document, from_graph
from verify.pebbling.reading_options import Branch, Dim, read_branch, read_dim
from verify.reading.arguments import flag
from verify.reading.files import FileName, parse_json, read_text, shown
from verify.reading.notes import note, reads_files
from verify.reading.specs import gallery_folder, load_object, names_object

if TYPE_CHECKING:
    import networkx

Graph: TypeAlias = Union[Dag, "networkx.DiGraph[Any]", Mapping[Any, Any], FileName, object]

EXAMPLES = {
    "report": "An agent reads three papers, compares them and writes a checked report.",
    "incident": "An agent traces an outage and writes it up. Its values have sizes in tokens, and its steps costs.",
}


def _from_json(text: str) -> Dag:
    if is_long(text):
        count_json(text)
    return _from_document(parse_json(text))


def _from_document(document: Any) -> Dag:
    return from_dependencies(document) if is_dependencies(document) else from_document(document)


# Each format's suffixes, how its content is told, and its reader.
_FORMATS: list[tuple[tuple[str, ...], Callable[[str], object], Callable[[str], Dag]]] = [
    ((".json",), re.compile(r"\s*+(\{|\[\s*+[\[{])").match, _from_json),
    ((".mmd", ".mermaid"), is_mermaid, from_mermaid),
    ((".graphml", ".xml"), re.compile(r"\s*+<(\?xml|!|(\w++:)?graphml)").match, from_graphml),
    ((".dot", ".gv"), dot.opening, dot.from_dot),
    ((".dimacs", ".col", ".cnf"), numbered.is_dimacs, numbered.from_dimacs),
    ((".kthlist", ".kth"), numbered.is_kthlist, numbered.from_kthlist),
    ((".hdag",), numbered.is_hyperdag, numbered.from_hyperdag),
]
# Those that no interface's file has.
DAG_SUFFIXES = {".edges", ".edgelist", ".onnx", *(suffix for suffixes, _, _ in _FORMATS for suffix in suffixes)} - {
    ".json"
}
# GML, Pajek and the like would pass for edge lists.
_FOREIGN_SUFFIXES = (".gml", ".gexf", ".adjlist", ".net", ".yaml", ".yml", ".toml", ".tgf")
_FOREIGN = re.compile(r"\s*+(graph\s*+\[|\*[Vv]ertices|```)")


@reads_files
def read_dag(
    graph: Graph,
    *,
    reverse: bool = False,
    branch: Branch | None = None,
    dim: Dim | None = None,
    encoding: str | None = None,
) -> Dag:
    """Read a DAG from a file, the gallery or a Python object.

    Parameters
    ----------
    graph : str, path, networkx.DiGraph, dict or Dag
        A file (`-` is stdin), a gallery name such as "bitrev:8", an object's name such as "file.py:graph", a NetworkX
        graph, the content of a JSON file, a mapping from tasks to their dependencies, a `TopologicalSorter`, a Dask
        collection, a LangGraph graph or an ONNX model. An edge leads from a value to one that is computed from it.
    reverse : bool
        Whether the edges lead the other way, from a target to what it needs.
    branch : dict, optional
        The conditional edges that are taken, as {"route": "tech"} or {"route": ["tech", "sales"]}.
    dim : dict, optional
        The symbolic dimensions of an ONNX model, as {"batch": 2}.
    encoding : str, optional
        The file's encoding, such as "cp1251". By default it is detected.

    Returns
    -------
    Dag
        Its `notes` say what was left out or assumed in reading, and on which line.

    Raises
    ------
    InputError
        If the input is no DAG, or can be read in two ways. The message names the place and the cause.

    Examples
    --------
    >>> dag = read_dag({"edges": [["a", "b"], ["a", "b"]]})
    >>> dag.edges
    [('a', 'b')]
    >>> dag.notes
    ("edge 2: a repeated edge counts once: 'a -> b'.",)
    """
    reverse, branches, dims = flag("reverse", reverse), read_branch(branch), read_dim(dim)
    with taking(branches):
        dag = _read(graph, dims)
    if dims and (dag is graph or dag._reordered is None):
        raise InputError("dim: dimensions are set only as an ONNX model is read")
    if dag._drawn_backwards_by and not reverse:
        note(
            f"The arrows of {dag._drawn_backwards_by} lead from a target to what it needs; give --reverse to turn them"
        )
    return reversed_dag(dag) if reverse else dag


def _read(graph: Graph, dims: Mapping[str, int]) -> Dag:
    if not isinstance(graph, str | os.PathLike):
        return _from_object(graph, dims)
    with located(shown(graph)):
        if not isinstance(graph, str) or graph == "-" or os.path.isfile(graph):  # noqa: PTH113 (never raises)
            return titled(_read_file(graph, dims), Path(shown(graph)).name)
        name = graph.partition(":")[0]
        if name in FAMILIES:
            return build(graph)
        if graph in EXAMPLES:
            return titled(_read_file(gallery_folder() / "dags" / f"{graph}.dot", dims), graph)
        if names_object(graph):
            return _from_object(load_object(graph), dims)
        if os.path.lexists(graph) or re.search(r"[./\\]", name):
            return _read_file(graph, dims)
        hint = suggestion(name, [*FAMILIES, *EXAMPLES]) or "; `verify models` lists them"
        raise InputError(f"no such file or gallery DAG{hint}")


def _from_object(graph: Any, dims: Mapping[str, int]) -> Dag:
    if isinstance(graph, Dag):
        return graph
    if not isinstance(graph, type) and is_dask(graph):
        _require_extra("dask", "a Dask graph")
        return from_dask(graph)
    if type(graph).__name__ == "ModelProto":
        from verify.pebbling.formats.onnx.model import from_model

        return from_model(graph, dims)
    if graph is None or isinstance(graph, bytes | int | float | tuple | set | type):
        raise InputError(f"graph: {quoted(graph)} is no DAG; give a file, a gallery name, a DiGraph or a dictionary")
    if hasattr(graph, "is_directed"):
        return from_graph(graph)
    if isinstance(graph, TopologicalSorter):
        return from_sorter(graph)
    if is_langgraph(graph):
        return from_langgraph(graph)
    return _from_document(graph)


def _require_extra(library: str, what: str) -> None:
    if find_spec(library) is None:
        raise InputError(f"reading {what} needs the extra [{library}]: in a clone, run pip install '.[{library}]'")


def _read_file(path: FileName, dims: Mapping[str, int]) -> Dag:
    if Path(path).suffix.lower() == ".onnx":
        _require_extra("onnx", "an ONNX model")
        from verify.pebbling.formats.onnx.model import from_file

        return from_file(path, dims)
    text, suffix = read_text(path), Path(path).suffix.lower()
    if not text.strip():
        raise InputError("not a DAG: it is empty")
    if suffix in _FOREIGN_SUFFIXES or (_FOREIGN.match(text) and not is_mermaid(text)):
        raise InputError("this format is not read; write JSON, DOT, GraphML, a Mermaid flowchart or an edge list")
    by_suffix = (read for suffixes, _, read in _FORMATS if suffix in suffixes)
    by_content = (read for _, looks_like, read in _FORMATS if looks_like(text))
    read = next(by_suffix, None) or (None if suffix in (".edges", ".edgelist", ".csv") else next(by_content, None))
    return (read or (from_csv if suffix == ".csv" else from_edge_list))(text)
