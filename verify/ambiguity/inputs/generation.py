"""Making inputs: from the schema and the constants, and by small edits to other inputs.

This is boundary-value testing. Each field has *edges*, the values at which builds are likeliest to differ: its bounds,
empty values, and the constants in the builds' code with their neighbours. For a field of days from 0 to 60, and a build
that mentions 14, the edges include 0, 60, 13, 14 and 15. One field at a time is set to an edge in an ordinary input.
"""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from verify.ambiguity.inputs.constants import Constants
from verify.ambiguity.inputs.schemas import Node, Schema, bounds, entry_node, grid, item_node, listed, on_grid
from verify.ambiguity.values import ABSENT, Json, Place, identity, is_finite, parts, replaced

_TEXTS = ("", " ", "a", "A", "a b", "a  b", " a ", "a\tb", "a\nb", "0", "-1", "1.5", "é", "ß", "李", "😀")
_MARKS = " ,.;:-_/\\%&=+*#'\"()[<\t\n0aAé"
_REALS = (0.5, -0.5, 1.5, 2.5, 0.1, 0.125, 1e-9, 1e6)
_FORMATS = {
    "date": ["2024-02-29", "2023-02-28", "2023-12-31", "2024-01-01", "2024-01-31", "1970-01-01", "2000-02-29"],
    "date-time": ["2024-02-29T00:00:00Z", "2023-12-31T23:59:59Z", "2024-01-01T00:30:00+01:00", "2024-06-01T12:00:00"],
    "time": ["00:00:00", "12:00:00", "23:59:59"],
    "duration": ["PT0S", "PT1S", "P1D"],
    "uuid": ["00000000-0000-0000-0000-000000000000", "9b2e4c1a-7d3f-4a68-8c05-1e6f2b9d7a34"],
}
_ANY: list[Node] = [{"type": name} for name in ("null", "boolean", "integer", "number", "string")]
_LONGEST = 300  # of a text or list that is made to have a constant's length
_DEEPEST = 4  # below this, a drawn value takes the shortest way out of a recursive model


