"""The JSON Schema of what a model accepts. The one that it publishes may say less, and is no ground for `--exact`."""

import enum
import functools
import json
import operator
import re
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

_REMARKS = {"$defs", "title", "description", "default", "examples", "deprecated", "discriminator"}


class Accepted(GenerateJsonSchema):
    """Takes no notice of `SkipJsonSchema`, `WithJsonSchema`, `json_schema_extra` and the like, which validate nothing.

    It takes `json_schema_extra` out of the models' settings, so ask for the published schema first.
    """

    def generate_inner(self, schema: Any) -> dict[str, Any]:
        for settings in ("model_config", "__pydantic_config__"):
            getattr(schema.get("cls"), settings, {}).pop("json_schema_extra", None)
        if schema.get("root_model"):
            schema["cls"].model_fields["root"].json_schema_extra = None
        paths = schema.get("validation_alias")
        if isinstance(paths, list) and not any(isinstance(path, list) and len(path) == 1 for path in paths):
            return {}  # the field is read from inside another
        # Bounds that follow a validator are checked, and are kept here.
        checked = (schema.get("metadata") or {}).get("pydantic_js_updates")
        return super().generate_inner(schema | {"metadata": {"pydantic_js_updates": checked}})

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
        return {}

    def enum_schema(self, schema: Any) -> dict[str, Any]:
        if not issubclass(flags := schema["cls"], enum.Flag):
            return super().enum_schema(schema)
        most = functools.reduce(operator.or_, (member.value for member in flags.__members__.values()), 0)
        is_open = vars(flags).get("_boundary_") in (enum.KEEP, enum.EJECT)  # as an IntFlag is
        return {"type": "integer"} | ({} if is_open else {"minimum": 0, "maximum": most})

    def str_schema(self, schema: Any) -> dict[str, Any]:
        node, pattern = super().str_schema(schema), schema.get("pattern")
        if isinstance(pattern, re.Pattern) and pattern.flags != re.UNICODE:
            del node["pattern"]  # its text lacks the flags
        elif pattern and (isinstance(pattern, re.Pattern) or self._config.regex_engine == "python-re"):
            node["pattern"] = re.sub(r"(?<!\\)((?:\\\\)*)\$\Z", r"\1\\n?$", node["pattern"])  # Python's $ allows it
        return node


class Hinted(Accepted):
    """For a function's type hints. A Decimal is made from a number, and a class with no JSON form is an error."""

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
        raise TypeError(error_info)

    def decimal_schema(self, schema: Any) -> dict[str, Any]:
        names = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
        node = {
            name: float(schema[key]) for key, name in (names | {"multiple_of": "multipleOf"}).items() if key in schema
        }
        if (places := schema.get("decimal_places")) is not None:
            node.setdefault("multipleOf", float(f"1e-{places}"))
            if "max_digits" in schema:
                most = 10 ** (schema["max_digits"] - places)
                node = {"exclusiveMinimum": -most, "exclusiveMaximum": most} | node
        return {"type": "number", **node}


def outline(schema: dict[str, Any]) -> str:
    """A text that two schemas share if they differ only in names, prose, defaults and the order of choices."""

    def bare(node: Any, within: tuple[str, ...]) -> Any:
        if not isinstance(node, dict):
            return [bare(item, within) for item in node] if isinstance(node, list) else node
        if (name := node.get("$ref")) in within:
            return within.index(name)
        if isinstance(name, str):
            rest = {key: value for key, value in node.items() if key != "$ref"}
            return bare(schema["$defs"][name.rpartition("/")[2]] | rest, (*within, name))
        kept = {key: value for key, value in node.items() if key not in _REMARKS}
        for key, value in kept.items():
            found = {k: bare(v, within) for k, v in value.items()} if key == "properties" else bare(value, within)
            kept[key] = sorted(found, key=_text) if key in ("anyOf", "oneOf", "enum", "required") else found
        return kept

    return _text(bare(schema, ()))


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)
