"""The best setting of every kind of policy, and the cheapest of them."""

from fractions import Fraction

from verify.costs.chain import Chain
from verify.costs.numerics.plurality import max_votes
from verify.costs.optimising.checks import best_joint, best_segments, fewest_checks
from verify.costs.optimising.tuned import Tuned, fixed
from verify.costs.optimising.votes import best_votes
from verify.costs.policies import Policy


def all_policies(chain: Chain, budget: Fraction, to_beat: bool = False) -> list[Tuned]:
    """Each kind that is on offer, simplest first. With `to_beat`, votes are tried only while they could be cheapest."""
    checked = [fewest_checks(chain, budget, least=1)] if chain.check_cost is not None else []
    if chain.segment_check_cost is not None:
        checked.append(best_segments(chain, 0, budget))
        checked += [best_joint(chain, budget, least=1)] if chain.check_cost is not None else []
    rival = cheapest(checked) if to_beat else None
    most = int(min(float(rival.cost) / chain.steps + 1, max_votes(chain.alternatives))) if rival else None
    voting = best_votes(chain, budget, most)
    return [fixed(chain, Policy("none"), budget), fixed(chain, Policy("whole"), budget), voting, *checked]


def cheapest(options: list[Tuned]) -> Tuned | None:
    return min((option for option in options if option.meets), key=lambda option: option.cost, default=None)


def doubts(options: list[Tuned], best: Tuned | None) -> list[Tuned]:
    """The options whose kind may hold a policy that is cheaper than the best."""
    return [option for option in options if option.lower is not None and (best is None or option.lower < best.cost)]
