"""The inner loop of `annealing`, as a kernel for `runtime.compiler`.

A node has a few *copies*, and each is either absent or computed in some *slot* of time. Most slots are empty, so that
there is room to move. A copy *touches* its own value and each operand. An operand has either been `kept` in context
since it was last touched, or is loaded. All else follows: `_account` goes through the touches of one value in the
order of time, and adds up what it costs and which slots it fills. A move takes the accounts of some values out, changes
slots and flags, and puts the accounts back.

A copy's own touch has no use for its flag. With sliding, that flag picks one of two operands to slide over, which
saves room if the operand is not kept afterwards.
"""

from typing import NamedTuple

__all__ = ["attempt"]

ABSENT = 1 << 30  # the slot of a copy that is not computed
FORBIDDEN = 1 << 50  # a price
SEED, PRICE, EXCESS, BEST, EFFORT, STAMP, OPENED, MOVED, FLIPPED = range(9)  # the counters
COMPUTED, STREAMED, IN_MEMORY = range(3)  # where a value comes from
_EMPTY = 1 << 50  # the room of an empty slot
_STAGES = 24  # of cooling


class State(NamedTuple):
    # By node. The next node's first copy and first touch end its own.
    sizes: list[int]
    transfer_prices: list[int]
    call_prices: list[int]
    origins: list[int]
    first_copy: list[int]
    first_touch: list[int]
    opened_at: list[int]  # the stamp of the last move that took its account out
    # By copy. Its own touch is followed by those of its operands.
    node: list[int]
    slot: list[int]
    best_slot: list[int]
    own_touch: list[int]
    moved_at: list[int]
    # By touch.
    copy: list[int]
    value: list[int]
    kept: list[int]
    best_kept: list[int]
    slide_flag: list[int]  # with which its copy slides over it
    savings: list[int]  # the room that this saves
    previous: list[int]
    in_time: list[int]  # the touches, by value and then by slot
    # By slot.
    occupant: list[int]
    overflow: list[int]  # what it holds, less its room
    # The move under way: values whose accounts are out, copies with their old slots, and flipped touches.
    opened: list[int]
    moved: list[int]
    flipped: list[int]
    counters: list[int]
    exponentials: list[int]  # 256 quantiles of the exponential distribution, times 256
    nodes: int
    slots: int
    context: int
    least_excess: int  # what a slot counts for that overflows by next to nothing
    recomputes: int
    slides: int


def _random(state: State, below: int) -> int:
    x = state.counters[SEED]  # Marsaglia's xorshift on 32 bits
    x ^= x << 13 & 0xFFFFFFFF
    x ^= x >> 17
    x ^= x << 5 & 0xFFFFFFFF
    state.counters[SEED] = x
    return x * below >> 32


def _fill(state: State, start: int, stop: int, size: int) -> None:
    change = 0
    state.counters[EFFORT] += stop - start
    while start < stop:
        old = state.overflow[start]
        state.overflow[start] = old + size
        if max(old, old + size) > 0:
            change += (old + size > 0) * (old + size + state.least_excess) - (old > 0) * (old + state.least_excess)
        start += 1
    state.counters[EXCESS] += change


def _account(state: State, u: int, sign: int) -> None:
    """Add the price of a value's moves and the room that it takes, or with the sign -1 take them out."""
    k, size, last, before, price, is_spilled = state.first_touch[u], sign * state.sizes[u], -1, -1, 0, 0
    saved = 0  # by a slide at the last touch
    while k < state.first_touch[u + 1] and state.slot[state.copy[state.in_time[k]]] != ABSENT:
        touch = state.in_time[k]
        slot = state.slot[state.copy[touch]]
        start = slot
        if touch == state.own_touch[state.copy[touch]]:
            price += state.call_prices[u]
        elif last < 0:
            price += state.transfer_prices[u] if state.origins[u] == IN_MEMORY else FORBIDDEN
        elif state.kept[touch]:
            start, saved = last + 1, 0
        else:
            price += state.transfer_prices[u]
            is_spilled = state.origins[u] != IN_MEMORY
        _fill(state, start, slot + 1, size)
        if state.slides:
            _fill(state, last, last + (saved > 0), -sign * saved)
            saved = state.savings[touch] * (state.slide_flag[touch] == state.kept[state.own_touch[state.copy[touch]]])
        state.previous[touch], before, last, k = before, touch, slot, k + 1
        state.counters[EFFORT] += 6
    _fill(state, last, last + (saved > 0), -sign * saved)
    state.counters[PRICE] += sign * min(price + is_spilled * state.transfer_prices[u], FORBIDDEN)


def _sort(state: State, u: int) -> None:
    """By insertion, as few touches are out of place."""
    k = state.first_touch[u] + 1
    while k < state.first_touch[u + 1]:
        touch, place = state.in_time[k], k
        slot = state.slot[state.copy[touch]]
        while place > state.first_touch[u] and state.slot[state.copy[state.in_time[place - 1]]] > slot:
            state.in_time[place] = state.in_time[place - 1]
            place -= 1
        state.in_time[place] = touch
        state.counters[EFFORT] += 2 + k - place
        k += 1


