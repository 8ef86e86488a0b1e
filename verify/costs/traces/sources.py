"""Telling what each file of a trace is, and reading them all as one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO, TypeVar

from verify.costs.traces import protobuf
from verify.costs.traces.calls import Call
from verify.costs.traces.json_stream import Scanner
from verify.costs.traces.spans import Span, SpanReader
from verify.costs.traces.table import Table
from verify.costs.traces.wishes import Wishes
from verify.errors import InputError, located
from verify.reading.files import FileName, as_text, open_bytes, shown
from verify.reading.notes import note
from verify.reading.tables import lines_of
from verify.runtime.anytime import Deadline

Item = TypeVar("Item")


class Stop:
    """Ends a stream early, at the deadline or on Ctrl-C."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline, self.early, self.interrupted = deadline, False, False
        self._reserve, self._count = min(deadline.remaining(), 1e9) / 4, 0

    def guarding(self, items: Iterable[Item], more_follows: bool = False) -> Iterator[Item]:
        """Where more work follows the reading, a quarter of the time is kept for it."""
        try:
            for item in items:
                self._count += 1
                if not self._count % 1024 and self._deadline.remaining() <= self._reserve * more_follows:
                    self.early = True
                    return
                yield item
        except KeyboardInterrupt:
            self.early = self.interrupted = True


class Sources:
    """`rows` gives the calls of tables one by one. Spans wait in `spans`, as one tree may run over several files."""

    def __init__(self, wishes: Wishes, notes: Counter[str], stop: Stop, reader: SpanReader | None = None) -> None:
        self._wishes, self._notes, self._stop = wishes, notes, stop
        self._reader = reader or SpanReader(wishes.attributes, notes, wishes)
        self._spans: list[Span] = []

    def rows(self, paths: Sequence[FileName]) -> Iterator[Call]:
        for number, path in enumerate(paths):
            if self._stop.early:
                return
            with located(shown(path)), ExitStack() as stack:
                source = self.open(path, stack)
                if isinstance(source, Table):
                    calls: Iterable[Call] = self._stop.guarding(source.calls())
                    if not source.names_responses:
                        yield from calls
                        continue
                    source = (Span(-1 - number, None, None, 0, call) for call in calls)
                before = len(self._spans)
                self._spans += self._stop.guarding(source, more_follows=True)
                if paths[1:] and not self._stop.early and not any(span.call for span in self._spans[before:]):
                    note("it records no model, verifier or tool call")

    def spans(self) -> list[Span]:
        spans, self._spans = self._spans, []
        return spans

    def open(self, path: FileName, stack: ExitStack) -> Table | Iterator[Span]:
        start, stream = stack.enter_context(open_bytes(path))
        if frame := protobuf.framing(start):
            return self._reader.spans(protobuf.records(stream, frame), "record")
        file: IO[str] = stack.enter_context(as_text(path, start, stream))
        if not (head := file.read(4096)).strip():
            raise InputError("not a trace: it is empty")
        if head.lstrip()[0] in "{[":
            return self._reader.spans(Scanner(file.read, head).spans())
        table = Table(lines_of(file, head), self._wishes, self._notes)
        return self._reader.spans(table.records()) if table.is_export else table
