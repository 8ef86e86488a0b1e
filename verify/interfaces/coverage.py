"""How a result says which fields of a live object its state covers."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from verify.rendering.report import Block

_NAMES_SHOWN = 16


@dataclass(frozen=True)
class Coverage:
    """The fields that a live object's state covers, and why it omits others. Both are None for a user's own state."""

    covers: tuple[str, ...] | None
    omits: Mapping[str, str] | None

    def to_json(self) -> dict[str, Any]:
        covers, omits = self.covers, self.omits
        return {
            "state_covers": None if covers is None else list(covers),
            "state_omits": None if omits is None else dict(omits),
        }

    def blocks(self, limit: int | None) -> list[Block]:
        if self.covers is None or self.omits is None:
            return ["The state is what the subject's own `state` function gives, and the answer is about that alone."]

        def listed(names: list[str]) -> str:
            more = 0 if limit is None else len(names) - _NAMES_SHOWN
            if more <= 0:
                return ", ".join(names)
            outermost = sorted(names, key=lambda name: (name.count("."), name.startswith("_")))[:_NAMES_SHOWN]
            return f"{', '.join(outermost)} and {more:,} more (--all lists them)"

        text = f"The state covers {listed(list(self.covers)) or 'the value of the object itself'}."
        reason = self.omits.__getitem__
        left = [f"{listed(list(names))} ({why})" for why, names in groupby(sorted(self.omits, key=reason), reason)]
        return [f"{text} It leaves out {'; '.join(left)}." if left else text]


class AboutState:
    """For results: what the state of a live object covers. A table has no coverage."""

    _coverage: Coverage | None

    @property
    def state_covers(self) -> tuple[str, ...] | None:
        """The fields of a live object that count as its state. None for a table, and for a subject's own `state`."""
        return self._coverage.covers if self._coverage else None

    @property
    def state_omits(self) -> Mapping[str, str] | None:
        """The fields that were left out of the state, each with the reason. None where `state_covers` is."""
        return self._coverage.omits if self._coverage else None

    def _state_json(self) -> dict[str, Any]:
        return self._coverage.to_json() if self._coverage else {}

    def _state_blocks(self, limit: int | None) -> list[Block]:
        return self._coverage.blocks(limit) if self._coverage else []
