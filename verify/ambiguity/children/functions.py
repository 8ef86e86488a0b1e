"""Calling a Python build."""

import importlib.util
import json
import os
import sys
from types import ModuleType
from typing import Any

from verify.ambiguity.children.replies import ERROR, OUTPUT, Replies, crash, lineage, tagged
from verify.errors import error_text
from verify.runtime.channel import leave


def serve(path: str, function: str, contract: str) -> None:
    channel = Replies()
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
        output = entry(DECODER.raw_decode(request)[0])
    except Exception as error:
        return tagged(ERROR, lineage(type(error)))
    except BaseException as error:
        return crash("exit", f"tried to exit: {error_text(error)}")
    try:
        return tagged(OUTPUT, output)
    except Exception as error:
        return crash("output", f"gave an output that is not JSON: {error_text(error)}")


DECODER = json.JSONDecoder()
