"""Turning a kernel into machine code through LLVM. `jit` does the same through numba, for kernels on NumPy arrays."""
