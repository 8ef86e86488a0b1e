"""The solvers of frontiers and capacities. Each hands schedules and floors to a `Bounds`."""
