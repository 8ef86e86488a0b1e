"""Money as the cost of a step: a call pays for the sizes that it reads, and for the size that it writes."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from verify.errors import InputError, located
from verify.exact import Number, approximately, nonnegative, spelled
from verify.reading.amounts import Amount, amount

Price: TypeAlias = str | Sequence[Number]
MILLION = 10**6
_MOST = 10**12


class TokenPrices(NamedTuple):
    """Of a million units of size: read by a call, written by it, or transferred. So costs come in millionths.

    >>> prices = TokenPrices.read("3,15")
    >>> prices.costs([[], [0]], sizes=[1000, 200]), money_text(prices.money(6000, transfers=1200))
    ([15000, 6000], '0.006')
    """

    input: Fraction
    output: Fraction
    transfer: Fraction

    @classmethod
    def read(cls, price: Price, call_price: Number | None = None, transfer: Number | None = None) -> "TokenPrices":
        with located("price"):
            parts = [part.strip().removeprefix("$") for part in price.split(",")] if isinstance(price, str) else price
            if not isinstance(parts, list | tuple) or len(parts) != 2:
                raise InputError("give IN,OUT, the prices of a million tokens read and written, as in 3,15")
            if call_price is not None:
                raise InputError("it says what each call costs, so leave the call price out")
            read, written = map(_price, parts)
        with located("transfer price"):
            return cls(read, written, _price(0 if transfer is None else transfer))

    def costs(self, parents: Sequence[Sequence[int]], sizes: Sequence[Amount]) -> list[Amount]:
        return [
            amount(self.input * sum(sizes[u] for u in operands) + self.output * size)
            for operands, size in zip(parents, sizes, strict=True)
        ]

    @property
    def unit_prices(self) -> tuple[Fraction, Fraction]:
        """Of one of the game's calls, and of one of its transfers."""
        return Fraction(1, MILLION), self.transfer / MILLION

    def money(self, calls: Amount, transfers: int) -> Fraction:
        return (calls + self.transfer * transfers) / MILLION

    def to_json(self) -> dict[str, str]:
        return {name: spelled(price) for name, price in self._asdict().items()}

    def in_words(self) -> str:
        moved = f"and {money_text(self.transfer)} transferred" if self.transfer else "and transfers only break ties"
        rates = f"a million tokens cost {money_text(self.input)} read, {money_text(self.output)} written, {moved}"
        return f"Calls are counted by their price, in millionths: {rates}."


def _price(given: Number) -> Fraction:
    if (price := nonnegative(given)) > _MOST:
        raise InputError(f"must be at most {_MOST:,}")
    return price


def money_text(money: Fraction) -> str:
    """A plain decimal, which is marked if it is rounded."""
    sign, digits = approximately(money, 12).split()
    return "≈ " * (sign != "=") + f"{Decimal(digits):,f}"


def money_json(money: Fraction | None) -> dict[str, float]:
    """A JSON number, as a trace's cost is."""
    return {} if money is None else {"money": float(money)}
