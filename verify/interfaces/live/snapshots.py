"""The state of an ordinary object, for subjects that bring no `state` function."""

from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from io import BytesIO, StringIO
from operator import itemgetter
from types import BuiltinFunctionType, CellType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any
from weakref import ReferenceType

_ATOMS = frozenset({bool, int, str, bytes, type(None)})  # a float is none, since NaN differs from itself
_CONTAINERS = dict, list, tuple, deque, set, frozenset, bytearray


@lru_cache(maxsize=256)
def _layout(kind: type) -> tuple[list[str], dict[str, Any]]:
    """A class's slots, and the values that it gives to attributes which an instance has not set."""
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    slots = [name for name, member in members.items() if isinstance(member, MemberDescriptorType)]
    plain = {name: x for name, x in members.items() if type(x) in _ATOMS or isinstance(x, Enum | float)}
    return slots, {name: value for name, value in plain.items() if not name.startswith("__")}


def fields_of(thing: object) -> dict[str, Any]:
    (slots, defaults), own = _layout(type(thing)), getattr(thing, "__dict__", {})  # type: ignore[arg-type]
    if not slots and defaults.keys() <= own.keys():
        return own
    return defaults | {name: getattr(thing, name) for name in slots if hasattr(thing, name)} | own


def frozen(value: Any, inside: tuple[int, ...] = ()) -> Any:
    """A copy that is equal exactly if the contents are. What shows no contents, such as a lock, counts by its type."""
    kind: Any = type(value)
    if kind in _ATOMS or isinstance(value, float | complex | Enum | type | ModuleType):
        return value if value == value else "nan"
    if id(value) in inside:
        return "ancestor", inside.index(id(value))
    inside = (*inside, id(value))
    if isinstance(value, _CONTAINERS):
        own = None if kind in _CONTAINERS else frozen(getattr(value, "__dict__", None), inside)
        return kind, _items(value, inside), own
    if isinstance(value, FunctionType):
        return value.__qualname__, frozen([_content(cell) for cell in value.__closure__ or ()], inside)
    if isinstance(value, MethodType | BuiltinFunctionType):
        return value.__qualname__
    if isinstance(value, ReferenceType):
        return kind, frozen(value(), inside)
    if isinstance(value, StringIO | BytesIO):
        return kind, value.closed or value.getvalue()
    if hasattr(value, "tolist"):  # an array
        return kind, frozen(value.tolist(), inside)
    if kind.__eq__ is not object.__eq__ and kind.__hash__ is not None and not _is_plain_python(kind):
        return kind, value  # dates, decimals and the like
    return kind, frozen(fields_of(value), inside)


def _items(container: Any, inside: tuple[int, ...]) -> Any:
    def each(items: Any) -> Any:
        return items if _ATOMS.issuperset(map(type, items)) else [frozen(item, inside) for item in items]

    if isinstance(container, dict):
        pairs = zip(each(container.keys()), each(container.values()), strict=True)
        return tuple(pairs) if isinstance(container, OrderedDict) else frozenset(pairs)
    return (frozenset if isinstance(container, set | frozenset) else tuple)(each(container))


def _content(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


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
            indirect, opaque = any(_layout(kind)), not (first and _is_plain_python(kind))  # type: ignore[arg-type]
            plain, others = [name for name in first if name in simple], [name for name in first if name not in simple]
            shapes[kind] = indirect, opaque, len(first), _picker(plain), _picker(others)
        indirect, opaque, size, pick_simple, pick_others = shapes[kind]
        fields = fields_of(thing) if indirect or opaque else thing.__dict__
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
