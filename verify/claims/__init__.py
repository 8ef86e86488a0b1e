"""What a file of claims is written with. `verify claims FILE` and pytest both run such a file.

A *claim* is a statement with a function that checks it. `claim` declares one, and the function asserts through a
`Check`. A claim's *twin* is a false variant of it, such as the same bound with a smaller constant. The check has to
refute the twin, which shows that it is able to fail.
"""

from verify.claims.checking import Check
from verify.claims.statements import claim

__all__ = ["Check", "claim"]
