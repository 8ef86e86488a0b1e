"""Which lens laws imply which. The laws are those that `verify laws --law lens` checks."""
