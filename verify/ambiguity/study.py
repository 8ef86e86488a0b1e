"""One run of `diff`: start the processes, gather the inputs, run them, and end the processes."""

import hashlib
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from verify.ambiguity.concluding import Evidence, conclude, require_answers
from verify.ambiguity.explaining.splits import Explainer
from verify.ambiguity.explaining.tracing import Check
from verify.ambiguity.explaining.trials import Trials
from verify.ambiguity.inputs.boundaries.search import Boundaries
from verify.ambiguity.inputs.constants import find_constants
from verify.ambiguity.inputs.domains import MAX_EXACT, Domain, OpenDomain, domain_of, size_in_words
from verify.ambiguity.inputs.generation import Generator
from verify.ambiguity.inputs.pool import BATCH, Entry, Pool, property_inputs
from verify.ambiguity.inputs.schemas import Schema
from verify.ambiguity.inputs.search import search
from verify.ambiguity.inputs.symbola import SymbolaPool
from verify.ambiguity.reading.request import Request
from verify.ambiguity.repeats import Repeats
from verify.ambiguity.results import Diff
from verify.ambiguity.running.clock import Clock, Stopped
from verify.ambiguity.running.host import Host
from verify.ambiguity.running.runners import Runner
from verify.ambiguity.running.staging import stage
from verify.ambiguity.table import Table
from verify.ambiguity.values import Json, identity
from verify.errors import InputError, Interrupted, located, printable
from verify.reading.notes import with_notes
from verify.runtime.anytime import Deadline
from verify.runtime.channel import GRACE

_WHOLE = 10  # a domain is run whole if it has at most this many times the schema's cases


def carry_out(request: Request, deadline: Deadline, progress: Callable[[str], None]) -> Diff:
    """The work has a thread of its own, so that Ctrl-C never lands in the middle of an exchange with a child."""
    clock = Clock(deadline)
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(_work, request, clock, progress)
        try:
            while not wait([future], 0.1).done:
                pass
        except BaseException as error:
            clock.interrupt()
            if not isinstance(error, KeyboardInterrupt):
                raise
    try:
        result = future.result()
    except Stopped:
        if clock.interrupted:
            raise KeyboardInterrupt from None
        raise InputError("timeout: it ran out before every build had answered one input") from None
    if clock.interrupted:
        raise Interrupted(result)
    return result


def _work(request: Request, clock: Clock, progress: Callable[[str], None]) -> Diff:
    with ExitStack() as stack:

        def scratch() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))

        contract, seconds = request.contract, request.call_seconds
        home = scratch()
        staged = [stage(build, contract, home / str(number)) for number, build in enumerate(request.builds)]
        runners = [
            Runner(build, contract, clock, scratch(), seconds, request.adapt, place)
            for build, place in zip(request.builds, staged, strict=True)
        ]
        host = Host(contract, clock, home, seconds, staged)
        stack.callback(host.close)
        stack.callback(_dismiss, runners, clock)
        table = Table(contract, host, runners)
        stack.callback(table.close)
        if contract.driver == "hints":  # the builds wait for their bindings
            host.load()
            digest = hashlib.sha256(identity(host.schema).encode()).hexdigest()
            request = replace(request, contract=replace(contract, digest=f"sha256:{digest}"))
        for runner in runners:
            runner.start()
        if contract.driver != "hints":
            host.load()
        evidence = _Study(request, host, table, runners, clock, progress).run()
    return with_notes(conclude(request, evidence), host.notes)


def _dismiss(runners: Sequence[Runner], clock: Clock) -> None:
    for runner in runners:
        runner.hang_up()
    until = time.monotonic() + min(GRACE, clock.remaining())
    for runner in runners:
        runner.close(max(0, until - time.monotonic()))


