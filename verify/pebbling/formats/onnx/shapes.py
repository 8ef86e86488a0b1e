"""The shape of each tensor of a model, from those of its inputs.

ONNX's own inference goes through the operators in order, but stops short where a model computes a shape, as exporters
do with Shape, Gather, Div, Where and Concat. So it is asked about one operator at a time, and between two questions the
small tensors that depend only on shapes and constants are evaluated, by ONNX's reference operators.

>>> model = onnx.parser.parse_model('''<ir_version: 8, opset_import: ["": 17]>
...     g (float[n, 6] x) => (float[?] y) { s = Shape(x)  t = ReduceProd(s)  y = Reshape(x, t) }''')
>>> shapes = Shapes(model, {"n": 2}, folder=None)
>>> shapes.infer(model.graph, model.graph.node)
>>> shapes.size("y")
48
"""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from math import prod
from pathlib import Path

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, TypeProto, helper, numpy_helper

from verify.errors import printable, quoted

_SMALL = 1024  # elements of a tensor that may hold a shape
_STANDARD = ("", "ai.onnx")
# Operators whose work is bounded by the size of their operands and results, and which draw no random number.
_EVALUATED = {
    *("Abs", "Add", "Ceil", "Clip", "CumSum", "Div", "Floor", "Max", "Min", "Mod", "Mul", "Neg", "Pow", "Reciprocal"),
    *("ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum", "Round", "Sign", "Sqrt", "Sub", "Sum"),
    *("And", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "NonZero", "Not", "Or", "Where", "Xor"),
    *("Cast", "CastLike", "Concat", "Constant", "ConstantOfShape", "Expand", "Flatten", "Identity", "Pad", "Range"),
    *("Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"),
    *("Reshape", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"),
}


def subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def operands(node: NodeProto) -> list[str]:
    """The tensors that an operator reads: its inputs, and those that its subgraphs take from outside."""
    names = list(node.input)
    for graph in subgraphs(node):
        own = {*sources(graph), *(name for inner in graph.node for name in inner.output)}
        read = [*(name for inner in graph.node for name in operands(inner)), *(value.name for value in graph.output)]
        names += (name for name in read if name not in own)
    return [name for name in dict.fromkeys(names) if name]  # an empty name is an optional input that is left out


def sources(graph: GraphProto) -> list[str]:
    tensors = *graph.input, *graph.initializer, *(sparse.values for sparse in graph.sparse_initializer)
    return list(dict.fromkeys(tensor.name for tensor in tensors))


class Shapes:
    """`dims` gives symbolic dimensions by name, and others as `TENSOR:AXIS`. `folder` has the external data."""

    def __init__(self, model: ModelProto, dims: Mapping[str, int], folder: Path | None) -> None:
        self._model, self._dims, self._folder = model, dims, folder
        self._functions = {(function.domain, function.name): function for function in model.functions}
        self._types: dict[str, TypeProto] = {}
        self._values: dict[str, TensorProto] = {}
        self._sizes: dict[str, int] = {}  # of what is no tensor of numbers
        self.faults: dict[str, str] = {}  # for a tensor, why its operator gave it no shape
        self.settable: dict[str, None] = {}  # the names that `dims` may have

    def infer(self, graph: GraphProto, nodes: Iterable[NodeProto]) -> None:
        """`nodes` are the graph's, in an order in which they can run."""
        declared = {value.name: value.type for value in (*graph.value_info, *graph.output)}
        self.settable |= {d.dim_param: None for kind in declared.values() for d in kind.tensor_type.shape.dim}
        for value in graph.input:
            self._record(value.name, TypeProto(), value.type)
        for sparse in graph.sparse_initializer:
            self._types[sparse.values.name] = helper.make_tensor_type_proto(sparse.values.data_type, sparse.dims)
        for tensor in graph.initializer:
            self._constant(tensor.name, tensor)
        for node in nodes:
            inferred = self._inferred(node)
            for name in filter(None, node.output):
                stated = TypeProto() if name in self.faults else declared.get(name, TypeProto())
                self._record(name, inferred.get(name, TypeProto()), stated)
            if node.domain in _STANDARD and node.output:
                self._evaluate(node)

    def size(self, name: str) -> int | None:
        """In bytes. Elements of under 8 bits are packed."""
        if name in self._sizes:
            return self._sizes[name]
        shape, bits = self._shape(name), _bits(self._types[name].tensor_type.elem_type)
        return None if shape is None or bits is None else -(-prod(shape) * bits // 8)

    def open_dims(self, name: str) -> list[str]:
        return [d.dim_param for d in self._types[name].tensor_type.shape.dim if not d.HasField("dim_value")]

    def spelled(self, name: str) -> str:
        """As in `float[batch,4]`."""
        if (kind := self._types[name].WhichOneof("value")) != "tensor_type":
            return (kind or "unknown").removesuffix("_type")
        tensor = self._types[name].tensor_type
        axes = ",".join(d.dim_param or str(d.dim_value) for d in tensor.shape.dim)
        return f"{_type_name(tensor.elem_type).lower()}[{axes if tensor.HasField('shape') else '...'}]"

    def _shape(self, name: str) -> list[int] | None:
        tensor = self._types.get(name, TypeProto()).tensor_type
        lengths = [d.dim_value if d.HasField("dim_value") else -1 for d in tensor.shape.dim]
        return lengths if tensor.HasField("shape") and min(lengths, default=0) >= 0 else None

    def _record(self, name: str, inferred: TypeProto, declared: TypeProto) -> None:
        """What a model declares may be stale, so it only fills the gaps of what is inferred."""
        kind = self._types[name] = TypeProto()
        is_inferred = inferred.tensor_type.HasField("shape") or not declared.tensor_type.HasField("shape")
        kind.CopyFrom(inferred if is_inferred and inferred.WhichOneof("value") else declared)
        axes, stated = kind.tensor_type.shape.dim, declared.tensor_type.shape.dim
        for k, axis in enumerate(axes):
            if not axis.HasField("dim_value") and len(stated) == len(axes) and stated[k].WhichOneof("value"):
                axis.CopyFrom(stated[k])
            if not axis.HasField("dim_value") or axis.dim_value < 0:
                if not re.match(r"(?!unk__)\w", axis.dim_param):  # inference makes up such names, afresh each time
                    self.settable[axis.dim_param] = None
                    axis.dim_param = axis.dim_param if axis.dim_param in self._dims else f"{name}:{k}"
                self.settable[axis.dim_param] = None
                if axis.dim_param in self._dims:
                    axis.dim_value = self._dims[axis.dim_param]

    def _constant(self, name: str, tensor: TensorProto) -> None:
        self._types[name] = helper.make_tensor_type_proto(tensor.data_type, tensor.dims)
        if tensor.data_type == TensorProto.STRING:
            self._sizes[name] = sum(map(len, tensor.string_data))
        elif prod(tensor.dims) <= _SMALL:
            (value := TensorProto()).CopyFrom(tensor)
            value.name = name
            if value.data_location == TensorProto.EXTERNAL and self._folder is not None:
                with suppress(OSError, ValueError, onnx.checker.ValidationError):  # it may be no shape at all
                    onnx.external_data_helper.load_external_data_for_tensor(value, str(self._folder))
                    value.data_location = TensorProto.DEFAULT
            if value.data_location != TensorProto.EXTERNAL:
                self._values[name] = value

    def _inferred(self, node: NodeProto) -> dict[str, TypeProto]:
        if node.op_type == "If" and node.domain in _STANDARD and (taken := self._taken(node)):
            self.infer(taken, taken.node)
            pairs = list(zip(node.output, taken.output, strict=False))
            for name, inner in pairs:
                if inner.name in self._values:
                    self._constant(name, self._values[inner.name])
            return {name: self._types[inner.name] for name, inner in pairs if inner.name in self._types}
        read = operands(node)
        if any(not self._types.get(name, TypeProto()).WhichOneof("value") for name in read):
            return {}
        inputs = [helper.make_value_info(name, self._types[name]) for name in read if name not in self._values]
        graph = helper.make_graph([node], "one", inputs, [], [self._values[n] for n in read if n in self._values])
        model = ModelProto(
            ir_version=max(4, self._model.ir_version), opset_import=self._model.opset_import, graph=graph
        )
        model.functions.extend(self._called([node], {}).values())
        try:
            found = onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=bool(model.functions))
        except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError, RuntimeError) as error:
            cause = printable(str(error).strip().rpartition("Error] ")[2][:200])
            shapes = " and ".join(map(self.spelled, read[:4]))
            self.faults |= dict.fromkeys(node.output, f"ONNX refuses {quoted(node.op_type)} on {shapes}: {cause}")
            return {}
        return {value.name: value.type for value in found.graph.value_info}

    def _taken(self, node: NodeProto) -> GraphProto | None:
        """The branch of an If whose condition depends on shapes alone."""
        if not node.input or node.input[0] not in self._values:
            return None
        wanted = "then_branch" if numpy_helper.to_array(self._values[node.input[0]]).all() else "else_branch"
        return next((attribute.g for attribute in node.attribute if attribute.name == wanted), None)

    def _called(
        self, nodes: Iterable[NodeProto], found: dict[tuple[str, str], onnx.FunctionProto]
    ) -> dict[tuple[str, str], onnx.FunctionProto]:
        """The model's own functions that these operators need."""
        for node in nodes if self._functions else ():
            if (key := (node.domain, node.op_type)) in self._functions and key not in found:
                found[key] = self._functions[key]
                self._called(found[key].node, found)
            self._called((inner for graph in subgraphs(node) for inner in graph.node), found)
        return found

    def _evaluate(self, node: NodeProto) -> None:
        read, results = operands(node), list(filter(None, node.output))
        if any(name in self.faults for name in results):
            return
        if node.op_type in ("SequenceConstruct", "SplitToSequence"):
            sizes = [self.size(name) for name in node.input[: 1 if node.op_type == "SplitToSequence" else None]]
            if None not in sizes:
                self._sizes[node.output[0]] = sum(filter(None, sizes))
        elif node.op_type == "Constant" and node.attribute and node.attribute[0].HasField("t"):
            self._constant(node.output[0], node.attribute[0].t)
        elif node.op_type in ("Shape", "Size") and read and (shape := self._shape(read[0])) is not None:
            ends = {attribute.name: attribute.i for attribute in node.attribute}
            value = shape[ends.get("start") : ends.get("end")] if node.op_type == "Shape" else prod(shape)
            if prod(shape) < 2**63:
                self._constant(node.output[0], numpy_helper.from_array(np.array(value, np.int64)))
        elif node.op_type in _EVALUATED and all(name in self._values for name in read):
            shapes = [self._shape(name) for name in results]
            if node.op_type == "NonZero" or all(shape is not None and prod(shape) <= _SMALL for shape in shapes):
                self._run(node, read)

    def _run(self, node: NodeProto, read: list[str]) -> None:
        from onnx.reference import ReferenceEvaluator

        outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
        graph = helper.make_graph([node], "one", [], outputs, [self._values[name] for name in read])
        opsets = {opset.domain: opset.version for opset in self._model.opset_import}
        # If it fails, the shapes that rest on its value stay unknown, and are named.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            for output, value in zip(outputs, ReferenceEvaluator(graph, opsets).run(None, {}), strict=True):
                kind = helper.tensor_dtype_to_np_dtype(self._types[output.name].tensor_type.elem_type)
                if self._shape(output.name) in (None, list(np.shape(value))):
                    self._constant(output.name, numpy_helper.from_array(np.asarray(value, kind)))


def _type_name(number: int) -> str:
    return str(TensorProto.DataType.Name(number)) if number in TensorProto.DataType.values() else "UNDEFINED"


def _bits(number: int) -> int | None:
    """Of an element. NumPy gives the narrow types a whole byte, so their width is taken from their names."""
    if (name := _type_name(number)) in ("UNDEFINED", "STRING"):
        return None
    narrow = re.match(r"(?:U?INT|FLOAT)([1-7])(?!\d)", name)
    return int(narrow[1]) if narrow else 8 * helper.tensor_dtype_to_np_dtype(number).itemsize
