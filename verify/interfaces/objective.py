"""What makes one record better than another, and which records count."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from verify.errors import InputError, quoted, suggestion
from verify.interfaces.model import Interface
from verify.interfaces.problem import Problem
from verify.reading.arguments import flag, refuse

READERS = "readers"


@dataclass(frozen=True)
class Objective:
    """The least disagreement, or the `fewest` changed entries. `keep` names the readers or variables to leave alone."""

    fewest: bool = False
    keep: tuple[str, ...] = ()

    @classmethod
    def of(cls, interface: Interface, fewest: object, keep: object) -> "Objective":
        if not isinstance(keep, Iterable | None):
            refuse("keep", f'"{READERS}" or names of variables', keep)
        known = (READERS, *interface.variables)
        names = [str(name) if type(name) is int else name for name in ([keep] if isinstance(keep, str) else keep or ())]
        for name in names:
            if name not in known:
                hint = suggestion(str(name), known) or f'; give "{READERS}" or one of {quoted(list(known[1:]))}'
                raise InputError(f"keep: there is no variable {quoted(name)}{hint}")
            if known.count(name) > 1:
                raise InputError(f"keep: {quoted(name)} is also the name of a variable; rename that")
        return cls(flag("fewest", fewest), tuple(name for name in known if name in names))

    def problem(self, interface: Interface, weights: Sequence[int], added_states: bool) -> Problem:
        m, firsts, kept = len(interface.variables), interface._domains.firsts, set[int]()
        for name in self.keep:
            if name == READERS:
                kept.update(range(m))
            else:
                i = interface.variables.index(name)
                kept.update([i], range(m + firsts[i], m + firsts[i + 1]))
        plain = Problem.of(interface, [1] * len(weights) if self.fewest else weights, added_states)
        return replace(plain, summed=self.fewest, kept=frozenset(kept))

    def unit(self, scale: int) -> int:
        """The weight that stands for a score of 1."""
        return 1 if self.fewest else scale

    def to_json(self) -> dict[str, Any]:
        return {"fewest": self.fewest, "keep": list(self.keep)}

    @property
    def kept_text(self) -> str:
        return " and ".join("the readers" if name == READERS else f"the entries of {name}" for name in self.keep)
