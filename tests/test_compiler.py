"""The compiler of kernels. That compiled searches take the steps of plain ones is tested with each search."""

import random
import re
import runpy
import sys
from functools import partial
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pytest

from verify.runtime import jit
from verify.runtime.compiler import native

HEAD = """from lender import step, twice
from verify.runtime.compiler.bits import count, highest, lowest
__all__ = ['entry']
LIMIT = 5
def scaled(k):
    return k * LIMIT
"""


class Record(NamedTuple):
    masks: object
    small: object


@pytest.fixture
def built(tmp_path, monkeypatch):
    """A function's body as plain Python and compiled, each as a function of two masks and a number."""
    monkeypatch.setattr(native, "_CACHE", tmp_path / "cache")

    def load(name, source):
        (path := tmp_path / f"{name}.py").write_text(source)
        vars(module := ModuleType(name)).update(runpy.run_path(str(path), run_name=name))
        monkeypatch.setitem(sys.modules, name, module)
        return module

    def build(body, width=128, step="k + LIMIT", word=64):
        load("lender", f"LIMIT = 7\ndef step(k):\n    return {step}\ndef twice(f, k):\n    return f(f(k))\n")
        kernel = load("sample", f"{HEAD}def entry(data, k):\n    a, b = data.masks[0], data.masks[1]\n    {body}\n")

        constants = [(1 << width) - 1, 1 << width // 3]  # every bit, and one

        def record(a, b):
            return Record(native.Column(width, True, [a, b, *constants], 4), native.Column(8, False, [-3], 1))

        native_code = native.compiled(kernel, width, word, data=record(0, 0))
        return lambda a, b, k: kernel.entry(Record([a, b, *constants], [-3]), k), lambda a, b, k: native_code.entry(
            record(a, b), k
        )

    return build


@pytest.mark.parametrize(
    "body",
    [
        "return count(a & ~b) * k - lowest(a + b) * highest(a) + (data.small[0] >> 1)",
        "return 1 if a > b or not (0 < k <= LIMIT and bool(a & -a & b)) else min(k, -k) << 2",
        "for j in range(k):\n        if j == 3:\n            continue\n        k += j\n    return k",
        "a, b, j = (b, a, 1) if k else (a, b, 2)\n    return count(a) + j",
        "return twice(step, k) - twice(scaled, k + 1)",
    ],
)
@pytest.mark.parametrize("word", [64, 128])
def test_compiled_code_means_what_python_does(built, body, word):
    plain, native_code = built(body, word=word)
    for arguments in [(3, 5, 0), (1 << 127 | 6, 2, 4), (1 << 70, 3 << 70, 7), (2, 1 << 127 | 2, -2), (2, 6, 5)]:
        assert native_code(*arguments) == plain(*arguments), arguments


def test_a_wide_word_holds_numbers_past_64_bits(built):
    _, native_code = built("return (k << 70) * data.small[0] + 1", word=128)
    assert native_code(1, 1, 5) == -15 * 2**70 + 1


@pytest.mark.parametrize(
    "body", ["return a & k", "return a // b", "a = 0", "return [k]", "return a << b", "return k(1)"]
)
def test_what_it_does_not_know_is_refused(built, body):
    with pytest.raises(TypeError, match="entry: a kernel cannot have"):
        built(body)


def test_code_is_kept_until_it_is_damaged_or_its_source_changes(built, tmp_path, monkeypatch):
    compiles, machine_code = [], native._machine_code
    monkeypatch.setattr(native, "_machine_code", lambda *arguments: compiles.append(1) or machine_code(*arguments))
    assert [built("return k + 1")[1](0, 0, 1) for _ in range(2)] == [2, 2]
    (path,) = (tmp_path / "cache").iterdir()
    assert len(compiles) == 1
    path.write_bytes(path.read_bytes()[:-9])
    assert (built("return k + 1")[1](0, 0, 1), built("return k + 20")[1](0, 0, 1), len(compiles)) == (2, 21, 3)
    monkeypatch.setattr(native, "_CACHE", path / "no folder")
    assert built("return k + 300")[1](0, 0, 1) == 301


def test_a_change_to_an_imported_function_is_compiled_anew(built):
    assert [built("return step(k)", step=step)[1](0, 0, 1) for step in ("k + 1", "k + 2")] == [2, 3]


class RandomKernel:
    """Statements on the masks a and b and the numbers k and j. Numbers are kept small, so that none overflows.

    Python's masks have endless leading bits where compiled ones wrap round, so each is cut to the width when it is
    used.
    """

    def __init__(self, seed):
        self.rng, self.loops = random.Random(seed), 0

    def pick(self, depth, leaves, forms):
        form = self.rng.choice(forms if depth and self.rng.random() < 0.8 else leaves)
        parts = {"M": self.mask, "N": self.number, "T": self.truth}
        return re.sub(r"\$([MNT])", lambda hole: f"({parts[hole[1]](depth - 1)})", form)

    def mask(self, depth):
        forms = ["$M & $M", "$M | $M", "$M ^ $M", "~$M & FULL", "-$M & FULL", "($M + $M) & FULL", "$M if $T else $M"]
        return self.pick(depth, ["a", "b", "data.masks[k & 1]"], forms).replace("FULL", "data.masks[2]")

    def number(self, depth):
        forms = [f"$N {op} $N" for op in "+-&|^"] + [
            "($N & 255) * ($N >> 9)",
            "($N & 63) << ($N & 7)",
            "$N >> ($N & 7)",
        ]
        forms += ["-$N", "~$N", "min($N, $N)", "max($N, $N)", "$N if $T else $N", "bool($T)", "twice(step, $N)"]
        forms += ["count($M)", "lowest($M | data.masks[3])", "highest($M | data.masks[3])"]
        return self.pick(depth, ["k", "j", "LIMIT", "data.small[0]", str(self.rng.randint(0, 300))], forms)

    def truth(self, depth):
        forms = [f"{kind} {op} {kind}" for kind in ("$M", "$N") for op in ("==", "!=", "<", "<=", ">", ">=")]
        return self.pick(depth, ["a", "k"], [*forms, "$N < $N <= $N", "$T and $T", "$T or $T", "not $T", "bool($M)"])

    def block(self, depth, in_loop=False):
        return [line for _ in range(self.rng.randint(1, 3)) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        def inner(loop):
            return [f"    {line}" for line in self.block(depth - 1, loop)]

        kind, self.loops = self.rng.choice(["if", "for", "while", "exit", "", "", ""]) if depth else "", self.loops + 1
        if kind == "if":
            return [f"if {self.truth(2)}:", *inner(in_loop), "else:", *inner(in_loop)]
        if kind == "for":
            return [f"for j in range(({self.number(2)}) & 3):", *inner(True)]
        if kind == "while":
            n = f"n{self.loops}"
            return [f"{n} = 3", f"while {n} and ({self.truth(2)}):", f"    {n} -= 1", *inner(True)]
        if kind == "exit":
            return [f"if {self.truth(2)}:", f"    {self.rng.choice(['break', 'continue']) if in_loop else 'return j'}"]
        forms = ["a = $M", "b ^= $M", "a, b = b, $M", "k = $N >> 3", "j += $N & 15", "k, j = j, $N & 4095"]
        return [self.pick(3, forms, [*forms, "data.small[0] = ($N & 127) - 64"])]


@pytest.mark.parametrize("seed", range(40))
def test_random_kernels_mean_what_python_does(built, seed):
    kernel, width = RandomKernel(seed), [64, 128, 256, 1024][seed % 4]
    lines = [
        "j = 1",
        *kernel.block(3),
        *kernel.block(3),
        "return k + 3 * j + 5 * count(a) + count(a ^ b) * data.small[0]",
    ]
    plain, native_code = built("\n    ".join(lines), width)
    for _ in range(25):
        masks = [
            kernel.rng.choice([0, 1, (1 << width) - 1, 1 << width - 1, *[kernel.rng.getrandbits(width)] * 4])
            for _ in "ab"
        ]
        arguments = *masks, kernel.rng.randint(-300, 300)
        assert native_code(*arguments) == plain(*arguments), (lines, arguments)


class Pair(NamedTuple):
    weights: object
    share: float


ON_ARRAYS = """import math
__all__ = ['entry']
HALF = 0.5
def halved(x):
    return x * HALF, x // 2
def entry(table, flags, pair, k, x):
    total, rest = 0.0, 0
    for weight in pair.weights:
        total += max(weight * pair.share, -1, x) + abs(weight) ** x
    for row in range(len(table) - 1, -1, -1):
        for column in range(1, table.shape[1]):
            rest += table[row, column] // k * 100 + table[row, column] % k
            table[row, column] = table[-1, 0] + row
    for j in range(k, 2 * k, k // 2):
        half, whole = halved(j)
        pair.weights[0] += half / 3 + whole
        flags[j & 1] = j if math.exp(x) < math.inf and x else 0
    return total + math.sqrt(math.log(2 + x)), rest + flags[0] + flags[1] + int(-total), float(k)
"""


@pytest.fixture
def on_arrays(tmp_path, monkeypatch):
    monkeypatch.setattr(native, "_CACHE", tmp_path / "cache")
    (path := tmp_path / "arrays.py").write_text(ON_ARRAYS)
    vars(module := ModuleType("arrays")).update(runpy.run_path(str(path), run_name="arrays"))
    return module


def outcome(function, dtype, k):
    table, flags = np.array([[7, -9, 200], [3, 12, -1]]).astype(dtype), np.zeros(2, bool)
    pair = Pair(np.array([1.5, -4.0, 0.25]), 0.75)
    return function(table, flags, pair, k, 0.3), table.tolist(), flags.tolist(), pair.weights.tolist()


@pytest.mark.parametrize("dtype", [np.int64, np.int8, np.uint8])
def test_arrays_floats_and_division_mean_what_python_does(on_arrays, dtype):
    for k in (4, -5, np.int32(7)):
        plain = outcome(partial(jit._plainly, on_arrays.entry), dtype, k)
        assert outcome(jit.compiled(on_arrays).entry, dtype, k) == plain


def test_a_kernel_on_arrays_runs_plainly_where_machine_code_is_forbidden(on_arrays, monkeypatch):
    def forbidden():
        raise OSError

    expected = outcome(jit.compiled(on_arrays).entry, np.int64, 4)
    monkeypatch.setattr(native.llvm, "check_jit_execution", forbidden)
    assert outcome(jit.compiled(on_arrays).entry, np.int16, 4) == expected


@pytest.mark.parametrize("table", [np.zeros((2, 4), int)[:, ::2], np.zeros((2, 2), np.float32), np.zeros(2, int)])
def test_an_array_that_would_be_misread_is_refused(on_arrays, table):
    with pytest.raises(TypeError, match="kernel"):
        jit.compiled(on_arrays).entry(table, np.zeros(2, bool), Pair(np.ones(1), 1.0), 4, 0.3)
