"""Kernels: modules of plain Python that run as they are for small jobs, and compiled by numba for large ones."""

from functools import cache
from types import FunctionType, ModuleType
from typing import TypeVar, cast

Kernels = TypeVar("Kernels", bound=ModuleType)


def compiled(kernels: Kernels) -> Kernels:
    """A copy of the module whose functions are compiled on first call and cached on disk where that is possible.

    If the module has an `__all__`, Python may call only those functions, which saves much of the compiler's time.
    """
    return cast(Kernels, _compiled_copy(kernels))


@cache
def _compiled_copy(kernels: ModuleType) -> ModuleType:
    import numba

    module = ModuleType(kernels.__name__)
    vars(module).update(vars(kernels))
    entries = getattr(kernels, "__all__", None)
    for name, value in vars(kernels).items():
        if isinstance(value, FunctionType) and value.__module__ == kernels.__name__:
            # The copy looks its callees up in the new module, so compiled code calls compiled code.
            function = FunctionType(value.__code__, vars(module), name, value.__defaults__)
            inner = entries is not None and name not in entries
            options = {"nogil": True, "no_cpython_wrapper": inner, "no_cfunc_wrapper": True}
            try:
                setattr(module, name, numba.njit(function, cache=True, **options))
            except RuntimeError:  # no folder for the cache can be written
                setattr(module, name, numba.njit(function, **options))
    return module
