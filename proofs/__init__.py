"""The statements of the source papers, as checks that can fail. They use the public API of `verify` alone."""
