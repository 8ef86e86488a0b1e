"""Laws of one's own, and the lens laws that ship by name.

A lens is a getter and a setter, and each variable of an interface is one. The lens laws are named as in Nakano,
"Towards a Complete Picture of Lens Laws", arXiv 1910.10421, where `set` is called put.

>>> import verify
>>> laws = read_laws(["put_twice", "swap: set(set(s, i, a), j, b) == set(set(s, j, b), i, a)"])
>>> {law.name: law.holds(verify.read_interface("twist")) for law in laws}
{'put_twice': True, 'swap': False}
"""

import keyword
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from verify.errors import InputError, located, quoted, suggestion
from verify.interfaces.law_checks import LAWS, Columns
from verify.interfaces.law_evaluation import TRUE, truth_by_state
from verify.interfaces.law_syntax import Formula, parse
from verify.interfaces.model import Interface
from verify.runtime.anytime import Deadline

ALL_NAMED = "lens"  # stands for all of NAMED
MAX_LAWS = 100


@dataclass(frozen=True)
class Law:
    """A named statement that is to hold for all states, all different variables, and all their values."""

    name: str
    statement: str
    formula: Formula

    def holds(self, table: Interface) -> bool:
        """Whether every instance is true. One that hangs on writing back an unlisted reading is not."""
        return bool(self.truth_by_state(Columns.of_table(table)).min() == TRUE)

    def truth_by_state(self, columns: Columns, deadline: Deadline | None = None) -> Any:
        with located(f"law {quoted(self.name)}"):
            return truth_by_state(self.formula, columns, deadline)


_LENS_LAWS = {
    "strong_get_put": "set(s, i, get(t, i)) == t",
    "get_put": "set(s, i, get(s, i)) == s",
    "put_get": "get(set(s, i, a), i) == a",
    "put_put": "set(set(s, i, a), i, b) == set(s, i, b)",
    "weak_put_get": "set(s, i, get(set(s, i, a), i)) == set(s, i, a)",
    "undoability": "set(set(s, i, a), i, get(s, i)) == s",
    "put_twice": "set(set(s, i, a), i, a) == set(s, i, a)",
    "source_stability": "exists(a, set(s, i, a) == s)",
    "put_surjectivity": "exists(t, a, set(t, i, a) == s)",
    "view_determination": "implies(set(s, i, a) == set(t, i, b), a == b)",
    "put_injectivity": "implies(set(s, i, a) == set(s, i, b), a == b)",
}
NAMED: Mapping[str, Law] = MappingProxyType({name: Law(name, text, parse(text)) for name, text in _LENS_LAWS.items()})


def read_laws(texts: Iterable[str]) -> tuple[Law, ...]:
    """Each text is "NAME: statement", a name in NAMED, or "lens" for all of those. A repeated law counts once."""
    if not isinstance(texts, Iterable) or isinstance(texts, Mapping | bytes):
        raise InputError(f"law: give a text or a list of texts, not {quoted(texts)}")
    laws: dict[str, Law] = {}
    for text in [texts] if isinstance(texts, str) else texts:
        for law in _read(text):
            if laws.setdefault(law.name, law).formula != law.formula:
                raise InputError(f"two different laws are named {quoted(law.name)}")
        if len(laws) > MAX_LAWS:
            raise InputError(f"give {MAX_LAWS} laws at most")
    return tuple(laws.values())


def _read(text: object) -> Iterable[Law]:
    if not isinstance(text, str):
        raise InputError(f"law: expected a text such as 'NAME: statement', not {quoted(text)}")
    name, colon, statement = (" ".join(part.split()) for part in text.partition(":"))
    with located(f"law {quoted(name)}"):
        if not colon:
            return NAMED.values() if name == ALL_NAMED else [_named(name)]
        if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name) or len(name) > 60:
            raise InputError("a name is up to 60 letters, digits and _, begins with no digit, and is no Python keyword")
        return [Law(name, statement, parse(statement))]


def _named(name: str) -> Law:
    if name in NAMED:
        return NAMED[name]
    if name.replace("_", "-") in LAWS:
        raise InputError("this is one of the five laws, which need no naming")
    if "(" in name or "=" in name:
        raise InputError("put a name in front, as in 'NAME: statement'")
    hint = suggestion(name, [*NAMED, ALL_NAMED])
    raise InputError(f"no law has this name{hint}; write 'NAME: statement', or '{ALL_NAMED}' for all the lens laws")
