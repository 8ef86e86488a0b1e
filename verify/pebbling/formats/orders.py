"""Writing an order of computes for another tool to follow. The file's suffix chooses the form."""

from collections.abc import Hashable, Sequence
from pathlib import Path

from verify.errors import InputError, located, quoted
from verify.pebbling.dag import Dag
from verify.pebbling.game import Step
from verify.reading.arguments import require_path
from verify.reading.files import FileName, first_repeat, json_text, shown, write_file
from verify.reading.names import CONTROL
from verify.rendering.report import FORMAT


def priorities(dag: Dag, steps: Sequence[Step]) -> dict[Hashable, int]:
    """For each node, a number that is higher the sooner it first comes into context. Sources have one too."""
    if (twice := first_repeat(_computed(dag, steps))) is not None:
        cause = "which priorities and a model's order cannot say; give --no-recompute"
        raise InputError(f"the schedule computes {quoted(twice)} twice, {cause}")
    arrivals = [v for op, v, _ in steps if op in ("input", "load", "compute")]
    order = dict.fromkeys([*arrivals, *range(len(dag.nodes))])
    return {dag.nodes[v]: len(order) - rank for rank, v in enumerate(order)}


def write_order(dag: Dag, steps: Sequence[Step], path: FileName) -> None:
    require_path("path", path)
    names, suffix = _computed(dag, steps), Path(path).suffix.lower()
    if suffix == ".onnx":
        with located(shown(path)):
            if dag._reordered is None:
                raise InputError("only a DAG that was read from an ONNX model can be written as one")
            content = dag._reordered(list(priorities(dag, steps)), Path(path).absolute().parent)
        write_file(path, content)
    elif suffix == ".json":
        plain = None if first_repeat(names) is not None else {str(v): p for v, p in priorities(dag, steps).items()}
        write_file(path, json_text({"format": FORMAT, "order": names, "priorities": plain}))
    elif odd := [name for name in names if name != name.strip() or "\n" in name or CONTROL.search(name) or not name]:
        raise InputError(f"a line cannot hold the name {quoted(odd[0])}; the JSON has the order")
    else:
        write_file(path, "".join(f"{name}\n" for name in names))


def _computed(dag: Dag, steps: Sequence[Step]) -> list[str]:
    return [dag.names[v] for op, v, _ in steps if op == "compute"]
