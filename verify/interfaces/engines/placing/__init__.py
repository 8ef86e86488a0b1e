"""Upper bounds: from kept entries to placements, and local search on those."""