def _open(state: State, u: int) -> None:
    if state.opened_at[u] != state.counters[STAMP]:
        state.opened_at[u], state.opened[state.counters[OPENED]] = state.counters[STAMP], u
        state.counters[OPENED] += 1
        _account(state, u, -1)


def _flip(state: State, touch: int) -> None:
    _open(state, state.value[touch])
    state.kept[touch], state.flipped[state.counters[FLIPPED]] = 1 - state.kept[touch], touch
    state.counters[FLIPPED] += 1


def _put(state: State, copy: int, slot: int) -> None:
    if state.slot[copy] != ABSENT:
        state.occupant[state.slot[copy]] = -1
        _fill(state, state.slot[copy], state.slot[copy] + 1, -_EMPTY)
    if slot != ABSENT:
        state.occupant[slot] = copy
        _fill(state, slot, slot + 1, _EMPTY)
    state.slot[copy] = slot


def _open_all(state: State, copy: int) -> None:
    for k in range(state.own_touch[copy + 1] - state.own_touch[copy]):
        _open(state, state.value[state.own_touch[copy] + k])


def _move(state: State, copy: int, slot: int) -> None:
    _open_all(state, copy)
    count = state.counters[MOVED]
    state.moved[count], state.moved[count + 1], state.counters[MOVED] = copy, state.slot[copy], count + 2
    state.moved_at[copy] = state.counters[STAMP]
    _put(state, copy, slot)


def _settle(state: State, reach: int) -> None:
    """Put the accounts back. Unless `reach` is 0, a value is kept across a gap that has changed if that is shorter."""
    stamp = state.counters[STAMP]
    for k in range(state.counters[OPENED]):
        u, before = state.opened[k], -1
        _sort(state, u)
        for place in range((reach > 0) * (state.first_touch[u + 1] - state.first_touch[u])):
            touch = state.in_time[state.first_touch[u] + place]
            copy = state.copy[touch]
            if before >= 0 and state.slot[copy] != ABSENT and touch != state.own_touch[copy]:
                other = state.copy[before]
                is_new = state.previous[touch] != before or stamp == max(state.moved_at[copy], state.moved_at[other])
                is_short = state.slot[copy] - state.slot[other] < reach or state.transfer_prices[u] == FORBIDDEN
                if is_new and state.kept[touch] != is_short:
                    _flip(state, touch)
            before = touch
        _account(state, u, 1)


def _undo(state: State) -> None:
    for k in range(state.counters[OPENED]):
        _account(state, state.opened[k], -1)
    for k in range(state.counters[FLIPPED]):
        state.kept[state.flipped[k]] ^= 1
    while state.counters[MOVED]:
        state.counters[MOVED] -= 2
        _put(state, state.moved[state.counters[MOVED]], state.moved[state.counters[MOVED] + 1])
    _settle(state, 0)


def _next_touch(state: State, u: int, slot: int, step: int) -> int:
    """The slot of the value's nearest touch in that direction, or -1."""
    found = -1
    for k in range(state.first_touch[u + 1] - state.first_touch[u]):
        other = state.slot[state.copy[state.in_time[state.first_touch[u] + k]]]
        if other != ABSENT and (other - slot) * step > 0 and (found < 0 or step < 0):
            found = other
    return found


def _place(state: State, copy: int, slot: int, step: int) -> None:
    """Move a copy to the first empty slot from there in that direction, if there is one and the stream allows it."""
    while 0 <= slot < state.slots and state.occupant[slot] >= 0:
        slot += step
    if 0 <= slot < state.slots and state.origins[state.node[copy]] != STREAMED:
        _move(state, copy, slot)


def _shift(state: State, copy: int, operand: int) -> None:
    """Move a copy a random way, or next to another touch of one of its values."""
    slot, step = state.slot[copy], 2 * _random(state, 2) - 1
    target = slot + step * (1 + _random(state, 2 << _random(state, 7)))
    if _random(state, 2):
        target = _next_touch(state, state.value[operand] if _random(state, 3) else state.node[copy], slot, step)
        target += (target >= 0) * (2 * _random(state, 2) - 1) * (1 + _random(state, 4))
    _place(state, copy, target, step)
    gathers, done, most = _random(state, 2), 0, 2 << _random(state, 6)
    while done < state.counters[MOVED] < most:
        _drag(state, state.moved[done], gathers)
        done += 2


def _drag(state: State, copy: int, gathers: int) -> None:
    """Take along the operands or readers that a copy has passed. If it `gathers`, also those that are its own alone."""
    slot, v = state.slot[copy], state.node[copy]
    for k in range(state.own_touch[copy + 1] - state.own_touch[copy] - 1):
        u = state.value[state.own_touch[copy] + 1 + k]
        maker = state.copy[state.in_time[state.first_touch[u]]]
        is_own = gathers and state.first_touch[u + 1] - state.first_touch[u] == 2
        if state.node[maker] == u and (state.slot[maker] > slot or (is_own and _is_unmoved(state, maker))):
            _place(state, maker, slot, -1)
    if state.copy[state.in_time[state.first_touch[v]]] != copy:
        return
    for k in range(min(state.first_touch[v + 1] - state.first_touch[v] - 1, 16)):
        reader = state.copy[state.in_time[state.first_touch[v] + 1 + k]]
        is_own = gathers and state.own_touch[reader + 1] - state.own_touch[reader] == 2
        follows = state.slot[reader] < slot or (is_own and _is_unmoved(state, reader))
        if state.node[reader] != v and state.slot[reader] != ABSENT and follows:
            _place(state, reader, slot, 1)


