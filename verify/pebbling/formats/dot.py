"""Graphviz's DOT language. Nodes keep their attributes. Those of edges and graphs are ignored, and so are ports.

The parser is our own, because the libraries return another graph than was written, and raise no error. pygraphviz 2.0
reads `step-1 -> b` as a lone node `step` and an edge from `-1`, splits `1st` into two nodes, and drops a second graph
or any other text after the first. Its syntax errors name the line only on the C library's stderr, and it is no faster
on 100,000 edges. pydot 4.0 loses the edges inside subgraphs.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from verify.errors import InputError, printable, quoted
from verify.pebbling.dag import UNDIRECTED, Builder, Dag, require_few_defaults, require_size
from verify.pebbling.formats.counting.census import is_long
from verify.pebbling.formats.counting.documents import count_dot
from verify.pebbling.formats.dot_tools import as_the_tool_means, label_text, leave_out_log
from verify.reading.names import CONTROL
from verify.reading.notes import note

MAX_DEPTH = 100
_MAX_LOG = 1 << 22  # characters
# Graphviz takes any # for a comment. That would hide the edge in `C# -> b`, and the rest of `color=#ff0000`.
_HASH = r"(?:(?<![\w=.])\#|(?<!=)\#(?= +\w)(?![^\n]*->))"
_GAP = rf"(?:\s++|//[^\n]*+|/\*(?s:.*?)\*/|{_HASH}[^\n]*+)*+"
_OPENING = re.compile(rf'{_GAP}(?:strict\b{_GAP})?(?:di)?graph\b{_GAP}(?:"(?:[^"\\]|\\.)*+"|[^\s{{]*+){_GAP}\{{', re.I)
_UNDER_A_LOG = re.compile(r'^[ \t]*+(?:strict )?digraph\b *+(?:"[^"\n]*+"|[^\s{]*+)\s*+\{', re.MULTILINE)
_SKIP, _ENDING = re.compile(_GAP), re.compile(f"{_GAP};?{_GAP}")
_LETTER = r"A-Za-z_\x80-\U0010ffff"
_TOKEN = re.compile(
    rf'(?P<mark>->|--|[{{}}\[\];,:=+<])|"(?P<text>(?:[^"\\]++|\\(?s:.))*+)"'
    rf"|(?P<word>[{_LETTER}][{_LETTER}0-9]*+|-?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?+)(?![{_LETTER}.]))"
)
_ANGLE = re.compile("[<>]")
_KEYWORDS = {"strict", "graph", "digraph", "subgraph", "node", "edge"}
_DRAWN_OTHERWISE = {"dir": "back|both|none", "style": "invis|dotted|dashed", "lhead": ".", "ltail": "."}


class _Token(NamedTuple):
    kind: str  # "name", "end", a keyword or a mark
    text: str
    offset: int


class _Html(str):
    """A name that was written in angle brackets."""


class _Parser:
    def __init__(self, text: str, start: int) -> None:
        self._text, self._builder = text, Builder()
        self._settings: dict[str, str] = {}  # the graph's own attributes
        self._subgraphs: dict[tuple[object, ...], dict[str, None]] = {}
        self._own_defaults: dict[tuple[object, ...], dict[str, str]] = {}  # what `node [...]` has set in each scope
        self._defaults: dict[str, str] = {}  # those in force, for the nodes that are new from here on
        self._edge_defaults: dict[str, str] = {}  # what `edge [...]` has set
        self._dotted: list[tuple[str, str, str, int]] = []  # the tail, head, label and line of each dotted edge
        self._firsts: list[tuple[str, int]] = []  # each node, and the offset at which it is first named
        self._counted, self._line = 0, 1  # an offset, and its line
        self._next = _Token("", "", 0)
        self._tokens = self._scan(start)
        self._take()

    def _scan(self, offset: int) -> Iterator[_Token]:
        """The tokens up to the brace that closes the graph."""
        text, depth = self._text, 0
        while (gap := _SKIP.match(text, offset)) and (offset := gap.end()) < len(text):
            if not (match := _TOKEN.match(text, offset)):
                rest = text[offset : offset + 40].split()[0]
                cause = "is never closed" if rest.startswith(('"', "/*")) else "is no name; put it in double quotes"
                raise self._fault(f"{quoted(rest)} {cause}", offset)
            end = match.end()
            if match["mark"] == "<":
                end = self._html_end(offset)
                yield _Token("name", _Html(text[offset + 1 : end - 1]), offset)
            elif match["text"] is not None:
                if "\\" in (name := match["text"]):
                    name = re.sub(r"\\(.)", lambda m: {'"': '"', "\n": ""}.get(m[1], m[0]), name, flags=re.S)
                yield _Token("name", name, offset)
            else:
                word = match[0].lower()
                yield _Token(word if match["mark"] or word in _KEYWORDS else "name", match[0], offset)
            offset, depth = end, depth + (match[0] == "{") - (match[0] == "}")
            if match[0] == "}" and not depth:
                break
        while True:
            yield _Token("end", "", offset)

    def _html_end(self, offset: int) -> int:
        depth = 0
        for angle in _ANGLE.finditer(self._text, offset):
            depth += 1 if angle[0] == "<" else -1
            if not depth:
                return angle.end()
        raise self._fault("'<' is never closed", offset)

    def _fault(self, cause: str, offset: int | None = None) -> InputError:
        line = self._text.count("\n", 0, self._next.offset if offset is None else offset) + 1
        return InputError(f"line {line}: {cause}")

    def _reach(self, offset: int) -> int:
        """Tell the builder the line of an offset. Counting from the last one keeps the total time linear."""
        if offset >= self._counted:
            self._line += self._text.count("\n", self._counted, offset)
        else:
            self._line -= self._text.count("\n", offset, self._counted)
        self._counted, self._builder.line = offset, self._line
        return self._line

    def _take(self) -> str:
        taken, self._next = self._next, next(self._tokens)
        self._taken = taken.offset
        return taken.text

    def _skip(self, *kinds: str) -> bool:
        if found := self._next.kind in kinds:
            self._take()
        return found

    def _expect(self, kind: str) -> str:
        if self._next.kind != kind:
            found = "the file ends" if self._next.kind == "end" else f"there is {quoted(self._next.text)}"
            raise self._fault(f"not valid DOT: {found} where {'a name' if kind == 'name' else quoted(kind)} is due")
        return self._take()

    def _name(self) -> str:
        parts = [self._expect("name")]
        while self._skip("+"):
            parts.append(self._expect("name"))
        return "".join(parts) if len(parts) > 1 else parts[0]

    def graph(self) -> Dag:
        self._skip("strict")
        if self._next.kind == "graph":
            raise self._fault(f"{UNDIRECTED}; write digraph, with ->")
        self._expect("digraph")
        title = self._name() if self._next.kind == "name" else ""
        self._block({}, ())
        if (ending := _ENDING.match(self._text, self._next.offset)) and ending.end() < len(self._text):
            last = self._reach(self._next.offset)
            leave_out_log("\n" * (self._reach(ending.end()) - last) + self._text[ending.end() :], last, is_after=True)
        if "__start__" in self._builder.places:  # as LangGraph draws its branches
            for edge in self._dotted:
                self._builder.branches.add(*edge)
        for v in sorted(
            {self._builder.places[scope[-1]] for scope in self._subgraphs if scope[-1] in self._builder.places}
        ):
            name, offset = self._firsts[v]
            note("a node has the name of a subgraph, and is not the nodes in it", name, line=self._reach(offset))
        for node, _ in self._firsts:
            if isinstance(label := self._builder.attribute(node, "label"), str):
                self._builder.describe(node, {"label": label_text(label, node, isinstance(label, _Html))})
        return as_the_tool_means(self._builder.dag(), title, self._settings)

    def _block(self, members: dict[str, None], scope: tuple[object, ...]) -> None:
        if len(scope) > MAX_DEPTH:
            raise self._fault(f"subgraphs are nested more than {MAX_DEPTH} deep")
        self._expect("{")
        outer, own = self._defaults, self._own_defaults.setdefault(scope, {})
        self._defaults, outer_edges = outer | own, self._edge_defaults
        while not self._skip("}"):
            if self._next.kind == "end":
                self._expect("}")
            if (kind := self._next.kind) in ("graph", "node", "edge"):
                self._take()
                if self._next.kind != "[":
                    self._expect("[")
                attributes = self._attributes()
                if kind == "node":
                    own |= attributes
                    self._defaults |= attributes
                    require_few_defaults(len(self._defaults))
                elif kind == "edge":
                    self._edge_defaults = self._edge_defaults | attributes
                    require_few_defaults(len(self._edge_defaults))
                continue
            nodes = () if self._skip(";") else self._statement(members, scope)
            if self._next.kind == "[":
                attributes = self._attributes()
                for node in nodes:
                    self._builder.describe(node, attributes)
        self._defaults, self._edge_defaults = outer, outer_edges

    def _statement(self, members: dict[str, None], scope: tuple[object, ...]) -> dict[str, None]:
        """Returns the nodes to which attributes after it belong."""
        start = self._next.offset
        name = self._name() if self._next.kind == "name" else None
        if name is not None and self._skip("="):
            self._settings[name] = self._name()
            return {}
        tails = self._operand(name, members, scope)
        if self._next.kind not in ("->", "--"):
            return {} if name is None else tails
        edges: list[tuple[str, str]] = []
        while self._next.kind in ("->", "--"):
            offset = self._next.offset
            if self._take() == "--":
                raise self._fault(f"{UNDIRECTED}; write -> for --", offset)
            heads = self._operand(None, members, scope)
            self._reach(offset)
            try:
                require_size(1, len(tails) * len(heads))
                for tail in tails:
                    for head in heads:
                        self._builder.link(tail, head)
                        edges.append((tail, head))
            except InputError as error:
                raise self._fault(str(error), offset) from None
            tails = heads
        attributes = self._edge_defaults | self._attributes() if self._next.kind == "[" else self._edge_defaults
        for edge in edges if attributes else ():
            self._describe_edge(*edge, attributes, start)
        return {}

    def _describe_edge(self, tail: str, head: str, attributes: dict[str, str], offset: int) -> None:
        try:
            self._builder.describe_edge(tail, head, attributes)
        except InputError as error:
            raise self._fault(str(error), offset) from None
        if "dotted" in attributes.get("style", ""):
            self._dotted.append((tail, head, attributes.get("label", ""), self._builder.line))
        if attributes.get("label", "").startswith(("//", "@")):
            note(
                "an edge of Bazel's select() counts, whichever condition holds",
                attributes["label"],
                line=self._builder.line,
            )
        for key, values in _DRAWN_OTHERWISE.items():
            if re.search(values, attributes.get(key, "")):
                words = "an edge counts from its tail to its head, however it is drawn"
                note(words, f"{key}={attributes[key]}", line=self._builder.line)

    def _operand(self, name: str | None, members: dict[str, None], scope: tuple[object, ...]) -> dict[str, None]:
        """A list of nodes, whose first name may have been read already, or a subgraph."""
        nodes: dict[str, None] = {}
        if name is None and self._next.kind in ("subgraph", "{"):
            offset = self._next.offset
            inner = (*scope, self._name() if self._skip("subgraph") and self._next.kind == "name" else offset)
            nodes = self._subgraphs.setdefault(inner, nodes)  # a subgraph that is opened again keeps its nodes
            self._block(nodes, inner)
        else:
            while not nodes or self._skip(","):
                node, name = str(self._name() if name is None else name), None
                if node not in self._builder.places:
                    if self._next.kind == "->":
                        self._reach(self._next.offset)
                        self._builder.suspect(node)
                    self._builder.mention(node)
                    self._firsts.append((node, self._taken))
                    if self._defaults:
                        self._builder.describe(node, self._defaults)
                nodes[node] = None
                while self._skip(":"):
                    line = self._reach(self._next.offset)
                    note("a port is left out of a node's name", f"{node}:{self._name()}", line=line)
        members.update(nodes)
        return nodes

    def _attributes(self) -> dict[str, str]:
        attributes = {}
        while self._skip("["):
            while not self._skip("]"):
                key = self._name()
                if self._skip("="):
                    attributes[key] = self._name()
                self._skip(";", ",")
        return attributes


def opening(text: str) -> re.Match[str] | None:
    """Where a graph begins: at the top, or under the lines of a log."""
    return _OPENING.match(text) or _UNDER_A_LOG.search(text, 0, _MAX_LOG)


def from_dot(text: str) -> Dag:
    start = found.start() if (found := opening(text)) else 0
    if is_long(text):
        count_dot(text, start)
    leave_out_log(text[:start], 1, is_after=False)
    return _Parser(text, start).graph()


def _value(value: object) -> str:
    """An attribute's value, which need not come back letter for letter as a name must."""
    text = printable(str(value))
    return text if re.fullmatch(r"[0-9]++(\.[0-9]++)?", text) else json.dumps(text, ensure_ascii=False)


def to_dot(dag: Dag) -> str:
    for name in dag.names:
        if re.search(r'\\(?:["\n]|\Z)|\n\ufeff', name) or CONTROL.search(name):
            raise InputError(f"DOT cannot hold the name {quoted(name)}; write JSON")
    names = ['"' + name.replace('"', '\\"') + '"' for name in dag.names]
    edges = (f"{names[u]} -> {names[v]}" for v, parents in enumerate(dag.parents) for u in parents)
    weights = dag._weights() | {"label": {v: dag._shown[v] for v in range(len(names)) if dag._shown[v] != dag.names[v]}}
    marks = (
        ", ".join(f"{key}={_value(given[v])}" for key, given in weights.items() if v in given)
        for v in range(len(names))
    )
    nodes = (f"{name} [{mark}]" if mark else name for name, mark in zip(names, marks, strict=True))
    return "digraph {\n" + "".join(f"  {line};\n" for line in (*nodes, *edges)) + "}\n"
