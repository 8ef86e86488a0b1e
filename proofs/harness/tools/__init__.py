"""Plain searches and sums, written apart from the solvers that they are held against."""
