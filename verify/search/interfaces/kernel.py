"""Tiny tables by the million: their isomorphism classes, measures, laws and exact distances.

`classes` counts through all setters, and keeps a table if no automorphism of its frame makes it smaller. `measures`
finds how likely each state is to be sampled, by Bareiss's fraction-free elimination. `laws` tries each law at each
state. `distances` is a branch and bound. It puts the states one by one on the corners of a record's cubes, and backs up
as soon as the entries that are already wrong weigh as much as in the best placement so far.

A table is a *row*: n labels, n start weights, and the 2m setters of n entries each. Here one variable has two states,
and writing 1 does nothing. That setter is wrong at one of two equally likely states, so both bounds are 1 of a weight
of 2:

>>> row, bounds = [0, 1] + [1, 1] + [0, 0] + [0, 1], [0, 0]
>>> distances(row, [0], 1, 2, 2, 100, [1, 1], bounds, [0] * 4, [-1] * 4, [0] * 6)
>>> bounds
[1, 1]

This runs as Python on lists of integers of any size, and compiled on arrays of 64 bits. All scratch space is passed in.
"""

__all__ = ["classes", "distances", "laws", "measures"]

SUCCESS, WRITE_BACK, OVERWRITE, PRESERVATION, COMMUTATION = (1 << k for k in range(5))
FOREVER = 99  # the depth to which a record is locally exact
Integers = list[int]


def classes(rows: Integers, frame: Integers, m: int, n: int, first: int, last: int, symmetries: Integers) -> int:
    """Fill rows with the tables, numbered from `first` to before `last`, that no symmetry of the frame makes smaller.

    A symmetry lists, for each entry, the entry that moves there; and then the new name of each state.
    """
    cells, width, count, at = 2 * m * n, 2 * n + 2 * m * n, 0, 2 * n
    for k in range(2 * n):
        rows[k] = frame[k]
    code = first
    for k in range(cells - 1, -1, -1):
        rows[at + k], code = code % n, code // n
    for _ in range(last - first):
        difference = 0
        for base in range(0, len(symmetries), cells + n):
            for k in range(cells):
                difference = symmetries[base + cells + rows[at + symmetries[base + k]]] - rows[at + k]
                if difference:
                    break
            if difference < 0:
                break
        if difference >= 0:
            count, at = count + 1, at + width
            for k in range(at - 2 * n, at + cells):
                rows[k] = rows[k - width]
        for k in range(at + cells - 1, at - 1, -1):
            rows[k] = (rows[k] + 1) % n
            if rows[k]:
                break
    return count


def measures(
    rows: Integers, count: int, m: int, n: int, top: int, bottom: int, length: int, weights: Integers, matrix: Integers
) -> None:
    """Whole weights in lowest terms, after `length` writes, or after geometric runs of mean top/bottom."""
    width = 2 * n + 2 * m * n
    for number in range(count):
        at, out = number * width + 2 * n, number * n
        for x in range(n):
            weights[out + x] = rows[at - n + x]
        for _ in range(length):
            for x in range(n):
                matrix[x], weights[out + x] = weights[out + x], 0
            for k in range(2 * m * n):
                weights[out + rows[at + k]] += matrix[k % n]
        if top:
            solve(rows, at, m, n, top, bottom, weights, out, matrix)
        common = 0
        for x in range(n):
            other = weights[out + x]
            while other:
                common, other = other, common % other
        for x in range(n):
            weights[out + x] //= common


def solve(
    rows: Integers, at: int, m: int, n: int, top: int, bottom: int, weights: Integers, out: int, matrix: Integers
) -> None:
    """Elimination with no fractions. The diagonal dominates, so no pivot is 0 and no minor exceeds its product."""
    side, previous = n + 1, 1
    for y in range(n):
        for x in range(n):
            matrix[y * side + x] = 2 * m * (top + bottom) if x == y else 0
        matrix[y * side + n] = weights[out + y]
    for k in range(2 * m * n):
        matrix[rows[at + k] * side + k % n] -= top
    for k in range(n):
        pivot = matrix[k * side + k]
        for y in range(n):
            factor = matrix[y * side + k]
            for x in range(k + 1, side if y != k else 0):
                matrix[y * side + x] = (pivot * matrix[y * side + x] - factor * matrix[k * side + x]) // previous
        previous = pivot
    for y in range(n):
        weights[out + y] = matrix[y * side + n]


def broken(rows: Integers, at: int, m: int, n: int, x: int) -> int:
    """The laws that fail at a state."""
    found, label, setters = 0, rows[at + x], at + 2 * n
    for write in range(2 * m):
        y, bit = rows[setters + write * n + x], 1 << (write >> 1)
        wrong = rows[at + y] ^ (label & ~bit | bit * (write & 1))
        found |= (SUCCESS if wrong & bit else 0) | (PRESERVATION if wrong & ~bit else 0)
        if label & bit == bit * (write & 1) and y != x:
            found |= WRITE_BACK
        for other in range(write & ~1, 2 * m):
            z, both = rows[setters + other * n + x], rows[setters + other * n + y]
            if other >> 1 == write >> 1:
                found |= OVERWRITE if both != z else 0
            elif both != rows[setters + write * n + z]:
                found |= COMMUTATION
    return found


