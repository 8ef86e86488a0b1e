"""Lower bounds that need no search of the whole game."""
