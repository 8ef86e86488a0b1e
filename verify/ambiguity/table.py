"""What every build does on every input that has been run, and how they compare."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from typing import TypeAlias

from verify.ambiguity.children.replies import CRASH, ERROR, OUTPUT
from verify.ambiguity.outcomes import Outcome, difference, grouped, raised
from verify.ambiguity.reading.contract import Contract
from verify.ambiguity.running.clock import Stopped
from verify.ambiguity.running.host import Host
from verify.ambiguity.running.runners import Runner
from verify.ambiguity.values import parsed, written
from verify.ambiguity.verdicts import Verdict

_CHUNK = 5000
Gaps: TypeAlias = dict[tuple[int, str], float]  # by build and comparison: its left side less its right


class Table:
    """A row holds each build's first answer to a request. Asking again never alters it."""

    def __init__(self, contract: Contract, host: Host, runners: Sequence[Runner]) -> None:
        self._contract, self._host, self._runners = contract, host, runners
        self._threads = ThreadPoolExecutor(len(runners))
        self._by_reply: dict[bytes, Outcome] = {}
        self._by_dump: dict[bytes, Outcome] = {}
        self._interned: dict[object, Verdict] = {}
        self.rows: dict[str, tuple[Outcome, ...]] = {}
        self.verdicts: dict[str, Verdict] = {}
        self.changes: dict[str, dict[int, Outcome]] = {}  # by request and build: another answer, given on repeat
        self.unsteady: set[int] = set()  # the builds among those

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def run(self, requests: Iterable[str], progress: Callable[[int, int], None] | None = None) -> None:
        """Fill in the rows. If the run is stopped, those that all builds have answered are kept."""
        new = [request for request in dict.fromkeys(requests) if request not in self.rows]
        step = min(_CHUNK, max(100, len(new) // 10))
        for start in range(0, len(new), step):
            if progress:
                progress(start, len(new))
            chunk = new[start : start + step]
            replies = self._ask(self._runners, [chunk] * len(self._runners))
            answered = chunk[: min(map(len, replies))]
            for request, row in zip(answered, zip(*self._outcomes(answered, replies), strict=True), strict=True):
                self._store(request, row)
            if len(answered) < len(chunk):
                raise Stopped

    def _ask(
        self, runners: Sequence[Runner], asked: Sequence[Sequence[str]], afresh: bool = False
    ) -> list[list[bytes]]:
        """The builds work at the same time. For a single call, threads would take longer than the call does."""
        if afresh or max(map(len, asked)) > 1:
            return list(self._threads.map(Runner.ask, runners, asked, [afresh] * len(runners)))
        for runner, requests in zip(runners, asked, strict=True):
            runner.announce(requests)
        return list(map(Runner.ask, runners, asked))

    def _outcomes(self, requests: Sequence[str], columns: Sequence[Sequence[bytes]]) -> list[list[Outcome]]:
        """Turn builds' replies into outcomes. Each distinct output is validated once."""
        keys = [column[: len(requests)] for column in columns]
        if self._host.observes:  # what is observed may depend on the input
            keys = [[b"%s\n%s" % (key, r.encode()) for key, r in zip(column, requests, strict=True)] for column in keys]
        new = dict.fromkeys(key for column in keys for key in column if key not in self._by_reply)
        outputs = [key for key in new if key.startswith(OUTPUT)]
        dumps = dict(zip(outputs, self._host.outputs([key[1:].decode() for key in outputs]), strict=True))
        for key in new:
            dump = dumps.get(key) or key.partition(b"\n")[0]
            if dump not in self._by_dump:
                self._by_dump[dump] = self._outcome(dump)
            self._by_reply[key] = self._by_dump[dump]
        return [[self._by_reply[key] for key in column] for column in keys]

    def _outcome(self, line: bytes) -> Outcome:
        content = parsed(line[1:].decode())
        if line.startswith(ERROR):
            return raised(content, self._contract.errors)
        return (
            Outcome("crash", content[1], trouble=content[0]) if line.startswith(CRASH) else Outcome("output", content)
        )

    def _store(self, request: str, row: tuple[Outcome, ...]) -> None:
        if row.count(row[0]) == len(row) and (verdict := self._interned.get(row[0].kind)):
            self.rows[request], self.verdicts[request] = row, verdict
            return
        distinct = list(dict.fromkeys(row))
        tolerance, fields = self._contract.tolerance, self._host.fields
        found = tuple([difference(a, b, tolerance, fields) for a, b in combinations(distinct, 2)])
        pattern = tuple(map(distinct.index, row))
        key = (pattern, found, tuple([outcome.kind for outcome in distinct])) if found else row[0].kind
        if key not in self._interned:
            between = dict(zip(combinations(range(len(distinct)), 2), found, strict=True))
            between |= {(j, i): each for (i, j), each in between.items()}
            for (i, j), each in between.items():
                # An outcome that agrees with both may be the intended one.
                if each and any(not between.get((i, k)) and not between.get((j, k)) for k in range(len(distinct))):
                    between[i, j] = each._replace(sure=None)
            pairs = combinations(range(len(row)), 2)
            differences = {(a, b): each for a, b in pairs if (each := between.get((pattern[a], pattern[b])))}
            groups = grouped(range(len(row)), lambda a, b: (a, b) not in differences)
            self._interned[key] = Verdict(differences, tuple(map(tuple, groups)), tuple(o.kind for o in row))
        self.rows[request], self.verdicts[request] = row, self._interned[key]

    def gaps(self, requests: Sequence[str]) -> list[Gaps]:
        """What the Python builds' comparisons come to on each request. No row is filled."""
        found: list[Gaps] = [{} for _ in requests]
        for build, replies in enumerate(self._threads.map(lambda runner: runner.gaps(requests), self._runners)):
            for gaps, reply in zip(found, replies, strict=False):
                gaps |= {(build, site): gap for site, gap in parsed(reply[1:].decode()).items()}
        return found

    def consensus(self, request: str) -> Outcome:
        """The outcome of most builds, whatever their names. A crash is the last choice."""
        if request not in self.rows:
            self.run([request])
        if len(set(row := self.rows[request])) == 1:
            return row[0]
        votes = Counter(row)
        return min(votes, key=lambda each: (each.kind == "crash", -votes[each], each.kind, written(each.value)))

    def is_slow(self, request: str) -> bool:
        """Whether an input costs a build its process, so that others like it should be tried sparingly."""
        return any(outcome.costs_a_process for outcome in self.rows[request])

    def forget(self, requests: Iterable[str]) -> None:
        """Drop some rows, so that `run` asks for them anew. Those that took a wait are kept."""
        for request in requests:
            if request in self.rows and not any(outcome.takes_a_wait for outcome in self.rows[request]):
                del self.rows[request], self.verdicts[request]

    def ask_again(self, asked: Mapping[int, Sequence[str]], afresh: bool = False) -> Iterator[tuple[int, str, bool]]:
        """Repeat each build's requests, in a new process if `afresh`, and yield whether each answer changed."""
        asked = {build: requests for build, requests in asked.items() if requests}
        replies = self._ask([self._runners[build] for build in asked], list(asked.values()), afresh) if asked else []
        for (build, requests), lines in zip(asked.items(), replies, strict=True):
            answered = requests[: len(lines)]
            for request, outcome in zip(answered, self._outcomes(answered, [lines])[0], strict=True):
                first = self.rows[request][build]
                if changed := outcome is not first and bool(difference(outcome, first, self._contract.tolerance)):
                    self.changes.setdefault(request, {}).setdefault(build, outcome)
                    self.unsteady.add(build)
                yield build, request, changed
        if sum(map(len, replies)) < sum(map(len, asked.values())):
            raise Stopped

    def raw_outputs(self) -> list[bytes]:
        """The distinct replies that `Output` has validated."""
        return [reply for reply in self._by_reply if reply.startswith(OUTPUT)]

    def validated_otherwise(self, replies: Sequence[bytes]) -> set[str]:
        """Validate some of those again, and give the outputs of which the contract makes something else."""
        texts = [reply[1:].decode() for reply in replies]
        return {
            text.partition("\n")[0]
            for reply, text, dump in zip(replies, texts, self._host.outputs(texts), strict=True)
            if self._by_dump.get(dump) is not (first := self._by_reply[reply])
            and difference(self._outcome(dump), first, self._contract.tolerance)
        }
