"""The game as it is defined: a search over single moves, with no pruning. Shares no code with the product.

A game is a dictionary with the keys of a certificate's problem, and `nodes` and `edges` in place of `dag`.
"""

import heapq
import random

RULES = ("context", "memory", "inputs", "recompute", "sliding")


def random_game(seed, sizes=(1, 7)):
    """A small DAG, listed in no topological order, with capacities that are mostly tight."""
    rng = random.Random(seed)
    n, widest = rng.randint(*sizes), rng.choice([1, 2, 2, 2, 2, 3])
    sources = rng.randint(1, 3)
    edges = [
        [f"v{u}", f"v{v}"]
        for v in range(sources, n)
        for u in rng.sample(range(v), min(v, rng.choice([widest] * 5 + [1, 1, 0])))
    ]
    sliding, inputs = rng.random() < 0.4, rng.choice(["memory", "stream", "free"])
    heads, tails = ({edge[k] for edge in edges} for k in (1, 0))
    least = max(n - len(heads), n - len(tails)) if inputs == "memory" else 0
    return {
        "nodes": [f"v{v}" for v in rng.sample(range(n), n)],
        "edges": edges,
        "context": widest + (not sliding) + rng.choice([-1] + [0] * 12 + [1, 1]),
        "memory": rng.choice([None, None, max(0, least - 1), *[least, least + 1, least + 1, least + 2] * 2]),
        "inputs": inputs,
        "recompute": rng.random() < 0.7,
        "sliding": sliding,
    }


def frontier(game):
    """Labels leave the queue by calls and then transfers, so one counts only if it has fewer transfers than before."""
    bit = {name: 1 << k for k, name in enumerate(game["nodes"])}
    nodes, parents, sinks = list(bit.values()), dict.fromkeys(bit.values(), 0), sum(bit.values())
    for tail, head in game["edges"]:
        parents[bit[head]] |= bit[tail]
        sinks &= ~bit[tail]
    sources = [v for v in nodes if not parents[v]]
    mode, recompute, sliding, context = game["inputs"], game["recompute"], game["sliding"], game["context"]
    memory = len(nodes) if game["memory"] is None else game["memory"]

    def moves(red, blue, computed, emitted, arrived):
        red_room, blue_room = red.bit_count() < context, blue.bit_count() < memory
        if mode == "stream" and red_room and arrived < len(sources):
            yield 0, 0, (red | sources[arrived], blue, computed, emitted, arrived + 1)
        for v in nodes:
            if blue & v:
                yield 0, 0, (red, blue ^ v, computed, emitted, arrived)
                if red_room and not red & v:
                    yield 0, 1, (red | v, blue, computed, emitted, arrived)
            if red & v:
                yield 0, 0, (red ^ v, blue, computed, emitted, arrived)
                if blue_room and not blue & v:
                    yield 0, 1, (red, blue | v, computed, emitted, arrived)
                if mode != "memory" and v & sinks & ~emitted:
                    yield 0, 0, (red, blue, computed, emitted | v, arrived)
            elif (parents[v] or mode == "free") and not parents[v] & ~red and not computed & v:
                after = computed if recompute else computed | v
                if red_room:
                    yield 1, 0, (red | v, blue, after, emitted, arrived)
                for u in nodes if sliding else ():
                    if u & parents[v]:
                        yield 1, 0, (red ^ u | v, blue, after, emitted, arrived)

    start = sum(sources) if mode == "memory" else 0
    queue = [(0, 0, (0, start, 0, 0, 0))] if start.bit_count() <= memory else []
    settled, points, best = {}, [], float("inf")
    while queue:
        calls, transfers, state = heapq.heappop(queue)
        if transfers >= settled.get(state, best) or transfers >= best:
            continue
        settled[state] = transfers
        if not sinks & ~state[1 if mode == "memory" else 3]:
            points.append((calls, transfers))
            best = transfers
            continue
        for c, t, following in moves(*state):
            t += transfers
            if t < best and t < settled.get(following, best):
                heapq.heappush(queue, (calls + c, t, following))
    return points
