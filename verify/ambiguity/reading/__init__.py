"""Contracts, builds and arguments, read with none of the user's code."""
