"""The same random calls in each format that is read, and their prices."""

import csv
import io
import json
import random
from datetime import UTC, datetime
from fractions import Fraction as F

import pytest

import verify
from tests.costs.test_bills import Made, draw, require_bill


def chat_usage(c):
    return {
        "prompt_tokens": c.sent,
        "completion_tokens": c.made,
        "total_tokens": c.sent + c.made,
        "prompt_tokens_details": {"cached_tokens": c.read, "cache_write_tokens": c.written, "audio_tokens": 0},
        "completion_tokens_details": {"reasoning_tokens": c.thought, "rejected_prediction_tokens": 0},
    }


def chat(c, name):
    return [{"id": name, "object": "chat.completion", "model": c.model, "choices": [], "usage": chat_usage(c)}]


def chat_stream(c, name):
    chunk = chat(c, name)[0] | {"object": "chat.completion.chunk"}
    return [chunk | {"usage": None}, chunk | {"usage": None}, chunk]


def response(c, name):
    usage = {
        "input_tokens": c.sent,
        "input_tokens_details": {"cached_tokens": c.read, "cache_write_tokens": c.written},
        "output_tokens": c.made,
        "output_tokens_details": {"reasoning_tokens": c.thought},
        "total_tokens": c.sent + c.made,
    }
    return [{"id": name, "object": "response", "model": c.model, "output": [], "usage": usage}]


def response_stream(c, name):
    (whole,) = response(c, name)
    return [
        {"type": "response.created", "response": whole | {"usage": None}},
        {"type": "response.output_text.delta", "delta": "a"},
        {"type": "response.completed", "response": whole},
    ]


def message(c, name):
    usage = {"input_tokens": c.fresh, "output_tokens": c.made}
    usage |= {"cache_read_input_tokens": c.read, "cache_creation_input_tokens": c.written}
    return [{"id": name, "type": "message", "role": "assistant", "model": c.model, "content": [], "usage": usage}]