def _is_unmoved(state: State, copy: int) -> int:
    return state.moved_at[copy] != state.counters[STAMP]


def _recompute(state: State, u: int, slot: int) -> None:
    """Compute a value again shortly before the slot, and perhaps some of what that needs too."""
    while state.origins[u] == COMPUTED:
        copy = state.first_copy[u]
        while copy < state.first_copy[u + 1] and state.slot[copy] != ABSENT:
            copy += 1
        if copy == state.first_copy[u + 1]:
            return
        _place(state, copy, slot - 1 - _random(state, 3), -1)
        slot = state.slot[copy]
        operands = state.own_touch[copy + 1] - state.own_touch[copy] - 1
        if slot == ABSENT or operands == 0 or _random(state, 2):
            return
        u = state.value[state.own_touch[copy] + 1 + _random(state, operands)]


def _propose(state: State, copy: int) -> int:
    """Make a random move at a copy. Returns the reach for its gaps."""
    v, kind, reach = state.node[copy], _random(state, 8 + 3 * state.recomputes), 8 << _random(state, 7)
    operands = state.own_touch[copy + 1] - state.own_touch[copy] - 1
    operand = state.own_touch[copy] + (operands > 0) + _random(state, operands)
    if kind == 0 and state.slides:
        _open_all(state, copy)
        _flip(state, state.own_touch[copy])
        return 0
    if kind < 3:
        if operands:
            _flip(state, operand)
        return 0
    if kind < 8:
        _shift(state, copy, operand)
        return reach * (_random(state, 3) > 0)
    if kind < 10:
        if operands:
            _recompute(state, state.value[operand], state.slot[copy])
    elif state.first_touch[v + 1] - state.first_touch[v] > state.first_copy[v + 1] - state.first_copy[v]:  # no sink
        _move(state, copy, ABSENT)
    return reach


def _restore(state: State) -> None:
    """Go back to the best state, with its computes spread evenly over the slots."""
    count = 0
    for slot in range(state.slots):
        state.occupant[slot], state.overflow[slot] = -1, -state.context - _EMPTY
    for copy in range(state.first_copy[state.nodes]):
        state.slot[copy] = ABSENT
        if state.best_slot[copy] != ABSENT:
            state.occupant[state.best_slot[copy]], count = copy, count + 1
    placed = 0
    for slot in range(state.slots):
        if state.occupant[slot] >= 0:
            state.opened[placed], state.occupant[slot], placed = state.occupant[slot], -1, placed + 1
    state.counters[PRICE], state.counters[EXCESS], placed, credit = 0, 0, 0, count >> 1
    for slot in range(state.slots):
        credit += count
        if credit >= state.slots:
            _put(state, state.opened[placed], slot)
            credit, placed = credit - state.slots, placed + 1
    for touch in range(state.first_touch[state.nodes]):
        state.kept[touch] = state.best_kept[touch]
    for u in range(state.nodes):
        _sort(state, u)
        _account(state, u, 1)


def attempt(state: State, start: int, width: int, moves: int, heat: int, penalty: int) -> int:
    """Anneal the best state in a window of slots, for so many moves a stage. Whether that gives one no worse.

    An overflow costs `penalty` sixteenths of its size in each slot at first, and more as the heat falls.
    """
    _restore(state)
    for stage in range(_STAGES):
        for _ in range(moves):
            copy, tries = -1, 8
            while copy < 0 and tries:
                copy, tries = state.occupant[start + _random(state, width)], tries - 1
            price, excess = state.counters[PRICE], state.counters[EXCESS]
            state.counters[STAMP] += 1
            state.counters[OPENED], state.counters[MOVED], state.counters[FLIPPED] = 0, 0, 0
            _settle(state, _propose(state, copy) if copy >= 0 else 0)
            rise = state.counters[PRICE] - price + ((state.counters[EXCESS] - excess) * penalty >> 4)
            if rise > heat * state.exponentials[_random(state, 256)] >> 8:
                _undo(state)
        heat -= heat >> 3
        penalty += (stage >= _STAGES - 8) * (1 + (penalty >> 1))
    if state.counters[EXCESS] or state.counters[PRICE] > state.counters[BEST]:
        return 0
    state.counters[BEST] = state.counters[PRICE]
    for copy in range(state.first_copy[state.nodes]):
        state.best_slot[copy] = state.slot[copy]
    for touch in range(state.first_touch[state.nodes]):
        state.best_kept[touch] = state.kept[touch]
    return 1
