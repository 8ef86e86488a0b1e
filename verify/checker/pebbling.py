"""The claims of `frontier` and `capacity`."""

from dataclasses import replace
from typing import Any

from .floors import implies, pareto, plain_floor, proved_floor, read_cost
from .game import Cost, Game, read_game, read_moves, replay
from .reading import field, fraction, integers, require, typed


def check_frontier(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem, proof = certificate["problem"], field(certificate, "proof", dict)
    game, index = read_game(problem, field(problem, "context", int))
    points = [read_cost(point) for point in field(certificate, "frontier", list)]
    for point, cost in zip(certificate["frontier"], points, strict=True):
        paid = replay(game, read_moves(point.get("moves"), index))
        require(paid == cost, f"the schedule of {cost} costs {paid}")
    floor = [read_cost(point) for point in field(certificate, "floor", list)]
    require(points == pareto(points) and floor == pareto(floor), "the points are out of order, or one beats another")
    require(implies(points, floor), "a schedule beats the lower bound")
    status = "bounded" if floor != points else "exact" if points else "infeasible"
    require(certificate.get("status") == status, "the status does not fit the bounds")
    lower = certificate.get("lower", "absent")
    corner = (floor[0][0], floor[-1][1]) if floor else None
    require((None if lower is None else read_cost(lower)) == corner, "'lower' is not the corner of the floor")
    _check_cheapest(certificate.get("cheapest"), problem.get("prices"), points, floor)

    complete = _proves(game, proof.get("lower"), floor)
    for slots in ("context", "memory"):
        if f"least_{slots}" in certificate:
            complete &= _check_least(game, index, slots, certificate[f"least_{slots}"], proof.get(f"least_{slots}"))
    found = "1 schedule replays" if len(points) == 1 else f"{len(points)} schedules replay"
    if not complete:
        return False, f"{found}; a lower bound comes with no proof"
    if status == "bounded":
        return True, f"{found}, and no game costs less than the floor"
    return True, f"{found}, and no other game beats or adds to these points" if points else "no game finishes"


def check_capacity(certificate: dict[str, Any]) -> tuple[bool, str]:
    game, index = read_game(certificate["problem"], 0)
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


def _proves(game: Game, parts: Any, floor: list[Cost]) -> bool:
    """Whether the floor is proved. A proof may be left out, but one that is given must reach it."""
    if parts is None:
        return implies(plain_floor(game), floor)
    require(implies(proved_floor(game, parts), floor), "the proof does not reach the lower bound")
    return True


def _check_least(game: Game, index: dict[str, int], slots: str, claim: Any, parts: Any) -> bool:
    """Check bounds on the least context or memory with which the game finishes. None claims that there is none."""

    def resized(size: int) -> Game:
        return replace(game, context=size) if slots == "context" else replace(game, memory=size)

    if claim is None:
        require(resized(game.total_size).cramped, f"enough {slots} would do")
        return True
    (lower,) = integers([field(claim, "lower", int)], 0, None, f"the least {slots}")
    if claim.get("upper", "absent") is None:
        require(claim.get("moves") == [] and not resized(game.total_size).cramped, "bounds are claimed on nothing")
    else:
        require(lower <= field(claim, "upper", int), "the lower bound is above the upper")
        replay(resized(claim["upper"]), read_moves(claim.get("moves"), index))
    require(claim.get("status") == ("exact" if lower == claim["upper"] else "bounded"), "a status does not fit")
    return lower == 0 or _proves(resized(lower - 1), parts, [])


def _check_cheapest(claim: Any, prices: Any, points: list[Cost], floor: list[Cost]) -> None:
    if prices is None or not points:
        require(claim is None, "a cheapest point is claimed with no prices or no points")
        return
    call, transfer = (fraction(typed(prices, dict, "the prices").get(key), "a price") for key in ("call", "transfer"))
    cost, chosen = min((call * c + transfer * t, (c, t)) for c, t in points)
    require(read_cost(claim) == chosen and fraction(claim.get("cost"), "a cost") == cost, "another point is cheapest")
    least = min(call * c + transfer * t for c, t in floor)
    require(fraction(claim.get("lower"), "a cost") == least, "the least cost is not that of the floor")
