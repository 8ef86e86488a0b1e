"""The certificates of `cost checkpoint`, `retry` and `joint`."""
