"""Counting and listing the values that a schema allows. The contract's validators then have the last word.

An object's values are the product of its fields' values, and a union's are the sum of its branches'. The size comes
from that arithmetic alone, so a domain that is too large is refused before any of it is listed.

>>> fields = {"member": {"type": "boolean"}, "tickets": {"type": "integer", "minimum": 1, "maximum": 3}}
>>> domain = domain_of(Schema({"type": "object", "properties": fields, "required": list(fields)}))
>>> domain.size, next(iter(domain.values()))
(6, {'member': False, 'tickets': 1})
"""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from verify.ambiguity.inputs.schemas import Node, Schema, bounds, entry_node, grid, item_node, listed, on_grid
from verify.ambiguity.values import ABSENT, Json, identity

MAX_EXACT = 1_000_000
HUGE = 10**100  # sizes stop growing here
_CHARACTERS = 0x110000 - 0x800
_MAX_DEPTH = 30


class OpenDomain(Exception):
    """The domain is infinite, or cannot be listed. The message names the field."""


@dataclass(frozen=True)
class Domain:
    size: int  # of the list, in which the branches of a union may repeat a value
    values: Callable[[], Iterable[Json]]


def domain_of(schema: Schema) -> Domain:
    """Every value in its plain JSON form. A field that has a default may also be left out, as a build can tell."""
    return _domain(schema, schema.root, "Input", 0)


def size_in_words(size: int) -> str:
    """A domain's size.

    >>> size_in_words(1800), size_in_words(7**40), size_in_words(HUGE)
    ('1,800', 'about 6.4e+33', 'more than 1e+100')
    """
    return f"{size:,}" if size < 10**24 else f"about {size:.2g}" if size < HUGE else f"more than {HUGE:.0e}"


def _of(values: Sequence[Json]) -> Domain:
    return Domain(len(values), lambda: values)


def _either(domains: Sequence[Domain]) -> Domain:
    return Domain(min(HUGE, sum(d.size for d in domains)), lambda: (value for d in domains for value in d.values()))


def _product(domains: Sequence[Domain], build: Callable[[tuple[Json, ...]], Json]) -> Domain:
    size = min(HUGE, math.prod(domain.size for domain in domains))
    return Domain(size, lambda: map(build, itertools.product(*(d.values() for d in domains))) if size else ())


def _sequences(item: Domain, least: int, most: int, build: Callable[[tuple[Json, ...]], Json]) -> Domain:
    if most > 1000 and item.size:
        return Domain(HUGE, tuple)
    return _either([_product([item] * length, build) for length in range(least, min(most, 1000) + 1)])


def _domain(schema: Schema, node: Json, name: str, depth: int) -> Domain:
    if depth > _MAX_DEPTH:
        raise OpenDomain(f"{'.'.join(name.split('.')[:2])} nests without end")
    return _either([_branch(schema, branch, name, depth + 1) for branch in schema.branches(node)])


def _branch(schema: Schema, node: Node, name: str, depth: int) -> Domain:
    if (values := listed(node)) is not None:
        return _of(values)
    match node.get("type"):
        case "integer" | "number":
            return _numbers(node, name)
        case "string":
            return _texts(node, name)
        case "array":
            return _arrays(schema, node, name, depth)
        case "object":
            return _objects(schema, node, name, depth)
    raise OpenDomain(f"{name} may be anything")


def _numbers(node: Node, name: str) -> Domain:
    if (found := grid(node)) is None:
        low, high = bounds(node)
        if low is not None and low == high:
            return _of([low])
        raise OpenDomain(f"{name} is a real number")
    step, first, last = found
    if first is None or last is None:
        raise OpenDomain(f"{name} has no {'lower' if first is None else 'upper'} bound")
    return Domain(min(HUGE, max(0, last - first + 1)), lambda: (on_grid(node, step, k) for k in range(first, last + 1)))


