"""From whatever names a model to an `Interface`, and back to a file."""

import os
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, TypeAlias

from verify.errors import InputError, located, suggestion
from verify.exact import Number
from verify.interfaces.formats import documents as formats
from verify.interfaces.formats import table as csv_format
from verify.interfaces.gallery import EXHIBITS, build
from verify.interfaces.live.description import Description
from verify.interfaces.live.exploration import explore
from verify.interfaces.measure import Runs
from verify.interfaces.minimising import minimised
from verify.interfaces.model import Interface, Start
from verify.reading.arguments import flag, require_choice
from verify.reading.files import FileName, parse_json, parse_toml, read_text, shown, suffix_among, write_file
from verify.reading.notes import reads_files
from verify.reading.specs import load_object, names_object, split_parameters
from verify.runtime.anytime import Deadline

Model: TypeAlias = Interface | Description | Mapping[str, Any] | FileName

REFUSALS = ("fail", "ignore")
WRITERS = {".json": formats.to_json_text, ".toml": formats.to_toml_text, ".csv": csv_format.to_csv_text}


@reads_files
def read_interface(
    model: Model, *, refusals: str = "fail", observed: bool = False, encoding: str | None = None
) -> Interface:
    """Read a model as a table.

    Parameters
    ----------
    model : str, path, dict, Interface or Subject
        A JSON, TOML or CSV file (`-` is stdin); a gallery name such as "twist:m=3"; a Python object's name such as
        "file.py:subject", which runs that file; or a dictionary in the form of the JSON file. A `Subject` is run,
        and written out as the table of its reachable states. A table with the key "assume", such as
        "exact_depth >= 4", may leave entries open, and is closed under that hypothesis.
    refusals : {"fail", "ignore"}
        With "ignore", a live object's write that raises is one that changes nothing.
    observed : bool
        Whether states count as one if no sequence of writes and reads tells them apart.
    encoding : str, optional
        The encoding of a file. By default it is detected.

    Returns
    -------
    Interface
        Its `notes` say what was dropped or assumed in reading.

    Raises
    ------
    InputError
        If the model cannot be read. The message names the file, the place and the cause. A `Subject` has no table
        if a write raises and that is not ignored, or it reaches more than its `max_states` states.

    Examples
    --------
    >>> read_interface("twist:m=3")
    <Interface of 3 variables and 16 states>
    >>> read_interface({"variables": 1, "states": {"stuck": {"reads": "0", "writes": [["stuck", "stuck"]]}}}).states
    ('stuck',)
    """
    return started(tabulated(open_model(model, refusals), model, Deadline.after(None)), None, observed)


def tabulated(opened: Interface | Description, name: object, deadline: Deadline) -> Interface:
    if isinstance(opened, Interface):
        return opened
    with named(name):
        return explore(opened, deadline).table("its table and distances")


def runs_for(opened: Interface | Description, run_mean: Number | None, run_length: Number | None) -> Runs:
    """A live object's default mean is 2m, since 0 would speak of the fresh object alone."""
    if isinstance(opened, Description) and run_mean is None and run_length is None:
        run_mean = 2 * len(opened._variables)
    return Runs.of(run_mean, run_length)


def started(interface: Interface, start: Start | None, observed: bool = False) -> Interface:
    """States are merged last, so that `start` may name any of them."""
    table = interface if start is None else interface.with_start(start)
    return minimised(table) if flag("observed", observed) else table


def named(model: object) -> AbstractContextManager[None]:
    """Put a model's name, if it has one, before an InputError."""
    return located(model) if isinstance(model, str) else nullcontext()


def open_model(model: Model, refusals: str = "fail") -> Interface | Description:
    require_choice("refusals", refusals, REFUSALS)
    opened = _open(model)
    return opened._ignoring_refusals() if refusals == "ignore" and isinstance(opened, Description) else opened


def _open(model: Model) -> Interface | Description:
    if not isinstance(model, str | os.PathLike):
        return _from_object(model)
    with located(shown(model)):
        if not isinstance(model, str) or model == "-" or os.path.isfile(model):  # noqa: PTH113 (never raises)
            return _read_file(model)
        name = model.partition(":")[0]
        if name in EXHIBITS:
            return build(*split_parameters(model), read=read_interface)
        if names_object(model):
            return _from_object(load_object(model))
        if os.path.lexists(model) or re.search(r"[./\\]", name):
            return _read_file(model)
        raise InputError(f"no such file or gallery model{suggestion(name, EXHIBITS) or '; `verify models` lists them'}")


def _from_object(found: object) -> Interface | Description:
    if isinstance(found, type):
        example = f"verify.Subject.from_attributes({found.__name__}, NAME=bool)"
        raise InputError(f"a class is no model; give a Subject, such as {example}")
    return found if isinstance(found, Interface | Description) else formats.from_document(found)


def _read_file(path: FileName) -> Interface:
    """The content tells the format where it can, and else the suffix."""
    text, suffix = read_text(path), Path(path).suffix.lower()
    if not text.strip():
        raise InputError("not a model: it is empty")
    if suffix == ".py":
        raise InputError(f"name the object in it, as in {shown(path)}:subject")
    if suffix == ".json" or text.lstrip().startswith("{"):
        return formats.from_document(parse_json(text))
    if suffix == ".toml" or re.search(r"""^[ \t]*["']?variables["']?[ \t]*=""", text, re.MULTILINE):
        return formats.from_document(parse_toml(text))
    return csv_format.from_csv(text)


@reads_files
def write_interface(
    model: Model, path: FileName, *, refusals: str = "fail", observed: bool = False, encoding: str | None = None
) -> None:
    """Write a model to a file, whole or not at all.

    Parameters
    ----------
    model : str, path, dict, Interface or Subject
        Whatever `read_interface` takes.
    path : str or path
        Its suffix chooses the format: `.json`, `.toml` or `.csv`. The file is written in UTF-8.
    refusals : {"fail", "ignore"}
        With "ignore", a live object's write that raises is one that changes nothing.
    observed : bool
        Whether states count as one if no sequence of writes and reads tells them apart.
    encoding : str, optional
        The encoding of `model`, if that is a file.

    Returns
    -------
    None

    Raises
    ------
    InputError
        If the model cannot be read, the suffix is another, or the file cannot be written.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_interface("twist", path := Path(folder, "twist.csv"))
    ...     read_interface(path) == read_interface("twist")
    True
    """
    writer = WRITERS[suffix_among(path, list(WRITERS))]
    write_file(path, writer(read_interface(model, refusals=refusals, observed=observed)))
