from pathlib import Path

import click

import verify
from verify.cli.options import Output, emit, json_flag
from verify.cli.usage import Choice, Command
from verify.errors import InputError, located, printable
from verify.interfaces.formats.documents import to_document
from verify.interfaces.reading import WRITERS
from verify.pebbling.families import FAMILIES
from verify.pebbling.formats.dot import to_dot
from verify.pebbling.reading import DAG_SUFFIXES, EXAMPLES
from verify.reading.files import json_text, write_file
from verify.reading.specs import gallery_folder
from verify.rendering.report import FORMAT


@click.command("models", cls=Command, epilog="verify models twist:m=3 --as csv > twist.csv")
@click.argument("model", required=False)
@click.option("--as", "form", type=Choice(["json", "toml", "csv", "dot"]), default="json", help="MODEL's format.")
@click.option("--copy", "folder", metavar="DIR", help="Copy the gallery's files into a new folder.")
@json_flag
def command(model: str | None, form: str, folder: str | None, as_json: bool) -> int:
    """List the gallery, or print one MODEL as a file to start from."""
    if folder is not None:
        return _copy(folder, model)
    if model is None:
        return Output(as_json=as_json).deliver(verify.gallery())
    if any(listing.name == model and listing.kind in ("contract", "program") for listing in verify.gallery().models):
        raise InputError(f"{model}: only an interface or a DAG is one file; --copy DIR gives the gallery's files")
    if form == "dot" or model.partition(":")[0] in (*FAMILIES, *EXAMPLES) or Path(model).suffix.lower() in DAG_SUFFIXES:
        if form not in ("json", "dot"):
            raise InputError("a DAG is printed as json or dot")
        dag = verify.read_dag(model)
        emit(to_dot(dag) if form == "dot" and not as_json else json_text({"format": FORMAT} | dag.to_json()))
        return 0
    interface = verify.read_interface(model)
    emit(json_text({"format": FORMAT} | to_document(interface)) if as_json else WRITERS[f".{form}"](interface))
    return 0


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
