"""Plain functions as builds, with their type hints for a contract."""

import dataclasses
import enum
import functools
import threading
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Literal, NotRequired, TypedDict

import jsonschema
import pytest
from pydantic import BaseModel, Field

import verify

slow = pytest.mark.slow
KINDS = """
from __future__ import annotations
import dataclasses, datetime, enum
from decimal import Decimal
from typing import *
from pydantic import BaseModel, Field

class Size(enum.Enum):
    SMALL = 1
    LARGE = 2

class Extra(TypedDict):
    gift: bool
    wrap: NotRequired[Size]

@dataclasses.dataclass
class Item:
    extra: Extra
    parts: list[Item] = dataclasses.field(default_factory=list)

class Buyer(BaseModel):
    age: int = Field(ge=0)

class Point(NamedTuple):
    x: int
    y: int

def a(n: int, /, x: float, schema: str, price: Decimal, size: Size, item: Item, buyer: Optional[Buyer], at: Point,
      pair: tuple[int, str], counts: dict[int, list[bool]], tags: set[str], day: datetime.date, *,
      _mode: Literal["p", "q"] = "p", level: Annotated[int, Field(ge=3, le=9)] = 3) -> list:
    kinds = n, x, schema, price, size, item, item.extra, at, pair, counts, tags, day
    assert [*map(type, kinds)] == [int, float, str, Decimal, Size, Item, dict, Point, tuple, dict, set, datetime.date]
    assert 3 <= level <= 9 and all(type(key) is int for key in counts) and type(item.extra.get("wrap", size)) is Size
    return [kinds, buyer and buyer.age, price > Decimal("19.99")]

async def b(n, /, x, schema, price, size, item, buyer, at, pair, counts, tags, day, *, _mode="p", level=3):
    return [*a(n, x, schema, price, size, item, buyer, at, pair, counts, tags, day)[:2], price >= Decimal("19.99")]
"""


def of_file(bench, text, **options):
    path = bench.write("fns.py", "from typing import *\n" + text)
    return verify.diff(f"{path}:a", f"{path}:b", **options)


@pytest.mark.slow
def test_each_usual_hint_arrives_as_its_own_type(bench):
    path = bench.write("kinds.py", KINDS)
    result = verify.diff(f"{path}:a", f"{path}:b", schema_cases=300, search=0)
    assert ([split.witness["price"] for split in result.splits], result.problems) == ([19.99], ())
    assert all(outcome.kind == "output" for outcome in result.splits[0].outcomes)
    assert any(note.startswith("b takes the type hints of a for 'n', 'x', ") for note in result.notes)
    jsonschema.validate(result.to_json(), verify.schema("diff"))


class Fare(enum.Enum):
    SAVER = "saver"
    FULL = "full"


class Extras(TypedDict):
    bike: NotRequired[bool]


@dataclasses.dataclass
class Ticket:
    fare: "Fare"
    extras: "Extras"


class Rider(BaseModel):
    age: int = Field(ge=17, le=19)


@pytest.mark.slow
def test_closures_and_lambdas_are_compared_exactly():
    def charging(age):
        async def charge(ticket: Ticket, rider: Rider) -> bool:
            return ticket.fare is Fare.FULL and rider.age >= age

        return charge

    result = verify.diff(charging(18), charging(19), lambda t, r: t.fare is Fare.FULL and r.age > 17, exact=True)
    assert result.pool.inputs == 18
    sixth = Fraction(1, 6)
    assert result.distances == {("charge1", "charge2"): sixth, ("charge1", "lambda"): 0, ("charge2", "lambda"): sixth}


@slow
def test_a_default_that_differs_is_a_disagreement(bench):
    text = "def a(x: bool, up: bool = False): return up\ndef b(x: bool, up: bool = True, log=print): return up"
    result = of_file(bench, text, exact=True)
    assert (result.ambiguity, result.splits[0].condition) == (Fraction(1, 3), "up is absent")
    assert result.notes == ("'log' of b keeps its default, as not all the functions take it.",)


