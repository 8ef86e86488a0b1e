"""The packed form of a distance's certificate, for large tables. Unpacking gives the usual form, which is then checked.

The table and the proof each have one key, `packed`. Its text is base64 of zlib of a JSON object, whose lists go by the
states in their order. A write is given as the number of the state that it leads to, less that of its own. In a regular
table those differences repeat, and so take next to no room. The disagreements follow from the rest, and are left out.
"""

import base64
import json
import sys
import zlib
from decimal import Decimal
from typing import Any

from ..reading import Rejected, field, integers, require, typed, without_repeats

MAX_BYTES = 1 << 29  # of one object, once it is unpacked
MAX_DIGITS = 1_000_000  # of a number, as in a plain file
UNLISTED = object()  # in place of the disagreements; no JSON has this


def unpacked(certificate: dict[str, Any]) -> dict[str, Any]:
    """The same certificate in the usual form."""
    problem, proof = certificate["problem"], certificate.get("proof")
    if type(proof) is not dict or "packed" not in proof:
        return certificate
    model = dict(field(problem, "interface", dict))
    require(len(proof) == 1 and "placement" not in certificate, "a packed proof is also given in the usual form")
    require(not model.keys() & {"states", "start"}, "a packed table is also given in the usual form")
    decimal = _kind_of_decimals(model.get("variables"))
    table, proof = _opened(model.pop("packed", None), decimal), _opened(proof["packed"], decimal)
    require(table.keys() == {"states", "reads", "writes", "start"}, "the packed table has other keys")
    names = [typed(name, str, "a state's name") for name in field(table, "states", list)]

    def column(values: Any) -> list[Any]:
        require(len(typed(values, list, "a packed column")) == len(names), "a packed column lacks states")
        return list(values)

    def setter(differences: Any) -> list[str]:
        ends = [x + step for x, step in enumerate(integers(column(differences), -len(names), None, "a setter"))]
        require(0 <= min(ends, default=0) <= max(ends, default=0) < len(names), "a write leads to an unknown state")
        return [names[y] for y in ends]

    def rows(columns: list[list[Any]]) -> list[list[Any]]:
        require(columns, "a row is empty")
        return list(map(list, zip(*columns, strict=True)))

    writes = rows([rows([*map(setter, typed(each, list, "a variable"))]) for each in field(table, "writes", list)])
    cells = zip(names, column(table["reads"]), writes, strict=True)
    model["states"] = {name: {"reads": reads, "writes": row} for name, reads, row in cells}
    model["start"] = {name: mass for name, mass in zip(names, column(table["start"]), strict=True) if mass != "0"}
    spots = zip(names, column(proof.pop("cubes", None)), column(proof.pop("labels", None)), strict=True)
    placement = {name: {"cube": cube, "label": label} for name, cube, label in spots}
    require("states" not in proof, "the states are listed twice")
    parts = {"placement": placement, "problem": problem | {"interface": model}, "proof": proof | {"states": names}}
    return {"disagreements": UNLISTED} | certificate | parts


def _kind_of_decimals(variables: Any) -> type:
    """A value such as 0.5 must be parsed as it was in the list of values, or it would not be found there."""
    lists = [listed for listed in variables.values() if type(listed) is list] if type(variables) is dict else []
    return Decimal if any(Decimal in map(type, listed) for listed in lists) else float


def _opened(text: Any, decimal: type) -> dict[str, Any]:
    stream, digits = zlib.decompressobj(), sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(MAX_DIGITS)  # parsing takes quadratic time, and digits pack a thousand to one
    try:
        data = stream.decompress(base64.b64decode(typed(text, str, "'packed'"), validate=True), MAX_BYTES)
        require(stream.eof and not stream.unused_data, "what is packed is cut short, or too long")
        return typed(json.loads(data, parse_float=decimal, object_pairs_hook=without_repeats), dict, "what is packed")
    except (ValueError, ArithmeticError, zlib.error):
        raise Rejected("what is packed is damaged") from None
    finally:
        sys.set_int_max_str_digits(digits)
