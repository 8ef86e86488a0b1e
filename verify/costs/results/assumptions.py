"""What a forecast rests on, in words."""

from collections.abc import Collection

from verify.costs.chain import ZERO, Chain
from verify.costs.wording import given
from verify.errors import counted


def assumptions(chain: Chain, kinds: Collection[str]) -> list[str]:
    rate = f"with chance {given(chain.error[0])}" if chain.is_even else "at its step's own rate"
    lines = [f"A call costs 1 and errs {rate}, independently of all others. One error that is kept spoils the result."]
    lines.append("Failures are silent: a wrong call goes on like any other, and only a check or a vote can show it.")
    local, segmented = {"local", "joint"} & set(kinds), {"rollback", "joint"} & set(kinds)
    if not chain.is_even and (local or "vote" in kinds):
        lines.append("Every step gets the same number of votes or local checks, whatever its rate.")
    if "whole" in kinds:
        cost = "as much as its steps" if chain.whole_cost is None else given(chain.whole_cost)
        error = (
            "as often as they do unchecked" if chain.whole_error is None else f"with chance {given(chain.whole_error)}"
        )
        lines.append(f"The whole task in one call costs {cost} and fails {error}.")
    if "vote" in kinds:
        spread = (
            "all agree" if chain.alternatives == 1 else f"spread evenly over {counted(chain.alternatives, 'answer')}"
        )
        lines.append(f"Wrong votes {spread}, and a tie is broken at random.")
    if local:
        faults = _faults(given(chain.false_accept), given(chain.false_reject))
        repeats = "stop at the first rejection" if chain.short_circuit else "are all paid for"
        lines.append(f"A local check costs {given(chain.check_cost or ZERO)} and {faults}.")
        lines.append(
            f"Repeated checks are independent and {repeats}. A step is retried until all accept, with no limit."
        )
    if segmented:
        faults = _faults(given(chain.segment_false_accept), given(chain.segment_false_reject))
        cost = given(chain.segment_check_cost or ZERO)
        lines.append(f"A segment check costs {cost} and {faults}. A rejected segment is redone from its start.")
        if chain.transfer_price:
            price = given(chain.transfer_price)
            lines.append(
                f"Each attempt at a segment loads a checkpoint and the last stores one, at {price} a transfer."
            )
    if local or segmented:
        if chain.missed:
            lines.append(_missed(chain, bool(local), bool(segmented)))
        else:
            lines.append("No kind of error escapes every check.")
        lines.append(
            f"Each retry or rollback costs {given(chain.restart_cost)} more."
            if chain.restart_cost
            else "Restarts are free."
        )
    return lines


def _faults(accept: str, reject: str) -> str:
    if accept == reject == "0":
        return "is perfect"
    return f"accepts a wrong result with chance {accept}, and rejects a right one with chance {reject}"


def _missed(chain: Chain, local: bool, segmented: bool) -> str:
    if local and segmented and chain.segment_missed != chain.missed:
        shares = given(chain.missed), given(chain.segment_missed)
        return f"A share of {shares[0]} of the errors escapes all local checks, and {shares[1]} the segment check too."
    return f"A share of {given(chain.missed if local else chain.segment_missed)} of the errors escapes every check."
