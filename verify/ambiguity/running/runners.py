"""Asking one build, whatever it does."""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from verify.ambiguity.children.replies import ERROR, GAPS, LOAD_FAILURE, NOTE, OUTPUT, crash
from verify.ambiguity.reading.builds import Build
from verify.ambiguity.reading.contract import Contract
from verify.ambiguity.running.clock import Clock, Stopped
from verify.ambiguity.running.lines import Child, Hung
from verify.ambiguity.running.staging import Staged
from verify.ambiguity.values import parsed, written
from verify.runtime.processes import Died

_LOADING = 10.0  # seconds for a process to start, beyond those for a call
_SHORTEST = 0.25  # deadline, in seconds
_GAPS_SECONDS = 2.0  # for a call that records gaps, beyond what the build's own pace suggests
_BATCH = 5000
_HANGS = 2  # at the full deadline, before it may be shortened
_FAILURES = 20  # with no answer yet, before a few calls decide whether the build works at all
_HANG = 7  # failures, for which a hang counts
_RELOADS = 3  # failures in a row to load a build that has answered before, at which it is taken for broken


class Runner:
    """A build's process, which is started again as often as it takes to keep a failure to its own input."""

    def __init__(
        self, build: Build, contract: Contract, clock: Clock, scratch: Path, seconds: float, adapt: bool, staged: Staged
    ):
        self._staged, self._tells_gaps = staged, not build.command
        self.build, self._contract, self._clock, self._scratch = build, contract, clock, scratch
        self._seconds, self._adapt = seconds, adapt
        self._child: Child | None = None
        self._ready = self._used = self._answered = self._announced = False
        self._hash_seed = self._hangs = self._failures = self._failed_loads = 0
        self._slowest, self._startup, self._asked = 0.0, _LOADING / 2, 0.0
        self._call_folder: str | None = None
        self._retried: str | None = None  # how the last process died on the request at hand
        self.broken: bytes | None = None  # the reply to everything, once the build is known not to run
        self.given_up = False  # it is taken for broken on the evidence of the examples
        self.notes: dict[str, str] = {}  # trouble that cost no input its answer, by kind

    def start(self) -> Child:
        if self._child is None:
            build, contract = self.build, self._contract
            if contract.driver == "cli":
                job: tuple[str, Sequence[object]] = "programs:serve_cli", build.command
            elif build.command:
                job = "programs:serve_command", [build.folder, *build.command]
            else:
                job = (
                    "functions:serve",
                    [self._staged.path, self._staged.function, contract.folder, self._staged.binding],
                )
            self._child, self._ready, self._used = Child(*job, self._scratch, self._hash_seed), False, False
        return self._child

    def announce(self, requests: Sequence[str]) -> None:
        """Let a process that is ready start on the requests with which `ask` is called next."""
        if self._child and self._ready and requests and not self.broken and self._child.is_running:
            self._child.send(requests)
            self._announced = True

    def ask(self, requests: Sequence[str], afresh: bool = False) -> list[bytes]:
        """A reply to each request; to the first few only, if the run is stopped."""
        replies: list[bytes] = []
        if afresh:
            self.close(0.5)
            self._hash_seed += 1
            self.broken = self.broken if self.given_up else None  # an import may have failed by chance
        with suppress(Stopped):
            while len(replies) < len(requests) and not self.broken:
                self._clock.check()
                self._exchange(requests, replies)
                if self._failures >= _FAILURES and not self._answered and self._contract.examples:
                    self._examine(requests[len(replies) :])
        if self.broken:
            replies += [self.broken] * (len(requests) - len(replies))
        return replies

    def gaps(self, requests: Sequence[str]) -> list[bytes]:
        """The gaps of a Python build's comparisons on the first requests, until it fails once. That is no trouble."""
        replies: list[bytes] = []
        if self._tells_gaps and requests and not self.broken and self._child and self._ready:
            self._child.awaited = len(requests)
            self._child.send([GAPS + request for request in requests])
            try:
                while len(replies) < len(requests):
                    line = self._child.line(min(self._deadline(), _GAPS_SECONDS + 20 * self._slowest), self._clock)
                    replies.append(line if line.startswith(OUTPUT) else OUTPUT + b"{}")
            except (Hung, Died):
                self._tells_gaps = False
                self.close(0)
        return replies

    def _exchange(self, requests: Sequence[str], replies: list[bytes]) -> None:
        """Get some more replies, from one process."""
        child = self.start()
        if not self._ready and not self._load(child, replies):
            return
        # A function dies in the call at hand, unless it was dead before. Of a command, `programs` tells the two apart.
        in_call = not self.build.command and (self._announced or child.is_running)
        batch = requests[len(replies) : len(replies) + (_BATCH if self._answered else 1)]
        child.awaited = len(batch)
        if not self._announced:
            child.send(batch)
        self._announced = False
        try:
            wanted = len(replies) + len(batch)
            while len(replies) < wanted and not self.broken:
                replies.append(reply := self._reply(child))
                if reply.startswith(LOAD_FAILURE):
                    self.broken = reply
                replies += child.arrived((OUTPUT, ERROR)) if self._answered else ()
            return
        except Stopped:
            if time.monotonic() - self._asked > _SHORTEST:
                self.notes["unfinished"] = f"was still working on {requests[len(replies)][:80]} when the run stopped"
            raise
        except Hung:
            if (seconds := self._deadline()) < self._seconds:
                self.notes.setdefault("shortened", f"kept hanging, so later calls had {seconds:.2g} s or so")
            replies.append(crash("hang", f"gave no answer in {round(seconds, 2):g} s"))
            self._hangs, self._failures = self._hangs + 1, self._failures + _HANG - 1
            self._startup /= 1 if self._answered else 2
        except Died as death:
            if (
                self._used and not in_call
            ):  # it may have been dying of an earlier input, so a new process gets this one again
                self._retried = str(death)
                self.close(0)
                return
            replies.append(crash("death", str(death)))
        self._retried = None
        self._failures += 1
        self.close(0)

    def _load(self, child: Child, replies: list[bytes]) -> bool:
        try:
            line = child.line(self._seconds + _LOADING, self._clock)
        except (Hung, Died) as error:
            line = crash("load", f"{str(error) or f'took over {self._seconds + _LOADING:g} s'} while being imported")
        self._ready = line == OUTPUT
        self._failed_loads = 0 if self._ready else self._failed_loads + 1
        if not self._ready and self._answered and self._failed_loads < _RELOADS:
            replies.append(crash("death", f"{parsed(line[1:].decode())[1]}, when started again"))
            self.close(0)
        elif not self._ready:
            self.broken = line
        return self._ready

    def _deadline(self) -> float:
        """A build that keeps hanging would use up the run, so it then gets 20 times its slowest answer."""
        if self._adapt and self._answered and self._hangs >= _HANGS:
            return min(self._seconds, max(_SHORTEST, 20 * self._slowest))
        return self._seconds

    def _reply(self, child: Child) -> bytes:
        starting = False
        while True:
            self._asked = time.monotonic()
            line = child.line(self._deadline() + starting * self._startup, self._clock)
            if not line.startswith(NOTE):
                break
            kind, text = parsed(line[1:].decode())
            if kind == "start":
                starting = True
            elif kind == "scratch":
                self._call_folder = text
            else:
                self.notes.setdefault(kind, text)
        elapsed = time.monotonic() - self._asked
        if self._retried:
            self.notes.setdefault("restart", f"{self._retried}, but answered once started again")
        self._used, self._retried = True, None
        if not line.startswith((OUTPUT, ERROR)):
            self._failures += 1
            return line
        if starting:  # a command gives no sign when it is ready, so its first call includes its start
            self._startup = max(3 * elapsed, self._startup if self._answered else 0.5)
        elif elapsed > self._slowest:
            self._slowest = elapsed
        self._answered = True
        return line

    def _examine(self, rest: Sequence[str]) -> None:
        """Give up on a build that has answered nothing, if it fails on two examples and two of the rest as well."""
        examples, replies = [written(example) for example in self._contract.examples.values()], list[bytes]()
        requests = list(dict.fromkeys([examples[0], examples[-1], *rest[len(rest) // 2 :][:1], *rest[-1:]]))
        while len(replies) < len(requests) and not self._answered and not self.broken:
            self._exchange(requests, replies)
        if replies and not self._answered and not self.broken:
            kind, text = parsed(replies[0][1:].decode())
            hint = " (does it flush each reply?)" if kind == "hang" and self._contract.driver != "cli" else ""
            self.broken = crash("load", f"answers not even the examples: it {text}{hint * bool(self.build.command)}")
            self.given_up = True

    def hang_up(self) -> None:
        if self._child:
            self._child.hang_up()

    def close(self, seconds: float) -> None:
        """End the process, which may take some seconds to leave by itself."""
        child, self._child, self._announced = self._child, None, False
        if child:
            child.close(seconds)
            if child.printed:
                self.notes.setdefault("printing", f"printed {child.printed!r}")
        if self._call_folder:
            shutil.rmtree(self._call_folder, ignore_errors=True)
            self._call_folder = None
