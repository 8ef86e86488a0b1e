"""Charging a trace."""

import gc
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import IO, Any

from verify.costs.traces.calls import TOKENS, Call
from verify.costs.traces.estimates import Judgements
from verify.costs.traces.json_stream import Scanner
from verify.costs.traces.nesting import calls_of
from verify.costs.traces.prices import Price, Prices, price_of, read_prices
from verify.costs.traces.spans import SpanReader
from verify.costs.traces.table import FIELDS, from_rows
from verify.costs.traces.usage import Trace, Usage
from verify.errors import InputError, Interrupted, located, quoted
from verify.exact import Number, nonnegative
from verify.reading.files import FileName, open_text, shown
from verify.reading.notes import reads_files
from verify.reading.tables import lines_of
from verify.runtime.anytime import Deadline


@dataclass
class _Meter:
    calls: Counter[str] = field(default_factory=Counter)
    tokens: list[int] = field(default_factory=lambda: [0] * len(TOKENS))
    unknown: list[int] = field(default_factory=lambda: [0] * len(TOKENS))
    fresh: int = 0  # the input tokens that were neither read from a cache nor written to one

    def add(self, call: Call, notes: Counter[str]) -> None:
        self.calls[call.kind] += 1
        spends = call.kind in ("model", "judge") or (call.kind == "verifier" and bool(call.model))
        for k, count in enumerate(call.tokens):
            if count is not None:
                self.tokens[k] += count
            elif spends or (k == 0 and call.kind == "embedding"):
                self.unknown[k] += 1
        sent, _, read, written = call.tokens
        cached = (read or 0) + (written or 0)
        if sent is not None and cached > sent:
            notes["calls have more cached than input tokens, so their input is priced as if it left the cache out"] += 1
        self.fresh += (sent or 0) - (cached if cached <= (sent or 0) else 0)

    def usage(self, price: Price | None) -> Usage:
        asked = self.calls["model"] + self.calls["embedding"]
        cost = None
        if price:
            tokens = self.fresh, self.tokens[1], self.tokens[2], self.tokens[3]
            calls = asked + self.calls["judge"] + self.calls["verifier"]
            cost = (
                sum(count * each for count, each in zip(tokens, price, strict=False)) / Fraction(10**6)
                + calls * price.call
            )
        unknown = dict(zip(TOKENS, self.unknown, strict=True))
        sent, made, read, written = self.tokens
        return Usage(asked, self.calls["verifier"], self.calls["tool"], sent, made, read, written, unknown, cost)


class _Stop:
    """Ends a stream early, at the deadline or on Ctrl-C."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline, self.early, self.interrupted = deadline, False, False

    def guarding(self, items: Iterable[Any], share: float = 1) -> Iterator[Any]:
        """`share` is the part of the time that reading may take, where more work follows it."""
        reserve = 0 if share == 1 else min(self._deadline.remaining(), 1e9) * (1 - share)
        try:
            for number, item in enumerate(items, 1):
                if not number % 1024 and self._deadline.remaining() <= reserve:
                    self.early = True
                    return
                yield item
        except KeyboardInterrupt:
            self.early = self.interrupted = True


@contextmanager
def _uncollected() -> Iterator[None]:
    """Spans hold no cycles, and the collector would walk all of them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _calls(file: IO[str], attributes: Mapping[str, str], notes: Counter[str], stop: _Stop) -> Iterator[Call]:
    head = file.read(4096)
    if not head.strip():
        raise InputError("not a trace: it is empty")
    if head.lstrip()[0] in "{[":
        return calls_of(
            stop.guarding(SpanReader(attributes, notes).spans(Scanner(file.read, head).spans()), 0.75), notes
        )
    return stop.guarding(from_rows(lines_of(file, head), attributes, notes))


@reads_files
def trace(
    path: FileName,
    *,
    prices: Prices | None = None,
    verifier_price: Number | None = None,
    tool_price: Number | None = None,
    attributes: Mapping[str, str] | None = None,
    timeout: Number | None = None,
    encoding: str | None = None,
) -> Trace:
    """Count and charge the calls of a run, from spans in JSON or from a CSV, and estimate its rates.

    `prices` gives each model, or a pattern, its "input", "output", "cached" and "cache_write" price for a million
    tokens and its price for a "call"; or it is a file of them. `attributes` says which attribute or column holds a
    field, such as {"correct": "my.truth"}. If stopped early, the counts are of what was read.
    """
    stop, table = _Stop(Deadline.after(timeout)), read_prices(prices or {})
    flat = []
    for name, value in (("verifier_price", verifier_price), ("tool_price", tool_price)):
        with located(name):
            flat.append(None if value is None else nonnegative(value))
    for name in attributes or {}:
        if name not in FIELDS:
            raise InputError(f"attributes: {quoted(name)} is none of {', '.join(FIELDS)}")
    meters, judgements, notes = dict[str, _Meter](), Judgements(), Counter[str]()
    with located(shown(path)), open_text(path) as file, _uncollected():
        for call in _calls(file, attributes or {}, notes, stop):
            (meters.get(call.model) or meters.setdefault(call.model, _Meter())).add(call, notes)
            judgements.add(call)
        if not meters and not stop.early:
            raise InputError("it records no model, verifier or tool call")
    models = {model: meters[model].usage(price_of(model, table)) for model in sorted(meters)}
    rates, step_rates = judgements.finish()
    written = tuple(f"{count:,} {note}" if count else note for note, count in notes.items())
    priced = bool(table) or flat != [None, None]
    fees = (flat[0] or Fraction(0), flat[1] or Fraction(0)) if priced else None
    result = Trace(
        models, rates, step_rates, written, not stop.early, fees, tuple(judgements.runs.values()), stop.interrupted
    )
    if stop.interrupted:
        raise Interrupted(result)
    return result
