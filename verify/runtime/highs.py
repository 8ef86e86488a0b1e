"""The one way in which HiGHS is started."""

import highspy


def solver(**options: bool | float | str) -> highspy.Highs:
    """A quiet solver on one thread. All that share a process must ask for equally many threads, or the later fail."""
    highs = highspy.Highs()
    for option, value in ({"output_flag": False, "threads": 1} | options).items():
        highs.setOptionValue(option, value)
    return highs
