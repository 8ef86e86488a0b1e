"""A user's schedule: moves, or only an order of computes or a rank for each, as text, JSON or Python objects."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice, pairwise
from typing import Any, NamedTuple

from verify.errors import InputError, counted, located, quoted, suggestion
from verify.exact import rational
from verify.pebbling.dag import Dag
from verify.pebbling.formats.node_link import name_of
from verify.pebbling.game import Step
from verify.reading.calls import calls_of_run
from verify.reading.files import parse_json, read_text, shown
from verify.reading.names import Index
from verify.reading.notes import note
from verify.reading.tables import IsRow, parse_csv, without_footers

OPS = ("input", "load", "store", "compute", "evict", "delete", "emit")
_KEYS = ("op", "node", "over")
_TRACE = re.compile(r'^"?kind"?[,;\t].*\bstep\b', re.IGNORECASE | re.MULTILINE)


class Written(NamedTuple):
    """In an order, each move is a compute. `lines` has the line of each, if they come from text."""

    moves: list[Step]
    is_order: bool
    lines: Sequence[int] = ()


def read_schedule(schedule: Any, dag: Dag, point: int | None = None) -> Written:
    """Read a file, a list, a result or its JSON. Of a frontier, take that point, or else the cheapest or the first."""
    index, lines = dag._index(), list[int]()
    with located(shown(schedule) if isinstance(schedule, str | os.PathLike) else "schedule"):
        if isinstance(schedule, str | os.PathLike):
            text = read_text(schedule)
            if calls := _traced(text):
                lines, schedule = list(calls), list(calls.values())
            elif not (rows := _lines(text, index)):
                raise InputError("it holds no schedule: it is empty")
            elif (first := next(iter(rows.values())))[:1] in ("[", "{") and _uncommented(first, index) not in index:
                schedule = parse_json(text)
            else:
                lines, schedule = list(rows), [_uncommented(row, index) for row in rows.values()]
        found = _found(schedule.to_json() if hasattr(schedule, "to_json") else schedule, point)
        items = _by_rank(found) if isinstance(found, Mapping) else list(found)
        # A node may be called "load a". So one slip among such names must not turn them all into moves.
        is_order = isinstance(found, Mapping) or 2 * sum(_is_move(item, index) for item in items) < len(items)
        moves: list[Step] = []
        for number, item in enumerate(items):
            with located(f"line {lines[number]}" if lines else f"item {number + 1}"):
                moves.append(("compute", _node(item, index), None) if is_order else _move(item, index))
        if isinstance(found, Mapping) and _runs_backwards([v for _, v, _ in moves], dag):
            note("the lowest rank comes first; these look like priorities, where the highest does, so negate them")
    return Written(moves, is_order, lines)


def _runs_backwards(order: Sequence[int], dag: Dag) -> bool:
    places = {v: place for place, v in enumerate(order)}
    return {places[u] > places[v] for v in order for u in dag.parents[v] if u in places} == {True}


def _traced(text: str) -> dict[int, str]:
    """The steps of the calls by their lines, if this is the CSV of `run --trace`."""
    if not _TRACE.search(text[:4096]):
        return {}
    rows = parse_csv(text, lambda cells: {"kind", "step"} <= set(map(str.casefold, cells)))
    header = [cell.casefold() for cell in rows[0][1]] if rows else []
    named = ((line, dict(zip(header, cells, strict=False))) for line, cells in rows[1:])
    return {line: row["step"] for line, row, repeats in calls_of_run(named) if not repeats}


def _lines(text: str, index: Index) -> dict[int, str]:
    """The lines that are no comments and no footers, by their numbers."""
    rows = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line in index or line[:1] not in ("", "#"):
            rows.append((number, [line]))
        elif re.match(r"#[^\s#]", line):
            note("left out as a comment", line, line=number)
    rows = without_footers(rows, lambda row, _: IsRow.NO if index.find(row[1][0], row[0]) is None else IsRow.YES)
    return {number: line for number, (line,) in rows if line}


def _uncommented(row: str, index: Index) -> str:
    """A comment follows a space, unless it is part of a name."""
    cuts = [row[: mark.start()].rstrip() for mark in islice(re.finditer(r"[ \t]#", row), 20)]
    for text in (row, *reversed(cuts)):
        if text in index or text.partition(" ")[2] in index or text.rpartition(" over ")[2] in index:
            return text
    return cuts[0] if cuts else row


def _found(document: Any, point: int | None) -> Iterable[Any]:
    """The moves, the order or the ranks that a document holds."""
    if isinstance(document, Mapping) and isinstance(points := document.get("frontier"), list):
        if not points or not all(isinstance(each, Mapping) for each in points):
            raise InputError("it holds no schedule: the frontier has no point")
        if point is not None and point > len(points):
            raise InputError(f"point {point:,} is past its {counted(len(points), 'point')}")
        calls = cheapest.get("calls") if isinstance(cheapest := document.get("cheapest"), Mapping) else None
        document = points[point - 1] if point else next((p for p in points if p.get("calls") == calls), points[0])
        if point is None and len(points) > 1:
            note(f"of its {len(points):,} points, point {points.index(document) + 1} is taken")
    elif point is not None:
        raise InputError("it is no saved frontier, so it has no point to choose")
    if isinstance(document, Mapping) and not _has_ranks(document):
        document = document.get("moves", document.get("order"))
    if isinstance(document, str | bytes | set | frozenset) or not isinstance(document, Iterable):
        forms = "moves, an order of computes, a rank for each node, or what `verify frontier --json` writes"
        raise InputError(f"it holds no schedule; give {forms}")
    return document


def _has_ranks(document: Mapping[Any, Any]) -> bool:
    """Whether most values are numbers, and no key marks a result of ours. A node may be called `order` too."""
    if any(isinstance(document.get(key), list | tuple | Mapping) for key in ("moves", "order", "notes")):
        return False
    return 2 * sum(_rank(value) is not None for value in document.values()) > len(document)


def _rank(value: object) -> Fraction | None:
    with suppress(InputError):
        return rational(getattr(value, "priority", value))  # `dask.order.order` wraps it, if asked for statistics
    return None


def _by_rank(ranks: Mapping[Any, object]) -> list[Any]:
    """The nodes from the lowest rank to the highest."""
    read: dict[Any, Fraction] = {}
    for node, value in ranks.items():
        if (rank := _rank(value)) is None:
            raise InputError(f"the rank of {quoted(str(node))} is {quoted(value)}, which is no number")
        read[node] = rank
    order = sorted(read, key=read.__getitem__)
    if tied := [str(node) for before, node in pairwise(order) if read[before] == read[node]]:
        note("nodes of equal rank are taken in the order in which they are listed", *tied)
    return order


def _is_move(item: object, index: Index) -> bool:
    if isinstance(item, Mapping):
        return True
    if isinstance(item, str):
        return item not in index and len(words := item.split(None, 1)) == 2 and words[0].lower() in OPS
    return isinstance(item, list | tuple) and len(item) > 1 and item[0] in OPS and str(tuple(item)) not in index


def _node(item: object, index: Index) -> int:
    name = str(item) if not isinstance(item, list | dict | int) and str(item) in index else name_of(item)
    if (v := index.find(name)) is None:
        hint = suggestion(name, index) or "; write one name on each line" * (
            name.replace(",", " ").split()[:1] != [name]
        )
        raise InputError(f"the DAG has no node {quoted(name)}{hint}")
    return v


def _move(item: object, index: Index) -> Step:
    parts: Sequence[Any] = ()
    if isinstance(item, Mapping):
        parts = [item.get(key) for key in _KEYS]
        if unread := [str(key) for key in item if key not in _KEYS]:
            note("a key is not read", *unread)
    elif isinstance(item, str) and len(words := item.split(None, 1)) == 2:
        parts = [words[0].lower(), *_split_slide(words[1], index)]
    elif isinstance(item, list | tuple) and len(item) in (2, 3):
        parts = [*item, None][:3]
    if not parts or parts[0] is None or parts[1] is None:
        raise InputError(f"{quoted(item)} is no move; among moves, each needs an op and a node, as in 'compute a'")
    op, node, over = parts
    if op not in OPS:
        raise InputError(f"{quoted(op)} is none of {', '.join(OPS)}")
    return op, _node(node, index), None if over is None else _node(over, index)


def _split_slide(text: str, index: Index) -> tuple[str, str | None]:
    words = text.split(" over ", 20)
    if text in index or len(words) == 1:
        return text, None
    cuts = [(" over ".join(words[:k]).strip(), " over ".join(words[k:]).strip()) for k in range(1, len(words))]
    return next((cut for cut in cuts if cut[0] in index and cut[1] in index), cuts[0])
