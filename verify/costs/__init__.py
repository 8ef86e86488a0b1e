"""What it costs to get a chain of unreliable calls right: voting, checks, rollback, and the traces of real runs.

The names in `__all__` are public. They load on first use, as sympy is slow to.
"""

from typing import TYPE_CHECKING

from verify.lazy import loader

if TYPE_CHECKING:
    from verify.costs.planning import plan
    from verify.costs.policies import Policy
    from verify.costs.prompting import Traffic, traffic
    from verify.costs.questions.joint import joint
    from verify.costs.questions.rollback import checkpoint
    from verify.costs.questions.stepwise import retry, vote
    from verify.costs.results.fail_stop import FailStop
    from verify.costs.results.plans import Plan
    from verify.costs.results.rollback import Checkpoint, Joint
    from verify.costs.results.stepwise import Retry, Vote
    from verify.costs.traces.accounts import trace
    from verify.costs.traces.usage import Trace
    from verify.costs.validation import Validation, validate

__all__ = [
    "Checkpoint",
    "FailStop",
    "Joint",
    "Plan",
    "Policy",
    "Retry",
    "Trace",
    "Traffic",
    "Validation",
    "Vote",
    "checkpoint",
    "joint",
    "plan",
    "retry",
    "trace",
    "traffic",
    "validate",
    "vote",
]

_HOMES = {
    "planning": ("plan",),
    "results.plans": ("Plan",),
    "policies": ("Policy",),
    "prompting": ("Traffic", "traffic"),
    "questions.joint": ("joint",),
    "questions.rollback": ("checkpoint",),
    "questions.stepwise": ("retry", "vote"),
    "results.fail_stop": ("FailStop",),
    "results.rollback": ("Checkpoint", "Joint"),
    "results.stepwise": ("Retry", "Vote"),
    "traces.accounts": ("trace",),
    "traces.usage": ("Trace",),
    "validation": ("Validation", "validate"),
}

if not TYPE_CHECKING:  # a type checker would take this for a promise of every name
    __getattr__ = loader(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