def exact_depth(rows: Integers, at: int, m: int, n: int, x: int, ends: Integers) -> int:
    """The greatest depth to which a state is locally exact, breadth first.

    `ends` holds 1 more than the state found for each label, and after those a queue. Its labels are left as zeros.
    """
    queue, head, tail, layer_end, depth, found = 1 << m, 0, 1, 1, 0, FOREVER
    ends[rows[at + x]], ends[queue] = x + 1, x
    while head < tail and found == FOREVER:
        if head == layer_end:
            depth, layer_end = depth + 1, tail
        here, head = ends[queue + head], head + 1
        for write in range(2 * m):
            bit, y = 1 << (write >> 1), rows[at + 2 * n + write * n + here]
            label = rows[at + here] & ~bit | bit * (write & 1)
            if rows[at + y] != label or (ends[label] != 0 and ends[label] != y + 1):
                found = depth
                break
            if ends[label] == 0:
                ends[label], ends[queue + tail], tail = y + 1, y, tail + 1
    for k in range(tail):
        ends[rows[at + ends[queue + k]]] = 0
    return found


def reached(rows: Integers, at: int, m: int, n: int, ends: Integers) -> int:
    """How many states can be reached from the start. After its labels, `ends` holds a queue and a mark for each."""
    queue, marks, head, tail = 1 << m, (1 << m) + n, 0, 0
    for x in range(n):
        ends[marks + x] = 1 if rows[at + n + x] else 0
        if ends[marks + x]:
            ends[queue + tail], tail = x, tail + 1
    while head < tail < n:
        for write in range(2 * m):
            y = rows[at + 2 * n + write * n + ends[queue + head]]
            if not ends[marks + y]:
                ends[marks + y], ends[queue + tail], tail = 1, y, tail + 1
        head += 1
    return tail


def laws(rows: Integers, count: int, m: int, n: int, weights: Integers, found: Integers, ends: Integers) -> None:
    """Five numbers for each table: its total weight, the weight at which laws fail, the laws that fail anywhere, the
    depth to which all samples are locally exact, and whether all states can be reached."""
    for number in range(count):
        at, total, failing, failed, depth = number * (2 * n + 2 * m * n), 0, 0, 0, FOREVER
        for x in range(n):
            weight, here = weights[number * n + x], broken(rows, at, m, n, x)
            total, failing, failed = total + weight, failing + (weight if here else 0), failed | here
            if weight and depth:
                depth = min(depth, exact_depth(rows, at, m, n, x, ends))
        out = 5 * number
        found[out], found[out + 1], found[out + 2], found[out + 3] = total, failing, failed, depth
        found[out + 4] = 1 if reached(rows, at, m, n, ends) == n else 0


def disagreement(
    rows: Integers, at: int, m: int, n: int, weights: Integers, out: int, places: Integers, held: Integers
) -> int:
    """The heaviest column of the entries that a partial placement has already lost."""
    heaviest = 0
    for i in range(m):
        bit, misread = 1 << i, 0
        for x in range(n):
            if places[x] >= 0 and (places[x] ^ rows[at + x]) & bit:
                misread += weights[out + x]
        heaviest = max(heaviest, misread)
        for a in range(2):
            lost = 0
            for x in range(n):
                y = rows[at + 2 * n + (2 * i + a) * n + x]
                if places[x] >= 0:
                    there = held[places[x] & ~bit | a * bit]
                    lost += weights[out + x] if there != y and (there >= 0 or places[y] >= 0) else 0
                elif places[y] >= 0 and (places[y] & bit != a * bit or held[places[y] ^ bit] >= 0):
                    lost += weights[out + x]
            heaviest = max(heaviest, lost)
    return heaviest


def distances(
    rows: Integers,
    chosen: Integers,
    m: int,
    n: int,
    cubes: int,
    budget: int,
    weights: Integers,
    bounds: Integers,
    places: Integers,
    held: Integers,
    stack: Integers,
) -> None:
    """For each chosen table, a lower and an upper bound on the heaviest column. They meet if the budget of steps lasts.

    States are placed in turn, heavy ones first, each in a cube that is in use or in the next. The second half of
    `places` is left with the last table's best placement.
    """
    for number in chosen:
        at, out, best = number * (2 * n + 2 * m * n), number * n, 1
        for x in range(
            n
        ):  # stack[x]: the order of the states; stack[n + x]: the next choice; stack[2n + x]: cubes in use
            best, places[x], k = best + weights[out + x], -1, x
            while k and weights[out + stack[k - 1]] < weights[out + x]:
                stack[k], k = stack[k - 1], k - 1
            stack[k] = x
        total, level, steps, stack[n], stack[2 * n] = best - 1, 0, 0, 0, 0
        while level >= 0 and best and steps < budget:
            x, choice, used = stack[level], stack[n + level], stack[2 * n + level]
            if places[x] >= 0:
                held[places[x]], places[x] = -1, -1
            room = min(used + 1, cubes)
            if choice == room << m:
                level -= 1
                continue
            stack[n + level] = choice + 1
            place = choice % room << m | rows[at + x] ^ choice // room  # its own label first
            if held[place] >= 0:
                continue
            held[place], places[x], steps = x, place, steps + 1
            weight = disagreement(rows, at, m, n, weights, out, places, held)
            if weight < best and level < n - 1:
                level += 1
                stack[n + level], stack[2 * n + level] = 0, max(used, (place >> m) + 1)
            elif weight < best:
                best = weight
                for y in range(n):
                    places[n + y] = places[y]
        bounds[2 * number], bounds[2 * number + 1] = best if level < 0 else 0, min(best, total)
        for x in range(n):
            if places[x] >= 0:
                held[places[x]] = -1