@slow
def test_results_are_compared_by_value():
    def a(x: Annotated[Decimal, Field(ge=0, le=1, decimal_places=1)]):
        return {(1, 2): x * Decimal("1.00"), "set": {x, 2}, "rest": (n for n in range(2))}

    same = verify.diff({"a": a, "b": lambda x: {"rest": [0, 1], "set": {2, x}, (1, 2): x}}, exact=True)
    assert (same.ambiguity, same.pool.inputs, same.problems) == (0, 11, ())


@slow
def test_work_in_place_is_seen():
    def a(xs: Annotated[list[bool], Field(max_length=2)]) -> None:
        xs.sort()

    assert verify.diff(a, lambda xs: xs.reverse(), exact=True).ambiguity == Fraction(1, 7)


@slow
def test_partial_and_cached_functions():
    @functools.cache
    def power(n: Literal[0, 1, 2], base: int) -> int:
        return base * power(n - 1, base) if n else 1

    result = verify.diff([functools.partial(power, base=2), functools.partial(power, base=3)], exact=True)
    assert result.ambiguity == Fraction(2, 3)


@slow
@pytest.mark.parametrize("package", [False, True])
def test_two_versions_keep_their_own_modules_and_validators(bench, package):
    for folder, limit in (("old", 2), ("new", 1)):
        bench.write(f"{folder}/shop/fee.py", f"from {'.' * package}helper import *\ndef fee(order: Order): return 1")
        model = f"class Order:\n    n: Literal[1, 2, 3]\n    def __post_init__(self): assert self.n <= {limit}"
        bench.write(
            f"{folder}/shop/helper.py", f"import dataclasses\nfrom typing import *\n@dataclasses.dataclass\n{model}"
        )
        bench.write(f"{folder}/shop/{'__init__' if package else 'other'}.py", "")
    result = verify.diff(
        {name: f"{bench.folder / name / 'shop' / 'fee.py'}:fee" for name in ("old", "new")}, exact=True
    )
    assert (result.ambiguity, result.splits[0].witness) == (Fraction(1, 2), {"order": {"n": 2}})


@slow
def test_functions_are_builds_of_a_contract_too(bench):
    bench.contract("n: Literal[1, 2]")
    path = bench.write("fns.py", "async def one(x): return {'v': 1}")
    assert bench.diff([f"{path}:one", lambda x: {"v": x["n"]}], exact=True).distances == {("one", "lambda"): 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def a(x: int): ...\ndef b(x: str): ...", "hints of 'x' allow different values: int in a, and str in b"),
        *(
            pytest.param(*case, marks=slow)
            for case in [
                ("def a(x): ...\ndef b(x): ...", "'x' has no type hint in a or b"),
                ("def a(x: int): ...\ndef b(x: int, y: int): ...", "b needs 'y', which not all the functions take"),
                ("def a(x: Callable): ...\nb = a", "no inputs can be made for 'x: Callable'"),
                ("class C: ...\ndef a(x: list[C]): ...\nb = a", "no inputs can be made for 'x: list"),
                ("def a(x: 'Gone'): ...\nb = a", "hint for 'x' that cannot be resolved: NameError"),
                ("def a(): ...\nb = a", "share no parameter"),
                ("def a(x: int): ...", "fns.py: has no function 'b'"),
                ("import gone", "fns.py: failed to import: ModuleNotFoundError"),
            ]
        ),
    ],
)
def test_hints_that_make_no_contract_are_refused(bench, text, message):
    with pytest.raises(verify.InputError, match=message):
        of_file(bench, text)


def test_what_cannot_reach_a_child_is_refused():
    lock = threading.Lock()
    with pytest.raises(verify.InputError, match=r"^lambda: cannot be sent to a child process"):
        verify.diff(lambda x: lock, abs)
    with pytest.raises(verify.InputError, match=r"^gone\.py: no such file"):
        verify.diff("gone.py:a", "gone.py:b")
    with pytest.raises(verify.InputError, match="each build is a function"):
        verify.diff(abs, "b.py")
