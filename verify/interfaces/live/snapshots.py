"""The state of an ordinary object, for subjects that bring no `state` function."""

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from enum import Enum
from operator import itemgetter
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

_ATOMS = frozenset({bool, int, float, complex, str, bytes, type(None)})


def fields_of(thing: object) -> dict[str, Any]:
    slots = [
        name
        for kind in type(thing).__mro__
        for name, member in vars(kind).items()
        if type(member).__name__ == "member_descriptor"
    ]
    own = getattr(thing, "__dict__", {})
    return {name: getattr(thing, name) for name in slots if hasattr(thing, name)} | own if slots else own


def frozen(value: Any, inside: tuple[int, ...] = ()) -> Any:
    """A copy that is equal exactly if the contents are. What shows no contents, such as a lock, counts by its type."""
    kind: Any = type(value)
    if kind in _ATOMS or isinstance(value, Enum | type | ModuleType):
        return value if value == value else "nan"
    if id(value) in inside:
        return "ancestor", inside.index(id(value))
    inside = (*inside, id(value))
    if isinstance(value, dict):
        if _ATOMS.issuperset(map(type, value.values())):
            return kind, frozenset(value.items())
        return kind, frozenset((frozen(key, inside), frozen(item, inside)) for key, item in value.items())
    if isinstance(value, list | tuple | deque | set | frozenset | bytearray):
        items = value if _ATOMS.issuperset(map(type, value)) else (frozen(item, inside) for item in value)
        return kind, (frozenset if isinstance(value, set | frozenset) else tuple)(items)
    if isinstance(value, FunctionType | MethodType | BuiltinFunctionType):
        return value.__qualname__
    if hasattr(value, "tobytes"):
        return kind, value.tobytes()
    if kind.__eq__ is not object.__eq__ and kind.__hash__ is not None and not _is_plain_python(kind):
        return kind, value  # dates, decimals and the like
    return kind, frozen(fields_of(value), inside)


def _is_plain_python(kind: type) -> bool:
    """Whether all of an instance's state is in its attributes, and none in a base class that is written in C."""
    roots = [base for base in kind.__mro__ if base.__bases__ == (object,)]
    return all("__dict__" in vars(root) or "__slots__" in vars(root) for root in roots)


def _picker(names: Sequence[str]) -> Callable[[Any], tuple[Any, ...]]:
    """With one name twice, `itemgetter` always gives a tuple."""
    return itemgetter(*names, names[0]) if names else lambda fields: ()


def snapshots(listed: Mapping[str, Sequence[Any]]) -> Callable[[Any], Hashable]:
    """A `state` function that takes all attributes, private ones too. The `listed` are read if those fall short."""
    simple = {name for name, values in listed.items() if all(type(x) in _ATOMS or isinstance(x, Enum) for x in values)}
    shapes: dict[type, tuple[bool, bool, int, Callable[[Any], Any], Callable[[Any], Any]]] = {}

    def state(thing: Any) -> Any:
        if (kind := type(thing)) not in shapes:
            first = fields_of(thing)
            slotted, opaque = first is not getattr(thing, "__dict__", None), not (first and _is_plain_python(kind))
            others = [name for name in first if name not in simple]
            shapes[kind] = (
                slotted,
                opaque,
                len(first),
                _picker([name for name in first if name in simple]),
                _picker(others),
            )
        slotted, opaque, size, pick_simple, pick_others = shapes[kind]
        fields = fields_of(thing) if slotted else thing.__dict__
        if opaque:
            contents = frozen(thing) if not fields or isinstance(thing, dict | list | set | tuple) else None
            return frozen(fields, (id(thing),)), frozen([getattr(thing, name) for name in listed]), contents
        try:  # the usual case is the first object's attributes, which need no sorting
            values, rest = pick_simple(fields), pick_others(fields)
        except KeyError:
            size = -1
        if len(fields) != size:
            return frozen(fields, (id(thing),))
        return values, rest if _ATOMS.issuperset(map(type, rest)) else frozen(rest[:-1], (id(thing),))

    return state
