"""How far builds of one contract disagree, and about what."""
