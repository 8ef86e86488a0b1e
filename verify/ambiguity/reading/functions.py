"""Builds that are functions: `FILE.py:name`, `package.module:name`, or a callable. None of their code runs here."""

import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from verify.ambiguity.children.loading import Unusable
from verify.errors import InputError, error_text
from verify.reading.specs import names_object


def is_function(given: object) -> bool:
    """Whether a build is given as a function, with or without `NAME=` in front."""
    return callable(given) or (isinstance(given, str) and names_object(given.rpartition("=")[2]))


def file_of(source: str) -> Path:
    """The file of a path or a module, which is not imported."""
    if source.endswith(".py"):
        return Path(source)
    places, origin = [str(Path.cwd()), *sys.path], None
    for part in source.split("."):
        spec = PathFinder.find_spec(part, places)
        places, origin = list((spec and spec.submodule_search_locations) or ()), spec and spec.origin
    if not origin or not origin.endswith(".py"):
        raise InputError("no such module in Python source; write a file as FILE.py:NAME")
    return Path(origin)


def unwrapped(function: Any) -> Any:
    inner = inspect.unwrap(function.func if isinstance(function, functools.partial) else function)
    return inner if hasattr(inner, "__name__") else type(inner)


def packed(function: Callable[..., Any], with_signature: bool) -> bytes:
    """A pickle for a child. The user's own module goes by value, as it may have changed since its import."""
    import cloudpickle

    from verify.ambiguity.children.comparisons import is_users
    from verify.ambiguity.children.packing import dumps
    from verify.ambiguity.children.signatures import signature_of

    module = sys.modules.get(getattr(unwrapped(function), "__module__", ""))
    is_new = module and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    own = [module] if module and is_new and (file := getattr(module, "__file__", None)) and is_users(file) else []
    try:
        for each in own:
            cloudpickle.register_pickle_by_value(each)
        importable = [each.__name__ for each in own if _is_importable(each)]
        return dumps((function, signature_of(function) if with_signature else None), importable)
    except Unusable as error:
        raise InputError(str(error)) from None
    except Exception as error:
        raise InputError(f"cannot be sent to a child process ({error_text(error)}); give it as FILE.py:NAME") from None
    finally:
        for each in own:
            cloudpickle.unregister_pickle_by_value(each)


def _is_importable(module: ModuleType) -> bool:
    with suppress(InputError):
        return module.__name__ != "__main__" and file_of(module.__name__) == Path(str(module.__file__))
    return False
