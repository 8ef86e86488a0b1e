"""The result of `capacity`."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from verify.errors import Cause, InputError
from verify.exact import within
from verify.pebbling.engines.capacity.bounds import CapacityBounds
from verify.pebbling.engines.proofs import check_effort, proof_json
from verify.pebbling.results.gaps import not_settled
from verify.pebbling.results.schedule import Schedule
from verify.pebbling.setting import Setting
from verify.reading.files import FileName
from verify.rechecking import Checkable
from verify.rendering.report import FORMAT, Block, Cell
from verify.runtime.anytime import Ending

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Capacity(Checkable):
    """The least number of slots is at least `lower`, which is proved, and at most `upper`, which `schedule` fits.

    `upper` is None if time ran out before any schedule was found. Both are None if no number is enough.
    """

    lower: int | None
    upper: int | None
    schedule: Schedule | None
    _setting: Setting = field(compare=False)
    _least: CapacityBounds | None = field(compare=False)
    _ending: Ending = field(compare=False)
    _default_timeout: int | None = field(default=None, compare=False)

    @classmethod
    def _of(cls, setting: Setting, least: CapacityBounds | None, ending: Ending) -> "Capacity":
        schedule = None
        if least and least.solution and least.upper is not None:
            roomy = setting.resized(least.capacity, least.upper)
            schedule = Schedule(*setting.cost(least.solution.cost), roomy, least.solution.moves)
        return cls(least.lower if least else None, least.upper if least else None, schedule, setting, least, ending)

    @property
    def status(self) -> Literal["exact", "bounded", "infeasible"]:
        return "infeasible" if self.lower is None else "exact" if self.lower == self.upper else "bounded"

    @property
    def value(self) -> int | None:
        """The least number of slots, if it is known exactly."""
        return self.upper if self.status == "exact" else None

    @property
    def reason(self) -> str | None:
        """Why no number is enough, if none is."""
        return None if self._least else self._setting.resized("context", self._setting.game.total_size).obstacle([])

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        """Remarks on weights that were ignored or missing."""
        return self._setting.notes

    @property
    def unsettled(self) -> Cause | None:
        return self._ending.cause if self.status == "bounded" else None

    def to_json(self) -> dict[str, Any]:
        why = {"unsettled": self.unsettled, "checked": self.checked, "reason": self.reason, "notes": list(self.notes)}
        return {"format": FORMAT} | self._bounds() | why | self._setting.dag._labels_json()

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm this result."""
        if self._least and self._least.capacity != "context":
            raise InputError("the least memory is proved in the certificate of its frontier")
        return self.to_json() | {"problem": self._setting.problem("capacity"), "proof": {"lower": self._proof()}}

    def plot(self, path: FileName | None = None) -> "Figure":
        """Draw the schedule as a timeline. Returns the figure."""
        if self.schedule is None:
            raise InputError("there is no schedule to draw")
        return self.schedule.plot(path)

    def _bounds(self) -> dict[str, Any]:
        moves = self._setting.moves_json(self._least.moves if self._least else ())
        return {"status": self.status, "lower": self.lower, "upper": self.upper, "moves": moves}

    def _proof(self) -> list[dict[str, Any]] | None:
        return proof_json(self._least.refutation if self._least else [])

    @property
    def _check_effort(self) -> int:
        return self._solving_effort + check_effort(self._least.refutation if self._least else ())

    @property
    def _solving_effort(self) -> int:
        return self._setting.replay_effort(len(self._least.moves) if self._least else 0)

    @property
    def _exit_code(self) -> int:
        return 3 if self.status == "bounded" else 0

    @property
    def _amount(self) -> str:
        if self.status == "exact":
            return f"{self.upper:,}"
        return f"at least {self.lower:,}" if self.upper is None else f"between {self.lower:,} and {self.upper:,}"

    def _summary(self) -> dict[str, Cell]:
        return {"nodes": len(self._setting.dag.nodes), "status": self.status, "lower": self.lower, "upper": self.upper}

    def _curves(self) -> dict[str, Fraction | float]:
        bounds = (
            {"least C": self.upper} if self.status == "exact" else {"C at least": self.lower, "C at most": self.upper}
        )
        return {name: bound for name, bound in bounds.items() if bound is not None}

    def _blocks(self, limit: int | None) -> list[Block]:
        capacity = self._least.capacity if self._least else "context"
        setting = f"This is for {self._setting.description(without=[capacity])}."
        if self._least is None:
            remedy = f"The least S that would do is {self._setting.game.least_memory:,}."
            return [f"Infeasible with any context: {self.reason}.", f"{setting} {remedy}", *self.notes]
        headline = f"The least {capacity} is {self._amount} ({'exact' if self.status == 'exact' else 'bounds only'})"
        if self.status != "exact":
            setting += f" {not_settled(self._ending, self._default_timeout)}"
        blocks: list[Block] = [headline, setting]
        if self.schedule:
            fits = f"One schedule that fits {self.upper:,} takes {self.schedule._cost}; --moves lists its steps."
            if self.lower and self.upper and self.lower < self.upper:
                fits += f" Its {capacity} is {within(self.upper, self.lower)} of the best possible."
            blocks.append(fits)
        if self._least.lower:
            tight = self._setting.resized(capacity, self._least.lower - 1)
            blocks.append(f"With {self._least.lower - 1:,}, {tight.obstacle(self._least.refutation)}.")
        return [*blocks, *self.notes]
