"""The regular parts of a DAG, found from its edges alone. Lower bounds and orders are built on them."""
