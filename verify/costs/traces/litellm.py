"""LiteLLM's price file, `model_prices_and_context_window.json`.

Its prices are for one token. A key may end in the size of prompt above which it holds, and then in a service tier, as
`input_cost_per_token_above_200k_tokens_batches` does. Such a rate is paid for all tokens of a call.
"""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from verify.costs.traces.tariffs import Price
from verify.errors import InputError, located, quoted
from verify.exact import nonnegative

_NAMES = {
    "input_cost_per_token": "input",
    "output_cost_per_token": "output",
    "input_cost_per_token_cache_hit": "cached",
    "cache_read_input_token_cost": "cached",
    "cache_creation_input_token_cost": "cache_write",
    "input_cost_per_request": "call",
    "cache_creation_input_token_cost_above_1hr": "cache_write_1h_tokens",
    "output_cost_per_reasoning_token": "output_reasoning_tokens",
    "input_cost_per_audio_token": "input_audio_tokens",
    "output_cost_per_audio_token": "output_audio_tokens",
    "output_cost_per_image_token": "output_image_tokens",
    "cache_read_input_audio_token_cost": "cache_audio_read_tokens",
}
_KEY = re.compile(rf"({'|'.join(_NAMES)})(?:_above_([0-9]{{1,9}})(k?)_tokens)?(?:_(batch)es|_(flex|priority))?")

Rates = dict[tuple[int, str], dict[str, Fraction]]  # by the size above which they hold, and the service


def is_its_table(table: Mapping[str, Any]) -> bool:
    keys = ("litellm_provider", "input_cost_per_token")
    return any(isinstance(entry, Mapping) and key in entry for entry in table.values() for key in keys)


def read(table: Mapping[str, Any]) -> dict[str, Price]:
    """Models that are not priced by the token, such as those for images, get no price."""
    prices = {}
    for model, entry in table.items():
        if model != "sample_spec" and isinstance(entry, Mapping):
            with located(f"the price of {quoted(model)}"):
                rates = _rates(entry)
            if "input" in rates.get((0, ""), ()):
                services = sorted({service for _, service in rates} - {""})
                prices[str(model)] = _price(rates, "")._replace(services=tuple((s, _price(rates, s)) for s in services))
    if not prices:
        raise InputError("it gives no model a price for its tokens")
    return prices


def _rates(entry: Mapping[str, Any], start: int = 0) -> Rates:
    rates: Rates = {}
    is_inclusive = entry.get("litellm_provider") == "xai"  # which charges the higher rate from the size on
    for key, value in entry.items():
        if value is not None and (match := _KEY.fullmatch(str(key))):
            name, size = (
                _NAMES[match[1]],
                int(match[2]) * (1000 if match[3] else 1) - is_inclusive if match[2] else start,
            )
            with located(key):
                rate = nonnegative(value) * (1 if name == "call" else 10**6)
            rates.setdefault((size, match[4] or match[5] or ""), {})[name] = rate
    for tier in entry.get("tiered_pricing") or ():
        if isinstance(tier, Mapping) and isinstance(tier.get("range"), list) and tier["range"]:
            rates |= _rates(tier, int(nonnegative(tier["range"][0])))
    return rates


def _price(rates: Rates, service: str) -> Price:
    """A rate that a tier lacks is that of the tier below."""
    known, tiers = dict[str, Fraction](), []
    for size in sorted({size for size, _ in rates}):
        known |= rates.get((size, ""), {}) | rates.get((size, service), {})
        tiers.append((size, Price.of(known, has_units=True)))
    return next(price for size, price in tiers if not size)._replace(longer=tuple(t for t in tiers if t[0] > 0))
