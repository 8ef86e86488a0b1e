"""Responses of OpenAI, Anthropic and Gemini, as programs log them: whole, in a batch, or as a stream's events.

genai-prices knows what each provider's counts mean. It adds Anthropic's cached tokens to the input, and Gemini's
thoughts to the output. Each event of a stream becomes a record with its response's id, and so they are joined later.
"""

import os
import re
from collections import Counter
from functools import cache
from typing import Any

from verify.costs.traces.calls import Shortfall, token_count
from verify.costs.traces.records import Record, Values, add_counts, first_of, leaves, stated
from verify.costs.traces.vocabulary import count_named
from verify.errors import InputError, printable

_ENVELOPES = ("response", "result", "message", "body")
_USAGE = ("usage", "usageMetadata", "usage_metadata")
_OBJECTS = ("chat.completion", "chat.completion.chunk", "text_completion", "response")
_OURS = {"cache_read_tokens": "cached_tokens", "output_reasoning_tokens": "reasoning_tokens"}
_OURS |= {name: name for name in ("input_tokens", "output_tokens", "cache_write_tokens")}


class Responses:
    """The responses of one file."""

    def __init__(self, notes: Counter[str]) -> None:
        self._notes = notes
        self._message: Values = {}  # the Anthropic stream that is under way
        self._awaits_count = False
        self._chunks: tuple[object, str] | None = None  # the prompt's size and our name for such a stream of Gemini's
        self._turn = object()  # the responses since an agent last gave its totals

    def record(self, item: dict[str, Any]) -> Record | None:
        """None if the item is no response."""
        if item.get("type") == "stream_event" and isinstance(item.get("event"), dict):
            item = item | item["event"]
        if (body := _body(item, 3)) is None:
            return None
        usage = first_of(body, *_USAGE) or {}
        metadata = body.get("response_metadata") or {}  # of a message of LangChain's
        values = stated(
            kind="embedding" if body.get("object") == "list" else "model",
            model=first_of(body, "model", "modelVersion", "model_version")
            or first_of(metadata, "model_name", "model")
            or item.get("model"),
            response=first_of(body, "id", "responseId", "response_id"),
            service="batch" if "custom_id" in item else _service(body, usage),
        )
        if values.get("model") == "<synthetic>":  # an agent's own message, for which no model was asked
            return Record({})
        self._follow_stream(item, body, usage, values)
        _add_usage(values, usage)
        if any(step.get("type") != "message" for step in usage.get("iterations") or ()):
            self._notes[Shortfall("responses list further work under 'iterations', which is not counted")] += 1
        time = first_of(body, "created", "created_at", "createTime", "create_time") or item.get("timestamp")
        if item.get("type") == "result":
            turn, self._turn, models = self._turn, object(), list(item.get("modelUsage") or ())
            if len(models) == 1:
                values.setdefault("model", models[0])
            elif models:
                self._notes[Shortfall("results list several models under 'modelUsage', which is not read")] += 1
            return Record(values | {"kind": "agent"}, id=turn, time=time)
        return Record(values, parent=self._turn if "session_id" in item else None, time=time)

    def _follow_stream(self, item: dict[str, Any], body: dict[str, Any], usage: Any, values: Values) -> None:
        """Name the events that do not name their response."""
        if (event := item.get("type")) == "message_start":
            self._end_stream()
            values.setdefault("response", _new_name())
            self._message, self._awaits_count = dict(values), True
        elif event == "message_delta":
            values |= self._message
            self._awaits_count = False
        elif "response" not in values and body.get("candidates"):
            prompt = first_of(usage, "promptTokenCount", "prompt_token_count")
            values["response"] = self._chunks[1] if self._chunks and self._chunks[0] == prompt else _new_name()
            ended = any(first_of(candidate, "finishReason", "finish_reason") for candidate in body["candidates"])
            self._chunks = None if ended else (prompt, values["response"])

    def close(self) -> None:
        """The file has ended."""
        self._end_stream()
        self._message, self._chunks, self._turn = {}, None, object()

    def _end_stream(self) -> None:
        if self._awaits_count:
            self._notes[Shortfall("streams end, or another begins, before their last count of output")] += 1
        self._awaits_count = False


