"""The interfaces that have names: files under `models/interfaces`, and constructions with parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from verify.errors import InputError, located, quoted, suggestion
from verify.exact import whole
from verify.interfaces import constructions
from verify.interfaces.model import MAX_ENTRIES, MAX_VARIABLES, Interface
from verify.reading.files import FileName
from verify.reading.specs import gallery_folder


@dataclass(frozen=True)
class Exhibit:
    """`make` takes the `base` model, if there is one, and then the integer parameters in their order.

    A base that ends in a suffix is a gallery file. Any other is a default that the parameter `of` replaces.
    """

    description: str
    make: Callable[..., Interface] = lambda model: model
    parameters: Mapping[str, tuple[int, int, int]] = field(default_factory=dict)  # default, least, most
    base: str = ""

    @property
    def takes_model(self) -> bool:
        return bool(self.base) and "." not in self.base

    @property
    def defaults(self) -> dict[str, str]:
        numbers = {name: str(default) for name, (default, _, _) in self.parameters.items()}
        return ({"of": self.base} if self.takes_model else {}) | numbers


def _variables(default: int, least: int) -> tuple[int, int, int]:
    return default, least, MAX_VARIABLES


def _count(default: int, least: int) -> tuple[int, int, int]:
    return default, least, MAX_ENTRIES


EXHIBITS = {
    "loggers": Exhibit("Python's logging: is DEBUG enabled on a parent logger, and on its child?", base="loggers.toml"),
    "record": Exhibit(
        "A lawful record with hidden data.", constructions.record, {"m": _variables(2, 1), "cubes": _count(1, 1)}
    ),
    "twist": Exhibit(
        "Figure 2, Proposition 42: all reads are right, and commutation fails everywhere.",
        constructions.twist,
        {"m": _variables(2, 2)},
    ),
    "split-corner": Exhibit("Figure 3: all laws hold at the samples, at distance 1/2.", base="split-corner.csv"),
    "theorem-1b": Exhibit(
        "Theorem 1(b): the same after --run-length k from one state; k=0 is its core.",
        constructions.theorem_1b,
        {"m": _variables(2, 2), "k": _count(1, 0)},
        base="split-corner.csv",
    ),
    "proposition-18": Exhibit(
        "Proposition 18: one variable ignores writes in the bad cubes.",
        constructions.proposition_18,
        {"m": _variables(1, 1), "cubes": _count(11, 1), "bad": _count(2, 0), "variable": _variables(1, 1)},
    ),
    "proposition-43": Exhibit(
        "Proposition 43: distance 0 at the start, 1/2 after a write.", base="proposition-43.json"
    ),
    "twisted-rectangle": Exhibit(
        "Appendix E: a twist far from the samples. masks=N seeds masks and groups.",
        constructions.twisted_rectangle,
        {
            "J": _variables(1, 1),
            "groups": _variables(1, 1),
            "copies": _count(1, 1),
            "passive": _variables(0, 0),
            "masks": (0, 0, 1 << 63),
        },
    ),
    "padded": Exhibit(
        "Lemma 20: a model with idle states that fill whole cubes.", constructions.padded, base="split-corner"
    ),
    "passive": Exhibit(
        "Lemma 40: a model with extra variables that are lawful.",
        constructions.passive,
        {"extra": _variables(1, 0)},
        base="split-corner",
    ),
    "one-start-record": Exhibit(
        "The largest D/γ found from one state with m=2: 1.118 at --run-mean 8/13.", base="one-start-record.csv"
    ),
    "exact-to-depth-2": Exhibit("Locally exact to depth 2, at distance 1/2.", base="exact-to-depth-2.csv"),
    "exact-to-depth-3": Exhibit("Locally exact to depth 3, at distance 1/6.", base="exact-to-depth-3.csv"),
    "exact-to-depth-4": Exhibit(
        "Locally exact to depth 4, at distance 1/9.", partial(constructions.twisted_walk, 9, 4)
    ),
    "exact-to-depth-5": Exhibit(
        "Locally exact to depth 5, at distance 1/12.", partial(constructions.twisted_walk, 12, 5)
    ),
    "twisted-walk": Exhibit(
        "Balls glued round a walk that flips m variables twice.",
        constructions.twisted_walk,
        {"m": _variables(6, 2), "depth": _variables(3, 1)},
    ),
    "lead-in": Exhibit(
        "A model with one new start, which leads to its own.", constructions.lead_in, base="split-corner"
    ),
    "log-levels": Exhibit("A parent logger and its child, each with three levels.", base="log-levels.csv"),
}


def build(name: str, given: Mapping[str, str], read: Callable[[FileName], Interface]) -> Interface:
    """Build a gallery model. One that takes another model hands on the parameters that are not its own."""
    exhibit = EXHIBITS[name]
    foreign = {key: value for key, value in given.items() if key not in exhibit.defaults}
    arguments: list[Interface | int] = []
    if exhibit.takes_model:
        handed_on = ",".join(f"{key}={value}" for key, value in foreign.items())
        arguments.append(read(given.get("of", exhibit.base) + (f":{handed_on}" if foreign else "")))
    elif foreign:
        key = next(iter(foreign))
        known = suggestion(key, exhibit.defaults) or f"; it has {', '.join(exhibit.defaults) or 'none'}"
        raise InputError(f"unknown parameter {quoted(key)}{known}")
    elif exhibit.base:
        arguments.append(read(gallery_folder() / "interfaces" / exhibit.base))
    for key, (default, least, most) in exhibit.parameters.items():
        with located(key):
            arguments.append(whole(given.get(key, default), least, most))
    return exhibit.make(*arguments)
