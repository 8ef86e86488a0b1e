"""Where the instances of a class keep what they show: in items, attributes, slots or properties.

All of this is read off the class, without running any of its code.
"""

from collections import deque
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache
from inspect import iscoroutinefunction
from io import BytesIO, StringIO
from types import (
    AsyncGeneratorType,
    BuiltinFunctionType,
    CodeType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    TracebackType,
    WrapperDescriptorType,
)
from typing import Any, Literal
from weakref import ReferenceType

ATOMS = frozenset({bool, int, str, bytes, type(None)})  # a float is none, since NaN differs from itself


# What an instance holds apart from its attributes. A "constant" is a number, an enum, a class or a module. A "value"
# is of a C type that compares by value, such as a date. A "running" generator or frame leads to a whole program.
Contents = Literal[
    "none",
    "constant",
    "value",
    "mapping",
    "sequence",
    "set",
    "function",
    "method",
    "reference",
    "buffer",
    "array",
    "running",
]
_CONTENTS: dict[Contents, tuple[type, ...]] = {
    "constant": (float, complex, Enum, type, ModuleType),
    "mapping": (dict, MappingProxyType),
    "sequence": (list, tuple, deque, bytearray, type({}.values())),
    "set": (set, frozenset, type({}.keys()), type({}.items())),
    "function": (FunctionType,),
    "method": (MethodType, BuiltinFunctionType),
    "reference": (ReferenceType,),
    "buffer": (StringIO, BytesIO),
    "running": (GeneratorType, CoroutineType, AsyncGeneratorType, FrameType, TracebackType, CodeType),
}
_BUILT_IN = ATOMS.union(*_CONTENTS.values()) - {ModuleType, type}
_UNSET = object()
_CONTAINERS = "mapping", "sequence", "set"


@dataclass(frozen=True, slots=True)
class Layout:
    name: str  # the same for each class that one definition makes, as a factory may run it many times
    contents: Contents
    is_built_in: bool  # it has its contents and nothing else
    ends_here: bool  # if it is held by another object, its contents say all
    is_namespace: bool  # if it is the subject itself, its attributes and properties say all
    is_value: bool  # it hashes by value, and so its properties are taken to follow from its attributes
    has_telling_repr: bool  # it is a C type whose `repr` may be all that shows a setting
    slots: tuple[str, ...]
    defaults: dict[str, Any]  # what the class gives to attributes that an instance has not set
    properties: tuple[str, ...]  # the public ones
    cached: tuple[str, ...]  # the public `cached_property` names


@lru_cache(maxsize=1024)
def layout_of(kind: type) -> Layout:
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    public = {name: member for name, member in members.items() if not name.startswith("_")}
    in_python, is_value = _is_plain_python(kind), members["__eq__"] is not object.__eq__ and bool(members["__hash__"])
    contents: Contents | None = next(
        (contents for contents, bases in _CONTENTS.items() if issubclass(kind, bases)), None
    )
    if contents is None:
        by_value: Contents = "value" if is_value and not in_python else "none"
        contents = "array" if callable(members.get("tolist")) else by_value
    # An array's properties, such as `base`, tell how it is stored.
    is_built_in = kind in _BUILT_IN or (contents == "array" and not in_python)
    properties = tuple(name for name, member in public.items() if _is_property(member))
    shows = members["__repr__"]
    return Layout(
        " ".join([str(kind.__module__), kind.__qualname__, *properties]),
        contents,
        is_built_in,
        is_built_in or contents not in ("none", *_CONTAINERS),
        contents == "none" or issubclass(kind, ModuleType | type) or (contents == "array" and in_python),
        is_value,
        contents == "none"
        and isinstance(shows, WrapperDescriptorType)
        and shows is not object.__repr__
        and not kind.__dictoffset__,
        tuple(
            name for name, member in members.items() if isinstance(member, MemberDescriptorType) and name != "__dict__"
        ),
        {name: x for name, x in members.items() if _is_setting(x) and not name.startswith("__")},
        properties,
        tuple(name for name, member in public.items() if isinstance(member, cached_property)),
    )


def attributes_of(thing: object, layout: Layout) -> dict[str, Any]:
    """The attributes and slots, private ones too, with the class's defaults."""
    own = getattr(thing, "__dict__", {})
    if not layout.slots and layout.defaults.keys() <= own.keys():
        return own
    slots = {name: value for name in layout.slots if (value := getattr(thing, name, _UNSET)) is not _UNSET}
    return layout.defaults | slots | own


def _is_setting(member: object) -> bool:
    return type(member) in ATOMS or isinstance(member, Enum | float)


def _is_property(member: object) -> bool:
    """Any data descriptor but a slot. Other descriptors are methods, or caches that a read would fill."""
    kind = type(member)
    if kind is MemberDescriptorType or (isinstance(member, property) and iscoroutinefunction(member.fget)):
        return False
    return hasattr(kind, "__get__") and hasattr(kind, "__set__")


def _is_plain_python(kind: type) -> bool:
    """Whether no base class that is written in C can hold any of an instance's state."""
    roots = [base for base in kind.__mro__ if base.__bases__ == (object,)]
    return all("__dict__" in vars(root) or "__slots__" in vars(root) for root in roots)
