"""Turning a kernel into machine code through LLVM. `lowering` says what a kernel may hold."""
