"""Time `verify cost trace` on many spans, beside parsing the same lines with `json` and doing nothing else.

usage: python -m tests.benchmarks.traces [SPANS]
"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.timing import print_row, run_module


def spans(count):
    """Agents of nine calls each, which repeat their children's totals."""
    rng = random.Random(0)
    for number in range(count):
        agent = number % 10 == 9
        if number % 10 == 0:
            trace, root = f"{rng.getrandbits(128):032x}", f"{rng.getrandbits(64):016x}"
        tokens = {"input_tokens": 1000, "output_tokens": 300}
        attributes = [{"key": f"gen_ai.usage.{k}", "value": {"intValue": str(v * 9**agent)}} for k, v in tokens.items()]
        words = {
            "gen_ai.operation.name": "invoke_agent" if agent else "chat",
            "gen_ai.request.model": "m",
            "app.note": "x" * 100,
        }
        attributes += [{"key": key, "value": {"stringValue": value}} for key, value in words.items()]
        ids = {"spanId": root} if agent else {"spanId": f"{rng.getrandbits(64):016x}", "parentSpanId": root}
        yield json.dumps(
            {"traceId": trace, **ids, "startTimeUnixNano": str(17 * 10**17 + number), "attributes": attributes}
        )


def main(count):
    print_row("form", "MB on disk", "seconds", "MB", "times bare parsing")
    print_row(*["---"] * 5)
    with tempfile.TemporaryDirectory() as folder:
        lines, document = Path(folder, "lines"), Path(folder, "document")
        with lines.open("w") as one, document.open("w") as other:
            other.write('{"resourceSpans": [{"scopeSpans": [{"spans": [')
            for number, span in enumerate(spans(count)):
                one.write(span + "\n")
                other.write("," * bool(number) + span)
            other.write("]}]}]}")
        began = time.perf_counter()
        with lines.open() as file:
            for line in file:
                json.loads(line)
        bare = time.perf_counter() - began
        for name, path in (("JSON Lines", lines), ("one OTLP object", document)):
            run = run_module("verify", "cost", "trace", path, "--json", limit=600)
            if json.loads(run.output)["model_calls"] != count - count // 10:
                raise SystemExit(f"{name}: the calls are miscounted")
            print_row(
                name,
                path.stat().st_size // 10**6,
                f"{run.seconds:.0f}",
                f"{run.megabytes:.0f}",
                f"{run.seconds / bare:.1f}",
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
