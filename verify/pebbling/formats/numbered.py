"""The formats whose nodes are numbers: kthlist, DIMACS and hyperDAG."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from verify.errors import InputError, counted, located, quoted
from verify.pebbling.dag import MAX_EDGES, MAX_NODES, Builder, Dag, require_size
from verify.pebbling.formats.counting.census import lines_in
from verify.reading.notes import note

_SAMPLE = 10_000  # lines


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """The lines of a kthlist or DIMACS file that are no comments."""
    for number, line in enumerate(lines_in(text), 1):
        if (words := line.replace(":", " : ").split()) and words[0][0] not in "cC":
            yield number, words


def _hyperdag_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines_in(text), 1):
        if words := line.partition("%")[0].split():
            yield number, words


def _integer(word: str, what: str, least: int, most: int) -> int:
    if not re.fullmatch("[0-9]{1,18}", word):
        raise InputError(f"{quoted(word)} is no number of {what}")
    if not least <= int(word) <= most:
        raise InputError(f"{int(word)} is no number of {what}: they run from {least} to {most:,}")
    return int(word)


def is_kthlist(text: str) -> bool:
    first = [words for _, words in islice(_lines(text), 2)]
    return len(first) == 2 and len(first[0]) == 1 and first[0][0].isdigit() and ":" in first[1]


def is_dimacs(text: str) -> bool:
    return any(len(words) > 3 and words[0] == "p" and words[2].isdigit() for _, words in islice(_lines(text), 1))


def is_hyperdag(text: str) -> bool:
    """Three counts, and then a line of another length, which an edge list with weights would not have."""
    lines = _hyperdag_lines(text)
    counts = next(lines, (0, [""]))[1][:3]
    if len(counts) != 3 or not all(re.fullmatch("[0-9]{1,18}", word) for word in counts):
        return False
    last = _hyperdag_lines(text[-10 * _SAMPLE :].partition("\n")[2])
    return text.lstrip().startswith("%%") or any(len(words) != 3 for _, words in chain(islice(lines, _SAMPLE), last))


def from_kthlist(text: str) -> Dag:
    rest = _lines(text)
    if not (lines := list(islice(rest, 1))) or len(lines[0][1]) != 1:
        raise InputError("not a kthlist: it does not begin with the number of nodes")
    with located(f"line {lines[0][0]}"):
        n = _integer(lines[0][1][0], "nodes", 1, MAX_NODES)
        count = edges = 0
        for _, words in _lines(text):
            count, edges = count + 1, edges + max(0, len(words) - 2 - (words[-1] == "0"))
            require_size(max(1, count - 1), edges)
        if n != count - 1:
            raise InputError(f"it promises {counted(n, 'node')}, and {count - 1:,} follow")
    builder = Builder(map(str, range(1, n + 1)))
    for v, (number, words) in enumerate(rest, 1):
        with located(f"line {number}"):
            if words[1:2] != [":"] or words[0].lstrip("0") != str(v):
                raise InputError(f"the line of node {v} is due, as '{v} : PREDECESSORS'")
            for word in words[2 : -1 if words[-1] == "0" else None]:
                if (u := _integer(word, "a node", 1, n)) >= v:
                    raise InputError(f"{u} is not below {v}; the list names a node's predecessors")
                builder.link(str(u), str(v))
    return builder.dag()


def from_dimacs(text: str) -> Dag:
    lines = _lines(text)
    header, words = next(lines, (1, []))
    with located(f"line {header}"):
        if words[:2] != ["p", "edge"] or len(words) != 4:
            kind = {"p cnf": "a formula", "p sp": "a weighted graph"}.get(" ".join(words[:2]), "something else")
            raise InputError(f"a DIMACS DAG begins 'p edge NODES EDGES'; this is {kind}")
        n, m = _integer(words[2], "nodes", 1, MAX_NODES), _integer(words[3], "edges", 0, MAX_EDGES)
    rows = sum(line.lstrip()[:1] not in "cC" for line in lines_in(text)) - 1
    require_size(n, rows)
    if rows < m:  # before room is made for the nodes
        raise InputError(f"line {header}: it promises {counted(m, 'edge')}, and {rows:,} follow")
    builder = Builder(map(str, range(1, n + 1)))
    for count, (number, words) in enumerate(lines, 1):
        with located(f"line {number}"):
            if words[0] != "e" or len(words) != 3:
                raise InputError("an edge is due, as 'e TAIL HEAD'")
            if not builder.link(*(str(_integer(word, "a node", 1, n)) for word in words[1:])):
                raise InputError(f"the edge from {words[1]} to {words[2]} is repeated")
        if count > m:
            raise InputError(f"line {header}: it promises {counted(m, 'edge')}, and {rows:,} follow")
    return builder.dag()


def from_hyperdag(text: str) -> Dag:
    rest = _hyperdag_lines(text)
    header, counts = next(rest, (1, []))
    with located(f"line {header}"):
        if len(counts) < 3:
            raise InputError("a hyperDAG begins with three numbers: hyperedges, nodes and pins")
        if len(counts) > 3:
            note("what follows the three counts is not read", " ".join(counts[3:]))
        m, n, pins = (_integer(word, "items", 0, 2 * MAX_EDGES) for word in counts[:3])
        require_size(n, pins - m)  # all pins but a hyperedge's first are edges
        if (found := sum(line.lstrip()[:1] not in "%" for line in lines_in(text)) - 1) != m + n + pins:
            raise InputError(
                f"as a hyperDAG's header, it promises {m:,} + {n:,} + {pins:,} lines, and {found:,} follow"
            )
    lines = list(islice(rest, m + n))
    for what, section in (("a hyperedge", lines[:m]), ("a node", lines[m : m + n])):
        seen = set()
        for number, words in section:
            with located(f"line {number}"):
                if (item := _integer(words[0], what, 0, len(section) - 1)) in seen:
                    raise InputError(f"{what[2:]} {item} is repeated")
                seen.add(item)
    builder, producers = Builder(map(str, range(n))), dict[int, str]()
    for number, words in rest:
        with located(f"line {number}"):
            if len(words) < 2:
                raise InputError("a pin is due, as 'HYPEREDGE NODE'")
            if len(words) > 2:
                note("what follows a pin is not read", " ".join(words[2:]))
            hyperedge, node = _integer(words[0], "a hyperedge", 0, m - 1), str(_integer(words[1], "a node", 0, n - 1))
            if hyperedge in producers:
                builder.link(producers[hyperedge], node)
            producers.setdefault(hyperedge, node)
    _keep_columns(builder, [words for _, words in lines[:m]], [words for _, words in lines[m : m + n]], producers)
    return builder.dag(has_columns=True)


def _keep_columns(
    builder: Builder, hyperedges: list[list[str]], nodes: list[list[str]], producers: dict[int, str]
) -> None:
    """The columns after the id become attributes such as `node:2`. Those of a hyperedge go to its producer."""
    outputs: dict[str, dict[str, str]] = {}
    for number, *words in hyperedges:
        for column, word in enumerate(words if int(number) in producers else (), 2):
            known = outputs.setdefault(producers[int(number)], {})
            if known.setdefault(key := f"hyperedge:{column}", word) != word:  # which no weight can be read from
                known[key] = f"{known[key][:40]} or {word}"
    for node, known in outputs.items():
        builder.describe(node, known)
    for number, *words in nodes:
        builder.describe(str(int(number)), {f"node:{column}": word for column, word in enumerate(words, 2)})
