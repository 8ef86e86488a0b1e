"""The definitions, followed to the letter on models in their file form. Shares no code with the product."""

from fractions import Fraction
from itertools import product
from math import prod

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


def valued(rng, sizes, n, noise=None, unlisted=0):
    """A table of n states whose variables have so many values. `unlisted` is the chance of a reading that is none."""
    names, size = [f"s{x}" for x in range(n)], prod(sizes)
    noise = rng.choice([0.15, 0.4, 1]) if noise is None else noise
    values = {f"v{i}": ["a", 7, None, True, 0.5, "f"][:count] for i, count in enumerate(sizes)}
    labels = list(product(*map(range, sizes)))

    def reading(x, i, listed):
        if rng.random() < unlisted:
            return {"unlisted": rng.choice("yz")}
        return listed[labels[x % size][i]] if rng.random() > noise else rng.choice(listed)

    def target(x, i, a):
        label = labels[x % size]
        lawful = x - x % size + labels.index((*label[:i], a, *label[i + 1 :]))
        return names[lawful] if lawful < n and rng.random() > noise else rng.choice(names)

    states = {
        names[x]: {
            "reads": [reading(x, i, listed) for i, listed in enumerate(values.values())],
            "writes": [[target(x, i, a) for a in range(count)] for i, count in enumerate(sizes)],
        }
        for x in range(n)
    }
    pool = rng.choice([[1], [0, 1, 2, 3], [10**25, 10**25 + 1, 10**25 + 3], [1, 10**22]])
    weights = [rng.choice(pool) for _ in names]
    weights[0] += not any(weights)
    start = {name: str(Fraction(weight, sum(weights))) for name, weight in zip(names, weights, strict=True)}
    return {"variables": values, "states": states, "start": start}


def domains(model):
    """Each variable's values. Those of a bit are texts."""
    listed = model["variables"]
    return list(listed.values()) if isinstance(listed, dict) else ["01"] * listed


def _label(model, values):
    return tuple(values) if isinstance(model["variables"], dict) else "".join(values)


runs = st.sampled_from([{}, {}, {"run_mean": "1/2"}, {"run_mean": "3"}, {"run_length": 1}, {"run_length": 3}])


def step(model, masses):
    after = dict.fromkeys(masses, Fraction(0))
    for name, row in model["states"].items():
        for pair in row["writes"]:
            for target in pair:
                after[target] += masses[name] / sum(map(len, row["writes"]))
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
    states, values = model["states"], domains(model)

    def write(i, a, state):
        return states[state]["writes"][i][values[i].index(a)]

    def read(i, state):
        return states[state]["reads"][i]

    failing = set()
    for i, j in product(range(len(values)), repeat=2):
        for a, again, b in product(values[i], values[i], values[j]):
            holds = {
                "success": read(i, write(i, a, x)) == a,
                "write-back": read(i, x) in list(values[i]) and write(i, read(i, x), x) == x,
                "overwrite": write(i, a, write(i, again, x)) == write(i, a, x),
                "preservation": i == j or read(j, write(i, a, x)) == read(j, x),
                "commutation": i == j or write(i, a, write(j, b, x)) == write(j, b, write(i, a, x)),
            }
            failing |= {law for law, held in holds.items() if not held}
    return failing


def placements(model, added_states):
    """Every placement, with the cubes numbered in order of appearance."""
    names, labels = list(model["states"]), [_label(model, values) for values in product(*domains(model))]
    cubes = len(names) if added_states else len(names) // len(labels)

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
    values = domains(model)
    for x, row in model["states"].items():
        (cube, label), column = placement[x], len(values)
        for i, listed in enumerate(values):
            if row["reads"][i] != label[i]:
                yield x, i
            for value, y in zip(listed, row["writes"][i], strict=True):
                if (placement[y][0], *placement[y][1]) != (cube, *label[:i], value, *label[i + 1 :]):
                    yield x, column
                column += 1


def disagreement(model, masses, placement):
    columns = {}
    for x, column in changed(model, placement):
        columns[column] = columns.get(column, 0) + masses[x]
    return max(columns.values(), default=0)


def distance(model, masses, added_states):
    return min(disagreement(model, masses, placement) for placement in placements(model, added_states))
