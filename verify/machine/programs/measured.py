"""What a program measured, against what the paper says."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any, NamedTuple
from zlib import crc32

from verify.exact import spelled
from verify.machine.blocks import Meter
from verify.machine.runs import meter_blocks
from verify.pebbling.dag import Dag
from verify.rendering.report import FORMAT, Block, Cell, Grid, Result


class Bound(NamedTuple):
    """`measured` is said to be `relation` `limit`: "≥", "≤", "=" or "<"; or "~" for an order, which has no constant."""

    quantity: str
    measured: Fraction | int
    relation: str
    limit: Fraction | int
    source: str

    @property
    def holds(self) -> bool:
        a, b = self.measured, self.limit
        return {"≥": a >= b, "≤": a <= b, "=": a == b, "<": a < b, "~": True}[self.relation]


class Outcome(NamedTuple):
    meter: Meter
    correct: bool
    bounds: Sequence[Bound]


def mixing(node: Hashable, *values: int) -> int:
    """A stand-in for a model, whose answer depends on the node and on each argument in its place."""
    return crc32(repr((node, values)).encode())


def true_values(dag: Dag) -> dict[Hashable, int]:
    """Of a family's DAG under `mixing`, with no machine. A family lists each node after its predecessors."""
    values: list[int] = []
    for node, parents in zip(dag.nodes, dag.parents, strict=True):
        values.append(mixing(node, *(values[u] for u in parents)))
    return dict(zip(dag.nodes, values, strict=True))


def _shown(value: Fraction | int) -> str:
    return f"{int(value):,}" if value == int(value) else f"{float(value):,.1f}"


@dataclass(frozen=True, repr=False)
class Measurement(Result):
    """A program's `meter`, whether its result was `correct`, and the `bounds` on what it spent."""

    program: str
    parameters: Mapping[str, int]
    meter: Meter
    correct: bool
    bounds: tuple[Bound, ...]

    @property
    def holds(self) -> bool:
        return self.correct and all(bound.holds for bound in self.bounds)

    def to_json(self) -> dict[str, Any]:
        bounds = [
            b._asdict() | {"measured": spelled(b.measured), "limit": spelled(b.limit), "holds": b.holds}
            for b in self.bounds
        ]
        head = {
            "format": FORMAT,
            "program": self.program,
            "parameters": {k: str(v) for k, v in self.parameters.items()},
        }
        return head | {"holds": self.holds, "correct": self.correct, "meter": asdict(self.meter), "bounds": bounds}

    @property
    def _exit_code(self) -> int:
        return 0 if self.holds else 1

    def _columns(self, bounds: Sequence[Bound]) -> dict[str, Fraction | float]:
        words = {"≥": "at least", "≤": "at most", "=": "due", "<": "to beat", "~": "order"}
        columns: dict[str, Fraction | float] = {}
        for bound in bounds:
            for name, value in (
                (bound.quantity, bound.measured),
                (f"{bound.quantity}, {words[bound.relation]}", bound.limit),
            ):
                columns.setdefault(name, int(value) if value == int(value) else float(value))
        return columns

    def _summary(self) -> dict[str, Cell]:
        return {**self._columns(self.bounds), "holds": "yes" if self.holds else "no"}

    def _curves(self) -> dict[str, Fraction | float]:
        return self._columns([bound for bound in self.bounds if bound.quantity == self.bounds[0].quantity])

    def _blocks(self, limit: int | None) -> list[Block]:
        first, given = self.bounds[0], ", ".join(f"{name} = {value:,}" for name, value in self.parameters.items())
        verdict = (
            "the result is right and its bounds hold"
            if self.holds
            else "A BOUND FAILS"
            if self.correct
            else "THE RESULT IS WRONG"
        )
        rows = [
            [b.quantity, _shown(b.measured), b.relation, _shown(b.limit), b.source + " (FAILS)" * (not b.holds)]
            for b in self.bounds
        ]
        headline = f"{self.program} with {given}: {_shown(first.measured)} {first.quantity}; {verdict}"
        return [headline, Grid(["", "measured", "", "bound", "from"], rows), "The meter:", *meter_blocks(self.meter)]
