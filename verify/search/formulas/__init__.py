"""Statements about numbers: Z3, enumeration and interval branch-and-bound."""
