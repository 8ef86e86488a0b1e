"""Edge lists: an edge a line, as words or as CSV. A name alone is a node."""

import re
import unicodedata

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
_WORD = re.compile(r'"((?:[^"]|"")*+)"|(->|(?:(?!->)\S)++)')
_WEIGHT = re.compile(r"[-+]?[\d.]++(e[-+]?\d++)?", re.IGNORECASE)


def _columns(cells: list[str]) -> tuple[int, int] | None:
    names = [re.sub(r"[\s_#-]", "", cell).casefold() for cell in cells]
    return next(((names.index(a), names.index(b)) for a, b in _HEADERS if a in names and b in names), None)


def from_edge_list(text: str, is_csv: bool) -> Dag:
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line and line[0] not in "#%"]
    marked = any(re.search("[,;|]", re.sub(r'"[^"]*+"|\{.*| #.*|;$', "", line)) for _, line in lines[:50])
    if (is_csv or marked) and not all("->" in line for _, line in lines if "," in line or ";" in line or is_csv):
        return _from_csv(text)
    if any("\t" in line for _, line in lines) and all("\t" in line or " " not in line for _, line in lines):
        return _from_rows([(number, [cell.strip() for cell in re.split("\t+", line)]) for number, line in lines])
    rows = []
    for number, line in lines:
        with located(f"line {number}"):
            rows += [(number, words) for words in _edges(line)]
    return _from_rows(rows)


def _edges(line: str) -> list[list[str]]:
    words: list[str] = []
    arrows = []
    for match in _WORD.finditer(line.removesuffix(";")):
        if match[2] and words and match[2][0] in "#{":  # a comment, or the attributes that NetworkX writes
            break
        if match[2] in ("--", "<->"):
            raise InputError(f"{UNDIRECTED}; write -> for {match[2]}")
        if match[2] == "->":
            arrows.append(len(words))
        else:
            words.append(match[2] or match[1].replace('""', '"'))
    if not arrows:
        return [words] if words else []
    if arrows != list(range(1, len(words))) or any(word.endswith(",") for word in words):
        raise InputError("an arrow needs one name on each side; put a name with spaces in double quotes")
    return [words[k - 1 : k + 1] for k in arrows]


def _from_csv(text: str) -> Dag:
    text = re.sub(r"\A(?:[ \t]*+(?:#[^\n,;]*+)?\n)++", lambda match: "\n" * match[0].count("\n"), text)
    rows = parse_csv(text, lambda cells: _columns(cells) is not None)
    if rows and _is_header(rows):
        return _from_rows(rows)
    rows = parse_csv(text, lambda cells: len(cells) > 1, from_top=True)
    if not rows:
        raise InputError("not a DAG: no row has two cells")
    if len(rows) > 1 and _stands_apart(rows, rows[0][1][:2]) and not all(map(_WEIGHT.fullmatch, rows[0][1][:2])):
        cause = "may be a header or an edge; head the two columns source and target"
        raise InputError(f"line {rows[0][0]}: {quoted(', '.join(rows[0][1]))} {cause}")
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
            ends = [cells[k] for k in (tail, head) if k < len(cells) and cells[k]]
            if not ends:
                raise InputError("the row names no node")
            if len(ends) == 2:
                builder.link(*ends)
            builder.mention(ends[0])
            for name in ends:
                # No list of nodes catches a slip here, and a second spelling would cut a node in two.
                plain = unicodedata.normalize("NFKC", name)
                if (other := spellings.setdefault(plain.casefold() if len(plain) > 3 else plain, name)) != name:
                    cause = "differ only in case or in the form of a letter; if they are two nodes, write DOT or JSON"
                    raise InputError(f"{quoted(name)} and {quoted(other)} {cause}")
    return builder.dag()
