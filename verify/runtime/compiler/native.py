"""Kernels as machine code, which is kept on disk where that is possible, and the arrays that they work on."""

import ctypes
import hashlib
import struct
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np
from numpy.typing import NDArray

from verify.errors import InputError
from verify.reading.files import write_file
from verify.runtime.compiler.kinds import MOST_RESULTS, NUMBER, Entries, Kind, kind_of, words_of

Signature = tuple[FunctionType, tuple[Kind, ...]]  # a function, and the kinds of its arguments

_CACHE = Path(__file__).parent / "__pycache__"


class Column:
    """An array of integers of `width` bits: masks if `masks` is set, else signed numbers."""

    def __init__(self, width: int, masks: bool, values: "Sequence[int] | Column", size: int) -> None:
        self.masks, self.kind = masks, Entries(0 if masks else width)
        self._is_raw = masks or width > 64  # NumPy has no such integers
        self.array: NDArray[Any] = np.zeros(size, f"{'V' if self._is_raw else 'i'}{width // 8}")
        if isinstance(values, Column):
            self.array[: len(values.array)] = values.array
        elif self._is_raw:
            self.array[: len(values)] = np.frombuffer(b"".join(map(self._raw, values)), self.array.dtype)
        else:
            self.array[: len(values)] = values
        self.address = self.array.ctypes.data

    def __getitem__(self, index: int) -> int:
        entry = self.array[index]
        return int.from_bytes(entry.tobytes(), "little", signed=not self.masks) if self._is_raw else int(entry)

    def __setitem__(self, index: int, number: int) -> None:
        self.array[index] = self._raw(number) if self._is_raw else number

    def _raw(self, number: int) -> bytes:
        return number.to_bytes(self.array.itemsize, "little", signed=not self.masks)


def compiled(kernel: ModuleType, width: int, word: int = 64, **records: Any) -> Any:
    """The functions of the kernel's `__all__`, for masks of `width` bits and numbers of `word` bits.

    A parameter that is named in `records` takes a value of the same kind as the one given. Others take numbers.
    """
    kinds, functions = {name: kind_of(record) for name, record in records.items()}, vars(kernel)
    signatures = tuple(
        (functions[name], tuple(kinds.get(each, NUMBER) for each in _parameters(functions[name])))
        for name in kernel.__all__
    )
    return SimpleNamespace(**dict(zip(kernel.__all__, callers(kernel, signatures, width, word), strict=True)))


@cache
def callers(kernel: ModuleType, signatures: tuple[Signature, ...], width: int, word: int) -> list[Callable[..., Any]]:
    """Some functions of a kernel as machine code. It is an OSError if the system forbids that."""
    llvm.check_jit_execution()  # the first call would crash
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    processor, features = llvm.get_host_cpu_name(), ""
    with suppress(RuntimeError):  # some systems do not tell
        features = llvm.get_host_cpu_features().flatten()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(processor, features, opt=1, codemodel="jitdefault", jit=True)

    sources = _origins(vars(kernel)), [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    named = [(function.__name__, kinds) for function, kinds in signatures]
    key = repr((sources, word, named, llvmlite.__version__, machine.triple, processor, features)).encode()
    path = _CACHE / f"{kernel.__name__.rpartition('.')[2]}-{width}-{hashlib.sha256(key).hexdigest()[:24]}.bin"
    if (code := _cached(path)) is None:
        from verify.runtime.compiler.lowering import Lowering

        translation = Lowering(width, word)
        for function, kinds in signatures:
            translation.export(function, kinds)
        code = _machine_code(str(translation.module), machine)
        with suppress(OSError, InputError):  # then it is compiled each time
            _CACHE.mkdir(exist_ok=True)
            write_file(path, hashlib.sha256(code).digest() + code)

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return [_Caller(engine, name, len(kinds), width, word) for name, kinds in named]


def _origins(names: dict[str, Any]) -> list[tuple[bytes, dict[str, float]]]:
    """All that a module's machine code may depend on: its source and constants, and those behind its functions."""
    modules = [names]
    for module in modules:
        for value in module.values():
            ours = isinstance(value, FunctionType) and value.__module__.partition(".")[0] not in sys.stdlib_module_names
            if ours and not any(value.__globals__ is known for known in modules):
                modules.append(value.__globals__)
    return [
        (Path(module["__file__"]).read_bytes(), {name: n for name, n in module.items() if isinstance(n, int | float)})
        for module in modules
    ]


def _parameters(function: Any) -> tuple[str, ...]:
    return tuple(function.__code__.co_varnames[: function.__code__.co_argcount])


def _cached(path: Path) -> bytes | None:
    """Code that is damaged would crash the process, so it comes after its digest."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    return data[32:] if hashlib.sha256(data[32:]).digest() == data[:32] else None


def _machine_code(assembly: str, machine: Any) -> bytes:
    module = llvm.parse_assembly(assembly)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)
    tuning.loop_unrolling = tuning.loop_vectorization = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


class _Caller:
    """A call lets other threads run. Its results are numbers and floats."""

    def __init__(self, engine: Any, name: str, arity: int, width: int, word: int) -> None:
        prototype = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)
        self._engine = engine  # the code lives as long as it does
        self._function = prototype(engine.get_function_address(f"kernel_{name}"))
        self._arity, self._stride, self._bytes = arity, width // 8, word // 8
        self._room = ctypes.c_int64 * (MOST_RESULTS * width // 64)

    def __call__(self, *arguments: Any) -> Any:
        if len(arguments) != self._arity:
            raise TypeError(f"this function of a kernel takes {self._arity} arguments")
        words, room = words_of(arguments), self._room()
        if self._bytes > 8:
            words = [word >> shift for word in words for shift in (0, 64)]  # ctypes keeps the low 64 bits
        floats = self._function((ctypes.c_int64 * len(words))(*words), room)
        if floats == 1:
            return None
        data = bytes(room)
        results = tuple(
            struct.unpack_from("d", data, k * self._stride)[0]
            if floats >> k & 1
            else int.from_bytes(data[k * self._stride :][: self._bytes], "little", signed=True)
            for k in range(floats.bit_length() - 1)
        )
        return results[0] if len(results) == 1 else results
