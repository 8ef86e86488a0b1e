"""The classical DAGs, by name and size."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import TypeAlias

from verify.errors import InputError, located
from verify.exact import whole
from verify.pebbling.dag import MAX_NODES, Builder, Dag, require_size, titled
from verify.reading.specs import split_parameters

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


def _adjoint(n: int) -> Rows:
    for i in range(n + 1):
        yield f"f{i}", [f"f{i - 1}"] if i else []
    for i in reversed(range(n + 1)):
        yield f"b{i}", [f"f{i}", *[f"b{i + 1}"] * (i < n)]


def _attention(n: int, d: int) -> Rows:
    for matrix, i, k in product("qkv", range(n), range(d)):
        yield f"{matrix}{i}_{k}", []
    for i, j, k in product(range(n), range(n), range(d)):
        yield f"s{i}_{j}_{k}", [f"q{i}_{k}", f"k{j}_{k}", *[f"s{i}_{j}_{k - 1}"] * (k > 0)]
    for i, j in product(range(n), repeat=2):
        yield f"e{i}_{j}", [f"s{i}_{j}_{d - 1}"]
    for i, j in product(range(n), repeat=2):
        yield f"z{i}_{j}", [f"e{i}_{j}", *[f"z{i}_{j - 1}"] * (j > 0)]
    for i, j in product(range(n), repeat=2):
        yield f"p{i}_{j}", [f"e{i}_{j}", f"z{i}_{n - 1}"]
    for i, k, j in product(range(n), range(d), range(n)):
        yield f"o{i}_{k}_{j}", [f"p{i}_{j}", f"v{j}_{k}", *[f"o{i}_{k}_{j - 1}"] * (j > 0)]


@dataclass(frozen=True)
class Family:
    rows: Callable[..., Rows]
    nodes: Callable[..., int]
    example: dict[str, int]  # a value for each parameter, in their order
    description: str
    least: int = 1
    dyadic: bool = False


FAMILIES = {
    "chain": Family(_chain, lambda n: n + 1, {"n": 5}, "n steps, each from the one before.", least=0),
    "pyramid": Family(
        _pyramid, lambda h: (h + 1) * (h + 2) // 2, {"h": 4}, "h levels; a node reads two neighbours.", least=0
    ),
    "tree": Family(_tree, lambda h: (2 << h) - 1, {"h": 3}, "A binary tree over 2^h leaves.", least=0),
    "grid": Family(
        _grid, lambda n: n * n + 2 * n, {"n": 3}, "n by n cells; each reads the one left and the one above."
    ),
    "fft": Family(_fft, lambda n: n * n.bit_length(), {"n": 4}, "The butterfly on n = 2^m inputs.", dyadic=True),
    "matmul": Family(
        _matmul, lambda n: 2 * n * n + n**3, {"n": 2}, "Two n by n matrices multiplied, with running sums."
    ),
    "bitrev": Family(
        _bitrev,
        lambda n: 2 * n,
        {"n": 8},
        "Two chains of n = 2^m; one reads the other in bit-reversed order.",
        dyadic=True,
    ),
    "adjoint": Family(
        _adjoint, lambda n: 2 * n + 2, {"n": 5}, "n steps forward, then a chain back that reads each of them.", least=0
    ),
    "attention": Family(
        _attention,
        lambda n, d: 3 * n * d + n * n * (2 * d + 3),
        {"n": 2, "d": 2},
        "softmax(Q K^T) V on n tokens of dimension d, with running sums.",
    ),
}


def sizes_among(name: str, sizes: list[Fraction]) -> list[Fraction]:
    """A range of a family whose sizes are powers of 2 keeps to those, if it has any."""
    dyadic = name in FAMILIES and FAMILIES[name].dyadic
    return [size for size in sizes if not dyadic or (size.denominator == 1 == size.numerator.bit_count())] or sizes


def parameters_of(spec: str) -> dict[str, str]:
    """The text of each parameter of a family. They are given in their order, or all by name.

    >>> parameters_of("attention:8,2..4") == parameters_of("attention:d=2..4,n=8") == {"n": "8", "d": "2..4"}
    True
    """
    name, _, text = spec.partition(":")
    example = FAMILIES[name].example
    if "=" in text:
        given = split_parameters(spec)[1]
    else:
        given = dict(zip(example, text.split(",", len(example) - 1), strict=False))
    if given.keys() != example.keys() or not all(map(str.strip, given.values())):
        wanted = "a size" if len(example) == 1 else " and ".join(example)
        raise InputError(f"give {wanted}, as in {_spec(name, example.values())}")
    return {key: given[key] for key in example}


def _spec(name: str, sizes: Iterable[int]) -> str:
    return f"{name}:{','.join(map(str, sizes))}"


def build(spec: str) -> Dag:
    """The DAG of `NAME:SIZE`, or of `NAME:SIZE,SIZE`.

    >>> build("fft:4"), build("attention:2,1")
    (<Dag of 12 nodes and 16 edges>, <Dag of 26 nodes and 36 edges>)
    """
    name = spec.partition(":")[0]
    family, sizes = FAMILIES[name], []
    for parameter, text in parameters_of(spec).items():
        with located(parameter):
            sizes.append(size := whole(text, family.least, MAX_NODES))
            if family.dyadic and size & size - 1:
                raise InputError(f"{size} is not a power of 2")
    require_size(family.nodes(*sizes))
    builder = Builder()
    for node, parents in family.rows(*sizes):
        builder.declare(node)
        for parent in parents:
            builder.link(parent, node)
    return titled(builder.dag(), _spec(name, sizes))
