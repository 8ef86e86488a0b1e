"""The syntax of a flowchart, after Mermaid's manual and its grammar, `flow.jison`. Its makers' parser needs Node.js.

A few slips that Mermaid refuses have only one meaning, and are read: a comment after a statement, a space before a
shape, and brackets inside a label that has no quotes.

>>> chart = parse("a[Fetch] & b -- both --> c; c -.-> d", 0)
>>> [(link.tail, link.head, link.label) for link in chart.links], chart.labels
([('a', 'c', 'both'), ('b', 'c', 'both'), ('c', 'd', '')], {'a': 'Fetch'})
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.errors import InputError, quoted
from verify.pebbling.dag import require_size

_NAME = r"""(?:[\w!#$&'*+.`?\\/,\u0300-\u036f]++|-(?=[^>\-.])|=(?!=)|:(?!::)|%(?!%))++"""
_SPACE = r"[^\S\n]*+"
_END = rf"{_SPACE}(?:;|%%[^\n]*+|(?=\n)|\Z)"
_GAP = re.compile(r"(?:[\s;]++|%%\{(?:(?!%%)(?s:.))*+%%|%%[^\n]*+)*+")
_CLOSING = re.compile(r"```|~~~|:::|</")  # of the Markdown or HTML around the chart
_STYLING = re.compile(
    r"""(?:style|classDef|class|linkStyle|click|direction)[^\S\n]++(?=[\w"])(?:"[^"\n]*+"|(?!-->)[^;\n"])*+"""
    r"|acc(?:Title|Descr)\s*+:[^\n]*+|accDescr\s*+\{[^}]*+\}"
)
_SUBGRAPH = re.compile(rf"""subgraph\b(?!-){_SPACE}((?:"[^"]*+"|[^;\n"\[%]|%(?!%))*+)""")
_SUBGRAPH_END = re.compile(rf"end(?={_END})", re.IGNORECASE)
_NODE = re.compile(rf"({_NAME})(?:{_SPACE}(?=[\[({{])|(?=>))?")
_CLASS = re.compile(r":::(?:\w++|-(?=\w))++")
_AND = re.compile(rf"{_SPACE}&\s*+")
_DONE = re.compile(_END)
_PLAIN = re.compile(rf"(\w++) --> (\w++);?(?=\n{_SPACE}\w++ )")  # most lines of a large chart
_LINK = re.compile(
    r"""\s*+(?:(?P<id>\w[\w-]*+)@)?(?P<back>[<xo])?(?:
        (?P<whole>--++[xo>]|---++|==++[xo>]|===++|-?\.++-[xo>]?|~~~++)
        |--(?P<thin>(?:"[^"]*+"|[^-\n]|-(?!-))++)(?P<thin_end>--++[xo>]|---++)
        |==(?P<thick>(?:"[^"]*+"|[^=\n]|=(?!=))++)(?P<thick_end>==++[xo>]|===++)
        |-\.(?P<dotted>(?:"[^"]*+"|[^.\n]|\.++(?!-))++)(?P<dotted_end>\.++-[xo>]?)
    )\s*+(?:\|(?P<piped>(?:"[^"]*+"|[^|\n])*+)\|\s*+)?""",
    re.VERBOSE,
)
_BRACKET = re.compile(r'"[^"]*+"|["\[\](){}]')
_CLOSERS = {"[": "]", "(": ")", "{": "}", ">": "]"}
_FIELD = re.compile(r"""\b(\w++)\s*+:\s*+("[^"]*+"|'[^']*+'|(?:[^,\n]|,(?=\d))*+)""")
_DIAMONDS = ("diam", "diamond", "decision", "question")


class Link(NamedTuple):
    tail: str
    head: str
    arrow: str  # as it is written, without its label
    label: str
    line: int


@dataclass
class Chart:
    nodes: dict[str, int] = field(default_factory=dict)  # with the line of the first mention
    labels: dict[str, str] = field(default_factory=dict)
    fields: dict[str, dict[str, str]] = field(default_factory=dict)  # from `node@{ key: value }`
    decisions: set[str] = field(default_factory=set)
    subgraphs: set[str] = field(default_factory=set)
    links: list[Link] = field(default_factory=list)
    end: int = 0  # the offset at which it ends


def parse(text: str, start: int) -> Chart:
    """The statements from an offset, up to the end of the text or of the block of code."""
    parser = _Parser(text, start)
    try:
        return parser.statements()
    except InputError as error:
        raise InputError(f"line {parser.line()}: {error}") from None


class _Parser:
    def __init__(self, text: str, start: int) -> None:
        self._text, self._at, self._chart = text, start, Chart()
        self._counted, self._line = 0, 1  # an offset, and its line
        self._link_ids: set[str] = set()

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _unexpected(self, due: str) -> InputError:
        rest = self._text[self._at : self._at + 80].partition("\n")[0].strip()
        found = f"there is {quoted(rest)}" if rest else "the line ends"
        hint = '; a name with spaces is written id["the name"]' * rest[:1].isalnum()
        return InputError(f"not a valid Mermaid flowchart: {found} where {due} is due{hint}")

    def statements(self) -> Chart:
        chart, depth = self._chart, 0
        while self._take(_GAP) and self._at < len(self._text):
            if plain := self._take(_PLAIN):
                chart.nodes.setdefault(plain[1], line := self.line())
                chart.nodes.setdefault(plain[2], line)
                chart.links.append(Link(plain[1], plain[2], "-->", "", line))
                require_size(len(chart.nodes), len(chart.links))
                continue
            if _CLOSING.match(self._text, self._at):
                break
            if depth and self._take(_SUBGRAPH_END):
                depth -= 1
            elif opened := self._take(_SUBGRAPH):
                depth += 1
                chart.subgraphs.add(opened[1].strip())
                self._bracketed()
                self._take(_CLASS)
            elif _SUBGRAPH_END.match(self._text, self._at):
                raise InputError("'end' closes no subgraph")
            elif not self._take(_STYLING):
                self._chain()
            if not self._take(_DONE) and not self._text.startswith("</", self._at):
                raise self._unexpected("an arrow such as --> or a new line")
        if depth:
            raise InputError("a subgraph has no 'end'")
        chart.end = self._at
        return chart

    def _chain(self) -> None:
        tails, links = self._nodes(), self._chart.links
        while link := self._take(_LINK):
            if link["id"]:
                self._link_ids.add(link["id"])
            arrow = link["whole"] or link["thin_end"] or link["thick_end"] or link["dotted_end"]
            label = (link["piped"] or link["thin"] or link["thick"] or link["dotted"] or "").strip().strip('"')
            line, heads = self.line(), self._nodes()
            require_size(1, len(links) + len(tails) * len(heads))
            links += (Link(tail, head, (link["back"] or "") + arrow, label, line) for tail in tails for head in heads)
            tails = heads

    def _nodes(self) -> list[str]:
        names = [self._node()]
        while self._take(_AND):
            names.append(self._node())
        return names

    def _node(self) -> str:
        if not (found := self._take(_NODE)):
            raise self._unexpected("the name of a node")
        chart, name = self._chart, found[1]
        if name not in chart.nodes and name not in self._link_ids:
            chart.nodes[name] = self.line()
            require_size(len(chart.nodes))
        if shape := self._bracketed():
            chart.labels[name] = _label(shape)
            if shape[0] == "{" and shape[1] != "{":
                chart.decisions.add(name)
        self._take(_CLASS)
        if self._text.startswith("@{", self._at):
            self._at += 1
            fields = {key: value.strip().strip("\"'") for key, value in _FIELD.findall(self._bracketed()[1:-1])}
            chart.fields.setdefault(name, {}).update(fields)
            if "label" in fields:
                chart.labels[name] = fields["label"]
            if fields.get("shape") in _DIAMONDS:
                chart.decisions.add(name)
            self._take(_CLASS)
        return name

    def _bracketed(self) -> str:
        """The text from a bracket to its partner, or nothing if no bracket comes next."""
        start = self._at
        if (opener := self._text[start : start + 1]) not in _CLOSERS:
            return ""
        due = [_CLOSERS[opener]]
        for found in _BRACKET.finditer(self._text, start + 1):
            if found[0] in _CLOSERS:
                due.append(_CLOSERS[found[0]])
            elif len(found[0]) == 1 and found[0] != due.pop():
                break
            if not due:
                self._at = found.end()
                return self._text[start : self._at]
        raise InputError(f"{quoted(opener)} is never closed; put a label that has brackets in double quotes")


def _label(shape: str) -> str:
    """A shape has up to three brackets on each side, or a bracket and a slash."""
    text = shape[1:-1]
    for pair in ("()", "()", "[]", "{}", "//", "\\\\", "/\\", "\\/", '""', "``"):
        if len(text) > 1 and text[0] + text[-1] == pair:
            text = text[1:-1]
    return text.strip()
