import gzip
import json
import random
from fractions import Fraction as F

import pytest

import verify
from verify import costs
from verify.costs.traces import json_stream

IN, OUT, OPERATION = "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens", "gen_ai.operation.name"
SPANS = [  # id, parent, attributes; children come first, as exporters write them
    (
        2,
        1,
        {
            OPERATION: "chat",
            "gen_ai.request.model": "big",
            IN: 1000,
            OUT: 50,
            "gen_ai.usage.cache_read.input_tokens": 400,
        },
    ),
    (3, 1, {"gen_ai.request.model": "big", "gen_ai.usage.prompt_tokens": "200", "gen_ai.usage.completion_tokens": 10}),
    (4, 1, {OPERATION: "execute_tool"}),
    (
        6,
        5,
        {
            "openinference.span.kind": "LLM",
            "llm.model_name": "small",
            "llm.token_count.prompt": 30,
            "llm.token_count.completion": 1,
        },
    ),
    (
        5,
        1,
        {"openinference.span.kind": "EVALUATOR", "gen_ai.evaluation.score.label": "pass", "llm.token_count.prompt": 30},
    ),
    (9, 8, {OPERATION: "chat", "gen_ai.response.model": "small", "gen_ai.request.model": "alias", IN: 70, OUT: 9}),
    (8, 7, {"http.method": "POST"}),
    (7, 1, {"openinference.span.kind": "LLM", "llm.token_count.prompt": 70, "llm.token_count.completion": 9}),
    (1, None, {OPERATION: "invoke_agent", IN: 1300, OUT: 70}),
]
TOTALS = {
    "model_calls": 3,
    "verifier_calls": 1,
    "tool_calls": 1,
    "input_tokens": 1300,
    "output_tokens": 70,
    "cached_tokens": 400,
}


def otlp(own, parent, attributes):
    typed = [
        {"key": k, "value": {"intValue": str(v)} if type(v) is int else {"stringValue": v}}
        for k, v in attributes.items()
    ]
    ids = {
        "traceId": "AB" * 16,
        "spanId": f"{own + 160:016X}",
        "parentSpanId": f"{parent + 160:016x}" if parent else "",
    }
    return ids | {"startTimeUnixNano": str(17 * 10**17 + own), "attributes": typed}


def console(own, parent, attributes):
    ids = {"context": {"trace_id": "0xab", "span_id": hex(own)}, "parent_id": parent and hex(parent)}
    return ids | {"start_time": f"2026-01-01T00:00:0{own}.5Z", "attributes": attributes}


def wrapped(spans):
    return {"resourceSpans": [{"resource": {"attributes": []}, "scopeSpans": [{"scope": {}, "spans": spans}, {}]}]}


FORMS = {
    "otlp": json.dumps(wrapped([otlp(*span) for span in SPANS]), indent=1),
    "otlp-lines": "\n".join(json.dumps(wrapped([otlp(*span)])) for span in SPANS),
    "otlp-reordered": json.dumps({"note": 1} | wrapped([otlp(*span) for span in SPANS])),
    "lines": "\n\n".join(json.dumps(otlp(*span)) for span in SPANS + SPANS[:1]),
    "console": "".join(json.dumps(console(*span), indent=4) + "\n" for span in SPANS),
    "list": json.dumps([console(*span) for span in SPANS]),
    "flat": "\n".join(
        json.dumps(
            {"context.span_id": own, "parent_id": parent} | {f"attributes.{k}": v for k, v in attributes.items()}
        )
        for own, parent, attributes in SPANS
    ),
    "csv": "A run\n\nKind;Model;Input tokens;output_tokens;cached_tokens\nmodel;big;1000;50;400\nmodel;big;200;10\n"
    "TOOL\n;;;\nverifier;small;30;1.0;\nmodel;small;70;9;n/a\n",
}


@pytest.fixture
def trace(tmp_path):
    def trace(content, **options):
        (tmp_path / "run").write_bytes(content if isinstance(content, bytes) else content.encode())
        return costs.trace(tmp_path / "run", **options)

    return trace


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_totals(trace, form, monkeypatch):
    monkeypatch.setattr(json_stream, "_CHUNK", 7)  # so that values straddle the buffer's end
    text = FORMS[form]
    padded = text if form == "csv" else " " * 4000 + text
    for content in (padded, text.replace("\n", "\r\n").encode("utf-16"), gzip.compress(text.encode("utf-8-sig"))):
        assert trace(content).to_json().items() >= TOTALS.items()


def test_prices_for_each_model(trace, tmp_path):
    (tmp_path / "p.toml").write_text('big = {input = 2.5, output = 10, cached = 0.25}\n"s*" = {input = 1, output = 2}')
    result = trace(FORMS["otlp"], prices=tmp_path / "p.toml", tool_price="0.01")
    assert result.cost == F(800 * 25 + 60 * 100 + 400 * F(5, 2) + 1200, 10**7) + F(1, 100)
    partial = trace(FORMS["otlp"], prices={"big": {"call": 2}})
    assert (partial.cost, partial.unpriced) == (4, ["small"])
    assert "at least 4" in str(partial)


def test_a_missing_count_is_unknown_and_odd_counts_are_flagged(trace):
    result = trace(
        "kind,input_tokens,cached_tokens\nmodel,,\nmodel,10,90\n", prices={"*": {"input": 10**6, "output": 0}}
    )
    assert (result.unknown["input_tokens"], result.unknown["output_tokens"], result.cost) == (1, 2, 100)
    assert "more cached than input" in result.notes[0]


