"""The definitions and constructions of the paper, written apart from the solvers that they are held against."""
