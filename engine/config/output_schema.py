"""The JSON Schema that a script's answer must fit."""

from __future__ import annotations

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry

from ..data import Json, PitonError


def validator_of(schema: Json) -> Validator:
    """Raises PitonError for a schema that cannot be used. Its references are never fetched."""
    kind = validator_for({"$schema": str(schema.get("$schema"))}, Draft202012Validator)
    try:
        kind.check_schema(schema)
    except SchemaError as error:
        raise PitonError(f"--json-schema is not a valid schema: at {error.json_path}, {error.message}.") from None
    if schema.get("type", "object") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf"}:
        raise PitonError("--json-schema must describe one kind of object. Put other values in a property of one.")
    return kind(schema, registry=Registry())
