"""The names under which traces keep each field of a call.

Emitters agree on little, but the name of a count is always a namespace and one of a few spellings. So
`ai.usage.cachedInputTokens`, `gen_ai.usage.details.cache_read_tokens` and a column `Cached tokens` are one field.

>>> [field_of(key)[0] for key in ("ai.usage.cachedInputTokens", "acme.billed_tokens", "gen_ai.request.max_tokens")]
['cached_tokens', 'unread', '']
"""

import re
from functools import lru_cache

from verify.costs.traces.calls import TOKENS

# What `attributes` may give another name to.
FIELDS: tuple[str, ...] = ("kind", "model", *TOKENS, "chain", "step", "accepted", "correct", "scope")
FIELDS += ("reasoning_tokens", "total_tokens", "response", "provider", "evaluation")

# The attributes that give each field but the counts. Where a span has several, the first counts.
ALIASES = {
    "kind": "openinference.span.kind gen_ai.operation.name ai.operationId langfuse.observation.type "
    "langsmith.span.kind traceloop.span.kind",
    "model": "gen_ai.response.model ai.response.model gen_ai.request.model llm.model_name embedding.model_name "
    "ai.model.id langfuse.observation.model.name",
    "some_model": "model model_name",  # too common a word to show that a span is a call
    "provider": "gen_ai.provider.name gen_ai.system llm.provider llm.system ai.model.provider",
    "service": "openai.response.service_tier gen_ai.openai.response.service_tier",
    "response": "gen_ai.response.id ai.response.id response_id",
    "chain": "verify.chain",
    "step": "verify.step",
    "accepted": "verify.accepted gen_ai.evaluation.score.label",
    "score": "gen_ai.evaluation.score.value",
    "evaluation": "gen_ai.evaluation.name",
    "correct": "verify.correct",
    "scope": "verify.scope",
    # These hold JSON.
    "reply": "output.value",
    "provider_metadata": "ai.response.providerMetadata",
    "buckets": "langfuse.observation.usage_details",
}
_ALIASED = {key: (field, rank) for field, keys in ALIASES.items() for rank, key in enumerate(keys.split(), 1)}

_KINDS = {
    "model": "llm chat text_completion generate_content model generation ai.generatetext.dogenerate "
    "ai.streamtext.dostream ai.generateobject.dogenerate ai.streamobject.dostream",
    "embedding": "embedding embeddings ai.embed.doembed ai.embedmany.doembed",
    "tool": "tool execute_tool ai.toolcall",
    "verifier": "evaluator verifier",
    "agent": "agent chain workflow invoke_agent create_agent invoke_workflow ai.generatetext ai.streamtext "
    "ai.generateobject ai.streamobject ai.embed ai.embedmany",
}
KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}

UNSURE = 99  # the rank of a count outside the namespaces, whose name may mean something else
_NAMESPACES = "gen_ai.usage llm.token_count llm.usage ai.usage gen_ai.aggregated_usage usage"
_IN, _OUT = "(?:input|prompt)", "(?:output|completion)"
_OF_IN, _OF_OUT = f"(?:{_IN}_(?:details_)?)?", f"(?:{_OUT}_(?:details_)?)?"
# Parts of the input and output, and fees, that may have rates of their own. These are the names of genai-prices.
_UNITS = {
    "cache_write_1h_tokens": f"{_OF_IN}(?:cache_creation_)?ephemeral_1h_input|cache_write_1h",
    "cache_write_5m_tokens": f"{_OF_IN}(?:cache_creation_)?ephemeral_5m_input|cache_write_5m",
    "input_image_tokens": f"{_IN}_(?:details_)?image",
    "output_image_tokens": f"{_OUT}_(?:details_)?image",
    "input_audio_tokens": f"{_IN}_(?:details_)?audio",
    "output_audio_tokens": f"{_OUT}_(?:details_)?audio",
    "cache_audio_read_tokens": "cache_audio_read",
    "web_searches": "(?:server_tool_use_)?web_search_requests",
}
UNITS = tuple(_UNITS)
# The spellings of each count in snake case, without the words "token", "tokens" and "count".
_COUNTS = {
    "input_tokens": f"{_IN}|in|total_{_IN}",
    "output_tokens": f"{_OUT}|out|total_{_OUT}|candidates",
    "cached_tokens": f"{_OF_IN}(?:cached|cache_read|cache_hit)(?:_{_IN}|_content)?",
    "cache_write_tokens": f"{_OF_IN}cache_(?:write|creation)(?:_input)?",
    "fresh_tokens": f"{_OF_IN}(?:no_cache|uncached|cache_miss)(?:_input)?",
    "reasoning_tokens": f"{_OF_OUT}(?:reasoning|thinking|thoughts)(?:_output)?",
    "total_tokens": "total|",
    **_UNITS,
    # Parts that cost what their whole does.
    "": f"(?:{_IN}_|{_OUT}_|cache_)(?:details_)?text|{_OF_OUT}(?:accepted|rejected)_prediction|text_{_IN}"
    "|(?:num_)?requests|server_tool_use_web_fetch_requests",
}
_PATTERNS = {field: re.compile(pattern) for field, pattern in _COUNTS.items()}
_LIKE_A_COUNT = re.compile(r"(?:^|_)tokens?(?:_|$)")
_NO_COUNT = re.compile(
    r"(?:^|_)(?:max|maximum|min|limit|limits|ratelimit|remaining|budget|per|first|time|ms|latency|duration|cost|price"
    r"|usd|rate|id|ids|index|logprobs?|expires|expiry|window)(?:_|$)"
)


def snake_case(name: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", name)).strip("_").casefold()


@lru_cache(maxsize=4096)
def count_named(name: str, in_usage: bool = False) -> str:
    """The count that a name stands for; or "unread" if it only looks like one; or nothing.

    Outside a record of usage, a name must speak of tokens: `input` is the prompt itself.
    """
    words = snake_case(name[:200])
    like_a_count = bool(_LIKE_A_COUNT.search(words))
    if like_a_count or in_usage:
        core = "_".join(word for word in words.split("_") if word not in ("token", "tokens", "count"))
        for field, pattern in _PATTERNS.items():
            if pattern.fullmatch(core) and (core or in_usage):
                return field
    return "unread" if (like_a_count or in_usage) and not _NO_COUNT.search(words) else ""


def field_of(key: str) -> tuple[str, int]:
    """The field that an attribute gives, and its rank among the attributes that give it."""
    if key in _ALIASED:
        return _ALIASED[key]
    for rank, namespace in enumerate(_NAMESPACES.split(), 1):
        if key.startswith(f"{namespace}."):
            name = key[len(namespace) + 1 :]
            field = count_named(name.removeprefix("details."), True)
            is_old = name in ("prompt_tokens", "completion_tokens")
            return field, 2 * rank + is_old + 20 * name.startswith("details.")
    return count_named(key), UNSURE
