"""A hashable copy of all that an object shows: its items, attributes and public properties, and theirs in turn.

Attributes are only looked at, but a property is code. So each property is *vetted* before it is first used: it is read
a few times, and it is left out if it warns, is slow, gives different values, or changes the object. Properties can
also make new objects without end, as `Path.parent` does. So behind a property, only public names count, and only two
objects deep.

>>> class Door:
...     def __init__(self):
...         self._angle, self._knocks = 0, 0
...     @property
...     def is_open(self):
...         return self._angle > 0
...     @property
...     def knocks(self):
...         self._knocks += 1
...         return self._knocks
>>> snapshots = Snapshots(slow=1)
>>> {field.path: values for field, values in snapshots.log(Door()).items()}
{'_angle': [0], '_knocks': [0], 'is_open': [False]}
>>> {field.path: field.omitted for field in snapshots.root.tree() if field.omitted}
{'knocks': 'changes the object when read'}
"""

import time
import warnings
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from enum import Enum
from math import inf
from operator import attrgetter, itemgetter
from types import CellType
from typing import Any, NamedTuple, TypeAlias

from verify.interfaces.live.fields import Field, Role
from verify.interfaces.live.layouts import ATOMS, Layout, attributes_of, layout_of
from verify.interfaces.live.values import same_value
from verify.interfaces.live.watchdog import Stalled

Log: TypeAlias = dict[Field, list[Any]]  # the copies of a field's values: several, if it lies under a list
Inside: TypeAlias = tuple[int, ...]  # the ids of the objects on the way to a value
Reach: TypeAlias = int | None  # behind a property: how many objects deeper to look

_REACH, _MOST_READS, _LONG = 2, 5, 0.1  # the last in seconds


class TooHeavy(BaseException):
    """More objects have been copied than were allowed. This passes the `except Exception` around a property."""


class _Raised(NamedTuple):
    """Stands for the value of a property that raises."""

    error: str


