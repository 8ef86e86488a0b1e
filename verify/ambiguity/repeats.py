"""Asking again, to see whether the builds and the contract's validators keep to their answers.

The ambiguity counts only each build's first answer to each input, so no repeat can move it. The repeats measure
something else: a build's *unsteadiness*, the chance that two calls on the same input disagree. A build that strays
from its usual answer on 5% of calls has an unsteadiness of 2 * 0.05 * 0.95 = 9.5%.

The rate is taken on a sample that is drawn without a look at the answers. The inputs on which builds disagree are
repeated as well, but count in the rate only if they were drawn: an unsteady build is likelier to change on those.
"""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import cycle, islice
from typing import NamedTuple, TypeVar

from verify.ambiguity.intervals import Interval, hoeffding
from verify.ambiguity.reading.request import Request
from verify.ambiguity.running.clock import Clock
from verify.ambiguity.running.host import Host
from verify.ambiguity.table import Table
from verify.ambiguity.values import Json, parsed

Item = TypeVar("Item")

_SAMPLE = {"function": 2000, "cli": 100}  # inputs, by driver; --exact takes them all
_FEWEST = 200  # repeats before an answer is called exact; a build that strays on 5% of calls passes once in 28,000
_EXTRA_SECONDS = 2.0  # for making up that number on a small domain


@dataclass(frozen=True)
class Unsteadiness:
    """How often a build gives another answer when it is asked again.

    Attributes
    ----------
    steady : bool
        Whether it kept to its answers in every repeat, inside the sample or not.
    repeated, changed : int
        The sample's inputs that it was asked twice, and those on which the two answers disagree.
    skipped : int
        The sample's inputs that were not asked again, because that takes too long or the run stopped.
    """

    steady: bool
    repeated: int
    changed: int
    skipped: int

    @property
    def rate(self) -> Fraction | None:
        """The estimated chance that two calls on one input disagree. None if nothing was repeated."""
        return Fraction(self.changed, self.repeated) if self.repeated else None

    @property
    def interval(self) -> Interval:
        """The rate's 95% interval. Its upper end allows that every skipped input would have changed."""
        if not (size := self.repeated + self.skipped):
            return Fraction(0), Fraction(1)
        fewest, most = Fraction(self.changed, size), Fraction(self.changed + self.skipped, size)
        return hoeffding(fewest, size)[0], hoeffding(most, size)[1]


class UnsteadyValidator(NamedTuple):
    """A model of the contract that judged some values differently the second time, and the shortest of them."""

    model: str  # Input or Output; `observe` counts as a part of Output
    values: int
    example: Json


class Repeats:
    """What has been found stays at hand if the run is stopped midway."""

    def __init__(self, request: Request, table: Table, host: Host, clock: Clock) -> None:
        self._request, self._table, self._host, self._clock = request, table, host, clock
        self._builds, self._rng = range(len(request.builds)), random.Random(request.seed)
        self._sample: set[str] = set()
        self._repeated, self._changed = [0] * len(self._builds), [0] * len(self._builds)
        self.validators: list[UnsteadyValidator] = []

    def unsteadiness(self, build: int) -> Unsteadiness:
        repeated, steady = self._repeated[build], build not in self._table.unsteady
        return Unsteadiness(steady, repeated, self._changed[build], len(self._sample) - repeated)

    def run(self, requests: Sequence[str]) -> None:
        """Ask each build once more, in a new process and backwards, which shows a state that calls leave behind."""
        table, exact = self._table, self._request.exact
        self._sample = set(self._drawn(requests))
        chosen = [r for r in reversed(requests) if r in self._sample or table.verdicts[r].differences]
        # Waiting out a hang again is worth it only for an exact answer, or for the rate of a build known to vary.
        slow = {b: [] if exact else [r for r in chosen if table.rows[r][b].takes_a_wait] for b in self._builds}
        self._count({build: _without(chosen, slow[build]) for build in self._builds}, afresh=True)
        self._count({build: slow[build] for build in sorted(table.unsteady)}, afresh=False)
        if exact and not table.unsteady:
            self._make_up_the_number([request for request in requests[:_FEWEST] if not table.is_slow(request)])
        self._validate_again(requests)

    def _drawn(self, items: Sequence[Item]) -> Sequence[Item]:
        most = _SAMPLE["cli" if self._request.contract.driver == "cli" else "function"]
        return items if self._request.exact or len(items) <= most else self._rng.sample(items, most)

    def _count(self, asked: dict[int, list[str]], afresh: bool) -> None:
        for build, request, changed in self._table.ask_again(asked, afresh):
            if request in self._sample:
                self._repeated[build] += 1
                self._changed[build] += changed

    def _make_up_the_number(self, requests: Sequence[str]) -> None:
        """One repeat of a few inputs would often miss a build that varies. Batches double, as a build may be slow."""
        calls, size = islice(cycle(requests), max(0, _FEWEST - len(self._sample))), 1
        until = time.monotonic() + min(_EXTRA_SECONDS, self._clock.remaining() / 10)
        while time.monotonic() < until and not self._table.unsteady and (batch := list(islice(calls, size))):
            list(self._table.ask_again(dict.fromkeys(self._builds, batch)))
            size *= 2

    def _validate_again(self, accepted: Sequence[str]) -> None:
        def again(values: Sequence[Item]) -> list[Item]:
            rounds = -(-_FEWEST // len(values)) if values and self._request.exact else 1
            return list(reversed(self._drawn(values))) * rounds

        inputs = again([*((text, True) for text in accepted), *((text, False) for text in self._host.refused)])
        self._note("Input", self._host.judged_otherwise(inputs))
        self._note("Output", self._table.validated_otherwise(again(self._table.raw_outputs())))

    def _note(self, model: str, texts: set[str]) -> None:
        if texts:
            self.validators.append(UnsteadyValidator(model, len(texts), parsed(min(sorted(texts), key=len))))


def _without(requests: list[str], left_out: Sequence[str]) -> list[str]:
    return [request for request in requests if request not in unwanted] if (unwanted := set(left_out)) else requests
