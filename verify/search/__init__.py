"""Smallest counterexamples and best constants, among interfaces, DAGs and numbers.

A conjecture is an expression (`expressions`), which can be evaluated on exact values or on intervals (`evaluation`).
`interfaces` and `dags` each list their instances by size, in independent pieces of work called *shards*. `driver` hands
those to workers, smallest size first. `formulas` decides statements about ranges of numbers.
"""
