"""Values that are no Python literals, as JSON for the journal: pydantic models, dataclasses, and what they hold.

A value becomes a tree of [kind, ...] lists, in which a class is only a name. Reading it back imports and evaluates
nothing. The class must be loaded already and be of that kind, and its instance gets its fields as they were, with no
validator run a second time.

>>> from uuid import UUID
>>> stored = encoded({"id": UUID(int=7)})
>>> stored
['dict', ['tuple', 'id', ['text', 'uuid', 'UUID', '00000000-0000-0000-0000-000000000007']]]
>>> Decoder().decoded(stored)
{'id': UUID('00000000-0000-0000-0000-000000000007')}
"""

import dataclasses
import sys
from collections import Counter, OrderedDict
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache
from pathlib import PurePath
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import AnyUrl, BaseModel, TypeAdapter

_CONTAINERS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, dict, OrderedDict)}
_TEXTS = date, time, timedelta, Decimal, Fraction, UUID, PurePath, AnyUrl  # which pydantic writes and reads
_adapter = cache(TypeAdapter[Any])


class UnknownClass(LookupError):
    """The message is the name of a class that is not loaded."""


def encoded(value: Any) -> Any:
    """Raises TypeError if the value holds anything that cannot be stored."""
    kind = type(value)
    name = kind.__module__, kind.__qualname__
    if value is None or kind in (bool, str):
        return value
    if kind in (int, float, bytes):
        return [kind.__name__, hex(value) if kind is int else value.hex()]
    if kind in _CONTAINERS.values():
        return [kind.__name__, *map(encoded, value.items() if isinstance(value, dict) else value)]
    if kind is Counter:
        return ["Counter", encoded(dict(value))]
    if isinstance(value, Enum):
        return ["enum", *name, encoded(value.value)]
    if isinstance(value, BaseModel):
        return ["model", *name, encoded(value.__getstate__())]
    if dataclasses.is_dataclass(kind):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
        return ["dataclass", *name, encoded(list(fields)), encoded(getattr(value, "__dict__", {}) | fields)]
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        return ["namedtuple", *name, encoded(dict(zip(kind._fields, value, strict=True)))]
    if kind is datetime and isinstance(value.tzinfo, timezone | ZoneInfo):  # pydantic would put in a zone of its own
        return ["datetime", value.isoformat(), getattr(value.tzinfo, "key", None)]
    if isinstance(value, _TEXTS):
        return ["text", *name, _adapter(_readable(kind)).dump_python(value, mode="json")]
    raise TypeError(kind.__qualname__)


def _readable(kind: type) -> type:
    return PurePath if issubclass(kind, PurePath) else kind


class Decoder:
    """`decoded` raises UnknownClass, or any other exception if the tree does not fit the class as it is now."""

    def __init__(self) -> None:
        self._classes: dict[tuple[str, str], Any] = {}

    def decoded(self, tree: Any) -> Any:
        match tree:
            case None | bool() | str():
                return tree
            case ["int", digits]:
                return int(digits, 16)
            case ["float", digits]:
                return float.fromhex(digits)
            case ["bytes", digits]:
                return bytes.fromhex(digits)
            case ["datetime", text, zone]:
                moment = datetime.fromisoformat(text)
                return moment.astimezone(ZoneInfo(zone)) if zone else moment
            case ["Counter", counts]:
                return Counter(self.decoded(counts))
            case [kind, *items] if kind in _CONTAINERS:
                return _CONTAINERS[kind](map(self.decoded, items))
            case [kind, module, name, *parts]:
                return _instance(kind, self._class(module, name), *map(self.decoded, parts))
        raise ValueError(tree)

    def _class(self, module: str, name: str) -> Any:
        if (module, name) not in self._classes:
            self._classes[module, name] = _loaded_class(module, name)
        return self._classes[module, name]


def _instance(kind: str, cls: Any, *parts: Any) -> Any:
    tree: list[Any] = [kind, *parts]
    match tree:
        case "enum", value if issubclass(cls, Enum):
            return cls(value)
        case "text", text if issubclass(cls, _TEXTS):
            return cls(text) if issubclass(cls, PurePath) else _adapter(cls).validate_python(text)
        case "namedtuple", fields if issubclass(cls, tuple) and tuple(fields) == getattr(cls, "_fields", None):
            return tuple.__new__(cls, fields.values())
        case "model", state if issubclass(cls, BaseModel) and cls.model_fields.keys() <= state["__dict__"].keys():
            model = object.__new__(cls)
            model.__setstate__(state)
            return model
        case "dataclass", names, attributes if names == [field.name for field in dataclasses.fields(cls)]:
            instance = object.__new__(cls)
            for name, value in attributes.items():
                object.__setattr__(instance, name, value)
            return instance
    raise ValueError(kind)


def _loaded_class(module: str, name: str) -> type:
    """A class that its module does not show, as it was made in a function, is the last that was made with this name."""
    if isinstance(shown := getattr(sys.modules.get(module), "__dict__", {}).get(name), type):
        return shown
    classes, seen = [object], {id(object)}
    for known in classes:
        for subclass in type.__subclasses__(known):
            if id(subclass) not in seen:
                seen.add(id(subclass))
                classes.append(subclass)
    for known in reversed(classes):
        if known.__qualname__ == name and known.__module__ == module:
            return known
    raise UnknownClass(f"{module}.{name}".removeprefix("_verify_user_"))
