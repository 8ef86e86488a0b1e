import click

from verify.cli.options import emit, json_flag, print_blocks, unused_timeout
from verify.cli.usage import Command
from verify.reading.files import json_text
from verify.rendering.report import FORMAT, Grid
from verify.schemas import names, schema, text_of


@click.command("schema", cls=Command, epilog="verify schema interface > interface.schema.json")
@click.argument("name", required=False)
@json_flag
@unused_timeout
def command(name: str | None, as_json: bool) -> int:
    """List the JSON Schemas of models, results and certificates, or print the one of this NAME."""
    if name is not None:
        emit(text_of(name))
        return 0
    rows = [(each, schema(each)["title"]) for each in names()]
    if as_json:
        emit(json_text({"format": FORMAT, "schemas": [{"name": each, "title": title} for each, title in rows]}))
    else:
        print_blocks(["`verify schema NAME` prints one of these JSON Schemas.", Grid(["name", "describes"], rows)])
    return 0
