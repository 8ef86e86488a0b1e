"""Random runs with a known bill, recorded in the ways that emitters record them."""

import base64
import json
import random
from dataclasses import dataclass
from fractions import Fraction as F

import pytest

import verify
from tests.costs.test_traces import IN, OPERATION, OUT, console, otlp, wrapped
from verify import costs

PRICES = {
    "a": {"input": 3, "output": 15, "cached": F(3, 10), "cache_write": F(15, 4)},
    "b": {"input": 1, "output": 7, "cached": F(1, 2), "cache_write": 2},
}
MODEL, RESPONSE, TOTAL = "gen_ai.request.model", "gen_ai.response.id", "gen_ai.usage.total_tokens"
LABEL, EVALUATION = "gen_ai.evaluation.score.label", "gen_ai.evaluation.name"
# Each emitter's names for input, output, cache reads, cache writes and reasoning.
_SPELLINGS = """
gen_ai.usage. input_tokens output_tokens cache_read.input_tokens cache_creation.input_tokens reasoning.output_tokens
gen_ai.usage. prompt_tokens completion_tokens cache_read_tokens cache_write_tokens reasoning_tokens
gen_ai.usage. input_tokens output_tokens details.cache_read_tokens details.cache_write_tokens details.thoughts_tokens
gen_ai.usage. input_tokens output_tokens input_tokens.cached cache_write_input_tokens output_tokens.reasoning
ai.usage. inputTokens outputTokens cachedInputTokens inputTokenDetails.cacheWriteTokens reasoningTokens
llm.token_count. prompt completion prompt_details.cache_read prompt_details.cache_write completion_details.reasoning
"""
NAMES = [(prefix, names) for prefix, *names in map(str.split, _SPELLINGS.strip().splitlines())]


@dataclass
class Made:
    """A call as it really was. Each token is in one count."""

    model: str
    fresh: int
    text: int
    read: int = 0
    written: int = 0
    thought: int = 0

    @property
    def sent(self):
        return self.fresh + self.read + self.written

    @property
    def made(self):
        return self.text + self.thought

    def attributes(self, names=NAMES[0], cache=True, reasoning=True):
        counts = self.sent if cache else self.fresh, self.made if reasoning else self.text
        counts += self.read, self.written, self.thought
        return {OPERATION: "chat", MODEL: self.model} | {names[0] + n: c for n, c in zip(names[1], counts, strict=True)}


def draw(rng, models="ab"):
    parts = [rng.choice([0, rng.randrange(1, 9000)]) for _ in range(3)]
    return Made(rng.choice(models), rng.randrange(1, 9000), rng.randrange(1, 900), *parts)


def summed(calls):
    return Made(calls[0].model, *(sum(vars(call)[key] for call in calls) for key in list(vars(calls[0]))[1:]))


def require_bill(result, calls, count=True):
    due = sum(
        F(c.fresh * p["input"] + c.made * p["output"] + c.read * p["cached"] + c.written * p["cache_write"], 10**6)
        for c in calls
        for p in [PRICES[c.model]]
    )
    whole = summed(calls)
    found = result.input_tokens, result.output_tokens, result.cached_tokens, result.cache_write_tokens
    assert found == (whole.sent, whole.made, whole.read, whole.written)
    assert (result.cost, result.at_least) == (due, [])
    assert not count or result.model_calls == len(calls)


def log(span, attributes, time=0):
    record = otlp(span, None, attributes)
    in_base64 = {key: base64.b64encode(bytes.fromhex(record[key])).decode() for key in ("traceId", "spanId")}
    record = in_base64 | {"observedTimeUnixNano": str(time + span), "attributes": record["attributes"]}
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}


def scattered(rng, records):
    """In any order, over several files."""
    rng.shuffle(records)
    return list(filter(None, (records[start::3] for start in range(3))))


def agent(rng, spans, parent, depth):
    """An agent that sums its calls and those of its agents. Some calls leave no span. Returns them all."""
    own, calls = len(spans) + 1, []
    spans.append(None)
    for _ in range(rng.randrange(1, 4)):
        if depth and rng.random() < 0.4:
            spans.append((len(spans) + 1, own, rng.choice([{}, {OPERATION: "execute_tool"}])))
            calls += agent(rng, spans, len(spans), depth - 1)
        else:
            calls.append(draw(rng, "a"))
            if rng.random() < 0.6:
                spans.append((len(spans) + 1, own, calls[-1].attributes()))
    spans[own - 1] = own, parent, summed(calls).attributes() | {OPERATION: "invoke_agent"}
    return calls


