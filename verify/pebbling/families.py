"""The classical DAGs, by name and size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import TypeAlias

from verify.errors import InputError, located
from verify.exact import whole
from verify.pebbling.dag import MAX_NODES, Builder, Dag, require_size, titled

Rows: TypeAlias = Iterator[tuple[str, list[str]]]  # each node with its predecessors


def _chain(n: int) -> Rows:
    return ((f"x{i}", [f"x{i - 1}"] if i else []) for i in range(n + 1))


def _pyramid(h: int) -> Rows:
    for level in range(h + 1):
        for i in range(h - level + 1):
            yield f"p{level}_{i}", [f"p{level - 1}_{j}" for j in (i, i + 1) if level]


def _tree(h: int) -> Rows:
    for level in range(h + 1):
        for i in range(1 << h - level):
            yield f"t{level}_{i}", [f"t{level - 1}_{j}" for j in (2 * i, 2 * i + 1) if level]


def _grid(n: int) -> Rows:
    for i, j in product(range(n + 1), repeat=2):
        if i or j:
            yield f"g{i}_{j}", [f"g{i}_{j - 1}", f"g{i - 1}_{j}"] if i and j else []


def _fft(n: int) -> Rows:
    for level, i in product(range(n.bit_length()), range(n)):
        yield f"f{level}_{i}", [f"f{level - 1}_{j}" for j in (i, i ^ 1 << level - 1)] if level else []


def _matmul(n: int) -> Rows:
    for matrix, i, j in product("ab", range(n), range(n)):
        yield f"{matrix}{i}_{j}", []
    for i, j, k in product(range(n), repeat=3):
        yield f"c{i}_{j}_{k}", [f"a{i}_{k}", f"b{k}_{j}", *[f"c{i}_{j}_{k - 1}"] * (k > 0)]


def _bitrev(n: int) -> Rows:
    for i in range(n):
        yield f"u{i}", [f"u{i - 1}"] if i else []
    for i in range(n):
        mirrored = int(f"{i:0{n.bit_length() - 1}b}"[::-1], 2)
        yield f"w{i}", [f"u{mirrored}", *[f"w{i - 1}"] * (i > 0)]


@dataclass(frozen=True)
class Family:
    rows: Callable[[int], Rows]
    nodes: Callable[[int], int]
    parameter: str
    example: int
    description: str
    least: int = 1
    dyadic: bool = False


FAMILIES = {
    "chain": Family(_chain, lambda n: n + 1, "n", 5, "n steps, each from the one before.", least=0),
    "pyramid": Family(_pyramid, lambda h: (h + 1) * (h + 2) // 2, "h", 4, "h levels; a node reads two neighbours.", 0),
    "tree": Family(_tree, lambda h: (2 << h) - 1, "h", 3, "A binary tree over 2^h leaves.", least=0),
    "grid": Family(_grid, lambda n: n * n + 2 * n, "n", 3, "n by n cells; each reads the one left and the one above."),
    "fft": Family(_fft, lambda n: n * n.bit_length(), "n", 4, "The butterfly on n = 2^m inputs.", dyadic=True),
    "matmul": Family(_matmul, lambda n: 2 * n * n + n**3, "n", 2, "Two n by n matrices multiplied, with running sums."),
    "bitrev": Family(
        _bitrev,
        lambda n: 2 * n,
        "n",
        8,
        "Two chains of n = 2^m; one reads the other in bit-reversed order.",
        dyadic=True,
    ),
}


def sizes_among(name: str, sizes: list[Fraction]) -> list[Fraction]:
    """A range of a family whose sizes are powers of 2 keeps to those, if it has any."""
    dyadic = name in FAMILIES and FAMILIES[name].dyadic
    return [size for size in sizes if not dyadic or (size.denominator == 1 == size.numerator.bit_count())] or sizes


def build(spec: str) -> Dag:
    """The DAG of `NAME:SIZE`.

    >>> build("fft:4")
    <Dag of 12 nodes and 16 edges>
    """
    name, _, text = spec.partition(":")
    family = FAMILIES[name]
    if not text.strip():
        raise InputError(f"give a size, as in {name}:{family.example}")
    with located(family.parameter):
        size = whole(text.removeprefix(f"{family.parameter}="), family.least, MAX_NODES)
        if family.dyadic and size & size - 1:
            raise InputError(f"{size} is not a power of 2")
    require_size(family.nodes(size))
    builder = Builder()
    for node, parents in family.rows(size):
        builder.declare(node)
        for parent in parents:
            builder.link(parent, node)
    return titled(builder.dag(), f"{name}:{size}", name)
