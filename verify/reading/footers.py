"""What reports and spreadsheets put under a table: notes, and rows that add up the others."""

import re
from collections.abc import Container, Sequence

from verify.errors import InputError, quoted

_SUM = (
    r"(?:grand |sub-? ?)?totals?|sum|mean|average|avg|count"
    r"|summe|gesamt(?:summe|ergebnis)?|ergebnis|mittelwert|somme|total général|moyenne|totale|totaal|suma|summa"
)
_MADE = r"exported|generated|created|printed|saved|downloaded|(?:last )?(?:updated|modified)|as of"
_THING = r"(?:row|record|line|item|entry|entrie|edge|node|state|step|call|task|model|move)"
_COUNT = rf"(?:1 {_THING}|\d+ {_THING}s)"  # `3 model` is an edge
_DATE = r"(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4})(?:[ T]\d\d?:\d\d[\w:.+ ]*)?"
_PROSE = r"[^,;|\t]*"  # a further cell would make it a row
_NOTE = re.compile(
    rf"(?:(?:{_SUM}|{_MADE}|{_THING}s?|source|notes?|date|author|version): {_PROSE}"
    rf"|(?:{_MADE}) (?:by|on|at|from|with) {_PROSE}|(?:{_MADE}):?[ ,;\t]+{_DATE}"
    rf"|(?:(?:{_SUM}):? )?\(?{_COUNT}(?:(?:,| and) {_COUNT})*(?: in total| total| selected| affected)?\)?\.?"
    rf"|page \d+ of \d+|end of (?:file|report|table|list|data)|(?:©|\(c\)|copyright) \d{{4}}\b{_PROSE}"
    rf"|\+?[-=_*]{{3}}[-=_*+| ]*|# {_PROSE})(?:, ?{_DATE})?",
    re.IGNORECASE,
)
_LABEL = re.compile(rf"(?:{_SUM}) ?:?", re.IGNORECASE)
_FIGURE = re.compile(r"[-+$€£]?[\d.,'/\s]*+(?:e[-+]?\d++)?\s?[%€]?", re.IGNORECASE)
_MAX_NOTES, _MAX_LENGTH = 20, 200


def is_note(line: str) -> bool:
    """Whether a line is plainly about the table, and no row of it.

    >>> is_note("Total: 12 edges,,"), is_note("Exported 2026-01-01"), is_note("exported report")
    (True, True, False)
    """
    line = line.strip(",;|\t ")
    if len(line) > _MAX_LENGTH or "->" in line or "→" in line:
        return False
    if cell := re.fullmatch(r'"([^"]*)"', line):
        line = cell[1].replace(",", "")
    return '"' not in line and bool(_NOTE.fullmatch(line))


def without_notes(text: str, names: Container[str] = ()) -> str:
    """The text without the notes that end it. A line stays if it is one of `names`, or may use a name from above."""
    for _ in range(_MAX_NOTES):
        above, _, line = text.rstrip(",;|\t \n").rpartition("\n")
        if not above.strip() or line.strip() in names or not is_note(line):
            break
        first, *others = re.split(r"[,;\t ]+", line.strip('",;|\t '))
        # Two words may be an edge. A count is no sign of one, since nodes are often numbers.
        words = [word for word in ([first, *others] if len(others) == 1 else []) if re.search(r"[^\W\d]|\d-", word)]
        if any(re.search(rf"(?<![^\s,;|\"]){re.escape(word)}(?![^\s,;|\"])", above) for word in words if word in above):
            break
        text = above + "\n"
    return text


def summary_label(cells: Sequence[str]) -> str:
    """The word that makes these cells look like a summary of the rows above, if there is one.

    >>> summary_label(["", "Grand total", "1,200"]), summary_label(["total", "report"])
    ('Grand total', '')
    """
    words = [cell for cell in cells if not _FIGURE.fullmatch(cell)]
    return words[0] if len(words) == 1 and _LABEL.fullmatch(words[0]) else ""


def refuse_summary(line: int, cells: Sequence[str]) -> None:
    """Where a summary could also be a row, it must not pass for one."""
    if word := summary_label(cells):
        raise InputError(f"line {line}: {quoted(word)} may head a summary of the table; remove or rename the row")
