"""Calling a Python build."""

import enum
import importlib.util
import json
import os
import sys
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any

from verify.ambiguity.children.channel import ERROR, OUTPUT, Channel, crash, leave, lineage, tagged
from verify.errors import error_text


def serve(path: str, function: str, contract: str) -> None:
    channel = Channel()
    sys.path[:0] = [os.path.dirname(path), contract]  # noqa: PTH120  a build may import the contract's schema
    sys.argv[:] = [path]
    try:
        stem = os.path.splitext(os.path.basename(path))[0]  # noqa: PTH119, PTH122  pathlib is slow to load
        entry = getattr(load(f"_build_{stem}" if stem in sys.modules else stem, path), function, None)
    except BaseException as error:
        channel.send(crash("load", f"failed to import: {error_text(error)}"))
    else:
        channel.send(OUTPUT if callable(entry) else crash("load", f"has no function '{function}'"))
        for requests in channel.messages():
            for request in requests:
                channel.send(_reply(entry, request))
    leave()


def load(name: str, path: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _reply(entry: Any, request: str) -> bytes:
    try:
        output = entry(json.loads(request))
    except Exception as error:
        return tagged(ERROR, lineage(type(error)))
    except BaseException as error:
        return crash("exit", f"tried to exit: {error_text(error)}")
    try:
        return OUTPUT + ENCODER.encode(output).encode()
    except Exception as error:
        return crash("output", f"gave an output that is not JSON: {error_text(error)}")


def _plain(value: Any) -> Any:
    """The JSON form of the other things that pydantic would take for a field."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)


ENCODER = json.JSONEncoder(default=_plain)
