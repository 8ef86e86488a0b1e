"""Lower bounds on calls for games in which what is alive does not fit into context and memory together."""

from collections.abc import Iterator

from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.lower_bounds.binomial import binomial_bound
from verify.pebbling.engines.lower_bounds.flows import moments
from verify.pebbling.engines.scheduling.liveness import room_by_step
from verify.pebbling.engines.scheduling.low_peak import low_peak_sequence

_MOMENTS = 6


def prove_repeats(bounds: Bounds) -> Iterator[None]:
    """Hand over the binomial bound and the best flow, or a proof that nothing fits. Yields between tries."""
    game = bounds.game
    room = game.rules.context + game.usable_memory
    if room >= game.total_size or max(room_by_step(game, sequence := low_peak_sequence(game)), default=0) <= room:
        return
    if game.rules.recompute and (binomial := binomial_bound(game)):
        bounds.take(binomial)
    for moment in moments(game, sequence)[:_MOMENTS]:
        yield
        if bounds.settled:
            return
        needed, refutation = moment.least_room()
        if needed > room:
            bounds.take(refutation)
        elif game.rules.recompute and (bound := moment.calls_bound()).points[0][0] > bounds.lower[0][0]:
            bounds.take(bound)
