"""The search among DAGs."""
