"""The tree of an object's fields, and the report of which of them its state covers."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

from verify.rendering.report import Block

Role = Literal["root", "attribute", "property", "key", "items"]
_NAMES_SHOWN = 30


class Field:
    """A place in an object, such as `pool.size`, `options['debug']` or, for all the items of a list, `hooks[*]`."""

    def __init__(self, parent: "Field | None" = None, role: Role = "root", name: Any = "") -> None:
        self.parent, self.role, self.name = parent, role, name
        step = {"key": f"[{name!r}]", "items": "[*]"}.get(role, f".{name}")
        self.path: str = (parent.path + step).removeprefix(".") if parent else ""
        self.behind_property: bool = role == "property" or bool(parent and parent.behind_property)
        self.children: dict[Hashable, Field] = {}
        self.omitted: str | None = None  # why it is no part of the state
        self.omits_a_child = False
        self.remark: str | None = None  # why only the type of its value counts
        self.vetted = False  # of a property: reading it has been found harmless
        # Quick ways to read the children, by the name of the value's layout.
        self.attribute_plans: dict[str, Any] = {}
        self.property_plans: dict[str, Any] = {}

    def child(self, role: Role, name: Any = "", owner: str = "") -> "Field":
        """A property is told apart by the class that owns it, since one place may hold objects of several."""
        if (found := self.children.get(key := (role, name, owner))) is None:
            found = self.children[key] = Field(self, role, name)
        return found

    def omit(self, reason: str) -> None:
        self.omitted = reason
        if self.parent:
            self.parent.omits_a_child = True
            (self.parent.property_plans if self.role == "property" else self.parent.attribute_plans).clear()

    def ancestors(self) -> Iterator["Field"]:
        field = self
        while field.parent:
            yield (field := field.parent)

    def tree(self) -> Iterator["Field"]:
        """This field and all under it, but for what lies under one that is left out."""
        yield self
        for child in () if self.omitted else self.children.values():
            yield from child.tree()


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
            outermost = sorted(names, key=lambda name: name.count("."))[:_NAMES_SHOWN]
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