def message_stream(c, name):
    (whole,) = message(c, name)
    return [
        {"type": "message_start", "message": whole | {"usage": whole["usage"] | {"output_tokens": 1}}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": c.made}},
        {"type": "message_stop"},
    ]


def session(c, name):
    """An agent's log: a line for each block of a message, and then the totals."""
    start, whole = message_stream(c, name)[0]["message"], message(c, name)[0]
    lines = [{"type": "assistant", "message": start}, {"type": "assistant", "message": whole}]
    return [line | {"session_id": "s"} for line in (*lines, {"type": "result", "usage": whole["usage"]})]


def gemini(c, name):
    usage = {"promptTokenCount": c.sent, "cachedContentTokenCount": c.read, "candidatesTokenCount": c.text}
    usage |= {"thoughtsTokenCount": c.thought, "totalTokenCount": c.sent + c.made}
    candidates = [{"finishReason": "STOP"}]
    return [{"responseId": name, "modelVersion": c.model, "candidates": candidates, "usageMetadata": usage}]


def gemini_stream(c, name):
    whole = gemini(c, name)[0] | {"responseId": None}
    return [whole | {"candidates": [{"index": 0}], "usageMetadata": {"promptTokenCount": c.sent}}, whole]


def bedrock(c, name):
    usage = {"inputTokens": c.fresh, "outputTokens": c.made, "totalTokens": c.sent + c.made}
    return [{"model": c.model, "usage": usage | {"cacheReadInputTokens": c.read, "cacheWriteInputTokens": c.written}}]


def langfuse(c, name):
    buckets = {"input": c.fresh, "input_cached_tokens": c.read, "input_cache_creation": c.written, "output": c.text}
    buckets |= {"output_reasoning_tokens": c.thought, "total": c.sent + c.made}
    span = {"id": f"up-{name}", "traceId": name, "type": "SPAN", "startTime": "2026-01-01T00:00:00.000Z"}
    span |= {"model": None, "usageDetails": {}, "usage": {"input": 0, "output": 0}, "parentObservationId": None}
    ids = {"id": name, "parentObservationId": span["id"]}
    return [span, span | ids | {"type": "GENERATION", "model": c.model, "usageDetails": buckets}]


def langsmith(c, name):
    chain = {"id": f"up-{name}", "trace_id": name, "run_type": "chain", "parent_run_id": None, "extra": None}
    chain |= {"prompt_tokens": c.sent, "completion_tokens": c.made, "total_tokens": c.sent + c.made}
    chain |= {
        "prompt_token_details": {"cache_read": c.read, "cache_creation": 0, "ephemeral_5m_input_tokens": c.written}
    }
    llm = {
        "id": name,
        "parent_run_id": chain["id"],
        "run_type": "llm",
        "extra": {"metadata": {"ls_model_name": c.model}},
    }
    return [chain, chain | llm]


def nested_runs(c, name):
    chain, llm = langsmith(c, name)
    return [chain | {"child_runs": [llm]}]


def flat(c, name):
    counts = {"input_tokens": c.sent, "output_tokens": c.made, "cached_tokens": c.read, "cache_write_tokens": c.written}
    return [{"model": c.model, **counts}]


def as_csv(records):
    text = io.StringIO()
    writer = csv.DictWriter(text, records[0])
    writer.writeheader()
    writer.writerows({k: json.dumps(v) if isinstance(v, dict) else v for k, v in row.items()} for row in records)
    return text.getvalue()


WRITERS = [chat, chat_stream, response, response_stream, message, message_stream, session, gemini, gemini_stream]
WRITERS += [bedrock, langfuse, langsmith, nested_runs, flat]


def recorded(rng, write):
    calls = [draw(rng) for _ in range(4)]
    for call in calls:
        call.written *= "gemini" not in write.__name__
    return calls, [record for call in calls for record in write(call, f"id-{rng.getrandbits(99)}")]


@pytest.mark.parametrize("write", WRITERS)
def test_each_format_gives_the_bill(bill, write):
    for seed in range(4):
        calls, records = recorded(random.Random(seed), write)
        forms = [records, json.dumps(records, indent=1), json.dumps({"meta": {}, "data": records})]
        for content in forms + ([as_csv(records)] if write in (langfuse, langsmith, flat) else []):
            require_bill(bill(content), calls)


def test_all_formats_at_once(bill):
    rng = random.Random(0)
    calls, files = zip(*(recorded(rng, write) for write in WRITERS), strict=True)
    require_bill(bill(*files, [{"name": "GET /"}]), [call for some in calls for call in some])
    assert "run1: it records no" in bill(files[0], [{"name": "GET /"}]).notes[0]


def test_a_stream_with_no_last_count_is_at_least(bill):
    for write, kept in ((message_stream, 1), (chat_stream, 2), (response_stream, 2)):
        result = bill(write(Made("a", 9, 5), "x")[:kept])
        assert result.model_calls == 1
        assert "at least" in str(result)


def test_embeddings(bill):
    body = {
        "data": [{"embedding": [0.5]}],
        "model": "a",
        "object": "list",
        "usage": {"prompt_tokens": 8, "total_tokens": 8},
    }
    require_bill(bill([body, {"object": "list"} | body]), [Made("a", 8, 0)] * 2)


def test_rows_that_sum_several_calls(bill):
    text = "Usage of May\nmodel;num_model_requests;input_tokens;input_cached_tokens;output_tokens\n"
    text += "a;7;900;100;50\nTotal;7;900;100;50"
    require_bill(result := bill(text), [Made("a", 800, 50, 100)], count=False)
    assert result.model_calls == 7


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("input_tokens,prompt_tokens\n1,2", "line 1: 'input_tokens' and 'prompt_tokens' are both input_tokens"),
        ([{"usage": {"prompt_tokens": "many", "completion_tokens": 1}}], "line 1: .* 'many' is no count"),
        ([{"usage": {"prompt_tokens": -1, "completion_tokens": 1}}], "line 1: the usage is malformed"),
        ([{"spent": {"tokens_used": 5}}], "records no .* 'spent.tokens_used', which is not read"),
        (b"\n\x09\x12\x03ab", "the OTLP protobuf is cut short"),
        (b"\n\x02\x12\xff", "not valid OTLP protobuf"),
    ],
)
def test_a_fault_is_named(bill, content, words):
    with pytest.raises(verify.InputError, match=f"run0: .*{words}"):
        bill(content)


