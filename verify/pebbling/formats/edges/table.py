"""A table of edges: a row for each edge, or for a node if one end is empty.

    source,target
    fetch,parse

It is a table as `verify.reading.tables` describes it. Without a header it has just the two columns, and perhaps a
weight in every row. Under a header such as `task,depends on` it is a table of tasks.
"""

import re
from collections.abc import Sequence
from functools import partial
from itertools import product

from verify.errors import InputError, counted, located, quoted
from verify.pebbling.dag import UNDIRECTED, Builder, Dag, require_size
from verify.pebbling.formats.counting.census import is_long
from verify.pebbling.formats.edges import tasks
from verify.pebbling.formats.edges.counting import count_table
from verify.pebbling.formats.edges.headers import (
    Columns,
    columns_of,
    has_header,
    header_recurs,
    heading,
    is_plain_header,
)
from verify.pebbling.formats.edges.lists import NOTHING, is_list, names_in
from verify.pebbling.formats.edges.margins import NUMBER, check_margins, judge_footer, refuse_unknown_header
from verify.pebbling.formats.edges.spellings import Spellings
from verify.reading.files import first_repeat
from verify.reading.footers import is_footer
from verify.reading.notes import note, reading
from verify.reading.numbers import has_semicolons
from verify.reading.tables import IsRow, Row, cell_at, note_unread_columns, parse_bare_csv, parse_csv, without_footers

Ends = tuple[list[str], list[str]]  # the tails and the heads of a row
_MISSING = ("NULL", "null", "NaN", "nan", "None", "NA", "<NA>", "N/A", "#N/A", "\\N")  # as programs spell it
_SEVERAL = re.compile("[,;]")
_CONDITIONAL = re.compile(r"""\bconditional['"]?\s*+[:=]\s*+true""", re.IGNORECASE)


def from_csv(text: str) -> Dag:
    if is_long(text):
        count_table(text)
    lines = text.split("\n")
    for k, line in enumerate(lines):
        if re.fullmatch(r"[ \t]*+#[^,;]*+", line):
            note("left out as a comment", line, line=k + 1)
            lines[k] = ""
        elif line.strip(" \t"):
            break
    text, judge = "\n".join(lines), partial(_judge, lines)
    with reading() as attempt:
        rows = parse_csv(text, lambda cells: columns_of(cells) is not None, judge)
        if not (headed := has_header(rows)):
            attempt.take()  # its notes are about a table that this is not
    if not headed:
        rows = without_footers(parse_bare_csv(text), judge)
        if not any(len(cells) > 1 for _, cells in rows):
            raise InputError("not a DAG: no row has two cells")
        refuse_unknown_header(rows, is_csv=True)
        note("no header, so each row is an edge from its first cell to its second", *rows[0][1][:2], line=rows[0][0])
    elif header_recurs(rows) or not is_plain_header(rows[0][1]):
        note("read as a header, not as an edge", *rows[0][1], line=rows[0][0])
    return from_rows(rows, headed, lines, is_csv=True, semicolons=has_semicolons(text, rows))


def _judge(lines: Sequence[str], row: Row, others: Sequence[Row]) -> IsRow:
    headed = has_header(others)
    columns = (headed and columns_of(others[0][1])) or Columns()

    def named(row: Row) -> Row:
        cells = [cell_at(row[1], k) for k in sorted((columns.tail, columns.head))]
        return row[0], [cell for cell in cells if cell]

    above = [named(each) for each in others[headed:] if not is_footer(each[1])]
    if columns.of_tasks:
        above = [(line, [*cells, *_pieces(cells)]) for line, cells in above]
    if row[0] > others[0][0]:
        return judge_footer(named(row), above, lines)
    known, names = {name for _, cells in (others[0], *above) for name in cells}, named(row)[1]
    return IsRow.YES if headed and len(names) == 2 and not known.isdisjoint(names) else IsRow.NO


def _pieces(cells: list[str]) -> list[str]:
    """Roughly the names in cells that may be lists."""
    return [piece.strip() for cell in cells for piece in re.split(r"""[,;'"\[\]{}]""", cell) if piece.strip()]


def from_rows(
    rows: Sequence[Row],
    headed: bool,
    lines: Sequence[str],
    *,
    is_csv: bool = False,
    arrows: bool = False,
    semicolons: bool = False,
) -> Dag:
    """Build the DAG of rows that have lost their titles and footers. `lines` is the text that they come from."""
    header, body = (rows[0][1], rows[1:]) if headed else ([], rows)
    columns = columns_of(header) or Columns()
    if is_csv:
        body = [row for row in body if not _is_comment(row)]
    if headed:
        rows = [rows[0], *body]
        _check_header(rows, columns)
    conditional = _check_further_cells(body, header)
    if columns.of_tasks:
        listed = tasks.dependencies(rows, columns)
        ends = [(needs, [cells[columns.head]]) for needs, (_, cells) in zip(listed, body, strict=True)]
    else:
        ends = _edge_ends(body, columns, is_csv)
    builder = _linked(body, ends, header, columns, conditional)
    named = [(line, tails + heads) for (line, _), (tails, heads) in zip(body, ends, strict=True)]
    if columns.of_tasks:
        tasks.describe_tasks(builder, rows, columns, semicolons)
    check_margins(named, lines, headed, arrows)
    return builder.dag()


