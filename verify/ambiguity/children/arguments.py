"""Between JSON and a plain function: an input becomes its arguments, and its result an output."""

import dataclasses
import enum
import json
import pickle
import sys
import typing
from collections.abc import Callable, Iterable, Mapping, Set
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import Any

import pydantic
import typing_extensions

from verify.ambiguity.children.awaiting import awaited
from verify.ambiguity.children.loading import Unusable
from verify.ambiguity.children.signatures import EMPTY, Signature, signature_of
from verify.errors import error_text

_EXACT = Context(MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


def adapt(fields: Mapping[type, dict[str, Any]]) -> None:
    """Let pydantic read these classes. One that came in a pickle has no module in which to look up its hints."""
    for record, hints in fields.items():
        if typing.is_typeddict(record) and sys.version_info < (3, 12):  # pydantic then takes only the backport
            _read_as_backport(record, hints)
        elif not hasattr(record, "__pydantic_fields__"):
            for name in vars(record).get("__annotations__", ()):
                record.__annotations__[name] = hints[name]
            for name, field in getattr(record, "__dataclass_fields__", {}).items():
                field.type = hints[name]


def _read_as_backport(record: Any, hints: dict[str, Any]) -> None:
    marks: tuple[Any, Any] = typing.Required, typing.NotRequired
    marked = {
        name: hint if typing.get_origin(hint) in marks else marks[name in record.__optional_keys__][hint]
        for name, hint in hints.items()
    }
    make: Any = typing_extensions.TypedDict
    backport = make(record.__name__, marked)
    record.__get_pydantic_core_schema__ = staticmethod(lambda source, handler: handler.generate_schema(backport))


def model_of(hints: Mapping[str, Any], optional: Set[str]) -> Any:
    """The model of an input. Its fields go by aliases, since a parameter may have a name that pydantic reserves."""
    fields: dict[str, Any] = {
        f"f{number}": (hint, pydantic.Field(None if name in optional else ..., alias=name))
        for number, (name, hint) in enumerate(hints.items())
    }
    return pydantic.create_model("Input", __config__=pydantic.ConfigDict(extra="forbid"), **fields)


def bound(function: Any, signature: Signature | None, binding: str) -> Callable[[Any], Any]:
    """The function as a build. The binding gives each field's parameter, and a hint for those that have none."""
    signature = signature or signature_of(function)
    parameters = signature.parameters
    try:
        with open(binding, "rb") as file:  # noqa: PTH123
            names, borrowed, folders = pickle.load(file)
        sys.path += folders
        adapt(signature.fields)
        hints = {field: parameters[own].annotation for field, own in names.items()}
        for field, packed in borrowed.items():
            hints[field], fields = pickle.loads(packed)
            adapt(fields)
        model = model_of(hints, names.keys())
    except Exception as error:
        raise Unusable(f"cannot take its arguments: {error_text(error)}") from None
    slots = {field: (own, f"f{number}") for number, (field, own) in enumerate(names.items())}
    by_position = [each for each in parameters.values() if each.kind is each.POSITIONAL_ONLY]
    may_work_in_place = signature.returns in (EMPTY, type(None))

    def call(given: dict[str, Any]) -> Any:
        try:
            read = vars(model.model_validate(given))
        except ValueError:  # as for a contract's strict model
            read = vars(model.model_validate_json(json.dumps(given)))
        arguments = {slots[field][0]: read[slots[field][1]] for field in given}
        watched = {field: read[slots[field][1]] for field in given if isinstance(given[field], list | dict)}
        before = plain(watched) if may_work_in_place else None
        result = awaited(function(*[arguments.pop(each.name, each.default) for each in by_position], **arguments))
        if result is None and may_work_in_place and (after := plain(watched)) != before:
            return {"changed arguments": after}
        return plain(result)

    return call


def plain(value: Any) -> Any:
    """A result as JSON, such that equal results stay equal. What has no such form is left, to be refused."""
    if value is None or type(value) in (int, float, str, bool):
        return value
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, Decimal):
        value = value.normalize(_EXACT) if value else Decimal(0)
        return format(value, "f" if abs(value.adjusted()) < 50 else "")
    if isinstance(value, Fraction | complex | bytes | bytearray):
        return str(bytes(value) if isinstance(value, bytearray) else value)
    if isinstance(value, pydantic.BaseModel):
        return plain(dict(value))
    if dataclasses.is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in dataclasses.fields(value) if each.compare}
    if isinstance(value, Mapping):
        return {_key(plain(key)): plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, Set):
        return sorted(map(plain, value), key=_key)
    if isinstance(value, Iterable) and not isinstance(value, str) and not hasattr(value, "to_dict"):
        return list(map(plain, value))
    if hasattr(value, "to_dict"):  # a data frame would iterate over its headings alone
        return plain(value.to_dict())
    has_state = getattr(value, "__dict__", None) and not callable(value) and not isinstance(value, str | int | float)
    return plain(vars(value)) if has_state else value


def _key(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