def test_usage_that_only_an_agent_holds_is_charged(bill):
    for seed in range(40):
        rng, spans = random.Random(seed), [(1, None, {})]
        calls = agent(rng, spans, 1, 2) + agent(rng, spans, 1, 1)
        require_bill(bill(*scattered(rng, [otlp(*span) for span in spans])), calls, count=False)


def test_calls_that_lost_their_way_to_their_agent_are_not_charged_twice(bill):
    calls = [Made("a", 100, 10), Made("a", 200, 20), Made("a", 400, 40)]
    top = otlp(1, None, summed(calls).attributes() | {OPERATION: "invoke_agent"})
    for parent, kept in ((77, 2), (77, 3), (None, 3)):
        result = bill([top, *(otlp(2 + k, parent, call.attributes()) for k, call in enumerate(calls[:kept]))])
        assert (result.input_tokens, result.output_tokens) == (700, 70)
        assert "at least" in str(result)


def test_a_call_counts_once_however_often_it_was_seen(bill):
    for seed in range(60):
        rng, records, calls = random.Random(seed), [], []
        for k in range(rng.randrange(1, 5)):
            calls.append(call := draw(rng))
            own, named = 10 * k + 10, {RESPONSE: f"r{k}"}
            full = call.attributes(rng.choice(NAMES)) | named
            brief = {OPERATION: "chat", MODEL: call.model, IN: call.sent, OUT: call.made}
            usage = {"prompt_tokens": call.sent, "completion_tokens": call.made}
            again = [
                wrapped([otlp(own, 1, full)]),  # exported again
                otlp(own + 1, 1, brief | named | {IN: rng.choice([call.sent, call.fresh])}),  # beside it
                otlp(own + 2, own, brief | rng.choice([named, {}])),  # beneath it
                otlp(own + 3, 2, brief | named),  # under another span
                wrapped([otlp(own + 4, 1, brief), otlp(own + 5, own + 4, brief | named)]),  # and wrapped again
                console(k + 1, None, brief | named | {OUT: 1}),  # in another trace
                log(rng.choice([own, 1]), brief),
                {"id": f"r{k}", "model": call.model, "usage": usage},
            ]
            records += [otlp(own, 1, full), *rng.sample(again, rng.randrange(4))]
        records += [otlp(1, None, summed(calls).attributes() | {OPERATION: "invoke_agent"}), otlp(2, None, {})]
        require_bill(bill(*scattered(rng, records)), calls)


def test_a_sum_that_names_its_last_response_is_no_repeat_of_it(bill):
    calls = [Made("a", 100, 10), Made("a", 200, 20)]
    spans = [otlp(2 + k, 1, call.attributes() | {RESPONSE: f"r{k}"}) for k, call in enumerate(calls)]
    require_bill(bill([*spans, otlp(1, None, summed(calls).attributes() | {RESPONSE: "r1"})]), calls)


def test_a_short_response_id_may_be_that_of_two_calls(bill):
    usages = [{"prompt_tokens": size, "completion_tokens": 1} for size in (10, 20)]
    apart = bill([{"id": "chatcmpl-7", "model": "a", "created": k + 1, "usage": u} for k, u in enumerate(usages)])
    assert (apart.model_calls, apart.input_tokens) == (2, 30)
    assert "disagree on the input" in bill([{"id": "7", "model": "a", "usage": u} for u in usages]).at_least[0]


@pytest.mark.parametrize("form", ["spans", "csv"])
def test_each_model_shows_what_its_counts_leave_out(bill, form):
    for seed in range(60):
        rng = random.Random(seed)
        inside = {model: (rng.random() < 0.5, rng.random() < 0.5) for model in "ab"}
        calls, has_total = [draw(rng) for _ in range(6)], rng.random() < 0.5
        if not has_total:  # then one call of each model must give it away
            calls += [Made(model, 5, 5, 900, 0, 700) for model in "ab"]
        rng.shuffle(calls)
        names = rng.choice(NAMES)
        rows = [c.attributes(names, *inside[c.model]) | ({TOTAL: c.sent + c.made} if has_total else {}) for c in calls]
        if form == "csv":
            header = "model,Prompt tokens,completionTokens,cache_read_tokens,cache_creation_tokens,reasoning_tokens"
            lines = [",".join(map(str, list(row.values())[1:])) for row in rows]
            files = ["\n".join([header + ",total_tokens" * has_total, *part]) for part in scattered(rng, lines)]
        else:
            files = scattered(rng, [otlp(k + 1, None, row) for k, row in enumerate(rows)])
        require_bill(bill(*files), calls)


