"""Adding up the calls of each model, and what they cost."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from verify.costs.traces.calls import PLAIN, TOKENS, Call, Shortfall
from verify.costs.traces.list_prices import Listing, ListPrices
from verify.costs.traces.prices import price_of
from verify.costs.traces.tariffs import Price, is_priced
from verify.costs.traces.usage import Usage
from verify.errors import quoted

_DISCOUNTS = ("batch", "flex")


@dataclass(slots=True)
class _Tally:
    """The calls of one model that pay one price."""

    price: Price | None
    calls: Counter[str] = field(default_factory=Counter)  # by kind
    tokens: list[int] = field(default_factory=lambda: [0] * len(TOKENS))
    unknown: list[int] = field(default_factory=lambda: [0] * len(TOKENS))
    units: Counter[str] = field(default_factory=Counter)
    uncounted: int = 0  # cached tokens of calls with no count of input

    def cost(self, price: Price) -> Fraction:
        sent, made, read, written = self.tokens
        fresh = sent + self.uncounted - read - written
        millionths = fresh * price.input + made * price.output + read * price.cached + written * price.cache_write
        millionths += sum(self.units[unit] * surcharge for unit, surcharge in price.surcharges or ())
        return millionths / 10**6 + (self.calls.total() - self.calls["tool"]) * price.call


class Meter:
    """A model pays the user's price if it has one, and else its list price."""

    def __init__(self, prices: Mapping[str, Price], notes: Counter[str]) -> None:
        self._table, self._notes = prices, notes
        self._may_list = all(price.in_dollars for price in prices.values())
        self._sources: dict[tuple[str, str], Price | Listing | None] = {}
        self._tallies: dict[tuple[str, int], _Tally] = {}
        self.listed = ListPrices()

    def add(self, call: Call) -> None:
        price = self._price(call)
        tally = self._tallies.get(key := (call.model, id(price))) or self._tallies.setdefault(key, _Tally(price))
        kind, detail, totals = call.kind, call.detail, tally.tokens
        tally.calls[kind] += detail.calls
        spends = kind == "model" or kind == "judge" or (kind == "verifier" and bool(call.model))
        for k, count in enumerate(call.tokens):
            if count is not None:
                totals[k] += count
            elif spends or (k == 0 and kind == "embedding"):
                tally.unknown[k] += 1
        if detail is not PLAIN:
            tally.uncounted += call.cached if call.tokens[0] is None else 0
            tally.units["output_reasoning_tokens"] += detail.reasoning
            for unit, count in detail.units:
                tally.units[unit] += count

    def _price(self, call: Call) -> Price | None:
        detail = call.detail
        if (key := (call.model, detail.provider)) not in self._sources:
            given = price_of(call.model, self._table, detail.provider)
            self._sources[key] = given or (self.listed.listing(*key) if self._may_list else None)
        source = self._sources[key]
        price = self.listed.price(source, call.model, "", call.time) if isinstance(source, Listing) else source
        if price is None:
            return None
        if service := detail.service:
            if isinstance(source, Listing):
                special = self.listed.price(source, call.model, service, call.time)
            else:
                special = dict(price.services).get(service)
            if special is None or special is price:
                words = f"calls of the service tier {quoted(service)} pay the ordinary price, as no other is known"
                self._notes[words if service in _DISCOUNTS or price.surcharges is None else Shortfall(words)] += 1
            price = special or price
        if not price.longer:
            return price
        sent = call.tokens[0] or 0
        if detail.summed and price.at(sent) is not price:
            self._notes[Shortfall("sums of several calls pay the rate for short prompts, though some may be long")] += 1
            return price
        return price.at(sent)

    def finish(self) -> tuple[dict[str, Usage], list[str]]:
        """The usage of each model, and the models of which some use has no price."""
        by_model: dict[str, list[_Tally]] = {}
        for (model, _), tally in sorted(self._tallies.items(), key=lambda pair: pair[0][0]):
            by_model.setdefault(model, []).append(tally)
            self._note_units(model, tally)
        unpriced = [
            model
            for model, tallies in by_model.items()
            if any(not t.price and (t.calls["model"] or t.calls["embedding"] or any(t.tokens)) for t in tallies)
        ]
        return {model: _usage(tallies) for model, tallies in by_model.items()}, unpriced

    def _note_units(self, model: str, tally: _Tally) -> None:
        if tally.price is None:
            return
        rates = dict(tally.price.surcharges or ())
        for unit, count in tally.units.items():
            if not count or unit in rates or not is_priced(unit) or unit == "output_reasoning_tokens":
                continue
            if unit == "web_searches":
                self._notes[Shortfall(f"web searches of {quoted(model)} have no price")] += count
            elif tally.price.surcharges is None:
                self._notes[f"tokens of {quoted(model)} are {unit}, which may cost more than your price"] += count


def _usage(tallies: list[_Tally]) -> Usage:
    calls = sum((tally.calls for tally in tallies), Counter[str]())
    sent, made, read, written = map(sum, zip(*(tally.tokens for tally in tallies), strict=True))
    unknown = dict(zip(TOKENS, map(sum, zip(*(tally.unknown for tally in tallies), strict=True)), strict=True))
    costs = [tally.cost(tally.price) for tally in tallies if tally.price]
    asked, cost = calls["model"] + calls["embedding"] + calls["rest"], sum(costs, Fraction(0)) if costs else None
    return Usage(asked, calls["verifier"], calls["tool"], sent, made, read, written, unknown, cost)
