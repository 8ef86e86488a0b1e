"""Turning a kernel into machine code."""
