"""Sets of nodes as integers. `lowering` has the same functions for masks of a fixed width."""


def count(mask: int) -> int:
    return mask.bit_count()


def lowest(mask: int) -> int:
    """The first node of a set that is not empty."""
    return (mask & -mask).bit_length() - 1


def highest(mask: int) -> int:
    """The last node of a set that is not empty."""
    return mask.bit_length() - 1


def scrambled(red: int, blue: int) -> int:
    """A hash whose low bits depend on all nodes."""
    return hash((red, blue))
