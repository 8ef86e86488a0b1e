"""Kernels on NumPy arrays, compiled for the kinds of their arguments at the first call.

`compiler.lowering` says what such a kernel may hold. Where llvmlite does not load, or the system forbids running new
machine code, it runs as plain Python, with the same results and far more slowly.
"""

from collections.abc import Callable
from functools import cache, partial
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar, cast

Kernel = TypeVar("Kernel", bound=ModuleType)


def compiled(kernel: Kernel) -> Kernel:
    """The functions of the kernel's `__all__`. They take numbers, floats, arrays and named tuples of those."""
    return cast(Kernel, _compiled(kernel))


@cache
def _compiled(kernel: ModuleType) -> SimpleNamespace:
    return SimpleNamespace(**{name: _on_demand(kernel, getattr(kernel, name)) for name in kernel.__all__})


def _on_demand(kernel: ModuleType, function: FunctionType) -> Callable[..., Any]:
    from verify.runtime.compiler.kinds import Kind, kind_of

    @cache
    def version(kinds: tuple[Kind, ...]) -> Callable[..., Any]:
        try:
            from verify.runtime.compiler import native

            return native.callers(kernel, ((function, kinds),), 64, 64)[0]
        except (ImportError, OSError):
            return partial(_plainly, function)

    return lambda *arguments: version(tuple(map(kind_of, arguments)))(*arguments)


def _plainly(function: FunctionType, *arguments: Any) -> Any:
    return function(*map(_plain, arguments))


def _plain(value: Any) -> Any:
    """A view of an array gives Python's own numbers, which do not overflow at the array's width."""
    if isinstance(value, tuple):
        return type(value)(*map(_plain, value))
    return value if not hasattr(value, "ndim") else memoryview(value) if value.ndim else value.item()
