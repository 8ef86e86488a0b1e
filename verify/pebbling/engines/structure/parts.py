"""The regular parts of a DAG, from which both lower bounds and orders are made.

They are looked for under the `canonical` numbering, so the same ones are found however the DAG is listed.

>>> from verify.pebbling.rules import Rules
>>> parts = regular_parts(Game([[2, 3], [2, 3], [], []], Rules(context=3)))
>>> parts.networks, sorted(parts.old[2:])
([[Butterfly(inputs=[0, 1], outputs=[2, 3])]], [0, 1])
"""

from typing import NamedTuple

from verify.pebbling.engines.structure.butterflies import Butterfly, networks
from verify.pebbling.engines.structure.canonical import canonical
from verify.pebbling.engines.structure.lattices import Lattice, lattices
from verify.pebbling.engines.structure.products import MatrixProduct, matrix_products
from verify.pebbling.game import Game

_MOST_RENUMBERED = 100_000  # nodes; more would put off the first schedule by seconds


class Parts(NamedTuple):
    """The parts are in the new numbers, as `game` is. `old` has each node's number in the game that was given."""

    game: Game
    old: list[int]
    lattices: list[Lattice]
    networks: list[list[Butterfly]]
    products: list[MatrixProduct]


def regular_parts(game: Game) -> Parts:
    """They are found once, and kept with the game like its cached properties."""
    if "parts" not in vars(game):
        vars(game)["parts"] = _found(game)
    parts: Parts = vars(game)["parts"]
    return parts


def _found(game: Game) -> Parts:
    n = len(game.parents)
    if all(len(readers) < 2 for readers in game.children):  # every kind reads some value twice
        return Parts(game, [], [], [], [])
    renumbered, old = canonical(game) if n <= _MOST_RENUMBERED else (game, list(range(n)))
    return Parts(renumbered, old, lattices(renumbered), networks(renumbered), matrix_products(renumbered))
