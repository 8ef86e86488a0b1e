"""What a simulation found."""

from dataclasses import dataclass

from verify.costs.wording import amount, chance
from verify.rendering.report import Block, Grid


@dataclass(frozen=True)
class Simulation:
    """The intervals are of 95%: a normal one for the mean cost, and an exact one for the chance of failure."""

    runs: int
    mean: float
    mean_interval: tuple[float, float]
    p95: float
    p99: float
    failures: int
    failure_interval: tuple[float, float]

    def _blocks(self, cost: float, failure: float | None) -> list[Block]:
        rows = [
            ["mean cost", amount(cost), amount(self.mean), " to ".join(map(amount, self.mean_interval))],
            ["cost, p95", "", amount(self.p95), ""],
            ["cost, p99", "", amount(self.p99), ""],
        ]
        if failure is not None:
            interval = " to ".join(map(chance, self.failure_interval))
            rows.append(["failure", chance(failure), f"{self.failures:,} runs", interval])
        alike = self.mean_interval[0] == self.mean_interval[1] and abs(self.mean - cost) > 1e-12 * cost
        caveat = " All cost the same, so they are too few to show the rare costly ones." * alike
        return [f"Simulated on {self.runs:,} runs.{caveat}", Grid(["", "law", "simulated", "95% interval"], rows)]
