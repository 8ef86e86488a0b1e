"""The claims of `run`. The values are the oracle's word, so no such certificate is accepted in full."""

from typing import Any

from ..reading import field, require, typed
from .game import read_calls, read_game, read_moves, replay, stated_calls
from .money import check_money


def check_run(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem = certificate["problem"]
    game, index = read_game(problem, field(problem, "context", int))
    moves, names = read_moves(field(certificate, "proof", dict).get("moves"), index), list(index)
    require(certificate.get("status") == "finished", "the run has not finished")
    transfers = replay(game, moves)[1]
    require(set(field(certificate, "outputs", dict)) == {names[v] for v in game.sinks}, "the outputs are not the sinks")

    # Each compute is one call, or with a check, as many as it takes until one is accepted.
    rows = (typed(row, dict, "a call") for row in field(certificate, "trace", list))
    checked, calls = field(problem, "checked", bool), 0

    def next_is(kind: str, v: int) -> dict[str, Any]:
        row = next(rows, {})
        require((row.get("kind"), row.get("step")) == (kind, names[v]), "the trace does not follow the schedule")
        return row

    for v in (v for op, v, _ in moves if op == "compute"):
        accepted = False
        while not accepted:
            next_is("model", v)
            calls += game.costs[v]
            accepted = not checked or field(next_is("verifier", v), "accepted", bool)
    require(next(rows, None) is None, "the trace goes on after the schedule")
    meter = field(certificate, "meter", dict)
    spent = stated_calls(game, calls)
    stated = certificate.get("calls"), meter.get("model_calls")
    require(all(read_calls(game, each) == calls for each in stated), f"the calls are {spent}")
    claimed = field(certificate, "transfers", int), field(meter, "transfers", int)
    require(claimed == (transfers, transfers), f"the transfers are {transfers}")
    check_money(game, problem, certificate, (calls, transfers))
    unchecked = "the values of the outputs, the rest of the meter, and whether a schedule costs less are not checked"
    return False, f"the schedule is legal, and its calls are {spent} and its transfers {transfers}; {unchecked}"
