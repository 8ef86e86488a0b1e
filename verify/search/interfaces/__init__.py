"""The search among interfaces: enumeration, then local search and synthesis."""
