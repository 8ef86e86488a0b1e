"""The statements that are proved in full, for any number of variables and states."""
