"""What solvers run in: child processes with deadlines and memory limits, and native code."""
