"""OTLP in its binary form, which OpenTelemetry's own library parses.

A file is a sequence of messages, each after its length. An exporter's request marks each with the byte 0x0A and a
varint. The Collector's file exporter puts four bytes of length before each request, and other writers a varint.
"""

import io
import re
from collections.abc import Iterator
from typing import IO, Any

from verify.costs.traces.json_stream import Found
from verify.errors import InputError

_MAX_MESSAGE = 1 << 30
_VARINT = rb"[\x80-\xff]{0,4}[\x01-\x7f]"
_REQUEST = rb"\n" + _VARINT + rb"[\n\x12]"
_FRAMES = {"none": _REQUEST, "four bytes": rb"[\x00-\x3f][\x00-\xff]{3}" + _REQUEST, "varint": _VARINT + _REQUEST}


def framing(head: bytes) -> str | None:
    """How the requests of a file are framed, or None if it is no protobuf. Text lacks the byte that marks a scope."""
    if b"\x12" not in head[: 1 << 16] or head.startswith(b"\xff\xfe"):
        return None
    return next((name for name, start in _FRAMES.items() if re.match(start, head)), None)


def records(file: IO[bytes], frame: str) -> Found:
    """Each span and log record, as OTLP's JSON has it, with its number."""
    from google.protobuf.json_format import MessageToDict

    found = (record for request in _requests(file, frame) for data in _resources(request) for record in _parsed(data))
    for number, record in enumerate(found, 1):
        yield number, MessageToDict(record)


def _requests(file: IO[bytes], frame: str) -> Iterator[IO[bytes]]:
    if frame == "none":
        yield file
        return
    while first := file.read(1):
        size = _varint(file, first) if frame == "varint" else int.from_bytes(first + _exactly(file, 3))
        yield io.BytesIO(_exactly(file, size))


def _resources(request: IO[bytes]) -> Iterator[bytes]:
    while mark := request.read(1):
        if mark != b"\n":
            raise InputError("not valid OTLP protobuf")
        yield _exactly(request, _varint(request, _exactly(request, 1)))


def _parsed(data: bytes) -> list[Any]:
    """Nothing in the bytes says whether they are spans or logs, but only a span begins with a trace id."""
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import ResourceLogs
    from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans

    try:
        spans = [span for scope in ResourceSpans.FromString(data).scope_spans for span in scope.spans]
        if all(span.trace_id for span in spans):
            return spans
    except DecodeError:
        pass
    try:
        return [record for scope in ResourceLogs.FromString(data).scope_logs for record in scope.log_records]
    except DecodeError:
        raise InputError("not valid OTLP protobuf: it holds neither spans nor log records") from None


def _varint(file: IO[bytes], first: bytes) -> int:
    digits = first
    while digits[-1] & 0x80 and len(digits) < 6:
        digits += _exactly(file, 1)
    return sum((digit & 0x7F) << 7 * place for place, digit in enumerate(digits))


def _exactly(file: IO[bytes], size: int) -> bytes:
    if size > _MAX_MESSAGE:
        raise InputError(f"not valid OTLP protobuf, or a message is longer than {_MAX_MESSAGE >> 20:,} MiB")
    if len(data := file.read(size)) < size:
        raise InputError("the OTLP protobuf is cut short")
    return data
