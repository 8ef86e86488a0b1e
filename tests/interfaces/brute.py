"""The definitions, followed to the letter on models in their file form. Shares no code with the product."""

from fractions import Fraction
from itertools import product

from hypothesis import strategies as st


@st.composite
def models(draw, sizes):
    """A table with (m, n) among `sizes`. Its start has zeros and masses of very different size."""
    m, n = draw(st.sampled_from(sizes))
    names = [f"s{x}" for x in range(n)]
    rng = draw(st.randoms(use_true_random=True))
    noise = draw(st.sampled_from([0.15, 0.4, 1]))

    def target(x, i, a):
        lawful = x & ~(1 << i) | a << i
        return names[lawful] if lawful < n and rng.random() > noise else rng.choice(names)

    states = {
        names[x]: {
            "reads": "".join(str(x >> i & 1 if rng.random() > noise else rng.getrandbits(1)) for i in range(m)),
            "writes": [[target(x, i, a) for a in (0, 1)] for i in range(m)],
        }
        for x in range(n)
    }
    pool = draw(st.sampled_from([[1], [0, 1, 2, 3], [10**25, 10**25 + 1, 10**25 + 3], [1, 10**22]]))
    weights = [rng.choice(pool) for _ in names]
    weights[0] += not any(weights)
    start = {name: str(Fraction(weight, sum(weights))) for name, weight in zip(names, weights, strict=True)}
    return {"variables": m, "states": states, "start": start}


runs = st.sampled_from([{}, {}, {"run_mean": "1/2"}, {"run_mean": "3"}, {"run_length": 1}, {"run_length": 3}])


def step(model, masses):
    after = dict.fromkeys(masses, Fraction(0))
    for name, row in model["states"].items():
        for pair in row["writes"]:
            for target in pair:
                after[target] += masses[name] / (2 * len(row["writes"]))
    return after


def measure(model, run_mean=0, run_length=0):
    names = list(model["states"])
    masses = {name: Fraction(model["start"].get(name, 0)) for name in names}
    for _ in range(run_length):
        masses = step(model, masses)
    q = Fraction(run_mean) / (1 + Fraction(run_mean))
    if not q:
        return masses
    moved = {x: step(model, {y: Fraction(x == y) for y in names}) for x in names}
    rows = [[(x == y) - q * moved[x][y] for x in names] + [(1 - q) * masses[y]] for y in names]
    for k in range(len(names)):
        pivot = rows[k] = [value / rows[k][k] for value in rows[k]]
        for row in rows:
            if row is not pivot and (factor := row[k]):
                row[:] = [v - factor * p if p else v for v, p in zip(row, pivot, strict=True)]
    return {name: row[-1] for name, row in zip(names, rows, strict=True)}


def failing_laws(model, x):
    states, m = model["states"], model["variables"]

    def write(i, a, state):
        return states[state]["writes"][i][a]

    def read(i, state):
        return int(states[state]["reads"][i])

    failing = set()
    for i, j, a, b in product(range(m), range(m), (0, 1), (0, 1)):
        holds = {
            "success": read(i, write(i, a, x)) == a,
            "write-back": write(i, read(i, x), x) == x,
            "overwrite": write(i, a, write(i, b, x)) == write(i, a, x),
            "preservation": i == j or read(j, write(i, a, x)) == read(j, x),
            "commutation": i == j or write(i, a, write(j, b, x)) == write(j, b, write(i, a, x)),
        }
        failing |= {law for law, held in holds.items() if not held}
    return failing


def placements(model, added_states):
    """Every placement, with the cubes numbered in order of appearance."""
    names, m = list(model["states"]), model["variables"]
    labels = ["".join(bits) for bits in product("01", repeat=m)]
    cubes = len(names) if added_states else len(names) >> m

    def extend(spots):
        if len(spots) == len(names):
            yield dict(zip(names, spots, strict=True))
            return
        for spot in product(range(min(cubes, len({cube for cube, _ in spots}) + 1)), labels):
            if spot not in spots:
                yield from extend([*spots, spot])

    return extend([])


def changed(model, placement):
    """The (state, column) of each entry that the placement does not keep."""
    m = model["variables"]
    for x, row in model["states"].items():
        cube, label = placement[x]
        for i in range(m):
            if row["reads"][i] != label[i]:
                yield x, i
            for a in (0, 1):
                if tuple(placement[row["writes"][i][a]]) != (cube, f"{label[:i]}{a}{label[i + 1 :]}"):
                    yield x, m + 2 * i + a


def disagreement(model, masses, placement):
    columns = [0] * (3 * model["variables"])
    for x, column in changed(model, placement):
        columns[column] += masses[x]
    return max(columns)


def distance(model, masses, added_states):
    return min(disagreement(model, masses, placement) for placement in placements(model, added_states))
