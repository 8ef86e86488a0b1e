"""Loading a user's function in a child: from its file, or from the pickle that its caller has made."""

import importlib.util
import os
import pickle
import sys
from types import ModuleType
from typing import Any

from verify.errors import error_text, quoted, suggestion

PICKLE = ".pickle"


class Unusable(Exception):
    """A contract or a function cannot be used. The message says why."""


def load(name: str, path: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def import_file(path: str) -> ModuleType:
    folder, file = os.path.split(path)
    stem = file.removesuffix(".py")
    sys.path.insert(0, folder)
    return load(f"_build_{stem}" if stem in sys.modules else stem, path)


def import_root(path: str) -> tuple[str, list[str]]:
    """The folder from which a file is imported, and the packages between the two."""
    folder, packages = os.path.dirname(path), list[str]()  # noqa: PTH120  pathlib is slow to load
    while os.path.isfile(f"{folder}/__init__.py") and (split := os.path.split(folder))[1].isidentifier():  # noqa: PTH113
        folder = split[0]
        packages.insert(0, split[1])
    return folder, packages


def import_module(path: str) -> ModuleType:
    """Import a file as a part of its package, if it is in one, so that its relative imports work."""
    (root, packages), (folder, file) = import_root(path), os.path.split(path)
    if not packages:
        return import_file(path)
    sys.path[:] = [root, *sys.path, folder]
    return importlib.import_module(".".join([*packages, file.removesuffix(".py")]).removesuffix(".__init__"))


def find(path: str, name: str, importer: Any = import_module) -> tuple[Any, Any]:
    """The function, and the `Signature` that came in its pickle, or None."""
    try:
        if path.endswith(PICKLE):
            with open(path, "rb") as file:  # noqa: PTH123
                function, signature = pickle.load(file)
            return function, signature
        found = importer(path)
    except BaseException as error:
        raise Unusable(f"failed to import: {error_text(error)}") from None
    for part in name.split("."):
        holder, found = found, getattr(found, part, None)
        if found is None:
            raise Unusable(f"has no function {quoted(name)}{suggestion(part, dir(holder))}")
    if not callable(found):
        raise Unusable(f"has no function {quoted(name)}")
    return found, None
