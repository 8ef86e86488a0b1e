"""The questions about one kind of policy, each as one call."""
