"""Error and checker rates, from verdicts and ground truth.

Each model call is paired with the first verdict on it. The error rate is the share of calls that ground truth shows to
be wrong. The false-accept rate is the share of those that were accepted, and the false-reject rate is the share of the
right ones that were rejected. So if 10 of 100 calls are wrong and 1 of them passes, both of the first two are 10%.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from verify.costs.numerics.tails import clopper_pearson, fisher_p_value
from verify.costs.traces.calls import Call
from verify.costs.wording import chance

CONFIDENCE = Fraction(95, 100)
_MAX_SET_ASIDE = 20


@dataclass(frozen=True)
class Rate:
    """`count` of `trials`. `low` and `high` are the ends of Clopper and Pearson's exact 95% interval."""

    count: int
    trials: int

    @property
    def estimate(self) -> Fraction:
        return Fraction(self.count, self.trials)

    @cached_property
    def _interval(self) -> tuple[float, float]:
        return clopper_pearson(self.count, self.trials, CONFIDENCE)

    @property
    def low(self) -> float:
        return self._interval[0]

    @property
    def high(self) -> float:
        return self._interval[1]

    def to_json(self) -> dict[str, Any]:
        return {
            "count": self.count,
            "trials": self.trials,
            "estimate": float(self.estimate),
            "low": self.low,
            "high": self.high,
        }

    def __str__(self) -> str:
        return f"{chance(self.estimate)} ({self.count:,} of {self.trials:,}; {chance(self.low)} to {chance(self.high)})"


@dataclass(slots=True)
class Run:
    """One chain. `failed` says whether the last call of some step is wrong, and is None if that is not known."""

    calls: int = 0
    checks: int = 0
    segment_checks: int = 0
    steps: int = 0
    failed: bool | None = False


class _Candidate(NamedTuple):
    correct: bool | None
    accepted: bool | None  # by its first check: later ones need not be independent of that
    evaluation: str = ""  # the name of that check, if it has one


class Judgements:
    """Pairs each verifier call with the latest model call of its chain and step."""

    def __init__(self) -> None:
        self._latest: dict[tuple[object, str], _Candidate] = {}
        self._shared: dict[tuple[bool | None, bool | None, str], _Candidate] = {}
        self._errors: dict[str, list[int]] = defaultdict(lambda: [0, 0])
        self._verdicts = {False: [0, 0], True: [0, 0]}  # by ground truth: the wrong verdicts, and all
        self.runs: dict[object, Run] = defaultdict(Run)
        self.rivals: set[str] = set()  # the evaluations that judge a call which another judges too

    def add(self, call: Call) -> None:
        key = call.chain, call.step
        names = call.detail.evaluations
        if len(names) > 1:
            self.rivals.update(names)
        name = names[0] if names else ""
        if call.kind == "model":
            self.runs[call.chain].calls += 1
            if key in self._latest:
                self._close(call.step, self._latest[key])
            self._hold(key, call.correct, call.accepted, name)
        elif call.kind == "verifier" and call.segment:
            self.runs[call.chain].segment_checks += 1
        elif call.kind == "verifier":
            self.runs[call.chain].checks += 1
            if key in self._latest:
                correct, accepted, first = self._latest[key]
                if name and first and name != first:
                    self.rivals.update((name, first))
                correct = call.correct if correct is None else correct
                self._hold(key, correct, call.accepted if accepted is None else accepted, first or name)
            else:
                self._close(None, _Candidate(call.correct, call.accepted))

    def _hold(self, key: tuple[object, str], correct: bool | None, accepted: bool | None, name: str) -> None:
        fields = correct, accepted, name
        self._latest[key] = self._shared.get(fields) or self._shared.setdefault(fields, _Candidate(*fields))

    def _close(self, step: str | None, candidate: _Candidate) -> None:
        if candidate.correct is None:
            return
        if step is not None:
            self._errors[step][0] += not candidate.correct
            self._errors[step][1] += 1
        if candidate.accepted is not None:
            self._verdicts[candidate.correct][0] += candidate.accepted != candidate.correct
            self._verdicts[candidate.correct][1] += 1

    def finish(self) -> tuple[dict[str, Rate], dict[str, Rate]]:
        """The rates of the whole trace, and the error rate of each step."""
        for (chain, step), candidate in self._latest.items():
            self._close(step, candidate)
            run = self.runs[chain]
            run.steps += bool(step)
            if run.failed is not True and not candidate.correct:
                run.failed = True if candidate.correct is False else None
        for run in self.runs.values():
            run.failed = run.failed if run.steps else None
        pooled = [sum(counts[k] for counts in self._errors.values()) for k in (0, 1)]
        counts = {"error": pooled}
        if not self.rivals:
            counts |= {"false_accept": self._verdicts[False], "false_reject": self._verdicts[True]}
        steps = list(filter(None, self._errors))
        if all(re.fullmatch("[0-9]{1,18}", step) for step in steps):
            steps.sort(key=int)
        else:  # in the order in which they first ran
            steps = [step for step in dict.fromkeys(step for _, step in self._latest) if step and step in self._errors]
        return {name: Rate(*pair) for name, pair in counts.items() if pair[1]}, {
            s: Rate(*self._errors[s]) for s in steps
        }


def step_p_values(steps: dict[str, Rate]) -> dict[str, float]:
    """Fisher's exact test of each step against the others.

    A step that stands out is set aside before the rest are tested again, or it would make them look odd too.
    """
    found, rest = dict[str, float](), dict(steps)
    for _ in range(_MAX_SET_ASIDE):
        if len(rest) < 2:
            break
        count, trials = sum(rate.count for rate in rest.values()), sum(rate.trials for rate in rest.values())
        tests = {rate: fisher_p_value(rate.count, rate.trials, count, trials) for rate in set(rest.values())}
        found |= {step: tests[rate] for step, rate in rest.items()}
        oddest = min(rest, key=lambda step: (found[step], -rest[step].estimate))
        if found[oddest] * len(steps) >= 1 - CONFIDENCE:
            break
        del rest[oddest]
    return found
