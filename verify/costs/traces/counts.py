"""From the counts that a record gives to counts that mean one thing.

Ours include the cached tokens in the input, and the reasoning in the output. Many emitters leave either out, and few
say so. But a record may show it: a part is larger than its whole, or the total has room for it. An emitter does the
same on each call, so one such record decides for all calls of its model. If one call has 100 input and 20,000 cached
tokens, then another with 25,000 and 20,000 had 45,000 in all.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from verify.costs.traces.calls import TOKENS, Call, Detail, Part, Shortfall, token_count
from verify.costs.traces.vocabulary import UNITS
from verify.errors import quoted

Tokens = tuple[int | None, ...]
# A record with none of these has nothing to settle.
DETAILED = frozenset(
    (*TOKENS[2:], *UNITS, "reasoning_tokens", "total_tokens", "fresh_tokens", "units", "unread"),
) | {"response", "provider", "service", "calls", "evaluations"}
_ORDINARY = ("", "default", "standard", "auto", "on_demand", "standard_only")


def counts_of(values: Mapping[str, Any], cache: str | None, notes: Counter[str]) -> tuple[Tokens, Detail]:
    """`cache` is what the user says of the input count. A value `cache` is what the format says, and comes first.

    A value `reasoning` says that the format has that inside the output.
    """
    sent, made, read, written, fresh, reasoning, total = (
        token_count(values[name]) if name in values else None
        for name in (*TOKENS, "fresh_tokens", "reasoning_tokens", "total_tokens")
    )
    cached, reasoning, cache = (read or 0) + (written or 0), reasoning or 0, values.get("cache", cache)
    if fresh is not None and (sent or 0) <= fresh + cached:
        sent, cache = fresh + cached, "inside"
    if sent is None and str(values.get("kind")).casefold().endswith(("embed", "embedding", "embeddings")):
        sent = total
    gap = None if total is None or sent is None or made is None else total - sent - made
    of_input = of_output = Part.INSIDE
    if reasoning and "reasoning" not in values:
        is_cache = gap == cached and (cache == "outside" or cached > (sent or 0))
        shown = reasoning > (made or 0) or (gap in (reasoning, reasoning + cached) and not is_cache)
        of_output = Part.OUTSIDE if shown else Part.OPEN
    outside = reasoning if of_output is Part.OUTSIDE else 0
    if cached and sent is not None:
        if cached > sent and cache == "inside":
            notes["calls have more cached than input tokens, so their input is priced as if it left the cache out"] += 1
        if cache is None:
            of_input = Part.OUTSIDE if cached > sent or gap == outside + cached else Part.OPEN
        if cache == "outside" or cached > sent or of_input is Part.OUTSIDE:
            sent += cached
            outside += cached
    if of_output is Part.OUTSIDE and made is not None:
        made += reasoning
    if gap is not None and gap > outside:
        notes[Shortfall("records give a total above their input and output, and the rest is not counted")] += 1
    elif gap and gap not in (outside, reasoning, cached):
        notes["records give a total that is not the sum of their input and output, and those were counted"] += 1
    for name in values.get("unread", ()):
        words = f"records have {quoted(name)}, which is not read; if it is a count, name it with --attribute"
        # A count of cached tokens would lower the cost, and a total that fits has no room for more.
        notes[words if "cache" in name.casefold() or gap == outside else Shortfall(words)] += 1
    units = dict(values.get("units", ())) | {name: token_count(values[name]) for name in UNITS if name in values}
    service = str(values.get("service", "")).casefold()
    calls = token_count(values.get("calls", 1))
    return (sent, made, read, written), Detail(
        response=str(values.get("response", "")),
        provider=str(values.get("provider", "")),
        service="" if service in _ORDINARY else service,
        reasoning=reasoning,
        parts=(of_input, of_output),
        adds_up=gap == 0,
        units=tuple((name, count) for name, count in units.items() if count),
        calls=calls,
        summed=calls > 1,
        evaluations=values.get("evaluations", ()),
    )


class Conventions:
    """What the calls of each model show of their counts.

    Records whose total is their input plus their output are judged apart from the rest: either their parts are inside,
    or their emitter's total ignores the parts too, and only one of them can show which.
    """

    def __init__(self, notes: Counter[str]) -> None:
        self._outside: set[tuple[str, int, bool]] = set()
        self._notes = notes

    def learn(self, calls: Iterable[Call]) -> None:
        for call in calls:
            for side, part in enumerate(call.detail.parts):
                if part is Part.OUTSIDE and (key := (call.model, side, call.detail.adds_up)) not in self._outside:
                    self._outside.add(key)
                    self._notes[_SHOWN[side].format(_of(call.model))] = 0

    def settled(self, call: Call) -> Call:
        """The call, with the parts added that its model leaves out."""
        detail, tokens, parts = call.detail, list(call.tokens), list(call.detail.parts)
        for side, size in enumerate((call.cached, detail.reasoning)):
            if parts[side] is Part.OPEN and (call.model, side, detail.adds_up) in self._outside:
                tokens[side], parts[side] = (tokens[side] or 0) + size, Part.ADDED
        if parts[0] is Part.OPEN and not detail.adds_up:
            self._notes["input counts are taken to include the cached tokens; if they do not, give --cache outside"] = 0
        if Part.ADDED not in parts:
            return call
        return call._replace(tokens=tuple(tokens), detail=detail._replace(parts=(parts[0], parts[1])))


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
