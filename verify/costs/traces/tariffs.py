"""What a model costs."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

PRICES = ("input", "output", "cached", "cache_write", "call")
# Units that a count of tokens includes, and the price that they pay unless they have their own. A search pays none.
_WITHIN = {
    "cache_write_1h_tokens": "cache_write",
    "output_reasoning_tokens": "output",
    **{f"input_{medium}_tokens": "input" for medium in ("audio", "image", "video")},
    **{f"output_{medium}_tokens": "output" for medium in ("audio", "image", "video")},
    **{f"cache_{medium}_read_tokens": "cached" for medium in ("audio", "image", "video")},
}


class Price(NamedTuple):
    """Of a million tokens of each kind, and of a call."""

    input: Fraction
    output: Fraction
    cached: Fraction
    cache_write: Fraction
    call: Fraction
    # What a million of a unit, such as audio tokens, add to that. None if the source gives no such prices.
    surcharges: tuple[tuple[str, Fraction], ...] | None = None
    longer: "tuple[tuple[int, Price], ...]" = ()  # for all tokens of a call whose input exceeds a size; ascending
    services: "tuple[tuple[str, Price], ...]" = ()  # such as batch
    in_dollars: bool = True  # as far as is known

    @staticmethod
    def of(prices: Mapping[str, Fraction], has_units: bool = False) -> "Price":
        """From prices by name. Cached tokens cost as much as other input, unless they have a price of their own.

        >>> Price.of({"input": Fraction(3), "input_audio_tokens": Fraction(5)}, True).surcharges[0]
        ('input_audio_tokens', Fraction(2, 1))
        """
        zero = Fraction(0)
        fresh = prices.get("input", zero)
        plain = {"input": zero, "output": zero, "cached": fresh, "cache_write": fresh, "call": zero}
        plain |= {name: prices[name] for name in PRICES if name in prices}
        extra = {unit: prices[unit] - plain.get(_WITHIN.get(unit, ""), zero) for unit in prices if unit not in PRICES}
        for medium in ("audio", "image", "video"):
            # Cached audio is counted as input audio too, and pays no surcharge for that.
            if (unit := f"cache_{medium}_read_tokens") in extra or (
                "cached" in prices and f"input_{medium}_tokens" in extra
            ):
                extra[unit] = extra.get(unit, zero) - extra.get(f"input_{medium}_tokens", zero)
        sent, made, read, written, call = (plain[name] for name in PRICES)
        return Price(sent, made, read, written, call, tuple(extra.items()) if has_units else None)

    def at(self, input_tokens: int) -> "Price":
        """The price of a call with so much input."""
        for size, price in reversed(self.longer):
            if input_tokens > size:
                return price
        return self


def is_priced(unit: str) -> bool:
    """Whether a unit may have a rate of its own."""
    return unit in _WITHIN or unit == "web_searches"