class Snapshots:
    """A property that takes over `slow` seconds is left out, and so are the object's own that are named in `unread`.

    The object's attributes that are named in `simple` only ever hold hashable constants, and so need no copy.
    The variables' values are `listed`. Two of them may show the same and still differ, as two `object()` do.
    """

    def __init__(
        self, slow: float, simple: Collection[str] = (), unread: Collection[str] = (), listed: Iterable[Any] = ()
    ) -> None:
        self.root, self._slow, self._simple, self._unread = Field(), slow, simple, unread
        self._listed: dict[type, list[Any]] = {}
        for value in listed:
            layout = layout_of(type(value))  # type: ignore[arg-type]
            if layout.contents in ("function", "method") or (layout.contents == "none" and not layout.is_value):
                self._listed.setdefault(type(value), []).append(value)
        self.omissions = self.vettings = 0
        self.allowance = inf  # how many more held objects may be copied
        self.originals: Log = {}  # the values behind the latest log
        self._log: Log | None = None
        self._thing: Any = None
        self._vetted_only = False

    def take(self, thing: Any) -> Hashable:
        """A copy that is equal for two objects exactly if they show the same."""
        outer, self._thing = self._thing, thing
        try:
            layout, root, inside = layout_of(type(thing)), self.root, (id(thing),)  # type: ignore[arg-type]
            contents = None if layout.is_namespace else self._contents(thing, layout, root, inside, None)
            if layout.is_built_in:
                return contents
            attributes = self._own_attributes(thing, layout, inside)
            shown = layout.properties and self._properties(thing, layout, root, inside, None)
            return layout.name, contents, attributes, shown
        finally:
            self._thing = outer

    def log(self, thing: Any) -> Log:
        """A copy of each field on its own."""
        self._log, self.originals = {}, {}
        try:
            self.take(thing)
            return self._log
        finally:
            self._log = None

    def omit(self, field: Field, reason: str) -> None:
        field.omit(reason)
        self.omissions += 1

    def vet_again(self) -> None:
        """Have each property vetted when it is next read."""
        for field in self.root.tree():
            field.vetted = False
            field.property_plans.clear()

    def copy(self, value: Any, field: Field, inside: Inside = (), reach: Reach = _REACH) -> Any:
        if (kind := type(value)) in ATOMS:
            return value
        layout = layout_of(kind)  # type: ignore[arg-type]
        if layout.contents == "constant":
            return value if value == value else "nan"
        if id(value) in inside:
            return "ancestor", inside.index(id(value))
        inside = (*inside, id(value))
        contents = self._contents(value, layout, field, inside, reach)
        name: Hashable = layout.name
        if kind in self._listed:
            name = name, next((k for k, known in enumerate(self._listed[kind]) if same_value(known, value)), None)
        if layout.ends_here:
            return name, contents
        if reach == 0:
            field.remark = "lies too far behind a property"
            return name, contents
        self.allowance -= 1
        if self.allowance < 0:
            raise TooHeavy
        reach = reach and reach - 1
        attributes = self._attributes(value, layout, field, inside, reach)
        if layout.properties and not layout.is_value:
            return name, contents, attributes, self._properties(value, layout, field, inside, reach)
        if not attributes and contents is None and not field.omits_a_child and not hasattr(value, "__dict__"):
            field.remark = "shows nothing but its type"
        return name, contents, attributes

    def _contents(self, value: Any, layout: Layout, field: Field, inside: Inside, reach: Reach) -> Any:
        """What a value holds apart from its attributes."""
        match layout.contents:
            case "none":
                return None
            case "sequence":
                return self._items(value, field, inside, reach)
            case "mapping":
                pairs = self._pairs(value, field, "key", inside, reach)
                return tuple(pairs) if isinstance(value, OrderedDict) else frozenset(pairs)
            case "set":
                return frozenset(self._items(value, field, inside, reach))
            case "value" | "constant":
                return value if value == value else "nan"
            case "function":
                cells = map(_in_cell, value.__closure__ or ())
                return value.__code__, self._items(cells, field, inside, reach)
            case "method":
                return value.__qualname__
            case "reference":
                return self.copy(value(), field, inside, reach)
            case "buffer":
                return value.closed or value.getvalue()
            case "array":
                return self.copy(value.tolist(), field, inside, reach)
            case "running":
                field.remark = "shows nothing but its type"
                return None

    def _items(self, items: Iterable[Any], field: Field, inside: Inside, reach: Reach) -> tuple[Any, ...]:
        if ATOMS.issuperset(map(type, items := tuple(items))):
            return items
        each = field.child("items")
        return tuple([item if type(item) in ATOMS else self.copy(item, each, inside, reach) for item in items])

    def _pairs(
        self, mapping: Mapping[Any, Any], field: Field, role: Role, inside: Inside, reach: Reach
    ) -> Iterable[tuple[Any, Any]]:
        plain = self._log is None and not field.omits_a_child
        if plain and ATOMS.issuperset(map(type, mapping.values())) and ATOMS.issuperset(map(type, mapping)):
            return mapping.items()
        pairs = []
        for key, value in list(mapping.items()):
            if type(key) not in ATOMS:
                pairs.append(self._items((key, value), field, inside, reach))
            elif plain and type(value) in ATOMS:
                pairs.append((key, value))
            elif not (child := field.child(role, key)).omitted:
                pairs.append((key, self._logged(value, child, inside, reach)))
        return pairs

    def _logged(self, value: Any, field: Field, inside: Inside, reach: Reach) -> Any:
        copy = self.copy(value, field, inside, reach)
        if self._log is not None:
            self._log.setdefault(field, []).append(copy)
            self.originals.setdefault(field, []).append(value)
        return copy

    def _attributes(self, owner: Any, layout: Layout, field: Field, inside: Inside, reach: Reach) -> frozenset[Any]:
        attributes = attributes_of(owner, layout)
        if reach is not None and not layout.is_value:
            attributes = {name: value for name, value in attributes.items() if not str(name).startswith("_")}
        if layout.has_telling_repr and " at 0x" not in (text := repr(owner)):
            attributes = attributes | {"__repr__()": text}
        for name in layout.cached if self._log is not None else ():
            if name not in attributes:
                field.child("property", name).omitted = "would fill a cache"
        return frozenset(self._pairs(attributes, field, "attribute", inside, reach))

    def _own_attributes(self, thing: Any, layout: Layout, inside: Inside) -> Hashable:
        """The object's own attributes. Usually they have the same names as the first time, and need no sorting."""
        if self._log is None and not layout.has_telling_repr:
            attributes = (
                attributes_of(thing, layout) if layout.slots or layout.defaults else getattr(thing, "__dict__", {})
            )
            plan = self.root.attribute_plans.get(layout.name) or self._plan(attributes, layout)
            size, pick_simple, pick_others, others = plan
            try:
                values, rest = pick_simple(attributes), pick_others(attributes) if others else ()
            except KeyError:
                size = -1
            if len(attributes) == size:
                is_plain = not rest or ATOMS.issuperset(map(type, rest))
                return values, rest if is_plain else self._copies(rest, others, inside, None)
        return self._attributes(thing, layout, self.root, inside, None)

    def _plan(self, names: Mapping[str, Any], layout: Layout) -> Any:
        kept = [field for name in names if not (field := self.root.child("attribute", name)).omitted]
        # An attribute may begin with something other than its listed values.
        simple = [it.name for it in kept if it.name in self._simple and _is_constant(names[it.name])]
        others = [field for field in kept if field.name not in simple]
        plan = len(names), _picker(itemgetter, simple), _picker(itemgetter, [field.name for field in others]), others
        self.root.attribute_plans[layout.name] = plan
        return plan

    def _copies(self, values: Sequence[Any], fields: list[Field], inside: Inside, reach: Reach) -> tuple[Any, ...]:
        pairs = zip(values, fields, strict=True)
        return tuple([x if type(x) in ATOMS else self.copy(x, field, inside, reach) for x, field in pairs])

    def _properties(self, owner: Any, layout: Layout, field: Field, inside: Inside, reach: Reach) -> tuple[Any, ...]:
        reach = _REACH if reach is None else reach
        if (plan := field.property_plans.get(layout.name)) is None:
            children = [field.child("property", name, layout.name) for name in layout.properties]
            for child in () if self._vetted_only else children:
                if field is self.root and child.name in self._unread:
                    child.omitted = "is read as a variable"
                elif not child.omitted and not child.vetted:
                    self._vet(owner, child, inside, reach)
            kept = [child for child in children if child.vetted and not child.omitted]
            plan = kept, _picker(attrgetter, [child.name for child in kept])
            if not self._vetted_only:
                field.property_plans[layout.name] = plan
        kept, read_all = plan
        try:
            values = read_all(owner)
        except (Exception, SystemExit):
            values = tuple(_read(owner, child.name) for child in kept)
        if self._log is not None:
            return tuple([self._logged(x, child, inside, reach) for x, child in zip(values, kept, strict=True)])
        return values if ATOMS.issuperset(map(type, values)) else self._copies(values, kept, inside, reach)

    def _vet(self, owner: Any, field: Field, inside: Inside, reach: Reach) -> None:
        log, self._log = self._log, None
        self.vettings += 1
        try:
            before = self._without_unvetted(owner)
            objection = self._objection(owner, field, inside, reach)
            if self._without_unvetted(owner)[:2] != before[:2]:
                objection = "changes the object when read"
        finally:
            self._log = log
        if objection:
            self.omit(field, objection)
        else:
            field.vetted = True

    def _without_unvetted(self, owner: Any) -> tuple[Any, ...]:
        """The state so far, and which objects a property's owner holds, since its private names may not be in that.

        The objects themselves come last, so that their ids stay in use.
        """
        held = dict(attributes_of(owner, layout_of(type(owner))))  # type: ignore[arg-type]
        self._vetted_only = True
        try:
            return (
                self.take(self._thing),
                {name: x if type(x) in ATOMS else _identity(x) for name, x in held.items()},
                held,
            )
        finally:
            self._vetted_only = False

    def _objection(self, owner: Any, field: Field, inside: Inside, reach: Reach) -> str | None:
        """The first read may import or compile something, and a pause may fall on any, so the quickest counts."""
        copies, seconds, warned = list[Any](), list[float](), []
        while len(copies) < 2 or (len(copies) < _MOST_READS and self._slow < min(seconds) and seconds[-1] < _LONG):
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                began = time.perf_counter()
                try:
                    copies.append(self.copy(_read(owner, field.name), field, inside, reach))
                    hash(copies[-1])
                except Stalled:
                    self.vettings += 1
                    return "is too slow"
                except Exception:
                    return "cannot be compared"
                seconds.append(time.perf_counter() - began)
            warned.append(bool(caught))
        if all(warned):
            return "warns when read"
        if copies[-1] != copies[0]:
            return "differs from one read to the next"
        return "is too slow" if min(seconds) > self._slow else None


def _is_constant(value: object) -> bool:
    return type(value) in ATOMS or isinstance(value, Enum)


def _read(owner: object, name: str) -> Any:
    try:
        return getattr(owner, name)
    except (Exception, SystemExit) as error:
        return _Raised(type(error).__name__)


def _identity(value: object) -> Hashable:
    """The slots of a C type give a new float each time."""
    return repr(value) if isinstance(value, float) else id(value)


def _in_cell(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _picker(getter: Callable[..., Any], names: Sequence[str]) -> Callable[[Any], tuple[Any, ...]]:
    """An `itemgetter` or `attrgetter` that gives a tuple for one name, or none, too."""
    if len(names) > 1:
        return getter(*names)  # type: ignore[no-any-return]
    one = getter(*names) if names else None
    return (lambda holder: (one(holder),)) if one else lambda holder: ()
