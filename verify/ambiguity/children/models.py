"""The JSON Schema of what a model accepts. The one that it publishes may say less, and is no ground for `--exact`."""

import enum
import functools
import operator
import re
from typing import Any

from pydantic.json_schema import GenerateJsonSchema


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
