"""Certificates about interfaces."""
