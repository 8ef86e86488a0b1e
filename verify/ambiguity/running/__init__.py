"""The parent's side of the processes in `children`."""
