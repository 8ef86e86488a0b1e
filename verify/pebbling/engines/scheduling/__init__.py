"""Schedules from orders of computing."""
