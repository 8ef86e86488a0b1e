"""What a child tells its parent: lines of JSON, each with a tag in front."""

import enum
import json.encoder
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from verify.runtime.channel import Channel

OUTPUT = b"O"  # a value
ERROR = b"E"  # the names of an exception's class and of its ancestors
CRASH = b"C"  # a kind of trouble, and its text
NOTE = b"N"  # likewise, but the answer is still to come

GAPS = "?"  # in front of a request, asks a Python build for the gaps of its comparisons
LOAD_FAILURE = CRASH + b'["load"'  # how the line starts that says that nothing can be run

MAX_REPLY = 1 << 26


class Replies(Channel):
    def __init__(self) -> None:
        super().__init__()
        sys.set_int_max_str_digits(0)
        self.listen()

    def send(self, line: bytes) -> None:
        self.write((line if len(line) <= MAX_REPLY else TOO_LONG) + b"\n")


def tagged(tag: bytes, content: Any) -> bytes:
    return tag + "".join(_encode(content, 0)).encode()


def crash(kind: str, text: str) -> bytes:
    return tagged(CRASH, [kind, text])


def lineage(error: type[BaseException]) -> list[str]:
    return [ancestor.__name__ for ancestor in error.__mro__ if issubclass(ancestor, BaseException)]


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


# `json.dumps` builds this encoder anew for each value, which takes longer than most builds' calls.
_encode = vars(json.encoder)["c_make_encoder"](
    None, _plain, json.encoder.encode_basestring_ascii, None, ": ", ", ", False, False, True
)
TOO_LONG = crash("reply", f"gave a reply of more than {MAX_REPLY >> 20} MiB")
