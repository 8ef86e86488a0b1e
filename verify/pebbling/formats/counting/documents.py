"""Counting DOT, GraphML and JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from verify.pebbling.dag import require_size
from verify.pebbling.formats.counting.census import Census, pieces, unquoted

_QUOTED_OR_COMMENT = re.compile(r'"((?:[^"\\]++|\\(?s:.))*+)"|//.*+|#.*+|/\*(?s:.*?)\*/')
_ATTRIBUTES = re.compile(r"\[[^\[\]]*+\]")
_NO_NODES = re.compile(r"(?<!\S)(?:(?i:(?:di|sub)graph)\s++[^\s{]++|[^\s=]++\s*+=\s*+[^\s}]++)|:\s*+[\w.]++")
_KEYWORDS = {"strict", "graph", "digraph", "subgraph", "node", "edge"}
_EDGES = re.compile(r"(?:\{([^{}>]*+)\}\s*+)?->(?=(?:\s*+\{([^{}>]*+)\})?)")
_UNREAD_XML = re.compile(r"<!--.*?-->|<!\[CDATA\[.*?\]\]>", re.DOTALL)
_KEY, _COLON = re.compile(r'\s*+[{,]\s*+(?=")'), re.compile(r"\s*+:\s*+")
_ITEM_ENDS = {"[": re.compile(r"\]\s*+(?=,)"), "{": re.compile(r"\}\s*+(?=,)")}
_SLICE, _TRIES = 1 << 16, 20
_decoded = json.JSONDecoder(parse_int=str, parse_float=str).raw_decode


def count_dot(text: str, start: int) -> None:
    census, waiting = Census(), list[str]()
    for piece in pieces(text, start, text.rfind("}"), marks=(";\n", "\n", ";", " ")):
        waiting.append(piece)
        plain = _ATTRIBUTES.sub(" ", unquoted("".join(waiting), _QUOTED_OR_COMMENT))
        if "<" in plain or "+" in plain or len(waiting) > _TRIES:
            return
        if '"' in plain or "[" in plain or "/*" in plain:  # which the next piece closes
            continue
        waiting.clear()
        plain = plain.replace(";", " ").replace(",", " ").replace("{", " { ")
        if "=" in plain or ":" in plain or "graph" in plain.lower():
            plain = _NO_NODES.sub(" ", plain)
        groups = _EDGES.findall(plain) if "{" in plain else []
        more = sum((len(set(tails.split())) or 1) * (len(set(heads.split())) or 1) - 1 for tails, heads in groups)
        words = set(plain.replace("->", " ").replace("{", " ").replace("}", " ").split())
        census.add((word for word in words if word.lower() not in _KEYWORDS), plain.count("->") + more)


def count_graphml(text: str) -> None:
    def count(mark: str) -> int:
        return text.count(mark) - sum(part.count(mark) for part in unread)

    unread = _UNREAD_XML.findall(text)
    boxes = max(count("<graph ") - 1, 0) + count("yfiles.foldertype")
    require_size(max(1, count("<node ") - boxes), count("<edge "))


def count_json(text: str) -> None:
    """The lists of nodes and edges are parsed a slice at a time. With no such lists, the keys are tasks."""
    census, at = Census(), len(text) - len(text.lstrip())
    has_nodes, has_edges = '"nodes"' in text, '"edges"' in text or '"links"' in text
    with suppress(json.JSONDecodeError, RecursionError):
        if text[at] == "[":
            _count_list(census, text, at, "edges", has_nodes=False)
        while gap := _KEY.match(text, at):
            key, at = _decoded(text, gap.end())
            if not (colon := _COLON.match(text, at)):
                return
            if key in ("nodes", "edges", "links") and text.startswith("[", colon.end()):
                at = _count_list(census, text, colon.end(), key, has_nodes)
                continue
            value, at = _decoded(text, colon.end())
            if not has_edges:
                census.add([key], len(value) if isinstance(value, list) else 0)


def _count_list(census: Census, text: str, at: int, key: str, has_nodes: bool) -> int:
    """Returns where the list ends."""
    count, end = 0, len(text)
    for items, end in _slices(text, at):  # noqa: B007
        count += len(items)
        if key == "nodes":
            require_size(count or 1)
        elif has_nodes:
            census.add(edges=len(items))
        else:
            ends = (
                item if type(item) is list else (item.get("source"), item.get("target"))
                for item in items
                if type(item) in (list, dict)
            )
            census.add([name for name in chain.from_iterable(ends) if type(name) is str], len(items))
    return end


def _slices(text: str, at: int) -> Iterator[tuple[list[Any], int]]:
    """The items of the list that opens there, with the place after them. A slice that is cut wrongly is no JSON."""
    while text[at : at + 1] in ("[", ","):
        ending = _ITEM_ENDS.get(text[at + 1 : at + 200].lstrip()[:1], re.compile("(?=,)"))
        cuts = (found.end() for found in ending.finditer(text, at + _SLICE))
        for cut in islice(chain(cuts, [len(text)]), _TRIES):
            with suppress(json.JSONDecodeError):
                items, length = _decoded(f"[{text[at + 1 : cut]}]")
                break
        else:
            raise json.JSONDecodeError("no slice is whole", "", 0)
        if at + length <= cut:
            yield items, at + length
            return
        yield items, (at := cut)
