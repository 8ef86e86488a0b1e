"""A cell that lists names, as people type one and as pandas, NumPy, R and databases write one."""

import ast
import json
import re
import warnings
from collections.abc import Container

from verify.errors import InputError, quoted
from verify.reading.notes import note

# What programs write for a missing value.
NOTHING = ("-", "none", "n/a", "#n/a", "na", "<na>", "nan", "null", "\\n", "character(0)")
_BRACKETED = re.compile(r"(?:(?:frozenset|set|list|tuple|array|Index|c)(?=\())?(\[.*\]|\(.*\)|\{.*\})", re.DOTALL)
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""", re.DOTALL)
_SCALAR = re.compile(r"np\.\w++\((.*)\)")
_TUPLE = rf"""\((?:{_STRING.pattern}|[^()'"])*+\)"""
_ITEM = re.compile(rf"""\s*+((?:np\.\w++)?{_TUPLE}|{_STRING.pattern}|[^\s,;'"\[\](){{}}][^,;\[\](){{}}]*+)\s*+[,;]?""")


def names_in(cell: str, known: Container[str]) -> list[str]:
    """The names that a cell lists. One of the `known` names stays whole, whatever marks it holds.

    >>> [names_in(cell, ()) for cell in ("a; b", "['a', 'b c']", "['a' 'b']", "('a',)", "{1,2}", "[]", "nan")]
    [['a', 'b'], ['a', 'b c'], ['a', 'b'], ['a'], ['1', '2'], [], []]
    """
    if cell in known and cell.casefold() not in NOTHING:
        if len(parts := re.split(r"\s*[,;]\s*", cell)) > 1 and all(part in known for part in parts):
            raise InputError(f"{quoted(cell)} may be one task or several; write a list, with each name in quotes")
        return [cell] if cell else []
    if _BRACKETED.fullmatch(cell) or cell[:1] in ("'", '"'):
        items = _items(cell, known)
    else:
        items = [part.strip() for part in re.split("[,;]", cell)]
        for item in items:
            if item not in known and any(item.count(left) != item.count(right) for left, right in ("[]", "()", "{}")):
                raise InputError(f"the list {quoted(cell)} is not whole; write it like ['a', 'b'], in one quoted cell")
    return [_name(item, known) for item in items if item and not _is_nothing(item, known)]


def is_list(cell: str) -> bool:
    """Whether a cell is plainly a list. A tuple is not, since NetworkX names nodes so."""
    return cell[:1] in ("[", "{") and bool(re.fullmatch(r"""\[(?:\s*+['"].*|)\]|\{['"].*\}""", cell, re.DOTALL))


def _items(cell: str, known: Container[str]) -> list[str]:
    """The items of a list as they are written, with their quotes."""
    inner = cell
    if match := _BRACKETED.fullmatch(cell):
        inner = match[1][1:-1].strip()
        if cell[0].isalpha() and (held := re.fullmatch(r"[\[{](.*)[\]}](?:,\s*+dtype=.*+)?", inner, re.DOTALL)):
            inner = held[1].strip()
    items, at = list[str](), 0
    while at < len(inner):
        if not (item := _ITEM.match(inner, at)):
            parts = [part.strip() for part in re.split("[,;]", cell)]
            if all(part in known for part in parts):
                return parts
            raise InputError(f"{quoted(cell)} is no plain list of names; write it like ['a', 'b'] or a; b")
        text, at = item[1].strip(), item.end()
        if text.startswith("...") or " ... " in text:
            raise InputError(f"the list {quoted(cell)} is cut short by '...'; write it in full")
        items += text.split() if text not in known and re.fullmatch(r"[-\d.\s]++", text) else [text]  # as [1 2]
    return items


def _is_nothing(item: str, known: Container[str]) -> bool:
    if item.casefold() not in NOTHING:
        return False
    if item in known:
        raise InputError(f"{quoted(item)} may be that task or no dependency; write ['{item}'], or leave the cell empty")
    if item != "-":
        note("read as no dependency", item)
    return True


def _name(item: str, known: Container[str]) -> str:
    item = scalar[1] if (scalar := _SCALAR.fullmatch(item)) else item
    if item in known or not _STRING.fullmatch(item):
        return item
    if "\\" not in item:
        return item[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):  # of an escape that Python does not know, and keeps
            name = str(json.loads(item) if item[0] == '"' and "\\x" not in item else ast.literal_eval(item))
        return name.encode().decode()
    except (ValueError, SyntaxError):
        raise InputError(f"{quoted(item)} is no valid string") from None
