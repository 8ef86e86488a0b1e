"""What the providers' own SDKs and OpenTelemetry's exporters write, against a mock on the loopback interface."""

import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.costs import test_trace_formats as formats
from tests.costs.test_bills import EVALUATION, LABEL, RESPONSE, Made, draw, require_bill, summed
from tests.costs.test_traces import OPERATION

pytestmark = pytest.mark.slow
QUESTION = [{"role": "user", "content": "hello"}]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(self.rfile.read(int(self.headers["Content-Length"])))
        kind, body = self.server.reply
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Mock(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.reply = f"http://127.0.0.1:{self.server_port}", ("application/x-protobuf", b"")
        self.received, self.calls, self._rng = [], [], random.Random(0)

    def expect(self, write):
        """Answer the next request with a new call."""
        self.calls.append(call := draw(self._rng))
        call.written *= "gemini" not in write.__name__
        records = write(call, f"id-{self._rng.getrandbits(99)}")
        events = [f"event: {r.get('type')}\n" * ("type" in r) + f"data: {json.dumps(r)}\n\n" for r in records]
        is_stream = write.__name__.endswith("stream")
        text = "".join(events) if is_stream else json.dumps(records[0])
        self.reply = "text/event-stream" if is_stream else "application/json", text.encode()


@pytest.fixture
def mock(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1")
    with Mock() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def require_each_dump(bill, replies, calls):
    for options in ({}, {"exclude_none": True, "by_alias": True}):
        require_bill(bill("\n".join(reply.model_dump_json(warnings=False, **options) for reply in replies)), calls)


def test_openai(mock, bill):
    from openai import OpenAI

    with OpenAI(base_url=mock.url, api_key="none", max_retries=0) as client:
        mock.expect(formats.chat)
        replies = [client.chat.completions.create(model="a", messages=QUESTION)]
        mock.expect(formats.chat_stream)
        replies += client.chat.completions.create(model="a", messages=QUESTION, stream=True)
        mock.expect(formats.response)
        replies.append(client.responses.create(model="a", input="hello"))
        mock.expect(formats.response_stream)
        replies += client.responses.create(model="a", input="hello", stream=True)
    require_each_dump(bill, replies, mock.calls)


def test_anthropic(mock, bill):
    from anthropic import Anthropic

    question = {"model": "a", "max_tokens": 9, "messages": QUESTION}
    with Anthropic(base_url=mock.url, api_key="none", max_retries=0) as client:
        mock.expect(formats.message)
        replies = [client.messages.create(**question)]
        mock.expect(formats.message_stream)
        replies += client.messages.create(**question, stream=True)
        mock.expect(formats.message_stream)
        with client.messages.stream(**question) as stream:
            replies += [*stream, stream.get_final_message()]
    require_each_dump(bill, replies, mock.calls)


def test_gemini(mock, bill):
    from google import genai

    with genai.Client(vertexai=False, api_key="none", http_options={"base_url": mock.url}) as client:
        mock.expect(formats.gemini)
        replies = [client.models.generate_content(model="a", contents="hello")]
        mock.expect(formats.gemini_stream)
        replies += client.models.generate_content_stream(model="a", contents="hello")
    require_each_dump(bill, replies, mock.calls)


def test_opentelemetry(mock, bill):
    from google.protobuf.internal.encoder import _VarintBytes
    from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.logs import LoggerProvider
    from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    spans, logs, kept = TracerProvider(), LoggerProvider(), InMemorySpanExporter()
    for exporter in (OTLPSpanExporter(f"{mock.url}/v1/traces"), kept):
        spans.add_span_processor(SimpleSpanProcessor(exporter))
    logs.add_log_record_processor(SimpleLogRecordProcessor(OTLPLogExporter(f"{mock.url}/v1/logs")))
    tracer, logger = spans.get_tracer("test"), logs.get_logger("test")
    calls = [Made("a", 100, 10, 50), Made("b", 200, 20, 0, 70, 5)]
    with tracer.start_as_current_span("agent", attributes=summed(calls).attributes() | {OPERATION: "invoke_agent"}):
        for number, call in enumerate(calls):
            attributes = call.attributes() | {RESPONSE: f"r{number}"}
            with tracer.start_as_current_span("chat", attributes=attributes | {"verify.correct": False}):
                logger.emit(event_name="gen_ai.client.inference.operation.details", attributes=attributes)
                logger.emit(event_name="gen_ai.evaluation.result", attributes={EVALUATION: "q", LABEL: "pass"})
    spans.shutdown()
    logs.shutdown()
    bodies, printed = mock.received, "\n".join(span.to_json() for span in kept.get_finished_spans())
    for files in (
        bodies,
        [b"".join(bodies), printed],
        [b"".join(len(body).to_bytes(4) + body for body in bodies)],
        [b"".join(_VarintBytes(len(body)) + body for body in bodies)],
    ):
        require_bill(result := bill(*files), calls)
        assert (result.rates["false_accept"].count, result.verifier_calls) == (2, 0)


def test_langsmith(bill):
    from langsmith.schemas import Run

    call, ids = Made("a", 100, 10, 50, 7), [f"00000000-0000-0000-0000-00000000000{k}" for k in (1, 2)]
    chain, llm = (
        run | {"name": "n", "start_time": "2026-01-01", "trace_id": ids[0]} for run in formats.langsmith(call, "")
    )
    runs = Run(**chain | {"id": ids[0]}), Run(**llm | {"id": ids[1], "parent_run_id": ids[0]})
    require_each_dump(bill, runs, [call])