class _Study:
    def __init__(
        self,
        request: Request,
        host: Host,
        table: Table,
        runners: Sequence[Runner],
        clock: Clock,
        progress: Callable[[str], None],
    ) -> None:
        self._request, self._host, self._table, self._runners = request, host, table, runners
        self._clock, self._progress = clock, progress
        self._pool = Pool(request.contract, host, self._catch_up)
        self._realistic = Pool(request.contract, host, clock.check)
        self._caught_up = 0  # the entries of the pool that were run while more were gathered
        examples = request.contract.examples.items()
        self._checks = {name: Check([value], name in request.contract.raises) for name, value in examples}
        self._symbola = (
            None if request.contract.driver == "hints" else SymbolaPool(self._pool, table, request.seed, clock)
        )
        self._symbola_entries: list[Entry] = []
        self._covered = False  # whether the pool holds the whole domain
        self._listed = False  # whether it holds nothing else
        self._unlisted: list[Entry] = []  # the valid examples that it lacks all the same

    @cached_property
    def _generator(self) -> Generator:
        request = self._request
        matches = cache(lambda pattern: self._host.matches(pattern, request.seed))
        constants = find_constants(request.contract, request.builds, self._host.constants)
        return Generator(Schema(self._host.schema), constants, matches, request.seed)

    def run(self) -> Evidence:
        request, table, domain, finished = self._request, self._table, self._domain(), False
        repeats = Repeats(request, table, self._host, self._clock)
        with suppress(Stopped):
            self._gather(domain)
            self._progress("repeating calls")
            repeats.run(list(dict.fromkeys(e.request for e in [*self._pool.entries, *self._realistic.entries])))
            finished = True
        entries, realistic = (
            [e for e in pool.entries if e.request in table.rows] for pool in (self._pool, self._realistic)
        )
        if not entries:
            raise Stopped
        require_answers(request, [table.rows[entry.request] for entry in entries])
        crashes = self._host.validator_crashes()  # before shrinking tries inputs that would not count anyway
        self._progress("shrinking witnesses")
        trials = Trials(request.contract, self._host, table, self._clock, entries, request.exact)
        explainer = Explainer(trials, Schema(self._host.schema), self._generator, request.scale, self._checks)
        causes = explainer.explain(entries, table.verdicts, fold=not (request.exact or request.pool_only))
        stop: Any = None if finished else "interrupt" if self._clock.interrupted else "timeout"
        return Evidence(
            table=table,
            runners=self._runners,
            repeats=repeats,
            entries=entries,
            realistic=realistic,
            symbola=self._symbola_entries,
            intake=self._pool.intake,
            causes=causes,
            domain=domain.size if domain else None,
            covered=self._covered,
            enumerated=len(self._pool.entries) if self._listed else None,
            unlisted=[entry for entry in self._unlisted if entry.request in table.rows],
            stop=stop,
            crashes=crashes,
        )

    def _domain(self) -> Domain | None:
        try:
            domain = domain_of(Schema(self._host.accepted))
        except OpenDomain as error:
            if self._request.exact:
                raise InputError(f"--exact needs a finite domain, but {error}") from None
            return None
        if self._request.exact and domain.size > MAX_EXACT:
            size = size_in_words(domain.size)
            raise InputError(f"--exact runs {MAX_EXACT:,} inputs at most, and the schema allows {size}")
        return domain

    def _gather(self, domain: Domain | None) -> None:
        request, pool = self._request, self._pool
        if file := request.realistic:
            self._realistic.add_file(file.name, file.inputs, file.lines)
            with located(file.path):
                if not self._realistic.entries:
                    raise InputError(f"holds no input that the contract accepts{self._crashed()}")
        if request.exact and domain:
            self._enumerate(domain)
            self._listed, self._unlisted = True, pool.lacks(request.contract.examples)
        elif not request.pool_only:
            self._generate()
        for file in request.pools:
            pool.add_file(file.name, file.inputs, file.lines)
        sampled = not (request.exact or request.pool_only)
        for build in request.builds if sampled else ():
            origin = f"pool:probes-{build.name}.jsonl"
            pool.add("pool", ((probe, origin) for reading in build.readings for probe in reading.probes))
        if sampled:
            self._add_from_schema(domain)
        if not pool.entries:
            source = ", ".join(file.path for file in request.pools) if request.pool_only else request.contract.folder
            with located(
                "the type hints" if request.contract.driver == "hints" and not request.pool_only else str(source)
            ):
                raise InputError(f"there is no input that the contract accepts{self._crashed()}")
        self._run(pool.entries)
        self._run([*self._realistic.entries, *self._unlisted])
        if sampled:
            self._progress("searching")
            self._search()
        elif request.exact and any(c.startswith("test_") for each in request.contract.obligations for c in each.checks):
            self._properties()

    def _search(self) -> None:
        request, pool, table, clock = self._request, self._pool, self._table, self._clock
        generator, spent = self._generator, 0
        if self._symbola:
            self._symbola_entries, spent = self._symbola.search(request.search)
        if not self._covered:
            Boundaries(request, pool, table, self._host, generator, clock).search(request.search)
        search(pool, table, self._host, generator, request.scale, request.search, spent, clock)

    def _catch_up(self) -> None:
        """Run what has been gathered, so that a large budget leaves something to report when time is up."""
        self._clock.check()
        self._progress(f"{len(self._pool.entries):,} inputs gathered")
        self._table.run(entry.request for entry in self._pool.entries[self._caught_up :])
        self._caught_up = len(self._pool.entries)

    def _crashed(self) -> str:
        return printable(f"; {crashes}") if (crashes := self._host.validator_crashes()) else ""

    def _enumerate(self, domain: Domain) -> None:
        self._progress("listing the domain")
        values = iter(domain.values())
        while chunk := list(islice(values, BATCH)):
            self._clock.check()
            self._pool.add("schema", ((value, "schema") for value in chunk))
        self._covered = True

    def _generate(self) -> None:
        examples = self._request.contract.examples
        self._run(self._pool.add("example", ((value, origin) for origin, value in examples.items())))
        self._pool.add("property", self._properties())
        # A blind edit often gives nothing new and valid. That attempt is made again, with the schema in view.
        made = self._symbola.mutate(self._request.mutations) if self._symbola else 0
        self._pool.add_mutations(self._generator, self._request.mutations - made)

    def _add_from_schema(self, domain: Domain | None) -> None:
        if domain and domain.size <= min(MAX_EXACT, _WHOLE * self._request.schema_cases):
            self._enumerate(domain)
        else:
            self._pool.add_from_schema(self._generator, self._request.schema_cases)

    def _properties(self) -> list[tuple[Json, str]]:
        self._progress("running the properties")
        found = property_inputs(self._host, self._table, self._request.property_cases, self._request.seed)
        for value, name in found:
            self._checks.setdefault(name, Check([])).inputs.append(value)
        return found

    def _run(self, entries: Iterable[Entry]) -> None:
        requests = (entry.request for entry in entries)
        self._table.run(requests, lambda done, total: self._progress(f"{done:,} of {total:,} inputs run"))
