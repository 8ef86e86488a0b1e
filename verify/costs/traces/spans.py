"""Spans of OpenTelemetry's GenAI conventions and of OpenInference."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from sys import intern
from typing import Any, NamedTuple

from verify.costs.traces.calls import NO_TOKENS, TOKENS, Call, token_count, truth
from verify.errors import InputError

_USAGE, _COUNT = "gen_ai.usage.", "llm.token_count."
# The attributes that give each field. Where a span has several, the first counts.
ALIASES = {
    "kind": ["openinference.span.kind", "gen_ai.operation.name"],
    "model": ["gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "embedding.model_name"],
    "input_tokens": [f"{_USAGE}input_tokens", f"{_USAGE}prompt_tokens", f"{_COUNT}prompt"],
    "output_tokens": [f"{_USAGE}output_tokens", f"{_USAGE}completion_tokens", f"{_COUNT}completion"],
    "cached_tokens": [
        f"{_USAGE}cache_read.input_tokens",
        f"{_USAGE}cache_read_input_tokens",
        f"{_USAGE}cached_tokens",
        f"{_COUNT}prompt_details.cache_read",
    ],
    "cache_write_tokens": [
        f"{_USAGE}cache_write.input_tokens",
        f"{_USAGE}cache_creation.input_tokens",
        f"{_USAGE}cache_creation_input_tokens",
        f"{_COUNT}prompt_details.cache_write",
    ],
    "chain": ["verify.chain"],
    "step": ["verify.step"],
    "accepted": ["verify.accepted", "gen_ai.evaluation.score.label"],
    "correct": ["verify.correct"],
    "scope": ["verify.scope"],
}
_KINDS = {
    "model": "llm chat text_completion generate_content model",
    "embedding": "embedding embeddings",
    "tool": "tool execute_tool",
    "verifier": "evaluator verifier",
    "agent": "agent chain invoke_agent create_agent invoke_workflow",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}


class Span(NamedTuple):
    """`call` is None if the span says nothing of interest. Its kind may also be agent, or unstated."""

    trace: int
    id: object
    parent: object
    time: int
    call: Call | None


class SpanReader:
    def __init__(self, attributes: Mapping[str, str], notes: Counter[str]) -> None:
        self._fields = {key: (field, rank) for field, keys in ALIASES.items() for rank, key in enumerate(keys, 1)}
        self._fields |= {key: (field, 0) for field, key in attributes.items()}
        self._notes = notes
        self._traces: dict[str, int] = {}

    def spans(self, items: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[Span]:
        for line, item in items:
            try:
                yield self._span(item)
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
            except (TypeError, LookupError, AttributeError, ValueError, ArithmeticError):
                raise InputError(f"line {line}: the span's attributes, ids or time are malformed") from None

    def _span(self, item: dict[str, Any]) -> Span:
        context = item.get("context") or item
        name = item.get("traceId") or context.get("trace_id") or item.get("context.trace_id") or ""
        trace = self._traces.setdefault(str(name).lower(), len(self._traces))
        own = item.get("spanId") or context.get("span_id") or item.get("context.span_id")
        parent = item.get("parentSpanId") or item.get("parent_span_id") or item.get("parent_id")
        found: dict[str, tuple[int, Any]] = {}
        self._collect(item.get("attributes") or item, found)
        if "accepted" in found:  # a verdict in an event is about the span, and one among its attributes is its own
            found.setdefault("kind", (0, "verifier"))
        for event in item.get("events") or ():
            if event.get("name") == "gen_ai.evaluation.result":
                self._collect(event.get("attributes") or {}, found)
        time = item.get("startTimeUnixNano") or item.get("start_time_unix_nano") or item.get("start_time") or 0
        call = self._call({field: value for field, (_, value) in found.items()}, trace) if found else None
        return Span(trace, _key(trace, own), _key(trace, parent), _nanoseconds(time), call)

    def _collect(self, attributes: Any, found: dict[str, tuple[int, Any]], prefix: str = "") -> None:
        fields = self._fields
        if isinstance(attributes, list):
            pairs = [
                (pair["key"], next(iter(pair["value"].values()), None)) for pair in attributes if pair["key"] in fields
            ]
        else:
            pairs = [((prefix + key).removeprefix("attributes."), value) for key, value in attributes.items()]
        for key, value in pairs:
            if isinstance(value, dict) and key.count(".") < 6:
                self._collect(value, found, f"{key}.")
            elif key in fields and value is not None:
                field, rank = fields[key]
                if field not in found or rank < found[field][0]:
                    found[field] = rank, value

    def _call(self, values: dict[str, Any], trace: int) -> Call | None:
        tokens = tuple([token_count(values[name]) if name in values else None for name in TOKENS])
        kind = _KIND_OF.get(str(values.get("kind")).casefold())
        if kind is None and tokens == NO_TOKENS:
            if "accepted" not in values and ("model" not in values or "kind" in values):
                return None
            kind = "verifier" if "accepted" in values else "unstated"
        accepted = correct = None
        if "accepted" in values or "correct" in values:
            accepted, correct = truth(values.get("accepted")), truth(values.get("correct"))
            if ("accepted" in values and accepted is None) or ("correct" in values and correct is None):
                self._notes["labels that are neither a pass nor a fail were left out"] += 1
        chain = intern(str(values["chain"])) if "chain" in values else trace
        model, step = intern(str(values.get("model", ""))), intern(str(values.get("step", "")))
        tokens = NO_TOKENS if tokens == NO_TOKENS else tokens
        return Call(kind or "unstated", model, tokens, chain, step, accepted, correct, values.get("scope") == "segment")


def _key(trace: int, name: object) -> object:
    """Hexadecimal ids come in either case, and take less room as integers."""
    if not name:
        return None
    try:
        number = int(str(name), 16)
    except ValueError:
        return trace, str(name)
    return number << 40 | trace


def _nanoseconds(time: Any) -> int:
    if isinstance(time, str) and not time.isdigit():
        moment = datetime.fromisoformat(time)
        return int(moment.replace(microsecond=0).timestamp()) * 10**9 + moment.microsecond * 1000
    if isinstance(time, Decimal):
        return int(time * 10**9) if 0 <= time < 10**11 else int(min(max(time, Decimal(0)), Decimal(10**30)))
    return int(time)
