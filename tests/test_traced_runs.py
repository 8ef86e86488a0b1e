"""A trace as a DAG with its order."""

import json
from fractions import Fraction

import pytest

import verify
from tests.conftest import ROOT
from verify.machine import Reply

VALUES = dict.fromkeys(["alert", "api_log", "db_log", "diff"], "")


def test_the_trace_of_a_run_is_scored_as_its_dag_and_order_are(command):
    order, verdicts = ROOT / "models" / "runs" / "incident.txt", iter([False])
    rules = {"context": 10_000, "price": "3,15"}
    run = verify.run(
        "incident", **rules, oracle=lambda *_: "", values=VALUES, schedule=order, check=lambda *_: next(verdicts, True)
    )
    run.write_trace(command.folder / "t.csv")
    due = verify.replay("incident", order, **rules).to_json()
    scored = command.json("replay", "t.csv", "--context", 10_000, "--price", "3,15")
    assert [scored[key] for key in ("money", "transfers", "gap")] == [due[key] for key in ("money", "transfers", "gap")]
    assert (scored["checked"], "as a retry or a vote does" in scored["notes"][0]) == (True, True)
    assert verify.replay("incident", command.folder / "t.csv", **rules).to_json()["moves"] == due["moves"]
    assert not any("not read" in note for note in verify.costs.trace(command.folder / "t.csv").notes)


def test_odd_names_and_recomputes_come_back(tmp_path):
    names = ["-in", "=a, b", 'say "é"', "007"]
    edges = [(names[0], names[1]), (names[1], names[2]), (names[1], names[3]), (names[2], names[3])]
    order = [names[k] for k in (1, 2, 1, 3)]
    run = verify.run(
        {"edges": edges}, 3, oracle=lambda _, inputs: Reply(0, "m", 50, 25), values={"-in": 0}, schedule=order
    )
    run.write_trace(tmp_path / "t.csv")
    dag, read = verify.read_trace(tmp_path / "t.csv")
    assert (sorted(dag.edges), read) == (sorted(edges), order)
    assert dag.to_json()["sizes"] == dict(zip(names, [50, 25, 25, 25], strict=True))


def recorded_spans(form):
    pytest.importorskip("opentelemetry.sdk")
    from google.protobuf.json_format import MessageToJson
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter := InMemorySpanExporter()))
    tracer = provider.get_tracer("agent")

    def span(name, *reads, tokens=None):
        usage = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"} if tokens else {}
        usage |= dict(zip(["gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"], tokens or (), strict=False))
        links = [trace.Link(other.get_span_context()) for other in reads]
        return tracer.start_as_current_span(name, attributes=usage, links=links)

    with span("agent"):
        with span("fetch") as page:
            pass
        with span("chat", tokens=(100, 20)) as plan:
            pass
        with span("summarise", page, plan) as summary, span("chat", tokens=(5020, 300)):
            pass
        with span("chat", summary, plan, tokens=(400, 90)):
            pass
    spans = exporter.get_finished_spans()
    if form == "console":
        return "".join(span.to_json() for span in spans).encode()
    return MessageToJson(encode_spans(spans)).encode() if form == "json" else encode_spans(spans).SerializeToString()


@pytest.mark.slow
@pytest.mark.parametrize("form", ["console", "json", "protobuf"])
def test_links_make_a_dag_whose_money_is_the_traces_bill(tmp_path, form):
    (path := tmp_path / "spans").write_bytes(recorded_spans(form))
    dag, order = verify.read_trace(path)
    assert order == ["chat", "summarise", "chat (2)"]
    sizes = {"fetch": 5000, "chat prompt": 100, "chat": 20, "summarise": 300, "chat (2) prompt": 80, "chat (2)": 90}
    assert dag.to_json()["sizes"] == sizes
    assert {tail for tail, head in dag.edges if head == "summarise"} == {"fetch", "chat"}
    bill = verify.costs.trace(path, prices={"m": {"input": 3, "output": 15}}).cost
    assert verify.replay(dag, order, 6000, price="3,15").money == bill == Fraction("0.02271")


def spans_text(*links):
    return "\n".join(
        json.dumps(
            {"traceId": "aa", "spanId": f"0{k}", "name": f"s{k}", "links": [{"spanId": f"0{o}"} for o in others]}
        )
        for k, others in enumerate(links, 1)
    )


def test_a_missing_span_is_an_input_and_a_parent_comes_after_what_it_reads(tmp_path):
    (path := tmp_path / "t.json").write_text(spans_text([2], [9]))
    dag, order = verify.read_trace(path)
    assert (sorted(dag.edges), order, len(dag.notes)) == ([("missing span", "s2"), ("s2", "s1")], ["s2", "s1"], 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind,step\nmodel,a\n", "records no dependencies"),
        (spans_text([], []), "records no dependencies"),
        (spans_text([2], [1]), "it has the cycle"),
        ('{"spanId": "01", "links": [3]}', "line 1: .*malformed"),
        ("kind,step,reads\nmodel,,a\n", "line 2: the call names no step"),
        ("kind,step,reads\nmodel,b,[a\n", "line 2: reads: "),
        ("kind,step,reads\nmodel,b,a\nmodel,b,c\n", "line 3: step 'b' read other values"),
        ("kind,chain,step,reads\nmodel,1,b,a\nmodel,2,c,b\n", "line 3: a second chain"),
    ],
)
def test_what_is_no_dag_is_refused(tmp_path, text, message):
    (tmp_path / "t").write_text(text)
    with pytest.raises(verify.InputError, match=message):
        verify.read_trace(tmp_path / "t")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("model,a,x1\nmodel,a,x2\nmodel,b,x1\nmodel,b,x2\n", "line 4: a second chain"),
        ("model,a,x1\nmodel,a,\nmodel,a,x2\n", "line 3: the call names no step"),
    ],
)
def test_what_is_not_one_run_is_no_schedule(tmp_path, rows, message):
    (tmp_path / "t.csv").write_text("kind,chain,step\n" + rows)
    with pytest.raises(verify.InputError, match=message):
        verify.replay("chain:2", tmp_path / "t.csv", context=2)
