"""The weighted game as it is defined: a search over single moves, with no pruning. Shares no code with the product.

A game is one of `brute` with `sizes` and `costs` by name.
"""

import heapq
import random

from tests.pebbling import brute


def least_room(game):
    """The context that the widest step takes, and the memory that the start and the end take."""
    size, parents = game["sizes"], {v: [] for v in game["nodes"]}
    for tail, head in game["edges"]:
        parents[head].append(size[tail])
    context = max(sum(p) + size[v] - game["sliding"] * min(size[v], max(p, default=0)) for v, p in parents.items())
    tails = {tail for tail, _ in game["edges"]}
    ends = sum(size[v] for v in size if not parents[v]), sum(size[v] for v in size if v not in tails)
    return context, max(ends) if game["inputs"] == "memory" else 0


def random_game(seed, nodes=(1, 6), extreme=False):
    """Each 24 seeds in a row have every combination of rules. The capacities are mostly tight.

    An `extreme` game has weights of 0, or near 2^63, or both.
    """
    sliding, recompute, bounded = (bool(seed // 3 >> k & 1) for k in range(3))
    most = max(nodes[0], nodes[1] - (not bounded))  # brute force is slow to try every blue set
    rng, game = random.Random(seed), brute.random_game(seed, (nodes[0], most))
    if rng.random() < 0.6:  # few sources and sinks, so that values wait
        n = len(game["nodes"])
        game["edges"] = [[f"v{u}", f"v{v}"] for v in range(1, n) for u in {v - 1, rng.randrange(v)}]
    sizes = rng.choice([[1, 2], [1, 2, 3], [1, 1, 2, 5], [2, 3, 4, 7], [3, 4], range(10, 60)])
    game["sizes"] = {v: rng.choice(sizes) for v in game["nodes"]}
    game["costs"] = {v: rng.choice([1, 1, 2, 5]) for v in game["nodes"]}
    if extreme:
        sizes = rng.choice([sizes, [size * (2**63 // 60) - rng.randrange(2) for size in sizes], [1, 2**62, 2**63]])
        costs, zeros = rng.choice([[1, 2, 5], [1, 2**63 - 1, 2**63]]), rng.choice([0, 0.2, 0.2, 0.4, 0.8])
        game["sizes"] = {v: rng.choice(sizes) * (rng.random() >= zeros) for v in game["nodes"]}
        game["costs"] = {v: rng.choice(costs) * (rng.random() >= 0.4) for v in game["nodes"]}
    game["inputs"] = ("memory", "stream", "free")[seed % 3]
    game["sliding"], game["recompute"] = sliding, recompute
    context, memory = least_room(game)
    game["context"] = max(0, context + rng.choice([-1, *[0] * 8, *[rng.randint(0, max(sizes))] * 4]))
    game["memory"] = max(0, memory + rng.randint(-1, rng.choice([1, 2]) * max(sizes))) if bounded else None
    return game | {"weighted": True}


def frontier(game, order=None):
    """With an `order` of names, the computes must be exactly those."""
    bit = {name: 1 << k for k, name in enumerate(game["nodes"])}
    nodes, parents, sinks = list(bit.values()), dict.fromkeys(bit.values(), 0), sum(bit.values())
    for tail, head in game["edges"]:
        parents[bit[head]] |= bit[tail]
        sinks &= ~bit[tail]
    size, cost = [0], {bit[name]: game["costs"][name] for name in bit}
    for name in bit:
        size += [rest + game["sizes"][name] for rest in size]
    sources, mode = [v for v in nodes if not parents[v]], game["inputs"]
    memory = size[-1] if game["memory"] is None else game["memory"]
    due = None if order is None else [bit[name] for name in order]

    def moves(red, blue, computed, emitted, arrived, step):
        if mode == "stream" and arrived < len(sources):
            yield 0, 0, (red | sources[arrived], blue, computed, emitted, arrived + 1, step)
        for v in nodes:
            if blue & v:
                yield 0, 0, (red, blue ^ v, computed, emitted, arrived, step)
                yield 0, size[v], (red | v, blue, computed, emitted, arrived, step)
            if red & v:
                yield 0, 0, (red ^ v, blue, computed, emitted, arrived, step)
                yield 0, size[v], (red, blue | v, computed, emitted, arrived, step)
                if mode != "memory" and v & sinks:
                    yield 0, 0, (red, blue, computed, emitted | v, arrived, step)
            wanted = due is None or due[step : step + 1] == [v]
            if wanted and (parents[v] or mode == "free") and not parents[v] & ~red and not computed & v:
                rest = blue, computed if game["recompute"] else computed | v, emitted, arrived, step + bool(due)
                for over in [0, *(u for u in nodes if u & parents[v] and game["sliding"])]:
                    yield cost[v], 0, (red ^ over | v, *rest)

    start = sum(sources) if mode == "memory" else 0
    queue = [(0, 0, (0, start, 0, 0, 0, 0))] if size[start] <= memory else []
    settled, points, best = {}, [], float("inf")
    while queue:
        calls, transfers, state = heapq.heappop(queue)
        if transfers >= settled.get(state, best) or transfers >= best:
            continue
        settled[state] = transfers
        if not sinks & ~state[1 if mode == "memory" else 3] and state[5] == len(due or ()):
            points.append((calls, transfers))
            best = transfers
            continue
        for c, t, after in moves(*state):
            t += transfers
            fits = size[after[0]] <= game["context"] and size[after[1]] <= memory
            if fits and t < best and t < settled.get(after, best):
                heapq.heappush(queue, (calls + c, t, after))
    return points
