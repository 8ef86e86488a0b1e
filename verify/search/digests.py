"""A digest of a Python function, so that a saved search is not taken up with another one."""

import hashlib
import pickle
from contextlib import suppress
from fractions import Fraction
from functools import partial
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from verify.errors import InputError


def digest(function: object) -> str:
    """Of its code, the values that it names, and the functions and classes of its own module that it names."""
    home = getattr(getattr(function, "func", function), "__module__", None)
    try:
        return hashlib.sha256(repr(_described(function, home, {})).encode()).hexdigest()
    except RecursionError:
        raise InputError(
            "state: the function uses a value that holds itself, so a change could not be noticed"
        ) from None


def _names(code: CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)),
    ]


def _described(thing: Any, home: str | None, seen: dict[int, object]) -> object:
    if isinstance(thing, str | bytes | int | float | Fraction | None):
        return thing
    if isinstance(thing, ModuleType | BuiltinFunctionType):
        return thing.__name__
    if isinstance(thing, FunctionType | type):
        if thing.__module__ != home or id(thing) in seen:
            return thing.__qualname__
        seen[id(thing)] = thing
    if isinstance(thing, set | frozenset):
        return sorted(repr(_described(part, home, seen)) for part in thing)
    return [_described(part, home, seen) for part in _parts(thing)]


def _parts(thing: Any) -> list[Any]:
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_names, thing.co_consts]
    if isinstance(thing, FunctionType):
        held = [cell.cell_contents for cell in thing.__closure__ or ()]
        named = [thing.__globals__.get(name) for name in _names(thing.__code__)]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, held, named]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, type):
        plain = FunctionType, str, int, float, Fraction, tuple, list
        return [
            (name, value)
            for name, value in vars(thing).items()
            if isinstance(value, plain) and name != "__firstlineno__"
        ]
    if isinstance(thing, list | tuple | dict):
        return list(thing.items() if isinstance(thing, dict) else thing)
    if getattr(thing, "__dict__", None):
        return [type(thing), vars(thing)]
    with suppress(pickle.PicklingError, TypeError, AttributeError):
        return [type(thing), pickle.dumps(thing, 4)]
    raise InputError(f"state: the function uses a {type(thing).__name__}, and a change to that could not be noticed")
