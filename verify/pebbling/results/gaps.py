"""How near the best possible some schedules are, in words."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from verify.errors import counted
from verify.exact import within
from verify.pebbling.game import Paid
from verify.pebbling.money import money_text
from verify.reading.amounts import amount
from verify.runtime.anytime import Ending


def not_settled(ending: Ending, default_timeout: int | None) -> str:
    """Why an answer is only bounds."""
    why = f"It is not settled: {ending.value}."
    if default_timeout and ending is Ending.TIMEOUT:
        why += f" A DAG of this size is seldom solved exactly, so it got {default_timeout} s. --timeout gives it more."
    return why


def gap_sentences(
    points: Sequence[Paid], lower: Sequence[Paid], prices: tuple[Fraction, Fraction] | None, in_money: bool = False
) -> list[str]:
    """For a frontier that is not settled: on its first point, and on its cheapest.

    >>> gap_sentences([(12, 22)], [(12, 20)], None)
    ['Its transfers are within 10% of the best possible: a schedule with so few calls takes at least 20.']
    """
    if not points:
        compulsory = f"{counted(lower[0][0], 'call')} and {counted(lower[-1][1], 'transfer')}"
        return [f"Every schedule takes at least {compulsory}."]
    if in_money:
        return [_on_price(points, lower, prices, money_text)]
    (calls, transfers), sentences = points[0], []
    its = "Its" if len(points) == 1 else "Point 1's"
    if (least := lower[0][0]) < calls:
        sentences.append(f"{its} calls {_near('are', calls, least)}every schedule takes at least {_amount(least)}.")
    if (least := min(t for c, t in lower if c <= calls)) < transfers:
        others = "a schedule with so few calls"
        sentences.append(f"{its} transfers {_near('are', transfers, least)}{others} takes at least {_amount(least)}.")
    if prices or (transfers and max(len(points), len(lower)) > 1):
        sentences.append(_on_price(points, lower, prices, _amount))
    return sentences


def _on_price(
    points: Sequence[Paid],
    lower: Sequence[Paid],
    prices: tuple[Fraction, Fraction] | None,
    text: Callable[[Fraction], str],
) -> str:
    call, transfer = prices or (Fraction(1), Fraction(1))
    price, number = min((call * c + transfer * t, number) for number, (c, t) in enumerate(points, 1))
    least = min(call * c + transfer * t for c, t in lower)
    subject = f"Point {number}" if prices else f"If a call costs as much as a transfer, point {number}"
    if least == price:
        return f"{subject} is the cheapest possible, at {text(price)}."
    claim = f"no schedule costs less than {text(least)}"
    return f"{subject} costs {text(price)}, which {_near('is', price, least)}{claim}."


def _near(verb: str, upper: Fraction | int, lower: Fraction | int) -> str:
    return f"{verb} {within(upper, lower)} of the best possible: " if lower else "may be far from the best possible: "


def _amount(price: Fraction | int) -> str:
    return f"{amount(price):,}"
