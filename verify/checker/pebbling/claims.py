"""The claims of `frontier`, `capacity` and `replay`."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from ..reading import Rejected, field, fraction, integers, require, same_items, typed
from .game import Cost, Game, Step, read_calls, read_game, read_moves, replay, stated_calls
from .lower_bounds import implies, pareto, proved_bound, trivial_bound
from .money import check_money, unit_prices
from .orders import check_order_labels

Prices = tuple[Fraction, Fraction]  # of a call and of a transfer


def check_frontier(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem, proof = certificate["problem"], field(certificate, "proof", dict)
    game, index = read_game(problem, field(problem, "context", int))
    points = [_read_point(game, point) for point in field(certificate, "frontier", list)]
    for point, cost in zip(certificate["frontier"], points, strict=True):
        paid = replay(game, read_moves(point.get("moves"), index))
        require(
            paid == cost,
            f"the schedule of ({point['calls']}, {cost[1]}) costs ({stated_calls(game, paid[0])}, {paid[1]})",
        )
    bound = [_read_point(game, point) for point in field(certificate, "floor", list)]
    require(points == pareto(points) and bound == pareto(bound), "the points are out of order, or one beats another")
    require(implies(points, bound), "a schedule beats the lower bound")
    status = "bounded" if bound != points else "exact" if points else "infeasible"
    require(certificate.get("status") == status, "the status does not fit the bounds")
    lower = certificate.get("lower", "absent")
    corner = (bound[0][0], bound[-1][1]) if bound else None
    require((None if lower is None else _read_point(game, lower)) == corner, "'lower' is not the corner of the bound")
    prices, cheapest = _read_prices(game, problem.get("prices")), certificate.get("cheapest")
    require(unit_prices(game, problem) in (None, prices), "the prices are not those of the money")
    _check_cheapest(game, cheapest, prices, points, bound)
    if cheapest is not None:
        check_money(game, problem, cheapest, _read_point(game, cheapest))

    complete = _proves(game, proof.get("lower"), bound)
    for slots in ("context", "memory"):
        if f"least_{slots}" in certificate:
            complete &= _check_least(game, index, slots, certificate[f"least_{slots}"], proof.get(f"least_{slots}"))
    found = "1 schedule replays" if len(points) == 1 else f"{len(points)} schedules replay"
    if not complete:
        return False, f"{found}; a lower bound comes with no proof"
    if status == "bounded":
        return True, f"{found}, and no game costs less than the bound"
    return True, f"{found}, and no other game beats or adds to these points" if points else "no game finishes"


def check_capacity(certificate: dict[str, Any]) -> tuple[bool, str]:
    game, index = read_game(certificate["problem"], 0)
    unit_prices(game, certificate["problem"])
    proof = field(certificate, "proof", dict).get("lower")
    if certificate.get("status") == "infeasible":
        claims = [certificate.get(key, "absent") for key in ("lower", "upper", "moves")]
        require(claims == [None, None, []], "an infeasible game has bounds or moves")
        return _check_least(game, index, "context", None, proof), "no context is enough"
    complete = _check_least(game, index, "context", certificate, proof)
    lower, upper = certificate["lower"], certificate["upper"]
    enough = "no schedule is claimed" if upper is None else f"a context of {upper} is enough"
    return (
        complete,
        f"{enough}, and one under {lower} is not" if complete else f"{enough}; the lower bound has no proof",
    )


def savings(cost: Cost, points: Sequence[Cost]) -> Cost:
    """The most calls that a point saves with no more transfers, and the most transfers with no more calls."""
    cheaper = [(c, t) for c, t in points if c <= cost[0] and t <= cost[1]]
    require(cheaper, "the schedule beats the frontier that it is compared with")
    return cost[0] - min(c for c, _ in cheaper), cost[1] - min(t for _, t in cheaper)


def better_point(cost: Cost, points: Sequence[Cost], prices: Prices | None) -> Cost | None:
    """The cheapest point if it is cheaper, or else that with the fewest transfers among those that beat the cost."""
    if prices:
        least, cheapest = min((prices[0] * c + prices[1] * t, (c, t)) for c, t in points)
        if least < prices[0] * cost[0] + prices[1] * cost[1]:
            return cheapest
    return max((point for point in points if point != cost and implies([cost], [point])), default=None)


def check_replay(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem, comparison = certificate["problem"], field(certificate, "comparison", dict)
    require(field(comparison, "format", int) == 1, "the format is not 1")
    complete, _ = check_frontier(comparison | {"problem": problem, "proof": certificate.get("proof")})
    game, index = read_game(problem, problem["context"])
    moves, cost = read_moves(certificate.get("moves"), index), _read_point(game, certificate)
    verdict = [certificate.get(key, "absent") for key in ("legal", "reason", "illegal_move")]
    same_items([verdict], [[True, None, None]], "the claims of legality")
    require(replay(game, moves) == cost, "the schedule costs something else")
    check_money(game, problem, certificate, cost)
    for slots in ("context", "memory"):
        peak = field(certificate, f"peak_{slots}", int)
        fitting = [size >= 0 and _is_legal(_resized(game, slots, size), moves) for size in (peak - 1, peak)]
        require(fitting == [False, True], f"the peak of the {slots} is another")

    points, bound = ([_read_point(game, point) for point in comparison[key]] for key in ("frontier", "floor"))
    found, most = savings(cost, points), savings(cost, bound)
    gap = {
        "calls": {"lower": stated_calls(game, found[0]), "upper": stated_calls(game, most[0])},
        "transfers": {"lower": found[1], "upper": most[1]},
    }
    on_frontier = False if any(found) else None if any(most) else True
    same_items([[certificate.get(key, "absent") for key in ("gap", "on_frontier")]], [[gap, on_frontier]], "the gaps")
    better = None
    if best := better_point(cost, points, _read_prices(game, problem.get("prices"))):
        order = [
            move["node"] for move in comparison["frontier"][points.index(best)]["moves"] if move["op"] == "compute"
        ]
        better = {"calls": stated_calls(game, best[0]), "transfers": best[1], "order": order}
    same_items([certificate.get("better", "absent")], [better], "the claims of a better schedule")

    if (eviction := certificate.get("eviction", "absent")) is not None:
        lower = field(eviction, "lower", int)
        require(lower <= field(eviction, "upper", int) == cost[1], "the bounds of the order do not fit the schedule")
        require(eviction.get("status") == ("exact" if lower == cost[1] else "bounded"), "a status does not fit")
        if (labels := certificate["proof"].get("order")) is None and complete and lower > cost[1] - most[1]:
            return False, "the schedule and its gap are right; the least transfers of its order come with no proof"
        if labels is not None and lower > cost[1] - most[1]:  # up to there, the frontier's bound holds for every order
            check_order_labels(game, [v for op, v, _ in moves if op == "compute"], labels, lower)
    if not complete:
        return False, "the schedules replay; a lower bound comes with no proof"
    return True, "the schedule replays, and its gap to the frontier is as claimed"


def _is_legal(game: Game, moves: list[Step]) -> bool:
    try:
        replay(game, moves)
    except Rejected:
        return False
    return True


def _resized(game: Game, slots: str, size: int) -> Game:
    return replace(game, context=size) if slots == "context" else replace(game, memory=size)


def _proves(game: Game, parts: Any, bound: list[Cost]) -> bool:
    """Whether the bound is proved. A proof may be left out, but one that is given must reach it."""
    if parts is None:
        return implies(trivial_bound(game), bound)
    require(implies(proved_bound(game, parts), bound), "the proof does not reach the lower bound")
    return True


def _check_least(game: Game, index: dict[str, int], slots: str, claim: Any, parts: Any) -> bool:
    """Check bounds on the least context or memory with which the game finishes. None claims that there is none."""
    resized = partial(_resized, game, slots)
    if claim is None:
        require(resized(game.total_size).trivially_infeasible, f"enough {slots} would do")
        return True
    (lower,) = integers([field(claim, "lower", int)], 0, None, f"the least {slots}")
    if claim.get("upper", "absent") is None:
        require(
            claim.get("moves") == [] and not resized(game.total_size).trivially_infeasible,
            "bounds are claimed on nothing",
        )
    else:
        require(lower <= field(claim, "upper", int), "the lower bound is above the upper")
        replay(resized(claim["upper"]), read_moves(claim.get("moves"), index))
    require(claim.get("status") == ("exact" if lower == claim["upper"] else "bounded"), "a status does not fit")
    return lower == 0 or _proves(resized(lower - 1), parts, [])


def _read_point(game: Game, point: Any) -> Cost:
    transfers = field(point, "transfers", int)
    return read_calls(game, point.get("calls")), transfers


def _read_prices(game: Game, prices: Any) -> Prices | None:
    if prices is None:
        return None
    call, transfer = (fraction(typed(prices, dict, "the prices").get(key), "a price") for key in ("call", "transfer"))
    return call / game.scale, transfer


def _check_cheapest(game: Game, claim: Any, prices: Prices | None, points: list[Cost], bound: list[Cost]) -> None:
    if prices is None or not points:
        require(claim is None, "a cheapest point is claimed with no prices or no points")
        return
    call, transfer = prices
    cost, chosen = min((call * c + transfer * t, (c, t)) for c, t in points)
    require(
        _read_point(game, claim) == chosen and fraction(claim.get("cost"), "a cost") == cost,
        "another point is cheapest",
    )
    least = min(call * c + transfer * t for c, t in bound)
    require(fraction(claim.get("lower"), "a cost") == least, "the least cost is not that of the bound")
