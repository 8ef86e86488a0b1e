"""The plain form of a trace: a CSV with a row for each call."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from verify.costs.traces.calls import TOKENS, Call, token_count, truth
from verify.errors import InputError, counted, quoted, suggestion
from verify.reading.files import first_repeat
from verify.reading.footers import is_note, summary_label
from verify.reading.names import as_seen
from verify.reading.tables import stream_csv

FIELDS = ("kind", "model", *TOKENS, "chain", "step", "accepted", "correct", "scope")
KINDS = ("model", "verifier", "tool")
_BLANKS = ("", "na", "n/a", "nan", "null", "none", "-")


def _plain(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip()).casefold()


def from_rows(lines: Iterable[str], columns: Mapping[str, str], notes: Counter[str]) -> Iterator[Call]:
    """`columns` names the header of a field, where that is not the field's own name."""
    wanted = [_plain(columns.get(field, field)) for field in FIELDS]
    rows = stream_csv(lines, lambda cells: wanted[0] in map(_plain, cells))
    line, header = next(rows, (0, []))
    if not header:
        raise InputError("not a trace: it is neither JSON nor a CSV with a column 'kind'")
    names = list(map(_plain, header))
    if twice := first_repeat(name for name in names if name in wanted):
        raise InputError(f"line {line}: column {quoted(twice)} is repeated")
    for name in names:
        if name not in wanted and (hint := suggestion(name, set(wanted) - set(names))):
            notes[f"column {quoted(name)} is ignored{hint}"] = 0
    places = [names.index(name) if name in names else -1 for name in wanted]
    footer = 0
    for line, cells in rows:
        is_call = "".join(cells[places[0] : places[0] + 1]).casefold() in KINDS
        if not is_call and (summary_label(cells) or is_note(", ".join(filter(None, cells)))):
            footer = footer or line
            continue
        if footer:
            raise InputError(f"line {footer}: a total or a note stands among the calls; remove it")
        try:
            if any(cells[len(names) :]):
                raise InputError(f"{counted(len(cells), 'cell')} under a header of {len(names)}")
            cells += [""] * (len(names) + 1 - len(cells))
            kind, model, *counts, chain, step, accepted, correct, scope = (cells[place] for place in places)
            if kind.casefold() not in KINDS:
                raise InputError(f"the kind is {quoted(kind)}, not model, verifier or tool")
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
