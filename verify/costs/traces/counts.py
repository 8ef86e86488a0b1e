"""From the counts that a record gives to counts that mean one thing.

Ours include the cached tokens in the input, and the reasoning in the output. Many emitters leave either out, and few
say so. But a record may show it: a part is larger than its whole, or the total has room for it. An emitter does the
same on each call, so one such record decides for all calls of its model. If one call has 100 input and 20,000 cached
tokens, then another with 25,000 and 20,000 had 45,000 in all.
"""

from collections import Counter
from collections.abc import Mapping
from sys import intern
from typing import Any

from verify.costs.traces.calls import PLAIN, Call, Detail, Part, Shortfall, token_count
from verify.costs.traces.vocabulary import UNITS
from verify.errors import quoted

Tokens = tuple[int | None, ...]
_BEYOND_CACHE = frozenset((*UNITS, "reasoning_tokens", "total_tokens", "fresh_tokens", "units", "unread", "cache"))
_BEYOND_CACHE |= {"response", "provider", "service", "calls", "evaluations"}
_ORDINARY = ("", "default", "standard", "auto", "on_demand", "standard_only")
_OPEN, _OUTSIDE = (
    {form: Detail(parts=(part, Part.INSIDE), form=form) for form in ("span", "row", "response")}
    for part in (Part.OPEN, Part.OUTSIDE)
)


def counts_of(
    values: Mapping[str, Any], cache: str | None, notes: Counter[str], form: str = "span"
) -> tuple[Tokens, Detail]:
    """`cache` is what the user says of the input count.

    The values `cache` and `reasoning` are what the format says of each part, "inside" or "outside", and come first.
    """
    sent = token_count(values["input_tokens"]) if "input_tokens" in values else None
    made = token_count(values["output_tokens"]) if "output_tokens" in values else None
    read = token_count(values["cached_tokens"]) if "cached_tokens" in values else None
    written = token_count(values["cache_write_tokens"]) if "cache_write_tokens" in values else None
    if _BEYOND_CACHE.isdisjoint(values):  # most records, which share their details
        if sent is None or not (cached := (read or 0) + (written or 0)):
            return (sent, made, read, written), PLAIN
        if cache is None and cached > sent:
            return (sent + cached, made, read, written), _OUTSIDE[form]
        if cache is None:
            return (sent, made, read, written), _OPEN[form]
    units = dict(values.get("units", ())) | {name: token_count(values[name]) for name in UNITS if name in values}
    if by_lifetime := units.pop("cache_write_5m_tokens", 0) + units.get("cache_write_1h_tokens", 0):
        written = max(written or 0, by_lifetime)
    tokens, parts, reasoning, adds_up = _settled((sent, made, read, written), values, cache, notes)
    service, calls = str(values.get("service", "")).casefold(), token_count(values.get("calls", 1))
    return tokens, Detail(
        str(values.get("response", "")),
        intern(str(values.get("provider", ""))),
        "" if service in _ORDINARY else service,
        reasoning,
        parts,
        adds_up,
        tuple([(name, count) for name, count in units.items() if count]),
        calls,
        calls > 1,
        values.get("evaluations", ()),
        form,
    )


def _settled(
    tokens: Tokens, values: Mapping[str, Any], cache: str | None, notes: Counter[str]
) -> tuple[Tokens, tuple[Part, Part], int, bool]:
    """The counts with the parts that this record shows to be outside, and `parts`, `reasoning` and `adds_up`."""
    sent, made, read, written = tokens
    total = token_count(values["total_tokens"]) if "total_tokens" in values else None
    reasoning = token_count(values.get("reasoning_tokens", 0))
    cached, cache = (read or 0) + (written or 0), values.get("cache", cache)
    if "fresh_tokens" in values and (sent or 0) <= (whole := token_count(values["fresh_tokens"]) + cached):
        sent, cache = whole, "inside"
    if sent is None and str(values.get("kind")).casefold().endswith(("embed", "embedding", "embeddings")):
        sent = total
    gap = None if total is None or sent is None or made is None else total - sent - made
    of_input = of_output = Part.INSIDE
    added = 0
    if reasoning and values.get("reasoning") != "inside":
        is_cache = gap == cached and (cache == "outside" or cached > (sent or 0))
        shown = reasoning > (made or 0) or (gap in (reasoning, reasoning + cached) and not is_cache)
        of_output = Part.OUTSIDE if shown or "reasoning" in values else Part.OPEN
        if of_output is Part.OUTSIDE and made is not None:
            made, added = made + reasoning, reasoning
    if cached and sent is not None:
        if cached > sent and cache == "inside":
            notes["calls have more cached than input tokens, so their input is priced as if it left the cache out"] += 1
        if cache is None:
            of_input = Part.OUTSIDE if cached > sent or gap == added + cached else Part.OPEN
        if cache == "outside" or cached > sent or of_input is Part.OUTSIDE:
            sent, added = sent + cached, added + cached
    if gap is not None and gap > added:
        notes[Shortfall("records give a total above their input and output, and the rest is not counted")] += 1
    elif gap and gap not in (added, reasoning, cached):
        notes["records give a total that is not the sum of their input and output, and those were counted"] += 1
    for name in values.get("unread", ()):
        words = f"records have {quoted(name)}, which is not read; if it is a count, name it with --attribute"
        # A count of cached tokens would lower the cost, and a total that fits has no room for more.
        notes[words if "cache" in name.casefold() or gap == added else Shortfall(words)] += 1
    return (sent, made, read, written), (of_input, of_output), reasoning, gap == 0


