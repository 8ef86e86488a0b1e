"""Calling a Python build."""

import json
import sys
from collections.abc import Callable
from typing import Any

from verify.ambiguity.children.awaiting import awaited
from verify.ambiguity.children.loading import Unusable, find, import_file, import_module
from verify.ambiguity.children.replies import ERROR, GAPS, OUTPUT, Replies, crash, lineage, tagged
from verify.errors import error_text
from verify.runtime.channel import leave

DECODER = json.JSONDecoder()


def serve(path: str, function: str, contract: str, binding: str = "") -> None:
    """With a `binding`, which `hints` has written, the input's fields are the function's arguments."""
    channel = Replies()
    sys.path.insert(len(sys.path) if binding else 0, contract)  # a build may import the contract's schema
    sys.argv[:] = [path]
    try:
        if binding:
            from verify.ambiguity.children.arguments import bound

            entry = bound(*find(path, function, import_module), binding)
        else:
            entry = find(path, function, import_file)[0]
    except Unusable as error:
        channel.send(crash("load", str(error)))
    else:
        channel.send(OUTPUT)
        for requests in channel.messages():
            for request in requests:
                channel.send(_gaps(entry, request[1:], path) if request[0] == GAPS else _reply(entry, request))
    leave()


def _reply(entry: Callable[[Any], Any], request: str) -> bytes:
    try:
        output = entry(DECODER.raw_decode(request)[0])
        if type(output) is not dict:
            output = awaited(output)
    except Exception as error:
        return tagged(ERROR, lineage(type(error)))
    except BaseException as error:
        return crash("exit", f"tried to exit: {error_text(error)}")
    try:
        return tagged(OUTPUT, output)
    except Exception as error:
        return crash("output", f"gave an output that is not JSON: {error_text(error)}")


def _gaps(entry: Callable[[Any], Any], request: str, path: str) -> bytes:
    from verify.ambiguity.children.comparisons import recorder

    with recorder(path).recording() as gaps:
        _reply(entry, request)
    return tagged(OUTPUT, gaps)
