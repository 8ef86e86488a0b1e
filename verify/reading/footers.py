"""How to tell what reports and spreadsheets put under a table: footers, and rows that add up the others.

`tables.py` decides what becomes of them.
"""

import re
from collections.abc import Sequence

_SUM = (
    r"(?:grand |sub-? ?)?totals?|sum|mean|average|avg|count"
    r"|summe|gesamt(?:summe|ergebnis)?|ergebnis|mittelwert|somme|total général|moyenne|totale|totaal|suma|summa"
)
_MADE = r"exported|generated|created|printed|saved|downloaded|(?:last )?(?:updated|modified)|as of"
_THING = r"(?:row|record|line|item|entry|entrie|edge|node|state|step|call|task|model|move)"
_COUNT = rf"(?:1 {_THING}|\d+ {_THING}s)"  # `3 model` is an edge
DATE = r"(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4})(?:[ T]\d\d?:\d\d[\w:.+ ]*)?"
_PROSE = r"[^,;|\t]*"  # a further cell would make it a row
_FOOTER = re.compile(
    rf"(?:(?:{_SUM}|{_MADE}|{_THING}s?|source|notes?|date|author|version): {_PROSE}"
    rf"|(?:{_MADE}) (?:by|on|at|from|with) {_PROSE}|(?:{_MADE}):?[ ,;\t]+{DATE}"
    rf"|(?:(?:{_SUM}):? )?\(?{_COUNT}(?:(?:,| and) {_COUNT})*(?: in total| total| selected| affected)?\)?\.?"
    rf"|page \d+ of \d+|end of (?:file|report|table|list|data)|(?:©|\(c\)|copyright) \d{{4}}\b{_PROSE}"
    rf"|\+?[-=_*]{{3}}[-=_*+| ]*|# {_PROSE})(?:, ?{DATE})?",
    re.IGNORECASE,
)
_LABEL = re.compile(rf"(?:{_SUM}) ?:?", re.IGNORECASE)
_FIGURE = re.compile(r"[-+$€£]?[\d.,'/\s]*+(?:e[-+]?\d++)?\s?[%€]?", re.IGNORECASE)
_MAX_LENGTH = 200


def is_footer(cells: Sequence[str]) -> bool:
    """Whether a row is worded like a remark on the table.

    >>> is_footer(["Total: 12 edges", ""]), is_footer(["Exported", "2026-01-01"]), is_footer(["exported report"])
    (True, True, False)
    """
    filled = [cell for cell in cells if cell]
    line = ", ".join(filled).strip(",;|\t ")
    if len(line) > _MAX_LENGTH or "->" in line or "→" in line:
        return False
    if quoted := re.fullmatch(r'"([^"]*)"', line):
        line = quoted[1]
    prose = line.replace(", ", " ") if len(filled) == 1 else line  # within one cell, a comma parts nothing
    return '"' not in line and bool(_FOOTER.fullmatch(line) or _FOOTER.fullmatch(prose))


def summary_label(cells: Sequence[str]) -> str:
    """The word that makes these cells look like a summary of the rows above, if there is one.

    >>> summary_label(["", "Grand total", "1,200"]), summary_label(["total", "report"])
    ('Grand total', '')
    """
    words = [cell for cell in cells if not _FIGURE.fullmatch(cell)]
    return words[0] if len(words) == 1 and _LABEL.fullmatch(words[0]) else ""
