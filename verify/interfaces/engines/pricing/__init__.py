"""Branch and price: both bounds for a table that is far from every record, from the pieces that can be kept."""
