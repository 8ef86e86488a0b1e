"""Red-blue pebbling: DAGs, their frontiers of calls and transfers, and the schedules that attain them."""
