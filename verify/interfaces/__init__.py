"""Read-write interfaces: tables, laws, sample measures, distances and completions."""
