"""An edge list: an edge a line, from the value that is read to the one that is computed.

    fetch parse                 two names, parted by spaces or tabs
    parse -> check -> report    or any number, with arrows; a semicolon ends a line
    "sales data" report         a name with spaces is in quotes, unless tabs alone part the names
    archive                     a name alone is a node
    # why                       a comment, also after `% ` or `// `

A weight after every edge, or NetworkX's `{...}` after any, is left out with a note. The first line may be a header such
as `source target`. Lines that commas, semicolons or bars part into cells are a table, which `table.py` reads.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from verify.errors import InputError, quoted
from verify.pebbling.dag import UNDIRECTED, Dag
from verify.pebbling.formats.counting.census import is_long, lines_in
from verify.pebbling.formats.edges.counting import count_edge_list, count_table
from verify.pebbling.formats.edges.headers import columns_of, has_header, header_recurs, is_plain_header
from verify.pebbling.formats.edges.margins import NUMBER, has_arrow, judge_footer, refuse_unknown_header
from verify.pebbling.formats.edges.table import from_csv, from_rows
from verify.reading.footers import is_footer
from verify.reading.notes import note
from verify.reading.tables import IsRow, Row, leave_out_titles, without_footers, without_rule

_WORD = re.compile(r'"((?:[^"]|"")*+)"|(-?->|→|;|(?:(?!-?->)[^\s;→])++)')
_COMMENT = re.compile(r'("[^"]*+")|(?:^|\s)(?:#|%[%\s]|%$|//\s|//$).*')
_NO_DELIMITER = re.compile(r'"[^"]*+"|\([^()]*+\)|\{.*|;$|(?<=\S)\s\S++\s\d++,\d++$')  # though it may hold one
_ARROWS = ("->", "-->", "→")
_SAMPLE, _MAX_TITLES = 50, 9  # lines


def from_edge_list(text: str) -> Dag:
    if is_long(text):
        _count(text)
    lines = text.split("\n")
    uncommented = list(map(_uncommented, lines))
    filled = [(number, [line]) for number, line in enumerate(uncommented, 1) if line]
    sample = [line for _, (line,) in filled[:_SAMPLE] if not is_footer([line])]
    arrows = any(map(has_arrow, sample))
    if not arrows and _is_table(sample, lines):
        return from_csv(text)
    for number, line in enumerate(lines, 1):
        if "#" in line and (glued := re.match(r"\s*+(#[^\s#].*)", line.strip().removeprefix(uncommented[number - 1]))):
            note("left out as a comment", glued[1], line=number)
    filled = without_footers(filled, partial(_judge_line, uncommented, lines))
    rows = _rows([(number, line) for number, (line,) in filled], arrows)
    rows = rows if arrows else _without_titles(rows)
    _refuse_other_notation(rows)
    if headed := _is_headed(rows, uncommented):
        rows = without_rule(rows)
    elif not arrows:
        refuse_unknown_header(rows, is_csv=False)
    if rows and not has_arrow(uncommented[rows[-1][0] - 1]):  # a summary shows only once its line is in cells
        rows = without_footers(rows, lambda row, above: judge_footer((row[0], row[1][:2]), above, lines))
    return from_rows(rows, headed, lines, arrows=arrows)


def _count(text: str) -> None:
    """Count it in the way in which its first lines are written."""
    head = list(islice(lines_in(text), 20 * _SAMPLE))
    sample = [line for line in (_uncommented(line[:10_000]) for line in head) if line][:_SAMPLE]
    if not (arrows := any(map(has_arrow, sample))) and _is_table(sample, head):
        count_table(text)
    else:
        tabs = sum("\t" in line for line in sample) > len(sample) / 2
        count_edge_list(
            text, arrows, tabs and not arrows and not all(re.fullmatch(r"\S+ \S+\t[-+\d.,e]+", line) for line in sample)
        )


def _uncommented(line: str) -> str:
    """A comment may follow the semicolon that ends an edge, but not one that parts the cells of a table."""
    if ";#" in line and has_arrow(line.partition(";#")[0]):
        line = re.sub(r'("[^"]*+")|(?<=;)#.*', r"\1", line)
    return _COMMENT.sub(r"\1", line).strip()


def _is_table(sample: Sequence[str], lines: Sequence[str]) -> bool:
    """In an edge list several tabs count as one. In a table, whose rows have as many each, they part empty cells."""
    if any(re.search("[,;|]", _NO_DELIMITER.sub("", line)) for line in sample):
        return True
    if not any("\t" in line and columns_of(line.split("\t")) for line in sample):
        return False
    tabbed = [line for line in lines if "\t" in line]
    has_gap = any("\t\t" in line or line[0] == "\t" for line in tabbed)
    return has_gap and len({line.count("\t") for line in tabbed}) == 1


def _judge_line(uncommented: Sequence[str], lines: Sequence[str], row: Row, others: Sequence[Row]) -> IsRow:
    def named(row: Row) -> Row:
        text = uncommented[row[0] - 1]
        words = [match[1] or match[0] for match in _WORD.finditer(text)]
        return row[0], text.split("\t") if "\t" in text else [word for word in words if word not in (*_ARROWS, ";")]

    line, names = named(row)
    above = [named(other) for other in others if not is_footer(other[1])]
    return IsRow.NO if len(names) > 2 else judge_footer((line, names), above[has_header(above) :], lines)


def _rows(lines: Sequence[tuple[int, str]], arrows: bool) -> list[Row]:
    """Names hold spaces only where tabs alone part them."""
    if not arrows and any("\t" in line for _, line in lines):
        rows = [(number, [cell.strip() for cell in re.split("\t+", line)]) for number, line in lines]
        weighted = all(len(cells) == 2 == len(cells[0].split()) and NUMBER.fullmatch(cells[1]) for _, cells in rows)
        if not weighted and all(len(cells) > 1 or " " not in cells[0] for _, cells in rows):
            for (number, line), (_, cells) in zip(lines, rows, strict=True):
                if "\t\t" in line and len(cells) < len(rows[0][1]) > 2:
                    raise InputError(f"line {number}: it is unclear which cell is empty; give each row as many tabs")
            return rows
    rows = []
    for number, line in lines:
        try:
            rows += [(number, words) for words in _edges(line)]
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return rows


def _without_titles(rows: list[Row]) -> list[Row]:
    """Lines above a plain header are titles, if none of their words comes again."""
    headers = (k for k, (_, cells) in enumerate(rows[: min(_MAX_TITLES + 1, len(rows) - 1)]) if is_plain_header(cells))
    if not (k := next(headers, 0)):
        return rows
    words = [word for _, title in rows[:k] for word in title]
    are_joined = len(set(words)) < len(words) and all(len(title) < 3 for _, title in rows[:k])
    if are_joined or not set(words).isdisjoint(name for _, cells in rows[k:] for name in cells):
        note("read as an edge, not as a header", " ".join(rows[k][1]), line=rows[k][0])
        return rows
    if header_recurs(rows[k:]):
        cause = "may be a header under a title, or an edge; put # before a title, or write edges with ->"
        raise InputError(f"line {rows[k][0]}: {quoted(' '.join(rows[k][1]))} {cause}")
    leave_out_titles([(line, [" ".join(title)]) for line, title in rows[:k]], rows[k:])
    return rows[k:]


def _is_headed(rows: list[Row], uncommented: Sequence[str]) -> bool:
    if not rows or columns_of(rows[0][1]) is None:
        return False
    line, first = rows[0]
    is_joined_arrow = has_arrow(uncommented[line - 1]) and header_recurs(rows)
    headed = has_header(rows) and len(rows) > 1 and not is_joined_arrow
    note(
        "read as a header, not as an edge" if headed else "read as an edge, not as a header", " ".join(first), line=line
    )
    return headed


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
            rows = [words[k - 1 : k + 1] for k in arrows] or [words] * bool(words)
            if mark != ";":
                yield from ([*row, *[""] * (len(row) == 1), line[match.start() :]] for row in rows)
                return
            yield from rows
            words, arrows = [], []
        elif mark in _ARROWS:
            arrows.append(len(words))
        elif mark == "--" or two_way or ("--" in mark and mark == line):
            raise InputError(f"{UNDIRECTED}; write ->")
        elif re.search(r"<-|[,\[\]|]", re.sub(r"\([^()]*+\)|\[\d++\]", "", mark)):
            raise InputError(
                f"{quoted(mark)} is no plain name; write one edge as a -> b, or put the name in double quotes"
            )
        else:
            words.append(mark or match[1].replace('""', '"'))
