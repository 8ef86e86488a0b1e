"""What a file of claims is written with. `verify claims FILE` and pytest both run such a file."""

from verify.claims.checking import Check
from verify.claims.statements import claim

__all__ = ["Check", "claim"]