class Generator:
    """Its inputs are only candidates: the contract's `Input` decides."""

    def __init__(self, schema: Schema, constants: Constants, matches: Callable[[str], list[str]], seed: int) -> None:
        self._schema, self.constants, self._matches = schema, constants, matches
        self.rng = random.Random(seed)
        self._edges: dict[str, list[Json]] = {}
        self._lengths = [n for n in constants.numbers if isinstance(n, int) and 2 < n <= _LONGEST]

    def from_schema(self, examples: Sequence[Json]) -> Iterator[Json]:
        """Without end: examples with one field at an edge, each field and edge in turn; between them, new inputs."""
        while True:
            bases = [*examples[:50], *(self.draw(self._schema.root) for _ in range(1 if examples else 5))]
            sites: dict[Place, list[tuple[Json, Place, Json]]] = {}
            for base in bases:
                for place, node in self._schema.sites(base):
                    kind = tuple(step if isinstance(step, str) else 0 for step in place)
                    sites.setdefault(kind, []).append((base, place, node))
            # An edge shows most in an input that is otherwise ordinary, so examples are preferred.
            hosts = [[s for s in same if not examples or s[0] is not bases[-1]] or same for same in sites.values()]
            edges = [self.edges(same[0][2]) for same in hosts]
            for rank in range(max(1, *map(len, edges))):
                for same, values in zip(hosts, edges, strict=True):
                    base, place, _ = self.rng.choice(same)
                    if rank < len(values):
                        yield replaced(base, place, values[rank])
                        if self.rng.random() < 0.3:
                            yield self.draw(self._schema.root)
                    if rank == 0 and place:
                        yield replaced(base, place, ABSENT)
            yield self.draw(self._schema.root)

    def edges(self, node: Json) -> list[Json]:
        """The values at which builds are likely to part, likeliest first."""
        if (key := identity(node)) not in self._edges:
            self._edges[key] = []  # a recursive model comes back here
            branches = [each for branch in self._schema.branches(node) for each in ([branch] if branch else _ANY)]
            ranked = [(rank, value) for branch in branches for rank, value in enumerate(self._edges_of(branch))]
            self._edges[key] = list({identity(v): v for _, v in sorted(ranked, key=lambda pair: pair[0])}.values())
        return self._edges[key]

    def _edges_of(self, node: Node) -> list[Json]:
        if (values := listed(node)) is not None:
            return values
        match node.get("type"):
            case "integer" | "number":
                return self._numbers(node)
            case "string":
                return self._texts(node)
            case "array" if "prefixItems" not in node:
                lengths = self._sizes(node.get("minItems", 0), node.get("maxItems"), 3)
                lists = [[self.draw(item_node(node, 0), _DEEPEST - 1) for _ in range(n)] for n in lengths]
                return [*lists, *(each * 2 for each in lists if len(each) == 1)]
            case "object" if not node.get("required"):
                return [{}]
        return []

    def _sizes(self, least: int, most: int | None, constants: int) -> list[int]:
        ends = [least, least + 1, least + 2, *([] if most is None else [most, most - 1])]
        near = [n + step for n in self._lengths[:constants] for step in (0, 1, -1)]
        return [
            n for n in dict.fromkeys(ends + near) if least <= n <= min(_LONGEST, _LONGEST if most is None else most)
        ]

    def _numbers(self, node: Node) -> list[Json]:
        low, high = bounds(node)
        marks = [mark for mark in (low, high, 0, *self.constants.numbers) if mark is not None]
        if found := grid(node):
            step, first, last = found
            near = [int(mark // step) + offset for mark in marks for offset in (0, 1, -1)]
            near += [-k for k in near]
            inside = (k for k in near if (first is None or k >= first) and (last is None or k <= last))
            return [on_grid(node, step, k) for k in inside]
        reals = [float(mark) + offset for mark in marks for offset in (0, 0.001, -0.001)]
        reals[9:9] = _REALS
        reals += [x for mark in marks for x in (-float(mark), *(math.nextafter(mark, end) for end in (1e308, -1e308)))]
        return [x for x in reals if (low is None or x >= low) and (high is None or x <= high)]

    def _texts(self, node: Node) -> list[Json]:
        if node.get("format") in _FORMATS:
            return _FORMATS[node["format"]]
        least, most = node.get("minLength", 0), node.get("maxLength")
        texts = self._matches(node["pattern"]) if "pattern" in node else list(_TEXTS)
        texts += ["a" * length for length in self._sizes(least, most, 5)]
        texts += [*self.constants.texts, *_MARKS]
        return [text for text in texts if len(text) >= least and (most is None or len(text) <= most)]

    def draw(self, node: Json, depth: int = 0) -> Json:
        """A random value for a node, often with parts at their edges."""
        rng, branches = self.rng, self._schema.branches(node)
        if depth > _DEEPEST:
            branches = [branch for branch in branches if branch.get("type") != "object"] or branches
        if not branches or depth > 3 * _DEEPEST:
            return None
        branch = rng.choice(branches)
        branch = branch if "type" in branch or listed(branch) else rng.choice(_ANY)
        if values := listed(branch):
            return rng.choice(values)
        if branch["type"] == "object":
            return self._draw_object(branch, depth + 1)
        if branch["type"] == "array":
            least = min(branch.get("minItems", 0), _LONGEST)
            length = min(least + (rng.randrange(4) if depth < _DEEPEST else 0), branch.get("maxItems", _LONGEST))
            return [self.draw(item_node(branch, index), depth + 1) for index in range(length)]
        edges = (self.edges(branch) or [""])[: rng.choice((4, None, None))]
        if branch["type"] == "string":
            plain = "pattern" in branch or "format" in branch or rng.random() < 0.6
            return (
                rng.choice(edges[:20] if "pattern" in branch else edges) if plain else self._edited(rng.choice(edges))
            )
        return rng.choice(edges) if rng.random() < 0.5 else self._draw_number(branch)

    def _draw_object(self, node: Node, depth: int) -> Json:
        chance, required = 0.6 if depth <= _DEEPEST else 0, node.get("required", ())
        fields = node.get("properties", {})
        drawn = {k: self.draw(each, depth) for k, each in fields.items() if k in required or self.rng.random() < chance}
        words = self.rng.random() < 0.8
        while "properties" not in node and len(drawn) < 4 and self.rng.random() < chance:
            names = [{"pattern": pattern} for pattern in node.get("patternProperties", ())]
            rules = names[0] if names else node.get("propertyNames", {})
            # The schema does not say whether keys must be numerals.
            key = self.draw({"type": "string"} | rules) if rules or words else self.rng.randrange(10)
            drawn[key if isinstance(key, str) else identity(key)] = self.draw(entry_node(node), depth)
        return drawn

    def _draw_number(self, node: Node) -> Json:
        reach = 10 ** self.rng.randint(1, 4)
        step, low, high = grid(node) or (None, *bounds(node))
        if low is None:
            low = (reach if high is None else min(high, reach)) - 2 * reach
        if high is None:
            high = max(low, 0) + reach
        if step is None:
            return round(self.rng.uniform(low, high), self.rng.randint(1, 3))
        return on_grid(node, step, self.rng.randint(low, max(low, high)))

    def mutated(self, value: Json) -> Json:
        """The value after one to three edits to its scalars and lists. The keys of objects stay."""
        for _ in range(self.rng.choice((1, 1, 2, 3))):
            place: Place = ()
            part, node = value, self._schema.root
            # Going down step by step gives a short field the same chance as a long list beside it.
            while not (isinstance(part, list) and self.rng.random() < 0.4):
                if not (inner := self._schema.children(part, node)[: len(part) if isinstance(part, dict) else None]):
                    break
                step, node = self.rng.choice(inner)
                place, part = (*place, step), part[step]
            if not isinstance(part, dict):
                value = replaced(value, place, self._changed(part, node, value))
        return value

    def _changed(self, part: Json, node: Json, whole: Json) -> Json:
        rng, edges = self.rng, self.edges(node)
        if isinstance(part, list) and part:
            i, j, items = rng.randrange(len(part)), rng.randrange(len(part)), list(part)
            items[i], items[j] = items[j], items[i]
            return rng.choice([part[:i] + part[i + 1 :], [*part[:j], part[i], *part[j:]], items])
        if rng.random() < 0.1:  # equal fields, like ties, are a boundary too
            return rng.choice([each for _, each in islice(parts(whole), 200) if type(each) is type(part)] or [part])
        if part not in self._schema.choices(node) and rng.random() < 0.7:
            if isinstance(part, str):
                return self._edited(part)
            if is_finite(part):
                return rng.choice([part + 1, part - 1, part + rng.randint(-10, 10), part * 2, part // 2, -part])
        return rng.choice(edges) if edges else part

    def _edited(self, text: str) -> str:
        rng = self.rng
        start = rng.randrange(len(text) + 1)
        end = min(len(text), start + rng.choice((1, 1, 2, 5)))
        middle = text[start:end]
        token = rng.choice(self.constants.texts or _TEXTS) if rng.random() < 0.5 else rng.choice(_MARKS)
        return text[:start] + rng.choice(["", middle * 2, middle.swapcase(), token, token + middle]) + text[end:]
