"""The spans of a JSON file, one at a time, however they are wrapped.

An OTLP export may be one object of a gigabyte. So the wrappers are walked here, and only each span is parsed whole.

ijson 3.6 is not used. It refuses the `NaN` that Python's `json` writes, turns a lone surrogate into `?`, and tells no
line. Spans under wrappers of unknown depth must be built from its events, which takes 2.7 times as long as this, and
its time is quadratic in the length of a string: 9 times as long as this at 32 MiB.
"""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from verify.errors import InputError
from verify.reading.notes import note

# The keys under which lists of further wrappers stand, and those under which lists of records do.
_WRAPPERS = {"resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans"}
_WRAPPERS |= {"resourceLogs", "resource_logs", "scopeLogs", "scope_logs"}
_LISTS = _WRAPPERS | {"spans", "logRecords", "log_records", "data", "observations", "runs", "child_runs"}
_OPENS_WRAPPER = re.compile(rf'\{{\s*+"(?:{"|".join(_LISTS)})"\s*+:\s*+\[')
_SPACE = re.compile(r"\s*+")
_LINE_END, _COMMA = re.compile(r"\s*+(?=\{)"), re.compile(r"\s*+,\s*+(?=\{)")
_CHUNK, _MAX_SPAN, _MAX_DEPTH = 1 << 20, 1 << 26, 8

Found = Iterator[tuple[int, dict[str, Any]]]


class Scanner:
    def __init__(self, read: Callable[[int], str], head: str) -> None:
        self._read, self._text, self._at = read, head, 0
        self._line, self._counted = 1, 0
        self._decode = json.JSONDecoder(parse_float=Decimal).raw_decode

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _fill(self) -> bool:
        more, _ = self._read(max(_CHUNK, len(self._text) - self._at)), self.line
        self._text, self._at, self._counted = self._text[self._at :] + more, 0, 0
        return bool(more)

    def _peek(self) -> str:
        """The next character that is no space, with some text after it in the buffer."""
        if len(self._text) - self._at > 200 and not (mark := self._text[self._at]).isspace():
            return mark
        while (gap := _SPACE.match(self._text, self._at)) is not None:
            self._at = gap.end()
            if len(self._text) - self._at > 200 or not self._fill():
                break
        return self._text[self._at : self._at + 1]

    def _expect(self, marks: str) -> str:
        line = self.line  # a line that was cut short is at fault, not the next
        if not (mark := self._peek()) or mark not in marks:
            raise InputError(f"line {line}: not valid JSON: {' or '.join(map(repr, marks))} is due")
        self._at += 1
        return mark

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, self._at = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut_short = len(self._text) - error.pos < 20 or error.msg.startswith("Unterminated")
                if len(self._text) - self._at > _MAX_SPAN:
                    raise InputError(f"line {self.line}: a span is longer than {_MAX_SPAN >> 20} MiB") from None
                further = self._text.count("\n", self._at, error.pos)
                if not (cut_short and self._fill()):
                    place = f", by line {self.line + further}" if further > 1 else ""
                    raise InputError(
                        f"line {self.line}: not valid JSON{place}: {error.msg.removesuffix(' at').lower()}"
                    ) from None
            except (ValueError, ArithmeticError, RecursionError):
                raise InputError(f"line {self.line}: a number is too long, or a value nested too deeply") from None
            else:
                return value

    def spans(self) -> Found:
        """Each span, with the line on which it starts."""
        while mark := self._peek():
            yield from self._list(False, 0) if mark == "[" else self._item(False, 0)
            yield from self._buffered(_LINE_END)

    def _buffered(self, separator: re.Pattern[str]) -> Found:
        """The plain spans that follow and lie whole in the buffer. This is the quick way, and reports no fault."""
        text, decode = self._text, self._decode
        while (gap := separator.match(text, self._at)) and not _OPENS_WRAPPER.match(text, start := gap.end()):
            try:
                item, end = decode(text, start)
            except (ValueError, ArithmeticError, RecursionError):
                return
            self._line += text.count("\n", self._counted, start)
            self._counted, self._at = start, end
            if "attributes" in item:
                yield self._line, item
            else:
                yield from _unwrapped(self._line, item)

    def _item(self, is_wrapper: bool, depth: int) -> Found:
        if self._peek() != "{":
            raise InputError(f"line {self.line}: not a span, which is a JSON object")
        if depth < _MAX_DEPTH and (is_wrapper or _OPENS_WRAPPER.match(self._text, self._at)):
            yield from self._wrapper(depth)
            return
        line, item = self.line, self._value()
        yield from [(line, item)] if "attributes" in item else _unwrapped(line, item)

    def _list(self, of_wrappers: bool, depth: int) -> Found:
        self._expect("[")
        if self._peek() == "]":
            self._expect("]")
            return
        while True:
            yield from self._item(of_wrappers, depth + 1)
            if not of_wrappers:
                yield from self._buffered(_COMMA)
            if self._expect(",]") == "]":
                return

    def _wrapper(self, depth: int) -> Found:
        start, rest = self.line, {}
        self._expect("{")
        if self._peek() == "}":
            self._expect("}")
            return
        while True:
            line, key = self.line, self._value()
            if not isinstance(key, str):
                raise InputError(f"line {line}: not valid JSON: a key is due")
            self._expect(":")
            if key in _LISTS and self._peek() == "[":
                yield from self._list(key in _WRAPPERS, depth)
            else:
                rest[key] = self._value()
            if self._expect(",}") == "}":
                if _is_record(rest):
                    yield start, rest
                return


def _is_record(item: dict[str, Any]) -> bool:
    """Whether an object counts itself, besides its lists. A response of embeddings does, and a run of LangSmith."""
    return "usage" in item or "run_type" in item


def _unwrapped(line: int, item: dict[str, Any]) -> Found:
    """A wrapper that did not begin with its list has been parsed whole."""
    pending = [item]
    for item in pending:
        lists = [] if "attributes" in item else [item[key] for key in item if key in _LISTS and type(item[key]) is list]
        pending += [inner for items in lists for inner in items if isinstance(inner, dict)]
        if not all(isinstance(inner, dict) for items in lists for inner in items):
            note("a list of spans holds something that is no object, which is left out", line=line)
        if not lists or _is_record(item):
            yield line, item
