"""From the moves that cost something to a whole schedule."""

from collections.abc import Sequence, Set
from typing import TypeAlias

from verify.checker.pebbling.game import Game, Step

Action: TypeAlias = tuple[str, int]  # an input, compute, load or store, and its node


def making(game: Game, v: int) -> Action:
    return "input" if game.inputs == "stream" and not game.parents[v] else "compute", v


def with_drops(game: Game, actions: Sequence[Action]) -> list[Step]:
    """Drop each pebble after its last use, emit each sink at once, and slide where the context has no room.

    No other placing of these moves takes fewer slots, so engines need not think of them. An action whose
    pebble is never used is left out.
    """
    red: set[int] = set()
    blue, waiting = (set(game.sinks), set()) if game.inputs == "memory" else (set(), set(game.sinks))
    backwards: list[Step] = []
    for op, v in reversed(actions):
        if op in ("load", "store"):
            target, origin, drop = (red, blue, "delete") if op == "load" else (blue, red, "evict")
            if v in target:
                backwards += [(drop, v, None)] * (v not in origin) + [(op, v, None)]
                target.remove(v)
                origin.add(v)
        elif v in red or v in waiting or op == "input":
            spent = [u for u in game.parents[v] if u not in red]
            backwards += [("evict", v, None)] * (v not in red) + [("emit", v, None)] * (v in waiting)
            waiting.discard(v)
            red.update(spent)
            red.discard(v)
            over = None
            if game.sliding and spent and (game.size([v, *red]) if game.weights else len(red) + 1) > game.context:
                spent.remove(over := max(reversed(spent), key=game.sizes.__getitem__))
            backwards += [*(("evict", u, None) for u in reversed(spent)), (op, v, over)]
    while backwards and backwards[0][0] in ("evict", "delete"):  # the game is over by then
        del backwards[0]
    return backwards[::-1]


def peak_use(game: Game, moves: Sequence[Step]) -> tuple[int, int]:
    """The most that legal moves hold in context, and in memory."""
    held = [set[int](), set(game.given if game.inputs == "memory" else ())]
    used = [0, game.size(held[1])]
    peaks = list(used)
    for op, v, over in moves:
        side = op in ("store", "delete")
        if (gone := v if op in ("evict", "delete") else over) is not None:
            held[side].remove(gone)
            used[side] -= game.sizes[gone]
        if gone != v and v not in held[side]:
            held[side].add(v)
            used[side] += game.sizes[v]
            peaks[side] = max(peaks[side], used[side])
    return peaks[0], peaks[1]


def transfers(game: Game, red: Set[int], blue: Set[int], next_red: Set[int], next_blue: Set[int]) -> list[Action]:
    """The loads and stores from one position to the next, in an order that fits.

    Those that move a value come first, since each frees a slot for another; those that copy one need no such help.
    """
    loads, stores = sorted(next_red - red), sorted(next_blue - blue)
    incoming, outgoing = [v for v in loads if v not in next_blue], [v for v in stores if v not in next_red]
    room = len(game.parents) if game.memory is None else game.memory - len(blue & next_blue) - len(incoming)
    actions: list[Action] = []
    while incoming or outgoing:
        if outgoing and (room > 0 or not incoming):
            actions.append(("store", outgoing.pop(0)))
            room -= 1
        else:
            actions.append(("load", incoming.pop(0)))
            room += 1
    return actions + [("store", v) for v in stores if v in next_red] + [("load", v) for v in loads if v in next_blue]
