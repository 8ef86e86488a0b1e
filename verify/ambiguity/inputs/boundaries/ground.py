"""What the two ways to a boundary share."""

import random
from collections.abc import Iterable
from typing import NamedTuple

from verify.ambiguity.inputs.boundaries.quantities import Quantity, quantities_in
from verify.ambiguity.inputs.generation import Generator
from verify.ambiguity.inputs.pool import is_tame
from verify.ambiguity.inputs.schemas import Schema
from verify.ambiguity.reading.request import Request
from verify.ambiguity.running.clock import Clock
from verify.ambiguity.running.host import Host
from verify.ambiguity.values import Json, written


class Find(NamedTuple):
    """An input on a boundary, and the move that leaves the boundary."""

    value: Json
    origin: str
    across: Quantity  # as it is in `value`


class Ground:
    def __init__(self, request: Request, host: Host, generator: Generator, clock: Clock) -> None:
        self._request, self._host, self._generator, self.clock = request, host, generator, clock
        self.schema, self.rng = Schema(host.schema), random.Random(request.seed)
        self._known: dict[str, list[Quantity]] = {}

    def quantities(self, value: Json) -> list[Quantity]:
        if (key := written(value)) not in self._known:
            self._known[key] = quantities_in(self.schema, value, self._generator.draw)
        return self._known[key]

    def find(self, value: Json, origin: str, slopes: dict[Quantity, float]) -> list[Find]:
        finest = min(slopes, key=lambda each: abs(slopes[each] * each.step))
        return [Find(value, origin, each) for each in self.quantities(value) if each.place == finest.place]

    def valid(self, values: Iterable[Json]) -> list[str]:
        tame = [written(value) for value in self.clock.watch(values) if is_tame(value, self._request.contract)]
        requests = list(dict.fromkeys(tame))
        return [request for request, valid in zip(requests, self._host.accepts(requests), strict=True) if valid]