class Conventions:
    """What the calls of each model show of their counts.

    Records whose total is their input plus their output are judged apart from the rest: either their parts are inside,
    or their emitter's total ignores the parts too, and only one of them can show which. Spans, rows and
    responses are judged apart too.
    """

    def __init__(self, notes: Counter[str]) -> None:
        self._outside: set[tuple[str, int, bool, str]] = set()
        self._notes = notes

    def learn(self, call: Call) -> None:
        if Part.OUTSIDE in call.detail.parts:
            for side, part in enumerate(call.detail.parts):
                key = call.model, side, call.detail.adds_up, call.detail.form
                if part is Part.OUTSIDE and key not in self._outside:
                    self._outside.add(key)
                    self._notes[_SHOWN[side].format(_of(call.model))] = 0

    def settled(self, call: Call) -> Call:
        """The call, with the parts added that its model leaves out."""
        detail = call.detail
        (sent, made, read, written), (of_input, of_output) = call.tokens, detail.parts
        if of_input is Part.OPEN:
            if (call.model, 0, detail.adds_up, detail.form) in self._outside:
                sent, of_input = (sent or 0) + call.cached, Part.ADDED
            elif not detail.adds_up:
                self._notes[_ASSUMED] = 0
        if of_output is Part.OPEN and (call.model, 1, detail.adds_up, detail.form) in self._outside:
            made, of_output = (made or 0) + detail.reasoning, Part.ADDED
        if of_input is not Part.ADDED and of_output is not Part.ADDED:
            return call
        return call._replace(tokens=(sent, made, read, written), detail=detail._replace(parts=(of_input, of_output)))


_ASSUMED = "input counts that do not show otherwise are taken to include the cached tokens; --cache settles that"
_SHOWN = (
    "some calls{} have more cached than input tokens, or a total that counts them apart, so all of its input counts "
    "are taken to leave the cache out; --cache settles that",
    "some calls{} count their reasoning apart from their output, so it is added to the output of all",
)


def _of(model: str) -> str:
    return f" of {quoted(model)}" if model else " that name no model"


def differ(one: Call, other: Call, side: int) -> bool:
    """Whether two records disagree on the input (0) or output (1), by more than a part that only one may include."""
    first, second = one.tokens[side], other.tokens[side]
    if first is None or second is None or first == second:
        return False
    return abs(first - second) not in _sizes(one, other, side)


def _sizes(one: Call, other: Call, side: int) -> tuple[int, int]:
    return (one.detail.reasoning, other.detail.reasoning) if side else (one.cached, other.cached)


def joined(one: Call, other: Call) -> Call:
    """One call from two records of it, with what either knows. Counts only grow in a stream, so the larger stand."""
    tokens = [b if a is None else a if b is None else max(a, b) for a, b in zip(one.tokens, other.tokens, strict=True)]
    own, theirs, parts = one.detail, other.detail, []
    for side in (0, 1):
        low, high = sorted((one, other), key=lambda call: call.tokens[side] or 0)
        part = high.detail.parts[side]
        if low.tokens[side] is not None and low.tokens[side] != high.tokens[side] and not differ(one, other, side):
            # One includes the part and the other does not, unless it has been added to a count that held it.
            if part is Part.ADDED and low.detail.parts[side] is not Part.OPEN:
                tokens[side] = low.tokens[side]
            part = Part.INSIDE
        elif low.tokens[side] == high.tokens[side] and Part.OPEN in (pair := {part, low.detail.parts[side]}):
            part = Part.INSIDE if len(pair) == 2 and all(_sizes(one, other, side)) else Part.OPEN
        parts.append(part)
    detail = own._replace(
        response=own.response or theirs.response,
        provider=own.provider or theirs.provider,
        service=theirs.service or own.service,
        reasoning=max(own.reasoning, theirs.reasoning),
        parts=(parts[0], parts[1]),
        units=tuple((Counter(dict(own.units)) | Counter(dict(theirs.units))).items()),
        evaluations=tuple(dict.fromkeys(own.evaluations + theirs.evaluations)),
    )
    missing = [name for name in ("model", "step", "accepted", "correct") if getattr(one, name) in (None, "")]
    return one._replace(
        kind=other.kind if one.kind == "unstated" and other.kind != "agent" else one.kind,
        tokens=tuple(tokens),
        chain=other.chain if isinstance(other.chain, str) else one.chain,
        time=one.time or other.time,
        detail=detail,
        **{name: getattr(other, name) for name in missing},
    )
