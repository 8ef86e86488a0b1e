"""Edge lists: an edge a line, as words or as CSV. A name alone is a node."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from verify.errors import InputError, counted, located, quoted
from verify.files import Row, parse_csv
from verify.pebbling.dag import UNDIRECTED, Builder, Dag

# The headers of the value that is read, and of the one that is computed from it.
_HEADERS = [
    ("source", "target"),
    ("source", "destination"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("tail", "head"),
    ("parent", "child"),
    ("predecessor", "successor"),
    ("producer", "consumer"),
    ("input", "output"),
    ("dependson", "task"),
    ("dependson", "node"),
    ("fromnodeid", "tonodeid"),
]
_WORD = re.compile(r'"((?:[^"]|"")*+)"|(-?->|→|;|(?:(?!-?->)[^\s;→])++)')
_COMMENT = re.compile(r'("[^"]*+")|(?:^|\s)(?:#|%[%\s]|%$).*')
_NOTHING = ("", "-", "none", "n/a", "na", "nan", "null")
_WEIGHT = re.compile(r"[-+]?[\d.]++(e[-+]?\d++)?", re.IGNORECASE)


def _columns(cells: list[str]) -> tuple[int, int] | None:
    names = [re.sub(r"[\s_#-]", "", cell).casefold() for cell in cells]
    return next(((names.index(a), names.index(b)) for a, b in _HEADERS if a in names and b in names), None)


def from_edge_list(text: str, is_csv: bool) -> Dag:
    lines = [(number, _COMMENT.sub(r"\1", line).strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line]
    arrows = any("->" in line or "→" in line for _, line in lines[:50])
    bare = (re.sub(r'"[^"]*+"|\([^()]*+\)|\{.*|;$', "", line) for _, line in lines[:50])
    if is_csv or (not arrows and any(re.search("[,;|]", line) for line in bare)):
        return _from_csv(text)
    rows = [(number, [cell.strip() for cell in re.split("\t+", line)]) for number, line in lines]
    tabbed = any(len(cells) > 1 for _, cells in rows) and all(
        len(cells) > 1 or " " not in cells[0] for _, cells in rows
    )
    weighed = all(len(cells) == 2 == len(cells[0].split()) and _WEIGHT.fullmatch(cells[1]) for _, cells in rows)
    if arrows or weighed or not tabbed:  # names hold spaces only where tabs alone part them
        rows = []
        for number, line in lines:
            with located(f"line {number}"):
                rows += [(number, words) for words in _edges(line)]
    if not arrows:
        _refuse_unknown_header(rows, lambda: all(cell.isdigit() for _, cells in rows[1:] for cell in cells[:2]))
    return _from_rows(rows)


def _edges(line: str) -> Iterator[list[str]]:
    words: list[str] = []
    arrows: list[int] = []
    for match in _WORD.finditer(f"{line};"):
        mark = match[2] or ""
        if mark == ";" or (words and mark.startswith("{")):  # NetworkX writes an edge's attributes in braces
            if arrows and arrows != list(range(1, len(words))):
                raise InputError("an arrow needs one name on each side; put a name with spaces in double quotes")
            yield from [words[k - 1 : k + 1] for k in arrows] or [words] * bool(words)
            if mark != ";":
                return
            words, arrows = [], []
        elif mark in ("->", "-->", "→"):
            arrows.append(len(words))
        elif mark == "--" or "<->" in line or ("--" in mark and mark == line):
            raise InputError(f"{UNDIRECTED}; write ->")
        elif re.search(r"<-|[,\[\]|]", re.sub(r"\([^()]*+\)|\[\d++\]", "", mark)):
            raise InputError(
                f"{quoted(mark)} is no plain name; write one edge as a -> b, or put the name in double quotes"
            )
        else:
            words.append(mark or match[1].replace('""', '"'))


def _refuse_unknown_header(rows: list[Row], is_suspect: Callable[[], bool]) -> None:
    """A first row that is a header, or that counts the nodes and edges, must not pass for an edge."""
    if len(rows) < 2 or len(first := rows[0][1][:2]) < 2 or _is_header(rows):
        return
    sizes = [str(len({cell for _, cells in rows[1:] for cell in cells[:2]})), str(len(rows) - 1)]
    if first == sizes or (not all(map(_WEIGHT.fullmatch, first)) and _stands_apart(rows, first) and is_suspect()):
        cause = "may be a header or an edge; head the two columns source and target"
        raise InputError(f"line {rows[0][0]}: {quoted(', '.join(rows[0][1]))} {cause}")


def _from_csv(text: str) -> Dag:
    text = re.sub(r"\A(?:[ \t]*+(?:#[^\n,;]*+)?\n)++", lambda match: "\n" * match[0].count("\n"), text)
    rows = parse_csv(text, lambda cells: _columns(cells) is not None)
    if rows and _is_header(rows):
        return _from_rows(rows)
    rows = parse_csv(text, lambda cells: len(cells) > 1, from_top=True)
    if not rows:
        raise InputError("not a DAG: no row has two cells")
    _refuse_unknown_header(rows, lambda: True)
    return _from_rows(rows)


def _stands_apart(rows: list[Row], names: list[str]) -> bool:
    return not any(cell in names for _, cells in rows[1:] for cell in cells if cell)


def _is_header(rows: list[Row]) -> bool:
    """Two nodes may be called input and output. Only the plainest headers stay so when their words come again."""
    first = rows[0][1]
    if (columns := _columns(first)) is None:
        return False
    names = [first[k] for k in columns]
    return names[0].casefold() in ("source", "from") or (len(rows) > 1 and _stands_apart(rows, names))


def _from_rows(rows: list[Row]) -> Dag:
    builder, spellings = Builder(), dict[str, str]()
    header = rows[0][1] if rows and _is_header(rows) else None
    tail, head = (header and _columns(header)) or (0, 1)
    lists = bool(header and "depends" in header[tail].casefold())
    kind = next((k for k, cell in enumerate(header or ()) if cell.casefold() == "type"), None)
    # A number after each edge is its weight. If some lines lack one, the file may be an adjacency list instead.
    weighted = all(len(cells) == 3 and _WEIGHT.fullmatch(cells[2]) for _, cells in rows)
    for line, cells in rows[bool(header) :]:
        with located(f"line {line}"):
            extra = cells[len(header) if header else 3 if weighted else 2 :]
            if any(cell and cell[0] not in "#{" for cell in extra):
                raise InputError(f"{counted(len(cells), 'item')}, where an edge list has two names on a line")
            if kind is not None and "".join(cells[kind : kind + 1]).casefold() == "undirected":
                raise InputError(UNDIRECTED)
            tails, heads = (["".join(cells[k : k + 1])] for k in (tail, head))
            if lists:
                tails = [name.strip() for name in re.split("[,;]", tails[0]) if name.strip().casefold() not in _NOTHING]
            if not (names := list(filter(None, tails + heads))):
                raise InputError("the row names no node")
            for name in names:
                _require_one_spelling(name, spellings)
                builder.mention(name)
            for name in filter(None, tails) if heads[0] else ():
                builder.link(name, heads[0])
    return builder.dag()


def _require_one_spelling(name: str, spellings: dict[str, str]) -> None:
    """No list of nodes catches a slip in an edge list, and a second spelling would cut a node in two."""
    plain = re.sub(r"^(\d+)\.0$", r"\1", unicodedata.normalize("NFKC", name))
    if (other := spellings.setdefault(plain.casefold() if len(plain) > 3 else plain, name)) != name:
        cause = "differ only in case or form; if they are two nodes, write DOT or JSON"
        raise InputError(f"{quoted(name)} and {quoted(other)} {cause}")
