"""The solvers of frontiers and capacities. Each hands schedules and lower bounds to a `Bounds`."""
