"""Sets as integers, for kernels. `lowering` has the same functions for masks of a fixed width."""


def count(mask: int) -> int:
    return mask.bit_count()


def lowest(mask: int) -> int:
    """The first member of a set that is not empty."""
    return (mask & -mask).bit_length() - 1


def highest(mask: int) -> int:
    """The last member of a set that is not empty."""
    return mask.bit_length() - 1


def scrambled(one: int, other: int) -> int:
    """A hash whose low bits depend on all members."""
    return hash((one, other))
