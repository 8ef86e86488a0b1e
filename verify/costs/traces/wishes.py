"""What the user has said about a trace, and whether the trace has anything that answers to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from verify.errors import InputError, quoted, suggestion


@dataclass
class Wishes:
    attributes: Mapping[str, str]
    cache: str | None = None
    evaluation: str | None = None
    names: set[str] = field(default_factory=set)  # of the attributes and columns that were met
    _evaluations: set[str] = field(default_factory=set)

    def wants(self, evaluation: str) -> bool:
        """Whether the verdicts of this evaluation count."""
        if self.evaluation is None:
            return True
        self._evaluations.add(evaluation)
        return evaluation.casefold() == self.evaluation.casefold()

    def require_met(self) -> None:
        """A name that matches nothing is a slip, and would pass for a trace that lacks the field."""
        for name in self.attributes.values():
            if name not in self.names:
                raise InputError(f"attributes: the trace has no {quoted(name)}{suggestion(name, sorted(self.names))}")
        if self.evaluation is not None and not any(map(self.wants, list(self._evaluations))):
            others = ", ".join(map(quoted, sorted(filter(None, self._evaluations))[:5]))
            raise InputError(f"evaluation: the trace has no {quoted(self.evaluation)}{others and f', but {others}'}")
