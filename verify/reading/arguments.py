"""Checking the arguments of public calls, so that one of the wrong kind is an InputError that names it."""

import os
from collections.abc import Collection, Mapping
from typing import Any, NoReturn

from verify.errors import InputError, quoted


def refuse(name: str, wanted: str, value: object) -> NoReturn:
    """Say what an argument should have been.

    >>> refuse("builds", "a path", print)
    Traceback (most recent call last):
    verify.errors.InputError: builds: expected a path, not a function
    """
    raise InputError(f"{name}: expected {wanted}, not {'a function' if callable(value) else quoted(value)}")


def require_path(name: str, value: object) -> None:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or "\0" in text:
        refuse(name, "a path", value)


def flag(name: str, value: object) -> bool:
    """An argument that is on or off. An integer or None will do too. Text will not, as "no" would count as true."""
    if value is not None and not isinstance(value, int) and type(value).__name__ not in ("bool", "bool_"):
        refuse(name, "True or False", value)
    return bool(value)


def require_flags(**flags: object) -> None:
    for name, value in flags.items():
        flag(name, value)


def require_function(name: str, value: object, optional: bool = False) -> None:
    if not callable(value) and not (optional and value is None):
        refuse(name, "a function", value)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name}: {quoted(value)} is none of {', '.join(choices)}")


def mapping_of(name: str, value: object) -> Mapping[Any, Any]:
    """A mapping, which is empty for None."""
    if value is None or (isinstance(value, list | tuple) and not value):
        return {}
    return value if isinstance(value, Mapping) else refuse(name, "a mapping", value)
