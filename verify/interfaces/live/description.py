"""What the code that runs a live object needs to know of it. Users fill this in through `verify.Subject`."""

from collections.abc import Callable, Hashable, Mapping
from copy import copy
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import Any, Self

from verify.interfaces.coverage import Coverage
from verify.interfaces.live.default_state import DefaultState
from verify.interfaces.live.layouts import attributes_of, layout_of
from verify.interfaces.live.variables import Variable
from verify.interfaces.model import Interface


class Description:
    """The names begin with an underscore because `Subject` inherits them, and they are no part of its public face."""

    state: Callable[[Any], Hashable]
    _makers: list[Callable[[], Any]]
    _weights: list[Fraction]  # of the makers
    _variables: list[Variable]
    _close: Callable[[Any], object] | None
    _immutable: bool
    _patience: float | None
    _max_states: int
    _read_all: Callable[[Any], Any] | None = None  # set where all variables are attributes
    _table: Interface | None = None  # set where the object only plays a table
    _ignores_refusals = False
    _half_written: set[int]  # then: the variables that have been seen to change the object before they raise
    _classes: Mapping[Hashable, Hashable] | None = None  # for each state, the first that behaves as it does
    _allowance = inf  # the held objects that may be copied to set the default state up

    def _on_readings(self) -> Self:
        """With a state that costs nothing, and says nothing."""
        other = copy(self)
        other.state = lambda thing: None
        return other

    def _ignoring_refusals(self) -> Self:
        other = copy(self)
        other._ignores_refusals, other._half_written = True, set()
        return other

    @cached_property
    def _texts(self) -> tuple[tuple[str, ...], ...]:
        return tuple(variable.texts for variable in self._variables)

    @property
    def _default_state(self) -> DefaultState | None:
        return self.state if isinstance(self.state, DefaultState) else None

    def _coverage(self) -> Coverage | None:
        if self._table:
            return None
        return self._default_state.coverage() if self._default_state else Coverage(None, None)

    def _describe(self, thing: Any) -> str:
        """The concrete state, for people."""
        if not (state := self._default_state):
            return repr(self.state(thing))
        if type(thing).__module__ == "builtins":
            return repr(thing)
        attributes = attributes_of(thing, layout_of(type(thing)))  # type: ignore[arg-type]
        shown = {name: value for name, value in attributes.items() if not state.omits(name)}
        shown = shown or {variable.name: variable.get(thing) for variable in self._variables}
        return " ".join(f"{name}={value!r}" for name, value in shown.items())
