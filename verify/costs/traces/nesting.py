"""From a tree of spans to calls, with no token counted twice.

A span may repeat the tokens of the spans beneath it: an agent's span sums its model calls, and two instrumentations
may each wrap the same call. So the tree is walked from the leaves up, and each span is held against what has been
charged beneath it. An agent span of 300 tokens over model spans of 100 and 200 gives two calls and 300 tokens.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from verify.costs.traces.calls import NO_TOKENS, Call
from verify.costs.traces.spans import Span
from verify.errors import InputError


@dataclass(slots=True)
class _Beneath:
    """What the spans under one have been charged."""

    models: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    model: int = -1  # the place of one of the models

    def add(self, models: int, input_tokens: int, output_tokens: int, model: int) -> None:
        self.models += models
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens
        if models:
            self.model = model


def calls_of(found: Iterable[Span], notes: Counter[str]) -> Iterator[Call]:
    """The calls, in the order of their start. A child may come before its parent, so all spans are read first."""
    spans, places = list[Span](), dict[object, int]()
    for span in found:
        if (
            span.id is not None
            and (place := places.setdefault(span.id, len(spans))) < len(spans)
            and spans[place] == span
        ):
            notes["spans that were exported twice were counted once"] += 1
        else:
            spans.append(span)
    parents = [places.get(span.parent, -1) for span in spans]
    del places
    order = _parents_first(parents)
    judging = bytearray(len(spans))
    for place in order:
        if (parent := parents[place]) >= 0:
            call = spans[parent].call
            judging[place] = judging[parent] or (call is not None and call.kind == "verifier")
    itemised = {span.trace for span in spans if span.call and span.call.kind in ("model", "unstated")}
    beneath: dict[int, _Beneath] = {}
    calls: list[Call | None] = [None] * len(spans)
    for place in reversed(order):
        span, below = spans[place], beneath.pop(place, None)
        wrapped = calls[below.model] if below and below.models == 1 else None
        if below and span.call and wrapped and (merged := _merged(span.call, wrapped)):
            calls[below.model], call = merged, None
            below.input_tokens += (merged.tokens[0] or 0) - (wrapped.tokens[0] or 0)
            below.output_tokens += (merged.tokens[1] or 0) - (wrapped.tokens[1] or 0)
        else:
            call = span.call and _own_part(span.call, below, bool(judging[place]), span.trace in itemised, notes)
        calls[place] = call
        if parents[place] >= 0 and (call or below):
            above = beneath.get(parents[place]) or beneath.setdefault(parents[place], _Beneath())
            if below:
                above.add(below.models, below.input_tokens, below.output_tokens, below.model)
            if call:
                above.add(call.kind not in ("tool", "verifier"), call.tokens[0] or 0, call.tokens[1] or 0, place)
    for place in sorted(range(len(spans)), key=lambda place: spans[place].time):
        if call := calls[place]:
            yield call


def _merged(outer: Call, inner: Call) -> Call | None:
    """Two instrumentations may each record one call, and each know a part. None if these are not one call."""
    pairs = list(zip(inner.tokens, outer.tokens, strict=True))
    if outer.kind not in ("model", "unstated") or any(None not in pair and pair[0] != pair[1] for pair in pairs[:2]):
        return None
    missing = [name for name in ("model", "step", "accepted", "correct") if getattr(inner, name) in (None, "")]
    tokens = tuple(other if own is None else own for own, other in pairs)
    chain = outer.chain if isinstance(outer.chain, str) else inner.chain
    return inner._replace(tokens=tokens, chain=chain, **{name: getattr(outer, name) for name in missing})


def _own_part(call: Call, below: _Beneath | None, judging: bool, itemised: bool, notes: Counter[str]) -> Call | None:
    """What a span adds to those beneath it. `itemised` says whether its trace has spans for single model calls."""
    totals = call.tokens[0] or 0, call.tokens[1] or 0
    charged = (below.input_tokens, below.output_tokens) if below else (0, 0)
    if call.kind in ("tool", "verifier"):
        return call._replace(tokens=NO_TOKENS) if any(charged) else call
    if call.kind == "agent":
        if itemised or any(charged) or not any(totals):
            if sum(totals) > sum(charged) and below:
                notes["agent spans report more tokens than the calls beneath them, and the rest is not counted"] += 1
            return None
        notes["agent spans with tokens, in traces with no model span, were counted as one call each"] += 1
    elif (
        below and below.models and (not any(totals) or totals == charged or (call.kind == "unstated" and any(charged)))
    ):
        return None
    kind = "judge" if judging else "embedding" if call.kind == "embedding" else "model"
    return call if kind == call.kind else call._replace(kind=kind)


def _parents_first(parents: list[int]) -> list[int]:
    order, state = [], bytearray(len(parents))  # 1: on the way up; 2: placed
    for place in range(len(parents)):
        way = []
        while place >= 0 and not state[place]:
            state[place] = 1
            way.append(place)
            place = parents[place]
        if place >= 0 and state[place] == 1:
            raise InputError("a span is its own ancestor")
        for place in reversed(way):
            state[place] = 2
            order.append(place)
    return order
