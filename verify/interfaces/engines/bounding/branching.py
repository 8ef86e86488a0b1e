"""The choice of the entry to split on, by reliability branching.

A good split raises the relaxation's value in both of its cases. *Strong branching* finds out by solving both, which is
slow. So that is done only the first few times for each entry. After that its *pseudocosts* stand in: the average rise
so far for each unit by which the entry was pushed down or up.

Say an entry has raised the value by 0.2 a unit when kept, and by 0.4 when changed. At a point that changes it by 0.75,
it promises 0.15 and 0.1. Its score is their product, and the entry with the highest score is taken.
"""

from dataclasses import dataclass

from verify.interfaces.engines.bounding.relaxation import Optimum, Relaxation

_RELIABLE = 2  # probes of an entry after which its averages are trusted


@dataclass
class _History:
    """The summed rise of the relaxation's value, for each unit by which the entry was pushed down or up."""

    kept: float = 0.0
    changed: float = 0.0
    probes: int = 0


class Brancher:
    def __init__(self) -> None:
        self._histories: dict[int, _History] = {}

    def choose(self, relaxation: Relaxation, optimum: Optimum, fractional: list[int], cap: int) -> int:
        """The entry for which both cases promise to raise the value most."""
        h, budgets, multipliers = optimum.point, relaxation.budgets, relaxation.multipliers()

        def promise(entry: int) -> float:
            shares = ((relaxation.in_units(amount) + 1e-3, multipliers[budget]) for budget, amount in budgets[entry])
            return min(h[entry], 1 - h[entry]) * sum(
                share * (multiplier + 0.3 / budgets.count) for share, multiplier in shares
            )

        if not relaxation.probes:
            return max(fractional, key=promise)
        gap = max(cap / relaxation.unit - optimum.value, 1e-9)
        scores: dict[int, float] = {}
        probes = 0
        for entry in sorted(fractional, key=promise, reverse=True):
            history = self._histories.setdefault(entry, _History())
            if history.probes < _RELIABLE and probes < relaxation.probes:
                probes += 1
                down, up = (min(max(relaxation.probe(entry, v) - optimum.value, 0.0), 2 * gap) for v in (0, 1))
                history.kept += down / h[entry]
                history.changed += up / (1 - h[entry])
                history.probes += 1
                if max(down, up) > gap:
                    return entry
            elif history.probes:
                down, up = history.kept / history.probes * h[entry], history.changed / history.probes * (1 - h[entry])
            else:
                continue
            scores[entry] = max(down, gap / 1000) * max(up, gap / 1000)
        return max(scores, key=scores.__getitem__)
