"""The options `branch` and `dim`, as Python gives them, or the command line."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from verify.errors import InputError, located, quoted
from verify.exact import Number, whole
from verify.reading.arguments import refuse

Branch: TypeAlias = Mapping[Any, Any] | Sequence[str]
Dim: TypeAlias = Mapping[str, Number] | Sequence[str]


def read_branch(branch: Branch | None) -> list[tuple[str, str]]:
    """The edges that are taken.

    >>> read_branch({"route": ["tech", "sales"]}) == read_branch(["route=tech", "route=sales"])
    True
    """
    pairs = _pairs("branch", branch, "FROM=TO")
    return [(tail, str(head)) for tail, to in pairs for head in (to if isinstance(to, list | set) else [to])]


def read_dim(dim: Dim | None) -> dict[str, int]:
    dims: dict[str, int] = {}
    for name, value in _pairs("dim", dim, "NAME=N"):
        with located(f"dim {quoted(name)}"):
            if dims.setdefault(name, length := whole(value, 0, 2**62)) != length:
                raise InputError("it is given twice")
    return dims


def _pairs(option: str, given: object, form: str) -> Iterator[tuple[str, Any]]:
    if isinstance(given, Mapping):
        yield from ((str(key), value) for key, value in given.items())
        return
    if not isinstance(texts := [given] if isinstance(given, str) else given, list | tuple | None):
        refuse(option, "a mapping", given)
    for text in texts or ():
        if not isinstance(text, str) or not all(text.partition("=")):
            raise InputError(f"{option}: write {form}, not {quoted(text)}")
        first, _, rest = text.partition("=")
        yield first, rest
