"""Charging a trace."""

import gc
import os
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
from verify.reading.arguments import mapping_of, refuse, require_path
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


def _price_table(prices: Prices | None) -> dict[str, Price]:
    if prices is None or (isinstance(prices, str | list | tuple) and not prices):
        return {}
    if isinstance(prices, Mapping):
        with located("prices"):
            return read_prices(prices)
    if not isinstance(prices, str | os.PathLike):
        refuse("prices", 'a path, or a mapping such as {"big": {"input": 3, "output": 15}}', prices)
    return read_prices(prices)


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
    r"""Count and charge the calls of a recorded run, and estimate its error rates.

    Parameters
    ----------
    path : path
        OpenTelemetry or OpenInference spans as JSON, or a CSV with a row for each call. "-" is stdin.
    prices : mapping or path, optional
        For each model, or a pattern such as "gpt-*", a mapping with its "input", "output", "cached" and "cache_write"
        prices for a million tokens, and its price for a "call". Or a TOML, JSON or CSV file of these.
    verifier_price : number, optional
        The price of a verifier call, besides its tokens.
    tool_price : number, optional
        The price of a tool call.
    attributes : mapping, optional
        The attribute or column that holds a field, such as {"correct": "my.truth"}.
    timeout : number, optional
        Seconds after which reading stops.
    encoding : str, optional
        The encoding of the files that are read. By default it is detected.

    Returns
    -------
    Trace
        The calls, tokens and cost of each model, and the rates with their intervals. After a timeout they are of what
        was read, and `complete` is False.

    Raises
    ------
    InputError
        If an argument is of the wrong kind, or a file cannot be read or records no call.
    Interrupted
        On Ctrl-C. Its `result` holds what was read.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "calls.csv")
    ...     _ = file.write_text("kind,model,input_tokens,output_tokens\nmodel,big,1000,200\n")
    ...     result = trace(file, prices={"big": {"input": 3, "output": 15}})
    >>> result.model_calls, float(result.cost)
    (1, 0.006)
    """
    require_path("path", path)
    attributes = mapping_of("attributes", attributes)
    stop, table = _Stop(Deadline.after(timeout)), _price_table(prices)
    flat = []
    for name, value in (("verifier_price", verifier_price), ("tool_price", tool_price)):
        with located(name):
            flat.append(None if value is None else nonnegative(value))
    for name, column in attributes.items():
        if name not in FIELDS:
            raise InputError(f"attributes: {quoted(name)} is none of {', '.join(FIELDS)}")
        if not isinstance(column, str):
            refuse("attributes", f"the name of an attribute or a column for {quoted(name)}", column)
    meters, judgements, notes = dict[str, _Meter](), Judgements(), Counter[str]()
    with located(shown(path)), open_text(path) as file, _uncollected():
        for call in _calls(file, attributes, notes, stop):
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
