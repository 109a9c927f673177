"""The JSON Schema of the JSON report."""

import json
from typing import Any

import msgspec

from clinic.report import SCHEMA_VERSION, Report

_ONLY_ON_REQUEST = {"excerpt"}


def json_schema() -> str:
    """The report's schema. Objects allow keys that it does not name, as later versions add some."""
    _references, definitions = msgspec.json.schema_components([Report])
    for definition in definitions.values():
        properties: dict[str, dict[str, Any]] = definition.get("properties", {})
        # A struct's default is for the code that builds it: the key is written all the same.
        for each in properties.values():
            each.pop("default", None)
        if properties:
            definition["required"] = [key for key in properties if key not in _ONLY_ON_REQUEST]
    root = definitions.pop("Report")
    root["properties"]["schema_version"] = {"const": SCHEMA_VERSION}
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **root,
        "title": "clinic report",
        "$defs": dict(sorted(definitions.items())),
    }
    return json.dumps(schema, indent=1) + "\n"
