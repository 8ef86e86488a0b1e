"""Records of one call that stand apart: a span exported twice, its log records, and the same response again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from verify.costs.traces.calls import NO_TOKENS, Call, Shortfall
from verify.costs.traces.counts import differ, joined
from verify.costs.traces.spans import Span

_CALLS = ("model", "unstated", "embedding")
_MAX_DEPTH = 64  # of the ancestors that are compared
_LONG_ID = 20  # characters of a response id that no two calls share by chance
_MAX_NAMESAKES = 8  # calls with one response id that a record is compared with


class Tree:
    """The spans of a trace, by their places. `calls` starts as what each says, and a repeat's becomes None."""

    def __init__(self, found: Iterable[Span], notes: Counter[str]) -> None:
        self.spans: list[Span] = []
        self.calls: list[Call | None] = []
        # The calls that a span may have summed although they are charged elsewhere, as a repeat was beneath it.
        self.elsewhere: dict[int, set[int]] = defaultdict(set)
        self._notes = notes
        places, logs = dict[object, int](), list[Span]()
        spans, calls = self.spans, self.calls
        for span in found:
            if span.is_log:
                logs += [span] if span.call else []
            elif span.id is not None and (place := places.setdefault(span.id, len(spans))) < len(spans):
                self._add_again(span, place)
            elif span.call or span.id is not None:
                spans.append(span)
                calls.append(span.call)
        verdicts = self._add_logs(logs, places)
        self.parents = [places.get(span.parent, -1) for span in spans]
        responses = self._join_responses()
        for log in verdicts:
            self._add_verdict(log, responses, places)

    def _append(self, span: Span) -> None:
        self.spans.append(span)
        self.calls.append(span.call)

    def _add_again(self, span: Span, place: int) -> None:
        """An export may catch a span before its end too, with counts that are missing or lower."""
        known = self.calls[place]
        first = self.spans[place]
        is_same = span.parent == first.parent and abs(span.time - first.time) <= 10**6  # formats round the time
        if not is_same or (known and span.call and (differ(known, span.call, 0) or known.kind != span.call.kind)):
            self._notes["spans have the id of another span that differs, and were each counted"] += 1
            self._append(span)
            return
        self._notes["spans that were exported twice were counted once"] += 1
        if span.call and span.call != known:
            self.calls[place] = joined(known, span.call) if known else span.call

    def _add_logs(self, logs: list[Span], places: dict[object, int]) -> list[Span]:
        """A log record with counts repeats the call that it was written in. Returns those that only judge."""
        verdicts, seen, strays, logged = [], set(), [], set()
        for log in logs:
            if log.time and log in seen:
                self._notes["log records that were exported twice were counted once"] += 1
                continue
            seen.add(log)
            call, place = log.call, places.get(log.parent, -1)
            known = self.calls[place] if place >= 0 else None
            if call is None or call.tokens == NO_TOKENS:
                verdicts.append(log)
            elif known and known.kind in ("model", "embedding") and _may_be_one(known, call):
                self._join_log(place, call)
                logged.add(place)
            else:
                strays.append((log, call))
        # One that was written outside its span, and names no response, repeats a call of its trace with its counts.
        alike: dict[object, list[int]] = defaultdict(list)
        for place, known in enumerate(self.calls) if strays else ():
            if known and known.kind in _CALLS and place not in logged:
                alike[self.spans[place].trace, known.tokens[:2]].append(place)
        for log, call in strays:
            equals = alike.get((log.trace, call.tokens[:2])) if call.kind in _CALLS else None
            if equals and _may_be_one(self._call(equals[-1]), call):
                self._join_log(equals.pop(), call)
            else:
                self._append(log)
        return verdicts

    def _join_log(self, place: int, call: Call) -> None:
        self._notes["log records that repeat a span were counted with it"] += 1
        self.calls[place] = joined(self._call(place), call)

    def _add_verdict(self, log: Span, responses: dict[str, int], places: dict[object, int]) -> None:
        """It is about the response that it names, or else the span that it was written in."""
        assert log.call is not None
        place = responses.get(log.call.detail.response, places.get(log.parent, -1))
        known = self.calls[place] if place >= 0 else None
        if known and known.kind in ("model", "unstated", "verifier"):
            self.calls[place] = joined(known, log.call._replace(kind=known.kind))
        elif log.call.detail.response or (place < 0 and log.parent):
            self._notes["verdicts are about calls that the trace lacks, and were left out"] += 1
        else:
            self._append(log._replace(call=log.call._replace(kind="verifier")))
            self.parents.append(place)

    def _join_responses(self) -> dict[str, int]:
        """Join the records with one response id. Returns the place of each response."""
        groups: dict[str, list[int]] = defaultdict(list)
        for place, call in enumerate(self.calls):
            if call and call.detail.response and call.kind in _CALLS:
                groups[call.detail.response].append(place)
        if repeated := {place for group in groups.values() if group[1:] for place in group}:
            for outer, inner in self._wrapped(repeated):
                groups[self._call(outer).detail.response].append(inner)
        return {response: self._join(group) if group[1:] else group[0] for response, group in groups.items()}

    def _wrapped(self, outers: set[int]) -> Iterator[tuple[int, int]]:
        """Each of these spans that has just one call beneath it, with no response id and its counts, and that call."""
        beneath: dict[int, list[int]] = defaultdict(list)
        for place, call in enumerate(self.calls):
            if call and call.kind in _CALLS and not call.detail.response and self.parents[place] >= 0:
                for outer in self._ancestors(place) & outers:
                    beneath[outer].append(place)
        taken = set[int]()
        for outer, (inner, *others) in beneath.items():
            if not others and inner not in taken and not differ(self._call(outer), self._call(inner), 0):
                taken.add(inner)
                yield outer, inner

    def _join(self, group: list[int]) -> int:
        """The deepest record stays."""
        ancestors, kept = {place: self._ancestors(place) for place in group}, list[int]()
        repeats: list[tuple[Call, int]] = []
        for place in sorted(group, key=lambda place: -len(ancestors[place])):
            call = self._call(place)
            beneath = [self._call(other) for other in kept[-_MAX_NAMESAKES:] if place in ancestors[other]]
            if any(inner.tokens[0] is None or differ(call, inner, 0) for inner in beneath):
                # It may sum several calls and name the last. That shows when it is held against those beneath it.
                self.calls[place] = call._replace(kind="unstated")
                continue
            keeper = next((other for other in kept[-_MAX_NAMESAKES:] if not self._are_two(place, other)), None)
            if keeper is None:
                if kept:
                    self._notes["calls share a response id with another call, and were each counted"] += 1
                kept.append(place)
                continue
            self._notes["records that repeat a response were counted with it"] += 1
            if self.spans[place].id or len(call.detail.response) < _LONG_ID:  # the input of a stream may grow
                repeats += [(call, keeper), (self._call(keeper), keeper)]
            self.calls[keeper], self.calls[place] = joined(self._call(keeper), call), None
            for ancestor in ancestors[place] - ancestors[keeper]:
                self.elsewhere[ancestor].add(keeper)
        if any(differ(call, self._call(keeper), 0) for call, keeper in repeats):
            self._notes[Shortfall("responses have records that disagree on the input, and the larger counts")] += 1
        return kept[0]

    def _are_two(self, place: int, other: int) -> bool:
        """Some servers draw their ids from a few, and mocks repeat one."""
        one, two = self.spans[place], self.spans[other]
        apart = one.trace != two.trace or (not one.id and one.time != two.time and one.time > 0 < two.time)
        call = self._call(place)
        return apart and len(call.detail.response) < _LONG_ID and differ(call, self._call(other), 0)

    def _call(self, place: int) -> Call:
        call = self.calls[place]
        assert call is not None
        return call

    def _ancestors(self, place: int) -> set[int]:
        found = set[int]()
        while (place := self.parents[place]) >= 0 and place not in found and len(found) < _MAX_DEPTH:
            found.add(place)
        return found


def _may_be_one(span: Call, log: Call) -> bool:
    if span.detail.response and log.detail.response:
        return span.detail.response == log.detail.response
    return not differ(span, log, 0)
