"""The answers about a DAG, as objects, as text and as pictures."""
