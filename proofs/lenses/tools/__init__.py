"""The definitions, written apart from the solvers."""