def test_the_user_says_where_the_cache_is_when_no_call_shows_it(bill):
    call = Made("a", 500, 10, 400)
    spans = [otlp(1, None, call.attributes(cache=False))]
    require_bill(bill(spans, cache="outside"), [call])
    assert "--cache" in bill(spans).notes[0]
    assert bill(spans, cache="inside").notes == ()
    assert (
        bill(
            [otlp(1, None, Made("a", 5, 1, 9).attributes(cache=False)), otlp(2, None, call.attributes())],
            cache="inside",
        ).input_tokens
        == 914
    )


def test_vercel_keeps_some_counts_in_the_metadata_of_the_provider(bill):
    attributes = {"ai.operationId": "ai.generateText.doGenerate", "ai.model.id": "a", IN: 7, OUT: 3}
    metadata = json.dumps({"anthropic": {"cacheCreationInputTokens": 500, "cacheReadInputTokens": 40}})
    require_bill(
        bill([otlp(1, None, attributes | {"ai.response.providerMetadata": metadata})]), [Made("a", 7, 3, 40, 500)]
    )


@pytest.mark.parametrize(
    ("more", "words", "is_short"),
    [
        ({TOTAL: 999}, "a total above", True),
        ({TOTAL: 50}, "a total that is not the sum", False),
        ({"acme.billed_tokens": 5}, "'acme.billed_tokens', which is not read", True),
        ({"llm.token_count.video": 5, TOTAL: 110}, "'llm.token_count.video', which is not read", False),
        ({"acme.cacheHitTokens": "5"}, "'acme.cacheHitTokens', which is not read", False),
    ],
)
def test_what_does_not_add_up_is_said(bill, more, words, is_short):
    harmless = {"gen_ai.request.max_tokens": 9, "time_to_first_token": 4, "csrf_token": "x", "output_tokens": "hi"}
    result = bill([otlp(1, None, Made("a", 100, 10).attributes() | harmless | more)])
    assert (len(result.notes), result.input_tokens, "at least" in str(result)) == (1, 100, is_short)
    assert words in result.notes[0]
    assert result.to_json()["at_least"] == list(result.notes) * is_short


def test_verdicts_count_wherever_they_are_kept(bill):
    for seed in range(30):
        rng, records, wrong = random.Random(seed), [], []
        for k in range(1, 9):
            own, is_right, verdicts = 10 * k, k > 4, {name: rng.random() < 0.5 for name in ("Tone", "Truth")}
            wrong.append(verdicts["Truth"] != is_right)
            span = otlp(own, None, {OPERATION: "chat", RESPONSE: f"r{k}", "verify.correct": str(is_right)})
            for n, name in enumerate(rng.sample(list(verdicts), 2), 1):
                said = {EVALUATION: name, LABEL: "pass" if verdicts[name] else "fail"}
                event = {"name": "gen_ai.evaluation.result", "attributes": otlp(1, None, said)["attributes"]}
                places = [None, log(own, said, n), log(999, said | {RESPONSE: f"r{k}"}, own), otlp(own + n, None, said)]
                if place := rng.choice(places):
                    records.append(place)
                else:
                    span.setdefault("events", []).append(event)
            records.append(span)
        files = scattered(rng, records)
        rates = bill(*files, evaluation="truth").rates
        assert [(rates[name].count, rates[name].trials) for name in ("false_accept", "false_reject")] == [
            (sum(wrong[:4]), 4),
            (sum(wrong[4:]), 4),
        ]
        undecided = bill(*files)
        assert list(undecided.rates) == ["error"]
        assert "'Tone', 'Truth' with --evaluation" in undecided.notes[-1]


@pytest.mark.parametrize("content", [[otlp(1, None, {OPERATION: "chat", "my.truth": "no"})], "kind,my.truth\nmodel,no"])
def test_a_name_that_matches_nothing_is_refused(bill, content):
    assert bill(content, "kind\nmodel", attributes={"correct": "my.truth"}).rates["error"].count == 1
    with pytest.raises(verify.InputError, match=r"no 'my\.trth' \(did you mean 'my\.truth'"):
        bill(content, attributes={"correct": "my.trth"})
    with pytest.raises(verify.InputError, match="evaluation: the trace has no 'Tone'"):
        bill(content, evaluation="Tone")
    with pytest.raises(verify.InputError, match="did you mean 'input_tokens'"):
        bill(content, attributes={"prompt_tokens": "x"})


def test_a_file_that_is_named_twice_is_read_once(tmp_path):
    (path := tmp_path / "t.csv").write_text("kind\nmodel")
    assert costs.trace([path, str(path)]).model_calls == 1
