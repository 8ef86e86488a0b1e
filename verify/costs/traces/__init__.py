"""Traces of real runs: reading them as a stream, charging them, and estimating rates from them."""