def _new_name() -> str:
    return os.urandom(16).hex()


def _body(item: dict[str, Any], depth: int) -> dict[str, Any] | None:
    if any(isinstance(item.get(key), dict) for key in _USAGE) or item.get("object") in _OBJECTS:
        return item
    if ("candidates" in item or "choices" in item) and first_of(item, "model", "modelVersion", "model_version"):
        return item
    for key in _ENVELOPES if depth else ():
        if isinstance(item.get(key), dict) and (body := _body(item[key], depth - 1)):
            return body
    return None


def _service(body: dict[str, Any], usage: dict[str, Any]) -> object:
    return "fast" if usage.get("speed") == "fast" else usage.get("service_tier") or body.get("service_tier")


def _add_usage(values: Values, usage: dict[str, Any]) -> None:
    given = dict(leaves(usage))
    if given.keys() & {"promptTokenCount", "prompt_token_count"}:
        flavour, usage = ("google", "default"), _in_camel_case(usage)
    elif given.keys() >= {"prompt_tokens", "completion_tokens"}:
        flavour = "openai", "chat"
    elif given.keys() >= {"input_tokens", "output_tokens"} and "input_tokens_details" in usage:
        flavour = "openai", "responses"
    elif given.keys() >= {"input_tokens", "output_tokens"} and any(key.startswith("cache_") for key in usage):
        is_anthropic = "cache_read_input_tokens" in usage or "cache_creation_input_tokens" in usage
        flavour = ("anthropic", "default") if is_anthropic else ("", "")
    else:
        flavour = "", ""
    if not flavour[0]:
        add_counts(values, usage)
        return
    extractor, paths = _extractor(*flavour)
    try:
        _, found = extractor.extract({extractor.root: _with_integers(usage)})
    except ValueError as error:
        raise InputError(f"the usage is malformed: {printable(str(error))[:200]}") from None
    counts = {name: token_count(count) for name, count in vars(found).items()}
    values |= {_OURS[name]: count for name, count in counts.items() if name in _OURS}
    values["units"] = [(name, count) for name, count in counts.items() if name not in _OURS]
    values["cache"] = "inside"
    if flavour[1] != "chat":  # which many providers copy, and not all faithfully
        values["reasoning"] = "inside"
    if flavour[0] == "google":  # it leaves out a count that is 0
        values.setdefault("output_tokens", 0)
    add_counts(values, usage, skipped=paths)


@cache
def _extractor(provider: str, flavour: str) -> tuple[Any, frozenset[str]]:
    """The library's reader of one API's usage, and the names that it reads."""
    from genai_prices.data_snapshot import get_snapshot

    extractors = get_snapshot().find_provider(None, provider, None).extractors or []
    extractor = next(each for each in extractors if each.api_flavor == flavour)
    paths = (each.path for each in extractor.mappings)
    return extractor, frozenset(path if isinstance(path, str) else ".".join(map(str, path)) for path in paths)


def _with_integers(usage: dict[str, Any]) -> dict[str, Any]:
    """The library would pass over a count that is written as a string."""
    return {
        key: _with_integers(value)
        if isinstance(value, dict)
        else token_count(value)
        if isinstance(value, str) and count_named(key, True) not in ("", "unread")
        else value
        for key, value in usage.items()
    }


def _in_camel_case(value: Any) -> Any:
    """Google's SDK for Python writes in snake case what its API does in camel case."""
    if isinstance(value, dict):
        return {re.sub("_(.)", lambda m: m[1].upper(), key): _in_camel_case(inner) for key, inner in value.items()}
    return [_in_camel_case(inner) for inner in value] if isinstance(value, list) else value
