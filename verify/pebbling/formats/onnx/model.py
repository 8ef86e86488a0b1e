"""An ONNX model as a DAG with a node for each tensor, and the same model with its operators in another order."""

import shlex
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError, EncodeError, Message
from onnx import GraphProto, ModelProto, NodeProto, TensorProto

from verify.errors import InputError, printable, quoted, suggestion
from verify.pebbling.dag import Builder, Dag, Unknown, require_size
from verify.pebbling.formats.onnx.shapes import Shapes, operands, sources, subgraphs
from verify.reading.files import FileName, read_bytes
from verify.reading.notes import note


def from_file(path: FileName, dims: Mapping[str, int]) -> Dag:
    """Weights in files of their own are not loaded: the model has their shapes."""
    try:
        model = onnx.load_model_from_string(read_bytes(path))
    except DecodeError:
        raise InputError("not an ONNX model, or one that is cut short") from None
    return from_model(model, dims, Path(path).absolute().parent)


def from_model(model: ModelProto, dims: Mapping[str, int], folder: Path | None = None) -> Dag:
    graph = model.graph
    if not model.HasField("graph"):
        raise InputError("not an ONNX model: it has no graph")
    require_size(max(1, len(graph.node), len(graph.initializer)))
    tensors = [*sources(graph), *(name for node in graph.node for name in node.output if name)]
    require_size(len(tensors))
    reads = [operands(node) for node in graph.node]
    require_size(1, sum(len(reads[k]) * sum(map(bool, node.output)) for k, node in enumerate(graph.node)))
    _require_text(model)
    builder = Builder(tensors)
    for node, names in zip(graph.node, reads, strict=True):
        if missing := [name for name in names if name not in builder.places]:
            raise InputError(f"an operator {quoted(node.op_type)} reads {quoted(missing[0])}, which nothing makes")
        for result in filter(None, node.output):
            for name in names:
                builder.link(name, result)
    shapes = Shapes(model, dims, folder)
    builder.dag()  # which refuses a cycle
    shapes.infer(graph, _sorted(graph, reads))
    for name in dims:
        if name not in shapes.settable:
            known = _open_dims(model)
            hint = suggestion(name, known) or f"; its inputs have {', '.join(map(quoted, known[:8])) or 'none'}"
            raise InputError(f"dim: the model has no symbolic dimension {quoted(name)}{hint}")
    for name, size in _sizes(graph, tensors, shapes):
        builder.describe(name, {"size": size})
    _note_differences(graph, {name for names in reads for name in names})
    dag = builder.dag()
    vars(dag).update(_reordered=partial(_reordered, model, folder))
    return dag


def _require_text(message: Any) -> None:
    """Protobuf hands over bytes where a name is not valid UTF-8."""
    for field in message.DESCRIPTOR.fields:  # `ListFields` would copy the weights
        if field.type in (field.TYPE_STRING, field.TYPE_MESSAGE):
            value = getattr(message, field.name)
            is_one = isinstance(value, str | bytes | Message)
            for item in [value] * message.HasField(field.name) if is_one else value:
                if isinstance(item, Message):
                    _require_text(item)
                elif isinstance(item, bytes) and field.name != "doc_string":
                    raise InputError(f"not an ONNX model: a field {quoted(field.name)} is not valid UTF-8")


def _sorted(graph: GraphProto, reads: list[list[str]]) -> list[NodeProto]:
    """ONNX asks for an order in which the operators can run, but runtimes do not, so some files have none."""
    makers = {name: k for k, node in enumerate(graph.node) for name in node.output}
    before = {k: [makers[name] for name in names if name in makers] for k, names in enumerate(reads)}
    return [graph.node[k] for k in TopologicalSorter(before).static_order()]


def _open_dims(model: ModelProto) -> list[str]:
    shapes = Shapes(model, {}, None)
    shapes.infer(model.graph, [])
    return list(dict.fromkeys(dim for value in model.graph.input for dim in shapes.open_dims(value.name)))


def _sizes(graph: GraphProto, tensors: list[str], shapes: Shapes) -> Iterator[tuple[str, int | Unknown]]:
    unset = list(dict.fromkeys(dim for value in graph.input for dim in shapes.open_dims(value.name)))
    makers = {name: node.op_type for node in graph.node for name in node.output}
    for name in tensors:
        if (size := shapes.size(name)) is not None:
            yield name, size
            continue
        shape = printable(shapes.spelled(name)[:200])
        cause = f"it is {shape}" if shape != "unknown" else "its shape is unknown"
        cause += f" after {quoted(makers[name])}" if name in makers else ""
        flags = [f"--dim {printable(shlex.quote(f'{dim[:200]}=N'))}" for dim in (unset or shapes.open_dims(name))[:8]]
        remedy = " ".join(flags) or "its size with --weights"
        yield name, Unknown(shape).because(shapes.faults.get(name) or f"{cause}; give {remedy}")


def _note_differences(graph: GraphProto, read: set[str]) -> None:
    """Where the game asks for less than running the model does."""
    if several := [node.op_type for node in graph.node if sum(map(bool, node.output)) > 1]:
        note("an operator with several outputs counts as a step for each", *several)
    if nested := [node.op_type for node in graph.node if any(subgraphs(node))]:
        note("an operator with subgraphs is one step, and the tensors inside are not counted", *nested)
    if inner := [value.name for value in graph.output if value.name in read]:
        note("an output that an operator also reads is not held to the end", *inner)


def _reordered(original: ModelProto, home: Path | None, order: Sequence[Hashable], folder: Path) -> bytes:
    """Each operator takes the place of its first output in the order, which holds the sources too."""
    graph = original.graph
    if home and _has_external_data(graph) and folder.resolve() != home.resolve():
        raise InputError("the model's weights are in files beside it, so write it into the same folder")
    ranks = {name: rank for rank, name in enumerate(order)}
    last = len(ranks)
    nodes = sorted(graph.node, key=lambda node: min((ranks.get(name, last) for name in node.output), default=last))
    made = set(sources(graph))
    for node in nodes:
        if early := [name for name in operands(node) if name not in made]:
            raise InputError(f"the model cannot run in this order, which reads {quoted(early[0])} before it is made")
        made.update(node.output)
    (model := ModelProto()).CopyFrom(original)
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    try:
        return bytes(model.SerializeToString())
    except (EncodeError, ValueError):
        raise InputError("the model is too large for one file; save it with external data, and give that") from None


def _has_external_data(graph: GraphProto) -> bool:
    tensors = *graph.initializer, *(attribute.t for node in graph.node for attribute in node.attribute)
    inner = (subgraph for node in graph.node for subgraph in subgraphs(node))
    return any(t.data_location == TensorProto.EXTERNAL for t in tensors) or any(map(_has_external_data, inner))
