"""From the moves that cost something to a whole schedule.

Engines think only of *actions*: the inputs, computes, loads and stores. Going through those backwards shows when each
pebble is used for the last time, and the free moves follow from that.

>>> from verify.pebbling.rules import Rules
>>> with_drops(Game([[], [0]], Rules(context=2)), [("load", 0), ("compute", 1), ("store", 1)])
[('load', 0, None), ('delete', 0, None), ('compute', 1, None), ('evict', 0, None), ('store', 1, None)]
"""

from collections.abc import Iterable, Sequence, Set
from math import inf
from typing import TypeAlias

from verify.pebbling.game import Game, Step

Action: TypeAlias = tuple[str, int]  # an input, compute, load or store, and its node


def making(game: Game, v: int) -> Action:
    return "input" if game.rules.inputs == "stream" and not game.parents[v] else "compute", v


def actions_of(moves: Sequence[Step]) -> list[Action]:
    return [(op, v) for op, v, _ in moves if op not in ("evict", "delete", "emit")]


def sequence_of(moves: Iterable[Step] | Iterable[Action]) -> list[int]:
    """The nodes that are made, in order, with their repeats."""
    return [move[1] for move in moves if move[0] in ("compute", "input")]


def with_stores(game: Game, steps: Iterable[tuple[int, Sequence[int]]]) -> list[Action]:
    """The actions of steps that each load some operands and make a node.

    A value that is loaded is stored when it was last made before its first load.
    """
    groups, last_made, stored = list[list[Action]](), dict[int, list[Action]](), set(game.stored_sources)
    for v, loads in steps:
        for u in loads:
            if u not in stored:
                last_made[u].append(("store", u))
                stored.add(u)
        last_made[v] = [*(("load", u) for u in loads), making(game, v), *[("store", v)] * (v in game.stored_sinks)]
        groups.append(last_made[v])
    return [action for group in groups for action in group]


def with_drops(game: Game, actions: Sequence[Action]) -> list[Step]:
    """Drop each pebble after its last use, emit each sink at once, and slide where the context has no room.

    No other placing of these moves takes fewer slots, so engines need not think of them. An action whose
    pebble is never used is left out.
    """
    red: set[int] = set()
    blue, waiting = (set(game.sinks), set()) if game.rules.inputs == "memory" else (set(), set(game.sinks))
    backwards: list[Step] = []
    context, sliding = game.rules.context, game.rules.sliding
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
            if sliding and spent and (game.size([v, *red]) if game.weights else len(red) + 1) > context:
                spent.remove(over := max(reversed(spent), key=game.sizes.__getitem__))
            backwards += [*(("evict", u, None) for u in reversed(spent)), (op, v, over)]
    while backwards and backwards[0][0] in ("evict", "delete"):  # the game is over by then
        del backwards[0]
    return backwards[::-1]


def transfers(game: Game, red: Set[int], blue: Set[int], next_red: Set[int], next_blue: Set[int]) -> list[Action]:
    """The loads and stores from one position to the next, in an order that fits.

    Those that move a value come first, since each frees a slot for another; those that copy one need no such help.
    """
    loads, stores = sorted(next_red - red), sorted(next_blue - blue)
    incoming, outgoing = [v for v in loads if v not in next_blue], [v for v in stores if v not in next_red]
    room = inf if game.rules.memory is None else game.rules.memory - len(blue & next_blue) - len(incoming)
    actions: list[Action] = []
    while incoming or outgoing:
        if outgoing and (room > 0 or not incoming):
            actions.append(("store", outgoing.pop(0)))
            room -= 1
        else:
            actions.append(("load", incoming.pop(0)))
            room += 1
    return actions + [("store", v) for v in stores if v in next_red] + [("load", v) for v in loads if v in next_blue]
