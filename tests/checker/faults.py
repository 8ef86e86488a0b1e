"""One-line faults in the solvers' rules, bounds and pruning, each with a question that it answers falsely."""

import json
import sys
from typing import NamedTuple

import verify
from tests.benchmarks.instances import planted, random_table
from verify.errors import SolverFault
from verify.reading.specs import gallery_folder

CLAIMS = "status", "lower", "upper", "floor", "eviction", "holds", "violation_rate", "policy", "expected_cost"


class Fault(NamedTuple):
    path: str
    line: str
    faulty: str
    question: str


FAULTS = [
    Fault(
        "pebbling/game.py",
        "return sum(operands) + result - saved",
        "return sum(operands) + result - saved + 1",
        'frontier("pyramid:3", 3)',
    ),
    Fault(
        "pebbling/game.py",
        "saved = min(result, max(operands, default=0)) if self.rules.sliding else 0",
        "saved = 0",
        'frontier("pyramid:2", 2, 1, inputs="free", sliding=True)',
    ),
    Fault(
        "pebbling/game.py",
        "return max(self.size(self.stored_sources), self.size(self.stored_sinks))",
        "return self.size(self.stored_sources) + self.size(self.stored_sinks)",
        'frontier("tree:2", 3, 4)',
    ),
    Fault(
        "pebbling/game.py",
        "return calls, loads + stores",
        "return calls, loads + 3 * stores",
        'frontier("fft:4", 3)',
    ),
    Fault(
        "pebbling/game.py",
        "self.least_context > self.rules.context or",
        "self.least_context >= self.rules.context or",
        'frontier("pyramid:3", 3)',
    ),
    Fault(
        "pebbling/board.py",
        "self.calls += self.game.costs[v]",
        "self.calls += self.game.costs[v] + (over is not None)",
        'frontier("pyramid:2", 2, 1, inputs="free", sliding=True)',
    ),
    Fault(
        "pebbling/engines/searching/kernel.py",
        "+ count(used & stored)",
        "+ 2 * count(used & stored)",
        'frontier("pyramid:3", 3)',
    ),
    Fault(
        "pebbling/engines/searching/kernel.py",
        "elif t + more_transfers >= limit:",
        "elif t + more_transfers >= limit - 1:",
        'frontier("pyramid:3", 3)',
    ),
    Fault(
        "pebbling/engines/searching/astar.py",
        "dearer >= size_of(problem, other_red & ~red | other_blue & ~blue)",
        "dearer >= 0",
        'frontier("bitrev:8", 3, 1, inputs="stream")',
    ),
    Fault(
        "pebbling/engines/searching/kernel.py",
        "if problem.recompute else ancestors)",
        "if not problem.recompute else ancestors)",
        'frontier("bitrev:8", 3, 1, inputs="stream")',
    ),
    Fault(
        "pebbling/engines/searching/kernel.py",
        "- (1 if problem.sliding and parents & ~red else 0)",
        "",
        'frontier("pyramid:3", 2, sliding=True)',
    ),
    Fault(
        "pebbling/engines/searching/kernel.py",
        "return labels.incumbents[2 * known - 1] if known",
        "return labels.incumbents[2 * known - 1] - 2 if known",
        'frontier("pyramid:3", 3)',
    ),
    Fault(
        "pebbling/engines/searching/astar.py",
        "if labels.quotas[level] * labels.shards >= problem.beam:",
        "if labels.quotas[level] >= min(problem.beam, 2):",
        'frontier("bitrev:8", 3, 1, inputs="stream")',
    ),
    Fault(
        "pebbling/engines/searching/backward.py",
        "return transfers - self.size(self.ancestors[v] & self.stored)",
        "return transfers",
        'frontier("incident", 10_000, weighted=True)',
    ),
    Fault(
        "pebbling/engines/searching/weighted_kernel.py",
        "return size_of(problem, stores | (red | ancestors) & stored) + extra",
        "return size_of(problem, stores | (red | ancestors) & stored) + 2 * extra",
        'frontier("incident", 9700, weighted=True)',
    ),
    Fault(
        "pebbling/engines/scheduling/optimal_eviction.py",
        "return loads + spills +",
        "return 2 * loads + spills +",
        'replay("incident", OWNER, 12_000, weighted=True)',
    ),
    Fault(
        "interfaces/engines/bounds.py",
        "return self.upper - 1",
        "return self.upper - 2",
        'distance("split-corner", run_length=2)',
    ),
    Fault(
        "interfaces/problem.py",
        "None if added_states else len(weights) // interface._domains.size",
        "None",
        'distance("twist", start="00z0", run_mean=1)',
    ),
    Fault(
        "interfaces/problem.py",
        "self.setters[first + 1 - a][y] != x or not self.weight(undo):",
        "not self.weight(undo):",
        "distance(random_table(5, 2, 12))",
    ),
    Fault(
        "interfaces/law_checks.py",
        "for k in wrong.any(axis=1).nonzero()[0].tolist():",
        "for k in wrong[: high - low].any(axis=1).nonzero()[0].tolist():",
        'distance("twist")',
    ),
    Fault(
        "interfaces/engines/bounding/cuts.py",
        'return _failing(conditions, 1, {"core"',
        'return _failing(conditions, 2, {"core"',
        "distance(random_table(0, 2, 8))",
    ),
    Fault(
        "interfaces/engines/bounding/refutation.py",
        "    if room >= 0:",
        "    if room > sum(combination.budgets):",
        "distance(random_table(0, 2, 8))",
    ),
    Fault(
        "interfaces/engines/bounding/branch_and_cut.py",
        "if amount > rooms[column]][:1]",
        "if amount >= rooms[column]][:1]",
        'distance("split-corner", run_length=2)',
    ),
    Fault(
        "interfaces/engines/encoding.py",
        "too_many = (cap >> digits - 1) + 1",
        "too_many = cap >> digits - 1",
        'distance(random_table(1, 2, 8), engine="sat")',
    ),
    Fault(
        "costs/laws.py",
        "SEGMENT_ACCEPTED.expression - r + lam)",
        "SEGMENT_ACCEPTED.expression - r)",
        'costs.checkpoint(100, "1%", 3, transfer_price=2)',
    ),
    Fault(
        "costs/optimising/partitions.py",
        "max(fewest_short, -(-n // interval))",
        "max(fewest_short, n // interval)",
        'costs.checkpoint(1000, "1%", 3)',
    ),
    Fault(
        "costs/optimising/partitions.py",
        "if longest > convex:",
        "if longest > n:",
        'costs.checkpoint(12, "10%", 100, false_accept="70%", failure="63%")',
    ),
    Fault(
        "costs/optimising/placement.py",
        "if self._bound(start, size, end) > shortest:",
        "if self._bound(start, size, end) > 0:",
        'costs.checkpoint(None, ["1%", "5%", "1%", "30%", "30%", "60%"], 1, false_accept="50%")',
    ),
    Fault(
        "costs/optimising/constrained.py",
        "label.risk > slack)",
        "label.risk > slack - 9)",
        'costs.checkpoint(None, ["10%", "5%", "5%", "5%", "1%", "10%"], 10, false_accept="10%", failure="3.9%")',
    ),
    Fault(
        "costs/steps.py",
        "W=self.work, L=1)",
        "W=self.work * 2, L=1)",
        'costs.joint(1020, "5%", 0.2, 2, false_accept="1%", false_reject="5%")',
    ),
    Fault(
        "costs/optimising/checks.py",
        "or limit < budget else least",
        "or limit * 2 < budget else least",
        'costs.retry(10, "5%", 1, false_accept="10%", missed="1%", failure="0.6%")',
    ),
]


def answer(question, recheck):
    """What an answer claims and whether it says that it is checked, or None if the checker has stopped it."""
    names = {name: getattr(verify, name) for name in ("frontier", "capacity", "replay", "distance", "laws", "costs")}
    names |= {"planted": planted, "random_table": random_table, "OWNER": gallery_folder() / "runs" / "incident.txt"}
    try:
        document = eval(f"{question.removesuffix(')')}, recheck={recheck!r})", names).to_json()
    except SolverFault:
        return None
    return {"claims": {key: document.get(key) for key in CLAIMS}, "checked": document["checked"]}


if __name__ == "__main__":
    json.dump([answer(sys.argv[1], recheck) for recheck in ("never", "auto", "always")], sys.stdout)
