"""Edge lists: an edge a line, as words or as CSV. A name alone is a node."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import product

from verify.errors import InputError, counted, located, quoted
from verify.pebbling.dag import UNDIRECTED, Builder, Dag
from verify.reading.footers import refuse_summary, summary_label, without_notes
from verify.reading.names import as_saved, as_seen
from verify.reading.tables import Notation, Row, has_semicolons, parse_bare_csv, parse_csv, without_rule

_NEEDS = ("dependson", "dependencies", "prerequisites", "predecessors", "needs", "requires")  # these head lists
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
    ("upstream", "downstream"),
    *product(_NEEDS, ("task", "node", "step")),
    ("fromnodeid", "tonodeid"),
]
_WORD = re.compile(r'"((?:[^"]|"")*+)"|(-?->|→|;|(?:(?!-?->)[^\s;→])++)')
_COMMENT = re.compile(r'("[^"]*+")|(?:^|\s)(?:#|%[%\s]|%$|//\s|//$).*')
_NOTHING = ("", "-", "none", "n/a", "na", "nan", "null")
_WEIGHT = re.compile(r"[-+]?[\d.]++(,\d++)?(e[-+]?\d++)?", re.IGNORECASE)


def _heading(cell: str) -> str:
    return re.sub(r"[\s_#-]", "", cell).casefold()


def _columns(cells: list[str]) -> tuple[int, int] | None:
    names = list(map(_heading, cells))
    return next(((names.index(a), names.index(b)) for a, b in _HEADERS if a in names and b in names), None)


def from_edge_list(text: str, is_csv: bool) -> Dag:
    text = without_notes(text)
    lines = [(number, _COMMENT.sub(r"\1", line).strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line]
    arrows = any("->" in line or "→" in line for _, line in lines[:50])
    bare = (re.sub(r'"[^"]*+"|\([^()]*+\)|\{.*|;$|(?<=\S)\s\S++\s\d++,\d++$', "", line) for _, line in lines[:50])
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
    rows = _untitled(rows, lines, arrows)
    _refuse_other_notation(rows)
    if not arrows:
        rows = without_rule(rows) if rows and _is_header(rows) else rows
        _refuse_unknown_header(rows, lambda: all(cell.isdigit() for _, cells in rows[1:] for cell in cells[:2]))
    if lines and not re.search("->|→", lines[-1][1]):
        _refuse_footer(rows, text, arrows)
    return _from_rows(rows)


def _untitled(rows: list[Row], lines: list[tuple[int, str]], arrows: bool) -> list[Row]:
    """Without a title above a header. A first line that is set apart in any other way could be a title or an edge."""
    for k in range(1, min(len(rows), 10)):
        if rows[k][1][0].casefold() in ("source", "from") and _columns(rows[k][1]) and not arrows:
            words = [word for _, cells in rows[:k] for word in cells]
            if _stands_apart(rows[k:], words + rows[k][1]):
                return rows[k:]
    if len(rows) > 2 and len(lines) > 2 and len(rows[0][1]) == 2 and not _is_header(rows):
        (number, first), (second, _), (last, _) = lines[0], lines[1], lines[-1]
        gap = second > number + 1 and last - second == len(lines) - 2
        capital = first[0].isupper() and not any(name[:1].isupper() for _, cells in rows[1:] for name in cells)
        if not re.search("->|→", first) and (arrows or gap or capital) and _stands_apart(rows, rows[0][1]):
            raise InputError(f"line {number}: {quoted(first)} may be a title or an edge; put # before a title")
    return rows


def _refuse_other_notation(rows: list[Row]) -> None:
    """Rules such as `b: a`, and edges such as `a-b`, would pass for names that are joined to nothing."""
    if not rows:
        return
    line, first = rows[0]
    if all(cells[0].endswith(":") for _, cells in rows):
        cause = "does not say which value is computed from which; write a -> b where b is computed from a"
        raise InputError(f"line {line}: the colon after {quoted(first[0][:-1])} {cause}")
    if all(len(cells) == 1 and re.search(r"\w(?:[-:>]|=>)\w", cells[0]) for _, cells in rows):
        raise InputError(f"line {line}: {quoted(first[0])} is one name, and no line has two; write an edge as a -> b")


def _edges(line: str) -> Iterator[list[str]]:
    words: list[str] = []
    arrows: list[int] = []
    two_way = "<->" in line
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
        elif mark == "--" or two_way or ("--" in mark and mark == line):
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
        cause = "may be a header or an edge; head the columns source,target or task,depends on"
        raise InputError(f"line {rows[0][0]}: {quoted(', '.join(rows[0][1]))} {cause}")


def _from_csv(text: str) -> Dag:
    text = re.sub(r"\A(?:[ \t]*+(?:#[^\n,;]*+)?\n)++", lambda match: "\n" * match[0].count("\n"), text)
    rows = parse_csv(text, lambda cells: _columns(cells) is not None)
    if rows and _is_header(rows):
        _refuse_footer(rows, text)
        return _from_rows(rows, has_semicolons(text, rows))
    rows = parse_bare_csv(text)
    if not any(len(cells) > 1 for _, cells in rows):
        raise InputError("not a DAG: no row has two cells")
    _refuse_unknown_header(rows, lambda: True)
    _refuse_footer(rows, text)
    return _from_rows(rows)


def _refuse_footer(rows: list[Row], text: str, arrows: bool = False) -> None:
    """A last row that is joined to no other, and is written unlike them, must not pass for a node or an edge."""
    columns = _columns(rows[0][1]) if rows and _is_header(rows) else None
    if len(body := rows[bool(columns) :]) < 2:
        return
    (line, last), ends = body[-1], sorted(columns or (0, 1))
    above = _listed({cells[k] for _, cells in body[:-1] for k in ends if k < len(cells)})
    names = [last[k] for k in ends if k < len(last) and last[k]]
    if (label := summary_label(last)) in names and label not in above and len(set(last) - {""}) > 1:
        refuse_summary(line, last)
    if not names or not above.isdisjoint(_listed(set(names))):
        return
    gap = line > body[-2][0] + 1 and body[-2][0] - body[0][0] < len(body) - 1 and len(body) > 2
    gap = gap and not text.split("\n")[line - 2].strip(",;|\t ")
    unlike = not set(map(_form, names)) <= set(map(_form, above))
    if label or gap or (arrows and len(names) > 1) or (unlike and len(body) > 2):
        cause = f"may be a footer or {'an edge' if len(names) > 1 else 'a node'}; remove a footer, or move the line up"
        raise InputError(f"line {line}: {quoted(' '.join(filter(None, last)))} {cause}")


def _listed(cells: set[str]) -> set[str]:
    """The cells, and the names in those that may be lists."""
    parts = {part.strip() for cell in cells if "," in cell or ";" in cell for part in re.split("[,;]", cell)}
    return (cells | parts) - {""}


def _form(name: str) -> tuple[bool, bool, bool]:
    return bool(_WEIGHT.fullmatch(name)), " " in name, name[:1].isupper()


def _stands_apart(rows: list[Row], names: list[str]) -> bool:
    return not any(cell in names for _, cells in rows[1:] for cell in cells if cell)


def _is_header(rows: list[Row]) -> bool:
    """Two nodes may be called input and output. Only the plainest headers stay so when their words come again."""
    first = rows[0][1]
    if (columns := _columns(first)) is None:
        return False
    names = [first[k] for k in columns]
    return names[0].casefold() in ("source", "from") or (len(rows) > 1 and _stands_apart(rows, names))


def _from_rows(rows: list[Row], semicolons: bool = False) -> Dag:
    builder, spellings = Builder(), dict[str, str]()
    header = rows[0][1] if rows and _is_header(rows) else None
    tail, head = (header and _columns(header)) or (0, 1)
    lists = bool(header and _heading(header[tail]) in _NEEDS)
    tasks = {cells[head] for _, cells in rows[1:] if head < len(cells)} if lists else set()
    kind = next((k for k, cell in enumerate(header or ()) if cell.casefold() == "type"), None)
    # A number after each edge is its weight. If some lines lack one, the file may be an adjacency list instead.
    weighted = all(len(cells) == 3 and _WEIGHT.fullmatch(cells[2]) for _, cells in rows)
    for line, cells in rows[bool(header) :]:
        with located(f"line {line}"):
            extra = cells[len(header) if header else 3 if weighted else 2 :]
            if any(cell and cell[0] not in "#{" for cell in extra):
                raise InputError(f"{counted(len(cells), 'item')}, where an edge list has two names on a line")
            if cells == header and not {cells[tail], cells[head]} & builder.places.keys():
                raise InputError("the header comes again; remove it, or write DOT or JSON if this is an edge")
            if kind is not None and "".join(cells[kind : kind + 1]).casefold() == "undirected":
                raise InputError(UNDIRECTED)
            tails, heads = (["".join(cells[k : k + 1])] for k in (tail, head))
            if lists:
                tails = [name.strip() for name in re.split("[,;]", tails[0]) if name.strip().casefold() not in _NOTHING]
                _require_parted(tails, tasks)
            if not (names := list(filter(None, tails + heads))):
                raise InputError("the row names no node")
            for name in names:
                if name not in builder.places:
                    _require_one_spelling(name, spellings)
                    builder.mention(name)
            for name in filter(None, tails) if heads[0] else ():
                builder.link(name, heads[0])
    _require_zeros_kept(list(spellings.values()))
    if lists:
        _describe_tasks(builder, rows, (tail, head), semicolons)
    return builder.dag()


def _describe_tasks(builder: Builder, rows: list[Row], ends: tuple[int, int], semicolons: bool) -> None:
    """In a table of tasks, further columns are the tasks' attributes. They are judged only if they serve as weights."""
    (_, header), *body = rows
    for k, heading in enumerate(header):
        key = heading.casefold() if heading.casefold() in ("size", "cost") else heading
        given = [(cells[ends[1]], cells[k]) for _, cells in body if max(k, ends[1]) < len(cells) and cells[k]]
        notation, first = Notation((cell for _, cell in given), semicolons), dict[str, str]()
        for task, cell in given if heading and k not in ends else ():
            try:
                value = notation.plain(cell, whole=True)
            except InputError:
                value = f"{cell} (with a doubtful separator)"
            if first.setdefault(task, value) != value:
                value = first[task] = "more than one value"
            if task:
                builder.describe(task, {key: value})