def _texts(node: Node, name: str) -> Domain:
    if "pattern" in node and (matching := _matching(node["pattern"], node.get("maxLength"))):
        return matching
    if "maxLength" not in node:
        raise OpenDomain(f"{name} is text of any length")
    characters = Domain(_CHARACTERS, lambda: map(chr, itertools.chain(range(0xD800), range(0xE000, 0x110000))))
    return _sequences(characters, node.get("minLength", 0), node["maxLength"], "".join)


def _matching(pattern: str, longest: int | None) -> Domain | None:
    """The texts of a pattern such as `^[A-C][1-3]?$`: anchored, with plain classes, choices and bounded repeats."""

    def sequence(steps: Iterable[tuple[Any, Any]]) -> Domain:
        return _product([step(str(kind), content) for kind, content in steps], "".join)

    def step(kind: str, content: Any) -> Domain:
        if kind in ("LITERAL", "RANGE"):
            first, last = (content, content) if kind == "LITERAL" else content
            return Domain(last - first + 1, lambda: map(chr, range(first, last + 1)))
        if kind == "IN":
            return _either([sequence([each]) for each in content])
        if kind == "BRANCH":
            return _either([sequence(each) for each in content[1]])
        if kind == "SUBPATTERN" and not content[1]:
            return sequence(content[3])
        if kind in ("MAX_REPEAT", "MIN_REPEAT") and (most := min(content[1], longest or content[1])) <= 1000:
            return _sequences(sequence(content[2]), content[0], max(content[0], most), "".join)
        raise re.error(kind)

    if re.search(r"\[[^\]]*(\[|&&|--|~~|\|\|)", pattern):  # pydantic reads such classes otherwise than Python
        return None
    try:
        tree = vars(re)["_parser"].parse(pattern)  # the standard library has no public parser
        anchored = len(tree) > 1 and (str(tree[0][1]), str(tree[-1][1])) == ("AT_BEGINNING", "AT_END")
        return sequence(tree[1:-1]) if anchored and tree.state.flags == re.UNICODE else None
    except re.error:
        return None


def _arrays(schema: Schema, node: Node, name: str, depth: int) -> Domain:
    least, most = node.get("minItems", 0), node.get("maxItems")
    if "prefixItems" in node and most is not None:
        items = [_domain(schema, item_node(node, index), f"{name}[{index}]", depth) for index in range(most)]
        return _either([_product(items[:length], list) for length in range(least, most + 1)])
    if most == 0:
        return _of([[]])
    if most is None and (not node.get("uniqueItems") or "prefixItems" in node):
        raise OpenDomain(f"{name} is a list of any length")
    item = _domain(schema, node.get("items", {}), f"{name}[]", depth)
    if not node.get("uniqueItems"):
        return _sequences(item, least, node["maxItems"], list)
    lengths = range(least, min(item.size, 100, 100 if most is None else most) + 1)

    def arrangements() -> Iterator[Json]:
        return (list(each) for length in lengths for each in itertools.permutations(item.values(), length))

    return Domain(min(HUGE, sum(math.perm(item.size, n) for n in lengths)) if least <= 100 else HUGE, arrangements)


def _objects(schema: Schema, node: Node, name: str, depth: int) -> Domain:
    fields = dict(node.get("properties", {}))
    is_model = "properties" in node and not node.get("additionalProperties")
    if not is_model and node.get("maxProperties") != 0:
        if "propertyNames" not in node:
            raise OpenDomain(f"{name} may have any keys")
        keys = _domain(schema, {"type": "string"} | node["propertyNames"], f"a key of {name}", depth)
        if keys.size > 1000:
            return Domain(HUGE, tuple)
        fields |= {key if isinstance(key, str) else identity(key): entry_node(node) for key in keys.values()}
    domains = []
    for key, each in fields.items():
        domain = _domain(schema, each, f"{name}.{key}", depth)
        domains.append(domain if key in node.get("required", ()) else _either([_of([ABSENT]), domain]))
    return _product(domains, lambda row: {k: v for k, v in zip(fields, row, strict=True) if v is not ABSENT})