def test_list_prices_agree_with_their_library(bill):
    from genai_prices import Usage, calc_price
    from genai_prices.data_snapshot import get_snapshot

    rng, records, due = random.Random(0), [], {}
    for provider in get_snapshot().providers:
        for model in provider.models if provider.id in ("openai", "anthropic", "google", "deepseek", "x-ai") else ():
            time = rng.randrange(1_740_000_000, 1_800_000_000)
            service, call = rng.choice(["", "batch", "priority"]), draw(rng)
            call.fresh *= rng.choice([1, 60])
            counts = {"input_tokens": call.sent, "output_tokens": call.made, "cache_read_tokens": call.read}
            counts |= {"cache_write_tokens": call.written, "cache_write_1h_tokens": call.written // 2}
            counts |= {
                "input_audio_tokens": call.fresh // 3 + call.read // 5,
                "cache_audio_read_tokens": call.read // 5,
            }
            counts |= {"output_audio_tokens": call.text // 2, "output_reasoning_tokens": call.thought}
            try:
                priced = calc_price(
                    Usage(**counts),
                    model.id,
                    provider_id=provider.id,
                    genai_request_timestamp=datetime.fromtimestamp(time, UTC),
                    price_context={"processing": service, "service_tier": service} if service else None,
                )
            except LookupError:
                continue
            if priced.model_price.input_mtok is not None:
                due[model.id] = due.get(model.id, 0) + F(priced.total_price)
                named = {"gen_ai.request.model": model.id, "gen_ai.provider.name": provider.id}
                named |= {"openai.response.service_tier": service}
                records.append({"start_time": time, "attributes": named | {"gen_ai.usage": counts}})
    result = bill(records, prices=None)
    assert len(due) > 100
    assert {name: usage.cost for name, usage in result.models.items()} == due


def test_list_prices_are_dated_and_yield_to_the_users(bill, tmp_path):
    rows = "date,model,input_tokens,output_tokens\n"
    rows += "2025-03-01,gpt-4o-2024-08-06,1000000,0\n2025-03-09,openai/gpt-4o,0,1000000"
    result = bill(rows, prices=None)
    assert (result.cost, result.at_least) == (F(25, 2), [])
    assert "US dollars 2025-03-01 to 2025-03-09, from genai-prices" in str(result)
    assert bill(rows, prices={"gpt-4o-2*": {"input": 1, "output": 1}}).cost == 11
    assert bill(rows + "\n,ollama/deepseek-r1,5,5", prices=None).unpriced == ["ollama/deepseek-r1"]
    (euros := tmp_path / "p.csv").write_text("model,input,output\ngpt-4o-2*,1 €,1 €", encoding="utf-8")
    assert bill(rows, prices=euros).unpriced == ["openai/gpt-4o"]


def test_the_rates_of_litellm_for_long_prompts(bill):
    keys = [
        "input_cost_per_token",
        "output_cost_per_token",
        "cache_read_input_token_cost",
        "cache_creation_input_token_cost",
    ]
    for seed in range(10):
        rng = random.Random(seed)
        rates = {size: [rng.randrange(1, 99) for _ in keys] for size in (0, 4, 12)}
        entries = {size: {key: rate / 10**7 for key, rate in zip(keys, rates[size], strict=True)} for size in rates}
        table = {
            "sample_spec": {"input_cost_per_token": "what it costs"},
            "a": {key + f"_above_{size}k_tokens" * bool(size): r for size in rates for key, r in entries[size].items()},
            "b": {"tiered_pricing": [entries[size] | {"range": [size * 1000, 0]} for size in rates]},
            "painter": {"output_cost_per_image": 1},
        }
        calls, due = [*(draw(rng) for _ in range(9)), Made("a", 4000, 1), Made("b", 4001, 1)], 0
        for c in calls:
            rate = rates[12 if c.sent > 12000 else 4 if c.sent > 4000 else 0]
            due += F(c.fresh * rate[0] + c.made * rate[1] + c.read * rate[2] + c.written * rate[3], 10**7)
        assert bill([flat(call, "")[0] for call in calls], prices=table).cost == due
    assert "short prompts" in bill("model,calls,input_tokens,output_tokens\na,9,50000,1", prices=table).at_least[0]


def test_a_batch_pays_its_own_rate_or_says_that_it_does_not(bill):
    line = {"custom_id": "1", "response": {"body": chat(Made("a", 10**6, 0), "x")[0]}}
    assert bill([line], prices={"a": {"input_cost_per_token": 4e-6, "input_cost_per_token_batches": 2e-6}}).cost == 2
    assert "'batch' pay the ordinary price" in bill([line]).notes[0]


def test_a_row_of_units_is_no_call(tmp_path):
    (path := tmp_path / "usage.csv").write_text("model,prompt_tokens,completion_tokens\n,-,-\nm,1200,300\n")
    with pytest.raises(verify.InputError, match="line 2: the row names no model"):
        verify.costs.trace(path)
