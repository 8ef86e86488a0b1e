"""Pickles of users' functions and hints, for another process."""

import dataclasses
import functools
import io
import marshal
from collections.abc import Callable, Collection
from types import CodeType
from typing import Any

import cloudpickle

_CACHED = type(functools.cache(abs))


def dumps(content: Any, importable: Collection[str] = ()) -> bytes:
    """Classes of the `importable` modules go by name, since code that imports them would not know a copy."""

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, thing: Any) -> Any:
            if isinstance(thing, type) and thing.__module__ in importable and "<" not in thing.__qualname__:
                return NotImplemented
            if type(thing) is _CACHED:  # which would go by its name
                return _cached, (thing.__wrapped__, thing.cache_parameters())
            if type(thing) is CodeType:  # which would lose the name of its file, where `comparisons` reads it
                return marshal.loads, (marshal.dumps(thing),)
            if thing is dataclasses.MISSING:  # a copy of it would pass for a default
                return getattr, (dataclasses, "MISSING")
            return super().reducer_override(thing)

    Pickler(stream := io.BytesIO()).dump(content)
    return stream.getvalue()


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
