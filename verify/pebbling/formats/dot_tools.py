"""What the tools that write DOT put around a graph, and how their drawings differ from their graphs.

- Any tool may print log lines before the graph, or after it.
- Airflow joins the edges into and out of a task group in two small circles, which are no tasks.
- Bazel draws targets that have the same edges as one box, with a name on each line.
- The arrows of Bazel and Terraform lead from a target to what it needs.
"""

import html
import re
from collections.abc import Mapping, Sequence

from verify.errors import InputError, quoted
from verify.pebbling.dag import Builder, Dag, require_size
from verify.reading.notes import note

_NAME = r'(?:[\w.]++|"[^"]*+")'
_STATEMENT = re.compile(rf"{_NAME}(?:\s*+->\s*+{_NAME})*+\s*+(?:\[[^\[\]]*+\])?\s*+;?")
_JOINS = (".upstream_join_id", ".downstream_join_id")
_TARGET = re.compile(r"(?:@[^/]*+)?//")
_CUT_SHORT = re.compile(r"\.\.\.and \d++ more items")


def leave_out_log(text: str, first_line: int, is_after: bool) -> None:
    """Text outside the graph is a log, unless it looks like a part of the graph, or like a second one."""
    for number, line in enumerate(map(str.strip, text.split("\n")), first_line):
        if not line or line.startswith(("#", "//")):
            continue
        if is_after and (number == first_line or _STATEMENT.fullmatch(line) or re.search(r"->|^\}|[{};]$", line)):
            raise InputError(f"line {number}: {quoted(line)} follows the end of the graph; a file holds one graph")
        if "->" in line and _STATEMENT.fullmatch(line):
            raise InputError(f"line {number}: {quoted(line)} stands before the graph begins")
        note("left out as a log line", line, line=number)


def label_text(label: str, node: str, is_html: bool) -> str:
    r"""A label as Graphviz shows it, on one line.

    >>> label_text(r"map\nsample: \N", "7", False), label_text("<b>a &amp; b</b><br/>c", "7", True)
    ('map sample: 7', 'a & b c')
    """
    if is_html:
        label = html.unescape(re.sub("<[^<>]*+>", " ", label))
    else:
        label = re.sub(
            r"\\(.)", lambda escape: " " if escape[1] in "nlr" else node if escape[1] == "N" else escape[1], label
        )
    return " ".join(label.split())


def as_the_tool_means(dag: Dag, title: str, settings: Mapping[str, str]) -> Dag:
    """`title` and `settings` are the graph's own name and attributes."""
    shapes, labels = dag._attributes.get("shape", {}), dag._attributes.get("label", {})
    circles = (v for v, shape in shapes.items() if shape == "circle" and v not in labels)
    if joins := {v for v in circles if dag.names[v].endswith(_JOINS)}:
        note("the joints of Airflow's task groups are no tasks, and edges lead through them")
        return _replaced(dag, [[] if v in joins else [name] for v, name in enumerate(dag.names)])
    if title == "mygraph" and all(map(_TARGET.match, dag.names)):
        return _backwards(_replaced(dag, list(map(_targets, dag.names))), "Bazel")
    is_of_resources = title == "G" and settings.get("rankdir") == "RL" and set(shapes.values()) == {"rect"}
    if "[root] root" in dag.names or (is_of_resources and all("." in name for name in dag.names)):
        return _backwards(dag, "Terraform")
    return dag


def _backwards(dag: Dag, tool: str) -> Dag:
    vars(dag).update(_drawn_backwards_by=tool)
    return dag


def _targets(box: str) -> list[str]:
    targets = box.split("\\n")
    if _CUT_SHORT.fullmatch(targets[-1]):
        raise InputError(f"Bazel has cut short the box of {quoted(targets[0])}; give it --nograph:factored")
    if len(targets) > 1:
        note("a box of Bazel's is read as the several targets that it lists", targets[0])
    return targets


def _replaced(dag: Dag, parts: Sequence[Sequence[str]]) -> Dag:
    """Put these nodes in the place of each. Edges lead through a node that has none."""
    if all(len(names) == 1 for names in parts):
        return dag
    require_size(
        sum(map(len, parts)), sum(len(parts[u]) * len(parts[v]) for v, us in enumerate(dag.parents) for u in us)
    )
    builder = Builder(name for names in parts for name in names)
    for v, names in enumerate(parts):
        tails, seen = list(dag.parents[v]), set(dag.parents[v])
        for u in tails if names else ():
            if not parts[u]:
                tails += (further := [w for w in dag.parents[u] if w not in seen])
                seen.update(further)
        for name in names:
            builder.describe(name, {key: values[v] for key, values in dag._attributes.items() if v in values})
            for tail in (tail for u in tails for tail in parts[u]):
                builder.link(tail, name)
    return builder.dag()
