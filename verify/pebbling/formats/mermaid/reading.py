"""From a flowchart, alone or inside Markdown or HTML, to a DAG."""

import re
from collections import Counter
from itertools import chain, islice

from verify.errors import InputError, located, quoted
from verify.pebbling.branches import START
from verify.pebbling.dag import UNDIRECTED, Builder, Dag
from verify.pebbling.formats.counting.census import Census, is_long, pieces
from verify.pebbling.formats.mermaid.syntax import Chart, Link, parse
from verify.reading.notes import note

_OPENING = r"""(?:^|(?<=mermaid["']>))[^\S\n]*+(?:graph|flowchart(?:-elk)?)"""
_DIRECTED = re.compile(rf"{_OPENING}[^\S\n]++(?:TD|TB|BT|LR|RL)(?=[^\S\n]*+(?:[;\n]|%%|\Z))(?!\s*+\{{)", re.I | re.M)
_BARE = re.compile(rf"{_OPENING}(?=[^\S\n]*+[;\n])(?!\s*+[{{\[])", re.I | re.M)
_ARROWS = ("-->", "==>", ".->", "--&gt;")
# Front matter, directives, comments and the marks of a block of code.
_FRAME = re.compile(r"(?:\s++|---\n(?:(?!---).*+\n)*+---|%%\{(?:(?!%%)(?s:.))*+%%|(?:%%|```|~~~|:::).*+)*+")
_PLAIN_EDGE = re.compile(r"^[ \t]*+(\w++) *+--> *+(?:\|[^|\n]*+\| *+)?(\w++)(?=[;\n\[(])", re.M)
_PLAIN_NODE = re.compile(r"^[ \t]*+(\w++)[\[(]", re.M)
_METADATA = "<hr/><small><em>"  # in a label that LangGraph wrote


def is_mermaid(text: str) -> bool:
    if _DIRECTED.match(text.lstrip()[:200]):
        return True
    return any(arrow in text for arrow in _ARROWS) and bool(_DIRECTED.search(text) or _BARE.search(text))


def from_mermaid(text: str) -> Dag:
    if "--&gt;" in text:  # in HTML
        text = text.replace("&gt;", ">").replace("&lt;", "<").replace("&quot;", '"').replace("&amp;", "&")
    chart = _chart_in(text)
    names, builder = _names(chart), Builder()
    for node, name in names.items():
        with located(f"line {chart.nodes[node]}"):
            builder.mention(name)
        if node in chart.labels or node in chart.fields:
            label = chart.labels.get(node, "")
            builder.describe(name, _metadata(label) | chart.fields.get(node, {}) | {"label": _plain(label)})
    ways_out = Counter(link.tail for link in chart.links if link.tail in chart.decisions and "~" not in link.arrow)
    for link in chart.links:
        builder.line = link.line
        try:
            if _is_edge(link, chart):
                tail, head = names[link.tail], names[link.head]
                is_dotted = "." in link.arrow
                if (certain := is_dotted and START in names) or ways_out[link.tail] > 1:
                    builder.branches.add(tail, head, link.label.replace("&nbsp;", ""), link.line, certain)
                elif is_dotted:
                    note("a dotted arrow counts like any other", line=link.line)
                if link.tail not in chart.labels and chart.nodes[link.tail] == link.line:
                    builder.suspect(tail)
                builder.link(tail, head)
        except InputError as error:
            raise InputError(f"line {link.line}: {error}") from None
    return builder.dag()


def _chart_in(text: str) -> Chart:
    headers = list(islice(_DIRECTED.finditer(text), 2)) or list(islice(_BARE.finditer(text), 2))
    if not headers:
        raise InputError("not a DAG: it has no Mermaid flowchart, which begins with a line such as 'flowchart TD'")
    first, *others = (text.count("\n", 0, header.start()) + 1 for header in headers)
    if others:
        raise InputError(f"lines {first} and {others[0]} each begin a flowchart; a file holds one graph")
    if is_long(text):
        _count(text, headers[0].end())
    chart = parse(text, headers[0].end())
    if other := _BARE.search(text, chart.end):
        note("what may be a second flowchart is left out", line=text.count("\n", 0, other.start()) + 1)
    if not (_FRAME.fullmatch(text, 0, headers[0].start()) and _FRAME.fullmatch(text, chart.end)):
        note("the text around the flowchart that begins here is left out", line=first)
    return chart


def _count(text: str, start: int) -> None:
    """Refuse a chart that is too large by its plainest lines alone, which are found far sooner than it is parsed."""
    census = Census()
    for piece in pieces(text, start, end if (end := text.find("```", start)) >= 0 else None):
        edges = _PLAIN_EDGE.findall(piece)
        census.add(chain(chain.from_iterable(edges), _PLAIN_NODE.findall(piece)), len(edges))


def _is_edge(link: Link, chart: Chart) -> bool:
    """Whether a link is an edge. Refuses one that does not say what is computed from what."""
    if "~" in link.arrow:
        note("an invisible link only moves the drawing, and is left out", line=link.line)
        return False
    for end in (link.tail, link.head):
        if end in chart.subgraphs:
            raise InputError(f"{quoted(end)} is a subgraph, and no node; draw the arrows of the nodes in it")
    if link.arrow[0] in "<xo" or link.arrow[-1] not in ">xo":
        ends = f"{quoted(link.tail)} and {quoted(link.head)}"
        raise InputError(f"between {ends} {UNDIRECTED}; write --> for {quoted(link.arrow)}")
    if link.arrow[-1] != ">":
        note("a link that ends in a circle or a cross counts as an arrow", link.arrow + link.head, line=link.line)
    if link.label[:1].isdigit():
        note("an edge's label is not read, as only nodes have weights", link.label, line=link.line)
    return True


def _names(chart: Chart) -> dict[str, str]:
    """A node is named by its id, or as it was before LangGraph made an id of it."""
    names = {node: node for node in chart.nodes if node not in chart.subgraphs}
    if START not in names:
        return names
    spelled = {node: _unescaped(node, _plain(chart.labels.get(node, ""))) for node in names}
    return spelled if len(set(spelled.values())) == len(names) else names


def _plain(label: str) -> str:
    return " ".join(re.sub(r"</?(?:p|br|b|i)\s*+/?>", " ", label.partition(_METADATA)[0]).split())


def _unescaped(node: str, label: str) -> str:
    """LangGraph writes a character in an id as a backslash and its code, of any length. The label tells how long."""
    escaped = re.sub(r"[^A-Za-z0-9_-]", lambda found: f"\\{ord(found[0]):x}", label)
    front, last = (node.removesuffix(escaped), label) if node.endswith(escaped) else (node, "")
    return re.sub(r"\\(20|2e|2f|3a)", lambda found: chr(int(found[1], 16)), front) + last


def _metadata(label: str) -> dict[str, str]:
    lines = label.partition(_METADATA)[2].removesuffix("</em></small>").split("\n")
    return {key.strip(): value for key, equals, value in (line.partition(" = ") for line in lines) if equals}
