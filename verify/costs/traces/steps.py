"""The steps of a trace that records what each one read: by the links of its spans, or in a column `reads`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from verify.costs.traces.calls import token_count
from verify.costs.traces.nesting import calls_of
from verify.costs.traces.sources import Sources, Stop
from verify.costs.traces.spans import Span, SpanReader
from verify.costs.traces.table import Table
from verify.costs.traces.wishes import Wishes
from verify.errors import InputError, located, quoted
from verify.reading.calls import calls_of_run
from verify.reading.files import FileName, parse_json
from verify.reading.notes import note
from verify.runtime.anytime import Deadline


@dataclass
class Step:
    """`reads` names its operands, each with its declared size if it has one. What is not known is None."""

    name: str
    reads: dict[str, int | None] = field(default_factory=dict)
    size: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    is_span: bool = False
    is_call: bool = True


def steps_of(path: FileName) -> list[Step]:
    """In the order of their start."""
    wishes, notes = Wishes({}), Counter[str]()
    reader = _LinkReader({}, notes, wishes)
    with ExitStack() as stack:
        source = Sources(wishes, notes, Stop(Deadline.after(None)), reader).open(path, stack)
        steps = list(_from_rows(source.records())) if isinstance(source, Table) else reader.steps(list(source))
    if not any(step.reads for step in steps):
        ways = "spans need links to those that they read, and a CSV a column 'reads', as `verify run --trace` writes"
        raise InputError(f"it records no dependencies: {ways}")
    for words, count in notes.items():
        note(f"{count:,} {words}" if count else words)
    return steps


def _from_rows(rows: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[Step]:
    known = dict[str, Step]()
    for line, row, repeats in calls_of_run(rows):
        with located(f"line {line}"):
            size, sent, made = (_count(row.get(key)) for key in ("step_size", "input_tokens", "output_tokens"))
            step = Step(row["step"], _reads(row.get("reads", "")), size, sent, made)
            if known.setdefault(step.name, step).reads.keys() != step.reads.keys():
                raise InputError(f"step {quoted(step.name)} read other values before; give each step its own name")
        if not repeats:
            yield step


def _count(value: object) -> int | None:
    return None if value is None else token_count(value)


def _reads(cell: str) -> dict[str, int | None]:
    """A JSON list of names, or a mapping from each to its size; or names between commas or semicolons."""
    with located("reads"):
        given = parse_json(cell) if cell.startswith(("[", "{")) else filter(None, re.split(r"\s*[,;]\s*", cell))
        pairs = list(given.items()) if isinstance(given, dict) else [(name, None) for name in given]
        if not all(type(name) in (str, int) for name, _ in pairs):
            raise InputError("give the names of steps")
        return {str(name): _count(size) for name, size in pairs}


class _LinkReader(SpanReader):
    """A step is a span with a link to or from it, with all the calls beneath it; or else a call of its own."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._names: dict[object, str] = {}
        self._links: dict[object, list[object]] = {}

    def _span(self, item: dict[str, Any]) -> Span:
        span = super()._span(item)
        if span.id is not None:
            self._names[span.id] = (span.call and span.call.step) or str(item.get("name") or "span")
            for link in item.get("links") or ():
                if (other := super()._span({"trace_id": item.get("traceId")} | link).id) not in (None, span.id):
                    self._links.setdefault(span.id, []).append(other)
        return span

    def steps(self, spans: list[Span]) -> list[Step]:
        by_id = {span.id: span for span in sorted(spans, key=lambda span: span.time) if span.id is not None}
        linked = {key: None for key, others in self._links.items() for key in (key, *others)}
        steps = {key: Step("", is_span=True, is_call=False) for key in linked}
        # Each call carries the place of its span through the merging of calls that were recorded twice.
        marked = (span._replace(call=span.call and span.call._replace(step=str(k))) for k, span in enumerate(spans))
        owners: dict[object, object] = {key: key for key in linked}
        for call in list(calls_of(marked, self._notes)):
            span = spans[int(call.step)]
            own = span.parent if span.is_log else span.id
            if call.kind not in ("model", "embedding", "tool", "rest") or own not in by_id:
                continue
            if (owner := _owner(own, by_id, owners)) is None:
                note("a call has no link to or from it, and counts as an output", self._names[owner := own])
            step = steps.setdefault(owner, Step("", is_span=True, is_call=False))
            if step.output_tokens is not None and call.tokens[1] is not None:
                note("the calls beneath a linked span are one step, and their tokens are added", self._names[owner])
            step.is_call = True
            step.input_tokens = _added(step.input_tokens, call.tokens[0])
            step.output_tokens = _added(step.output_tokens, call.tokens[1])
        if lacking := [key for key in steps if key not in by_id]:
            note(f"links lead to spans that the trace lacks, which count as inputs: {len(lacking):,}")
        keys, seen, taken = [*lacking, *(key for key in by_id if key in steps)], Counter[str](), set[str]()
        for key in keys:
            name = stem = self._names.get(key, "missing span")
            while name in taken:
                seen[stem] += 1
                name = f"{stem} ({seen[stem] + 1})"
            taken.add(name)
            steps[key].name = name
        for key, others in self._links.items():
            steps[key].reads = dict.fromkeys(steps[other].name for other in others)
        return [steps[key] for key in keys]


def _owner(key: object, spans: dict[object, Span], owners: dict[object, object]) -> object:
    """The nearest linked span at or above this one. `owners` remembers it for those on the way."""
    way = []
    while key not in owners and key in spans:
        owners[key] = None
        way.append(key)
        key = spans[key].parent
    owners.update(dict.fromkeys(way, owner := owners.get(key)))
    return owner


def _added(total: int | None, count: int | None) -> int | None:
    return total if count is None else (total or 0) + count
