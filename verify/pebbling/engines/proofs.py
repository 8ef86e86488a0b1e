"""Lower bounds with their proofs, as engines hand them over and as certificates hold them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from verify.pebbling.game import Cost, Paid
from verify.reading.amounts import amount_json

Wavefront: TypeAlias = dict[str, Any]  # as a certificate has it: "above", "below" and "paths"

INTERIM_LABELS = 20_000  # a larger proof is not worth sending until the search has ended
_PROOF_BYTES = 250 << 20  # such a proof takes the checker some minutes and gigabytes
_SLICE = 1 << 16  # labels that are unpacked at once


def proof_limit(nodes: int) -> int:
    """The most labels that a certificate holds."""
    return _PROOF_BYTES // (nodes // 2 + 12)


def cost_json(cost: Paid) -> dict[str, Any]:
    return {"calls": amount_json(cost[0]), "transfers": cost[1]}


def _unpacked(data: bytes, size: int) -> list[int]:
    return [int.from_bytes(data[k : k + size], "little") for k in range(0, len(data), size)]


@dataclass(frozen=True)
class LabelSet:
    """The labels that a search has expanded, packed: each is two masks of `size` bytes and two costs of `cost_size`.

    `effort` counts the steps that the search tried. The checker tries again those that may stay under the bound.
    """

    size: int
    positions: bytes
    costs: bytes
    cost_size: int
    kind: str
    automorphisms: Sequence[Sequence[int]]
    effort: int
    subsumers: bytes = b""  # the last labels are subsumed, each by the one whose number stands here in 4 bytes

    @property
    def count(self) -> int:
        return len(self.positions) // (2 * self.size)

    def lines(self) -> list[str]:
        lines = []
        for first in range(0, 2 * self.count, 2 * _SLICE):
            masks, costs = (
                _unpacked(data[first * size : (first + 2 * _SLICE) * size], size)
                for data, size in ((self.positions, self.size), (self.costs, self.cost_size))
            )
            lines += [f"{masks[k]:x} {masks[k + 1]:x} {costs[k]} {costs[k + 1]}" for k in range(0, len(costs), 2)]
        return lines


@dataclass(frozen=True)
class NodeBound:
    """The labels show that computing the node takes that many transfers, or with None that it cannot be done."""

    node: int
    transfers: int | None
    labels: LabelSet

    def to_json(self) -> dict[str, Any]:
        return {"node": self.node, "transfers": self.transfers, "labels": self.labels.lines()}


@dataclass(frozen=True)
class Subgraphs:
    """Regular parts of the DAG, as a certificate has them."""

    parts: list[dict[str, Any]]


@dataclass(frozen=True)
class LowerBound:
    """Every schedule costs at least one of the `points`. `proof` is None if the checker cannot be given one."""

    method: str  # one word, and more if a method gives several bounds side by side
    points: list[Cost]
    proof: LabelSet | Subgraphs | list[Wavefront] | dict[str, Any] | None  # a dict is a certificate's part
    node_bounds: Sequence[NodeBound] = ()  # on which weighted labels rest

    def to_json(self) -> dict[str, Any]:
        if isinstance(self.proof, Subgraphs):
            return {"kind": "regular", "subgraphs": self.proof.parts}
        if isinstance(self.proof, dict):
            return self.proof | {"floor": list(map(cost_json, self.points))}
        if not isinstance(self.proof, LabelSet):
            return {"kind": "wavefronts", "wavefronts": self.proof}
        part: dict[str, Any] = {"kind": self.proof.kind, "floor": list(map(cost_json, self.points))}
        part["labels"] = self.proof.lines()
        if self.proof.kind == "subsuming-labels":
            subsumers, lines = _unpacked(self.proof.subsumers, 4), part["labels"]
            expanded = len(lines) - len(subsumers)
            part |= {"labels": lines[:expanded], "subsumed": lines[expanded:], "subsumers": subsumers}
        if self.proof.kind in ("reduced-labels", "subsuming-labels"):
            return part | {"symmetries": list(map(list, self.proof.automorphisms))}
        return part | {"tolls": [bound.to_json() for bound in self.node_bounds]}


def proof_json(lower_bounds: Sequence[LowerBound]) -> list[dict[str, Any]] | None:
    """What a certificate holds of a lower bound: all its parts, or nothing."""
    return None if any(part.proof is None for part in lower_bounds) else [part.to_json() for part in lower_bounds]


def check_effort(lower_bounds: Sequence[LowerBound]) -> int:
    """About the microseconds that the checker takes for their proof."""
    if any(part.proof is None for part in lower_bounds):
        return 0
    proofs = [proof for part in lower_bounds for proof in (part.proof, *(node.labels for node in part.node_bounds))]
    effort = 0
    for proof in proofs:
        if isinstance(proof, LabelSet):
            is_weighted = "weighted" in proof.kind  # then most of the search's effort went into sets that do not fit
            effort += 50 * proof.count + proof.effort // 8 if is_weighted else 40 * proof.count + proof.effort // 2
        elif isinstance(proof, Subgraphs):
            lists = [value for part in proof.parts for value in part.values() if isinstance(value, list)]
            effort += 2 * sum(len(nodes) for value in lists for nodes in value)
        elif isinstance(proof, dict):
            effort += len(repr(proof)) // 2
        elif proof:
            effort += sum(len(front["above"]) + len(front["below"]) + 8 * len(front["paths"]) for front in proof)
    return effort
