"""Certificates about pebble games."""
