"""`checkpoint` with `mtbf`: the exact answer, and Young's and Daly's formulas beside it."""

from fractions import Fraction

from verify.costs import laws
from verify.costs.crashes import Job
from verify.costs.numerics.quantities import Quantity
from verify.costs.policies import Policy, every
from verify.costs.results.fail_stop import FailStop, Formula


def fail_stop(job: Job) -> FailStop:
    policy = cost = None
    if job.steps:
        policy = Policy("rollback", segments=every(job.steps, int(job.interval)) if job.interval else job.best_cut())
        cost = job.time(policy.segments)
        slowdown = cost / job.steps
    else:
        slowdown = job.slowdown(job.interval or Fraction(job.real_interval))
    omitted = "Young's and Daly's formulas are left out: they assume a checkpoint that takes some time."
    return FailStop(
        real_interval=job.real_interval,
        slowdown=float(slowdown),
        policy=policy,
        expected_cost=None if cost is None else float(cost),
        rules=_formulas(job, slowdown) if job.check_cost and not job.interval else (),
        omitted=() if job.check_cost or job.interval else (omitted,),
        simulation=None,
        _job=job,
    )


def _formulas(job: Job, best: Quantity) -> tuple[Formula, ...]:
    daly = laws.DALY(job.symbols) if job.check_cost < 2 * job.mtbf else job.mtbf
    found = []
    for name, interval in (("Young", float(laws.YOUNG(job.symbols))), ("Daly", float(daly))):
        rounded = cost = None
        if job.steps:
            rounded = max(1, round(min(interval, job.steps)))
            time = job.time(every(job.steps, rounded))
            cost, slowdown = float(time), time / job.steps
        else:
            slowdown = job.slowdown(Fraction(interval))
        excess = max(0.0, float(slowdown / best) - 1)
        found.append(Formula(name, interval, rounded, cost, float(slowdown), excess))
    return tuple(found)
