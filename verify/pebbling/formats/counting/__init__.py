"""A rough count of the nodes and edges of a long file, so that one past the limits is refused in seconds.

The readers look at each line with care, which takes a minute for a million. These counts work on large pieces of the
text with the methods of `str`. What they do not understand they leave out, so they err only on the low side, and the
reader itself has the last word.
"""