def _require_parted(names: list[str], tasks: set[str]) -> None:
    """`fetch parse` must not pass for a new source where both words are tasks."""
    for name in names:
        if name not in tasks and tasks.issuperset(re.split(r" and | ?[&+/|] ?|\s", " ".join(name.split()))):
            raise InputError(f"{quoted(name)} is no task, but its parts are; put semicolons between them")


def _require_one_spelling(name: str, spellings: dict[str, str]) -> None:
    """No list of nodes catches a slip in an edge list, and a second spelling would cut a node in two."""
    if "\n" in name and re.search(r"[,;\t|]", name):
        raise InputError(f"the name {quoted(name)} runs over several rows; is a quote left open?")
    plain = re.sub(r"^(\d+)\.0$", r"\1", unicodedata.normalize("NFKC", as_seen(name)))
    if (other := spellings.setdefault(plain.casefold() if len(plain) > 3 else plain, name)) != name:
        cause = "differ only in case or form; if they are two nodes, write DOT or JSON"
        raise InputError(f"{quoted(name)} and {quoted(other)} {cause}")


def _require_zeros_kept(names: list[str]) -> None:
    """Among numbers that are padded to one width, a shorter twin has lost its zeros in a spreadsheet."""
    padded = [name for name in names if name[0] == "0" and name[1:].isdigit()]
    if len(set(map(len, padded))) == 1:
        known = set(names)
        for name in padded:
            if (short := as_saved(name)) != name and short in known:
                cause = "differ only in leading zeros; if they are two nodes, write DOT or JSON"
                raise InputError(f"{quoted(name)} and {quoted(short)} {cause}")
