"""The numbers and texts in a live function's code, in its closure, and in whatever of the user's it names."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from verify.ambiguity.children.comparisons import is_users

_MOST_OBJECTS, _MOST_ITEMS = 5000, 100
_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")  # as in Decimal("19.99")


def mentioned(function: Any) -> list[Any]:
    """Nearer ones come first.

    >>> limit = Decimal("2.5")
    >>> mentioned(lambda n: n > limit or n == 24 * 60)
    [2.5, 1440]
    """
    found, seen, waiting = list[Any](), set[int](), [function]
    for thing in islice(waiting, _MOST_OBJECTS):  # the list grows on the way
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        if type(thing) in (int, float) or (type(thing) is str and len(thing) <= _MOST_ITEMS):
            found.append(thing)
            waiting += [Decimal(thing)] if type(thing) is str and _NUMERAL.fullmatch(thing) else []
        elif isinstance(thing, Decimal | Fraction):
            with suppress(ArithmeticError, ValueError):  # it is not finite
                found.append(int(number) if (number := float(thing)) == int(number) else number)
        else:
            waiting += _parts(thing, thing is function)
    return found


def _parts(thing: Any, is_wanted: bool) -> Iterable[Any]:
    if isinstance(thing, FunctionType):
        return _named_by(thing) if is_wanted or is_users(thing.__code__.co_filename) else vars(thing).values()
    if isinstance(thing, CodeType):
        return thing.co_consts
    if isinstance(thing, MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, property | classmethod | staticmethod):
        return [thing.fget if isinstance(thing, property) else thing.__func__]
    if isinstance(thing, timedelta):
        return thing.days, int(thing.total_seconds())
    if isinstance(thing, set | frozenset):
        return sorted(islice(thing, _MOST_ITEMS), key=repr)
    if isinstance(thing, dict | list | tuple):
        return islice(thing.items() if isinstance(thing, dict) else thing, _MOST_ITEMS)
    if isinstance(thing, ModuleType):
        return ()
    kind = thing if isinstance(thing, type) else type(thing)
    if not _is_users_module(kind.__module__):
        return [vars(thing).get("__wrapped__")] if hasattr(thing, "__dict__") else ()
    return [kind, *(v for k, v in getattr(thing, "__dict__", {}).items() if not k.startswith("__") or callable(v))]


def _is_users_module(name: str) -> bool:
    """One that is not there belongs to a class that came in a pickle."""
    file = getattr(sys.modules.get(name), "__file__", None)
    return is_users(os.fspath(file)) if file else name not in sys.stdlib_module_names


def _named_by(function: FunctionType) -> Iterator[Any]:
    def names(code: CodeType) -> list[str]:
        return [*code.co_names, *(n for inner in code.co_consts if isinstance(inner, CodeType) for n in names(inner))]

    yield from (function.__code__, function.__defaults__, function.__kwdefaults__, *vars(function).values())
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it is empty
            yield cell.cell_contents
    used = names(function.__code__)
    for thing in map(function.__globals__.get, used):
        is_own_module = isinstance(thing, ModuleType) and _is_users_module(thing.__name__)
        yield from map(vars(thing).get, used) if is_own_module else [thing]
