"""Evaluating the laws, to any precision."""
