import os
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

import verify
from verify.cli.interface_options import behaviour_flags
from verify.cli.options import Output, emit, encoding_flag, json_flag
from verify.cli.pebbling_options import graph_flags
from verify.cli.usage import Choice, Command
from verify.errors import InputError, located, printable
from verify.interfaces.formats.documents import to_document
from verify.interfaces.formats.table import is_header
from verify.interfaces.gallery import EXHIBITS
from verify.interfaces.reading import WRITERS
from verify.pebbling.dag import Dag
from verify.pebbling.families import FAMILIES
from verify.pebbling.formats.dot import to_dot
from verify.pebbling.reading import DAG_SUFFIXES, EXAMPLES
from verify.pebbling.weights import note_unshown_weights
from verify.reading.files import json_text, read_text, shown, write_file
from verify.reading.notes import current_reading
from verify.reading.specs import gallery_folder, load_object, names_object
from verify.reading.tables import find_header
from verify.rendering.report import FORMAT

_LONG = 1 << 21  # bytes


@click.command("models", cls=Command, epilog="verify models twist:m=3 --as csv > twist.csv")
@click.argument("model", required=False)
@click.option("--as", "form", type=Choice(["json", "toml", "csv", "dot"]), default="json", help="MODEL's format.")
@click.option("--copy", "folder", metavar="DIR", help="Copy the gallery's files into a new folder.")
@behaviour_flags
@graph_flags
@encoding_flag
@json_flag
def command(
    model: str | None, form: str, folder: str | None, as_json: bool, refusals: str, observed: bool, **how: Any
) -> int:
    """List the gallery, or print one MODEL as a file to start from. Of your own file, it shows how that is read."""
    if folder is not None:
        return _copy(folder, model)
    if model is None:
        return Output(as_json=as_json).deliver(verify.gallery())
    if any(listing.name == model and listing.kind in ("contract", "program") for listing in verify.gallery().models):
        raise InputError(f"{model}: only an interface or a DAG is one file; --copy DIR gives the gallery's files")
    with redirect_stdout(sys.stderr):  # a user's module may print
        found = _read(model, form, refusals, observed, how)
    if isinstance(found, Dag):
        if form not in ("json", "dot"):
            raise InputError("a DAG is printed as json or dot")
        with located(shown(model)):
            note_unshown_weights(found)
    if as_json:
        document = found.to_json() if isinstance(found, Dag) else to_document(found)
        notes = list(current_reading().take())
        emit(json_text({"format": FORMAT} | document | ({"notes": notes} if notes else {})))
    elif isinstance(found, Dag):
        emit(to_dot(found) if form == "dot" else json_text({"format": FORMAT} | found.to_json()))
    else:
        emit(WRITERS[f".{form}"](found))
    return 0


def _read(model: str, form: str, refusals: str, observed: bool, how: dict[str, Any]) -> "Dag | verify.Interface":
    """A CSV or JSON file may hold either. It is a DAG if it is plainly no interface."""
    is_named = model.partition(":")[0] in (*FAMILIES, *EXAMPLES) or Path(model).suffix.lower() in DAG_SUFFIXES
    if form == "dot" or is_named or any(how.values()) or _is_long_graph(model):
        return verify.read_dag(model, **how)
    if names_object(model) and model.partition(":")[0] not in EXHIBITS and not os.path.isfile(model):  # noqa: PTH113
        with located(model):
            return _either(load_object(model), "not a model", refusals, observed)  # so that it is imported once
    return _either(model, f"{printable(model)}: not a model", refusals, observed)


def _either(model: Any, no_interface: str, refusals: str, observed: bool) -> "Dag | verify.Interface":
    try:
        return verify.read_interface(model, refusals=refusals, observed=observed)
    except InputError as error:
        if (isinstance(model, str) and model == "-") or not str(error).startswith(no_interface):
            raise
        current_reading().take()
        try:
            return verify.read_dag(model)
        except InputError as other:
            is_neither = re.search("not a DAG: (it is empty|it has no|no row)|this format is not read", str(other))
            raise error if is_neither else other from None


def _is_long_graph(model: str) -> bool:
    """To try a long file as an interface first would take longer than to count its nodes and refuse it."""
    if not os.path.isfile(model) or Path(model).stat().st_size < _LONG:  # noqa: PTH113 (never raises)
        return False
    with located(model):
        text = read_text(model)
        return "variables" not in text and not find_header(text[:_LONG].split("\n")[:1000], is_header)


def _copy(folder: str, model: str | None) -> int:
    """The copies can be written to, even if the installed files cannot."""
    if model is not None:
        raise InputError("--copy takes the whole gallery, and no MODEL")
    files = [path for path in sorted(gallery_folder().rglob("*")) if path.is_file() and path.suffix != ".pyc"]
    with located(folder):
        try:
            Path(folder).mkdir(parents=True)
            for path in files:
                (target := folder / path.relative_to(gallery_folder())).parent.mkdir(parents=True, exist_ok=True)
                write_file(target, path.read_bytes())
        except OSError as error:
            raise InputError(str(error.strerror).lower()) from None
    emit(f"Copied {len(files)} files into {printable(folder)}.\n")
    return 0
