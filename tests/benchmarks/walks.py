"""Look for a shorter twisted walk than those of the records for a_3, a_4 and a_5.

usage: python -m tests.benchmarks.walks

A walk goes from start to start in *steps* of two flips, and flips each variable twice. So it is a multigraph on its
steps, with an edge for each variable. We glue the balls of each such walk, and see whether its two ends stay apart.
"""

from verify.interfaces.domains import bits
from verify.interfaces.gluing import glued

# The depth, the number of starts, and the fewest steps between the two flips of a variable.
CASES = [(3, 4, 2), (3, 5, 2), (3, 6, 2), (4, 6, 2), (4, 7, 2), (4, 8, 2), (5, 10, 4), (5, 11, 4)]


def multigraphs(steps, gap, edges=()):
    lacking = [step for step in range(steps) if sum(step in edge for edge in edges) < 2]
    if not lacking:
        yield edges
    for other in lacking[1:]:
        if gap <= other - lacking[0] <= steps - gap and (not edges or (lacking[0], other) >= edges[-1]):
            yield from multigraphs(steps, gap, (*edges, (lacking[0], other)))


def words(steps, gap):
    """The walk begins and ends in the middle of its first step."""
    for edges in multigraphs(steps, gap):
        one, other, *rest = (i for step in range(steps) for i, edge in enumerate(edges) if step in edge)
        yield from ([one, *rest, other], [other, *rest, one])


def stays_open(word, depth):
    reads, setters = [0], [[None] * (len(word) + 1) for _ in word]
    for x, i in enumerate(word):
        reads.append(reads[x] ^ 1 << i)
        setters[2 * i + (reads[x + 1] >> i & 1)][x] = x + 1
        setters[2 * i + (reads[x] >> i & 1)][x + 1] = x
    images = glued(bits(len(word) // 2), reads, setters, range(1, len(word), 2), depth).images
    return images[0] != images[-1]


if __name__ == "__main__":
    for depth, steps, gap in CASES:
        outcomes = [stays_open(word, depth) for word in words(steps, gap)]
        print(f"depth {depth}, {steps} starts: {sum(outcomes)} of {len(outcomes):,} walks stay open", flush=True)
