"""A live object's variables, sequences of writes to them, and what can go wrong in one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

from verify.errors import InputError, located, quoted
from verify.interfaces.excerpts import told_apart, windows
from verify.interfaces.live.values import same_value, spelled
from verify.interfaces.model import MAX_VALUES, Value, is_value, value_text

Write: TypeAlias = tuple[int, int]  # a variable's number, and that of a value
Word: TypeAlias = tuple[Write, ...]

UNLISTED = 255  # in place of a value's number: the getter gave none of the listed values
FEW_VARIABLES = 24  # with more, reading them all after each write would take most of a test's time
_BITS = (False, True)


@dataclass
class Fault(Exception):
    """The last write of `word` "raises" or "hangs", or the word is "unstable": it does not always do the same."""

    kind: str
    start: int
    word: Word
    detail: str
    afterwards: bool = False  # what raised was a getter or the `state` function, once the write had been made

    @property
    def is_refusal(self) -> bool:
        return self.kind == "raises" and not self.afterwards


class Variable(NamedTuple):
    """With `values` None, the getter's result counts by its truth, and the setter is given False or True."""

    name: str
    get: Callable[[Any], Any]
    set: Callable[[Any, Any], Any]
    values: tuple[Any, ...] | None

    @property
    def choices(self) -> tuple[Any, ...]:
        return self.values or _BITS

    @property
    def texts(self) -> tuple[str, ...]:
        """The values as Python writes them, each short and different from the others."""
        return told_apart(list(map(spelled, self.choices)), "value")

    @property
    def in_files(self) -> tuple[Value, ...]:
        """The values themselves where a model's file can hold them, and else their texts."""
        plain = tuple(value if is_value(value) else text for value, text in zip(self.choices, self.texts, strict=True))
        return plain if len(set(map(value_text, plain))) == len(plain) else self.texts

    def number(self, reading: Any) -> int:
        """The place of a getter's result among the values."""
        if not self.values:
            return bool(reading)
        return next((a for a, value in enumerate(self.values) if same_value(value, reading)), UNLISTED)


def variable_of(name: str, parts: Any) -> Variable:
    """A variable from a user's `(get, set)` or `(get, set, values)`."""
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
        rule = f"list 2 to {MAX_VALUES} values, no two of them equal"
        if not 2 <= len(values) <= MAX_VALUES:
            raise InputError(rule)
        for pair in combinations(values, 2):
            if same_value(*pair):
                raise InputError(f"{' == '.join(windows(*map(spelled, pair)))}, so they are one value; {rule}")
    return Variable(name, parts[0], parts[1], values)
