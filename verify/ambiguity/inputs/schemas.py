"""Reading the JSON Schema that pydantic derives from `Input`."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, TypeAlias

from verify.ambiguity.values import Json, Place, at, is_finite, parts

Node: TypeAlias = dict[str, Any]

_TYPES = {list: "array", dict: "object"}


class Schema:
    def __init__(self, root: Json) -> None:
        self.root: Node = root

    def branches(self, node: Json, depth: int = 0) -> list[Node]:
        """The alternatives of a node, with references followed and unions opened. `{}` allows anything."""
        if not isinstance(node, dict) or depth > 20:
            return [] if node is False else [{}]
        rest = {key: value for key, value in node.items() if key not in ("$ref", "anyOf", "oneOf", "allOf")}
        if "$ref" in node:
            inner = [self.root.get("$defs", {}).get(str(node["$ref"]).rpartition("/")[2])]
        elif isinstance(node.get("type"), list):
            inner = [{"type": name} for name in rest.pop("type")]
        elif not (inner := node.get("anyOf") or node.get("oneOf") or node.get("allOf", [])[:1]):
            return [node]
        return [branch | rest for each in inner for branch in self.branches(each, depth + 1)]

    def sites(self, value: Json, node: Json = None, place: Place = ()) -> Iterator[tuple[Place, Json]]:
        """Each part of a value with its node, and each field that it leaves out."""
        node = self.root if node is None else node
        yield place, node
        for step, inner in self.children(value, node):
            yield from self.sites(at(value, (step,)), inner, (*place, step))

    def children(self, value: Json, node: Json) -> list[tuple[str | int, Json]]:
        """The indices or keys of a value, and then the fields that it leaves out, each with its node."""
        if not isinstance(value, dict | list):
            return []
        fitting = [branch for branch in self.branches(node) if branch.get("type") == _TYPES[type(value)]]
        branch = fitting[0] if len(fitting) == 1 else max(fitting, key=lambda each: _fit(each, value), default={})
        if isinstance(value, list):
            return [(index, item_node(branch, index)) for index in range(len(value))]
        fields, other = branch.get("properties", {}), entry_node(branch)
        return [(key, fields.get(key, other)) for key in value | fields]

    def choices(self, node: Json) -> list[Json]:
        """The values that a node lists."""
        return [value for branch in self.branches(node) for value in listed(branch) or ()]

    def field_names(self) -> set[str]:
        nodes = (part for _, part in parts(self.root) if isinstance(part, dict))
        return {name for node in nodes if isinstance(node.get("properties"), dict) for name in node["properties"]}


def _fit(branch: Node, value: Json) -> int:
    """How well one model of a union suits an object: a tag that fits counts most."""
    fields = branch.get("properties", {}) if isinstance(value, dict) else {}
    return sum(1 + 100 * (value[key] in (listed(node) or ())) for key, node in fields.items() if key in value)


def listed(branch: Json) -> list[Json] | None:
    if not isinstance(branch, dict):
        return None
    if "const" in branch or "enum" in branch:
        return [branch["const"]] if "const" in branch else list(branch["enum"])
    return [False, True] if branch.get("type") == "boolean" else [None] if branch.get("type") == "null" else None


def item_node(branch: Node, index: int) -> Json:
    prefix = branch.get("prefixItems", [])
    return prefix[index] if index < len(prefix) else branch.get("items", {})


def entry_node(branch: Node) -> Json:
    return next(iter(branch.get("patternProperties", {}).values()), branch.get("additionalProperties", {}))


def bounds(branch: Node) -> tuple[Json, Json]:
    """The ends of a number's range, whether or not they belong to it. pydantic sometimes keeps its own keywords."""
    lows = [branch[key] for key in ("minimum", "exclusiveMinimum", "ge", "gt") if is_finite(branch.get(key))]
    highs = [branch[key] for key in ("maximum", "exclusiveMaximum", "le", "lt") if is_finite(branch.get(key))]
    return max(lows, default=None), min(highs, default=None)


def grid(branch: Node) -> tuple[Fraction, int | None, int | None] | None:
    """The step between a node's numbers, and the first and last multiple of it in range. None for real numbers."""
    given = branch.get("multipleOf", branch.get("multiple_of"))
    step = abs(Fraction(str(given))) if is_finite(given) and given else None
    if branch.get("type") == "integer":
        step = Fraction(step.numerator if step else 1)
    if step is None:
        return None
    low, high = bounds(branch)
    first = last = None
    if low is not None:
        ratio = Fraction(str(low)) / step
        first = math.floor(ratio) + 1 if low in (branch.get("exclusiveMinimum"), branch.get("gt")) else math.ceil(ratio)
    if high is not None:
        ratio = Fraction(str(high)) / step
        last = math.ceil(ratio) - 1 if high in (branch.get("exclusiveMaximum"), branch.get("lt")) else math.floor(ratio)
    return step, first, last


def on_grid(branch: Node, step: Fraction, multiple: int) -> int | float:
    return step.numerator * multiple if branch.get("type") == "integer" else float(step * multiple)
