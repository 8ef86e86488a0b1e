"""What a cost certificate claims: a policy's figures, and that it is the best, or a bound, or that there is none.

Failure. The odds that a result is wrong, plus 1, are sums and products of exponentials in the number t of checks. So
their logarithm is convex: the chance of failure falls and may then rise, and the t that meet a budget form one range.
For any t, a check after every step is the safest cut.

Cost. The proof divides all t into ranges. In each, no policy meets the budget, or a relaxation of the range (`Steps`)
has no cut that costs less than is claimed. `even` and `paths` find the rivals that stand for all cuts.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from ..reading import field, fraction, integers, require, same_items, typed
from . import even
from .figures import TOLERANCE, figure, require_near
from .laws import Chain, Cut, Steps
from .numbers import Arithmetic, OutOfWork, Undecided
from .paths import Paths


class _Question(NamedTuple):
    chain: Chain
    checks: int | None  # if the problem fixes them
    runs: list[tuple[int, int]] | None  # the segments, if it fixes those: a length, and how many in a row have it

    @property
    def safest(self) -> Cut:
        return self.chain.cut(self.runs or [(1, self.chain.n)])

    def meets(self, t: int) -> bool:
        """Whether some policy with t checks meets the budget."""
        return self.chain.budget is None or Steps(self.chain, t, t).meets(self.safest)


def check_cost(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem, status, said = certificate["problem"], certificate.get("status"), "nothing is checked"
    same_items([certificate.get("inputs")], [problem.get("inputs")], "the inputs")
    require(status in ("exact", "bounded", "infeasible"), "the status is unknown")
    require(status == "bounded" or certificate.get("lower", "absent") is None, "only bounds have a lower bound")
    question, is_retry = _read_question(problem), problem["question"] == "cost-retry"
    chain, proof = question.chain, field(certificate, "proof", dict)
    try:
        if certificate.get("policy", "absent") is None:
            return _check_no_policy(certificate, question)
        t, cut = _read_policy(certificate, question)
        steps = Steps(chain, t, t)
        _require_figures(certificate, steps, cut)
        require(steps.meets(cut), "the policy is over the budget")
        said = "the policy's cost and chance of failure are those of the laws"
        lower = None if status == "exact" else figure(certificate, "lower") * (1 - TOLERANCE)
        if lower is not None:
            require(chain.judge.sign(lambda a: (a.of(lower), steps.cost(a, cut))) <= 0, "the bound is above the cost")
        if question.checks is not None and question.runs:
            return True, f"{said}; other figures are not checked"
        if is_retry:
            require(not t or not question.meets(t - 1), "fewer checks meet the budget")
            return True, f"{said}, and no fewer checks meet the budget; other figures are not checked"
        if not _Optimum(question, steps, cut, lower).is_proved_by(proof):
            require(not proof, "the proof does not show that no policy is cheaper")
            return False, f"{said}; that no policy is cheaper comes with no proof"
    except (Undecided, OutOfWork):
        return False, f"{said}, and the exact numbers are too long to go further"
    rivals = " with these segments" if question.runs else " with these checks" * ("checks" in _given(problem))
    rivals += " within the budget" * (chain.budget is not None)
    claim = "is cheaper" if lower is None else "costs less than the lower bound"
    return True, f"{said}, and none{rivals} {claim}; other figures are not checked"


def _given(problem: dict[str, Any]) -> list[str]:
    """The parts of the policy that the user has fixed."""
    names = ["checks"] * (problem["question"] != "cost-checkpoint") + ["interval"]
    return [name for name in names if problem[name] is not None]


def _read_question(problem: dict[str, Any]) -> _Question:
    chain, checks, k = Chain(problem), problem.get("checks", "absent"), problem.get("interval", "absent")
    require(checks is None or typed(checks, int, "'checks'") >= 0, "the checks are out of range")
    require(k is None or 0 < typed(k, int, "'interval'") <= chain.n, "the interval is out of range")
    require(problem["question"] != "cost-checkpoint" or checks == 0, "checkpoints have no local checks")
    if problem["question"] == "cost-retry":
        require(k is None, "retries have no interval")
        k = chain.n
    return _Question(chain, checks, k and [run for run in ((k, chain.n // k), (chain.n % k, 1)) if all(run)])


def _require_repeats(certificate: dict[str, Any], policy: dict[str, Any]) -> None:
    """Some parts of the policy stand at the top level too."""
    question = certificate["problem"]["question"]
    for key in ["checks"] * (question != "cost-checkpoint") + ["segments", "segment_count"] * (
        question != "cost-retry"
    ):
        same_items([certificate.get(key, "absent")], [policy[key]], f"the {key.replace('_', ' ')}")


def _read_policy(certificate: dict[str, Any], question: _Question) -> tuple[int, Cut]:
    policy, chain = field(certificate, "policy", dict), question.chain
    require(certificate["status"] != "infeasible", "an infeasible answer has a policy")
    t, is_retry = field(policy, "checks", int), certificate["problem"]["question"] == "cost-retry"
    runs = [(field(run, "length", int), field(run, "count", int)) for run in field(policy, "segments", list)]
    require(t >= 0 and all(min(run) > 0 for run in runs), "the policy has a count out of range")
    covered = sum(length * times for length, times in runs)
    require(covered == (0 if is_retry else chain.n), "the segments do not cover the steps")
    kind = "local" if is_retry else "joint" if t else "rollback"
    expected = {"kind": kind, "votes": 1, "segment_count": sum(times for _, times in runs)}
    same_items([policy], [policy | expected], "the parts of the policy")
    _require_repeats(certificate, policy)
    require(question.checks in (None, t), "the checks are not those that were given")
    require(is_retry or question.runs in (None, runs), "the segments are not those that were given")
    return t, chain.cut(question.runs or runs)


def _require_figures(certificate: dict[str, Any], steps: Steps, cut: Cut) -> None:
    def failure(a: Arithmetic) -> Any:
        odds = steps.odds(a, cut)
        return odds / (a.of(1) + odds)

    require_near(certificate, "expected_cost", steps.chain.judge, lambda a: steps.cost(a, cut))
    require_near(certificate, "failure_probability", steps.chain.judge, failure)


def _check_no_policy(certificate: dict[str, Any], question: _Question) -> tuple[bool, str]:
    figures = [certificate.get(key, "absent") for key in ("expected_cost", "failure_probability")]
    require(certificate["status"] != "exact" and figures == [None, None], "figures are claimed of no policy")
    _require_repeats(certificate, {"checks": None, "segments": [], "segment_count": None})
    if certificate["status"] == "bounded":
        return False, "nothing is checked, since there is neither a policy nor a proof"
    chain, cut, budget = question.chain, question.safest, question.chain.budget
    if question.checks is not None:
        is_met = question.meets(question.checks)
    elif not chain.fa or not 0 < chain.pa < 1 - chain.pr or not any(chain.rates):  # a second check never helps
        is_met = question.meets(0) or question.meets(1)
    elif chain.mu and chain.pr:
        # Unless steps share a segment check, all have the same safest number of checks, and the worst shows it.
        is_alone = chain.fa == 1 or all(length == 1 for length, _ in question.runs or ())
        sample: Cut = {((len(chain.rates) - 1, 1),): 1} if is_alone else cut

        def rises(t: int) -> bool:
            now, then = Steps(chain, t, t), Steps(chain, t + 1, t + 1)
            return chain.judge.sign(lambda a: (then.odds(a, sample), now.odds(a, sample))) >= 0

        require(rises(safest := even.first(rises, 0, 1 << 100_000)), "the safest number of checks is out of range")
        is_met = question.meets(safest)
    else:  # each check helps, and none reaches the limit, which is the relaxation of all
        limit = Steps(chain, 0, None)
        is_met = budget is None or chain.judge.sign(lambda a: (limit.odds(a, cut), a.of(budget / (1 - budget)))) < 0
    require(not is_met, "some policy meets the budget")
    fixed = _given(certificate["problem"])
    given = f" with the given {' and '.join(fixed)}" if fixed else ""
    return True, f"no policy{given} meets the budget; other figures are not checked"


class _Optimum(NamedTuple):
    """The claim that no policy costs less than `lower` or, without that, less than `cut` does under `steps`."""

    question: _Question
    steps: Steps
    cut: Cut
    lower: Fraction | None

    def _target(self, a: Arithmetic) -> Any:
        return self.steps.cost(a, self.cut) if self.lower is None else a.of(self.lower)

    def is_proved_by(self, proof: dict[str, Any]) -> bool:
        given, fewest = self.question.checks, self.question.checks or 0
        for part in field(proof, "ranges", list) if proof else self._ranges_without_proof():
            require(field(part, "fewest", int) == fewest, "the ranges of checks leave a gap")
            most = None if part.get("most", "absent") is None else field(part, "most", int)
            require(most is None or most >= fewest, "a range of checks is empty")
            if not self._holds_for(Steps(self.question.chain, fewest, most), part):
                return False
            if most is None or most == given:
                return True
            fewest = most + 1
        return False

    def _ranges_without_proof(self) -> Iterator[dict[str, Any]]:
        """Each number of checks in turn, until its steps alone cost too much."""
        chain, given = self.question.chain, self.question.checks
        for t in range(given or 0, (given or self.steps.fewest + 100) + 1):
            rest = Steps(chain, t, None)
            yield {"fewest": t, "most": None if given is None and (rest.most == t or self._costs_too_much(rest)) else t}

    def _costs_too_much(self, steps: Steps) -> bool:
        return steps.chain.judge.sign(lambda a: (steps.least_cost(a), self._target(a))) >= 0

    def _holds_for(self, steps: Steps, part: dict[str, Any]) -> bool:
        question, chain, t = self.question, steps.chain, self.steps.fewest
        # The claimed checks meet the budget. So if the nearest ones in this range do not, none in it do.
        nearest = max(steps.fewest, t if part["most"] is None else min(t, part["most"]))
        if (steps.fewest, steps.most) == (t, t):
            steps = self.steps
        elif self._costs_too_much(steps) or not question.meets(nearest):
            return True
        if question.runs or not steps.can_show_errors:
            return self._is_no_cheaper(steps, chain.cut(question.runs or [(chain.n, 1)]), True)
        if "starts" not in part:
            if self.lower is not None and self._costs_too_much(steps):
                return True
            return len(chain.rates) == 1 and all(self._is_no_cheaper(steps, *rival) for rival in even.rivals(steps))
        starts, price = integers(part["starts"], 0, chain.n, "'starts'"), fraction(part.get("price"), "the price")
        chain.judge.work += 5000 * len(starts)
        paths = Paths(steps, starts, price)
        if not price and self._is_no_cheaper(steps, shortest := paths.shortest(), steps.meets(shortest)):
            return True
        if chain.budget is None:
            return False
        rivals = paths.rivals(self._target(chain.judge.quickest), chain.budget)
        return all(self._is_no_cheaper(steps, rival, True) for rival in rivals)

    def _is_no_cheaper(self, steps: Steps, rival: Cut, is_within_budget: bool) -> bool:
        """A real policy that is cheaper refutes the claim. A mere bound that is lower only fails to prove it."""
        if steps is self.steps and self.lower is None:
            sign = steps.sign(rival, self.cut)
        else:
            sign = steps.chain.judge.sign(lambda a: (steps.cost(a, rival), self._target(a)))
        is_real = is_within_budget and steps.most == steps.fewest
        require(sign >= 0 or not is_real, f"a policy of {steps.fewest} checks a step is cheaper")
        return sign >= 0
