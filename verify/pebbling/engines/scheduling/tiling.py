"""Orders for a matrix product, which keep a tile of one of its three matrices in the context.

- A tile of p by q *sums* stays while k runs. For each k it takes p + q operands.
- A tile of p by r *operands* stays while j runs. For each j it takes r operands, and p partial sums that are stored
  and loaded again. That is better where k is short, or where sums are trees, whose partial results take much room.

A count of slots says which tiles fit, and a count of loads which are worth trying. Both are rough, so tiles for a
slightly larger and smaller context are tried too, and the eviction has the last word.

Where six sums fit, 5 by 3 of them take 3 tiles, and 14 loads for each k:

>>> _cut(5, 3, lambda p, q: p * q <= 6)[0]
14
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, product
from math import isqrt
from typing import NamedTuple, TypeAlias

from verify.pebbling.engines.structure.products import MatrixProduct
from verify.pebbling.game import Game

_Key: TypeAlias = Callable[[int, int, int], tuple[int, ...]]  # the place in the order of product (i, j, k)
_Tile: TypeAlias = tuple[range, range]

_SLACKS = (0, 1, -1, 2, 3, -2, 4, 6)  # slots
_KEPT = 4  # plans for each slack


class _Plan(NamedTuple):
    loads: int
    shape: tuple[object, ...]  # equal for plans that give the same order
    key: _Key


def tilings(game: Game, found: MatrixProduct, slots: int) -> Iterator[list[int]]:
    """Orders of the products, the most promising first."""
    height, width, depth = (max(term[axis] for term in found.terms) + 1 for axis in (3, 4, 5))
    if height * width > 4 * len(found.terms):  # too sparse for tiles
        return
    sums, tried = _Sums(game, found), set()
    for room in (slots + slack for slack in _SLACKS):
        plans = [_sum_tiles(height, width, depth, sums, step, room) for step in sums.steps]
        for flipped, step in product((False, True), (*sums.steps, depth)):
            sides = (width, height) if flipped else (height, width)
            plans += _operand_tiles(*sides, depth, sums, step, room, flipped)
        plans.sort(key=lambda plan: plan.loads)
        for loads, shape, key in list({plan.shape: plan for plan in plans}.values())[:_KEPT]:
            if shape not in tried and 4 * loads <= 5 * plans[0].loads:
                tried.add(shape)
                yield [term.node for term in sorted(found.terms, key=lambda term: key(term.i, term.j, term.k))]


class _Sums:
    """The slots that the longest sum takes, as its terms are added in order."""

    def __init__(self, game: Game, found: MatrixProduct) -> None:
        tree, products = max(found.sums, key=len), {term.node for term in found.terms}
        members, alive, fan_in = set(tree), 0, 1
        self._before: list[int] = []  # for each term, the partial sums that wait
        self._peaks: list[int] = []  # and the most values at once, until the next term
        for v in reversed(tree):
            if v in products or not self._peaks:  # a damaged sum may start with a node that has no coordinates
                self._before.append(alive)
                self._peaks.append(0)
            self._peaks[-1] = max(self._peaks[-1], alive + 1 - game.rules.sliding)
            branches = len(members.intersection(game.parents[v]))
            alive, fan_in = alive + 1 - branches, max(fan_in, branches)
        self.steps = sorted({1, fan_in})  # how many terms of one sum to take in a row

    def waiting(self, step: int, terms: int) -> int:
        return max(self._before[:terms:step])

    def peak(self, terms: int) -> int:
        return max(self._peaks[: max(2, terms)])


def _sum_tiles(height: int, width: int, depth: int, sums: _Sums, step: int, room: int) -> _Plan:
    """The operands of a tile's shorter side stay, while those of the longer side pass."""
    waiting, peak = max(1, sums.waiting(step, depth)), sums.peak(depth)
    loads, tiles = _cut(height, width, lambda p, q: (p * q - 1) * waiting + peak + step * (min(p, q) + 1) <= room)
    places = {
        (i, j): (number, j, i) if len(rows) <= len(columns) else (number, i, j)
        for number, (rows, columns) in enumerate(tiles)
        for i, j in product(rows, columns)
    }

    def key(i: int, j: int, k: int) -> tuple[int, ...]:
        number, outer, inner = places[i, j]
        return number, k // step, outer, inner, k

    return _Plan(loads * depth + height * width, (step, *tiles), key)


def _cut(height: int, width: int, fits: Callable[[int, int], bool]) -> tuple[int, list[_Tile]]:
    """Tiles with the least sum of sides that comes of cutting off one band after another, across or down."""
    longest = {1: 1}  # for each side of a tile, the longest other side
    for p in range(1, min(max(height, width), 4 * isqrt(min(height, width)) + min(height, width)) + 1):
        q = 0
        while q < max(height, width) and fits(p, q + 1):
            q += 1
        longest |= {p: q} if q and p <= 3 * q else {}
    best = dict.fromkeys(product(range(height + 1), range(width + 1)), (0, 0, False))
    for h, w in product(range(1, height + 1), range(1, width + 1)):
        across = [(best[h - p, w][0] + w + p * -(-w // q), p, False) for p, q in longest.items() if p <= h]
        down = [(best[h, w - p][0] + h + p * -(-h // q), p, True) for p, q in longest.items() if p <= w]
        best[h, w] = min(across + down)
    tiles, h, w = list[_Tile](), height, width
    while h and w:
        _, p, is_down = best[h, w]
        if is_down:
            tiles += [(rows, range(w - p, w)) for rows in _split(h, longest[p])]
        else:
            tiles += [(range(h - p, h), columns) for columns in _split(w, longest[p])]
        h, w = (h, w - p) if is_down else (h - p, w)
    return best[height, width][0], tiles


def _split(length: int, most: int) -> list[range]:
    return [range(*ends) for ends in pairwise([*range(0, length, most), length])]


def _operand_tiles(
    height: int, width: int, depth: int, sums: _Sums, step: int, room: int, flipped: bool
) -> Iterator[_Plan]:
    """For each length of a slab of k, tiles that are as high as fits. A last, shorter slab may have higher ones."""
    group = sums.steps[-1]
    for length in sorted({min(depth, r) for r in range(group, min(depth, room) + group, group)}):
        heights, loads = [], height * depth - height * width
        for slab in _split(depth, length):
            r = len(slab)
            waiting = sums.waiting(step, r)
            p = (room - min(step, r) - sums.peak(r) + waiting) // (r + waiting)
            heights.append(p := max(1, min(p, height)))
            lacking = max(0, r + 1 + sums.peak(r) - room)  # of even one row
            loads += width * (r * -(-height // p) + (2 + lacking) * height)
        shape = length, min(step, length) if max(heights) > 1 else 1, flipped, *heights
        yield _Plan(loads, shape, partial(_in_slabs, length, heights, min(step, length), flipped))


def _in_slabs(length: int, heights: list[int], step: int, flipped: bool, i: int, j: int, k: int) -> tuple[int, ...]:
    """Each tile runs through j the other way than the last, and so starts on operands that are at hand."""
    (i, j), (slab, offset) = (j, i) if flipped else (i, j), divmod(k, length)
    band = i // heights[slab]
    return slab, band, -j if band % 2 else j, offset // step, i, k
