"""How a user describes a live object."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

from verify.errors import InputError, counted, located, quoted, suggestion
from verify.exact import Number, nonnegative, whole
from verify.interfaces.live.snapshots import fields_of, snapshots
from verify.interfaces.model import Interface

Maker: TypeAlias = Callable[[], Any]
Makers: TypeAlias = Maker | Mapping[Maker, Number]

MAX_VALUES = 200
_BITS = (False, True)


class Variable(NamedTuple):
    """With `values` None, the getter's result counts by its truth, and the setter is given False or True."""

    name: str
    get: Callable[[Any], Any]
    set: Callable[[Any, Any], Any]
    values: tuple[Any, ...] | None

    @property
    def choices(self) -> tuple[Any, ...]:
        return self.values or _BITS


class Subject:
    """A Python object with getters and setters, which is a model like any table.

    `new` makes a fresh object, or is a mapping from such functions to their weights. `variables` maps each name to
    `(get, set)`, or to `(get, set, values)` for values other than False and True. `state` gives a hashable snapshot
    that is equal exactly for equal states; by default, all of the object's attributes. `close` cleans an object up.
    With `immutable`, a setter returns the new object.

    Objects are never copied: a state is reached again by writing to one. A call that takes `patience` seconds counts
    as a hang. No more than `max_states` states are written out as a table.
    """

    def __init__(
        self,
        new: Makers,
        variables: Mapping[str, Sequence[Any]],
        state: Callable[[Any], Hashable] | None = None,
        close: Callable[[Any], object] | None = None,
        immutable: bool = False,
        *,
        patience: Number | None = 5,
        max_states: Number = 10_000,
    ) -> None:
        weighted = dict(new) if isinstance(new, Mapping) else {new: 1} if callable(new) else {}
        with located("new"):
            self._makers, weights = list(weighted), list(map(nonnegative, weighted.values()))
            if not all(map(callable, weighted)) or not any(weights):
                raise InputError("give a function that makes a fresh object, or several with their weights")
        self._weights = [weight / sum(weights) for weight in weights]
        if not isinstance(variables, Mapping) or not variables:
            raise InputError("variables: give a mapping from each name to (get, set)")
        self._variables = [_variable(str(name), parts) for name, parts in variables.items()]
        for name, hook in (("state", state), ("close", close)):
            if hook is not None and not callable(hook):
                raise InputError(f"{name}: it must be a function of the object")
        self.state = state or snapshots({})
        self._close, self._immutable, self._own_state = close, bool(immutable), state is not None
        with located("patience"):
            self._patience = None if patience is None else float(min(nonnegative(patience), Fraction(10**9)))
        with located("max_states"):
            self._max_states = whole(max_states, 1)
        self._read_all: Callable[[Any], Any] | None = None  # set where all variables are attributes
        self._table: Interface | None = None

    @classmethod
    def from_attributes(
        cls,
        new: Makers,
        attributes: Mapping[str, Iterable[Any]] | None = None,
        /,
        **more: Iterable[Any],
    ) -> "Subject":
        """A subject whose variables are attributes, each with its values, such as `mode=("r", "w")` or an enum.

        Its state is all of the object's attributes, private ones too. `with_options` changes that and the rest.
        """
        listed = {**(attributes or {}), **more}

        def setter(path: str) -> Callable[[Any, Any], None]:
            holder, _, name = path.rpartition(".")
            find = attrgetter(holder) if holder else None
            return (
                (lambda thing, value: setattr(find(thing), name, value))
                if find
                else lambda thing, value: setattr(thing, name, value)
            )

        subject = cls(new, {name: (attrgetter(name), setter(name), values) for name, values in listed.items()})
        subject.state = snapshots({v.name: v.choices for v in subject._variables if "." not in v.name})
        subject._read_all = attrgetter(*listed, next(iter(listed)))  # one more, so that it always gives a tuple
        return subject

    @classmethod
    def from_table(cls, model: Any) -> "Subject":
        """A table as a subject, whose objects are the names of its states."""
        from verify.interfaces.reading import read_interface

        table = read_interface(model)
        place, names = {name: x for x, name in enumerate(table.states)}, table.states

        def variable(i: int) -> tuple[Callable[[str], int], Callable[[str, bool], str]]:
            return lambda x: table.reads[place[x]] >> i & 1, lambda x, a: names[table.setters[2 * i + a][place[x]]]

        makers: dict[Maker, Number] = {
            partial(str, name): mass for name, mass in zip(names, table.start, strict=True) if mass
        }
        subject = cls(
            makers, {name: variable(i) for i, name in enumerate(table.variables)}, str, immutable=True, patience=None
        )
        subject._table = table
        return subject

    def with_options(self, **options: Any) -> "Subject":
        """The same variables with another `state`, `close`, `patience` or `max_states`."""
        if unknown := set(options) - {"state", "close", "patience", "max_states"}:
            raise InputError(f"{quoted(min(unknown))} is none of state, close, patience, max_states")
        current: dict[str, Any] = {
            "state": self.state,
            "close": self._close,
            "patience": self._patience,
            "max_states": self._max_states,
        }
        variables = {v.name: v[1:] for v in self._variables}
        other = Subject(
            dict(zip(self._makers, self._weights, strict=True)),
            variables,
            immutable=self._immutable,
            **current | options,
        )
        other._read_all, other._own_state = self._read_all, self._own_state or "state" in options
        return other

    def make(self, start: int = 0) -> Any:
        """A fresh object. `start` counts the makers from 0."""
        return self._makers[start]()

    def read(self, thing: Any, name: str) -> Any:
        variable = self._named(name)
        return variable.get(thing) if variable.values else bool(variable.get(thing))

    def write(self, thing: Any, name: str, value: Any) -> Any:
        """Set a variable, and return the object, which is a new one if the subject is immutable."""
        result = self._named(name).set(thing, value)
        return result if self._immutable else thing

    def values(self, name: str) -> tuple[Any, ...]:
        return self._named(name).choices

    def _named(self, name: str) -> Variable:
        found = {variable.name: variable for variable in self._variables}
        if name not in found:
            raise InputError(f"there is no variable {quoted(name)}{suggestion(name, found)}")
        return found[name]

    def _describe(self, thing: Any) -> str:
        """The concrete state, for people."""
        if self._own_state:
            return repr(self.state(thing))
        if type(thing).__module__ == "builtins":
            return repr(thing)
        fields = fields_of(thing) or {v.name: v.get(thing) for v in self._variables}
        return " ".join(f"{name}={value!r}" for name, value in fields.items())

    def _require_two_values(self, what: str) -> None:
        for variable in self._variables:
            if len(variable.choices) != 2:
                cause = f"{what} need two values for each variable; `laws` checks any number"
                raise InputError(f"variable {quoted(variable.name)} has {len(variable.choices)} values, and {cause}")

    def __repr__(self) -> str:
        return f"<Subject of {counted(len(self._variables), 'variable')}>"


def _variable(name: str, parts: Any) -> Variable:
    with located(f"variable {quoted(name)}"):
        if not isinstance(parts, Sequence) or len(parts) not in (2, 3) or not all(map(callable, parts[:2])):
            raise InputError("give (get, set), or (get, set, values)")
        if len(parts) == 2 or parts[2] is None:
            return Variable(name, parts[0], parts[1], None)
        if parts[2] is bool:
            return Variable(name, parts[0], parts[1], _BITS)
        if isinstance(parts[2], str) or not isinstance(parts[2], Iterable):
            raise InputError("list its values, such as (False, True)")
        values = tuple(value for value, _ in zip(parts[2], range(MAX_VALUES + 1), strict=False))
        if not 2 <= len(values) <= MAX_VALUES or any(values.index(value) != k for k, value in enumerate(values)):
            raise InputError(f"list 2 to {MAX_VALUES} values, no two of them equal")
    return Variable(name, parts[0], parts[1], values)