def _is_comment(row: Row) -> bool:
    line, (first, *others) = row
    if found := first.startswith("# ") and not any(others):
        note("left out as a comment", first, line=line)
    elif first.startswith("#"):
        note("read as a name, not as a comment", first, line=line)
    return found


def _check_header(rows: Sequence[Row], columns: Columns) -> None:
    line, header = rows[0]
    ends = heading(header[columns.tail]), heading(header[columns.head])
    if twice := first_repeat(name for name in map(heading, header) if name in ends):
        raise InputError(f"line {line}: column {quoted(twice)} is repeated")
    if not columns.of_tasks:
        note_unread_columns(rows, (columns.tail, columns.head))


def _check_further_cells(body: Sequence[Row], header: list[str]) -> set[int]:
    """A number after each edge is its weight. If some lines lack one, the file may be an adjacency list instead.

    Returns the lines that call their edge conditional.
    """
    conditional = set()
    weighted = not header and all(NUMBER.fullmatch(cell_at(cells, 2)) for _, cells in body)
    kinds = [k for k, cell in enumerate(header) if cell.casefold() in ("type", "kind")]
    width = len(header) or 2 + weighted
    for line, cells in body:
        for kind in (cell_at(cells, k).casefold() for k in kinds):
            if kind == "undirected":
                raise InputError(f"line {line}: {UNDIRECTED}")
            if kind == "conditional":
                conditional.add(line)
        if weighted:
            note("the number after an edge is not read, as only nodes have weights", line=line)
        if len(cells) > width and (further := [cell for cell in cells[width:] if cell and cell != "{}"]):
            if any(_CONDITIONAL.search(cell) or cell.casefold() == "conditional" for cell in further):
                conditional.add(line)
                continue
            if any(cell[0] not in "#{" for cell in further):
                hint = "; put # before a title" * (line == body[0][0] and not header)
                cause = f"{counted(len(cells), 'item')}, where an edge list has two names on a line{hint}"
                raise InputError(f"line {line}: {cause}")
            note("what follows an edge is not read", *further, line=line)
    return conditional


def _edge_ends(body: Sequence[Row], columns: Columns, is_csv: bool) -> list[Ends]:
    pairs = [(cell_at(cells, columns.tail), cell_at(cells, columns.head)) for _, cells in body]
    if not is_csv:
        return [([tail] if tail else [], [head] if head else []) for tail, head in pairs]
    tails, heads = ({pair[k] for pair in pairs} for k in (0, 1))
    # A cell is doubtful only if it never stands on the other side, as an inner node would.
    doubtful = {cell for cell in tails ^ heads if cell.casefold() in NOTHING or is_list(cell) or _SEVERAL.search(cell)}
    names, ends = tails | heads, list[Ends]()
    for (line, _), (tail, head) in zip(body, pairs, strict=True):
        if tail in doubtful or head in doubtful:
            with located(f"line {line}"):
                found = [
                    _doubtful_end(cell, names) if cell in doubtful else [cell] * bool(cell) for cell in (tail, head)
                ]
            ends.append((found[0], found[1]))
        else:
            ends.append(([tail] if tail else [], [head] if head else []))
        if not (tail and head):
            note("a row with one name is read as a node, with no edge", tail or head, line=line)
    return ends


def _doubtful_end(cell: str, names: set[str]) -> list[str]:
    if cell in _MISSING:
        raise InputError(f"{quoted(cell)} may be a node or an empty cell; leave the cell empty, or write DOT or JSON")
    if is_list(cell):
        note("a cell is read as a list of nodes", cell)
        return names_in(cell, ())
    if cell.casefold() in NOTHING:
        note("read as a name, not as an empty cell", cell)
    elif any(part.strip() in names for part in _SEVERAL.split(cell)):
        note("a cell is read as one name, not as a list", cell)
    return [cell]


def _linked(
    body: Sequence[Row], ends: Sequence[Ends], header: list[str], columns: Columns, conditional: set[int]
) -> Builder:
    builder = Builder()
    spellings = Spellings(builder)
    branch = next((k for k, cell in enumerate(header) if heading(cell) in ("conditional", "isconditional")), None)
    for (line, cells), (tails, heads) in zip(body, ends, strict=True):
        builder.line = line
        try:
            if cells == header and not {*tails, *heads} & builder.places.keys():
                raise InputError("the header comes again; remove it, or write DOT or JSON if this is an edge")
            if not tails and not heads:
                raise InputError("the row names no node")
            for name in tails:
                if heads and not columns.of_tasks and name not in builder.places:
                    builder.suspect(name)
                spellings.mention(name)
            for name in heads:
                spellings.mention(name)
            require_size(1, len(tails) * len(heads))
            for tail, head in product(tails, heads):
                if line in conditional:
                    builder.branches.add(tail, head, line=line)
                elif branch is not None:
                    builder.describe_edge(tail, head, {"conditional": cell_at(cells, branch)})
                builder.link(tail, head)
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
    spellings.require_zeros_kept()
    return builder
