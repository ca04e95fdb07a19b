"""The JSON Schema that a script's answer must fit."""

from __future__ import annotations

from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, SchemaResource, specification_with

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
    root = specification_with(str(schema.get("$schema")), DRAFT202012).create_resource(schema)
    _check_references(root, Registry().resolver_with_root(root))
    return kind(schema, registry=Registry())


def _check_references(part: SchemaResource, resolver: Any) -> None:
    """The validator would find a broken one only when an answer reaches it."""
    if isinstance(part.contents, dict) and (reference := part.contents.get("$ref")):
        try:
            resolver.lookup(reference)
        except Unresolvable:
            raise PitonError(f"--json-schema refers to {reference}, which is not in it.") from None
    for inner in part.subresources():
        _check_references(inner, resolver.in_subresource(inner))
