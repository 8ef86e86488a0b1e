"""Lower bounds: cuts, the linear programme over them, and the trees that prove its bounds."""
