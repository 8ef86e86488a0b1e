"""The first and last lines of a typed graph, where a title or a footer can look just like an edge.

Any two words are an edge, so the words alone cannot tell. What tells is whether a line shares a name with the others,
and whether it is written like them:

- A line that shares a name with another is an edge.
- A line that is worded as a footer, and is marked as one, is left out. A colon, brackets, a date, an empty line above
  or a count that is right are such marks.
- Any other line that stands out is refused.
- A line that is joined to no other, but does not stand out, is read, and gets a note.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, takewhile

from verify.errors import InputError, quoted
from verify.reading.footers import DATE, summary_label
from verify.reading.notes import note
from verify.reading.tables import IsRow, Row

NUMBER = re.compile(r"[-+]?[\d.]++(,\d++)?(e[-+]?\d++)?", re.IGNORECASE)
_MARKED = re.compile(r": |^[(©#]|^\+?[-=_*]{3}")
_COUNT = re.compile(r"(\d{1,9}) (?:(node|task|step)|row|record|line|item|entry|entrie|edge)s?", re.IGNORECASE)


def judge_footer(row: Row, above: Sequence[Row], lines: Sequence[str]) -> IsRow:
    """Judge a last line that is worded as a footer or a summary. Rows hold their names, and `lines` is the text."""
    line, names = row
    known, words = {name for _, cells in above for name in cells}, " ".join(names)
    if not names:
        return IsRow.NO
    if not above or any(name in known and not NUMBER.fullmatch(name) for name in names):  # a number may count
        note("read as a row, though it is worded like a footer", words, line=line)
        return IsRow.YES
    if summary_label(names):
        return IsRow.MAYBE
    is_dated = re.search(DATE, words) and not any(re.search(DATE, name) for name in known)
    count = _COUNT.fullmatch(words)
    is_counted = count and int(count[1]) == len(known if count[2] else above) and count[1] not in known
    if _MARKED.search(words) or is_dated or is_counted or _follows_gap(line, above, lines):
        return IsRow.NO
    return IsRow.NO if len(names) == 1 and _is_unlike(names, known) else IsRow.MAYBE


def check_margins(rows: Sequence[Row], lines: Sequence[str], headed: bool, arrows: bool = False) -> None:
    """Refuse or note the lines at either end that are joined to no other. Rows hold their names."""
    if len(rows) < 2:
        return
    uses = Counter(chain.from_iterable(names for _, names in rows))

    def is_loose(row: Row) -> bool:
        return all(uses[name] == 1 for name in row[1]) and not (arrows and has_arrow(lines[row[0] - 1]))

    top, bottom = [] if headed else list(takewhile(is_loose, rows)), list(takewhile(is_loose, reversed(rows)))
    if top and (len(rows) > 2 or arrows or len(rows[0][1]) < len(rows[1][1])):
        (line, names), others = rows[0], uses.keys() - set(rows[0][1])
        gap = rows[1][0] > line + 1 and rows[-1][0] - rows[1][0] == len(rows) - 2
        capital = names[0][:1].isupper() and not any(name[:1].isupper() for name in others)
        spaced = " " in names[0] and not any(" " in name for name in others)
        if capital or spaced or (len(names) > 1 and (arrows or gap)):
            cause = f"may be a title or {_kind(names)}; put # before a title, or move the line down"
            raise InputError(f"line {line}: {quoted(' '.join(names))} {cause}")
    if bottom:
        line, names = rows[-1]
        stands_out = _follows_gap(line, rows[:-1], lines) or _is_unlike(names, uses.keys() - set(names))
        if (arrows and len(names) > 1) or (stands_out and len(rows) > 2):
            cause = f"may be a footer or {_kind(names)}; remove a footer, or move the line up"
            raise InputError(f"line {line}: {quoted(' '.join(names))} {cause}")
    for line, names in (*top, *reversed(bottom)):
        note("joined to no other line, but read as part of the graph, not as a title or footer", *names, line=line)


def has_arrow(line: str) -> bool:
    return "->" in line or "→" in line


def _kind(names: Sequence[str]) -> str:
    return "an edge" if len(names) > 1 else "a node"


def _follows_gap(line: int, above: Sequence[Row], lines: Sequence[str]) -> bool:
    """Whether the only empty line among the rows stands right above this one."""
    is_solid = len(above) > 1 and above[-1][0] - above[0][0] < len(above)
    return is_solid and not lines[line - 2].strip(",;|\t ")


def _is_unlike(names: Iterable[str], others: Iterable[str]) -> bool:
    return not set(map(_form, names)) <= set(map(_form, others))


def _form(name: str) -> tuple[bool, bool, bool]:
    return bool(NUMBER.fullmatch(name)), " " in name, name[:1].isupper()


def refuse_unknown_header(rows: Sequence[Row], is_csv: bool) -> None:
    """A first row that is a header, or that counts the nodes and edges, must not pass for an edge."""
    if len(rows) < 2 or len(first := rows[0][1][:2]) < 2:
        return
    below = {cell for _, cells in rows[1:] for cell in cells[:2]}
    is_count = first == [str(len(below)), str(len(rows) - 1)]
    is_worded = not all(map(NUMBER.fullmatch, first)) and (below - {""}).isdisjoint(first)
    if is_count or (is_worded and (is_csv or all(map(str.isdigit, below)))):
        cause = "may be a header or an edge; head the columns source,target or task,depends on"
        raise InputError(f"line {rows[0][0]}: {quoted(', '.join(rows[0][1]))} {cause}")
