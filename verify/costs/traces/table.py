"""The plain form of a trace: a CSV with a row for each call."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from verify.costs.traces.calls import TOKENS, Call, token_count, truth
from verify.errors import InputError, quoted, suggestion
from verify.reading.files import first_repeat
from verify.reading.footers import is_footer, summary_label
from verify.reading.names import as_seen
from verify.reading.notes import note
from verify.reading.tables import REMARKS, IsRow, Row, cell_at, require_width, stream_csv

FIELDS = ("kind", "model", *TOKENS, "chain", "step", "accepted", "correct", "scope")
KINDS = ("model", "verifier", "tool")
_BLANKS = ("", "na", "n/a", "nan", "null", "none", "-")


def _plain(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip()).casefold()


def from_rows(lines: Iterable[str], columns: Mapping[str, str], notes: Counter[str]) -> Iterator[Call]:
    """`columns` names the header of a field, where that is not the field's own name."""
    wanted = [_plain(columns.get(field, field)) for field in FIELDS]

    def judge(row: Row, others: Sequence[Row]) -> IsRow:
        kind = cell_at(row[1], list(map(_plain, others[0][1])).index(wanted[0]))
        is_titled = row[0] < others[0][0] and len(row[1]) != len(others[0][1])
        return IsRow.YES if kind.casefold() in KINDS and not is_titled else IsRow.NO

    rows = stream_csv(lines, lambda cells: wanted[0] in map(_plain, cells), judge)
    line, header = next(rows, (0, []))
    if not header:
        raise InputError("not a trace: it is neither JSON nor a CSV with a column 'kind'")
    names = list(map(_plain, header))
    if twice := first_repeat(name for name in names if name in wanted):
        raise InputError(f"line {line}: column {quoted(twice)} is repeated")
    for name in names:
        if name and name not in (*wanted, *REMARKS):
            note(f"a column is not read{suggestion(name, sorted(set(wanted) - set(names)))}", name, line=line)
    places = [names.index(name) if name in names else -1 for name in wanted]
    for line, cells in rows:
        try:
            if cell_at(cells, places[0]).casefold() not in KINDS:
                if summary_label(cells) or is_footer(cells):
                    raise InputError("a total or a note stands among the calls; remove it")
                raise InputError(f"the kind is {quoted(cell_at(cells, places[0]))}, not model, verifier or tool")
            require_width(cells, names)
            if len(cells) <= max(places):
                note("a row stops short, and its last cells count as empty", line=line)
            cells += [""] * (len(names) + 1 - len(cells))
            kind, model, *counts, chain, step, accepted, correct, scope = (cells[place] for place in places)
            if scope and scope.casefold() not in ("segment", "step", *_BLANKS):
                note("a scope other than 'segment' counts as 'step'", scope, line=line)
            tokens = tuple(None if count.casefold() in _BLANKS else token_count(count) for count in counts)
            verdicts = _truth("accepted", accepted), _truth("correct", correct)
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        yield Call(
            kind.casefold(),
            as_seen(model),
            tokens,
            as_seen(chain),
            as_seen(step),
            *verdicts,
            scope.casefold() == "segment",
        )


def _truth(field: str, cell: str) -> bool | None:
    value = truth(cell.removesuffix(".0"))
    if value is None and cell.casefold() not in _BLANKS:
        raise InputError(f"{field} is {quoted(cell)}, which is neither true nor false")
    return value
