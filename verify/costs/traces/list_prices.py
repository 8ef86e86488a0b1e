"""The providers' list prices in US dollars, from the data that comes with genai-prices. Nothing is downloaded.

Prices change, and some depend on the hour. A call pays those of its own time, or today's if it has none.
"""

from contextlib import suppress
from datetime import UTC, date, datetime
from fractions import Fraction
from typing import Any, NamedTuple

from verify.costs.traces.tariffs import Price, is_priced

_NAMES = {
    "input_mtok": "input",
    "output_mtok": "output",
    "cache_read_mtok": "cached",
    "cache_write_mtok": "cache_write",
}
_OWN_MACHINES = ("ollama", "vllm", "llama.cpp", "llama_cpp", "llamacpp", "lmstudio", "lm_studio", "local")
_MINUTES = range(50 * 525_960, 200 * 525_960)  # since 1970. A time before 2020 is of a clock with another start.


class Listing(NamedTuple):
    provider: Any
    model: Any


class ListPrices:
    def __init__(self) -> None:
        self._listings: dict[tuple[str, str], Listing | None] = {}
        self._prices: dict[tuple[int, str, int], Price | None] = {}  # by model, service and minute
        self._converted: dict[str, Price | None] = {}
        self._now = int(datetime.now(UTC).timestamp()) // 60
        self._minutes: set[int] = set()
        self.used: dict[str, str] = {}  # the name in the list, by that in the trace

    def listing(self, model: str, provider: str) -> Listing | None:
        if (model, provider) not in self._listings:
            self._listings[model, provider] = _find(model, provider) if model and len(model) < 500 else None
        return self._listings[model, provider]

    def price(self, listing: Listing, name: str, service: str, time: int) -> Price | None:
        minute = minute if (minute := time // (60 * 10**9)) in _MINUTES else self._now
        if (key := (id(listing.model), service, minute)) not in self._prices:
            moment, own = (
                datetime.fromtimestamp(minute * 60, UTC),
                any(listing.model is m for m in listing.provider.models),
            )
            context = {"processing": service, "speed": service, "service_tier": service} if service and own else None
            listed = listing.model.get_prices(moment, context)
            if (text := repr(sorted(vars(listed).items()))) not in self._converted:
                self._converted[text] = _converted(vars(listed))
            self._prices[key] = self._converted[text]
            self._minutes.add(minute)
        if (price := self._prices[key]) and name not in self.used:
            self.used[name] = f"{listing.provider.id}/{listing.model.id}"
        return price

    @property
    def source(self) -> str:
        import genai_prices

        return f"genai-prices {genai_prices.__version__}"

    @property
    def dates(self) -> tuple[date, date]:
        """The first and the last day whose prices were used."""
        first, last = (datetime.fromtimestamp(f(self._minutes) * 60, UTC).date() for f in (min, max))
        return first, last


def _find(model: str, provider: str) -> Listing | None:
    """At the provider that the trace names, or else at the model's maker."""
    from genai_prices.data_snapshot import get_snapshot

    prefix, _, bare = model.partition("/")
    if provider.casefold().startswith(_OWN_MACHINES) or (bare and prefix.casefold().startswith(_OWN_MACHINES)):
        return None
    provider = "aws" if "bedrock" in provider.casefold() else provider
    tries = [(model, provider), (bare, provider)] * bool(provider) + [(bare, prefix), (model, "")]
    tries += [(bare, "")] * (prefix == "models") + [(model, "openai")] * model.startswith("text-embedding-")
    for name, seller in tries:
        with suppress(LookupError):
            if name:
                return Listing(*get_snapshot().find_provider_model(name, None, seller or None, None))
    return None


def _converted(listed: dict[str, Any]) -> Price | None:
    """None if the model is paid for by something other than its tokens."""
    listed = {key: value for key, value in listed.items() if value is not None}
    if listed and "input_mtok" not in listed:
        return None
    sizes = sorted({tier.start for value in listed.values() for tier in getattr(value, "tiers", ())})
    return _above(listed, -1)._replace(longer=tuple((size, _above(listed, size)) for size in sizes))


def _above(listed: dict[str, Any], size: int) -> Price:
    prices = {}
    for key, value in listed.items():
        if hasattr(value, "tiers"):
            value = [value.base, *(tier.price for tier in value.tiers if tier.start <= size)][-1]
        if key in _NAMES or is_priced(key.replace("_mtok", "_tokens")):
            prices[_NAMES.get(key, key.replace("_mtok", "_tokens"))] = Fraction(value)
        elif key == "requests_kcount":
            prices["call"] = Fraction(value) / 1000
        elif key == "web_searches_kcount":
            prices["web_searches"] = Fraction(value) * 1000
    return Price.of(prices, has_units=True)
