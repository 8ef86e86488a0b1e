"""The cheapest cuts and settings."""
