"""Kernels as machine code, which is kept on disk where that is possible, and the arrays that they work on."""

import ctypes
import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np
from numpy.typing import NDArray

from verify.errors import InputError
from verify.reading.files import write_file
from verify.runtime.compiler import lowering
from verify.runtime.compiler.lowering import NUMBER, Entries, Lowering, Record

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

    A parameter that is named in `records` takes a named tuple of the same kind as the one given. Others take numbers
    of 64 bits.
    """
    return _compiled(kernel, width, word, tuple((name, _kind(record)) for name, record in records.items()))


def _kind(record: Any) -> Record:
    return tuple((name, getattr(field, "kind", NUMBER)) for name, field in record._asdict().items())


@cache
def _compiled(kernel: ModuleType, width: int, word: int, records: tuple[tuple[str, Record], ...]) -> Any:
    llvm.check_jit_execution()  # where running new code is forbidden, this raises and the first call would crash
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    processor, features = llvm.get_host_cpu_name(), ""
    with suppress(RuntimeError):  # some systems do not tell
        features = llvm.get_host_cpu_features().flatten()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(processor, features, opt=1, codemodel="jitdefault", jit=True)
    kinds = dict(records)
    entries = {name: _parameters(getattr(kernel, name)) for name in kernel.__all__}

    sources = lowering.origins(vars(kernel)), [Path(path).read_bytes() for path in (lowering.__file__, __file__)]
    key = repr((sources, word, kinds, llvmlite.__version__, machine.triple, processor, features)).encode()
    path = _CACHE / f"{kernel.__name__.rpartition('.')[2]}-{width}-{hashlib.sha256(key).hexdigest()[:24]}.bin"
    if (code := _cached(path)) is None:
        translation = Lowering(width, word)
        for name, parameters in entries.items():
            translation.function(getattr(kernel, name), [kinds.get(each, NUMBER) for each in parameters], public=True)
        code = _machine_code(str(translation.module), machine)
        with suppress(OSError, InputError):  # then it is compiled each time
            _CACHE.mkdir(exist_ok=True)
            write_file(path, hashlib.sha256(code).digest() + code)

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    callers = {name: _caller(engine.get_function_address(name), len(entries[name]), width, word) for name in entries}
    return SimpleNamespace(**callers, engine=engine)  # the code lives as long as the engine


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


def _caller(address: int, arity: int, width: int, word: int) -> Callable[..., int]:
    """A call lets other threads run. Its arguments are records and numbers, and its result is a number."""
    function = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * (arity + 1))(address)

    def call(*arguments: Any) -> int:
        result = (ctypes.c_int64 * (lowering.MOST_RESULTS * width // 64))()
        packed = [argument if isinstance(argument, int) else _packed(argument, word) for argument in arguments]
        function(*(value if isinstance(value, int) else ctypes.addressof(value) for value in (*packed, result)))
        return int.from_bytes(bytes(result)[: word // 8], "little", signed=True)

    return call


def _packed(record: Any, word: int) -> Any:
    fields = [field.address if isinstance(field, Column) else field for field in record]
    halves = [field >> shift for field in fields for shift in range(0, word, 64)]  # ctypes keeps the low 64 bits
    return (ctypes.c_int64 * len(halves))(*halves)
