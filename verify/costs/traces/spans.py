"""Spans and log records of OpenTelemetry, and the other records of a JSON file as if they were spans."""

import re
from base64 import b64decode
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from sys import intern
from typing import Any, NamedTuple

from verify.costs.traces.calls import NO_TOKENS, Call, nanoseconds, time_if_any, truth
from verify.costs.traces.counts import counts_of
from verify.costs.traces.platforms import add_buckets, exported
from verify.costs.traces.records import Record, Values, add_counts, first_of, is_amount, leaves, mapping_in, stated
from verify.costs.traces.responses import Responses
from verify.costs.traces.vocabulary import KIND_OF, UNSURE, field_of
from verify.costs.traces.wishes import Wishes
from verify.errors import InputError

_OF_LOGS = frozenset(
    ("body", "eventName", "event_name", "timeUnixNano", "time_unix_nano", "observedTimeUnixNano", "observed_timestamp")
)
_PLAIN_FIELDS = frozenset(("kind", "model", "input_tokens", "output_tokens"))
_COLUMNS = ("kind", "chain", "step", "accepted", "correct", "scope", "provider", "evaluation")
_RESPONSE = re.compile(r'\{\s*"id":\s*"([^"]{1,200})"')
_MAX_KEYS = 100_000  # whose fields are remembered


class Span(NamedTuple):
    """`call` is None if the span says nothing of interest. Its kind may also be agent, or unstated.

    A log record has no id, and its parent is the span that it was written in.
    """

    trace: int
    id: object
    parent: object
    time: int
    call: Call | None
    is_log: bool = False


