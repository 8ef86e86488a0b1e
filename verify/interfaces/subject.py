"""How a user describes a live object."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any, TypeAlias

from verify.errors import InputError, counted, located, quoted, suggestion
from verify.exact import Number, nonnegative, seconds, whole
from verify.interfaces.live.default_state import DefaultState
from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import Driver
from verify.interfaces.live.variables import Variable, variable_of
from verify.interfaces.reading import Model, read_interface
from verify.reading.arguments import flag
from verify.runtime.anytime import Deadline

Maker: TypeAlias = Callable[[], Any]
Makers: TypeAlias = Maker | Mapping[Maker, Number]


class Subject(Description):
    """A Python object with getters and setters, which `laws`, `certify` and the rest take in place of a table.

    Objects are never copied: a state is reached again by making a fresh object and writing to it.
    `from_attributes` is the short way to describe a class whose variables are attributes.

    Parameters
    ----------
    new : callable, or dict from callables to numbers
        Makes a fresh object. Several such functions, each with its weight, give several start states.
    variables : dict
        Maps each name to `(get, set)`, called as `get(object)` and `set(object, value)`. The values are False and
        True, unless `(get, set, values)` lists 2 to 200 others. They may be arrays, or NaN.
    state : callable, optional
        Gives a snapshot of an object, which is equal exactly for equal states. It is made of hashable values, arrays,
        lists, sets, dictionaries and dataclasses. By default the state is all of the object's attributes and public
        properties, and those of the objects that it holds. What differs between fresh objects is left out, and so is
        a property that warns, is slow or changes the object.
    close : callable, optional
        Cleans an object up. It is called on each, whatever happens.
    immutable : bool
        Whether a setter returns a new object, in place of changing the one that it is given.
    patience : number or None
        The seconds after which a call counts as a hang. None waits for ever.
    max_states : int
        The most states that are written out as a table.

    Attributes
    ----------
    state : callable
        The function that gives an object's state.

    Raises
    ------
    InputError
        If an argument is of the wrong kind. The object itself is not made until a question is asked.

    Examples
    --------
    >>> import verify
    >>> bold = (lambda style: style["bold"], lambda style, on: style.update(bold=on))
    >>> subject = Subject(lambda: {"bold": False}, {"bold": bold})
    >>> verify.laws(subject).holds
    True
    """

    def __init__(
        self,
        new: Makers,
        variables: Mapping[str, Sequence[Any]],
        state: Callable[[Any], Any] | None = None,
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
        self._variables = [variable_of(str(name), parts) for name, parts in variables.items()]
        for name, hook in (("state", state), ("close", close)):
            if hook is not None and not callable(hook):
                raise InputError(f"{name}: it must be a function of the object")
        self.state = self._new_default_state() if state is None else state
        self._close, self._immutable, self._patience = (
            close,
            flag("immutable", immutable),
            seconds("patience", patience),
        )
        with located("max_states"):
            self._max_states = whole(max_states, 1)

    @classmethod
    def from_attributes(
        cls,
        new: Makers,
        attributes: Mapping[str, Iterable[Any]] | None = None,
        /,
        **more: Iterable[Any],
    ) -> "Subject":
        """A subject whose variables are attributes or properties. It has the default state; see `with_options`.

        Parameters
        ----------
        new : callable, or dict from callables to numbers
            Makes a fresh object. It is often the class itself.
        attributes : dict, optional
            Maps each attribute's name to its values: `bool`, an enum, or a list. A name may be dotted, as in
            "pool.debug".
        **more : iterable
            Further attributes, as keywords.

        Returns
        -------
        Subject

        Raises
        ------
        InputError
            If there is no attribute, or one has fewer than two values, or equal ones.

        Examples
        --------
        >>> from argparse import Namespace
        >>> Subject.from_attributes(lambda: Namespace(debug=False, mode="r"), debug=bool, mode=("r", "w"))
        <Subject of 2 variables>
        """
        if not isinstance(attributes, Mapping | None) or not all(isinstance(name, str) for name in attributes or ()):
            raise InputError("attributes: give a mapping from each attribute's name to its values")
        if not (listed := {**(attributes or {}), **more}):
            raise InputError("attributes: name at least one, as in debug=bool")
        subject = cls(new, {name: (attrgetter(name), _setter(name), values) for name, values in listed.items()})
        subject._read_all = attrgetter(*listed, next(iter(listed)))  # one more, so that it always gives a tuple
        subject.state = subject._new_default_state()
        return subject

    @classmethod
    def from_table(cls, model: Model) -> "Subject":
        """A table as a subject, whose objects are the names of its states.

        Parameters
        ----------
        model : Interface, dict, str or path
            Whatever `read_interface` takes.

        Returns
        -------
        Subject
            An immutable one, with a maker for each start state.

        Raises
        ------
        InputError
            If the model cannot be read.

        Examples
        --------
        >>> subject = Subject.from_table("split-corner")
        >>> subject.write(subject.make(), "1", True)
        'y'
        """
        table = read_interface(model)
        place, names = {name: x for x, name in enumerate(table.states)}, table.states

        def variable(i: int) -> tuple[Any, ...]:
            domains, values = table._domains, table._values[i]
            if len(set(values)) < len(values):  # a file tells 1 from true, and Python does not
                values = table._texts[i]
            setters = dict(zip(values, table.setters[domains.firsts[i] :], strict=False))
            mask, shift, others = domains.masks[i], domains.shifts[i], table._unlisted_texts

            def get(x: str) -> object:
                a = (table.reads[place[x]] & mask) >> shift
                return values[a] if a < len(values) else _Unlisted(others[place[x], i])

            return get, lambda x, value: names[setters[value][place[x]]], table.values and values

        makers: dict[Maker, Number] = {
            partial(str, name): mass for name, mass in zip(names, table.start, strict=True) if mass
        }
        subject = cls(
            makers, {name: variable(i) for i, name in enumerate(table.variables)}, str, immutable=True, patience=None
        )
        subject._table = table
        return subject

    def with_options(self, **options: Any) -> "Subject":
        """The same makers and variables, with other options.

        Parameters
        ----------
        **options
            Any of `state`, `close`, `patience` and `max_states`, as for `Subject`. `state=None` is the default state.

        Returns
        -------
        Subject
            A new one. This one is left as it is.

        Raises
        ------
        InputError
            If an option is unknown, or its value is of the wrong kind.

        Examples
        --------
        >>> from argparse import Namespace
        >>> subject = Subject.from_attributes(lambda: Namespace(debug=False, hits=0), debug=bool)
        >>> subject.with_options(state=lambda options: options.debug).state(subject.make())
        False
        """
        if unknown := set(options) - {"state", "close", "patience", "max_states"}:
            raise InputError(f"{quoted(min(unknown))} is none of state, close, patience, max_states")
        chosen: dict[str, Any] = {
            "state": None if self._default_state else self.state,
            "close": self._close,
            "patience": self._patience,
            "max_states": self._max_states,
        } | options
        makers: dict[Maker, Number] = dict(zip(self._makers, self._weights, strict=True))
        other = Subject(makers, {v.name: v[1:] for v in self._variables}, immutable=self._immutable, **chosen)
        other._read_all = self._read_all
        if chosen["state"] is None:
            other.state = other._new_default_state()
        return other

    def make(self, start: int = 0) -> Any:
        """A fresh object.

        Parameters
        ----------
        start : int
            Which of the functions in `new` makes it, counted from 0.

        Returns
        -------
        object

        Raises
        ------
        InputError
            If there is no such function.

        Examples
        --------
        >>> Subject.from_table("split-corner").make(1)
        'w'
        """
        with located("start"):
            maker = self._makers[whole(start, -len(self._makers), len(self._makers) - 1)]
        return maker()

    def read(self, thing: Any, name: str) -> Any:
        """Call a variable's getter.

        Parameters
        ----------
        thing : object
            An object that `make` or `write` has given.
        name : str
            The variable.

        Returns
        -------
        object
            What the getter gives, or its truth if the variable lists no values.

        Raises
        ------
        InputError
            If there is no such variable. What the getter raises is passed on.

        Examples
        --------
        >>> Subject.from_table("split-corner").read("y", "1")
        True
        """
        variable = self._named(name)
        return variable.get(thing) if variable.values else bool(variable.get(thing))

    def write(self, thing: Any, name: str, value: Any) -> Any:
        """Call a variable's setter.

        Parameters
        ----------
        thing : object
            An object that `make` or `write` has given.
        name : str
            The variable.
        value : object
            What to set it to.

        Returns
        -------
        object
            The object, which is a new one if the subject is immutable.

        Raises
        ------
        InputError
            If there is no such variable. What the setter raises is passed on.

        Examples
        --------
        >>> Subject.from_table("split-corner").write("y", "2", True)
        'w'
        """
        result = self._named(name).set(thing, value)
        return result if self._immutable else thing

    def values(self, name: str) -> tuple[Any, ...]:
        """A variable's values, in the order in which reports number them.

        Parameters
        ----------
        name : str
            The variable.

        Returns
        -------
        tuple

        Raises
        ------
        InputError
            If there is no such variable.

        Examples
        --------
        >>> Subject.from_table("split-corner").values("1")
        (False, True)
        """
        return self._named(name).choices

    def _named(self, name: str) -> Variable:
        found = {variable.name: variable for variable in self._variables}
        if not isinstance(name, str):
            raise InputError(f"name: give a variable's name as text, not {quoted(name)}")
        if name not in found:
            raise InputError(f"there is no variable {quoted(name)}{suggestion(name, found)}")
        return found[name]

    def _new_default_state(self) -> DefaultState:
        def prepare() -> None:
            with Driver(self).watched(Deadline.after(None)):
                pass

        return DefaultState(self._variables, self._read_all is not None, prepare)

    def __repr__(self) -> str:
        return f"<Subject of {counted(len(self._variables), 'variable')}>"


@dataclass(frozen=True, repr=False)
class _Unlisted:
    """A table's reading that equals none of its values."""

    text: str

    def __repr__(self) -> str:
        return self.text


def _setter(path: str) -> Callable[[Any, Any], None]:
    holder, _, name = path.rpartition(".")
    if not holder:
        return lambda thing, value: setattr(thing, name, value)
    find = attrgetter(holder)
    return lambda thing, value: setattr(find(thing), name, value)
