"""Ways from a game in its dictionary form to the product."""

from functools import cache
from heapq import heappop, heappush

import verify
from tests.pebbling import brute
from verify.checker.pebbling.game import Game as CheckedGame
from verify.checker.pebbling.game import read_game
from verify.checker.pebbling.lower_bounds import pareto
from verify.checker.pebbling.weighted import total
from verify.pebbling.game import Game, Weights
from verify.pebbling.rules import Rules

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
    """The game as the solvers have it."""
    read = trusted(game)
    return Game(read.parents, Rules(*(game[rule] for rule in brute.RULES)), read.weights and Weights(*read.weights))


def trusted(game):
    """The game as the checker has it, from its dictionary or from the solvers' form."""
    if isinstance(game, dict):
        return read_game(game | {"dag": game}, game["context"])[0]
    return CheckedGame(game.parents, **game.rules.to_json(), weights=game.weights)


def frontier(game, **options):
    return verify.frontier(game, **{rule: game[rule] for rule in brute.RULES} | options)


def capacity(game, **options):
    return verify.capacity(game, **{rule: game[rule] for rule in brute.RULES[1:]} | options)


def regress(rules, forcing, choices=None):
    """The frontier by the checker's own steps, or by other `choices`, pruned by nothing but dominance."""
    best, queue, finished = {}, [(0, 0, rules.end)], set()
    while queue:
        calls, transfers, position = heappop(queue)
        if best.get(position, transfers + 1) <= transfers:
            continue
        best[position] = transfers
        if rules.is_start(*position):
            finished.add((calls, transfers + total(rules.game.sizes, position[0])))
            continue
        forced = forcing and rules.forced(*position)
        for _, red, blue, c, t in [forced] if forced else (choices or type(rules).choices)(rules, *position):
            heappush(queue, (calls + c, transfers + t, (red, blue)))
    return pareto(finished)
