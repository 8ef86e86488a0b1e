import ctypes
import sys
from itertools import combinations

import pytest

from verify.runtime.cadical import Cadical

PIGEONS = [[3 * p + h for h in (1, 2, 3)] for p in range(4)]
CLAUSES = PIGEONS + [[-a, -b] for hole in zip(*PIGEONS, strict=True) for a, b in combinations(hole, 2)]
BUFFER = ctypes.create_string_buffer(1 << 20)


def refutation(buffered):
    with Cadical([], seed=0) as solver:
        if buffered:
            pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            stream = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(solver._solver.solver.prfp, None)
            assert ctypes.CDLL(None).setvbuf(ctypes.c_void_p(stream), BUFFER, 0, ctypes.c_size_t(len(BUFFER))) == 0
        for clause in CLAUSES:
            solver.add(clause)
        assert solver.solve(10_000) is False
        return solver.refutation()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's C library")
def test_the_proof_is_whole_where_its_file_is_fully_buffered_as_on_windows():
    assert refutation(buffered=True) == (lemmas := refutation(buffered=False))
    assert lemmas[-1].startswith("0 ")
