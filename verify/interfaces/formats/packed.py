"""The table and the proof of a large certificate, by columns and compressed. docs/certificates.md has the form."""

import base64
import zlib
from itertools import pairwise
from operator import sub
from typing import Any

from verify.exact import spelled
from verify.interfaces.formats.documents import written_variables
from verify.interfaces.formats.readings import written_readings
from verify.interfaces.model import Interface
from verify.reading.files import json_text

LEAST_ENTRIES = 1 << 20  # of a table whose certificate is packed
_MAX_BYTES = 1 << 29  # that the checker unpacks


class TooLong(Exception):
    """The checker would not unpack it."""


def packed(document: dict[str, Any]) -> dict[str, str]:
    if len(data := json_text(document).encode()) >= _MAX_BYTES:
        raise TooLong
    return {"packed": base64.b64encode(zlib.compress(data, 3)).decode()}


def packed_table(interface: Interface) -> dict[str, Any]:
    states = range(len(interface.states))
    differences = [list(map(sub, setter, states)) for setter in interface.setters]
    table = {
        "states": interface.states,
        "reads": written_readings(interface),
        "writes": [differences[low:high] for low, high in pairwise(interface._domains.firsts)],
        "start": [spelled(mass) if mass else "0" for mass in interface.start],
    }
    order = {"order": list(interface.variables)} if interface.values else {}
    return {"variables": written_variables(interface), **order, **packed(table)}
