"""Observations that Langfuse exports, and runs that LangSmith does."""

from collections import Counter
from typing import Any

from verify.costs.traces.calls import token_count
from verify.costs.traces.records import Record, Values, add_counts, first_of, is_amount, leaves, mapping_in, stated
from verify.costs.traces.vocabulary import UNITS, count_named

_OBSERVATIONS = {"GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING"}
_OBSERVATIONS |= {"GUARDRAIL"}
_FLAT = ("promptTokens", "completionTokens", "totalTokens", "prompt_tokens", "completion_tokens", "total_tokens")


def exported(item: dict[str, Any], cache: str | None) -> Record | None:
    """None if the item is of neither."""
    if "run_type" in item:
        return _run(item)
    if "usageDetails" in item or "usage_details" in item or str(item.get("type")) in _OBSERVATIONS:
        return _observation(item, cache)
    return None


def _observation(item: dict[str, Any], cache: str | None) -> Record:
    model = first_of(item, "model", "providedModelName", "provided_model_name")
    values = stated(kind=item.get("type"), model=model)
    if buckets := mapping_in(first_of(item, "usageDetails", "usage_details")):
        add_buckets(values, buckets, cache)
    else:
        # Older exports. They write zeros where nothing was recorded, and may count characters or seconds.
        usage = mapping_in(item.get("usage")) or {key: item[key] for key in _FLAT if key in item}
        if any(map(is_amount, usage.values())) and usage.get("unit") in (None, "TOKENS"):
            add_counts(values, usage)
    trace, parent = (
        first_of(item, "traceId", "trace_id"),
        first_of(item, "parentObservationId", "parent_observation_id"),
    )
    return Record(values, trace, item.get("id"), parent, first_of(item, "startTime", "start_time"))


def add_buckets(values: Values, buckets: dict[str, Any], cache: str | None) -> None:
    """Langfuse puts each token into one bucket: `input` leaves out `input_cached_tokens`, and so on.

    >>> add_buckets(values := {}, {"input": 86, "input_cached_tokens": 900, "output": 8, "output_reasoning": 2}, None)
    >>> values["input_tokens"], values["output_tokens"]
    (986, 10)
    """
    if "input" not in buckets and "output" not in buckets:  # a provider's own record, which was stored as it came
        add_counts(values, buckets)
        return
    sizes = Counter[str]()
    for name, value in leaves(buckets):
        field = count_named(name, True)
        if "priority" in name or "flex" in name or name.startswith("cache_creation_ephemeral"):
            field = field if field in UNITS else ""  # these repeat other buckets
            values |= {field: value} if field else {}
            continue
        if name.startswith("cached_modality"):
            field = "cached_tokens"
        elif field in ("", "unread", *UNITS) and name.startswith(("input_", "output_")):
            values |= {field: value} if field in UNITS else {}
            field = "by lifetime" if "ephemeral" in name else f"{name.partition('_')[0]}_tokens"
        if field not in ("", "unread"):
            sizes[field] += token_count(value)
        elif is_amount(value):
            values.setdefault("unread", []).append(name)
    if by_lifetime := sizes.pop("by lifetime", 0):  # LangChain may count a write twice, and both left the input
        sizes["input_tokens"] += min(by_lifetime, sizes["cache_write_tokens"])
        sizes["cache_write_tokens"] = max(by_lifetime, sizes["cache_write_tokens"])
    # Some programs send counts that overlap. Their total then is the input plus the output.
    overlap = sizes["total_tokens"] == sizes["input_tokens"] + sizes["output_tokens"]
    cached = sizes["cached_tokens"] + sizes["cache_write_tokens"]
    if cached and (cache == "outside" or cached > sizes["input_tokens"] or not (overlap or cache)):
        sizes["total_tokens"] += cached * overlap
        sizes["input_tokens"] += cached
    if sizes["reasoning_tokens"] and not overlap:
        sizes["output_tokens"] += sizes["reasoning_tokens"]
    if not sizes["total_tokens"]:
        del sizes["total_tokens"]
    values |= {**sizes, "cache": "inside", "reasoning": "inside"}


def _run(item: dict[str, Any]) -> Record:
    """A chain repeats the counts of the runs beneath it. The input includes the cache."""
    extra, outputs = mapping_in(item.get("extra")), mapping_in(item.get("outputs"))
    metadata, parameters = mapping_in(extra.get("metadata")), mapping_in(extra.get("invocation_params"))
    model = metadata.get("ls_model_name") or first_of(parameters, "model", "model_name") or outputs.get("model")
    values = stated(kind=item["run_type"], model=model, provider=metadata.get("ls_provider"))
    usage: dict[str, Any] = stated(**{key: item.get(key) for key in _FLAT})
    if any(map(is_amount, usage.values())):  # it writes zeros where nothing was recorded
        details = ("prompt_token_details", "completion_token_details")
        add_counts(values, usage | {key: mapping_in(item.get(key)) for key in details})
    if item["run_type"] == "llm":
        message = _message(outputs)
        for source in (outputs, metadata, message):
            add_counts(values, mapping_in(source.get("usage_metadata")))
        values |= stated(response=mapping_in(message.get("response_metadata")).get("id") or outputs.get("id"))
    return Record(values, item.get("trace_id"), item.get("id"), item.get("parent_run_id"), item.get("start_time"))


def _message(outputs: dict[str, Any]) -> dict[str, Any]:
    """The reply, as LangChain stores it."""
    generation = outputs.get("generations")
    while isinstance(generation, list) and generation:
        generation = generation[0]
    message = mapping_in(mapping_in(generation).get("message"))
    return mapping_in(message.get("kwargs")) or message