class SpanReader:
    def __init__(self, attributes: Mapping[str, str], notes: Counter[str], wishes: Wishes | None = None) -> None:
        self._wishes = wishes or Wishes(attributes)
        self._named = {key: field for field, key in attributes.items()}
        self._fields: dict[str, tuple[str, int]] = {}
        self._notes = notes
        self._traces: dict[object, int] = {}  # by each spelling of their ids
        self._responses = Responses(notes)

    def spans(self, items: Iterable[tuple[int, dict[str, Any]]], unit: str = "line") -> Iterator[Span]:
        for line, item in items:
            try:
                yield self._span(item)
            except InputError as error:
                raise InputError(f"{unit} {line}: {error}") from None
            except (TypeError, LookupError, AttributeError, ValueError, ArithmeticError, RecursionError):
                raise InputError(f"{unit} {line}: the span's attributes, ids or time are malformed") from None
        self._responses.close()

    def _span(self, item: dict[str, Any]) -> Span:
        attributes = item.get("attributes")
        if not attributes and (record := exported(item, self._wishes.cache) or self._responses.record(item)):
            return self._from_record(record, item)
        context = item["context"] if type(item.get("context")) is dict else item
        name = item.get("traceId") or context.get("trace_id") or item.get("context.trace_id") or ""
        trace = self._traces.get(name) or self._trace(name)
        own = _key(trace, item.get("spanId") or context.get("span_id") or item.get("context.span_id"))
        values = self._values(attributes or item)
        if not _OF_LOGS.isdisjoint(item) and (attributes or "attributes" in item or own or not values):
            return self._log(item, values, trace, own)
        if not attributes and own is None:  # the row of a table, as JSON
            values = stated(**{field: item.get(field) for field in _COLUMNS}) | values
        parent = item.get("parentSpanId") or item.get("parent_span_id") or item.get("parent_id")
        start = item.get("startTimeUnixNano") or item.get("start_time_unix_nano") or item.get("start_time")
        time = nanoseconds(start) if start else time_if_any(item.get("timestamp"))
        if "events" in item or "accepted" in values or "score" in values:
            self._add_verdicts(values, item)
        return Span(trace, own, _key(trace, parent), time, self._call(values, trace, time))

    def _from_record(self, record: Record, item: dict[str, Any]) -> Span:
        trace, values, time = self._trace(record.trace or ""), record.values, time_if_any(record.time)
        for key, value in leaves(item) if self._named else ():
            if key in self._named or key not in self._fields:
                field, rank = self._field(key)
                values |= {} if rank else {field: value}
        if "unread" in values:
            values["unread"] = [name for name in values["unread"] if not any(key.endswith(name) for key in self._named)]
        if "accepted" in values:
            self._add_verdicts(values, item)
        call = self._call(values, trace, time, "response")
        return Span(trace, _key(trace, record.id), _key(trace, record.parent), time, call)

    def _log(self, item: dict[str, Any], values: Values, trace: int, span: object) -> Span:
        body = item.get("body")
        if isinstance(body, dict) and body:
            values = self._values(_untyped(body) if "kvlistValue" in body else body) | values
        keys = "timeUnixNano", "time_unix_nano", "timestamp", "observedTimeUnixNano", "observed_time_unix_nano"
        time = time_if_any(first_of(item, *keys, "observed_timestamp"))
        self._add_verdicts(values, {})
        call = self._call(values, trace, time)
        if call and call.tokens == NO_TOKENS and call.accepted is None and call.correct is None:
            call = None  # a message of a call, or the like
        return Span(trace, None, span, time, call, True)

    def _trace(self, name: object) -> int:
        number = self._traces.setdefault(_hexadecimal(str(name)).lower(), len(self._traces) + 1)
        return self._traces.setdefault(name, number)

    def _field(self, key: str) -> tuple[str, int]:
        found = (self._named[key], 0) if key in self._named else field_of(key)
        if key in self._named or len(self._fields) < _MAX_KEYS:
            self._fields[key] = found
            self._wishes.names.add(key)
        return found

    def _values(self, attributes: Any) -> Values:
        """From OTLP's list of keys and typed values, or from a mapping, which may be nested."""
        values: Values = {}
        ranks: dict[str, int] = {}
        fields, is_typed = self._fields, type(attributes) is list
        for pair in attributes if is_typed else _flattened(attributes):
            field, rank = fields.get(key := pair["key"]) or self._field(key)
            if not field or (field in ranks and ranks[field] <= rank):
                continue
            value = pair.get("value")
            if is_typed:
                (value,) = value.values() if value else (None,)
            if value is None or value != value or value == "NaN":
                continue
            if field == "unread":
                values |= {field: [*values.get(field, ()), key]} if is_amount(value) else {}
            elif rank != UNSURE or str(value)[:1].isdigit():
                values[field], ranks[field] = value, rank
        return values

    def _add_verdicts(self, values: Values, item: dict[str, Any]) -> None:
        """A verdict in an event is about the span, and one among its attributes is its own."""
        found = [values]
        if "accepted" in values or "score" in values:
            values.setdefault("kind", "verifier")
        for event in item.get("events") or ():
            if event.get("name") == "gen_ai.evaluation.result":
                found.append(self._values(event.get("attributes") or {}))
        verdicts = []
        for each in found:
            name = str(each.get("evaluation", ""))
            if ("accepted" in each or "score" in each) and self._wishes.wants(name or str(item.get("name", ""))):
                if "accepted" in each:
                    verdicts.append((name, each["accepted"]))
                else:
                    hint = "if it is 1 or 0, give --attribute accepted=gen_ai.evaluation.score.value"
                    self._notes[f"evaluations with a score and no label were left out; {hint}"] += 1
        for each in found[1:]:
            values |= {field: value for field, value in each.items() if field not in values}
        values.pop("accepted", None)
        if verdicts:
            values["accepted"] = verdicts[0][1]
        if names := tuple(dict.fromkeys(name for name, _ in verdicts if name)):
            values["evaluations"] = names

    def _call(self, values: Values, trace: int, time: int, form: str = "span") -> Call | None:
        if not values:
            return None
        kind = KIND_OF.get(str(values.get("kind")).casefold())
        if not (is_plain := _PLAIN_FIELDS.issuperset(values)):
            self._unpack(values, kind)
        tokens, detail = counts_of(values, self._wishes.cache, self._notes, form)
        if tokens == NO_TOKENS:
            tokens = NO_TOKENS
            if kind is None:
                if "accepted" in values or ("correct" in values and "model" not in values):
                    kind = "verifier" if "accepted" in values else "agent"
                elif "total_tokens" not in values and ("model" not in values or "kind" in values):
                    return None
        model = intern(str(values.get("model") or values.get("some_model", "")))
        if is_plain:
            return Call(kind or "unstated", model, tokens, trace, "", None, None, False, time)
        accepted, correct = truth(values.get("accepted")), truth(values.get("correct"))
        if ("accepted" in values and accepted is None) or ("correct" in values and correct is None):
            self._notes["labels that are neither a pass nor a fail were left out"] += 1
        chain = intern(str(values["chain"])) if "chain" in values else trace
        step, segment = intern(str(values.get("step", ""))), values.get("scope") == "segment"
        return Call(kind or "unstated", model, tokens, chain, step, accepted, correct, segment, time, detail)

    def _unpack(self, values: Values, kind: str | None) -> None:
        """Take what some emitters keep in attributes that hold JSON."""
        if kind == "model" and "reply" in values and (reply := _RESPONSE.match(str(values["reply"]))):
            values.setdefault("response", reply[1])
        if "buckets" in values and "input_tokens" not in values:
            add_buckets(values, mapping_in(values["buckets"]), self._wishes.cache)
        if "provider_metadata" in values and kind == "model":
            for metadata in mapping_in(values["provider_metadata"]).values():
                add_counts(values, {key: count for key, count in mapping_in(metadata).items() if type(count) is int})


def _flattened(attributes: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key.removeprefix("attributes."), "value": value} for key, value in leaves(attributes)]


def _untyped(value: dict[str, Any]) -> Any:
    """A value of OTLP as plain JSON."""
    if "kvlistValue" in value:
        return {pair["key"]: _untyped(pair.get("value") or {}) for pair in value["kvlistValue"].get("values", ())}
    return next(iter(value.values()), None)


def _hexadecimal(name: str) -> str:
    """Protobuf's own JSON has ids in base 64, and the console exporter puts 0x before them."""
    if name.endswith("="):
        with suppress(ValueError):
            return b64decode(name, validate=True).hex()
    return name.removeprefix("0x")


def _key(trace: int, name: Any) -> object:
    """Hexadecimal ids come in either case, and take less room as integers."""
    if not name or type(name) is object:
        return name or None
    try:
        number = int(str(name), 16)
    except ValueError:
        text = _hexadecimal(str(name))
        return (trace, text) if text == name else _key(trace, text)
    return number << 40 | trace if number else None  # an id of zeros is none
