"""The solvers of the distance. None is trusted: each hands placements and proofs to a `Bounds`."""
