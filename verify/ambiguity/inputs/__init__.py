"""The inputs on which builds are compared."""
