"""Costs worked out from the procedure, in fractions, by enumeration and a dynamic programme. Shares no code."""

import random
from fractions import Fraction as F
from functools import cache
from itertools import product

LOCAL = ("steps", "error", "check_cost", "false_accept", "false_reject", "missed", "restart_cost", "short_circuit")


def random_chain(seed, uneven=False, fallible=False):
    """Arguments of `joint`."""
    rng = random.Random(seed)
    n, rates = rng.randint(1, 9), [F(0), F(1, 100), F(1, 10), F(1, 4), F(1, 2)]
    missed = rng.choice([0, 0, F(1, 50)]) if fallible else 0
    return {
        "steps": n,
        "error": [rng.choice(rates) for _ in range(n)] if uneven else rng.choice(rates),
        "check_cost": rng.choice([F(1, 10), F(1, 2), 2]),
        "false_accept": rng.choice([0, F(1, 10), F(1, 2)]),
        "false_reject": rng.choice([0, F(1, 20), F(1, 2)]),
        "segment_check_cost": rng.choice([0, 1, 5]),
        "segment_false_accept": rng.choice([0, F(1, 100), F(1, 5)]) if fallible else 0,
        "segment_false_reject": rng.choice([0, F(1, 10)]),
        "missed": missed,
        "segment_missed": missed * rng.choice([0, F(1, 2), 1]),
        "restart_cost": rng.choice([0, 0, 3]),
        "transfer_price": rng.choice([0, 0, F(1, 2)]),
        "short_circuit": rng.random() < 0.3,
    }


def any_chain(seed, most_steps=8):
    """Arguments of `joint`, each from its whole range. Few values are used, so that ties are common."""
    rng = random.Random(seed)
    n = rng.randint(1, most_steps)

    def chance():
        return rng.choice([F(0), F(0), F(1, 1000), F(1, 20), F(rng.randint(1, 9), 10), F(1, 2), F(99, 100)])

    def price():
        return rng.choice([0, 0, F(1, 100), F(1, 2), 1, rng.randint(2, 30), 10**6])

    rates = [chance() or F(rng.randint(0, 30), 100) for _ in range(rng.choice([1, 1, 2, n]))]
    missed, accept = chance() * rng.randint(0, 1), chance() or chance()
    chain = {
        "steps": n,
        "error": rates[0] if len(rates) == 1 else [rng.choice(rates) for _ in range(n)],
        "check_cost": price() or price(),
        "false_accept": chance(),
        "false_reject": chance(),
        "segment_check_cost": price(),
        "segment_false_accept": accept,
        "segment_false_reject": chance() * (1 - accept),
        "missed": missed,
        "segment_missed": missed * rng.choice([0, F(1, 2), 1]),
        "restart_cost": price() * rng.randint(0, 1),
        "transfer_price": price() * rng.randint(0, 1),
        "short_circuit": rng.random() < 0.3,
    }
    # A budget binds only between the failures of real policies, and exactly at one it is hardest to judge.
    met = forecast(chain, rng.choice([0, 0, 1, 2]), any_cut(rng, n))[1]
    return chain, rng.choice([None, None, chance(), met, met, met * F(999, 1000)])


def any_cut(rng, steps):
    return [len(run) + 1 for run in "".join(rng.choice(".|") for _ in range(steps - 1)).split("|")]


def errors(chain):
    return chain["error"] if isinstance(chain["error"], list) else [chain["error"]] * chain["steps"]


def kept_step(chain, error, checks):
    """The cost of a step until it is kept, and the chances that it is then right, visibly wrong, and hiddenly wrong."""
    hidden, missed = chain["segment_missed"], chain["missed"]
    kinds = [
        (0, 1 - error, 1 - chain["false_reject"]),
        (1, error * (1 - missed), chain["false_accept"]),
        (1, error * (missed - hidden), 1),
        (2, error * hidden, 1),
    ]
    cost, kept = F(1), [F(0)] * 3
    for outcome, share, passes in kinds:
        alive = share
        for _ in range(checks):
            cost += chain["check_cost"] * (alive if chain["short_circuit"] else share)
            alive *= passes
        kept[outcome] += alive
    return (cost + (1 - sum(kept)) * chain["restart_cost"]) / sum(kept), [chance / sum(kept) for chance in kept]


def segment(chain, rates, checks, steps=None):
    """The cost of a segment until it is kept, and the chance that it is then right."""
    work, clean, tainted = chain["segment_check_cost"] + chain["transfer_price"], F(1), F(0)
    steps = steps or {error: kept_step(chain, error, checks) for error in set(rates)}
    for error in rates:
        cost, (right, _, hidden) = steps[error]
        work, clean, tainted = work + cost, clean * right, tainted * (right + hidden) + clean * hidden
    good = clean * (1 - chain["segment_false_reject"])
    kept = good + tainted * (1 - chain["segment_false_reject"]) + (1 - clean - tainted) * chain["segment_false_accept"]
    return (work + (1 - kept) * chain["restart_cost"]) / kept + chain["transfer_price"], good / kept


def cuts(chain, checks):
    """For each prefix in turn, the cuts that no other beats in both cost and survival."""
    rates, best = tuple(errors(chain)), [[(F(0), F(1))]]
    steps = {error: kept_step(chain, error, checks) for error in set(rates)}
    priced = cache(lambda inside: segment(chain, inside, checks, steps))
    for end in range(1, len(rates) + 1):
        found = sorted(
            (before + cost, -survival * right)
            for start in range(end)
            for cost, right in [priced(rates[start:end])]
            for before, survival in best[start]
        )
        best.append([])
        for cost, survival in found:
            if not best[-1] or -survival > best[-1][-1][1]:
                best[-1].append((cost, -survival))
    return [(cost, 1 - survival) for cost, survival in best[-1]]


def cheapest(chain, checks, budget=1):
    return min((cost for t in checks for cost, failure in cuts(chain, t) if failure <= budget), default=None)


def forecast(chain, checks, lengths):
    rates, cost, survival = errors(chain), F(0), F(1)
    for length in lengths:
        more, right = segment(chain, rates[:length], checks)
        rates, cost, survival = rates[length:], cost + more, survival * right
    return cost, 1 - survival


def retry(chain, checks):
    cost, survival = F(0), F(1)
    for error in errors(chain):
        more, (right, _, _) = kept_step(chain, error, checks)
        cost, survival = cost + more, survival * right
    return cost, 1 - survival


def vote_error(votes, error, alternatives):
    wrong = F(0)
    for ballot in product(range(alternatives + 1), repeat=votes):
        counts = [ballot.count(answer) for answer in range(alternatives + 1)]
        wins = F(counts[0] == max(counts), counts.count(max(counts)))
        wrong += (1 - wins) * (1 - error) ** counts[0] * (error / alternatives) ** (votes - counts[0])
    return wrong
