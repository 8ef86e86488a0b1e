"""The first illegal move of a user's schedule, and why it is illegal."""

from typing import NamedTuple

from verify.errors import quoted
from verify.pebbling.board import RECOMPUTED, Board, IllegalMove
from verify.pebbling.formats.schedule import Written
from verify.pebbling.setting import Setting


class Fault(NamedTuple):
    """`move` counts from 1. It is None if the start is illegal, or if the game is not finished at the end."""

    move: int | None
    reason: str
    played: int = 0  # the legal moves before it


def first_fault(setting: Setting, written: Written) -> Fault | None:
    """None if the schedule is legal. For an order of computes, a fault is what no loads and stores could mend."""
    board, memory = Board(setting.game, setting.dag._shown), setting.game.rules.memory
    if memory is not None and board.in_memory > memory:
        return Fault(None, f"the sources take {board.in_memory:,} of memory at the start, and S is {memory:,}")
    return (_fault_of_order if written.is_order else _fault_of_moves)(setting, written, board)


def _fault_of_moves(setting: Setting, written: Written, board: Board) -> Fault | None:
    try:
        board.play(written.moves)
    except IllegalMove as cause:
        played = len(board.moves)
        return _fault_at(written, played, "move", setting.spelled(written.moves[played]), str(cause))
    if missing := board.undelivered():
        state = "not in memory" if setting.game.rules.inputs == "memory" else "not emitted"
        return Fault(None, f"the game is not finished: {board.subject(missing)} {state}", len(written.moves))
    return None


def _fault_of_order(setting: Setting, written: Written, board: Board) -> Fault | None:
    game, order = setting.game, [v for _, v, _ in written.moves]
    given, context = set(game.given), game.rules.context
    # A source that the order leaves out is made when it is needed.
    computed = {v for v, parents in enumerate(game.parents) if not parents}.difference(order) | given
    for played, v in enumerate(order):
        if v in given:
            continue
        if missing := [u for u in game.parents[v] if u not in computed]:
            cause = f"{board.subject(missing)} not computed yet"
        elif v in computed and not game.rules.recompute:
            cause = RECOMPUTED
        elif game.need(v) > context:
            cause = f"it needs a context of {game.need(v):,} with what it reads, and C is {context:,}"
        else:
            computed.add(v)
            continue
        return _fault_at(written, played, "step", setting.dag._shown[v], cause)
    if missing := sorted(game.sinks - computed):
        return Fault(None, f"the game is not finished: {board.subject(missing)} never computed", len(order))
    return Fault(None, setting.obstacle([])) if game.is_trivially_infeasible else None


def _fault_at(written: Written, played: int, noun: str, text: str, cause: str) -> Fault:
    line = f" on line {written.lines[played]:,}" if written.lines else ""
    return Fault(played + 1, f"{noun} {played + 1:,}{line}, {quoted(text)}: {cause}", played)
