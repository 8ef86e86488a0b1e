"""From a tree of spans to calls, with no token counted twice and none dropped.

A span may repeat the tokens of the spans beneath it: an agent's span sums its model calls, and two instrumentations
may each wrap the same call. So the tree is walked from the leaves up, and each span is charged what it holds beyond
what has been charged beneath it. An agent span of 300 tokens over model spans of 100 and 200 gives two calls and 300
tokens. Over the first alone, it adds 200 tokens of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from verify.costs.traces.calls import NO_TOKENS, PLAIN, Call, Shortfall
from verify.costs.traces.counts import Conventions, Tokens, differ, joined
from verify.costs.traces.repeats import Tree
from verify.costs.traces.spans import Span
from verify.errors import InputError

_NO_MODELS = ("tool", "verifier")


@dataclass(slots=True)
class _Beneath:
    """What the spans under one have been charged."""

    sent: int = 0
    made: int = 0
    read: int = 0
    written: int = 0
    models: int = 0
    lacking: int = 0  # the models that lack a count
    place: int = -1  # of one of the models
    name: str | None = None  # of all the models; empty if they have several

    def charge(self, tokens: Tokens, sign: int = 1) -> None:
        sent, made, read, written = tokens
        self.sent += sign * (sent or 0)
        self.made += sign * (made or 0)
        if read or written:
            self.read += sign * (read or 0)
            self.written += sign * (written or 0)

    def add(self, call: Call, place: int) -> None:
        self.charge(tokens := call.tokens)
        if call.kind not in _NO_MODELS:
            self.models += 1
            self.lacking += tokens[0] is None or tokens[1] is None
            self.place, self.name = place, call.model if self.name in (None, call.model) else ""

    def include(self, other: "_Beneath") -> None:
        self.charge((other.sent, other.made, other.read, other.written))
        if other.models:
            self.models += other.models
            self.lacking += other.lacking
            self.place, self.name = other.place, other.name if self.name in (None, other.name) else ""


def calls_of(found: Iterable[Span], notes: Counter[str], conventions: Conventions | None = None) -> Iterator[Call]:
    """The calls, in the order of their start. A child may come before its parent, so all spans are read first."""
    tree = Tree(found, notes)
    spans, calls, parents = tree.spans, tree.calls, tree.parents
    conventions = conventions or Conventions(notes)
    detailed = [(place, call) for place, call in enumerate(calls) if call and call.detail is not PLAIN]
    for _, call in detailed:
        conventions.learn(call)
    for place, call in detailed:
        calls[place] = conventions.settled(call)
    del detailed
    order = _parents_first(parents)
    judging = bytearray(len(spans))
    for place in order:
        if (parent := parents[place]) >= 0:
            outer = calls[parent]
            judging[place] = judging[parent] or (outer is not None and outer.kind == "verifier")
    said = list(calls)
    beneath: dict[int, _Beneath] = defaultdict(_Beneath)
    sums: list[int] = []  # the spans that hold more than those beneath them
    for place in reversed(order):
        own, below = calls[place], beneath.pop(place, None)
        if own and (below or own.kind != "model" or judging[place] or place in tree.elsewhere):
            if below and below.models == 1 and (inner := calls[below.place]) and (merged := _merged(own, inner)):
                calls[below.place], own = merged, None
                below.charge(inner.tokens, -1)
                below.charge(merged.tokens)
            else:
                held = _with_repeats(below, [(other, said[other]) for other in tree.elsewhere.get(place, ())])
                inner = calls[held.place] if held.models == 1 and not (below and below.models) else None
                if inner and (merged := _merged(own, inner)):  # it wraps a repeat of that call
                    calls[held.place], own = merged, None
                else:
                    own = _own_part(own, held, bool(judging[place]), notes)
                sums += [place] if own and own.detail.summed else []
            calls[place] = own
        if (parent := parents[place]) >= 0:
            if below:
                beneath[parent].include(below)
            if own:
                beneath[parent].add(own, place)
    if sums:
        _settle_sums(tree, said, order, sums, notes)
    times = [span.time for span in spans]
    return filter(None, map(calls.__getitem__, sorted(range(len(spans)), key=times.__getitem__)))


def _with_repeats(below: _Beneath | None, repeats: list[tuple[int, Call | None]]) -> _Beneath:
    if below and not repeats:
        return below
    held = _Beneath()
    held.include(below or _Beneath())
    for place, call in repeats:
        if call:
            held.add(call, place)
    return held


def _merged(outer: Call, inner: Call) -> Call | None:
    """Two instrumentations may each record one call, and each know a part. None if these are not one call."""
    if outer.kind not in ("model", "unstated", "agent", "embedding") or inner.detail.summed:
        return None
    is_named = outer.kind != "agent" and outer.detail.response and outer.detail.response == inner.detail.response
    if differ(outer, inner, 0) or (differ(outer, inner, 1) and not is_named):
        return None
    if outer.kind == "agent":  # its verdict and its step are not those of the call
        if outer.accepted is not None or outer.correct is not None or outer.tokens == NO_TOKENS:
            return None
        outer = outer._replace(chain=inner.chain, step="")
    return joined(inner, outer)


def _own_part(call: Call, below: _Beneath, judging: bool, notes: Counter[str]) -> Call | None:
    """What a span adds to those beneath it."""
    totals, charged = (call.tokens[0] or 0, call.tokens[1] or 0), (below.sent, below.made)
    if call.kind in _NO_MODELS:
        return call._replace(tokens=_rest(call, below, notes) or NO_TOKENS) if any(charged) else call
    kind = "judge" if judging else "embedding" if call.kind == "embedding" else "model"
    if call.kind != "agent" and not (
        below.models and (not any(totals) or totals == charged or (call.kind == "unstated" and any(charged)))
    ):
        if below.models and 0 < charged[0] <= totals[0] and charged[1] <= totals[1] and not call.detail.response:
            notes["model spans have others beneath them and are not their sum, so each was counted"] += 1
        return call if kind == call.kind else call._replace(kind=kind)
    rest = _rest(call, below, notes)
    if rest is not None and not below.models:
        return call._replace(kind=kind, detail=call.detail._replace(summed=True))
    if call.accepted is not None or call.correct is not None:
        notes["spans that are no single call have a verdict or ground truth, which was left out"] += 1
    if rest is None:
        return None
    calls = int(not below.lacking and not judging and all(rest[:2]))
    detail = PLAIN._replace(provider=call.detail.provider, calls=calls, summed=True)
    return call._replace(kind="rest", model=call.model or below.name or "", tokens=rest, detail=detail)


def _rest(call: Call, below: _Beneath, notes: Counter[str]) -> Tokens | None:
    """The tokens that a span holds beyond those beneath it, if any."""
    sent, made, read, written = call.tokens
    sent, made = max((sent or 0) - below.sent, 0), max((made or 0) - below.made, 0)
    read, written = max((read or 0) - below.read, 0), max((written or 0) - below.written, 0)
    if read + written > sent and below.models:
        notes["spans count cached tokens that the calls beneath them do not, which are priced as other input"] += 1
    if sent and not made and sent == below.read + below.written:
        notes[Shortfall("spans exceed the calls beneath them by just their cached tokens; try --cache outside")] += 1
        return None
    return (sent, made, min(read, sent), min(written, max(sent - read, 0))) if sent or made else None


def _settle_sums(tree: Tree, said: list[Call | None], order: list[int], sums: list[int], notes: Counter[str]) -> None:
    """A span that holds more than those beneath it may sum calls whose way to it is lost. Those are not charged again.

    They are the calls of its trace under a parent that is missing; or all that no span sums, if they add up to it.
    """
    spans, calls, parents = tree.spans, tree.calls, tree.parents
    roots, summed = list(range(len(spans))), bytearray(len(spans))
    loose: dict[int, dict[object, _Beneath]] = defaultdict(lambda: defaultdict(_Beneath))  # by trace and lost parent
    for place in order:
        if (parent := parents[place]) >= 0:
            roots[place], outer = roots[parent], said[parent]
            summed[place] = summed[parent] or (outer is not None and any(outer.tokens))
        if (call := calls[place]) and not summed[place] and not call.detail.summed:
            loose[spans[place].trace][spans[roots[place]].parent].add(call, place)
    for place in sums:
        call, groups = calls[place], loose[spans[place].trace]
        assert call is not None
        lost = [key for key in groups if key is not None and key != spans[roots[place]].parent]
        if call.tokens[:2] == (sum(each.sent for each in groups.values()), sum(each.made for each in groups.values())):
            lost = list(groups)
        held = _Beneath()
        for key in lost:
            held.include(groups.pop(key))
        if held.sent or held.made:
            notes[Shortfall("spans may sum calls that are not beneath them, and only what they add was counted")] += 1
            rest = _rest(call, held, notes)
            calls[place] = call._replace(tokens=rest) if rest else None
        elif call.kind == "rest":
            notes["spans hold more tokens than the calls beneath them, and the rest was counted too"] += 1
        elif call.detail.calls == 1:
            notes["agent spans with tokens and no model span beneath them were counted as one call each"] += 1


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
