"""How many votes each step should get.

A step is sampled m times, and the most frequent answer is kept. While the right answer is the likeliest one, the
plurality is the best guess that can be made from the samples. One more sample could always be ignored, so more votes
never do worse, and bisection finds the fewest that meet the budget. If a wrong answer is as likely as the right one or
more, the same argument shows that more votes never do better.

>>> str(best_votes(Chain.of(1, "10%"), Fraction(3, 100)).policy)  # 3 votes fail with chance 2.8%
'3 votes a step'
"""

from dataclasses import replace
from fractions import Fraction
from math import ceil

from verify.costs import laws
from verify.costs.chain import Chain
from verify.costs.numerics.plurality import max_votes
from verify.costs.numerics.quantities import Quantity, first, product, quantity
from verify.costs.optimising.tuned import Tuned, fixed
from verify.costs.policies import Policy
from verify.errors import counted

_SCANNED_VOTES = 99  # where votes help at some steps and harm at others, so that bisection does not apply


def best_votes(chain: Chain, budget: Fraction, most: int | None = None) -> Tuned:
    """The fewest votes that meet the budget. No more than `most` are tried."""

    def tried(votes: int, reason: str | None = None) -> Tuned:
        return fixed(chain, Policy("vote", votes), budget, reason)

    limit, lead = most or max_votes(chain.alternatives), laws.VOTE_LEAD(chain.symbols)
    if (single := tried(1)).meets:
        return single
    if not budget:
        return tried(1, "any number of votes can go wrong")
    if lead <= 0:
        cause = "a wrong answer is at least as likely as the right one"
        even_odds = Fraction(chain.alternatives, chain.alternatives + 1)
        hopeless = (quantity(1 - error) ** count for error, count in chain.error_counts.items() if error >= even_odds)
        if product(hopeless) < 1 - budget:  # these steps alone are over the budget, with any number of votes
            return tried(1, cause)
        scanned = next((found for votes in range(2, _SCANNED_VOTES + 1) if (found := tried(votes)).meets), None)
        return scanned or replace(tried(1, f"{cause} at some step"), lower=quantity((_SCANNED_VOTES + 1) * chain.steps))
    if votes := first(lambda votes: tried(votes).meets, 2, limit):
        return tried(votes)
    # Past the exact distribution's reach, the order bound still says what is enough.
    enough = ceil(float(order_bound(chain, budget) or 0) * (1 + 1e-12)) if lead > Fraction(1, 10**100) else 0
    lower, cause = (
        quantity((limit + 1) * chain.steps),
        f"it takes more than {counted(limit, 'vote')}, the most that are tried",
    )
    if not enough:
        return replace(tried(1, cause), lower=lower)
    return Tuned(Policy("vote", enough), quantity(enough * chain.steps), quantity(budget), True, cause, lower)


def order_bound(chain: Chain, budget: Fraction | None) -> Quantity | None:
    """A number of votes that is enough, if the right answer is the likeliest at each step and the budget is not 0."""
    lead = laws.VOTE_LEAD(chain.symbols)
    return laws.VOTE_ORDER_BOUND(chain.symbols, gamma=lead, delta=budget) if budget and lead > 0 else None
