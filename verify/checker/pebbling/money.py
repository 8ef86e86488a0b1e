"""Costs that are money. A price is that of a million units of size, so a node's cost is in millionths."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..reading import field, fraction, require
from .game import Cost, Game


def unit_prices(game: Game, problem: dict[str, Any]) -> tuple[Fraction, Fraction] | None:
    """The money for one of the game's whole calls and for one transfer, if there is a price. The costs must fit it."""
    if "price" not in problem:
        return None
    stated = field(problem, "price", dict)
    read, written, moved = (fraction(stated.get(key), "a price") for key in ("input", "output", "transfer"))
    for v, parents in enumerate(game.parents):
        due = read * game.size(parents) + written * game.sizes[v]
        require(game.costs[v] == due * game.scale, "a cost is not the price of the sizes read and written")
    return Fraction(1, game.scale * 10**6), moved / 10**6


def check_money(game: Game, problem: dict[str, Any], claim: dict[str, Any], cost: Cost) -> None:
    """The money is stated as the floating-point number that is nearest to it."""
    if (prices := unit_prices(game, problem)) is None:
        require("money" not in claim, "money is claimed with no price")
        return
    due, stated = prices[0] * cost[0] + prices[1] * cost[1], claim.get("money", "absent")
    is_number = type(stated) in (int, float, Decimal, Fraction)
    require(is_number and max(due, abs(stated)) < 10**300 and float(stated) == float(due), "the money is another")
