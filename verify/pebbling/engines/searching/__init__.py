"""The exact search, from the end of a game to its start."""
