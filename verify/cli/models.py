import click

import verify
from verify.cli.options import Output, emit, json_flag
from verify.errors import InputError
from verify.files import json_text
from verify.interfaces.formats import to_document
from verify.interfaces.reading import WRITERS
from verify.pebbling.families import FAMILIES
from verify.pebbling.formats.dot import to_dot
from verify.pebbling.reading import EXAMPLES
from verify.report import FORMAT


@click.command("models", epilog="Example: verify models twist:m=3 --as csv > twist.csv")
@click.argument("model", required=False)
@click.option("--as", "form", type=click.Choice(["json", "toml", "csv", "dot"]), default="json", help="MODEL's format.")
@json_flag
def command(model: str | None, form: str, as_json: bool) -> int:
    """List the gallery, or print one MODEL as a file to start from."""
    if model is None:
        return Output(as_json=as_json).deliver(verify.gallery())
    if form == "dot" or model.partition(":")[0] in (*FAMILIES, *EXAMPLES):
        if form not in ("json", "dot"):
            raise InputError("a DAG is printed as json or dot")
        dag = verify.read_dag(model)
        emit(to_dot(dag) if form == "dot" and not as_json else json_text({"format": FORMAT} | dag.to_json()))
        return 0
    interface = verify.read_interface(model)
    emit(json_text({"format": FORMAT} | to_document(interface)) if as_json else WRITERS[f".{form}"](interface))
    return 0
