"""What runs in child processes. A contract's or a build's code runs nowhere else."""
