"""From the entries that are to be kept to a placement."""
