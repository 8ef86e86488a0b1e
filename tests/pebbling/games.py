"""Ways from a game in its dictionary form to the product."""

from functools import cache

import verify
from tests.pebbling import brute
from verify.checker.game import read_game

SEEDS = range(400)


@cache
def solved(seed):
    """A seeded game and its true frontier. One in eight is large enough to need recomputation often."""
    game = brute.random_game(seed, (7, 8) if seed % 8 == 0 else (1, 6))
    if seed % 8 == 0 and game["memory"] is None:
        game["memory"] = 2  # brute force is slow to try every blue set
    return game, brute.frontier(game)


def of_family(name, context, memory=None, inputs="memory", recompute=True, sliding=False):
    rules = dict(zip(brute.RULES, (context, memory, inputs, recompute, sliding), strict=True))
    return verify.read_dag(name).to_json() | rules


def inner(game):
    return read_game(game | {"dag": game}, game["context"])[0]


def frontier(game, **options):
    return verify.frontier(game, **{rule: game[rule] for rule in brute.RULES} | options)


def capacity(game, **options):
    return verify.capacity(game, **{rule: game[rule] for rule in brute.RULES[1:]} | options)
