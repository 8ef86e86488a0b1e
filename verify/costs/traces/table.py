"""The plain form of a trace: a CSV with a row for each call."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from verify.costs.traces.calls import TOKENS, Call, Shortfall, time_if_any, truth
from verify.costs.traces.counts import counts_of
from verify.costs.traces.vocabulary import FIELDS, count_named, field_of, snake_case
from verify.costs.traces.wishes import Wishes
from verify.errors import InputError, quoted, suggestion
from verify.reading.files import first_repeat
from verify.reading.footers import is_footer, summary_label
from verify.reading.names import as_seen
from verify.reading.notes import note
from verify.reading.tables import REMARKS, IsRow, Row, cell_at, require_width, stream_csv

KINDS = ("model", "verifier", "tool")
_BLANKS = frozenset(("", "na", "n/a", "nan", "null", "none", "-"))
_OTHER_HEADERS = {
    "model": "model_name model_id model_version",
    "response": "response_id message_id",
    "service": "service_tier",
    "calls": "calls requests num_requests n_requests num_model_requests request_count",
    "time": "time timestamp date datetime created created_at start_time start_time_iso",
}
_HEADERS = {name: field for field, names in _OTHER_HEADERS.items() for name in names.split()}
_HEADERS |= {field: field for field in FIELDS if field != "response"}  # such a column would hold the reply
_OF_THE_DAG = ("reads", "step_size")  # which `steps` reads
_EXPORTS = {"run_type", "usage_details", "parent_observation_id"}  # columns of LangSmith and Langfuse


class Table:
    """A CSV whose header has been read."""

    def __init__(self, lines: Iterable[str], wishes: Wishes, notes: Counter[str]) -> None:
        self._wishes, self._notes = wishes, notes
        self._named = {snake_case(column) or column: field for field, column in wishes.attributes.items()}
        self._rows = stream_csv(lines, self._is_header, self._judge)
        self._line, self._header = next(self._rows, (0, []))
        if not self._header:
            raise InputError("not a trace: it is neither JSON nor a CSV with a column 'kind' or 'input_tokens'")
        self.is_export = not _EXPORTS.isdisjoint(map(snake_case, self._header))
        self._places = {} if self.is_export else self._columns(self._header)
        self.names_responses = "response" in self._places

    def _field(self, heading: str) -> str:
        name = snake_case(heading) or heading
        if name in self._named:
            return self._named[name]
        field = _HEADERS.get(name) or count_named(name)
        if "." in heading and field in ("", "unread"):
            field = field_of(heading.removeprefix("attributes."))[0]
            field = field if field == "unread" or (field in FIELDS and field != "kind") else ""
        return "" if field in self._wishes.attributes else field

    def _is_header(self, cells: list[str]) -> bool:
        if not _EXPORTS.isdisjoint(map(snake_case, cells[:100])):
            return True
        fields = set(map(self._field, cells[:2000])) - {"", "unread"}
        # A title may speak of input tokens too, so one such cell must be spelled as a name.
        counts = len(fields) > 1 or any(cell in TOKENS for cell in cells)
        return "kind" in fields or "kind" in cells or (counts and not fields.isdisjoint(TOKENS[:2]))

    def _judge(self, row: Row, others: Sequence[Row]) -> IsRow:
        fields, cells = list(map(self._field, others[0][1])), row[1]
        if row[0] < others[0][0] and len(cells) != len(fields):
            return IsRow.NO
        if "kind" in fields:
            return IsRow.YES if cell_at(cells, fields.index("kind")).casefold() in KINDS else IsRow.NO
        counts = [cell_at(cells, place) for place, field in enumerate(fields) if field in TOKENS]
        is_row = any(map(str.isdigit, counts)) and not summary_label(cells)
        return IsRow.YES if is_row else IsRow.NO

    def _columns(self, header: list[str]) -> dict[str, int]:
        """The place of each field. Of two columns for one, that with the field's own name counts."""
        names, fields = list(map(snake_case, header)), list(map(self._field, header))
        if twice := first_repeat(name for name, field in zip(names, fields, strict=True) if field):
            raise InputError(f"line {self._line}: column {quoted(twice)} is repeated")
        self._wishes.names |= {*header, *(c for c in self._wishes.attributes.values() if (snake_case(c) or c) in names)}
        places = {field: place for place, field in enumerate(fields) if names[place] == field}
        for place, field in enumerate(fields):
            if field not in ("", "unread") and places.setdefault(field, place) == place:
                continue
            if field.endswith("_tokens"):
                both = f"{quoted(header[places[field]])} and {quoted(header[place])}"
                raise InputError(f"line {self._line}: {both} are both {field}; choose one with --attribute")
            if header[place] and names[place] not in (*REMARKS, *_OF_THE_DAG):
                hint = suggestion(names[place], sorted(set(FIELDS) - set(fields) - {"response"}))
                note(f"a column is not read{hint}", names[place] or header[place], line=self._line)
            if field == "unread" and "cache" not in names[place] and "total_tokens" not in fields:
                self._notes[Shortfall(f"the column {quoted(header[place])} may count tokens, and is not read")] = 0
        if "kind" not in places:
            note("with no column 'kind', each row is a model call", line=self._line)
        return places

    def records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """The rows of an export, as its JSON would have them."""
        names = list(map(snake_case, self._header))
        for line, cells in self._rows:
            yield line, {name: cell for name, cell in zip(names, cells, strict=False) if cell.casefold() not in _BLANKS}

    def calls(self) -> Iterator[Call]:
        places = self._places
        # Gemini's name for the output, which leaves out the thoughts.
        is_apart = "output_tokens" in places and "candidates" in self._header[places["output_tokens"]].casefold()
        texts = [places.get(field, -1) for field in ("model", "chain", "step", "scope", "accepted", "correct")]
        others = [(field, place) for field, place in places.items() if place not in texts and field != "kind"]
        width, last = len(self._header), max(places.values(), default=0)
        for line, cells in self._rows:
            try:
                kind = self._kind(cells)
                require_width(cells, self._header)
                if len(cells) <= last:
                    note("a row stops short, and its last cells count as empty", line=line)
                cells += [""] * (width + 1 - len(cells))
                model, chain, step, scope, accepted, correct = [cells[place] for place in texts]
                if scope and scope.casefold() not in ("segment", "step", *_BLANKS):
                    note("a scope other than 'segment' counts as 'step'", scope, line=line)
                values: dict[str, Any] = {
                    f: cells[place] for f, place in others if cells[place].casefold() not in _BLANKS
                }
                verdict = _truth("accepted", accepted) if accepted else None
                if verdict is not None:
                    verdict = verdict if self._wishes.wants(name := values.get("evaluation", "")) else None
                    values |= {"evaluations": (name,)} if name and verdict is not None else {}
                if is_apart:
                    values["reasoning"] = "outside"
                tokens, detail = counts_of(values, self._wishes.cache, self._notes, "row")
                verdicts = verdict, _truth("correct", correct) if correct else None
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
            time, segment = time_if_any(values["time"]) if "time" in values else 0, scope.casefold() == "segment"
            yield Call(kind, as_seen(model), tokens, as_seen(chain), as_seen(step), *verdicts, segment, time, detail)

    def _kind(self, cells: list[str]) -> str:
        stated = cell_at(cells, self._places["kind"]) if "kind" in self._places else None
        if stated is not None and stated.casefold() in KINDS:
            return stated.casefold()
        if summary_label(cells) or is_footer(cells):
            raise InputError("a total or a note stands among the calls; remove it")
        if stated is not None:
            raise InputError(f"the kind is {quoted(stated)}, not model, verifier or tool")
        named = cell_at(cells, self._places["model"]) if "model" in self._places else ""
        if not named and not any(map(str.isdigit, "".join(cells))):
            raise InputError("the row names no model and holds no number, so it is no call; remove it")
        return "model"


def from_rows(lines: Iterable[str], columns: Mapping[str, str], notes: Counter[str]) -> Iterator[Call]:
    """`columns` names the header of a field, where that is not the field's own name."""
    return Table(lines, Wishes(columns), notes).calls()


def _truth(field: str, cell: str) -> bool | None:
    value = truth(cell)
    if value is None and cell.casefold() not in _BLANKS:
        raise InputError(f"{field} is {quoted(cell)}, which is neither true nor false")
    return value
