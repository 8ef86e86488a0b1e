"""A function's parameters and their type hints, with all that is written as text resolved."""

import dataclasses
import inspect
import sys
import typing
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from verify.ambiguity.children.loading import Unusable
from verify.errors import error_text

EMPTY: Any = inspect.Parameter.empty


class Signature(NamedTuple):
    parameters: dict[str, inspect.Parameter]  # the named ones
    rest: list[str]  # such as "*args"
    returns: Any
    fields: dict[type, dict[str, Any]]  # the hints of the classes that the parameters' hints lead to


def signature_of(function: Any) -> Signature:
    try:
        found = inspect.signature(function)
    except (TypeError, ValueError):
        raise Unusable("does not tell its parameters; wrap it in a function or a lambda") from None
    fixed = function.keywords if isinstance(function, partial) else {}
    inner = inspect.unwrap(function.func if isinstance(function, partial) else function)
    module = sys.modules.get(getattr(inner, "__module__", ""))
    names = getattr(inner, "__globals__", vars(module) if module else {})

    def resolved(hint: Any) -> Any:
        holder = SimpleNamespace(__annotations__={"": hint})
        return hint if hint is EMPTY else typing.get_type_hints(holder, names, include_extras=True)[""]

    parameters, rest, returns = {}, [], EMPTY
    for name, each in found.parameters.items():
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            rest.append(str(each.replace(annotation=EMPTY)))
        elif name not in fixed:
            try:
                parameters[name] = each.replace(annotation=resolved(each.annotation))
            except Exception as error:
                raise Unusable(f"has a hint for '{name}' that cannot be resolved: {error_text(error)}") from None
    with suppress(Exception):  # results are compared whatever their type
        returns = resolved(found.return_annotation)
    return Signature(parameters, rest, returns, fields_in(each.annotation for each in parameters.values()))


def fields_in(hints: Iterable[Any]) -> dict[type, dict[str, Any]]:
    """The dataclasses, TypedDicts and named tuples in some hints, at any depth, each with the hints of its fields."""
    found: dict[type, dict[str, Any]] = {}
    waiting = list(hints)
    while waiting:
        for each in classes_in(waiting.pop()):
            has_fields = dataclasses.is_dataclass(each) or issubclass(each, dict | tuple)
            if has_fields and each not in found and getattr(each, "__annotations__", None):
                with suppress(NameError):  # pydantic then refuses the class
                    found[each] = typing.get_type_hints(each, localns={each.__name__: each}, include_extras=True)
                    waiting += found[each].values()
    return found


def classes_in(hint: Any) -> list[type]:
    inner = [*typing.get_args(hint), *filter(None, [typing.get_origin(hint)])]
    if type(hint).__name__ == "TypeAliasType":
        inner += [each for each in typing.get_args(hint.__value__) or [hint.__value__] if isinstance(each, type)]
    return [hint] if isinstance(hint, type) else [found for each in inner for found in classes_in(each)]


def shown(hint: Any) -> str:
    return inspect.formatannotation(hint).replace("_build_", "").replace("NoneType", "None")
