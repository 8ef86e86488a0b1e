"""Interfaces, and questions about them, as text."""