@pytest.mark.parametrize("inner", [{}, {IN: 100}, {IN: 100, OUT: 10}])
def test_two_spans_around_one_call_are_one_call_with_what_either_knows(trace, inner):
    outer = {OPERATION: "chat", IN: 100, OUT: 10, "gen_ai.usage.cached_tokens": 80, "verify.correct": "no"}
    verdict = {"gen_ai.evaluation.score.label": "pass", IN: 5}
    result = trace(json.dumps([otlp(2, 1, {OPERATION: "chat"} | inner), otlp(1, None, outer), otlp(3, None, verdict)]))
    assert (result.model_calls, result.verifier_calls, result.input_tokens, result.cached_tokens) == (1, 1, 105, 80)
    assert result.rates["false_accept"].estimate == 1


def test_an_agent_with_no_spans_beneath_it_is_its_only_record(trace):
    assert trace(json.dumps(otlp(*SPANS[-1]))).input_tokens == 1300


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"attributes": {}}\n{"attributes": {"a": 1\n{"attributes": {}}', "line 2: not valid JSON"),
        ('{"resourceSpans": []}\n{"resourceSpans": [{}\n{"resourceSpans": []}', "line 2: not valid JSON"),
        ("{}\n\n7", "line 3: not a span"),
        ('{}\n{"attributes": [1]}', "line 2: the span's attributes"),
        (json.dumps({"attributes": {IN: -1}}), "line 1: -1 is no count"),
        ("[" * 9999, "not a span"),
        ("\n".join(json.dumps(otlp(own, 3 - own, {IN: 1})) for own in (1, 2)), "its own ancestor"),
        ('{"name": "GET /"}', "no model, verifier or tool call"),
        ("kind,input_tokens\nmodel,1\nmodel,1.5", "line 3: '1.5' is no count"),
        ("kind,correct\nmodel,maybe", "line 2: correct is 'maybe'"),
        ("kind,step\nllm,1", "line 2: the kind is 'llm'"),
        ('kind,step\nmodel,"1\nmodel,2', "line 2: not valid CSV"),
        ("a,b\n1,2", "column 'kind'"),
        ("", "empty"),
    ],
)
def test_a_fault_is_named(trace, content, message):
    with pytest.raises(verify.InputError, match=f"run: .*{message}"):
        trace(content)


def runs(rates, chains=150, seed=0, checks=2):
    """Retry each step until its checks, which accept 20% of the errors and reject 10% of the rest, all pass it."""
    rng, rows = random.Random(seed), ["kind,chain,step,accepted,correct"]
    for chain in range(chains):
        for step, rate in enumerate(rates, 1):
            verdicts = [False]
            while not all(verdicts):
                correct = rng.random() >= rate
                verdicts = [rng.random() < (0.9 if correct else 0.2) for _ in range(checks)]
                rows += [f"model,{chain},{step},,{correct}", *(f"verifier,{chain},{step},{v}," for v in verdicts)]
    return "\n".join(rows)


def test_rates_need_ground_truth_and_count_each_call_once(trace):
    rows = "kind,chain,step,accepted,correct\nmodel,a,1,,0\nmodel,b,1,,1\nverifier,a,1,1,\nverifier,a,1,0,\n"
    result = trace(rows + "verifier,b,1,0,\nmodel,b,1,,\nverifier,b,1,1,1\nmodel,b,2,,\nverifier,b,2,0,")
    counts = {name: (rate.count, rate.trials) for name, rate in result.rates.items()}
    assert counts == {"error": (1, 3), "false_accept": (1, 1), "false_reject": (1, 2)}


def test_spans_are_judged_in_the_order_of_their_start(trace):
    judge = {"openinference.span.kind": "EVALUATOR", "gen_ai.evaluation.score.label": "fail"}
    spans = [
        otlp(2, None, judge),
        otlp(3, None, {OPERATION: "chat", "truth": "no"}),
        otlp(1, None, {OPERATION: "chat", "truth": "yes"}),
    ]
    rates = trace(json.dumps(spans), attributes={"correct": "truth"}).rates
    assert {name: rate.estimate for name, rate in rates.items()} == {"error": F(1, 2), "false_reject": 1}


@pytest.mark.slow
def test_a_plan_from_a_trace_stands_on_fresh_runs_and_falls_on_others(trace, tmp_path):
    measured = trace(runs([0.1] * 10, chains=1500))
    for name, truth in (("error", 0.1), ("false_accept", 0.2), ("false_reject", 0.1)):
        assert measured.rates[name].low < truth < measured.rates[name].high
    plan = costs.plan(from_trace=measured, check_cost="0.3", failure="10%", drift=False)
    assert (plan.policy.checks, plan.to_json()["inputs"]["steps"]) == (2, 10)
    plan.save(tmp_path / "plan.json")

    def flagged(content):
        return [c.name for c in costs.validate(tmp_path / "plan.json", trace(content)).comparisons if c.flagged]

    assert flagged(runs([0.1] * 10, seed=1)) == []
    assert {"error", "cost of calls and checks"} <= set(flagged(runs([0.2] * 10)))
    assert flagged(runs([0.08] * 9 + [0.28])) == ["error at step 10 against the others"]
    assert costs.validate(plan, trace("kind\nmodel")).verdict == "undecided"


def test_a_plan_with_each_steps_own_rate(trace):
    measured = trace(runs([0.01] * 10 + [0.5, 0.01]))
    assert "11" in measured.uneven_steps
    plan = costs.plan(from_trace=measured, per_step=True, segment_check_cost=1, failure="1%", drift=False)
    assert plan.policy.segments[0] == (10, 1)
