"""JSON Schemas of the models, the results and the certificates.

Each file stands alone, so a definition that two of them share is written in both; a test keeps the copies equal.
No schema forbids a key or a kind of proof that it does not know.
"""

import json
from pathlib import Path
from typing import Any

from verify.errors import InputError, quoted, suggestion
from verify.reading.arguments import refuse

__all__ = ["schema"]

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.json"))


def text_of(name: str) -> str:
    if not isinstance(name, str):
        refuse("name", "the name of a schema", name)
    if name not in (known := names()):
        raise InputError(f"no schema {quoted(name)}{suggestion(str(name), known) or '; `verify schema` lists them'}")
    return (_FOLDER / f"{name}.json").read_text(encoding="utf-8")


def schema(name: str) -> dict[str, Any]:
    """The JSON Schema of a model, a certificate or a command's result.

    Parameters
    ----------
    name : str
        "interface", "dag", "certificate", or a command, such as "distance" or "cost-plan".

    Returns
    -------
    dict
        A schema of draft 2020-12, which refers to no other.

    Raises
    ------
    InputError
        If there is no such schema.

    Examples
    --------
    >>> schema("distance")["title"]
    'The result of verify distance'
    """
    document: dict[str, Any] = json.loads(text_of(name))
    return document
