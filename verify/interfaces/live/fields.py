"""The tree of an object's fields, with what has been learnt about each."""

from collections.abc import Hashable, Iterator
from typing import Any, Literal

Role = Literal["root", "attribute", "property", "key", "items"]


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
